//! CSP's algebraic laws, and the replay of runs, on generated processes under the plain rules.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::process::tests::generate::Generator;
use crate::process::{Event, Node, Process, Run, Semantics, State, Synchrony};

/// After each trace up to a length, the minimal sets of events that a stable state offers.
type Failures = BTreeMap<Vec<Event>, BTreeSet<BTreeSet<Event>>>;

fn failures(semantics: &mut Semantics, process: Process) -> Failures {
    let mut seen: BTreeSet<(Vec<Event>, State)> = BTreeSet::new();
    let mut pending = vec![(Vec::new(), semantics.settle(process).unwrap())];
    let mut failures = Failures::new();
    while let Some((trace, state)) = pending.pop() {
        if trace.len() > 3 || !seen.insert((trace.clone(), state)) {
            continue;
        }
        let (steps, _) = semantics.successors(state).unwrap();
        let offers: BTreeSet<_> = steps.iter().map(|step| step.event).collect();
        let acceptances = failures.entry(trace.clone()).or_default();
        if offers.contains(&Event::TICK) {
            acceptances.insert([Event::TICK].into());
        } else if !offers.contains(&Event::TAU) {
            acceptances.insert(offers);
        }
        for step in steps {
            let visible = (step.event != Event::TAU).then_some(step.event);
            pending.push((trace.iter().copied().chain(visible).collect(), step.target));
        }
    }
    for acceptances in failures.values_mut() {
        let all = acceptances.clone();
        acceptances.retain(|offers| !all.iter().any(|other| other != offers && other.is_subset(offers)));
    }
    failures
}

fn law(sides: impl Fn(&mut Generator, [Process; 3]) -> (Node, Node)) {
    for seed in 0..25 {
        let mut generator = Generator::new(seed);
        let operands = [generator.process(1), generator.process(0), generator.process(0)];
        let (left, right) = sides(&mut generator, operands);
        let (left, right) = (generator.add(left), generator.add(right));
        let same = failures(&mut generator.semantics, left) == failures(&mut generator.semantics, right);
        assert!(same, "seed {seed}: {}\ndiffers from {}", generator.semantics.describe(left), generator.show(right));
    }
}

fn external(p: Process, q: Process) -> Node {
    Node::ExternalChoice([p, q].into())
}

fn internal(p: Process, q: Process) -> Node {
    Node::InternalChoice([p, q].into())
}

fn interleave(p: Process, q: Process) -> Node {
    Node::Parallel(Synchrony::Interleaved, [p, q].into())
}

#[test]
fn choices_and_interleaving_commute() {
    for operator in [external, internal, interleave] {
        law(|_, [p, q, _]| (operator(p, q), operator(q, p)));
    }
}

#[test]
fn operators_associate() {
    for operator in [external, internal, interleave, Node::Sequence, Node::Interrupt, Node::Timeout] {
        law(|g, [p, q, r]| (operator(g.add(operator(p, q)), r), operator(p, g.add(operator(q, r)))));
    }
}

#[test]
fn operators_distribute_over_internal_choice() {
    for operator in [external, interleave, Node::Sequence, Node::Interrupt, Node::Timeout] {
        law(|g, [p, q, r]| {
            (operator(g.add(internal(p, q)), r), internal(g.add(operator(p, r)), g.add(operator(q, r))))
        });
    }
}

#[test]
fn units_change_nothing() {
    law(|_, [p, ..]| (external(p, Process::STOP), internal(p, p)));
    law(|_, [p, ..]| (Node::Sequence(Process::SKIP, p), internal(p, p)));
    law(|_, [p, ..]| (Node::Sequence(p, Process::SKIP), internal(p, p)));
    law(|_, [p, ..]| (interleave(p, Process::SKIP), internal(p, p)));
    law(|_, [p, ..]| (Node::Interrupt(p, Process::STOP), internal(p, p)));
}

#[test]
fn a_wide_parallel_is_the_nested_one() {
    law(|g, [p, q, r]| {
        let shared = Synchrony::Shared(g.set(0.5));
        (
            Node::Parallel(shared, [p, q, r].into()),
            Node::Parallel(shared, [p, g.add(Node::Parallel(shared, [q, r].into()))].into()),
        )
    });
    // So many operands, and some so wide, that the rule takes its short cuts.
    law(|g, [p, q, _]| {
        let (events, store) = (g.events.clone(), &mut g.semantics.store);
        let all = events.iter().copied().chain((0..260).map(|number| store.event(&format!("e{number}")))).collect_vec();
        let shared = Synchrony::Shared(store.listed_set(all[..all.len() - 1].iter().copied()));
        let mut choice = |events: &[Event], next| {
            let prefixes = events.iter().map(|&event| store.add(Node::Prefix(event, next))).collect_vec();
            store.external_choice(prefixes)
        };
        let last = choice(&events[1..], Process::STOP);
        let (narrow, wide) = (choice(&events, last), choice(&all, last));
        let many = [p].into_iter().chain([narrow; 7]).chain([wide, q]).collect_vec();
        let rest = store.add(Node::Parallel(shared, [narrow, q].into()));
        let rest = store.add(Node::Parallel(shared, [wide, rest].into()));
        let left = Node::Parallel(shared, many.into());
        (left, Node::Parallel(shared, [p, rest].into()))
    });
    law(|g, [p, q, r]| {
        let [a, b, c] = [g.set(0.7), g.set(0.7), g.set(0.7)];
        let store = &mut g.semantics.store;
        let rest = store.union([b, c]);
        let [wide, outer, inner] =
            [vec![a, b, c], vec![a, rest], vec![b, c]].map(|sets| Synchrony::Alphabetised(store.alphabets(sets)));
        (Node::Parallel(wide, [p, q, r].into()), Node::Parallel(outer, [p, store.parallel(inner, vec![q, r])].into()))
    });
}

/// `; SKIP` between the two operators keeps settling from merging them.
#[test]
fn merging_hidings_and_renamings_keeps_their_meaning() {
    law(|g, [p, ..]| {
        let (inner, outer) = (Node::Hide(p, g.set(0.3)), g.set(0.3));
        let inner = g.add(inner);
        (Node::Hide(inner, outer), Node::Hide(g.add(Node::Sequence(inner, Process::SKIP)), outer))
    });
    law(|g, [p, ..]| {
        let (inner, outer) = (Node::Rename(p, g.relation()), g.relation());
        let inner = g.add(inner);
        (Node::Rename(inner, outer), Node::Rename(g.add(Node::Sequence(inner, Process::SKIP)), outer))
    });
}

#[test]
fn a_link_is_a_hidden_synchronisation() {
    law(|g, [p, q, _]| {
        let (left, right) = (g.event(), g.event());
        let store = &mut g.semantics.store;
        let fresh = store.event("fresh");
        let [link, from_left, from_right] =
            [(left, right), (left, fresh), (right, fresh)].map(|pair| store.relation([pair]));
        let renamed = vec![store.add(Node::Rename(p, from_left)), store.add(Node::Rename(q, from_right))];
        let joint = store.listed_set([fresh]);
        let together = store.parallel(Synchrony::Shared(joint), renamed);
        (Node::Parallel(Synchrony::Linked(link), [p, q].into()), Node::Hide(together, joint))
    });
}

#[test]
fn every_step_of_a_run_has_an_actor_and_keeps_its_event() {
    for seed in 0..400 {
        let mut generator = Generator::new(seed);
        let mut run = Run { start: generator.process(3), steps: Vec::new() };
        for _ in 0..8 {
            let state = run.last(&mut generator.semantics).unwrap();
            run.steps.extend(generator.rng.choice(generator.semantics.successors(state).unwrap().0));
        }
        let story = generator.semantics.narrate(&run).unwrap();
        assert_eq!(story.steps.len(), run.steps.len());
        for (scene, step) in story.steps.iter().zip(&run.steps) {
            assert!(!scene.by.is_empty(), "seed {seed}: {}", generator.show(run.start));
            let text = generator.semantics.store.event_text(step.event);
            assert!(if scene.hidden { step.event == Event::TAU } else { text == scene.event });
        }
    }
}
