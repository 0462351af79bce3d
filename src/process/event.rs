//! Events, and the sets, relations and orders over them that operators carry. The store interns them all.

use std::rc::Rc;

/// An event, identified by its printed text. Ids are dense, so they can index a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Event(pub(super) u32);

impl Event {
    /// An internal step.
    pub const TAU: Event = Event(0);
    /// Successful termination.
    pub const TICK: Event = Event(1);

    /// Neither τ nor ✓, which belong to no set and are never renamed.
    #[inline]
    pub fn is_ordinary(self) -> bool {
        self > Event::TICK
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The event whose [index](Event::index) this is.
    #[inline]
    pub(crate) fn numbered(index: u32) -> Event {
        Event(index)
    }

    /// An edge as one number, which sorts as the pair does, and faster.
    #[inline]
    pub(crate) fn packed_with(self, target: u32) -> u64 {
        u64::from(self.0) << u32::BITS | u64::from(target)
    }

    /// One bit, which many events share. A few of them together rule out most others at a glance.
    #[inline(always)]
    pub(crate) fn sketch(self) -> u64 {
        1 << (self.0 % u64::BITS)
    }

    #[inline]
    pub(crate) fn sketch_all(events: &[Event]) -> u64 {
        events.iter().fold(0, |all, event| all | event.sketch())
    }

    const FIRST_PRIVATE: u32 = 1 << 31;

    /// An event of the engine's own, which is in no store and is never seen outside a compiled network.
    pub(crate) fn private(number: usize) -> Event {
        Event(Event::FIRST_PRIVATE + number as u32)
    }

    pub(crate) fn private_number(self) -> Option<usize> {
        self.0.checked_sub(Event::FIRST_PRIVATE).map(|number| number as usize)
    }
}

/// Whether the text of an event is `named`, or is that of an event on the channel of that name.
pub fn covers(named: &str, event: &str) -> bool {
    event.strip_prefix(named).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// A set of ordinary events. Ask [`Semantics::contains`](super::Semantics::contains) what is in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EventSet(pub(super) u32);

impl EventSet {
    pub const EMPTY: EventSet = EventSet(0);
}

/// A front end's own key for a set that it does not list, such as "every `pick(_, _)`".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Description(pub u32);

/// How an [`EventSet`] is given.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Members {
    /// Sorted, without repeats.
    Listed(Rc<[Event]>),
    Described(Description),
    /// Sorted, without repeats, and none is itself a union; so hiding the same sets again makes no new one.
    Union(Rc<[EventSet]>),
    /// Every ordinary event outside the set.
    Complement(EventSet),
}

/// One alphabet for each operand of a parallel composition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alphabets(pub(super) u32);

/// A finite set of pairs of ordinary events, for renaming and linking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Relation(pub(super) u32);

/// The events of `lower` cannot happen while τ, ✓ or any event of `higher` can.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priority {
    pub lower: EventSet,
    pub higher: EventSet,
}

/// A list of [`Priority`] rules that all apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Priorities(pub(super) u32);
