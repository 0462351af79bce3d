//! The deterministic graph of a large process, from the compiled network as well as from the plain rules.
//!
//! The network is many times faster, and takes hidden events in only some orders. The plain rules put off internal
//! choices, and list events in the order of the specification. So they start alone, and then the two take turns.

use std::ops::Range;

use super::determinised::Determinised;
use super::search::{Branch, NodeId, TraceGraph, unless_faulty};
use crate::process::{Call, Process, Semantics, State};
use crate::source::{Error, Limit, Result};
use crate::space::{Abridgement, Graph, Limits, NormalForm, undefined_process};

/// The [work](crate::host::Budget::steps) of the first turn. Each pair of turns is twice as long as the last.
pub const FIRST_TURN: u32 = 200_000;
/// A step of the network is a whole state, and takes about this many times as long as one of the plain rules.
const COST_OF_COMPILED_STEP: u32 = 4;
const MAX_COMPILED_STATES: u64 = 4_000_000;

/// One graph or the other, for a limited amount of work. Both keep what they have found from turn to turn.
pub(super) struct Turn<'a, 'b> {
    plain: &'a mut Determinised<'b>,
    compiled: Option<&'a mut Compiled>,
    begun: u32,
    length: u32,
    is_over: bool,
}

struct Compiled {
    form: NormalForm,
    /// The number of an edge is its target.
    branches: Vec<Branch>,
    expansions: Vec<Option<Range<u32>>>,
}

/// Asks a question whose answer does not depend on the order of events. Only the plain rules report a fault or a limit.
pub(super) fn ask_in_turns<T>(plain: &mut Determinised, mut question: impl FnMut(&mut Turn) -> Result<T>) -> Result<T> {
    let mut length = plain.first_turn;
    if let Some(outcome) = plain_turn(plain, length, &mut question) {
        return outcome;
    }
    let (mut compiled, mut obstacle) = (unless_faulty(Compiled::new(plain.semantics, plain.process))?, None);
    loop {
        // One node of the network's may have millions of states, so its turn can end in the middle of that.
        let (budget, effort) = (plain.semantics.budget.clone(), length / COST_OF_COMPILED_STEP);
        if let Some(graph) = &mut compiled {
            match unless_faulty(budget.with_effort(effort, || question(&mut Turn::new(plain, Some(graph), u32::MAX))))?
            {
                Some(Some(answer)) => return Ok(answer),
                Some(None) => {}
                None => compiled = None,
            }
        }
        obstacle.take().map_or(Ok(()), Err)?;
        match plain_turn(plain, if compiled.is_some() { length } else { u32::MAX }, &mut question) {
            Some(Err(limit @ Error::Limit(_))) if !limit.is_from_budget() => obstacle = Some(limit),
            Some(outcome) => return outcome,
            None => {}
        }
        length = length.saturating_mul(2);
    }
}

/// `None` if the turn is over before the question is answered.
fn plain_turn<T>(plain: &mut Determinised, length: u32, question: impl FnOnce(&mut Turn) -> T) -> Option<T> {
    let mut turn = Turn::new(plain, None, length);
    let outcome = question(&mut turn);
    (!turn.is_over).then_some(outcome)
}

impl Compiled {
    fn new(semantics: &mut Semantics, process: Process) -> Result<Compiled> {
        let limits = Limits { max_states: Some(MAX_COMPILED_STATES), ..Limits::default() };
        let form = NormalForm::new(Graph::new(semantics, process, &limits)?.abridged(Some(Abridgement::Merged)));
        Ok(Compiled { form, branches: vec![Determinised::END], expansions: Vec::new() })
    }

    fn branches(&mut self, semantics: &mut Semantics, node: NodeId) -> Result<Range<u32>> {
        self.expansions.resize(self.form.count(), None);
        if let Some(known) = &self.expansions[node.0 as usize] {
            return Ok(known.clone());
        }
        let (expanded, first) = (self.form.expand(semantics, node.0)?, self.branches.len() as u32);
        if let Some(call) = expanded.undefined {
            return Err(undefined_process(semantics, call).into());
        }
        self.branches.push(Determinised::END);
        self.branches.extend(expanded.afters.iter().map(|&(event, target)| Branch::Edge(event, target)));
        Ok(self.expansions[node.0 as usize].insert(first..self.branches.len() as u32).clone())
    }
}

impl<'a, 'b> Turn<'a, 'b> {
    fn new(plain: &'a mut Determinised<'b>, compiled: Option<&'a mut Compiled>, length: u32) -> Turn<'a, 'b> {
        Turn { begun: plain.semantics.budget.steps(), plain, compiled, length, is_over: false }
    }

    /// The states that a node's last event leads to.
    pub fn states(&mut self, node: NodeId) -> Result<Vec<State>> {
        match &self.compiled {
            Some(compiled) => compiled.form.plain_states(self.plain.semantics, node.0),
            None => Ok(self.plain.states(node).to_vec()),
        }
    }

    /// The visits to states that the plain rules have made, if this turn is theirs.
    pub fn plain_visits(&self) -> Option<u64> {
        self.compiled.is_none().then(|| self.plain.meter.visited())
    }

    /// The first undefined name that was met.
    pub fn undefined(&self) -> Option<Call> {
        self.plain.undefined
    }
}

impl TraceGraph for Turn<'_, '_> {
    fn semantics(&mut self) -> &mut Semantics {
        self.plain.semantics
    }

    fn branches(&mut self, node: NodeId, at_limit: bool) -> Result<Range<u32>> {
        self.is_over = self.plain.semantics.budget.steps().wrapping_sub(self.begun) > self.length;
        match &mut self.compiled {
            _ if self.is_over => Err(Limit::new("the turn is over").into()),
            Some(compiled) if !at_limit => compiled.branches(self.plain.semantics, node),
            _ => self.plain.branches(node, at_limit),
        }
    }

    fn branch(&self, index: u32) -> Branch {
        self.compiled.as_ref().map_or_else(|| self.plain.branch(index), |it| it.branches[index as usize])
    }

    fn follow(&mut self, edge: u32) -> Result<NodeId> {
        if self.compiled.is_some() { Ok(NodeId(edge)) } else { self.plain.follow(edge) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::tests::generate::Generator;
    use crate::traces::Filter;
    use crate::traces::count::count;

    #[test]
    fn the_compiled_graph_has_the_traces_of_the_plain_one() {
        let mut by_network = 0;
        for seed in 0..150 {
            let mut generator = Generator::new(seed);
            generator.with_undefined = seed % 5 == 0;
            let process = if seed % 3 == 0 { generator.process(2) } else { generator.network(2) };
            let filter = Filter {
                occurs: Vec::from_iter((seed % 2 == 0).then_some((generator.events[0], 1))),
                ..Filter::default()
            };
            let [plain, in_turns] = [u32::MAX, 1].map(|first_turn| {
                let mut graph = Determinised::new(&mut generator.semantics, process).unwrap();
                graph.first_turn = first_turn;
                let tally = ask_in_turns(&mut graph, |turn| {
                    let tally = count(turn, Determinised::ROOT, &filter, 4, u64::MAX)?;
                    by_network += usize::from(turn.plain_visits().is_none());
                    Ok(tally)
                });
                (tally.unwrap(), graph.undefined.is_some())
            });
            assert_eq!(plain, in_turns, "seed {seed}");
        }
        assert!(by_network > 30, "{by_network}");
    }
}
