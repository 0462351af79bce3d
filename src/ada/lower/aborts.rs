//! `abort`, and `select … then abort` (RM 9.7.4, 9.8).
//!
//! What is aborted may stop before any step that others could tell, and must stop at the next *completion point*. It then
//! leaves its frames as an exception does. A call that is a trigger is made by a thread of its own.

use itertools::Itertools;

use super::Lowerer;
use super::channels::ChannelId;
use super::exceptions::REPORTED;
use super::flow::FrameKind;
use super::instances::InstanceId;
use super::masters::MasterId;
use super::tasks::Status;
use super::waits::{Patience, PatienceKind, Request, Wait};
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{NodeId, Operation, Reach, Role};
use crate::ada::stop::Result;
use crate::ada::typed::{Call, Callee, Expr, Statement, StatementKind};
use crate::net::model::{Value, Var};
use crate::source::Span;

/// A reason for which the code that is being lowered may be aborted.
#[derive(Clone)]
pub struct Interruption {
    /// What stands for it in place of an exception.
    token: Term,
    pub may: Term,
    must: Term,
    pub note: &'static str,
    /// The variables from this one on are declared inside what is aborted.
    first_variable: usize,
}

impl Interruption {
    pub fn of_task(abnormal: Var, first_variable: usize) -> Interruption {
        Interruption {
            token: Term::atom("abort"),
            may: Term::Var(abnormal),
            must: Term::Var(abnormal),
            note: "is aborted",
            first_variable,
        }
    }
}

/// The state of a call that is a trigger.
#[derive(Clone, Copy)]
pub struct Trigger {
    /// `idle`, `calling`, `queued` or `done`.
    stage: Var,
    is_cancelled: Var,
    /// It is set with the reply, before the trigger's thread has taken that.
    is_answered: Var,
}

impl Trigger {
    fn is(self, stage: &str) -> Term {
        term::equal(Term::Var(self.stage), Term::atom(stage))
    }

    fn becomes(self, stage: &str) -> Operation {
        Operation::Assign(self.stage, Term::atom(stage))
    }

    pub fn is_cancelled(self) -> Term {
        Term::Var(self.is_cancelled)
    }

    /// The operations that let the abortable part start.
    pub fn is_queued(self) -> [Operation; 2] {
        [Operation::Require(self.is("calling")), self.becomes("queued")]
    }
}

#[derive(Clone, Copy)]
pub enum Victims {
    /// With its dependents.
    Task(InstanceId),
    Dependents(MasterId),
}

/// An abort whose steps are added when every task is known.
pub struct Abortion {
    victims: Victims,
    from: NodeId,
    to: NodeId,
}

impl<'a> Lowerer<'a> {
    /// Those that can take effect here: a protected action defers them all.
    pub(super) fn interruptions(&self) -> Vec<Interruption> {
        if self.thread.locked.is_empty() { self.thread.interruptions.clone() } else { Vec::new() }
    }

    pub(super) fn is_abort(&self, exception: &Term) -> Term {
        term::any(self.thread.interruptions.iter().map(|each| term::equal(exception.clone(), each.token.clone())))
    }

    pub(super) fn is_uninterrupted(&self) -> Term {
        term::not(term::any(self.interruptions().into_iter().map(|each| each.must)))
    }

    /// A node from which the thread leaves its frames.
    pub(super) fn interrupted(&mut self, interruption: &Interruption) -> NodeId {
        let node = self.node();
        let at = std::mem::replace(&mut self.thread.at, node);
        let (operations, next) = (self.set_occurrence([interruption.token.clone(), REPORTED]), self.landing());
        self.pinned_jump(next, operations);
        self.thread.at = at;
        node
    }

    /// Lets the thread be aborted at a node, by a step that also undoes its waiting.
    pub(super) fn interrupt_at(&mut self, node: NodeId, undoing: &[Operation]) {
        for each in self.interruptions() {
            let (operations, to) =
                ([&[Operation::Require(each.may.clone())], undoing].concat(), self.interrupted(&each));
            self.link(node, to, Reach::Shared, operations, Some(each.note.to_owned()));
        }
    }

    /// A point at which what has been aborted may stop, or go on.
    pub(super) fn interruption_point(&mut self) {
        self.go_on_if(term::TRUE);
    }

    pub(super) fn completion_point(&mut self) {
        self.go_on_if(self.is_uninterrupted());
    }

    fn go_on_if(&mut self, condition: Term) {
        if !self.interruptions().is_empty() {
            let node = self.advance(Role::Inner);
            self.interrupt_at(node, &[]);
            self.step(Reach::Shared, vec![Operation::Require(condition)], None);
        }
    }

    pub(super) fn before_writing(&mut self, variable: Var) {
        if self.thread.interruptions.last().is_some_and(|innermost| (variable.0 as usize) < innermost.first_variable) {
            self.interruption_point();
        }
    }

    pub(super) fn abort_statement(&mut self, tasks: &'a [Expr], span: Span) -> Result<()> {
        self.ensure_may_block("`abort`", span);
        self.completion_point();
        let tasks: Vec<_> = tasks.iter().map(|task| self.value(task, None)).try_collect()?;
        for task in &tasks {
            self.for_instance(task, span, |lowerer, id| {
                lowerer.abort(Victims::Task(id));
                Ok(())
            })?;
        }
        self.completion_point();
        Ok(())
    }

    pub(super) fn abort(&mut self, victims: Victims) {
        let (from, to) = (self.advance(Role::Inner), self.node());
        self.abortions.push(Abortion { victims, from, to });
        self.thread.at = to;
    }

    pub(super) fn link_abortions(&mut self, waits: &[Wait]) {
        let requeues = self.channels.iter().flat_map(|channel| &channel.requeues);
        let firm = requeues.filter(|(_, with_abort)| !with_abort).map(|(channel, _)| *channel).collect_vec();
        for Abortion { victims, from, to } in std::mem::take(&mut self.abortions) {
            let (first, master) = match victims {
                Victims::Task(id) => (Some(id), self.task(id).and_then(|task| task.body)),
                Victims::Dependents(master) => (None, Some(master)),
            };
            let victims = first
                .into_iter()
                .chain(master.into_iter().flat_map(|it| self.masters[it.0].dependents.clone()))
                .collect_vec();
            let (mut operations, mut are_withdrawn) = (Vec::new(), Vec::new());
            for (id, task) in victims.into_iter().filter_map(|id| Some((id, self.task(id)?))) {
                operations.push(task.moves(Status::Created, Status::Terminated));
                operations.extend(
                    task.abnormal.map(|abnormal| Operation::Assign(abnormal, term::not(task.has_terminated()))),
                );
                let name = Term::atom(&self.instances[id.0].name);
                let called = waits
                    .iter()
                    .filter(|wait| wait.call[0] == name)
                    .flat_map(|wait| self.with_detours(wait.channel))
                    .unique();
                let queues = called
                    .filter(|channel| !firm.contains(channel))
                    .filter_map(|channel| self.channels[channel.0].queue);
                are_withdrawn.extend(queues.map(|queue| term::not(queue.contains(&name))));
            }
            self.resume_at(from);
            let note =
                first.map_or("aborts its tasks".to_owned(), |id| format!("aborts {}", self.instances[id.0].name));
            self.step(Reach::Shared, operations, Some(note));
            // A call that waits is cancelled at once.
            self.link(self.thread.at, to, Reach::Shared, vec![Operation::Require(term::all(are_withdrawn))], None);
        }
    }

    pub(super) fn asynchronous_select(
        &mut self,
        first: &'a Statement,
        triggered: &'a [Statement],
        part: &'a [Statement],
    ) -> Result<()> {
        self.ensure_may_block("a `select`", first.span);
        self.completion_point();
        self.move_to(first.span);
        let call = match &first.kind {
            StatementKind::Call(call) => Some(self.start_trigger(call)?),
            StatementKind::Delay(time) => self.expiry(time).map(|_| None)?,
            _ => unreachable!("a trigger is a call or a delay"),
        };
        let trigger = call.as_ref().map(|(trigger, _)| *trigger);
        let (may, must, note) = trigger.map_or((term::TRUE, term::FALSE, "times out"), |it| {
            (it.is("done"), term::any([it.is("done"), Term::Var(it.is_answered)]), "is interrupted")
        });
        let token = Term::atom(&format!("abort_{}", self.thread.interruptions.len()));
        let (site, fired, first_variable) = (self.site, self.node(), self.graph.variables.len());
        let abortable = |lowerer: &mut Self| {
            lowerer.thread.interruptions.push(Interruption { token: token.clone(), may, must, note, first_variable });
            lowerer.completion_point();
            let result = lowerer.statements(part).map(|()| lowerer.interruption_point());
            lowerer.thread.interruptions.pop();
            result
        };
        self.guarded(FrameKind::Abortable(trigger), abortable, |lowerer| {
            let exception = Term::Var(lowerer.occurrence()[0]);
            lowerer
                .otherwise(term::unequal(exception, token.clone()), |lowerer| lowerer.pinned_jump(fired, Vec::new()));
            lowerer.cancel(trigger);
            lowerer.propagate()
        })?;
        self.site = site;
        self.cancel(trigger);
        self.otherwise(trigger.map_or(term::TRUE, |it| term::not(it.is("done"))), |lowerer| {
            lowerer.pinned_jump(fired, Vec::new())
        });
        let cancelled = std::mem::replace(&mut self.thread.at, fired);
        call.map(|(_, request)| self.receive(&request)).transpose()?;
        self.statements(triggered)?;
        self.merge([cancelled, self.thread.at]);
        Ok(())
    }

    /// Makes a call, and waits until it is queued or done.
    fn start_trigger(&mut self, Call { callee, arguments, span }: &'a Call) -> Result<(Trigger, Request)> {
        let Callee::Operation(entry) = callee else { unreachable!("a trigger calls an entry") };
        let (request, times, priority) =
            (self.request(entry, arguments, *span)?, self.thread.times, self.thread.priority.clone());
        let name = self.object_names.claim(&format!("{}.trigger", self.graph.threads[self.thread.id.0].name));
        let stage = self.machinery(format!("{name}.stage"), Value::atom("idle"), None);
        let [is_cancelled, is_answered] =
            ["cancelled", "answered"].map(|part| self.machinery(format!("{name}.{part}"), Value::Bool(false), None));
        let trigger = Trigger { stage, is_cancelled, is_answered };
        self.in_thread(&name, false, |lowerer, idle| {
            lowerer.thread.times = times;
            lowerer.set_priority(priority);
            lowerer.step(Reach::Shared, vec![Operation::Require(trigger.is("calling"))], None);
            let patience = Patience { kind: PatienceKind::Trigger(trigger), otherwise: lowerer.node() };
            lowerer.link(patience.otherwise, idle, Reach::Shared, vec![trigger.becomes("idle")], None);
            let finish = |lowerer: &mut Self| {
                lowerer.link(lowerer.thread.at, idle, Reach::Shared, vec![trigger.becomes("done")], None)
            };
            lowerer.guarded(
                FrameKind::Triggering,
                |lowerer| lowerer.send(&request, Some(patience)),
                |lowerer| {
                    let raised = request.reply.occurrence().into_iter().zip(lowerer.occurrence());
                    raised.for_each(|(part, own)| lowerer.emit(Operation::Assign(part, Term::Var(own))));
                    finish(lowerer);
                    Ok(())
                },
            )?;
            finish(lowerer);
            Ok(())
        })?;
        self.step(
            Reach::Local,
            vec![
                Operation::Assign(is_cancelled, term::FALSE),
                Operation::Assign(is_answered, term::FALSE),
                trigger.becomes("calling"),
            ],
            None,
        );
        self.wait("waits for its call to be served or queued", true);
        self.step(Reach::Shared, vec![Operation::Require(term::not(trigger.is("calling")))], None);
        Ok((trigger, request))
    }

    /// The abortable part is aborted as the call ends, so it must not pass a completion point after the reply is sent.
    pub(super) fn announce_replies(&mut self, trigger: Trigger, caller: &Term, channel: ChannelId) {
        let returned = self.channels[channel.0].returned;
        for edge in &mut self.graph.edges {
            if let Some(Operation::Put(_, reply)) = edge.operations.iter().find(|it| it.pool() == Some(returned)) {
                let is_answered =
                    term::any([Term::Var(trigger.is_answered), term::equal(reply[0].clone(), caller.clone())]);
                edge.operations.push(Operation::Assign(trigger.is_answered, is_answered));
                edge.reach = Reach::Shared;
            }
        }
    }

    /// Waits until a trigger's call has been withdrawn or is done.
    pub(super) fn cancel(&mut self, trigger: Option<Trigger>) {
        if let Some(trigger) = trigger {
            self.step(Reach::Shared, vec![Operation::Assign(trigger.is_cancelled, term::TRUE)], None);
            self.wait("waits for its call to end", true);
            self.step(
                Reach::Shared,
                vec![Operation::Require(term::any([trigger.is("idle"), trigger.is("done")]))],
                None,
            );
        }
    }
}
