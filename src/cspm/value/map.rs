//! Finite maps over normal values.

use super::{Parts, Summary, Value};

/// Keys and values alternate, in the order of the keys.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Map(Parts);

impl Map {
    /// Where a key is repeated, its last value stands.
    pub fn of(entries: impl IntoIterator<Item = (Value, Value)>) -> Map {
        let mut entries: Vec<_> = entries.into_iter().collect();
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        let last_of_each = entries.chunk_by(|a, b| a.0 == b.0).filter_map(<[_]>::last);
        Map(last_of_each.flat_map(|(key, value)| [key.clone(), value.clone()]).collect())
    }

    #[inline]
    pub(super) fn summary(&self) -> Summary {
        self.0.summary()
    }

    pub fn entries(&self) -> &[[Value; 2]] {
        self.0.as_chunks().0
    }

    pub fn pairs(&self) -> impl DoubleEndedIterator<Item = (Value, Value)> {
        self.entries().iter().map(|[key, value]| (key.clone(), value.clone()))
    }

    pub fn get(&self, key: &Value) -> Option<&Value> {
        let entries = self.entries();
        entries.binary_search_by(|[own, _]| own.cmp(key)).ok().map(|position| &entries[position][1])
    }
}
