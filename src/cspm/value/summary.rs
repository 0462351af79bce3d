//! What a compound value records of its parts when it is made, so that nothing need look into them again.

use super::{Shape, Value};

#[derive(Clone, Copy)]
pub struct Summary {
    /// See [`Value::weight`].
    pub weight: u32,
    /// Equal normal values have the same.
    pub digest: u32,
    /// See [`Value::is_normal`].
    pub is_normal: bool,
}

#[inline(always)]
fn mix(hash: u64, digest: u32) -> u64 {
    (hash.rotate_left(26) ^ u64::from(digest)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Summary {
    /// For a value with these parts, which has a `weight` of its own.
    #[inline]
    pub fn of<'v>(parts: impl IntoIterator<Item = &'v Value>, mut weight: u32) -> Summary {
        let (mut hash, mut is_normal) = (0x243f_6a88_85a3_08d3, true);
        for part in parts {
            let part = part.summary();
            weight = weight.saturating_add(part.weight);
            hash = mix(hash, part.digest);
            is_normal &= part.is_normal;
        }
        Summary { weight, digest: (hash >> 32) as u32, is_normal }
    }

    /// False only if two normal values differ.
    #[inline]
    pub fn agrees_with(self, other: Summary) -> bool {
        self.digest == other.digest && self.weight == other.weight
    }
}

/// The digest of the value that has these atoms.
#[inline]
pub fn digest_of(atoms: &[Value]) -> u32 {
    if let [atom] = atoms { atom.digest() } else { Summary::of(atoms, 1).digest }
}

impl Value {
    #[inline(always)]
    fn summary(&self) -> Summary {
        let leaf = |digest, is_normal| Summary { weight: 1, digest, is_normal };
        match self {
            Value::Int(number) => leaf(*number as u32 ^ (*number >> 32) as u32, true),
            Value::Bool(truth) => leaf(u32::from(*truth), true),
            Value::Char(character) => leaf(*character as u32, true),
            Value::Constructor(constructor) => leaf(!(constructor.symbol.index() as u32), true),
            Value::Dot(parts) => Summary { is_normal: true, ..parts.summary() },
            Value::Map(map) => Summary { is_normal: true, ..map.summary() },
            Value::Tuple(parts) => parts.summary(),
            Value::Nil => leaf(0, true),
            Value::Cons(cell) => cell.summary,
            Value::Set(set) => match set.shape() {
                Shape::Listed(members) => Summary { is_normal: true, ..members.summary() },
                _ => leaf(set.digest(), false),
            },
            Value::Process(process) => leaf(process.index() as u32, true),
            Value::Function(function) => match function.identity.get() {
                Some(identity) => Summary { is_normal: true, ..identity.summary() },
                None => leaf(0, false),
            },
            Value::Delayed(_) => leaf(0, false),
        }
    }

    /// Whether it is known to be normal without further work.
    #[inline]
    pub fn is_normal(&self) -> bool {
        self.summary().is_normal
    }

    /// The parts that comparing or printing it would visit. Since parts are shared, it can be far more than it holds.
    #[inline]
    pub fn weight(&self) -> u32 {
        self.summary().weight
    }

    #[inline]
    pub fn digest(&self) -> u32 {
        self.summary().digest
    }
}
