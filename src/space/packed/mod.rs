//! States as strings of bits, and the set that stores them exactly.
//!
//! A state is a slice of words, and a list of states is those slices end to end.

mod layout;
#[cfg_attr(not(target_family = "wasm"), expect(unsafe_code, reason = "it maps and releases memory"))]
mod pages;
mod recent;
mod set;

use std::cmp::Ordering;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

pub use layout::{Demand, Field, Layout};
pub use recent::Recent;
pub use set::{Slots, StateSet};

/// The number of words in a state. Inner loops are generic over it, so that narrow states compile to plain integers.
pub trait Width: Copy {
    fn words(self) -> usize;
}

/// A width that is known at compile time.
#[derive(Clone, Copy)]
pub struct Words<const N: usize>;

impl<const N: usize> Width for Words<N> {
    #[inline(always)]
    fn words(self) -> usize {
        N
    }
}

impl Width for usize {
    #[inline(always)]
    fn words(self) -> usize {
        self
    }
}

/// Evaluates an expression with the [`Width`] of so many words, which is a constant if it is small.
macro_rules! with_width {
    ($words:expr, |$width:ident| $body:expr) => {
        match $words {
            1 => {
                let $width = $crate::space::packed::Words::<1>;
                $body
            }
            2 => {
                let $width = $crate::space::packed::Words::<2>;
                $body
            }
            $width => $body,
        }
    };
}
pub(crate) use with_width;

/// Its high bits are the best mixed.
#[inline(always)]
pub fn hash(state: &[u64]) -> u64 {
    let mut hash = 0;
    for word in state {
        let (low, high) = product(hash ^ word, 0x9e37_79b9_7f4a_7c15);
        hash = (high ^ low).wrapping_mul(0xd6e8_feb8_6659_fd93);
    }
    hash
}

/// Its low and its high word. WebAssembly has no instruction for it, and would make a slow call.
#[inline(always)]
fn product(left: u64, right: u64) -> (u64, u64) {
    if cfg!(target_family = "wasm") { product_by_halves(left, right) } else { left.carrying_mul(right, 0) }
}

#[inline(always)]
fn product_by_halves(left: u64, right: u64) -> (u64, u64) {
    const LOW: u64 = u32::MAX as u64;
    let first = (left >> 32) * (right & LOW) + (((left & LOW) * (right & LOW)) >> 32);
    let second = (left & LOW) * (right >> 32) + (first & LOW);
    (left.wrapping_mul(right), (left >> 32) * (right >> 32) + (first >> 32) + (second >> 32))
}

/// True of one state in 256, whatever the order in which they come.
pub fn is_sampled(state: &[u64]) -> bool {
    hash(state) >> 56 == 0
}

/// The order that settles every choice between states, so that no result depends on which thread came first.
pub fn canonical_order(left: &[u64], right: &[u64]) -> Ordering {
    left.iter().rev().cmp(right.iter().rev())
}

pub fn least<'a>(states: impl Iterator<Item = &'a [u64]>) -> Option<&'a [u64]> {
    states.min_by(|left, right| canonical_order(left, right))
}

/// States numbered in the order in which they were added, for searches on one thread that need to refer to them.
pub struct Numbered {
    words: usize,
    states: Vec<u64>,
    numbers: HashTable<u32>,
    /// A short cut for states that are small numbers themselves, as those of a lone component are.
    direct: Vec<Option<std::num::NonZeroU32>>,
}

impl Numbered {
    pub fn new(words: usize) -> Numbered {
        Numbered { words, states: Vec::new(), numbers: HashTable::new(), direct: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.numbers.len()
    }

    pub fn state(&self, number: u32) -> &[u64] {
        &self.states[number as usize * self.words..][..self.words]
    }

    pub fn find(&self, state: &[u64]) -> Option<u32> {
        self.numbers.find(FxBuildHasher.hash_one(state), |&number| self.state(number) == state).copied()
    }

    /// The number of `state`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, state: &[u64]) -> u32 {
        let &[word] = state else { return self.number_by_hash(state) };
        let word = word ^ layout::PRESENT;
        if word > 2 * self.count() as u64 {
            return self.number_by_hash(state);
        }
        self.direct.resize(self.direct.len().max(word as usize + 1), None);
        self.direct[word as usize].map(u32::from).unwrap_or_else(|| {
            let number = self.number_by_hash(state);
            self.direct[word as usize] = number.try_into().ok();
            number
        })
    }

    fn number_by_hash(&mut self, state: &[u64]) -> u32 {
        self.find(state).unwrap_or_else(|| {
            let Numbered { words, states, numbers, .. } = self;
            let number = numbers.len() as u32;
            states.extend_from_slice(state);
            let hash = |&number: &u32| FxBuildHasher.hash_one(&states[number as usize * *words..][..*words]);
            numbers.insert_unique(hash(&number), number, hash);
            number
        })
    }

    /// The same states under the same numbers, in another layout.
    pub fn repacked(&self, from: &Layout, to: &Layout) -> Numbered {
        let mut repacked = Numbered::new(to.words());
        for state in to.repack(from, &self.states).chunks_exact(to.words()) {
            repacked.number(state);
        }
        repacked
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_product_by_halves_is_the_whole_product() {
        let mut dice = fastrand::Rng::with_seed(1);
        for (left, right) in (0..1000).map(|_| (dice.u64(..), dice.u64(..))).chain([(u64::MAX, u64::MAX)]) {
            assert_eq!(super::product_by_halves(left, right), left.carrying_mul(right, 0));
        }
    }
}
