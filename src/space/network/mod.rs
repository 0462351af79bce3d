//! A process compiled into component automata and the rules by which they synchronise.
//!
//! A [`Network`] explores its components as a search reaches their states. One that is known in full can be
//! [`Frozen`].

mod acceptances;
mod automaton;
mod blame;
mod chase;
mod control;
mod determinism;
mod frozen;
mod loops;
mod masks;
mod merge;
mod moves;
mod numbers;
mod pending;
mod phases;
mod seats;
mod shape;
mod structure;
mod stubborn;
mod survey;
mod system;
mod tables;
#[cfg(test)]
mod tests;
mod wiring;

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use self::acceptances::Acceptances;
use self::automaton::{Automaton, Menu, Status, as_indexes};
use self::blame::quoted;
use self::masks::{MAX_INSTANCES, Masks};
use self::structure::{Operator, Structure};
use self::stubborn::Stubborn;
use self::tables::Tables;
use self::wiring::Wiring;
use super::packed::{Demand, Layout};
use super::system::Reach;
use super::{Gauge, Limits};
use crate::process::{Call, Process, Semantics, State};
use crate::source::{Limit, Result, with_commas};

pub use automaton::Edge;
pub use chase::{Chaser, Rest};
pub use frozen::Frozen;
pub use wiring::{Need, Rule, Way};

/// How hard to try to explore each component alone before the search begins. A component that is known in full packs
/// into the fewest bits, and reduction needs all of them known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Survey {
    Brief,
    Thorough,
    /// Up to the limit on one component's states or, if none is set, [`MANY_STATES`].
    Exhaustive,
}

const BRIEF_SURVEY_STATES: usize = 256;
const THOROUGH_SURVEY_STATES: usize = 50_000;
/// A component with this many states is more often infinite than not.
const MANY_STATES: usize = 1_000_000;

/// Tables and masks are built once about as much has been spent without them as they would take to build. The unit is
/// following one rule in one state.
const WORK_TO_TABULATE_AN_EVENT: usize = 10;
const WORK_BEFORE_TABLES: usize = 500;
/// About how many other rules are followed to see whether one is outranked.
const RULES_TO_OUTRANK: usize = 8;
const STATES_BEFORE_MASKS: usize = 1000;
const STATES_TO_SPELL_OUT_AN_EDGE: usize = 8;

/// An edge that leads a rule.
#[derive(Clone, Copy)]
struct Lead {
    rule: u32,
    /// In the menu.
    position: u32,
}

struct Component {
    automaton: Automaton,
    /// For each menu that has been wired, its range of `leads`.
    lead_ranges: Vec<Option<Range<u32>>>,
    leads: Vec<Lead>,
    /// The work of following all the leads.
    lead_work: usize,
}

impl Component {
    #[inline]
    fn leads(&self, menu: u32) -> &[Lead] {
        self.lead_ranges.get(menu as usize).and_then(Option::as_ref).map_or(&[], |range| &self.leads[as_indexes(range)])
    }

    #[inline]
    fn status(&self, local: u32) -> Status {
        self.automaton.status(local)
    }

    fn term(&self, local: u32) -> Process {
        self.automaton.locals[local as usize].term
    }

    #[inline]
    fn is_ready(&self, local: u32) -> bool {
        matches!(self.status(local), Status::Explored | Status::Partial(_))
    }

    fn demand(&self) -> Demand {
        Demand { values: self.automaton.locals.len(), growing: !self.automaton.is_closed() }
    }
}

pub struct Network {
    structure: Structure,
    components: Vec<Component>,
    wiring: Wiring,
    /// A field for each component, and a last one for the observer.
    layout: Layout,
    /// The components in which an undefined name has been met.
    partial: Vec<u32>,
    tables: Option<Tables>,
    /// Whether the tables give no transition twice.
    are_rules_distinct: bool,
    masks: Option<Masks>,
    stubborn: Option<Stubborn>,
    acceptances: Option<Acceptances>,
    /// Set during a search that uses symmetry.
    pub(super) orbits: Option<Box<super::symmetry::Orbits>>,
    /// The edges of all the components.
    edges: usize,
    /// The events of all the menus, and the work of following the leads that a state has on average.
    menu_events: usize,
    lead_work_a_state: f64,
    survey: survey::Progress,
    /// For each local state of each component that [merging](merge) passes over, where an inert step leads.
    descents: FxHashMap<(u32, u32), u32>,
    /// The states expanded since a component or the layout last changed, and the work done without tables, until
    /// that has paid for an attempt at them.
    states_since_change: usize,
    work_without_tables: Option<usize>,
    /// Whether internal steps might form a loop, if that has been worked out since the last change.
    may_loop: Option<bool>,
}

impl Network {
    pub fn new(semantics: &mut Semantics, process: Process, survey: Survey, gauge: &Gauge) -> Result<Network> {
        semantics.budget.remark(|| format!("compiling {}", quoted(semantics.describe(process))));
        let start = semantics.settle(process)?;
        let limit = gauge.limits().max_component_states as usize;
        let (mut structure, mut automata) = Structure::new(semantics, start, BRIEF_SURVEY_STATES.min(limit), gauge)?;
        if automata.len() > 1 || survey == Survey::Exhaustive {
            let mut most = match survey {
                Survey::Brief => BRIEF_SURVEY_STATES,
                Survey::Thorough => THOROUGH_SURVEY_STATES,
                Survey::Exhaustive if limit == Limits::DEFAULT_COMPONENT_STATES as usize => MANY_STATES,
                Survey::Exhaustive => limit,
            };
            for automaton in &mut automata {
                if most > BRIEF_SURVEY_STATES || survey == Survey::Exhaustive || automaton.explored() == 0 {
                    automaton.survey(semantics, most.min(limit), gauge)?;
                }
                // One open component rules out reduction, so the others are not worth the effort.
                most = if automaton.is_closed() { most } else { most.min(BRIEF_SURVEY_STATES) };
            }
        }
        add_finishers(semantics, &mut structure, &mut automata, gauge)?;
        let component = |automaton| Component { automaton, lead_ranges: Vec::new(), leads: Vec::new(), lead_work: 0 };
        let mut network = Network {
            structure,
            components: automata.into_iter().map(component).collect(),
            wiring: Wiring::default(),
            layout: Layout::new(&[]),
            partial: Vec::new(),
            tables: None,
            are_rules_distinct: false,
            masks: None,
            menu_events: 0,
            lead_work_a_state: 0.0,
            survey: survey::Progress::default(),
            descents: FxHashMap::default(),
            work_without_tables: Some(0),
            stubborn: None,
            acceptances: None,
            orbits: None,
            edges: 0,
            states_since_change: 0,
            may_loop: None,
        };
        for component in 0..network.components.len() {
            for local in 0..network.components[component].automaton.explored() {
                network.wire(semantics, component as u32, local as u32, gauge)?;
            }
        }
        network.lay_out(Demand::NOTHING);
        network.plan_survey();
        semantics.budget.remark(|| network.summary(semantics));
        Ok(network)
    }

    fn lay_out(&mut self, observer: Demand) -> Layout {
        self.note_change();
        let demands = self.components.iter().map(Component::demand).chain([observer]).collect_vec();
        std::mem::replace(&mut self.layout, Layout::new(&demands))
    }

    fn note_change(&mut self) {
        (self.masks, self.states_since_change, self.may_loop) = (None, 0, None);
    }

    /// Builds whichever tables have become worthwhile, now that this many more states are to be expanded.
    fn tabulate(&mut self, states: usize, gauge: &Gauge) -> Result<()> {
        // A lone component's edges are its moves already.
        if !self.is_composite() {
            return Ok(());
        }
        self.build_tables(states, gauge)?;
        let due = STATES_BEFORE_MASKS.max(self.edges + self.edges.min(MAX_INSTANCES) * STATES_TO_SPELL_OUT_AN_EDGE);
        let before = self.states_since_change;
        self.states_since_change = before.saturating_add(states);
        if before < due && due <= self.states_since_change {
            self.masks = Masks::new(self, gauge)?;
        }
        Ok(())
    }

    fn build_tables(&mut self, states: usize, gauge: &Gauge) -> Result<()> {
        if let Some(work) = &mut self.work_without_tables {
            *work = work.saturating_add(states.saturating_mul(self.lead_work_a_state as usize + 1));
            if *work >= WORK_BEFORE_TABLES + self.menu_events + self.wiring.size() * WORK_TO_TABULATE_AN_EVENT {
                let rules = (0..self.wiring.rules.len() as u32).collect_vec();
                self.tables = Tables::new(self, rules.iter().copied(), gauge)?;
                (self.are_rules_distinct, self.work_without_tables) = (self.are_unrivalled(&rules), None);
            }
        }
        Ok(())
    }

    /// About the work of finding which rules are open in a state.
    fn work_a_state(&self) -> usize {
        const TESTS_IN_WORK: usize = 8;
        match (&self.masks, &self.tables) {
            _ if !self.is_composite() => 0,
            (Some(_), _) => 0,
            (None, Some(tables)) => (tables.tests() + 3 * self.components.len()) / TESTS_IN_WORK,
            (None, None) => self.lead_work_a_state as usize,
        }
    }

    fn explore(
        &mut self,
        semantics: &mut Semantics,
        component: u32,
        local: u32,
        reach: Reach,
        gauge: &Gauge,
    ) -> Result<()> {
        self.note_change();
        let has_partners = self.is_composite();
        let is_unbounded = reach == Reach::Everything && !has_partners;
        let automaton = &mut self.components[component as usize].automaton;
        let limit = gauge.limits().max_component_states;
        // With nothing to bound it, it reaches every state that has been found, and those may be many times more.
        let reached = if is_unbounded { automaton.locals.len() } else { automaton.explored() + 1 };
        if reached > limit as usize
            && !automaton.machine(semantics, local).is_some_and(|machine| machine.limits_itself())
        {
            let (name, latest) = self.growth(semantics, component);
            return Err(Limit::new(format!("{name} keeps growing: it has passed {limit} states of its own, {latest}"))
                .advise("bound it or, if it is finite, raise the limit with `--max-component-states`")
                .into());
        }
        automaton.explore(semantics, local, has_partners, gauge)?;
        let explored = automaton.explored();
        if explored > BRIEF_SURVEY_STATES && explored.is_power_of_two() {
            semantics.budget.remark(|| self.size(semantics, component));
        }
        if explored == MANY_STATES && limit == Limits::DEFAULT_COMPONENT_STATES {
            let ((name, latest), many) = (self.growth(semantics, component), with_commas(MANY_STATES));
            let note = format!("note: {name} has passed {many} states of its own, {latest}; it may have no bound\n");
            gauge.budget().host().print(&note);
        }
        self.wire(semantics, component, local, gauge)
    }

    fn wire(&mut self, semantics: &mut Semantics, index: u32, local: u32, gauge: &Gauge) -> Result<()> {
        let size = self.wiring.size();
        let wired = self.wire_menu(semantics, index, local, gauge);
        let automaton = &mut self.components[index as usize].automaton;
        self.edges += automaton.edges(local).len();
        if automaton.is_partial() && !self.partial.contains(&index) {
            self.partial.push(index);
        }
        if self.wiring.size() != size {
            (self.tables, self.work_without_tables) = (None, self.work_without_tables.or(Some(0)));
        } else if let Some(mut tables) = self.tables.take() {
            self.tables = tables.extend(index as usize, automaton, gauge)?.then_some(tables);
        }
        wired.or_else(|error| automaton.condemn(local, error))
    }

    fn wire_menu(&mut self, semantics: &mut Semantics, index: u32, local: u32, gauge: &Gauge) -> Result<()> {
        let Component { automaton, lead_ranges, leads, lead_work } = &mut self.components[index as usize];
        let (menu, first) = (automaton.locals[local as usize].menu, leads.len());
        let average = |work: usize, menus: usize| work as f64 / menus.saturating_sub(Menu::FIRST).max(1) as f64;
        let before = average(*lead_work, lead_ranges.len());
        lead_ranges.resize(automaton.menu_count(), None);
        if lead_ranges[menu as usize].is_none() {
            for (position, &event) in (0..).zip(automaton.menu_events(menu)) {
                let rules = self.wiring.connect(semantics, &self.structure, (index, event), gauge)?;
                leads.extend(rules.map(|rule| Lead { rule, position }));
            }
            lead_ranges[menu as usize] = Some(first as u32..leads.len() as u32);
            self.menu_events += automaton.menu_events(menu).len();
            // On average a rule is held up halfway through its partners.
            let work = |lead: &Lead| {
                let needs = &self.wiring.rules[lead.rule as usize].way.needs;
                let is_ranked = needs.iter().any(|need| matches!(need, Need::Unless(_)));
                (1 + needs.len() / 2) * if is_ranked { RULES_TO_OUTRANK } else { 1 }
            };
            *lead_work += leads[first..].iter().map(work).sum::<usize>();
        }
        self.lead_work_a_state += average(*lead_work, lead_ranges.len()) - before;
        Ok(())
    }

    /// Whether nothing is left to find out about the components, and no state can be faulty or undefined.
    pub fn is_known(&self) -> bool {
        self.partial.is_empty()
            && self.components.iter().all(|component| component.automaton.is_closed())
            && !self.wiring.breaches.iter().any(|breach| self.can_ever_meet(&breach.way.needs))
    }

    /// Whether it is known, and the moves of different components cannot rule each other out.
    pub fn can_be_reduced(&self) -> bool {
        self.is_composite() && self.is_known() && !self.structure.has_priorities
    }

    /// The components' own states, added up.
    pub fn local_states(&self) -> usize {
        self.components.iter().map(|component| component.automaton.locals.len()).sum()
    }

    pub fn is_composite(&self) -> bool {
        self.components.len() > 1
    }

    #[inline]
    fn locals<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = (&'a Component, u32)> {
        (0..self.components.len() as u32).map(|component| self.local(component, state))
    }

    #[inline]
    fn local(&self, component: u32, state: &[u64]) -> (&Component, u32) {
        (&self.components[component as usize], self.layout.fields()[component as usize].get(state))
    }

    /// A name without a definition that is ready to run in a prepared state.
    #[inline]
    pub fn undefined(&self, state: &[u64]) -> Option<Call> {
        self.partial.iter().map(|&index| self.local(index, state)).find_map(|(component, local)| {
            if let Status::Partial(call) = component.status(local) { Some(call) } else { None }
        })
    }

    #[inline]
    fn has_terminated(&self, component: u32, state: &[u64]) -> bool {
        let (component, local) = self.local(component, state);
        component.term(local) == Process::TERMINATED
    }

    /// What each component has become.
    pub fn terms<'a>(&'a self, state: &'a [u64]) -> impl Iterator<Item = Process> {
        self.locals(state).map(|(component, local)| component.term(local))
    }

    /// The state of the plain rules that a packed state stands for.
    pub fn plain_state(&self, semantics: &mut Semantics, state: &[u64]) -> Result<State> {
        self.structure.assemble(semantics, |index| {
            let (component, local) = self.local(index, state);
            component.term(local)
        })
    }
}

/// Gives each composition that might terminate one more component, a `SKIP` that waits for all the operands. Its state
/// tells "every operand has terminated" from "the composition has".
fn add_finishers(
    semantics: &mut Semantics,
    structure: &mut Structure,
    automata: &mut Vec<Automaton>,
    gauge: &Gauge,
) -> Result<()> {
    for id in 0..structure.parts.len() {
        let Operator::Parallel { operands, finish: None, .. } = &structure.parts[id].operator else { continue };
        let mut finishers = operands.iter().map(|&operand| structure.finisher(operand).map(|c| &automata[c as usize]));
        if finishers.all(|finisher| finisher.is_some_and(|it| !it.is_closed() || it.terminated().is_some()))
            && let Operator::Parallel { finish, .. } = &mut structure.parts[id].operator
        {
            *finish = Some(automata.len() as u32);
            structure.homes.push(id as u32);
            let mut skip = Automaton::new(semantics.settle(Process::SKIP)?, []);
            skip.survey(semantics, BRIEF_SURVEY_STATES, gauge)?;
            automata.push(skip);
        }
    }
    Ok(())
}
