//! Numbers for calls with their arguments, at about 16 bytes each.

use std::hash::Hasher;
use std::hint::{black_box, select_unpredictable};

use rustc_hash::FxHasher;
use smallvec::SmallVec;

use crate::host::Budget;
use crate::source::Result;

/// Gives dense numbers, in order of first appearance, to rows that each have a *head* and some words.
pub struct Rows {
    keys: Vec<Key>,
    /// The head, the length and the words of each row that does not fit in its key.
    spilt: Vec<u32>,
    /// An open-addressed table, whose size is a power of two. The bits of a slot that could index it hold one more than
    /// the number of a row, and the others are those of the row's hash.
    slots: Vec<u32>,
}

/// Rows to be numbered together, so that the processor can wait for all their memory at once.
#[derive(Default)]
pub struct Batch {
    /// Those of the finished rows, and then those of the next.
    words: Vec<u32>,
    rows: Vec<Sought>,
    finished: usize,
}

#[derive(Clone, Copy)]
struct Sought {
    head: u32,
    length: u32,
    /// [`Key::UNPACKED`] if it does not fit.
    key: Key,
    hash: u64,
}

/// From the lowest bit: the length in 4 bits, the head in 12, and the words, which share the other 48 equally. A row
/// that does not fit has all ones for its length, and then its position in [`Rows::spilt`].
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key(u64);

const LENGTH_BITS: u32 = 4;
const HEAD_BITS: u32 = 12;
const SPILT: u64 = (1 << LENGTH_BITS) - 1;
/// The bits for each word, by the length of the row.
const WORD_BITS: [u8; SPILT as usize] = [0, 32, 24, 16, 12, 9, 8, 6, 6, 5, 4, 4, 4, 3, 3];

impl Key {
    const UNPACKED: Key = Key(SPILT);

    #[inline]
    fn packed(head: u32, words: &[u32]) -> Option<Key> {
        let bits = *WORD_BITS.get(words.len())?;
        let (mut packed, mut all) = (0, 0);
        for &word in words.iter().rev() {
            (packed, all) = (packed << bits | u64::from(word), all | u64::from(word));
        }
        let key = (packed << HEAD_BITS | u64::from(head)) << LENGTH_BITS | words.len() as u64;
        (all >> bits == 0 && head >> HEAD_BITS == 0).then_some(Key(key))
    }

    #[inline]
    fn spilt_row(self, spilt: &[u32]) -> Option<(u32, &[u32])> {
        let row = (self.0 & SPILT == SPILT).then(|| &spilt[(self.0 >> LENGTH_BITS) as usize..])?;
        Some((row[0], &row[2..][..row[1] as usize]))
    }

    #[inline]
    fn hash(self) -> u64 {
        let product = u128::from(self.0 ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        (product >> 64) as u64 ^ product as u64
    }
}

fn hash_row(head: u32, words: &[u32]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u32(head);
    words.iter().for_each(|&word| hasher.write_u32(word));
    Key(hasher.finish()).hash()
}

impl Sought {
    #[inline(always)]
    fn new(head: u32, words: &[u32]) -> Sought {
        let (key, hash) = match Key::packed(head, words) {
            Some(key) => (key, key.hash()),
            None => (Key::UNPACKED, hash_row(head, words)),
        };
        Sought { head, length: words.len() as u32, key, hash }
    }
}

impl Batch {
    #[inline]
    pub fn add_word(&mut self, word: u32) {
        self.words.push(word);
    }

    /// Makes a row of the words that have been added since the last.
    #[inline]
    pub fn finish_row(&mut self, head: u32) {
        self.rows.push(Sought::new(head, &self.words[self.finished..]));
        self.finished = self.words.len();
    }

    pub fn abandon_row(&mut self) {
        self.words.truncate(self.finished);
    }

    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
        self.rows.clear();
        self.finished = 0;
    }
}

impl Default for Rows {
    fn default() -> Rows {
        Rows { keys: Vec::new(), spilt: Vec::new(), slots: vec![0; 16] }
    }
}

/// The slots to look in for a hash, in order.
#[inline(always)]
fn probes(hash: u64, slots: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some((hash >> 32) as usize & (slots - 1)), move |at| Some((at + 1) & (slots - 1)))
}

impl Rows {
    #[inline]
    pub fn count(&self) -> usize {
        self.keys.len()
    }

    /// The number of a row, which is [`Rows::count`] if it is new.
    #[inline]
    pub fn number(&mut self, head: u32, words: &[u32]) -> u32 {
        self.seek(Sought::new(head, words), words)
    }

    /// Gives `each` the number of every row of a batch, and whether it is new.
    #[inline]
    pub fn number_all(&mut self, batch: &Batch, mut each: impl FnMut(u32, bool)) {
        let mask = self.slots.len() - 1;
        let mut touched = 0;
        for row in &batch.rows {
            let slot = self.slots[(row.hash >> 32) as usize & mask];
            // The key of some other row would only be one more thing to wait for.
            let slot = select_unpredictable((slot ^ row.hash as u32) as usize & !mask == 0, slot as usize & mask, 1);
            let key = self.keys.get(slot.wrapping_sub(1)).map_or(0, |key| key.0);
            touched ^= if row.key == Key::UNPACKED {
                self.spilt.get((key >> LENGTH_BITS) as usize).map_or(0, |&word| word.into())
            } else {
                key
            };
        }
        black_box(touched);
        let mut words = &batch.words[..];
        for &row in &batch.rows {
            let (own, rest) = words.split_at(row.length as usize);
            let (count, number) = (self.count(), self.seek(row, own));
            each(number, number as usize == count);
            words = rest;
        }
    }

    #[inline(always)]
    fn seek(&mut self, row: Sought, words: &[u32]) -> u32 {
        let mask = (self.slots.len() - 1) as u32;
        for at in probes(row.hash, self.slots.len()) {
            let slot = self.slots[at];
            if slot == 0 {
                return self.add(at, row, words);
            }
            if (slot ^ row.hash as u32) & !mask == 0 {
                let (number, is_packed) = ((slot & mask) - 1, row.key != Key::UNPACKED);
                let key = self.keys[number as usize];
                if if is_packed { key == row.key } else { key.spilt_row(&self.spilt) == Some((row.head, words)) } {
                    return number;
                }
            }
        }
        unreachable!("the table is never full")
    }

    fn add(&mut self, at: usize, row: Sought, words: &[u32]) -> u32 {
        if row.key == Key::UNPACKED {
            self.keys.push(Key((self.spilt.len() as u64) << LENGTH_BITS | SPILT));
            self.spilt.extend([row.head, row.length].iter().chain(words));
        } else {
            self.keys.push(row.key);
        }
        self.slots[at] = row.hash as u32 & !(self.slots.len() - 1) as u32 | self.count() as u32;
        if self.count() > self.slots.len() / 4 * 3 {
            let Ok(()) = self.grow::<std::convert::Infallible>(|| Ok(()));
        }
        self.count() as u32 - 1
    }

    /// Grows the table under the budget if it soon has to. Call it often.
    #[inline]
    pub fn make_room(&mut self, budget: &Budget) -> Result<()> {
        if self.count() <= self.slots.len() / 8 * 5 {
            return Ok(());
        }
        budget.reserve(2 * size_of_val(&self.slots[..]))?;
        self.grow(|| budget.proceed())
    }

    #[cold]
    fn grow<E>(&mut self, proceed: impl Fn() -> Result<(), E>) -> Result<(), E> {
        let mut slots = vec![0; 2 * self.slots.len()];
        for (count, key) in (1..).zip(&self.keys) {
            if count % 1024 == 0 {
                proceed()?;
            }
            let hash = key.spilt_row(&self.spilt).map_or(key.hash(), |(head, words)| hash_row(head, words));
            let at = probes(hash, slots.len()).find(|&at| slots[at] == 0).expect("the table is never full");
            slots[at] = hash as u32 & !(slots.len() - 1) as u32 | count;
        }
        self.slots = slots;
        Ok(())
    }

    #[inline]
    pub fn head(&self, number: u32) -> u32 {
        let key = self.keys[number as usize];
        key.spilt_row(&self.spilt).map_or((key.0 >> LENGTH_BITS) as u32 % (1 << HEAD_BITS), |row| row.0)
    }

    #[inline]
    pub fn words(&self, number: u32) -> SmallVec<[u32; 16]> {
        let key = self.keys[number as usize];
        if let Some((_, words)) = key.spilt_row(&self.spilt) {
            return SmallVec::from_slice(words);
        }
        let (length, packed) = ((key.0 & SPILT) as usize, key.0 >> (LENGTH_BITS + HEAD_BITS));
        let (bits, mut words) = (usize::from(WORD_BITS[length]), [0; 16]);
        for (position, word) in words[..length].iter_mut().enumerate() {
            *word = ((packed >> (position * bits)) % (1 << bits)) as u32;
        }
        SmallVec::from_buf_and_len(words, length)
    }
}

#[cfg(test)]
mod tests {
    use indexmap::IndexSet;

    use super::{Batch, Rows};

    #[test]
    fn rows_are_numbered_as_a_plain_table_would_number_them() {
        let rng = &mut fastrand::Rng::with_seed(1);
        let (mut rows, mut plain) = (Rows::default(), IndexSet::new());
        for _ in 0..20_000 {
            let (length, bits) = (rng.usize(..20) >> rng.u32(..4), rng.u32(..32));
            let words: Vec<u32> = (0..length).map(|_| rng.u32(..) >> bits).collect();
            let head = [0, 1, 4095, 4096][rng.usize(..4)];
            let number = rows.number(head, &words);
            assert_eq!((rows.head(number), &rows.words(number)[..]), (head, &words[..]));
            assert_eq!(number as usize, plain.insert_full((head, words)).0);
        }
        assert!(rows.count() < 19_000, "some rows must recur");
        let (mut batch, mut numbers) = (Batch::default(), Vec::new());
        for (head, words) in plain.iter().chain([&(2, vec![7]), &(2, vec![7])]) {
            batch.add_word(5);
            batch.abandon_row();
            words.iter().for_each(|&word| batch.add_word(word));
            batch.finish_row(*head);
        }
        rows.number_all(&batch, |number, is_new| numbers.push((number as usize, is_new)));
        let known = (0..plain.len()).map(|number| (number, false));
        assert!(numbers.into_iter().eq(known.chain([(plain.len(), true), (plain.len(), false)])));
    }
}
