//! Process definitions compiled once, to list what a state offers without walking the syntax or building terms.
//!
//! A *routine* works on [words](super::words). By itself it does only choice, guards, calls, and arithmetic. Everything
//! else is a *question* for the evaluator, whose answer is remembered by the words that it depends on. So a routine
//! has no meaning of its own to keep in step, and the work that states have in common is done once.
//!
//! A routine may evaluate what the evaluator would leave alone. If it meets a fault it gives up, and the evaluator
//! starts afresh.

mod answers;
mod compile;
mod masks;
mod run;

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use self::answers::{Answers, Tables};
use self::masks::Masks;
use super::process::WaitingCalls;
use super::words::Word;
use crate::cspm::names::{Builtin, Definition, Expr, ExprId, Symbol};
use crate::cspm::syntax::Binary;

pub use self::compile::is_menu;

/// All the routines of a script, and what they have learnt.
#[derive(Default)]
pub struct Routines {
    /// By the body that each stands for. `None` if it would be a single question, and so no help.
    compiled: RefCell<FxHashMap<ExprId, Option<Rc<Routine>>>>,
    tables: RefCell<Tables>,
    masks: RefCell<Masks>,
    /// Lent to each run in turn.
    waiting: RefCell<WaitingCalls>,
}

pub struct Routine {
    body: Choice,
    /// The first binds the parameters.
    levels: Vec<Level>,
    registers: usize,
    /// It has met a limit, which takes too long to meet twice at every state.
    is_retired: Cell<bool>,
}

/// The routine of a definition with one clause, or of a closure, once it has been looked up.
pub type KnownRoutine = OnceCell<Option<Rc<Routine>>>;

type Register = usize;

/// One extension of the scope. The scope itself is built only when a question has to be asked in it.
struct Level {
    outer: Option<usize>,
    binds: Binds,
}

enum Binds {
    /// They are in consecutive registers, from this one.
    Variables(Box<[Symbol]>, Register),
    Definitions(Box<[Rc<Definition>]>),
}

/// Something to ask the evaluator.
struct Question {
    level: usize,
    /// The answer depends on these and, if `sees_head`, on the variables that the routine's definition has captured.
    inputs: Box<[Datum]>,
    sees_head: bool,
    /// The answer, if it depends on nothing.
    constant: Cell<Option<u32>>,
    answers: Box<Answers>,
}

/// An expression whose value is a word.
#[repr(u8)] // A tag of its own is quicker to test than one that is hidden in a field.
enum Datum {
    Constant(Word),
    Register(Register),
    Binary(Binary, Box<[Datum; 2]>),
    Not(Box<Datum>),
    If(Box<[Datum; 3]>),
    /// A built-in function on sets, of the question's inputs.
    OnSets(Builtin, Question),
    /// A variable that the definition has captured.
    Captured(Symbol, Question),
    Ask(Rc<Expr>, Question),
}

/// A process expression that is ready to run.
#[repr(u8)]
enum Choice {
    All(Box<[Choice]>),
    Guard(Datum, Box<Choice>),
    If(Datum, Box<[Choice; 2]>),
    /// Enters the level of a `let`.
    Let(usize, Box<Choice>),
    /// A generator of a replicated choice, which binds the variables of a level.
    Each {
        expr: Rc<Expr>,
        statement: usize,
        rows: Question,
        level: usize,
        body: Box<Choice>,
    },
    /// A prefix with no input.
    Offer(Box<Step>),
    /// A prefix whose inputs bind the variables of a level.
    Input(Box<Step>, usize),
    Call(Callee),
    Ask(Rc<Expr>, Question),
}

struct Step {
    prefix: Rc<Expr>,
    events: Question,
    next: Next,
}

struct Callee {
    call: Rc<Expr>,
    head: Question,
    arguments: Box<[Datum]>,
}

/// What follows an event, as [`Evaluator::continuation`](super::Evaluator::continuation) gives it.
struct Next {
    expr: Rc<Expr>,
    level: usize,
    form: Form,
}

#[repr(u8)]
enum Form {
    Call(Callee),
    Step(Box<Step>),
    If(Datum, Box<[Next; 2]>),
    Closure { head: Question, variables: Box<[Datum]> },
    Ask(Question),
}
