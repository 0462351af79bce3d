//! One component's own states and transitions, found by the plain rules as they are needed.

use std::hash::{BuildHasher, Hash, Hasher};
use std::mem::take;
use std::num::NonZeroU32;
use std::ops::Range;

use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use super::numbers::Numbers;
use crate::process::{self, Call, Event, Machine, MachineId, Node, Process, Semantics, State, Store};
use crate::source::{Error, Limit, Result};
use crate::space::Gauge;

/// The plain rules take about this many times as long over a transition as the search does.
const COST_OF_PLAIN_STEP: usize = 16;

/// A survey counts this many edges as one state.
pub(super) const EDGES_A_STATE: usize = 16;

/// Recording this many edges counts as one [step](crate::host::Budget::steps) of work.
const EDGES_IN_STEP: usize = 4;

const STATES_IN_PAGE: usize = 256;
/// A menu's sketch has a word for every so many events, so that few of its bits are set.
const EVENTS_IN_SKETCH: usize = 16;

/// The target of an edge that is to be left pending, until that is recorded.
const PENDING: u32 = u32::MAX;

/// A local state with this many edges is wide enough to leave them [pending](super::pending).
const WIDE: usize = 16;
/// Working out a target costs about as much as following this many rules, and listing its edge again about this many.
const COST_OF_TARGET: usize = 100;
const COST_OF_LISTING: usize = 4;
/// A machine that can leave its targets out does so because they take this many times as long.
const COST_OF_MACHINE_TARGET: usize = 4;
/// Edges are no longer left pending once this many have been, and half of them have been needed after all.
const TRIAL_EDGES: usize = 4096;

/// Once faulty targets have taken this many steps of work, their siblings are settled only if they are reached: they
/// probably run away too.
const PATIENCE: u32 = 50_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge {
    pub event: Event,
    pub target: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Status {
    Unexplored,
    Explored,
    /// Explored, but an undefined name is ready to run, so it might have more edges.
    Partial(Call),
    /// Reaching it is an error. Its partners may never let that happen.
    Faulty,
}

pub(super) struct Local {
    pub term: Process,
    pub menu: u32,
    /// Where the targets of the menu's events start.
    pub first_target: u32,
}

/// The events of a local state's edges, sorted, and its status. Many local states have the same.
pub(super) struct Menu {
    status: Status,
    events: Range<u32>,
    /// Its range of [`Automaton::sketches`], whose length is a power of two.
    sketch: Range<u32>,
}

impl Menu {
    const UNEXPLORED: u32 = 0;
    const FAULTY: u32 = 1;
    /// The number of the first that an explored state has.
    pub const FIRST: usize = 2;
}

/// Which of so many words has an event's [sketch](Event::sketch).
#[inline(always)]
fn word_of(event: Event, words: usize) -> usize {
    (event.index() / u64::BITS as usize) & (words - 1)
}

/// They mostly come in a few sorted runs.
fn sort(edges: &mut [Edge]) {
    edges.sort_by_key(|edge| edge.event.packed_with(edge.target));
}

/// Sorts some edges. If one is [`PENDING`] that cannot wait, gives the events of all but those that can.
fn needed_now(edges: &mut [Edge]) -> Option<Vec<Event>> {
    sort(edges);
    let by_event = edges.chunk_by(|one, other| one.event == other.event);
    let may_wait = |alike: &[Edge]| matches!(alike, [Edge { event, target: PENDING }] if event.is_ordinary());
    let needed = by_event.filter(|alike| !may_wait(alike));
    needed.clone().flatten().any(|edge| edge.target == PENDING).then(|| needed.map(|alike| alike[0].event).collect())
}

#[inline(always)]
pub(super) fn as_indexes(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

fn as_machine(semantics: &Semantics, term: Process) -> Option<(MachineId, u32)> {
    match semantics.store.as_call(term).is_none().then(|| semantics.store.node(term))? {
        &Node::Machine(id, state) => Some((id, state)),
        _ => None,
    }
}

/// What the control of a [phase](super::phases) can make an operand do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Order {
    pub target: State,
    /// Whether it is obeyed in any state, as at an interrupt, or only once the operand has terminated.
    pub is_forced: bool,
}

impl Order {
    pub fn is_obeyed_in(self, term: Process) -> bool {
        self.is_forced || term == Process::TERMINATED
    }
}

/// A local state's edges and the undefined name in it, or else its fault.
type Found = Result<(Vec<Edge>, Option<Call>)>;

/// The edges whose targets have not been worked out. Until then each is a loop, and has its event to itself.
#[derive(Default)]
struct Pending {
    /// A bit for each target, as far as the last that has been pending.
    bits: Vec<u64>,
    /// For each local state that has some, the work that visits may yet take before all are worked out.
    credit: Vec<Option<NonZeroU32>>,
    /// The local states that have some.
    states: usize,
    has_wide_states: bool,
    deferred: usize,
    resolved: usize,
}

impl Pending {
    #[inline]
    fn has(&self, target: usize) -> bool {
        self.bits.get(target / 64).is_some_and(|bits| bits >> (target % 64) & 1 == 1)
    }

    #[inline]
    fn flip(&mut self, target: usize) {
        self.bits[target / 64] ^= 1 << (target % 64);
    }

    /// Turns the [`PENDING`] targets of a local state, which are all from `first` on, into loops.
    fn defer(&mut self, local: u32, targets: &mut [u32], first: usize, cost: usize) {
        let mut count = 0;
        self.bits.resize(targets.len().div_ceil(64), 0);
        for (index, target) in targets.iter_mut().enumerate().skip(first).filter(|(_, target)| **target == PENDING) {
            self.flip(index);
            (*target, count) = (local, count + 1);
        }
        if count > 0 {
            self.credit.resize(self.credit.len().max(local as usize + 1), None);
            self.credit[local as usize] = NonZeroU32::new((count * cost).try_into().unwrap_or(u32::MAX));
            (self.states, self.deferred) = (self.states + 1, self.deferred + count);
        }
    }

    fn close(&mut self, local: u32) {
        self.states -= usize::from(self.credit.get_mut(local as usize).and_then(Option::take).is_some());
    }

    fn is_worthwhile(&self) -> bool {
        self.has_wide_states && (self.deferred < TRIAL_EDGES || self.resolved < self.deferred / 2)
    }
}

/// Local state 0 is the start.
#[derive(Default)]
pub(super) struct Automaton {
    pub locals: Vec<Local>,
    numbers: Numbers,
    /// A short cut to `numbers`, which saves making a term for each transition of a machine. Machines number their
    /// states as they find them, so those that are looked up together mostly share a page.
    machine_numbers: FxHashMap<(MachineId, usize), Box<[Option<NonZeroU32>; STATES_IN_PAGE]>>,
    menus: Vec<Menu>,
    /// Each with its hash, which spares looking at the menu itself.
    menu_numbers: HashTable<(u32, u32)>,
    menu_events: Vec<Event>,
    /// They spare most searches for an event that a menu does not have.
    sketches: Vec<u64>,
    targets: Vec<u32>,
    /// An empty list to collect the next local state's edges in.
    spare: Vec<Edge>,
    offers: process::Menu,
    pending: Pending,
    /// What the targets were before they were [merged](super::merge), if they have been.
    real_targets: Vec<u32>,
    /// The local states that have been merged into each.
    pub absorbed: FxHashMap<u32, Vec<u32>>,
    /// The edge that obeys each order.
    orders: Vec<(Order, Edge)>,
    faults: FxHashMap<u32, Error>,
    explored: usize,
    is_partial: bool,
}

impl Automaton {
    /// One that has yet to be explored. It obeys each order by the private event of that number.
    pub fn new(start: State, orders: impl IntoIterator<Item = Order>) -> Automaton {
        let mut automaton = Automaton::empty();
        automaton.number(start.process());
        for (number, order) in orders.into_iter().enumerate() {
            automaton.number(Process::TERMINATED);
            let target = automaton.number(order.target.process());
            automaton.orders.push((order, Edge { event: Event::private(number), target }));
        }
        automaton
    }

    /// One with exactly these local states and edges.
    pub fn given(locals: impl Iterator<Item = (Process, Vec<Edge>)>) -> Automaton {
        let mut automaton = Automaton::empty();
        for (term, edges) in locals {
            let local = automaton.number(term);
            automaton.record(local, edges, None);
        }
        automaton
    }

    fn empty() -> Automaton {
        let mut automaton = Automaton::default();
        automaton.intern_menu(Status::Unexplored, 0);
        automaton.intern_menu(Status::Faulty, 0);
        automaton
    }

    /// The number of the menu whose events have just been added, from `first` on. They are kept only if it is new.
    fn intern_menu(&mut self, status: Status, first: usize) -> u32 {
        let Automaton { menus, menu_numbers, menu_events, sketches, .. } = self;
        let (new, number, mut hasher) = (&menu_events[first..], menus.len() as u32, FxHasher::default());
        status.hash(&mut hasher);
        new.iter().for_each(|event| hasher.write_usize(event.index()));
        let (hash, spread) = (hasher.finish() as u32, |hash: u32| FxBuildHasher.hash_one(hash));
        let is_same = |menu: &Menu| menu.status == status && menu_events[as_indexes(&menu.events)] == *new;
        let is_sought = |&(menu, own): &(u32, u32)| own == hash && is_same(&menus[menu as usize]);
        let (menu, _) = *menu_numbers.entry(spread(hash), is_sought, |it| spread(it.1)).or_insert((number, hash)).get();
        if menu == number {
            let (start, words) = (sketches.len(), (new.len() / EVENTS_IN_SKETCH).next_power_of_two());
            sketches.resize(start + words, 0);
            new.iter().for_each(|&event| sketches[start + word_of(event, words)] |= event.sketch());
            let (events, sketch) = (first as u32..menu_events.len() as u32, start as u32..sketches.len() as u32);
            menus.push(Menu { status, events, sketch });
        } else {
            menu_events.truncate(first);
        }
        menu
    }

    fn number(&mut self, term: Process) -> u32 {
        let number = self.numbers.get_or_insert(term, self.locals.len() as u32);
        if number as usize == self.locals.len() {
            self.locals.push(Local { term, menu: Menu::UNEXPLORED, first_target: 0 });
        }
        number
    }

    #[inline]
    pub fn status(&self, local: u32) -> Status {
        self.menus[self.locals[local as usize].menu as usize].status
    }

    #[inline]
    pub fn menu_count(&self) -> usize {
        self.menus.len()
    }

    #[inline]
    pub fn menu_events(&self, menu: u32) -> &[Event] {
        &self.menu_events[as_indexes(&self.menus[menu as usize].events)]
    }

    /// One of the targets that [`Local::first_target`] counts.
    #[inline(always)]
    pub fn target(&self, index: u32) -> &u32 {
        &self.targets[index as usize]
    }

    /// Sorted.
    #[inline]
    pub fn edges(&self, local: u32) -> impl ExactSizeIterator<Item = Edge> {
        let Local { menu, first_target, .. } = self.locals[local as usize];
        let events = self.menu_events(menu).iter().enumerate();
        events.map(move |(position, &event)| Edge { event, target: self.targets[first_target as usize + position] })
    }

    #[inline(always)]
    pub fn targets_on(&self, local: u32, event: Event) -> &[u32] {
        let Local { menu, first_target, .. } = self.locals[local as usize];
        let sketch = &self.menus[menu as usize].sketch;
        let word = self.sketches[sketch.start as usize + word_of(event, (sketch.end - sketch.start) as usize)];
        if word & event.sketch() == 0 { &[] } else { self.search((menu, first_target), event) }
    }

    fn search(&self, (menu, first_target): (u32, u32), event: Event) -> &[u32] {
        let events = self.menu_events(menu);
        let first = events.partition_point(|&other| other < event);
        let count = events[first..].iter().take_while(|&&other| other == event).count();
        &self.targets[first_target as usize + first..][..count]
    }

    /// Every edge found so far, with its source.
    pub fn all_edges(&self) -> impl Iterator<Item = (u32, Edge)> {
        (0..self.locals.len() as u32).flat_map(|local| self.edges(local).map(move |edge| (local, edge)))
    }

    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn explored(&self) -> usize {
        self.explored
    }

    /// Whether every local state has been explored, without a fault.
    #[inline]
    pub fn is_closed(&self) -> bool {
        self.explored == self.locals.len() && self.faults.is_empty() && !self.has_pending()
    }

    #[inline]
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub fn has_faults(&self) -> bool {
        !self.faults.is_empty()
    }

    pub fn terminated(&self) -> Option<u32> {
        self.numbers.get(Process::TERMINATED)
    }

    #[inline]
    pub fn fault(&self, local: u32) -> Option<&Error> {
        (self.locals[local as usize].menu == Menu::FAULTY).then(|| &self.faults[&local])
    }

    /// Records the error that reaching `local` is. One from the budget is passed on.
    pub fn condemn(&mut self, local: u32, error: Error) -> Result<()> {
        if error.is_from_budget() {
            return Err(error);
        }
        self.locals[local as usize].menu = Menu::FAULTY;
        self.pending.close(local);
        self.faults.insert(local, error);
        Ok(())
    }

    /// Finds the edges of an unexplored local state, or its fault. If it has partners, they may be left pending.
    pub fn explore(&mut self, semantics: &mut Semantics, local: u32, has_partners: bool, gauge: &Gauge) -> Result<()> {
        let (term, may_defer) = (self.locals[local as usize].term, has_partners && self.pending.is_worthwhile());
        let machine = as_machine(semantics, term);
        let found = match machine {
            Some(machine) => self.machine_edges(semantics, local, machine, may_defer),
            None => self.term_edges(semantics, local, may_defer),
        };
        let (mut edges, undefined) = match found {
            Ok(found) => found,
            Err(error) => return self.condemn(local, error),
        };
        let obeyed = self.orders.iter().filter(|(order, _)| order.is_obeyed_in(term));
        edges.extend(obeyed.map(|&(_, edge)| edge));
        gauge.spend(edges.len() + COST_OF_PLAIN_STEP)?;
        gauge.budget().count_steps(edges.len() / EDGES_IN_STEP)?;
        if self.targets.len() + edges.len() >= u32::MAX as usize {
            return Err(Limit::new("one component has too many transitions to number").into());
        }
        self.pending.has_wide_states |= edges.len() >= WIDE;
        self.record(local, edges, undefined);
        if may_defer {
            let cost = COST_OF_TARGET * machine.map_or(1, |_| COST_OF_MACHINE_TARGET);
            self.pending.defer(local, &mut self.targets, self.locals[local as usize].first_target as usize, cost);
        }
        Ok(())
    }

    /// Finds all that is not yet known of a local state. True if it was unexplored.
    pub fn complete(&mut self, semantics: &mut Semantics, local: u32, gauge: &Gauge) -> Result<bool> {
        let is_new = self.status(local) == Status::Unexplored;
        if is_new {
            self.explore(semantics, local, false, gauge)?;
        } else if self.has_pending_edges(local) {
            // This says nothing about how many of the pending edges a search needs.
            let resolved = self.pending.resolved;
            self.resolve(semantics, local, None, gauge)?;
            self.pending.resolved = resolved;
        }
        Ok(is_new)
    }

    /// Sends each edge to the representative of its target.
    pub fn redirect(&mut self, representatives: &[u32]) {
        let redirected = self.targets.iter().map(|&target| representatives[target as usize]).collect();
        self.real_targets = std::mem::replace(&mut self.targets, redirected);
    }

    pub fn is_redirected(&self) -> bool {
        !self.real_targets.is_empty()
    }

    /// Where an edge that now leads to `target` really leads, if there is one.
    pub fn real_target(&self, local: u32, event: Event, target: u32) -> Option<u32> {
        let position = self.edges(local).position(|edge| edge == Edge { event, target })?;
        Some(*self.real_targets.get(self.locals[local as usize].first_target as usize + position).unwrap_or(&target))
    }

    #[inline]
    pub fn has_pending(&self) -> bool {
        self.pending.states > 0
    }

    #[inline]
    pub fn has_pending_edges(&self, local: u32) -> bool {
        matches!(self.pending.credit.get(local as usize), Some(Some(_)))
    }

    #[inline]
    pub fn is_pending(&self, local: u32, event: Event) -> bool {
        self.has_pending_edges(local) && self.pending_target(local, event).is_some()
    }

    fn pending_target(&self, local: u32, event: Event) -> Option<usize> {
        let Local { menu, first_target, .. } = self.locals[local as usize];
        let target = first_target as usize + self.menu_events(menu).binary_search(&event).ok()?;
        self.pending.has(target).then_some(target)
    }

    /// Counts some work against a local state's pending edges. True if it is now better to work them all out.
    pub fn charge(&mut self, local: u32, work: usize) -> bool {
        let Some(Some(credit)) = self.pending.credit.get_mut(local as usize) else { return false };
        let left = NonZeroU32::new((credit.get() as usize).saturating_sub(work) as u32);
        *credit = left.unwrap_or(NonZeroU32::MIN);
        left.is_none()
    }

    /// Works out the pending targets of a local state on some events, or else on all.
    pub fn resolve(
        &mut self,
        semantics: &mut Semantics,
        local: u32,
        events: Option<Vec<Event>>,
        gauge: &Gauge,
    ) -> Result<()> {
        let (mut offers, Local { term, first_target, .. }) = (take(&mut self.offers), &self.locals[local as usize]);
        let (term, targets) = (*term, *first_target as usize..*first_target as usize + self.edges(local).len());
        offers.want_only(events);
        gauge.spend(targets.len())?;
        if let Some((id, state)) = as_machine(semantics, term) {
            let wants = |event| offers.wants(event) && self.is_pending(local, event);
            let found = match semantics.store.machine(id).clone().offers(&mut semantics.store, state, &wants) {
                Ok(found) => found,
                Err(error) => return self.condemn(local, error),
            };
            for (event, target) in found.into_iter().filter(|offer| offers.wants(offer.0)) {
                if let Some((index, target)) = target.and_then(|it| Some((self.pending_target(local, event)?, it))) {
                    let target = self.number_in_machine(&mut semantics.store, event, (id, target));
                    self.settle_target(index, target);
                }
            }
        } else {
            if let Err(error) = semantics.settle(term).and_then(|state| semantics.fill_menu(state, &mut offers)) {
                return self.condemn(local, error);
            }
            let mut wasted = 0;
            for &(event, target) in offers.offers().iter().filter(|offer| offers.wants(offer.0)) {
                if let Some((index, target)) = self.pending_target(local, event).zip(target) {
                    let target = self.number_target(semantics, target, &mut wasted)?;
                    self.settle_target(index, target);
                }
            }
        }
        self.charge(local, targets.len() * COST_OF_LISTING);
        if !targets.into_iter().any(|target| self.pending.has(target)) {
            self.pending.close(local);
        }
        self.offers = offers;
        Ok(())
    }

    fn settle_target(&mut self, index: usize, target: u32) {
        self.targets[index] = target;
        self.pending.flip(index);
        self.pending.resolved += 1;
    }

    fn record(&mut self, local: u32, mut edges: Vec<Edge>, undefined: Option<Call>) {
        sort(&mut edges);
        edges.dedup();
        let first = self.menu_events.len();
        self.menu_events.extend(edges.iter().map(|edge| edge.event));
        let menu = self.intern_menu(undefined.map_or(Status::Explored, Status::Partial), first);
        let local = &mut self.locals[local as usize];
        (local.menu, local.first_target) = (menu, self.targets.len() as u32);
        self.targets.extend(edges.iter().map(|edge| edge.target));
        self.is_partial |= undefined.is_some();
        self.explored += 1;
        edges.clear();
        self.spare = edges;
    }

    /// If it `may_defer`, some edges of a wide state are [`PENDING`].
    fn term_edges(&mut self, semantics: &mut Semantics, local: u32, may_defer: bool) -> Found {
        let term = self.locals[local as usize].term;
        let (state, mut offers, mut edges) = (semantics.settle(term)?, take(&mut self.offers), take(&mut self.spare));
        offers.want(may_defer.then(Vec::new));
        let mut undefined = semantics.fill_menu(state, &mut offers)?;
        if may_defer {
            let mut needed = None;
            if offers.offers().len() >= WIDE {
                let for_now = |target| if target == Some(term) { local } else { PENDING };
                edges.extend(offers.offers().iter().map(|&(event, target)| Edge { event, target: for_now(target) }));
                needed = needed_now(&mut edges);
                if needed.is_none() {
                    self.offers = offers;
                    return Ok((edges, undefined));
                }
                edges.clear();
            }
            offers.want(needed);
            if offers.offers().iter().any(|&(event, target)| target.is_none() && offers.wants(event)) {
                undefined = semantics.fill_menu(state, &mut offers)?;
            }
        }
        let mut wasted = 0;
        for &(event, target) in offers.offers() {
            let target = match target {
                Some(target) if offers.wants(event) => self.number_target(semantics, target, &mut wasted)?,
                _ => PENDING,
            };
            edges.push(Edge { event, target });
        }
        self.offers = offers;
        Ok((edges, undefined))
    }

    /// The local state that a term settles to. `wasted` counts the work that its faulty siblings have taken.
    #[inline(always)]
    fn number_target(&mut self, semantics: &mut Semantics, target: Process, wasted: &mut u32) -> Result<u32> {
        self.numbers.get(target).map_or_else(|| self.number_new_target(semantics, target, wasted), Ok)
    }

    fn number_new_target(&mut self, semantics: &mut Semantics, target: Process, wasted: &mut u32) -> Result<u32> {
        if *wasted >= PATIENCE {
            return Ok(self.number(target));
        }
        let before = semantics.budget.steps();
        match semantics.settle(target) {
            Ok(state) => Ok(self.number(state.process())),
            Err(error) if error.is_from_budget() => Err(error),
            Err(error) => {
                *wasted = wasted.saturating_add(semantics.budget.steps().wrapping_sub(before));
                let local = self.number(target);
                self.condemn(local, error).map(|()| local)
            }
        }
    }

    /// As [`Automaton::term_edges`].
    fn machine_edges(
        &mut self,
        semantics: &mut Semantics,
        local: u32,
        (id, state): (MachineId, u32),
        may_defer: bool,
    ) -> Found {
        let (machine, store) = (semantics.store.machine(id).clone(), &mut semantics.store);
        let mut edges = take(&mut self.spare);
        let mut list = |edges: &mut Vec<Edge>, wants: &dyn Fn(Event) -> bool| {
            edges.clear();
            for (event, next) in machine.offers(store, state, wants)? {
                let target = match next {
                    None => PENDING,
                    Some(next) if next == state && event != Event::TICK => local,
                    Some(next) => self.number_in_machine(store, event, (id, next)),
                };
                edges.push(Edge { event, target });
            }
            Ok::<_, Error>(())
        };
        list(&mut edges, &|_| !may_defer)?;
        if may_defer && let Some(needed) = needed_now(&mut edges) {
            list(&mut edges, &|event| needed.binary_search(&event).is_ok())?;
        }
        Ok((edges, None))
    }

    /// The local state that a machine's transition leads to.
    fn number_in_machine(&mut self, store: &mut Store, event: Event, (id, next): (MachineId, u32)) -> u32 {
        let (page, line) = ((id, next as usize / STATES_IN_PAGE), next as usize % STATES_IN_PAGE);
        match self.machine_numbers.get(&page).and_then(|page| page[line]) {
            _ if event == Event::TICK => self.number(Process::TERMINATED),
            Some(known) => known.get(),
            None => {
                let target = self.number(store.add(Node::Machine(id, next)));
                let page = self.machine_numbers.entry(page).or_insert_with(|| Box::new([None; STATES_IN_PAGE]));
                page[line] = NonZeroU32::new(target);
                target
            }
        }
    }

    /// Explores the component alone, until it is closed, meets a fault, or has `most` states or [`EDGES_A_STATE`] times as
    /// many edges.
    pub fn survey(&mut self, semantics: &mut Semantics, most: usize, gauge: &Gauge) -> Result<()> {
        while self.explored < self.locals.len().min(most)
            && self.targets.len() < most.saturating_mul(EDGES_A_STATE)
            && !self.has_faults()
        {
            self.explore(semantics, self.explored as u32, false, gauge)?;
        }
        Ok(())
    }

    /// The machine that a local state is, perhaps inside operators that stay around it.
    pub fn machine<'s>(&self, semantics: &'s Semantics, local: u32) -> Option<&'s dyn Machine> {
        Some(semantics.store.machine_within(self.locals[local as usize].term)?.0)
    }
}
