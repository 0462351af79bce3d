//! Prefix: the events that `c!x?y:S$z -> P` offers, and what follows each.

use std::rc::Rc;

use crate::cspm::eval::expression::literal;
use crate::cspm::eval::fuel::within_limit;
use crate::cspm::eval::{Evaluator, Locate, fault};
use crate::cspm::names::{Binder, Expr, ExprKind, Field, Pattern, PatternKind};
use crate::cspm::syntax::Chooser;
use crate::cspm::value::{Scope, Set, Value};
use crate::process::{Event, Node, Process};
use crate::source::{Result, Span, deeper};

const EVENTS_OF_INPUT: &str = "the events of one input";

/// The start of an event, and the variables that its inputs have bound.
#[derive(Clone)]
struct Partial {
    atoms: Vec<Value>,
    scope: Scope,
}

/// What to make of a whole event, given where it is written.
type Branch<'a> = &'a mut dyn FnMut(&Partial, Span) -> Result<Option<Process>>;

impl Evaluator<'_> {
    pub(in crate::cspm::eval) fn prefix(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        if expr.facts.timing.is_some() {
            return self.timed_prefix(expr, scope);
        }
        // In `V(x) = get!x -> V(x) [] set?y -> V(y)`, the branches of the input are the same for every `x`.
        self.script.keys.prefixes.get_or_make(self, (expr.facts.id, || &expr.facts.free), scope, || {
            let branches = self.branches(expr, scope)?;
            let count = branches.len();
            Ok((self.store().external_choice(branches), count))
        })
    }

    /// The alternatives that a prefix gives the environment.
    pub(super) fn branches(&self, expr: &Expr, scope: &Scope) -> Result<Vec<Process>> {
        self.completions(expr, scope, &mut |whole, written| self.branch(expr, whole, written).map(Some))
    }

    /// Visits each event of a prefix without `$`, with the scope that its inputs make.
    pub(in crate::cspm::eval) fn for_each_event(
        &self,
        expr: &Expr,
        scope: &Scope,
        mut visit: impl FnMut(Event, &Scope) -> Result<()>,
    ) -> Result<()> {
        let mut count = 0;
        let mut each = |whole: &Partial, _| {
            count += 1;
            within_limit(count, EVENTS_OF_INPUT)?;
            visit(self.event(&Value::dotted(&whole.atoms))?, &whole.scope).map(|()| None)
        };
        self.completions(expr, scope, &mut each).map(drop)
    }

    fn completions(&self, expr: &Expr, scope: &Scope, branch: Branch) -> Result<Vec<Process>> {
        let ExprKind::Prefix { event, fields, .. } = &expr.kind else { unreachable!("only prefixes have branches") };
        let start = Partial { atoms: self.evaluate(event, scope)?.atoms().into(), scope: scope.clone() };
        let mut branches = Vec::new();
        self.complete(branch, fields, start, event.span, &mut branches)?;
        Ok(branches)
    }

    /// `written` covers the event as far as it has been read.
    fn complete(
        &self,
        branch: Branch,
        fields: &[Field],
        mut partial: Partial,
        written: Span,
        branches: &mut Vec<Process>,
    ) -> Result<()> {
        self.fuel().spend(1)?;
        deeper(|| match fields {
            [] => {
                branches.extend(branch(&partial, written)?);
                within_limit(branches.len(), EVENTS_OF_INPUT)
            }
            [Field::Output(value), later @ ..] => {
                partial.atoms.extend_from_slice(self.evaluate_normal(value, &partial.scope)?.atoms());
                let written = written.to(value.span);
                if !later.is_empty() {
                    self.check_fields(&partial.atoms).at(written)?;
                }
                self.complete(branch, later, partial, written, branches)
            }
            [Field::Input { chooser, pattern, within }, later @ ..] => {
                let written = written.to(within.as_ref().map_or(pattern.span, |within| within.span));
                let options = match within {
                    Some(within) => self.restricted_inputs(pattern, within, &partial),
                    None => self.inputs(pattern, later.is_empty(), partial),
                };
                let mut options = options.at(written)?.into_iter();
                if *chooser == Chooser::Environment {
                    return options.try_for_each(|option| self.complete(branch, later, option, written, branches));
                }
                let chosen = options.map(|option| {
                    let mut own = Vec::new();
                    self.complete(branch, later, option, written, &mut own)?;
                    Ok(self.store().external_choice(own))
                });
                let chosen = chosen.collect::<Result<Rc<[Process]>>>()?;
                if chosen.is_empty() {
                    return fault("`$` has no value to choose from").at(written);
                }
                branches.push(self.store().add(Node::InternalChoice(chosen)));
                Ok(())
            }
        })
    }

    fn branch(&self, prefix: &Expr, whole: &Partial, written: Span) -> Result<Process> {
        let ExprKind::Prefix { then, .. } = &prefix.kind else { unreachable!("only prefixes have branches") };
        let value = Value::dotted(&whole.atoms);
        let event = self.event(&value).at(written)?;
        let mut next = self.continuation(then, &whole.scope)?;
        if let Some(timing) = prefix.facts.timing {
            let duration = match timing.duration {
                Some(function) => self.apply(&self.lookup(function, prefix, &whole.scope)?, &[value], written)?,
                None => Value::Int(1),
            };
            next = self.tocks(self.tock(timing.tock)?, self.integer(&duration)?, next).at(written)?;
        }
        Ok(self.store().prefix(event, next))
    }

    /// `?pattern:within`
    fn restricted_inputs(&self, pattern: &Pattern, within: &Rc<Expr>, partial: &Partial) -> Result<Vec<Partial>> {
        let mut options = Vec::new();
        self.add_matching(pattern, &self.evaluate_set(within, &partial.scope)?, partial, &mut options)?;
        options.iter().try_for_each(|option| self.check_fields(&option.atoms))?;
        Ok(options)
    }

    /// Each part of the pattern inputs one field, but the last part of the last input takes all that are left.
    fn inputs(&self, pattern: &Pattern, is_last: bool, partial: Partial) -> Result<Vec<Partial>> {
        let parts = if let PatternKind::Dot(parts) = &pattern.kind { parts } else { std::slice::from_ref(pattern) };
        let mut options = vec![partial];
        for (position, part) in parts.iter().enumerate() {
            for mut partial in std::mem::take(&mut options) {
                if let PatternKind::Name(Binder::Constructor(symbol)) = part.kind {
                    partial.atoms.push(self.constructor(symbol));
                    if !self.is_empty(&self.productions(&partial.atoms)?)? {
                        options.push(partial);
                    }
                    continue;
                }
                let takes_all = is_last && position + 1 == parts.len();
                let mut values =
                    if takes_all { self.extensions(&partial.atoms) } else { self.next_fields(&partial.atoms) }?;
                if let PatternKind::Literal(written) = &part.kind {
                    values = self.intersection(&Set::of([literal(written)]), &values)?;
                }
                self.add_matching(part, &values, &partial, &mut options)?;
            }
        }
        Ok(options)
    }

    fn add_matching(
        &self,
        pattern: &Pattern,
        values: &Set,
        partial: &Partial,
        options: &mut Vec<Partial>,
    ) -> Result<()> {
        for value in self.members(values)? {
            self.fuel().spend(1)?;
            let mut scope = partial.scope.clone();
            if self.matches(pattern, value, &mut scope)? {
                options.push(Partial { atoms: [&partial.atoms, value.atoms()].concat(), scope });
            }
        }
        within_limit(options.len(), EVENTS_OF_INPUT)
    }
}
