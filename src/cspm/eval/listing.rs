//! How large a set is, and its members one by one.

use itertools::Itertools;

use super::fuel::MAX_ELEMENTS;
use super::{Evaluator, fault};
use crate::cspm::value::{Map, Set, Shape, Size, Value};
use crate::process::Process;
use crate::source::{Diagnostic, Limit, Result, deeper, with_commas};

const CHARACTERS: std::ops::RangeInclusive<char> = char::MIN..=char::MAX;
/// How deep a sample looks into recursive types.
const MAX_SAMPLE_DEPTH: usize = 12;

impl Evaluator<'_> {
    /// A bound on the members. [`Evaluator::exact`] gives a set for which it is exact.
    #[inline]
    pub(super) fn size(&self, set: &Set) -> Result<Size> {
        if let Some(members) = set.known_members() {
            return Ok(Size::AtMost(members.len() as u64));
        }
        // A type that is met again on the way to its own size is recursive.
        Ok(set.size().force(|| self.size_of_shape(set.shape()))?.copied().unwrap_or(Size::Infinite))
    }

    fn size_of_shape(&self, shape: &Shape) -> Result<Size> {
        let power = |base: u64, exponent: u64| base.saturating_pow(exponent.try_into().unwrap_or(u32::MAX));
        let sizes = |sets: &[Set]| sets.iter().map(|set| self.size(set)).collect::<Result<Vec<Size>>>();
        Ok(match shape {
            Shape::Listed(members) => Size::AtMost(members.len() as u64),
            Shape::Integers(integers) => {
                integers.count().map_or(Size::Infinite, |count| Size::AtMost(count.try_into().unwrap_or(u64::MAX)))
            }
            Shape::Characters => Size::AtMost(CHARACTERS.count() as u64),
            Shape::Processes => Size::Infinite,
            Shape::Declared(declared, _) if self.is_being_declared(*declared) => Size::Infinite,
            Shape::Declared(declared, _) => self.size(self.expansion(*declared)?)?,
            Shape::Dotted { fields: parts, .. } | Shape::Tuples(parts) => match sizes(parts)? {
                sizes if sizes.contains(&Size::AtMost(0)) => Size::AtMost(0),
                sizes => sizes.into_iter().fold(Size::AtMost(1), |all, one| all.with(one, u64::saturating_mul)),
            },
            Shape::Sequences(elements) if self.is_empty(elements)? => Size::AtMost(1),
            Shape::Sequences(_) => Size::Infinite,
            Shape::Subsets(members) => Size::AtMost(2).with(self.size(members)?, power),
            Shape::Maps(keys, values) => {
                self.size(values)?.with(self.size(keys)?, |values, keys| power(values.saturating_add(1), keys))
            }
            Shape::Union(parts) => {
                sizes(parts)?.into_iter().fold(Size::AtMost(0), |all, one| all.with(one, u64::saturating_add))
            }
            Shape::Intersection(a, b) => self.size(a)?.min(self.size(b)?),
            Shape::Difference(a, _) => self.size(a)?,
        })
    }

    pub(super) fn can_list(&self, set: &Set) -> Result<bool> {
        Ok(set.listed().is_some() || self.size(set)? <= Size::AtMost(MAX_ELEMENTS as u64))
    }

    /// In order.
    #[inline]
    pub(super) fn members<'s>(&self, set: &'s Set) -> Result<&'s [Value]> {
        Ok(self.listed(set)?.known_members().unwrap_or_default())
    }

    #[inline]
    pub(super) fn listed<'s>(&self, set: &'s Set) -> Result<&'s Set> {
        set.listed().map_or_else(|| self.list(set), Ok)
    }

    fn list<'s>(&self, set: &'s Set) -> Result<&'s Set> {
        let exact = if self.can_list(set)? { set.clone() } else { self.exact(set)? };
        let needed = || format!("the members of {} are needed one by one", self.quote_set(set));
        let advice = "use a smaller set, such as `{0..3}` in place of `Int`";
        match self.size(&exact)? {
            Size::AtMost(0) => Ok(set.remember_listed(Set::empty())),
            Size::AtMost(most) if most <= MAX_ELEMENTS as u64 => {
                self.fuel().spend(most as usize)?;
                let members =
                    deeper(|| self.enumerate(exact.shape(), usize::MAX, &|part, _| self.listed(part).cloned()))?;
                Ok(set.remember_listed(self.set_of(members)?))
            }
            Size::AtMost(_) => {
                let reason = format!("{}, and they pass the limit of {}", needed(), with_commas(MAX_ELEMENTS));
                Err(Limit::new(reason).advise(advice).into())
            }
            Size::Infinite => Err(Diagnostic::error(format!("{}, but it is infinite", needed())).help(advice).into()),
        }
    }

    /// Up to `most` members of a set of any size. There may be fewer even if the set has more.
    pub(super) fn sample(&self, set: &Set, most: usize) -> Result<Set> {
        for depth in 1..MAX_SAMPLE_DEPTH {
            let sample = self.sample_within(set, most, depth)?;
            if self.size(&sample)? >= self.size(set)?.min(Size::AtMost(most as u64)) {
                return Ok(sample);
            }
        }
        self.sample_within(set, most, MAX_SAMPLE_DEPTH)
    }

    fn sample_within(&self, set: &Set, most: usize, depth: usize) -> Result<Set> {
        self.fuel().spend(1)?;
        let Some(depth) = depth.checked_sub(usize::from(matches!(set.shape(), Shape::Declared(..)))) else {
            return Ok(Set::empty());
        };
        self.set_of(deeper(|| self.enumerate(set.shape(), most, &|part, most| self.sample_within(part, most, depth)))?)
    }

    /// Up to `most` members of a set, made from as many as `list` gives of the sets that it is described by.
    fn enumerate(&self, shape: &Shape, most: usize, list: &dyn Fn(&Set, usize) -> Result<Set>) -> Result<Vec<Value>> {
        fn members(listed: &Set) -> &[Value] {
            listed.known_members().unwrap_or_default()
        }
        let each = |sets: &[Set]| sets.iter().map(|set| list(set, most)).collect::<Result<Vec<Set>>>();
        let take = |values: &mut dyn Iterator<Item = Value>| {
            values.take(most).map(|value| self.script.budget.proceed().map(|()| value)).collect()
        };
        match shape {
            Shape::Listed(members) => take(&mut members.iter().cloned()),
            Shape::Integers(integers) => take(&mut integers.members().map(Value::Int)),
            Shape::Characters => take(&mut CHARACTERS.map(Value::Char)),
            Shape::Processes => take(&mut [Value::Process(Process::STOP)].into_iter()),
            Shape::Declared(declared, _) => Ok(members(&list(self.expansion(*declared)?, most)?).to_vec()),
            Shape::Dotted { prefix, fields } => {
                let atoms =
                    |row: Vec<&Value>| prefix.iter().chain(row.into_iter().flat_map(Value::atoms)).cloned().collect();
                take(&mut each(fields)?.iter().map(members).multi_cartesian_product().map(atoms).map(Value::Dot))
            }
            Shape::Tuples(parts) => {
                let tuple = |row: Vec<&Value>| Value::Tuple(row.into_iter().cloned().collect());
                take(&mut each(parts)?.iter().map(members).multi_cartesian_product().map(tuple))
            }
            Shape::Sequences(elements) => {
                let elements = list(elements, most)?;
                let mut elements = members(&elements).iter().cycle();
                let longer = |rest: &Value| Some(Value::cons(elements.next()?.clone(), rest.clone()));
                take(&mut std::iter::successors(Some(Value::Nil), longer))
            }
            Shape::Subsets(whole) => {
                take(&mut members(&list(whole, most)?).iter().cloned().powerset().map(Set::ordered).map(Value::Set))
            }
            Shape::Maps(keys, values) => {
                let (keys, values) = (list(keys, most)?, list(values, most)?);
                let choices = members(&keys).iter().map(|key| {
                    members(&values).iter().map(|value| Some((key.clone(), value.clone()))).chain([None]).collect_vec()
                });
                let map = |entries: Vec<_>| Value::Map(Map::of(entries.into_iter().flatten()));
                take(&mut choices.multi_cartesian_product().map(map))
            }
            Shape::Union(parts) => take(&mut each(parts)?.iter().flat_map(members).cloned()),
            Shape::Intersection(a, b) if self.size(a)? <= self.size(b)? => self.select(&list(a, most)?, b, true),
            Shape::Intersection(a, b) => self.select(&list(b, most)?, a, true),
            Shape::Difference(a, b) => {
                let gone = b.known_members().map_or(0, <[Value]>::len);
                self.select(&list(a, most.saturating_add(gone))?, b, false)
            }
        }
    }

    /// The members of `set` that are, or are not, in `other`, in order.
    pub(super) fn select(&self, set: &Set, other: &Set, inside: bool) -> Result<Vec<Value>> {
        let members = self.members(set)?;
        self.fuel().spend(members.len())?;
        let mut chosen = Vec::new();
        for (position, member) in members.iter().enumerate() {
            if self.has(other, member)? == inside {
                chosen.reserve(if chosen.is_empty() { members.len() - position } else { 0 });
                chosen.push(member.clone());
            }
        }
        Ok(chosen)
    }

    pub(super) fn cardinality(&self, set: &Set) -> Result<i64> {
        let count = match (set.shape(), self.size(set)?) {
            (Shape::Listed(_) | Shape::Integers(_), Size::AtMost(count)) => count.try_into().ok(),
            (Shape::Dotted { fields: parts, .. } | Shape::Tuples(parts), Size::AtMost(1..)) => {
                let counts = parts.iter().map(|part| deeper(|| self.cardinality(part)));
                counts.process_results(|mut counts| counts.try_fold(1, i64::checked_mul))?
            }
            (Shape::Subsets(members), Size::AtMost(_)) => {
                deeper(|| self.cardinality(members))?.try_into().ok().and_then(|count| 2_i64.checked_pow(count))
            }
            _ => match self.size(&self.exact(set)?)? {
                Size::AtMost(count) => count.try_into().ok(),
                Size::Infinite => self.members(set)?.len().try_into().ok(),
            },
        };
        count.map_or_else(|| fault(format!("the size of {} does not fit in an integer", self.quote_set(set))), Ok)
    }

    pub(super) fn is_empty(&self, set: &Set) -> Result<bool> {
        let each = |sets: &[Set]| sets.iter().map(|set| deeper(|| self.is_empty(set))).collect::<Result<Vec<bool>>>();
        Ok(match set.shape() {
            Shape::Dotted { fields: parts, .. } | Shape::Tuples(parts) => each(parts)?.contains(&true),
            Shape::Union(parts) => !each(parts)?.contains(&false),
            // A type that is met again on the way to its own size is recursive.
            Shape::Declared(declared, _) if set.size().is_running() || self.is_being_declared(*declared) => false,
            Shape::Declared(declared, _) if self.size(set)? != Size::Infinite => {
                deeper(|| self.is_empty(self.expansion(*declared)?))?
            }
            Shape::Declared(..) | Shape::Intersection(..) | Shape::Difference(..) => {
                let has_member = !self.can_list(set)? && self.size(&self.sample(set, 1)?)? != Size::AtMost(0);
                !has_member && self.size(&self.exact(set)?)? == Size::AtMost(0)
            }
            Shape::Listed(_) | Shape::Integers(_) => self.size(set)? == Size::AtMost(0),
            Shape::Characters | Shape::Processes | Shape::Sequences(_) | Shape::Subsets(_) | Shape::Maps(..) => false,
        })
    }
}
