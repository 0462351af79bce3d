//! A script whose names are resolved: one flat list of declarations.
//!
//! Nothing is left of includes, modules, `transparent` or `external`. Each instance of a module is a copy of its
//! declarations under new symbols, and its parameters are ordinary definitions.

use std::cell::OnceCell;
use std::rc::Rc;

use super::builtin::Builtin;
use crate::cspm::syntax::{self, Phase};
use crate::source::{Error, Span};

#[derive(Debug)]
pub struct Resolved;

impl Phase for Resolved {
    type Name = Reference;
    type Binder = Binder;
    type Locals = Vec<Rc<Definition>>;
    type Facts = Facts;
}

pub type Expr = syntax::Expr<Resolved>;
pub type ExprKind = syntax::ExprKind<Resolved>;
pub type Items = syntax::Items<Resolved>;
pub type Statement = syntax::Statement<Resolved>;
pub type Field = syntax::Field<Resolved>;
pub type Pairs = syntax::Pairs<Resolved>;
pub type Operator = syntax::Operator<Resolved>;
pub type Replicated = syntax::Replicated<Resolved>;
pub type Pattern = syntax::Pattern<Resolved>;
pub type PatternKind = syntax::PatternKind<Resolved>;
pub type Clause = syntax::Clause<Resolved>;
pub type Assertion = syntax::Assertion<Resolved>;
pub type Claim = syntax::Claim<Resolved>;
pub type AssertionOption = syntax::AssertionOption<Resolved>;

/// One thing that a name can stand for. No two binders share a symbol, so nothing is ever shadowed.
///
/// Symbols are numbered densely from 0. Channels and constructors are numbered in the order of their declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(pub(super) u32);

impl Symbol {
    /// Stands for the built-in `Events` among the things that a declaration mentions. It has no index.
    pub const EVENTS: Symbol = Symbol(u32::MAX);

    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// Bound by a parameter, a generator, an input or a `let`.
    Local(Symbol),
    /// Bound by a [`Declaration`] that is not a constructor.
    Global(Symbol),
    /// A channel, or a constructor of a datatype.
    Constructor(Symbol),
    Builtin(Builtin),
}

impl Reference {
    pub fn symbol(self) -> Option<Symbol> {
        match self {
            Reference::Local(symbol) | Reference::Global(symbol) | Reference::Constructor(symbol) => Some(symbol),
            Reference::Builtin(_) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binder {
    Variable(Symbol),
    /// A channel or constructor, which matches only itself.
    Constructor(Symbol),
}

impl Pattern {
    pub fn variables(&self) -> Vec<Symbol> {
        let variable = |binder: &Binder| match *binder {
            Binder::Variable(symbol) => Some(symbol),
            Binder::Constructor(_) => None,
        };
        self.names().into_iter().filter_map(variable).collect()
    }

    /// Whether it is `_` or a variable.
    #[inline]
    pub fn is_open(&self) -> bool {
        matches!(self.kind, PatternKind::Wildcard | PatternKind::Name(Binder::Variable(_)))
    }
}

impl Clause {
    pub fn matches_anything(&self) -> bool {
        self.parameters.iter().flatten().all(Pattern::is_open)
    }
}

/// A parameter of a function's only clause that is the name of a channel or constructor. It was probably meant to be a
/// variable.
#[derive(Clone, Copy)]
pub struct FixedParameter(Span);

impl FixedParameter {
    pub fn of(clauses: &[Clause]) -> Option<FixedParameter> {
        let [only] = clauses else { return None };
        only.parameters.iter().flatten().find_map(FixedParameter::at)
    }

    pub fn at(pattern: &Pattern) -> Option<FixedParameter> {
        matches!(pattern.kind, PatternKind::Name(Binder::Constructor(_))).then_some(FixedParameter(pattern.span))
    }

    /// Adds it to an error that it may have caused.
    pub fn explain(self, error: Error) -> Error {
        let remark = "this is the name of a channel or constructor, so it matches only that";
        let Error::Invalid(inner) = error else { return error };
        let inner = if inner.span == Some(self.0) { inner.note(remark) } else { inner.related(self.0, remark) };
        inner.help("if a variable is meant, choose another name").into()
    }
}

/// Identifies an expression among all those of one program, typed ones included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ExprId(pub u32);

#[derive(Debug)]
pub struct Facts {
    pub id: ExprId,
    /// The locals that the expression uses and does not bind, in ascending order.
    pub free: Rc<[Symbol]>,
    /// Set on every expression inside a `Timed` section.
    pub timing: Option<Timing>,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub tock: Symbol,
    /// The section's function from events to the time they take. If it is local, every timed prefix has it free.
    pub duration: Option<Reference>,
}

#[derive(Debug)]
pub struct Definition {
    pub span: Span,
    pub kind: DefinitionKind,
    /// The locals that it uses from outside its own clauses, in ascending order. They include siblings in its `let`.
    pub free: Rc<[Symbol]>,
    /// What its type says, once the evaluator has asked.
    pub names_process: OnceCell<bool>,
}

#[derive(Debug)]
pub enum DefinitionKind {
    /// `name = body`
    Value { name: Symbol, body: Rc<Expr> },
    /// `(x, y) = body`, which binds `variables`.
    Pattern { pattern: Pattern, variables: Vec<Symbol>, body: Rc<Expr> },
    /// The clauses are tried in order, and all have the same numbers of parameters.
    Function { name: Symbol, clauses: Vec<Clause> },
}

impl Definition {
    #[inline]
    pub fn symbols(&self) -> &[Symbol] {
        match &self.kind {
            DefinitionKind::Value { name, .. } | DefinitionKind::Function { name, .. } => std::slice::from_ref(name),
            DefinitionKind::Pattern { variables, .. } => variables,
        }
    }
}

#[derive(Debug)]
pub enum Declaration {
    Definition(Rc<Definition>),
    /// `channel a, b : T` gives one for each name.
    Channel(Constructor),
    Datatype {
        name: Symbol,
        constructors: Vec<Constructor>,
    },
    /// Each alternative names a constructor of some datatype, and the sets that it is confined to.
    Subtype {
        name: Symbol,
        alternatives: Vec<Constructor>,
    },
    Nametype {
        name: Symbol,
        domain: Domain,
    },
    /// A process that another front end supplies, such as the `main` of an Ada program.
    Imported(Symbol),
}

impl Declaration {
    /// The symbols that it declares.
    pub fn symbols(&self) -> Vec<Symbol> {
        match self {
            Declaration::Definition(definition) => definition.symbols().to_vec(),
            Declaration::Datatype { name, constructors } => {
                std::iter::once(*name).chain(constructors.iter().map(|constructor| constructor.name)).collect()
            }
            Declaration::Channel(Constructor { name, .. })
            | Declaration::Subtype { name, .. }
            | Declaration::Nametype { name, .. }
            | Declaration::Imported(name) => vec![*name],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Constructor {
    pub span: Span,
    pub name: Symbol,
    /// One for each part between dots, as written. A part may still be a set of dotted values.
    pub fields: Vec<Domain>,
}

/// A set in a channel or type declaration, where tuples and dots of sets mean products.
#[derive(Clone, Debug)]
pub enum Domain {
    Set(Rc<Expr>),
    Tuple(Vec<Domain>),
    Dotted(Vec<Domain>),
}

pub type Annotation = syntax::Scheme<TypeName>;

#[derive(Debug)]
pub enum TypeName {
    Int,
    Bool,
    Char,
    Event,
    Proc,
    /// The type of the members of a datatype, a subtype or a nametype.
    Declared(Symbol),
    Variable(Rc<str>),
}
