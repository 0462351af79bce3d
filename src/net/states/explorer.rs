//! A net as the search sees it.

use std::rc::Rc;
use std::sync::Arc;

use itertools::Itertools;

use super::dead_ends::DeadEnds;
use super::dead_runs::DeadRuns;
use super::growth::Growth;
use super::loops::may_loop;
use super::packed_net::{PackedNet, SharedRule};
use super::real_run::real_run;
use super::stubborn::{Conditions, Proviso, Stubborn};
use super::system::Goal;
use crate::net::firing::{Marking, Seen};
use crate::net::query::Query;
use crate::net::symmetry::Symmetry;
use crate::net::{NetSource, shrink};
use crate::process::{Event, EventSet, Semantics, State, Step};
use crate::source::{Limit, Result};
use crate::space::Gauge;
use crate::space::packed::{Demand, Layout, canonical_order};
use crate::space::system::{Explorable, Fault, Keep, PackedStep, Property, Reach, TransitionSystem};

/// How many more states are searched for a counterexample after a firing whose outcome is not known.
const STATES_AFTER_DOUBT: usize = 1 << 21;

/// Reducing the structure is cheap, so wide markings do not wait long for it.
const WORDS_BEFORE_SURVEY: u64 = 50_000;

/// Gives the state of the plain rules that a marking is.
type Unpack = Rc<dyn Fn(&mut Semantics, &Marking) -> Result<State>>;

pub struct Explorer {
    net: PackedNet,
    source: Rc<NetSource>,
    hidden: EventSet,
    unpack: Unpack,
    pattern: Option<Query>,
    growth: Growth,
    doubt: Option<Limit>,
    states_since_doubt: usize,
    /// Whether internal steps might form a loop, once that has been worked out.
    may_loop: Option<bool>,
    is_surveyed: bool,
    dead_ends: Option<DeadEnds>,
    dead_runs: Option<DeadRuns>,
    /// Set if the states are representatives.
    symmetry: Option<Arc<Symmetry>>,
}

impl Explorer {
    pub fn new(
        semantics: &mut Semantics,
        source: Rc<NetSource>,
        rule: SharedRule,
        hidden: EventSet,
        unpack: Unpack,
    ) -> Result<Explorer> {
        let (pattern, growth, doubt, states_since_doubt, is_surveyed, may_loop, symmetry, dead_ends, dead_runs) =
            Default::default();
        let net = PackedNet::new(rule)?;
        let mut explorer = Explorer {
            net,
            source,
            hidden,
            unpack,
            pattern,
            growth,
            doubt,
            states_since_doubt,
            is_surveyed,
            may_loop,
            symmetry,
            dead_ends,
            dead_runs,
        };
        explorer.name_events(semantics)?;
        explorer.net.system.has_internal_steps = explorer.internal_rules().contains(&true);
        Ok(explorer)
    }

    /// From now on ✓ is offered in the markings that match, and nowhere else.
    pub fn look_for(&mut self, pattern: Query) {
        let system = &mut self.net.system;
        system.goal = Some(Goal::new(system.packing.fields_of(&pattern.places()), &system.layout));
        self.pattern = Some(pattern);
    }

    fn name_events(&mut self, semantics: &mut Semantics) -> Result<()> {
        let events = &mut self.net.system.events;
        loop {
            semantics.budget.proceed()?;
            let Some(value) = self.net.rule.borrow().events().get_index(events.len()).cloned() else { return Ok(()) };
            let event = semantics.store.event(&self.source.event_text(&value));
            events.push(if semantics.contains(self.hidden, event)? { Event::TAU } else { event });
        }
    }

    /// For each rule, whether it may be an internal step.
    fn internal_rules(&self) -> Vec<bool> {
        let system = &self.net.system;
        let is_internal =
            |seen: Option<Seen>| seen.map_or(self.hidden != EventSet::EMPTY, |seen| system.event(seen) == Event::TAU);
        system.packing.labels(&self.net.rule.borrow()).into_iter().map(is_internal).collect()
    }

    fn learn(&mut self, state: &[u64]) -> Result<()> {
        self.net.learn(state, Some(&mut self.doubt))?;
        let (system, mut moves, mut key) = (&mut self.net.system, Vec::new(), Vec::new());
        if let Some((pattern, goal)) = self.pattern.as_ref().zip(system.goal.as_ref()) {
            system.packing.moves(state, &mut moves);
            goal.key(state, &moves, &mut key);
            if goal.keys.find(&key).is_none() {
                let holds = pattern.holds(&mut self.net.rule.borrow_mut(), &system.marking(state))?;
                let goal = system.goal.as_mut().expect("it goes with the pattern");
                goal.keys.number(&key);
                goal.holds.push(holds);
            }
        }
        Ok(())
    }
}

impl Explorable for Explorer {
    fn system(&self) -> &dyn TransitionSystem {
        &self.net.system
    }

    fn prepare(&mut self, _: &mut Semantics, states: &[u64], _: Reach, gauge: &Gauge) -> Result<Option<Fault>> {
        let states = states.chunks_exact(self.net.system.layout.words());
        if let Some(doubt) = &self.doubt {
            self.states_since_doubt += states.len();
            if self.states_since_doubt > STATES_AFTER_DOUBT {
                return Err(doubt.clone().into());
            }
        }
        self.growth.is_patient = gauge.limits().max_states.is_some();
        if self.growth.is_due_after(states.len(), self.net.system.layout.words()) {
            self.growth.sample(&self.net, states.filter(|state| !self.net.system.is_terminated(state)))?;
        }
        Ok(None)
    }

    fn complete(&mut self, semantics: &mut Semantics, states: &[u64], gauge: &Gauge) -> Result<Option<Fault>> {
        // In order, so that values get the same numbers however the threads have ordered the list.
        let states =
            states.chunks_exact(self.net.system.layout.words()).sorted_unstable_by(|a, b| canonical_order(a, b));
        let mut fault = None;
        for state in states {
            gauge.spend(1)?;
            if let Err(error) = self.learn(state) {
                fault = Some(Fault { state: state.to_vec(), error });
                break;
            }
        }
        self.name_events(semantics).map(|()| fault)
    }

    fn fit(&mut self, observer: Demand) -> Option<Layout> {
        let old = self.net.fit(observer)?;
        let system = &mut self.net.system;
        system.goal = system.goal.take().map(|goal| goal.repacked(&old, &system.layout));
        Some(old)
    }

    fn unpack(&self, semantics: &mut Semantics, path: &[PackedStep]) -> Result<Vec<Step>> {
        let step = |(event, marking): (Event, Option<Vec<_>>)| {
            let target = marking.map_or(Ok(State::TERMINATED), |marking| (self.unpack)(semantics, &marking))?;
            Ok(Step { event, target })
        };
        real_run(&self.net, self.symmetry.as_deref(), path)?.into_iter().map(step).collect()
    }

    fn reduce(&mut self, keep: Keep, minds_divergence: bool, gauge: &Gauge) -> Result<bool> {
        let minds_loops = (minds_divergence || keep == Keep::Failures) && self.may_loop(usize::MAX, gauge)?;
        let (system, rule) = (&mut self.net.system, self.net.rule.borrow());
        let is_internal = minds_loops || keep == Keep::Failures;
        // Whoever counts termination as deadlock must get to see it.
        let may_end = || system.packing.may_fail() || system.packing.labels(&rule).contains(&Some(Seen::Termination));
        let proviso = match minds_loops {
            true => Proviso::AllProgress,
            false if !is_internal && !rule.net().is_faultless && may_end() => Proviso::SomeProgress,
            false => Proviso::None,
        };
        system.stubborn = (system.has_internal_steps || !is_internal).then(|| {
            let (places, relations) = system.packing.relations(&rule);
            Stubborn::new(places, &relations, Conditions { is_internal, proviso, is_program: rule.net().is_program() })
        });
        drop(rule);
        self.symmetry = self.net.use_symmetry()?;
        Ok(self.net.system.stubborn.is_some())
    }

    fn prove(&mut self, property: Property, gauge: &Gauge) -> Result<Option<u64>> {
        let is_proved = property == Property::DivergenceFree
            && !self.net.system.packing.may_fail()
            && !self.may_loop(usize::MAX, gauge)?;
        Ok(is_proved.then_some(self.net.system.initial.len() as u64))
    }

    fn may_loop(&mut self, _: usize, _: &Gauge) -> Result<bool> {
        let system = &self.net.system;
        let answer = self.may_loop.unwrap_or_else(|| {
            system.has_internal_steps && {
                let ((places, relations), is_internal) =
                    (system.packing.relations(&self.net.rule.borrow()), self.internal_rules());
                may_loop(places, &relations, |rule| is_internal[rule])
            }
        });
        Ok(*self.may_loop.insert(answer))
    }

    fn is_worth_surveying(&self) -> bool {
        !self.is_surveyed && !self.net.system.packing.may_fail()
    }

    fn states_before_survey(&self) -> Option<u64> {
        Some(WORDS_BEFORE_SURVEY / self.system().layout().words() as u64)
    }

    fn survey(&mut self, _: &mut Semantics, _: &Gauge) -> Result<()> {
        (self.is_surveyed, self.growth) = (true, Growth::default());
        Ok(())
    }

    fn rule_out_deadlock(&mut self, semantics: &mut Semantics, gauge: &Gauge) -> Result<Option<u64>> {
        let unfolding = self.net.rule.borrow_mut().unfolding()?;
        unfolding.map_or(Ok(None), |unfolding| shrink::rule_out_deadlock(semantics, &unfolding, gauge.limits()))
    }

    fn dead_end(&mut self, work: u64, gauge: &Gauge) -> Result<Option<Vec<PackedStep>>> {
        // The runs of another net might meet events, which could not be named here.
        let net = self.net.rule.borrow().net().clone();
        if net.is_program() {
            return self.dead_runs.get_or_insert_with(|| DeadRuns::new(&net)).look(&mut self.net, work);
        }
        let Some(unfolding) = self.net.rule.borrow_mut().unfolding()? else { return Ok(None) };
        let dead_ends = self.dead_ends.get_or_insert_with(|| DeadEnds::new(unfolding));
        dead_ends.look(work, gauge)?;
        dead_ends.path(&mut self.net)
    }

    fn doubt(&self) -> Option<Limit> {
        self.doubt.clone()
    }

    fn blame(&self, _: &Semantics, mut limit: Limit) -> Limit {
        let name = self.growth.suspect().map(|place| format!("`{}`", self.net.rule.borrow().net().place(place).name));
        if let Some(name) = name.filter(|name| !limit.reason.contains(name)) {
            limit.reason += &format!("; the place {name} was still growing");
        }
        limit
    }
}
