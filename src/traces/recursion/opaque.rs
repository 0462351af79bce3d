//! The cut form of a process that has no names to cut at (a net, a program, a compressed process), or whose
//! transitions a cut inside it would change (`chase`, `prioritise`).
//!
//! What it remembers in place of a name is the set of states that its events so far may have led to, and it is cut
//! where such a set comes round again. Remembering single states would tell apart every order of its internal steps.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cut::{Cutter, Role};
use super::memory::Memory;
use super::waiting::Wait;
use crate::process::{Event, Node, Process, State, Store, Transition};
use crate::source::Result;
use crate::traces::TauClosure;

/// What a set of states can do, with its internal steps summed up.
pub struct Summary {
    /// Each visible event, with the choice among all that it can lead to.
    offers: IndexMap<Event, Process, FxBuildHasher>,
    /// One state for each different way in which it can come to rest.
    rests: Vec<Rest>,
    diverging: Option<State>,
    has_internal_steps: bool,
}

struct Rest {
    state: State,
    events: Vec<Event>,
    meets_undefined: bool,
}

/// Whether a term is one opaque process, or an internal choice among some.
pub fn is_opaque(store: &Store, term: Process) -> bool {
    members(store, term).into_iter().all(|member| {
        matches!(store.node(member), Node::Diverge | Node::Machine(..) | Node::Chase(_) | Node::Prioritise(..))
    })
}

fn members(store: &Store, term: Process) -> Vec<Process> {
    match store.node(term) {
        Node::InternalChoice(members) => members.to_vec(),
        _ => vec![term],
    }
}

fn choice(store: &mut Store, members: impl IntoIterator<Item = Process>) -> Process {
    match members.into_iter().unique().exactly_one() {
        Ok(only) => only,
        Err(several) => store.add(Node::InternalChoice(several.collect())),
    }
}

impl Cutter<'_> {
    pub(super) fn enter_opaque(&mut self, body: Process, memory: Memory) -> Result<Process> {
        let set = self.set_of(body)?;
        if self.memories.contains(memory, set) {
            return Ok(self.halt(set, Wait::Cut));
        }
        let memory = self.remember(memory, set)?;
        let summary = self.summary(body)?;
        let offer = |cutter: &mut Cutter, event: Event| match summary.offers[&event] {
            Process::TERMINATED => Transition { event, target: Process::TERMINATED },
            target => Transition { event, target: cutter.hold(target, memory) },
        };
        let mut inner = Vec::new();
        for Rest { state, events, meets_undefined } in &summary.rests {
            let offers = events.iter().map(|&event| offer(self, event)).collect();
            inner.push(self.proxy(state.process(), Role::Opaque { meets_undefined: *meets_undefined }, offers));
        }
        if let ([only], false) = (&inner[..], summary.has_internal_steps) {
            return Ok(*only);
        }
        inner.extend(summary.diverging.map(|state| self.halt(state.process(), Wait::Cut)));
        let mut transitions = summary.offers.keys().map(|&event| offer(self, event)).collect_vec();
        transitions.extend(inner.into_iter().map(|target| Transition { event: Event::TAU, target }));
        Ok(self.proxy(set, Role::Opaque { meets_undefined: false }, transitions))
    }

    /// An opaque term leads to its set, and a set to what follows each of its events.
    pub(super) fn opaque_successors(&mut self, term: Process) -> Result<Vec<Process>> {
        let set = self.set_of(term)?;
        Ok(if set == term { self.summary(set)?.offers.values().copied().collect() } else { vec![set] })
    }

    fn states_of(&mut self, term: Process) -> Result<Vec<State>> {
        members(&self.semantics.store, term).into_iter().map(|member| self.semantics.settle(member)).collect()
    }

    /// The one term for all the choices among the same states.
    fn set_of(&mut self, term: Process) -> Result<Process> {
        let states = self.states_of(term)?;
        Ok(choice(&mut self.semantics.store, states.into_iter().map(State::process).sorted_unstable()))
    }

    fn summary(&mut self, term: Process) -> Result<Rc<Summary>> {
        if let Some(known) = self.summaries.get(&term) {
            return Ok(known.clone());
        }
        let summary = Rc::new(self.summarise(term)?);
        Ok(self.summaries.entry(term).or_insert(summary).clone())
    }

    fn summarise(&mut self, term: Process) -> Result<Summary> {
        let mut closure = TauClosure::as_written(self.states_of(term)?);
        let (mut rests, mut kinds_of_rest, mut is_unstable) = (Vec::new(), FxHashSet::default(), false);
        let offers = closure.offers(self.semantics, &mut self.meter, usize::MAX, |state, steps| {
            let (is_stable, meets_undefined) = (!steps.offers(Event::TAU), steps.undefined.is_some());
            is_unstable |= !is_stable;
            if is_stable || meets_undefined {
                let events = steps.initials();
                if kinds_of_rest.insert((events.iter().copied().sorted_unstable().collect_vec(), meets_undefined)) {
                    rests.push(Rest { state, events, meets_undefined });
                }
            }
        })?;
        let store = &mut self.semantics.store;
        Ok(Summary {
            offers: offers.targets.into_iter().map(|(event, targets)| (event, choice(store, targets))).collect(),
            rests,
            diverging: closure.diverging(),
            has_internal_steps: is_unstable || closure.visited() > 1,
        })
    }
}
