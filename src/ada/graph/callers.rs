//! Whose calls and replies each pool may hold.
//!
//! A task has at most one such message at a time. A net that keeps each task's apart has transitions that depend on one
//! caller and not on all who wait, so fewer combinations are evaluated and more steps are seen to be independent.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::steps::Step;
use super::term::Term;
use super::{Field, Graph, Holder, Operation, PoolId, Purpose, ThreadId, VariableKind};
use crate::net::model::Value;

pub struct Callers {
    threads: FxHashMap<Value, ThreadId>,
    holders: FxHashMap<Holder, BTreeSet<ThreadId>>,
}

impl Callers {
    /// Nothing if a barrier calls a protected procedure. That is done in the name of a task whose own reply may be waiting.
    pub fn of(graph: &Graph) -> Option<Callers> {
        let threads = (0..).zip(&graph.threads).map(|(id, thread)| (Value::atom(&thread.name), ThreadId(id)));
        let (mut callers, mut pending) =
            (Callers { threads: threads.collect(), holders: FxHashMap::default() }, Vec::new());
        for operation in graph.edges.iter().flat_map(|edge| &edge.operations) {
            match operation {
                Operation::Put(pool, terms) => {
                    if let (Purpose::Calls, Term::Var(caller)) = (&graph.pools[pool.0].purpose, &terms[0])
                        && graph.variable(*caller).kind == VariableKind::Machinery
                    {
                        return None;
                    }
                    pending.extend(callers.named(&terms[0]).map(|thread| (Holder::Field(*pool, 0), thread)));
                }
                Operation::Assign(target, term) => {
                    pending.extend(callers.named(term).map(|thread| (Holder::Variable(*target), thread)));
                }
                _ => {}
            }
        }
        let flows = graph.flows();
        while let Some((holder, thread)) = pending.pop() {
            if callers.holders.entry(holder).or_default().insert(thread) {
                pending.extend(flows.get(&holder).into_iter().flatten().map(|&next| (next, thread)));
            }
        }
        Some(callers)
    }

    /// The thread whose name a term is, if it is a constant.
    pub fn named(&self, term: &Term) -> Option<ThreadId> {
        if let Term::Value(name) = term { self.threads.get(name).copied() } else { None }
    }

    /// The task whose call a step takes, if the step also hands that task its reply.
    pub fn answered(&self, Step { edge, receiver, .. }: &Step) -> Option<ThreadId> {
        let (pool, receiver) = (*receiver)?;
        let taken = edge
            .operations
            .iter()
            .find_map(|it| if let Operation::Take(_, fields) = it { fields[0].target() } else { None })?;
        match (edge.operations.iter().find(|it| it.pool() == Some(pool))?, &receiver.operations[0]) {
            (Operation::Put(_, reply), Operation::Take(_, fields))
                if reply[0] == Term::Var(taken)
                    && let Field::Is(name) = &fields[0] =>
            {
                self.named(name)
            }
            _ => None,
        }
    }

    pub fn in_pool(&self, pool: PoolId) -> impl Iterator<Item = ThreadId> {
        self.holders.get(&Holder::Field(pool, 0)).into_iter().flatten().copied()
    }
}
