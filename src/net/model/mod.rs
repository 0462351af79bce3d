//! The one net model. ECATNets, PNML files and Ada programs are all read into a [`Net`].

mod expr;
mod operator;
mod pattern;
mod sort;
mod transition;
mod value;

use std::hash::Hash;
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub use expr::{Bindings, Expr, Fault, Var};
pub use operator::{Binary, Unary};
pub use pattern::Pattern;
pub use sort::Sort;
pub use transition::{
    Condition, Destroyed, Goal, Input, InputCondition, Label, Output, Requirement, Table, Transition,
};
pub use value::Value;

use crate::source::Span;

/// An index into [`Net::places`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PlaceId(pub u32);

impl PlaceId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Some copies of one token: a member of a multiset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Copies<T> {
    pub count: u32,
    pub token: T,
}

impl<T> Copies<T> {
    pub fn one(token: T) -> Copies<T> {
        Copies { count: 1, token }
    }
}

#[derive(Clone, Debug)]
pub struct Place {
    /// Unique in its net, and kept by reductions.
    pub name: String,
    pub capacity: Option<Capacity>,
    pub initial: Vec<Copies<Value>>,
    pub span: Option<Span>,
    /// What a token here says about a task, if the place is a point in its code.
    pub activity: Option<Activity>,
    /// The thread of a program in whose code it is a point. The points of one thread have one token between them.
    pub thread: Option<u32>,
    /// Whether it always has one token, which is the value of a program's variable.
    pub is_variable: bool,
    /// What such a variable may hold.
    pub sort: Sort,
}

/// The most that a place may hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Capacity {
    /// So many tokens, of any kind.
    Tokens(u32),
    /// These tokens, and no others.
    Multiset(Vec<Copies<Value>>),
}

impl Capacity {
    pub fn admits(&self, tokens: &[Copies<Value>]) -> bool {
        match self {
            Capacity::Tokens(most) => tally(tokens).values().sum::<u64>() <= u64::from(*most),
            Capacity::Multiset(most) => includes(&tally(most), &tally(tokens)),
        }
    }
}

/// How many there are of each token, in the order in which they first occur.
pub type Tally<'a, T = Value> = IndexMap<&'a T, u64, FxBuildHasher>;

pub fn tally<T: Hash + Eq>(tokens: &[Copies<T>]) -> Tally<'_, T> {
    let mut counts = Tally::default();
    for copies in tokens.iter().filter(|copies| copies.count > 0) {
        *counts.entry(&copies.token).or_default() += u64::from(copies.count);
    }
    counts
}

pub fn includes<T: Hash + Eq>(larger: &Tally<T>, smaller: &Tally<T>) -> bool {
    smaller.iter().all(|(token, count)| larger.get(token) >= Some(count))
}

#[derive(Clone, Debug)]
pub struct Activity {
    pub actor: Name,
    /// "waits at `Buffer.Write`"
    pub doing: String,
}

impl Place {
    /// An empty place without a capacity.
    pub fn new(name: impl Into<String>) -> Place {
        Place {
            name: name.into(),
            capacity: None,
            initial: Vec::new(),
            span: None,
            activity: None,
            thread: None,
            is_variable: false,
            sort: Sort::Any,
        }
    }
}

/// A named property of markings, such as a task being inside an operation.
#[derive(Clone, Debug)]
pub struct Region {
    /// As it is typed in a formula or a search, such as `inside(Producer,Buffer)`. Case and spaces do not matter.
    pub name: String,
    /// It holds when one of these places has a token that matches the pattern beside it.
    pub marks: Vec<(PlaceId, Pattern)>,
}

#[derive(Clone, Debug, Default)]
pub struct Net {
    pub name: String,
    pub places: Vec<Place>,
    pub transitions: Vec<Transition>,
    pub regions: Vec<Region>,
    /// Whether only finitely many tokens can turn up, as in a symmetric net, so that it is worth any effort to unfold.
    pub has_finite_sorts: bool,
    /// Whether it is a program in which no firing can fail. Such a program terminates only when nothing else can fire.
    pub is_faultless: bool,
}

impl Net {
    pub fn new(name: impl Into<String>) -> Net {
        Net { name: name.into(), ..Net::default() }
    }

    pub fn add_place(&mut self, place: Place) -> PlaceId {
        self.places.push(place);
        PlaceId(self.places.len() as u32 - 1)
    }

    pub fn place(&self, id: PlaceId) -> &Place {
        &self.places[id.index()]
    }

    pub fn is_program(&self) -> bool {
        self.places.iter().any(|place| place.thread.is_some())
    }

    pub fn place_ids(&self) -> impl Iterator<Item = PlaceId> + use<> {
        (0..self.places.len() as u32).map(PlaceId)
    }

    /// Drops the other places, with their arcs, and renumbers the rest.
    pub fn retain_places(&mut self, mut keep: impl FnMut(PlaceId) -> bool) {
        let old = std::mem::take(&mut self.places);
        let renumbered: Vec<_> =
            (0..).zip(old).map(|(id, place)| keep(PlaceId(id)).then(|| self.add_place(place))).collect();
        let renumber = |place: &mut PlaceId| renumbered[place.index()].map(|new| *place = new).is_some();
        for transition in &mut self.transitions {
            transition.inputs.retain_mut(|input| renumber(&mut input.place));
            transition.outputs.retain_mut(|output| renumber(&mut output.place));
        }
        for region in &mut self.regions {
            region.marks.retain_mut(|(place, _)| renumber(place));
        }
    }
}

/// The name of an atom, a structure or a variable.
pub type Name = Rc<str>;
