//! The constants of a script's datatypes, as symmetry reduction sees them.

mod likeness;
mod outline;

use std::rc::Rc;

pub use self::likeness::Mentions;
use super::{Evaluator, Locate, Script, fault};
use crate::cspm::names::{Expr, Symbol};
use crate::cspm::syntax::one_line;
use crate::cspm::value::{Scope, Type, Value};
use crate::process::{Constant, ConstantSet, Constants, Key, Likeness, Outline, Process, Store};
use crate::source::Result;

impl Constants for Script {
    fn outline(&self, store: &mut Store, key: Key) -> Result<Outline> {
        self.evaluator(store).outline_key(key, &mut |_| {})
    }

    fn likeness(&self, store: &mut Store, terms: &[Process]) -> Result<Likeness> {
        self.evaluator(store).likeness(terms)
    }
}

fn constant(symbol: Symbol) -> Constant {
    Constant(symbol.index() as u32)
}

impl Evaluator<'_> {
    /// One of the sets after `:[symmetry reduce]:`.
    pub fn constant_set(&self, expr: &Rc<Expr>) -> Result<ConstantSet> {
        let set = self.evaluate_set(expr, &Scope::default())?;
        let member = |member: &Value| match member {
            Value::Constructor(it) if it.yields != Type::Events => Ok((constant(it.symbol), it.name.clone())),
            _ => fault(format!("symmetry is among a datatype's plain constants, and {} is none", self.quote(member))),
        };
        let constants = self.members(&set).and_then(|members| members.iter().map(member).collect()).at(expr.span)?;
        Ok(ConstantSet { name: one_line(&self.script.sources.text(expr.span)).into(), constants })
    }
}
