//! From the body of a process definition to a routine.

use std::cell::Cell;
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Binds, Callee, Choice, Datum, Form, Level, Next, Question, Register, Routine, Step};
use crate::cspm::eval::Evaluator;
use crate::cspm::eval::expression::literal;
use crate::cspm::eval::process::applied;
use crate::cspm::names::{
    Builtin, Definition, DefinitionKind, Expr, ExprKind, Field, Operator, Reference, Replicated, Statement, Symbol,
};
use crate::cspm::syntax::{Binary, Chooser, Literal, Unary};
use crate::cspm::value::{Binding, Scope};

/// What is nested deeper than this is one question, so running a routine takes little stack.
const MAX_DEPTH: usize = 40;

/// Whether an expression is sure to be a choice or a prefix, with nothing in it that starts to run with it.
pub fn is_menu(expr: &Expr) -> bool {
    fn within(expr: &Expr, depth: usize) -> bool {
        let inner = |expr: &Rc<Expr>| within(expr, depth + 1);
        match &expr.kind {
            _ if depth > MAX_DEPTH || expr.facts.timing.is_some() => false,
            ExprKind::Name(Reference::Builtin(Builtin::Stop | Builtin::Skip | Builtin::Div))
            | ExprKind::Prefix { .. }
            | ExprKind::Compose { operator: Operator::InternalChoice, .. }
            | ExprKind::Replicate { operator: Replicated::InternalChoice, .. } => true,
            ExprKind::Guard { then: body, .. }
            | ExprKind::Let { body, .. }
            | ExprKind::Replicate { operator: Replicated::ExternalChoice, body, .. } => inner(body),
            ExprKind::If { then, otherwise, .. } => inner(then) && inner(otherwise),
            ExprKind::Compose { operator: Operator::ExternalChoice, processes } => processes.iter().all(inner),
            _ => false,
        }
    }
    within(expr, 0)
}

/// A place in the body.
#[derive(Clone, Copy)]
struct Place {
    level: usize,
    depth: usize,
}

impl Place {
    fn inside(self) -> Place {
        Place { depth: self.depth + 1, ..self }
    }
}

/// No two binders share a symbol, so one table serves for all the levels.
struct Compiler<'c, 'a> {
    evaluator: &'c Evaluator<'a>,
    /// A scope that the definition has been met in. Any other has the same symbols, of the same kinds.
    home: &'c Scope,
    /// The definition, if the first registers are its arguments.
    own: Option<Symbol>,
    levels: Vec<Level>,
    registers: FxHashMap<Symbol, Register>,
    register_count: usize,
    definitions: FxHashMap<Symbol, Rc<Definition>>,
}

impl Evaluator<'_> {
    pub(super) fn routine(
        &self,
        body: &Rc<Expr>,
        (own, parameters): (Option<Symbol>, impl FnOnce() -> Vec<Symbol>),
        home: &Scope,
    ) -> Option<Rc<Routine>> {
        let compile = || {
            let (levels, registers, register_count, definitions) = Default::default();
            let mut compiler = Compiler { evaluator: self, home, own, levels, registers, register_count, definitions };
            let level = compiler.bind(None, parameters());
            let body = compiler.choice(body, Place { level, depth: 0 });
            let (levels, registers) = (compiler.levels, compiler.register_count);
            (!body.is_one_question()).then(|| Rc::new(Routine { body, levels, registers, is_retired: false.into() }))
        };
        self.script.routines.compiled.borrow_mut().entry(body.facts.id).or_insert_with(compile).clone()
    }
}

impl Choice {
    fn is_one_question(&self) -> bool {
        match self {
            Choice::Let(_, body) => body.is_one_question(),
            other => matches!(other, Choice::Ask(..)),
        }
    }
}

impl Compiler<'_, '_> {
    fn bind(&mut self, outer: Option<usize>, variables: Vec<Symbol>) -> usize {
        let first = self.register_count;
        self.registers.extend(variables.iter().copied().zip(first..));
        self.register_count += variables.len();
        self.levels.push(Level { outer, binds: Binds::Variables(variables.into(), first) });
        self.levels.len() - 1
    }

    fn choice(&mut self, expr: &Rc<Expr>, place: Place) -> Choice {
        let inside = place.inside();
        let compiled = match &expr.kind {
            _ if place.depth > MAX_DEPTH || expr.facts.timing.is_some() => None,
            ExprKind::Name(Reference::Builtin(Builtin::Stop)) => Some(Choice::All([].into())),
            ExprKind::Compose { operator: Operator::ExternalChoice, processes } => {
                Some(Choice::All(processes.iter().map(|operand| self.choice(operand, inside)).collect()))
            }
            ExprKind::Guard { condition, then } => {
                Some(Choice::Guard(self.datum(condition, inside), self.choice(then, inside).into()))
            }
            ExprKind::If { condition, then, otherwise } => {
                let branches = [then, otherwise].map(|branch| self.choice(branch, inside));
                Some(Choice::If(self.datum(condition, inside), branches.into()))
            }
            ExprKind::Let { definitions, body } => {
                for definition in definitions {
                    self.definitions.extend(definition.symbols().iter().map(|&name| (name, definition.clone())));
                }
                let level = self.levels.len();
                self.levels.push(Level { outer: Some(place.level), binds: Binds::Definitions(definitions[..].into()) });
                Some(Choice::Let(level, self.choice(body, Place { level, ..inside }).into()))
            }
            ExprKind::Replicate { operator: Replicated::ExternalChoice, statements, body } => {
                (statements.len() < MAX_DEPTH).then(|| self.statements(expr, statements, 0, body, inside))
            }
            ExprKind::Prefix { fields, .. } if fields.iter().all(|field| chooser(field).is_none()) => {
                Some(Choice::Offer(self.step(expr, place).0.into()))
            }
            ExprKind::Prefix { fields, .. } if !fields.iter().map(chooser).contains(&Some(Chooser::Process)) => {
                let (step, level) = self.step(expr, place);
                Some(Choice::Input(step.into(), level))
            }
            _ => self.callee(expr, place).map(Choice::Call),
        };
        compiled.unwrap_or_else(|| Choice::Ask(expr.clone(), self.question(Vec::new(), &expr.facts.free, place)))
    }

    fn statements(&mut self, expr: &Rc<Expr>, all: &[Statement], at: usize, body: &Rc<Expr>, place: Place) -> Choice {
        match all.get(at) {
            None => self.choice(body, place),
            Some(Statement::Condition(condition)) => Choice::Guard(
                self.datum(condition, place),
                self.statements(expr, all, at + 1, body, place.inside()).into(),
            ),
            Some(Statement::Generator { pattern, source }) => {
                let rows = self.question(vec![self.datum(source, place)], &[], place);
                let level = self.bind(Some(place.level), pattern.variables());
                let body = self.statements(expr, all, at + 1, body, Place { level, ..place.inside() }).into();
                Choice::Each { expr: expr.clone(), statement: at, rows, level, body }
            }
        }
    }

    /// A prefix, and the level of what follows it. Its events are remembered by the values of their parts where they
    /// can be, since many states share those.
    fn step(&mut self, prefix: &Rc<Expr>, place: Place) -> (Step, usize) {
        let ExprKind::Prefix { event, fields, then } = &prefix.kind else { unreachable!("only prefixes are steps") };
        let mut parts = if let ExprKind::Dot(parts) = &event.kind { parts.iter().collect() } else { vec![event] };
        let mut bound = Vec::new();
        for field in fields {
            match field {
                Field::Output(value) => parts.push(value),
                Field::Input { pattern, within, .. } => {
                    parts.extend(within);
                    bound.extend(pattern.variables());
                }
            }
        }
        let (mut inputs, mut uses) = (Vec::new(), Vec::new());
        for part in parts {
            let free = &part.facts.free;
            if free.iter().any(|symbol| bound.contains(symbol)) || self.dependencies(free).0.is_empty() {
                uses.extend(free.iter().filter(|symbol| !bound.contains(symbol)));
            } else {
                inputs.push(self.datum(part, place.inside()));
            }
        }
        let events = self.question(inputs, &uses, place);
        let has_input = fields.iter().any(|field| chooser(field).is_some());
        let level = if has_input { self.bind(Some(place.level), bound) } else { place.level };
        (Step { prefix: prefix.clone(), events, next: self.next(then, Place { level, ..place.inside() }) }, level)
    }

    fn next(&mut self, expr: &Rc<Expr>, place: Place) -> Next {
        let form = match &expr.kind {
            _ if place.depth > MAX_DEPTH || expr.facts.timing.is_some() => None,
            ExprKind::Apply { .. } | ExprKind::Name(_) => {
                self.callee(expr, place).map(|it| if self.is_again(&it) { Form::Again } else { Form::Call(it) })
            }
            ExprKind::Prefix { fields, .. } if fields.iter().all(|field| chooser(field).is_none()) => {
                Some(Form::Step(self.step(expr, place).0.into()))
            }
            ExprKind::If { condition, then, otherwise } => {
                let branches = [then, otherwise].map(|branch| self.next(branch, place.inside()));
                Some(Form::If(self.datum(condition, place.inside()), branches.into()))
            }
            _ => Some(self.closure(expr, place)),
        };
        let form = form.unwrap_or_else(|| Form::Ask(self.question(Vec::new(), &expr.facts.free, place)));
        Next { expr: expr.clone(), level: place.level, form }
    }

    fn is_again(&self, callee: &Callee) -> bool {
        let is_same =
            |(position, argument): (usize, &Datum)| matches!(argument, Datum::Register(it) if *it == position);
        matches!(applied(&callee.call).0.kind, ExprKind::Name(name) if name.symbol() == self.own)
            && callee.arguments.iter().enumerate().all(is_same)
    }

    fn closure(&self, expr: &Expr, place: Place) -> Form {
        let (variables, defined): (Vec<Symbol>, Vec<Symbol>) =
            expr.facts.free.iter().partition(|&&symbol| self.definition(symbol).is_none());
        let variables = variables.into_iter().map(|symbol| self.variable(symbol, place)).collect();
        Form::Closure { head: self.question(Vec::new(), &defined, place), variables }
    }

    /// A call of a named process, with all its arguments.
    fn callee(&self, call: &Rc<Expr>, place: Place) -> Option<Callee> {
        let (name, groups) = applied(call);
        let ExprKind::Name(Reference::Global(symbol) | Reference::Local(symbol)) = name.kind else { return None };
        let definition = self.definition(symbol).filter(|definition| self.evaluator.names_process(definition))?;
        let wanted = match &definition.kind {
            DefinitionKind::Function { clauses, .. } => clauses[0].parameters.len(),
            _ => 0,
        };
        (groups.len() == wanted).then(|| Callee {
            call: call.clone(),
            head: self.question(Vec::new(), &name.facts.free, place),
            arguments: groups.into_iter().flatten().map(|argument| self.datum(argument, place.inside())).collect(),
        })
    }

    fn datum(&self, expr: &Rc<Expr>, place: Place) -> Datum {
        let part = |expr| self.datum(expr, place.inside());
        let compiled = match &expr.kind {
            ExprKind::Literal(written) if !matches!(written, Literal::String(_)) => {
                Some(Datum::Constant(self.evaluator.words().word(literal(written))))
            }
            ExprKind::Name(Reference::Local(symbol)) => self.registers.get(symbol).copied().map(Datum::Register),
            _ if place.depth > MAX_DEPTH || self.dependencies(&expr.facts.free).0.is_empty() => None,
            ExprKind::Unary(Unary::Not, operand) => Some(Datum::Not(part(operand).into())),
            ExprKind::If { condition, then, otherwise } => {
                Some(Datum::If([condition, then, otherwise].map(part).into()))
            }
            ExprKind::Binary(operator, left, right) => {
                let operands = [left, right].map(part);
                let may_be_lazy = |operand: &Datum| !operand.is_scalar() && !operand.is_at_hand();
                let is_safe = !is_comparison(*operator)
                    || operands.iter().any(Datum::is_scalar)
                    || !operands.iter().any(may_be_lazy);
                is_safe.then(|| Datum::Binary(*operator, operands.into()))
            }
            ExprKind::Apply { function, arguments } => match function.kind {
                ExprKind::Name(Reference::Builtin(
                    builtin @ (Builtin::Union | Builtin::Inter | Builtin::Diff | Builtin::Member | Builtin::Card),
                )) => Some(Datum::OnSets(builtin, self.question(arguments.iter().map(part).collect(), &[], place))),
                _ => None,
            },
            _ => None,
        };
        compiled.unwrap_or_else(|| Datum::Ask(expr.clone(), self.question(Vec::new(), &expr.facts.free, place)))
    }

    fn variable(&self, symbol: Symbol, place: Place) -> Datum {
        match self.registers.get(&symbol) {
            Some(&register) => Datum::Register(register),
            None => Datum::Captured(symbol, self.question(Vec::new(), &[symbol], place)),
        }
    }

    /// `None` for a variable.
    fn definition(&self, symbol: Symbol) -> Option<Rc<Definition>> {
        if self.registers.contains_key(&symbol) {
            return None;
        }
        match self.home.find(symbol) {
            Some(Binding::Variable(_)) => None,
            Some(Binding::Defined(slot, _)) => Some(slot.definition.clone()),
            None => self.definitions.get(&symbol).cloned().or_else(|| self.evaluator.global_definition(symbol)),
        }
    }

    /// One whose answer depends on the values of `inputs`, and on what some locals mean.
    fn question(&self, mut inputs: Vec<Datum>, uses: &[Symbol], place: Place) -> Question {
        let (registers, sees_head) = self.dependencies(uses);
        inputs.extend(registers.into_iter().map(Datum::Register));
        Question {
            level: place.level,
            inputs: inputs.into(),
            sees_head,
            constant: Cell::new(None),
            answers: Box::default(),
        }
    }

    /// The registers that settle what some locals mean, and whether the captured variables have a say too.
    fn dependencies(&self, uses: &[Symbol]) -> (Vec<Register>, bool) {
        let mut symbols: IndexSet<Symbol, FxBuildHasher> = uses.iter().copied().collect();
        let (mut registers, mut sees_head, mut next) = (Vec::new(), false, 0);
        while let Some(&symbol) = symbols.get_index(next) {
            next += 1;
            match (self.registers.get(&symbol), self.definitions.get(&symbol)) {
                (Some(&register), _) => registers.push(register),
                (_, Some(definition)) => symbols.extend(definition.free.iter()),
                _ => sees_head = true,
            }
        }
        registers.sort_unstable();
        (registers, sees_head)
    }
}

impl Datum {
    /// Whether it is sure to be a number, a truth value or a character.
    fn is_scalar(&self) -> bool {
        matches!(
            self,
            Datum::Constant(_) | Datum::Binary(..) | Datum::Not(_) | Datum::OnSets(Builtin::Member | Builtin::Card, _)
        )
    }

    /// Whether having it in full costs no more than the evaluator's comparison would, at least after the first time.
    fn is_at_hand(&self) -> bool {
        match self {
            Datum::Ask(_, question) => question.inputs.is_empty(),
            other => matches!(other, Datum::Register(_) | Datum::OnSets(..)),
        }
    }
}

fn is_comparison(operator: Binary) -> bool {
    use Binary::*;
    matches!(operator, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
}

fn chooser(field: &Field) -> Option<Chooser> {
    if let Field::Input { chooser, .. } = field { Some(*chooser) } else { None }
}
