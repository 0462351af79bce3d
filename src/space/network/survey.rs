//! Exploring each component alone, beside a search that has turned out to be large.
//!
//! Reduction needs every component in full, and merging needs one. But a component may be vast or infinite without its
//! partners, so the survey gets only as much work as the search has done, and gives up on one that outgrows its limit.

use super::automaton::EDGES_A_STATE;
use super::merge::Merger;
use super::{BRIEF_SURVEY_STATES, Network, THOROUGH_SURVEY_STATES};
use crate::process::Semantics;
use crate::source::Result;
use crate::space::Gauge;
use crate::space::packed::Demand;
use crate::space::system::{Explorable, Keep};

/// How far the survey has come.
#[derive(Default)]
pub(super) struct Progress {
    component: usize,
    local: u32,
    /// Some component has stayed open, which rules out reduction.
    has_given_up: bool,
    /// Whether the network was known from the start.
    was_known: bool,
    /// Set at the end, until they are carried out.
    mergers: Option<Vec<Merger>>,
    /// The states that have been searched beside it.
    pub searched: usize,
    /// Nothing more will come of it.
    pub is_over: bool,
}

impl Network {
    /// Decides whether a network that has just been compiled has anything to gain.
    pub(super) fn plan_survey(&mut self) {
        let automata = || self.components.iter().map(|component| &component.automaton);
        let may_gain = self.is_composite()
            && self.partial.is_empty()
            && automata().any(|automaton| !automaton.is_closed() && !automaton.has_faults() || automaton.may_merge());
        self.survey = Progress { was_known: self.is_known(), is_over: !may_gain, ..Progress::default() };
    }

    /// Until the search has been through more states than one component has, or than all the large ones have between
    /// them, neither reduction nor merging can save much.
    pub(super) fn do_states_multiply(&self) -> bool {
        let sizes = self.components.iter().map(|component| component.automaton.explored());
        let large: usize = sizes.clone().filter(|&size| size > BRIEF_SURVEY_STATES).sum();
        2 * sizes.fold(large, usize::max) <= self.survey.searched
    }

    /// Goes on for about so many [steps](crate::host::Budget::steps). True if it has come to its end, and a search that
    /// starts again would gain by it.
    pub(super) fn survey_for(&mut self, semantics: &mut Semantics, steps: u64, gauge: &Gauge) -> Result<bool> {
        let begun = gauge.budget().steps();
        while let Some(component) = self.components.get_mut(self.survey.component) {
            let (automaton, progress) = (&mut component.automaton, &mut self.survey);
            let most = if progress.has_given_up { BRIEF_SURVEY_STATES } else { THOROUGH_SURVEY_STATES };
            let is_hopeless = automaton.has_faults()
                || automaton.locals.len() > most.min(gauge.limits().max_component_states as usize)
                || automaton.edge_count() > THOROUGH_SURVEY_STATES * EDGES_A_STATE;
            if automaton.is_closed() || is_hopeless {
                progress.has_given_up |= !automaton.is_closed();
                (progress.component, progress.local) = (progress.component + 1, 0);
            } else if u64::from(gauge.budget().steps().wrapping_sub(begun)) > steps {
                return Ok(false);
            } else {
                let (index, local) = (progress.component as u32, progress.local);
                let is_new = automaton.complete(semantics, local, gauge)?;
                progress.local += 1;
                self.note_change();
                if is_new {
                    self.wire(semantics, index, local, gauge)?;
                }
            }
        }
        if self.survey.mergers.is_none() {
            self.survey.mergers = Some(self.mergers(gauge.budget())?);
        }
        let is_newly_known = !self.survey.was_known && self.is_known();
        self.survey.is_over = !is_newly_known && self.survey.mergers.as_ref().is_none_or(Vec::is_empty);
        Ok(!self.survey.is_over)
    }

    /// As [`Network::survey_for`], for an exploration that does not start again: packed states keep their meaning. At
    /// the end it returns whether stubborn sets can be used from now on, which keep failures and divergences.
    pub fn abridge(
        &mut self,
        semantics: &mut Semantics,
        steps: u64,
        merges: bool,
        gauge: &Gauge,
    ) -> Result<Option<bool>> {
        let is_settled = self.survey.is_over || self.survey_for(semantics, steps, gauge)?;
        // That turn may have ended the survey.
        if !is_settled && !self.survey.is_over {
            return Ok(None);
        }
        if let Some(mergers) = self.survey.mergers.take().filter(|_| merges) {
            self.merge(&mergers);
        }
        self.survey.is_over = true;
        Ok(Some(self.is_composite() && self.wiring.has_internal_rules && self.reduce(Keep::Failures, true, gauge)?))
    }

    /// Takes the survey to its end, and makes use of it. Packed states lose their meaning.
    pub(super) fn finish_survey(&mut self, semantics: &mut Semantics, gauge: &Gauge) -> Result<()> {
        self.survey_for(semantics, u64::MAX, gauge)?;
        let mergers = self.survey.mergers.take().unwrap_or_default();
        let merged = self.merge(&mergers);
        self.survey.is_over = true;
        self.lay_out(Demand::NOTHING);
        gauge.budget().remark(|| {
            format!("{}; {merged} of {} local states are merged away", self.summary(semantics), self.local_states())
        });
        Ok(())
    }
}
