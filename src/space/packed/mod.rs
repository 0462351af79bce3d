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
    count: usize,
    /// One more than the number of each state that was a small number itself when it came, as a lone component's are.
    direct: Vec<u32>,
    /// Those of the others.
    numbers: HashTable<u32>,
}

/// Where a state would be in [`Numbered::direct`].
#[inline]
fn as_number(state: &[u64]) -> Option<usize> {
    if let [word] = state { (word ^ layout::PRESENT).try_into().ok() } else { None }
}

impl Numbered {
    pub fn new(words: usize) -> Numbered {
        Numbered { words, states: Vec::new(), count: 0, direct: Vec::new(), numbers: HashTable::new() }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn state(&self, number: u32) -> &[u64] {
        &self.states[number as usize * self.words..][..self.words]
    }

    #[inline]
    pub fn find(&self, state: &[u64]) -> Option<u32> {
        as_number(state).and_then(|index| self.direct.get(index)?.checked_sub(1)).or_else(|| {
            self.numbers.find(FxBuildHasher.hash_one(state), |&number| self.state(number) == state).copied()
        })
    }

    /// The number of `state`, which is added if it is new.
    #[inline]
    pub fn number(&mut self, state: &[u64]) -> u32 {
        self.find(state).unwrap_or_else(|| self.add(state))
    }

    fn add(&mut self, state: &[u64]) -> u32 {
        let Numbered { words, states, count, direct, numbers } = self;
        let number = *count as u32;
        *count += 1;
        states.extend_from_slice(state);
        if let Some(index) = as_number(state).filter(|&index| index <= 2 * *count) {
            direct.resize(direct.len().max(index + 1), 0);
            direct[index] = number + 1;
        } else {
            let hash = |&number: &u32| FxBuildHasher.hash_one(&states[number as usize * *words..][..*words]);
            numbers.insert_unique(hash(&number), number, hash);
        }
        number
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
    fn states_are_numbered_as_a_plain_table_would_number_them() {
        let mut dice = fastrand::Rng::with_seed(1);
        let (mut numbered, mut plain) = (super::Numbered::new(1), indexmap::IndexSet::new());
        for _ in 0..5000 {
            let state = [dice.u64(..1000) | if dice.u32(..4) > 0 { super::layout::PRESENT } else { 0 }];
            assert_eq!(numbered.find(&state), plain.get_index_of(&state).map(|number| number as u32));
            let number = numbered.number(&state);
            assert_eq!((number as usize, numbered.state(number)), (plain.insert_full(state).0, &state[..]));
        }
        assert_eq!(numbered.count(), plain.len());
    }

    #[test]
    fn a_product_by_halves_is_the_whole_product() {
        let mut dice = fastrand::Rng::with_seed(1);
        for (left, right) in (0..1000).map(|_| (dice.u64(..), dice.u64(..))).chain([(u64::MAX, u64::MAX)]) {
            assert_eq!(super::product_by_halves(left, right), left.carrying_mul(right, 0));
        }
    }
}
