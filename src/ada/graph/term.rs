//! The expressions of a graph. Whatever is constant is worked out as they are built.

use std::rc::Rc;

use itertools::Itertools;

use super::bounds::Values;
use crate::net::model::{Binary, Bindings, Expr, Unary, Value, Var};
use crate::source::deeper;

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Value(Value),
    Var(Var),
    /// Only bounds on real numbers are modelled.
    Real(f64),
    Unknown(Rc<Unknown>),
    Apply(Operator, Rc<[Term]>),
}

/// A value that is not modelled.
#[derive(Debug, PartialEq)]
pub struct Unknown {
    /// "a real number"
    pub what: String,
    pub values: Values,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    List,
    Unary(Unary),
    Binary(Binary),
    /// A condition and two branches.
    If,
    /// A list, a position and the new item.
    Update,
    /// Whether an integer fits in 64 bits. The net cannot go on where one does not.
    Fits,
    /// Arithmetic on real numbers, with the most that rounding to a fixed-point type can change the result.
    Real(Binary, f64),
    /// The nearest integer, and of two the one further from zero.
    Round,
    /// One of the integers next to a real number.
    Whole,
}

pub const TRUE: Term = Term::Value(Value::Bool(true));
pub const FALSE: Term = Term::Value(Value::Bool(false));

/// Stands in a token for a value that is not modelled, or that cannot matter.
pub const BLANK: Term = Term::Value(Value::Int(0));

/// What a variable holds before it is given a value.
pub fn undefined() -> Value {
    Value::atom("undefined")
}

impl Term {
    pub fn int(number: i64) -> Term {
        Term::Value(Value::Int(number))
    }

    pub fn bool(truth: bool) -> Term {
        Term::Value(Value::Bool(truth))
    }

    pub fn atom(name: &str) -> Term {
        Term::Value(Value::atom(name))
    }

    pub fn unknown(what: &str, values: Values) -> Term {
        Term::Unknown(Unknown { what: what.to_owned(), values }.into())
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self {
            Term::Value(Value::Int(number)) => Some(*number),
            _ => None,
        }
    }

    /// Whether it costs nothing to repeat, and is the same each time.
    pub fn is_simple(&self) -> bool {
        matches!(self, Term::Value(_) | Term::Var(_) | Term::Real(_))
    }

    /// Whether it has at most so many parts.
    pub fn is_within(&self, parts: usize) -> bool {
        let (mut left, mut pending) = (parts, vec![self]);
        while let Some(term) = pending.pop() {
            let Some(fewer) = left.checked_sub(term.operands().len()) else { return false };
            left = fewer;
            pending.extend(term.operands());
        }
        true
    }

    pub fn operands(&self) -> &[Term] {
        match self {
            Term::Apply(_, operands) => operands,
            _ => &[],
        }
    }

    pub fn applies(&self, operator: Operator) -> bool {
        matches!(self, Term::Apply(own, operands) if *own == operator || deeper(|| operands.iter().any(|it| it.applies(operator))))
    }

    pub fn each_leaf(&self, visit: &mut impl FnMut(&Term)) {
        match self {
            Term::Apply(_, operands) => deeper(|| operands.iter().for_each(|operand| operand.each_leaf(visit))),
            leaf => visit(leaf),
        }
    }

    pub fn each_variable(&self, visit: &mut impl FnMut(Var)) {
        self.each_leaf(&mut |leaf| {
            if let Term::Var(variable) = leaf {
                visit(*variable);
            }
        });
    }

    /// Replaces the variables, and simplifies.
    pub fn substitute(&self, new: &mut impl FnMut(Var) -> Term) -> Term {
        match self {
            Term::Var(variable) => new(*variable),
            Term::Apply(operator, operands) => {
                deeper(|| apply(*operator, operands.iter().map(|operand| operand.substitute(new)).collect_vec()))
            }
            leaf => leaf.clone(),
        }
    }

    /// The net's expression for a term in which everything is modelled.
    pub fn to_expr(&self) -> Expr {
        match self {
            Term::Value(value) => Expr::Value(value.clone()),
            Term::Var(variable) => Expr::Var(*variable),
            Term::Apply(operator, operands) if let Some(expr) = deeper(|| operator.to_expr(operands)) => expr,
            _ => unreachable!("what is not modelled is erased before the net is made"),
        }
    }
}

impl Operator {
    pub fn is_modelled(self) -> bool {
        !matches!(self, Operator::Real(..) | Operator::Round | Operator::Whole)
    }

    fn to_expr(self, operands: &[Term]) -> Option<Expr> {
        let operand = |at: usize| operands[at].to_expr();
        Some(match self {
            Operator::List => Expr::List(operands.iter().map(Term::to_expr).collect()),
            Operator::Unary(operator) => Expr::unary(operator, operand(0)),
            Operator::Binary(operator) => Expr::binary(operator, operand(0), operand(1)),
            Operator::If => Expr::conditional(operand(0), operand(1), operand(2)),
            Operator::Update => Expr::update(operand(0), operand(1), operand(2)),
            Operator::Fits => Expr::binary(Binary::LessOrEqual, operand(0), Expr::int(i64::MAX)),
            Operator::Real(..) | Operator::Round | Operator::Whole => return None,
        })
    }

    /// The result for constants, unless there is none.
    pub fn evaluate(self, operands: &[Term]) -> Option<Value> {
        operands.iter().all(|operand| matches!(operand, Term::Value(_))).then_some(())?;
        self.to_expr(operands)?.evaluate(&Bindings::default()).ok()
    }
}

/// A term that would fail is left to fail if it is ever reached.
pub fn apply(operator: Operator, operands: impl Into<Rc<[Term]>>) -> Term {
    let operands = operands.into();
    let decided = match (operator, &*operands) {
        _ if let Some(value) = operator.evaluate(&operands) => Some(Term::Value(value)),
        (Operator::If, [Term::Value(Value::Bool(condition)), then, otherwise]) => {
            Some(if *condition { then } else { otherwise }.clone())
        }
        (
            Operator::Binary(operator @ (Binary::And | Binary::Or)),
            [known @ Term::Value(Value::Bool(truth)), other] | [other, known @ Term::Value(Value::Bool(truth))],
        ) => Some(if *truth == (operator == Binary::And) { other } else { known }.clone()),
        (Operator::Binary(Binary::Select), [Term::Apply(Operator::List, items), Term::Value(Value::Int(at))]) => {
            items.get(*at as usize).cloned()
        }
        (Operator::Binary(Binary::Subtract), [number, Term::Value(Value::Int(0))]) => Some(number.clone()),
        (Operator::Unary(Unary::Not), [Term::Apply(Operator::Unary(Unary::Not), inner)]) => Some(inner[0].clone()),
        (Operator::Round, [Term::Real(real)]) if real.abs() < 1e15 => Some(Term::int(real.round() as i64)),
        _ => None,
    };
    decided.unwrap_or(Term::Apply(operator, operands))
}

pub fn unary(operator: Unary, operand: Term) -> Term {
    apply(Operator::Unary(operator), [operand])
}

pub fn binary(operator: Binary, left: Term, right: Term) -> Term {
    apply(Operator::Binary(operator), [left, right])
}

pub fn conditional(condition: Term, then: Term, otherwise: Term) -> Term {
    apply(Operator::If, [condition, then, otherwise])
}

pub fn list(items: impl IntoIterator<Item = Term>) -> Term {
    apply(Operator::List, items.into_iter().collect_vec())
}

pub fn select(list: Term, position: Term) -> Term {
    binary(Binary::Select, list, position)
}

pub fn add(left: Term, right: Term) -> Term {
    binary(Binary::Add, left, right)
}

pub fn subtract(left: Term, right: Term) -> Term {
    binary(Binary::Subtract, left, right)
}

pub fn not(condition: Term) -> Term {
    unary(Unary::Not, condition)
}

pub fn equal(left: Term, right: Term) -> Term {
    binary(Binary::Equal, left, right)
}

pub fn unequal(left: Term, right: Term) -> Term {
    binary(Binary::NotEqual, left, right)
}

pub fn at_most(left: Term, right: Term) -> Term {
    binary(Binary::LessOrEqual, left, right)
}

pub fn all(conditions: impl IntoIterator<Item = Term>) -> Term {
    conditions.into_iter().tree_reduce(|left, right| binary(Binary::And, left, right)).unwrap_or(TRUE)
}

pub fn any(conditions: impl IntoIterator<Item = Term>) -> Term {
    conditions.into_iter().tree_reduce(|left, right| binary(Binary::Or, left, right)).unwrap_or(FALSE)
}
