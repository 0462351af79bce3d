//! Raising, propagating and handling exceptions (RM 11).
//!
//! A thread that raises one notes which it is and where it comes from, and jumps to the *landing* of the innermost frame.
//! Each landing undoes what its frame did, and then handles the exception or jumps to the next. An abort takes the same
//! way. An exception is reported as soon as it is plain that nothing will handle it.

use std::rc::Rc;

use super::Lowerer;
use super::flow::{Frame, FrameKind};
use crate::ada::graph::bounds::Values;
use crate::ada::graph::term::{self, Term};
use crate::ada::graph::{Failure, FailureKind, NodeId, Operation, Reach, ThreadId};
use crate::ada::stop::{Refusal, Result, Stop};
use crate::ada::typed::{Block, ExceptionId, Handler};
use crate::net::model::Var;
use crate::source::Span;

/// The origin of an occurrence that needs no report.
pub const REPORTED: Term = Term::Value(crate::net::model::Value::Int(0));

/// What a reply has in place of an exception.
pub const NO_EXCEPTION: &str = "none";

/// A place where an exception is raised that may be handled. Its number is one more than its position.
pub struct Origin {
    failure: Rc<Failure>,
    /// The thread that it stays in, unless it can pass to another.
    thread: Option<ThreadId>,
}

/// A point at which an exception from any origin turns out to be unhandled.
pub struct Report {
    at: NodeId,
    next: NodeId,
    origin: Var,
}

enum Fate {
    Unhandled,
    MayBeHandled,
    BreaksBarrier,
}

impl Handler {
    fn catches(&self, exception: ExceptionId) -> bool {
        self.exceptions.is_empty() || self.exceptions.contains(&exception)
    }
}

impl Frame<'_> {
    fn has_landing(&self) -> bool {
        !matches!(
            self.kind,
            FrameKind::Loop(..) | FrameKind::Labels(_) | FrameKind::Callable { .. } | FrameKind::Handling(_)
        )
    }

    /// Whether an exception that reaches it goes to another thread instead of further out.
    fn passes_on(&self) -> bool {
        match &self.kind {
            FrameKind::Serving(service) => service.is_protected,
            kind => matches!(kind, FrameKind::Activation | FrameKind::Triggering),
        }
    }
}

impl<'a> Lowerer<'a> {
    pub(super) fn occurrence(&mut self) -> [Var; 2] {
        let occurrence =
            self.thread.occurrence.unwrap_or_else(|| ["exception", "origin"].map(|name| self.temporary(name)));
        *self.thread.occurrence.insert(occurrence)
    }

    pub(super) fn set_occurrence(&mut self, occurrence: [Term; 2]) -> Vec<Operation> {
        self.occurrence()
            .into_iter()
            .zip(occurrence)
            .map(|(variable, value)| Operation::Assign(variable, value))
            .collect()
    }

    pub(super) fn exception_term(&self, exception: ExceptionId) -> Term {
        Term::atom(&format!("{}_{}", self.tables[exception].name.to_lowercase(), exception.0))
    }

    /// Lowers something in a frame, and then the frame's landing if anything leads there.
    pub(super) fn guarded<T>(
        &mut self,
        kind: FrameKind<'a>,
        lower: impl FnOnce(&mut Self) -> Result<T>,
        land: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<T> {
        let (result, Frame { landing, reporting, .. }) = self.in_frame(kind, lower);
        for node in landing.into_iter().chain(reporting) {
            self.graph.nodes[node.0].compound = self.thread.compound;
        }
        if let Some(landing) = landing {
            let (at, site) = (std::mem::replace(&mut self.thread.at, landing), self.site);
            land(self)?;
            (self.thread.at, self.site) = (at, site);
        }
        result
    }

    fn innermost_landing(&mut self) -> (usize, NodeId) {
        let at = self.thread.frames.iter().rposition(Frame::has_landing).expect("each thread has a landing");
        let landing = self.thread.frames[at].landing.unwrap_or_else(|| self.node());
        (at, *self.thread.frames[at].landing.insert(landing))
    }

    /// Where the occurrence goes next, if it has been reported or may still be handled.
    pub(super) fn landing(&mut self) -> NodeId {
        self.innermost_landing().1
    }

    /// Where an occurrence goes next that could be any: one that a handler or another thread has let through.
    pub(super) fn landing_for_any(&mut self) -> NodeId {
        let (at, next) = self.innermost_landing();
        let may_handle = |frame: &Frame| frame.passes_on() || matches!(frame.kind, FrameKind::Handled(_));
        // Without these, each exception has been reported where it was raised.
        let has_handlers = self.program.handles_others
            || self.program.has_abort
            || self.tables.exceptions.iter().any(|each| each.is_handled);
        if !has_handlers || self.thread.frames.iter().any(may_handle) {
            return next;
        }
        let reporting = self.thread.frames[at].reporting.unwrap_or_else(|| {
            let (at, [_, origin]) = (self.node(), self.occurrence());
            self.reports.push(Report { at, next, origin });
            at
        });
        *self.thread.frames[at].reporting.insert(reporting)
    }

    /// Ends a landing that does not stop the occurrence.
    pub(super) fn propagate(&mut self) -> Result<()> {
        let next = self.landing();
        self.jump(next);
        Ok(())
    }

    pub(super) fn raise_again(&mut self, occurrence: [Term; 2]) {
        let (operations, next) = (self.set_occurrence(occurrence), self.landing_for_any());
        self.pinned_jump(next, operations);
    }

    fn fate(&self, exception: ExceptionId) -> Fate {
        let if_handled = |exception| if self.program.handles(exception) { Fate::MayBeHandled } else { Fate::Unhandled };
        let fate = self.thread.frames.iter().rev().find_map(|frame| match &frame.kind {
            FrameKind::Handled(handlers) if handlers.iter().any(|it| it.catches(exception)) => Some(Fate::MayBeHandled),
            FrameKind::Barrier => Some(Fate::BreaksBarrier),
            FrameKind::Activation => Some(if_handled(ExceptionId::TASKING_ERROR)),
            _ => frame.passes_on().then(|| if_handled(exception)),
        });
        fate.unwrap_or(Fate::Unhandled)
    }

    fn failure(&mut self, kind: FailureKind, message: String, span: Span, detail: Option<[Term; 3]>) -> Failure {
        Failure { kind, message, site: self.site_of(span), detail }
    }

    fn unhandled(&self, exception: ExceptionId) -> FailureKind {
        let is_accept = |frame: &Frame| matches!(&frame.kind, FrameKind::Serving(service) if !service.is_protected);
        FailureKind::Unhandled {
            exception: self.tables[exception].name.as_str().into(),
            is_in_rendezvous: self.thread.frames.iter().any(is_accept),
        }
    }

    /// The number of a new origin.
    pub(super) fn origin(&mut self, exception: ExceptionId, message: String, span: Span) -> Term {
        let kind = self.unhandled(exception);
        let travels = self.thread.frames.iter().any(|it| it.passes_on() || matches!(it.kind, FrameKind::Serving(_)));
        let failure = self.failure(kind, message, span, None).into();
        self.origins.push(Origin { failure, thread: (!travels).then_some(self.thread.id) });
        Term::int(self.origins.len() as i64)
    }

    /// `detail` is a value that is out of range, and the range's bounds.
    pub(super) fn raise(&mut self, exception: ExceptionId, message: String, span: Span, detail: Option<[Term; 3]>) {
        let origin = match self.fate(exception) {
            Fate::MayBeHandled => self.origin(exception, message, span),
            Fate::BreaksBarrier => {
                let failure = self.failure(FailureKind::Erroneous, message, span, detail);
                return self.fail(failure);
            }
            Fate::Unhandled => {
                let kind = self.unhandled(exception);
                let failure = self.failure(kind, message, span, detail);
                self.emit(Operation::Fail(failure.into()));
                REPORTED
            }
        };
        let (operations, next) = (self.set_occurrence([self.exception_term(exception), origin]), self.landing());
        self.pinned_jump(next, operations);
    }

    pub(super) fn raise_by_name(&mut self, exception: ExceptionId, span: Span) {
        self.raise(exception, format!("the exception `{}` is raised", self.tables[exception].name), span, None);
    }

    /// The thread goes no further.
    fn fail(&mut self, failure: Failure) {
        let at = self.thread.at;
        self.link(at, at, Reach::Local, vec![Operation::Fail(failure.into())], None);
        self.thread.at = self.node();
    }

    /// As [`raise`](Self::raise), for what no handler can catch.
    pub(super) fn stop(&mut self, kind: FailureKind, message: String, span: Span) {
        let failure = self.failure(kind, message, span, None);
        self.fail(failure);
    }

    pub(super) fn refuse_here(&mut self, refusal: &Refusal) {
        self.refusals.push(refusal.clone());
        self.stop(FailureKind::Unsupported, refusal.message.clone(), refusal.span.unwrap_or(self.site.span));
    }

    /// Lowers a statement or a declaration. If it is not supported, it is an error for a run to reach it.
    pub(super) fn if_supported(&mut self, lower: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (at, edges) = (self.thread.at, self.graph.edges.len());
        match crate::source::deeper(|| lower(self)) {
            Err(Stop::Unsupported(refusal)) => {
                self.graph.edges.truncate(edges);
                self.thread.at = at;
                self.refuse_here(&refusal);
                Ok(())
            }
            other => other,
        }
    }

    /// The activation of a block's tasks and then its statements, with its handlers.
    pub(super) fn handled_statements(
        &mut self,
        block: &'a Block,
        activate: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let body = |lowerer: &mut Self| activate(lowerer).and_then(|()| lowerer.statements(&block.statements));
        if block.handlers.is_empty() {
            return body(self);
        }
        let (handlers, end) = (&block.handlers[..], self.node());
        let land = |lowerer: &mut Self| {
            let [exception, origin] = lowerer.occurrence().map(Term::Var);
            let catches = |lowerer: &mut Self, at: usize| {
                let is_named = |id: &ExceptionId| term::equal(exception.clone(), lowerer.exception_term(*id));
                Ok(match &handlers[at].exceptions[..] {
                    [] => term::not(lowerer.is_abort(&exception)),
                    named => term::any(named.iter().map(is_named)),
                })
            };
            lowerer.branch(handlers.len() + 1, catches, |lowerer, at| {
                let Some(handler) = handlers.get(at) else {
                    let next = lowerer.landing_for_any();
                    lowerer.jump(next);
                    return Ok(());
                };
                lowerer.move_to(handler.span);
                lowerer.step(Reach::Local, Vec::new(), Some("handles an exception".to_owned()));
                let handled = [&exception, &origin].map(|part| lowerer.snapshot(part.clone(), Values::Any));
                lowerer.completion_point();
                lowerer.in_frame(FrameKind::Handling(handled), |lowerer| lowerer.statements(&handler.statements)).0
            })?;
            lowerer.pinned_jump(end, Vec::new());
            Ok(())
        };
        self.guarded(FrameKind::Handled(handlers), body, land)?;
        self.join(end);
        Ok(())
    }

    /// Gives each report a way for each origin, now that all are known.
    pub(super) fn link_reports(&mut self) -> Result<()> {
        for Report { at, next, origin } in std::mem::take(&mut self.reports) {
            self.resume_at(at);
            let is = |number: Term| Operation::Require(term::equal(Term::Var(origin), number));
            self.link(at, next, Reach::Local, vec![is(REPORTED)], None);
            for position in 0..self.origins.len() {
                self.budget.proceed()?;
                let Origin { failure, thread } = &self.origins[position];
                if thread.is_none_or(|thread| thread == self.thread.id) {
                    let failure = Operation::Fail(failure.clone());
                    self.thread.at = at;
                    self.emit(is(Term::int(position as i64 + 1)));
                    self.emit(failure);
                    self.pinned_jump(next, vec![Operation::Assign(origin, REPORTED)]);
                }
            }
        }
        Ok(())
    }
}
