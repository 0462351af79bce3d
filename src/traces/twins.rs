//! Copies of one process that run side by side.
//!
//! No event tells which copy is in which state, so a trace leads to every arrangement of them. Putting them in order
//! leaves one of each: a polynomial number of states, in place of an exponential one.

use itertools::Itertools;

use crate::process::{Node, Process, Semantics, State, Synchrony};
use crate::source::{Result, deeper};

/// Up to this many states are left as they are written.
pub const FEW_STATES: usize = 32;

/// The state of a term, in which each composition that has two equal operands has its operands in order.
pub fn settle_in_order(semantics: &mut Semantics, term: Process) -> Result<State> {
    let state = semantics.settle(term)?;
    match in_order(semantics, state.process())? {
        same if same == state.process() => Ok(state),
        ordered => semantics.settle(ordered),
    }
}

fn in_order(semantics: &mut Semantics, term: Process) -> Result<Process> {
    let node = match semantics.store.node(term) {
        node @ (Node::Parallel(..) | Node::Hide(..) | Node::Rename(..) | Node::Confine(..)) => node.clone(),
        _ => return Ok(term),
    };
    semantics.budget.proceed()?;
    let mut ordered = node.map_operands(|operand, _| deeper(|| in_order(semantics, operand)))?;
    if let Node::Parallel(Synchrony::Interleaved | Synchrony::Shared(_), operands) = &mut ordered {
        let sorted = operands.iter().copied().sorted_unstable().collect_vec();
        let is_idle = |it| [Process::STOP, Process::SKIP, Process::TERMINATED].contains(&it);
        if sorted.iter().tuple_windows().any(|(&one, &next)| one == next && !is_idle(one)) {
            *operands = sorted.into();
        }
    }
    Ok(if ordered == node { term } else { semantics.store.add(ordered) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Event;
    use crate::process::tests::generate::Generator;
    use crate::space::{Graph, Limits, NormalForm};
    use crate::traces::{Meter, Position, Stage};

    #[test]
    fn copies_in_order_offer_and_refuse_what_the_normal_form_does() {
        let mut smaller = 0;
        for seed in 0..60 {
            let mut generator = Generator::new(seed);
            let (copy, shared, hidden) = (generator.sequential(2), generator.set(0.2), generator.set(0.2));
            let synchrony = if seed % 2 == 0 { Synchrony::Interleaved } else { Synchrony::Shared(shared) };
            let process = generator.add(Node::Parallel(synchrony, [copy; 4].into()));
            let process = generator.add(Node::Hide(process, hidden));
            let Generator { semantics, rng, .. } = &mut generator;
            let limits = Limits { max_states: Some(1500), ..Limits::default() };
            let mut form = NormalForm::new(Graph::new(semantics, process, &limits).unwrap());
            let (mut node, mut stage) = (NormalForm::START, Stage::only(semantics.settle(process).unwrap()));
            for _ in 0..5 {
                let Ok(expected) = form.expand(semantics, node).cloned() else { break };
                let found = Position::of(semantics, &stage, &mut Meter::new(semantics), usize::MAX).unwrap();
                let events = found.events().collect_vec();
                let named = |set: &Vec<usize>| set.iter().map(|&at| events[at]).sorted().collect_vec();
                assert!(events.iter().copied().sorted().eq(expected.initials()), "seed {seed}");
                assert!(found.acceptances.iter().map(named).sorted().eq(expected.acceptances().into_iter().sorted()));
                assert_eq!(found.may_diverge, expected.divergent, "seed {seed}");
                let Some(&event) = rng.choice(&events).filter(|&&event| event != Event::TICK) else { break };
                (node, stage) = (expected.after(event).unwrap(), found.after(semantics, event).unwrap().unwrap());
                smaller += usize::from(2 * stage.states.len() < form.plain_states(semantics, node).unwrap().len());
            }
        }
        assert!(smaller > 20, "{smaller}");
    }
}
