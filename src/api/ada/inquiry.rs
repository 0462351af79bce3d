//! Asks a claim about a program of the nets that settle it soonest.

use super::trial::Trial;
use crate::ada::{Doubts, Exceptions, Program, Translated, Variant};
use crate::api::Specification;
use crate::check::{self, Decision, Verdict};
use crate::process::{Claim, MachineId, Model, Node, Process};
use crate::source::Result;

/// The nets that forget something are tried in rounds, each up to so many states.
const ROUNDS: [u64; 3] = [20_000, 200_000, 1_500_000];

/// Many programs deadlock in most of their runs, so a deep deadlock is looked for after only so much work.
const WORK_BEFORE_PROBES: u64 = 1 << 15;

/// A claim about the program alone, and how to decide it.
#[derive(Clone, Copy)]
pub struct Inquiry<'a> {
    pub program: &'a Program,
    pub machine: MachineId,
    pub claim: &'a Claim,
    pub options: &'a check::Options,
    /// It forgets nothing.
    pub exact: Variant,
}

/// The claim about another process, if a run that stops short can refute it.
fn restated(claim: &Claim, process: Process) -> Option<Claim> {
    match *claim {
        Claim::DeadlockFree { model, .. } => Some(Claim::DeadlockFree { process, model }),
        Claim::DivergenceFree { .. } => Some(Claim::DivergenceFree { process }),
        _ => None,
    }
}

fn is_out_of_budget(decision: &Decision) -> bool {
    matches!(&decision.verdict, Verdict::Unknown(limit) if limit.resource.is_some())
}

fn is_final(decision: &Decision) -> bool {
    !matches!(decision.verdict, Verdict::Unknown(_)) || is_out_of_budget(decision)
}

impl Inquiry<'_> {
    pub fn decide(self, specification: &mut Specification) -> Result<Decision> {
        let Inquiry { program, claim, options, exact, .. } = self;
        let whole = specification.translate(program, Variant { doubts: Doubts::Allow, ..exact })?;
        if exact.exceptions == Exceptions::Watch && !whole.may_fail {
            return Ok(Decision { warnings: whole.warnings, ..Decision::unexplored(Verdict::Holds) });
        }
        let may_forget = options.reduce && specification.nets.with_sight(|sight| sight.allows_fusion);
        let (&Claim::DeadlockFree { process, model }, true) = (claim, may_forget) else {
            return self.decide_exactly(specification, &whole, None);
        };
        // A loop whose turns are forgotten may go on for ever, though the program's cannot.
        let weaker = Claim::DeadlockFree { process, model: if whole.may_run_on { model } else { Model::Failures } };
        let first = self.decide_exactly(specification, &whole, Some(ROUNDS[0]))?;
        if is_final(&first) {
            return Ok(first);
        }
        let probes_after = options.probes_after.map(|usual| usual.min(WORK_BEFORE_PROBES));
        let (mut coarser, options) = (self.coarser_nets(specification)?, &check::Options { probes_after, ..*options });
        for (round, most) in ROUNDS.into_iter().enumerate() {
            let is_last = round + 1 == ROUNDS.len();
            if is_last && !coarser.is_empty() {
                let decision =
                    Inquiry { options, ..self }.decide_exactly(specification, &whole, Some(ROUNDS[round - 1]))?;
                if is_final(&decision) {
                    return Ok(decision);
                }
            }
            let mut nets = std::mem::take(&mut coarser).into_iter();
            while let Some(net) = nets.next() {
                let decision = Trial { net: &net, claim: &weaker, options, most: Some(most) }.prove(specification)?;
                match decision.verdict {
                    Verdict::Holds => return Ok(Decision { method: check::Method::Reduced, ..decision }),
                    Verdict::Fails => {}
                    Verdict::Unknown(_) if is_out_of_budget(&decision) => return Ok(decision),
                    Verdict::Unknown(_) if is_last => break,
                    // Only forgetting turns can make a net larger, so the finer ones need not be tried in this round.
                    Verdict::Unknown(_) if !net.variant.forgets_turns => {
                        coarser.extend([net].into_iter().chain(&mut nets))
                    }
                    Verdict::Unknown(_) => coarser.push(net),
                }
            }
        }
        Inquiry { options, ..self }.decide_exactly(specification, &whole, None)
    }

    /// The nets that forget something and still have every run of the program, the coarsest first.
    fn coarser_nets(self, specification: &Specification) -> Result<Vec<Translated>> {
        let mut nets = Vec::new();
        for (forgets_turns, forgets_counts) in [(true, true), (true, false), (false, true), (false, false)] {
            let variant =
                Variant { doubts: Doubts::Allow, forgets_order: true, forgets_turns, forgets_counts, ..self.exact };
            let mut net = specification.translate(self.program, variant)?;
            if !net.has_every_run {
                net = specification.translate(self.program, Variant { forgets_order: false, ..variant })?;
            }
            nets.extend(net.has_forgotten.then_some(net));
        }
        Ok(nets)
    }

    /// Decides the claim with nothing forgotten. `whole` goes either way at each doubt.
    fn decide_exactly(
        self,
        specification: &mut Specification,
        whole: &Translated,
        most: Option<u64>,
    ) -> Result<Decision> {
        let Inquiry { program, machine, claim, options, exact } = self;
        let trial = Trial { net: whole, claim, options, most };
        if !whole.has_doubts {
            return trial.decide(specification);
        }
        let proof = trial.prove(specification)?;
        if proof.verdict == Verdict::Holds || is_out_of_budget(&proof) {
            return Ok(proof);
        }
        // A thread that has stopped at a doubt repeats an event which is not in the alphabet of `main`.
        let bare = specification.semantics.store.add(Node::Machine(machine, 0));
        if let Some(claim) = &restated(claim, bare) {
            let net = &specification.translate(program, Variant { doubts: Doubts::Avoid, ..exact })?;
            let refutation = Trial { net, claim, ..trial }.decide(specification)?;
            if refutation.verdict != Verdict::Holds {
                return Ok(refutation);
            }
        }
        if proof.verdict != Verdict::Fails {
            return Ok(proof);
        }
        // This names the doubt, unless no run reaches one.
        Trial { net: &specification.translate(program, exact)?, ..trial }.decide(specification)
    }
}
