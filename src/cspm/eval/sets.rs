//! Membership and the algebra of sets. Small results are listed; large and infinite ones stay descriptions.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Evaluator;
use super::fuel::{MAX_ELEMENTS, within_limit};
use crate::cspm::value::{Integers, Set, Shape, Size, Type, Value, ordered};
use crate::source::{Error, Result, deeper};

/// A described set of up to this many members is listed as soon as that would simplify a result.
pub(super) const SMALL: Size = Size::AtMost(256);
/// Up to this many listed sets are merged, and not sorted afresh.
const FEW_SETS: usize = 16;
const MEMBERS_OF_SET: &str = "the members of a set";

impl Evaluator<'_> {
    /// Whether the set has a normal value.
    #[inline]
    pub(super) fn has(&self, set: &Set, value: &Value) -> Result<bool> {
        set.lists(value).map_or_else(|| self.contains(set, value.atoms()), Ok)
    }

    /// Likewise for the value with these atoms.
    pub(super) fn contains(&self, set: &Set, atoms: &[Value]) -> Result<bool> {
        if let (Shape::Integers(integers), [Value::Int(number)]) = (set.shape(), atoms) {
            return Ok(integers.contains(*number));
        }
        if let Some(is_listed) = set.lists_atoms(atoms) {
            return Ok(is_listed);
        }
        self.fuel().spend(1)?;
        deeper(|| match (set.shape(), atoms) {
            (Shape::Characters, [Value::Char(_)]) | (Shape::Processes, [Value::Process(_)]) => Ok(true),
            (Shape::Declared(subtype @ Type::Subtype(_), _), _) => self.contains(self.expansion(*subtype)?, atoms),
            // The fields were checked when the value was made.
            (Shape::Declared(declared, _), [Value::Constructor(head), ..]) => {
                Ok(head.yields == *declared && self.field_length(atoms)?.is_none_or(|length| length == atoms.len()))
            }
            (Shape::Dotted { prefix, fields }, _) => {
                let Some(mut rest) = atoms.strip_prefix(&prefix[..]) else { return Ok(false) };
                for field in fields {
                    match self.field_length(rest)?.and_then(|length| rest.split_off(..length)) {
                        Some(own) if self.contains(field, own)? => {}
                        _ => return Ok(false),
                    }
                }
                Ok(rest.is_empty())
            }
            (Shape::Tuples(sets), [Value::Tuple(parts)]) => self.all_in(sets.iter().zip(parts.iter())),
            (Shape::Sequences(set), [sequence @ (Value::Nil | Value::Cons(_))]) => {
                self.all_in(sequence.known_elements().map(|element| (set, element)))
            }
            (Shape::Subsets(whole), [Value::Set(part)]) => self.is_subset(part, whole),
            (Shape::Maps(keys, values), [Value::Map(map)]) => {
                self.all_in(map.entries().iter().flat_map(|[key, value]| [(keys, key), (values, value)]))
            }
            (Shape::Union(parts), _) => {
                parts.iter().map(|part| self.contains(part, atoms)).process_results(|mut found| found.contains(&true))
            }
            (Shape::Intersection(a, b), _) => Ok(self.contains(a, atoms)? && self.contains(b, atoms)?),
            (Shape::Difference(a, b), _) => Ok(self.contains(a, atoms)? && !self.contains(b, atoms)?),
            _ => Ok(false),
        })
    }

    fn all_in<'v>(&self, wanted: impl Iterator<Item = (&'v Set, &'v Value)>) -> Result<bool> {
        for (set, value) in wanted {
            if !self.has(set, value)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(super) fn is_subset(&self, part: &Set, whole: &Set) -> Result<bool> {
        if let (Shape::Listed(members), Shape::Listed(_)) = (part.shape(), whole.shape()) {
            return self.all_in(members.iter().map(|member| (whole, member)));
        }
        if let Some((part, whole)) = self.as_ranges(part, whole)? {
            return Ok(part.intersection(&whole) == part);
        }
        if !self.can_list(part)? {
            return Ok(self.stray(part, whole)?.is_none());
        }
        self.all_in(self.members(part)?.iter().map(|member| (whole, member)))
    }

    pub(super) fn same_members(&self, a: &Set, b: &Set) -> Result<bool> {
        if let (Some(a), Some(b)) = (a.listed(), b.listed()) {
            return Ok(a == b);
        }
        if !self.can_list(a)? || !self.can_list(b)? {
            return Ok(self.distinguish(a, b)?.is_none());
        }
        let (smaller, larger) = if self.size(a)? <= self.size(b)? { (a, b) } else { (b, a) };
        Ok(self.is_subset(smaller, larger)? && self.is_subset(larger, smaller)?)
    }

    /// The set of these normal values, however many they are.
    pub(super) fn set_of(&self, mut members: Vec<Value>) -> Result<Set> {
        self.put_in_order(&mut members)?;
        Ok(self.ordered_set(members))
    }

    /// As [`Set::ordered`].
    pub(super) fn ordered_set(&self, members: Vec<Value>) -> Set {
        if members.is_empty() { self.script.empty_set.clone() } else { Set::ordered(members) }
    }

    /// Sorts and drops repeats. A long list is merged from ever longer runs, with a look at the budget after each.
    pub(super) fn put_in_order(&self, members: &mut Vec<Value>) -> Result<()> {
        members.dedup();
        if members.len() > 64 && members[0].weight().max(members[members.len() - 1].weight()) > 4 {
            self.script.budget.proceed()?;
            if !members.is_sorted_by(|one, next| one < next) {
                *members = ordered(members, &self.script.budget)?;
            }
            return within_limit(members.len(), MEMBERS_OF_SET);
        }
        let mut run = 1 << 14;
        while run < members.len() {
            for chunk in members.chunks_mut(run) {
                self.script.budget.reserve(size_of_val(chunk))?;
                chunk.sort();
            }
            run *= 2;
        }
        members.sort();
        members.dedup();
        within_limit(members.len(), MEMBERS_OF_SET)
    }

    #[inline]
    pub(super) fn is_small(&self, set: &Set) -> Result<bool> {
        Ok(set.listed().is_some() || self.size(set)? <= SMALL)
    }

    /// Both sets as runs of numbers, if they are sets of integers and are not both small.
    fn as_ranges(&self, a: &Set, b: &Set) -> Result<Option<(Integers, Integers)>> {
        let is_long_range =
            |set: &Set| Ok::<_, Error>(matches!(set.shape(), Shape::Integers(_)) && self.size(set)? > SMALL);
        Ok(if is_long_range(a)? || is_long_range(b)? { a.integers().zip(b.integers()) } else { None })
    }

    pub(super) fn union_of_two(&self, a: &Set, b: &Set) -> Result<Set> {
        let (Shape::Listed(own), Shape::Listed(others)) = (a.shape(), b.shape()) else {
            return self.union([a.clone(), b.clone()]);
        };
        let ((larger, more), fewer) = if own.len() >= others.len() { ((a, own), others) } else { ((b, others), own) };
        if fewer.is_empty() {
            return Ok(larger.clone());
        }
        self.fuel().spend(own.len() + others.len())?;
        let members = merge(more, fewer);
        within_limit(members.len(), MEMBERS_OF_SET)?;
        Ok(if members.len() == more.len() { larger.clone() } else { Set::ordered(members) })
    }

    pub(super) fn union(&self, sets: impl IntoIterator<Item = Set>) -> Result<Set> {
        let sets: Vec<Set> = sets.into_iter().filter(|set| !set.known_members().is_some_and(<[_]>::is_empty)).collect();
        if let [only] = &sets[..] {
            return Ok(only.clone());
        }
        if sets.len() <= FEW_SETS && sets.iter().all(|set| matches!(set.shape(), Shape::Listed(_))) {
            // The largest is then copied only once.
            let mut sets = sets.iter().sorted_by_key(|set| set.known_members().map(<[_]>::len));
            return sets.try_fold(self.script.empty_set.clone(), |all, set| self.union_of_two(&all, set));
        }
        let (mut listed, mut described) = (Vec::new(), Vec::new());
        for set in &sets {
            let parts = if let Shape::Union(parts) = set.shape() { parts } else { std::slice::from_ref(set) };
            for part in parts {
                if self.is_small(part)? {
                    listed.extend_from_slice(self.members(part)?);
                } else {
                    described.push(part.clone());
                }
            }
            if listed.len() > 2 * MAX_ELEMENTS {
                self.put_in_order(&mut listed)?;
            }
        }
        self.fuel().spend(listed.len())?;
        if described.is_empty() || !listed.is_empty() {
            described.push(self.set_of(listed)?);
        }
        described.sort();
        described.dedup();
        if let [only] = &described[..] {
            return Ok(only.clone());
        }
        Ok(match described.iter().map(Set::integers).collect::<Option<Vec<_>>>() {
            Some(ranges) => Integers::union(ranges).into(),
            None => Set::new(Shape::Union(described)),
        })
    }

    /// What [`Evaluator::select`] chooses, as a set.
    fn subset(&self, set: &Set, other: &Set, inside: bool) -> Result<Set> {
        let (whole, chosen) = (self.listed(set)?, self.select(set, other, inside)?);
        Ok(if chosen.len() == self.members(whole)?.len() { whole.clone() } else { self.ordered_set(chosen) })
    }

    pub(super) fn intersection(&self, a: &Set, b: &Set) -> Result<Set> {
        let (a, b) = if self.size(a)? <= self.size(b)? { (a, b) } else { (b, a) };
        if self.is_small(a)? {
            return self.subset(a, b, true);
        }
        Ok(match self.as_ranges(a, b)? {
            Some((a, b)) => a.intersection(&b).into(),
            None if self.is_small(b)? => self.subset(b, a, true)?,
            None if a == b => a.clone(),
            None => Set::new(Shape::Intersection(a.clone(), b.clone())),
        })
    }

    pub(super) fn difference(&self, a: &Set, b: &Set) -> Result<Set> {
        if self.is_small(a)? {
            return self.subset(a, b, false);
        }
        if let Some((a, b)) = self.as_ranges(a, b)? {
            return Ok(a.intersection(&b.complement()).into());
        }
        Ok(match a.shape() {
            _ if a == b => Set::empty(),
            // Taking members away one at a time must not make ever longer descriptions.
            Shape::Difference(whole, gone) => {
                Set::new(Shape::Difference(whole.clone(), self.union([gone.clone(), b.clone()])?))
            }
            _ => Set::new(Shape::Difference(a.clone(), b.clone())),
        })
    }
}

/// The members of two ordered lists, in order. Each of the second is sought in ever longer strides through the first, so
/// a few are added to many with few comparisons.
fn merge(mut many: &[Value], few: &[Value]) -> Vec<Value> {
    let mut merged = Vec::with_capacity(many.len() + few.len());
    for next in few {
        let (mut passed, mut stride) = (0, 1);
        let place = loop {
            let probe = passed + stride - 1;
            match many.get(probe).map(|member| member.cmp(next)) {
                Some(Ordering::Less) => (passed, stride) = (probe + 1, 2 * stride),
                Some(Ordering::Equal) => break Ok(probe),
                _ => {
                    let found = many[passed..probe.min(many.len())].binary_search(next);
                    break found.map(|at| passed + at).map_err(|at| passed + at);
                }
            }
        };
        let (before, after) = many.split_at(place.map_or_else(|absent| absent, |present| present + 1));
        merged.extend_from_slice(before);
        merged.extend(place.is_err().then(|| next.clone()));
        many = after;
    }
    merged.extend_from_slice(many);
    merged
}
