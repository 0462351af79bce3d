//! How two processes are related, in each of the three models.

use serde::Serialize;

use super::{CheckOptions, Checked, Counterexample, Limits, Model, Specification, Verdict};
use crate::process::{Assertion, Claim, Node, Process};
use crate::source::{Error, Result};
use crate::space::compress::MINIMISED;

const MODELS: [Model; 3] = [Model::Traces, Model::Failures, Model::FailuresDivergences];

/// Each refinement is first given this many states, so that one which has no end hides no difference in another.
const FIRST_STATES: u64 = 20_000;

/// How `P` stands to `Q` in one model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// Each refines the other.
    Equal,
    /// Only `P [= Q`: `P` can do all that `Q` can, and more.
    RefinedBy,
    /// Only `Q [= P`.
    Refines,
    /// Each can do something that the other cannot.
    Incomparable,
    /// A limit or an undefined process was in the way of a refinement. The other may still have a witness.
    Unknown,
}

/// What [`Specification::compare`] finds in one model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Comparison {
    /// In JSON, `T`, `F` or `FD`.
    #[serde(serialize_with = "by_letters")]
    pub model: Model,
    /// How the first process stands to the second.
    pub relation: Relation,
    /// Something that the first can do and the second cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_first: Option<Counterexample>,
    /// Something that the second can do and the first cannot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_second: Option<Counterexample>,
    /// Why the relation is unknown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

fn by_letters<S: serde::Serializer>(model: &Model, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(model.letters())
}

impl Specification {
    /// How two processes are related in the traces, stable failures and failures-divergences models, in that order,
    /// with a shortest witness for each difference.
    pub fn compare(&mut self, first: &str, second: &str, limits: &Limits) -> Result<[Comparison; 3]> {
        self.ask(|this| {
            let processes = [this.process(first)?, this.process(second)?];
            let decide = |this: &mut Specification, text: String, claim, limits| {
                let options = CheckOptions { limits, ..CheckOptions::default() };
                let assertion = Assertion { text: text.clone(), negated: false, claim, symmetry: None };
                match this.conclude(text, None, Ok(assertion), &options)? {
                    Checked { verdict: Verdict::Error(fault), .. } => Err(Error::Invalid(fault)),
                    checked => Ok(checked),
                }
            };
            let refinement =
                |this: &mut Specification, processes: [Process; 2], model: Model, tested: usize, limits| {
                    let (specification, implementation) = (processes[1 - tested], processes[tested]);
                    let text =
                        format!("{} [{}= {}", [first, second][1 - tested], model.letters(), [first, second][tested]);
                    decide(this, text, Claim::Refines { specification, model, implementation }, limits)
                };
            let brief = Limits { max_states: Some(limits.max_states.unwrap_or(u64::MAX).min(FIRST_STATES)), ..*limits };
            let mut found = Vec::new();
            for (model, tested) in itertools::iproduct!(MODELS, 0..2) {
                found.push((model, tested, refinement(this, processes, model, tested, brief)?));
            }
            // Each is a specification in turn, and a minimised one has a far smaller normal form. But a compression
            // would explore more states than a limit allows.
            let marked = processes.map(|it| this.semantics.store.add(Node::Transformed(&MINIMISED, it)));
            let processes = if limits.max_states.is_none() { marked } else { processes };
            // Stable failures come first. They include the traces, and are all that there is to a process that cannot
            // diverge. One refinement that is out of reach makes the others not worth the wait.
            let mut obstacle = None;
            for at in [2, 3, 0, 1, 4, 5] {
                let (model, tested, Checked { verdict: Verdict::Unknown(_), .. }) = found[at] else { continue };
                let cannot_diverge = |this: &mut Specification| {
                    let claim = Claim::DivergenceFree { process: processes[tested] };
                    decide(this, String::new(), claim, *limits).map(|checked| checked.verdict == Verdict::Holds)
                };
                if found[2 + tested].2.verdict == Verdict::Holds && (model == Model::Traces || cannot_diverge(this)?) {
                    found[at].2.verdict = Verdict::Holds;
                } else if let Some(verdict) = &obstacle {
                    found[at].2.verdict = Verdict::clone(verdict);
                } else {
                    found[at].2 = refinement(this, processes, model, tested, *limits)?;
                    obstacle = Some(found[at].2.verdict.clone()).filter(|it| matches!(it, Verdict::Unknown(_)));
                }
            }
            Ok(std::array::from_fn(|at| Comparison::of(MODELS[at], &found[2 * at].2, &found[2 * at + 1].2)))
        })
    }
}

impl Comparison {
    /// Whether the two are known to differ.
    pub fn differs(&self) -> bool {
        self.only_first.is_some() || self.only_second.is_some()
    }

    /// From the checks that each process refines the other.
    fn of(model: Model, first: &Checked, second: &Checked) -> Comparison {
        let (relation, reason) = match (&first.verdict, &second.verdict) {
            (Verdict::Unknown(limit), _) | (_, Verdict::Unknown(limit)) => {
                (Relation::Unknown, Some(limit.reason.clone()))
            }
            (Verdict::Holds, Verdict::Holds) => (Relation::Equal, None),
            (Verdict::Holds, _) => (Relation::Refines, None),
            (_, Verdict::Holds) => (Relation::RefinedBy, None),
            _ => (Relation::Incomparable, None),
        };
        let (only_first, only_second) = (first.counterexample().cloned(), second.counterexample().cloned());
        Comparison { model, relation, only_first, only_second, reason }
    }
}
