//! Loops (RM 5.5).

use super::Lowerer;
use super::flow::FrameKind;
use super::objects::{Place, Selector, Value};
use super::shapes::{Discrete, Shape};
use crate::ada::graph::bounds::Values;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{NodeId, Operation, Role, VariableKind};
use crate::ada::stop::Result;
use crate::ada::typed::{Domain, Expr, Iteration, LoopId, Scheme, Statement, TypeId};

/// A loop that allocates is unrolled into at most so many copies, with those of the loops around it…
const MOST_ALLOCATING: u64 = 1024;
/// …and one that says whom to call into so many.
const MOST_CALLING: u64 = 32;

impl<'a> Lowerer<'a> {
    pub(super) fn loop_statement(&mut self, id: LoopId, scheme: &'a Scheme, body: &'a [Statement]) -> Result<()> {
        let turn = |lowerer: &mut Self, exit| {
            lowerer.in_frame(FrameKind::Loop(id, exit), |lowerer| lowerer.statements(body)).0
        };
        let condition = match scheme {
            Scheme::For(iteration) => return self.iterate(iteration, turn),
            Scheme::Forever => None,
            Scheme::While(condition) => Some(condition),
        };
        self.compound(None, |lowerer| {
            let (exit, head) =
                (lowerer.node(), lowerer.advance(if condition.is_some() { Role::Statement } else { Role::Inner }));
            lowerer.interruption_point();
            lowerer.repeating(None, |lowerer| {
                if let Some(condition) = condition {
                    let goes_on = lowerer.condition(condition)?;
                    lowerer.unless(goes_on, exit);
                }
                turn(lowerer, exit)
            })?;
            lowerer.repeat_from(head);
            lowerer.thread.at = exit;
            Ok(())
        })
    }

    /// Lowers a `for`. The body is given the node by which to leave it.
    pub(super) fn iterate(
        &mut self,
        iteration: &'a Iteration,
        body: impl Fn(&mut Self, NodeId) -> Result<()>,
    ) -> Result<()> {
        let (range, array) = match &iteration.domain {
            Domain::Range(range) => (self.range(range)?, None),
            Domain::Elements(array) => {
                let array = self.place(array, None)?;
                let index = &array.shape.array().index;
                let high = self.pin(term::subtract(index.count(), Term::int(1)));
                (
                    Discrete { high, ..self.base(TypeId::UNIVERSAL_INTEGER)?.narrowed((0, index.length() as i64 - 1)) },
                    Some(array),
                )
            }
        };
        let range = range.bounds().map_or_else(|| range.clone(), |bounds| range.narrowed(bounds));
        let turn = |lowerer: &mut Self, position: Term, exit| {
            let parameter = match (&array, position.as_integer()) {
                (Some(array), _) => array.part(Selector::Item(position), array.shape.array().element.clone()),
                (None, Some(known)) => lowerer.literal(known, range.ty)?.into(),
                (None, None) => {
                    Place::from(Value { term: range.value_at(position), shape: Shape::Discrete(range.clone()) })
                }
            };
            lowerer.in_new_frame(|lowerer| {
                lowerer.bind(iteration.parameter, parameter);
                body(lowerer, exit)
            })
        };
        self.compound(None, |lowerer| {
            let exit = lowerer.node();
            match range.bounds().filter(|_| lowerer.is_worth_unrolling(iteration.id, range.length())) {
                Some((low, high)) => {
                    let copies = lowerer.thread.copies;
                    lowerer.thread.copies *= range.length();
                    let position = |at: i64| Term::int(if iteration.reverse { high - (at - low) } else { at });
                    let result = (low..=high).try_for_each(|at| turn(lowerer, position(at), exit));
                    lowerer.thread.copies = copies;
                    result?;
                }
                None => lowerer.count_through(&range, iteration, exit, turn)?,
            }
            lowerer.join(exit);
            Ok(())
        })
    }

    fn is_worth_unrolling(&self, id: LoopId, turns: u64) -> bool {
        let (facts, copies) = (&self.tables[id], self.thread.copies.saturating_mul(turns));
        turns <= 1 || facts.allocates && copies <= MOST_ALLOCATING || facts.chooses_callee && copies <= MOST_CALLING
    }

    fn count_through(
        &mut self,
        range: &Discrete,
        iteration: &Iteration,
        exit: NodeId,
        turn: impl FnOnce(&mut Self, Term, NodeId) -> Result<()>,
    ) -> Result<()> {
        let (site, name) = (self.site, &self.tables[iteration.parameter].name);
        let counter = self.temporary_of(name, VariableKind::Turns, Values::integers(range.hull.0, range.hull.1));
        let (low, high) = (range.low.clone(), range.high.clone());
        self.unless(term::at_most(low.clone(), high.clone()), exit);
        let (first, last, by) = if iteration.reverse { (high, low, -1) } else { (low, high, 1) };
        self.emit(Operation::Assign(counter, first));
        let head = self.advance(Role::Inner);
        // It always holds. It tells the bounds on the counter to the pass that removes checks, and goes with them.
        if range.bounds().is_none() {
            let at = Term::Var(counter);
            let within = [term::at_most(range.low.clone(), at.clone()), term::at_most(at, range.high.clone())];
            self.emit(Operation::Require(term::all(within)));
        }
        self.repeating(Some(range.length()), |lowerer| turn(lowerer, Term::Var(counter), exit))?;
        self.site = site;
        self.advance(Role::Statement);
        self.unless(term::unequal(Term::Var(counter), last), exit);
        self.emit(Operation::Assign(counter, term::add(Term::Var(counter), Term::int(by))));
        self.jump(head);
        Ok(())
    }

    pub(super) fn exit(&mut self, id: LoopId, condition: Option<&'a Expr>) -> Result<()> {
        let found = self.thread.frames.iter().enumerate().rev().find_map(|(depth, frame)| match frame.kind {
            FrameKind::Loop(own, exit) if own == id => Some((depth, exit)),
            _ => None,
        });
        let (depth, exit) = found.expect("the resolver has found the loop");
        let leaves = condition.map_or(Ok(term::TRUE), |condition| self.condition(condition))?;
        self.otherwise(term::not(leaves), |lowerer| {
            lowerer.leave_frames(depth);
            lowerer.jump(exit);
        });
        Ok(())
    }
}
