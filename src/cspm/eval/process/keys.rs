//! Calls and suspended expressions: the keys that go into terms, and what each stands for.
//!
//! A key is a [`Head`] and some words. The head is the code, with whatever it has captured from the scope that defines
//! it; the words are a call's arguments, or the variables that a closure uses.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::events::Events;
use super::remembered::Remembered;
use crate::cspm::eval::routine::{KnownRoutine, is_menu};
use crate::cspm::eval::words::{Word, Words};
use crate::cspm::eval::{Evaluator, Locate};
use crate::cspm::names::{
    Binder, Builtin, Clause, Definition, DefinitionKind, Expr, ExprId, ExprKind, Field, PatternKind, Reference, Symbol,
};
use crate::cspm::types::Yields;
use crate::cspm::value::{Binding, Scope, Value};
use crate::process::{Batch, Call, Closure, Menu, Process, Rows, Stroke};
use crate::source::{Result, Span};

type Heads = IndexMap<(Origin, Vec<Word>), Rc<Head>, FxBuildHasher>;

#[derive(Default)]
pub struct Keys {
    words: Words,
    heads: RefCell<Heads>,
    calls: RefCell<Rows>,
    closures: RefCell<Rows>,
    /// Where each call that may itself be at fault was first made: one of a built-in, or one that no clause may match.
    sites: RefCell<FxHashMap<Call, Span>>,
    pub(super) prefixes: Remembered<Process>,
    pub(super) events: Events,
    /// The calls that lead to the one being unfolded with no event between them. They are one recursion.
    pub open_calls: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Origin {
    Defined(Symbol),
    Closure(ExprId),
    TimedPrefix(ExprId),
    Builtin(Builtin),
}

#[derive(Clone)]
pub enum Target {
    Defined(Rc<Definition>, Scope),
    Closure(Rc<Expr>, Scope),
    /// A prefix in a `Timed` section. It needs a name, since it comes back to itself on `tock`.
    TimedPrefix(Rc<Expr>, Scope),
    Builtin(Builtin),
}

pub struct Head {
    pub number: u32,
    pub target: Target,
    pub span: Span,
    /// For an expression, the variables that the words are the values of.
    pub variables: Box<[Symbol]>,
    /// Whether the first clause has a plain variable for each argument.
    pub takes_arguments_whole: bool,
    may_be_at_fault: bool,
    is_menu: bool,
    pub routine: KnownRoutine,
}

/// Calls that are to be made together.
#[derive(Default)]
pub struct WaitingCalls {
    pub rows: Batch,
    /// For each, the position of the offer that leads to it, its head, and where it is written.
    pub offers: Vec<(usize, u32, Span)>,
}

/// A call, spelt out.
pub struct Callee {
    pub target: Target,
    pub arguments: Vec<Value>,
    pub span: Span,
}

impl Keys {
    #[inline]
    fn head(&self, number: u32) -> Rc<Head> {
        self.heads.borrow()[number as usize].clone()
    }

    #[inline]
    fn note_site(&self, head: u32, new: Call, span: Span) {
        if self.heads.borrow()[head as usize].may_be_at_fault {
            self.sites.borrow_mut().insert(new, span);
        }
    }

    /// The target with the variables of an expression bound, and any other words as arguments.
    fn spell_out(&self, rows: &Rows, number: u32) -> Callee {
        let head = self.head(rows.head(number));
        let (mut target, mut arguments) = (head.target.clone(), self.words.values(&rows.words(number)));
        if let Target::Closure(_, scope) | Target::TimedPrefix(_, scope) = &mut target {
            head.variables.iter().zip(arguments.drain(..)).for_each(|(&variable, value)| scope.bind(variable, value));
        }
        Callee { target, arguments, span: head.span }
    }

    pub fn callee(&self, call: Call) -> Callee {
        let callee = self.spell_out(&self.calls.borrow(), call.0);
        Callee { span: self.sites.borrow().get(&call).copied().unwrap_or(callee.span), ..callee }
    }

    pub fn closure(&self, closure: Closure) -> (Rc<Expr>, Scope) {
        match self.spell_out(&self.closures.borrow(), closure.0).target {
            Target::Closure(expr, scope) => (expr, scope),
            _ => unreachable!("see `Evaluator::closure_head`"),
        }
    }

    /// All that tells a call from any other: its code, and the values that the code can see.
    pub fn identity_of_call(&self, call: Call) -> (Stroke, Vec<Value>) {
        self.identity(&self.calls.borrow(), call.0)
    }

    pub fn identity_of_closure(&self, closure: Closure) -> (Stroke, Vec<Value>) {
        self.identity(&self.closures.borrow(), closure.0)
    }

    fn identity(&self, rows: &Rows, number: u32) -> (Stroke, Vec<Value>) {
        let heads = self.heads.borrow();
        let ((origin, captured), _) = heads.get_index(rows.head(number) as usize).expect("no head is removed");
        let code = match *origin {
            Origin::Defined(symbol) => Stroke::Leaf("definition", symbol.index() as i64),
            Origin::Closure(id) => Stroke::Leaf("expression", id.0.into()),
            Origin::TimedPrefix(id) => Stroke::Leaf("timed prefix", id.0.into()),
            Origin::Builtin(builtin) => Stroke::Leaf("built in", builtin as i64),
        };
        let mut values = self.words.values(&rows.words(number));
        values.extend((!captured.is_empty()).then(|| Value::Tuple(self.words.values(captured).into())));
        (code, values)
    }

    #[inline]
    pub fn is_menu(&self, call: Call) -> bool {
        self.heads.borrow()[self.calls.borrow().head(call.0) as usize].is_menu
    }
}

/// What an expression applies, and to which groups of arguments.
pub fn applied(mut expr: &Expr) -> (&Expr, SmallVec<[&[Rc<Expr>]; 2]>) {
    let mut groups = SmallVec::new();
    while let ExprKind::Apply { function, arguments } = &expr.kind {
        groups.push(&arguments[..]);
        expr = function;
    }
    groups.reverse();
    (expr, groups)
}

impl Evaluator<'_> {
    #[inline]
    pub(in crate::cspm::eval) fn words(&self) -> &Words {
        &self.script.keys.words
    }

    /// Appends the words of some variables' values.
    pub(in crate::cspm::eval) fn add_words(
        &self,
        variables: &[Symbol],
        scope: &Scope,
        words: &mut impl Extend<Word>,
    ) -> Result<()> {
        for &variable in variables {
            if let Some(Binding::Variable(value)) = scope.find(variable) {
                words.extend([self.words().word(self.normal(value)?)]);
            }
        }
        Ok(())
    }

    fn normal_words(&self, values: &[Value]) -> Result<SmallVec<[Word; 8]>> {
        values.iter().map(|value| Ok(self.words().word(self.normal(value)?))).collect()
    }

    /// The head for some code, given the locals that it captures from a scope.
    fn head(&self, origin: Origin, free: &[Symbol], scope: &Scope, make: impl FnOnce() -> Head) -> Result<u32> {
        let mut captured = Vec::new();
        self.capture(free, scope, &mut captured)?;
        let captured = captured.into_iter().map(|value| self.words().word(value)).collect();
        let mut heads = self.script.keys.heads.borrow_mut();
        let entry = heads.entry((origin, captured));
        let number = entry.index() as u32;
        entry.or_insert_with(|| Rc::new(Head { number, ..make() }));
        Ok(number)
    }

    fn defined_head(&self, definition: &Rc<Definition>, home: &Scope) -> Result<u32> {
        let name = definition.symbols()[0];
        let known = if let Some(Binding::Defined(slot, _)) = home.find(name) { Some(&slot.head) } else { None };
        if let Some(number) = known.and_then(Cell::get) {
            return Ok(number);
        }
        let number = self.head(Origin::Defined(name), &definition.free, home, || {
            let head = Head::new(Target::Defined(definition.clone(), home.clone()), definition.span);
            match &definition.kind {
                DefinitionKind::Function { clauses, .. } => Head {
                    takes_arguments_whole: (clauses[0].parameters.iter().flatten())
                        .all(|pattern| matches!(pattern.kind, PatternKind::Name(Binder::Variable(_)))),
                    may_be_at_fault: !clauses.iter().any(Clause::matches_anything),
                    is_menu: clauses.iter().all(|clause| is_menu(&clause.body)),
                    ..head
                },
                DefinitionKind::Value { body, .. } | DefinitionKind::Pattern { body, .. } => {
                    Head { is_menu: is_menu(body), ..head }
                }
            }
        })?;
        known.inspect(|known| known.set(Some(number)));
        Ok(number)
    }

    /// The head of the definition of a process that a name stands for.
    pub(in crate::cspm::eval) fn head_named(&self, name: Reference, scope: &Scope) -> Result<u32> {
        let symbol = name.symbol().expect("it is defined");
        match scope.find(symbol) {
            Some(Binding::Defined(slot, home)) => self.defined_head(&slot.definition, home),
            _ => self.defined_head(&self.global_definition(symbol).expect("it is defined"), &Scope::default()),
        }
    }

    /// The head for an expression, whose words are the variables that it uses itself.
    fn expression_head(&self, origin: Origin, expr: &Expr, scope: &Scope, target: impl Fn() -> Target) -> Result<u32> {
        let is_variable = |symbol: &Symbol| matches!(scope.find(*symbol), Some(Binding::Variable(_)));
        let free = || expr.facts.free.iter().copied();
        let defined: SmallVec<[Symbol; 8]> = free().filter(|symbol| !is_variable(symbol)).collect();
        self.head(origin, &defined, scope, || Head {
            variables: free().filter(is_variable).collect(),
            ..Head::new(target(), expr.span)
        })
    }

    pub(in crate::cspm::eval) fn closure_head(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<u32> {
        let target = || Target::Closure(expr.clone(), scope.clone());
        self.expression_head(Origin::Closure(expr.facts.id), expr, scope, target)
    }

    pub(in crate::cspm::eval) fn call_of(&self, head: u32, words: &[Word], span: Span) -> Process {
        let mut calls = self.script.keys.calls.borrow_mut();
        let (count, call) = (calls.count(), Call(calls.number(head, words)));
        if call.0 as usize == count {
            self.script.keys.note_site(head, call, span);
        }
        self.store().call(call)
    }

    /// Makes a batch of calls the targets of their offers.
    pub(in crate::cspm::eval) fn make_calls(&self, waiting: &WaitingCalls, menu: &mut Menu) {
        let (keys, mut store, mut offers) = (&self.script.keys, self.store(), waiting.offers.iter());
        keys.calls.borrow_mut().number_all(&waiting.rows, |number, is_new| {
            let Some(&(position, head, span)) = offers.next() else { return };
            if is_new {
                keys.note_site(head, Call(number), span);
            }
            menu.set_target(position, store.call(Call(number)));
        });
    }

    pub(in crate::cspm::eval) fn suspend(&self, head: u32, words: &[Word]) -> Process {
        let closure = Closure(self.script.keys.closures.borrow_mut().number(head, words));
        self.store().suspended(closure)
    }

    /// The process that a definition names, for these arguments.
    pub(in crate::cspm::eval) fn call(
        &self,
        definition: &Rc<Definition>,
        home: &Scope,
        arguments: &[Value],
        span: Span,
    ) -> Result<Process> {
        Ok(self.call_of(self.defined_head(definition, home)?, &self.normal_words(arguments)?, span))
    }

    pub(super) fn timed_prefix(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        let target = || Target::TimedPrefix(expr.clone(), scope.clone());
        let head = self.expression_head(Origin::TimedPrefix(expr.facts.id), expr, scope, target)?;
        let mut words = SmallVec::<[Word; 8]>::new();
        self.add_words(&expr.facts.free, scope, &mut words)?;
        Ok(self.call_of(head, &words, expr.span))
    }

    pub(super) fn builtin_call(&self, builtin: Builtin, arguments: &[Value], span: Span) -> Result<Process> {
        let make = || Head { may_be_at_fault: true, ..Head::new(Target::Builtin(builtin), span) };
        let head = self.head(Origin::Builtin(builtin), &[], &Scope::default(), make)?;
        Ok(self.call_of(head, &self.normal_words(arguments)?, span))
    }

    pub(in crate::cspm::eval) fn body(&self, call: Call) -> Result<Process> {
        let Callee { target, arguments, span } = self.script.keys.callee(call);
        let _level = self.fuel().level_at(self.script.keys.open_calls.get());
        let itself = self.store().call(call);
        let body = match &target {
            Target::Defined(definition, home) => self
                .enter_definition(definition, home, &arguments)
                .and_then(|outcome| self.term(&self.finish(outcome)?)),
            Target::TimedPrefix(expr, scope) => self.timed_offer(expr, scope, itself),
            Target::Builtin(builtin) => self.builtin_body(*builtin, &arguments, itself, span),
            Target::Closure(..) => unreachable!("closures have keys of their own"),
        };
        body.at(span)
    }

    #[inline]
    pub(in crate::cspm::eval) fn menu(&self, call: Call, menu: &mut Menu) -> Result<bool> {
        self.run_row(&self.script.keys.calls, call.0, menu)
    }

    pub(in crate::cspm::eval) fn closure_menu(&self, closure: Closure, menu: &mut Menu) -> Result<bool> {
        self.run_row(&self.script.keys.closures, closure.0, menu)
    }

    fn run_row(&self, rows: &RefCell<Rows>, number: u32, menu: &mut Menu) -> Result<bool> {
        rows.borrow_mut().make_room(&self.script.budget)?;
        let (head, words) = (rows.borrow().head(number), rows.borrow().words(number));
        self.run(&self.script.keys.head(head), words, menu)
    }

    /// A process that starts only after a step, so that a fault in it must not be met before then.
    ///
    /// Conditions, names and plain runs of events are evaluated at once if that goes well. They then make the same term
    /// wherever they are written, and however their arguments were reached.
    pub fn continuation(&self, mut expr: &Rc<Expr>, scope: &Scope) -> Result<Process> {
        while let ExprKind::If { condition, then, otherwise } = &expr.kind
            && let Some(truth) = self.fuel().attempt(|| self.evaluate_truth(condition, scope))?
        {
            expr = if truth { then } else { otherwise };
        }
        if self.is_plain(expr, scope)
            && let Some(process) = self.fuel().attempt(|| self.evaluate_process(expr, scope))?
        {
            return Ok(process);
        }
        let mut words = SmallVec::<[Word; 8]>::new();
        self.add_words(&expr.facts.free, scope, &mut words).at(expr.span)?;
        Ok(self.suspend(self.closure_head(expr, scope).at(expr.span)?, &words))
    }

    fn is_plain(&self, expr: &Expr, scope: &Scope) -> bool {
        match applied(expr).0.kind {
            ExprKind::Name(Reference::Builtin(_)) => true,
            ExprKind::Name(Reference::Global(symbol)) => self.script.program.yields(symbol) == Yields::Process,
            ExprKind::Name(Reference::Local(symbol)) => match scope.find(symbol) {
                Some(Binding::Defined(slot, _)) => self.names_process(&slot.definition),
                Some(Binding::Variable(value)) => matches!(value.current(), Value::Process(_)),
                None => false,
            },
            ExprKind::Prefix { ref fields, .. } => fields.iter().all(|field| matches!(field, Field::Output(_))),
            _ => false,
        }
    }
}

impl Head {
    fn new(target: Target, span: Span) -> Head {
        let (number, variables, takes_arguments_whole, may_be_at_fault, is_menu, routine) = Default::default();
        Head { number, target, span, variables, takes_arguments_whole, may_be_at_fault, is_menu, routine }
    }
}
