//! A net as a process: its markings are the states, and its firings the events.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use itertools::Itertools;

use super::firing::{Marking, Seen, by_place};
use super::journey::holdings;
use super::model::{Bindings, Label, Net};
use super::notation;
use super::query::Query;
use super::reduce::{NetSource, Observed, Reduced, Reduction};
use super::states::{Explorer, MarkingId, Reachable, SharedRule};
use super::variables::Variables;
use crate::host::Budget;
use crate::process::{
    Event, Machine, MachineId, MachinePart, MachineStep, Node, Partition, Process, Proposition, Semantics, Store,
};
use crate::source::{Limit, Result, Sources, Span};
use crate::space::system::{Compiler, Explorable};

pub struct NetProcess {
    pub source: Rc<NetSource>,
    reduction: Reduction,
    sources: Sources,
    budget: Budget,
    running: RefCell<Running>,
    /// Whether the user has set a limit on states, which then replaces the guess that a net is unbounded.
    is_patient: Rc<Cell<bool>>,
}

/// What has been found out about one reduction of the net.
struct Running {
    reachable: Reachable,
    /// By their numbers in the firing rule.
    events: Vec<Event>,
    propositions: Vec<Query>,
    /// Once decision diagrams have asked for them.
    variables: Option<Rc<Variables>>,
}

impl Running {
    fn new(reduced: Reduced, budget: &Budget) -> Result<Running> {
        let reachable = Reachable::new(reduced.net, budget.clone())?;
        Ok(Running { reachable, events: Vec::new(), propositions: Vec::new(), variables: None })
    }
}

impl NetProcess {
    pub(super) fn new(
        source: NetSource,
        reduction: Reduction,
        observed: &Observed,
        sources: &Sources,
        budget: &Budget,
        is_patient: Rc<Cell<bool>>,
    ) -> Result<NetProcess> {
        let running = RefCell::new(Running::new(source.reduce(reduction, observed)?, budget)?);
        Ok(NetProcess {
            source: Rc::new(source),
            reduction,
            sources: sources.clone(),
            budget: budget.clone(),
            running,
            is_patient,
        })
    }

    /// Makes it a process, which the search runs on packed markings.
    pub(super) fn install(self: &Rc<Self>, store: &mut Store) -> (MachineId, Process) {
        let (id, this) = (store.add_machine(self.clone()), self.clone());
        let compile = move |semantics: &mut Semantics, hidden| -> Result<Box<dyn Explorable>> {
            let (source, rule, this) = (this.source.clone(), this.shared_rule(), this.clone());
            let unpack = move |semantics: &mut Semantics, marking: &Marking| {
                let machine = semantics.store.add(Node::Machine(id, this.state_of(marking)?));
                let process = semantics.store.add(Node::Hide(machine, hidden));
                semantics.settle(process)
            };
            Ok(Box::new(Explorer::new(semantics, source, rule, hidden, Rc::new(unpack))?))
        };
        store.compilers.insert(id, Rc::new(Compiler(Box::new(compile))));
        (id, store.add(Node::Machine(id, 0)))
    }

    /// Starts again if what is now observed needs another net, and says whether it did. Only the initial state keeps its
    /// number then.
    pub(super) fn restart_for(&self, observed: &Observed) -> Result<bool> {
        let (old, new) = (self.net(), self.source.reduce(self.reduction, observed)?);
        // Only fusion can give two different nets with the same places.
        let differs = matches!(*self.source, NetSource::Program(_))
            || !old.places.iter().map(|place| &place.name).eq(new.net.places.iter().map(|place| &place.name));
        if differs {
            self.running.replace(Running::new(new, &self.budget)?);
        }
        Ok(differs)
    }

    /// Starts again, with another net of the same program.
    pub(super) fn restart_with(&self, net: &Net, observed: &Observed) -> Result<()> {
        let reduced = NetSource::Plain(net.clone()).reduce(self.reduction, observed)?;
        self.running.replace(Running::new(reduced, &self.budget)?);
        Ok(())
    }

    /// The net under the reductions that the specification was loaded with.
    pub fn reduced(&self, observed: &Observed) -> Result<Reduced> {
        self.source.reduce(self.reduction, observed)
    }

    /// Every event that it can do, and perhaps more.
    pub(super) fn alphabet(&self, store: &mut Store) -> Result<Vec<Event>> {
        if let NetSource::Program(program) = &*self.source {
            return Ok(program.events().iter().map(|event| store.event(event)).collect());
        }
        let (net, running) = (self.net(), &mut *self.running.borrow_mut());
        let labels = net
            .transitions
            .iter()
            .filter_map(|it| if let Label::Event(event) = &it.label { Some(event) } else { None });
        if let Ok(events) = labels.map(|event| event.evaluate(&Bindings::default())).try_collect::<_, Vec<_>, _>() {
            return Ok(events.iter().map(|event| store.event(&event.to_string())).unique().collect());
        }
        let unfolding = running.reachable.shared_rule().borrow_mut().unfolding()?.ok_or_else(|| {
            Limit::new(format!("the transitions of `{}` have too many ways to fire", net.name))
                .advise("give its sorts fewer colours")
        })?;
        let events = unfolding.rules.iter().map(|rule| self.event(store, running, rule.seen));
        Ok(events.filter(|event| event.is_ordinary()).unique().collect())
    }

    /// The net that runs: the reduced one.
    pub fn net(&self) -> Rc<Net> {
        self.reachable().rule().net().clone()
    }

    pub(super) fn shared_rule(&self) -> SharedRule {
        self.reachable().shared_rule().clone()
    }

    /// The state that a marking is, which must be one that can be reached.
    pub(super) fn state_of(&self, marking: &Marking) -> Result<u32> {
        Ok(self.reachable().number(marking)?.0)
    }

    fn reachable(&self) -> RefMut<'_, Reachable> {
        RefMut::map(self.running.borrow_mut(), |running| &mut running.reachable)
    }

    fn event(&self, store: &mut Store, running: &mut Running, seen: Seen) -> Event {
        match seen {
            Seen::Nothing => Event::TAU,
            Seen::Termination => Event::TICK,
            Seen::Event(number) => {
                for new in running.events.len() as u32..=number {
                    running.events.push(store.event(&self.source.event_text(running.reachable.rule().event(new))));
                }
                running.events[number as usize]
            }
        }
    }
}

impl Machine for NetProcess {
    fn name(&self) -> String {
        self.net().name.clone()
    }

    fn transitions(&self, store: &mut Store, state: u32) -> Result<Vec<(Event, u32)>> {
        let running = &mut *self.running.borrow_mut();
        running.reachable.set_patience(self.is_patient.get());
        let mut firings = smallvec::SmallVec::<[_; 32]>::new();
        running.reachable.successors(MarkingId(state), |firing, MarkingId(to)| firings.push((firing.seen, to)))?;
        Ok(firings.iter().map(|&(seen, to)| (self.event(store, running, seen), to)).collect())
    }

    fn describe(&self, state: u32) -> String {
        let reachable = self.reachable();
        let rule = reachable.rule();
        format!("{{{}}}", notation::marking(rule.net(), &holdings(&rule, &reachable.marking(MarkingId(state)))))
    }

    fn explain(&self, store: &mut Store, from: u32, event: Event, to: u32) -> Result<MachineStep> {
        let running = &mut *self.running.borrow_mut();
        let to = if event == Event::TICK { from } else { to };
        let firings = running.reachable.firings_between(MarkingId(from), MarkingId(to))?;
        let firings =
            firings.into_iter().filter(|firing| self.event(store, running, firing.seen) == event).collect_vec();
        let net = running.reachable.rule().net().clone();
        let fired = firings.iter().map(|firing| &net.transitions[firing.transition as usize]).collect_vec();
        Ok(MachineStep {
            parts: fired.iter().flat_map(|transition| &transition.actors).unique().map(ToString::to_string).collect(),
            note: fired.first().and_then(|transition| transition.note.clone()),
            span: fired.first().and_then(|transition| transition.span),
        })
    }

    fn parts(&self, state: u32) -> Vec<MachinePart> {
        let reachable = self.reachable();
        let (marking, net) = (reachable.marking(MarkingId(state)), reachable.rule().net().clone());
        let parts = by_place(&marking).filter_map(|(place, _)| {
            let place = net.place(place);
            let activity = place.activity.as_ref()?;
            Some(MachinePart { name: activity.actor.to_string(), doing: activity.doing.clone(), span: place.span })
        });
        parts.unique_by(|part| part.name.clone()).collect()
    }

    fn proposition(&self, _text: &str, written_at: Span) -> Result<Option<Proposition>> {
        let Running { reachable, propositions, .. } = &mut *self.running.borrow_mut();
        let file = self.sources.file(written_at.file);
        self.source.check_regions(&file, written_at)?;
        if !Query::is_about(&file, written_at, reachable.rule().net()) {
            return Ok(None);
        }
        let query = Query::read(&file, written_at, &mut reachable.shared_rule().borrow_mut())?;
        propositions.push(query);
        Ok(Some(Proposition(propositions.len() as u32 - 1)))
    }

    fn holds(&self, state: u32, Proposition(index): Proposition) -> Result<bool> {
        let Running { reachable, propositions, .. } = &mut *self.running.borrow_mut();
        let marking = reachable.marking(MarkingId(state));
        propositions[index as usize].holds(&mut reachable.shared_rule().borrow_mut(), &marking)
    }

    fn partition(&self, store: &mut Store, state: u32) -> Result<Option<Partition>> {
        let running = &mut *self.running.borrow_mut();
        let unfolding = running.reachable.shared_rule().borrow_mut().unfolding()?;
        let Some(unfolding) = unfolding.filter(|_| MarkingId(state) == Reachable::INITIAL) else { return Ok(None) };
        let variables = match &running.variables {
            Some(known) => known.clone(),
            None => running.variables.insert(Variables::new(unfolding, &self.budget)?.into()).clone(),
        };
        Ok(variables.partition(|seen| self.event(store, running, seen)))
    }

    fn state_with(&self, values: &[u32]) -> Result<u32> {
        let Running { reachable, variables, .. } = &mut *self.running.borrow_mut();
        Ok(reachable.number(&variables.as_ref().expect("the values are those of its partition").marking(values))?.0)
    }

    fn growing(&self) -> Option<String> {
        let reachable = self.reachable();
        Some(format!("the place `{}`", reachable.rule().net().place(reachable.growing_place()?).name))
    }

    fn limits_itself(&self) -> bool {
        true
    }
}
