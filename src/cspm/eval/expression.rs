//! Evaluating an expression as far as its outermost form.

use std::borrow::Cow;
use std::rc::Rc;

use super::{Evaluator, Locate, fault};
use crate::cspm::names::{DefinitionKind, Expr, ExprKind, Reference};
use crate::cspm::syntax::{Binary, Literal, Unary};
use crate::cspm::value::{Binding, Map, Scope, Set, Value, Work};
use crate::source::{Result, deeper};

/// A constant expression that takes this many steps is remembered even if it has been met only once.
const COSTLY: u64 = 10_000;

/// What one step of evaluation gives.
pub(super) enum Outcome {
    Value(Value),
    /// The value is that of another expression. Going on to it takes no stack, so neither do tail calls.
    Continue(Rc<Expr>, Scope),
}

impl Evaluator<'_> {
    /// The result is never [`Value::Delayed`], though its parts may be.
    #[inline]
    pub fn evaluate(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        self.in_place(expr, scope).map_or_else(|| self.work_out(expr, scope), |known| Ok(known.clone()))
    }

    /// As [`Evaluator::evaluate`], for a value that is only looked at.
    #[inline]
    pub(super) fn operand<'v>(&'v self, expr: &Rc<Expr>, scope: &'v Scope) -> Result<Cow<'v, Value>> {
        match self.in_place(expr, scope) {
            Some(known) => Ok(Cow::Borrowed(known)),
            None => self.work_out(expr, scope).map(Cow::Owned),
        }
    }

    /// The value of a name, if it has been worked out.
    #[inline]
    pub(super) fn in_place<'v>(&'v self, expr: &Expr, scope: &'v Scope) -> Option<&'v Value> {
        let ExprKind::Name(reference) = expr.kind else { return None };
        self.known_value(reference, scope)
    }

    fn known_value<'v>(&'v self, reference: Reference, scope: &'v Scope) -> Option<&'v Value> {
        match reference {
            Reference::Local(symbol) => match scope.find(symbol)? {
                Binding::Variable(value) => Some(value.current()).filter(|value| !matches!(value, Value::Delayed(_))),
                Binding::Defined(slot, _) => {
                    slot.value.result().filter(|_| matches!(slot.definition.kind, DefinitionKind::Value { .. }))
                }
            },
            Reference::Global(symbol) | Reference::Constructor(symbol) => self.known_global(symbol),
            Reference::Builtin(_) => None,
        }
    }

    fn work_out(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        if let ExprKind::Literal(_) | ExprKind::Name(_) = expr.kind
            && let Some(value) = self.at_hand(expr, scope)
        {
            return self.force(&value).cloned().at(expr.span);
        }
        let _level = self.fuel().level();
        let is_constant = expr.facts.free.is_empty()
            && matches!(expr.kind, ExprKind::Apply { .. } | ExprKind::Collection { .. } | ExprKind::Dot(_));
        if is_constant { self.constant_value(expr, scope) } else { self.take_steps(expr, scope) }
    }

    #[inline(always)]
    fn take_steps(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        deeper(|| self.step(expr, scope).and_then(|outcome| self.finish(outcome))).at(expr.span)
    }

    /// A part of a function that uses none of its variables is worked out once or twice, and not at every call.
    #[inline(never)]
    fn constant_value(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        let constants = &self.script.constants;
        if let Some(Some(known)) = constants.borrow().get(&expr.facts.id) {
            return Ok(known.clone());
        }
        let before = self.fuel().spent();
        let value = self.take_steps(expr, scope)?;
        // Most are met only once. A lazy sequence could hold on to any amount of memory.
        let kept = (value.is_normal() || matches!(value, Value::Set(_))).then(|| value.clone());
        let is_worth_keeping =
            self.fuel().spent() - before >= COSTLY || constants.borrow().contains_key(&expr.facts.id);
        constants.borrow_mut().insert(expr.facts.id, kept.filter(|_| is_worth_keeping));
        Ok(value)
    }

    #[inline]
    pub(super) fn finish(&self, outcome: Outcome) -> Result<Value> {
        match outcome {
            Outcome::Value(value) if !matches!(value, Value::Delayed(_)) => Ok(value),
            unfinished => self.go_on(unfinished),
        }
    }

    fn go_on(&self, mut outcome: Outcome) -> Result<Value> {
        loop {
            outcome = match outcome {
                Outcome::Value(value @ Value::Delayed(_)) => return self.force(&value).cloned(),
                Outcome::Value(value) => return Ok(value),
                Outcome::Continue(expr, scope) => self.step(&expr, &scope).at(expr.span)?,
            }
        }
    }

    /// The value of an expression that may never be needed.
    pub(super) fn delay(&self, expr: &Rc<Expr>, scope: &Scope) -> Value {
        // Doing sums at once keeps a counter from becoming a chain of delayed additions.
        let sum = || match &expr.kind {
            ExprKind::Binary(operator, left, right) => {
                match (self.at_hand(left, scope)?, self.at_hand(right, scope)?) {
                    (Value::Int(a), Value::Int(b)) => arithmetic(*operator, a, b).map(Value::Int),
                    _ => None,
                }
            }
            _ => None,
        };
        let known = self.at_hand(expr, scope).or_else(sum);
        known.unwrap_or_else(|| Value::delayed(Work::Evaluate(expr.clone(), scope.clone())))
    }

    /// The value of a literal, a constructor or a variable, which takes no work to find.
    fn at_hand(&self, expr: &Expr, scope: &Scope) -> Option<Value> {
        match &expr.kind {
            ExprKind::Literal(written) => Some(literal(written)),
            ExprKind::Name(Reference::Constructor(symbol)) => Some(self.constructor(*symbol)),
            ExprKind::Name(Reference::Local(symbol)) => match scope.find(*symbol)? {
                Binding::Variable(value) => Some(value.current().clone()),
                Binding::Defined(..) => None,
            },
            _ => None,
        }
    }

    pub fn evaluate_truth(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<bool> {
        self.truth(&*self.operand(expr, scope)?).at(expr.span)
    }

    pub(super) fn evaluate_integer(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<i64> {
        self.integer(&*self.operand(expr, scope)?).at(expr.span)
    }

    pub(super) fn evaluate_set(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Set> {
        self.set(&*self.operand(expr, scope)?).cloned().at(expr.span)
    }

    fn step(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Outcome> {
        self.fuel().spend(1)?;
        let value = match &expr.kind {
            ExprKind::Apply { function, arguments } => return self.application(expr, function, arguments, scope),
            ExprKind::Let { definitions, body } => {
                return Ok(Outcome::Continue(body.clone(), scope.with_definitions(definitions)));
            }
            ExprKind::If { condition, then, otherwise } => {
                let branch = if self.evaluate_truth(condition, scope)? { then } else { otherwise };
                return Ok(Outcome::Continue(branch.clone(), scope.clone()));
            }
            ExprKind::Literal(written) => Ok(literal(written)),
            ExprKind::Name(reference) => self.lookup(*reference, expr, scope),
            ExprKind::Lambda { .. } => Ok(self.lambda(expr, scope)),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, scope),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, scope),
            ExprKind::Concat(parts) => self.concatenation(parts, scope),
            ExprKind::Dot(parts) => self.dot_expression(expr, parts, scope),
            ExprKind::Tuple(parts) => Ok(Value::Tuple(parts.iter().map(|part| self.delay(part, scope)).collect())),
            ExprKind::Collection { kind, items, statements } => self.collection(expr, *kind, items, statements, scope),
            ExprKind::Map(entries) => self.map_literal(entries, scope),
            ExprKind::Prefix { .. } => self.prefix(expr, scope).map(Value::Process),
            ExprKind::Guard { condition, then } => self.guard(expr, condition, then, scope).map(Value::Process),
            ExprKind::Hide { process, events } => self.hide(process, events, scope).map(Value::Process),
            ExprKind::Project { process, events } => self.project(process, events, scope).map(Value::Process),
            ExprKind::Rename { process, pairs } => self.rename(expr, process, pairs, scope).map(Value::Process),
            ExprKind::Compose { operator, processes } => {
                self.compose(expr, operator, processes, scope).map(Value::Process)
            }
            ExprKind::Replicate { operator, statements, body } => {
                self.replicate(expr, operator, statements, body, scope).map(Value::Process)
            }
        };
        value.map(Outcome::Value)
    }

    fn map_literal(&self, entries: &[(Rc<Expr>, Rc<Expr>)], scope: &Scope) -> Result<Value> {
        let entry =
            |(key, value): &(_, _)| Ok((self.evaluate_normal(key, scope)?, self.evaluate_normal(value, scope)?));
        Ok(Value::Map(Map::of(entries.iter().map(entry).collect::<Result<Vec<_>>>()?)))
    }

    fn unary(&self, operator: Unary, operand: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        match operator {
            Unary::Not => Ok(Value::Bool(!self.evaluate_truth(operand, scope)?)),
            Unary::Negate => checked(Binary::Subtract, 0, self.evaluate_integer(operand, scope)?),
            Unary::Length => self.length(&self.evaluate(operand, scope)?),
        }
    }

    fn binary(&self, operator: Binary, left: &Rc<Expr>, right: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        let truth = match operator {
            Binary::And => self.evaluate_truth(left, scope)? && self.evaluate_truth(right, scope)?,
            Binary::Or => self.evaluate_truth(left, scope)? || self.evaluate_truth(right, scope)?,
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Modulo => {
                return checked(operator, self.evaluate_integer(left, scope)?, self.evaluate_integer(right, scope)?);
            }
            _ => self.compare(operator, &*self.operand(left, scope)?, &*self.operand(right, scope)?)?,
        };
        Ok(Value::Bool(truth))
    }
}

#[inline]
pub(super) fn literal(literal: &Literal) -> Value {
    match literal {
        Literal::Int(number) => Value::Int(*number),
        Literal::Bool(truth) => Value::Bool(*truth),
        Literal::Char(character) => Value::Char(*character),
        Literal::String(text) => Value::string(text),
    }
}

/// Division rounds down, so a remainder has the sign of the divisor. `None` if there is no result.
#[inline]
pub(super) fn arithmetic(operator: Binary, a: i64, b: i64) -> Option<i64> {
    let rounded_up = || a.checked_rem(b).map(|remainder| remainder != 0 && (remainder < 0) != (b < 0));
    match operator {
        Binary::Add => a.checked_add(b),
        Binary::Subtract => a.checked_sub(b),
        Binary::Multiply => a.checked_mul(b),
        Binary::Divide => rounded_up().map(|up| a / b - i64::from(up)),
        Binary::Modulo => rounded_up().map(|up| a % b + if up { b } else { 0 }),
        _ => None,
    }
}

pub(super) fn checked(operator: Binary, a: i64, b: i64) -> Result<Value> {
    match arithmetic(operator, a, b) {
        Some(number) => Ok(Value::Int(number)),
        None if b == 0 => fault(format!("this divides {a} by zero")),
        None => fault(format!("this arithmetic on {a} and {b} overflows: integers have 64 bits")),
    }
}
