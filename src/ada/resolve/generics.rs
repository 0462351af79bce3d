//! Generic packages and subprograms (RM 12). An instance is the unit resolved again, with its formals declared.

use std::cell::OnceCell;
use std::rc::Rc;

use super::Resolver;
use super::scope::{Entity, View};
use crate::ada::stop::{Result, error, refuse};
use crate::ada::syntax::{Association, Concurrency, Declaration, Expr, ExprKind, Formal, Identifier, Mode};
use crate::ada::typed::{self, Class};

pub struct Template<'a> {
    formals: &'a [Formal],
    unit: &'a Declaration,
    view: View,
    body: OnceCell<(&'a Declaration, View)>,
}

fn name_of(formal: &Formal) -> &Identifier {
    match formal {
        Formal::Type(name) => name,
        Formal::Subprogram(profile, _) => &profile.name,
        Formal::Object(parameter) => &parameter.name,
    }
}

impl<'a> Resolver<'a> {
    pub(super) fn declare_template(&mut self, formals: &'a [Formal], unit: &'a Declaration) -> Result<()> {
        let template = Template { formals, unit, view: self.scopes.now(self.view), body: OnceCell::new() };
        self.declare(unit.unit_name().expect("a generic unit has a name"), Entity::Template(Rc::new(template)))
    }

    /// Keeps a body for later if it is that of a generic unit.
    pub(super) fn completes_template(&mut self, body: &'a Declaration) -> bool {
        let declared = body.unit_name().and_then(|name| self.scopes.first_member(self.view, &name.key));
        matches!(declared, Some(Entity::Template(template)) if template.body.set((body, self.scopes.now(self.view))).is_ok())
    }

    pub(super) fn instantiate(&mut self, name: &Identifier, generic: &Expr, actuals: &[Association]) -> Result<()> {
        let Some(Entity::Template(template)) = self.entity(generic)? else {
            return self.is_not("a generic unit", generic.span);
        };
        let own = template.unit.unit_name().expect("a generic unit has a name");
        if self.instantiating.contains(&own.span) {
            return refuse("a generic unit that instantiates itself", name.span);
        }
        self.instantiating.push(own.span);
        let result = self.instance(name, &template, actuals);
        self.instantiating.pop();
        result
    }

    fn instance(&mut self, name: &Identifier, template: &Template<'a>, actuals: &[Association]) -> Result<()> {
        let formals = self.scopes.open(template.view, None);
        for (position, formal) in template.formals.iter().enumerate() {
            let is_for_it = |at: usize, actual: &Association| match &actual.choices[..] {
                [] => at == position,
                [Expr { kind: ExprKind::Name(name), .. }] => name.key == name_of(formal).key,
                [Expr { kind: ExprKind::Text(symbol), .. }] => format!("\"{symbol}\"") == name_of(formal).key,
                _ => false,
            };
            let actual = actuals.iter().enumerate().find(|(at, actual)| is_for_it(*at, actual));
            self.start_phrase(Some(name.span))?;
            self.actual(formal, actual.map(|(_, actual)| &actual.value), formals, name)?;
        }
        if self.frees_protected_objects(template, formals) {
            return refuse("the deallocation of a protected object", name.span);
        }
        let body = template.body.get().map(|&(body, view)| (body, self.scopes.open_body(view, formals)));
        match (template.unit, body) {
            (Declaration::Package(generic, declarations), _) => {
                let package = self.scopes.open(formals, Some(&generic.key));
                if self.is_predefined(generic.span) {
                    self.scopes.mark_predefined(package);
                }
                // Within the unit, its own name denotes the instance.
                self.scopes.declare(formals, &generic.key, Entity::Package(package));
                self.package(name, package, declarations)?;
                if let Some((Declaration::PackageBody(_, block), view)) = body {
                    self.package_body(name, package, view, block)?;
                }
                self.declare(name, Entity::Package(package))
            }
            (Declaration::Subprogram(profile, _), Some((Declaration::Subprogram(own, Some(body)), view))) => {
                let id = self.within(formals, |resolver| resolver.add_subprogram(profile))?;
                self.tables[id].name = name.key.clone();
                self.within(view, |resolver| {
                    resolver.declare_subprogram(&own.name, id)?;
                    resolver.subprogram_body(id, own, body)
                })?;
                self.declare_subprogram(name, id)
            }
            _ => error("the generic subprogram has no body by this point", name.span),
        }
    }

    /// That would raise `Program_Error` in the callers that are queued on them (RM 9.4).
    fn frees_protected_objects(&self, template: &Template<'a>, formals: View) -> bool {
        let own = template.unit.unit_name().expect("a generic unit has a name");
        let may_be_protected = |ty| match *self.tables.class(ty) {
            Class::Concurrent(unit) => self.tables[unit].kind == Concurrency::Protected,
            Class::Interface => true,
            _ => false,
        };
        self.is_predefined(own.span)
            && own.key.ends_with("unchecked_deallocation")
            && matches!(self.scopes.first_member(formals, "object"), Some(&Entity::Subtype(object))
                if self.with_parts(self.tables[object].ty).into_iter().any(may_be_protected))
    }

    /// Declares a formal in `formals`, which holds those before it.
    fn actual(&mut self, formal: &Formal, actual: Option<&Expr>, formals: View, instance: &Identifier) -> Result<()> {
        let (name, default) = match formal {
            Formal::Type(name) => (name, None),
            Formal::Object(parameter) => (&parameter.name, parameter.default.as_ref()),
            Formal::Subprogram(profile, default) => (&profile.name, default.as_ref()),
        };
        let (actual, view) = match (actual, default) {
            (Some(actual), _) => (actual, self.view),
            // `<>` is looked up where the instance stands.
            (None, Some(default)) => (default, if default.span == name.span { self.view } else { formals }),
            (None, None) => return error(format!("there is no argument for `{}`", name.text), instance.span),
        };
        match formal {
            Formal::Type(_) => {
                let subtype = self.mark(actual)?;
                self.scopes.declare(formals, &name.key, Entity::Subtype(subtype));
                Ok(())
            }
            Formal::Subprogram(profile, _) => {
                self.within(formals, |resolver| resolver.subprogram_renaming(profile, actual, view))
            }
            Formal::Object(parameter) => {
                let indication = self.within(formals, |resolver| resolver.indication(&parameter.subtype))?;
                let ty = self.tables[indication.mark].ty;
                let value = self.within(view, |resolver| resolver.expression(actual, Some(ty)))?;
                if parameter.mode != Mode::In {
                    return self.within(formals, |resolver| resolver.declare_alias(name, value));
                }
                let object = self.add_object(name, ty, true);
                self.elaboration.push(typed::Declaration::Object(object, indication, Some(value)));
                self.scopes.declare(formals, &name.key, Entity::Object(object));
                Ok(())
            }
        }
    }
}
