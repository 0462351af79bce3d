//! From values to the core's events, sets of events and relations, and back.

use std::cell::RefCell;
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Keys;
use super::remembered::Remembered;
use crate::cspm::eval::fuel::within_limit;
use crate::cspm::eval::sets::SMALL;
use crate::cspm::eval::wording::in_pairs;
use crate::cspm::eval::{Evaluator, Locate, fault};
use crate::cspm::names::{Expr, Pairs};
use crate::cspm::types::Wanted;
use crate::cspm::value::{Scope, Set, Spacing, Type, Value};
use crate::process::{Denotation, Description, Event, EventSet, Relation};
use crate::source::{Error, Result};

#[derive(Default)]
pub struct Events {
    by_value: RefCell<FxHashMap<Value, Event>>,
    /// `None` for an event of another front end that is on no channel of the script.
    values: RefCell<FxHashMap<Event, Option<Value>>>,
    described: RefCell<IndexSet<Set, FxBuildHasher>>,
    small_sets: RefCell<FxHashMap<Set, EventSet>>,
    renamings: Remembered<Option<Relation>>,
}

impl Keys {
    pub fn described(&self, description: Description) -> Set {
        self.events.described.borrow()[description.0 as usize].clone()
    }
}

impl Evaluator<'_> {
    /// The event that a value is. It must be complete, and within its channel's type.
    pub fn event(&self, value: &Value) -> Result<Event> {
        let (events, value) = (&self.script.keys.events, self.force(value)?);
        if let Some(event) = self.known_event(value) {
            return Ok(event);
        }
        let atoms = value.atoms();
        self.check_fields(atoms)?;
        match (&atoms[0], self.field_length(atoms)?) {
            (Value::Constructor(head), Some(length)) if head.yields == Type::Events && length == atoms.len() => {}
            (_, None) => return fault(format!("{} is not a whole event: it needs more fields", self.quote(value))),
            _ => return self.mismatch("an event", value),
        }
        let text = self.spell(value, Spacing::Tight)?;
        let event = self.store().event(&text);
        events.by_value.borrow_mut().insert(value.clone(), event);
        events.values.borrow_mut().insert(event, Some(value.clone()));
        Ok(event)
    }

    #[inline]
    fn known_event(&self, value: &Value) -> Option<Event> {
        self.script.keys.events.by_value.borrow().get(value).copied()
    }

    /// What a normal value stands for in a formula.
    pub fn denotation(&self, value: &Value) -> Result<Denotation> {
        let value = self.force(value)?;
        self.check_fields(value.atoms())?;
        Ok(match &value.atoms()[0] {
            Value::Constructor(head) if head.yields == Type::Events => {
                Denotation::Events(self.spell(value, Spacing::Tight)?)
            }
            Value::Set(set) => Denotation::Set(self.members(set)?.iter().map(|it| self.denotation(it)).try_collect()?),
            Value::Process(_) | Value::Function(_) => return self.mismatch("an event, a channel or a value", value),
            _ => Denotation::Value(self.spell(value, Spacing::Tight)?),
        })
    }

    pub fn events_of(&self, sequence: &Value) -> Result<Vec<Event>> {
        self.elements(sequence)?.iter().map(|value| self.event(value)).collect()
    }

    /// An event that the script did not make has the value that its text has, if any.
    pub(in crate::cspm::eval) fn value_of(&self, event: Event) -> Result<Option<Value>> {
        let values = &self.script.keys.events.values;
        if let Some(known) = values.borrow().get(&event) {
            return Ok(known.clone());
        }
        let text = self.script.sources.add("event", self.store().event_text(event));
        let read = self.script.program.expression(&text, 0..text.text.len(), Wanted::Event).and_then(|expr| {
            let value = self.evaluate(&expr, &Scope::default())?;
            Ok((self.event(&value)? == event).then_some(value))
        });
        let value = if let Err(Error::Invalid(_)) = read { None } else { read? };
        values.borrow_mut().insert(event, value.clone());
        Ok(value)
    }

    pub(in crate::cspm::eval) fn has_event(&self, description: Description, event: Event) -> Result<bool> {
        let set = self.script.keys.described(description);
        self.value_of(event)?.map_or(Ok(false), |value| self.has(&set, &value))
    }

    pub(super) fn listed_events(&self, set: &Set) -> Result<Vec<Event>> {
        self.members(set)?.iter().map(|member| self.event(member)).collect()
    }

    /// A large set is not listed, since few of its events may ever happen.
    pub(super) fn event_set(&self, set: &Set) -> Result<EventSet> {
        let small_sets = &self.script.keys.events.small_sets;
        if self.size(set)? <= SMALL {
            if let Some(&known) = small_sets.borrow().get(set) {
                return Ok(known);
            }
            let events = self.listed_events(set)?;
            let listed = self.store().listed_set(events);
            small_sets.borrow_mut().insert(set.clone(), listed);
            return Ok(listed);
        }
        let (position, _) = self.script.keys.events.described.borrow_mut().insert_full(set.clone());
        Ok(self.store().described_set(Description(position as u32)))
    }

    pub fn evaluate_events(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<EventSet> {
        self.event_set(&self.evaluate_set(expr, scope)?).at(expr.span)
    }

    /// The relation of the renaming `expr`, unless it has no pairs.
    pub(super) fn renaming(&self, expr: &Expr, written: &Pairs, scope: &Scope) -> Result<Option<Relation>> {
        let free = || {
            let parts = in_pairs(written);
            let is_used = |symbol: &_| parts.iter().any(|part| part.facts.free.contains(symbol));
            expr.facts.free.iter().copied().filter(is_used).collect_vec()
        };
        self.script.keys.events.renamings.get_or_make(self, (expr.facts.id, free), scope, || {
            let pairs = self.event_pairs(written, scope)?;
            let count = pairs.len();
            Ok(((count > 0).then(|| self.store().relation(pairs)), count))
        })
    }

    /// The pairs of a renaming or a link. A pair of incomplete events stands for every way of completing both alike.
    fn event_pairs(&self, written: &Pairs, scope: &Scope) -> Result<Vec<(Event, Event)>> {
        let mut pairs = Vec::new();
        self.for_each_binding(&written.statements, scope, |scope| {
            for (left, right) in &written.pairs {
                let (from, to) = (self.evaluate(left, scope)?, self.evaluate(right, scope)?);
                if let Some(whole) = self.known_event(&from) {
                    pairs.push((whole, self.event(&to).at(right.span)?));
                    continue;
                }
                let completions = self.productions(from.atoms()).at(left.span)?;
                for whole in self.members(&completions).at(left.span)? {
                    let partner = Value::dotted(&[to.atoms(), &whole.atoms()[from.atoms().len()..]].concat());
                    pairs.push((self.event(whole).at(left.span)?, self.event(&partner).at(right.span)?));
                    self.fuel().spend(1)?;
                }
            }
            within_limit(pairs.len(), "the pairs of a renaming or a link")
        })?;
        Ok(pairs)
    }

    pub(super) fn links(&self, written: &Pairs, scope: &Scope) -> Result<Relation> {
        let pairs: Vec<(Event, Event)> = self.event_pairs(written, scope)?.into_iter().unique().collect();
        let (lefts, rights) = (pairs.iter().map(|pair| pair.0), pairs.iter().map(|pair| pair.1));
        if let Some(event) = lefts.duplicates().chain(rights.duplicates()).next() {
            return fault(format!("`{}` is linked to more than one event", self.store().event_text(event)));
        }
        Ok(self.store().relation(pairs))
    }
}
