//! CSPM's `==`, and its partial orders: subset, prefix, submap, and dictionary order on tuples.

use super::Evaluator;
use super::normal::is_worked_out;
use crate::cspm::syntax::Binary;
use crate::cspm::value::Value;
use crate::source::{Result, deeper};

impl Evaluator<'_> {
    pub(super) fn compare(&self, comparison: Binary, a: &Value, b: &Value) -> Result<bool> {
        match comparison {
            Binary::Equal => self.equal(a, b),
            Binary::NotEqual => Ok(!self.equal(a, b)?),
            Binary::Less => self.below(a, b),
            Binary::Greater => self.below(b, a),
            Binary::LessOrEqual => self.at_most(a, b),
            _ => self.at_most(b, a),
        }
    }

    pub(super) fn equal(&self, a: &Value, b: &Value) -> Result<bool> {
        match (self.force(a)?, self.force(b)?) {
            (a, b) if is_worked_out(a) && is_worked_out(b) => Ok(a == b),
            (Value::Tuple(a), Value::Tuple(b)) => Ok(self.first_difference(a, b)?.is_none()),
            (a @ Value::Cons(_), b @ Value::Cons(_)) => match self.after_prefix(a, b)? {
                Some(rest) => Ok(self.first_cell(rest)?.is_none()),
                None => Ok(false),
            },
            (Value::Set(a), Value::Set(b)) => self.same_members(a, b),
            (a, b) => Ok(a == b),
        }
    }

    /// `a <= b`
    fn at_most(&self, a: &Value, b: &Value) -> Result<bool> {
        match (self.force(a)?, self.force(b)?) {
            (a @ (Value::Int(_) | Value::Char(_) | Value::Bool(_)), b) => Ok(a <= b),
            (Value::Tuple(a), Value::Tuple(b)) => {
                self.first_difference(a, b)?.map_or(Ok(true), |(a, b)| deeper(|| self.at_most(a, b)))
            }
            (a @ (Value::Nil | Value::Cons(_)), b) => Ok(self.after_prefix(a, b)?.is_some()),
            (Value::Set(a), Value::Set(b)) => self.is_subset(a, b),
            (Value::Map(a), Value::Map(b)) => {
                for [key, own] in a.entries() {
                    if !b.get(key).map_or(Ok(false), |other| deeper(|| self.at_most(own, other)))? {
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            (a, b) => Ok(a == b),
        }
    }

    /// `a < b`
    fn below(&self, a: &Value, b: &Value) -> Result<bool> {
        Ok(self.at_most(a, b)? && !self.equal(a, b)?)
    }

    fn first_difference<'v>(&self, a: &'v [Value], b: &'v [Value]) -> Result<Option<(&'v Value, &'v Value)>> {
        for (a, b) in a.iter().zip(b) {
            if !deeper(|| self.equal(a, b))? {
                return Ok(Some((a, b)));
            }
        }
        Ok(None)
    }

    /// What is left of `whole` after `prefix`, if it begins with that.
    fn after_prefix<'v>(&self, prefix: &Value, whole: &'v Value) -> Result<Option<&'v Value>> {
        let mut rest = whole;
        let difference = self.find_in(prefix, |own| match self.first_cell(rest)? {
            Some(other) if deeper(|| self.equal(&own.head, &other.head))? => {
                rest = &other.tail;
                Ok(None)
            }
            _ => Ok(Some(())),
        })?;
        Ok(difference.is_none().then_some(rest))
    }
}
