//! The transition rule of every kind of parallel composition.
//!
//! An operand's τ is its own. Its ✓ becomes τ, and once all have terminated the whole does ✓. An ordinary event needs
//! the operands that the [`Synchrony`] names, and any of their transitions on it may be combined.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::rules::Found;
use super::{Event, EventSet, Node, Process, Relation, Semantics, Steps, Synchrony, Transition};
use crate::source::Result;

/// One operand's share in a step: its position, and its own transition.
pub(super) type Share = (usize, Transition);

/// An operand with this many transitions, and many times more than a partner, is asked only about the partner's events.
const WIDE: usize = 256;

/// What a wide operand's transitions, by their indexes, need at its place in a composition. Those of which it is not the
/// first participant are left out.
#[derive(Debug)]
pub(super) struct Parts {
    place: (Synchrony, usize),
    alone: Vec<usize>,
    /// By the position of one partner, and the event that it must do.
    joint: FxHashMap<usize, FxHashMap<Event, Vec<usize>>>,
}

/// The operands after a step.
pub(super) fn advance(operands: &[Process], shares: &[Share]) -> Rc<[Process]> {
    let mut shares = shares.iter().peekable();
    let after = operands.iter().enumerate().map(|(position, &operand)| {
        shares.next_if(|share| share.0 == position).map_or(operand, |share| share.1.target)
    });
    after.collect()
}

impl Semantics {
    pub(super) fn parallel(&mut self, synchrony: Synchrony, operands: &[Process], found: &mut Found) -> Result<()> {
        if operands.iter().all(|&operand| operand == Process::TERMINATED) {
            found.push(Event::TICK, Process::TERMINATED);
            return Ok(());
        }
        let steps: Vec<_> = operands.iter().map(|&p| self.operand_steps(p, found)).collect::<Result<_>>()?;
        self.joint_steps(synchrony, &steps, &mut |semantics, event, shares| {
            found.push(event, semantics.store.add(Node::Parallel(synchrony, advance(operands, shares))));
        })
    }

    /// The steps of a composition whose operands have these, which are not τ and include each ✓ that they can come to.
    pub fn weak_parallel(&mut self, synchrony: Synchrony, operands: &[Process], steps: &[Rc<Steps>]) -> Result<Steps> {
        let mut transitions = Vec::new();
        self.joint_steps(synchrony, steps, &mut |semantics, event, shares| {
            if shares[0].1.event != Event::TICK {
                let target = semantics.store.add(Node::Parallel(synchrony, advance(operands, shares)));
                transitions.push(Transition { event, target });
            }
        })?;
        if operands.iter().zip(steps).all(|(&operand, own)| operand == Process::TERMINATED || own.offers(Event::TICK)) {
            transitions.push(Transition { event: Event::TICK, target: Process::TERMINATED });
        }
        Steps::new(transitions, steps.iter().find_map(|own| own.undefined), &self.budget)
    }

    /// Visits each step that operands with these steps can take, with the shares in it in order of position.
    pub(super) fn joint_steps(
        &mut self,
        synchrony: Synchrony,
        steps: &[Rc<Steps>],
        visit: &mut dyn FnMut(&mut Semantics, Event, &[Share]),
    ) -> Result<()> {
        let mut hindrance = 1;
        for (position, own) in steps.iter().enumerate() {
            let is_wide = own.transitions.len() >= WIDE
                && steps.iter().any(|it| 8 * it.transitions.len() < own.transitions.len());
            let likely = if is_wide { Some(self.likely_steps(synchrony, position, steps)?) } else { None };
            for &step in likely.as_deref().unwrap_or(&own.transitions) {
                self.budget.proceed()?;
                let (event, share) = (step.event, (position, step));
                // A joint step is found from its first participant, which gives the order of the specification.
                match synchrony {
                    _ if !event.is_ordinary() => visit(self, Event::TAU, &[share]),
                    Synchrony::Shared(set) if self.contains(set, event)? => {
                        if position > 0 {
                            continue;
                        }
                        // Neighbouring events are mostly held up by one operand, or by the next.
                        let mut others = (hindrance..steps.len()).chain(1..hindrance).filter(|_| steps.len() > 2);
                        match others.find(|&other| !steps[other].offers(event)) {
                            Some(other) => hindrance = other,
                            None => self.combine(share, 1..steps.len(), steps, visit)?,
                        }
                    }
                    Synchrony::Alphabetised(alphabets) => {
                        if let [first, others @ ..] = &*self.participants(alphabets, event)?
                            && *first as usize == position
                        {
                            self.combine(share, others.iter().map(|&other| other as usize), steps, visit)?;
                        }
                    }
                    Synchrony::Linked(links) if self.is_linked(links, position, event)? => {
                        if position == 0 {
                            let partners: Vec<_> = self.store.image(links, event).collect();
                            for other in partners.into_iter().flat_map(|partner| steps[1].on(partner)) {
                                self.budget.proceed()?;
                                visit(self, Event::TAU, &[share, (1, other)]);
                            }
                        }
                    }
                    Synchrony::Interleaved | Synchrony::Shared(_) | Synchrony::Linked(_) => {
                        visit(self, event, &[share])
                    }
                }
            }
        }
        Ok(())
    }

    /// In order, the transitions of a wide operand that may lead a step.
    fn likely_steps(&mut self, synchrony: Synchrony, position: usize, steps: &[Rc<Steps>]) -> Result<Vec<Transition>> {
        let parts = self.parts(synchrony, position, steps)?;
        let mut likely = parts.alone.clone();
        for (&partner, by_event) in &parts.joint {
            match &steps[partner].transitions {
                few if few.len() < by_event.len() => {
                    likely.extend(few.iter().filter_map(|it| by_event.get(&it.event)).flatten())
                }
                _ => likely.extend(by_event.values().flatten()),
            }
        }
        likely.sort_unstable();
        likely.dedup();
        Ok(likely.into_iter().map(|index| steps[position].transitions[index]).collect())
    }

    fn parts(&mut self, synchrony: Synchrony, position: usize, steps: &[Rc<Steps>]) -> Result<Rc<Parts>> {
        let (own, place) = (&steps[position], (synchrony, position));
        if let Some(known) = own.parts.borrow().iter().find(|known| known.place == place) {
            return Ok(known.clone());
        }
        let (mut alone, mut joint) = (Vec::new(), FxHashMap::<usize, FxHashMap<Event, Vec<usize>>>::default());
        for (index, &Transition { event, .. }) in own.transitions.iter().enumerate() {
            self.budget.proceed()?;
            let mut needs = |partner, event| joint.entry(partner).or_default().entry(event).or_default().push(index);
            match synchrony {
                Synchrony::Shared(set) if self.contains(set, event)? => {
                    if position == 0 {
                        needs(1, event);
                    }
                }
                Synchrony::Alphabetised(alphabets) if event.is_ordinary() => {
                    match *self.participants(alphabets, event)? {
                        [only] if only as usize == position => alone.push(index),
                        [first, second, ..] if first as usize == position => needs(second as usize, event),
                        _ => {}
                    }
                }
                Synchrony::Linked(links) if self.is_linked(links, position, event)? => {
                    self.store.image(links, event).filter(|_| position == 0).for_each(|partner| needs(1, partner));
                }
                _ => alone.push(index),
            }
        }
        let parts = Rc::new(Parts { place, alone, joint });
        own.parts.borrow_mut().push(parts.clone());
        Ok(parts)
    }

    /// Visits every way for all of `others` to join in the first share's event.
    fn combine(
        &mut self,
        first: Share,
        others: impl Iterator<Item = usize>,
        steps: &[Rc<Steps>],
        visit: &mut dyn FnMut(&mut Semantics, Event, &[Share]),
    ) -> Result<()> {
        let event = first.1.event;
        let mut shares = smallvec::SmallVec::<[Share; 4]>::from_elem(first, 1);
        let mut untried = smallvec::SmallVec::<[_; 3]>::new();
        for other in others {
            let mut options = steps[other].on(event);
            let Some(option) = options.next() else { return Ok(()) };
            shares.push((other, option));
            untried.push(options);
        }
        // An odometer over the options of the others.
        'combinations: loop {
            self.budget.proceed()?;
            visit(self, event, &shares);
            for (share, options) in shares[1..].iter_mut().zip(&mut untried).rev() {
                if let Some(option) = options.next() {
                    share.1 = option;
                    continue 'combinations;
                }
                *options = steps[share.0].on(event);
                share.1 = options.next().unwrap_or(share.1);
            }
            return Ok(());
        }
    }

    /// Whether an event of the left (0) or right (1) operand is in some link.
    pub fn is_linked(&mut self, links: Relation, position: usize, event: Event) -> Result<bool> {
        if position == 0 {
            return Ok(self.store.image(links, event).len() > 0);
        }
        let store = &mut self.store;
        let on_right: EventSet = *self.known.linked_on_right.entry(links).or_insert_with(|| {
            let pairs = store.pairs(links).clone();
            store.listed_set(pairs.iter().map(|pair| pair.1))
        });
        self.contains(on_right, event)
    }
}
