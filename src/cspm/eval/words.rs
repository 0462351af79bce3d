//! Values as 32-bit words, so that the arguments of a call pack into a key and are compared at a glance.

use std::cell::RefCell;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use crate::cspm::value::Value;

/// An even word is twice a natural number. In an odd one, the next bit marks a value that is not
/// [normal](Value::is_normal), and the rest is a position in [`Words`].
pub type Word = u32;

pub const FALSE: Word = 1;
pub const TRUE: Word = 5;

/// The values that have words. They are normal, but for sets, which may be merely described.
pub struct Words(RefCell<IndexSet<Value, FxBuildHasher>>);

impl Default for Words {
    fn default() -> Words {
        Words(RefCell::new([false, true].map(Value::Bool).into_iter().collect()))
    }
}

#[inline]
pub fn truth_word(truth: bool) -> Word {
    if truth { TRUE } else { FALSE }
}

/// The number that a word is, if it is a small one.
#[inline]
pub fn natural(word: Word) -> Option<i64> {
    (word & 1 == 0).then_some(i64::from(word >> 1))
}

/// Where a word that is no small number stands among the others, which are dense.
#[inline]
pub fn position(word: Word) -> Option<usize> {
    (word & 1 == 1).then_some(word as usize >> 2)
}

#[inline]
pub fn is_normal(word: Word) -> bool {
    word & 3 != 3
}

impl Words {
    pub fn word(&self, value: Value) -> Word {
        match value {
            Value::Int(number) => self.of_integer(number),
            Value::Bool(truth) => truth_word(truth),
            value => self.intern(value),
        }
    }

    #[inline]
    pub fn of_integer(&self, number: i64) -> Word {
        if (0..1 << 31).contains(&number) { (number as Word) << 1 } else { self.intern(Value::Int(number)) }
    }

    fn intern(&self, value: Value) -> Word {
        let mark = Word::from(!value.is_normal());
        (self.0.borrow_mut().insert_full(value).0 as Word) << 2 | mark << 1 | 1
    }

    pub fn value(&self, word: Word) -> Value {
        position(word).map_or(Value::Int(i64::from(word >> 1)), |position| self.0.borrow()[position].clone())
    }

    pub fn values(&self, words: &[Word]) -> Vec<Value> {
        words.iter().map(|&word| self.value(word)).collect()
    }
}
