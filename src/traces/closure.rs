//! The states that internal steps can reach, and what they offer together: one step of the subset construction.

use std::rc::Rc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::handover::needed_steps;
use super::meter::{self, MAX_INTERNAL_STATES, Meter};
use super::twins::{FEW_STATES, settle_in_order};
use crate::process::{Call, Event, Process, Semantics, State, Steps};
use crate::source::Result;
use crate::space::StrongComponents;

/// The states straight after an event, before any internal step.
pub type Kernel = SmallVec<[State; 2]>;

/// All that an event can lead to. They are settled only if it is taken, so a fault elsewhere is not met.
pub type Targets = SmallVec<[Process; 2]>;

/// What the states of a closure can do between them.
#[derive(Clone, Default)]
pub struct Offers {
    /// The visible events, in the order of the specification.
    pub targets: IndexMap<Event, Targets, FxBuildHasher>,
    /// The first undefined name that is ready to run. It might offer more.
    pub undefined: Option<Call>,
    /// Some states were not visited. They might offer more.
    pub is_cut_short: bool,
}

/// A term's state, as one of so many.
fn settle(semantics: &mut Semantics, term: Process, among: usize) -> Result<State> {
    if among > FEW_STATES { settle_in_order(semantics, term) } else { semantics.settle(term) }
}

/// The states that targets stand for, in order and without repeats or rearranged [twins](super::twins).
pub fn kernel(semantics: &mut Semantics, targets: &[Process]) -> Result<Kernel> {
    if let &[only] = targets {
        return Ok(Kernel::from_elem(semantics.settle(only)?, 1));
    }
    let states = targets.iter().map(|&target| settle(semantics, target, targets.len()));
    Ok(states.collect::<Result<IndexSet<_, FxBuildHasher>>>()?.into_iter().collect())
}

/// Goes breadth first, so that an event is found even beside an endless chain of internal steps. It leaves out
/// states that differ from one visited only in handovers or twins, and so lose no trace, refusal or divergence.
pub struct TauClosure {
    reached: IndexSet<State, FxBuildHasher>,
    /// The internal steps that have been followed, as indexes of `reached`, in order of their sources.
    followed: Vec<(u32, u32)>,
    visited: usize,
    /// The steps of the state visited last. They are followed only if another state is asked for.
    latest: Option<Rc<Steps>>,
    orders_twins: bool,
}

impl TauClosure {
    pub fn new(states: impl IntoIterator<Item = State>) -> TauClosure {
        let reached = states.into_iter().collect();
        TauClosure { reached, followed: Vec::new(), visited: 0, latest: None, orders_twins: true }
    }

    /// One that has every arrangement of twins, for where the states are told apart by their text.
    pub fn as_written(states: impl IntoIterator<Item = State>) -> TauClosure {
        TauClosure { orders_twins: false, ..TauClosure::new(states) }
    }

    pub fn visited(&self) -> usize {
        self.visited
    }

    /// The next state with its steps. It fails with a limit where there are too many.
    pub fn visit(&mut self, semantics: &mut Semantics, meter: &mut Meter) -> Result<Option<(State, Rc<Steps>)>> {
        if let Some(steps) = self.latest.take() {
            let among = if self.orders_twins { self.reached.len() } else { 0 };
            let needed = needed_steps(semantics, self.reached[self.visited - 1], &steps, |semantics, target| {
                Ok(self.reached.get_index_of(&settle(semantics, target, among)?).is_some_and(|at| at < self.visited))
            })?;
            for step in steps.transitions[needed].iter().filter(|step| step.event == Event::TAU) {
                let target = self.reached.insert_full(settle(semantics, step.target, among)?).0;
                self.followed.push((self.visited as u32 - 1, target as u32));
            }
        }
        let Some(&state) = self.reached.get_index(self.visited) else { return Ok(None) };
        if self.visited >= MAX_INTERNAL_STATES {
            return Err(meter::too_many_internal_steps().into());
        }
        let steps = semantics.steps(state)?;
        meter.visit_with(steps.transitions.len())?;
        self.visited += 1;
        self.latest = Some(steps.clone());
        Ok(Some((state, steps)))
    }

    /// Visits up to `most` states, and shows each to `look`.
    pub fn offers(
        &mut self,
        semantics: &mut Semantics,
        meter: &mut Meter,
        most: usize,
        mut look: impl FnMut(State, &Steps),
    ) -> Result<Offers> {
        let mut offers = Offers::default();
        while let Some((state, steps)) = self.visit(semantics, meter)? {
            if self.visited > most {
                offers.is_cut_short = true;
                break;
            }
            for step in steps.transitions.iter().filter(|step| step.event != Event::TAU) {
                offers.targets.entry(step.event).or_default().push(step.target);
            }
            offers.undefined = offers.undefined.or(steps.undefined);
            look(state, &steps);
        }
        Ok(offers)
    }

    /// A state on a cycle of the internal steps followed so far.
    pub fn diverging(&self) -> Option<State> {
        if self.followed.is_empty() {
            return None;
        }
        let mut parts = StrongComponents::default();
        parts.search(self.reached.len(), 0..self.reached.len() as u32, |state, out| {
            let onward = &self.followed[self.followed.partition_point(|step| step.0 < state)..];
            out.extend(onward.iter().take_while(|step| step.0 == state).map(|step| step.1));
        });
        let on_cycle = self.followed.iter().find(|&&(source, target)| parts.of(source) == parts.of(target));
        on_cycle.map(|&(source, _)| self.reached[source as usize])
    }
}
