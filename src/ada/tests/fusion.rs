//! On generated programs, the reductions keep traces, refusals, divergences, faults and what a property observes.

use std::collections::BTreeSet;

use crate::ada::Variant;
use crate::net::parallel_places::drop_parallel_places;
use itertools::Itertools;

use super::explore::{Fusion, Outcome, Space, load, programs_in};
use super::generate;

/// The least sets of steps that the stable states among these offer.
fn acceptances<'s>(space: &'s Space, states: &BTreeSet<usize>) -> BTreeSet<BTreeSet<&'s str>> {
    let offers = |state: &usize| space.states[*state].steps.iter().map(|(label, _)| label.as_deref()).collect();
    let all: BTreeSet<BTreeSet<_>> = states.iter().filter_map(offers).collect();
    all.iter().filter(|set| !all.iter().any(|other| other != *set && other.is_subset(set))).cloned().collect()
}

/// How the two differ after some trace, if they do. Nothing counts once a fault is possible.
fn difference(plain: &Space, reduced: &Space, compare_refusals: bool) -> Option<String> {
    let mut pending = vec![(Vec::new(), plain.closure(vec![0]), reduced.closure(vec![0]))];
    let mut seen = BTreeSet::new();
    while let Some((trace, left, right)) = pending.pop() {
        let can_fail =
            |space: &Space, states: &BTreeSet<usize>| states.iter().any(|&at| space.states[at].fault.is_some());
        match (can_fail(plain, &left), can_fail(reduced, &right)) {
            (true, true) => continue,
            (false, false) => {}
            _ => return Some(format!("only one can fail after {trace:?}")),
        }
        let (after_left, after_right) = (plain.after(&left), reduced.after(&right));
        if !after_left.keys().eq(after_right.keys())
            || plain.diverges(&left) != reduced.diverges(&right)
            || compare_refusals && acceptances(plain, &left) != acceptances(reduced, &right)
        {
            return Some(format!("they differ after {trace:?}: {:?} and {:?}", after_left.keys(), after_right.keys()));
        }
        for ((label, left), right) in after_left.into_iter().zip(after_right.into_values()) {
            if seen.insert((left.clone(), right.clone())) {
                pending.push(([&trace[..], &[label]].concat(), left, right));
            }
        }
    }
    None
}

/// Compares the unreduced and the fully reduced net of each program, and gives the outcomes that were met.
fn compare(seeds: std::ops::Range<u64>, observed: &[&str]) -> BTreeSet<Outcome> {
    let (mut outcomes, mut sizes) = (BTreeSet::new(), [0, 0]);
    for seed in seeds {
        let text = generate::concurrent(seed);
        let program = load(&text).unwrap_or_else(|message| panic!("{message}"));
        let words = observed.iter().map(ToString::to_string).collect_vec();
        let [plain, mut reduced] =
            [Fusion::Off, Fusion::On].map(|fusion| super::explore::net(&program, fusion, &words));
        let is_observed = reduced.places.iter().map(|place| words.contains(&place.name)).collect_vec();
        drop_parallel_places(&mut reduced, |place| is_observed[place.index()]);
        let [plain, reduced] = [plain, reduced].map(|net| Space::of(net, observed));
        assert_eq!(difference(&plain, &reduced, observed.is_empty()), None, "seed {seed}:\n{text}");
        outcomes.extend(plain.outcomes());
        sizes = [sizes[0] + plain.states.len(), sizes[1] + reduced.states.len()];
    }
    assert!(2 * sizes[1] < sizes[0], "the reductions did next to nothing: {sizes:?}");
    outcomes
}

#[test]
fn reductions_keep_failures_divergences_and_faults() {
    assert_eq!(compare(0..60, &[]), [Outcome::Ends, Outcome::Deadlocks, Outcome::Diverges, Outcome::Fails].into());
}

#[test]
fn reductions_keep_every_change_to_an_observed_place() {
    compare(1000..1030, &["seen", "x", "lock.value", "flip.inside", "lock.release.inside"]);
}

#[test]
fn a_net_for_checks_behaves_as_the_plain_one() {
    let cases = programs_in("src/ada/tests/cases").into_iter().map(|path| std::fs::read_to_string(path).unwrap());
    for text in (100..140).map(generate::concurrent).chain(cases) {
        let program = load(&text).unwrap_or_else(|message| panic!("{message}"));
        let lean = program.variant(Variant { hides_variables: true, ..Variant::default() });
        let [plain, lean] = [program, lean].map(|it| Space::of(super::explore::net(&it, Fusion::On, &[]), &[]));
        // A read of no value is a fault only where the variable is kept.
        if !plain.states.iter().filter_map(|state| state.fault.as_ref()).any(|it| it.contains("before it has a value"))
        {
            assert_eq!(difference(&plain, &lean, true), None, "{text}");
        }
    }
}

#[test]
fn the_parts_of_variables_compute_what_the_wholes_do() {
    let mut compared = 0;
    for seed in 0..20 {
        let text = generate::sequential(seed);
        let wholes = super::explore::unsplit(&text);
        let digests = |space: Space| space.final_states().map(|state| state.observed.clone()).collect_vec();
        let expected =
            digests(Space::of(super::explore::net(&wholes, Fusion::On, &["digest".to_owned()]), &["digest"]));
        compared += expected.len();
        assert_eq!(digests(super::explore::space(&text, Fusion::On, &["digest"])), expected, "seed {seed}:\n{text}");
    }
    assert!(compared > 5, "{compared}");
}

#[test]
fn the_comparison_notices_a_lost_race() {
    let racing = include_str!("../../../specs/ada/race.adb");
    let [racing, safe] =
        [racing, &racing.replace("Total /= 2", "Total = 0")].map(|text| super::explore::space(text, Fusion::On, &[]));
    assert!(difference(&racing, &safe, true).is_some());
}
