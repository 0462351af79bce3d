//! The smallest deterministic automaton with a process's traces.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::compiled::{Turn, ask_in_turns};
use super::determinised::Determinised;
use super::search::{Branch, NodeId, TraceGraph, fault_after};
use crate::process::{Event, Process, Semantics, State};
use crate::source::{Limit, Result, count, shorten};
use crate::space::compress::{Equivalence, classes};
use crate::space::undefined_process;

/// The automaton's states before it is minimised, each a set of the process's.
const MAX_STATES: usize = 250_000;
/// The states in all those sets together, with the ones that internal steps reach, under the plain rules.
const MAX_VISITS: u64 = 1_000_000;

/// Every path from state 0 is a trace. States are numbered breadth first, and ✓ is an event like any other.
#[derive(Clone, Debug)]
pub struct TraceAutomaton {
    /// For each state, its events and their targets, in the order of the specification unless the process is large.
    pub transitions: Vec<Vec<(Event, usize)>>,
    /// For each state, a state of the process that has just its traces, if one was seen. It can give a name.
    pub representatives: Vec<Option<State>>,
}

impl TraceAutomaton {
    /// Fails with a [`Limit`] if the process has too many states, or reaches an undefined name.
    pub fn of(semantics: &mut Semantics, process: Process) -> Result<TraceAutomaton> {
        ask_in_turns(&mut Determinised::new(semantics, process)?, TraceAutomaton::of_graph)
    }

    fn of_graph(graph: &mut Turn) -> Result<TraceAutomaton> {
        let (mut transitions, mut found) = (Vec::new(), 1);
        while transitions.len() < found {
            let node = transitions.len();
            transitions.push(Vec::new());
            let mut taking = None;
            if let Err(error) = expand(graph, node, &mut transitions[node], &mut taking) {
                let trace: Vec<_> = shortest_trace(&transitions, node).into_iter().chain(taking).collect();
                return Err(fault_after(graph, error, &trace));
            }
            if let Some(call) = graph.undefined() {
                return Err(undefined_process(graph.semantics(), call).into());
            }
            found = transitions[node].iter().map(|edge| edge.1 + 1).fold(found, usize::max);
            if found > MAX_STATES || graph.plain_visits() > Some(MAX_VISITS) {
                return Err(too_many_states(graph, NodeId(found as u32 - 1))?.into());
            }
        }
        // In a deterministic automaton, states with the same traces are bisimilar.
        let narrowed = |edges: &Vec<(Event, usize)>| edges.iter().map(|&(event, to)| (event, to as u32)).collect();
        let edges: Vec<_> = transitions.iter().map(narrowed).collect();
        let mut met = IndexSet::<_, FxBuildHasher>::default();
        let classes = classes(&edges, Equivalence::Strong, &graph.semantics().budget)?;
        let classes: Vec<_> = classes.into_iter().map(|class| met.insert_full(class).0).collect();
        let mut automaton = TraceAutomaton { transitions: Vec::new(), representatives: vec![None; met.len()] };
        for (node, (edges, &class)) in transitions.iter().zip(&classes).enumerate() {
            let is_first = class == automaton.transitions.len();
            if is_first {
                automaton.transitions.push(edges.iter().map(|&(event, target)| (event, classes[target])).collect());
            }
            // The network's states are dear to turn into terms.
            if automaton.representatives[class].is_none()
                && (is_first || graph.plain_visits().is_some())
                && let [state] = graph.states(NodeId(node as u32))?[..]
            {
                automaton.representatives[class] = Some(state);
            }
        }
        Ok(automaton)
    }

    /// How many different transitions some traces take between them.
    pub fn transitions_taken(&self, traces: &[Vec<Event>]) -> usize {
        let edges = self.transitions.iter().enumerate();
        let targets: FxHashMap<_, _> = edges
            .flat_map(|(source, edges)| edges.iter().map(move |&(event, target)| ((source, event), target)))
            .collect();
        let taken = traces.iter().flat_map(|trace| {
            trace
                .iter()
                .scan(0, |state, &event| Some((std::mem::replace(state, *targets.get(&(*state, event))?), event)))
        });
        taken.collect::<FxHashSet<_>>().len()
    }

    pub fn transition_count(&self) -> usize {
        self.transitions.iter().map(Vec::len).sum()
    }
}

/// `taking` is left at the event whose target failed, if one does.
fn expand(graph: &mut Turn, node: usize, edges: &mut Vec<(Event, usize)>, taking: &mut Option<Event>) -> Result<()> {
    for index in graph.branches(NodeId(node as u32), false)? {
        if let Branch::Edge(event, edge) = graph.branch(index) {
            *taking = Some(event);
            edges.push((event, graph.follow(edge)?.0 as usize));
        }
    }
    Ok(())
}

/// For each state but the first, the source and position of the transition that found it. They form a tree of
/// shortest paths, as states are numbered breadth first.
pub(super) fn first_arrivals(transitions: &[Vec<(Event, usize)>]) -> Vec<Option<(usize, usize)>> {
    let mut arrivals = vec![None; transitions.len()];
    for (source, edges) in transitions.iter().enumerate() {
        for (position, &(_, target)) in edges.iter().enumerate().filter(|(_, edge)| edge.1 != 0) {
            if let Some(arrival) = arrivals.get_mut(target) {
                arrival.get_or_insert((source, position));
            }
        }
    }
    arrivals
}

/// The length of the shortest trace to each state, given [`first_arrivals`].
pub(super) fn depths(arrivals: &[Option<(usize, usize)>]) -> Vec<usize> {
    let mut depths = vec![0; arrivals.len()];
    for (state, arrival) in arrivals.iter().enumerate() {
        depths[state] = arrival.map_or(0, |(source, _)| depths[source] + 1);
    }
    depths
}

fn shortest_trace(transitions: &[Vec<(Event, usize)>], node: usize) -> Vec<Event> {
    let arrivals = first_arrivals(transitions);
    let way_back = std::iter::successors(arrivals[node], |&(source, _)| arrivals[source]);
    let mut events: Vec<_> = way_back.map(|(source, position)| transitions[source][position].0).collect();
    events.reverse();
    events
}

/// Whether there is an end to the states cannot be decided, so the newest is shown for the user to judge.
fn too_many_states(graph: &mut Turn, newest: NodeId) -> Result<Limit> {
    let (visited, newest) = (count(graph.plain_visits().unwrap_or(0), "visit"), graph.states(newest)?[0]);
    let newest = shorten(&graph.semantics().describe(newest), 60);
    Ok(Limit::new(format!(
        "the process is too large: after {visited} to its states, it still reaches new ones, such as `{newest}`"
    ))
    .advise("`traces` lists its traces up to a length, and `trace` summarises them"))
}
