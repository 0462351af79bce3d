//! A store joined to its front end, with everything that has been worked out about its terms.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::{Either, Itertools};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::components::Path;
use super::parallel::Parts;
use super::settle::{Settled, Unfolding};
use super::{Alphabets, Call, Defined, Event, EventSet, FrontEnd, Members, Node, Process, State, Step, Store};
use crate::host::Budget;
use crate::source::{Result, SourceFile, Sources, deeper};

/// The target is not settled, so a fault in it is met only if the transition is really taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transition {
    pub event: Event,
    pub target: Process,
}

/// What a state can do next.
#[derive(Debug, Default)]
pub struct Steps {
    /// In the order of the specification, left operand first, without repeats.
    pub transitions: Box<[Transition]>,
    /// A name without a definition that is ready to run. The transitions stand whatever it turns out to be, but there
    /// may be more: nothing can be said about what the state refuses.
    pub undefined: Option<Call>,
    by_event: OnceCell<Box<[Transition]>>,
    /// If there are many: their parts in each composition that has had them, at each position.
    pub(super) parts: RefCell<Vec<Rc<Parts>>>,
}

impl Steps {
    pub fn new(mut transitions: Vec<Transition>, undefined: Option<Call>, budget: &Budget) -> Result<Steps> {
        if transitions.len() > 16 || (1..transitions.len()).any(|at| transitions[..at].contains(&transitions[at])) {
            budget.reserve(3 * size_of_val(&transitions[..]))?;
            let mut seen = FxHashSet::with_capacity_and_hasher(transitions.len(), Default::default());
            for transition in std::mem::take(&mut transitions) {
                budget.proceed()?;
                transitions.extend(seen.insert(transition).then_some(transition));
            }
        }
        Ok(Steps { transitions: transitions.into(), undefined, ..Steps::default() })
    }

    /// The transitions that do `event`.
    pub fn on(&self, event: Event) -> impl Iterator<Item = Transition> + Clone {
        if self.transitions.len() <= 16 {
            return Either::Left(self.transitions.iter().copied().filter(move |step| step.event == event));
        }
        let sorted =
            self.by_event.get_or_init(|| self.transitions.iter().copied().sorted_by_key(|t| t.event).collect());
        let first = sorted.partition_point(|step| step.event < event);
        Either::Right(sorted[first..].iter().copied().take_while(move |step| step.event == event))
    }

    pub fn offers(&self, event: Event) -> bool {
        self.on(event).next().is_some()
    }

    /// The visible events on offer, ✓ included, each once.
    pub fn initials(&self) -> Vec<Event> {
        self.transitions.iter().map(|step| step.event).filter(|&event| event != Event::TAU).unique().collect()
    }
}

/// What has been worked out from the current definitions.
#[derive(Default)]
pub(super) struct Known {
    /// Only its identity matters.
    edition: Rc<()>,
    /// Indexed by term.
    pub settled: Vec<Settled>,
    pub bodies: FxHashMap<Process, Option<Process>>,
    pub names: FxHashMap<State, Call>,
    pub steps: FxHashMap<State, Rc<Steps>>,
    pub transition_count: usize,
    pub paths: IndexSet<(Path, usize), FxBuildHasher>,
    pub stand_ins: FxHashMap<(Process, u32), Process>,
    pub membership: FxHashMap<(EventSet, Event), bool>,
    pub participants: FxHashMap<(Alphabets, Event), Rc<[u32]>>,
    pub hindrances: FxHashMap<Event, usize>,
    pub linked_on_right: FxHashMap<super::Relation, EventSet>,
}

/// It does its share of work whenever it is called, and fails to stop the search.
pub type Rival = Box<dyn FnMut(&mut Semantics, u64) -> Result<()>>;

/// The plain transition rules over one loaded specification.
pub struct Semantics {
    pub store: Store,
    pub front_end: Box<dyn FrontEnd>,
    pub sources: Sources,
    pub budget: Budget,
    /// Whether to ignore [menus](super::Menu), so that tests can compare them with the rules.
    pub(crate) is_plain: bool,
    /// Work that goes on beside a search, on the same thread.
    pub rival: Option<Rival>,
    /// How many states each of the search's may stand for by symmetry, which a compression would take away.
    pub renamings: u64,
    /// The processes that share each search, if there are others.
    #[cfg(feature = "cluster")]
    pub cluster: Option<Rc<std::cell::RefCell<crate::host::cluster::Cluster>>>,
    pub(super) known: Known,
    pub(super) unfolding: Unfolding,
}

impl Semantics {
    pub fn new(store: Store, front_end: Box<dyn FrontEnd>, sources: Sources, budget: Budget) -> Semantics {
        let (is_plain, known, unfolding) = Default::default();
        Semantics {
            store,
            front_end,
            sources,
            budget,
            rival: None,
            renamings: 1,
            #[cfg(feature = "cluster")]
            cluster: None,
            is_plain,
            known,
            unfolding,
        }
    }

    /// Reads a typed process expression.
    pub fn parse_process(&mut self, text: &str) -> Result<Process> {
        self.front_end.process(&mut self.store, &self.sources.add("command", text))
    }

    /// Adds typed clauses. States settled before it must not be used after it.
    pub fn define(&mut self, text: &Rc<SourceFile>) -> Result<Vec<Defined>> {
        let defined = self.front_end.define(&mut self.store, text)?;
        self.forget();
        Ok(defined)
    }

    /// Drops all that has been worked out, because what the terms mean has changed.
    pub fn forget(&mut self) {
        self.known = Known::default();
    }

    /// Is the same allocation for as long as states keep their meaning.
    pub fn edition(&self) -> &Rc<()> {
        &self.known.edition
    }

    /// Terms that mean the same as others, each under a tag of the compressions' choosing.
    pub fn stand_ins(&mut self) -> &mut FxHashMap<(Process, u32), Process> {
        &mut self.known.stand_ins
    }

    /// Lets the [rival](Semantics::rival) catch up. A search calls it between pieces of its work, with about how many
    /// [steps](Budget::steps) the next will take.
    pub fn keep_pace(&mut self, ahead: u64) -> Result<()> {
        let is_free = self.open_transforms() == 0;
        let Some(mut rival) = self.rival.take_if(|_| is_free) else { return Ok(()) };
        let outcome = rival(self, ahead);
        self.rival = Some(rival);
        outcome
    }

    /// A state's transitions with their targets settled, without repeats, and [`Steps::undefined`].
    pub fn successors(&mut self, state: State) -> Result<(Vec<Step>, Option<Call>)> {
        let steps = self.steps(state)?;
        let settled = steps.transitions.iter().map(|t| Ok(Step { event: t.event, target: self.settle(t.target)? }));
        let settled: indexmap::IndexSet<_, rustc_hash::FxBuildHasher> = settled.collect::<Result<_>>()?;
        Ok((settled.into_iter().collect(), steps.undefined))
    }

    /// One level of unfolding: the body of a call or the value of a closure. `None` for an undefined name, and for
    /// any other kind of term.
    pub fn unfold(&mut self, process: Process) -> Result<Option<Process>> {
        if let Some(&body) = self.known.bodies.get(&process) {
            return Ok(body);
        }
        self.begin_unfolding();
        let body = match *self.store.node(process) {
            Node::Call(call) => self.front_end.body(&mut self.store, call)?,
            Node::Suspended(closure) => Some(self.front_end.resume(&mut self.store, closure)?),
            _ => return Ok(None),
        };
        self.known.bodies.insert(process, body);
        Ok(body)
    }

    /// τ and ✓ are in no set.
    pub fn contains(&mut self, set: EventSet, event: Event) -> Result<bool> {
        if !event.is_ordinary() {
            return Ok(false);
        }
        if let Members::Listed(events) = self.store.members(set) {
            return Ok(events.binary_search(&event).is_ok());
        }
        if let Some(&known) = self.known.membership.get(&(set, event)) {
            return Ok(known);
        }
        let is_member = match self.store.members(set).clone() {
            Members::Listed(events) => events.contains(&event),
            Members::Described(description) => self.front_end.contains(&mut self.store, description, event)?,
            Members::Complement(inner) => !deeper(|| self.contains(inner, event))?,
            Members::Union(parts) => {
                parts.iter().map(|&part| self.contains(part, event)).process_results(|mut found| found.any(|is| is))?
            }
        };
        self.known.membership.insert((set, event), is_member);
        Ok(is_member)
    }

    /// The positions of the alphabets that have `event`, in order.
    pub fn participants(&mut self, alphabets: Alphabets, event: Event) -> Result<Rc<[u32]>> {
        if let Some(known) = self.known.participants.get(&(alphabets, event)) {
            return Ok(known.clone());
        }
        let mut positions = Vec::new();
        for (position, &set) in self.store.alphabet_list(alphabets).clone().iter().enumerate() {
            if self.contains(set, event)? {
                positions.push(position as u32);
            }
        }
        Ok(self.known.participants.entry((alphabets, event)).or_insert(positions.into()).clone())
    }

    /// A name for a state: the call that it is, or the first that settled to it.
    pub fn name_of(&self, state: State) -> Option<Call> {
        match *self.store.node(state) {
            Node::Call(call) => Some(call),
            _ => self.known.names.get(&state).copied(),
        }
    }

    /// A term in the notation of the loaded language.
    pub fn describe(&self, process: impl Into<Process>) -> String {
        super::describe(&self.store, &*self.front_end, process.into()).text
    }

    /// A name with its arguments.
    pub fn describe_call(&self, call: Call) -> String {
        self.front_end.describe_call(&self.store, call)
    }
}
