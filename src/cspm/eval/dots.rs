//! Dotted values: how their atoms fall into fields, whether the fields fit their types, and how they can be completed.
//!
//! A *field* is one atom that takes no fields of its own, or a constructor followed by all of its fields.

use std::rc::Rc;

use smallvec::SmallVec;

use super::fuel::within_limit;
use super::normal::is_worked_out;
use super::{Evaluator, fault};
use crate::cspm::names::Expr;
use crate::cspm::value::{Constructor, Scope, Set, Shape, Type, Value};
use crate::source::{Diagnostic, Result, deeper};

/// A constructor whose fields are still being read.
struct Open<'a> {
    constructor: &'a Constructor,
    start: usize,
    sets: &'a [Set],
    fields_read: usize,
    field_start: usize,
}

impl Evaluator<'_> {
    pub(super) fn dot_expression(&self, expr: &Expr, parts: &[Rc<Expr>], scope: &Scope) -> Result<Value> {
        let mut atoms = SmallVec::<[Value; 6]>::new();
        for part in parts {
            match self.in_place(part, scope) {
                Some(known) if is_worked_out(known) => atoms.extend(known.atoms().iter().cloned()),
                _ => atoms.extend(self.evaluate_normal(part, scope)?.atoms().iter().cloned()),
            }
        }
        self.fuel().spend(atoms.len())?;
        within_limit(atoms.len(), "the parts of a dotted value")?;
        // Only values that have passed their check are shared.
        if let Some(known) = self.script.shared.dotted(&atoms).filter(|_| self.is_all_checked()) {
            return Ok(known);
        }
        let value = Value::Dot(atoms.into_iter().collect());
        if self.is_declaring() {
            self.defer_check(&value, expr.span);
            return Ok(value);
        }
        self.check_fields(value.atoms())?;
        Ok(self.script.shared.share(value))
    }

    /// The number of atoms in the first field, or `None` if it is not complete.
    pub(super) fn field_length(&self, atoms: &[Value]) -> Result<Option<usize>> {
        let mut wanted = 1;
        for (position, atom) in atoms.iter().enumerate() {
            if let Value::Constructor(constructor) = atom {
                wanted += self.arity(constructor)?;
            }
            wanted -= 1;
            if wanted == 0 {
                return Ok(Some(position + 1));
            }
        }
        Ok(None)
    }

    /// Fails if some complete field is outside the set that was declared for it.
    pub(super) fn check_fields(&self, atoms: &[Value]) -> Result<()> {
        let mut open = SmallVec::<[Open; 4]>::new();
        for (position, atom) in atoms.iter().enumerate() {
            let next = position + 1;
            if let Value::Constructor(constructor) = atom
                && let sets @ [_, ..] = self.field_sets(constructor)?
            {
                open.push(Open { constructor, start: position, sets, fields_read: 0, field_start: next });
                continue;
            }
            while let Some(innermost) = open.last_mut() {
                if !self.contains(&innermost.sets[innermost.fields_read], &atoms[innermost.field_start..next])? {
                    return Err(self.outside_type(innermost, atoms, next).into());
                }
                (innermost.fields_read, innermost.field_start) = (innermost.fields_read + 1, next);
                if innermost.fields_read < innermost.sets.len() {
                    break;
                }
                open.pop();
            }
        }
        Ok(())
    }

    fn outside_type(&self, open: &Open, atoms: &[Value], field_end: usize) -> Diagnostic {
        let own = &atoms[open.start..];
        let length = self.field_length(own).ok().flatten().unwrap_or(own.len());
        let whole = self.quote(&Value::dotted(&own[..length]));
        let field = self.quote(&Value::dotted(&atoms[open.field_start..field_end]));
        let set = self.quote_set(&open.sets[open.fields_read]);
        let (name, symbol) = (&open.constructor.name, open.constructor.symbol);
        let kind = if open.constructor.yields == Type::Events { "channel" } else { "constructor" };
        let which =
            if open.sets.len() > 1 { format!("field {}", open.fields_read + 1) } else { "its field".to_owned() };
        Diagnostic::error(format!("{whole} is outside the type of the {kind} `{name}`: {field} is not in {set}"))
            .related(self.script.program.span(symbol), format!("declared here, with {set} for {which}"))
    }

    /// Every complete value that begins with these atoms: `{| c.1 |}`.
    pub(super) fn productions(&self, atoms: &[Value]) -> Result<Set> {
        match &atoms[0] {
            Value::Constructor(head) => self.narrow_fields(&atoms[..1], self.field_sets(head)?, &atoms[1..]),
            _ => Ok(Set::of([Value::dotted(atoms)])),
        }
    }

    /// Every `x` for which `atoms.x` is complete. There is none if it is complete already.
    pub(super) fn extensions(&self, atoms: &[Value]) -> Result<Set> {
        let productions = self.productions(atoms)?;
        match productions.shape() {
            Shape::Dotted { prefix, fields } if prefix.len() == atoms.len() => Ok(Set::dotted(&[], fields)),
            _ => {
                let endings = self.members(&productions)?.iter().map(|whole| &whole.atoms()[atoms.len()..]);
                self.set_of(endings.filter(|ending| !ending.is_empty()).map(Value::dotted).collect())
            }
        }
    }

    /// The values that the field after these atoms can take.
    pub(super) fn next_fields(&self, atoms: &[Value]) -> Result<Set> {
        self.fields_at(&self.productions(atoms)?, atoms.len())
    }

    /// The fields that begin after `skipped` atoms, on which all the members agree.
    fn fields_at(&self, set: &Set, skipped: usize) -> Result<Set> {
        deeper(|| match set.shape() {
            _ if skipped == 0 => Ok(set.clone()),
            Shape::Dotted { prefix, fields } if prefix.len() <= skipped => {
                self.fields_at(&fields[0], skipped - prefix.len())
            }
            Shape::Union(parts) => {
                self.union(parts.iter().map(|part| self.fields_at(part, skipped)).collect::<Result<Vec<_>>>()?)
            }
            _ => {
                let mut fields = Vec::new();
                for member in self.members(set)? {
                    let rest = &member.atoms()[skipped..];
                    fields.extend(self.field_length(rest)?.map(|length| Value::dotted(&rest[..length])));
                }
                self.set_of(fields)
            }
        })
    }

    /// The members that begin with these atoms.
    fn narrow(&self, set: &Set, atoms: &[Value]) -> Result<Set> {
        deeper(|| match set.shape() {
            Shape::Listed(members) => {
                let first = members.partition_point(|member| member.atoms() < atoms);
                Ok(Set::of(members[first..].iter().take_while(|member| member.atoms().starts_with(atoms)).cloned()))
            }
            Shape::Declared(subtype @ Type::Subtype(_), _) => self.narrow(self.expansion(*subtype)?, atoms),
            Shape::Declared(declared, _) if matches!(&atoms[0], Value::Constructor(head) if head.yields == *declared) => {
                self.productions(atoms)
            }
            Shape::Dotted { prefix, .. } if prefix.starts_with(atoms) => Ok(set.clone()),
            Shape::Dotted { prefix, fields } if atoms.starts_with(prefix) => {
                self.narrow_fields(prefix, fields, &atoms[prefix.len()..])
            }
            Shape::Union(parts) => {
                self.union(parts.iter().map(|part| self.narrow(part, atoms)).collect::<Result<Vec<_>>>()?)
            }
            Shape::Intersection(a, b) => self.intersection(&self.narrow(a, atoms)?, b),
            Shape::Difference(a, b) => self.difference(&self.narrow(a, atoms)?, b),
            _ => Ok(Set::empty()),
        })
    }

    /// The members of `prefix.fields` in which `given` comes straight after the prefix.
    fn narrow_fields(&self, prefix: &[Value], mut fields: &[Set], mut given: &[Value]) -> Result<Set> {
        let mut prefix = prefix.to_vec();
        while !given.is_empty() {
            let Some(set) = fields.split_off_first() else { return Ok(Set::empty()) };
            let Some(field) = self.field_length(given)?.and_then(|length| given.split_off(..length)) else {
                return Ok(Set::dotted(&prefix, &[&[self.narrow(set, given)?], fields].concat()));
            };
            if !self.contains(set, field)? {
                return Ok(Set::empty());
            }
            prefix.extend_from_slice(field);
        }
        Ok(Set::dotted(&prefix, fields))
    }

    /// A set of dotted values as one set for each of their fields.
    pub(super) fn split_into_fields(&self, set: &Set) -> Result<Vec<Set>> {
        match set.shape() {
            Shape::Dotted { prefix, fields } if prefix.is_empty() => return Ok(fields.clone()),
            _ if self.has_single_fields(set)? => return Ok(vec![set.clone()]),
            _ => {}
        }
        let members = self.members(set)?;
        let mut columns: Vec<Vec<Value>> = Vec::new();
        for member in members {
            self.fuel().spend(1)?;
            let (mut rest, mut column) = (member.atoms(), 0);
            while !rest.is_empty() {
                let Some(field) = self.field_length(rest)?.and_then(|length| rest.split_off(..length)) else {
                    return fault(format!("a type holds only complete values, and {} is not one", self.quote(member)));
                };
                columns.resize_with(columns.len().max(column + 1), Vec::new);
                columns[column].push(Value::dotted(field));
                column += 1;
            }
        }
        let fields: Vec<Set> = columns.into_iter().map(Set::of).collect();
        if fields.is_empty() {
            return Ok(vec![Set::empty()]);
        }
        if self.cardinality(&Set::dotted(&[], &fields))? != members.len() as i64 {
            let message = format!("{} cannot be a type, since its fields depend on each other", self.quote_set(set));
            return Err(Diagnostic::error(message).help("use tuples, or let every combination of fields in").into());
        }
        Ok(fields)
    }

    fn has_single_fields(&self, set: &Set) -> Result<bool> {
        let all =
            |sets: &[Set]| sets.iter().try_fold(true, |all, set| Ok(all && deeper(|| self.has_single_fields(set))?));
        match set.shape() {
            Shape::Listed(members) => members
                .iter()
                .map(Value::atoms)
                .try_fold(true, |all, atoms| Ok(all && self.field_length(atoms)? == Some(atoms.len()))),
            Shape::Dotted { prefix, .. } => Ok(!prefix.is_empty()),
            Shape::Union(parts) => all(parts),
            Shape::Intersection(a, _) | Shape::Difference(a, _) => all(std::slice::from_ref(a)),
            _ => Ok(true),
        }
    }
}
