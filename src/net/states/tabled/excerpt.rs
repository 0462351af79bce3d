//! The rows that the tables have so far, as variables and rules for decision diagrams.
//!
//! Random walks find what each field can hold, and each transition is tried on every combination of that. A marking is on
//! the *frontier* if it needs a row that is missing. If none can be reached, the excerpt is the whole net.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::cubes::Cubes;
use super::{Key, Tabled};
use crate::net::firing::Token;
use crate::net::model::{Copies, PlaceId};
use crate::net::states::packed_net::SharedRule;
use crate::net::states::packing::Packing;
use crate::net::states::schedules::{Scheduler, wide_layout};
use crate::process::{Partition, Shift};
use crate::source::Result;
use crate::space::packed::Layout;

/// Walks go on until so many steps in a row, and as many as were taken before them, have met no new value.
const IDLE_STEPS: usize = 2_000;
const LONGEST_WALK: usize = 4_000;
/// A transition with more combinations has only the rows that walks have needed.
const MOST_COMBINATIONS: usize = 1 << 13;

pub struct Excerpt {
    rule: SharedRule,
    net: Tabled,
    layout: Layout,
    start: Vec<u32>,
    /// For each field, the values that it has in markings which can be reached.
    met: Vec<IndexSet<u32, FxBuildHasher>>,
    scheduler: Scheduler,
}

impl Excerpt {
    pub fn new(rule: SharedRule) -> Result<Excerpt> {
        let mut net = Tabled::new(rule.borrow().net());
        let start = net.values(&rule.borrow_mut().initial()?);
        let (layout, met) = (wide_layout(start.len()), vec![IndexSet::default(); start.len()]);
        net.lay_out(&layout);
        let scheduler = Scheduler::new(rule.borrow().net());
        Ok(Excerpt { rule, net, layout, start, met, scheduler })
    }

    pub fn start(&self) -> &[u32] {
        &self.start
    }

    pub fn marking(&self, values: &[u32]) -> Vec<Copies<Token>> {
        let mut tokens = Vec::new();
        values.iter().enumerate().for_each(|(field, &value)| self.net.contents(field, value, &mut tokens));
        tokens.sort_unstable_by_key(|copies| copies.token);
        tokens
    }

    fn pack(&self, values: &[u32]) -> Vec<u64> {
        let mut state = self.layout.origin();
        self.net.fields.iter().zip(values).for_each(|(field, &value)| field.set(&mut state, value));
        state
    }

    /// The markings that the known rows lead to, and whether this one is on the frontier. Termination changes nothing.
    pub fn successors(&self, values: &[u32]) -> (Vec<Vec<u32>>, bool) {
        let (net, mut targets, mut is_frontier) = (&self.net, Vec::new(), false);
        net.each_candidate(&self.pack(values), |index, table, key| match table.keys.find(key) {
            Some(row) => targets.extend(net.moves[table.rows[row as usize].clone()].iter().map(|done| {
                let mut target = values.to_vec();
                net.changes(done).iter().for_each(|&(slot, value)| target[slot as usize] = value);
                target
            })),
            None => is_frontier |= table.slots.iter().all(|&slot| self.admits(index, slot, values[slot as usize])),
        });
        (targets, is_frontier)
    }

    /// False if the value of one field is enough to disable the transition.
    fn admits(&self, transition: u32, slot: u32, value: u32) -> bool {
        let Tabled { slots, slot_of, tables, guards, .. } = &self.net;
        let marked = slots[slot as usize].marked[value as usize];
        let held = |place: PlaceId| if slot_of[place.index()] == slot { value } else { u32::MAX };
        tables[transition as usize].needed.iter().all(|&(own, place)| own != slot || marked == Some(place))
            && guards.failing(transition, held).next().is_none()
    }

    /// Adds the rows that are needed at and after a marking which can be reached. It fails if a walk meets an error.
    pub fn extend_from(&mut self, values: &[u32]) -> Result<()> {
        self.walk_from(self.pack(values))?;
        (0..self.net.tables.len() as u32).try_for_each(|transition| self.combine(transition))?;
        self.net.judge_guards(&self.rule.borrow());
        Ok(())
    }

    fn walk_from(&mut self, start: Vec<u64>) -> Result<()> {
        let Excerpt { rule, net, met, scheduler, .. } = self;
        let (rule, mut steps, mut last_news) = (&mut *rule.borrow_mut(), 0, 0);
        while steps < 2 * last_news + IDLE_STEPS {
            let mut state = start.clone();
            for _ in 0..scheduler.restart(LONGEST_WALK) {
                steps += 1;
                for (met, field) in met.iter_mut().zip(&net.fields) {
                    last_news = if met.insert(field.get(&state)) { steps } else { last_news };
                }
                if scheduler.step(net, rule, &mut state)?.is_none_or(|done| done.is_last) {
                    break;
                }
            }
        }
        Ok(())
    }

    /// No marking need have a combination, so one that is an error only stays without a row.
    fn combine(&mut self, transition: u32) -> Result<()> {
        let slots = self.net.tables[transition as usize].slots.clone();
        let admitted = |&slot: &u32| {
            self.met[slot as usize].iter().copied().filter(|&value| self.admits(transition, slot, value)).collect_vec()
        };
        let domains = slots.iter().map(admitted).collect_vec();
        if domains.iter().map(Vec::len).fold(1, usize::saturating_mul) > MOST_COMBINATIONS {
            return Ok(());
        }
        let (net, rule) = (&mut self.net, &mut *self.rule.borrow_mut());
        let (mut state, mut key) = (self.layout.origin(), Key::new());
        for values in domains.into_iter().multi_cartesian_product() {
            rule.budget().count_steps(slots.len())?;
            slots.iter().zip(values).for_each(|(&slot, value)| net.fields[slot as usize].set(&mut state, value));
            let (table, first) = (&net.tables[transition as usize], net.moves.len());
            table.key(&net.fields, &state, &mut key);
            if table.keys.find(&key).is_none() {
                match net.fire(rule, transition, &state) {
                    Ok(()) => net.tables[transition as usize].add_row(&key, first..net.moves.len()),
                    Err(error) if error.is_from_budget() => return Err(error),
                    Err(_) => net.moves.truncate(first),
                }
            }
        }
        Ok(())
    }

    /// Every firing is an internal step, and the frontier offers ✓.
    pub fn partition(&self) -> Result<Partition> {
        let (mut cubes, rule) = (Cubes::new(self.start.clone()), self.rule.borrow());
        for (transition, table) in (0..).zip(&self.net.tables) {
            let (mut firings, mut known, mut domains) = (Vec::new(), Vec::new(), Vec::new());
            for (row, moves) in (0..).zip(&table.rows) {
                rule.budget().count_steps(4 * table.slots.len())?;
                let before = table.slots.iter().copied().zip(table.values(row)).collect_vec();
                for changes in self.net.moves[moves.clone()].iter().map(|done| self.net.changes(done)) {
                    let new = |slot, old| changes.iter().find(|it| it.0 == slot).map_or(old, |it| it.1);
                    firings.push(before.iter().map(|&(slot, old)| Shift::edge(old, new(slot, old))).collect());
                }
                if before.iter().all(|&(slot, value)| self.admits(transition, slot, value)) {
                    known.push(table.values(row).collect());
                }
            }
            for &slot in &table.slots {
                let values = 0..self.net.slots[slot as usize].contents.len() as u32;
                rule.budget().count_steps(values.len() / 4)?;
                domains.push(values.filter(|&value| self.admits(transition, slot, value)).collect_vec());
            }
            // At worst, each row lacks most values of some field.
            rule.budget().count_steps(known.len() * domains.iter().map(Vec::len).max().unwrap_or(0) / 64)?;
            cubes.add_firings(&table.slots, firings);
            cubes.add_complement(&table.slots, &domains, known);
        }
        Ok(cubes.partition)
    }
}
