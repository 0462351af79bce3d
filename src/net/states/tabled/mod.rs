//! The markings of any net, with a field that numbers what each place has held. The control points of one thread share a
//! field. A transition depends on a few fields only, so its firings are kept in a table by their values.

mod cubes;
mod excerpt;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::excerpt::Excerpt;
use super::guards::Guards;
use super::orbits::{Orbits, Reading};
use super::packing::{Group, Move, Obstacle, Packing, Relations, Role};
use crate::net::firing::{Firing, FiringRule, Marking, Seen, Token};
use crate::net::model::{Copies, Destroyed, InputCondition, Label, Net, PlaceId, Transition};
use crate::net::symmetry::{Renaming, Symmetry};
use crate::source::{Error, Limit, Result};
use crate::space::packed::{Demand, Field, Layout, Numbered};

/// What one field has held, by number.
struct Slot {
    contents: IndexSet<Box<Marking>, rustc_hash::FxBuildHasher>,
    /// For each value, the one place that is marked, if any is.
    marked: Vec<Option<PlaceId>>,
    is_thread: bool,
}

impl Slot {
    fn number(&mut self, contents: &Marking) -> u32 {
        self.contents.get_index_of(contents).unwrap_or_else(|| {
            self.marked.push(contents.first().map(|copies| copies.token.place));
            self.contents.insert_full(contents.into()).0
        }) as u32
    }
}

/// The firings of one transition.
struct Table {
    /// The fields of its places, in order.
    slots: Vec<u32>,
    /// The places that must be marked, each with its field.
    needed: Vec<(u32, PlaceId)>,
    keys: Numbered,
    /// For each key, its range of `Tabled::moves`.
    rows: Vec<Range<usize>>,
}

pub struct Tabled {
    slots: Vec<Slot>,
    slot_of: Vec<u32>,
    fields: Vec<Field>,
    tables: Vec<Table>,
    guards: Guards,
    /// For each place, the transitions that are tried only when it is marked; and the fields of those that have any.
    anchored: Vec<Vec<u32>>,
    anchor_slots: Vec<u32>,
    spontaneous: Vec<u32>,
    moves: Vec<Move>,
    /// For each move, its range of `changes`.
    effects: Vec<Range<usize>>,
    changes: Vec<(u32, u32)>,
    /// Renaming may make contents that have no number yet. Only a state's moves can wait for one, so representatives are
    /// chosen here and not by the search.
    orbits: Option<Orbits>,
}

/// What working out a row counts for, in the budget's steps.
const STEPS_A_ROW: usize = 80;

type Key = SmallVec<[u64; 8]>;

impl Tabled {
    pub fn new(net: &Net) -> Tabled {
        // Later threads come first, since they tend to be the clients whose steps make progress.
        let threads = lone_threads(net).into_iter().sorted_by_key(|&thread| Reverse(thread)).zip(0..);
        let threads: FxHashMap<u32, u32> = threads.collect();
        let mut count = threads.len() as u32;
        let slot_of = net.places.iter().map(|place| {
            place.thread.and_then(|thread| threads.get(&thread).copied()).unwrap_or_else(|| (count, count += 1).0)
        });
        let slot_of = slot_of.collect_vec();
        let slot = |index| Slot { contents: IndexSet::default(), marked: Vec::new(), is_thread: index < threads.len() };
        let tables = net.transitions.iter().map(|transition| Table::new(transition, &slot_of)).collect_vec();
        let users = tables.iter().flat_map(|table| &table.needed).map(|&(_, place)| place).counts();
        let (mut anchored, mut spontaneous) = (vec![Vec::new(); net.places.len()], Vec::new());
        for (index, table) in (0..).zip(&tables) {
            let rarity = |place: &PlaceId| {
                (net.place(*place).thread.is_none(), !net.place(*place).initial.is_empty(), users[place])
            };
            match table.needed.iter().map(|&(_, place)| place).min_by_key(rarity) {
                Some(place) => anchored[place.index()].push(index),
                None => spontaneous.push(index),
            }
        }
        let anchor_slots = anchored.iter().positions(|list| !list.is_empty()).map(|place| slot_of[place]);
        let (fields, moves, effects, changes) = Default::default();
        Tabled {
            slots: (0..count as usize).map(slot).collect(),
            anchor_slots: anchor_slots.sorted().dedup().collect(),
            slot_of,
            tables,
            guards: Guards::new(net),
            anchored,
            spontaneous,
            fields,
            moves,
            effects,
            changes,
            orbits: None,
        }
    }

    #[inline(always)]
    fn marked(&self, slot: u32, state: &[u64]) -> Option<PlaceId> {
        self.slots[slot as usize].marked[self.fields[slot as usize].get(state) as usize]
    }

    /// Visits each transition whose places are marked, with its key.
    #[inline(always)]
    fn each_candidate(&self, state: &[u64], mut visit: impl FnMut(u32, &Table, &[u64])) {
        let mut key = Key::new();
        let anchors = self.anchor_slots.iter().filter_map(|&slot| self.marked(slot, state));
        for &index in self.spontaneous.iter().chain(anchors.flat_map(|place| &self.anchored[place.index()])) {
            let table = &self.tables[index as usize];
            if table.needed.iter().all(|&(slot, place)| self.marked(slot, state) == Some(place)) {
                table.key(&self.fields, state, &mut key);
                visit(index, table, &key);
            }
        }
    }

    /// The moves of one transition, by the firing rule.
    fn fire(&mut self, rule: &mut FiringRule, index: u32, state: &[u64]) -> Result<()> {
        rule.budget().count_steps(STEPS_A_ROW)?;
        let Tabled { slots, slot_of, fields, tables, moves, effects, changes, .. } = self;
        let before =
            tables[index as usize].slots.iter().map(|&slot| (slot, fields[slot as usize].get(state))).collect_vec();
        let held =
            before.iter().flat_map(|&(slot, value)| slots[slot as usize].contents[value as usize].iter().copied());
        let marking = held.sorted_unstable_by_key(|copies| copies.token).collect_vec();
        rule.fire_one(index, &marking, |firing, after| {
            let (after, first, mut is_progress) = (after.marking(), changes.len(), None);
            for &(slot, old) in before.iter().filter(|_| firing.seen != Seen::Termination) {
                let contents = after.iter().filter(|copies| slot_of[copies.token.place.index()] == slot);
                let new = slots[slot as usize].number(&contents.copied().collect_vec());
                if new != old {
                    changes.push((slot, new));
                    is_progress.get_or_insert(new > old);
                }
            }
            moves.push(Move::new(index, effects.len() as u32, firing, is_progress == Some(true)));
            effects.push(first..changes.len());
            Ok(())
        })
    }

    fn changes(&self, done: &Move) -> &[(u32, u32)] {
        &self.changes[self.effects[done.effect as usize].clone()]
    }

    fn read(&self, orbits: &Orbits, state: &[u64]) -> Reading {
        orbits.read(self.fields[..self.slots.len()].iter().map(|field| field.get(state)).collect())
    }

    /// Whether all that the representatives of the moves' targets hold has a number.
    fn can_rename(&self, orbits: &Orbits, state: &[u64], moves: &[Move]) -> bool {
        let is_closed = |&(slot, value): &(u32, u32)| orbits.is_closed(slot as usize, value);
        let mut held = (0..self.slots.len()).map(|slot| (slot as u32, self.fields[slot].get(state)));
        if held.all(|it| is_closed(&it)) && moves.iter().flat_map(|done| self.changes(done)).all(is_closed) {
            return true;
        }
        let before = self.read(orbits, state);
        moves.iter().map(|done| orbits.changed(&before, self.changes(done))).all(|after| {
            orbits.renaming(&after).is_none_or(|renaming| orbits.rename(after.values(), &renaming, |_, _| {}).is_ok())
        })
    }

    /// Tells the orbits of the values that are new, and numbers the renamings that they ask for.
    fn describe_contents(&mut self, rule: &mut FiringRule) -> Result<()> {
        let Some(orbits) = &mut self.orbits else { return Ok(()) };
        let mut pending =
            (0..self.slots.len()).filter(|&slot| orbits.known(slot) < self.slots[slot].contents.len()).collect_vec();
        while let Some(slot) = pending.pop() {
            while let Some(contents) = self.slots[slot].contents.get_index(orbits.known(slot)).cloned() {
                for renaming in orbits.add(slot, &contents, rule.tokens()) {
                    let image = orbits.image(slot, &renaming);
                    self.slots[image].number(&orbits.symmetry.marking(rule, &contents, &renaming)?);
                    pending.push(image);
                }
            }
        }
        Ok(())
    }

    /// Says again which of the moves from `first` on make progress, in a way that holds between representatives.
    fn judge_progress(&mut self, state: &[u64], first: usize) {
        let Some(orbits) = &self.orbits else { return };
        for index in first..self.moves.len() {
            let changes = self.changes(&self.moves[index]).iter().map(|&(slot, new)| (slot as usize, new));
            let is_progress = orbits.is_progress(changes.map(|(slot, new)| (slot, self.fields[slot].get(state), new)));
            self.moves[index].is_progress = is_progress;
        }
    }

    /// Numbers all that the representatives of a state's successors hold.
    fn learn_representatives(&mut self, rule: &mut FiringRule, state: &[u64]) -> Result<()> {
        let (Some(orbits), mut moves) = (&self.orbits, Vec::new()) else { return Ok(()) };
        if self.moves(state, &mut moves) {
            return Ok(());
        }
        let before = self.read(orbits, state);
        let targets = moves.iter().map(|done| orbits.changed(&before, self.changes(done)));
        for (renaming, after) in targets.filter_map(|after| Some((orbits.renaming(&after)?, after))).collect_vec() {
            while let Some(orbits) = &self.orbits
                && let Err(slot) = orbits.rename(after.values(), &renaming, |_, _| {})
            {
                let contents = &self.slots[slot].contents[after.values()[slot] as usize];
                let contents = orbits.symmetry.marking(rule, contents, &renaming)?;
                self.slots[orbits.image(slot, &renaming)].number(&contents);
                self.describe_contents(rule)?;
            }
        }
        Ok(())
    }

    fn judge_guards(&mut self, rule: &FiringRule) {
        let Tabled { slots, slot_of, guards, .. } = self;
        let held = |place: PlaceId, value| slots[slot_of[place.index()] as usize].contents.get_index(value)?.first();
        guards.judge(rule.net(), |place, value| held(place, value).map(|copies| rule.tokens().value(copies.token)));
    }

    /// Groups treat a guard as one more place, which is marked while it passes.
    #[inline]
    fn openers(&self, guard: u32) -> Group {
        Role::Adds.at(self.slot_of.len() as u32 + guard)
    }

    fn relations_of(&self, net: &Net, transition: &Transition) -> Relations {
        let mut relations = Relations::default();
        let Relations { member_of, conflicts, waits_for, undone_by } = &mut relations;
        let mut balances = FxHashMap::<PlaceId, Option<i64>>::default();
        let mut add = |place: PlaceId, change: Option<i64>| {
            let balance = balances.entry(place).or_insert(Some(0));
            *balance = balance.zip(change).map(|(balance, change)| balance + change);
        };
        for arc in &transition.inputs {
            let at = |role: Role| role.at(arc.place.0);
            let taken = needed_tokens(&arc.condition);
            if taken > 0 {
                member_of.push(at(Role::Needs));
                conflicts.push(at(Role::Removes));
                // A thread's token has to leave before another can come.
                let renewers = at(if self.slots[self.slot_of[arc.place.index()] as usize].is_thread {
                    Role::Removes
                } else {
                    Role::Adds
                });
                conflicts.push(renewers);
                waits_for.push(renewers);
            }
            let change = match &arc.destroyed {
                Destroyed::Matched => Some(-(taken as i64)),
                Destroyed::Tokens(tokens) => tokens.is_empty().then_some(0),
                Destroyed::All => None,
            };
            if change != Some(0) {
                member_of.push(at(Role::Removes));
                conflicts.push(at(Role::Needs));
            }
            add(arc.place, change);
        }
        for arc in &transition.outputs {
            member_of.push(Role::Adds.at(arc.place.0));
            member_of.extend(self.guards.opened_by(net, arc).map(|guard| self.openers(guard)));
            conflicts.push(Role::Fears.at(arc.place.0));
            add(arc.place, Some(total(&arc.created) as i64));
        }
        for place in transition.sensitive_places(net) {
            let at = |role: Role| role.at(place.0);
            member_of.extend([at(Role::Fears), at(Role::Needs)]);
            conflicts.extend([at(Role::Adds), at(Role::Removes)]);
            waits_for.extend([at(Role::Adds), at(Role::Removes)]);
        }
        for (place, balance) in balances.into_iter().filter_map(|(place, balance)| Some((place, balance?))).sorted() {
            undone_by.extend((balance != 0).then(|| if balance > 0 { Role::Removes } else { Role::Adds }.at(place.0)));
        }
        relations
    }
}

impl Table {
    fn new(transition: &Transition, slot_of: &[u32]) -> Table {
        let places =
            transition.inputs.iter().map(|arc| arc.place).chain(transition.outputs.iter().map(|arc| arc.place));
        let slots = places.map(|place| slot_of[place.index()]).sorted().dedup().collect_vec();
        let needed = transition.needed_places().map(|place| (slot_of[place.index()], place)).sorted().dedup().collect();
        Table { keys: Numbered::new(1 + slots.len() / 2), slots, needed, rows: Vec::new() }
    }

    /// The first field has a word to itself, and the others share theirs in pairs.
    #[inline(always)]
    fn key(&self, fields: &[Field], state: &[u64], key: &mut Key) {
        let value = |&slot: &u32| u64::from(fields[slot as usize].get(state));
        key.clear();
        key.push(self.slots.first().map_or(0, value));
        for pair in self.slots.get(1..).unwrap_or_default().chunks(2) {
            key.push(value(&pair[0]) | pair.get(1).map_or(0, value) << 32);
        }
    }

    /// Those of its fields in a row.
    fn values(&self, row: u32) -> impl Iterator<Item = u32> {
        let key = self.keys.state(row);
        let pairs = key[1..].iter().flat_map(|&pair| [pair as u32, (pair >> 32) as u32]);
        [key[0] as u32].into_iter().chain(pairs).take(self.slots.len())
    }

    fn add_row(&mut self, key: &[u64], moves: Range<usize>) {
        self.keys.number(key);
        self.rows.push(moves);
    }
}

fn total<T>(tokens: &[Copies<T>]) -> u64 {
    tokens.iter().map(|copies| u64::from(copies.count)).sum()
}

fn needed_tokens(condition: &InputCondition) -> u64 {
    if let InputCondition::Present(patterns) = condition { total(patterns) } else { 0 }
}

/// The threads whose places can be seen from the arcs never to hold two tokens between them.
fn lone_threads(net: &Net) -> FxHashSet<u32> {
    let mut lone: FxHashSet<_> = net.places.iter().filter_map(|place| place.thread).collect();
    let mut rule_out = |changes: &mut dyn Iterator<Item = (PlaceId, i64)>, most: i64| {
        let sums =
            changes.filter_map(|(place, change)| Some((net.place(place).thread?, change))).into_grouping_map().sum();
        sums.into_iter().filter(|&(_, sum)| sum > most).for_each(|(thread, _)| _ = lone.remove(&thread));
    };
    rule_out(&mut net.place_ids().map(|place| (place, total(&net.place(place).initial) as i64)), 1);
    for transition in &net.transitions {
        let taken = transition.inputs.iter().filter(|arc| arc.destroyed == Destroyed::Matched);
        let taken = taken.map(|arc| (arc.place, -(needed_tokens(&arc.condition) as i64)));
        rule_out(&mut taken.chain(transition.outputs.iter().map(|arc| (arc.place, total(&arc.created) as i64))), 0);
    }
    lone
}

impl Packing for Tabled {
    fn demands(&self) -> Vec<Demand> {
        self.slots.iter().map(|slot| Demand { values: slot.contents.len().max(1), growing: true }).collect()
    }

    fn lay_out(&mut self, layout: &Layout) {
        self.fields = layout.fields().to_vec();
    }

    fn values(&mut self, marking: &Marking) -> Vec<u32> {
        let mut contents = vec![Vec::new(); self.slots.len()];
        marking.iter().for_each(|&copies| contents[self.slot_of[copies.token.place.index()] as usize].push(copies));
        self.slots.iter_mut().zip(contents).map(|(slot, contents)| slot.number(&contents)).collect()
    }

    fn contents(&self, field: usize, value: u32, tokens: &mut Vec<Copies<Token>>) {
        tokens.extend_from_slice(&self.slots[field].contents[value as usize]);
    }

    fn fields_of(&self, places: &[PlaceId]) -> Vec<usize> {
        places.iter().map(|place| self.slot_of[place.index()] as usize).collect()
    }

    fn moves(&self, state: &[u64], moves: &mut Vec<Move>) -> bool {
        let mut is_known = true;
        self.each_candidate(state, |_, table, key| match table.keys.find(key) {
            Some(row) => moves.extend_from_slice(&self.moves[table.rows[row as usize].clone()]),
            None => is_known = false,
        });
        is_known && self.orbits.as_ref().is_none_or(|orbits| self.can_rename(orbits, state, moves))
    }

    fn apply(&self, state: &[u64], moves: &[Move], targets: &mut Vec<u64>) {
        let before = self.orbits.as_ref().map(|orbits| (orbits, self.read(orbits, state)));
        for done in moves {
            let first = targets.len();
            targets.extend_from_slice(state);
            let target = &mut targets[first..];
            self.changes(done).iter().for_each(|&(slot, value)| self.fields[slot as usize].set(target, value));
            if let Some((orbits, before)) = &before
                && let after = orbits.changed(before, self.changes(done))
                && let Some(renaming) = orbits.renaming(&after)
            {
                let set = |slot: usize, value| self.fields[slot].set(target, value);
                orbits.rename(after.values(), &renaming, set).expect("the move would not be known");
            }
        }
    }

    fn learn(&mut self, rule: &mut FiringRule, state: &[u64], mut doubt: Option<&mut Option<Limit>>) -> Result<()> {
        let mut unknown = Vec::new();
        self.each_candidate(state, |index, table, key| {
            unknown.extend(table.keys.find(key).is_none().then(|| (index, Key::from_slice(key))));
        });
        for (index, key) in unknown.into_iter().sorted() {
            let first = self.moves.len();
            let fired = self.fire(rule, index, state);
            self.describe_contents(rule)?;
            self.judge_progress(state, first);
            match (fired, &mut doubt) {
                (Ok(()), _) => {}
                (Err(Error::Limit(limit)), Some(doubt)) if limit.resource.is_none() => {
                    doubt.get_or_insert(*limit);
                    let firing = Firing { transition: index, seen: Seen::Nothing };
                    self.moves
                        .push(Move { is_last: true, ..Move::new(index, self.effects.len() as u32, firing, false) });
                    self.effects.push(0..0);
                }
                (Err(error), _) => return Err(error),
            }
            self.tables[index as usize].add_row(&key, first..self.moves.len());
        }
        self.learn_representatives(rule, state)?;
        self.judge_guards(rule);
        Ok(())
    }

    fn use_symmetry(&mut self, rule: &mut FiringRule) -> Result<Option<Arc<Symmetry>>> {
        let (net, is_thread) = (rule.net(), |place: usize| self.slots[self.slot_of[place] as usize].is_thread);
        // Moves that are known already have been judged by another order.
        if self.orbits.is_none()
            && self.moves.is_empty()
            && net.places.iter().positions(|place| place.thread.is_some()).all(is_thread)
        {
            self.orbits = Symmetry::find(net, rule.budget())?.map(|it| Orbits::new(Arc::new(it), &self.slot_of));
            self.describe_contents(rule)?;
        }
        Ok(self.orbits.as_ref().map(|orbits| orbits.symmetry.clone()))
    }

    fn renaming(&self, state: &[u64], done: &Move) -> Option<Renaming> {
        let orbits = self.orbits.as_ref()?;
        orbits.renaming(&orbits.changed(&self.read(orbits, state), self.changes(done)))
    }

    fn may_fail(&self) -> bool {
        true
    }

    fn relations(&self, rule: &FiringRule) -> (usize, Vec<Relations>) {
        let net = rule.net();
        (
            net.places.len() + self.guards.count(),
            net.transitions.iter().map(|transition| self.relations_of(net, transition)).collect(),
        )
    }

    fn labels(&self, rule: &FiringRule) -> Vec<Option<Seen>> {
        let label = |transition: &Transition| match &transition.label {
            Label::Silent => Some(Seen::Nothing),
            Label::Terminate => Some(Seen::Termination),
            Label::Event(event) => rule.constant_event(event),
        };
        rule.net().transitions.iter().map(label).collect()
    }

    fn obstacles(&self, rule: u32, state: &[u64], obstacles: &mut Vec<Obstacle>) {
        for &(slot, place) in &self.tables[rule as usize].needed {
            let marked = self.marked(slot, state);
            if marked != Some(place) {
                obstacles.push(Role::Adds.at(place.0).into());
                // The thread must first leave the point where it is.
                if let Some(point) = marked {
                    obstacles.push(Obstacle { group: Role::Removes.at(point.0), is_coarse: true });
                }
            }
        }
    }

    fn failing_tests(&self, rule: u32, state: &[u64], obstacles: &mut Vec<Obstacle>) {
        let held = |place: PlaceId| self.fields[self.slot_of[place.index()] as usize].get(state);
        for guard in self.guards.failing(rule, held) {
            obstacles.push(self.openers(guard).into());
        }
    }
}
