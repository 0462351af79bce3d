//! The local variables that an expression can see.

use std::cell::Cell;
use std::rc::Rc;

use smallvec::SmallVec;

use super::{Memo, Value};
use crate::cspm::names::{Definition, Symbol};

/// A chain of frames, innermost first. Extending one leaves its clones as they were.
#[derive(Clone, Default)]
pub struct Scope(Option<Rc<Frame>>);

struct Frame {
    contents: Contents,
    outer: Scope,
}

enum Contents {
    Variables(SmallVec<[(Symbol, Value); 3]>),
    Let(Box<[Slot]>),
}

/// A definition and, once it has been needed, its value.
pub struct Slot {
    pub definition: Rc<Definition>,
    pub value: Memo<Value>,
    /// The value made normal, if that proved quick and harmless.
    pub normal: Memo<Option<Value>>,
    /// For a process, the number of its code together with what that captures.
    pub head: Cell<Option<u32>>,
}

pub enum Binding<'a> {
    Variable(&'a Value),
    /// A definition in a `let`, with the scope in which it and its siblings are evaluated.
    Defined(&'a Slot, &'a Scope),
}

impl Slot {
    pub fn new(definition: &Rc<Definition>) -> Slot {
        Slot { definition: definition.clone(), value: Memo::default(), normal: Memo::default(), head: Cell::new(None) }
    }
}

impl Scope {
    /// A frame that nobody else can see takes the variable in.
    #[inline]
    pub fn bind(&mut self, symbol: Symbol, value: Value) {
        match self.0.as_mut().and_then(Rc::get_mut) {
            Some(Frame { contents: Contents::Variables(variables), .. }) => variables.push((symbol, value)),
            _ => self.add_frame(symbol, value),
        }
    }

    fn add_frame(&mut self, symbol: Symbol, value: Value) {
        let (mut variables, outer) = (SmallVec::new(), std::mem::take(self));
        variables.push((symbol, value));
        self.0 = Some(Rc::new(Frame { contents: Contents::Variables(variables), outer }));
    }

    /// Makes it mean the same as `outer`. If it only binds some variables beyond that, their frame may be used again.
    #[inline]
    pub fn return_to(&mut self, outer: &Scope) {
        let place = |scope: &Scope| scope.0.as_ref().map(Rc::as_ptr);
        match self.0.as_mut().and_then(Rc::get_mut) {
            Some(Frame { contents: Contents::Variables(variables), outer: own }) if place(own) == place(outer) => {
                variables.clear();
            }
            _ => self.clone_from(outer),
        }
    }

    pub fn with_definitions(&self, definitions: &[Rc<Definition>]) -> Scope {
        let contents = Contents::Let(definitions.iter().map(Slot::new).collect());
        Scope(Some(Rc::new(Frame { contents, outer: self.clone() })))
    }

    #[inline]
    pub fn find(&self, symbol: Symbol) -> Option<Binding<'_>> {
        let mut scope = self;
        loop {
            let frame = scope.0.as_deref()?;
            match &frame.contents {
                Contents::Variables(variables) => {
                    if let Some((_, value)) = variables.iter().rfind(|(name, _)| *name == symbol) {
                        return Some(Binding::Variable(value));
                    }
                }
                Contents::Let(slots) => {
                    if let Some(slot) = slots.iter().find(|slot| slot.definition.symbols().contains(&symbol)) {
                        return Some(Binding::Defined(slot, scope));
                    }
                }
            }
            scope = &frame.outer;
        }
    }
}

// A chain is as long as the script nests its binders, so it is freed in a loop.
impl Drop for Frame {
    #[inline]
    fn drop(&mut self) {
        let mut outer = self.outer.0.take();
        while let Some(mut frame) = outer.and_then(Rc::into_inner) {
            outer = frame.outer.0.take();
        }
    }
}
