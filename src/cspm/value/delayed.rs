//! Work that is put off until its result is needed, and is then done once.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use super::{Scope, Value};
use crate::cspm::names::Expr;
use crate::source::{Result, deeper};

#[derive(Clone)]
pub enum Work {
    Evaluate(Rc<Expr>, Scope),
    /// One sequence, then another.
    Append(Value, Value),
    /// `concat` of a sequence of sequences.
    Flatten(Value),
    /// `<from..to>` or `<from..>`.
    Count {
        from: i64,
        to: Option<i64>,
    },
    /// The rest of a sequence comprehension, with a cursor for each generator that is under way.
    Comprehend(Rc<Expr>, Vec<Cursor>),
}

/// Where one generator of a sequence comprehension stands.
#[derive(Clone)]
pub struct Cursor {
    pub statement: usize,
    pub scope: Scope,
    pub remaining: Value,
    pub taken: usize,
}

pub struct Thunk {
    work: Cell<Option<Work>>,
    result: OnceCell<Value>,
}

impl Thunk {
    pub fn new(work: Work) -> Thunk {
        Thunk { work: Cell::new(Some(work)), result: OnceCell::new() }
    }

    #[inline]
    pub fn result(&self) -> Option<&Value> {
        self.result.get()
    }

    pub fn into_result(mut self) -> Option<Value> {
        self.result.take()
    }

    /// The result, or `None` if it is asked for while it is being worked out. Failed work can be tried again.
    pub fn force(&self, perform: impl FnOnce(&Work) -> Result<Value>) -> Result<Option<&Value>> {
        let Some(work) = self.work.take() else { return Ok(self.result()) };
        match perform(&work) {
            Ok(value) => Ok(Some(self.result.get_or_init(|| value))),
            Err(error) => {
                self.work.set(Some(work));
                Err(error)
            }
        }
    }
}

impl Drop for Thunk {
    fn drop(&mut self) {
        let contents = (self.work.take(), self.result.take());
        deeper(|| drop(contents));
    }
}

/// The value of a definition, which may turn out to depend on itself.
pub struct Memo<T> {
    result: OnceCell<T>,
    running: Cell<bool>,
}

impl<T> Default for Memo<T> {
    fn default() -> Memo<T> {
        Memo { result: OnceCell::new(), running: Cell::new(false) }
    }
}

impl<T> Memo<T> {
    #[inline]
    pub fn result(&self) -> Option<&T> {
        self.result.get()
    }

    pub fn is_running(&self) -> bool {
        self.running.get()
    }

    /// The result, or `None` if it is asked for while it is being worked out. Failed work can be tried again.
    #[inline]
    pub fn force(&self, compute: impl FnOnce() -> Result<T>) -> Result<Option<&T>> {
        self.result.get().map_or_else(|| self.work_out(compute), |known| Ok(Some(known)))
    }

    #[inline(never)]
    fn work_out(&self, compute: impl FnOnce() -> Result<T>) -> Result<Option<&T>> {
        if self.running.replace(true) {
            return Ok(None);
        }
        let outcome = deeper(compute);
        self.running.set(false);
        outcome.map(|result| Some(self.result.get_or_init(|| result)))
    }
}
