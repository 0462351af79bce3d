//! Matching values against patterns. A value is worked out only as far as the pattern looks.

use super::Evaluator;
use super::expression::literal;
use crate::cspm::names::{Binder, Pattern, PatternKind};
use crate::cspm::value::{Scope, Size, Value};
use crate::source::{Result, deeper};

impl Evaluator<'_> {
    /// Adds the pattern's variables to `scope`. After a failure it may hold some of them.
    #[inline]
    pub(super) fn matches(&self, pattern: &Pattern, value: &Value, scope: &mut Scope) -> Result<bool> {
        match pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Name(Binder::Variable(symbol)) => scope.bind(symbol, value.current().clone()),
            _ => return self.inspect(pattern, value, scope),
        }
        Ok(true)
    }

    /// As [`Evaluator::matches`], for a pattern that looks at the value.
    fn inspect(&self, pattern: &Pattern, value: &Value, scope: &mut Scope) -> Result<bool> {
        match &pattern.kind {
            PatternKind::Wildcard | PatternKind::Name(Binder::Variable(_)) => self.matches(pattern, value, scope),
            PatternKind::Name(Binder::Constructor(symbol)) => {
                Ok(matches!(self.force(value)?, Value::Constructor(found) if found.symbol == *symbol))
            }
            PatternKind::Literal(written) => self.equal(&literal(written), value),
            PatternKind::Tuple(parts) => match self.force(value)? {
                Value::Tuple(values) if parts.iter().all(Pattern::is_open) => {
                    self.all_match(parts, values.iter(), scope)
                }
                Value::Tuple(values) => deeper(|| self.all_match(parts, values.iter(), scope)),
                _ => Ok(false),
            },
            PatternKind::Dot(parts) => deeper(|| self.atoms_match(parts, self.force(value)?.atoms(), scope)),
            PatternKind::Sequence { front, rest, back } => {
                deeper(|| self.sequence_matches(front, rest.as_deref(), back, value, scope))
            }
            PatternKind::Set(None) => self.is_empty(self.set(value)?),
            PatternKind::Set(Some(only)) => {
                let set = self.exact(self.set(value)?)?;
                if self.size(&set)? != Size::AtMost(1) {
                    return Ok(false);
                }
                let member = &self.members(&set)?[0];
                deeper(|| self.matches(only, member, scope))
            }
            PatternKind::All(patterns) => deeper(|| self.all_match(patterns, std::iter::repeat(value), scope)),
        }
    }

    #[inline]
    pub(super) fn all_match<'v>(
        &self,
        patterns: impl IntoIterator<Item = &'v Pattern>,
        values: impl IntoIterator<Item = &'v Value>,
        scope: &mut Scope,
    ) -> Result<bool> {
        for (pattern, value) in patterns.into_iter().zip(values) {
            if !self.matches(pattern, value, scope)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn sequence_matches(
        &self,
        front: &[Pattern],
        rest: Option<&Pattern>,
        back: &[Pattern],
        mut remaining: &Value,
        scope: &mut Scope,
    ) -> Result<bool> {
        for pattern in front {
            match self.first_cell(remaining)? {
                Some(cell) if self.matches(pattern, &cell.head, scope)? => remaining = &cell.tail,
                _ => return Ok(false),
            }
        }
        let Some(rest) = rest else { return Ok(self.first_cell(remaining)?.is_none()) };
        if back.is_empty() {
            return self.matches(rest, remaining, scope);
        }
        let mut elements = self.elements(remaining)?;
        let Some(middle) = elements.len().checked_sub(back.len()) else { return Ok(false) };
        let last = elements.split_off(middle);
        Ok(self.all_match(back, &last, scope)? && self.matches(rest, &Value::sequence(elements, Value::Nil), scope)?)
    }

    /// A constructor matches itself, the last part matches all that is left, and any other part matches one field.
    fn atoms_match(&self, parts: &[Pattern], mut atoms: &[Value], scope: &mut Scope) -> Result<bool> {
        for (position, part) in parts.iter().enumerate() {
            let mut length = if position + 1 == parts.len() { atoms.len() } else { self.extent(part, atoms)? };
            // Against `c.1`, the pattern `x.y` can only mean the channel and its field.
            if position == 0 && length == atoms.len() {
                length = 1;
            }
            match atoms.split_off(..length) {
                Some(own) if !own.is_empty() && self.matches(part, &Value::dotted(own), scope)? => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// How many of the atoms a pattern stands for when another follows it.
    fn extent(&self, pattern: &Pattern, atoms: &[Value]) -> Result<usize> {
        match &pattern.kind {
            PatternKind::Name(Binder::Constructor(_)) => Ok(atoms.len().min(1)),
            PatternKind::Dot(parts) => {
                parts.iter().try_fold(0, |length, part| Ok(length + deeper(|| self.extent(part, &atoms[length..]))?))
            }
            PatternKind::All(all) => {
                all.iter().try_fold(0, |longest, one| Ok(deeper(|| self.extent(one, atoms))?.max(longest)))
            }
            _ => Ok(self.field_length(atoms)?.unwrap_or(atoms.len())),
        }
    }
}
