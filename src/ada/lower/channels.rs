//! The pools and queues through which an object's operations are called, and the serving of a call.
//!
//! A call is a message of the caller's name, two more fields and its arguments. The reply has the name, the exception
//! that the call raises if any, and the `out` values.

use itertools::Itertools;

use super::Lowerer;
use super::exceptions::{NO_EXCEPTION, REPORTED};
use super::flow::FrameKind;
use super::growth::Times;
use super::instances::{InstanceId, Kind, MOST_INSTANCES};
use super::objects::{Place, Value};
use super::requeues::Service;
use super::shapes::Shape;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{Field, Operation, Pool, PoolId, Purpose, Reach};
use crate::ada::stop::{Result, refuse};
use crate::ada::typed::{self, ExceptionId, Mode, Subprogram, SubprogramId, TypeId};
use crate::net::model::{self, Binary, Name, Sort, Unary, Var};
use crate::source::Span;

/// How many fields of a message come before its values.
const HEADER: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ChannelId(pub usize);

#[derive(Clone)]
pub struct Channel {
    pub event: Name,
    pub instance: InstanceId,
    pub subprogram: SubprogramId,
    /// How many terms its arguments are passed as.
    pub width: usize,
    /// Calls of a protected object that it has not yet looked at.
    pub asking: PoolId,
    /// The calls that wait.
    pub queued: PoolId,
    pub returned: PoolId,
    /// The tasks that are inside the operation.
    pub inside: PoolId,
    /// For an entry, the names of its callers, first come first; unless their order is forgotten.
    pub queue: Option<Queue>,
    /// How often each call of it, or `requeue` on it, is made.
    pub calls: Vec<Times>,
    /// The entries that it may requeue a call on, and whether with `abort`.
    pub requeues: Vec<(ChannelId, bool)>,
}

#[derive(Clone, Copy)]
pub struct Queue {
    pub callers: Var,
    /// Whether it only says how many wait, and not who. Any of them may then be served.
    is_tally: bool,
}

impl Queue {
    pub fn ordered(callers: Var) -> Queue {
        Queue { callers, is_tally: false }
    }

    pub fn is_empty(self) -> Term {
        term::equal(Term::Var(self.callers), term::list([]))
    }

    pub fn first(self) -> Term {
        term::select(Term::Var(self.callers), Term::int(0))
    }

    pub fn append(self, caller: &Term) -> Operation {
        let last = term::list([if self.is_tally { term::BLANK } else { caller.clone() }]);
        Operation::Assign(self.callers, term::binary(Binary::Concat, Term::Var(self.callers), last))
    }

    fn without(self, caller: &Term) -> Term {
        match self.is_tally {
            true => term::binary(Binary::Drop, Term::Var(self.callers), Term::int(1)),
            false => term::binary(Binary::Without, Term::Var(self.callers), caller.clone()),
        }
    }

    pub fn contains(self, caller: &Term) -> Term {
        debug_assert!(!self.is_tally, "a call that may be withdrawn keeps its place");
        term::unequal(self.without(caller), Term::Var(self.callers))
    }

    pub fn remove(self, caller: &Term) -> Operation {
        Operation::Assign(self.callers, self.without(caller))
    }
}

impl Channel {
    /// The operations by which a call starts to wait.
    pub fn enqueue(&self, call: Vec<Term>) -> Vec<Operation> {
        self.queue
            .map(|queue| queue.append(&call[0]))
            .into_iter()
            .chain([Operation::Put(self.queued, call.clone())])
            .collect()
    }
}

/// The variables that a message is taken into.
#[derive(Clone)]
pub struct Message(Vec<Var>);

impl Message {
    pub fn terms(&self) -> Vec<Term> {
        self.0.iter().copied().map(Term::Var).collect()
    }

    pub fn caller(&self) -> Term {
        Term::Var(self.0[0])
    }

    /// Of a call: whether its caller may withdraw it.
    pub fn is_abortable(&self) -> Term {
        Term::Var(self.0[1])
    }

    /// Of a call.
    pub fn priority(&self) -> Term {
        Term::Var(self.0[2])
    }

    /// Of a reply.
    pub fn occurrence(&self) -> [Var; 2] {
        [self.0[1], self.0[2]]
    }

    pub fn values(&self) -> &[Var] {
        &self.0[HEADER..]
    }

    /// The same without its values.
    pub fn header(&self) -> Message {
        Message(self.0[..HEADER].to_vec())
    }

    pub fn take(&self, pool: PoolId) -> Operation {
        Operation::Take(pool, self.0.iter().copied().map(Field::Into).collect())
    }

    /// Takes the message that is for one caller.
    pub fn take_for(&self, caller: &Term, pool: PoolId) -> Operation {
        take_for(caller, &self.0[1..], pool)
    }
}

pub fn take_for(caller: &Term, values: &[Var], pool: PoolId) -> Operation {
    Operation::Take(
        pool,
        [Field::Is(caller.clone())].into_iter().chain(values.iter().copied().map(Field::Into)).collect(),
    )
}

pub fn enter(pool: PoolId, task: &Term) -> Operation {
    Operation::Put(pool, vec![task.clone()])
}

pub fn leave(pool: PoolId, task: &Term) -> Operation {
    take_for(task, &[], pool)
}

impl<'a> Lowerer<'a> {
    pub(super) fn add_channel(
        &mut self,
        instance: InstanceId,
        subprogram: SubprogramId,
        event: String,
    ) -> Result<ChannelId> {
        let (declared, mut width) = (&self.tables[subprogram], 0);
        for parameter in declared.parameters.iter() {
            width += self.shape(parameter.subtype, declared.span).map_or(1, |shape| shape.width());
        }
        let (object, kind) = (self.instances[instance.0].name.clone(), self.instances[instance.0].kind);
        let held_by = match kind {
            Kind::Protected(lock) if declared.entry.is_none() => Some(lock.holder),
            _ => None,
        };
        let [asking, queued] = ["asking", "queued"].map(|part| self.pool(format!("{event}.{part}"), Purpose::Calls));
        let returned = self.pool(format!("{event}.returned"), Purpose::Replies { held_by });
        let regions = vec![event.clone(), format!("{object}.{}", declared.name), object];
        let inside = self.pool(format!("{event}.inside"), Purpose::Inside(regions));
        let is_unordered = matches!(kind, Kind::Task(_)) && self.may_forget_order(instance);
        let is_tally = self.forgets_order && declared.entry.as_ref().is_some_and(|entry| !self.may_lose_calls(entry));
        self.graph.is_unordered |= is_unordered || is_tally;
        let queue = (declared.entry.is_some() && !is_unordered).then(|| Queue {
            callers: self.machinery(format!("{event}.queue"), model::Value::list([]), Some(Sort::Any)),
            is_tally,
        });
        let (event, calls, requeues) = (event.into(), Vec::new(), Vec::new());
        self.channels.push(Channel {
            event,
            instance,
            subprogram,
            width,
            asking,
            queued,
            returned,
            inside,
            queue,
            calls,
            requeues,
        });
        Ok(ChannelId(self.channels.len() - 1))
    }

    /// Whether nothing can tell who is in an object's queues.
    pub(super) fn is_blind_to_queues(&self, instance: InstanceId) -> bool {
        let unit = &self.tables[self.instances[instance.0].unit];
        !unit.is_polled && !unit.minds_queues && !self.program.has_abort
    }

    /// Whether a caller may leave an entry's queue without being served.
    fn may_lose_calls(&self, entry: &typed::Entry) -> bool {
        let has_polls = || self.tables.units.iter().any(|unit| unit.is_polled);
        entry.is_polled || self.program.has_abort || entry.is_requeued_on && has_polls()
    }

    pub(super) fn may_forget_order(&self, instance: InstanceId) -> bool {
        self.forgets_order && self.is_blind_to_queues(instance)
    }

    pub(super) fn pool(&mut self, name: String, purpose: Purpose) -> PoolId {
        self.graph.pools.push(Pool { name, purpose });
        PoolId(self.graph.pools.len() - 1)
    }

    pub(super) fn message(&mut self, values: usize) -> Message {
        Message(
            (0..HEADER + values)
                .map(|position| self.temporary(if position == 0 { "caller" } else { "parameter" }))
                .collect(),
        )
    }

    /// Takes the call whose turn it is.
    pub(super) fn dequeue(&mut self, call: &Message, channel: &Channel) -> Vec<Operation> {
        let Some(queue) = channel.queue else { return vec![call.take(channel.queued)] };
        let is_first = if queue.is_tally { term::TRUE } else { term::equal(call.caller(), self.head(queue)) };
        vec![
            Operation::Require(term::not(queue.is_empty())),
            call.take(channel.queued),
            Operation::Require(is_first),
            queue.remove(&call.caller()),
        ]
    }

    /// Lowers something, and then some operations however it is left.
    pub(super) fn finally<T>(
        &mut self,
        operations: Vec<Operation>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let result = self.guarded(FrameKind::Cleanup, lower, |lowerer| {
            lowerer.step(Reach::Local, operations.clone(), None);
            lowerer.propagate()
        })?;
        self.step(Reach::Local, operations, None);
        Ok(result)
    }

    /// Lowers a subprogram's body, so that a property can ask whether a task is inside it.
    pub(super) fn inside(
        &mut self,
        subprogram: &Subprogram,
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let region = match self.thread.locked.last().filter(|_| subprogram.owner.is_some()) {
            _ if subprogram.is_predefined => return lower(self),
            Some(object) => format!("{}.{}", self.instances[object.0].name, subprogram.name),
            None => subprogram.name.clone(),
        };
        let pool = self
            .markers
            .get(&region)
            .copied()
            .unwrap_or_else(|| self.pool(format!("{region}.inside"), Purpose::Inside(vec![region.clone()])));
        self.markers.insert(region, pool);
        self.emit(enter(pool, &self.thread.actor));
        self.finally(vec![leave(pool, &self.thread.actor)], lower)
    }

    /// Lowers the body that serves a call, with the formals declared, and then replies.
    pub(super) fn serve(
        &mut self,
        id: ChannelId,
        call: &Message,
        guests: &[Term],
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (channel, site) = (self.channels[id.0].clone(), self.site);
        let times = std::mem::replace(&mut self.thread.times, Times { per_call: Some(id), ..Times::ONCE });
        let result = self.in_new_frame(|lowerer| {
            let formals = lowerer.receive_formals(&lowerer.tables[channel.subprogram], call)?;
            let leaving = guests.iter().map(|guest| leave(channel.inside, guest)).collect();
            let is_protected = lowerer.task(channel.instance).is_none();
            let service =
                Service { channel: id, call: call.clone(), formals, leaving, done: lowerer.node(), is_protected };
            let aborted = std::cell::RefCell::new(REPORTED);
            let body = |lowerer: &mut Self| {
                if !lowerer.thread.interruptions.is_empty() {
                    let message =
                        format!("`{}` is aborted in a rendezvous", lowerer.instances[channel.instance.0].name);
                    aborted.replace(lowerer.origin(ExceptionId::TASKING_ERROR, message, site.span));
                }
                lowerer.returning(Vec::new(), None, lower)
            };
            lowerer.guarded(FrameKind::Serving(service.clone()), body, |lowerer| {
                let [exception, origin] = lowerer.occurrence().map(Term::Var);
                let is_abort = lowerer.is_abort(&exception);
                let exception =
                    term::conditional(is_abort.clone(), lowerer.exception_term(ExceptionId::TASKING_ERROR), exception);
                lowerer.reply(&service, [exception, term::conditional(is_abort, aborted.borrow().clone(), origin)])?;
                if is_protected {
                    lowerer.jump(service.done);
                    Ok(())
                } else {
                    lowerer.propagate()
                }
            })?;
            lowerer.site = site;
            lowerer.reply(&service, [Term::atom(NO_EXCEPTION), REPORTED])?;
            lowerer.join(service.done);
            Ok(())
        });
        self.thread.times = times;
        result
    }

    fn receive_formals(&mut self, subprogram: &Subprogram, call: &Message) -> Result<Vec<(Mode, Place, Shape)>> {
        let (mut received, mut formals) = (call.values().iter().copied().map(Term::Var), Vec::new());
        for parameter in subprogram.parameters.iter() {
            let object = &self.tables[parameter.object];
            let (subtype, contents) = (self.shape(parameter.subtype, object.span)?, self.contents(object.ty));
            if contents.has_concurrent && contents.has_data {
                return refuse(
                    "passing a record with a task or protected object in it to an entry or protected procedure",
                    object.span,
                );
            }
            let value = Value::assembled(&mut received, &subtype);
            let place = match parameter.mode {
                Mode::In => value.into(),
                _ if contents.has_concurrent => value.into(),
                _ => self.variable(&object.name, object.span, &subtype, value, true),
            };
            self.bind(parameter.object, place.clone());
            formals.push((parameter.mode, place, subtype));
        }
        Ok(formals)
    }

    fn reply(&mut self, service: &Service, occurrence: [Term; 2]) -> Result<()> {
        let reply = [service.call.caller()].into_iter().chain(occurrence).chain(self.results(service)?).collect();
        let returned = Operation::Put(self.channels[service.channel.0].returned, reply);
        self.step(Reach::Local, service.leaving.iter().cloned().chain([returned]).collect(), None);
        Ok(())
    }

    /// What the `out` parameters hold now.
    pub(super) fn results(&mut self, service: &Service) -> Result<Vec<Term>> {
        let results = service.formals.iter().filter(|(mode, ..)| *mode != Mode::In);
        results.map(|(_, place, _)| self.copy(place).map(|value| value.term)).try_collect()
    }

    /// `E'Count`.
    pub(super) fn queue_length(&mut self, entry: &'a typed::Operation, span: Span) -> Result<Value> {
        let (target, count) = (self.target(entry, span)?, self.temporary("count"));
        self.for_channel(&target, |lowerer, id| {
            let Channel { instance, queue, .. } = lowerer.channels[id.0];
            // Only a protected object's lock keeps callers from joining the queue meanwhile.
            let reach = if lowerer.thread.locked.contains(&instance) { Reach::Local } else { Reach::Shared };
            let length =
                term::unary(Unary::Length, Term::Var(queue.expect("an entry that is counted has a queue").callers));
            lowerer.step(reach, vec![Operation::Assign(count, length)], None);
            Ok(())
        })?;
        Ok(Value {
            term: Term::Var(count),
            shape: Shape::Discrete(self.base(TypeId::UNIVERSAL_INTEGER)?.narrowed((0, MOST_INSTANCES as i64))),
        })
    }
}
