//! The rows that the tables have so far, as variables and rules for decision diagrams.
//!
//! Random walks find what each field can hold, and each transition is tried on every combination of that. A marking is on
//! the *frontier* if it needs a row that is missing. If none can be reached, the excerpt is the whole net.

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{Key, Tabled};
use crate::net::firing::Token;
use crate::net::model::{Copies, PlaceId};
use crate::net::states::packed_net::SharedRule;
use crate::net::states::packing::Packing;
use crate::process::{Action, ActionId, Event, Partition, PartitionRule, Shift};
use crate::source::Result;
use crate::space::packed::{Demand, Layout};

/// Walks go on until so many steps in a row, and as many as were taken before them, have met no new value.
const IDLE_STEPS: usize = 2_000;
const LONGEST_WALK: usize = 4_000;
/// A transition with more combinations has only the rows that walks have needed.
const MOST_COMBINATIONS: usize = 1 << 13;

/// No field ever outgrows this, so nothing is repacked.
const WIDE: Demand = Demand { values: 1 << 31, growing: false };

pub struct Excerpt {
    rule: SharedRule,
    net: Tabled,
    layout: Layout,
    start: Vec<u32>,
    /// For each field, the values that it has in markings which can be reached.
    met: Vec<IndexSet<u32, FxBuildHasher>>,
    rng: Rng,
}

impl Excerpt {
    pub fn new(rule: SharedRule) -> Result<Excerpt> {
        let mut net = Tabled::new(rule.borrow().net());
        let start = net.values(&rule.borrow_mut().initial()?);
        let (layout, met) = (Layout::new(&vec![WIDE; start.len()]), vec![IndexSet::default(); start.len()]);
        net.lay_out(&layout);
        Ok(Excerpt { rule, net, layout, start, met, rng: Rng::with_seed(0) })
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
        let Excerpt { rule, net, met, rng, .. } = self;
        let rule = &mut *rule.borrow_mut();
        let (mut steps, mut last_news, mut moves, mut target) = (0, 0, Vec::new(), Vec::new());
        while steps < 2 * last_news + IDLE_STEPS {
            // Tasks of very different speeds fill queues and buffers.
            let speeds = met.iter().map(|_| 1 << (3 * rng.u32(..3))).collect_vec();
            let mut state = start.clone();
            for _ in 0..LONGEST_WALK >> rng.u32(..6) {
                rule.budget().count_steps(4 + met.len() / 2)?;
                steps += 1;
                for (met, field) in met.iter_mut().zip(&net.fields) {
                    last_news = if met.insert(field.get(&state)) { steps } else { last_news };
                }
                while !net.moves(&state, &mut moves) {
                    moves.clear();
                    net.learn(rule, &state, None)?;
                }
                let speed =
                    |rule: u32| net.tables[rule as usize].slots.first().map_or(1, |&slot| speeds[slot as usize]);
                let Some(done) = moves.drain(..).max_by_key(|done| rng.u32(..speed(done.rule) << 8)) else { break };
                if done.is_last {
                    break;
                }
                net.apply(&state, &[done], &mut target);
                state = std::mem::take(&mut target);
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
                rule.budget().count_steps(8 * slots.len())?;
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
        let mut partition = Partition { start: self.start.clone(), ..Partition::default() };
        for (transition, table) in (0..).zip(&self.net.tables) {
            let (mut firings, mut known) = (Vec::new(), Vec::new());
            for (row, moves) in (0..).zip(&table.rows) {
                self.rule.borrow().budget().count_steps(table.slots.len())?;
                let before = table.slots.iter().copied().zip(table.values(row)).collect_vec();
                known.push(step(&mut partition, &before, &[]));
                let moves = self.net.moves[moves.clone()].iter();
                firings.extend(moves.map(|done| step(&mut partition, &before, self.net.changes(done))));
            }
            let mut missing = Vec::new();
            for &slot in &table.slots {
                let values = 0..self.net.slots[slot as usize].contents.len() as u32;
                self.rule.borrow().budget().count_steps(values.len() / 8)?;
                let admitted = values.filter(|&value| self.admits(transition, slot, value));
                missing.push(partition.add(Action::Update(slot, admitted.map(|it| Shift::edge(it, it)).collect())));
            }
            let known = partition.add(Action::Any(known));
            missing.push(partition.add(Action::Unless(known)));
            for (event, action) in [(Event::TAU, Action::Any(firings)), (Event::TICK, Action::Sequence(missing))] {
                let action = partition.add(action);
                partition.rules.push(PartitionRule { event, action, may_loop: true });
            }
        }
        Ok(partition)
    }
}

/// Both are fields with their values.
fn step(partition: &mut Partition, before: &[(u32, u32)], changes: &[(u32, u32)]) -> ActionId {
    let update = |&(slot, old): &(u32, u32)| {
        let new = changes.iter().find(|change| change.0 == slot).map_or(old, |change| change.1);
        partition.add(Action::Update(slot, vec![Shift::edge(old, new)]))
    };
    let updates = before.iter().map(update).collect();
    partition.add(Action::Sequence(updates))
}
