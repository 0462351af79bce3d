//! Attributes.

use super::Resolver;
use super::expressions::positional;
use super::scope::Entity;
use super::standard::TASK_ID;
use crate::ada::stop::{Result, error, refuse};
use crate::ada::syntax::{self, Association, Identifier};
use crate::ada::typed::{Bound, Class, Constraint, ExprKind, Function, Indication, Range, SubtypeId, TypeId};
use crate::source::Span;

impl Resolver<'_> {
    pub(super) fn attribute(
        &mut self,
        prefix: &syntax::Expr,
        name: &Identifier,
        arguments: &[Association],
        expected: Option<TypeId>,
        span: Span,
    ) -> Result<(ExprKind, TypeId)> {
        let mark = match self.entity(prefix)? {
            Some(Entity::Subtype(mark)) => Some(mark),
            _ => None,
        };
        Ok(match (name.key.as_str(), mark) {
            (bound @ ("first" | "last" | "length"), _) => {
                let (range, ty) = self.range_attribute(prefix, arguments, span)?;
                match bound {
                    "first" => (ExprKind::Bound(Bound::First, range.into()), ty),
                    "last" => (ExprKind::Bound(Bound::Last, range.into()), ty),
                    _ => (ExprKind::Bound(Bound::Length, range.into()), TypeId::UNIVERSAL_INTEGER),
                }
            }
            ("access" | "unchecked_access" | "unrestricted_access", _) => {
                if self.types(prefix)?.is_empty() || !self.candidates(prefix)?.is_empty() {
                    return refuse("access to a subprogram", span);
                }
                let object = self.expression(prefix, None)?;
                self.note_assignment(&object, true);
                (ExprKind::Access(object.into()), self.access_type(expected, span)?.0)
            }
            ("count", None) => {
                let entry = self.entry(prefix, |_, _| true)?;
                self.for_units_of(entry.object.ty, |unit| unit.minds_queues = true);
                (ExprKind::Count(entry.into()), TypeId::UNIVERSAL_INTEGER)
            }
            (asked @ ("callable" | "terminated"), _) => {
                let task = Box::new(self.task(prefix)?);
                self.for_units_of(task.ty, |unit| unit.is_inspected = true);
                (
                    if asked == "callable" { ExprKind::Callable(task) } else { ExprKind::Terminated(task) },
                    TypeId::BOOLEAN,
                )
            }
            ("caller", None) => (ExprKind::Unknown("the identity of a task", Vec::new()), TASK_ID),
            ("identity", _) if !self.types(prefix)?.is_empty() => {
                (ExprKind::Unknown("the identity of a task", vec![self.task(prefix)?]), TASK_ID)
            }
            ("image" | "img" | "wide_image", _) => {
                let shown = match mark {
                    Some(mark) => self.expression(positional::<1>(arguments, span)?[0], Some(self.tables[mark].ty))?,
                    None => self.expression(prefix, None)?,
                };
                let wide = self.scopes.find(self.view, "wide_string").filter(|_| name.key == "wide_image");
                let ty =
                    if let Some(Entity::Subtype(wide)) = wide { self.tables[wide].ty } else { self.standard.string };
                (ExprKind::Image(shown.into()), ty)
            }
            ("size" | "width" | "digits", _) => {
                (ExprKind::Unknown("the size of a type", Vec::new()), TypeId::UNIVERSAL_INTEGER)
            }
            ("is_expected", None) if self.is_predefined(span) => {
                (ExprKind::IsExpected(self.exception(prefix)?), TypeId::BOOLEAN)
            }
            (_, Some(mark)) if self.tables.class(self.tables[mark].ty).is_scalar() => {
                self.scalar_attribute(mark, name, arguments, span)?
            }
            _ => return refuse(&format!("the attribute `{}`", name.text), name.span),
        })
    }

    fn scalar_attribute(
        &mut self,
        mark: SubtypeId,
        name: &Identifier,
        arguments: &[Association],
        span: Span,
    ) -> Result<(ExprKind, TypeId)> {
        let (ty, universal) = (self.tables[mark].ty, TypeId::UNIVERSAL_INTEGER);
        let is_real = self.tables.class(ty).is_real();
        let (function, parameters, result) = match name.key.as_str() {
            "min" => (Function::Min, vec![ty, ty], ty),
            "max" => (Function::Max, vec![ty, ty], ty),
            "floor" | "ceiling" | "rounding" | "truncation" if is_real => (Function::Whole, vec![ty], ty),
            "pos" if !is_real => (Function::Pos, vec![ty], universal),
            "val" if !is_real => (Function::Val, vec![universal], ty),
            "succ" if !is_real => (Function::Succ, vec![ty], ty),
            "pred" if !is_real => (Function::Pred, vec![ty], ty),
            "mod" if !is_real => (Function::Mod, vec![universal], ty),
            "modulus" if !is_real => (Function::Modulus, vec![], universal),
            "value" => (Function::Value, vec![self.standard.string], ty),
            "chosen" if self.is_predefined(span) => (Function::Chosen, vec![], ty),
            _ => return refuse(&format!("the attribute `{}`", name.text), name.span),
        };
        if arguments.len() != parameters.len() {
            return error(format!("this takes {}", crate::source::count(parameters.len() as u64, "argument")), span);
        }
        let operands = arguments
            .iter()
            .zip(parameters)
            .map(|(argument, ty)| self.expression(&argument.value, (ty != universal).then_some(ty)));
        Ok((ExprKind::Scalar(function, mark, operands.collect::<Result<_>>()?), result))
    }

    /// The range of a scalar subtype, or of one dimension of an array, with its type.
    pub(super) fn range_attribute(
        &mut self,
        prefix: &syntax::Expr,
        arguments: &[Association],
        span: Span,
    ) -> Result<(Range, TypeId)> {
        let dimension = match arguments {
            [] => Some(1),
            _ => self.expression(positional::<1>(arguments, span)?[0], None).map(|number| self.literal(&number))?,
        };
        let Some(dimension) = dimension.and_then(|number| usize::try_from(number - 1).ok()) else {
            return refuse("a dimension that is not a literal", span);
        };
        let (mut ty, range) = match self.entity(prefix)? {
            Some(Entity::Subtype(mark)) if self.tables.class(self.tables[mark].ty).is_scalar() => {
                return Ok((
                    Range::Subtype(Indication { mark, constraint: Constraint::None, span }),
                    self.tables[mark].ty,
                ));
            }
            Some(Entity::Subtype(mark)) => (self.tables[mark].ty, Range::OfArrays(mark, dimension, span)),
            _ => {
                let array =
                    self.prefix(prefix, |resolver, ty| matches!(resolver.tables.class(ty), Class::Array { .. }))?;
                (array.ty, Range::OfArray(array, dimension))
            }
        };
        for level in 0..=dimension {
            match *self.tables.class(ty) {
                Class::Array { index, .. } if level == dimension => return Ok((range, index)),
                Class::Array { element, has_rows: true, .. } => ty = element,
                _ => break,
            }
        }
        error(format!("{} has no such bounds", self.quote(prefix.span)), span)
    }
}
