//! A program whose names and types are resolved. Each name is the number of what it denotes, each expression has a
//! type, overloads are chosen and generic units are instantiated.
//!
//! Nothing is evaluated yet: a subtype's bounds may differ each time that its declaration is elaborated.

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::stop::Refusal;
pub use super::syntax::{Binary, Concurrency, Mode, Policy, Unary};
use crate::net::model::Name;
use crate::source::{Error, FileId, Span};

macro_rules! tables {
    ($($table:ident: $item:ident by $id:ident,)*) => {
        /// Everything that a program declares.
        #[derive(Default)]
        pub struct Tables {
            $(pub $table: Vec<$item>,)*
        }
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub struct $id(pub usize);

            impl $item {
                pub fn add_to(self, tables: &mut Tables) -> $id {
                    tables.$table.push(self);
                    $id(tables.$table.len() - 1)
                }
            }

            impl Index<$id> for Tables {
                type Output = $item;

                fn index(&self, id: $id) -> &$item {
                    &self.$table[id.0]
                }
            }

            impl IndexMut<$id> for Tables {
                fn index_mut(&mut self, id: $id) -> &mut $item {
                    &mut self.$table[id.0]
                }
            }
        )*
    };
}

tables! {
    types: Type by TypeId,
    subtypes: Subtype by SubtypeId,
    objects: Object by ObjectId,
    subprograms: Subprogram by SubprogramId,
    units: Unit by UnitId,
    exceptions: Exception by ExceptionId,
    loops: Loop by LoopId,
}

pub struct Program {
    pub tables: Tables,
    /// The library units, in the order of their elaboration.
    pub library: Vec<Declaration>,
    pub main: SubprogramId,
    pub main_priority: Option<Expr>,
    pub policies: Vec<(Policy, Span)>,
    pub standard: Standard,
    pub has_priorities: bool,
    /// Whether it has `abort` or `select … then abort`.
    pub has_abort: bool,
    pub has_goto: bool,
    pub has_backward_goto: bool,
    pub handles_others: bool,
    pub predefined_files: FxHashSet<FileId>,
}

/// The types that the language's own rules name.
#[derive(Clone, Copy)]
pub struct Standard {
    pub integer: TypeId,
    pub duration: TypeId,
    pub string: TypeId,
}

impl TypeId {
    pub const UNIVERSAL_INTEGER: TypeId = TypeId(0);
    /// Also that of a product of two fixed-point numbers.
    pub const UNIVERSAL_REAL: TypeId = TypeId(1);
    pub const BOOLEAN: TypeId = TypeId(2);
    pub const CHARACTER: TypeId = TypeId(3);
}

impl ExceptionId {
    pub const CONSTRAINT_ERROR: ExceptionId = ExceptionId(0);
    pub const PROGRAM_ERROR: ExceptionId = ExceptionId(1);
    pub const TASKING_ERROR: ExceptionId = ExceptionId(2);
    pub const ASSERTION_ERROR: ExceptionId = ExceptionId(3);
    pub const PREDEFINED: [&str; 5] =
        ["Constraint_Error", "Program_Error", "Tasking_Error", "Assertion_Error", "Storage_Error"];
}

pub struct Type {
    /// Empty for an anonymous access type.
    pub name: String,
    pub class: Class,
    /// The type that it is derived from, directly or not; or else itself.
    pub root: TypeId,
    pub first_subtype: SubtypeId,
    /// Whether an access value for one of its objects may outlive the block in which it was made.
    pub escapes: bool,
}

#[derive(Clone)]
pub enum Class {
    Integer,
    Modular,
    Boolean,
    Character,
    Enumeration(Rc<[Name]>),
    Float,
    Fixed,
    /// An array of several dimensions is an array of rows.
    Array {
        index: TypeId,
        element: TypeId,
        has_rows: bool,
    },
    /// The discriminants come first, and every variant's components are there.
    Record(Rc<[Component]>),
    Concurrent(UnitId),
    /// Its values are the tasks and protected objects that implement it.
    Interface,
    Access(SubtypeId),
    /// A private type whose full declaration has not come. In the predefined library it never does, and the type's
    /// values are not modelled.
    Private,
}

pub struct Component {
    pub object: ObjectId,
    pub subtype: Indication,
    pub default: Option<Expr>,
    pub is_discriminant: bool,
    /// Whether its subtype or its default names a discriminant.
    pub is_dependent: bool,
    /// The variants that it is in.
    pub variants: Vec<Variant>,
}

#[derive(Clone)]
pub struct Variant {
    /// Its position among the components.
    pub discriminant: usize,
    pub choices: Rc<[Choice]>,
    /// Whether it is for the values that are not among the choices.
    pub is_others: bool,
}

pub struct Subtype {
    pub ty: TypeId,
    pub definition: Definition,
}

pub enum Definition {
    /// It has every value of its type, whose class says all.
    Whole,
    Constrained(Indication),
    /// So many values, from position 0.
    Enumeration(i64),
    Integer(Range),
    Modular(Expr),
    Real {
        delta: Option<Expr>,
        range: Option<Range>,
    },
    Array {
        index: Range,
        is_constrained: bool,
        element: Indication,
    },
    Record,
    Unsupported(Refusal),
}

pub struct Indication {
    pub mark: SubtypeId,
    pub constraint: Constraint,
    pub span: Span,
}

pub enum Constraint {
    None,
    NotNull,
    Range(Box<Range>),
    Indices(Vec<Range>),
    Discriminants(Vec<Expr>),
}

pub enum Range {
    /// With the type of the range, which the bounds need not have if they are universal.
    Between(Expr, Expr, TypeId),
    Subtype(Indication),
    /// A dimension of an array or of an array subtype, counted from 0.
    OfArray(Expr, usize),
    OfArrays(SubtypeId, usize, Span),
}

pub enum Choice {
    Value(Expr),
    Range(Range),
    Others,
}

pub struct Object {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
    pub is_constant: bool,
    /// Whether anything but its declaration may give it a value.
    pub is_assigned: bool,
    /// Whether it is passed as an `out` parameter, which may leave it without a value.
    pub may_lose_value: bool,
}

pub struct Exception {
    pub name: String,
    /// Whether some handler names it.
    pub is_handled: bool,
}

#[derive(Default)]
pub struct Loop {
    /// Whether its body may make an object with `new`.
    pub allocates: bool,
    /// Whether its parameter helps to say which task or protected object is called.
    pub chooses_callee: bool,
}

pub struct Parameter {
    pub object: ObjectId,
    pub mode: Mode,
    pub subtype: SubtypeId,
    pub default: Option<Expr>,
}

/// A subprogram or an entry.
pub struct Subprogram {
    pub name: String,
    pub span: Span,
    pub parameters: Rc<[Parameter]>,
    pub result: Option<SubtypeId>,
    pub body: Body,
    /// The task or protected unit that declares it.
    pub owner: Option<UnitId>,
    pub entry: Option<Entry>,
    pub is_predefined: bool,
}

pub enum Body {
    Missing,
    Block(Block),
    Expression(Expr),
    /// It renames the callee, or is a generic unit's parameter.
    Renaming(Call),
    Abstract,
    Unsupported(Refusal),
    /// The error in it, which matters only if there is a call of it.
    Illegal(Error),
}

#[derive(Default)]
pub struct Entry {
    pub family: Option<Range>,
    /// What its body calls the index of its family.
    pub index: Option<ObjectId>,
    pub barrier: Option<Expr>,
    /// Whether a call of it may give up.
    pub is_polled: bool,
    pub is_requeued_on: bool,
}

/// A task or protected type.
pub struct Unit {
    pub name: String,
    pub span: Span,
    pub kind: Concurrency,
    pub discriminants: Rc<[Parameter]>,
    pub interfaces: Vec<TypeId>,
    /// Those that can be called from outside.
    pub operations: Vec<SubprogramId>,
    pub components: Vec<Declaration>,
    /// False for a single task or protected object.
    pub is_type: bool,
    pub priority: Option<Expr>,
    /// Where its body's name is; and for a task, the body.
    pub body: Option<(Span, Option<Block>)>,
    /// Whether a call of it may give up.
    pub is_polled: bool,
    /// Whether a call may be requeued on it, other than inside one protected action.
    pub is_requeued_on: bool,
    /// Whether its body may make an object with `new`.
    pub allocates: bool,
    pub is_aborted: bool,
    /// Whether `'Callable` or `'Terminated` is asked of it.
    pub is_inspected: bool,
    /// Whether it can tell who is in its queues, by `'Count`, `else` or `delay`; or calls are requeued from or on it.
    pub minds_queues: bool,
}

pub enum Declaration {
    Subtype(SubtypeId, Span),
    Object(ObjectId, Indication, Option<Expr>),
    /// A named number, or a renaming.
    Alias(ObjectId, Expr),
    /// The subprogram may be called from here on.
    Body(SubprogramId),
    /// Tasks of the type may be activated from here on.
    TaskBody(UnitId),
    Package(Package),
    Assert(Expr),
    Unsupported(Refusal),
}

/// A package's declaration, which has no statements, or its body.
pub struct Package {
    /// The same for both.
    pub number: usize,
    /// What the names of its variables start with.
    pub prefix: String,
    pub block: Block,
    pub is_body: bool,
}

pub struct Block {
    pub declarations: Vec<Declaration>,
    pub statements: Vec<Statement>,
    pub handlers: Vec<Handler>,
    pub begin: Span,
    pub end: Span,
}

pub struct Handler {
    /// Empty for `others`.
    pub exceptions: Vec<ExceptionId>,
    pub statements: Vec<Statement>,
    pub span: Span,
}

pub struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

pub enum StatementKind {
    Null,
    Label(String),
    Goto {
        label: String,
        may_go_back: bool,
    },
    Assert(Expr),
    Assign(Expr, Expr),
    Call(Call),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Case(Expr, Vec<(Vec<Choice>, Vec<Statement>)>),
    Loop(LoopId, Scheme, Vec<Statement>),
    Block(Block),
    Exit(LoopId, Option<Expr>),
    Return(Option<Expr>),
    /// The exception, unless it is raised again, and the message.
    Raise(Option<ExceptionId>, Option<Expr>),
    Delay(Expr),
    Abort(Vec<Expr>),
    Accept(Accept),
    Requeue {
        entry: Operation,
        with_abort: bool,
    },
    /// A selective accept, and its `else` part.
    Select(Vec<Alternative>, Option<Vec<Statement>>),
    /// A timed call, or without a delay a conditional one.
    Poll {
        call: Call,
        accepted: Vec<Statement>,
        delay: Option<Expr>,
        otherwise: Vec<Statement>,
    },
    Asynchronous {
        trigger: Box<Statement>,
        triggered: Vec<Statement>,
        part: Vec<Statement>,
    },
    Unsupported(Refusal),
}

pub enum Scheme {
    Forever,
    While(Expr),
    For(Box<Iteration>),
}

pub struct Iteration {
    pub id: LoopId,
    pub parameter: ObjectId,
    pub reverse: bool,
    pub domain: Domain,
}

pub enum Domain {
    Range(Range),
    Elements(Expr),
}

pub struct Accept {
    pub entry: SubprogramId,
    pub index: Option<Expr>,
    pub block: Block,
}

pub struct Alternative {
    pub guard: Option<Expr>,
    pub trigger: Trigger,
    pub span: Span,
    pub statements: Vec<Statement>,
}

pub enum Trigger {
    Accept(Accept),
    Delay(Expr),
    Terminate,
}

pub struct Call {
    pub callee: Callee,
    /// One for each parameter; `None` where its default applies.
    pub arguments: Vec<Option<Expr>>,
    pub span: Span,
}

pub enum Callee {
    Subprogram(SubprogramId),
    /// An entry call, or an external call of a protected subprogram.
    Operation(Operation),
}

pub struct Operation {
    pub object: Expr,
    /// If the object is of an interface, this is the interface's subprogram, whose first parameter is left out.
    pub subprogram: SubprogramId,
    /// Which entry of a family.
    pub index: Option<Expr>,
}

pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
    pub span: Span,
}

pub enum ExprKind {
    /// An integer, or the position of a literal.
    Discrete(i64),
    Real(f64),
    /// The positions of a string's characters.
    Text(Vec<i64>),
    Null,
    Object(ObjectId),
    /// `@`
    Target,
    /// The task or protected object whose body this is in.
    Current(UnitId),
    Component(Box<Expr>, usize),
    /// Of a task or protected object.
    Discriminant(Box<Expr>, ObjectId),
    Element(Box<Expr>, Box<Expr>),
    Slice(Box<Expr>, Box<Range>),
    Dereference(Box<Expr>),
    Access(Box<Expr>),
    Allocator(Box<Indication>, Option<Box<Expr>>),
    Call(Box<Call>),
    Conversion(SubtypeId, Box<Expr>),
    Qualified(SubtypeId, Box<Expr>),
    /// A value is `None` for `<>`, and an element without choices is positional.
    Array(Vec<(Vec<Choice>, Option<Expr>)>),
    Record(Vec<Part>),
    Unary(Unary, Box<Expr>),
    /// Operators that are applied from the left.
    Chain(Box<Expr>, Vec<Link>),
    Membership(Box<Expr>, Vec<Choice>),
    If(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Case(Box<Expr>, Vec<(Vec<Choice>, Expr)>),
    Quantified {
        all: bool,
        iteration: Box<Iteration>,
        predicate: Box<Expr>,
    },
    Raise(ExceptionId),
    Bound(Bound, Box<Range>),
    Scalar(Function, SubtypeId, Vec<Expr>),
    Image(Box<Expr>),
    Count(Box<Operation>),
    Callable(Box<Expr>),
    Terminated(Box<Expr>),
    /// Whether the program is ready for an exception that only bad input would raise.
    IsExpected(ExceptionId),
    /// A value of its type that is not modelled, and what to call it. The operands are evaluated.
    Unknown(&'static str, Vec<Expr>),
    Unsupported(Refusal),
}

/// A component in an aggregate.
pub enum Part {
    Given(Expr),
    Default,
    /// It belongs to another variant.
    Absent,
}

pub struct Link {
    pub operator: Operator,
    pub operand: Expr,
    /// That of the result so far.
    pub ty: TypeId,
}

#[derive(Clone, Copy)]
pub enum Operator {
    Predefined(Binary),
    Defined(SubprogramId),
    /// `/=`, by the function that defines `=`.
    Negated(SubprogramId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bound {
    First,
    Last,
    Length,
}

/// An attribute of a scalar subtype.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Pos,
    Val,
    Succ,
    Pred,
    Min,
    Max,
    Mod,
    Modulus,
    /// `Floor`, `Ceiling`, `Rounding` or `Truncation`.
    Whole,
    Value,
    /// A free choice among its values.
    Chosen,
}

impl Class {
    pub fn is_integer(&self) -> bool {
        matches!(self, Class::Integer | Class::Modular)
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Class::Float | Class::Fixed)
    }

    pub fn is_discrete(&self) -> bool {
        self.is_integer() || matches!(self, Class::Boolean | Class::Character | Class::Enumeration(_))
    }

    pub fn is_scalar(&self) -> bool {
        self.is_discrete() || self.is_real()
    }
}

impl Tables {
    pub fn class(&self, ty: TypeId) -> &Class {
        &self[ty].class
    }

    pub fn unit_of(&self, ty: TypeId) -> Option<UnitId> {
        match self.class(ty) {
            Class::Concurrent(unit) => Some(*unit),
            _ => None,
        }
    }

    /// Whether a value of the type may be a task or protected object of the unit.
    pub fn covers(&self, ty: TypeId, unit: UnitId) -> bool {
        self.unit_of(ty) == Some(unit) || self[unit].interfaces.contains(&ty)
    }

    /// Whether two lists of parameters have the same modes and types.
    pub fn conform(&self, one: &[Parameter], other: &[Parameter]) -> bool {
        let is_alike = |(a, b): (&Parameter, &Parameter)| {
            a.mode == b.mode && self.is_same_type(self[a.subtype].ty, self[b.subtype].ty)
        };
        one.len() == other.len() && one.iter().zip(other).all(is_alike)
    }

    /// Anonymous access types are the same if they designate the same.
    pub fn is_same_type(&self, one: TypeId, other: TypeId) -> bool {
        match (self.class(one), self.class(other)) {
            (Class::Access(a), Class::Access(b)) if self[one].name.is_empty() && self[other].name.is_empty() => {
                self[*a].ty == self[*b].ty
            }
            _ => one == other,
        }
    }
}

impl Program {
    pub fn has_policy(&self, policies: &[Policy]) -> bool {
        self.policies.iter().any(|(policy, _)| policies.contains(policy))
    }

    /// Whether there is a handler for an exception anywhere.
    pub fn handles(&self, exception: ExceptionId) -> bool {
        self.handles_others || self.tables[exception].is_handled
    }
}

impl Expr {
    /// The object that a name is, or is a part of.
    pub fn root(&self) -> Option<ObjectId> {
        match &self.kind {
            ExprKind::Object(object) => Some(*object),
            ExprKind::Component(whole, _)
            | ExprKind::Element(whole, _)
            | ExprKind::Slice(whole, _)
            | ExprKind::Conversion(_, whole) => whole.root(),
            _ => None,
        }
    }
}

impl Range {
    pub fn span(&self) -> Span {
        match self {
            Range::Between(low, high, _) => low.span.to(high.span),
            Range::Subtype(Indication { span, .. })
            | Range::OfArray(Expr { span, .. }, _)
            | Range::OfArrays(.., span) => *span,
        }
    }
}
