//! Names, and the application of functions.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use super::clauses::FEW_CLAUSES;
use super::expression::Outcome;
use super::{Evaluator, Locate, fault};
use crate::cspm::names::{
    Builtin, Clause, Definition, DefinitionKind, Expr, ExprKind, FixedParameter, Reference, Symbol,
};
use crate::cspm::syntax::Collection;
use crate::cspm::types::Yields;
use crate::cspm::value::{Binding, Code, Few, Function, Scope, Slot, Value, quoted};
use crate::source::{Diagnostic, Result, Span};

impl Evaluator<'_> {
    /// The value that a name has in `expr`.
    pub(super) fn lookup(&self, reference: Reference, expr: &Expr, scope: &Scope) -> Result<Value> {
        match reference {
            Reference::Global(symbol) => self.global(symbol),
            Reference::Constructor(symbol) => Ok(self.constructor(symbol)),
            Reference::Builtin(builtin) => self.builtin(builtin, expr),
            Reference::Local(symbol) => match scope.find(symbol).expect("the resolver has put every name in scope") {
                Binding::Variable(value) => Ok(value.clone()),
                // Kept in its slot, a local function would hold the scope that holds it.
                Binding::Defined(slot, home) if matches!(slot.definition.kind, DefinitionKind::Function { .. }) => {
                    Ok(Value::function(Code::Defined(slot.definition.clone(), home.clone())))
                }
                Binding::Defined(slot, home) => Ok(part_for(symbol, slot, self.defined(slot, home)?)),
            },
        }
    }

    #[inline]
    pub(super) fn names_process(&self, definition: &Definition) -> bool {
        *definition.names_process.get_or_init(|| match definition.kind {
            DefinitionKind::Value { name, .. } | DefinitionKind::Function { name, .. } => {
                self.script.program.yields(name) == Yields::Process
            }
            DefinitionKind::Pattern { .. } => false,
        })
    }

    /// The value of a definition. For a pattern, that is the tuple of its variables.
    pub(super) fn defined<'s>(&self, slot: &'s Slot, home: &Scope) -> Result<&'s Value> {
        let definition = &slot.definition;
        let value = slot.value.force(|| match &definition.kind {
            DefinitionKind::Function { .. } => Ok(Value::function(Code::Defined(definition.clone(), home.clone()))),
            DefinitionKind::Value { .. } if self.names_process(definition) => {
                self.call(definition, home, &[], definition.span).map(Value::Process)
            }
            DefinitionKind::Value { body, .. } => self.evaluate(body, home),
            DefinitionKind::Pattern { pattern, variables, body } => {
                let (value, mut bound) = (self.evaluate(body, home)?, Scope::default());
                if !self.matches(pattern, &value, &mut bound)? {
                    return fault(format!("{} does not match this pattern", self.quote(&value))).at(pattern.span);
                }
                let values = variables.iter().map(|&name| self.lookup(Reference::Local(name), body, &bound));
                values.collect::<Result<_>>().map(Value::Tuple)
            }
        })?;
        value.ok_or_else(|| self.circular(definition.symbols()[0]).into())
    }

    pub(super) fn circular(&self, symbol: Symbol) -> Diagnostic {
        let program = &self.script.program;
        Diagnostic::error(format!("`{}` is defined in terms of itself", program.name(symbol)))
            .at(program.span(symbol))
            .note("its value is needed in order to work out its value")
    }

    pub(super) fn lambda(&self, expr: &Rc<Expr>, scope: &Scope) -> Value {
        Value::function(Code::Lambda(expr.clone(), scope.clone()))
    }

    pub(super) fn application(
        &self,
        expr: &Expr,
        function: &Rc<Expr>,
        arguments: &[Rc<Expr>],
        scope: &Scope,
    ) -> Result<Outcome> {
        if let ExprKind::Name(Reference::Builtin(builtin)) = function.kind {
            return self.builtin_application(builtin, (function, arguments), scope, expr.span).map(Outcome::Value);
        }
        let function = self.operand(function, scope)?;
        let (is_eager, mut values) = (self.needs_its_arguments(&function), Few::with_capacity(arguments.len()));
        for argument in arguments {
            values.push(if is_eager { self.evaluate(argument, scope)? } else { self.delay(argument, scope) });
        }
        self.enter(&function, &values, expr.span)
    }

    fn builtin_application(
        &self,
        builtin: Builtin,
        (name, arguments): (&Expr, &[Rc<Expr>]),
        scope: &Scope,
        span: Span,
    ) -> Result<Value> {
        let apply = |values: &[Value]| self.apply_builtin(builtin, name.facts.timing, values, span);
        match (builtin, arguments) {
            // The members of `Union({A, B})` need not be compared, so they need not be listed.
            (Builtin::UnionAll, [only])
                if let ExprKind::Collection { kind: Collection::Set, items, statements } = &only.kind =>
            {
                self.union_of_items(items, statements, scope).map(Value::Set)
            }
            (Builtin::Member, [value, set]) => {
                self.member(&*self.operand(value, scope)?, &*self.operand(set, scope)?).map(Value::Bool)
            }
            (_, [only]) => apply(std::slice::from_ref(&*self.operand(only, scope)?)),
            (_, [first, second]) => apply(&[self.evaluate(first, scope)?, self.evaluate(second, scope)?]),
            _ => apply(&arguments.iter().map(|argument| self.evaluate(argument, scope)).collect::<Result<Vec<_>>>()?),
        }
    }

    fn needs_its_arguments(&self, function: &Value) -> bool {
        let Value::Function(function) = function else { return false };
        match &function.code {
            Code::Defined(definition, _) => self.names_process(definition),
            Code::Lambda(..) => false,
            Code::Builtin(..) | Code::Image(_) => true,
        }
    }

    pub(super) fn apply(&self, function: &Value, arguments: &[Value], span: Span) -> Result<Value> {
        let _level = self.fuel().level();
        self.finish(self.enter(self.force(function)?, arguments, span)?)
    }

    fn enter(&self, function: &Value, arguments: &[Value], span: Span) -> Result<Outcome> {
        let Value::Function(function) = function else { return self.mismatch("a function", function) };
        match &function.code {
            Code::Builtin(builtin, timing) => {
                self.apply_builtin(*builtin, *timing, arguments, span).map(Outcome::Value)
            }
            Code::Image(images) => {
                let image = images.get(&self.normal(&arguments[0])?).cloned();
                Ok(Outcome::Value(image.unwrap_or_else(|| Value::Set(self.script.empty_set.clone()))))
            }
            Code::Lambda(lambda, home) => {
                let ExprKind::Lambda { parameters, body } = &lambda.kind else { unreachable!("made by `lambda`") };
                self.fuel()
                    .descend(|| format!("the recursion of {}", quoted(self.script.sources.text(lambda.span))))?;
                let mut scope = home.clone();
                if !self.all_match(parameters, arguments, &mut scope)? {
                    let arguments = self.word(|wording| quoted(wording.spaced().list(arguments)));
                    let error = Diagnostic::error(format!("the function's patterns do not match {arguments}"));
                    return Err(error.related(lambda.span, "this is the function").into());
                }
                Ok(Outcome::Continue(body.clone(), scope))
            }
            Code::Defined(definition, home) => {
                let arguments = match &function.arguments[..] {
                    [] => Cow::Borrowed(arguments),
                    earlier => Cow::Owned([earlier, arguments].concat()),
                };
                let groups = function.groups + 1;
                if groups < clauses(definition)[0].parameters.len() {
                    let (code, arguments) = (function.code.clone(), arguments.into_owned());
                    let partial = Function { code, arguments, groups, identity: OnceCell::new() };
                    Ok(Outcome::Value(Value::Function(Rc::new(partial))))
                } else if self.names_process(definition) {
                    Ok(Outcome::Value(Value::Process(self.call(definition, home, &arguments, span)?)))
                } else {
                    self.enter_definition(definition, home, &arguments)
                }
            }
        }
    }

    /// Goes on to the body of the first clause that matches.
    pub(super) fn enter_definition(
        &self,
        definition: &Definition,
        home: &Scope,
        arguments: &[Value],
    ) -> Result<Outcome> {
        self.fuel().descend(|| {
            let (name, call) = self.name_and_call(definition, arguments);
            format!("the recursion of `{name}`, on coming to {call},")
        })?;
        if let DefinitionKind::Value { body, .. } = &definition.kind {
            return Ok(Outcome::Continue(body.clone(), home.clone()));
        }
        let (clause, scope) = self.matching_clause(definition, home, arguments)?;
        Ok(Outcome::Continue(clause.body.clone(), scope))
    }

    fn name_and_call(&self, definition: &Definition, arguments: &[Value]) -> (Rc<str>, String) {
        let name = self.script.program.name(definition.symbols()[0]);
        let call = self.word(|wording| quoted(wording.spaced().call(&name, &definition.kind, arguments)));
        (name, call)
    }

    /// The first clause that matches, and the scope with its variables.
    pub(super) fn matching_clause<'d>(
        &self,
        definition: &'d Definition,
        home: &Scope,
        arguments: &[Value],
    ) -> Result<(&'d Clause, Scope)> {
        let all = clauses(definition);
        let attempt = |position: usize| {
            let (clause, mut scope) = (&all[position], home.clone());
            let matches = match &clause.parameters[..] {
                [only] => self.all_match(only, arguments, &mut scope)?,
                groups => self.all_match(groups.iter().flatten(), arguments, &mut scope)?,
            };
            Ok(matches.then_some((clause, scope)))
        };
        let found = if all.len() <= FEW_CLAUSES {
            (0..all.len()).find_map(|position| attempt(position).transpose()).transpose()?
        } else {
            self.find_clause(&self.clause_index(definition.symbols()[0], all), arguments, &attempt)?
        };
        if let Some(found) = found {
            return Ok(found);
        }
        let (name, call) = self.name_and_call(definition, arguments);
        let error = Diagnostic::error(format!("no clause of `{name}` matches {call}"));
        Err(match FixedParameter::of(clauses(definition)) {
            Some(fixed) => fixed.explain(error.into()),
            None => error.related(self.script.program.span(definition.symbols()[0]), "defined here").into(),
        })
    }
}

fn clauses(definition: &Definition) -> &[Clause] {
    if let DefinitionKind::Function { clauses, .. } = &definition.kind { clauses } else { &[] }
}

/// The share of a slot's value that one of its symbols stands for.
pub(super) fn part_for(symbol: Symbol, slot: &Slot, whole: &Value) -> Value {
    let part = match (&slot.definition.kind, whole) {
        (DefinitionKind::Pattern { variables, .. }, Value::Tuple(values)) => {
            variables.iter().zip(values.iter()).find(|(variable, _)| **variable == symbol).map(|(_, value)| value)
        }
        _ => None,
    };
    part.unwrap_or(whole).clone()
}
