//! Ada tasking programs as nets.
//!
//! | Pass | Makes |
//! |---|---|
//! | `syntax`, `library` | the trees of the program's units, in the order of their elaboration |
//! | `resolve` | a `typed` program, in which each name and each type is known |
//! | `lower` | a `graph` of guarded steps, with a thread for each task and protected object |
//! | `graph` | for each question, a [`Net`] without what the question cannot tell |

mod graph;
mod library;
mod lower;
mod resolve;
mod steady;
mod stop;
mod syntax;
#[cfg(test)]
mod tests;
mod typed;

use std::cell::OnceCell;
use std::rc::Rc;

use itertools::Itertools;

pub use self::graph::{Doubts, Exceptions, Translated, Variant};
use self::graph::{FailureKind, Graph};
use self::stop::Refusal;
use crate::host::Budget;
use crate::net::model::{Name, Net};
use crate::net::{Sight, Translation};
use crate::source::{Diagnostic, Result, SourceFile, Sources, Span};

const MOST_STEPS: usize = 1_000_000;

/// A main procedure and the units that it uses, and which of its nets is meant.
#[derive(Clone)]
pub struct Program {
    passes: Rc<Passes>,
    variant: Variant,
}

struct Passes {
    typed: typed::Program,
    graph: Graph,
    /// That of the variants which forget the order of queues.
    unordered: OnceCell<Graph>,
    warnings: Vec<Diagnostic>,
    refusals: Vec<Refusal>,
    sources: Sources,
    budget: Budget,
}

impl Program {
    /// Translates a file. Units that it names and does not hold are read from the files beside it.
    pub fn load(sources: &Sources, file: &SourceFile, budget: &Budget) -> Result<Program> {
        let typed = resolve::program(&library::Library::read(sources, file, budget)?, sources, budget)?;
        let lower::Lowered { graph, warnings, refusals } = lower::program(&typed, false, sources, budget)?;
        let (graph, warnings) =
            (graph.finish(budget)?, warnings.into_iter().unique_by(|warning| warning.span).collect());
        let (unordered, sources, budget) = (OnceCell::new(), sources.clone(), budget.clone());
        let program = Program {
            passes: Passes { typed, graph, unordered, warnings, refusals, sources, budget }.into(),
            variant: Variant::default(),
        };
        match program.passes.graph.first_refusal() {
            Some(refusal) => Err(program.in_full(Diagnostic::error(&refusal.message).at(refusal.site.span)).into()),
            None => Ok(program),
        }
    }

    /// What is assumed of the program.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.passes.warnings
    }

    pub fn variant(&self, variant: Variant) -> Program {
        Program { variant, ..self.clone() }
    }

    pub fn translate(&self, sight: Sight) -> Result<Translated> {
        let Passes { typed, graph, unordered, sources, budget, .. } = &*self.passes;
        if self.variant.forgets_order && unordered.get().is_none() {
            let lowered = lower::program(typed, true, sources, budget)?.graph.finish(budget)?;
            unordered.get_or_init(|| lowered);
        }
        unordered.get().filter(|_| self.variant.forgets_order).unwrap_or(graph).net(
            sight,
            self.variant,
            sources,
            budget,
        )
    }

    /// A net keeps only the message and the place of a fault. This gives one its other remarks back.
    pub fn in_full(&self, fault: Diagnostic) -> Diagnostic {
        let mut refusals = self.passes.refusals.iter();
        match (refusals.find(|it| it.message == fault.message && it.span == fault.span), self.kind_of(&fault)) {
            (Some(refusal), _) => Diagnostic { after: fault.after, ..Diagnostic::clone(refusal) },
            (_, Some(FailureKind::Unhandled { is_in_rendezvous: true, .. })) => {
                fault.note("an exception that leaves an `accept` is raised in both tasks, so each needs a handler")
            }
            _ => fault,
        }
    }

    pub fn is_tasking_error(&self, fault: &Diagnostic) -> bool {
        self.kind_of(fault).is_some_and(FailureKind::is_tasking_error)
    }

    fn kind_of(&self, fault: &Diagnostic) -> Option<&FailureKind> {
        let mut failures = self.passes.graph.failures();
        failures
            .find(|it| Some(it.site.span) == fault.span && fault.message.starts_with(&it.message))
            .map(|it| &it.kind)
    }
}

impl Translation for Program {
    fn net(&self, sight: Sight) -> Result<Net> {
        Ok(self.translate(sight)?.net)
    }

    fn events(&self) -> &[Name] {
        &self.passes.graph.events
    }

    fn check_region(&self, atom: &str) -> Result<(), String> {
        self.passes.graph.check_region(atom)
    }
}

fn within_expansion_limit(steps: usize, span: Option<Span>) -> stop::Result<()> {
    if steps <= MOST_STEPS {
        return Ok(());
    }
    let note =
        "each call of a subprogram, each task of a task type and each generic instance has its own copy of the code";
    Err(Diagnostic::error(format!("the program expands to more than {MOST_STEPS} steps"))
        .at_optional(span)
        .note(note)
        .into())
}

/// The source under a span, on one line and not too long for a message.
fn quote(sources: &Sources, span: Span) -> String {
    const LONGEST: usize = 60;
    let file = sources.file(span.file);
    let text = &file.text[span.range()];
    let start = &text[..text.floor_char_boundary(LONGEST)];
    let shown = start.lines().next().unwrap_or_default();
    format!("`{}{}`", shown.trim_end().trim_end_matches(';'), if shown.len() < text.len() { " …" } else { "" })
}
