//! Sets, kept as descriptions until something needs their members one by one.

use std::cell::{Cell, OnceCell};
use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::rc::Rc;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use super::{Integers, Memo, Parts, Value, digest_of};
use crate::cspm::names::Symbol;
use crate::source::deeper;

/// A list of up to this many members may get a table to search in. A longer one would hold up Ctrl-C.
const LONGEST_INDEXED: usize = 1 << 20;
/// A list of up to this many members is searched from one end, since telling values apart is quicker than ordering them.
const SHORT: usize = 8;

/// Sets are ordered and hashed by their shapes. That is equality of sets wherever they are normal.
#[derive(Clone)]
pub struct Set(Rc<Described>);

struct Described {
    shape: Shape,
    size: Memo<Size>,
    listed: OnceCell<Set>,
    digest: OnceCell<u32>,
    /// The positions of the members of a long list by their hashes, once it has been searched often enough to pay.
    positions: OnceCell<Box<HashTable<u32>>>,
    searches: Cell<u32>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Shape {
    /// Normal values, in order and without repeats.
    Listed(Parts),
    Integers(Integers),
    Characters,
    Processes,
    /// A declared type, with its name. It is looked into only when needed, since it may be recursive.
    Declared(Type, Rc<str>),
    /// The atoms of `prefix`, followed by one whole field from each set. There is at least one such set.
    Dotted {
        prefix: Parts,
        fields: Vec<Set>,
    },
    Tuples(Vec<Set>),
    Sequences(Set),
    Subsets(Set),
    Maps(Set, Set),
    Union(Vec<Set>),
    Intersection(Set, Set),
    Difference(Set, Set),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Type {
    Events,
    Datatype(Symbol),
    Subtype(Symbol),
}

/// An upper bound on the members of a set.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Size {
    AtMost(u64),
    Infinite,
}

impl Size {
    /// Applies `combine` to two finite sizes.
    pub fn with(self, other: Size, combine: impl FnOnce(u64, u64) -> u64) -> Size {
        match (self, other) {
            (Size::AtMost(a), Size::AtMost(b)) => Size::AtMost(combine(a, b)),
            _ => Size::Infinite,
        }
    }
}

impl Set {
    pub fn new(shape: Shape) -> Set {
        let (size, listed, digest, positions, searches) = Default::default();
        Set(Rc::new(Described { shape, size, listed, digest, positions, searches }))
    }

    /// The set of these normal values.
    pub fn of(members: impl IntoIterator<Item = Value>) -> Set {
        let mut members: Vec<Value> = members.into_iter().collect();
        members.sort();
        members.dedup();
        Set::ordered(members)
    }

    /// The set of normal values that are in order, without repeats.
    pub fn ordered(members: Vec<Value>) -> Set {
        Set::new(Shape::Listed(members.into()))
    }

    pub fn empty() -> Set {
        Set::of([])
    }

    /// The atoms of `prefix` followed by a member of each of `fields`. One of the two must not be empty.
    pub fn dotted(prefix: &[Value], fields: &[Set]) -> Set {
        match (prefix, fields) {
            (_, []) => Set::of([Value::dotted(prefix)]),
            ([], [field]) => field.clone(),
            _ => Set::new(Shape::Dotted { prefix: prefix.iter().cloned().collect(), fields: fields.to_vec() }),
        }
    }

    #[inline]
    pub fn shape(&self) -> &Shape {
        &self.0.shape
    }

    /// See [`Value::digest`].
    pub(super) fn digest(&self) -> u32 {
        match self.shape() {
            Shape::Listed(members) => members.summary().digest,
            shape => *self.0.digest.get_or_init(|| deeper(|| FxBuildHasher.hash_one(shape)) as u32),
        }
    }

    #[inline]
    pub fn size(&self) -> &Memo<Size> {
        &self.0.size
    }

    /// The same set in the shape [`Shape::Listed`], if it has been listed.
    #[inline]
    pub fn listed(&self) -> Option<&Set> {
        if let Shape::Listed(_) = self.shape() { Some(self) } else { self.0.listed.get() }
    }

    pub fn remember_listed(&self, listed: Set) -> &Set {
        self.0.listed.get_or_init(|| listed)
    }

    /// The members, if they have been listed.
    #[inline]
    pub fn known_members(&self) -> Option<&[Value]> {
        if let Shape::Listed(members) = self.listed()?.shape() { Some(members) } else { None }
    }

    /// Whether a normal value is a member, if it is [listed](Shape::Listed).
    #[inline]
    pub fn lists(&self, value: &Value) -> Option<bool> {
        self.search(|| value.digest(), |member| member == value, |member| member.cmp(value))
    }

    /// Likewise for the value with these atoms.
    pub fn lists_atoms(&self, atoms: &[Value]) -> Option<bool> {
        self.search(|| digest_of(atoms), |member| member.atoms() == atoms, |member| member.atoms().cmp(atoms))
    }

    #[inline]
    fn search(
        &self,
        digest: impl FnOnce() -> u32,
        is_sought: impl Fn(&Value) -> bool,
        compare: impl Fn(&Value) -> Ordering,
    ) -> Option<bool> {
        let Shape::Listed(members) = self.shape() else { return None };
        let members = &members[..];
        if members.len() <= SHORT {
            return Some(members.iter().any(is_sought));
        }
        Some(match self.0.positions.get().map(Box::as_ref).or_else(|| self.count_search(members)) {
            Some(positions) => {
                positions.find(FxBuildHasher.hash_one(digest()), |&at| is_sought(&members[at as usize])).is_some()
            }
            None => members.binary_search_by(compare).is_ok(),
        })
    }

    /// Makes the table of positions, once that pays.
    fn count_search(&self, members: &[Value]) -> Option<&HashTable<u32>> {
        self.0.searches.update(|searches| searches.saturating_add(1));
        if members.len() > LONGEST_INDEXED || self.0.searches.get() as usize <= SHORT + members.len() / 16 {
            return None;
        }
        let hash = |&position: &u32| FxBuildHasher.hash_one(members[position as usize].digest());
        let mut positions = HashTable::with_capacity(members.len());
        (0..members.len() as u32).for_each(|position| _ = positions.insert_unique(hash(&position), position, hash));
        Some(self.0.positions.get_or_init(|| Box::new(positions)))
    }

    /// The set as runs of numbers, if it is a set of integers.
    pub fn integers(&self) -> Option<Integers> {
        let number = |member: &Value| if let Value::Int(number) = member { Some(*number) } else { None };
        match self.shape() {
            Shape::Integers(integers) => Some(integers.clone()),
            Shape::Listed(members) => members.iter().map(number).collect::<Option<Vec<_>>>().map(Integers::of),
            _ => None,
        }
    }
}

impl From<Integers> for Set {
    fn from(integers: Integers) -> Set {
        Set::new(Shape::Integers(integers))
    }
}

impl Ord for Set {
    fn cmp(&self, other: &Set) -> Ordering {
        match (self.shape(), other.shape()) {
            _ if Rc::ptr_eq(&self.0, &other.0) => Ordering::Equal,
            (Shape::Listed(a), Shape::Listed(b)) => a.cmp(b),
            (a, b) => deeper(|| a.cmp(b)),
        }
    }
}

impl PartialOrd for Set {
    fn partial_cmp(&self, other: &Set) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Set {
    #[inline]
    fn eq(&self, other: &Set) -> bool {
        match (self.shape(), other.shape()) {
            _ if Rc::ptr_eq(&self.0, &other.0) => true,
            (Shape::Listed(a), Shape::Listed(b)) => a == b,
            _ => self.cmp(other).is_eq(),
        }
    }
}

impl Eq for Set {}

impl Hash for Set {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.digest());
    }
}

impl Drop for Described {
    fn drop(&mut self) {
        if !matches!(self.shape, Shape::Listed(_)) {
            let shape = std::mem::replace(&mut self.shape, Shape::Characters);
            deeper(|| drop(shape));
        }
    }
}
