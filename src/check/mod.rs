//! Assertions: refinement, deadlock, divergence, determinism, `has trace`, `sat` and temporal formulas.
//!
//! Each but the last is one search of the compiled process beside an observer that says what to object to. What the
//! search finds comes back as a [`Counterexample`]: a run of the plain rules, with as few visible events as possible.

mod claims;
mod compression;
mod decision;
mod excuses;
mod formulas;
pub mod ltl;
mod observers;
mod refusal_testing;
mod sat;
mod symbolic;
mod symmetry;
#[cfg(test)]
mod tests;

use self::claims::Checker;
use self::compression::compressing;
use self::symbolic::with_diagrams;
use crate::process::{Assertion, Claim, EventSet, Model, Process, Semantics};
use crate::source::{Error, Result};
use crate::space::Limits;
use crate::space::compress::Context;
use crate::space::search::Plan;
use crate::space::symmetry::Symmetry;

pub use decision::{Counterexample, Decision, Flaw, Method, Verdict, Wait};
pub use formulas::syntax_error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    pub limits: Limits,
    /// Whether to leave out states where that provably keeps the verdict.
    pub reduce: bool,
    /// It is used only together with `reduce`.
    pub symmetry: Symmetry,
    /// The work after which probes look for a deep counterexample. Without reduction there are none.
    pub probes_after: Option<u64>,
    /// How many different counterexamples to look for.
    pub counterexamples: usize,
    /// Temporal formulas need hold only on weakly fair runs.
    pub fair: bool,
    /// Whether a process that has terminated is deadlocked, as it is in FDR.
    pub termination_is_deadlock: bool,
    /// Whether the cheap compressions are carried out before the search starts, and not beside it.
    pub compresses_first: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            limits: Limits::default(),
            reduce: true,
            symmetry: Symmetry::IfItPays,
            probes_after: Some(Plan::WORK_BEFORE_PROBES),
            counterexamples: 1,
            fair: false,
            termination_is_deadlock: false,
            compresses_first: false,
        }
    }
}

/// Decides an assertion. A limit is not an error but an unknown verdict.
pub fn check(semantics: &mut Semantics, assertion: &Assertion, options: &Options) -> Result<Decision> {
    let outcome = match assertion.symmetry.as_ref().filter(|_| options.reduce) {
        Some(request) => symmetry::decide_as_asked(semantics, &assertion.claim, request, options)?,
        None => decide(semantics, &assertion.claim, options)?,
    };
    Ok(if assertion.negated { outcome.negated() } else { outcome })
}

/// As [`check`], for a claim on its own.
pub fn decide(semantics: &mut Semantics, claim: &Claim, options: &Options) -> Result<Decision> {
    let mut search = |processes: &[Process], model: Model, decide: &dyn Fn(Checker, Process) -> Result<Decision>| {
        compressing(semantics, processes, context(model), options, |semantics, processes| {
            with_diagrams(semantics, (claim, processes), options, |semantics| {
                decide(Checker::new(semantics, processes[processes.len() - 1], options)?, processes[0])
            })
        })
    };
    let outcome = match *claim {
        Claim::Fact(is_true) => Ok(Decision::unexplored(if is_true { Verdict::Holds } else { Verdict::Fails })),
        Claim::Faulty(ref fault) => Err(fault.clone()),
        Claim::Refines {
            specification,
            model: model @ (Model::RefusalTesting | Model::RefusalTestingDivergences),
            implementation,
        } => compressing(semantics, &[specification, implementation], context(model), options, |semantics, both| {
            refusal_testing::refinement(semantics, (both[0], both[1]), model.sees_divergence(), options)
        }),
        Claim::Refines { specification, model, implementation } => {
            search(&[specification, implementation], model, &|it, specification| it.refinement(specification, model))
        }
        Claim::DeadlockFree { process, model } => search(&[process], model, &|it, _| it.deadlock_freedom(model)),
        Claim::DivergenceFree { process } => search(&[process], Model::Traces, &|it, _| it.divergence_freedom()),
        Claim::Deterministic { process, model } => search(&[process], model, &|it, _| it.determinism(model)),
        Claim::HasTrace { process, model, ref events } => {
            search(&[process], model, &|it, _| it.has_trace(events, model))
        }
        Claim::Sat { process, formula } => sat::check(semantics, process, formula, options),
        Claim::Ltl { process, formula } => ltl::check(semantics, process, formula, options),
    };
    match outcome {
        Err(Error::Limit(limit)) => Ok(Decision::unexplored(Verdict::Unknown(*limit))),
        outcome => outcome,
    }
}

/// What a model can see of a compressed process.
fn context(model: Model) -> Context {
    match model {
        Model::Traces => Context::Traces,
        _ if model.sees_revivals() => Context::Priority(EventSet::EMPTY),
        _ => Context::Failures,
    }
}
