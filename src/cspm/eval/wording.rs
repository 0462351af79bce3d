//! Calls and suspended expressions as text.

use std::rc::Rc;

use super::Script;
use super::apply::part_for;
use super::process::{Callee, Target};
use crate::cspm::names::{
    Builtin, DefinitionKind, Expr, ExprKind, Field, Items, Operator, Pairs, Reference, Replicated, Statement, Symbol,
};
use crate::cspm::syntax::one_line;
use crate::cspm::value::{Binding as Bound, Code, Naming, Printer, Scope, Spacing, Value};
use crate::process::{Binding, Printed, Process, Store, describe};

/// The processes that are written out within one process that is a value.
const MOST_ARGUMENTS: u32 = 32;

pub struct Wording<'a> {
    pub script: &'a Script,
    pub store: &'a Store,
}

impl Naming for Wording<'_> {
    fn symbol(&self, symbol: Symbol) -> String {
        self.script.program.name(symbol).to_string()
    }

    fn process(&self, process: Process) -> String {
        self.argument(process).text
    }

    fn lambda(&self, lambda: &Expr, scope: &Scope) -> String {
        self.expression(lambda, scope).text
    }
}

impl Wording<'_> {
    pub fn spaced(&self) -> Printer<'_> {
        Printer { naming: self, spacing: Spacing::Spaced }
    }

    pub fn tight(&self) -> Printer<'_> {
        Printer { naming: self, spacing: Spacing::Tight }
    }

    /// A process that is a value. Calls may take each other as arguments to any depth, and a few of them can stand for
    /// an enormous text, so only the first few are written.
    fn argument(&self, process: Process) -> Printed {
        let (depth, written) = self.script.arguments.get();
        if written == MOST_ARGUMENTS {
            return Printed { text: "…".to_owned(), binding: Binding::Atom };
        }
        self.script.arguments.set((depth + 1, written + 1));
        let printed = describe(self.store, self.script, process);
        self.script.arguments.update(|(_, written)| (depth, if depth == 0 { 0 } else { written }));
        printed
    }

    pub fn call(&self, callee: &Callee) -> String {
        let applied = |builtin: Builtin, arguments| format!("{}({})", builtin.name(), self.tight().list(arguments));
        match (&callee.target, &callee.arguments[..]) {
            (Target::Defined(definition, _), arguments) => {
                self.tight().call(&self.symbol(definition.symbols()[0]), &definition.kind, arguments)
            }
            (Target::TimedPrefix(expr, scope) | Target::Closure(expr, scope), _) => {
                format!("({})", self.expression(expr, scope).text)
            }
            // The last argument of these is ours: the `tock`, or what an empty buffer holds.
            (Target::Builtin(builtin @ (Builtin::Stop | Builtin::Skip)), _) => builtin.name().to_owned(),
            (Target::Builtin(builtin @ Builtin::Wait), [written @ .., _])
            | (
                Target::Builtin(builtin @ (Builtin::Buffer | Builtin::WeakBuffer | Builtin::SignalBuffer)),
                [written @ .., Value::Nil],
            )
            | (Target::Builtin(builtin), written) => applied(*builtin, written),
        }
    }

    /// The text of an expression, with the values of its variables in their places.
    pub fn expression(&self, expr: &Expr, scope: &Scope) -> Printed {
        let mut uses = Vec::new();
        let mut pending = vec![expr];
        while let Some(inner) = pending.pop() {
            match inner.kind {
                ExprKind::Name(Reference::Local(symbol)) if expr.facts.free.contains(&symbol) => {
                    uses.extend(self.variable(symbol, scope).map(|text| (inner.span, text)));
                }
                _ if inner.facts.free.is_empty() => {}
                _ => pending.extend(children(inner).into_iter().map(Rc::as_ref)),
            }
        }
        uses.sort();
        let file = self.script.sources.file(expr.span.file);
        let (mut text, mut copied) = (String::new(), expr.span.start as usize);
        for (span, value) in uses {
            if let Some(before) = file.text.get(copied..span.start as usize).filter(|_| span.file == file.id) {
                // A name's span takes in the parentheses around it, which the value may need.
                let written = &file.text[span.range()];
                let value = if written.starts_with('(') { format!("({value})") } else { value };
                text.extend([before, &value]);
                copied = span.end as usize;
            }
        }
        text.push_str(&file.text[copied..expr.span.end as usize]);
        let text = one_line(&text);
        let binding = if is_parenthesised(&text) { Binding::Atom } else { binding(expr) };
        Printed { text, binding }
    }

    fn variable(&self, symbol: Symbol, scope: &Scope) -> Option<String> {
        let value = match scope.find(symbol)? {
            Bound::Variable(value) => value.current().clone(),
            Bound::Defined(slot, _) => part_for(symbol, slot, slot.normal.result()?.as_ref()?),
        };
        let needs_parentheses = match (&value, scope.find(symbol)?) {
            // A local function may be recursive, and then its text would have no end.
            (Value::Function(_), Bound::Defined(..)) | (Value::Delayed(_), _) => return None,
            (Value::Function(function), _) => matches!(function.code, Code::Lambda(..)),
            (Value::Int(number), _) => *number < 0,
            (Value::Process(process), _) => {
                let Printed { text, binding } = self.argument(*process);
                return Some(if binding == Binding::Atom { text } else { format!("({text})") });
            }
            _ => false,
        };
        let text = self.tight().value(&value).to_string();
        Some(if needs_parentheses { format!("({text})") } else { text })
    }
}

fn is_parenthesised(text: &str) -> bool {
    let depths = text.chars().scan(0, |depth, character| {
        *depth += i32::from(character == '(') - i32::from(character == ')');
        Some(*depth)
    });
    text.starts_with('(') && depths.take_while(|&depth| depth > 0).count() + 1 == text.chars().count()
}

fn binding(expr: &Expr) -> Binding {
    match &expr.kind {
        ExprKind::Name(_) | ExprKind::Apply { .. } | ExprKind::Rename { .. } => Binding::Atom,
        ExprKind::Prefix { .. } | ExprKind::Guard { .. } => Binding::Prefix,
        _ => Binding::Loosest,
    }
}

fn in_statements(statements: &[Statement]) -> impl Iterator<Item = &Rc<Expr>> {
    statements.iter().map(|(Statement::Generator { source: expr, .. } | Statement::Condition(expr))| expr)
}

pub(super) fn in_pairs(Pairs { pairs, statements }: &Pairs) -> Vec<&Rc<Expr>> {
    pairs.iter().flat_map(|(a, b)| [a, b]).chain(in_statements(statements)).collect()
}

pub(super) fn children(expr: &Expr) -> Vec<&Rc<Expr>> {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Name(_) => Vec::new(),
        ExprKind::Apply { function, arguments } => arguments.iter().chain([function]).collect(),
        ExprKind::Lambda { body: only, .. } | ExprKind::Unary(_, only) => vec![only],
        ExprKind::Let { definitions, body } => {
            let bodies = definitions.iter().flat_map(|definition| match &definition.kind {
                DefinitionKind::Value { body, .. } | DefinitionKind::Pattern { body, .. } => vec![body],
                DefinitionKind::Function { clauses, .. } => clauses.iter().map(|clause| &clause.body).collect(),
            });
            bodies.chain([body]).collect()
        }
        ExprKind::If { condition, then, otherwise } => vec![condition, then, otherwise],
        ExprKind::Binary(_, a, b)
        | ExprKind::Guard { condition: a, then: b }
        | ExprKind::Hide { process: a, events: b }
        | ExprKind::Project { process: a, events: b } => vec![a, b],
        ExprKind::Concat(parts) | ExprKind::Dot(parts) | ExprKind::Tuple(parts) => parts.iter().collect(),
        ExprKind::Collection { items: Items::Listed(items), statements, .. } => {
            items.iter().chain(in_statements(statements)).collect()
        }
        ExprKind::Collection { items: Items::Range { from, to }, statements, .. } => {
            to.iter().chain([from]).chain(in_statements(statements)).collect()
        }
        ExprKind::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).collect(),
        ExprKind::Prefix { event, fields, then } => {
            let in_fields = fields.iter().filter_map(|field| match field {
                Field::Output(value) => Some(value),
                Field::Input { within, .. } => within.as_ref(),
            });
            in_fields.chain([event, then]).collect()
        }
        ExprKind::Rename { process, pairs } => in_pairs(pairs).into_iter().chain([process]).collect(),
        ExprKind::Compose { operator, processes } => {
            let own = match operator {
                Operator::SynchronisingInterrupt(events)
                | Operator::SynchronisingChoice(events)
                | Operator::Exception(events)
                | Operator::Parallel(events) => vec![events],
                Operator::Alphabetised(left, right) => vec![left, right],
                Operator::Linked(pairs) => in_pairs(pairs),
                _ => Vec::new(),
            };
            processes.iter().chain(own).collect()
        }
        ExprKind::Replicate { operator, statements, body } => {
            let own = match operator {
                Replicated::SynchronisingChoice(events)
                | Replicated::Parallel(events)
                | Replicated::Alphabetised(events) => {
                    vec![events]
                }
                Replicated::Linked(pairs) => in_pairs(pairs),
                _ => Vec::new(),
            };
            in_statements(statements).chain(own).chain([body]).collect()
        }
    }
}
