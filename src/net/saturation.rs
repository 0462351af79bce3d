//! Deadlock freedom by decision diagrams, for a net that does not unfold.
//!
//! Diagrams need all their rules beforehand, and what a program's places can hold is only found by running it. So they
//! saturate an [`Excerpt`], which is extended wherever they reach its frontier.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;

use super::NetProcess;
use super::states::Excerpt;
use crate::check::{self, Decision, Options, Verdict};
use crate::process::{Claim, Event, Machine, MachineId, Model, Node, Partition, Process, Run, Semantics, Step, Store};
use crate::source::{Error, Result};
use crate::space::{Engine, Limits};

/// A turn starts its diagrams afresh, so each is twice as long as the last. It is due when the search has announced as many
/// steps, which is a fraction of its time, since a net's stubborn sets cost far more than it reckons.
const FIRST_TURN: u64 = 1 << 22;
/// A shorter first turn would only prepare the rules, so it comes early instead.
const HEAD_START: u64 = FIRST_TURN - (1 << 19);
const LONGEST_TURN: u64 = 1 << 31;

/// The excerpt as a process, which ends at the frontier.
struct Known {
    excerpt: RefCell<Excerpt>,
    states: RefCell<IndexSet<Vec<u32>>>,
}

impl Machine for Known {
    fn name(&self) -> String {
        "the net".to_owned()
    }

    fn transitions(&self, _: &mut Store, state: u32) -> Result<Vec<(Event, u32)>> {
        let (targets, is_frontier) = self.excerpt.borrow().successors(&self.states.borrow()[state as usize]);
        let steps = targets.iter().map(|target| Ok((Event::TAU, self.state_with(target)?)));
        steps.chain(is_frontier.then_some(Ok((Event::TICK, state)))).collect()
    }

    fn describe(&self, state: u32) -> String {
        format!("{:?}", self.states.borrow()[state as usize])
    }

    fn partition(&self, _: &mut Store, _: u32) -> Result<Option<Partition>> {
        self.excerpt.borrow().partition().map(Some)
    }

    fn state_with(&self, values: &[u32]) -> Result<u32> {
        Ok(self.states.borrow_mut().insert_full(values.to_vec()).0 as u32)
    }
}

pub struct Saturation {
    net: Rc<NetProcess>,
    machine: MachineId,
    /// It is made in the first turn.
    known: Option<(Rc<Known>, Process)>,
    /// Where the excerpt is yet to be extended.
    frontier: Option<Vec<u32>>,
    limits: Limits,
}

impl Saturation {
    pub(super) fn new(net: Rc<NetProcess>, machine: MachineId, limits: Limits) -> Saturation {
        Saturation { net, machine, known: None, frontier: None, limits }
    }

    /// Decides whether the net is free of deadlock with the engines that the limits allow, of which `search` is one.
    pub fn beside(
        mut self,
        semantics: &mut Semantics,
        search: impl FnOnce(&mut Semantics) -> Result<Decision>,
    ) -> Result<Decision> {
        match self.limits.engine {
            Engine::Explicit => return search(semantics),
            Engine::Symbolic => return self.decide(semantics),
            Engine::Auto => {}
        }
        let (answer, mut searched, mut next_turn) = (Rc::new(RefCell::new(None)), HEAD_START, Some(FIRST_TURN));
        let won = answer.clone();
        let others = semantics.rival.replace(Box::new(move |semantics, ahead| {
            searched = searched.saturating_add(ahead);
            let Some(turn) = next_turn.filter(|&turn| turn <= searched) else { return Ok(()) };
            let turn = turn.max(searched).min(LONGEST_TURN);
            next_turn = match semantics.budget.clone().with_effort(turn as u32, || self.decide(semantics)) {
                Ok(None) => (turn < LONGEST_TURN).then_some(2 * turn),
                Ok(decision) => {
                    won.replace(decision);
                    return Err(Error::Cancelled);
                }
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                // The search reports what matters of it, if it gets there.
                Err(error) => {
                    semantics.budget.remark(|| format!("no decision diagrams: {error}"));
                    None
                }
            };
            Ok(())
        }));
        let outcome = search(semantics);
        semantics.rival = others;
        answer.take().map_or(outcome, Ok)
    }

    fn decide(&mut self, semantics: &mut Semantics) -> Result<Decision> {
        let (known, process) = match &self.known {
            Some(known) => known.clone(),
            None => {
                let excerpt = Excerpt::new(self.net.shared_rule())?;
                self.frontier = Some(excerpt.start().to_vec());
                let states = RefCell::new(IndexSet::from([excerpt.start().to_vec()]));
                let known = Rc::new(Known { excerpt: excerpt.into(), states });
                let machine = semantics.store.add_machine(known.clone());
                self.known.insert((known, semantics.store.add(Node::Machine(machine, 0)))).clone()
            }
        };
        let limits = Limits { engine: Engine::Symbolic, ..self.limits };
        let options = Options { limits, termination_is_deadlock: true, ..Options::default() };
        loop {
            if let Some(values) = &self.frontier {
                known.excerpt.borrow_mut().extend_from(values)?;
                self.frontier = None;
            }
            // Diagrams that work alone take turn after turn, until this finds that the effort is spent.
            let others = semantics.rival.replace(Box::new(|semantics, _| semantics.budget.reserve(0)));
            let decision = check::decide(semantics, &Claim::DeadlockFree { process, model: Model::Failures }, &options);
            semantics.rival = others;
            let mut decision = decision?;
            if let Verdict::Unknown(limit) = decision.verdict {
                return Err(limit.into());
            }
            let Some(found) = &mut decision.counterexample else { return Ok(decision) };
            let values = |step: &Step| match *semantics.store.node(step.target) {
                Node::Machine(_, state) => Some(known.states.borrow()[state as usize].clone()),
                _ => None,
            };
            let mut path: Vec<_> = found.run.steps.iter().filter_map(values).collect();
            if found.run.trace().is_empty() {
                found.run = self.real_run(semantics, &known.excerpt.borrow(), &path)?;
                return Ok(Decision { is_shortest: false, ..decision });
            }
            semantics.budget.remark(|| format!("the diagrams need more rules after {} steps", path.len()));
            self.frontier = Some(path.pop().expect("the start has been extended"));
        }
    }

    fn real_run(&self, semantics: &mut Semantics, excerpt: &Excerpt, path: &[Vec<u32>]) -> Result<Run> {
        let (mut from, mut steps) = (0, Vec::new());
        for values in path {
            let to = self.net.state_of(&excerpt.marking(values))?;
            let firings = self.net.transitions(&mut semantics.store, from)?;
            let (event, _) = *firings.iter().find(|firing| firing.1 == to).expect("each row is a firing");
            let target = semantics.store.add(Node::Machine(self.machine, to));
            steps.push(Step { event, target: semantics.settle(target)? });
            from = to;
        }
        Ok(Run { start: semantics.store.add(Node::Machine(self.machine, 0)), steps })
    }
}
