//! The normal form of a process: one node for all the states that a trace can lead to, built as it is needed.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::graph::sort_steps;
use super::{Graph, StateId};
use crate::process::{Acceptance, Call, Event, Process, Semantics, acceptance};
use crate::source::Result;

/// Sorted events.
type Offer = Box<[Event]>;

/// What a process can do, and refuse, after some trace.
#[derive(Clone, Debug, Default)]
pub struct NormalNode {
    /// Each possible event, in order, with the node that it leads to.
    pub afters: Box<[(Event, u32)]>,
    /// `None` if it always offers all that it can do, as most nodes do.
    acceptances: Option<Box<[Offer]>>,
    pub divergent: bool,
    /// A name without a definition that may be ready to run. There may then be more of everything.
    pub undefined: Option<Call>,
}

impl NormalNode {
    #[inline]
    pub fn after(&self, event: Event) -> Option<u32> {
        self.afters.binary_search_by_key(&event, |&(event, _)| event).ok().map(|index| self.afters[index].1)
    }

    pub fn initials(&self) -> impl Iterator<Item = Event> {
        self.afters.iter().map(|&(event, _)| event)
    }

    /// The sets that it may offer, each sorted, smallest first: the minimal ones, unless the normal form has
    /// [every offer](NormalForm::with_every_offer). A state that can terminate may offer only ✓.
    pub fn acceptances(&self) -> Vec<Vec<Event>> {
        match &self.acceptances {
            Some(sets) => sets.iter().map(|set| set.to_vec()).collect(),
            None => vec![self.initials().collect()],
        }
    }

    /// Whether it may offer nothing but events that pass a test.
    #[inline]
    pub fn may_offer_only(&self, test: impl Fn(Event) -> bool) -> bool {
        match &self.acceptances {
            Some(sets) => sets.iter().any(|set| set.iter().copied().all(&test)),
            None => self.initials().all(test),
        }
    }

    /// Whether it may do so with `event` among them. The normal form must have every offer.
    pub fn may_revive(&self, test: impl Fn(Event) -> bool, event: Event) -> bool {
        match &self.acceptances {
            Some(sets) => sets.iter().any(|set| set.binary_search(&event).is_ok() && set.iter().copied().all(&test)),
            None => self.after(event).is_some() && self.initials().all(test),
        }
    }
}

/// The subset construction. It is not minimised.
pub struct NormalForm {
    graph: Graph,
    kernels: Kernels,
    nodes: Vec<Option<NormalNode>>,
    /// If it has every offer: for the nodes of more than one state, those that are stable and cannot terminate.
    waiting: Option<FxHashMap<u32, Vec<StateId>>>,
    closure: Closure,
}

/// A node is known by the states that its last event leads to. What lies an internal step further is explored only when
/// the node is, so a branch that nobody takes costs nothing, even if it is infinite or faulty.
#[derive(Default)]
struct Kernels {
    of_node: Vec<Kernel>,
    /// The node of each state on its own, which saves hashing and storing the commonest kernels.
    singles: Vec<Option<u32>>,
    sets: IndexMap<Box<[StateId]>, u32, FxBuildHasher>,
    /// The set that is being looked up.
    sought: Vec<StateId>,
}

#[derive(Clone, Copy)]
enum Kernel {
    Single(StateId),
    /// An index into [`Kernels::sets`].
    Set(u32),
}

impl Kernels {
    /// The node of the targets of some steps, which is added if it is new.
    #[inline]
    fn node(&mut self, steps: &[(Event, StateId)]) -> u32 {
        if let [(_, state)] = *steps
            && let Some(&Some(known)) = self.singles.get(state.index())
        {
            return known;
        }
        self.seek(steps)
    }

    fn seek(&mut self, steps: &[(Event, StateId)]) -> u32 {
        let fresh = self.of_node.len() as u32;
        let kernel = if let [(_, state)] = *steps {
            self.singles.resize(self.singles.len().max(state.index() + 1), None);
            self.singles[state.index()] = Some(fresh);
            Kernel::Single(state)
        } else {
            self.sought.clear();
            self.sought.extend(steps.iter().map(|&(_, target)| target));
            if let Some(&known) = self.sets.get(&self.sought[..]) {
                return known;
            }
            Kernel::Set(self.sets.insert_full(self.sought[..].into(), fresh).0 as u32)
        };
        self.of_node.push(kernel);
        fresh
    }

    /// Where each event leads, given sorted steps.
    fn afters(&mut self, steps: &[(Event, StateId)]) -> Box<[(Event, u32)]> {
        let by_event = || steps.chunk_by(|one, other| one.0 == other.0);
        let mut afters = Vec::with_capacity(by_event().count());
        afters.extend(by_event().map(|steps| (steps[0].0, self.node(steps))));
        afters.into()
    }

    fn states(&self, node: u32) -> &[StateId] {
        match &self.of_node[node as usize] {
            Kernel::Single(state) => std::slice::from_ref(state),
            Kernel::Set(index) => self.sets.get_index(*index as usize).expect("no set is removed").0,
        }
    }
}

/// The states of the node that is being expanded, in the order in which they were found.
#[derive(Default)]
struct Closure {
    states: Vec<StateId>,
    /// Where each state last stood in that list. It is never cleared: an entry counts only if the list bears it out.
    positions: Vec<u32>,
}

impl Closure {
    #[inline]
    fn insert(&mut self, state: StateId) {
        if self.positions.len() <= state.index() {
            self.positions.resize(state.index() + 1, 0);
        }
        if self.states.get(self.position(state)) != Some(&state) {
            self.positions[state.index()] = self.states.len() as u32;
            self.states.push(state);
        }
    }

    #[inline]
    fn position(&self, member: StateId) -> usize {
        self.positions[member.index()] as usize
    }
}

impl NormalForm {
    pub const START: u32 = 0;

    pub fn new(graph: Graph) -> NormalForm {
        let mut kernels = Kernels::default();
        kernels.node(&[(Event::TAU, StateId::START)]);
        NormalForm { graph, kernels, nodes: Vec::new(), waiting: None, closure: Closure::default() }
    }

    /// One for the models that see what follows a refusal, to which a larger offer is not simply a better one.
    pub fn with_every_offer(graph: Graph) -> NormalForm {
        NormalForm { waiting: Some(FxHashMap::default()), ..NormalForm::new(graph) }
    }

    /// What is left of an expanded node once it has been seen to refuse all but these sorted events, if it can.
    pub fn at_rest(&mut self, node: u32, offered: &[Event]) -> Result<Option<u32>> {
        let waiting = self.waiting.as_ref().expect("it has every offer").get(&node);
        let states = waiting.map_or(self.kernels.states(node), |states| states);
        self.graph.spend(states.len())?;
        let fits = |&state: &StateId| self.graph.steps(state).iter().all(|step| offered.binary_search(&step.0).is_ok());
        let left = states.iter().copied().filter(fits).map(|state| (Event::TAU, state)).collect_vec();
        Ok((!left.is_empty()).then(|| self.kernels.node(&left)))
    }

    /// The nodes found so far are `0..count`.
    pub fn count(&self) -> usize {
        self.kernels.of_node.len()
    }

    /// The states of the process that have been found.
    pub fn state_count(&self) -> usize {
        self.graph.count()
    }

    /// Forgets every other node, and gives this one's new number.
    pub fn forget_all_but(&mut self, node: u32) -> u32 {
        let states = self.graph.forget_all_but(self.kernels.states(node));
        (self.kernels, self.nodes) = Default::default();
        self.kernels.node(&states.into_iter().map(|state| (Event::TAU, state)).collect_vec())
    }

    /// The states that a node's last event leads to, under the plain rules.
    pub fn plain_states(&self, semantics: &mut Semantics, node: u32) -> Result<Vec<crate::process::State>> {
        self.kernels.states(node).iter().map(|&state| self.graph.state(semantics, state)).collect()
    }

    /// A node that has been expanded.
    #[inline]
    pub fn node(&self, node: u32) -> Option<&NormalNode> {
        self.nodes.get(node as usize)?.as_ref()
    }

    /// See [`Graph::keep_whole`].
    pub fn keep_whole(&self) {
        self.graph.keep_whole();
    }

    /// The states that a node's last event leads to.
    pub fn terms(&self, semantics: &mut Semantics, node: u32) -> Result<Vec<Process>> {
        self.kernels.states(node).iter().map(|&state| self.graph.state(semantics, state).map(Process::from)).collect()
    }

    /// The nodes that have been expanded, in order.
    pub fn nodes(&self) -> impl Iterator<Item = &NormalNode> {
        self.nodes.iter().flatten()
    }

    pub fn expand(&mut self, semantics: &mut Semantics, node: u32) -> Result<&NormalNode> {
        self.nodes.resize_with(self.count(), || None);
        let expanded = match self.nodes[node as usize].take() {
            Some(known) => known,
            None => self.summarise(semantics, node)?,
        };
        Ok(self.nodes[node as usize].insert(expanded))
    }

    fn summarise(&mut self, semantics: &mut Semantics, node: u32) -> Result<NormalNode> {
        if let [state] = *self.kernels.states(node)
            && let steps = self.graph.expand(semantics, state)?
            && steps.first().is_none_or(|&(event, _)| event.is_ordinary())
        {
            let afters = self.kernels.afters(steps);
            self.graph.spend(afters.len() + 1)?;
            return Ok(NormalNode { afters, undefined: self.graph.undefined(state), ..NormalNode::default() });
        }
        self.closure.states.clear();
        self.kernels.states(node).iter().for_each(|&state| self.closure.insert(state));
        let (mut visible, mut offer, mut is_unstable) = (Vec::new(), Vec::new(), false);
        let mut offers = FxHashSet::<Offer>::default();
        let (mut next, mut waiting) = (0, Vec::new());
        while let Some(&state) = self.closure.states.get(next) {
            next += 1;
            let steps = self.graph.expand(semantics, state)?;
            let (internal, own) = steps.split_at(steps.partition_point(|&(event, _)| event == Event::TAU));
            internal.iter().for_each(|&(_, target)| self.closure.insert(target));
            is_unstable |= !internal.is_empty();
            visible.extend_from_slice(own);
            let events = || steps.iter().map(|&(event, _)| event);
            if let Some(accepted) = acceptance(events()) {
                offer.clear();
                match accepted {
                    Acceptance::Termination => offer.push(Event::TICK),
                    Acceptance::All => {
                        waiting.push(state);
                        offer.extend(events().dedup());
                    }
                }
                if !offers.contains(&offer[..]) {
                    offers.insert(offer[..].into());
                }
            }
            let work = steps.len() + 1;
            self.graph.spend(work)?;
        }
        sort_steps(&mut visible);
        let offers = offers.into_iter().sorted_unstable_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        let acceptances = match &mut self.waiting {
            Some(known) => {
                waiting.sort_unstable();
                known.insert(node, waiting);
                offers.collect()
            }
            None => self.minimal(offers)?,
        };
        let afters = self.kernels.afters(&visible);
        let offers_all = matches!(&acceptances[..], [only] if only.len() == afters.len());
        Ok(NormalNode {
            afters,
            acceptances: (!offers_all).then(|| acceptances.into()),
            divergent: is_unstable && self.has_loop(),
            undefined: self.closure.states.iter().find_map(|&state| self.graph.undefined(state)),
        })
    }

    /// The offers come smallest first.
    fn minimal(&self, offers: impl Iterator<Item = Offer>) -> Result<Vec<Offer>> {
        let mut minimal: Vec<Offer> = Vec::new();
        for offer in offers {
            let smaller = &minimal[..minimal.partition_point(|kept| kept.len() < offer.len())];
            self.graph.spend(smaller.len() / 8)?;
            if !smaller.iter().any(|kept| kept.iter().all(|event| offer.binary_search(event).is_ok())) {
                minimal.push(offer);
            }
        }
        Ok(minimal)
    }

    /// Peels off states that no internal step leads to. What cannot be peeled is on a loop, or after one.
    fn has_loop(&self) -> bool {
        let closure = &self.closure.states;
        let targets = |index: usize| {
            let internal = self.graph.steps(closure[index]).iter().take_while(|&&(event, _)| event == Event::TAU);
            internal.map(|&(_, target)| self.closure.position(target))
        };
        let mut incoming = vec![0u32; closure.len()];
        (0..closure.len()).flat_map(targets).for_each(|target| incoming[target] += 1);
        let mut free = incoming.iter().positions(|&count| count == 0).collect_vec();
        while let Some(index) = free.pop() {
            for target in targets(index) {
                incoming[target] -= 1;
                free.extend((incoming[target] == 0).then_some(target));
            }
        }
        incoming.iter().any(|&count| count > 0)
    }
}
