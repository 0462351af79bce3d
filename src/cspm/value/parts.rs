//! A shared row of values: the parts of a tuple, the atoms of a dotted value, the members of a set.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Summary, Value};
use crate::source::deeper;

/// A value of no more weight than this is too shallow to need room on the stack.
const LIGHT: u32 = 64;

#[derive(Clone)]
pub struct Parts(Rc<Row>);

/// Values on their way to being [`Parts`].
pub type Few = SmallVec<[Value; 3]>;

struct Row {
    values: Few,
    summary: Summary,
}

impl Parts {
    pub fn new(values: Few) -> Parts {
        let summary = Summary::of(&values, 1);
        Parts(Rc::new(Row { values, summary }))
    }

    #[inline]
    pub(super) fn summary(&self) -> Summary {
        self.0.summary
    }

    #[inline]
    fn look_into<T>(&self, look: impl FnOnce() -> T) -> T {
        if self.0.summary.weight <= LIGHT { look() } else { deeper(look) }
    }

    fn has_values_of(&self, other: &Parts) -> bool {
        self.look_into(|| self[..] == other[..])
    }
}

impl Deref for Parts {
    type Target = [Value];

    #[inline]
    fn deref(&self) -> &[Value] {
        &self.0.values
    }
}

impl FromIterator<Value> for Parts {
    fn from_iter<I: IntoIterator<Item = Value>>(values: I) -> Parts {
        Parts::new(values.into_iter().collect())
    }
}

impl From<Vec<Value>> for Parts {
    fn from(values: Vec<Value>) -> Parts {
        let mut values = SmallVec::from_vec(values);
        if values.capacity() > values.len() + values.len() / 2 {
            values.shrink_to_fit();
        }
        Parts::new(values)
    }
}

impl Ord for Parts {
    #[inline]
    fn cmp(&self, other: &Parts) -> Ordering {
        if Rc::ptr_eq(&self.0, &other.0) { Ordering::Equal } else { self.look_into(|| self[..].cmp(&other[..])) }
    }
}

impl PartialOrd for Parts {
    fn partial_cmp(&self, other: &Parts) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Parts {
    #[inline]
    fn eq(&self, other: &Parts) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || (self.0.summary.agrees_with(other.0.summary) && self.has_values_of(other))
    }
}

impl Eq for Parts {}

impl Hash for Parts {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.0.summary.digest);
    }
}

// Values nest as deep as the script likes, so each link in a chain makes room on the stack before it is freed.
impl Drop for Row {
    #[inline]
    fn drop(&mut self) {
        if self.summary.weight > LIGHT {
            deeper(|| self.values.clear());
        }
    }
}
