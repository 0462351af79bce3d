//! Priorities (RM D.1 to D.4). They order queues and are checked against ceilings, under the policies that say so. They
//! never decide which task runs.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Lowerer;
use super::channels::{ChannelId, Queue};
use super::instances::InstanceId;
use crate::ada::graph::term::{self, Term};
use crate::ada::stop::{Result, refuse};
use crate::ada::typed::{Concurrency, ExceptionId, Expr, Policy};
use crate::net::model::{Binary, Var};
use crate::source::{Diagnostic, Span};

/// As in `System`, under GNAT.
pub const DEFAULT_PRIORITY: i64 = 48;
const DEFAULT_CEILING: i64 = 97;
const HIGHEST_PRIORITY: i64 = 98;

/// Under these, something depends on who is in a queue.
pub const QUEUE_POLICIES: [Policy; 2] = [Policy::PriorityQueuing, Policy::Ravenscar];
const CEILING_POLICIES: [Policy; 3] = [Policy::CeilingLocking, Policy::Ravenscar, Policy::Jorvik];

/// A term about a queue that is known only when every task is.
#[derive(Clone, Copy)]
pub enum Placeholder {
    Head(Queue),
    /// The priority of its head, or -1.
    Urgency(Queue),
}

impl<'a> Lowerer<'a> {
    pub(super) fn priority(&mut self, priority: &'a Expr) -> Result<Term> {
        let any = self.base(self.program.standard.integer)?.narrowed((0, HIGHEST_PRIORITY));
        let value = self.value_as(priority, &super::shapes::Shape::Discrete(any))?;
        Ok(self.lasting(&value.term, value.shape.values()))
    }

    pub(super) fn default_priority(&self, kind: Concurrency) -> Term {
        match kind {
            Concurrency::Protected => Term::int(DEFAULT_CEILING),
            Concurrency::Task => self
                .thread
                .task
                .map_or_else(|| self.priorities[0].1.clone(), |creator| self.instances[creator.0].priority.clone()),
        }
    }

    /// Gives the current thread its base priority.
    pub(super) fn set_priority(&mut self, priority: Term) {
        self.thread.priority = priority.clone();
        self.priorities.push((self.thread.actor.clone(), priority));
    }

    pub(super) fn set_main_priority(&mut self) -> Result<()> {
        if let Some(priority) = self.program.main_priority.as_ref().filter(|_| self.minds_priorities()) {
            self.thread.priority = self.priority(priority)?;
            self.priorities[0].1 = self.thread.priority.clone();
        }
        Ok(())
    }

    fn minds_priorities(&self) -> bool {
        self.program.has_priorities && (self.program.has_policy(&CEILING_POLICIES) || self.queues_by_priority())
    }

    fn queues_by_priority(&self) -> bool {
        self.program.has_policy(&[Policy::PriorityQueuing])
    }

    /// Lowers a rendezvous, in which the task has its caller's priority if that is higher.
    pub(super) fn inheriting<T>(&mut self, callers: Term, lower: impl FnOnce(&mut Self) -> T) -> T {
        let own = self.thread.priority.clone();
        if self.minds_priorities() {
            self.thread.priority = term::binary(Binary::Max, own.clone(), callers);
        }
        let result = lower(self);
        self.thread.priority = own;
        result
    }

    pub(super) fn expect_known_priority(&self, span: Span) -> Result<()> {
        match self.queues_by_priority() && self.thread.priority.as_integer().is_none() {
            true => refuse("under `Priority_Queuing`, an entry call at a priority that is inherited or computed", span),
            false => Ok(()),
        }
    }

    pub(super) fn ensure_below_ceiling(&mut self, object: InstanceId, span: Span) {
        if self.program.has_policy(&CEILING_POLICIES) {
            self.otherwise(
                term::at_most(self.thread.priority.clone(), self.instances[object.0].priority.clone()),
                |lowerer| {
                    let message = format!(
                        "Program_Error is raised: the caller's priority is above the ceiling of `{}`",
                        lowerer.instances[object.0].name
                    );
                    lowerer.raise(ExceptionId::PROGRAM_ERROR, message, span, None);
                },
            );
        }
    }

    fn placeholder(&mut self, meaning: Placeholder) -> Term {
        let variable = self.temporary("placeholder");
        self.placeholders.push((variable, meaning));
        Term::Var(variable)
    }

    /// The caller whose turn it is, in a queue that is not empty.
    pub(super) fn head(&mut self, queue: Queue) -> Term {
        if self.queues_by_priority() { self.placeholder(Placeholder::Head(queue)) } else { queue.first() }
    }

    /// Whether one of several entries, each with whether it is open, may be served. Under `Priority_Queuing` the most
    /// urgent call is, and of equals that of the first entry.
    pub(super) fn has_turn(&mut self, own: usize, entries: &[(ChannelId, Term)]) -> Term {
        if !self.queues_by_priority() {
            return term::TRUE;
        }
        let mut urgency = |at: usize| {
            self.placeholder(Placeholder::Urgency(self.channels[entries[at].0.0].queue.expect("it has a queue")))
        };
        let (mine, rivals) = (urgency(own), (0..entries.len()).filter(|&at| at != own));
        term::all(rivals.map(|at| {
            let yields =
                term::binary(if at < own { Binary::Less } else { Binary::LessOrEqual }, urgency(at), mine.clone());
            term::any([term::not(entries[at].1.clone()), yields])
        }))
    }

    pub(super) fn fill_placeholders(&mut self) -> Result<()> {
        let callers =
            self.priorities.iter().filter_map(|(name, priority)| Some((priority.as_integer()?, name))).collect_vec();
        let levels = callers.iter().map(|(level, _)| *level).sorted().dedup().collect_vec();
        let from_level = |queue: Queue, level| {
            let lower = callers.iter().filter(|(own, _)| *own < level);
            lower.fold(Term::Var(queue.callers), |rest, (_, name)| term::binary(Binary::Without, rest, (*name).clone()))
        };
        let meaning = |&(variable, placeholder): &(Var, Placeholder)| {
            let (Placeholder::Head(queue) | Placeholder::Urgency(queue)) = placeholder;
            let highest = levels.iter().fold(Term::int(-1), |lower, &level| {
                let rest = from_level(queue, level);
                let found = if let Placeholder::Head(_) = placeholder {
                    term::select(rest.clone(), Term::int(0))
                } else {
                    Term::int(level)
                };
                term::conditional(term::equal(rest, term::list([])), lower, found)
            });
            (variable, highest)
        };
        let meanings: FxHashMap<_, _> = self.placeholders.iter().map(meaning).collect();
        for operation in
            self.graph.edges.iter_mut().flat_map(|edge| &mut edge.operations).filter(|_| !meanings.is_empty())
        {
            self.budget.proceed()?;
            *operation = operation.map_terms(|term| {
                term.substitute(&mut |variable| meanings.get(&variable).cloned().unwrap_or(Term::Var(variable)))
            });
        }
        Ok(())
    }

    pub(super) fn warn_of_policies(&mut self) {
        let dispatches =
            |(policy, _): &&(Policy, Span)| matches!(policy, Policy::Dispatching | Policy::Ravenscar | Policy::Jorvik);
        if let Some((_, span)) = self.program.policies.iter().find(dispatches) {
            let note = "what holds then holds under the policy too; a failure may need an order of steps that one processor rules out";
            self.warnings
                .push(Diagnostic::warning("each task is taken to have a processor of its own").at(*span).note(note));
        }
    }
}
