//! The timeouts that lead to a fault. Any timeout can happen in a net, however unlikely it is in the program.

use itertools::Itertools;

use super::inquiry::Inquiry;
use super::trial::Trial;
use crate::ada::{Doubts, Exceptions, Program, Variant};
use crate::api::Specification;
use crate::check::{self, Decision};
use crate::process::{Claim, Model, Node};
use crate::source::{Diagnostic, Error, Result};

/// The way to a fault is looked for among so many states.
const MOST_STATES: u64 = 200_000;

impl Inquiry<'_> {
    /// A `Tasking_Error` that comes after a timeout does not end the check. It is a warning, and ends its task.
    pub fn decide_despite_timeouts(self, specification: &mut Specification) -> Result<Decision> {
        let fault = match self.decide(specification) {
            Err(Error::Invalid(fault)) if self.program.is_tasking_error(&fault) => fault,
            other => return other,
        };
        let timeouts = on_the_way_to(&fault, specification, self.program, self.options)?;
        if timeouts.is_empty() {
            return Err(Error::Invalid(fault));
        }
        let exact = Variant { exceptions: Exceptions::ReportChecks, ..self.exact };
        let mut decision = Inquiry { exact, ..self }.decide(specification)?;
        let warning =
            timeouts.into_iter().fold(Diagnostic::warning(&fault.message).at_optional(fault.span), Diagnostic::note);
        decision
            .warnings
            .push(warning.note("nothing handles it, so it ends its task; `check` with no assertion shows the run"));
        Ok(decision)
    }
}

/// A note for each timeout that fires on the shortest way to a fault.
pub fn on_the_way_to(
    fault: &Diagnostic,
    specification: &mut Specification,
    program: &Program,
    options: &check::Options,
) -> Result<Vec<String>> {
    let variant =
        Variant { exceptions: Exceptions::Watch, doubts: Doubts::Avoid, hides_variables: true, ..Variant::default() };
    let (net, main) = (&specification.translate(program, variant)?, specification.semantics.parse_process("main")?);
    let times_out = |note: &&String| note.contains("times out");
    let machine = specification.nets.program(&mut specification.semantics, main)?;
    let Some(machine) =
        machine.filter(|_| net.net.transitions.iter().any(|it| it.note.as_ref().filter(times_out).is_some()))
    else {
        return Ok(Vec::new());
    };
    let process = specification.semantics.store.add(Node::Machine(machine, 0));
    let claim = &Claim::DeadlockFree { process, model: Model::Failures };
    let trial = Trial { net, claim, options, most: Some(MOST_STATES) };
    let Some(found) = trial.prove(specification)?.counterexample else {
        return Ok(Vec::new());
    };
    let story = specification.semantics.narrate(&found.run)?;
    if story
        .steps
        .last()
        .is_none_or(|last| last.at != fault.span.map(|span| specification.semantics.sources.locate(span)))
    {
        return Ok(Vec::new());
    }
    let timeouts =
        story.steps.iter().filter_map(|step| Some((step.note.as_ref().filter(times_out)?, step.at.as_ref()?)));
    Ok(timeouts.map(|(note, at)| format!("on the way, at {}, {note}", at.briefly())).unique().collect())
}
