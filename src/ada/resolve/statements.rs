//! Statements and exception handlers.

use super::scope::Entity;
use super::standard::EXCEPTION_OCCURRENCE;
use super::{EnclosingLoop, Resolver};
use crate::ada::stop::{Result, error, or_refusal, refuse};
use crate::ada::syntax::{self, Identifier};
use crate::ada::typed::{
    Alternative, Block, Call, Callee, Class, Concurrency, Constraint, Declaration, Domain, ExceptionId, Expr, ExprKind,
    Handler, Indication, Iteration, Loop, LoopId, Scheme, Statement, StatementKind, Trigger,
};
use crate::source::{Span, deeper};

impl<'a> Resolver<'a> {
    /// Resolves a block in the current scope.
    pub(super) fn block(&mut self, block: &'a syntax::Block) -> Result<Block> {
        let (declarations, statements) = (self.declarations(&block.declarations)?, self.statements(&block.statements)?);
        let handlers = block.handlers.iter().filter_map(|handler| self.handler(handler).transpose());
        Ok(Block {
            declarations,
            statements,
            handlers: handlers.collect::<Result<_>>()?,
            begin: block.begin,
            end: block.end,
        })
    }

    /// Nothing if it is only for exceptions of units that are not supported, which nothing raises.
    fn handler(&mut self, handler: &'a syntax::Handler) -> Result<Option<Handler>> {
        let mut exceptions = Vec::new();
        let is_others = matches!(handler.choices[0].kind, syntax::ExprKind::Others);
        self.facts.handles_others |= is_others;
        for choice in handler.choices.iter().filter(|_| !is_others) {
            exceptions.extend(or_refusal(self.exception(choice).map(Some), |_| None)?);
        }
        exceptions.iter().for_each(|&exception| self.tables[exception].is_handled = true);
        let was_handler = std::mem::replace(&mut self.context.is_handler, true);
        let statements = self.in_new_scope(None, |resolver| {
            let Some(name) = &handler.name else { return resolver.statements(&handler.statements) };
            let occurrence = resolver.add_object(name, EXCEPTION_OCCURRENCE, true);
            resolver.scopes.declare(resolver.view, &name.key, Entity::Object(occurrence));
            let value =
                Expr { kind: ExprKind::Unknown("an exception", Vec::new()), ty: EXCEPTION_OCCURRENCE, span: name.span };
            let (declarations, statements) =
                (vec![Declaration::Alias(occurrence, value)], resolver.statements(&handler.statements)?);
            let block = Block { declarations, statements, ..Block::empty(name.span) };
            Ok(vec![Statement { kind: StatementKind::Block(block), span: handler.span }])
        });
        self.context.is_handler = was_handler;
        let statements = statements?;
        Ok((is_others || !exceptions.is_empty()).then_some(Handler { exceptions, statements, span: handler.span }))
    }

    pub(super) fn exception(&mut self, name: &syntax::Expr) -> Result<ExceptionId> {
        match self.entity(name)? {
            Some(Entity::Exception(exception)) => Ok(exception),
            _ => self.is_not("an exception", name.span),
        }
    }

    fn statements(&mut self, statements: &'a [syntax::Statement]) -> Result<Vec<Statement>> {
        statements.iter().map(|statement| self.statement(statement)).collect()
    }

    fn statement(&mut self, syntax::Statement { kind, span }: &'a syntax::Statement) -> Result<Statement> {
        self.start_phrase(Some(*span))?;
        Ok(Statement {
            kind: or_refusal(deeper(|| self.statement_kind(kind, *span)), StatementKind::Unsupported)?,
            span: *span,
        })
    }

    fn statement_kind(&mut self, kind: &'a syntax::StatementKind, span: Span) -> Result<StatementKind> {
        use syntax::StatementKind as Written;
        Ok(match kind {
            Written::Null => StatementKind::Null,
            Written::Label(label) => {
                self.facts.labels.insert(label.key.clone());
                StatementKind::Label(label.key.clone())
            }
            Written::Goto(label) => {
                let may_go_back = self.facts.labels.contains(&label.key);
                self.facts.has_goto = true;
                self.facts.has_backward_goto |= may_go_back;
                StatementKind::Goto { label: label.key.clone(), may_go_back }
            }
            Written::Assert(condition) => StatementKind::Assert(self.condition(condition)?),
            Written::Assign(target, value) => self.assignment(target, value)?,
            Written::Call(call) => StatementKind::Call(self.procedure_call(call)?),
            Written::If(arms, otherwise) => {
                let arms =
                    arms.iter().map(|(condition, arm)| Ok((self.lazy_condition(condition)?, self.statements(arm)?)));
                StatementKind::If(arms.collect::<Result<_>>()?, self.statements(otherwise)?)
            }
            Written::Case(subject, arms) => {
                let subject = self.expression(subject, None)?;
                let arms =
                    arms.iter().map(|(choices, arm)| Ok((self.choices(choices, subject.ty)?, self.statements(arm)?)));
                let arms = arms.collect::<Result<_>>()?;
                StatementKind::Case(subject, arms)
            }
            Written::Loop(name, scheme, body) => self.loop_statement(name.as_ref(), scheme, body)?,
            Written::Block(name, block) => StatementKind::Block(
                self.in_new_scope(name.as_ref().map(|name| &*name.key), |resolver| resolver.block(block))?,
            ),
            Written::Exit(name, condition) => {
                let is_meant =
                    |each: &&EnclosingLoop| name.as_ref().is_none_or(|name| each.name.as_ref() == Some(&name.key));
                let Some(id) = self.context.loops.iter().rfind(is_meant).map(|each| each.id) else {
                    return error("there is no such loop for this `exit` to leave", span);
                };
                StatementKind::Exit(id, condition.as_ref().map(|condition| self.condition(condition)).transpose()?)
            }
            Written::Return(value) => self.return_statement(value.as_ref(), span)?,
            Written::ExtendedReturn(object, block) => {
                self.in_new_scope(None, |resolver| resolver.extended_return(object, block, span))?
            }
            Written::Raise(None, _) if !self.context.is_handler => {
                return error("`raise` needs an exception's name outside a handler", span);
            }
            Written::Raise(exception, message) => StatementKind::Raise(
                exception.as_ref().map(|exception| self.exception(exception)).transpose()?,
                message.as_ref().map(|message| self.expression(message, Some(self.standard.string))).transpose()?,
            ),
            Written::Delay(time) => StatementKind::Delay(self.time(time)?),
            Written::Abort(tasks) => {
                self.facts.has_abort = true;
                let tasks: Vec<_> = tasks.iter().map(|task| self.task(task)).collect::<Result<_>>()?;
                tasks.iter().for_each(|task| self.for_units_of(task.ty, |unit| unit.is_aborted = true));
                StatementKind::Abort(tasks)
            }
            Written::Accept(accept) => StatementKind::Accept(self.accept(accept)?),
            Written::Requeue { entry, with_abort } => self.requeue(entry, *with_abort, span)?,
            Written::Select(alternatives, otherwise) => {
                let is_timed = alternatives.iter().any(|each| matches!(each.trigger, syntax::Trigger::Delay(_)));
                if let Some(task) = self.context.task {
                    self.tables[task].minds_queues |= is_timed || otherwise.is_some();
                }
                StatementKind::Select(
                    alternatives.iter().map(|alternative| self.alternative(alternative)).collect::<Result<_>>()?,
                    otherwise.as_ref().map(|statements| self.statements(statements)).transpose()?,
                )
            }
            Written::Poll { call, accepted, delay, otherwise } => StatementKind::Poll {
                call: self.polled_call(call)?,
                delay: delay.as_ref().map(|time| self.time(time)).transpose()?,
                accepted: self.statements(accepted)?,
                otherwise: self.statements(otherwise)?,
            },
            Written::Asynchronous { trigger, triggered, part } => {
                self.facts.has_abort = true;
                let kind = match &trigger.kind {
                    Written::Call(call) => StatementKind::Call(self.polled_call(call)?),
                    delay => self.statement_kind(delay, trigger.span)?,
                };
                let trigger = Box::new(Statement { kind, span: trigger.span });
                StatementKind::Asynchronous {
                    trigger,
                    triggered: self.statements(triggered)?,
                    part: self.statements(part)?,
                }
            }
            Written::Unsupported(refusal) => StatementKind::Unsupported(refusal.clone()),
        })
    }

    /// A condition that is refused only if it is evaluated.
    fn lazy_condition(&mut self, condition: &syntax::Expr) -> Result<Expr> {
        let (ty, span) = (crate::ada::typed::TypeId::BOOLEAN, condition.span);
        or_refusal(self.condition(condition), |refusal| Expr { kind: ExprKind::Unsupported(refusal), ty, span })
    }

    fn assignment(&mut self, target: &syntax::Expr, value: &syntax::Expr) -> Result<StatementKind> {
        let target = self.variable(target, None)?;
        self.note_escape(target.ty);
        self.target = Some(target.ty);
        let value = self.expression(value, Some(target.ty));
        self.target = None;
        Ok(StatementKind::Assign(target, value?))
    }

    /// The target of an assignment, or with its expected type an `out` parameter.
    pub(super) fn variable(
        &mut self,
        name: &syntax::Expr,
        expected: Option<crate::ada::typed::TypeId>,
    ) -> Result<Expr> {
        let variable = self.expression(name, expected)?;
        if variable.root().is_some_and(|root| self.tables[root].is_constant) {
            return self.is_not("a variable", name.span);
        }
        self.note_assignment(&variable, expected.is_some());
        Ok(variable)
    }

    /// What a `delay` waits for.
    fn time(&mut self, time: &syntax::Expr) -> Result<Expr> {
        let duration = self.standard.duration;
        let is_relative = self.types(time)?.iter().any(|&ty| self.fits(ty, duration));
        self.expression(time, is_relative.then_some(duration))
    }

    pub(super) fn task(&mut self, name: &syntax::Expr) -> Result<Expr> {
        let task = self.prefix(name, |_, _| true)?;
        match self.tables.class(task.ty) {
            Class::Concurrent(unit) if self.tables[*unit].kind == Concurrency::Task => Ok(task),
            Class::Interface => Ok(task),
            _ => self.is_not("a task", name.span),
        }
    }

    fn loop_statement(
        &mut self,
        name: Option<&Identifier>,
        scheme: &syntax::Scheme,
        body: &'a [syntax::Statement],
    ) -> Result<StatementKind> {
        let (id, first_site) = (Loop::default().add_to(&mut self.tables), self.allocations.sites.len());
        let name = name.map(|name| name.key.clone());
        self.in_new_scope(name.clone().as_deref(), |resolver| {
            let scheme = match scheme {
                syntax::Scheme::Forever => Scheme::Forever,
                syntax::Scheme::While(condition) => Scheme::While(resolver.condition(condition)?),
                syntax::Scheme::For(iteration) => Scheme::For(resolver.iteration(iteration, id)?.into()),
            };
            let parameter = if let Scheme::For(iteration) = &scheme { Some(iteration.parameter) } else { None };
            resolver.context.loops.push(EnclosingLoop { id, name, parameter });
            let body = resolver.statements(body);
            resolver.context.loops.pop();
            resolver.allocations.loops.push((id, first_site..resolver.allocations.sites.len()));
            Ok(StatementKind::Loop(id, scheme, body?))
        })
    }

    /// Declares the parameter in the current scope.
    pub(super) fn iteration(&mut self, written: &syntax::Iteration, id: LoopId) -> Result<Iteration> {
        let (domain, parameter) = if written.over_elements {
            let array = self.prefix(&written.domain, |_, _| true)?;
            match *self.tables.class(array.ty) {
                Class::Array { element, has_rows: false, .. } => {
                    let parameter = self.add_alias(&written.name, element, &array);
                    (Domain::Elements(array), parameter)
                }
                _ => return refuse("`for … of` over anything but an array of one dimension", array.span),
            }
        } else {
            let (range, ty) = self.range(&written.domain, None)?;
            (Domain::Range(range), self.add_object(&written.name, ty, true))
        };
        self.scopes.declare(self.view, &written.name.key, Entity::Object(parameter));
        Ok(Iteration { id, parameter, reverse: written.reverse, domain })
    }

    fn return_statement(&mut self, value: Option<&syntax::Expr>, span: Span) -> Result<StatementKind> {
        let Some(callable) = self.context.callable else {
            return error("there is nothing to `return` from here", span);
        };
        Ok(StatementKind::Return(match (value, self.tables[callable].result, self.context.returned) {
            (None, _, Some(object)) => Some(Expr { kind: ExprKind::Object(object), ty: self.tables[object].ty, span }),
            (Some(value), Some(result), None) => Some(self.expression(value, Some(self.tables[result].ty))?),
            (None, None, None) => None,
            _ => return error("`return` has a value in a function, and only there", span),
        }))
    }

    /// A block that declares the object, and ends by returning it.
    fn extended_return(
        &mut self,
        object: &syntax::Object,
        block: &'a syntax::Block,
        span: Span,
    ) -> Result<StatementKind> {
        let result = self.context.callable.and_then(|callable| self.tables[callable].result);
        let Some(mark) = result else { return error("`return` has a value in a function, and only there", span) };
        let is_task = |ty| self.tables.unit_of(ty).is_some_and(|unit| self.tables[unit].kind == Concurrency::Task);
        // The block would activate it, which only the caller may.
        if self.with_parts(self.tables[mark].ty).into_iter().any(is_task) {
            return refuse("returning a task", span);
        }
        let (outer, name) = (std::mem::take(&mut self.elaboration), &object.names[0]);
        let returned = match self.tables.class(self.tables[mark].ty) {
            Class::Access(_) => {
                let indication = Indication { mark, constraint: Constraint::None, span };
                self.declare_object(name, indication, object.constant, object.initial.as_ref())
            }
            _ => self.object_declaration(name, object),
        };
        let declarations = std::mem::replace(&mut self.elaboration, outer);
        self.context.returned = Some(returned?);
        let kinds =
            self.block(block).and_then(|inner| Ok([StatementKind::Block(inner), self.return_statement(None, span)?]));
        self.context.returned = None;
        let statements = kinds?.into_iter().map(|kind| Statement { kind, span }).collect();
        Ok(StatementKind::Block(Block { declarations, statements, ..Block::empty(span) }))
    }

    fn alternative(&mut self, alternative: &'a syntax::Alternative) -> Result<Alternative> {
        self.start_phrase(Some(alternative.span))?;
        Ok(Alternative {
            guard: alternative.guard.as_ref().map(|guard| self.condition(guard)).transpose()?,
            trigger: match &alternative.trigger {
                syntax::Trigger::Accept(accept) => Trigger::Accept(self.accept(accept)?),
                syntax::Trigger::Delay(time) => Trigger::Delay(self.time(time)?),
                syntax::Trigger::Terminate => Trigger::Terminate,
            },
            span: alternative.span,
            statements: self.statements(&alternative.statements)?,
        })
    }

    /// An entry call that may give up.
    fn polled_call(&mut self, written: &syntax::Expr) -> Result<Call> {
        let call = self.procedure_call(written)?;
        match &call.callee {
            Callee::Operation(operation) if self.tables[operation.subprogram].entry.is_some() => {
                self.for_units_of(operation.object.ty, |unit| unit.is_polled = true);
                self.tables[operation.subprogram].entry.iter_mut().for_each(|entry| entry.is_polled = true);
                Ok(call)
            }
            Callee::Operation(operation) if self.tables[operation.subprogram].owner.is_some() => {
                error("a `select` can only call an entry", written.span)
            }
            _ => refuse("a `select` that calls a renamed entry, or calls through an interface,", written.span),
        }
    }

    fn requeue(&mut self, name: &syntax::Expr, with_abort: bool, span: Span) -> Result<StatementKind> {
        let Some(served) = self.context.callable.filter(|callable| self.tables[*callable].entry.is_some()) else {
            return error("`requeue` must stand in an entry body or an `accept`", span);
        };
        let entry = self.entry(name, |resolver, target| {
            let parameters = &resolver.tables[target].parameters;
            parameters.is_empty() || resolver.tables.conform(parameters, &resolver.tables[served].parameters)
        })?;
        for unit in [served, entry.subprogram].map(|id| self.tables[id].owner).into_iter().flatten() {
            self.tables[unit].minds_queues = true;
        }
        self.tables[entry.subprogram].entry.iter_mut().for_each(|entry| entry.is_requeued_on = true);
        let is_own = matches!(entry.object.kind, ExprKind::Current(unit) if Some(unit) == self.tables[served].owner);
        self.for_units_of(entry.object.ty, |unit| unit.is_requeued_on |= !is_own || unit.kind == Concurrency::Task);
        Ok(StatementKind::Requeue { entry, with_abort })
    }
}
