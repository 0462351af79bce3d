//! Working out the target of an edge only when some state takes it.
//!
//! A memory offers to write every value to every variable, and its partner writes one. So the edges of a wide local
//! state start out *pending*, and a state is prepared by finding which of them its moves use. That costs something at
//! each visit, so once the visits have cost as much as all the targets would, they are all worked out.

use itertools::Itertools;

use super::Network;
use super::tables::Scratch;
use super::wiring::{Need, Way};
use crate::process::{Event, Semantics};
use crate::source::{Error, Result, deeper};
use crate::space::Gauge;

/// Many states want the same edges, so a long list is worth ridding of repeats.
const WANTED_BEFORE_SORTING: usize = 1 << 16;

impl Network {
    /// Works out the pending targets that the moves of some explored states need. If that shows a fault in a local
    /// state, returns its component, its number and the fault.
    pub(super) fn resolve_taken<'s>(
        &mut self,
        semantics: &mut Semantics,
        states: impl Iterator<Item = &'s [u64]> + Clone,
        gauge: &Gauge,
    ) -> Result<Option<(usize, u32, Error)>> {
        let lazy = self.components.iter().positions(|component| component.automaton.has_pending()).collect_vec();
        if lazy.is_empty() {
            return Ok(None);
        }
        // Exploring these states may have put the tables out of date.
        self.build_tables(states.clone().count(), gauge)?;
        // `None` stands for every event.
        let mut wanted: Vec<(usize, u32, Option<Event>)> = Vec::new();
        let (visit, mut scratch) = (self.work_a_state() + self.components.len(), Scratch::default());
        for &index in &lazy {
            let (automaton, field) = (&mut self.components[index].automaton, self.layout.fields()[index]);
            let exhausted =
                states.clone().map(|state| field.get(state)).filter(|&local| automaton.charge(local, visit));
            wanted.extend(exhausted.map(|local| (index, local, None)));
        }
        if let Some(fault) = self.resolve(semantics, &mut wanted, gauge)? {
            return Ok(Some(fault));
        }
        let mut next_sort = WANTED_BEFORE_SORTING;
        for state in states {
            if lazy.iter().any(|&index| self.has_pending(index as u32, state)) {
                gauge.spend(visit)?;
                let mut want = |index, local, event| wanted.push((index, local, Some(event)));
                self.for_each_pending_move(state, &mut scratch, &mut want);
                if wanted.len() >= next_sort {
                    wanted.sort_unstable();
                    wanted.dedup();
                    next_sort = next_sort.max(2 * wanted.len());
                }
            }
        }
        self.resolve(semantics, &mut wanted, gauge)
    }

    /// In order, so that local states get the same numbers however the threads have ordered the states.
    fn resolve(
        &mut self,
        semantics: &mut Semantics,
        wanted: &mut Vec<(usize, u32, Option<Event>)>,
        gauge: &Gauge,
    ) -> Result<Option<(usize, u32, Error)>> {
        wanted.sort_unstable();
        wanted.dedup();
        for group in wanted.chunk_by(|one, other| (one.0, one.1) == (other.0, other.1)) {
            self.note_change();
            let (index, local, _) = group[0];
            let automaton = &mut self.components[index].automaton;
            automaton.resolve(semantics, local, group.iter().map(|one| one.2).collect(), gauge)?;
            if let Some(fault) = automaton.fault(local) {
                return Ok(Some((index, local, fault.clone())));
            }
        }
        wanted.clear();
        Ok(None)
    }

    /// Whether some move of an explored state has a target that is not known yet.
    pub(super) fn has_pending_move(&self, state: &[u64]) -> bool {
        let mut found = false;
        if (0..self.components.len() as u32).any(|index| self.has_pending(index, state)) {
            self.for_each_pending_move(state, &mut Scratch::default(), &mut |_, _, _| found = true);
        }
        found
    }

    fn has_pending(&self, component: u32, state: &[u64]) -> bool {
        let (component, local) = self.local(component, state);
        component.automaton.has_pending_edges(local)
    }

    fn for_each_pending_move(&self, state: &[u64], scratch: &mut Scratch, visit: &mut impl FnMut(usize, u32, Event)) {
        self.for_each_open_rule(state, scratch, |rule| self.for_each_pending_edge(&rule.way, state, visit));
    }

    /// The way must be open.
    fn for_each_pending_edge(&self, way: &Way, state: &[u64], visit: &mut impl FnMut(usize, u32, Event)) {
        let (component, local) = self.local(way.component, state);
        if component.automaton.is_pending(local, way.event) {
            visit(way.component as usize, local, way.event);
        }
        for &need in &way.needs {
            let Need::Gate(gate) = need else { continue };
            let partners = &self.wiring.gates[gate as usize];
            for partner in partners.iter().filter(|partner| partners.len() == 1 || self.is_open(partner, state)) {
                deeper(|| self.for_each_pending_edge(partner, state, visit));
            }
        }
    }
}
