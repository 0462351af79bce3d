//! A network as the search sees it.

use itertools::Itertools;

use super::Network;
use super::acceptances::Acceptances;
use super::automaton::Status;
use super::stubborn::{self, Stubborn};
use super::tables::{Scratch, Tables};
use super::wiring::Rule;
use crate::process::{Semantics, Step};
use crate::source::{Limit, Result};
use crate::space::Gauge;
use crate::space::packed::{Demand, Layout, least, with_width};
use crate::space::system::{
    Accepts, Explorable, Fault, Keep, Moves, PackedStep, Property, Reach, Sort, TransitionSystem,
};

/// Following this many rules counts as one [step](crate::host::Budget::steps) of work.
const WORK_IN_STEP: usize = 16;

impl Network {
    /// Finds the moves of a state, and the rule behind each.
    pub(super) fn ruled_moves(&self, state: &[u64], sort: Sort, moves: &mut Moves, rules: &mut Vec<u32>) -> Result<()> {
        rules.clear();
        let found = |rule, count| rules.resize(count, rule);
        match &self.tables {
            Some(tables) => moves.with_scratch(|moves, scratch| {
                with_width!(state.len(), |width| tables.add_moves(self, (width, state), sort, moves, scratch, found))
            }),
            None => self.follow_rules(state.len(), state, sort, moves, found),
        }
    }

    /// Visits each rule that is open in an explored state, perhaps more than once.
    pub(super) fn for_each_open_rule(&self, state: &[u64], scratch: &mut Scratch, mut visit: impl FnMut(&Rule)) {
        let rule = |number: u32| &self.wiring.rules[number as usize];
        if let Some(tables) = self.tables.as_ref().filter(|_| self.partial.is_empty()) {
            return tables.for_each_open_rule(self, state, scratch, |number| visit(rule(number)));
        }
        let leads = self.locals(state).flat_map(|(own, local)| own.leads(own.automaton.locals[local as usize].menu));
        let is_open = |rule: &&Rule| !self.is_plainly_blocked(&rule.way, state) && self.are_met(&rule.way.needs, state);
        leads.map(|lead| rule(lead.rule)).filter(is_open).for_each(visit);
    }

    #[inline(never)]
    pub(super) fn add_tabulated(&self, tables: &Tables, state: &[u64], sort: Sort, moves: &mut Moves) -> Result<()> {
        moves.with_scratch(|moves, scratch| {
            with_width!(state.len(), |width| tables.add_moves(self, (width, state), sort, moves, scratch, |_, _| {}))
        })
    }
}

impl TransitionSystem for Network {
    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn moves(&self, state: &[u64], sort: Sort, moves: &mut Moves) -> Result<()> {
        moves.begin();
        if !self.partial.is_empty() {
            moves.undefined = self.undefined(state);
        }
        match (&self.masks, &self.tables, moves.undefined) {
            (Some(masks), _, None) => with_width!(state.len(), |width| masks.moves(self, width, state, sort, moves)),
            (_, Some(tables), None) => self.add_tabulated(tables, state, sort, moves),
            _ => with_width!(state.len(), |width| self.follow_rules(width, state, sort, moves, |_, _| {})),
        }
    }

    fn stubborn_moves(&self, state: &[u64], accepts: Option<Accepts>, moves: &mut Moves) -> Result<usize> {
        moves.begin();
        moves.with_scratch(|moves, scratch: &mut stubborn::Scratch| {
            self.ruled_moves(state, Sort::All, moves, &mut scratch.rules)?;
            let all = moves.events.len();
            if let Some(stubborn) = &self.stubborn {
                stubborn.sift(self, state, moves, scratch);
            }
            if let (Some(acceptances), Some(accepts)) = (&self.acceptances, accepts) {
                let accepts = (moves.events.len() == all).then_some(accepts);
                acceptances.sift(self, state, moves, &scratch.rules, accepts);
            }
            Ok(all)
        })
    }

    fn is_terminated(&self, state: &[u64]) -> bool {
        self.structure.finisher(self.structure.whole()).is_some_and(|finisher| self.has_terminated(finisher, state))
    }

    fn is_ready(&self, state: &[u64]) -> bool {
        self.locals(state).all(|(component, local)| component.is_ready(local))
            && !self.has_pending_move(state)
            && !self.wiring.breaches.iter().any(|breach| self.is_open(&breach.way, state))
    }

    fn has_internal_steps(&self) -> bool {
        self.wiring.has_internal_rules
    }

    fn choose_representatives(&self, states: &mut [u64]) {
        self.orbits.as_ref().map(|orbits| orbits.represent(&self.layout, states, None));
    }

    fn choose_known_representatives(&self, states: &mut Vec<u64>, unplaced: &mut Vec<u64>) {
        if let Some(orbits) = &self.orbits {
            let kept = orbits.represent(&self.layout, states, Some(unplaced));
            states.truncate(kept);
        }
    }

    fn moves_are_distinct(&self) -> bool {
        self.structure.parts.len() == 1
            || self.tables.is_some() && self.are_rules_distinct
            || self.masks.as_ref().is_some_and(|masks| masks.are_distinct && self.partial.is_empty())
    }
}

impl Explorable for Network {
    fn system(&self) -> &dyn TransitionSystem {
        self
    }

    fn network(&mut self) -> Option<&mut Network> {
        Some(self)
    }

    fn prepare(
        &mut self,
        semantics: &mut Semantics,
        states: &[u64],
        reach: Reach,
        gauge: &Gauge,
    ) -> Result<Option<Fault>> {
        let states = states.chunks_exact(self.layout.words());
        let first_where = |test: &dyn Fn(&[u64]) -> bool| least(states.clone().filter(|state| test(state)));
        for index in 0..self.components.len() {
            let (component, field) = (&self.components[index], self.layout.fields()[index]);
            if component.automaton.is_closed() {
                continue;
            }
            let locals = states.clone().map(|state| field.get(state)).filter(|&local| !component.is_ready(local));
            // In order, so that local states get the same numbers however the threads have ordered the list.
            for local in locals.sorted_unstable().dedup() {
                if self.components[index].status(local) == Status::Unexplored {
                    self.explore(semantics, index as u32, local, reach, gauge)?;
                }
                if let Some(error) = self.components[index].automaton.fault(local) {
                    let state = first_where(&|state| field.get(state) == local);
                    return Ok(state.map(|state| Fault { state: state.to_vec(), error: error.clone() }));
                }
            }
        }
        if let Some((index, local, error)) = self.resolve_taken(semantics, states.clone(), gauge)? {
            let state = first_where(&|state| self.layout.fields()[index].get(state) == local);
            return Ok(state.map(|state| Fault { state: state.to_vec(), error }));
        }
        Ok(self.wiring.breaches.iter().find_map(|breach| {
            let state = first_where(&|state| self.is_open(&breach.way, state))?.to_vec();
            let error = semantics.front_end.outside_alphabet(&semantics.store, breach.owner, breach.event).into();
            Some(Fault { state, error })
        }))
    }

    fn fit(&mut self, observer: Demand) -> Option<Layout> {
        let values = self.components.iter().map(|component| component.automaton.locals.len()).chain([observer.values]);
        let fits = self.layout.fields().iter().zip(values).all(|(field, values)| field.holds(values));
        (!fits).then(|| self.lay_out(observer))
    }

    fn expect(&mut self, states: usize, gauge: &Gauge) -> Result<()> {
        self.tabulate(states, gauge)?;
        self.survey.searched = self.survey.searched.saturating_add(states);
        gauge.budget().count_steps(states.saturating_mul(self.work_a_state()) / WORK_IN_STEP)
    }

    fn unpack(&self, semantics: &mut Semantics, path: &[PackedStep]) -> Result<Vec<Step>> {
        let real = self.is_merged().then(|| self.unmerge(path, &semantics.budget)).transpose()?;
        let step =
            |(event, target): &PackedStep| Ok(Step { event: *event, target: self.plain_state(semantics, target)? });
        real.as_deref().unwrap_or(path).iter().map(step).collect()
    }

    fn reduce(&mut self, keep: Keep, minds_divergence: bool, gauge: &Gauge) -> Result<bool> {
        self.stubborn = None;
        if self.is_composite() && self.is_known() {
            // A set that keeps only deadlocks may skip a loop.
            let keep = if minds_divergence && self.edges_may_loop(gauge)? { Keep::Failures } else { keep };
            self.stubborn = Stubborn::new(self, keep, gauge)?;
        } else {
            let reason =
                if self.is_composite() { "not every component is known in full" } else { "it is one component" };
            gauge.budget().remark(|| format!("no reduction: {reason}"));
        }
        self.acceptances = if self.can_be_reduced() { Acceptances::new(self, gauge)? } else { None };
        if self.acceptances.is_some() {
            gauge.budget().remark(|| "states that differ only in what they refuse are searched as one".to_owned());
        }
        Ok(self.stubborn.is_some() || self.acceptances.is_some())
    }

    fn is_worth_surveying(&self) -> bool {
        !self.survey.is_over
    }

    fn survey_beside(&mut self, semantics: &mut Semantics, steps: u64, gauge: &Gauge) -> Result<bool> {
        Ok(self.do_states_multiply() && self.survey_for(semantics, steps, gauge)?)
    }

    fn survey(&mut self, semantics: &mut Semantics, gauge: &Gauge) -> Result<()> {
        self.finish_survey(semantics, gauge)
    }

    fn prove(&mut self, property: Property, gauge: &Gauge) -> Result<Option<u64>> {
        let is_proved = self.is_composite()
            && self.is_known()
            && match property {
                Property::DivergenceFree => !self.edges_may_loop(gauge)?,
                Property::Deterministic => self.is_plainly_deterministic(),
            };
        Ok(is_proved.then(|| self.local_states() as u64))
    }

    fn may_loop(&mut self, effort: usize, gauge: &Gauge) -> Result<bool> {
        Ok(effort <= self.local_states() || self.edges_may_loop(gauge)?)
    }

    fn blame(&self, semantics: &Semantics, limit: Limit) -> Limit {
        self.blame_growth(semantics, limit)
    }
}
