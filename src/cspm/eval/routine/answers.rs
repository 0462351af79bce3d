//! The latest answers to one question. It grows while that pays, and forgets an answer that is in another's way.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::cspm::eval::words::Word;

/// Up to this many entries, it grows whether or not any answer has been used again.
const FREE_ENTRIES: usize = 1 << 10;
const MAX_ENTRIES: usize = 1 << 18;
/// It grows further if at least one in this many questions has been a repeat.
const WORTHWHILE: usize = 64;

/// No term, event or value has this number.
const VACANT: u32 = u32::MAX;

#[derive(Default)]
pub struct Answers {
    /// Each entry is an answer, and then the words that it is for. Their number is a power of two.
    entries: RefCell<Vec<u32>>,
    count: Cell<usize>,
    /// Since it last had the chance to grow.
    hits: Cell<usize>,
    misses: Cell<usize>,
}

/// The last word is the one that changes most often, so keys that differ only there are neighbours.
#[inline(always)]
fn start_of(key: &[Word], count: usize) -> usize {
    let Some((&last, others)) = key.split_last() else { return 0 };
    let mix = |hash: u64, word| (hash.rotate_left(29) ^ u64::from(word)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let hash = mix(others.iter().fold(0, |hash, &word| mix(hash, word)), last & !0x3e) >> 40;
    ((hash as usize + (last as usize >> 1) % 32) & count.wrapping_sub(1)) * (key.len() + 1)
}

impl Answers {
    #[inline(always)]
    pub fn get(&self, key: &[Word]) -> Option<u32> {
        let entries = self.entries.borrow();
        let (&answer, words) = entries.get(start_of(key, self.count.get())..)?.split_first()?;
        let is_hit = answer != VACANT && key.iter().zip(words).all(|(own, other)| own == other);
        self.hits.update(|hits| hits.wrapping_add(usize::from(is_hit)));
        is_hit.then_some(answer)
    }

    pub fn insert(&self, key: &[Word], answer: u32) {
        let (mut entries, count) = (self.entries.borrow_mut(), self.count.get());
        let put = |entries: &mut [u32], key: &[Word], answer| {
            let entry = &mut entries[start_of(key, self.count.get())..][..=key.len()];
            entry[0] = answer;
            entry[1..].copy_from_slice(key);
        };
        self.misses.update(|misses| misses + 1);
        if self.misses.get() > count / 2 {
            let (hits, misses) = (self.hits.take(), self.misses.take());
            if count < FREE_ENTRIES || (count < MAX_ENTRIES && hits >= misses / WORTHWHILE) {
                self.count.set(4 * count.max(1));
                let old = std::mem::replace(&mut *entries, vec![VACANT; self.count.get() * (key.len() + 1)]);
                for entry in old.chunks_exact(key.len() + 1).filter(|entry| entry[0] != VACANT) {
                    put(&mut entries, &entry[1..], entry[0]);
                }
            }
        }
        put(&mut entries, key, answer);
    }
}

/// The answers that are not single words: rows of events, and of the words that variables are bound to.
#[derive(Default)]
pub struct Tables {
    /// The length of each table, and then its words. A table is known by its position here.
    words: Vec<u32>,
    positions: HashTable<u32>,
}

#[inline]
fn table_at(words: &[u32], position: u32) -> &[u32] {
    &words[position as usize + 1..][..words[position as usize] as usize]
}

impl Tables {
    /// `None` if there is no room.
    pub fn add(&mut self, table: &[u32]) -> Option<u32> {
        let Tables { words, positions } = self;
        u32::try_from(words.len() + table.len() + 1).ok()?;
        let (next, hash) = (words.len() as u32, |&other: &u32| FxBuildHasher.hash_one(table_at(words, other)));
        let entry = positions.entry(FxBuildHasher.hash_one(table), |&other| table_at(words, other) == table, hash);
        let position = *entry.or_insert(next).get();
        if position == next {
            words.push(table.len() as u32);
            words.extend_from_slice(table);
        }
        Some(position)
    }

    #[inline]
    pub fn get(&self, position: u32) -> &[u32] {
        table_at(&self.words, position)
    }
}
