//! No compression changes a verdict, wherever it stands, and a counterexample is a run of the real process.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::models::claims;
use super::oracle::{System, shortest_refutation, verify};
use super::random::{generated_bodies, random_trace};
use crate::api::{CheckOptions, Specification, Verdict};
use crate::check::{Options, decide};
use crate::process::tests::generate::Generator;
use crate::process::tests::table::Table;
use crate::process::{EventSet, Node, Priority, Process, Store};
use crate::space::compress::{BRANCHING_BISIMULATION, CHASE, EXPLICATE, NORMAL, STRONG_BISIMULATION, TAU_LOOPS};
use crate::space::{Engine, Limits};

/// The same term with compressions of some of its parts.
pub fn marked(store: &mut Store, rng: &mut Rng, term: Process, chance: f64) -> Process {
    let marks = [&NORMAL, &NORMAL, &STRONG_BISIMULATION, &BRANCHING_BISIMULATION, &TAU_LOOPS, &EXPLICATE];
    let node = store.node(term).clone();
    let Ok(node) = node.map_operands::<std::convert::Infallible>(|operand, _| Ok(marked(store, rng, operand, chance)));
    let term = store.add(node);
    if rng.f64() < chance { store.add(Node::Transformed(marks[rng.usize(..marks.len())], term)) } else { term }
}

/// How many claims held, and how many had each kind of flaw.
type Cases = BTreeMap<&'static str, usize>;

/// Checks every claim about a process, with compressions of its parts, against the definitions.
fn compare(seed: u64, mut generator: Generator, process: Process, cases: &mut Cases) {
    let other = generator.process(1);
    let specification = generator.add(Node::InternalChoice([process, other].into()));
    let Generator { mut semantics, mut rng, events, .. } = generator;
    let bodies = generated_bodies(&mut semantics);
    let store = &mut semantics.store;
    let bodies = bodies.into_iter().map(|body| marked(store, &mut rng, body, 0.03)).collect();
    let [specification, process] = [if seed.is_multiple_of(3) { other } else { specification }, process]
        .map(|it| marked(store, &mut rng, it, 0.3));
    let semantics = &mut Table(bodies).into_semantics(semantics.store);
    let Some(system) = System::new(semantics, process, 40) else { return };
    let Some(allowed) = System::new(semantics, specification, 100) else { return };
    for claim in claims(specification, process, &random_trace(&mut rng, &system, &events)) {
        let options = Options { compresses_first: true, ..Options::default() };
        let found = decide(semantics, &claim, &options).unwrap().counterexample;
        let context = format!("seed {seed}: {claim:?} {found:?} {}", semantics.describe(process));
        let length = found.as_ref().map(|found| found.run.trace().len());
        assert_eq!(length, shortest_refutation(&claim, &allowed, &system), "{context}");
        if let Some(found) = found.as_ref().filter(|found| found.run.start == process) {
            verify(found, &claim, &allowed, &system);
        }
        let case = found.map_or("holds", |found| if found.run.start == process { found.flaw.kind() } else { "lost" });
        *cases.entry(case).or_default() += 1;
    }
}

/// A run that is lost is still right, but shows the machines' states in place of the real ones.
fn assert_varied(mut cases: Cases, most_lost: usize) {
    let lost = cases.remove("lost").unwrap_or(0);
    assert!(lost <= most_lost && cases.len() == 6 && cases.values().all(|&count| count > 20), "{lost} lost, {cases:?}");
}

#[test]
fn compressed_processes_follow_the_definitions() {
    let mut cases = Cases::new();
    for seed in 0..250 {
        let mut generator = Generator::new(seed);
        let process = generator.process(1 + seed as u32 % 2);
        let (hidden, priorities) = (generator.set(0.5), generator.priorities());
        let process = generator.add(match seed % 5 {
            0 => Node::Prioritise(process, priorities),
            1 => Node::Transformed(&CHASE, process),
            _ => Node::Hide(process, hidden),
        });
        compare(seed, generator, process, &mut cases);
    }
    assert_varied(cases, 3);
}

#[test]
fn an_operand_loses_only_the_steps_that_the_priorities_around_it_outrank() {
    let mut cases = Cases::new();
    for seed in 0..250 {
        let mut generator = Generator::new(seed);
        let (inner, hidden) = (generator.process(seed as u32 % 2), generator.set(0.3));
        let inner = generator.add(Node::Hide(inner, hidden));
        let mut process = generator.add(Node::Transformed(&STRONG_BISIMULATION, inner));
        for _ in 0..=seed % 2 {
            let mut operands = vec![process];
            process = generator.static_operator(|generator| operands.pop().unwrap_or_else(|| generator.sequential(1)));
            let (lower, other) = (generator.set(0.6), generator.sequential(1));
            let priorities = generator.semantics.store.priorities([Priority { lower, higher: EventSet::EMPTY }]);
            process = match generator.rng.u32(..6) {
                0 => generator.add(Node::Sequence(process, other)),
                1 => generator.add(Node::Interrupt(other, process)),
                2 => generator.add(Node::SynchronisedInterrupt(process, lower, other)),
                3 => generator.add(Node::SynchronisedChoice(other, lower, process)),
                _ => process,
            };
            process = generator.add(Node::Prioritise(process, priorities));
        }
        compare(seed, generator, process, &mut cases);
    }
    assert_varied(cases, 20);
}

fn load(script: &str) -> Specification {
    Specification::from_text(script).unwrap()
}

#[test]
fn a_part_that_is_only_small_in_company_is_not_explored_alone() {
    let mut script = load(
        "transparent sbisim
         channel up, down
         Count(n) = up -> Count(n + 1) [] n > 0 & down -> Count(n - 1)
         Brake = up -> down -> Brake",
    );
    let checked =
        script.check("sbisim(Count(0)) [| {up, down} |] Brake :[deadlock free]", &CheckOptions::default()).unwrap();
    assert_eq!((checked.verdict, checked.states), (Verdict::Holds, 2.into()));
}

#[test]
fn a_system_that_needs_its_compressions_is_told_without_them() {
    let mut script = load(
        "transparent diamond
         channel c : {0..40}
         channel jam
         Idle(i) = c.i -> c.i -> c.i -> STOP
         Row(0) = Idle(0) \\ {c.0}
         Row(n) = diamond(Row(n - 1) ||| Idle(n) \\ {c.n})
         Gate = jam -> STOP",
    );
    let options = CheckOptions { reduce: false, ..CheckOptions::default() };
    let checked = script.check("Gate ||| Row(14) :[deadlock free]", &options).unwrap();
    let story = &checked.counterexample().unwrap().story;
    assert!(checked.states < 10.into(), "{} states", checked.states);
    assert_eq!((story.steps.len(), story.actors.len()), (46, 16), "{:?}", story.actors);
    assert!(
        story.steps.iter().any(|step| step.hidden && step.event == "c.7" && step.by[0].name.starts_with("Idle(7)"))
    );
}

#[test]
fn a_ring_of_normal_forms_is_one_state() {
    let mut script = load(include_str!("../../../benches/scripts/normal-ring.csp"));
    let limits = Limits { engine: Engine::Explicit, ..Limits::default() };
    let options = CheckOptions { limits, ..CheckOptions::default() };
    let checked = script.check_number(1, &options).unwrap();
    assert_eq!((checked.verdict, checked.states.to_string()), (Verdict::Holds, "1".to_owned()));
    let refusing = script.check("RUN(Events) [F= Ring", &options).unwrap();
    assert_eq!(refusing.counterexample().map(|found| found.story.steps.len()), Some(40));
}
