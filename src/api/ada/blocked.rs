//! Finds tasks that are blocked for ever while others run on.

use std::collections::VecDeque;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::inquiry::Inquiry;
use crate::ada::Variant;
use crate::api::{Flaw, Specification};
use crate::check::{self, Decision, Verdict};
use crate::process::{Event, Node, Run, Step};
use crate::source::{Limit, Result};
use crate::space::strong::StrongComponents;

/// Without a limit of the user's, the search keeps at most so many states.
const MOST_STATES: u64 = 2_000_000;

impl Inquiry<'_> {
    /// Looks for a set of states that no run leaves, in which some tasks step and others are blocked throughout.
    pub fn find_blocked_tasks(self, specification: &mut Specification) -> Result<(Decision, Option<Flaw>)> {
        let net = specification.translate(self.program, Variant { shows_only_blocked: true, ..self.exact })?;
        if !net.may_run_on && !net.has_doubts && !net.may_fail {
            return Ok((Decision::unexplored(Verdict::Holds), None));
        }
        specification.run_as_main(&net)?;
        let (steps, reached_by) = self.reachability_graph(specification)?;
        let (machine, store) =
            (specification.semantics.store.machine(self.machine).clone(), &mut specification.semantics.store);
        let mut components = StrongComponents::default();
        components.search(steps.len(), [0], |state, next| next.extend(steps[state as usize].iter().map(|(_, to)| to)));
        let mut closed = components.members().collect_vec();
        closed.retain(|members| {
            let mut leaving = members.iter().flat_map(|&state| &steps[state as usize]).peekable();
            leaving.peek().is_some()
                && leaving.all(|&(event, to)| event != Event::TICK && components.of(to) == components.of(members[0]))
        });
        let (states, transitions) = (steps.len() as u64, steps.iter().map(|own| own.len() as u64).sum());
        let decision = |verdict| Decision { states, transitions, ..Decision::unexplored(verdict) };
        for (first, members) in
            closed.into_iter().filter_map(|members| Some((*members.iter().min()?, members))).sorted()
        {
            let mut blocked = machine.parts(first).into_iter().map(|part| part.name).collect_vec();
            for &state in members {
                for &(event, to) in steps[state as usize].iter().take(if blocked.is_empty() { 0 } else { usize::MAX }) {
                    specification.semantics.budget.proceed()?;
                    let movers: FxHashSet<_> = machine.explain(store, state, event, to)?.parts.into_iter().collect();
                    blocked.retain(|task| !movers.contains(task));
                }
            }
            if !blocked.is_empty() {
                let counterexample = Some(check::Counterexample::new(
                    self.run_to(specification, first, &reached_by)?,
                    check::Flaw::Deadlock,
                ));
                return Ok((
                    Decision { counterexample, ..decision(Verdict::Fails) },
                    Some(Flaw::Blocked { tasks: blocked }),
                ));
            }
        }
        Ok((decision(Verdict::Holds), None))
    }

    /// Each state's transitions, and the transition by which each but the first is reached soonest.
    fn reachability_graph(self, specification: &mut Specification) -> Result<(Vec<Arrows>, Arrivals)> {
        let machine = specification.semantics.store.machine(self.machine).clone();
        let most = self.options.limits.max_states.unwrap_or(MOST_STATES);
        let (mut steps, mut reached_by, mut pending) = (vec![Vec::new()], FxHashMap::default(), VecDeque::from([0]));
        while let Some(state) = pending.pop_front() {
            specification.semantics.budget.proceed()?;
            if steps.len() as u64 > most {
                return Err(Limit::new(format!("the search reached its limit of {most} states"))
                    .advise("raise the limit with `--max-states`")
                    .into());
            }
            let mut own = machine.transitions(&mut specification.semantics.store, state)?;
            for (event, to) in &mut own {
                *to = if *event == Event::TICK { state } else { *to };
                if *to != 0 && !reached_by.contains_key(to) {
                    reached_by.insert(*to, (*event, state));
                    steps.resize(steps.len().max(*to as usize + 1), Vec::new());
                    pending.push_back(*to);
                }
            }
            steps[state as usize] = own;
        }
        Ok((steps, reached_by))
    }

    fn run_to(
        self,
        specification: &mut Specification,
        mut state: u32,
        reached_by: &FxHashMap<u32, (Event, u32)>,
    ) -> Result<Run> {
        let mut steps = Vec::new();
        while let Some(&(event, from)) = reached_by.get(&state) {
            let process = specification.semantics.store.add(Node::Machine(self.machine, state));
            steps.push(Step { event, target: specification.semantics.settle(process)? });
            state = from;
        }
        steps.reverse();
        Ok(Run { start: specification.semantics.store.add(Node::Machine(self.machine, 0)), steps })
    }
}

/// Events, each with the state at its other end.
type Arrows = Vec<(Event, u32)>;
/// For a state, an event that leads to it and the state that it comes from.
type Arrivals = FxHashMap<u32, (Event, u32)>;
