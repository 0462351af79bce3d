//! Where events, sets and terms are interned.

use std::cell::OnceCell;
use std::hash::Hash;
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::{
    Alphabets, Call, Closure, Description, Event, EventSet, Machine, MachineId, Members, Node, Priorities, Priority,
    Process, Relation, State, Synchrony,
};

/// A step copies its parallel node, so wider compositions are built as trees.
const WIDEST_PARALLEL: usize = 256;

type Table<T> = IndexSet<T, FxBuildHasher>;

fn intern<T: Hash + Eq>(table: &mut Table<T>, value: T) -> u32 {
    table.insert_full(value).0 as u32
}

/// Terms get their ids a page at a time.
const PAGE: u32 = 64;

/// The id of a call or a closure follows from its key, so a state that is a call takes no room here.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Call,
    Closure,
    Other,
}

struct Page {
    kind: Kind,
    /// The key of its first term or, for other kinds, the position in [`Store::nodes`].
    first: u32,
    /// The nodes of keys, if they have been asked for.
    nodes: OnceCell<Box<[Node; PAGE as usize]>>,
}

/// Nothing is ever removed, so an id stays valid for as long as its store lives.
pub struct Store {
    events: Table<Rc<str>>,
    sets: Table<Members>,
    alphabets: Table<Rc<[EventSet]>>,
    relations: Table<Rc<[(Event, Event)]>>,
    priorities: Table<Rc<[Priority]>>,
    nodes: Table<Node>,
    pages: Vec<Page>,
    /// For each kind, the pages in the order of their keys.
    pages_of: [Vec<u32>; 3],
    machines: Vec<Rc<dyn Machine>>,
    /// For a machine whose states the search can pack better than by their numbers: a `space::system::Compiler`.
    pub compilers: rustc_hash::FxHashMap<MachineId, Rc<dyn std::any::Any>>,
}

impl Page {
    fn spell_out(&self) -> Box<[Node; PAGE as usize]> {
        let node = |key| if self.kind == Kind::Call { Node::Call(Call(key)) } else { Node::Suspended(Closure(key)) };
        Box::new(std::array::from_fn(|line| node(self.first + line as u32)))
    }
}

impl Default for Store {
    fn default() -> Store {
        Store {
            // The spaces keep the two special events apart from any that a front end can name: `τ` is a good name.
            events: [" τ", " ✓"].into_iter().map(Rc::from).collect(),
            sets: [Members::Listed(Rc::new([]))].into_iter().collect(),
            alphabets: Table::default(),
            relations: Table::default(),
            priorities: Table::default(),
            nodes: [Node::Stop, Node::Skip, Node::Terminated, Node::Diverge].into_iter().collect(),
            pages: vec![Page { kind: Kind::Other, first: 0, nodes: OnceCell::new() }],
            pages_of: [Vec::new(), Vec::new(), vec![0]],
            machines: Vec::new(),
            compilers: Default::default(),
        }
    }
}

impl Store {
    /// The ordinary event that is printed as `text`: `coin`, `pick(0,1)`, `left.0`.
    pub fn event(&mut self, text: &str) -> Event {
        Event(self.events.get_index_of(text).map_or_else(|| intern(&mut self.events, text.into()), |id| id as u32))
    }

    pub fn event_text(&self, event: Event) -> &str {
        let text = &self.events[event.index()];
        if event.is_ordinary() { text } else { text.trim_start() }
    }

    pub fn event_texts(&self, events: &[Event]) -> Vec<String> {
        events.iter().map(|&event| self.event_text(event).to_owned()).collect()
    }

    /// Every event met so far, τ and ✓ first.
    pub fn events(&self) -> impl ExactSizeIterator<Item = Event> + use<> {
        (0..self.events.len() as u32).map(Event)
    }

    pub fn listed_set(&mut self, events: impl IntoIterator<Item = Event>) -> EventSet {
        self.set(Members::Listed(events.into_iter().sorted_unstable().dedup().collect()))
    }

    pub fn described_set(&mut self, description: Description) -> EventSet {
        self.set(Members::Described(description))
    }

    pub fn complement(&mut self, set: EventSet) -> EventSet {
        self.set(Members::Complement(set))
    }

    pub fn union(&mut self, sets: impl IntoIterator<Item = EventSet>) -> EventSet {
        let mut parts = Vec::new();
        for set in sets.into_iter().filter(|&set| set != EventSet::EMPTY) {
            match self.members(set) {
                Members::Union(inner) => parts.extend_from_slice(inner),
                _ => parts.push(set),
            }
        }
        parts.sort_unstable();
        parts.dedup();
        match parts[..] {
            [] => EventSet::EMPTY,
            [only] => only,
            _ => self.set(Members::Union(parts.into())),
        }
    }

    fn set(&mut self, members: Members) -> EventSet {
        EventSet(intern(&mut self.sets, members))
    }

    pub fn members(&self, set: EventSet) -> &Members {
        &self.sets[set.0 as usize]
    }

    pub fn alphabets(&mut self, sets: impl IntoIterator<Item = EventSet>) -> Alphabets {
        Alphabets(intern(&mut self.alphabets, sets.into_iter().collect()))
    }

    pub fn alphabet_list(&self, alphabets: Alphabets) -> &Rc<[EventSet]> {
        &self.alphabets[alphabets.0 as usize]
    }

    pub fn relation(&mut self, pairs: impl IntoIterator<Item = (Event, Event)>) -> Relation {
        Relation(intern(&mut self.relations, pairs.into_iter().sorted_unstable().dedup().collect()))
    }

    /// Sorted.
    pub fn pairs(&self, relation: Relation) -> &Rc<[(Event, Event)]> {
        &self.relations[relation.0 as usize]
    }

    /// The events that `event` is paired with.
    pub fn image(&self, relation: Relation, event: Event) -> impl ExactSizeIterator<Item = Event> {
        let pairs = self.pairs(relation);
        let range = pairs.partition_point(|pair| pair.0 < event)..pairs.partition_point(|pair| pair.0 <= event);
        pairs[range].iter().map(|pair| pair.1)
    }

    /// What a renaming makes of an event: its image, or itself if it has none.
    pub fn renamed(&self, relation: Relation, event: Event) -> impl Iterator<Item = Event> {
        let image = self.image(relation, event);
        (image.len() == 0).then_some(event).into_iter().chain(image)
    }

    /// Whether `to` is among what a renaming makes of `from`.
    pub fn renames(&self, relation: Relation, from: Event, to: Event) -> bool {
        self.pairs(relation).binary_search(&(from, to)).is_ok() || from == to && self.image(relation, from).len() == 0
    }

    /// The one renaming that does `first` and then `second`.
    pub(super) fn compose(&mut self, first: Relation, second: Relation) -> Relation {
        let domain = self.pairs(first).iter().chain(self.pairs(second).iter()).map(|pair| pair.0).unique();
        let mut pairs = Vec::new();
        for from in domain {
            pairs.extend(self.renamed(first, from).flat_map(|via| self.renamed(second, via)).map(|to| (from, to)));
        }
        self.relation(pairs)
    }

    pub fn priorities(&mut self, rules: impl IntoIterator<Item = Priority>) -> Priorities {
        Priorities(intern(&mut self.priorities, rules.into_iter().collect()))
    }

    pub fn priority_rules(&self, priorities: Priorities) -> &Rc<[Priority]> {
        &self.priorities[priorities.0 as usize]
    }

    pub fn add_machine(&mut self, machine: Rc<dyn Machine>) -> MachineId {
        self.machines.push(machine);
        MachineId(self.machines.len() as u32 - 1)
    }

    pub fn machine(&self, id: MachineId) -> &Rc<dyn Machine> {
        &self.machines[id.0 as usize]
    }

    pub fn add(&mut self, node: Node) -> Process {
        let index = match node {
            Node::Call(call) => return self.call(call),
            Node::Suspended(closure) => return self.suspended(closure),
            node => self.nodes.insert_full(node).0,
        };
        self.term(Kind::Other, index as u32)
    }

    #[inline]
    fn term(&mut self, kind: Kind, key: u32) -> Process {
        let pages = &mut self.pages_of[kind as usize];
        while pages.len() <= (key / PAGE) as usize {
            self.pages.push(Page { kind, first: pages.len() as u32 * PAGE, nodes: OnceCell::new() });
            pages.push(self.pages.len() as u32 - 1);
        }
        Process(pages[(key / PAGE) as usize] * PAGE + key % PAGE)
    }

    #[inline]
    pub fn node(&self, process: impl Into<Process>) -> &Node {
        let Process(id) = process.into();
        let (page, line) = (&self.pages[(id / PAGE) as usize], id % PAGE);
        match page.kind {
            Kind::Other => &self.nodes[(page.first + line) as usize],
            _ => &page.nodes.get_or_init(|| page.spell_out())[line as usize],
        }
    }

    /// The call that a term is. Unlike [`Store::node`], it never takes memory.
    #[inline]
    pub fn as_call(&self, Process(id): Process) -> Option<Call> {
        let page = &self.pages[(id / PAGE) as usize];
        (page.kind == Kind::Call).then_some(Call(page.first + id % PAGE))
    }

    /// A term's own node, then that of each operand that is [wrapped](Node::wrapped) within it.
    pub fn layers(&self, process: impl Into<Process>) -> impl Iterator<Item = &Node> {
        std::iter::successors(Some(self.node(process)), |node| Some(self.node(node.wrapped()?)))
    }

    /// Whether a state is a parallel composition, perhaps inside operators that stay around it.
    pub fn is_composition(&self, state: State) -> bool {
        matches!(self.layers(state).last(), Some(Node::Parallel(..)))
    }

    /// The machine that a term is, perhaps inside operators that stay around it, and its state.
    pub fn machine_within(&self, process: impl Into<Process>) -> Option<(&dyn Machine, u32)> {
        match *self.layers(process).last()? {
            Node::Machine(id, state) => Some((&**self.machine(id), state)),
            _ => None,
        }
    }

    #[inline]
    pub fn call(&mut self, call: Call) -> Process {
        self.term(Kind::Call, call.0)
    }

    pub fn suspended(&mut self, closure: Closure) -> Process {
        self.term(Kind::Closure, closure.0)
    }

    pub fn prefix(&mut self, event: Event, next: Process) -> Process {
        self.add(Node::Prefix(event, next))
    }

    /// With no operands it is `STOP`.
    pub fn external_choice(&mut self, operands: Vec<Process>) -> Process {
        match operands[..] {
            [] => Process::STOP,
            [only] => only,
            _ => self.add(Node::ExternalChoice(operands.into())),
        }
    }

    /// With no operands it is `SKIP`.
    pub fn parallel(&mut self, synchrony: Synchrony, operands: Vec<Process>) -> Process {
        match (synchrony, &operands[..]) {
            (_, []) => Process::SKIP,
            (Synchrony::Interleaved | Synchrony::Shared(_), &[only]) => only,
            (Synchrony::Interleaved | Synchrony::Shared(_), _) if operands.len() > WIDEST_PARALLEL => {
                let groups = operands.chunks(WIDEST_PARALLEL / 8).map(|group| self.parallel(synchrony, group.to_vec()));
                let groups = groups.collect();
                self.parallel(synchrony, groups)
            }
            _ => self.add(Node::Parallel(synchrony, operands.into())),
        }
    }
}
