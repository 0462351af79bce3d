//! Asks a claim about a program of the nets that settle it soonest.

use std::collections::VecDeque;

use super::trial::Trial;
use crate::ada::{Doubts, Exceptions, Program, Translated, Variant};
use crate::api::Specification;
use crate::check::{self, Decision, Verdict};
use crate::process::{Claim, MachineId, Model, Node, Process};
use crate::source::Result;

/// The nets that forget something are tried in rounds, each up to so many states.
const ROUNDS: [u64; 3] = [20_000, 200_000, 1_500_000];
/// A state takes a time in proportion to the net's transitions, so past so many the first round has fewer states.
const USUAL_TRANSITIONS: u64 = 300;

/// Many programs deadlock in most of their runs, so a deep deadlock is looked for early: in the program itself once a
/// short one is unlikely, and sooner still in a net that is of no use if it has one.
const WORK_BEFORE_PROBES: u64 = 1 << 16;
const WORK_BEFORE_LATER_PROBES: u64 = 1 << 14;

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

fn most_states(round: usize, Translated { net, .. }: &Translated) -> u64 {
    match round {
        0 => {
            ROUNDS[0] * USUAL_TRANSITIONS
                / (net.transitions.len() as u64).clamp(USUAL_TRANSITIONS, 4 * USUAL_TRANSITIONS)
        }
        _ => ROUNDS[round],
    }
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
        let probing_after =
            |work: u64| check::Options { probes_after: options.probes_after.map(|usual| usual.min(work)), ..*options };
        let first = Inquiry { options: &probing_after(WORK_BEFORE_PROBES), ..self };
        let first = first.decide_exactly(specification, &whole, Some(most_states(0, &whole)))?;
        if is_final(&first) {
            return Ok(first);
        }
        // A loop whose turns are forgotten may go on for ever, though the program's cannot.
        let weaker = Claim::DeadlockFree { process, model: if whole.may_run_on { model } else { Model::Failures } };
        let later = Inquiry { options: &probing_after(WORK_BEFORE_LATER_PROBES), ..self };
        match (Inquiry { claim: &weaker, ..later }).prove_coarsely(specification, &whole)? {
            Some(decision) => Ok(decision),
            None => later.decide_exactly(specification, &whole, None),
        }
    }

    /// Tries the nets that forget something, the coarsest first. It gives a proof, or a limit that ends the check.
    fn prove_coarsely(self, specification: &mut Specification, whole: &Translated) -> Result<Option<Decision>> {
        let least = Variant { doubts: Doubts::Allow, forgets_order: true, ..self.exact };
        let mut untried = VecDeque::from([
            Variant { forgets_turns: true, forgets_counts: true, forgets_data: true, ..least },
            Variant { forgets_turns: true, forgets_counts: true, ..least },
            Variant { forgets_turns: true, ..least },
            Variant { forgets_counts: true, ..least },
            least,
        ]);
        let mut undecided = VecDeque::new();
        for round in 0..ROUNDS.len() {
            let mut earlier = std::mem::take(&mut undecided);
            loop {
                let net = match earlier.pop_front() {
                    Some(net) => net,
                    None if let Some(net) = self.next_coarser(specification, &mut untried)? => net,
                    None => break,
                };
                // It could only warn of checks which a finer net may decide.
                if round == 0 && net.variant.forgets_data && net.warnings.len() > whole.warnings.len() {
                    undecided.push_back(net);
                    continue;
                }
                // If it is the last, the program's own net is all that is left, and that is larger.
                let is_last = !net.variant.forgets_turns && !net.variant.forgets_counts && undecided.is_empty();
                let most = (!is_last).then(|| most_states(round, &net));
                let decision =
                    Trial { net: &net, claim: self.claim, options: self.options, most }.prove(specification)?;
                match decision.verdict {
                    Verdict::Holds if decision.method == check::Method::Symbolic => return Ok(Some(decision)),
                    Verdict::Holds => return Ok(Some(Decision { method: check::Method::Reduced, ..decision })),
                    Verdict::Fails => {}
                    Verdict::Unknown(_) if is_out_of_budget(&decision) => return Ok(Some(decision)),
                    Verdict::Unknown(_) if is_last => return Ok(None),
                    Verdict::Unknown(_) if net.variant.forgets_turns && round + 1 < ROUNDS.len() => {
                        undecided.push_back(net)
                    }
                    // Only forgetting turns can make a net larger, so the finer ones need not be tried in this round.
                    Verdict::Unknown(_) => {
                        undecided.extend([net].into_iter().chain(earlier));
                        break;
                    }
                }
            }
        }
        Ok(None)
    }

    /// The net of the next variant that forgets more than the finer ones, and still has every run of the program.
    fn next_coarser(
        self,
        specification: &Specification,
        variants: &mut VecDeque<Variant>,
    ) -> Result<Option<Translated>> {
        while let Some(variant) = variants.pop_front() {
            let mut net = specification.translate(self.program, variant)?;
            if !net.has_every_run {
                net = specification.translate(self.program, Variant { forgets_order: false, ..variant })?;
            }
            if net.has_forgotten {
                return Ok(Some(net));
            }
        }
        Ok(None)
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
