//! Questions about a whole Ada program.

mod blocked;
mod inquiry;
mod timeouts;
mod trial;

use self::inquiry::Inquiry;
use super::{CheckOptions, Checked, Flaw, Specification};
use crate::ada::{Exceptions, Variant};
use crate::check::{self, Decision};
use crate::process::{Assertion, Claim, Model};
use crate::source::{Diagnostic, Error, Result};

/// What is worth asking of any Ada program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProgramCheck {
    /// Whether all its tasks can be stuck at once. An exception that nothing handles ends its task.
    Deadlock,
    /// Whether an exception can go unhandled.
    Exceptions,
    /// Whether some tasks can be blocked for ever while others run on.
    Blocking,
}

impl ProgramCheck {
    /// Each of them, in the order in which `check` asks them.
    pub const ALL: [ProgramCheck; 3] = [ProgramCheck::Deadlock, ProgramCheck::Exceptions, ProgramCheck::Blocking];

    fn text(self) -> &'static str {
        match self {
            ProgramCheck::Deadlock => "main :[deadlock free [F]]",
            ProgramCheck::Exceptions => "no exception goes unhandled",
            ProgramCheck::Blocking => "no task is blocked for ever while others run on",
        }
    }
}

impl Specification {
    /// Decides one of the questions that `check` asks of an Ada program without assertions.
    ///
    /// It fails only if no program is loaded or the work is cancelled.
    pub fn check_program(&mut self, question: ProgramCheck, options: &CheckOptions) -> Result<Checked> {
        self.ask(|this| {
            if this.program.is_none() {
                return Err(Diagnostic::error("no Ada program is loaded").into());
            }
            let (text, process) = (question.text().to_owned(), this.uncompressed("main")?);
            let claim = Claim::DeadlockFree { process, model: Model::Failures };
            let assertion = Assertion { text: text.clone(), negated: false, symmetry: None, claim };
            this.conclude_as(text, None, Ok(assertion), Some(question), options)
        })
    }

    /// Decides an assertion, or the question that it stands for. With the decision comes the flaw in its
    /// counterexample, if that is not the claim's own.
    pub(super) fn decision(
        &mut self,
        assertion: &Assertion,
        question: Option<ProgramCheck>,
        options: &check::Options,
    ) -> Result<(Decision, Option<Flaw>)> {
        let Some(program) = self.program.clone() else {
            return Ok((check::check(&mut self.semantics, assertion, options)?, None));
        };
        let claim = &assertion.claim;
        let subject = match *claim {
            Claim::DeadlockFree { process, .. } | Claim::DivergenceFree { process } | Claim::Ltl { process, .. } => {
                self.nets.program(&mut self.semantics, process)?
            }
            _ => None,
        };
        let exceptions = match question {
            None => Exceptions::Report,
            Some(ProgramCheck::Exceptions) => Exceptions::Watch,
            Some(ProgramCheck::Deadlock | ProgramCheck::Blocking) => Exceptions::Follow,
        };
        let exact = Variant { exceptions, hides_variables: !matches!(claim, Claim::Ltl { .. }), ..Variant::default() };
        let decided = match subject.map(|machine| Inquiry { program: &program, machine, claim, options, exact }) {
            None => check::decide(&mut self.semantics, claim, options).map(|decision| (decision, None)),
            Some(inquiry) if question == Some(ProgramCheck::Blocking) => inquiry.find_blocked_tasks(self),
            Some(inquiry) => {
                let flaw = (exceptions == Exceptions::Watch).then_some(Flaw::Exception);
                inquiry.decide_despite_timeouts(self).map(|decision| (decision, flaw))
            }
        };
        match decided {
            Ok((decision, flaw)) => Ok((if assertion.negated { decision.negated() } else { decision }, flaw)),
            Err(Error::Invalid(fault)) => {
                let timeouts = timeouts::on_the_way_to(&fault, self, &program, options)?;
                Err(timeouts.into_iter().fold(program.in_full(*fault), Diagnostic::note).into())
            }
            Err(error) => Err(error),
        }
    }
}
