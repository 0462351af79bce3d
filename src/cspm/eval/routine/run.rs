//! Running a routine for one state.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Binds, Callee, Choice, Datum, Form, Next, Question, Register, Routine, Step};
use crate::cspm::eval::Evaluator;
use crate::cspm::eval::expression::checked;
use crate::cspm::eval::process::{Head, Target, WaitingCalls, applied};
use crate::cspm::eval::words::{TRUE, Word, is_normal, natural, truth_word};
use crate::cspm::names::{Builtin, Clause, DefinitionKind, Expr, ExprKind, Pattern, Statement, Symbol};
use crate::cspm::syntax::Binary;
use crate::cspm::value::{Scope, Value};
use crate::process::{Event, Menu, Process};
use crate::source::{Error, Limit, Result};

pub type Registers = SmallVec<[Word; 16]>;

/// Works out the answer to a question, given the words of its inputs.
type Answer<'f, R> = &'f mut dyn FnMut(&mut R, &[Word]) -> Result<u32>;

struct Run<'r, 'a> {
    evaluator: &'r Evaluator<'a>,
    routine: &'r Routine,
    head: &'r Head,
    home: &'r Scope,
    registers: &'r mut [Word],
    /// The scope of each level, if it has been built since the level was last entered.
    scopes: Vec<Option<Scope>>,
    waiting: &'r mut WaitingCalls,
}

/// A way through a table whose rows bind the variables of a level.
struct Rows {
    table: u32,
    /// In words.
    passed: usize,
    level: usize,
    registers: Range<Register>,
}

/// What an operator gives for two small numbers, if that is quick to tell.
#[inline(always)]
fn on_naturals(operator: Binary, left: Word, right: Word) -> Option<Word> {
    let (a, b) = (natural(left)?, natural(right)?);
    match operator {
        Binary::Equal => Some(truth_word(a == b)),
        Binary::NotEqual => Some(truth_word(a != b)),
        Binary::Less => Some(truth_word(a < b)),
        Binary::LessOrEqual => Some(truth_word(a <= b)),
        Binary::Greater => Some(truth_word(a > b)),
        Binary::GreaterOrEqual => Some(truth_word(a >= b)),
        Binary::Add => left.checked_add(right),
        Binary::Subtract => left.checked_sub(right),
        Binary::Multiply => left.checked_mul(right >> 1),
        Binary::Divide => left.checked_div(right).map(|quotient| quotient << 1),
        Binary::Modulo => left.checked_rem(right),
        _ => None,
    }
}

fn variables(clause: &Clause) -> Vec<Symbol> {
    clause.parameters.iter().flatten().flat_map(Pattern::variables).collect()
}

impl Evaluator<'_> {
    /// Fills in the menu of a call or a closure, unless it has no routine.
    #[inline]
    pub(in crate::cspm::eval) fn run(&self, head: &Head, mut words: Registers, menu: &mut Menu) -> Result<bool> {
        let found;
        let (routine, home) = match &head.target {
            Target::Defined(definition, home) => match &definition.kind {
                DefinitionKind::Value { body, .. } => {
                    (head.routine.get_or_init(|| self.routine(body, Vec::new, home)), home)
                }
                DefinitionKind::Function { clauses, .. } if head.takes_arguments_whole => {
                    (head.routine.get_or_init(|| self.routine(&clauses[0].body, || variables(&clauses[0]), home)), home)
                }
                _ => {
                    let (clause, scope) = self.matching_clause(definition, home, &self.words().values(&words))?;
                    let variables = variables(clause);
                    words.clear();
                    self.add_words(&variables, &scope, &mut words)?;
                    found = self.routine(&clause.body, || variables, home);
                    (&found, home)
                }
            },
            Target::Closure(expr, home) => {
                (head.routine.get_or_init(|| self.routine(expr, || head.variables.to_vec(), home)), home)
            }
            Target::TimedPrefix(..) | Target::Builtin(_) => return Ok(false),
        };
        let Some(routine) = routine.as_ref().filter(|routine| !routine.is_retired.get()) else { return Ok(false) };
        let _level = self.fuel().level_at(self.script.keys.open_calls.get());
        self.fuel().descend(String::new)?;
        if words.len() < routine.registers {
            words.resize(routine.registers, 0);
        }
        let waiting = &mut *self.script.routines.waiting.borrow_mut();
        waiting.rows.clear();
        waiting.offers.clear();
        let mut run = Run { evaluator: self, routine, head, home, registers: &mut words, scopes: Vec::new(), waiting };
        let outcome = run.choice(&routine.body, menu).map(|()| self.make_calls(run.waiting, menu));
        routine.is_retired.set(matches!(&outcome, Err(error @ Error::Limit(_)) if !error.is_from_budget()));
        outcome.map(|()| true)
    }

    fn add_table(&self, rows: &[u32]) -> Result<u32> {
        let table = self.script.routines.tables.borrow_mut().add(rows);
        table.ok_or_else(|| Limit::new("there are too many inputs to remember").into())
    }

    /// A set stays as it is described, since listing it may be needless.
    fn operand_word(&self, value: Value) -> Result<Word> {
        let value = match &value {
            Value::Set(set) if !self.is_small(set)? => value,
            _ => self.normal(&value)?,
        };
        Ok(self.words().word(value))
    }
}

impl<'r, 'a> Run<'r, 'a> {
    fn choice(&mut self, choice: &Choice, menu: &mut Menu) -> Result<()> {
        match choice {
            Choice::All(operands) => {
                for operand in operands {
                    // Most operands are guards, and many of those are false.
                    match operand {
                        Choice::Guard(condition, _) if self.word(condition)? != TRUE => {}
                        Choice::Guard(_, then) => self.operand(then, menu)?,
                        other => self.operand(other, menu)?,
                    }
                }
            }
            Choice::Guard(condition, then) => {
                if self.word(condition)? == TRUE {
                    self.choice(then, menu)?;
                }
            }
            Choice::If(condition, branches) => {
                let branch = &branches[usize::from(self.word(condition)? != TRUE)];
                self.choice(branch, menu)?;
            }
            Choice::Let(level, body) => {
                self.enter(*level);
                self.choice(body, menu)?;
            }
            Choice::Each { expr, statement, rows, level, body } => {
                let variables = self.variables(*level).0;
                let rows = self.ask(rows, |run, words| run.draw(expr, *statement, words[0], variables))?;
                let mut rows = self.rows(rows, *level)?;
                while self.bind_next(&mut rows, |_| true).is_some() {
                    self.choice(body, menu)?;
                }
            }
            Choice::Offer(step) => self.offer(step, menu)?,
            Choice::Input(step, level) => self.input(step, *level, menu)?,
            Choice::Call(callee) => menu.include(self.call(callee)?),
            Choice::Ask(expr, question) => {
                menu.include(self.ask_term(question, |evaluator, scope| evaluator.evaluate_process(expr, scope))?);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self, choice: &Choice, menu: &mut Menu) -> Result<()> {
        if let Choice::Offer(step) = choice { self.offer(step, menu) } else { self.choice(choice, menu) }
    }

    #[inline(always)]
    fn offer(&mut self, step: &Step, menu: &mut Menu) -> Result<()> {
        let event = self.event(step)?;
        if menu.wants_else_offers(event) { self.offer_with_target(event, &step.next, menu) } else { Ok(()) }
    }

    /// A call waits to be made with the others.
    #[inline(always)]
    fn offer_with_target(&mut self, event: Event, next: &Next, menu: &mut Menu) -> Result<()> {
        if let Form::Call(callee) = &next.form {
            let (position, fuel) = (menu.offers().len(), self.evaluator.fuel());
            if fuel.attempt(|| self.put_off(callee, position))?.is_some() {
                menu.offer(event, None);
                return Ok(());
            }
            self.waiting.rows.abandon_row();
        }
        menu.offer(event, Some(self.next(next)?));
        Ok(())
    }

    #[inline(always)]
    fn put_off(&mut self, callee: &Callee, position: usize) -> Result<()> {
        let head = self.head_of(callee)?;
        for argument in &callee.arguments {
            let word = self.argument(argument)?;
            self.waiting.rows.add_word(word);
        }
        self.waiting.rows.finish_row(head);
        self.waiting.offers.push((position, head, callee.call.span));
        Ok(())
    }

    /// A row has an event, and then a word for each variable.
    fn input(&mut self, step: &Step, level: usize, menu: &mut Menu) -> Result<()> {
        let variables = self.variables(level).0;
        let rows = self.ask(&step.events, |run, _| {
            let (evaluator, mut rows) = (run.evaluator, Vec::new());
            evaluator.for_each_event(&step.prefix, &run.scope(step.events.level), |event, scope| {
                rows.push(event.index() as u32);
                evaluator.add_words(variables, scope, &mut rows)
            })?;
            evaluator.add_table(&rows)
        })?;
        let mut rows = self.rows(rows, level)?;
        while let Some(event) = self.bind_next(&mut rows, |event| menu.wants_else_offers(Event::numbered(event))) {
            self.offer_with_target(Event::numbered(event), &step.next, menu)?;
        }
        Ok(())
    }

    fn rows(&self, table: u32, level: usize) -> Result<Rows> {
        let words = self.evaluator.script.routines.tables.borrow().get(table).len();
        let (variables, first) = self.variables(level);
        self.evaluator.fuel().spend(words)?;
        Ok(Rows { table, passed: 0, level, registers: first..first + variables.len() })
    }

    /// Enters the level with the next row whose first word passes a test, and gives that word.
    #[inline(always)]
    fn bind_next(&mut self, rows: &mut Rows, mut test: impl FnMut(u32) -> bool) -> Option<u32> {
        let tables = self.evaluator.script.routines.tables.borrow();
        let (table, width) = (tables.get(rows.table), rows.registers.len() + 1);
        while !test(*table.get(rows.passed)?) {
            rows.passed += width;
        }
        let row = &table[rows.passed..][..width];
        rows.passed += width;
        match &mut self.registers[rows.registers.clone()] {
            [only] => *only = row[1],
            registers => registers.copy_from_slice(&row[1..]),
        }
        self.enter(rows.level);
        Some(row[0])
    }

    /// A row for each member that a generator's pattern matches: a spare word, so that no row is empty, and then one for
    /// each variable.
    fn draw(&self, expr: &Expr, statement: usize, source: Word, variables: &[Symbol]) -> Result<u32> {
        let ExprKind::Replicate { statements, .. } = &expr.kind else { unreachable!("see `Compiler::statements`") };
        let Statement::Generator { pattern, .. } = &statements[statement] else { unreachable!("likewise") };
        let (evaluator, mut rows) = (self.evaluator, Vec::new());
        for member in evaluator.members(evaluator.set(&evaluator.words().value(source))?)? {
            evaluator.fuel().spend(1)?;
            let mut scope = Scope::default();
            if evaluator.matches(pattern, member, &mut scope)? {
                rows.push(0);
                evaluator.add_words(variables, &scope, &mut rows)?;
            }
        }
        evaluator.add_table(&rows)
    }

    #[inline(always)]
    fn event(&mut self, step: &Step) -> Result<Event> {
        let number = self.ask(&step.events, |run, _| {
            let mut only = 0;
            run.evaluator.for_each_event(&step.prefix, &run.scope(step.events.level), |event, _| {
                only = event.index() as u32;
                Ok(())
            })?;
            Ok(only)
        })?;
        Ok(Event::numbered(number))
    }

    fn next(&mut self, next: &Next) -> Result<Process> {
        let evaluator = self.evaluator;
        let fuel = evaluator.fuel();
        let made = match &next.form {
            Form::Call(callee) => fuel.attempt(|| self.call(callee))?,
            Form::Step(step) => fuel.attempt(|| {
                let (event, then) = (self.event(step)?, self.next(&step.next)?);
                Ok(evaluator.store().prefix(event, then))
            })?,
            Form::If(condition, branches) => match fuel.attempt(|| self.word(condition))? {
                Some(truth) => Some(self.next(&branches[usize::from(truth != TRUE)])?),
                None => None,
            },
            Form::Closure { head, variables } => {
                let head = self.ask(head, |run, _| evaluator.closure_head(&next.expr, &run.scope(next.level)))?;
                Some(evaluator.suspend(head, &self.arguments(variables)?))
            }
            Form::Ask(question) => {
                Some(self.ask_term(question, |evaluator, scope| evaluator.continuation(&next.expr, scope))?)
            }
        };
        made.map_or_else(|| evaluator.continuation(&next.expr, &self.scope(next.level)), Ok)
    }

    fn call(&mut self, callee: &Callee) -> Result<Process> {
        let (head, words) = (self.head_of(callee)?, self.arguments(&callee.arguments)?);
        Ok(self.evaluator.call_of(head, &words, callee.call.span))
    }

    #[inline(always)]
    fn head_of(&mut self, callee: &Callee) -> Result<u32> {
        self.ask(&callee.head, |run, _| match applied(&callee.call).0.kind {
            ExprKind::Name(reference) => run.evaluator.head_named(reference, &run.scope(callee.head.level)),
            _ => unreachable!("see `Compiler::callee`"),
        })
    }

    fn arguments(&mut self, arguments: &[Datum]) -> Result<Registers> {
        arguments.iter().map(|argument| self.argument(argument)).collect()
    }

    #[inline(always)]
    fn argument(&mut self, argument: &Datum) -> Result<Word> {
        let word = self.word(argument)?;
        if is_normal(word) { Ok(word) } else { self.normal(word) }
    }

    #[cold]
    fn normal(&self, word: Word) -> Result<Word> {
        let words = self.evaluator.words();
        Ok(words.word(self.evaluator.normal(&words.value(word))?))
    }

    #[inline(always)]
    fn word(&mut self, datum: &Datum) -> Result<Word> {
        let quick = match datum {
            Datum::Binary(operator, operands) => (self.at_hand(&operands[0]).zip(self.at_hand(&operands[1])))
                .and_then(|(left, right)| on_naturals(*operator, left, right)),
            other => self.at_hand(other),
        };
        quick.map_or_else(|| self.compute(datum), Ok)
    }

    #[inline(always)]
    fn at_hand(&self, datum: &Datum) -> Option<Word> {
        match datum {
            Datum::Register(register) => Some(self.registers[*register]),
            Datum::Constant(word) => Some(*word),
            Datum::Ask(_, question) => question.constant.get(),
            _ => None,
        }
    }

    #[inline(never)]
    fn binary(&self, operator: Binary, left: Word, right: Word) -> Result<Word> {
        let (evaluator, words) = (self.evaluator, self.evaluator.words());
        Ok(match operator {
            Binary::And | Binary::Or => right,
            Binary::Equal | Binary::NotEqual if is_normal(left) && is_normal(right) => {
                truth_word((left == right) == (operator == Binary::Equal))
            }
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Divide | Binary::Modulo => {
                let integer = |word| evaluator.integer(&words.value(word));
                words.word(checked(operator, integer(left)?, integer(right)?)?)
            }
            _ => truth_word(evaluator.compare(operator, &words.value(left), &words.value(right))?),
        })
    }

    #[inline(never)]
    fn compute(&mut self, datum: &Datum) -> Result<Word> {
        let evaluator = self.evaluator;
        match datum {
            Datum::Constant(word) => Ok(*word),
            Datum::Register(register) => Ok(self.registers[*register]),
            Datum::Binary(operator, operands) => {
                let left = self.word(&operands[0])?;
                if matches!((operator, left == TRUE), (Binary::And, false) | (Binary::Or, true)) {
                    return Ok(left);
                }
                let right = self.word(&operands[1])?;
                on_naturals(*operator, left, right).map_or_else(|| self.binary(*operator, left, right), Ok)
            }
            Datum::Not(operand) => Ok(truth_word(self.word(operand)? != TRUE)),
            Datum::If(parts) => {
                let branch = if self.word(&parts[0])? == TRUE { &parts[1] } else { &parts[2] };
                self.word(branch)
            }
            Datum::OnSets(builtin, question) => self.on_sets(*builtin, question),
            Datum::Captured(symbol, question) => self.ask(question, |run, _| {
                let mut words = Registers::new();
                evaluator.add_words(&[*symbol], run.home, &mut words).map(|()| words[0])
            }),
            Datum::Ask(expr, question) => self
                .ask(question, |run, _| evaluator.operand_word(evaluator.evaluate(expr, &run.scope(question.level))?)),
        }
    }

    #[inline(always)]
    fn on_sets(&mut self, function: Builtin, question: &Question) -> Result<Word> {
        let (evaluator, masks) = (self.evaluator, &self.evaluator.script.routines.masks);
        let mut answer = |run: &mut Self, words: &[Word]| {
            let operands: SmallVec<[Value; 2]> = words.iter().map(|&word| evaluator.words().value(word)).collect();
            evaluator.operand_word(evaluator.apply_builtin(function, None, &operands, run.head.span)?)
        };
        let [first, second] = &question.inputs[..] else { return self.ask(question, answer) };
        let operands = [self.word(first)?, self.word(second)?];
        let Some(mask) = masks.borrow_mut().combine(evaluator.words(), function, operands) else {
            return self.recall(question, &operands, &mut answer);
        };
        if let Some(known) = masks.borrow().result(mask) {
            return Ok(known);
        }
        answer(self, &operands).inspect(|&result| masks.borrow_mut().remember(mask, result))
    }

    fn ask_term(
        &mut self,
        question: &Question,
        answer: impl Fn(&Evaluator, &Scope) -> Result<Process>,
    ) -> Result<Process> {
        let number = self.ask(question, |run, _| Ok(answer(run.evaluator, &run.scope(question.level))?.index() as u32));
        number.map(Process::numbered)
    }

    /// The remembered answer, or else the one that `answer` gives for the words of the inputs.
    #[inline(always)]
    fn ask(&mut self, question: &Question, mut answer: impl FnMut(&mut Self, &[Word]) -> Result<u32>) -> Result<u32> {
        question.constant.get().map_or_else(|| self.look_up(question, &mut answer), Ok)
    }

    #[inline(never)]
    fn look_up(&mut self, question: &Question, answer: Answer<Self>) -> Result<u32> {
        match (&question.inputs[..], question.sees_head) {
            ([only], false) => {
                let key = [self.word(only)?];
                self.recall(question, &key, answer)
            }
            (inputs, _) => {
                let mut key = Registers::new();
                if question.sees_head {
                    key.push(self.head.number << 1);
                }
                for input in inputs {
                    key.push(self.word(input)?);
                }
                self.recall(question, &key, answer)
            }
        }
    }

    #[inline(always)]
    fn recall(&mut self, question: &Question, key: &[Word], answer: Answer<Self>) -> Result<u32> {
        question.answers.get(key).map_or_else(|| self.learn(question, key, answer), Ok)
    }

    #[inline(never)]
    fn learn(&mut self, question: &Question, key: &[Word], answer: Answer<Self>) -> Result<u32> {
        let answer = answer(self, &key[usize::from(question.sees_head)..])?;
        if key.is_empty() {
            question.constant.set(Some(answer));
        } else {
            question.answers.insert(key, answer);
        }
        Ok(answer)
    }

    #[inline]
    fn variables(&self, level: usize) -> (&'r [Symbol], Register) {
        match &self.routine.levels[level].binds {
            Binds::Variables(variables, first) => (variables, *first),
            Binds::Definitions(_) => (&[], 0),
        }
    }

    #[inline]
    fn enter(&mut self, level: usize) {
        if let Some(scope) = self.scopes.get_mut(level) {
            *scope = None;
        }
    }

    fn scope(&mut self, level: usize) -> Scope {
        self.scopes.resize(self.scopes.len().max(level + 1), None);
        if let Some(scope) = &self.scopes[level] {
            return scope.clone();
        }
        let own = &self.routine.levels[level];
        let mut scope = own.outer.map_or_else(|| self.home.clone(), |outer| self.scope(outer));
        match &own.binds {
            Binds::Definitions(definitions) => scope = scope.with_definitions(definitions),
            Binds::Variables(variables, first) => {
                for (&variable, &word) in variables.iter().zip(&self.registers[*first..]) {
                    scope.bind(variable, self.evaluator.words().value(word));
                }
            }
        }
        self.scopes[level].insert(scope).clone()
    }
}
