//! Making equal values one allocation, so that comparing them stops at the first pointer.
//!
//! A model of a protocol builds the same few thousand messages millions of times over, and sorts sets of them.

use std::cell::{Cell, RefCell};

use crate::cspm::value::{Value, digest_of};

/// A lighter value is compared at once anyway, and a heavier one would be too much to keep alive.
const WEIGHTS: std::ops::Range<u32> = 4..200;
const FIRST_ENTRIES: usize = 1 << 8;
const MAX_ENTRIES: usize = 1 << 18;

/// The latest values by their hashes. It grows while that pays, and forgets a value that is in another's way.
#[derive(Default)]
pub struct Shared {
    entries: RefCell<Vec<(u32, Option<Value>)>>,
    /// Since it last had the chance to grow.
    hits: Cell<usize>,
    misses: Cell<usize>,
}

impl Shared {
    /// The dotted value with these atoms, if it was shared lately.
    pub fn dotted(&self, atoms: &[Value]) -> Option<Value> {
        let (entries, hash) = (self.entries.borrow(), digest_of(atoms));
        let (known_hash, known) = entries.get(hash as usize & entries.len().wrapping_sub(1))?;
        let known = known.as_ref().filter(|known| *known_hash == hash && known.atoms() == atoms)?;
        self.hits.update(|hits| hits + 1);
        Some(known.clone())
    }

    /// A normal value, or an equal one that was made earlier.
    pub fn share(&self, value: Value) -> Value {
        if !matches!(value, Value::Dot(_) | Value::Tuple(_) | Value::Cons(_)) || !WEIGHTS.contains(&value.weight()) {
            return value;
        }
        let (mut entries, hash) = (self.entries.borrow_mut(), value.digest());
        if self.misses.get() >= entries.len() / 2
            && self.hits.take() >= self.misses.take() / 4
            && entries.len() < MAX_ENTRIES
        {
            let count = FIRST_ENTRIES.max(4 * entries.len());
            for entry in
                std::mem::replace(&mut *entries, vec![(0, None); count]).into_iter().filter(|it| it.1.is_some())
            {
                let position = entry.0 as usize % count;
                entries[position] = entry;
            }
        }
        let position = hash as usize & (entries.len() - 1);
        match &mut entries[position] {
            (known_hash, Some(known)) if *known_hash == hash && *known == value => {
                self.hits.update(|hits| hits + 1);
                known.clone()
            }
            entry => {
                self.misses.update(|misses| misses + 1);
                *entry = (hash, Some(value.clone()));
                value
            }
        }
    }
}
