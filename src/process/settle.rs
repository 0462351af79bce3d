//! From a term to the canonical state that it stands for.
//!
//! Unfolding a name is not a step, so settling unfolds every name that is ready to run. One kind stays folded: a name
//! whose body is a prefix or a choice, which its first event leaves behind anyway. That keeps states small and named.

use std::num::NonZeroU32;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::menu::Glance;
use super::{Call, Event, EventSet, Node, Operand, Process, Semantics, State};
use crate::source::{Diagnostic, Error, Limit, Result, deeper, with_commas};

/// Names that may be open at once, each called by the one before, with no step between them.
const MAX_OPEN_CALLS: usize = 200_000;
/// Names and closures that may be unfolded on the way to one state.
const MAX_UNFOLDINGS: usize = 1_000_000;
/// Internal steps that `chase` may take on the way to one state.
pub const MAX_CHASED_STEPS: usize = 1_000_000;

/// Why a chase was given up after [`MAX_CHASED_STEPS`].
pub fn endless_chase() -> Error {
    Limit::new(format!("`chase` took {MAX_CHASED_STEPS} internal steps and found no end")).into()
}

/// One more than the index of the state that a term has settled to, if it has.
pub(super) type Settled = Option<NonZeroU32>;

/// The calls and closures being unfolded.
#[derive(Default)]
pub(super) struct Unfolding {
    open: IndexSet<Process, FxBuildHasher>,
    open_calls: usize,
    open_transforms: usize,
    /// `None` between states.
    count: Option<usize>,
}

impl Unfolding {
    pub fn is_under_way(&self) -> bool {
        self.count.is_some()
    }
}

impl Semantics {
    /// The state that a term stands for.
    #[inline]
    pub fn settle(&mut self, process: Process) -> Result<State> {
        match self.known.settled.get(process.index()) {
            Some(Some(state)) => Ok(State(Process(state.get() - 1))),
            _ if !self.is_plain && self.store.as_call(process).is_some_and(|call| self.front_end.is_menu(call)) => {
                Ok(State(process))
            }
            _ => self.settle_and_keep(process),
        }
    }

    /// Tells the front end where the call or closure that it is about to be asked about stands.
    #[inline]
    pub(super) fn begin_unfolding(&mut self) {
        if !self.unfolding.is_under_way() {
            self.front_end.refuel();
        }
        self.front_end.nest(self.unfolding.open_calls);
    }

    fn settle_and_keep(&mut self, process: Process) -> Result<State> {
        let outermost = !self.unfolding.is_under_way();
        self.budget.proceed()?;
        if outermost {
            self.front_end.refuel();
            self.unfolding.count = Some(0);
        }
        let settled = deeper(|| self.settle_anew(process));
        if outermost {
            self.unfolding.count = None;
        }
        let state = State(settled?);
        for index in [process.index(), state.index()] {
            if index >= self.known.settled.len() {
                self.known.settled.resize(index + 1, None);
            }
            self.known.settled[index] = NonZeroU32::new(state.0.0 + 1);
        }
        Ok(state)
    }

    /// How many transforms are being applied, each within the one before.
    pub fn open_transforms(&self) -> usize {
        self.unfolding.open_transforms
    }

    fn settle_anew(&mut self, process: Process) -> Result<Process> {
        let node = self.store.node(process).clone();
        match node {
            Node::Call(call) => return self.settle_call(process, call),
            Node::Suspended(_) => return Ok(self.settle_body(process)?.map_or(process, State::process)),
            Node::Transformed(transform, operand) => {
                self.unfolding.open_transforms += 1;
                let result = self.across_steps(|semantics| (transform.apply)(semantics, operand));
                self.unfolding.open_transforms -= 1;
                return Ok(self.settle(result?)?.process());
            }
            _ => {}
        }
        let node = node.map_operands(|operand, role| match role {
            Operand::Active => self.settle(operand).map(State::process),
            Operand::Guarded => Ok(operand),
        })?;
        self.simplify(node)
    }

    /// Merges an operator with another of its kind directly below, so that recursion through it stays finite.
    fn simplify(&mut self, node: Node) -> Result<Process> {
        let below = node.wrapped().map(|operand| self.store.node(operand));
        let node = match (node, below) {
            (Node::Hide(operand, EventSet::EMPTY), _) => return Ok(operand),
            (Node::Hide(_, outer), Some(&Node::Hide(operand, inner))) => {
                Node::Hide(operand, self.store.union([inner, outer]))
            }
            (Node::Rename(_, outer), Some(&Node::Rename(operand, inner))) => {
                Node::Rename(operand, self.store.compose(inner, outer))
            }
            (Node::Confine(operand, outer, _), Some(&Node::Confine(_, inner, _))) if inner == outer => {
                return Ok(operand);
            }
            (Node::Prioritise(operand, outer), Some(&Node::Prioritise(_, inner))) if inner == outer => {
                return Ok(operand);
            }
            (Node::ExternalChoice(operands), _) => {
                let mut alternatives = IndexSet::<Process, FxBuildHasher>::default();
                for &operand in operands.iter() {
                    match self.store.node(operand) {
                        Node::Stop => {}
                        Node::ExternalChoice(inner) => alternatives.extend(inner.iter()),
                        _ => alternatives.extend([operand]),
                    }
                }
                return Ok(self.store.external_choice(alternatives.into_iter().collect()));
            }
            (Node::Chase(operand), _) => return self.across_steps(|semantics| semantics.chase(State(operand))),
            (node, _) => node,
        };
        Ok(self.store.add(node))
    }

    fn settle_call(&mut self, process: Process, call: Call) -> Result<Process> {
        self.unfolding.open_calls += 1;
        let body = self.settle_body(process);
        self.unfolding.open_calls -= 1;
        let Some(body) = body? else { return Ok(process) };
        Ok(match self.store.node(body) {
            Node::Stop
            | Node::Skip
            | Node::Diverge
            | Node::Prefix(..)
            | Node::ExternalChoice(_)
            | Node::InternalChoice(_)
            | Node::Timeout(..) => process,
            Node::Call(_) => body.process(),
            _ => {
                self.known.names.entry(body).or_insert(call);
                body.process()
            }
        })
    }

    /// The settled body of a call or closure, or `None` for a name that is undefined or is seen to offer an event.
    fn settle_body(&mut self, process: Process) -> Result<Option<State>> {
        let count = self.unfolding.count.get_or_insert(0);
        *count += 1;
        if *count > MAX_UNFOLDINGS || self.unfolding.open_calls > MAX_OPEN_CALLS {
            return Err(self.runaway());
        }
        let (position, is_new) = self.unfolding.open.insert_full(process);
        if !is_new {
            return Err(self.unguarded(position));
        }
        let body = self.settle_open(process);
        self.unfolding.open.pop();
        body
    }

    fn settle_open(&mut self, process: Process) -> Result<Option<State>> {
        let glance = if self.known.bodies.contains_key(&process) { None } else { self.glance(process)? };
        let body = match glance {
            Some(Glance::Offers(others)) => {
                return others.into_iter().try_for_each(|other| self.settle(other).map(drop)).map(|()| None);
            }
            Some(Glance::Body(body)) => Some(body),
            None => self.unfold(process)?,
        };
        body.map(|body| self.settle(body)).transpose()
    }

    /// Runs work that takes steps, so that each state it settles has a budget of its own.
    fn across_steps<T>(&mut self, work: impl FnOnce(&mut Semantics) -> T) -> T {
        let count = self.unfolding.count.take();
        let result = work(self);
        self.unfolding.count = count;
        self.front_end.refuel();
        result
    }

    fn chase(&mut self, mut state: State) -> Result<Process> {
        let mut seen = FxHashSet::default();
        while seen.insert(state) {
            if matches!(self.store.node(state), Node::Chase(_)) {
                return Ok(state.process());
            }
            let steps = self.steps(state)?;
            match steps.on(Event::TAU).next() {
                Some(step) if steps.undefined.is_none() => state = self.settle(step.target)?,
                _ => return Ok(self.store.add(Node::Chase(state.process()))),
            }
            if seen.len() > MAX_CHASED_STEPS {
                return Err(endless_chase());
            }
        }
        Ok(Process::DIVERGE)
    }

    fn open_calls_from(&self, position: usize) -> Vec<Call> {
        let calls = self.unfolding.open[position..].iter().filter_map(|&open| match self.store.node(open) {
            Node::Call(call) => Some(*call),
            _ => None,
        });
        calls.collect()
    }

    /// The first few calls of a chain: "p(0) → p(1) → p(2) → …".
    fn chain(&self, calls: &[Call]) -> String {
        const SHOWN: usize = 6;
        let names = calls.iter().take(SHOWN).map(|&call| self.describe_call(call));
        names.chain((calls.len() > SHOWN).then(|| "…".to_owned())).join(" → ")
    }

    fn unguarded(&self, position: usize) -> Error {
        let cycle = self.open_calls_from(position);
        let Some(&first) = cycle.first() else {
            return Diagnostic::error("a process is defined as itself, with no step in between").into();
        };
        let name = self.describe_call(first);
        Diagnostic::error(format!("`{name}` calls itself before it has taken any step"))
            .at_optional(self.front_end.locate(first))
            .note(format!("the cycle is {} → {name}", self.chain(&cycle)))
            .help("put an event before the recursive call")
            .into()
    }

    fn runaway(&self) -> Error {
        let calls = self.open_calls_from(0);
        let name = calls.first().map_or("this process".to_owned(), |&c| format!("`{}`", self.describe_call(c)));
        let limit = if self.unfolding.open_calls > MAX_OPEN_CALLS { MAX_OPEN_CALLS } else { MAX_UNFOLDINGS };
        let (limit, chain) = (with_commas(limit), self.chain(&calls));
        Limit::new(format!("{name} passed the limit of {limit} calls before any event; they begin {chain}"))
            .advise("put an event before the recursive call, or give the recursion a case that ends it sooner")
            .into()
    }
}
