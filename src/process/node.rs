//! Process terms: one node for each operator of any language that csptrace reads.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

use super::{Alphabets, Event, EventSet, MachineId, Priorities, Relation, Semantics, Transition};
use crate::source::Result;

/// An interned term: equal terms have equal ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Process(pub(super) u32);

impl Process {
    pub const STOP: Process = Process(0);
    pub const SKIP: Process = Process(1);
    pub const TERMINATED: Process = Process(2);
    pub const DIVERGE: Process = Process(3);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The term whose [index](Process::index) this is.
    pub(crate) fn numbered(index: u32) -> Process {
        Process(index)
    }
}

/// A term in canonical form, fit to identify a state. [`Semantics::settle`] makes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct State(pub(super) Process);

impl State {
    /// Where every ✓ leads.
    pub const TERMINATED: State = State(Process::TERMINATED);

    #[inline]
    pub fn process(self) -> Process {
        self.0
    }

    pub fn index(self) -> usize {
        self.0.index()
    }
}

impl From<State> for Process {
    fn from(state: State) -> Process {
        state.0
    }
}

/// A front end's own key for a process name with its arguments. Equal calls must have equal keys, and keys should
/// be dense.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Call(pub u32);

/// A front end's own key for an expression that it has not evaluated yet, with the values of the variables it uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Closure(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Stop,
    Skip,
    /// What remains after ✓. Unlike `Stop` it is not a deadlock.
    Terminated,
    /// Internal steps for ever.
    Diverge,
    /// A named process. Recursion must pass through one: it is where recursion traces are cut.
    Call(Call),
    Suspended(Closure),
    /// The event is an ordinary one.
    Prefix(Event, Process),
    ExternalChoice(Rc<[Process]>),
    /// It has at least one operand.
    InternalChoice(Rc<[Process]>),
    Sequence(Process, Process),
    Interrupt(Process, Process),
    /// `P [> Q`
    Timeout(Process, Process),
    /// `P [| A |> Q`
    Exception(Process, EventSet, Process),
    /// `P [+ A +] Q`
    SynchronisedChoice(Process, EventSet, Process),
    /// `P /+ A +\ Q`
    SynchronisedInterrupt(Process, EventSet, Process),
    /// Make these with [`Store::parallel`](super::Store::parallel).
    Parallel(Synchrony, Rc<[Process]>),
    Hide(Process, EventSet),
    /// Events outside the relation's domain keep their names.
    Rename(Process, Relation),
    /// Behaves as its operand, but offering an event outside the alphabet declared for the call is an error.
    Confine(Process, EventSet, Call),
    /// Takes the first internal step that it can, at once, until none is left.
    Chase(Process),
    Prioritise(Process, Priorities),
    /// Settles to whatever the transform makes of its operand.
    Transformed(&'static Transform, Process),
    /// A numbered state of a [`Machine`](super::Machine).
    Machine(MachineId, u32),
    Proxy(Rc<Proxy>),
}

/// Which events the operands of a parallel composition do together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Synchrony {
    Interleaved,
    /// All the operands do these together, and any other alone.
    Shared(EventSet),
    /// An event needs every operand whose alphabet has it, and no other may do it.
    Alphabetised(Alphabets),
    /// Two operands. Each pair joins an event of the left to one of the right, and the two happen as one internal step.
    Linked(Relation),
}

/// A function from processes to processes that needs the transition rules, such as a compression. Its name is its
/// identity.
#[derive(Debug)]
pub struct Transform {
    pub name: &'static str,
    /// Whether it only marks its operand, as a compression does, and so gives it back as it is.
    pub is_transparent: bool,
    pub apply: fn(&mut Semantics, Process) -> Result<Process>,
}

impl PartialEq for Transform {
    fn eq(&self, other: &Transform) -> bool {
        (self.name, self.is_transparent) == (other.name, other.is_transparent)
    }
}

impl Eq for Transform {}

impl Hash for Transform {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.name.hash(hasher);
    }
}

/// A stand-in for `real` that has exactly the given transitions. With it an analysis can hold part of a term back,
/// as recursion traces do at a cut call, and leave the rest to the ordinary rules. Front ends never make one.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Proxy {
    pub real: Process,
    /// Means whatever the analysis wants.
    pub tag: u32,
    pub transitions: Vec<Transition>,
}

/// When an operand starts to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// With its operator. In a [`State`], these operands are settled too.
    Active,
    /// Only after a step.
    Guarded,
}

impl Node {
    /// The same operator over other operands, which are visited from left to right.
    pub fn map_operands<E>(&self, mut map: impl FnMut(Process, Operand) -> Result<Process, E>) -> Result<Node, E> {
        use Operand::{Active, Guarded};
        let mut each = |operands: &[Process], role| operands.iter().map(|&p| map(p, role)).collect::<Result<_, E>>();
        Ok(match *self {
            Node::ExternalChoice(ref operands) => Node::ExternalChoice(each(operands, Active)?),
            Node::InternalChoice(ref operands) => Node::InternalChoice(each(operands, Guarded)?),
            Node::Parallel(synchrony, ref operands) => Node::Parallel(synchrony, each(operands, Active)?),
            Node::Prefix(event, next) => Node::Prefix(event, map(next, Guarded)?),
            Node::Sequence(p, q) => Node::Sequence(map(p, Active)?, map(q, Guarded)?),
            Node::Interrupt(p, q) => Node::Interrupt(map(p, Active)?, map(q, Active)?),
            Node::Timeout(p, q) => Node::Timeout(map(p, Active)?, map(q, Guarded)?),
            Node::Exception(p, set, q) => Node::Exception(map(p, Active)?, set, map(q, Guarded)?),
            Node::SynchronisedChoice(p, set, q) => Node::SynchronisedChoice(map(p, Active)?, set, map(q, Active)?),
            Node::SynchronisedInterrupt(p, set, q) => {
                Node::SynchronisedInterrupt(map(p, Active)?, set, map(q, Active)?)
            }
            Node::Hide(p, set) => Node::Hide(map(p, Active)?, set),
            Node::Rename(p, relation) => Node::Rename(map(p, Active)?, relation),
            Node::Confine(p, set, owner) => Node::Confine(map(p, Active)?, set, owner),
            Node::Chase(p) => Node::Chase(map(p, Active)?),
            Node::Prioritise(p, priorities) => Node::Prioritise(map(p, Active)?, priorities),
            Node::Transformed(transform, p) => Node::Transformed(transform, map(p, Active)?),
            Node::Stop
            | Node::Skip
            | Node::Terminated
            | Node::Diverge
            | Node::Call(_)
            | Node::Suspended(_)
            | Node::Machine(..)
            | Node::Proxy(_) => self.clone(),
        })
    }

    /// The operands that run with this operator, from left to right.
    pub fn active_operands(&self) -> Vec<Process> {
        let mut active = Vec::new();
        let Ok(_) = self.map_operands::<std::convert::Infallible>(|operand, role| {
            active.extend((role == Operand::Active).then_some(operand));
            Ok(operand)
        });
        active
    }

    /// The operand that this operator stays wrapped around while it does ordinary events, if there is just one.
    pub fn wrapped(&self) -> Option<Process> {
        match *self {
            Node::Sequence(p, _)
            | Node::Interrupt(p, _)
            | Node::Exception(p, ..)
            | Node::SynchronisedInterrupt(p, ..)
            | Node::Hide(p, _)
            | Node::Rename(p, _)
            | Node::Confine(p, ..)
            | Node::Prioritise(p, _) => Some(p),
            Node::Transformed(transform, p) if transform.is_transparent => Some(p),
            _ => None,
        }
    }
}
