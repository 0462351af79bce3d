//! Finding every open rule of a state at once, for rules of any width.
//!
//! Each way is flattened into *products*: components that must each offer one event. Every product has a bit, and for
//! each block of 128 a table says which of them each [menu](Menu) of a component permits. So a few
//! ANDs leave the products whose participants are all ready, however many those are. A gate with too many alternatives
//! to flatten, and one that must be shut, is a mask over the same bits.
//!
//! The tables last until the wiring changes: a new local state adds a row at most.

use std::cmp::Reverse;
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Network;
use super::automaton::{Automaton, Menu};
use super::masks::{BLOCK, Bits, for_each_bit};
use super::moves::make_room;
use super::wiring::{Need, Way};
use crate::process::Event;
use crate::source::{Error, Result, deeper};
use crate::space::Gauge;
use crate::space::packed::Width;
use crate::space::system::{Moves, Sort};

/// Flattening may turn one way into this many products, and into this many participants in all.
const MAX_PRODUCTS_A_WAY: usize = 32;
const MAX_FLATTENED_PARTICIPANTS: usize = 256;
/// Gates within gates that were not flattened. Each takes some of the stack.
const MAX_DEPTH: usize = 64;
/// The rows may have this many entries, and two more for each event of a menu.
const FREE_ENTRIES: usize = 1 << 20;
/// A menu gets a table of positions if it has one in this many of its component's events.
const SPARSEST_MENU: usize = 16;

/// Marks a position where the search has to be made after all: the menu has the event twice, or has no table.
const SEARCH: u32 = u32::MAX;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Product {
    participants: Vec<(u32, Event)>,
    /// What else it needs. These gates have the tables' own numbers.
    conditions: Vec<Need>,
}

/// A product as the inner loop wants it.
struct Entry {
    participants: Range<u32>,
    conditions: Box<[Need]>,
    /// The rule that it is a case of and its event, unless it belongs to a gate.
    rule: u32,
    seen: Event,
}

#[derive(Clone, Copy)]
struct Participant {
    component: u32,
    /// The index of its event in [`Columns::events`].
    slot: u32,
}

/// A component that takes part in a block, and the block's place in each of its rows.
#[derive(Clone, Copy)]
struct Test {
    component: u32,
    column: u32,
}

#[derive(Default)]
struct Block {
    /// Those that rule out most come first.
    tests: Vec<Test>,
    /// The products of rules, indexed by [`Sort`].
    sorts: [Bits; 3],
    /// The products of gates.
    gated: Bits,
}

/// What the tables know of one component.
#[derive(Default)]
struct Columns {
    /// The products of each block that do without it.
    absent: Vec<Bits>,
    /// Each of its events, with the column and the bit of each product that needs it.
    events: IndexMap<Event, Vec<(u32, u8)>, FxBuildHasher>,
    /// Where the row and the positions of each menu start.
    menus: Vec<(u32, u32)>,
}

#[derive(Default)]
pub(super) struct Tables {
    blocks: Vec<Block>,
    entries: Vec<Entry>,
    participants: Vec<Participant>,
    /// The products of each gate, block by block.
    gates: Vec<Vec<(u32, Bits)>>,
    components: Vec<Columns>,
    rows: Vec<Bits>,
    /// Where each event is in a menu. Menus with no table share the first entries.
    positions: Vec<u32>,
    menu_events: usize,
    tests: usize,
}

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Scratch {
    places: Vec<Place>,
    /// For each block, the products whose participants are all ready.
    ready: Vec<Bits>,
    /// For each gate: the state in which it was last asked about, doubled, plus one if it was open.
    answers: Vec<u64>,
    state_number: u64,
}

/// Where a component is.
#[derive(Clone, Copy, Default)]
struct Place {
    local: u32,
    row: u32,
    positions: u32,
    first_target: u32,
}

struct Flattener<'a> {
    network: &'a Network,
    gauge: &'a Gauge,
    /// The wiring's number for each gate that was left whole, and whether its ways are taken or only asked about.
    gates: IndexSet<(u32, bool), FxBuildHasher>,
}

impl Flattener<'_> {
    fn products(&mut self, way: &Way) -> Result<Vec<Product>> {
        self.gauge.spend(way.needs.len() + 1)?;
        let mut products = vec![Product { participants: vec![(way.component, way.event)], conditions: Vec::new() }];
        for &need in &way.needs {
            // A wide synchronisation has hundreds of these in each rule.
            if let Need::Gate(gate) = need
                && let [only] = &self.network.wiring.gates[gate as usize][..]
                && only.needs.is_empty()
            {
                products.iter_mut().for_each(|product| product.participants.push((only.component, only.event)));
                continue;
            }
            let options = self.options(need, &products)?;
            if let [only] = &options[..] {
                products.iter_mut().for_each(|product| product.join(only));
            } else {
                let pairs = products.into_iter().cartesian_product(&options);
                products = pairs.update(|(product, option)| product.join(option)).map(|(product, _)| product).collect();
            }
        }
        Ok(products)
    }

    /// The alternatives for meeting a need on top of some products.
    fn options(&mut self, need: Need, products: &[Product]) -> Result<Vec<Product>> {
        if let Need::Gate(gate) = need
            && let ways = &self.network.wiring.gates[gate as usize]
            && ways.len() * products.len() <= MAX_PRODUCTS_A_WAY
        {
            let options: Vec<_> = ways.iter().map(|way| deeper(|| self.products(way))).flatten_ok().try_collect()?;
            let size = |products: &[Product]| products.iter().map(|it| it.participants.len()).sum::<usize>();
            if options.len() <= 1
                || options.len() * products.len() <= MAX_PRODUCTS_A_WAY
                    && size(products) * options.len() + size(&options) * products.len() <= MAX_FLATTENED_PARTICIPANTS
            {
                return Ok(options);
            }
        }
        let mut own = |gate| self.gates.insert_full((gate, matches!(need, Need::Gate(_)))).0 as u32;
        let conditions = match need {
            Need::Unless(gate) if self.network.wiring.gates[gate as usize].is_empty() => Vec::new(),
            Need::Gate(gate) => vec![Need::Gate(own(gate))],
            Need::When(gate) => vec![Need::When(own(gate))],
            Need::Unless(gate) => vec![Need::Unless(own(gate))],
            Need::Terminated(_) => vec![need],
        };
        Ok(vec![Product { participants: Vec::new(), conditions }])
    }
}

impl Product {
    fn join(&mut self, other: &Product) {
        self.participants.extend_from_slice(&other.participants);
        self.conditions.extend_from_slice(&other.conditions);
    }
}

impl Tables {
    /// For some of the rules. `None` if they would be too large. They do not hold for a state with an undefined name.
    pub fn new(network: &Network, rules: impl Iterator<Item = u32>, gauge: &Gauge) -> Result<Option<Tables>> {
        let mut tables = Tables::default();
        tables.components.resize_with(network.components.len(), Columns::default);
        let mut flattener = Flattener { network, gauge, gates: IndexSet::default() };
        // The last block in which each component has a column.
        let mut latest = vec![usize::MAX; network.components.len()];
        for number in rules {
            let rule = &network.wiring.rules[number as usize];
            for product in flattener.products(&rule.way)? {
                let (block, bit) = tables.add(&product, (number, rule.seen), &mut latest);
                for sort in Sort::EACH.into_iter().filter(|sort| sort.has(rule.seen)) {
                    tables.blocks[block].sorts[sort as usize] |= bit;
                }
            }
        }
        // The gates of a priority have many ways in common, which can share a bit because they are never taken.
        let mut shared = FxHashMap::default();
        while let Some(&(gate, is_taken)) = flattener.gates.get_index(tables.gates.len()) {
            let mut masks = IndexMap::<u32, Bits, FxBuildHasher>::default();
            for way in &network.wiring.gates[gate as usize] {
                for product in flattener.products(way)? {
                    let mut add = |product: &Product| tables.add(product, (0, Event::TAU), &mut latest);
                    let (block, bit) =
                        if is_taken { add(&product) } else { *shared.entry(product).or_insert_with_key(add) };
                    tables.blocks[block].gated |= bit;
                    *masks.entry(block as u32).or_default() |= bit;
                }
            }
            tables.gates.push(masks.into_iter().collect());
        }
        tables.positions = vec![SEARCH; tables.components.iter().map(|it| it.events.len()).max().unwrap_or(0)];
        for (index, component) in network.components.iter().enumerate() {
            if !tables.extend(index, &component.automaton, gauge)? {
                return Ok(None);
            }
        }
        for Block { tests, .. } in &mut tables.blocks {
            tests.sort_by_cached_key(|test| {
                let menus = &tables.components[test.component as usize].menus[Menu::FIRST..];
                let refused = menus.iter().map(|&(row, _)| tables.rows[(row + test.column) as usize].count_zeros());
                Reverse(refused.map(u64::from).sum::<u64>() * 16 / menus.len().max(1) as u64)
            });
        }
        let mut depths = vec![None; tables.gates.len()];
        let is_shallow = (0..tables.gates.len()).all(|gate| tables.depth(gate, &mut depths) <= MAX_DEPTH);
        Ok(is_shallow.then_some(tables))
    }

    /// Gives a product the next bit, and returns its block and the bit.
    fn add(&mut self, product: &Product, (rule, seen): (u32, Event), latest: &mut [usize]) -> (usize, Bits) {
        let (block, bit) = (self.entries.len() / BLOCK, self.entries.len() % BLOCK);
        self.blocks.resize_with(block + 1, Block::default);
        let first = self.participants.len() as u32;
        for &(component, event) in &product.participants {
            let Columns { absent, events, .. } = &mut self.components[component as usize];
            if std::mem::replace(&mut latest[component as usize], block) != block {
                self.blocks[block].tests.push(Test { component, column: absent.len() as u32 });
                absent.push(Bits::MAX);
                self.tests += 1;
            }
            let (column, uses) = (absent.len() - 1, events.entry(event));
            absent[column] &= !(1 << bit);
            self.participants.push(Participant { component, slot: uses.index() as u32 });
            uses.or_default().push((column as u32, bit as u8));
        }
        let (participants, conditions) = (first..self.participants.len() as u32, product.conditions[..].into());
        self.entries.push(Entry { participants, conditions, rule, seen });
        (block, 1 << bit)
    }

    /// Adds rows for the new menus of a component. Returns false if the tables have become too large.
    pub fn extend(&mut self, component: usize, automaton: &Automaton, gauge: &Gauge) -> Result<bool> {
        let Columns { absent, events, menus } = &mut self.components[component];
        for menu in menus.len()..automaton.menu_count() {
            let (offered, row) = (automaton.menu_events(menu as u32), self.rows.len());
            self.menu_events += offered.len();
            if row > FREE_ENTRIES + 2 * self.menu_events || self.positions.len() + row > i32::MAX as usize {
                return Ok(false);
            }
            self.rows.extend_from_slice(absent);
            let has_table = events.len() <= SPARSEST_MENU * (offered.len() + 1);
            let positions = if has_table { self.positions.len() } else { 0 };
            self.positions.resize(self.positions.len() + usize::from(has_table) * events.len(), SEARCH);
            let mut position = 0;
            for repeats in offered.chunk_by(Event::eq) {
                if let Some((slot, _, uses)) = events.get_full(&repeats[0]) {
                    uses.iter().for_each(|&(column, bit)| self.rows[row + column as usize] |= 1 << bit);
                    if has_table && repeats.len() == 1 {
                        self.positions[positions + slot] = position;
                    }
                }
                position += repeats.len() as u32;
            }
            menus.push((row as u32, positions as u32));
            gauge.spend(offered.len() + absent.len())?;
        }
        Ok(true)
    }

    fn depth(&self, gate: usize, depths: &mut [Option<usize>]) -> usize {
        if let Some(depth) = depths[gate] {
            return depth;
        }
        let mut deepest = 0;
        for &(block, mask) in &self.gates[gate] {
            for_each_bit(mask, |bit| {
                for inner in self.entries[block as usize * BLOCK + bit].conditions.iter().filter_map(Need::gate) {
                    deepest = deepest.max(deeper(|| self.depth(inner as usize, depths)));
                }
            });
        }
        *depths[gate].insert(deepest + 1)
    }

    /// The most lookups that a state can take.
    pub fn tests(&self) -> usize {
        self.tests
    }

    /// Adds the transitions that its rules give. `found` is as for [`Network::follow_rules`].
    #[inline(always)]
    pub fn add_moves(
        &self,
        network: &Network,
        (width, state): (impl Width, &[u64]),
        sort: Sort,
        moves: &mut Moves,
        scratch: &mut Scratch,
        mut found: impl FnMut(u32, usize),
    ) -> Result<()> {
        let state = &state[..width.words()];
        self.look_up(network, state, sort, scratch);
        let Scratch { places, ready, answers, state_number } = scratch;
        let mut reading = Reading { tables: self, network, state, places, ready, answers, number: *state_number };
        for (number, block) in self.blocks.iter().enumerate() {
            let mut bits = reading.ready[number] & block.sorts[sort as usize];
            while bits != 0 {
                let entry = &self.entries[number * BLOCK + bits.trailing_zeros() as usize];
                bits &= bits - 1;
                if !entry.conditions.is_empty() && !reading.are_met(&entry.conditions) {
                    continue;
                }
                let start = moves.targets.len();
                make_room(start)?;
                moves.targets.extend_from_slice(state);
                if reading.take_alone(entry, &mut moves.targets[start..]) {
                    moves.events.push(entry.seen);
                } else {
                    reading.multiply(entry, &mut moves.targets, start)?;
                    moves.events.resize(moves.events.len() + (moves.targets.len() - start) / state.len(), entry.seen);
                }
                found(entry.rule, moves.events.len());
            }
        }
        Ok(())
    }

    /// Visits the rule of each open product.
    pub fn for_each_open_rule(
        &self,
        network: &Network,
        state: &[u64],
        scratch: &mut Scratch,
        mut visit: impl FnMut(u32),
    ) {
        self.look_up(network, state, Sort::All, scratch);
        let Scratch { places, ready, answers, state_number } = scratch;
        let mut reading = Reading { tables: self, network, state, places, ready, answers, number: *state_number };
        for (number, block) in self.blocks.iter().enumerate() {
            for_each_bit(reading.ready[number] & block.sorts[Sort::All as usize], |bit| {
                let entry = &self.entries[number * BLOCK + bit];
                if reading.are_met(&entry.conditions) {
                    visit(entry.rule);
                }
            });
        }
    }

    fn look_up(&self, network: &Network, state: &[u64], sort: Sort, scratch: &mut Scratch) {
        let (count, fields) = (self.components.len(), network.layout.fields());
        scratch.state_number += 1;
        scratch.answers.resize(self.gates.len(), 0);
        scratch.places.resize(count, Place::default());
        scratch.ready.resize(self.blocks.len(), 0);
        let (places, components, fields) =
            (&mut scratch.places[..count], &network.components[..count], &fields[..count]);
        for index in 0..count {
            let local = fields[index].get(state);
            let found = &components[index].automaton.locals[local as usize];
            let (row, positions) = self.components[index].menus[found.menu as usize];
            places[index] = Place { local, row, positions, first_target: found.first_target };
        }
        for (number, block) in self.blocks.iter().enumerate() {
            let mut ready = block.sorts[sort as usize] | block.gated;
            for test in &block.tests {
                if ready == 0 {
                    break;
                }
                ready &= self.rows[(places[test.component as usize].row + test.column) as usize];
            }
            scratch.ready[number] = ready;
        }
    }
}

/// The tables, once a state has been looked up.
struct Reading<'a> {
    tables: &'a Tables,
    network: &'a Network,
    state: &'a [u64],
    places: &'a [Place],
    ready: &'a [Bits],
    answers: &'a mut [u64],
    number: u64,
}

impl<'a> Reading<'a> {
    #[inline(always)]
    fn are_met(&mut self, conditions: &[Need]) -> bool {
        for &need in conditions {
            let is_met = match need {
                Need::Gate(gate) | Need::When(gate) => self.is_open(gate),
                Need::Unless(gate) => !self.is_open(gate),
                Need::Terminated(component) => self.network.has_terminated(component, self.state),
            };
            if !is_met {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn is_open(&mut self, gate: u32) -> bool {
        if self.answers[gate as usize] / 2 != self.number {
            self.answers[gate as usize] = 2 * self.number + u64::from(self.has_open_way(gate));
        }
        self.answers[gate as usize] % 2 == 1
    }

    #[inline(never)]
    fn has_open_way(&mut self, gate: u32) -> bool {
        self.ready_ways(gate).any(|entry| self.are_met(&entry.conditions))
    }

    #[inline(always)]
    fn ready_ways(&self, gate: u32) -> impl Iterator<Item = &'a Entry> + use<'a> {
        let (entries, ready, mut masks) = (&self.tables.entries, self.ready, self.tables.gates[gate as usize].iter());
        let (mut first, mut bits): (usize, Bits) = (0, 0);
        std::iter::from_fn(move || {
            while bits == 0 {
                let &(block, mask) = masks.next()?;
                (first, bits) = (block as usize * BLOCK, ready[block as usize] & mask);
            }
            let entry = &entries[first + bits.trailing_zeros() as usize];
            bits &= bits - 1;
            Some(entry)
        })
    }

    #[inline(always)]
    fn participants(&self, entry: &Entry) -> &'a [Participant] {
        &self.tables.participants[entry.participants.start as usize..entry.participants.end as usize]
    }

    /// The local states that a participant can go to.
    #[inline(always)]
    fn targets(&self, Participant { component, slot }: Participant) -> &'a [u32] {
        let (place, automaton) =
            (self.places[component as usize], &self.network.components[component as usize].automaton);
        match self.tables.positions[(place.positions + slot) as usize] {
            SEARCH => {
                let event = self.tables.components[component as usize].events.get_index(slot as usize);
                automaton.targets_on(place.local, *event.expect("it has a slot").0)
            }
            position => std::slice::from_ref(automaton.target(place.first_target + position)),
        }
    }

    /// Takes an open product, unless there may be several ways to.
    #[inline(always)]
    fn take_alone(&self, entry: &Entry, target: &mut [u64]) -> bool {
        let fields = self.network.layout.fields();
        for &participant in self.participants(entry) {
            let &[local] = self.targets(participant) else { return false };
            fields[participant.component as usize].set(target, local);
        }
        !entry.conditions.iter().any(|need| matches!(need, Need::Gate(_)))
    }

    /// Replaces the targets from `start` on with every way of taking an open product on top of each.
    #[inline(never)]
    fn multiply(&mut self, entry: &Entry, targets: &mut Vec<u64>, start: usize) -> Result<()> {
        let words = self.state.len();
        let copy = |targets: &mut Vec<u64>, end: usize| {
            make_room(targets.len() + end - start)?;
            targets.extend_from_within(start..end);
            Ok::<_, Error>(targets.len() - (end - start))
        };
        for &participant in self.participants(entry) {
            let (field, end) = (self.network.layout.fields()[participant.component as usize], targets.len());
            for (index, &local) in self.targets(participant).iter().enumerate() {
                let first = if index == 0 { start } else { copy(targets, end)? };
                targets[first..].chunks_exact_mut(words).for_each(|target| field.set(target, local));
            }
        }
        for &need in &entry.conditions {
            let Need::Gate(gate) = need else { continue };
            let end = targets.len();
            for way in self.ready_ways(gate) {
                if self.are_met(&way.conditions) {
                    let first = copy(targets, end)?;
                    self.multiply(way, targets, first)?;
                }
            }
            targets.drain(start..end);
        }
        Ok(())
    }
}
