//! Lowers sequential statements.

use rustc_hash::FxHashMap;

use super::Lowerer;
use super::flow::FrameKind;
use super::growth::Change;
use super::objects::{Place, Storage, Value};
use super::shapes::Shape;
use crate::ada::graph::bounds::Interval;
use crate::ada::graph::{NodeId, Operation, Role};
use crate::ada::stop::{Result, Stop, error, refuse};
use crate::ada::typed::{
    Binary, Block, Class, ExceptionId, Expr, ExprKind, Link, Operator, Scheme, Statement, StatementKind,
};
use crate::source::Span;

impl<'a> Lowerer<'a> {
    /// Lowers a block in the current frame.
    pub(super) fn block(&mut self, block: &'a Block) -> Result<()> {
        self.as_master(block.end, |lowerer| {
            lowerer.declarations(&block.declarations)?;
            lowerer.handled_statements(block, |lowerer| lowerer.begin(block.begin))
        })
    }

    pub(super) fn statements(&mut self, statements: &'a [Statement]) -> Result<()> {
        let lower = |lowerer: &mut Self| statements.iter().try_for_each(|statement| lowerer.statement(statement));
        let mut labels = FxHashMap::default();
        for statement in statements.iter().filter(|_| self.program.has_goto) {
            if let StatementKind::Label(label) = &statement.kind {
                labels.insert(label.as_str(), self.node());
            }
        }
        match labels.is_empty() {
            true => lower(self),
            false => self.repeating((!self.program.has_backward_goto).then_some(1), |lowerer| {
                lowerer.in_frame(FrameKind::Labels(labels), lower).0
            }),
        }
    }

    fn statement(&mut self, Statement { kind, span }: &'a Statement) -> Result<()> {
        self.move_to(*span);
        self.spend()?;
        if let StatementKind::Label(label) = kind
            && let Some((_, node)) = self.label(label)
        {
            self.join(node);
            self.interruption_point();
        }
        self.advance(match kind {
            StatementKind::Label(label) => Role::Label(label.clone()),
            StatementKind::Block(..) | StatementKind::Loop(_, Scheme::Forever | Scheme::While(_), _) => Role::Inner,
            _ => Role::Statement,
        });
        self.if_supported(|lowerer| lowerer.perform(kind, *span))
    }

    fn perform(&mut self, kind: &'a StatementKind, span: Span) -> Result<()> {
        match kind {
            StatementKind::Null | StatementKind::Label(_) => Ok(()),
            StatementKind::Goto { label, may_go_back } => {
                let Some((depth, node)) = self.label(label) else {
                    return error("there is no such label for this `goto` to reach", span);
                };
                self.leave_frames(depth + 1);
                if *may_go_back {
                    self.repeat_from(node)
                } else {
                    self.jump(node)
                }
                Ok(())
            }
            StatementKind::Assert(condition) => self.assert(condition),
            StatementKind::Assign(target, value) => self.assignment(target, value),
            StatementKind::Call(call) => self.call(call).map(drop),
            StatementKind::If(arms, otherwise) => {
                let test = |lowerer: &mut Self, arm: usize| {
                    lowerer.move_to(arms[arm].0.span);
                    lowerer.condition(&arms[arm].0)
                };
                self.branch(arms.len() + 1, test, |lowerer, arm| {
                    lowerer.statements(arms.get(arm).map_or(otherwise, |(_, statements)| statements))
                })
            }
            StatementKind::Case(subject, arms) => {
                let subject = self.subject(subject)?;
                let test = |lowerer: &mut Self, arm: usize| lowerer.is_among(&subject, &arms[arm].0);
                self.branch(arms.len(), test, |lowerer, arm| lowerer.statements(&arms[arm].1))
            }
            StatementKind::Loop(id, scheme, body) => self.loop_statement(*id, scheme, body),
            StatementKind::Block(block) => self.in_new_frame(|lowerer| lowerer.block(block)),
            StatementKind::Exit(id, condition) => self.exit(*id, condition.as_ref()),
            StatementKind::Return(value) => self.return_statement(value.as_ref()),
            StatementKind::Raise(exception, message) => self.raise_statement(*exception, message.as_ref(), span),
            StatementKind::Delay(time) => self.delay(time, span),
            StatementKind::Abort(tasks) => self.abort_statement(tasks, span),
            StatementKind::Accept(accept) => self.accept_statement(accept, span),
            StatementKind::Requeue { entry, with_abort } => self.requeue(entry, *with_abort, span),
            StatementKind::Select(alternatives, otherwise) => {
                self.selective_accept(alternatives, otherwise.as_deref(), span)
            }
            StatementKind::Poll { call, accepted, delay, otherwise } => {
                self.poll(call, accepted, delay.as_ref(), otherwise)
            }
            StatementKind::Asynchronous { trigger, triggered, part } => {
                self.asynchronous_select(trigger, triggered, part)
            }
            StatementKind::Unsupported(refusal) => Err(Stop::Unsupported(refusal.clone())),
        }
    }

    /// A label that a `goto` can reach, with the depth of its frame.
    fn label(&self, name: &str) -> Option<(usize, NodeId)> {
        let frames = self.thread.frames.iter().enumerate().rev();
        frames.take_while(|(_, frame)| !matches!(frame.kind, FrameKind::Callable { .. })).find_map(|(depth, frame)| {
            match &frame.kind {
                FrameKind::Labels(labels) => Some((depth, *labels.get(name)?)),
                _ => None,
            }
        })
    }

    pub(super) fn assert(&mut self, condition: &'a Expr) -> Result<()> {
        let holds = self.condition(condition)?;
        self.otherwise(holds, |lowerer| {
            let message = format!("the assertion {} fails", lowerer.quote(condition.span));
            lowerer.raise(ExceptionId::ASSERTION_ERROR, message, condition.span, None);
        });
        Ok(())
    }

    fn raise_statement(&mut self, exception: Option<ExceptionId>, message: Option<&'a Expr>, span: Span) -> Result<()> {
        message.map(|message| self.value(message, None)).transpose()?;
        let handled = self.thread.frames.iter().rev().find_map(|frame| match &frame.kind {
            FrameKind::Handling(occurrence) => Some(occurrence.clone()),
            _ => None,
        });
        match exception {
            Some(exception) => self.raise_by_name(exception, span),
            None => self.raise_again(handled.expect("it stands in a handler")),
        }
        Ok(())
    }

    fn assignment(&mut self, target: &'a Expr, value: &'a Expr) -> Result<()> {
        let place = self.place(target, None)?;
        let place = Place { shape: self.assignable_shape(&place, target)?, ..place };
        let contents = self.contents(target.ty);
        if contents.has_concurrent {
            return error("a task or protected object cannot be assigned to", target.span);
        }
        let (outer, destination) =
            (self.target.replace(place.clone()), contents.has_access.then(|| self.spelling(target)));
        let (step, result) = (
            self.increment(&place, value),
            self.named_for(destination, |lowerer| lowerer.value_as(value, &place.shape)),
        );
        self.target = outer;
        let result = result?.term;
        let change = step.map(|step| Change::Add(self.thread.times, step)).or(result.as_integer().map(Change::Set));
        let counted = match &place.storage {
            Storage::Variable(variable, path) if path.is_empty() => {
                self.growth.forget(*variable).map(|it| (*variable, it))
            }
            _ => None,
        };
        self.write(&place.storage, result, target.span)?;
        if let Some(((variable, counter), change)) = counted.zip(change) {
            self.growth.record(variable, counter, change);
        }
        Ok(())
    }

    /// For `X := X + N`, where `N` is a constant: bounds on what is added.
    fn increment(&self, target: &Place, value: &Expr) -> Option<Interval> {
        let (Storage::Variable(_, path), ExprKind::Chain(first, links)) = (&target.storage, &value.kind) else {
            return None;
        };
        let [Link { operator: Operator::Predefined(operator), operand, ty }] = &links[..] else { return None };
        let place = |expr: &Expr| match expr.kind {
            ExprKind::Object(object) => self.object(object, expr.span).ok(),
            ExprKind::Target => Some(target.clone()),
            ExprKind::Discrete(number) => self.literal(number, expr.ty).ok().map(Place::from),
            _ => None,
        };
        let is_counted = path.is_empty()
            && place(first)?.storage == target.storage
            && matches!(self.tables.class(*ty), Class::Integer);
        let (low, high) = is_counted.then(|| place(operand))??.shape.discrete().interval();
        match operator {
            Binary::Add => Some((low, high)),
            Binary::Subtract => Some((-high, -low)),
            _ => None,
        }
    }

    /// The depth of the frame that `return` or `requeue` leaves.
    pub(super) fn callable_depth(&self) -> usize {
        self.thread
            .frames
            .iter()
            .rposition(|frame| matches!(frame.kind, FrameKind::Callable { .. }))
            .expect("there is something to return from")
    }

    fn return_statement(&mut self, value: Option<&'a Expr>) -> Result<()> {
        let depth = self.callable_depth();
        let FrameKind::Callable { exit, result, shape } = &self.thread.frames[depth].kind else {
            unreachable!("it has been found")
        };
        let (exit, result, shape) = (*exit, result.clone(), shape.clone());
        if let Some((value, shape)) = value.zip(shape) {
            let terms = self.returned(value, &shape)?.flattened(&shape);
            result.into_iter().zip(terms).for_each(|(variable, term)| self.emit(Operation::Assign(variable, term)));
        }
        self.leave_frames(depth);
        self.jump(exit);
        Ok(())
    }

    pub(super) fn returned(&mut self, value: &'a Expr, shape: &Shape) -> Result<Value> {
        let contents = self.contents(value.ty);
        match contents.has_tasks || contents.has_concurrent && contents.has_data {
            true => refuse("returning a task, or a record with a protected object,", value.span),
            false => self.value_as(value, shape),
        }
    }
}
