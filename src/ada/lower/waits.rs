//! The caller's side of a call of an entry or a protected procedure (RM 9.5.3, 9.7.2, 9.7.3).
//!
//! The steps by which a caller waits are added last, when it is known where its call may be requeued and who else calls.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::aborts::Trigger;
use super::calls::Argument;
use super::channels::{Channel, ChannelId, Message, take_for};
use super::exceptions::NO_EXCEPTION;
use super::instances::{Kind, Target};
use super::objects::Value;
use super::tasks::Task;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{FailureKind, NodeId, Operation, Reach, Role, Waiting};
use crate::ada::stop::Result;
use crate::ada::typed::{self, Call, Callee, ExceptionId, Expr, Mode, Statement};
use crate::source::Span;

/// When a call in a `select` gives up, and where its caller then goes on.
#[derive(Clone, Copy)]
pub struct Patience {
    pub kind: PatienceKind,
    pub otherwise: NodeId,
}

#[derive(Clone, Copy)]
pub enum PatienceKind {
    Conditional,
    Timed,
    Trigger(Trigger),
}

/// A call whose target and arguments have been evaluated.
pub struct Request {
    target: Target,
    arguments: Vec<Argument>,
    values: Vec<Term>,
    pub reply: Message,
}

/// A call of one channel.
pub struct Wait {
    pub channel: ChannelId,
    /// The message.
    pub call: Vec<Term>,
    reply: Message,
    patience: Option<Patience>,
    start: NodeId,
    waiting: NodeId,
    served: NodeId,
    /// Where `Tasking_Error` is raised.
    abandoned: NodeId,
    /// For each way to give up: when it may, what to say of it, and where the caller goes on.
    exits: Vec<(Term, String, NodeId)>,
}

impl<'a> Lowerer<'a> {
    /// A conditional or timed call.
    pub(super) fn poll(
        &mut self,
        call: &'a Call,
        accepted: &'a [Statement],
        delay: Option<&'a Expr>,
        otherwise: &'a [Statement],
    ) -> Result<()> {
        self.move_to(call.span);
        let Callee::Operation(entry) = &call.callee else { unreachable!("it calls an entry") };
        let request = self.request(entry, &call.arguments, call.span)?;
        let kind = match delay {
            Some(time) => self.expiry(time).map(|_| PatienceKind::Timed)?,
            None => PatienceKind::Conditional,
        };
        let patience = Patience { kind, otherwise: self.node() };
        self.send(&request, Some(patience))?;
        self.receive(&request)?;
        self.statements(accepted)?;
        let served = std::mem::replace(&mut self.thread.at, patience.otherwise);
        self.completion_point();
        self.statements(otherwise)?;
        self.merge([served, self.thread.at]);
        Ok(())
    }

    pub(super) fn external_call(
        &mut self,
        operation: &'a typed::Operation,
        actuals: &'a [Option<Expr>],
        span: Span,
    ) -> Result<Option<Value>> {
        let subprogram = &self.tables[operation.subprogram];
        if subprogram.result.is_some() {
            let (target, arguments) = self.evaluate_call(operation, actuals, span)?;
            let call = |lowerer: &mut Self, id| lowerer.protected_function(id, operation.subprogram, &arguments, span);
            return self.value_for_instance(&target.object, span, call).map(Some);
        }
        let request = self.request(operation, actuals, span)?;
        self.send(&request, None)?;
        self.receive(&request).map(|()| None)
    }

    fn evaluate_call(
        &mut self,
        operation: &'a typed::Operation,
        actuals: &'a [Option<Expr>],
        span: Span,
    ) -> Result<(Target, Vec<Argument>)> {
        let (target, parameters) = (self.target(operation, span)?, &self.tables[operation.subprogram].parameters);
        Ok((
            target,
            self.arguments(&parameters[parameters.len() - actuals.len()..], actuals.iter().map(Option::as_ref))?,
        ))
    }

    pub(super) fn request(
        &mut self,
        operation: &'a typed::Operation,
        actuals: &'a [Option<Expr>],
        span: Span,
    ) -> Result<Request> {
        let ((target, arguments), mut values) = (self.evaluate_call(operation, actuals, span)?, Vec::new());
        for argument in &arguments {
            values.extend(self.copy_in(argument)?.flattened(&argument.subtype));
        }
        let reply = self.message(arguments.iter().filter(|argument| argument.mode != Mode::In).count());
        Ok(Request { target, arguments, values, reply })
    }

    /// Makes the call, and waits for its reply.
    pub(super) fn send(&mut self, request: &Request, patience: Option<Patience>) -> Result<()> {
        self.for_channel(&request.target, |lowerer, channel| lowerer.wait_on(channel, request, patience))
    }

    /// Raises the exception in a reply, or else copies its values back.
    pub(super) fn receive(&mut self, Request { arguments, reply, .. }: &Request) -> Result<()> {
        let occurrence = reply.occurrence().map(Term::Var);
        self.otherwise(term::equal(occurrence[0].clone(), Term::atom(NO_EXCEPTION)), |lowerer| {
            lowerer.raise_again(occurrence)
        });
        for (argument, &result) in arguments.iter().filter(|argument| argument.mode != Mode::In).zip(reply.values()) {
            let shape = if argument.subtype.is_passed_by_copy() { &argument.subtype } else { &argument.place.shape };
            if !self.contents(shape.ty()).has_concurrent {
                self.copy_out(argument, Value { term: Term::Var(result), shape: shape.clone() })?;
            }
        }
        Ok(())
    }

    fn wait_on(&mut self, id: ChannelId, request: &Request, patience: Option<Patience>) -> Result<()> {
        let (Channel { event, instance, subprogram, .. }, span) = (self.channels[id.0].clone(), request.target.span);
        let is_entry = self.tables[subprogram].entry.is_some();
        if is_entry {
            self.ensure_may_block("an entry call", span);
            self.expect_known_priority(span)?;
            self.completion_point();
        } else {
            self.interruption_point();
        }
        if self.task(instance).is_none() {
            self.ensure_may_lock(instance, span);
        }
        self.channels[id.0].calls.push(self.thread.times);
        let header = [self.thread.actor.clone(), term::TRUE, self.thread.priority.clone()];
        let (start, [waiting, served, abandoned]) = (self.advance(Role::Inner), [(); 3].map(|()| self.node()));
        self.graph.nodes[waiting.0].waiting =
            Some(Waiting { doing: format!("waits in its call of {event}").into(), is_blocked: true });
        let mut exits = Vec::new();
        if let Some(Patience { kind, otherwise }) = patience {
            let (may, why) = match kind {
                PatienceKind::Conditional => (term::TRUE, "gives up"),
                PatienceKind::Timed => (term::TRUE, "times out, and gives up"),
                PatienceKind::Trigger(trigger) => (trigger.is_cancelled(), "cancels"),
            };
            // A call of a task that has been aborted raises `Tasking_Error` instead.
            let may = term::all([may, self.task(instance).map_or(term::TRUE, Task::is_callable)]);
            exits.push((may, format!("{why} its call of {event}"), otherwise));
        }
        for interruption in self.interruptions().iter().filter(|_| is_entry) {
            exits.push((
                interruption.may.clone(),
                format!("{}, and gives up its call of {event}", interruption.note),
                self.interrupted(interruption),
            ));
        }
        self.thread.at = abandoned;
        let callee = self
            .task(instance)
            .map_or("the task".to_owned(), |_| format!("the task `{}`", self.instances[instance.0].name));
        self.raise(
            ExceptionId::TASKING_ERROR,
            format!("Tasking_Error is raised: {callee} has completed, so it never accepts this call"),
            span,
            None,
        );
        let (call, reply) = (header.into_iter().chain(request.values.iter().cloned()).collect(), request.reply.clone());
        self.waits.push(Wait { channel: id, call, reply, patience, start, waiting, served, abandoned, exits });
        self.thread.at = served;
        if is_entry {
            self.completion_point();
        }
        Ok(())
    }

    /// It is a bounded error to block in a protected action (RM 9.5.1).
    pub(super) fn ensure_may_block(&mut self, what: &str, span: Span) {
        if !self.thread.locked.is_empty() {
            self.stop(
                FailureKind::Erroneous,
                format!("{what} may block, which Ada forbids inside a protected operation"),
                span,
            );
        }
    }

    /// A channel, and all that a call of it may be requeued on.
    pub(super) fn with_detours(&self, first: ChannelId) -> IndexSet<ChannelId> {
        let (mut all, mut next) = (IndexSet::from([first]), 0);
        while let Some(channel) = all.get_index(next) {
            all.extend(self.channels[channel.0].requeues.iter().map(|(target, _)| *target));
            next += 1;
        }
        all
    }

    pub(super) fn link_waits(&mut self) -> Result<()> {
        let waits = std::mem::take(&mut self.waits);
        let mut sole_callers = FxHashMap::default();
        for Wait { channel, call, .. } in &waits {
            let sole = sole_callers.entry(*channel).or_insert(Some(&call[0]));
            *sole = sole.filter(|&caller| *caller == call[0]);
        }
        for wait in &waits {
            self.budget.proceed()?;
            self.resume_at(wait.waiting);
            self.link_arrival(wait, sole_callers[&wait.channel].is_some());
            self.with_detours(wait.channel).into_iter().for_each(|channel| self.link_ways_out(wait, channel));
        }
        self.link_abortions(&waits);
        Ok(())
    }

    fn link_arrival(&mut self, wait: &Wait, is_sole_caller: bool) {
        let (channel, mut operations) = (self.channels[wait.channel.0].clone(), Vec::new());
        if let (Some(task), Some(Patience { kind: PatienceKind::Conditional, otherwise })) =
            (self.task(channel.instance), wait.patience)
        {
            let is_ready = term::all([self.is_open(wait.channel), channel.queue.expect("it is polled").is_empty()]);
            let [refused, is_callable] = [term::not(is_ready.clone()), task.is_callable()];
            let note = Some(format!("finds {} closed", channel.event));
            self.link(
                wait.start,
                otherwise,
                Reach::Shared,
                vec![Operation::Require(term::all([refused, is_callable.clone()]))],
                note,
            );
            operations.push(Operation::Require(term::any([is_ready, term::not(is_callable)])));
        }
        operations.extend(self.arrival(wait.channel, wait.call.clone()));
        // A call only enables steps, unless it takes a place in a queue from another, or the queue is looked at.
        let is_local = self.task(channel.instance).is_none()
            || self.is_blind_to_queues(channel.instance) && (is_sole_caller || channel.queue.is_none());
        let (reach, note) = (if is_local { Reach::Local } else { Reach::Shared }, format!("calls {}", channel.event));
        self.link(wait.start, wait.waiting, reach, operations, Some(note));
    }

    /// The operations by which a call reaches an object from outside.
    pub(super) fn arrival(&self, id: ChannelId, call: Vec<Term>) -> Vec<Operation> {
        let channel = &self.channels[id.0];
        match self.instances[channel.instance.0].kind {
            Kind::Protected(_) => vec![Operation::Put(channel.asking, call)],
            Kind::Task(_) => channel.enqueue(call).into_iter().chain(self.close_other_entries(id)).collect(),
        }
    }

    /// The ways in which a caller stops waiting while its call is with one channel.
    fn link_ways_out(&mut self, wait: &Wait, id: ChannelId) {
        let (channel, caller) = (self.channels[id.0].clone(), &wait.call[0]);
        let values = wait.reply.values();
        let kept =
            (channel.width == 0 && !values.is_empty()).then(|| take_for(caller, values, self.kept_pool(values.len())));
        let reply = if kept.is_some() { wait.reply.header() } else { wait.reply.clone() };
        let (kind, mut returning) =
            (self.instances[channel.instance.0].kind, vec![reply.take_for(caller, channel.returned)]);
        returning.extend(kept.clone());
        if self.tables[channel.subprogram].entry.is_none() {
            // An entry's caller may go on as soon as its body ends; a procedure's waits for the whole protected action.
            let Kind::Protected(lock) = kind else { unreachable!("a task has only entries") };
            returning.push(lock.is_released_by(caller));
            return self.link(wait.waiting, wait.served, Reach::Shared, returning, None);
        }
        self.link(wait.waiting, wait.served, Reach::Shared, returning, None);
        let call = self.message(channel.width);
        let finding = call.take_for(caller, channel.queued);
        let removal = channel.queue.map(|queue| queue.remove(caller)).into_iter().chain(kept).collect_vec();
        if let Kind::Task(task) = kind {
            let stranding =
                [Operation::Require(term::not(task.is_callable())), finding.clone()].into_iter().chain(removal.clone());
            self.link(wait.waiting, wait.abandoned, Reach::Shared, stranding.collect(), None);
        }
        let Some(queue) = channel.queue.filter(|_| !wait.exits.is_empty()) else { return };
        let is_selected = term::all([self.is_open(id), term::equal(self.head(queue), caller.clone())]);
        let is_waiting = term::all([queue.contains(caller), term::not(is_selected)]);
        let finding = [Operation::Require(is_waiting), finding, Operation::Require(call.is_abortable())];
        if let Some(Patience { kind: PatienceKind::Trigger(trigger), .. }) = wait.patience {
            let back = Operation::Put(
                channel.queued,
                [caller.clone()].into_iter().chain(call.terms().into_iter().skip(1)).collect(),
            );
            // A call of a task that has completed is never queued, so the abortable part does not start.
            let is_callable = Operation::Require(self.task(channel.instance).map_or(term::TRUE, Task::is_callable));
            let operations = [&[is_callable], &finding[..], &[back], &trigger.is_queued()].concat();
            self.link(wait.waiting, wait.waiting, Reach::Shared, operations, None);
            self.announce_replies(trigger, caller, id);
        }
        for (may, note, exit) in &wait.exits {
            let withdrawal = [&[Operation::Require(may.clone())], &finding[..], &removal].concat();
            match kind {
                Kind::Task(_) => self.link(wait.waiting, *exit, Reach::Shared, withdrawal, Some(note.clone())),
                Kind::Protected(_) => {
                    self.thread.at = wait.waiting;
                    self.withdraw_under_lock(channel.instance, caller, withdrawal, note.clone());
                    self.jump(*exit);
                }
            }
        }
    }
}
