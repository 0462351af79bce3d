//! `requeue` (RM 9.5.4).
//!
//! The call goes to the other entry in the step that ends its body. Its caller is not told: it takes a reply from any
//! entry that its call could have gone to. An entry without parameters has no values to reply with, so they are kept.

use super::Lowerer;
use super::channels::{ChannelId, Message};
use super::flow::FrameKind;
use super::instances::Kind;
use super::objects::Place;
use super::shapes::Shape;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{NodeId, Operation, PoolId, Purpose, Reach};
use crate::ada::stop::{Result, refuse};
use crate::ada::typed::{self, ExprKind, Mode};
use crate::source::Span;

/// A call that is being served.
#[derive(Clone)]
pub struct Service {
    pub channel: ChannelId,
    pub call: Message,
    /// Each with its declared subtype.
    pub formals: Vec<(Mode, Place, Shape)>,
    /// Takes the tasks out of the operation.
    pub leaving: Vec<Operation>,
    /// Where the thread goes on when it has finished with the call.
    pub done: NodeId,
    pub is_protected: bool,
}

impl<'a> Lowerer<'a> {
    pub(super) fn requeue(&mut self, entry: &'a typed::Operation, with_abort: bool, span: Span) -> Result<()> {
        let depth = self.callable_depth();
        let FrameKind::Serving(service) = &self.thread.frames[depth - 1].kind else {
            unreachable!("it stands in an entry body or an `accept`")
        };
        let (service, target) = (service.clone(), self.target(entry, span)?);
        let is_internal = service.is_protected
            && matches!(entry.object.kind, ExprKind::Current(unit) if unit == self.instances[self.channels[service.channel.0].instance.0].unit);
        let (mut call, mut operations) =
            (vec![service.call.caller(), Term::bool(with_abort), service.call.priority()], service.leaving.clone());
        self.for_channel(&target, |lowerer, id| {
            let instance = lowerer.channels[id.0].instance;
            if !is_internal && lowerer.task(instance).is_none() {
                // The object could cease to exist with the call in its queue (RM 9.4).
                if lowerer.instances[instance.0].creator.is_some_and(|creator| Some(creator) == lowerer.thread.task) {
                    return refuse("`requeue` on a protected object that the task itself makes", span);
                }
                lowerer.ensure_may_lock(instance, span);
            }
            Ok(())
        })?;
        self.leave_frames(depth);
        if self.tables[entry.subprogram].parameters.is_empty() {
            let results = self.results(&service)?;
            if !results.is_empty() {
                operations.push(Operation::Put(
                    self.kept_pool(results.len()),
                    [vec![service.call.caller()], results].concat(),
                ));
            }
        } else {
            for (_, place, subtype) in &service.formals {
                call.extend(self.copy(place)?.flattened(subtype));
            }
        }
        self.for_channel(&target, |lowerer, id| {
            lowerer.channels[service.channel.0].requeues.push((id, with_abort));
            lowerer.channels[id.0].calls.push(lowerer.thread.times);
            let channel = &lowerer.channels[id.0];
            let (caller, event) = (service.call.caller(), channel.event.clone());
            let mut arrival =
                if is_internal { channel.enqueue(call.clone()) } else { lowerer.arrival(id, call.clone()) };
            let lock = match lowerer.instances[channel.instance.0].kind {
                Kind::Protected(lock) if !is_internal => lock.incoming.map(|incoming| (lock, incoming)),
                _ => None,
            };
            arrival.extend(lock.map(|(_, incoming)| incoming.append(&caller)));
            // Only a protected object's own lock keeps other callers from joining the queue meanwhile.
            let reach = if is_internal { Reach::Local } else { Reach::Shared };
            lowerer.step(reach, [&operations[..], &arrival].concat(), Some(format!("requeues the call on {event}")));
            // A task carries out the protected action itself. An object that waited for it would hold two locks.
            if let Some((lock, incoming)) = lock.filter(|_| !service.is_protected) {
                lowerer.wait(&format!("waits in its `requeue` on {event}"), false);
                let is_taken = Operation::Require(term::not(incoming.contains(&caller)));
                lowerer.step(Reach::Shared, vec![is_taken, lock.is_released_by(&caller)], None);
            }
            Ok(())
        })?;
        self.repeat_from(service.done);
        Ok(())
    }

    /// The pool for so many `out` values of each call that waits on an entry without parameters.
    pub(super) fn kept_pool(&mut self, values: usize) -> PoolId {
        let pool = self.kept.get(&values).copied().unwrap_or_else(|| self.pool("kept".to_owned(), Purpose::Other));
        *self.kept.entry(values).or_insert(pool)
    }
}
