//! Delayed work, and the lazy sequences that are made of it.

use std::rc::Rc;

use super::{Evaluator, fault};
use crate::cspm::names::Expr;
use crate::cspm::value::{Cons, Scope, Thunk, Value, Work};
use crate::source::{Result, deeper};

/// Ranges and concatenations make this many elements at a time.
const STRIDE: i64 = 64;

impl Evaluator<'_> {
    /// Works a value out as far as its outermost form.
    #[inline]
    pub(super) fn force<'v>(&self, value: &'v Value) -> Result<&'v Value> {
        match value.current() {
            Value::Delayed(thunk) => self.force_thunk(thunk),
            known => Ok(known),
        }
    }

    fn force_thunk<'v>(&self, thunk: &'v Thunk) -> Result<&'v Value> {
        let result = thunk.force(|work| {
            let _level = self.fuel().level();
            deeper(|| self.perform(work))
        })?;
        result.map_or_else(|| fault("this value is needed in order to work out this value"), Ok)
    }

    fn perform(&self, work: &Work) -> Result<Value> {
        self.fuel().descend(|| "a chain of values that depend on each other".to_owned())?;
        match work {
            Work::Evaluate(expr, scope) => self.evaluate(expr, scope),
            Work::Append(front, back) => self.append(front, back),
            Work::Flatten(sequences) => self.flatten(sequences),
            Work::Count { from, to } => Ok(count(*from, *to)),
            Work::Comprehend(expr, cursors) => self.resume_comprehension(expr, cursors.clone()),
        }
    }

    /// `None` for the empty sequence.
    #[inline]
    pub(super) fn first_cell<'v>(&self, sequence: &'v Value) -> Result<Option<&'v Cons>> {
        match self.force(sequence)? {
            Value::Nil => Ok(None),
            Value::Cons(cell) => Ok(Some(cell)),
            other => self.mismatch("a sequence", other),
        }
    }

    /// The first answer that `visit` gives for a cell of the sequence.
    pub(super) fn find_in<'v, T>(
        &self,
        sequence: &'v Value,
        mut visit: impl FnMut(&'v Cons) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let _level = self.fuel().level();
        let mut remaining = sequence;
        while let Some(cell) = self.first_cell(remaining)? {
            if let Some(answer) = visit(cell)? {
                return Ok(Some(answer));
            }
            self.fuel().advance(|| self.walking(sequence))?;
            remaining = &cell.tail;
        }
        Ok(None)
    }

    pub(super) fn walking(&self, sequence: &Value) -> String {
        let start = sequence.known_elements().take(3).cloned().collect::<Vec<_>>();
        let start = Value::sequence(start, Value::delayed(Work::Flatten(Value::Nil)));
        format!("the sequence {}", self.quote(&start))
    }

    /// The elements, which may still be delayed.
    pub(super) fn elements(&self, sequence: &Value) -> Result<Vec<Value>> {
        let mut elements = Vec::new();
        self.find_in::<()>(sequence, |cell| {
            elements.push(cell.head.clone());
            Ok(None)
        })?;
        Ok(elements)
    }

    pub(super) fn length(&self, sequence: &Value) -> Result<Value> {
        let mut length = 0;
        self.find_in::<()>(sequence, |_| {
            length += 1;
            Ok(None)
        })?;
        Ok(Value::Int(length))
    }

    pub(super) fn concatenation(&self, parts: &[Rc<Expr>], scope: &Scope) -> Result<Value> {
        let later = parts[1..].iter().rev().map(|part| self.delay(part, scope));
        let rest = later.reduce(|rest, part| Value::delayed(Work::Append(part, rest))).unwrap_or(Value::Nil);
        self.append(&self.evaluate(&parts[0], scope)?, &rest)
    }

    /// Copies some of what is known of `front`, and leaves the rest for later.
    pub(super) fn append(&self, front: &Value, back: &Value) -> Result<Value> {
        if self.first_cell(front)?.is_none() {
            return self.force(back).cloned();
        }
        let cells: Vec<&Cons> = front.known_cells().take(STRIDE as usize).collect();
        self.fuel().spend(cells.len())?;
        let rest = match cells[cells.len() - 1].tail.current() {
            Value::Nil => back.clone(),
            rest => Value::delayed(Work::Append(rest.clone(), back.clone())),
        };
        Ok(Value::sequence(cells.iter().map(|cell| cell.head.clone()), rest))
    }

    pub(super) fn flatten(&self, sequences: &Value) -> Result<Value> {
        let first_with_elements = self.find_in(sequences, |cell| Ok(self.first_cell(&cell.head)?.map(|_| cell)))?;
        first_with_elements
            .map_or(Ok(Value::Nil), |cell| self.append(&cell.head, &Value::delayed(Work::Flatten(cell.tail.clone()))))
    }
}

/// `<from..to>`, or `<from..>`.
pub(super) fn count(from: i64, to: Option<i64>) -> Value {
    let end = to.unwrap_or(i64::MAX);
    let last = from.saturating_add(STRIDE - 1).min(end);
    let rest = if last < end { Value::delayed(Work::Count { from: last + 1, to }) } else { Value::Nil };
    Value::sequence((from..=last).map(Value::Int), rest)
}
