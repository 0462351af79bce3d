//! The external functions on relations, which are sets of pairs.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::Evaluator;
use crate::cspm::value::{Code, Map, Set, Value};
use crate::source::Result;

impl Evaluator<'_> {
    /// In order of their first parts.
    pub(super) fn related<'v>(&self, relation: &'v Value) -> Result<Vec<(&'v Value, &'v Value)>> {
        let pairs = self.members(self.set(relation)?)?;
        self.fuel().spend(pairs.len())?;
        pairs.iter().map(|pair| self.pair(pair)).collect()
    }

    pub(super) fn transpose(&self, relation: &Value) -> Result<Value> {
        let pairs = self.related(relation)?.into_iter().map(|(a, b)| Value::pair(b.clone(), a.clone()));
        Ok(Value::Set(Set::of(pairs)))
    }

    /// The function from each value to the set of those that it is related to.
    pub(super) fn relational_image(&self, relation: &Value) -> Result<Value> {
        let pairs = self.related(relation)?;
        let images = pairs
            .chunk_by(|a, b| a.0 == b.0)
            .map(|pairs| (pairs[0].0.clone(), Value::Set(Set::of(pairs.iter().map(|&(_, image)| image.clone())))));
        Ok(Value::function(Code::Image(Map::of(images))))
    }

    /// Picks a representative for the members of `set` that the relation joins, in any direction and by any number of
    /// steps, and pairs it with each of the others: `(representative, member)`.
    pub(super) fn representatives(&self, relation: &Value, set: &Set) -> Result<Value> {
        let mut values = IndexSet::<&Value, FxBuildHasher>::default();
        let mut classes = Classes(Vec::new());
        for (a, b) in self.related(relation)? {
            let (a, b) = (values.insert_full(a).0, values.insert_full(b).0);
            classes.0.extend(classes.0.len()..values.len());
            let (a, b) = (classes.find(a), classes.find(b));
            classes.0[a] = b;
        }
        let mut members = Vec::new();
        for (position, &value) in values.iter().enumerate() {
            if self.has(set, value)? {
                members.push((classes.find(position), value));
            }
        }
        members.sort();
        let pairs = members
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|class| class[1..].iter().map(|&(_, member)| Value::pair(class[0].1.clone(), member.clone())));
        Ok(Value::Set(Set::of(pairs)))
    }
}

/// A union-find forest: the parent of each element.
struct Classes(Vec<usize>);

impl Classes {
    fn find(&mut self, mut element: usize) -> usize {
        while self.0[element] != element {
            self.0[element] = self.0[self.0[element]];
            element = self.0[element];
        }
        element
    }
}
