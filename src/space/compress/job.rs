//! One compression under way, which can be set aside and taken up again.

use itertools::Itertools;

use super::automaton::Automaton;
use super::bisimulation::{Equivalence, minimise};
use super::{Compression, Context, graph_of, if_possible, machine_name, normal};
use crate::process::{Event, Process, Semantics};
use crate::source::{Result, count};
use crate::space::{Abridgement, Graph, NormalForm, StateId, undefined_process};

/// Storing and minimising this many transitions counts as one [step](crate::host::Budget::steps) of work.
const TRANSITIONS_IN_STEP: usize = 2;

pub struct Job {
    compression: Compression,
    context: Context,
    /// As it is written, and with the compressions inside it carried out.
    written: Process,
    operand: Process,
    stage: Stage,
    /// The states or nodes of this stage that have been expanded.
    expanded: usize,
    /// The work that it has taken so far.
    pub spent: u64,
}

enum Stage {
    Exploring(Box<Graph>),
    /// The operand has this many states. The normal form is that of its quotient, which serves if that grows too large.
    Normalising {
        states: usize,
        quotient: Finished,
        normal: Box<NormalForm>,
    },
}

#[derive(Clone, Copy)]
pub struct Finished {
    pub machine: Process,
    /// How many times more states the operand has.
    pub gain: f64,
}

impl Job {
    pub fn new(
        semantics: &mut Semantics,
        compression: Compression,
        (written, context): (Process, Context),
        operand: Process,
        abridgement: Option<Abridgement>,
    ) -> Result<Job> {
        let restricted = abridgement.map_or(operand, |_| context.restrict(&mut semantics.store, operand));
        let stage = Stage::Exploring(Box::new(graph_of(semantics, restricted)?.abridged(abridgement)));
        Ok(Job { compression, context, written, operand, stage, expanded: 0, spent: 0 })
    }

    /// Works until it is finished or has spent `most` in all.
    pub fn advance(&mut self, semantics: &mut Semantics, most: u64) -> Result<Option<Finished>> {
        while self.spent < most {
            let before = semantics.budget.steps();
            let finished = self.step(semantics)?;
            self.spent += u64::from(semantics.budget.steps().wrapping_sub(before)) + 1;
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok(None)
    }

    fn step(&mut self, semantics: &mut Semantics) -> Result<Option<Finished>> {
        let next = self.expanded;
        self.expanded += 1;
        match &mut self.stage {
            Stage::Exploring(graph) if next < graph.count() => {
                let transitions = graph.expand(semantics, StateId::nth(next))?.len();
                semantics.budget.count_steps(transitions / TRANSITIONS_IN_STEP)?;
                match graph.undefined(StateId::nth(next)) {
                    Some(call) => Err(undefined_process(semantics, call).into()),
                    None => Ok(None),
                }
            }
            Stage::Exploring(graph) => {
                let (states, whole, budget) = (graph.count(), Automaton::of(graph), &semantics.budget);
                let reduced = match self.compression {
                    Compression::Explicate => whole,
                    Compression::TauLoops => whole.without_tau_loops(),
                    Compression::Strong => minimise(&whole, Equivalence::Strong, budget)?,
                    Compression::Branching | Compression::Normal => {
                        minimise(&whole.without_tau_loops(), Equivalence::Branching, budget)?
                    }
                };
                let is_done = self.compression != Compression::Normal || reduced.is_normal();
                let quotient = self.install(semantics, reduced, states, is_done);
                if !is_done {
                    let normal = Box::new(NormalForm::new(graph_of(semantics, quotient.machine)?));
                    (self.stage, self.expanded) = (Stage::Normalising { states, quotient, normal }, 0);
                }
                Ok(is_done.then_some(quotient))
            }
            Stage::Normalising { quotient, normal, .. } if next < normal.count() => {
                Ok(if_possible(normal::expand(semantics, normal, next))?.is_none().then_some(*quotient))
            }
            Stage::Normalising { states, normal, .. } => {
                let (states, automaton) = (*states, normal::written_out(normal, self.context));
                let minimal = minimise(&automaton, Equivalence::Strong, &semantics.budget)?;
                // The search does not visit the states that only stand for acceptances.
                let nodes = minimal.edges.iter().flatten().filter(|edge| edge.0 != Event::TAU).map(|edge| edge.1);
                let gain = states as f64 / nodes.chain([minimal.start]).unique().count() as f64;
                Ok(Some(Finished { gain, ..self.install(semantics, minimal, states, true) }))
            }
        }
    }

    fn install(&self, semantics: &mut Semantics, automaton: Automaton, states: usize, is_final: bool) -> Finished {
        let (name, left) = (machine_name(semantics, self.compression.name(), self.written), automaton.edges.len());
        if is_final {
            semantics.budget.remark(|| format!("{name}: {} compressed to {left}", count(states as u64, "state")));
        }
        Finished { machine: automaton.install(semantics, name, Some(self.operand)), gain: states as f64 / left as f64 }
    }
}
