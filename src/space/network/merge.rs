//! Merging the states of each component that nothing outside it can tell apart.
//!
//! A process often carries a value that it will never use again, or takes an internal step that decides nothing, as at
//! each `;`. Alone that costs little, but in a composition the costs multiply. Branching bisimilarity that respects
//! divergence is kept by every operator of the structure, so no verdict can change. Each edge is simply redirected to
//! one state of its target's class, and a path is followed again on the real edges to be shown.
//!
//! An internal step within a class is *inert*. A *bottom* state has none, and so has the edges of the whole class.

use std::cell::LazyCell;

use itertools::{Itertools, iproduct};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Network;
use super::automaton::{Automaton, Edge, Menu};
use super::shape::Wrapper;
use super::structure::Operator;
use super::tables::Scratch;
use super::wiring::{Need, Way};
use crate::host::Budget;
use crate::process::{Event, Process};
use crate::source::{Diagnostic, Result, deeper};
use crate::space::StrongComponents;
use crate::space::compress::{Equivalence, classes};
use crate::space::system::PackedStep;

/// The real local states that the participants of a step go to.
type Moved = Vec<(u32, u32)>;

/// Events of components, each with its component.
type OwnEvents = FxHashSet<(u32, Event)>;

/// How the states of one component are merged.
pub(super) struct Merger {
    component: u32,
    /// For each state, the first bottom state of its class.
    representatives: Vec<u32>,
    /// For each state that is not a bottom one, where an inert step leads.
    descents: FxHashMap<u32, u32>,
}

impl Merger {
    fn merged_away(&self) -> usize {
        (0..).zip(&self.representatives).filter(|(local, first)| local != *first).count()
    }
}

impl Automaton {
    /// Whether it has a step that may be inert, or menus that recur, as those of bisimilar states mostly do.
    pub(super) fn may_merge(&self) -> bool {
        self.is_closed() && !self.is_partial() && self.has_likenesses(|_| true)
    }

    fn has_likenesses(&self, is_silent: impl Fn(Event) -> bool) -> bool {
        let may_be_inert = |menu| match self.menu_events(menu) {
            [Event::TAU, ..] => true,
            &[only] => is_silent(only),
            _ => false,
        };
        3 * (self.menu_count() - Menu::FIRST) <= 2 * self.locals.len()
            || (0..self.menu_count() as u32).any(may_be_inert)
    }

    fn merger(&self, component: u32, silent: &OwnEvents, budget: &Budget) -> Result<Merger> {
        // Labels that no edge has. Others wait for a component to terminate, so that is not like stopping.
        let [has_terminated, goes_round] = [0, 1].map(|less| Event::private(i32::MAX as usize - less));
        // Only a state's lone edge is sure to be inert, and any other must keep its name to be found again.
        let is_internal = |local: u32, edge: &Edge| {
            edge.event == Event::TAU || self.edges(local).len() == 1 && silent.contains(&(component, edge.event))
        };
        let (count, mut loops) = (self.locals.len(), StrongComponents::default());
        loops.search(count, 0..count as u32, |local, targets| {
            targets.extend(self.edges(local).filter(|edge| is_internal(local, edge)).map(|edge| edge.target));
        });
        let descends = |local, edge: &Edge| is_internal(local, edge) && loops.of(local) != loops.of(edge.target);
        let (order, mut places) = (loops.members().flatten().copied().collect_vec(), vec![0; count]);
        (0..).zip(&order).for_each(|(place, &local)| places[local as usize] = place);
        let edges = order.iter().map(|&local| {
            let label = |edge: &Edge| match edge.event {
                _ if descends(local, edge) => Event::TAU,
                Event::TAU => goes_round,
                event => event,
            };
            let mark = (self.locals[local as usize].term == Process::TERMINATED).then_some((has_terminated, 0));
            self.edges(local).map(|edge| (label(&edge), places[edge.target as usize])).chain(mark).collect()
        });
        let classes = classes(&Vec::from_iter(edges), Equivalence::Branching, budget)?;
        let class = |local: u32| classes[places[local as usize] as usize] as usize;
        let (mut firsts, mut descents) = (vec![u32::MAX; count], FxHashMap::default());
        for local in 0..count as u32 {
            match self.edges(local).find(|edge| descends(local, edge) && class(local) == class(edge.target)) {
                Some(inert) => drop(descents.insert(local, inert.target)),
                None => firsts[class(local)] = firsts[class(local)].min(local),
            }
        }
        let representatives = (0..count as u32).map(|local| firsts[class(local)]).collect();
        Ok(Merger { component, representatives, descents })
    }
}

impl Network {
    /// The events that are as good as τ: a component does them alone and unseen, and every priority finds them internal.
    fn silent_events(&self) -> OwnEvents {
        let parts = &self.structure.parts;
        let is_priority =
            |&part: &u32| matches!(parts[part as usize].operator, Operator::Wrapped(Wrapper::Prioritise(_), _));
        let urgent: FxHashSet<u32> =
            (0..parts.len() as u32).filter(is_priority).filter_map(|part| self.wiring.urgent_gate(part)).collect();
        let own = |way: &Way| (way.component, way.event);
        let gates =
            |are_urgent| (0..).zip(&self.wiring.gates).filter(|it| urgent.contains(&it.0) == are_urgent).collect_vec();
        let [joining, outranking] = [false, true].map(|are_urgent| gates(are_urgent).into_iter().flat_map(|it| it.1));
        let ways = self.wiring.rules.iter().map(|rule| &rule.way).chain(self.wiring.breaches.iter().map(|it| &it.way));
        let (uses, outranking) = (ways.chain(joining).map(own).counts(), outranking.map(own).counts());
        let is_always_urgent = |way: &Way| {
            let priorities = self.structure.outwards(self.structure.homes[way.component as usize]).filter(is_priority);
            !self.structure.has_priorities || outranking.get(&own(way)).copied().unwrap_or(0) == priorities.count()
        };
        let internal = self.wiring.rules.iter().filter(|rule| rule.seen == Event::TAU).map(|rule| &rule.way);
        let alone = internal.filter(|way| way.needs.is_empty() && way.event.private_number().is_none());
        alone.filter(|way| uses[&own(way)] == 1 && is_always_urgent(way)).map(own).collect()
    }

    pub(super) fn mergers(&self, budget: &Budget) -> Result<Vec<Merger>> {
        let (silent, mut mergers) = (LazyCell::new(|| self.silent_events()), Vec::new());
        for (index, automaton) in (0..).zip(self.components.iter().map(|it| &it.automaton)) {
            if automaton.may_merge() && automaton.has_likenesses(|event| silent.contains(&(index, event))) {
                mergers.extend(Some(automaton.merger(index, &silent, budget)?).filter(|it| it.merged_away() > 0));
            }
        }
        Ok(mergers)
    }

    /// Returns how many local states have been merged away.
    pub(super) fn merge(&mut self, mergers: &[Merger]) -> usize {
        for Merger { component, representatives, descents } in mergers {
            let automaton = &mut self.components[*component as usize].automaton;
            let absorbed = (0..).zip(representatives).filter(|(local, first)| local != *first);
            for (local, &first) in absorbed.filter(|(local, _)| !descents.contains_key(local)) {
                automaton.absorbed.entry(first).or_default().push(local);
            }
            automaton.redirect(representatives);
            self.descents.extend(descents.iter().map(|(&local, &next)| ((*component, local), next)));
        }
        self.note_change();
        mergers.iter().map(Merger::merged_away).sum()
    }

    pub(super) fn is_merged(&self) -> bool {
        self.components.iter().any(|component| component.automaton.is_redirected())
    }

    /// The same steps from the start, through the states that the components really come to, and their inert steps.
    pub(super) fn unmerge(&self, path: &[PackedStep], budget: &Budget) -> Result<Vec<PackedStep>> {
        let (origin, fields) = (self.layout.origin(), &self.layout.fields()[..self.components.len()]);
        let (mut real, mut source, mut steps) = (origin.clone(), &origin, Vec::new());
        let mut scratch = Scratch::default();
        for (event, target) in path {
            budget.proceed()?;
            let explains = |moved: &Moved| {
                let mut changed = (0..).zip(fields).filter(|(_, field)| field.get(source) != field.get(target));
                changed.all(|(component, _)| moved.iter().any(|mover| mover.0 == component))
            };
            let mut found = None;
            self.for_each_open_rule(&real, &mut scratch, |rule| {
                if found.is_none() && rule.seen == *event {
                    found = self.ways_towards(&rule.way, &real, target).into_iter().find(explains);
                }
            });
            let moved = found.ok_or_else(|| Diagnostic::error("internal error: merged states are not bisimilar"))?;
            moved.iter().for_each(|&(component, local)| fields[component as usize].set(&mut real, local));
            steps.push((*event, real.clone()));
            for (component, mut local) in moved {
                while let Some(&next) = self.descents.get(&(component, local)) {
                    local = next;
                    fields[component as usize].set(&mut real, local);
                    steps.push((Event::TAU, real.clone()));
                }
            }
            source = target;
        }
        Ok(steps)
    }

    /// Each set of participants that can take a way from a real state, into the classes that they have in `target`.
    fn ways_towards(&self, way: &Way, real: &[u64], target: &[u64]) -> Vec<Moved> {
        let ((component, local), (_, class)) = (self.local(way.component, real), self.local(way.component, target));
        let next = component.automaton.real_target(local, way.event, class).filter(|_| self.are_met(&way.needs, real));
        let mut options = Vec::from_iter(next.map(|next| vec![(way.component, next)]));
        for &need in way.needs.iter().filter(|_| next.is_some()) {
            let Need::Gate(gate) = need else { continue };
            let ways = self.wiring.gates[gate as usize].iter();
            let partners: Vec<Moved> = ways.flat_map(|way| deeper(|| self.ways_towards(way, real, target))).collect();
            if let [only] = &partners[..] {
                options.iter_mut().for_each(|option| option.extend(only));
            } else {
                options = iproduct!(&options, &partners).map(|(own, more)| [&own[..], more].concat()).collect();
            }
        }
        options
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::super::{Network, Survey};
    use crate::process::tests::generate::Generator;
    use crate::process::{Event, Node, Priority, Process, Semantics};
    use crate::space::packed::Demand;
    use crate::space::system::{Explorable, Moves, Sort, TransitionSystem};
    use crate::space::{Gauge, Limits};

    /// A network under hidings and priorities, in any order.
    fn wrapped_network(generator: &mut Generator) -> Process {
        let mut process = generator.network(2);
        for _ in 0..generator.rng.u32(..4) {
            let (lower, higher) = (generator.set(0.3), generator.set(0.0));
            let priorities = generator.semantics.store.priorities([Priority { lower, higher }]);
            let node =
                if generator.rng.bool() { Node::Hide(process, lower) } else { Node::Prioritise(process, priorities) };
            process = generator.add(node);
        }
        process
    }

    /// A network with all its merges made, and how many states that took away.
    fn merged(semantics: &mut Semantics, process: Process) -> Option<(Network, usize)> {
        let gauge = Gauge::new(Limits::default(), semantics.budget.clone());
        let mut network = Network::new(semantics, process, Survey::Brief, &gauge).unwrap();
        let silent = network.silent_events();
        let automata = (0..).zip(network.components.iter().map(|it| &it.automaton));
        let mergers = automata.map(|(index, automaton)| automaton.merger(index, &silent, gauge.budget()).unwrap());
        let mergers: Vec<_> = network.is_known().then(|| mergers.collect())?;
        let count = network.merge(&mergers);
        network.fit(Demand::NOTHING);
        Some((network, count))
    }

    #[test]
    fn a_walk_through_merged_states_is_a_run_of_the_rules_with_the_same_offers() {
        let (mut merged_away, mut inert) = (0, 0);
        for seed in 0..400 {
            let mut generator = Generator::new(seed);
            let process = wrapped_network(&mut generator);
            let semantics = &mut generator.semantics;
            let Some((network, count)) = merged(semantics, process) else { continue };
            let (mut state, mut path, mut moves) = (network.start(), Vec::new(), Moves::default());
            for _ in 0..generator.rng.u32(1..12) {
                network.moves(&state, Sort::All, &mut moves).unwrap();
                let Some((event, next)) = generator.rng.choice(moves.latest(state.len()).collect::<Vec<_>>()) else {
                    break;
                };
                state = next.to_vec();
                path.push((event, state.clone()));
            }
            let (mut plain, run) = (semantics.settle(process).unwrap(), network.unpack(semantics, &path).unwrap());
            for step in &run {
                assert!(semantics.successors(plain).unwrap().0.contains(step), "seed {seed}");
                plain = step.target;
            }
            network.moves(&state, Sort::All, &mut moves).unwrap();
            let offered: BTreeSet<_> = semantics.successors(plain).unwrap().0.iter().map(|step| step.event).collect();
            assert_eq!(offered, moves.events.iter().copied().collect(), "seed {seed}");
            (merged_away, inert) = (merged_away + count, inert + run.len() - path.len());
        }
        assert!(merged_away > 100 && inert > 100, "{merged_away} states were merged, and {inert} steps inert");
    }

    /// After a trace: the offers of the stable states, the events that can follow, and whether it can diverge.
    type Future = (BTreeSet<BTreeSet<Event>>, BTreeSet<Event>, bool);

    /// The future of some states, which become those that `event` leads to. `None` if there are too many.
    fn future(
        network: &Network,
        states: &mut Vec<Vec<u64>>,
        pick: impl FnOnce(&Future) -> Option<Event>,
    ) -> Option<Future> {
        let (mut closure, mut steps) = (indexmap::IndexSet::<_>::from_iter(states.drain(..)), Vec::new());
        let mut moves = Moves::default();
        while let Some(state) = closure.get_index(steps.len()).cloned() {
            network.moves(&state, Sort::All, &mut moves).unwrap();
            let own: Vec<_> = moves.latest(state.len()).map(|(event, target)| (event, target.to_vec())).collect();
            closure.extend(own.iter().filter(|step| step.0 == Event::TAU).map(|step| step.1.clone()));
            steps.push(own);
            if steps.len() > 300 {
                return None;
            }
        }
        let mut endless: BTreeSet<usize> = (0..steps.len()).collect();
        loop {
            let goes_on = |(event, target): &(Event, Vec<u64>)| {
                *event == Event::TAU && endless.contains(&closure.get_index_of(target).unwrap())
            };
            let left: BTreeSet<_> = endless.iter().copied().filter(|&at| steps[at].iter().any(goes_on)).collect();
            if left.len() == std::mem::replace(&mut endless, left).len() {
                break;
            }
        }
        let offers = steps.iter().map(|own| own.iter().map(|step| step.0).collect::<BTreeSet<_>>());
        let initials = offers.clone().flatten().filter(|&event| event != Event::TAU).collect();
        let future = (offers.filter(|offer| !offer.contains(&Event::TAU)).collect(), initials, !endless.is_empty());
        let event = pick(&future);
        states.extend(steps.into_iter().flatten().filter(|step| Some(step.0) == event).map(|step| step.1));
        Some(future)
    }

    #[test]
    fn merging_keeps_every_trace_offer_and_divergence() {
        let mut compared = 0;
        for seed in 0..400 {
            let mut generator = Generator::new(seed);
            let process = wrapped_network(&mut generator);
            let semantics = &mut generator.semantics;
            let Some((smaller, 1..)) = merged(semantics, process) else { continue };
            let gauge = Gauge::new(Limits::default(), semantics.budget.clone());
            let whole = Network::new(semantics, process, Survey::Brief, &gauge).unwrap();
            let (mut own, mut others, mut event) = (vec![whole.start()], vec![smaller.start()], None);
            for _ in 0..6 {
                let pick = |future: &Future| {
                    event = generator.rng.choice(&future.1).copied();
                    event
                };
                let Some(expected) = future(&whole, &mut own, pick).filter(|_| !others.is_empty()) else { break };
                assert_eq!(future(&smaller, &mut others, |_| event), Some(expected), "seed {seed}");
                compared += 1;
            }
        }
        assert!(compared > 300, "only {compared} futures were compared");
    }
}
