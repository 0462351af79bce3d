//! Names: direct and expanded ones, components, elements and slices.

use super::Resolver;
use super::scope::{Entity, View};
use crate::ada::stop::{Result, Stop, unsupported};
use crate::ada::syntax::{self, Association, Identifier};
use crate::ada::typed::{Class, Definition, Expr, ExprKind, Subtype, TypeId};
use crate::source::{Diagnostic, Span, nearest};

/// A way to read a name.
pub struct Reading<'e> {
    pub ty: TypeId,
    pub form: Form<'e>,
}

pub enum Form<'e> {
    /// It needs no more resolving.
    Plain(ExprKind),
    Call(super::calls::Candidate<'e>, &'e [Association]),
    /// Each of these has its prefix, and the prefix's type.
    Dereference(&'e syntax::Expr, TypeId),
    Selected(&'e syntax::Expr, TypeId, &'e Identifier),
    Indexed(&'e syntax::Expr, TypeId, &'e [Association]),
}

impl<'a> Resolver<'a> {
    /// What a direct or expanded name denotes. Nothing if the expression is of another kind.
    pub(super) fn entity(&mut self, expr: &syntax::Expr) -> Result<Option<Entity<'a>>> {
        let entity = match &expr.kind {
            syntax::ExprKind::Name(name) => {
                self.scopes.find(self.view, &name.key).ok_or_else(|| self.undeclared(name))?
            }
            syntax::ExprKind::Selected(prefix, name) => {
                let regions = self.regions(prefix)?;
                let Some(&last) = regions.last() else { return Ok(None) };
                let member = regions.into_iter().find_map(|region| self.scopes.member(region, &name.key));
                member.ok_or_else(|| match self.scopes.is_predefined(last) {
                    true => Stop::Unsupported(unsupported(&self.quote(expr.span), name.span).into()),
                    false => suggest(self.lacks(prefix.span, name), name, self.scopes.members(last)).into(),
                })?
            }
            syntax::ExprKind::Attribute(prefix, name) if name.key == "class" => Entity::Subtype(self.mark(prefix)?),
            syntax::ExprKind::Attribute(prefix, name) if name.key == "base" => {
                let mark = self.mark(prefix)?;
                Entity::Subtype(
                    Subtype { ty: self.tables[mark].ty, definition: Definition::Whole }.add_to(&mut self.tables),
                )
            }
            _ => return Ok(None),
        };
        match &entity {
            Entity::Subtype(subtype) if let Definition::Unsupported(refusal) = &self.tables[*subtype].definition => {
                Err(Stop::Unsupported(refusal.clone()))
            }
            Entity::Unsupported(refusal) => Err(Stop::Unsupported(refusal.clone())),
            _ => Ok(Some(entity)),
        }
    }

    /// The enclosing construct, and the package, that the prefix of an expanded name denotes.
    pub(super) fn regions(&mut self, prefix: &syntax::Expr) -> Result<Vec<View>> {
        let enclosing = match &prefix.kind {
            syntax::ExprKind::Name(name) => self.scopes.enclosing(self.view, &name.key),
            _ => None,
        };
        let package = match self.entity(prefix) {
            Ok(Some(Entity::Package(package))) => Some(package),
            Err(stop) if enclosing.is_none() => return Err(stop),
            _ => None,
        };
        Ok(enclosing.into_iter().chain(package).collect())
    }

    fn undeclared(&self, name: &Identifier) -> Stop {
        if let Some(refusal) = &self.unsupported_use {
            return Stop::Unsupported(
                Diagnostic::clone(refusal).related(name.span, "nothing else declares this").into(),
            );
        }
        let undeclared = Diagnostic::error(format!("`{}` is not declared", name.text)).at(name.span);
        let undeclared = suggest(undeclared, name, self.scopes.visible_names(self.view));
        let uses_library = self.scopes.used(self.view).any(|clause| self.scopes.is_predefined(clause.package));
        if uses_library && undeclared.help.is_none() {
            let message = format!("`{}` is not declared, or is a part of the library that is not supported", name.text);
            return Stop::Unsupported(Diagnostic::error(message).at(name.span).into());
        }
        undeclared.into()
    }

    fn lacks(&self, prefix: Span, name: &Identifier) -> Diagnostic {
        Diagnostic::error(format!("{} has no `{}`", self.quote(prefix), name.text)).at(name.span)
    }

    /// Why `prefix.name` has no reading.
    pub(super) fn no_such_part<T>(&mut self, prefix: &syntax::Expr, name: &Identifier) -> Result<T> {
        let Some(ty) = self.types(prefix)?.first().map(|&ty| self.dereferenced(ty)) else {
            return self.is_not("a value", prefix.span);
        };
        let missing = self.lacks(prefix.span, name);
        Err(match self.tables.class(ty) {
            _ if self.scopes.is_predefined(self.homes[&ty]) => {
                Stop::Unsupported(unsupported(&self.quote(prefix.span.to(name.span)), name.span).into())
            }
            Class::Record(parts) => {
                suggest(missing, name, parts.iter().map(|each| &*self.tables[each.object].name)).into()
            }
            Class::Concurrent(unit) => suggest(missing, name, self.scopes.members(self.unit_scopes[unit])).into(),
            _ => missing.into(),
        })
    }

    /// Each way to read a name as a value.
    pub(super) fn readings<'e>(&mut self, expr: &'e syntax::Expr) -> Result<Vec<Reading<'e>>> {
        let plain = |ty, kind| Ok(vec![Reading { ty, form: Form::Plain(kind) }]);
        let mut readings = Vec::new();
        match (self.entity(expr)?, &expr.kind) {
            (Some(Entity::Object(object)), _) => return plain(self.tables[object].ty, ExprKind::Object(object)),
            (Some(Entity::Subtype(subtype)), _)
                if let Some(unit) = self.tables.unit_of(self.tables[subtype].ty)
                    && self.context.units.contains(&unit) =>
            {
                return plain(self.tables[subtype].ty, ExprKind::Current(unit));
            }
            (None, syntax::ExprKind::Dereference(prefix)) => {
                for &ty in self.types(prefix)?.iter().filter(|&&ty| self.dereferenced(ty) != ty) {
                    readings.push(Reading { ty: self.dereferenced(ty), form: Form::Dereference(prefix, ty) });
                }
            }
            (None, syntax::ExprKind::Selected(prefix, name)) => {
                for &ty in self.types(prefix)?.iter() {
                    let part = self.part_named(self.dereferenced(ty), &name.key);
                    let form = Form::Selected(prefix, ty, name);
                    readings.extend(part.map(|(_, object)| Reading { ty: self.tables[object].ty, form }));
                }
            }
            (None, syntax::ExprKind::Apply(prefix, arguments)) => {
                self.call_readings(prefix, arguments, &mut readings)?;
                let is_slice = arguments.len() == 1 && self.is_range(&arguments[0].value);
                for &ty in self.types(prefix)?.iter() {
                    let element = |ty, _| match self.tables.class(ty) {
                        Class::Array { element, .. } => Some(if is_slice { ty } else { *element }),
                        _ => None,
                    };
                    let result = arguments.iter().try_fold(self.dereferenced(ty), element);
                    readings.extend(
                        result.map(|result| Reading { ty: result, form: Form::Indexed(prefix, ty, arguments) }),
                    );
                }
            }
            _ => {}
        }
        if !matches!(expr.kind, syntax::ExprKind::Apply(..) | syntax::ExprKind::Dereference(_)) {
            self.call_readings(expr, &[], &mut readings)?;
        }
        Ok(readings)
    }

    /// A component or a discriminant, with its position.
    fn part_named(&self, ty: TypeId, name: &str) -> Option<(usize, crate::ada::typed::ObjectId)> {
        let is_named = |(_, object): &(usize, crate::ada::typed::ObjectId)| self.tables[*object].name == name;
        match self.tables.class(ty) {
            Class::Record(components) => components.iter().map(|each| each.object).enumerate().find(is_named),
            Class::Concurrent(unit) => {
                self.tables[*unit].discriminants.iter().map(|each| each.object).enumerate().find(is_named)
            }
            _ => None,
        }
    }

    pub(super) fn name(&mut self, expr: &syntax::Expr, expected: Option<TypeId>) -> Result<Expr> {
        let (readings, span) = (self.readings(expr)?, expr.span);
        if readings.is_empty() {
            return self.no_reading(expr);
        }
        let Reading { ty, form } = self.choose(readings, expected, span)?;
        let kind = match form {
            Form::Plain(kind) => {
                self.named.extend(if let ExprKind::Object(object) = kind { Some(object) } else { None });
                kind
            }
            Form::Call(candidate, arguments) => ExprKind::Call(self.call(candidate, arguments, span)?.into()),
            Form::Dereference(prefix, access) => ExprKind::Dereference(self.expression(prefix, Some(access))?.into()),
            Form::Selected(prefix, whole, name) => {
                let whole = self.prefix_of_type(prefix, whole)?;
                let (position, object) = self.part_named(whole.ty, &name.key).expect("it has been found");
                match self.tables.class(whole.ty) {
                    Class::Record(_) => ExprKind::Component(whole.into(), position),
                    _ => ExprKind::Discriminant(whole.into(), object),
                }
            }
            Form::Indexed(prefix, whole, indices) => {
                let whole = self.prefix_of_type(prefix, whole)?;
                indices.iter().try_fold(whole, |array, index| self.indexed(array, &index.value, span))?.kind
            }
        };
        Ok(Expr { kind, ty, span })
    }

    fn indexed(&mut self, array: Expr, written: &syntax::Expr, span: Span) -> Result<Expr> {
        let &Class::Array { index, element, .. } = self.tables.class(array.ty) else { unreachable!("it is an array") };
        Ok(match self.is_range(written) {
            true => Expr {
                ty: array.ty,
                kind: ExprKind::Slice(array.into(), self.range(written, Some(index))?.0.into()),
                span,
            },
            false => Expr {
                ty: element,
                kind: ExprKind::Element(array.into(), self.expression(written, Some(index))?.into()),
                span,
            },
        })
    }

    fn no_reading<T>(&mut self, expr: &syntax::Expr) -> Result<T> {
        let name = if let syntax::ExprKind::Apply(name, _) = &expr.kind { name } else { expr };
        let candidates = self.candidates(name)?;
        match (&name.kind, &expr.kind) {
            (_, syntax::ExprKind::Apply(_, arguments)) if !candidates.is_empty() => {
                self.no_match(&candidates, arguments, true, expr.span)
            }
            _ if !candidates.is_empty() => self.no_match(&candidates, &[], true, expr.span),
            (syntax::ExprKind::Selected(prefix, part), _)
                if self.entity(name)?.is_none() && self.types(name)?.is_empty() =>
            {
                self.no_such_part(prefix, part)
            }
            (_, syntax::ExprKind::Apply(..))
                if self.types(name)?.iter().any(|ty| {
                    matches!(self.tables.class(*ty), Class::Record(_)) && self.scopes.is_predefined(self.homes[ty])
                }) =>
            {
                Err(Stop::Unsupported(unsupported("indexing a container", expr.span).into()))
            }
            (_, syntax::ExprKind::Apply(..)) => self.is_not("an array or a function", name.span),
            _ => self.is_not("a value", expr.span),
        }
    }

    /// A prefix, with its implicit dereference, that is of a type which passes a test.
    pub(super) fn prefix(&mut self, name: &syntax::Expr, is_wanted: impl Fn(&Self, TypeId) -> bool) -> Result<Expr> {
        let types = self.types(name)?;
        match types.iter().find(|&&ty| is_wanted(self, self.dereferenced(ty))) {
            Some(&ty) => self.prefix_of_type(name, self.specific(ty)),
            None => self.expression(name, None),
        }
    }

    pub(super) fn prefix_of_type(&mut self, name: &syntax::Expr, ty: TypeId) -> Result<Expr> {
        let prefix = self.expression(name, Some(ty))?;
        Ok(match self.dereferenced(ty) {
            same if same == ty => prefix,
            ty => Expr { ty, span: prefix.span, kind: ExprKind::Dereference(prefix.into()) },
        })
    }
}

fn suggest<'n>(diagnostic: Diagnostic, name: &Identifier, known: impl Iterator<Item = &'n str>) -> Diagnostic {
    match nearest(&name.key, known.filter(|known| !known.ends_with("__"))) {
        Some(near) => diagnostic.help(format!("did you mean `{near}`?")),
        None => diagnostic,
    }
}
