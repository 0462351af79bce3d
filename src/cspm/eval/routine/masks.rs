//! Small sets as bits, so that the union, intersection or difference of two is known if any others have given the same.
//!
//! A process over sets has far more pairs of them than it has sets.

use std::mem::{Discriminant, discriminant};
use std::num::NonZeroU32;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::cspm::eval::words::{Word, Words, position};
use crate::cspm::names::Builtin;
use crate::cspm::value::{Shape, Type, Value};

/// The low bits number a *family*: the first few values of one kind that have been met. Each of the others stands for
/// one of those.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mask(u64);

const FAMILY_BITS: u32 = 4;
const FAMILY: u64 = (1 << FAMILY_BITS) - 1;
const MEMBERS: usize = (u64::BITS - FAMILY_BITS) as usize;
/// Masks with no member past this one index a table.
const DIRECT_MEMBERS: u32 = 16;

const EMPTY: Mask = Mask(0);
/// These two are of the last family, which is never used.
const UNKNOWN: Mask = Mask(FAMILY);
const NONE: Mask = Mask(u64::MAX);

type Kind = (Discriminant<Value>, Option<Type>);

#[derive(Default)]
pub struct Masks {
    families: IndexMap<Kind, IndexSet<Value, FxBuildHasher>, FxBuildHasher>,
    /// By the position of a word.
    of_words: Vec<Mask>,
    /// By family, and then by members.
    direct_results: [Vec<Option<NonZeroU32>>; 1 << FAMILY_BITS],
    results: FxHashMap<Mask, Word>,
}

impl Mask {
    #[inline]
    fn family(self) -> usize {
        (self.0 & FAMILY) as usize
    }

    #[inline]
    fn direct_index(self) -> Option<usize> {
        (self.0 >> (FAMILY_BITS + DIRECT_MEMBERS) == 0).then_some(self.0 as usize >> FAMILY_BITS)
    }
}

impl Masks {
    /// The mask of what a function makes of some words, if it gives a set and they are two with masks of one family.
    #[inline]
    pub fn combine(&mut self, words: &Words, function: Builtin, [a, b]: [Word; 2]) -> Option<Mask> {
        if !matches!(function, Builtin::Union | Builtin::Inter | Builtin::Diff) {
            return None;
        }
        let (a, b) = (self.of(words, a)?, self.of(words, b)?);
        let bits = match function {
            _ if a.family() != b.family() && a != EMPTY && b != EMPTY => return None,
            Builtin::Union => a.0 | b.0,
            Builtin::Inter => a.0 & b.0,
            _ => a.0 & (!b.0 | FAMILY),
        };
        Some(Mask(bits))
    }

    #[inline]
    pub fn result(&self, mask: Mask) -> Option<Word> {
        match mask.direct_index() {
            Some(index) => self.direct_results[mask.family()].get(index)?.map(Word::from),
            None => self.results.get(&mask).copied(),
        }
    }

    pub fn remember(&mut self, mask: Mask, result: Word) {
        if let Some(index) = mask.direct_index() {
            let results = &mut self.direct_results[mask.family()];
            results.resize(results.len().max(index + 1), None);
            results[index] = NonZeroU32::new(result);
        } else {
            self.results.insert(mask, result);
        }
    }

    #[inline(always)]
    fn of(&mut self, words: &Words, word: Word) -> Option<Mask> {
        let position = position(word)?;
        let mask = match self.of_words.get(position) {
            None | Some(&UNKNOWN) => self.learn(position, &words.value(word)),
            Some(&known) => known,
        };
        (mask != NONE).then_some(mask)
    }

    #[cold]
    fn learn(&mut self, position: usize, set: &Value) -> Mask {
        self.of_words.resize(self.of_words.len().max(position + 1), UNKNOWN);
        self.of_words[position] = self.make(set).unwrap_or(NONE);
        self.of_words[position]
    }

    fn make(&mut self, set: &Value) -> Option<Mask> {
        let Value::Set(set) = set else { return None };
        let Shape::Listed(members) = set.shape() else { return None };
        if members.len() > MEMBERS {
            return None;
        }
        let Some(first) = members.first().map(|first| &first.atoms()[0]) else { return Some(EMPTY) };
        let datatype = if let Value::Constructor(constructor) = first { Some(constructor.yields) } else { None };
        let entry = self.families.entry((discriminant(first), datatype));
        let (family, values, mut bits) = (entry.index() as u64, entry.or_default(), 0);
        for member in members.iter() {
            let known = values.get_index_of(member);
            bits |= 1 << known.or_else(|| (values.len() < MEMBERS).then(|| values.insert_full(member.clone()).0))?;
        }
        (family < FAMILY).then_some(Mask(bits << FAMILY_BITS | family))
    }
}
