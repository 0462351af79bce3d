//! The order of a search, on the thread that owns the transition rules.
//!
//! A *level* is all the states that take the same number of visible events to reach. Its rounds follow internal steps
//! until no new state turns up, and only then are its visible steps followed. A loop of internal steps lies within one
//! level, so that is also when to look for divergence.

mod renamings;

use std::cell::OnceCell;
use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use itertools::Itertools;

use super::divergence::Loops;
use super::history::{History, Parents, Retention};
use super::observer::{Interest, Observer};
use super::payoff::Payoff;
use super::plan::{Discovery, Exploration, Order, Plan};
use super::probe::{Probed, SUCCESSORS_A_STATE, Schedule, Subject};
use super::round::{Finding, Harvest, Round, Worker};
use super::shorten::shorten;
use super::witness::{End, Witness, after, start};
use crate::process::{Process, Semantics};
use crate::source::{Error, Limit, Result, count};
use crate::space::limits::WORDS_IN_STEP;
use crate::space::packed::{Layout, StateSet, least};
use crate::space::symmetry::{Scout, Symmetry};
use crate::space::system::{Explorable, Fault, PackedStep, Property, Reach, Sort};
use crate::space::{Gauge, Limits, undefined_process};

/// A thread is worth starting for this many states, or for an eighth as many under reduction.
pub(super) const STATES_A_THREAD: usize = 2048;
/// The number of words of unstable states in one level at which to look for a loop before the level is complete.
/// It grows fourfold each time.
const FIRST_EARLY_LOOK: usize = 1 << 14;
/// The work that a search does between two turns of a survey.
const STEPS_BEFORE_SURVEY: u64 = 30_000;
/// The number of states at which to make the first remark on progress. It too grows fourfold.
const FIRST_REMARK: u64 = 1 << 12;

/// Why the search ended before it had seen everything, if not at a limit or a [`Finding`].
enum Stop {
    Fault(Fault),
    /// The history shows the way to the state, from which these steps lead to a loop and round it.
    Divergence {
        state: Vec<u64>,
        stem: Vec<PackedStep>,
        cycle: Vec<PackedStep>,
    },
    /// A probe has found this.
    Probed(Witness),
    /// There is something to show, but the history that shows it is gone.
    Forgotten,
}

pub struct Search<'a, O> {
    process: Process,
    explorable: &'a mut dyn Explorable,
    gauge: &'a Gauge,
    observer: &'a mut O,
    plan: Plan,
    limits: Limits,
    /// The budget's count of steps when a survey last had its turn, if one goes on beside the search.
    surveyed_at: Option<u32>,
    payoff: Payoff,
    is_reduced: bool,
    scout: Option<Scout>,
    visited: StateSet,
    stored: AtomicU64,
    /// The states that have been in a round.
    examined: u64,
    history: Option<History>,
    rounds: usize,
    /// The first round of this level.
    level: usize,
    /// Whether each internal step of this level has led to a new state, so that they form no loop.
    is_forest: bool,
    /// The levels that are complete.
    depth: usize,
    probes: Option<Schedule>,
    next_remark: u64,
    frontier: Vec<u64>,
    harvest: Harvest,
    /// The best finding of the earliest round that has one.
    finding: Option<Finding>,
    stop: Option<Stop>,
    workers: Vec<Worker>,
    threads: OnceCell<usize>,
}

impl<'a, O: Observer> Search<'a, O> {
    pub fn new(
        process: Process,
        explorable: &'a mut dyn Explorable,
        gauge: &'a Gauge,
        observer: &'a mut O,
        plan: Plan,
        is_trial: bool,
        retention: Retention,
    ) -> Result<Search<'a, O>> {
        let mut limits = *gauge.limits();
        let trial_states = explorable.states_before_survey().filter(|_| is_trial);
        limits.max_states = limits.max_states.into_iter().chain(trial_states).min();
        explorable.fit(observer.demand());
        let (start, mut frontier) = (start(explorable.system()), Vec::new());
        let visited = StateSet::new(start.len())?;
        visited.insert(start.len(), &start, &mut frontier, gauge)?;
        Ok(Search {
            process,
            explorable,
            gauge,
            observer,
            plan,
            limits,
            surveyed_at: (is_trial && retention == Retention::WhileSmall).then(|| gauge.budget().steps()),
            payoff: Payoff::default(),
            is_reduced: false,
            scout: None,
            visited,
            stored: AtomicU64::new(1),
            examined: 0,
            history: Some(History::new(retention)),
            rounds: 0,
            level: 0,
            is_forest: true,
            depth: 0,
            // A second run goes only as far as the first, in which the probes found nothing.
            probes: plan.probes_after.filter(|_| retention == Retention::WhileSmall).map(Schedule::starting_at),
            next_remark: FIRST_REMARK,
            frontier,
            harvest: Harvest::default(),
            finding: None,
            stop: None,
            workers: Vec::new(),
            threads: OnceCell::new(),
        })
    }

    /// `None` if it has to be run again: without symmetry if it has turned that off, or else remembering everything.
    pub fn run(mut self, semantics: &mut Semantics, symmetry: &mut Symmetry) -> Result<Option<Exploration>> {
        let is_symmetric = self.seek_symmetry(semantics, *symmetry)?;
        let cut = limit_of(self.explore(semantics)).inspect_err(|_| self.gauge.report(self.stored.load(Relaxed)))?;
        self.explorable.fit(self.observer.demand()).inspect(|old| self.repack_lists(old));
        if cut.is_some() {
            // A loop among the states that were reached is as good as any.
            limit_of(self.look_for_divergence())?;
        }
        if is_symmetric && self.scout.is_none() {
            *symmetry = Symmetry::Never;
        }
        let has_found = self.stop.is_some() || self.finding.is_some();
        if has_found && self.history.is_none() && !matches!(self.stop, Some(Stop::Probed(_))) {
            return Ok(None);
        }
        let discovery = self.explain(semantics)?;
        if has_found && discovery.is_none() {
            *symmetry = Symmetry::Never;
            return Ok(None);
        }
        let stored = self.stored.load(Relaxed).min(self.limits.max_states.unwrap_or(u64::MAX));
        Ok(Some(Exploration {
            discovery,
            cut: cut.map(|limit| self.explorable.blame(semantics, limit)),
            undefined: self
                .harvest
                .undefined
                .map(|call| undefined_process(semantics, call))
                .or(self.explorable.doubt()),
            states: if has_found { self.examined } else { stored },
            transitions: self.harvest.transitions,
            plies: self.rounds as u64,
            depth: self.depth as u64,
            is_reduced: self.is_reduced,
            is_symmetric: self.scout.as_ref().is_some_and(Scout::has_reduced),
        }))
    }

    fn explore(&mut self, semantics: &mut Semantics) -> Result<()> {
        let mut parents = Parents { rounds: 0..0, sort: Sort::All };
        while !self.frontier.is_empty() && self.stop.is_none() {
            (self.level, self.is_forest) = (self.rounds, true);
            let followed = self.explore_level(semantics, parents)?;
            self.look_for_divergence()?;
            if self.stop.is_some() || self.finding.is_some() {
                break;
            }
            if followed == Sort::Internal {
                self.frontier = take(&mut self.harvest.postponed);
                self.round(semantics, Sort::Visible)?;
            }
            let sort = if self.plan.order == Order::Events { Sort::Visible } else { Sort::All };
            self.depth += 1;
            parents = Parents { rounds: self.level..self.rounds, sort };
        }
        Ok(())
    }

    /// Returns the sort of steps that were followed: all of them, if the level is a single round.
    fn explore_level(&mut self, semantics: &mut Semantics, mut parents: Parents) -> Result<Sort> {
        let mut next_look = FIRST_EARLY_LOOK;
        loop {
            self.limits.admit(self.stored.load(Relaxed))?;
            let words = self.words();
            self.history = (self.history.take())
                .and_then(|history| history.with_round(&self.frontier, words, parents, || self.room_for_history()));
            self.rounds += 1;
            self.examined += (self.frontier.len() / words) as u64;
            self.prepare(semantics)?;
            self.weigh_symmetry();
            if self.harvest.unstable.len() >= next_look {
                next_look = 4 * self.harvest.unstable.len();
                self.look_ahead_for_divergence()?;
            }
            self.remark_on_progress(semantics);
            self.probe(semantics)?;
            if self.stop.is_some() {
                return Ok(Sort::All);
            }
            let is_single_round = self.plan.order == Order::Steps || !self.explorable.system().has_internal_steps();
            let sort = if is_single_round { Sort::All } else { Sort::Internal };
            self.round(semantics, sort)?;
            let is_decisive = |it: &Finding| it.interest != Interest::Forbidden || !self.minds_more_than_traces();
            let is_over = is_single_round || self.frontier.is_empty() || self.stop.is_some();
            if is_over || self.finding.as_ref().is_some_and(is_decisive) {
                return Ok(sort);
            }
            parents = Parents { rounds: self.rounds - 1..self.rounds, sort };
        }
    }

    /// Does what needs the transition rules for the frontier, and makes room for what that finds.
    fn prepare(&mut self, semantics: &mut Semantics) -> Result<()> {
        let reach = if self.observer.ignores_events() { Reach::OnDemand } else { Reach::Everything };
        self.survey(semantics)?;
        let mut fault = self.explorable.prepare(semantics, &self.frontier, reach, self.gauge)?;
        if self.observer.follows_events() && fault.is_none() {
            fault = self.prepare_observer(semantics);
        }
        self.take_in(fault)?;
        self.explorable.expect(self.frontier.len() / self.words(), self.gauge)
    }

    /// Gives a survey as much work as the search has done since its last turn, or is about to do.
    fn survey(&mut self, semantics: &mut Semantics) -> Result<()> {
        let Some(earlier) = self.surveyed_at.filter(|_| self.finding.is_none()) else { return Ok(()) };
        let budget = self.gauge.budget();
        let steps = u64::from(budget.steps().wrapping_sub(earlier)) + (self.frontier.len() / self.words()) as u64;
        if steps < STEPS_BEFORE_SURVEY || !self.explorable.is_worth_surveying() {
            return Ok(());
        } else if self.explorable.survey_beside(semantics, steps, self.gauge)? {
            return Err(Limit::new("the search gives way to a survey").into());
        }
        self.surveyed_at = Some(budget.steps());
        Ok(())
    }

    /// Makes room for what preparing has found, and stops at its fault.
    fn take_in(&mut self, fault: Option<Fault>) -> Result<()> {
        self.stop = match fault {
            Some(Fault { error: error @ (Error::Limit(_) | Error::Cancelled), .. }) => return Err(error),
            fault => fault.map(Stop::Fault),
        };
        self.explorable.fit(self.observer.demand()).map_or(Ok(()), |old| self.repack(&old))
    }

    /// Brings everything up to date with a new layout.
    fn repack(&mut self, old: &Layout) -> Result<()> {
        self.repack_lists(old);
        self.workers.clear();
        self.visited.repack(old, self.explorable.system().layout(), self.gauge)
    }

    fn prepare_observer(&mut self, semantics: &mut Semantics) -> Option<Fault> {
        let (states, node_field) =
            (self.frontier.chunks_exact(self.words()), self.explorable.system().layout().observer());
        let nodes = states.clone().map(|state| node_field.get(state)).filter(|&node| !self.observer.is_ready(node));
        nodes.sorted_unstable().dedup().find_map(|node| {
            let error = self.observer.prepare(semantics, node).err()?;
            Some(Fault { state: least(states.clone().filter(|state| node_field.get(state) == node))?.to_vec(), error })
        })
    }

    fn repack_lists(&mut self, old: &Layout) {
        let new = self.explorable.system().layout();
        let fault = if let Some(Stop::Fault(fault)) = &mut self.stop { Some(&mut fault.state) } else { None };
        let Harvest { next, postponed, unplaced, unstable, finding, .. } = &mut self.harvest;
        let lists = [&mut self.frontier, next, postponed, unplaced, unstable].into_iter();
        for list in lists
            .chain(&mut self.payoff.samples)
            .chain(fault)
            .chain(self.finding.iter_mut().chain(finding).map(|finding| &mut finding.state))
        {
            *list = new.repack(old, list);
        }
        self.history.iter_mut().for_each(|history| history.repack(old, new));
    }

    /// Replaces the frontier with its new successors.
    fn round(&mut self, semantics: &mut Semantics, sort: Sort) -> Result<()> {
        let reduces = self.plan.reduction.is_some() && self.payoff.is_due(self.examined);
        if reduces && sort != Sort::Visible {
            self.payoff.sample(&self.frontier, self.explorable.system(), self.observer)?;
        }
        let result = self.expand_all(semantics, sort, reduces);
        self.is_forest &= take(&mut self.harvest.internal_steps) * self.words() == self.harvest.next.len() && !reduces;
        std::mem::swap(&mut self.frontier, &mut self.harvest.next);
        self.harvest.next.clear();
        if let Some(found) = self.harvest.finding.take()
            && self.finding.as_ref().is_none_or(|earlier| found.interest < earlier.interest)
        {
            self.finding = Some(found);
        }
        let (taken, possible) = (take(&mut self.harvest.moves_taken), take(&mut self.harvest.moves_possible));
        self.is_reduced |= taken < possible;
        self.payoff.judge((taken, possible), self.examined, &self.visited, self.words());
        if reduces && !self.payoff.is_due(self.examined) {
            self.gauge
                .budget()
                .remark(|| "reduction saves too little, and rests until the search has grown".to_owned());
        }
        result
    }

    /// Goes over the frontier, and again over whatever part of it the system deferred.
    fn expand_all(&mut self, semantics: &mut Semantics, sort: Sort, reduces: bool) -> Result<()> {
        while self.stop.is_none() {
            semantics.keep_pace(self.steps_ahead(reduces))?;
            let (steps, transitions) = (semantics.budget.steps(), self.harvest.transitions);
            self.expand(sort, reduces)?;
            let words = self.frontier.len() + (self.harvest.transitions - transitions) as usize * self.words();
            self.gauge.recount(steps, words);
            if self.harvest.deferred.is_empty() {
                return self.place(semantics, sort);
            }
            self.frontier = take(&mut self.harvest.deferred);
            for (node, event) in self.harvest.unlearnt.drain().sorted_unstable() {
                self.observer.learn(semantics, node, event)?;
            }
            let fault = self.explorable.complete(semantics, &self.frontier, self.gauge)?;
            self.take_in(fault)?;
        }
        Ok(())
    }

    /// About the work of a round over the frontier, if its states are like the earlier ones.
    fn steps_ahead(&self, reduces: bool) -> u64 {
        let (states, words) = ((self.frontier.len() / self.words()) as u64, self.words() as u64);
        let successors = self.harvest.transitions / self.examined.saturating_sub(states).max(1);
        // Choosing a stubborn set looks at every component.
        let choosing = if reduces { 4 * self.explorable.system().layout().fields().len() as u64 } else { 0 };
        states.saturating_mul((1 + successors) * words + choosing) / WORDS_IN_STEP as u64
    }

    fn expand(&mut self, sort: Sort, reduces: bool) -> Result<()> {
        let share = if reduces { STATES_A_THREAD / 8 } else { STATES_A_THREAD };
        let threads = match self.frontier.len() / self.words() / share {
            0 | 1 => 1,
            worthwhile => worthwhile.min(*self.threads.get_or_init(|| self.limits.thread_count())),
        };
        self.workers.resize_with(threads.max(self.workers.len()), Worker::default);
        let wants_unstable = self.plan.minds_divergence
            && sort == Sort::Internal
            && self.explorable.prove(Property::DivergenceFree, self.gauge)?.is_none();
        let round = Round {
            system: self.explorable.system(),
            observer: self.observer,
            reduces,
            visited: &self.visited,
            divert: None,
            gauge: self.gauge,
            sort,
            counts_transitions: self.plan.counts_transitions,
            wants_unstable,
            stored: &self.stored,
            max_states: self.limits.max_states.unwrap_or(u64::MAX),
        };
        round.run(&self.frontier, &mut self.workers[..threads], &mut self.harvest)
    }

    /// Looks among the states of this level, unless it has already shown something with no more events.
    fn look_for_divergence(&mut self) -> Result<()> {
        let unstable = take(&mut self.harvest.unstable);
        let is_shown = self.finding.as_ref().is_some_and(|finding| finding.interest != Interest::Forbidden);
        if unstable.is_empty() || self.is_forest || is_shown || self.stop.is_some() {
            return Ok(());
        }
        if !self.explorable.may_loop(unstable.len(), self.gauge)? {
            return Ok(());
        }
        let loops = Loops::among(self.explorable.system(), &unstable, self.gauge)?;
        if loops.exist() {
            let words = self.words();
            let enter =
                |it: &History| it.earliest(self.level..self.rounds, words, |state| Ok(loops.pass_through(state)));
            let entry = self.history.as_ref().map(enter).transpose()?.flatten();
            self.stop = Some(entry.map_or(Ok(Stop::Forgotten), |(_, state)| divergence(&loops, &state))?);
        }
        Ok(())
    }

    fn look_ahead_for_divergence(&mut self) -> Result<()> {
        if self.stop.is_none()
            && let Some(root) = least(self.harvest.unstable.chunks_exact(self.words()))
        {
            let loops = Loops::near(self.explorable.system(), root, self.gauge)?;
            self.stop = loops.exist().then(|| divergence(&loops, root)).transpose()?;
        }
        Ok(())
    }

    /// Runs the probes that are due.
    fn probe(&mut self, semantics: &mut Semantics) -> Result<()> {
        let expanded = (self.examined - (self.frontier.len() / self.words()) as u64).max(1);
        let successors = SUCCESSORS_A_STATE + self.harvest.transitions / expanded;
        let work = self.examined.saturating_mul(successors * self.words() as u64);
        let schedule = self.probes.as_mut().filter(|_| self.stop.is_none() && self.finding.is_none());
        for mut probe in schedule.map(|it| it.due(work)).unwrap_or_default() {
            loop {
                let (explorable, observer, gauge) = (&mut *self.explorable, &mut *self.observer, self.gauge);
                let minds_divergence = self.plan.minds_divergence;
                match probe.run(&mut Subject { semantics, explorable, observer, gauge, minds_divergence })? {
                    Probed::Nothing => break,
                    Probed::Outgrown(old) => self.repack(&old)?,
                    Probed::Found(witness) => {
                        let steps = count(witness.path.len() as u64, "step");
                        gauge.budget().remark(|| format!("a probe has found a run of {steps}; shortening it"));
                        self.stop = Some(Stop::Probed(shorten(witness, explorable.system(), observer, gauge)?));
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    fn remark_on_progress(&mut self, semantics: &Semantics) {
        if self.examined >= self.next_remark {
            self.next_remark = self.examined * 4;
            self.gauge.budget().remark(|| {
                let (states, rounds) = (count(self.examined, "state"), count(self.rounds as u64, "round"));
                let text = format!("{states} of {} in {rounds}", count(8 * self.words() as u64, "byte"));
                self.explorable.blame(semantics, Limit::new(text)).reason
            });
        }
    }

    /// Turns what stopped the search into a run of the plain rules, or into the error that it is. `None` if
    /// nothing did, or if symmetry has made the way to it unrecognisable.
    fn explain(&mut self, semantics: &mut Semantics) -> Result<Option<Discovery>> {
        let path_to = |state| {
            let history = self.history.as_ref().expect("without its history the search runs again");
            history.path_to(state, self.explorable.system(), self.observer, self.gauge)
        };
        let witness = match (&self.stop, &self.finding) {
            (Some(Stop::Fault(fault)), _) => {
                let (path, error) = (path_to(&fault.state)?, fault.error.clone());
                let Some((path, error)) = self.real_fault(semantics, path, error)? else { return Ok(None) };
                return Err(after(semantics, error, &path));
            }
            (Some(Stop::Probed(witness)), _) => witness.clone(),
            (Some(Stop::Divergence { state, stem, cycle }), _) => {
                Witness { path: [path_to(state)?, stem.clone()].concat(), end: End::Loop(cycle.clone()) }
            }
            (_, Some(Finding { interest, state })) => Witness { path: path_to(state)?, end: End::Objection(*interest) },
            (_, None) => return Ok(None),
        };
        let Some(witness) = self.real_witness(semantics, witness)? else { return Ok(None) };
        // The complete levels hold nothing, and where only traces matter it takes one more event to go wrong.
        let fewest = self.depth + usize::from(!self.minds_more_than_traces());
        let is_shortest = !matches!(self.stop, Some(Stop::Probed(_))) || witness.length().0 <= fewest;
        witness.into_discovery(semantics, (self.process, self.explorable), self.observer, is_shortest).map(Some)
    }

    /// Counting states seldom has anything to show.
    fn room_for_history(&self) -> u64 {
        const MOST: u64 = 256 << 20;
        if self.plan.counts_transitions { 0 } else { MOST.min(self.gauge.budget().max_memory() / 16) }
    }

    fn minds_more_than_traces(&self) -> bool {
        self.plan.minds_divergence || self.observer.minds_refusals()
    }

    fn words(&self) -> usize {
        self.explorable.system().layout().words()
    }
}

fn divergence(loops: &Loops, state: &[u64]) -> Result<Stop> {
    let (stem, cycle) = loops.lasso_from(state)?;
    Ok(Stop::Divergence { state: state.to_vec(), stem, cycle })
}

/// Separates a limit, which leaves a search with something to report, from the errors that do not.
fn limit_of(result: Result<()>) -> Result<Option<Limit>> {
    match result {
        Ok(()) => Ok(None),
        Err(Error::Limit(limit)) => Ok(Some(*limit)),
        Err(error) => Err(error),
    }
}
