//! Large parts of a process that are worked out once for each meaning of the locals that they use.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::cspm::eval::Evaluator;
use crate::cspm::names::{ExprId, Symbol};
use crate::cspm::value::{Parts, Scope};
use crate::source::Result;

/// A prefix with this many branches, or a renaming with this many pairs, is worth remembering.
const LARGE: usize = 16;

/// For each expression that has been large, what it is for the values that it captures.
pub struct Remembered<T>(RefCell<FxHashMap<ExprId, FxHashMap<Parts, T>>>);

impl<T> Default for Remembered<T> {
    fn default() -> Remembered<T> {
        Remembered(RefCell::default())
    }
}

impl<T: Copy> Remembered<T> {
    /// `work` gives the result with its size, and may use only the locals that `free` gives.
    pub fn get_or_make<S: AsRef<[Symbol]>>(
        &self,
        evaluator: &Evaluator,
        (id, free): (ExprId, impl Fn() -> S),
        scope: &Scope,
        work: impl FnOnce() -> Result<(T, usize)>,
    ) -> Result<T> {
        let key = || -> Result<Option<Parts>> {
            let mut values = Vec::new();
            let captured = evaluator.fuel().attempt(|| evaluator.capture(free().as_ref(), scope, &mut values))?;
            Ok(captured.map(|()| values.into()))
        };
        let has_been_large = self.0.borrow().contains_key(&id);
        let known_key = if has_been_large { key()? } else { None };
        if let Some(known) = known_key.as_ref().and_then(|key| self.0.borrow()[&id].get(key).copied()) {
            return Ok(known);
        }
        let (made, size) = work()?;
        if size >= LARGE {
            let key = if has_been_large { known_key } else { key()? };
            self.0.borrow_mut().entry(id).or_default().extend(key.map(|key| (key, made)));
        }
        Ok(made)
    }
}
