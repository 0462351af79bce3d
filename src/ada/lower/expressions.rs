//! Lowers expressions to terms, and the steps that compute and check them.

use itertools::Itertools;

use super::Lowerer;
use super::objects::{Place, Selector, Value};
use super::pointers::NULL;
use super::reals;
use super::shapes::{Real, Record, Shape};
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{NodeId, Operation};
use crate::ada::stop::{Result, Stop, refuse};
use crate::ada::typed::{Binary, Choice, Expr, ExprKind, Iteration, TypeId};
use crate::source::{Span, deeper};

fn is_name(expr: &Expr) -> bool {
    use ExprKind::{Component, Dereference, Element, Object, Slice, Target};
    matches!(expr.kind, Object(_) | Target | Component(..) | Element(..) | Slice(..) | Dereference(_))
}

impl<'a> Lowerer<'a> {
    /// `expected` gives the bounds of an aggregate.
    pub(super) fn value(&mut self, expr: &'a Expr, expected: Option<&Shape>) -> Result<Value> {
        if !is_name(expr) {
            self.spend()?;
            return deeper(|| self.compute(expr, expected));
        }
        let place = self.place(expr, expected)?;
        self.read(&place, expr.span)
    }

    pub(super) fn value_as(&mut self, expr: &'a Expr, shape: &Shape) -> Result<Value> {
        let value = self.value(expr, Some(shape))?;
        self.convert(value, shape, expr.span)
    }

    pub(super) fn condition(&mut self, expr: &'a Expr) -> Result<Term> {
        Ok(self.value(expr, None)?.term)
    }

    /// What a name denotes. Any other expression is a constant.
    pub(super) fn place(&mut self, expr: &'a Expr, expected: Option<&Shape>) -> Result<Place> {
        deeper(|| match &expr.kind {
            ExprKind::Object(object) => self.object(*object, expr.span),
            ExprKind::Target => Ok(self.target.clone().expect("`@` stands in an assignment")),
            ExprKind::Component(record, position) => {
                let record = self.place(record, None)?;
                self.component(&record, *position, expr.span)
            }
            ExprKind::Element(array, index) => {
                let (whole, value) = (self.place(array, None)?, self.value(index, None)?);
                let array = whole.shape.array();
                Ok(whole.part(Selector::Item(self.offset(value, &array.index, index.span)), array.element.clone()))
            }
            ExprKind::Slice(array, range) => {
                let array = self.place(array, None)?;
                self.slice(&array, range)
            }
            ExprKind::Dereference(access) => self.dereference(access, expr.ty),
            _ => self.value(expr, expected).map(|value| self.constant(value)),
        })
    }

    pub(super) fn literal(&self, position: i64, ty: TypeId) -> Result<Value> {
        let shape = self.base(ty)?.narrowed((position, position));
        Ok(Value { term: shape.value_at(Term::int(position)), shape: Shape::Discrete(shape) })
    }

    pub(super) fn truth(&self, term: Term) -> Result<Value> {
        Ok(Value { term, shape: self.whole(TypeId::BOOLEAN, self.site.span)? })
    }

    /// The value of an expression that is not a name.
    fn compute(&mut self, expr: &'a Expr, expected: Option<&Shape>) -> Result<Value> {
        let Expr { kind, ty, span } = expr;
        let (ty, span) = (*ty, *span);
        match kind {
            ExprKind::Discrete(position) => self.literal(*position, ty),
            ExprKind::Real(number) => Ok(reals::literal(*number)),
            ExprKind::Text(positions) => {
                self.context_of(expr, expected).map(|shape| self.text(positions, shape.array()))
            }
            ExprKind::Null => Ok(Value { term: NULL, shape: self.whole(ty, span)? }),
            ExprKind::Current(unit) => self.current_instance(*unit, ty, span),
            ExprKind::Discriminant(object, discriminant) => self.discriminant(object, *discriminant, span),
            ExprKind::Access(object) => self.access(object, ty),
            ExprKind::Allocator(made, initial) => self.allocator(made, initial.as_deref(), ty, span),
            ExprKind::Call(call) => Ok(self.call(call)?.expect("a function has a result")),
            ExprKind::Conversion(subtype, operand) => {
                let (shape, value) = (self.shape(*subtype, span)?, self.value(operand, None)?);
                self.convert(value, &shape, span)
            }
            ExprKind::Qualified(subtype, operand) => {
                self.shape(*subtype, span).and_then(|shape| self.value_as(operand, &shape))
            }
            ExprKind::Array(given) => {
                self.context_of(expr, expected).and_then(|shape| self.array_aggregate(given, shape.array(), span))
            }
            ExprKind::Record(parts) => self.record_aggregate(parts, ty, span),
            ExprKind::Unary(operator, operand) => {
                self.value(operand, None).and_then(|operand| self.unary(*operator, operand, ty, span))
            }
            ExprKind::Chain(first, links) => {
                let left = self.value(first, None)?;
                links.iter().try_fold(left, |left, link| self.link_value(left, link, first.span.to(link.operand.span)))
            }
            ExprKind::Membership(subject, choices) => {
                let subject = self.subject(subject)?;
                self.is_among(&subject, choices).and_then(|is_member| self.truth(is_member))
            }
            ExprKind::If(arms, otherwise) => self.choose_value(
                arms.len() + 1,
                span,
                |lowerer, arm| lowerer.condition(&arms[arm].0),
                |lowerer, arm| match arms.get(arm).map(|(_, value)| value).or(otherwise.as_deref()) {
                    Some(value) => lowerer.value(value, expected).map(Some),
                    None => lowerer.truth(term::TRUE).map(Some),
                },
            ),
            ExprKind::Case(subject, arms) => {
                let subject = self.subject(subject)?;
                let test = |lowerer: &mut Self, arm: usize| lowerer.is_among(&subject, &arms[arm].0);
                self.choose_value(arms.len(), span, test, |lowerer, arm| {
                    lowerer.value(&arms[arm].1, expected).map(Some)
                })
            }
            ExprKind::Quantified { all, iteration, predicate } => self.quantified(*all, iteration, predicate),
            ExprKind::Raise(exception) => {
                self.raise_by_name(*exception, span);
                self.first_subtype(ty, span).map(|shape| self.unknown("", &shape))
            }
            ExprKind::Bound(bound, range) => self.bound(*bound, range, ty),
            ExprKind::Scalar(function, subtype, operands) => self.scalar_attribute(*function, *subtype, operands, span),
            ExprKind::Image(shown) => self.image(shown, ty, span),
            ExprKind::Count(entry) => self.queue_length(entry, span),
            ExprKind::Callable(task) => self.ask_of_task(task, |task| task.is_callable()),
            ExprKind::Terminated(task) => self.ask_of_task(task, |task| task.has_terminated()),
            ExprKind::IsExpected(exception) => self.truth(Term::bool(self.tables[*exception].is_handled)),
            ExprKind::Unknown(what, operands) => {
                operands.iter().try_for_each(|operand| self.value(operand, None).map(drop))?;
                let shape = match self.first_subtype(ty, span)? {
                    Shape::Discrete(size) => Shape::Discrete(size.narrowed((0, i32::MAX.into()))),
                    shape => shape,
                };
                Ok(self.unknown(what, &shape))
            }
            ExprKind::Unsupported(refusal) => {
                self.refuse_here(refusal);
                self.literal(0, ty).map_err(|_| Stop::Unsupported(refusal.clone()))
            }
            _ => unreachable!("a name is read from its place"),
        }
    }

    /// The value that a `case` or a membership test asks about.
    pub(super) fn subject(&mut self, expr: &'a Expr) -> Result<Value> {
        let Value { term, shape } = self.value(expr, None)?;
        Ok(Value { term: self.pin(term), shape })
    }

    pub(super) fn is_among(&mut self, subject: &Value, choices: &'a [Choice]) -> Result<Term> {
        let mut misses_all = term::TRUE;
        for choice in choices {
            misses_all = self.and_then(misses_all, |lowerer| lowerer.matches(subject, choice).map(term::not))?;
        }
        Ok(term::not(misses_all))
    }

    fn matches(&mut self, subject: &Value, choice: &'a Choice) -> Result<Term> {
        match (choice, &subject.shape) {
            (Choice::Others, _) => Ok(term::TRUE),
            (Choice::Value(value), _) => {
                self.value(value, None).map(|value| self.compare(Binary::Equal, subject.clone(), value))
            }
            (Choice::Range(range), Shape::Discrete(shape)) => {
                Ok(self.range(range)?.contains(&shape.position(subject.term.clone())))
            }
            (Choice::Range(range), Shape::Real(real)) => {
                Ok(Real { bounds: Some(self.real_range(range)?), ..*real }.contains(&subject.term))
            }
            (Choice::Range(range), _) => refuse("a test for membership in a subtype that is not scalar", range.span()),
        }
    }

    /// A [branch](Self::branch_with) whose arms each give a value, unless they go no further.
    pub(super) fn choose_value(
        &mut self,
        count: usize,
        span: Span,
        test: impl FnMut(&mut Self, usize) -> Result<Term>,
        arm: impl FnMut(&mut Self, usize) -> Result<Option<Value>>,
    ) -> Result<Value> {
        self.branch_with(count, test, arm, |lowerer, ends| {
            lowerer.merge_values(ends.into_iter().filter_map(|(end, value)| Some((end, value?))).collect(), span)
        })
    }

    fn merge_values(&mut self, ends: Vec<(NodeId, Value)>, span: Span) -> Result<Value> {
        let shapes = ends.iter().map(|(_, value)| &value.shape);
        let shape = match &ends[..] {
            [] => return refuse(super::instances::MADE_LATER, span),
            [(end, value)] => {
                self.thread.at = *end;
                return Ok(value.clone());
            }
            [(_, first), ..] => match &first.shape {
                Shape::Discrete(first) => {
                    let hulls = shapes.map(|shape| shape.discrete().hull);
                    Shape::Discrete(
                        first.narrowed(hulls.fold(first.hull, |all, hull| (all.0.min(hull.0), all.1.max(hull.1)))),
                    )
                }
                Shape::Real(_) => Shape::Real(Real::unbounded(TypeId::UNIVERSAL_REAL, 0.0)),
                Shape::Array(array) => self.opened(array),
                Shape::Record(record) => Shape::Record(Record { constraint: None, ..Record::clone(record) }.into()),
                other => self.whole(other.ty(), span)?,
            },
        };
        let (result, end) = ((0..shape.width()).map(|_| self.temporary("result")).collect_vec(), self.node());
        for (at, value) in ends {
            self.thread.at = at;
            result
                .iter()
                .zip(value.flattened(&shape))
                .for_each(|(&variable, term)| self.emit(Operation::Assign(variable, term)));
            self.join(end);
        }
        Ok(Value::assembled(&mut result.into_iter().map(Term::Var), &shape))
    }

    fn quantified(&mut self, all: bool, iteration: &'a Iteration, predicate: &'a Expr) -> Result<Value> {
        let result = self.temporary("result");
        self.emit(Operation::Assign(result, Term::bool(all)));
        self.iterate(iteration, |lowerer, exit| {
            let holds = lowerer.condition(predicate)?;
            lowerer.emit(Operation::Assign(result, holds));
            lowerer.unless(term::equal(Term::Var(result), Term::bool(all)), exit);
            Ok(())
        })?;
        self.truth(Term::Var(result))
    }
}
