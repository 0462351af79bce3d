//! Protected objects (RM 9.5.1, 9.5.3).
//!
//! Each has one thread, which runs its procedures and entries on behalf of their callers. After each, and still under
//! the lock, it serves the queued calls whose barriers are open, so that waiting callers go before new ones. Functions
//! run in their callers' threads, and several may at once.

use itertools::Itertools;

use super::Lowerer;
use super::calls::Argument;
use super::channels::{Channel, ChannelId, Message, Queue, enter, leave};
use super::environment::Environment;
use super::flow::{Aside, FrameKind};
use super::growth::Times;
use super::instances::{InstanceId, Kind};
use super::objects::Value;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{FailureKind, Field, NodeId, Operation, PoolId, Purpose, Reach, VariableKind};
use crate::ada::stop::{Result, Stop, error};
use crate::ada::typed::{Body, ExceptionId, Expr, Policy, SubprogramId, Unit};
use crate::net::model::{self, Var};
use crate::source::Span;

/// It is no identifier, so no task has this name.
const NOBODY: &str = "no one";

/// A barrier with more ways through it, or more steps on them, takes steps of its own.
const MOST_WAYS: usize = 32;
const MOST_STEPS: usize = 2000;

#[derive(Clone, Copy)]
pub struct Lock {
    /// The task that started the procedure or entry call in progress.
    pub holder: Var,
    /// How many function calls are in progress.
    readers: Var,
    /// Holds a task that has taken the lock to withdraw a call, after which the queues are served.
    withdrawn: PoolId,
    /// The calls that have been requeued from outside, and that it has yet to look at. The `requeue` takes the lock for them, so
    /// they go before any other, in their order.
    pub incoming: Option<Queue>,
}

impl Lock {
    /// Whether a task may take it, if only to read.
    fn is_free_for(self, task: &Term) -> Operation {
        let has_turn = self
            .incoming
            .map_or(term::TRUE, |queue| term::any([queue.is_empty(), term::equal(queue.first(), task.clone())]));
        Operation::Require(term::all([term::equal(Term::Var(self.holder), Term::atom(NOBODY)), has_turn]))
    }

    fn acquire(self, task: &Term) -> Vec<Operation> {
        let is_unread = term::equal(Term::Var(self.readers), Term::int(0));
        let taking =
            [self.is_free_for(task), Operation::Require(is_unread), Operation::Assign(self.holder, task.clone())];
        taking.into_iter().chain(self.incoming.map(|queue| queue.remove(task))).collect()
    }

    pub fn is_released_by(self, task: &Term) -> Operation {
        Operation::Require(term::unequal(Term::Var(self.holder), task.clone()))
    }

    fn add_readers(self, count: i64) -> Operation {
        Operation::Assign(self.readers, term::add(Term::Var(self.readers), Term::int(count)))
    }
}

/// A procedure or an entry, in its object's thread.
struct Action<'a> {
    id: ChannelId,
    channel: Channel,
    call: Message,
    barrier: Option<&'a Expr>,
    /// In an entry of a family, it has the index.
    environment: Environment,
    /// The start of its body.
    body: NodeId,
}

/// A barrier, lowered off to the side.
struct Barrier {
    is_open: Term,
    code: Aside,
    /// Each way through it as the operations of one step, with the failure that it ends in if any. It has none if it
    /// does more than compute with its object's components.
    ways: Option<Vec<(Vec<Operation>, Option<Operation>)>>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn create_lock(&mut self, unit: &Unit, name: &str) -> Lock {
        Lock {
            holder: self.machinery(format!("{name}.holder"), model::Value::atom(NOBODY), None),
            readers: self.machinery(format!("{name}.readers"), model::Value::Int(0), None),
            withdrawn: self.pool(format!("{name}.withdrawn"), Purpose::Other),
            incoming: unit
                .is_requeued_on
                .then(|| Queue::ordered(self.machinery(format!("{name}.incoming"), model::Value::list([]), None))),
        }
    }

    fn lock(&self, id: InstanceId) -> Lock {
        let Kind::Protected(lock) = self.instances[id.0].kind else { unreachable!("it is a protected object") };
        lock
    }

    /// A step in which a caller takes an object's lock itself.
    fn take_lock(&mut self, id: InstanceId, reach: Reach, operations: Vec<Operation>, note: String) {
        let edges = self.graph.edges.len();
        self.step(reach, operations, Some(note));
        self.graph.edges[edges..]
            .iter_mut()
            .for_each(|edge| edge.lock_of = Some(self.instances[id.0].name.as_str().into()));
    }

    pub(super) fn withdraw_under_lock(
        &mut self,
        id: InstanceId,
        caller: &Term,
        mut withdrawal: Vec<Operation>,
        note: String,
    ) {
        let lock = self.lock(id);
        withdrawal
            .extend(lock.acquire(caller).into_iter().chain([Operation::Put(lock.withdrawn, vec![caller.clone()])]));
        self.take_lock(id, Reach::Shared, withdrawal, note);
        self.step(Reach::Shared, vec![lock.is_released_by(caller)], None);
    }

    /// The checks on an external call.
    pub(super) fn ensure_may_lock(&mut self, id: InstanceId, span: Span) {
        if self.thread.locked.contains(&id) {
            let message =
                format!("this calls `{}` from inside its own operation, which Ada forbids", self.instances[id.0].name);
            self.stop(FailureKind::Erroneous, message, span);
        }
        self.ensure_below_ceiling(id, span);
    }

    /// Nothing if the call cannot be made.
    pub(super) fn protected_function(
        &mut self,
        id: InstanceId,
        function: SubprogramId,
        arguments: &[Argument],
        span: Span,
    ) -> Result<Option<Value>> {
        self.interruption_point();
        self.ensure_may_lock(id, span);
        if self.thread.locked.contains(&id) {
            return Ok(None);
        }
        let (member, lock, actor) = (self.member(id, function, span)?, self.lock(id), self.thread.actor.clone());
        let Channel { event, inside, .. } = self.channels[member.channels[0].0].clone();
        self.wait(&format!("waits in its call of {event}"), false);
        let start = vec![lock.is_free_for(&actor), lock.add_readers(1), enter(inside, &actor)];
        self.take_lock(id, Reach::Visible(event.clone()), start, format!("calls {event}"));
        self.finally(vec![leave(inside, &actor), lock.add_readers(-1)], |lowerer| {
            lowerer.thread.locked.push(id);
            let priority = std::mem::replace(&mut lowerer.thread.priority, lowerer.instances[id.0].priority.clone());
            let result = lowerer.in_instance(id, |lowerer| lowerer.inline(member.subprogram, arguments, span));
            lowerer.thread.locked.pop();
            lowerer.thread.priority = priority;
            result
        })
    }

    /// Lowers every protected object's thread.
    pub(super) fn protected_bodies(&mut self) -> Result<()> {
        while let Some(id) = self.pending_objects.pop_front() {
            let (name, span) = (self.instances[id.0].name.clone(), self.tables[self.instances[id.0].unit].span);
            self.site = self.locate(span);
            self.in_thread(&name, false, |lowerer, idle| {
                (lowerer.thread.locked, lowerer.thread.times) = (vec![id], Times::ANY);
                lowerer.thread.priority = lowerer.instances[id.0].priority.clone();
                lowerer.in_instance(id, |lowerer| lowerer.protected_thread(id, idle))
            })?;
        }
        Ok(())
    }

    fn protected_thread(&mut self, id: InstanceId, idle: NodeId) -> Result<()> {
        let (lock, site, service, actions) = (self.lock(id), self.site, self.node(), self.actions(id)?);
        let barriers: Vec<_> = actions.iter().map(|action| self.barrier_aside(action)).try_collect()?;
        // Callers who wait go first. Unless that is forgotten for every entry, the net would lack some runs.
        let is_unordered = self.may_forget_order(id) && barriers.iter().all(|barrier| barrier.ways.is_some());
        for (action, barrier) in actions.iter().zip(barriers) {
            self.graph.is_unordered |= is_unordered && action.barrier.is_some();
            (self.thread.at, self.thread.actor) = (idle, action.call.caller());
            self.link_new_call(action, barrier, lock, (!is_unordered).then_some(service))?;
            self.thread.at = action.body;
            self.move_to(self.tables[action.channel.subprogram].span);
            self.if_supported(|lowerer| lowerer.action_body(action))?;
            self.join(service);
        }
        self.site = site;
        self.link(idle, service, Reach::Shared, vec![Operation::Take(lock.withdrawn, vec![Field::Any])], None);
        (self.thread.at, self.thread.actor) = (service, Term::Var(lock.holder));
        self.serve_queues(
            &actions.iter().filter(|action| action.barrier.is_some() && !is_unordered).collect_vec(),
            lock,
            idle,
        )
    }

    fn actions(&mut self, id: InstanceId) -> Result<Vec<Action<'a>>> {
        let mut actions = Vec::new();
        for member in self.instances[id.0].members.clone() {
            let subprogram = &self.tables[member.subprogram];
            self.move_to(subprogram.span);
            for (&id, at) in member.channels.iter().zip(0..).filter(|_| subprogram.result.is_none()) {
                let (channel, entry) = (self.channels[id.0].clone(), subprogram.entry.as_ref());
                let environment = self.in_new_frame(|lowerer| {
                    if let Some((index, family)) = entry.and_then(|entry| entry.index).zip(member.family.as_ref()) {
                        lowerer.bind(index, lowerer.literal(family.hull.0 + at, family.ty)?.into());
                    }
                    Result::Ok(lowerer.environment.clone())
                })?;
                let (call, barrier) = (self.message(channel.width), entry.and_then(|entry| entry.barrier.as_ref()));
                actions.push(Action { id, channel, call, barrier, environment, body: self.node() });
            }
        }
        Ok(actions)
    }

    fn action_body(&mut self, action: &Action<'a>) -> Result<()> {
        let subprogram = &self.tables[action.channel.subprogram];
        self.within(action.environment.clone(), self.frame_naming(), |lowerer| {
            lowerer.serve(action.id, &action.call, &[action.call.caller()], |lowerer| match &subprogram.body {
                Body::Block(block) => lowerer.block(block),
                Body::Renaming(call) => lowerer.call(call).map(drop),
                Body::Unsupported(refusal) => Err(Stop::Unsupported(refusal.clone())),
                Body::Illegal(error) => Err(error.clone().into()),
                _ => error(
                    format!("the protected body has nothing for `{}`", lowerer.sources.text(subprogram.span)),
                    subprogram.span,
                ),
            })
        })
    }

    fn start_body(&mut self, from: NodeId, action: &Action, mut operations: Vec<Operation>) {
        let subprogram = &self.tables[action.channel.subprogram];
        self.site = self.graph.nodes[action.body.0].site;
        operations.push(enter(action.channel.inside, &action.call.caller()));
        self.link(
            from,
            action.body,
            Reach::Visible(action.channel.event.clone()),
            operations,
            Some(format!("runs {}", subprogram.name)),
        );
    }

    /// A new call runs if the barrier is open. If not, it joins the queue and the thread goes on at `service`; or without
    /// that, the call is left where it is.
    fn link_new_call(
        &mut self,
        action: &Action<'a>,
        Barrier { is_open, code, ways }: Barrier,
        lock: Lock,
        service: Option<NodeId>,
    ) -> Result<()> {
        let (idle, call) = (self.thread.at, &action.call);
        let arrival = [call.take(action.channel.asking)].into_iter().chain(lock.acquire(&call.caller())).collect_vec();
        let (from, ways) = match ways {
            // The usual barrier is a condition of the step that takes the lock.
            Some(ways) => {
                (idle, ways.into_iter().map(|(way, failure)| ([&arrival[..], &way].concat(), failure)).collect())
            }
            None => {
                self.link(idle, code.start, Reach::Shared, arrival, None);
                (code.end, vec![(Vec::new(), None)])
            }
        };
        let queueing = self.node();
        for (way, failure) in ways {
            if let Some(failure) = failure {
                let failing = self.node();
                self.link(from, failing, Reach::Shared, way, None);
                self.link(failing, failing, Reach::Local, vec![failure], None);
                continue;
            }
            let provided = |condition| way.iter().cloned().chain([Operation::Require(condition)]).collect_vec();
            self.start_body(from, action, provided(is_open.clone()));
            if let Some(barrier) = action.barrier.filter(|_| service.is_some()) {
                self.move_to(barrier.span);
                let note = format!(
                    "queues a call of {}, whose barrier is closed",
                    self.tables[action.channel.subprogram].name
                );
                self.link(from, queueing, Reach::Shared, provided(term::not(is_open.clone())), Some(note));
            }
        }
        let Some((service, queue)) = service.zip(action.channel.queue) else { return Ok(()) };
        self.thread.at = queueing;
        let has_room = if self.program.has_policy(&[Policy::Ravenscar]) { queue.is_empty() } else { term::TRUE };
        self.branch(
            2,
            |_, _| Ok(has_room.clone()),
            |lowerer, arm| match arm {
                0 => {
                    lowerer.step(Reach::Local, action.channel.enqueue(call.terms()), None);
                    Ok(())
                }
                _ => lowerer.serve(action.id, call, &[], |lowerer| {
                    let message = format!(
                        "Program_Error is raised: under Ravenscar, only one task may wait on {}",
                        action.channel.event
                    );
                    lowerer.raise(ExceptionId::PROGRAM_ERROR, message, lowerer.site.span, None);
                    Ok(())
                }),
            },
        )?;
        self.jump(service);
        Ok(())
    }

    fn barrier(&mut self, action: &Action<'a>) -> Result<Term> {
        let Some(barrier) = action.barrier else { return Ok(term::TRUE) };
        self.move_to(barrier.span);
        let mut is_open = term::FALSE;
        let evaluate = |lowerer: &mut Self| {
            lowerer.if_supported(|lowerer| lowerer.condition(barrier).map(|found| is_open = found))
        };
        self.within(action.environment.clone(), self.frame_naming(), |lowerer| {
            lowerer.guarded(FrameKind::Barrier, evaluate, |lowerer| {
                lowerer.stop(FailureKind::Erroneous, "this barrier raises an exception".to_owned(), barrier.span);
                Ok(())
            })
        })?;
        Ok(is_open)
    }

    fn barrier_aside(&mut self, action: &Action<'a>) -> Result<Barrier> {
        self.thread.actor = action.call.caller();
        let (is_open, code) = self.aside(|lowerer| lowerer.barrier(action));
        Ok(Barrier { is_open: is_open?, ways: self.ways_through(&code), code })
    }

    fn ways_through(&self, code: &Aside) -> Option<Vec<(Vec<Operation>, Option<Operation>)>> {
        let leaving = self.graph.edges[code.edges.clone()].iter().into_group_map_by(|edge| edge.from);
        let is_plain = |operation: &Operation| {
            let mut is_guarded =
                matches!(operation, Operation::Require(_) | Operation::Assign(..) | Operation::Defined(_));
            let mut note = |variable| is_guarded &= self.graph.variable(variable).kind != VariableKind::Unprotected;
            operation.target().into_iter().for_each(&mut note);
            operation.each_read(note);
            is_guarded
        };
        let (mut ways, mut pending) = (Vec::new(), vec![(code.start, Vec::new())]);
        for _ in 0..MOST_STEPS {
            let Some((at, operations)) = pending.pop() else { return (ways.len() <= MOST_WAYS).then_some(ways) };
            ways.extend((at == code.end).then(|| (operations.clone(), None)));
            for edge in leaving.get(&at).into_iter().flatten() {
                match &edge.operations[..] {
                    [failure @ Operation::Fail(_)] => ways.push((operations.clone(), Some(failure.clone()))),
                    more if edge.reach == Reach::Local && more.iter().all(is_plain) => {
                        pending.push((edge.to, [&operations[..], more].concat()))
                    }
                    _ => return None,
                }
            }
        }
        None
    }

    /// Runs the first call of any open entry, or if there is none, ends the protected action.
    fn serve_queues(&mut self, entries: &[&Action<'a>], lock: Lock, idle: NodeId) -> Result<()> {
        let mut ready = Vec::new();
        for entry in entries {
            let is_called = self.pin(term::not(entry.channel.queue.expect("an entry has a queue").is_empty()));
            let is_ready = self.and_then(is_called, |lowerer| lowerer.barrier(entry))?;
            ready.push((entry.id, self.decide(is_ready)));
        }
        let done = self.node();
        self.link(done, idle, Reach::Local, vec![Operation::Assign(lock.holder, Term::atom(NOBODY))], None);
        self.unless(term::any(ready.iter().map(|(_, is_ready)| is_ready.clone())), done);
        for (position, entry) in entries.iter().enumerate() {
            let may_run = Operation::Require(term::all([ready[position].1.clone(), self.has_turn(position, &ready)]));
            let operations = [may_run].into_iter().chain(self.dequeue(&entry.call, &entry.channel)).collect();
            self.start_body(self.thread.at, entry, operations);
        }
        Ok(())
    }
}
