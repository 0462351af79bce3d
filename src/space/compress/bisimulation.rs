//! Minimisation by bisimulation: blocks of states are split until the states in each have one signature.
//!
//! A round looks only at states whose signatures may have changed, and the largest part of a split block keeps its
//! number. A state therefore moves a logarithmic number of times, even in a long chain.
//!
//! No signature outlives its round. A state that is looked at can reach a block that is new, so it differs from every
//! member of its own block that is not.

use std::cell::OnceCell;
use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::automaton::{Automaton, Edge};
use crate::host::Budget;
use crate::process::Event;
use crate::source::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Equivalence {
    Strong,
    /// Internal steps within a block are not seen, unless they diverge. Every internal step must lead to a lower number
    /// or back to its source, as in an automaton [without τ-loops](Automaton::without_tau_loops).
    Branching,
}

/// Once one in this many of the states looked at has moved, it is cheaper to look at all than to find who is affected.
const MOVED_SHARE: usize = 8;
/// Stands for the block of the target of an internal step from a state to itself.
const DIVERGES: u32 = u32::MAX;

pub fn minimise(automaton: &Automaton, equivalence: Equivalence, budget: &Budget) -> Result<Automaton> {
    let partition = Partition::of(&automaton.edges, equivalence, budget)?;
    // The first member of a block has no inert step, so it has all the block's transitions itself.
    let mut is_met = vec![false; partition.blocks.len()];
    let is_first = |state: u32| !std::mem::replace(&mut is_met[partition.block_of[state as usize] as usize], true);
    Ok(automaton.quotient(&partition.block_of, is_first))
}

/// The class of each state, given the transitions of each. Classes are numbered densely.
pub fn classes(edges: &[Vec<Edge>], equivalence: Equivalence, budget: &Budget) -> Result<Vec<u32>> {
    Ok(Partition::of(edges, equivalence, budget)?.block_of)
}

struct Partition<'a> {
    edges: &'a [Vec<Edge>],
    equivalence: Equivalence,
    /// The members of a block are a range of `order`, and `position` says where each state is in that.
    blocks: Vec<Range<usize>>,
    order: Vec<u32>,
    position: Vec<u32>,
    block_of: Vec<u32>,
    /// Of all transitions, and of the internal ones.
    sources: OnceCell<[Sources; 2]>,
}

/// The sources of the transitions into each state.
struct Sources {
    starts: Vec<usize>,
    sources: Vec<u32>,
}

impl Sources {
    fn of(edges: &[Vec<Edge>], counts: impl Fn(Event) -> bool) -> Sources {
        let targets = |state: usize| edges[state].iter().filter(|edge| counts(edge.0)).map(|edge| edge.1 as usize);
        let mut starts = vec![0; edges.len() + 1];
        (0..edges.len()).flat_map(targets).for_each(|target| starts[target] += 1);
        (1..starts.len()).for_each(|state| starts[state] += starts[state - 1]);
        let mut sources = vec![0; starts[edges.len()]];
        for state in 0..edges.len() {
            for target in targets(state) {
                starts[target] -= 1;
                sources[starts[target]] = state as u32;
            }
        }
        Sources { starts, sources }
    }

    fn into(&self, state: u32) -> &[u32] {
        &self.sources[self.starts[state as usize]..self.starts[state as usize + 1]]
    }
}

/// The states that one round looks at, sorted by their blocks and signatures.
#[derive(Default)]
struct Parts {
    parts: Vec<Part>,
    /// A signature is the events that a state can do, each [packed](Event::packed_with) with the block that it leads to. It is sorted.
    signatures: Vec<u64>,
    known: HashTable<u32>,
}

struct Part {
    block: u32,
    hash: u64,
    signature: Range<usize>,
    size: usize,
}

impl Parts {
    fn signature(&self, part: u32) -> &[u64] {
        &self.signatures[self.parts[part as usize].signature.clone()]
    }

    /// Counts one more state, and gives the number of its part.
    fn join(&mut self, block: u32, signature: &[u64]) -> u32 {
        let hash = FxBuildHasher.hash_one((block, signature));
        let is_own = |&part: &u32| self.parts[part as usize].block == block && self.signature(part) == signature;
        let part = self.known.find(hash, is_own).copied().unwrap_or_else(|| {
            let (part, start) = (self.parts.len() as u32, self.signatures.len());
            self.signatures.extend_from_slice(signature);
            self.parts.push(Part { block, hash, signature: start..self.signatures.len(), size: 0 });
            *self.known.insert_unique(hash, part, |&part| self.parts[part as usize].hash).get()
        });
        self.parts[part as usize].size += 1;
        part
    }

    fn clear(&mut self) {
        self.parts.clear();
        self.signatures.clear();
        // Clearing it would cost as much in a small round as in the largest.
        self.known = HashTable::new();
    }
}

impl<'a> Partition<'a> {
    fn of(edges: &'a [Vec<Edge>], equivalence: Equivalence, budget: &Budget) -> Result<Partition<'a>> {
        let (count, sources) = (edges.len(), OnceCell::new());
        let (order, blocks) = ((0..count as u32).collect_vec(), std::iter::once(0..count).collect());
        let (position, mut affected, mut shared) = (order.clone(), order.clone(), order.clone());
        let mut partition =
            Partition { edges, equivalence, blocks, order, position, block_of: vec![0; count], sources };
        let (mut parts, mut part_of) = (Parts::default(), vec![None; count]);
        while !affected.is_empty() {
            partition.sign(&affected, &mut parts, &mut part_of, budget)?;
            let moved = partition.split(&affected, &parts.parts, &mut part_of);
            parts.clear();
            if moved.len() * MOVED_SHARE > shared.len() {
                shared.retain(|&state| partition.is_shared(state));
                affected.clone_from(&shared);
            } else {
                affected = partition.affected_by(&moved, &mut part_of);
            }
        }
        Ok(partition)
    }

    /// Whether its block has another member, and so may yet be split.
    fn is_shared(&self, state: u32) -> bool {
        self.blocks[self.block_of[state as usize] as usize].len() > 1
    }

    /// The states whose signatures may have changed, in ascending order. It marks them in `part_of`.
    fn affected_by(&self, moved: &[u32], part_of: &mut [Option<u32>]) -> Vec<u32> {
        if moved.is_empty() {
            return Vec::new();
        }
        let has_inert = self.equivalence == Equivalence::Branching;
        let [all, internal] = self.sources.get_or_init(|| {
            [Sources::of(self.edges, |_| true), Sources::of(self.edges, |event| has_inert && event == Event::TAU)]
        });
        let mut is_new = |&state: &u32| self.is_shared(state) && part_of[state as usize].replace(0).is_none();
        // An internal step of a state that has moved may have ceased to be inert.
        let direct = moved.iter().flat_map(|&state| all.into(state)).chain(moved.iter().filter(|_| has_inert));
        let (mut affected, mut next) = (direct.copied().filter(&mut is_new).collect_vec(), 0);
        while let Some(&state) = affected.get(next) {
            next += 1;
            let is_inert = |&source: &u32| self.block_of[source as usize] == self.block_of[state as usize];
            affected.extend(internal.into(state).iter().copied().filter(is_inert).filter(&mut is_new));
        }
        affected.sort_unstable();
        affected
    }

    /// Finds the part of each of some states. An inert step to any other state counts as a step to the same block.
    fn sign(&self, states: &[u32], parts: &mut Parts, part_of: &mut [Option<u32>], budget: &Budget) -> Result<()> {
        let (mut signature, mut union, mut inherited) = (Vec::new(), Vec::new(), Vec::new());
        for &state in states {
            budget.proceed()?;
            let block = self.block_of[state as usize];
            signature.clear();
            for &(event, target) in &self.edges[state as usize] {
                let reached = self.block_of[target as usize];
                let is_inert = event == Event::TAU && reached == block && self.equivalence == Equivalence::Branching;
                if is_inert && target == state {
                    signature.push(event.packed_with(DIVERGES));
                } else if is_inert && let Some(part) = part_of[target as usize] {
                    inherited.push(part);
                } else {
                    signature.push(event.packed_with(reached));
                }
            }
            signature.sort_unstable();
            signature.dedup();
            inherited.sort_unstable();
            for part in inherited.drain(..).dedup() {
                unite(&signature, parts.signature(part), &mut union);
                std::mem::swap(&mut signature, &mut union);
            }
            part_of[state as usize] = Some(parts.join(block, &signature));
        }
        Ok(())
    }

    /// Takes the parts out of their blocks, and gives the states that end up under a new number.
    fn split(&mut self, states: &[u32], parts: &[Part], part_of: &mut [Option<u32>]) -> Vec<u32> {
        let mut ranges = Vec::with_capacity(parts.len());
        for part in parts {
            let block = &mut self.blocks[part.block as usize];
            block.end -= part.size;
            ranges.push(block.end..block.end);
        }
        for &state in states {
            let range = &mut ranges[part_of[state as usize].take().expect("it has been signed") as usize];
            let from = std::mem::replace(&mut self.position[state as usize], range.end as u32);
            self.order.swap(from as usize, range.end);
            self.position[self.order[from as usize] as usize] = from;
            range.end += 1;
        }
        let mut moved = Vec::new();
        for (part, mut range) in parts.iter().zip(ranges) {
            let staying = &mut self.blocks[part.block as usize];
            if range.len() > staying.len() {
                std::mem::swap(staying, &mut range);
            }
            let members = &self.order[range.clone()];
            members.iter().for_each(|&state| self.block_of[state as usize] = self.blocks.len() as u32);
            moved.extend_from_slice(members);
            self.blocks.extend((!range.is_empty()).then_some(range));
        }
        moved
    }
}

/// Sets `union` to that of two sorted sets.
fn unite(one: &[u64], other: &[u64], union: &mut Vec<u64>) {
    union.clear();
    let (mut left, mut right) = (0, 0);
    while let (Some(&own), Some(&theirs)) = (one.get(left), other.get(right)) {
        union.push(own.min(theirs));
        (left, right) = (left + usize::from(own <= theirs), right + usize::from(theirs <= own));
    }
    union.extend_from_slice(&one[left..]);
    union.extend_from_slice(&other[right..]);
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    /// Works out every signature afresh, from the definition, until no class splits.
    fn plain_classes(edges: &[Vec<Edge>], equivalence: Equivalence) -> Vec<u32> {
        let mut class_of = vec![0; edges.len()];
        loop {
            let mut signatures: Vec<BTreeSet<Edge>> = Vec::new();
            for (state, own) in edges.iter().enumerate() {
                let steps = own.iter().flat_map(|&(event, target)| match class_of[target as usize] {
                    class if equivalence == Equivalence::Strong || event != Event::TAU || class != class_of[state] => {
                        BTreeSet::from([(event, class)])
                    }
                    _ => signatures.get(target as usize).cloned().unwrap_or([(event, DIVERGES)].into()),
                });
                signatures.push(steps.collect());
            }
            let finer = in_order_met(class_of.iter().zip(&signatures));
            if finer == class_of {
                return finer;
            }
            class_of = finer;
        }
    }

    fn in_order_met<T: std::hash::Hash + Eq>(items: impl IntoIterator<Item = T>) -> Vec<u32> {
        let mut met = indexmap::IndexSet::new();
        items.into_iter().map(|item| met.insert_full(item).0 as u32).collect()
    }

    #[test]
    fn the_classes_are_those_of_the_definition() {
        let mut merged = 0;
        for seed in 0..600 {
            let mut rng = fastrand::Rng::with_seed(seed);
            // Steps between neighbours make long chains, in which few states move in a round.
            let (count, reach, degree, events) = (rng.u32(1..70), rng.u32(1..4).pow(2), rng.usize(1..4), rng.u32(1..3));
            let mut own = |state: u32| {
                let step = |_| match (rng.u32(..=events), rng.u32(1..=reach)) {
                    (0, distance) => (Event::TAU, state.saturating_sub(distance * u32::from(rng.u8(..30) > 0))),
                    (event, distance) if rng.u8(..20) == 0 => (Event::numbered(event + 1), (state + distance) % count),
                    (event, distance) => (Event::numbered(event + 1), state.saturating_sub(distance)),
                };
                (0..1 + state as usize % degree).filter(|_| state > 0).map(step).collect_vec()
            };
            let edges = (0..count).map(&mut own).collect_vec();
            for equivalence in [Equivalence::Strong, Equivalence::Branching] {
                let found = in_order_met(classes(&edges, equivalence, &Budget::default()).unwrap());
                assert_eq!(found, plain_classes(&edges, equivalence), "seed {seed}");
                merged += usize::from((3..edges.len()).contains(&found.iter().unique().count()));
            }
        }
        assert!(merged > 300, "{merged}");
    }
}
