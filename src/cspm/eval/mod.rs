//! The evaluator: from a resolved, well-typed script to values, and from process expressions to the core's terms.
//!
//! Evaluation is lazy, as CSPM requires. It walks the syntax tree as it stands. A definition whose type is a process is
//! never entered: it becomes a call, whose body the core asks for when it gets there. A search mostly asks only what a
//! call offers, which its compiled [`routine`] can tell.

mod apply;
mod builtin;
mod clauses;
mod compare;
mod comprehension;
mod declarations;
mod definitions;
mod dots;
mod expression;
mod fuel;
mod listing;
mod normal;
mod pattern;
mod process;
mod relation;
mod routine;
mod sequence;
mod sets;
mod sharing;
mod symmetry;
mod venn;
mod wording;
mod words;

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::clauses::ClauseIndex;
use self::declarations::Globals;
use self::fuel::Fuel;
use self::process::Keys;
use self::routine::Routines;
use self::sharing::Shared;
use self::symmetry::Mentions;
use self::venn::Representatives;
use self::wording::Wording;
use super::names::Declaration;
use super::names::{ExprId, Symbol};
use super::types::Program;
use super::value::{Map, Printer, Set, Spacing, Value, quoted, write_pieces};
use crate::host::Budget;
use crate::process::{Import, Process, Store};
use crate::source::{Diagnostic, Error, Result, Sources, Span};

/// A loaded CSPM script, with everything that has been worked out about it.
pub struct Script {
    pub(super) program: Program,
    pub(super) sources: Sources,
    pub(super) budget: Budget,
    pub(super) imports: Vec<Import>,
    pub(super) warnings: Vec<Diagnostic>,
    globals: Globals,
    keys: Keys,
    constants: RefCell<FxHashMap<ExprId, Option<Value>>>,
    empty_set: Set,
    routines: Routines,
    shared: Shared,
    clause_indices: RefCell<FxHashMap<Symbol, Rc<ClauseIndex>>>,
    representatives: Representatives,
    mentions: Mentions,
    fuel: Fuel,
    /// While a process that is a value is being put into words: how deep that is, and how many have been written.
    arguments: Cell<(u32, u32)>,
}

/// A script, joined for a while to the store in which it builds terms.
pub struct Evaluator<'a> {
    script: &'a Script,
    store: RefCell<&'a mut Store>,
}

impl Script {
    /// Evaluates nothing: even the type of a channel waits until it is needed.
    pub(super) fn new(program: Program, sources: &Sources, budget: &Budget, imports: &[Import]) -> Script {
        Script {
            globals: Globals::new(&program, imports),
            warnings: program.warnings().to_vec(),
            program,
            sources: sources.clone(),
            budget: budget.clone(),
            imports: imports.to_vec(),
            keys: Keys::default(),
            constants: RefCell::default(),
            empty_set: Set::empty(),
            routines: Routines::default(),
            shared: Shared::default(),
            representatives: Representatives::default(),
            mentions: Mentions::default(),
            clause_indices: RefCell::default(),
            arguments: Cell::default(),
            fuel: Fuel::new(budget.clone()),
        }
    }

    /// Takes in the program's definitions from position `first` on, which change the meaning of no others.
    pub(super) fn add_definitions(&mut self, first: usize) {
        for declaration in &self.program.declarations()[first..] {
            if let Declaration::Definition(definition) = declaration {
                self.globals.add_definition(definition);
            }
        }
    }

    #[inline]
    pub(super) fn evaluator<'a>(&'a self, store: &'a mut Store) -> Evaluator<'a> {
        Evaluator { script: self, store: RefCell::new(store) }
    }

    fn wording<'a>(&'a self, store: &'a Store) -> Wording<'a> {
        Wording { script: self, store }
    }
}

impl Evaluator<'_> {
    #[inline]
    fn fuel(&self) -> &Fuel {
        &self.script.fuel
    }

    #[inline]
    fn store(&self) -> RefMut<'_, Store> {
        RefMut::map(self.store.borrow_mut(), |store| &mut **store)
    }

    /// Writes something that mentions values.
    fn word<T>(&self, write: impl FnOnce(&Wording) -> T) -> T {
        write(&self.script.wording(&self.store.borrow()))
    }

    /// A normal value in full.
    pub fn text(&self, value: &Value) -> Result<String> {
        self.spell(value, Spacing::Spaced)
    }

    fn spell(&self, value: &Value, spacing: Spacing) -> Result<String> {
        let mut text = String::new();
        self.word(|naming| {
            write_pieces(Printer { naming, spacing }.value(value), |piece| {
                text.push_str(piece);
                self.fuel().spend(1)
            })
        })?;
        Ok(text)
    }

    fn quote(&self, value: &Value) -> String {
        self.word(|wording| quoted(wording.spaced().value(value)))
    }

    fn quote_set(&self, set: &Set) -> String {
        self.word(|wording| quoted(wording.spaced().set(set)))
    }

    /// Types leave a little room for this: they do not always tell how a dotted value splits.
    #[cold]
    fn mismatch<T>(&self, wanted: &str, found: &Value) -> Result<T> {
        fault(format!("{wanted} is needed here, but this is {}", self.quote(found)))
    }

    #[inline]
    fn integer(&self, value: &Value) -> Result<i64> {
        match self.force(value)? {
            Value::Int(number) => Ok(*number),
            other => self.mismatch("an integer", other),
        }
    }

    #[inline]
    fn truth(&self, value: &Value) -> Result<bool> {
        match self.force(value)? {
            Value::Bool(truth) => Ok(*truth),
            other => self.mismatch("a boolean", other),
        }
    }

    #[inline]
    fn set<'v>(&self, value: &'v Value) -> Result<&'v Set> {
        match self.force(value)? {
            Value::Set(set) => Ok(set),
            other => self.mismatch("a set", other),
        }
    }

    fn map<'v>(&self, value: &'v Value) -> Result<&'v Map> {
        match self.force(value)? {
            Value::Map(map) => Ok(map),
            other => self.mismatch("a map", other),
        }
    }

    fn pair<'v>(&self, value: &'v Value) -> Result<(&'v Value, &'v Value)> {
        match self.force(value)? {
            Value::Tuple(parts) if parts.len() == 2 => Ok((&parts[0], &parts[1])),
            other => self.mismatch("a pair", other),
        }
    }

    fn term(&self, value: &Value) -> Result<Process> {
        match self.force(value)? {
            Value::Process(process) => Ok(*process),
            other => self.mismatch("a process", other),
        }
    }
}

/// An error that the innermost expression being evaluated will put its position on.
fn fault<T>(message: impl Into<String>) -> Result<T> {
    Err(Diagnostic::error(message).into())
}

pub trait Locate {
    /// Gives an error this position, unless it has one.
    fn at(self, span: Span) -> Self;
}

impl<T> Locate for Result<T> {
    #[inline]
    fn at(mut self, span: Span) -> Self {
        if let Err(Error::Invalid(diagnostic)) = &mut self {
            diagnostic.span.get_or_insert(span);
        }
        self
    }
}
