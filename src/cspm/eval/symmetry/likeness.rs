//! What could tell constants apart, in the code that a process has yet to run.
//!
//! Code can test constants for equality and put them in collections, and neither depends on which they are. It tells
//! them apart only by naming one, by using a global value or a type that does, or by asking for their order or their
//! text. The code that built the process has run already, so it is free to do all of those.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::constant;
use crate::cspm::eval::Evaluator;
use crate::cspm::eval::process::Target;
use crate::cspm::eval::wording::children;
use crate::cspm::names::{
    Binder, Builtin, Declaration, Definition, DefinitionKind, Expr, ExprId, ExprKind, Field, Items, Operator, Pattern,
    Reference, Replicated, Statement, Symbol,
};
use crate::cspm::syntax::Collection;
use crate::cspm::value::{Binding, Code, Scope, Set, Shape, Type, Value};
use crate::process::{
    ConstantSet, Description, EventSet, Fixture, Key, Likeness, Members, Node, Process, Remark, Synchrony,
};
use crate::source::{Result, Span};

/// What the outline of each described set gives only the names of. Such a set may be vast, and in every assertion.
#[derive(Default)]
pub struct Mentions(RefCell<FxHashMap<Description, Rc<[Value]>>>);

impl Evaluator<'_> {
    pub(super) fn likeness(&self, terms: &[Process]) -> Result<Likeness> {
        let datatypes = self.script.program.declarations().iter().filter_map(|declaration| match declaration {
            Declaration::Datatype { name, constructors } => {
                let plain = constructors.iter().filter(|it| it.fields.is_empty()).map(|it| it.name).collect_vec();
                (plain.len() > 1).then_some((*name, plain))
            }
            _ => None,
        });
        let datatypes = datatypes.collect_vec();
        if datatypes.is_empty() {
            return Ok(Likeness::default());
        }
        let mut walk = Walk {
            evaluator: self,
            constants: datatypes.iter().flat_map(|(name, plain)| plain.iter().map(|&it| (it, *name))).collect(),
            waiting: terms.iter().map(|&term| Task::Value(Value::Process(term))).collect(),
            seen: FxHashSet::default(),
            found: Likeness::default(),
        };
        while let Some(task) = walk.waiting.pop_front() {
            self.fuel().spend(1)?;
            match task {
                Task::Value(value) => walk.value(&value)?,
                Task::Expr(expr) => walk.expression(&expr)?,
            }
        }
        let name = |symbol| self.script.program.name(symbol);
        for (datatype, plain) in datatypes {
            if plain.iter().any(|&symbol| walk.seen.contains(&Seen::Name(symbol))) {
                let constants = plain.into_iter().map(|symbol| (constant(symbol), name(symbol))).collect();
                walk.found.datatypes.push(ConstantSet { name: name(datatype), constants });
            }
        }
        Ok(walk.found)
    }
}

enum Task {
    /// One that an outline gives only the name of.
    Value(Value),
    Expr(Rc<Expr>),
}

#[derive(PartialEq, Eq, Hash)]
enum Seen {
    Term(Process),
    Set(EventSet),
    Expr(ExprId),
    Name(Symbol),
    Type(Type),
}

struct Walk<'a, 'e> {
    evaluator: &'a Evaluator<'e>,
    /// Those that have a sibling and have not been named, each with its datatype.
    constants: BTreeMap<Symbol, Symbol>,
    waiting: VecDeque<Task>,
    seen: FxHashSet<Seen>,
    found: Likeness,
}

impl Walk<'_, '_> {
    fn value(&mut self, value: &Value) -> Result<()> {
        let (evaluator, program) = (self.evaluator, &self.evaluator.script.program);
        match value {
            &Value::Process(term) if self.seen.insert(Seen::Term(term)) => self.term(term)?,
            Value::Constructor(it) if self.seen.insert(Seen::Name(it.symbol)) => {
                let (name, span) = (format!("the type of `{}`", it.name), program.span(it.symbol));
                let fields = || Ok(Value::Set(Set::new(Shape::Tuples(evaluator.field_sets(it)?.to_vec()))));
                self.type_fixture(name, span, fields)?;
            }
            Value::Function(function) => match &function.code {
                Code::Defined(definition, home) => self.defined(definition, home),
                Code::Lambda(lambda, home) => self.suspended(lambda, home),
                &Code::Builtin(builtin, _) => self.builtin(builtin, None),
                Code::Image(_) => {}
            },
            Value::Set(set) if let Shape::Declared(declared, name) = set.shape() => match *declared {
                _ if !self.seen.insert(Seen::Type(*declared)) => {}
                Type::Events => {
                    self.waiting.extend(program.declarations().iter().filter_map(|declaration| match declaration {
                        Declaration::Channel(channel) => Some(Task::Value(evaluator.constructor(channel.name))),
                        _ => None,
                    }));
                }
                Type::Datatype(symbol) | Type::Subtype(symbol) => {
                    let members = || evaluator.expansion(*declared).cloned().map(Value::Set);
                    self.type_fixture(format!("`{name}`"), program.span(symbol), members)?;
                }
            },
            _ => {}
        }
        Ok(())
    }

    fn term(&mut self, term: Process) -> Result<()> {
        let (node, keys) = (self.evaluator.store().node(term).clone(), &self.evaluator.script.keys);
        node.map_operands(|operand, _| {
            self.waiting.push_back(Task::Value(Value::Process(operand)));
            Result::<Process>::Ok(operand)
        })?;
        match node {
            Node::Call(call) => {
                let callee = keys.callee(call);
                match &callee.target {
                    Target::Defined(definition, home) => self.defined(definition, home),
                    Target::Closure(expr, scope) | Target::TimedPrefix(expr, scope) => self.suspended(expr, scope),
                    &Target::Builtin(builtin) => self.builtin(builtin, Some(callee.span)),
                }
                self.key(Key::Call(call))?;
            }
            Node::Suspended(closure) => {
                let (expr, scope) = keys.closure(closure);
                self.suspended(&expr, &scope);
                self.key(Key::Closure(closure))?;
            }
            Node::Prefix(event, _) => self.key(Key::Event(event))?,
            Node::Exception(_, set, _)
            | Node::SynchronisedChoice(_, set, _)
            | Node::SynchronisedInterrupt(_, set, _)
            | Node::Parallel(Synchrony::Shared(set), _)
            | Node::Hide(_, set)
            | Node::Confine(_, set, _) => self.events(set)?,
            Node::Parallel(Synchrony::Alphabetised(alphabets), _) => {
                let sets = self.evaluator.store().alphabet_list(alphabets).clone();
                sets.iter().try_for_each(|&set| self.events(set))?;
            }
            Node::Prioritise(_, priorities) => {
                let rules = self.evaluator.store().priority_rules(priorities).clone();
                rules.iter().flat_map(|rule| [rule.lower, rule.higher]).try_for_each(|set| self.events(set))?;
            }
            Node::Chase(_) => self.builtin(Builtin::Chase, None),
            Node::Transformed(transform, _) if transform.is_transparent => {}
            Node::Transformed(..) | Node::Machine(..) | Node::Proxy(_) => {
                self.obstacle("part of the process has been compiled to numbered states".to_owned(), None);
            }
            Node::Stop
            | Node::Skip
            | Node::Terminated
            | Node::Diverge
            | Node::ExternalChoice(_)
            | Node::InternalChoice(_)
            | Node::Sequence(..)
            | Node::Interrupt(..)
            | Node::Timeout(..)
            | Node::Parallel(Synchrony::Interleaved | Synchrony::Linked(_), _)
            | Node::Rename(..) => {}
        }
        Ok(())
    }

    /// What is in a set that is only described may depend on types.
    fn events(&mut self, set: EventSet) -> Result<()> {
        if !self.seen.insert(Seen::Set(set)) {
            return Ok(());
        }
        let members = self.evaluator.store().members(set).clone();
        match members {
            Members::Listed(_) => Ok(()),
            Members::Described(description) => self.described(description),
            Members::Union(parts) => parts.iter().try_for_each(|&part| self.events(part)),
            Members::Complement(inner) => self.events(inner),
        }
    }

    fn described(&mut self, description: Description) -> Result<()> {
        let known = &self.evaluator.script.mentions.0;
        if !known.borrow().contains_key(&description) {
            let mut met = IndexSet::<Value, FxBuildHasher>::default();
            self.evaluator.outline_key(Key::Set(description), &mut |value| _ = met.insert(value.clone()))?;
            known.borrow_mut().insert(description, met.into_iter().collect());
        }
        self.waiting.extend(known.borrow()[&description].iter().cloned().map(Task::Value));
        Ok(())
    }

    fn key(&mut self, key: Key) -> Result<()> {
        self.evaluator.outline_key(key, &mut |met| self.waiting.push_back(Task::Value(met.clone()))).map(drop)
    }

    /// Returns false if the value cannot be worked out in advance.
    fn fixture(&mut self, name: String, span: Span, value: impl FnOnce() -> Result<Value>) -> Result<bool> {
        let (evaluator, mut met) = (self.evaluator, Vec::new());
        let outline = || evaluator.outline_value(&value()?, &mut |value| met.push(Task::Value(value.clone())));
        let Some(outline) = evaluator.fuel().attempt(outline)? else { return Ok(false) };
        if !met.is_empty() {
            self.waiting.extend(met);
            self.found.fixtures.push(Fixture { name, span, outline });
        }
        Ok(true)
    }

    fn type_fixture(&mut self, name: String, span: Span, value: impl FnOnce() -> Result<Value>) -> Result<()> {
        if !self.fixture(name.clone(), span, value)? {
            self.obstacle(format!("{name} cannot be worked out in advance"), Some(span));
        }
        Ok(())
    }

    /// An expression that uses no variable is judged by its value, and not by how it comes by it.
    fn closed(&mut self, expr: &Rc<Expr>) -> Result<bool> {
        let evaluator = self.evaluator;
        let value = || evaluator.worked_out(&evaluator.evaluate(expr, &Scope::default())?);
        Ok(expr.facts.free.is_empty() && self.fixture("this value".to_owned(), expr.span, value)?)
    }

    fn obstacle(&mut self, text: String, span: Option<Span>) {
        self.found.obstacle.get_or_insert(Remark { text, span });
    }

    fn builtin(&mut self, builtin: Builtin, span: Option<Span>) {
        if let Some(reason) = partiality(builtin) {
            self.obstacle(reason, span);
        }
    }

    fn defined(&mut self, definition: &Definition, home: &Scope) {
        self.definition(definition);
        self.captured(&definition.free, home);
    }

    fn suspended(&mut self, expr: &Rc<Expr>, scope: &Scope) {
        self.waiting.push_back(Task::Expr(expr.clone()));
        self.captured(&expr.facts.free, scope);
    }

    /// The local definitions that some code uses, but for those whose values are in its key.
    fn captured(&mut self, free: &[Symbol], scope: &Scope) {
        let (mut wanted, mut seen) = (free.to_vec(), FxHashSet::default());
        while let Some(symbol) = wanted.pop() {
            if seen.insert(symbol)
                && let Some(Binding::Defined(slot, _)) = scope.find(symbol)
                && (self.evaluator.is_code(slot) || !matches!(slot.normal.result(), Some(Some(_))))
            {
                self.definition(&slot.definition);
                wanted.extend(slot.definition.free.iter());
            }
        }
    }

    fn definition(&mut self, definition: &Definition) {
        match &definition.kind {
            DefinitionKind::Value { body, .. } => self.waiting.push_back(Task::Expr(body.clone())),
            DefinitionKind::Pattern { pattern, body, .. } => {
                self.pattern(pattern);
                self.waiting.push_back(Task::Expr(body.clone()));
            }
            DefinitionKind::Function { clauses, .. } => {
                for clause in clauses {
                    clause.parameters.iter().flatten().for_each(|pattern| self.pattern(pattern));
                    self.waiting.push_back(Task::Expr(clause.body.clone()));
                }
            }
        }
    }

    fn expression(&mut self, expr: &Rc<Expr>) -> Result<()> {
        if !self.seen.insert(Seen::Expr(expr.facts.id)) {
            return Ok(());
        }
        if let Some(duration) = expr.facts.timing.and_then(|timing| timing.duration) {
            self.reference(duration, expr.span)?;
        }
        let statements: &[Statement] = match &expr.kind {
            &ExprKind::Name(Reference::Builtin(builtin))
                if let Some(datatypes) = self.evaluator.script.program.revealed_by(expr) =>
            {
                let remark = partiality(builtin).map(|text| Remark { text, span: Some(expr.span) });
                let seen = self.constants.extract_if(.., |_, datatype| datatypes.contains(datatype));
                self.found.named.extend(seen.filter_map(|(symbol, _)| Some((constant(symbol), remark.clone()?))));
                return Ok(());
            }
            &ExprKind::Name(reference) => return self.reference(reference, expr.span),
            ExprKind::Apply { function, .. } => match function.kind {
                // Its argument only words a fault.
                ExprKind::Name(Reference::Builtin(Builtin::Error)) => return Ok(()),
                ExprKind::Name(Reference::Builtin(builtin)) if builtin.sees_names() && self.closed(expr)? => {
                    return Ok(());
                }
                _ => &[],
            },
            ExprKind::Collection {
                kind: Collection::Set | Collection::Productions,
                items: Items::Listed(items),
                ..
            } if items.len() > 1 && self.closed(expr)? => {
                return Ok(());
            }
            ExprKind::Lambda { parameters, .. } => {
                parameters.iter().for_each(|pattern| self.pattern(pattern));
                &[]
            }
            ExprKind::Let { definitions, .. } => {
                definitions.iter().for_each(|definition| self.definition(definition));
                &[]
            }
            ExprKind::Prefix { fields, .. } => {
                for field in fields {
                    if let Field::Input { pattern, .. } = field {
                        self.pattern(pattern);
                    }
                }
                &[]
            }
            ExprKind::Rename { pairs, .. } | ExprKind::Compose { operator: Operator::Linked(pairs), .. } => {
                &pairs.statements
            }
            ExprKind::Replicate { operator, statements, .. } => {
                if let Replicated::Linked(pairs) = operator {
                    self.statements(&pairs.statements);
                }
                statements
            }
            ExprKind::Collection { statements, .. } => statements,
            ExprKind::Literal(_)
            | ExprKind::If { .. }
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Concat(_)
            | ExprKind::Dot(_)
            | ExprKind::Tuple(_)
            | ExprKind::Map(_)
            | ExprKind::Guard { .. }
            | ExprKind::Hide { .. }
            | ExprKind::Project { .. }
            | ExprKind::Compose { .. } => &[],
        };
        self.statements(statements);
        self.waiting.extend(children(expr).into_iter().cloned().map(Task::Expr));
        Ok(())
    }

    fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if let Statement::Generator { pattern, .. } = statement {
                self.pattern(pattern);
            }
        }
    }

    fn pattern(&mut self, pattern: &Pattern) {
        for binder in pattern.names() {
            if let Binder::Constructor(symbol) = *binder {
                self.constructor(symbol, pattern.span);
            }
        }
    }

    fn constructor(&mut self, symbol: Symbol, span: Span) {
        if self.constants.remove(&symbol).is_some() {
            let text = format!("`{}` is named", self.evaluator.script.program.name(symbol));
            self.found.named.push((constant(symbol), Remark { text, span: Some(span) }));
        }
        self.waiting.push_back(Task::Value(self.evaluator.constructor(symbol)));
    }

    fn reference(&mut self, reference: Reference, span: Span) -> Result<()> {
        let (evaluator, program) = (self.evaluator, &self.evaluator.script.program);
        match reference {
            Reference::Constructor(symbol) => self.constructor(symbol, span),
            Reference::Builtin(Builtin::Events) => self.value(&Value::Set(evaluator.all_events()))?,
            Reference::Builtin(builtin) => self.builtin(builtin, Some(span)),
            Reference::Global(symbol) if self.seen.insert(Seen::Name(symbol)) => {
                let (name, span) = (format!("`{}`", program.name(symbol)), program.span(symbol));
                let value = || evaluator.worked_out(&evaluator.global(symbol)?);
                match evaluator.global_definition(symbol) {
                    Some(definition) => {
                        let is_code = matches!(definition.kind, DefinitionKind::Function { .. })
                            || evaluator.names_process(&definition);
                        if is_code || !self.fixture(name, span, value)? {
                            self.definition(&definition);
                        }
                    }
                    None => self.type_fixture(name, span, value)?,
                }
            }
            Reference::Global(_) | Reference::Local(_) => {}
        }
        Ok(())
    }
}

impl Evaluator<'_> {
    /// A value made normal, unless it is a set, which may be too large to list.
    fn worked_out(&self, value: &Value) -> Result<Value> {
        match self.force(value)? {
            set @ Value::Set(_) => Ok(set.clone()),
            other => self.normal(other),
        }
    }
}

/// Why a built-in function may not treat constants alike.
fn partiality(builtin: Builtin) -> Option<String> {
    let reason = match builtin {
        Builtin::Show => "tells values apart by their names",
        _ if builtin.sees_names() => "depends on the order of values",
        Builtin::Chase | Builtin::ChaseNoCache | Builtin::Deter => "picks one step among several",
        Builtin::TraceWatchdog | Builtin::FailureWatchdog => "makes a process of numbered states",
        _ => return None,
    };
    Some(format!("`{}` {reason}", builtin.name()))
}
