//! The transitions of a packed state, found by following the rules from each component's edges.

use super::Network;
use super::automaton::Local;
use super::wiring::{Need, Rule, Way};
use crate::process::Event;
use crate::source::{Limit, Result, deeper};
use crate::space::packed::Width;
use crate::space::system::{Moves, Sort};

/// The targets of one state may take this many words. Ten choices each for ten partners would fill any memory.
const MAX_TARGET_WORDS: usize = 1 << 25;

enum Joining {
    Blocked,
    Done,
    /// There may be more than one way. What has been written is common to them all.
    Several,
}

#[inline(always)]
pub(super) fn make_room(target_words: usize) -> Result<()> {
    if target_words > MAX_TARGET_WORDS {
        return Err(Limit::new("one state has too many transitions to list").into());
    }
    Ok(())
}

impl Network {
    /// Finds the transitions of a prepared state, and tells `found` of each rule that it follows, with the number of
    /// transitions so far.
    pub(super) fn follow_rules(
        &self,
        width: impl Width,
        state: &[u64],
        sort: Sort,
        moves: &mut Moves,
        mut found: impl FnMut(u32, usize),
    ) -> Result<()> {
        let state = &state[..width.words()];
        for (component, local) in self.locals(state) {
            let Local { menu, first_target, .. } = component.automaton.locals[local as usize];
            for lead in component.leads(menu) {
                let rule = &self.wiring.rules[lead.rule as usize];
                if sort.has(rule.seen) && !self.is_plainly_blocked(&rule.way, state) {
                    let target = *component.automaton.target(first_target + lead.position);
                    self.follow_rule(width, state, rule, target, moves)?;
                    found(lead.rule, moves.events.len());
                }
            }
        }
        Ok(())
    }

    /// Whether the outermost partner is one component that lacks the event, as it mostly is for a wide leader.
    #[inline(always)]
    pub(super) fn is_plainly_blocked(&self, way: &Way, state: &[u64]) -> bool {
        let Some(&Need::Gate(gate)) = way.needs.last() else { return false };
        match &self.wiring.gates[gate as usize][..] {
            [only] => !self.offers(only.component, only.event, state),
            ways => ways.is_empty(),
        }
    }

    /// Adds the transitions in which the leader of a rule goes to `target`.
    #[inline(always)]
    fn follow_rule(&self, width: impl Width, state: &[u64], rule: &Rule, target: u32, moves: &mut Moves) -> Result<()> {
        let start = moves.targets.len();
        make_room(start + state.len())?;
        moves.targets.extend_from_slice(state);
        self.layout.fields()[rule.way.component as usize].set(&mut moves.targets[start..], target);
        if rule.way.needs.is_empty() {
            moves.events.push(rule.seen);
            return Ok(());
        }
        self.join(width, &rule.way.needs, state, &mut moves.targets, start)?;
        for _ in 0..(moves.targets.len() - start) / width.words() {
            moves.events.push(rule.seen);
        }
        Ok(())
    }

    /// Replaces the last target, which is at `start`, with every way of meeting `needs` on top of it.
    #[inline(always)]
    fn join(
        &self,
        width: impl Width,
        needs: &[Need],
        state: &[u64],
        targets: &mut Vec<u64>,
        start: usize,
    ) -> Result<()> {
        match self.join_alone(needs, state, &mut targets[start..]) {
            Joining::Blocked => targets.truncate(start),
            Joining::Done => {}
            Joining::Several => return self.multiply(width.words(), needs, state, targets, start),
        }
        Ok(())
    }

    /// Meets `needs` in one target, if each partner has just one edge to do it with, as is nearly always so.
    #[inline(always)]
    fn join_alone(&self, needs: &[Need], state: &[u64], target: &mut [u64]) -> Joining {
        // The outermost partner comes last, and is often a regulator that refuses nearly everything.
        for need in needs.iter().rev() {
            let ways = match *need {
                Need::Gate(gate) => &self.wiring.gates[gate as usize],
                _ if self.are_met(std::slice::from_ref(need), state) => continue,
                _ => return Joining::Blocked,
            };
            let mut found = None;
            for way in ways {
                let (component, local) = self.local(way.component, state);
                match component.automaton.targets_on(local, way.event) {
                    [] => {}
                    &[local] if found.is_none() => found = Some((way, local)),
                    _ => return Joining::Several,
                }
            }
            let Some((way, local)) = found else { return Joining::Blocked };
            self.layout.fields()[way.component as usize].set(target, local);
            if !way.needs.is_empty()
                && let joining @ (Joining::Blocked | Joining::Several) = self.join_within(way, state, target)
            {
                return joining;
            }
        }
        Joining::Done
    }

    #[inline(never)]
    fn join_within(&self, way: &Way, state: &[u64], target: &mut [u64]) -> Joining {
        deeper(|| self.join_alone(&way.needs, state, target))
    }

    /// As [`Network::join`], for any number of targets and of ways.
    fn multiply(
        &self,
        words: usize,
        needs: &[Need],
        state: &[u64],
        targets: &mut Vec<u64>,
        start: usize,
    ) -> Result<()> {
        if !self.are_met(needs, state) {
            targets.truncate(start);
            return Ok(());
        }
        for &need in needs {
            let Need::Gate(gate) = need else { continue };
            let before = start..targets.len();
            for way in &self.wiring.gates[gate as usize] {
                let (component, local) = self.local(way.component, state);
                let field = self.layout.fields()[way.component as usize];
                for &next in component.automaton.targets_on(local, way.event) {
                    let copies = targets.len();
                    make_room(copies + before.len())?;
                    targets.extend_from_within(before.clone());
                    targets[copies..].chunks_exact_mut(words).for_each(|target| field.set(target, next));
                    if !way.needs.is_empty() {
                        deeper(|| self.multiply(words, &way.needs, state, targets, copies))?;
                    }
                }
            }
            targets.drain(before);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn offers(&self, component: u32, event: Event, state: &[u64]) -> bool {
        let (component, local) = self.local(component, state);
        !component.automaton.targets_on(local, event).is_empty()
    }

    pub(super) fn is_open(&self, way: &Way, state: &[u64]) -> bool {
        self.offers(way.component, way.event, state)
            && (way.needs.is_empty() || deeper(|| self.are_met(&way.needs, state)))
    }

    fn can_join(&self, gate: u32, state: &[u64]) -> bool {
        self.wiring.gates[gate as usize].iter().any(|way| self.is_open(way, state))
    }

    pub(super) fn are_met(&self, needs: &[Need], state: &[u64]) -> bool {
        needs.iter().rev().all(|&need| match need {
            Need::Gate(gate) | Need::When(gate) => self.can_join(gate, state),
            Need::Terminated(component) => self.has_terminated(component, state),
            // An undefined name might turn out to offer anything.
            Need::Unless(gate) => !self.can_join(gate, state) && self.undefined(state).is_none(),
        })
    }

    /// The rules whose needs some state might meet, with their numbers.
    pub(super) fn live_rules(&self) -> impl Iterator<Item = (u32, &Rule)> {
        (0..).zip(&self.wiring.rules).filter(|(_, rule)| self.can_ever_meet(&rule.way.needs))
    }

    /// False if, by what is known of the components, no state meets `needs`.
    pub(super) fn can_ever_meet(&self, needs: &[Need]) -> bool {
        needs.iter().all(|&need| match need {
            Need::Gate(gate) | Need::When(gate) => {
                self.wiring.gates[gate as usize].iter().any(|way| deeper(|| self.can_ever_meet(&way.needs)))
            }
            Need::Terminated(component) => self.components[component as usize].automaton.terminated().is_some(),
            Need::Unless(_) => true,
        })
    }
}
