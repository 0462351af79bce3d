//! The rows of a table as few products of sets, since a rule for the diagrams may update each variable only once.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::process::{Action, ActionId, Event, Partition, PartitionRule, Shift};

pub struct Cubes {
    pub partition: Partition,
    updates: FxHashMap<(u32, Vec<Shift>), ActionId>,
}

impl Cubes {
    pub fn new(start: Vec<u32>) -> Cubes {
        Cubes { partition: Partition { start, ..Partition::default() }, updates: FxHashMap::default() }
    }

    /// Adds internal steps. Each row has a shift for each of the fields.
    pub fn add_firings(&mut self, fields: &[u32], rows: Vec<Vec<Shift>>) {
        self.add(Event::TAU, fields, rows.into_iter().map(|row| (row, Vec::new())).collect());
    }

    /// Offers ✓ wherever the fields have values from their domains which are not one of the rows.
    pub fn add_complement(&mut self, fields: &[u32], domains: &[Vec<u32>], mut rows: Vec<Vec<u32>>) {
        let stay = |&value: &u32| Shift::edge(value, value);
        let anything =
            fields.iter().zip(domains).map(|(&field, all)| self.update(field, all.iter().map(stay).collect()));
        let anything = anything.collect_vec();
        if rows.is_empty() {
            return self.add(Event::TICK, &[], vec![(Vec::new(), anything)]);
        }
        rows.sort_unstable();
        // Each missing combination first differs from the rows at one field.
        for (at, domain) in domains.iter().enumerate() {
            let (mut missing, mut beginnings) = (FxHashMap::default(), Vec::new());
            for alike in rows.chunk_by(|one, other| one[..at] == other[..at]) {
                let present = alike.iter().map(|row| row[at]).dedup().collect_vec();
                if present.len() < domain.len() {
                    let update = missing.entry(present).or_insert_with_key(|present| {
                        let absent = domain.iter().filter(|value| present.binary_search(value).is_err());
                        self.update(fields[at], absent.map(stay).collect())
                    });
                    beginnings
                        .push((alike[0][..at].iter().map(stay).collect(), [&[*update], &anything[at + 1..]].concat()));
                }
            }
            self.add(Event::TICK, &fields[..at], beginnings);
        }
    }

    /// Each row has a shift for each of the fields, and then some updates of others.
    fn add(&mut self, event: Event, fields: &[u32], mut rows: Vec<(Vec<Shift>, Vec<ActionId>)>) {
        for &field in fields.iter().rev() {
            let mut alike = IndexMap::<_, Vec<Shift>, FxBuildHasher>::default();
            for (mut shifts, updates) in rows {
                let last = shifts.pop();
                alike.entry((shifts, updates)).or_default().extend(last);
            }
            let joined = alike.into_iter().map(|((shifts, mut updates), last)| {
                updates.push(self.update(field, last));
                (shifts, updates)
            });
            rows = joined.collect();
        }
        for (_, updates) in rows {
            let action = self.partition.add(Action::Sequence(updates));
            self.partition.rules.push(PartitionRule { event, action, may_loop: true });
        }
    }

    fn update(&mut self, field: u32, mut shifts: Vec<Shift>) -> ActionId {
        shifts.sort_unstable();
        shifts.dedup();
        let add = |(field, shifts): &(u32, Vec<Shift>)| self.partition.add(Action::Update(*field, shifts.clone()));
        *self.updates.entry((field, shifts)).or_insert_with_key(add)
    }
}
