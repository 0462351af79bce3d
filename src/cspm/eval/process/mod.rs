//! The process operators, as terms of the core.

mod builtin;
mod events;
mod keys;
mod prefix;
mod priority;
mod remembered;
mod timed;
mod timed_parallel;

use std::rc::Rc;

use itertools::Itertools;

pub use keys::{Callee, Head, Keys, Target, WaitingCalls, applied};

use super::{Evaluator, Locate, fault};
use crate::cspm::names::{Expr, Operator, Pairs, Replicated, Statement};
use crate::cspm::value::Scope;
use crate::process::{EventSet, Node, Process, Synchrony};
use crate::source::Result;

impl Evaluator<'_> {
    pub fn evaluate_process(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        self.term(&self.evaluate(expr, scope)?).at(expr.span)
    }

    fn add(&self, node: Node) -> Process {
        self.store().add(node)
    }

    pub(super) fn guard(&self, expr: &Expr, condition: &Rc<Expr>, then: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        if self.evaluate_truth(condition, scope)? { self.evaluate_process(then, scope) } else { self.stop(expr) }
    }

    pub(super) fn hide(&self, process: &Rc<Expr>, events: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        Ok(self.add(Node::Hide(self.evaluate_process(process, scope)?, self.evaluate_events(events, scope)?)))
    }

    pub(super) fn project(&self, process: &Rc<Expr>, events: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        let (process, kept) = (self.evaluate_process(process, scope)?, self.evaluate_events(events, scope)?);
        let hidden = self.store().complement(kept);
        Ok(self.add(Node::Hide(process, hidden)))
    }

    pub(super) fn rename(&self, expr: &Expr, process: &Rc<Expr>, pairs: &Pairs, scope: &Scope) -> Result<Process> {
        let (process, relation) = (self.evaluate_process(process, scope)?, self.renaming(expr, pairs, scope)?);
        Ok(relation.map_or(process, |relation| self.add(Node::Rename(process, relation))))
    }

    pub(super) fn compose(
        &self,
        expr: &Expr,
        operator: &Operator,
        written: &[Rc<Expr>],
        scope: &Scope,
    ) -> Result<Process> {
        let later_ones_wait = matches!(operator, Operator::Sequence | Operator::Timeout | Operator::Exception(_));
        let operands = written.iter().enumerate().map(|(position, operand)| {
            if position > 0 && later_ones_wait {
                self.continuation(operand, scope)
            } else {
                self.evaluate_process(operand, scope)
            }
        });
        let operands = operands.collect::<Result<Vec<Process>>>()?;
        let events = |events| self.evaluate_events(events, scope);
        match operator {
            Operator::Sequence => self.in_sequence(expr, operands),
            // It is associative, and from the right each state has one internal step and not one for every operand.
            Operator::Timeout => Ok(self.group_from_right(operands, Node::Timeout).unwrap_or(Process::STOP)),
            Operator::Interrupt => self.interrupt(expr, EventSet::EMPTY, operands),
            Operator::SynchronisingInterrupt(shared) => self.interrupt(expr, events(shared)?, operands),
            Operator::ExternalChoice => self.external_choice(expr, EventSet::EMPTY, operands),
            Operator::SynchronisingChoice(shared) => self.external_choice(expr, events(shared)?, operands),
            Operator::InternalChoice => Ok(self.add(Node::InternalChoice(operands.into()))),
            Operator::Exception(thrown) => {
                let thrown = events(thrown)?;
                Ok(self.add(Node::Exception(operands[0], thrown, operands[1])))
            }
            Operator::Parallel(shared) => self.parallel(expr, events(shared)?, operands),
            Operator::Interleave => self.parallel(expr, EventSet::EMPTY, operands),
            Operator::Alphabetised(left, right) => {
                self.alphabetised(expr, vec![events(left)?, events(right)?], operands)
            }
            Operator::Linked(pairs) => self.linked(pairs, scope, operands[0], operands[1]),
        }
    }

    pub(super) fn replicate(
        &self,
        expr: &Expr,
        operator: &Replicated,
        statements: &[Statement],
        body: &Rc<Expr>,
        scope: &Scope,
    ) -> Result<Process> {
        let operands = || self.gather(statements, scope, |scope| self.evaluate_process(body, scope));
        let events = |events| self.evaluate_events(events, scope);
        match operator {
            Replicated::Sequence => {
                self.in_sequence(expr, self.gather(statements, scope, |scope| self.continuation(body, scope))?)
            }
            Replicated::ExternalChoice => self.external_choice(expr, EventSet::EMPTY, operands()?),
            Replicated::SynchronisingChoice(shared) => self.external_choice(expr, events(shared)?, operands()?),
            Replicated::InternalChoice => match operands()? {
                none if none.is_empty() => fault("this `|~|` has no process to choose from"),
                operands => Ok(self.add(Node::InternalChoice(operands.into()))),
            },
            Replicated::Parallel(shared) => self.parallel(expr, events(shared)?, operands()?),
            Replicated::Interleave => self.parallel(expr, EventSet::EMPTY, operands()?),
            Replicated::Alphabetised(alphabet) => {
                let component =
                    |scope: &Scope| Ok((self.evaluate_events(alphabet, scope)?, self.evaluate_process(body, scope)?));
                let (alphabets, operands) = self.gather(statements, scope, component)?.into_iter().unzip();
                self.alphabetised(expr, alphabets, operands)
            }
            Replicated::Linked(pairs) => {
                let mut chain =
                    self.gather(statements, scope, |scope| Ok((scope.clone(), self.evaluate_process(body, scope)?)))?;
                let Some((_, last)) = chain.pop() else { return fault("this linked parallel has no process to link") };
                chain.iter().try_rfold(last, |right, (scope, left)| self.linked(pairs, scope, *left, right))
            }
        }
    }

    /// Grouped from the right, so that a step of the first process rebuilds one node and not the whole chain.
    fn in_sequence(&self, expr: &Expr, operands: Vec<Process>) -> Result<Process> {
        self.group_from_right(operands, Node::Sequence).map_or_else(|| self.skip(expr), Ok)
    }

    fn group_from_right(&self, operands: Vec<Process>, node: fn(Process, Process) -> Node) -> Option<Process> {
        operands.into_iter().rev().reduce(|rest, first| self.add(node(first, rest)))
    }

    fn interrupt(&self, expr: &Expr, shared: EventSet, operands: Vec<Process>) -> Result<Process> {
        let shared = self.with_tock(expr, shared)?;
        let node = |p, q| {
            if shared == EventSet::EMPTY { Node::Interrupt(p, q) } else { Node::SynchronisedInterrupt(p, shared, q) }
        };
        Ok(operands[1..].iter().fold(operands[0], |p, &q| self.add(node(p, q))))
    }

    fn external_choice(&self, expr: &Expr, shared: EventSet, operands: Vec<Process>) -> Result<Process> {
        let shared = self.with_tock(expr, shared)?;
        if shared == EventSet::EMPTY {
            return Ok(self.store().external_choice(operands));
        }
        let choice = operands.into_iter().tree_reduce(|p, q| self.add(Node::SynchronisedChoice(p, shared, q)));
        choice.map_or_else(|| self.stop(expr), Ok)
    }

    fn parallel(&self, expr: &Expr, shared: EventSet, operands: Vec<Process>) -> Result<Process> {
        let synchrony = match self.with_tock(expr, shared)? {
            EventSet::EMPTY => Synchrony::Interleaved,
            shared => Synchrony::Shared(shared),
        };
        self.together(expr, synchrony, operands)
    }

    fn alphabetised(&self, expr: &Expr, alphabets: Vec<EventSet>, operands: Vec<Process>) -> Result<Process> {
        let alphabets = alphabets.into_iter().map(|own| self.with_tock(expr, own)).collect::<Result<Vec<_>>>()?;
        let alphabets = self.store().alphabets(alphabets);
        self.together(expr, Synchrony::Alphabetised(alphabets), operands)
    }

    fn together(&self, expr: &Expr, synchrony: Synchrony, operands: Vec<Process>) -> Result<Process> {
        match expr.facts.timing {
            // FDR departs here from its untimed operators, which terminate.
            Some(_) if operands.is_empty() => self.stop(expr),
            Some(timing) => self.in_step(expr, timing, Node::Parallel(synchrony, operands.into())),
            None => Ok(self.store().parallel(synchrony, operands)),
        }
    }

    fn linked(&self, pairs: &Pairs, scope: &Scope, left: Process, right: Process) -> Result<Process> {
        let links = self.links(pairs, scope)?;
        Ok(self.store().parallel(Synchrony::Linked(links), vec![left, right]))
    }
}
