//! A program's whole reachability graph, and the plain questions that the tests ask of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::ada::Program;
use crate::host::Budget;
use crate::net::firing::Seen;
use crate::net::model::Net;
use crate::net::states::{MarkingId, Reachable};
use crate::net::{Sight, Translation};
use crate::source::{Error, Sources};
use itertools::Itertools;

const TICK: &str = "✓";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    Off,
    On,
}

pub fn net(program: &Program, fusion: Fusion, observed: &[String]) -> Net {
    program.net(Sight { allows_fusion: fusion == Fusion::On, observed }).unwrap()
}

/// A way in which a run can finish, or fail to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Ends,
    Deadlocks,
    Diverges,
    Fails,
}

#[derive(Default)]
pub struct State {
    /// An internal step has no label.
    pub steps: Vec<(Option<String>, usize)>,
    pub fault: Option<String>,
    /// The tokens in the observed places.
    pub observed: Vec<String>,
}

pub struct Space {
    pub states: Vec<State>,
}

pub fn programs_in(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "adb" || extension == "ada"))
        .sorted()
        .collect()
}

/// The program, or the message that refuses it.
pub fn load(text: &str) -> Result<Program, String> {
    let sources = Sources::default();
    Program::load(&sources, &sources.add("program.adb", text), &Budget::default()).map_err(|error| match error {
        Error::Invalid(diagnostic) => diagnostic.render(&sources, false),
        other => other.to_string(),
    })
}

/// The program with each array and record kept whole.
pub fn unsplit(text: &str) -> Program {
    let (sources, budget) = (Sources::default(), Budget::default());
    let mut program = Program::load(&sources, &sources.add("program.adb", text), &budget).unwrap();
    let passes = Rc::get_mut(&mut program.passes).unwrap();
    passes.graph = crate::ada::lower::program(&passes.typed, false, &sources, &budget).unwrap().graph;
    passes.graph.settle_names(&budget).unwrap();
    program
}

pub fn space(text: &str, fusion: Fusion, observed: &[&str]) -> Space {
    let program = load(text).unwrap_or_else(|message| panic!("{message}\n{text}"));
    let words = observed.iter().map(ToString::to_string).collect_vec();
    Space::of(net(&program, fusion, &words), observed)
}

impl Space {
    /// A step that changes an observed place is labelled with what all of them then hold.
    pub fn of(net: Net, observed: &[&str]) -> Space {
        let mut reachable = Reachable::new(Rc::new(net), Budget::default()).unwrap();
        let mut states = Vec::new();
        while states.len() < reachable.found() {
            let (id, mut firings) = (MarkingId(states.len() as u32), Vec::new());
            let result = reachable.successors(id, |firing, to| firings.push((firing.seen, to.0 as usize)));
            let rule = reachable.rule();
            let label = |seen| match seen {
                Seen::Nothing => None,
                Seen::Termination => Some(TICK.to_owned()),
                Seen::Event(event) => Some(rule.event(event).to_string()),
            };
            let marking = if observed.is_empty() { Vec::new() } else { reachable.marking(id) };
            let tokens = marking.iter().filter_map(|held| {
                let place = &rule.net().place(held.token.place).name;
                observed.contains(&place.as_str()).then(|| format!("{place}={}", rule.tokens().value(held.token)))
            });
            let mut state = State { observed: tokens.sorted().collect(), ..State::default() };
            match result {
                Ok(()) => state.steps = firings.into_iter().map(|(seen, to)| (label(seen), to)).collect(),
                Err(Error::Invalid(fault)) => state.fault = Some(fault.message),
                Err(Error::Limit(doubt)) => state.fault = Some(doubt.reason),
                Err(other) => panic!("{other}"),
            }
            states.push(state);
        }
        let views = states.iter().map(|state| state.observed.clone()).collect_vec();
        for state in &mut states {
            for (label, to) in state.steps.iter_mut().filter(|(_, to)| views[*to] != state.observed) {
                *label = Some(format!("{} {:?}", label.as_deref().unwrap_or_default(), views[*to]));
            }
        }
        Space { states }
    }

    pub fn transitions(&self) -> usize {
        self.states.iter().map(|state| state.steps.len()).sum()
    }

    pub fn final_states(&self) -> impl Iterator<Item = &State> {
        self.states.iter().filter(|state| state.steps.iter().any(|(label, _)| label.as_deref() == Some(TICK)))
    }

    pub fn outcomes(&self) -> BTreeSet<Outcome> {
        let found = [
            (Outcome::Ends, self.final_states().next().is_some()),
            (Outcome::Deadlocks, self.states.iter().any(|state| state.steps.is_empty() && state.fault.is_none())),
            (Outcome::Diverges, self.diverges(&(0..self.states.len()).collect())),
            (Outcome::Fails, self.states.iter().any(|state| state.fault.is_some())),
        ];
        found.into_iter().filter(|(_, is_found)| *is_found).map(|(outcome, _)| outcome).collect()
    }

    fn internal_steps(&self, state: usize) -> impl Iterator<Item = usize> {
        self.states[state].steps.iter().filter(|(label, _)| label.is_none()).map(|(_, to)| *to)
    }

    /// Whether internal steps form a cycle among these states, which they must not lead out of.
    pub fn diverges(&self, states: &BTreeSet<usize>) -> bool {
        let mut ways_in = states.iter().flat_map(|&state| self.internal_steps(state)).counts();
        let mut free = states.iter().copied().filter(|state| !ways_in.contains_key(state)).collect_vec();
        let mut left = states.len();
        while let Some(state) = free.pop() {
            left -= 1;
            for next in self.internal_steps(state) {
                let count = ways_in.get_mut(&next).unwrap();
                *count -= 1;
                free.extend((*count == 0).then_some(next));
            }
        }
        left > 0
    }

    /// These states, and all that internal steps lead to.
    pub fn closure(&self, mut pending: Vec<usize>) -> BTreeSet<usize> {
        let mut reached = BTreeSet::new();
        while let Some(state) = pending.pop() {
            if reached.insert(state) {
                pending.extend(self.internal_steps(state));
            }
        }
        reached
    }

    /// Each visible step from a set of states, and where the program may be after it.
    pub fn after(&self, states: &BTreeSet<usize>) -> BTreeMap<&str, BTreeSet<usize>> {
        let steps = states.iter().flat_map(|&state| &self.states[state].steps);
        let targets = steps.filter_map(|(label, to)| Some((label.as_deref()?, *to))).into_group_map();
        targets.into_iter().map(|(label, states)| (label, self.closure(states))).collect()
    }

    /// The traces after which the program may end. There must be finitely many.
    pub fn complete_traces(&self) -> BTreeSet<String> {
        let (mut traces, mut pending) = (BTreeSet::new(), vec![(Vec::new(), self.closure(vec![0]))]);
        while let Some((trace, states)) = pending.pop() {
            for (label, next) in self.after(&states) {
                match label {
                    TICK => drop(traces.insert(trace.join(" "))),
                    _ => pending.push(([&trace[..], &[label]].concat(), next)),
                }
            }
        }
        traces
    }
}
