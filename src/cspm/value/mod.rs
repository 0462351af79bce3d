//! What CSPM expressions evaluate to.
//!
//! A value is *normal* when nothing in it is delayed, every set in it is listed or else has the one description that
//! stands for its members, and every function in it knows its identity. Only normal values are ordered and hashed, so
//! only they go into sets, maps, dotted values and the names of processes.

mod delayed;
mod integers;
mod map;
mod order;
mod parts;
mod scope;
mod set;
mod summary;
mod text;

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

pub use delayed::{Cursor, Memo, Thunk, Work};
pub use integers::Integers;
pub use map::Map;
pub use order::ordered;
pub use parts::{Few, Parts};
pub use scope::{Binding, Scope, Slot};
pub use set::{Set, Shape, Size, Type};
pub use summary::digest_of;
pub use text::{Naming, Printer, Spacing, quoted, write_pieces};

use self::summary::Summary;
use super::names::{Builtin, Definition, Expr, Symbol, Timing};
use crate::process::Process;
use crate::source::deeper;

#[derive(Clone)]
pub enum Value {
    Int(i64),
    Bool(bool),
    Char(char),
    Constructor(Rc<Constructor>),
    /// Two or more *atoms*: normal values that are not dotted. Dots do not nest, so `c.(Pair.0.1)` has four atoms;
    /// the constructors' declarations say which of them make up each field.
    Dot(Parts),
    Tuple(Parts),
    /// The empty sequence.
    Nil,
    Cons(Rc<Cons>),
    Set(Set),
    Map(Map),
    Process(Process),
    Function(Rc<Function>),
    Delayed(Rc<Thunk>),
}

/// A channel, or a constructor of a datatype.
pub struct Constructor {
    pub symbol: Symbol,
    pub name: Rc<str>,
    /// The type of its complete values.
    pub yields: Type,
}

/// A sequence that is not empty.
pub struct Cons {
    pub head: Value,
    pub tail: Value,
    summary: Summary,
}

pub struct Function {
    pub code: Code,
    /// The arguments that a curried function has been given so far, and in how many groups.
    pub arguments: Vec<Value>,
    pub groups: usize,
    /// What tells it from other functions, once it is normal: its code, and the values that the code can see.
    pub identity: OnceCell<Parts>,
}

#[derive(Clone)]
pub enum Code {
    Defined(Rc<Definition>, Scope),
    Lambda(Rc<Expr>, Scope),
    Builtin(Builtin, Option<Timing>),
    /// The image of a relation: the set that each value is related to.
    Image(Map),
}

impl Value {
    /// The value whose atoms these are. There must be at least one.
    pub fn dotted(atoms: &[Value]) -> Value {
        match atoms {
            [atom] => atom.clone(),
            _ => Value::Dot(atoms.iter().cloned().collect()),
        }
    }

    pub fn pair(first: Value, second: Value) -> Value {
        Value::Tuple([first, second].into_iter().collect())
    }

    pub fn cons(head: Value, tail: Value) -> Value {
        let summary = Summary::of([&head, &tail], 0);
        Value::Cons(Rc::new(Cons { head, tail, summary }))
    }

    /// The sequence of `items` followed by `rest`.
    pub fn sequence(items: impl IntoIterator<Item = Value, IntoIter: DoubleEndedIterator>, rest: Value) -> Value {
        items.into_iter().rfold(rest, |tail, head| Value::cons(head, tail))
    }

    pub fn string(text: &str) -> Value {
        Value::sequence(text.chars().map(Value::Char), Value::Nil)
    }

    pub fn function(code: Code) -> Value {
        Value::Function(Rc::new(Function { code, arguments: Vec::new(), groups: 0, identity: OnceCell::new() }))
    }

    pub fn delayed(work: Work) -> Value {
        Value::Delayed(Rc::new(Thunk::new(work)))
    }

    #[inline]
    pub fn atoms(&self) -> &[Value] {
        match self {
            Value::Dot(atoms) => atoms,
            atom => std::slice::from_ref(atom),
        }
    }

    /// The value itself or, if it was delayed and has since been worked out, the result.
    #[inline]
    pub fn current(&self) -> &Value {
        match self {
            Value::Delayed(thunk) => thunk.result().unwrap_or(self),
            _ => self,
        }
    }

    /// The elements of a sequence, as far as it has been worked out.
    pub fn known_elements(&self) -> impl Iterator<Item = &Value> {
        self.known_cells().map(|cell| &cell.head)
    }

    pub fn known_cells(&self) -> impl Iterator<Item = &Cons> {
        fn first_cell(sequence: &Value) -> Option<&Cons> {
            if let Value::Cons(cell) = sequence.current() { Some(cell) } else { None }
        }
        std::iter::successors(first_cell(self), |cell| first_cell(&cell.tail))
    }

    #[inline]
    fn rank(&self) -> u8 {
        match self {
            Value::Int(_) => 0,
            Value::Bool(_) => 1,
            Value::Char(_) => 2,
            Value::Constructor(_) => 3,
            Value::Dot(_) => 4,
            Value::Tuple(_) => 5,
            Value::Nil => 6,
            Value::Cons(_) => 7,
            Value::Set(_) => 8,
            Value::Map(_) => 9,
            Value::Process(_) => 10,
            Value::Function(_) => 11,
            Value::Delayed(_) => 12,
        }
    }
}

/// The order in which sets list their members. It is not CSPM's `<`, which is partial.
impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a.cmp(b),
            (Value::Constructor(a), Value::Constructor(b)) => a.symbol.cmp(&b.symbol),
            _ => self.cmp_others(other),
        }
    }
}

/// Both are normal, so no tail is delayed.
fn cmp_sequences<'v>(mut a: &'v Value, mut b: &'v Value) -> Ordering {
    while let (Value::Cons(own), Value::Cons(other)) = (a, b) {
        if Rc::ptr_eq(own, other) {
            return Ordering::Equal;
        }
        match own.head.cmp(&other.head) {
            Ordering::Equal => (a, b) = (&own.tail, &other.tail),
            order => return order,
        }
    }
    a.rank().cmp(&b.rank())
}

/// Likewise.
fn are_equal_sequences<'v>(mut a: &'v Value, mut b: &'v Value) -> bool {
    while let (Value::Cons(own), Value::Cons(other)) = (a, b) {
        if Rc::ptr_eq(own, other) {
            return true;
        } else if !own.summary.agrees_with(other.summary) || own.head != other.head {
            return false;
        }
        (a, b) = (&own.tail, &other.tail);
    }
    a.rank() == b.rank()
}

impl Value {
    fn eq_others(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Set(a), Value::Set(b)) => a == b,
            (Value::Cons(_), Value::Cons(_)) => are_equal_sequences(self, other),
            (Value::Map(a), Value::Map(b)) => a == b,
            _ => self.rank() == other.rank() && self.cmp_others(other).is_eq(),
        }
    }

    fn cmp_others(&self, other: &Value) -> Ordering {
        match (self, other) {
            (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
            (Value::Char(a), Value::Char(b)) => a.cmp(b),
            (Value::Dot(a), Value::Dot(b)) | (Value::Tuple(a), Value::Tuple(b)) => a.cmp(b),
            (Value::Dot(_), _) | (_, Value::Dot(_)) => self.atoms().cmp(other.atoms()),
            (Value::Cons(_), Value::Cons(_)) => cmp_sequences(self, other),
            (Value::Set(a), Value::Set(b)) => a.cmp(b),
            (Value::Map(a), Value::Map(b)) => a.cmp(b),
            (Value::Process(a), Value::Process(b)) => a.cmp(b),
            (Value::Function(a), Value::Function(b)) => deeper(|| a.identity.get().cmp(&b.identity.get())),
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Value) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Constructor(a), Value::Constructor(b)) => a.symbol == b.symbol,
            (Value::Dot(a), Value::Dot(b)) | (Value::Tuple(a), Value::Tuple(b)) => a == b,
            _ => self.eq_others(other),
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.digest());
    }
}

// Functions, and the scopes that they hold, nest as deep as the script likes.
impl Drop for Function {
    fn drop(&mut self) {
        let home = match &mut self.code {
            Code::Defined(_, home) | Code::Lambda(_, home) => std::mem::take(home),
            Code::Builtin(..) | Code::Image(_) => return,
        };
        let contents = (home, std::mem::take(&mut self.arguments));
        deeper(|| drop(contents));
    }
}

impl Drop for Cons {
    fn drop(&mut self) {
        let mut rest = std::mem::replace(&mut self.tail, Value::Nil);
        loop {
            rest = match rest {
                Value::Cons(cell) => match Rc::into_inner(cell) {
                    Some(mut cell) => std::mem::replace(&mut cell.tail, Value::Nil),
                    None => return,
                },
                Value::Delayed(thunk) => match Rc::into_inner(thunk).and_then(Thunk::into_result) {
                    Some(result) => result,
                    None => return,
                },
                _ => return,
            };
        }
    }
}
