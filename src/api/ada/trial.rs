//! Decides a claim with one of a program's nets in place of its own.

use crate::ada::{Program, Translated, Variant};
use crate::api::{Limits, Specification};
use crate::check::{self, Decision, Verdict};
use crate::process::Claim;
use crate::source::{Error, Result};
use crate::space::Engine;

/// A shorter search costs less than preparing the rules for decision diagrams.
const STATES_WORTH_DIAGRAMS: u64 = 100_000;

#[derive(Clone, Copy)]
pub struct Trial<'a> {
    pub net: &'a Translated,
    pub claim: &'a Claim,
    pub options: &'a check::Options,
    /// A limit on states, beside the user's.
    pub most: Option<u64>,
}

impl Trial<'_> {
    pub fn decide(self, specification: &mut Specification) -> Result<Decision> {
        let Trial { net, claim, options, most } = self;
        let is_brief = options.limits.engine == Engine::Auto && most.is_some_and(|most| most < STATES_WORTH_DIAGRAMS);
        let engine = if is_brief { Engine::Explicit } else { options.limits.engine };
        let limits =
            Limits { engine, max_states: options.limits.max_states.into_iter().chain(most).min(), ..options.limits };
        specification.run_as_main(net)?;
        specification.nets.explore_within(&limits);
        let options = &check::Options { limits, ..*options };
        let mut decision = specification.nets.decide(&mut specification.semantics, claim, options)?;
        if decision.verdict == Verdict::Holds {
            decision.warnings.extend(net.warnings.iter().cloned());
        }
        Ok(decision)
    }

    /// For a net with more runs than the program. A fault in it only shows that it is of no use.
    pub fn prove(self, specification: &mut Specification) -> Result<Decision> {
        match self.decide(specification) {
            Err(Error::Invalid(_)) => Ok(Decision::unexplored(Verdict::Fails)),
            other => other,
        }
    }
}

impl Specification {
    pub(super) fn translate(&self, program: &Program, variant: Variant) -> Result<Translated> {
        self.nets.with_sight(|sight| program.variant(variant).translate(sight))
    }

    pub(super) fn run_as_main(&mut self, Translated { net, variant, .. }: &Translated) -> Result<()> {
        let (places, transitions) = (net.places.len(), net.transitions.len());
        self.semantics
            .budget
            .remark(|| format!("trying a net of {places} places and {transitions} transitions, which {variant}"));
        self.counterexample = None;
        self.nets.substitute(&mut self.semantics, net)
    }
}
