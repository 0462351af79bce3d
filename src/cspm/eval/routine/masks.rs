//! Small sets as bits, so that the union, intersection or difference of two is known if any others have given the same.
//!
//! A process over sets has far more pairs of them than it has sets.

use std::mem::{Discriminant, discriminant};

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cspm::eval::words::{Word, Words, position};
use crate::cspm::names::Builtin;
use crate::cspm::value::{Shape, Type, Value};

/// A bit for each member, by its position in a *family*: the first 64 values of one kind that have been met.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask {
    family: u32,
    bits: u64,
}

const EMPTY: Mask = Mask { family: 0, bits: 0 };

type Kind = (Discriminant<Value>, Option<Type>);

#[derive(Clone, Copy)]
enum Entry {
    Unknown,
    Unmasked,
    Masked(Mask),
}

#[derive(Default)]
pub struct Masks {
    families: IndexMap<Kind, IndexSet<Value, FxBuildHasher>, FxBuildHasher>,
    /// By the position of a word.
    entries: Vec<Entry>,
    results: FxHashMap<Mask, Word>,
}

impl Masks {
    /// The mask of what a function makes of some words, if it gives a set and they are two with masks of one family.
    #[inline]
    pub fn combine(&mut self, words: &Words, function: Builtin, [a, b]: [Word; 2]) -> Option<Mask> {
        if !matches!(function, Builtin::Union | Builtin::Inter | Builtin::Diff) {
            return None;
        }
        let (a, b) = (self.of(words, a)?, self.of(words, b)?);
        let family = if a == EMPTY { b.family } else { (b == EMPTY || a.family == b.family).then_some(a.family)? };
        let bits = match function {
            Builtin::Union => a.bits | b.bits,
            Builtin::Inter => a.bits & b.bits,
            _ => a.bits & !b.bits,
        };
        Some(Mask { family, bits })
    }

    #[inline]
    pub fn result(&self, mask: Mask) -> Option<Word> {
        self.results.get(&mask).copied()
    }

    pub fn remember(&mut self, mask: Mask, result: Word) {
        self.results.insert(mask, result);
    }

    #[inline]
    fn of(&mut self, words: &Words, word: Word) -> Option<Mask> {
        let position = position(word)?;
        match self.entries.get(position) {
            Some(&Entry::Masked(mask)) => Some(mask),
            Some(Entry::Unmasked) => None,
            _ => {
                let mask = self.make(&words.value(word));
                self.entries.resize(self.entries.len().max(position + 1), Entry::Unknown);
                self.entries[position] = mask.map_or(Entry::Unmasked, Entry::Masked);
                mask
            }
        }
    }

    fn make(&mut self, set: &Value) -> Option<Mask> {
        const BITS: usize = u64::BITS as usize;
        let Value::Set(set) = set else { return None };
        let Shape::Listed(members) = set.shape() else { return None };
        if members.len() > BITS {
            return None;
        }
        let Some(first) = members.first().map(|first| &first.atoms()[0]) else { return Some(EMPTY) };
        let datatype = if let Value::Constructor(constructor) = first { Some(constructor.yields) } else { None };
        let entry = self.families.entry((discriminant(first), datatype));
        let (family, values, mut bits) = (entry.index() as u32, entry.or_default(), 0);
        for member in members.iter() {
            let known = values.get_index_of(member);
            bits |= 1 << known.or_else(|| (values.len() < BITS).then(|| values.insert_full(member.clone()).0))?;
        }
        Some(Mask { family, bits })
    }
}
