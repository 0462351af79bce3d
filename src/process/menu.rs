//! A short cut past terms: a front end with compiled definitions can list what a name offers without building its body.
//!
//! It gives just what the rule for external choice would. Whatever it cannot do, faults included, is left to the rules.

use rustc_hash::FxHashSet;

use super::{Call, Definitions, Event, Node, Process, Semantics, State, Store};
use crate::source::{Result, deeper};

/// The operands of the choice that a call or a closure is, in order. A prefix is an *offer*.
#[derive(Default)]
pub struct Menu {
    /// The events whose targets are wanted, sorted. `None` is all of them.
    wanted: Option<Vec<Event>>,
    /// The [sketches](Event::sketch) that none of those has.
    unwanted: u64,
    offers: Vec<(Event, Option<Process>)>,
    /// Each other operand, after so many offers.
    included: Vec<(usize, Process)>,
}

impl Menu {
    /// Whether what follows this event is worth working out.
    #[inline]
    pub fn wants(&self, event: Event) -> bool {
        self.unwanted & event.sketch() == 0 && self.wanted.as_ref().is_none_or(|all| all.binary_search(&event).is_ok())
    }

    /// Likewise, but an event that is not wanted is offered at once.
    #[inline]
    pub fn wants_else_offers(&mut self, event: Event) -> bool {
        let is_wanted = self.wants(event);
        if !is_wanted {
            self.offer(event, None);
        }
        is_wanted
    }

    /// Adds `event -> target`. The target may be left out only if it is not [wanted](Menu::wants).
    #[inline]
    pub fn offer(&mut self, event: Event, target: Option<Process>) {
        self.offers.push((event, target));
    }

    /// Supplies the target of an earlier offer, by its position in [`Menu::offers`].
    #[inline]
    pub fn set_target(&mut self, position: usize, target: Process) {
        self.offers[position].1 = Some(target);
    }

    /// Adds an operand of any kind.
    pub fn include(&mut self, operand: Process) {
        self.included.push((self.offers.len(), operand));
    }

    /// Sets the events whose targets are wanted. `None`, as at first, is all of them.
    #[inline]
    pub fn want(&mut self, mut events: Option<Vec<Event>>) {
        events.iter_mut().for_each(|events| events.sort_unstable());
        self.unwanted = events.as_ref().map_or(0, |events| !Event::sketch_all(events));
        self.wanted = events;
    }

    /// What [`Semantics::fill_menu`] found. The targets are not settled, and one may come more than once.
    #[inline]
    pub fn offers(&self) -> &[(Event, Option<Process>)] {
        &self.offers
    }

    /// The term for a menu that has all its targets.
    pub fn into_choice(self, store: &mut Store) -> Process {
        let (mut operands, mut included) = (Vec::new(), self.included.into_iter().peekable());
        for (position, (event, target)) in self.offers.into_iter().enumerate() {
            operands.extend(std::iter::from_fn(|| included.next_if(|other| other.0 == position)).map(|other| other.1));
            operands.extend(target.map(|target| store.prefix(event, target)));
        }
        operands.extend(included.map(|other| other.1));
        store.external_choice(operands)
    }
}

/// The outcome of [`Semantics::glance`].
pub(super) enum Glance {
    /// It offers some event itself, and has these other operands.
    Offers(Vec<Process>),
    /// It settles as this term does.
    Body(Process),
}

impl Semantics {
    /// As [`Semantics::steps`], but into a menu that can be used again. Returns [`Steps::undefined`](super::Steps).
    #[inline]
    pub fn fill_menu(&mut self, state: State, menu: &mut Menu) -> Result<Option<Call>> {
        if self.list_offers(state, menu)? {
            return Ok(None);
        }
        let steps = self.steps_by_rule(state)?;
        menu.offers.extend(steps.transitions.iter().map(|step| (step.event, Some(step.target))));
        Ok(steps.undefined)
    }

    /// Fills a menu with all the transitions of a state that is a name, if that can be done without its body.
    #[inline]
    pub(crate) fn list_offers(&mut self, state: State, menu: &mut Menu) -> Result<bool> {
        menu.offers.clear();
        let Some(call) = self.store.as_call(state.process()) else { return Ok(false) };
        self.add_menu(call, menu, &mut FxHashSet::default())
    }

    fn add_menu(&mut self, call: Call, menu: &mut Menu, seen: &mut FxHashSet<Process>) -> Result<bool> {
        let before = menu.offers.len();
        if !self.ask_for_menu(menu, |front_end, store, menu| front_end.menu(store, call, menu))? {
            return Ok(false);
        }
        if menu.included.is_empty() {
            return Ok(true);
        }
        let (own, mut copied) = (menu.offers.split_off(before), 0);
        for (position, operand) in std::mem::take(&mut menu.included) {
            menu.offers.extend_from_slice(&own[copied..position - before]);
            copied = position - before;
            let operand = self.settle(operand)?;
            if !deeper(|| self.add_operand(operand.process(), menu, seen))? {
                menu.offers.truncate(before);
                return Ok(false);
            }
        }
        menu.offers.extend_from_slice(&own[copied..]);
        Ok(true)
    }

    /// False if it has an internal step, which would leave the rest of the choice in place.
    fn add_operand(&mut self, operand: Process, menu: &mut Menu, seen: &mut FxHashSet<Process>) -> Result<bool> {
        self.budget.proceed()?;
        if !seen.insert(operand) {
            return Ok(true);
        }
        let seen_before = seen.len();
        match self.store.as_call(operand) {
            Some(call) if self.add_menu(call, menu, seen)? => return Ok(true),
            // It had a menu, so it was one of its operands that failed.
            _ if seen.len() > seen_before => return Ok(false),
            _ => {}
        }
        let steps = self.kept_steps(operand)?;
        menu.offers.extend(steps.transitions.iter().map(|step| (step.event, Some(step.target))));
        Ok(steps.undefined.is_none() && !steps.offers(Event::TAU))
    }

    /// Enough of a call or a closure to settle it by.
    pub(super) fn glance(&mut self, process: Process) -> Result<Option<Glance>> {
        match *self.store.node(process) {
            Node::Call(call) => {
                let mut menu = Menu::default();
                menu.want(Some(Vec::new()));
                if !self.ask_for_menu(&mut menu, |front_end, store, menu| front_end.menu(store, call, menu))? {
                    return Ok(None);
                }
                Ok(Some(match menu.offers[..] {
                    [] => Glance::Body(menu.into_choice(&mut self.store)),
                    _ => Glance::Offers(menu.included.into_iter().map(|other| other.1).collect()),
                }))
            }
            Node::Suspended(closure) => {
                let mut menu = Menu::default();
                let has_menu = self
                    .ask_for_menu(&mut menu, |front_end, store, menu| front_end.closure_menu(store, closure, menu))?;
                Ok(has_menu.then(|| Glance::Body(menu.into_choice(&mut self.store))))
            }
            _ => Ok(None),
        }
    }

    #[inline]
    fn ask_for_menu(
        &mut self,
        menu: &mut Menu,
        ask: impl FnOnce(&mut dyn Definitions, &mut Store, &mut Menu) -> Result<bool>,
    ) -> Result<bool> {
        if self.is_plain {
            return Ok(false);
        }
        self.begin_unfolding();
        let before = menu.offers.len();
        match ask(&mut *self.front_end, &mut self.store, menu) {
            Ok(true) => Ok(true),
            Err(error) if error.is_from_budget() => Err(error),
            _ => {
                menu.offers.truncate(before);
                menu.included.clear();
                Ok(false)
            }
        }
    }
}
