//! The successor interface: the states of a process, numbered as they are found.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::network::{Network, Survey};
use super::packed::{Demand, Numbered};
use super::system::{Explorable, Moves, Reach, Sort, TransitionSystem};
use super::{Gauge, Limits};
use crate::process::{Call, Event, Process, Semantics, State};
use crate::source::{Error, Limit, Result};

/// Ids are dense, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct StateId(u32);

impl StateId {
    pub const START: StateId = StateId(0);

    /// The state that was found after so many others.
    #[inline]
    pub fn nth(index: usize) -> StateId {
        StateId(index as u32)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Sorts steps, and drops repeats.
pub(super) fn sort_steps(steps: &mut Vec<(Event, StateId)>) {
    steps.sort_unstable_by_key(|&(event, target)| event.packed_with(target.0));
    steps.dedup();
}

struct Vertex {
    /// Its range of [`Graph::steps`], once it has been expanded.
    steps: Option<Range<u32>>,
    /// The step by which it was first reached, with its source.
    reached_by: (Event, StateId),
}

/// The same states and transitions as the plain rules give, unless it is [abridged](Graph::abridged). They come from the
/// compiled network, and are kept once they are found.
pub struct Graph {
    network: Network,
    states: Numbered,
    vertices: Vec<Vertex>,
    steps: Vec<(Event, StateId)>,
    moves: Moves,
    /// An empty list to collect the next state's steps in.
    found: Vec<(Event, StateId)>,
    gauge: Gauge,
    /// An abridgement that is being prepared, and the work done since that last had its turn.
    abridging: Option<(Abridgement, u64)>,
    is_kept_whole: AtomicBool,
    is_reduced: bool,
}

/// How a graph may leave states out, and still have the same traces, failures and divergences from each that it has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Abridgement {
    /// By following only some orders of internal steps. Each path is still a run of the plain rules.
    Reduced,
    /// Also by merging the bisimilar states of components.
    Merged,
}

/// The [work](crate::host::Budget::steps) that a graph does between two turns of the survey for its abridgement.
const STEPS_BEFORE_ABRIDGING: u64 = 2_000;

impl Graph {
    pub fn new(semantics: &mut Semantics, process: Process, limits: &Limits) -> Result<Graph> {
        let gauge = Gauge::new(*limits, semantics.budget.clone());
        let network = Network::new(semantics, process, Survey::Brief, &gauge)?;
        let mut states = Numbered::new(network.layout().words());
        states.number(&network.layout().origin());
        let start = Vertex { steps: None, reached_by: (Event::TAU, StateId::START) };
        let (vertices, (steps, moves, found, abridging, is_kept_whole, is_reduced)) = (vec![start], Default::default());
        Ok(Graph { network, states, vertices, steps, moves, found, gauge, abridging, is_kept_whole, is_reduced })
    }

    /// The same graph, which is abridged once it has grown enough for that to pay.
    pub fn abridged(self, abridgement: Option<Abridgement>) -> Graph {
        Graph { abridging: abridgement.filter(|_| self.network.is_composite()).map(|how| (how, 0)), ..self }
    }

    /// Gives up an abridgement that has not begun.
    pub fn keep_whole(&self) {
        self.is_kept_whole.store(true, Relaxed);
    }

    /// The states found so far.
    #[inline]
    pub fn count(&self) -> usize {
        self.vertices.len()
    }

    /// Forgets every state but these, and gives their new ids. None of them has a trace that leads to it.
    pub fn forget_all_but(&mut self, ids: &[StateId]) -> Vec<StateId> {
        let old = std::mem::replace(&mut self.states, Numbered::new(self.network.layout().words()));
        let ids = ids.iter().map(|id| StateId(self.states.number(old.state(id.0)))).collect();
        self.vertices.clear();
        self.vertices
            .resize_with(self.states.count(), || Vertex { steps: None, reached_by: (Event::TAU, StateId::START) });
        self.steps.clear();
        ids
    }

    /// A state's transitions, sorted, so with τ first. A fault comes without the events that led to it.
    #[inline]
    pub fn expand(&mut self, semantics: &mut Semantics, id: StateId) -> Result<&[(Event, StateId)]> {
        if self.vertices[id.index()].steps.is_none() {
            self.find_steps(semantics, id).map_err(|error| match error {
                Error::Limit(limit) => self.network.blame(semantics, *limit).into(),
                other => other,
            })?;
        }
        Ok(self.steps(id))
    }

    fn find_steps(&mut self, semantics: &mut Semantics, id: StateId) -> Result<()> {
        semantics.keep_pace(4)?;
        if let Some((how, work)) = self.abridging.filter(|&(_, work)| work >= STEPS_BEFORE_ABRIDGING)
            && !self.is_kept_whole.load(Relaxed)
        {
            let reduces = self.network.abridge(semantics, work, how == Abridgement::Merged, &self.gauge)?;
            (self.abridging, self.is_reduced) = (reduces.is_none().then_some((how, 0)), reduces == Some(true));
        }
        let begun = semantics.budget.steps();
        let fault = self.network.prepare(semantics, self.states.state(id.0), Reach::OnDemand, &self.gauge);
        if let Some(old) = self.network.fit(Demand::NOTHING) {
            self.states = self.states.repacked(&old, self.network.layout());
        }
        if let Some(fault) = fault? {
            return Err(fault.error);
        }
        self.network.expect(1, &self.gauge)?;
        let words = self.network.layout().words();
        self.moves.targets.clear();
        if self.is_reduced {
            self.network.stubborn_moves(self.states.state(id.0), None, &mut self.moves)?;
        } else {
            self.network.moves(self.states.state(id.0), Sort::All, &mut self.moves)?;
        }
        if let Some((_, work)) = &mut self.abridging {
            *work += u64::from(semantics.budget.steps().wrapping_sub(begun)) + self.moves.events.len() as u64;
        }
        if self.steps.len() + self.moves.events.len() >= u32::MAX as usize {
            return Err(Limit::new("there are too many transitions to number").into());
        }
        let first = self.steps.len();
        let steps = self.moves.latest(words).map(|(event, target)| {
            let target = StateId(self.states.number(target));
            if target.index() == self.vertices.len() {
                self.vertices.push(Vertex { steps: None, reached_by: (event, id) });
            }
            (event, target)
        });
        self.found.extend(steps);
        sort_steps(&mut self.found);
        self.steps.append(&mut self.found);
        self.gauge.limits().admit(self.count() as u64)?;
        self.gauge.show(self.count() as u64);
        self.gauge.spend(self.moves.targets.len() + 1)?;
        // An empty range must outlast those before it.
        let range = if first == self.steps.len() { 0..0 } else { first as u32..self.steps.len() as u32 };
        self.vertices[id.index()].steps = Some(range);
        Ok(())
    }

    /// Lets go of a state's transitions, if no others have been found since. They will be found again if need be.
    pub(super) fn let_go(&mut self, id: StateId) {
        if let Some(last) = self.vertices[id.index()].steps.take_if(|it| it.end as usize == self.steps.len()) {
            self.steps.truncate(last.start as usize);
        }
    }

    /// What [`Graph::expand`] gave; nothing, if the state has not been expanded.
    #[inline]
    pub fn steps(&self, id: StateId) -> &[(Event, StateId)] {
        let range = self.vertices[id.index()].steps.clone().unwrap_or_default();
        &self.steps[range.start as usize..range.end as usize]
    }

    /// A name without a definition that is ready to run in an expanded state, which may so have more transitions.
    #[inline]
    pub fn undefined(&self, id: StateId) -> Option<Call> {
        self.network.undefined(self.states.state(id.0))
    }

    pub fn is_terminated(&self, id: StateId) -> bool {
        self.network.is_terminated(self.states.state(id.0))
    }

    /// What each component has become.
    pub fn components(&self, id: StateId) -> impl Iterator<Item = Process> {
        self.network.terms(self.states.state(id.0))
    }

    /// The same state under the plain rules.
    pub fn state(&self, semantics: &mut Semantics, id: StateId) -> Result<State> {
        self.network.plain_state(semantics, self.states.state(id.0))
    }

    /// The visible events by which a state was first reached.
    pub fn trace_to(&self, mut id: StateId) -> Vec<Event> {
        let mut trace = Vec::new();
        while id != StateId::START {
            let (event, source) = self.vertices[id.index()].reached_by;
            trace.extend((event != Event::TAU).then_some(event));
            id = source;
        }
        trace.reverse();
        trace
    }

    /// Counts work done on top of the graph, in steps about the size of one transition, so that it too stops at Ctrl-C
    /// and at the limit on memory.
    pub fn spend(&self, work: usize) -> Result<()> {
        self.gauge.spend(work)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::process::tests::generate::Generator;
    use crate::process::{Node, Synchrony};
    use crate::space::NormalForm;

    #[test]
    fn transitions_that_are_let_go_are_found_again() {
        let mut let_go = 0;
        for seed in 0..60 {
            let (mut generator, mut dice) = (Generator::new(seed), fastrand::Rng::with_seed(seed));
            let process = generator.sequential(3);
            let semantics = &mut generator.semantics;
            let [mut kept, mut graph] = [(); 2].map(|()| Graph::new(semantics, process, &Limits::default()).unwrap());
            for _ in 0..30 {
                let [id, other] = [(); 2].map(|()| StateId::nth(dice.usize(..kept.count())));
                assert_eq!(graph.expand(semantics, id).unwrap(), kept.expand(semantics, id).unwrap(), "seed {seed}");
                graph.let_go(other);
                let_go += usize::from(graph.steps(other) != kept.steps(other));
            }
        }
        assert!(let_go > 100, "only {let_go} were let go");
    }

    #[test]
    fn an_abridged_graph_has_the_same_normal_form() {
        let mut smaller = 0;
        for seed in 0..150 {
            let mut generator = Generator::new(seed);
            let (operands, hidden) = ([generator.network(1), generator.sequential(2)], generator.set(0.3));
            let process = generator.add(Node::Parallel(Synchrony::Interleaved, operands.into()));
            let process = generator.add(Node::Hide(process, hidden));
            let semantics = &mut generator.semantics;
            let limits = Limits { max_states: Some(150), ..Limits::default() };
            let [whole, abridged] =
                [None, Some((Abridgement::Merged, STEPS_BEFORE_ABRIDGING - seed % 8))].map(|abridging| {
                    let mut graph = Graph { abridging, ..Graph::new(semantics, process, &limits).unwrap() };
                    let mut next = 0;
                    while next < graph.count() {
                        graph.expand(semantics, StateId::nth(next)).ok()?;
                        next += 1;
                    }
                    Some(graph)
                });
            let (Some(whole), Some(abridged)) = (whole, abridged) else { continue };
            smaller += usize::from(abridged.count() < whole.count());
            let (mut whole, mut abridged) = (NormalForm::new(whole), NormalForm::new(abridged));
            let (mut seen, mut pending) = (HashSet::new(), vec![(NormalForm::START, NormalForm::START)]);
            while let Some((own, other)) = pending.pop().filter(|_| seen.len() < 40) {
                let (own, other) = (whole.expand(semantics, own).unwrap(), abridged.expand(semantics, other).unwrap());
                assert!(own.initials().eq(other.initials()), "seed {seed}");
                assert_eq!((own.acceptances(), own.divergent), (other.acceptances(), other.divergent), "seed {seed}");
                let afters = own.afters.iter().zip(&other.afters).map(|(own, other)| (own.1, other.1));
                pending.extend(afters.filter(|&pair| seen.insert(pair)));
            }
        }
        assert!(smaller > 10, "only {smaller} were abridged");
    }
}
