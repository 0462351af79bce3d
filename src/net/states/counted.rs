//! The markings of an unfolded net, with a field for the count of each token.

use std::ops::Range;
use std::sync;

use itertools::Itertools;

use super::packing::{Move, Obstacle, Packing, Relations, Role};
use crate::net::firing::unfold::{Arc, Unfolding};
use crate::net::firing::{Firing, FiringRule, Marking, Seen, Token, overflow};
use crate::net::model::{Copies, PlaceId};
use crate::source::{Limit, Result};
use crate::space::packed::{Demand, Field, Layout};

/// A field that has overflowed gets room for this many times as much, since repacking the stored states is slow.
const HEADROOM: u32 = 2;

/// That some bits of a word, left where they are, lie in a range. Many one-bit fields make one test.
#[derive(Clone, Copy)]
struct Test {
    word: usize,
    mask: u64,
    low: u64,
    span: u64,
}

impl Test {
    #[inline(always)]
    fn passes(&self, state: &[u64]) -> bool {
        (state[self.word] & self.mask).wrapping_sub(self.low) <= self.span
    }
}

/// A rule, compiled for one layout.
struct Compiled {
    enabling: Range<u32>,
    /// Whether the fields have room for what it adds.
    room: Range<u32>,
    additions: Range<u32>,
    done: Move,
}

pub struct Counted {
    net: sync::Arc<Unfolding>,
    demands: Vec<Demand>,
    fields: Vec<Field>,
    /// The rules that need no token, then for each place those that are tried only when it is marked.
    order: Vec<u32>,
    /// Where each place's rules start in `order`, and where the last end.
    starts: Vec<u32>,
    /// In that order.
    compiled: Vec<Compiled>,
    tests: Vec<Test>,
    additions: Vec<(usize, u64)>,
    /// For each word, the bits of the places that have rules.
    anchors: Vec<u64>,
    /// For each such bit: all the bits of its place, and the place's rules.
    anchored: Vec<(u64, Range<u32>)>,
}

impl Counted {
    pub fn new(net: sync::Arc<Unfolding>) -> Counted {
        let mut users = vec![0_u32; net.tokens.len()];
        net.rules
            .iter()
            .flat_map(|rule| &rule.arcs)
            .filter(|arc| arc.least > 0)
            .for_each(|arc| users[arc.place as usize] += 1);
        // A place that starts empty, and that few rules use, is the likeliest to rule one out.
        let rarity = |&place: &u32| (net.initial[place as usize] > 0, users[place as usize]);
        let anchor = |arcs: &[Arc]| arcs.iter().filter(|arc| arc.least > 0).map(|arc| arc.place).min_by_key(rarity);
        let anchors = net.rules.iter().map(|rule| anchor(&rule.arcs)).zip(0..).sorted().collect_vec();
        let start = |place| anchors.partition_point(|&(anchor, _)| anchor < Some(place)) as u32;
        let (fields, compiled, tests, additions, anchored) = Default::default();
        Counted {
            demands: likely_bounds(&net).into_iter().map(demand).collect(),
            order: anchors.iter().map(|&(_, rule)| rule).collect(),
            starts: (0..=net.tokens.len() as u32).map(start).collect(),
            anchors: Vec::new(),
            net,
            fields,
            compiled,
            tests,
            additions,
            anchored,
        }
    }

    /// Adds the tests that each field lies in its range.
    fn add_tests(&mut self, ranges: impl Iterator<Item = (Field, u32, u32)>) -> Range<u32> {
        let first = self.tests.len();
        for (field, least, most) in ranges {
            let (word, shift, most) = (field.word(), field.shift(), most.min(capacity(field)));
            let mask = u64::from(capacity(field)) << shift;
            match self.tests[first..].last_mut() {
                _ if least == 0 && most == capacity(field) => {}
                _ if least > most => self.tests.push(NEVER),
                Some(last) if least == most && last.word == word && last.span == 0 && last.mask != 0 => {
                    (last.mask, last.low) = (last.mask | mask, last.low | u64::from(least) << shift);
                }
                _ => self.tests.push(Test {
                    word,
                    mask,
                    low: u64::from(least) << shift,
                    span: u64::from(most - least) << shift,
                }),
            }
        }
        first as u32..self.tests.len() as u32
    }

    fn compile(&mut self, net: &Unfolding, fields: &[Field], number: u32) -> Compiled {
        let rule = &net.rules[number as usize];
        let field = |arc: &Arc| fields[arc.place as usize];
        let enabling = self.add_tests(rule.arcs.iter().map(|arc| (field(arc), arc.least, arc.most)));
        let room = self.add_tests(rule.arcs.iter().filter(|arc| arc.change > 0).map(|arc| {
            u32::try_from(i64::from(capacity(field(arc))) - arc.change)
                .map_or((field(arc), 1, 0), |most| (field(arc), 0, most))
        }));
        let (first, changes) = (self.additions.len(), || rule.arcs.iter().filter(|arc| arc.change != 0));
        for arc in changes() {
            let (word, addend) = (field(arc).word(), (arc.change as u64) << field(arc).shift());
            match self.additions[first..].last_mut() {
                Some((last, sum)) if *last == word => *sum = sum.wrapping_add(addend),
                _ => self.additions.push((word, addend)),
            }
        }
        // Tokens mostly flow from the places that were written first.
        let is_progress = changes().next().is_some_and(|arc| arc.change < 0);
        let done = Move::new(
            number,
            self.compiled.len() as u32,
            Firing { transition: rule.transition, seen: rule.seen },
            is_progress,
        );
        Compiled { enabling, room, additions: first as u32..self.additions.len() as u32, done }
    }

    #[inline(always)]
    fn passes(&self, tests: &Range<u32>, state: &[u64]) -> bool {
        self.tests[tests.start as usize..tests.end as usize].iter().all(|test| test.passes(state))
    }

    #[inline(always)]
    fn each_enabled(&self, state: &[u64], mut visit: impl FnMut(&Compiled)) {
        let mut try_all = |rules: &Range<u32>| {
            for rule in &self.compiled[rules.start as usize..rules.end as usize] {
                if self.passes(&rule.enabling, state) {
                    visit(rule);
                }
            }
        };
        try_all(&(0..self.starts[0]));
        for ((word, anchors), anchored) in state.iter().zip(&self.anchors).zip(self.anchored.chunks_exact(64)) {
            let mut marked = word & anchors;
            while marked != 0 {
                let (bits, rules) = &anchored[marked.trailing_zeros() as usize];
                marked &= !bits;
                try_all(rules);
            }
        }
    }
}

const NEVER: Test = Test { word: 0, mask: 0, low: 1, span: 0 };

fn capacity(field: Field) -> u32 {
    ((1_u64 << field.bits()) - 1) as u32
}

/// A count fills its field without asking, so the field may not be lent spare bits that a later layout takes back.
fn demand(most: u32) -> Demand {
    Demand { values: (most as usize).saturating_add(1), growing: false }
}

/// A guess at each place's bound: what it would get if all the tokens that can reach it by one way did.
fn likely_bounds(net: &Unfolding) -> Vec<u32> {
    const PASSES: usize = 4;
    let ceiling = net.initial.iter().copied().max().unwrap_or(0);
    let mut bounds = net.initial.iter().map(|&tokens| tokens.max(1)).collect_vec();
    for rule in std::iter::repeat_n(&net.rules, PASSES).flatten() {
        let taken = rule.arcs.iter().filter(|arc| arc.change < 0);
        let times = taken.map(|arc| i64::from(bounds[arc.place as usize]) / -arc.change).min().unwrap_or(1);
        for arc in rule.arcs.iter().filter(|arc| arc.change > 0) {
            let bound = times.saturating_mul(arc.change).min(ceiling.into()).max(arc.change) as u32;
            bounds[arc.place as usize] = bounds[arc.place as usize].max(bound);
        }
    }
    bounds
}

impl Packing for Counted {
    fn demands(&self) -> Vec<Demand> {
        self.demands.clone()
    }

    fn lay_out(&mut self, layout: &Layout) {
        let (net, fields) = (self.net.clone(), &layout.fields()[..self.demands.len()]);
        (self.fields, self.compiled, self.tests, self.additions) =
            (fields.to_vec(), Vec::new(), Vec::new(), Vec::new());
        for position in 0..self.order.len() {
            let compiled = self.compile(&net, fields, self.order[position]);
            self.compiled.push(compiled);
        }
        (self.anchors, self.anchored) = (vec![0; layout.words()], vec![(0, 0..0); 64 * layout.words()]);
        for (&field, &[start, end]) in
            fields.iter().zip(self.starts.array_windows()).filter(|(_, [start, end])| start < end)
        {
            let bits = u64::from(capacity(field)) << field.shift();
            self.anchors[field.word()] |= bits;
            self.anchored[64 * field.word() + field.shift() as usize..][..field.bits() as usize]
                .fill((bits, start..end));
        }
    }

    fn values(&mut self, marking: &Marking) -> Vec<u32> {
        let mut values = vec![0; self.demands.len()];
        for copies in marking {
            let Ok(place) = self.net.tokens.binary_search(&copies.token) else { continue };
            values[place] = copies.count;
            self.demands[place].values = self.demands[place].values.max(demand(copies.count).values);
        }
        values
    }

    fn contents(&self, field: usize, count: u32, tokens: &mut Vec<Copies<Token>>) {
        tokens.extend((count > 0).then_some(Copies { count, token: self.net.tokens[field] }));
    }

    fn constants(&self) -> &Marking {
        &self.net.constants
    }

    fn fields_of(&self, places: &[PlaceId]) -> Vec<usize> {
        self.net.tokens.iter().positions(|token| places.contains(&token.place)).collect()
    }

    fn moves(&self, state: &[u64], moves: &mut Vec<Move>) -> bool {
        let mut has_room = true;
        self.each_enabled(state, |rule| {
            has_room &= self.passes(&rule.room, state);
            moves.push(rule.done);
        });
        has_room
    }

    fn apply(&self, state: &[u64], moves: &[Move], targets: &mut Vec<u64>) {
        let additions = |done: &Move| {
            let range = &self.compiled[done.effect as usize].additions;
            &self.additions[range.start as usize..range.end as usize]
        };
        if let [word] = *state {
            return targets
                .extend(moves.iter().map(|done| word.wrapping_add(additions(done).first().map_or(0, |it| it.1))));
        }
        for done in moves {
            let first = targets.len();
            targets.extend_from_slice(state);
            for &(word, addend) in additions(done) {
                targets[first + word] = targets[first + word].wrapping_add(addend);
            }
        }
    }

    fn learn(&mut self, rule: &mut FiringRule, state: &[u64], _: Option<&mut Option<Limit>>) -> Result<()> {
        let mut cramped = Vec::new();
        self.each_enabled(state, |rule| cramped.extend((!self.passes(&rule.room, state)).then_some(rule.done.rule)));
        for arc in cramped.into_iter().flat_map(|number| &self.net.rules[number as usize].arcs) {
            let (place, field) = (arc.place as usize, self.fields[arc.place as usize]);
            let after = u32::try_from(i64::from(field.get(state)) + arc.change);
            let after = after.map_err(|_| overflow(rule.net(), self.net.tokens[place].place))?;
            if after > capacity(field) {
                let wanted = demand(after.saturating_mul(if after > 2 { HEADROOM } else { 1 }));
                self.demands[place].values = self.demands[place].values.max(wanted.values);
            }
        }
        Ok(())
    }

    fn may_fail(&self) -> bool {
        false
    }

    fn relations(&self, _: &FiringRule) -> (usize, Vec<Relations>) {
        let relations = self.net.rules.iter().map(|rule| {
            let mut relations = Relations::default();
            for arc in &rule.arcs {
                let roles = [
                    (arc.change > 0, Role::Adds, Role::Fears, Some(Role::Removes)),
                    (arc.change < 0, Role::Removes, Role::Needs, Some(Role::Adds)),
                    (arc.least > 0, Role::Needs, Role::Removes, None),
                    (arc.most < u32::MAX, Role::Fears, Role::Adds, None),
                ];
                for (_, own, opponent, opposite) in roles.into_iter().filter(|(applies, ..)| *applies) {
                    relations.member_of.push(own.at(arc.place));
                    relations.conflicts.push(opponent.at(arc.place));
                    relations.undone_by.extend(opposite.map(|role| role.at(arc.place)));
                }
            }
            relations
        });
        (self.demands.len(), relations.collect())
    }

    fn labels(&self, _: &FiringRule) -> Vec<Option<Seen>> {
        self.net.rules.iter().map(|rule| Some(rule.seen)).collect()
    }

    fn obstacles(&self, rule: u32, state: &[u64], obstacles: &mut Vec<Obstacle>) {
        for arc in &self.net.rules[rule as usize].arcs {
            let tokens = self.fields[arc.place as usize].get(state);
            if !arc.allows(tokens) {
                obstacles.push(if tokens < arc.least { Role::Adds } else { Role::Removes }.at(arc.place).into());
            }
        }
    }

    fn moves_are_distinct(&self) -> bool {
        self.net.moves_are_distinct()
    }
}
