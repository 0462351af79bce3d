//! Compiled routines give the states and transitions that the evaluator and the plain rules do.

use fastrand::Rng;
use indexmap::IndexSet;
use itertools::Itertools;

use super::script::{Loaded, load};
use crate::process::Menu;
use crate::space::{Limits, stats};

const DECLARATIONS: &str = "
    datatype T = A | B.{0..1}
    channel a, b
    channel c : { -1..3}
    channel d : {0..2}.T
    wrap(n) = n % 3
    after(X) = a -> X
    Cases(0, {}) = b -> P(0, {1})
    Cases(n, {m}) = c!m -> Q(n)({})
    Cases(n, _) = d.1?B.m -> P(m, {n})
";

/// Writes expressions over the numbers and sets that are in scope.
struct Writer {
    rng: Rng,
    numbers: Vec<String>,
    sets: Vec<String>,
    processes: Vec<String>,
    names: usize,
}

impl Writer {
    fn number(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 3 } else { 9 }) {
            0 => self.rng.u32(..3).to_string(),
            1 | 2 => self.numbers[self.rng.usize(..self.numbers.len())].clone(),
            3 => format!("(({} + {}) % 3)", self.number(depth - 1), self.number(depth - 1)),
            4 => format!("(({} - {}) % 3)", self.number(depth - 1), self.number(depth - 1)),
            5 => format!("wrap(card({}))", self.set(depth - 1)),
            6 => format!("(if {} then {} else {})", self.truth(depth - 1), self.number(0), self.number(0)),
            // It sometimes divides by zero.
            7 if self.rng.u32(..6) == 0 => format!("(2 / {})", self.number(0)),
            7 => format!("(({} * {} + 3) / 2 % 3)", self.number(depth - 1), self.number(0)),
            _ => format!("wrap({} * 2)", self.number(depth - 1)),
        }
    }

    fn set(&mut self, depth: u32) -> String {
        match self.rng.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => format!("{{{}}}", self.number(0)),
            1 | 2 => self.sets[self.rng.usize(..self.sets.len())].clone(),
            3 => format!("inter({{0..{}}}, {{{}..}})", self.number(0), self.number(0)),
            _ => {
                let function = ["union", "diff", "inter"][self.rng.usize(..3)];
                format!("{function}({}, {})", self.set(depth - 1), self.set(depth - 1))
            }
        }
    }

    fn truth(&mut self, depth: u32) -> String {
        let comparison = ["==", "!=", "<", "<=", ">", ">="][self.rng.usize(..6)];
        match self.rng.u32(..if depth == 0 { 3 } else { 6 }) {
            0 => format!("({} - 1 {comparison} {})", self.number(depth), self.number(0)),
            1 => format!("({} {comparison} {})", self.set(depth), self.set(0)),
            2 => format!("member({}, {})", self.number(0), self.set(depth)),
            3 => format!("(not {})", self.truth(depth - 1)),
            4 => format!("({} and {})", self.truth(depth - 1), self.truth(depth - 1)),
            _ => format!("({} or {})", self.truth(depth - 1), self.truth(depth - 1)),
        }
    }

    fn with_number(&mut self, write: impl FnOnce(&mut Writer, &str) -> String) -> String {
        self.names += 1;
        let name = format!("v{}", self.names);
        self.numbers.push(name.clone());
        let text = write(self, &name);
        self.numbers.pop();
        text
    }

    fn call(&mut self) -> String {
        match self.rng.usize(..4 + 2 * self.processes.len()) {
            0 | 1 => format!("P({}, {})", self.number(1), self.set(1)),
            2 => format!("Q({})({})", self.number(1), self.set(1)),
            3 => format!("Cases({}, {})", self.number(1), self.set(1)),
            local => format!("{}({})", self.processes[(local - 4) / 2].clone(), self.number(1)),
        }
    }

    fn next(&mut self, depth: u32) -> String {
        match self.rng.u32(..4) {
            0 => format!("(if {} then {} else {})", self.truth(1), self.call(), self.process(depth)),
            1 => self.process(depth),
            _ => self.call(),
        }
    }

    fn process(&mut self, depth: u32) -> String {
        let Some(depth) = depth.checked_sub(1) else {
            return format!("(c!{} -> {})", self.number(1), self.call());
        };
        let (number, set) = (self.number(1), self.set(1));
        let text = match self.rng.u32(..16) {
            0..=2 => format!("{} [] {}", self.process(depth), self.process(depth)),
            3 => format!("{} & {}", self.truth(1), self.process(depth)),
            4 => format!("if {} then {} else {}", self.truth(1), self.process(depth), self.process(depth)),
            5 => format!("d.{number}.A -> {}", self.next(depth)),
            6 => self.with_number(|own, name| format!("c?{name}:{set} -> {}", own.next(depth))),
            7 => self.with_number(|own, name| format!("d?{name}!B.(({name} + {number}) % 2) -> {}", own.next(depth))),
            8 => self.with_number(|own, name| format!("[] {name} : {set}, {} @ {}", own.truth(0), own.process(depth))),
            9 => self.with_number(|own, name| format!("let {name} = {number} within {}", own.process(depth))),
            10 | 11 => {
                let local = format!("L{}", self.names);
                self.processes.push(local.clone());
                let clause = self.with_number(|own, name| format!("{local}({name}) = {}", own.process(depth)));
                let body = if self.rng.bool() { self.process(depth) } else { format!("{local}({number})") };
                self.processes.pop();
                format!("let {clause} within {body}")
            }
            12 => format!(
                "{} [] {}",
                self.process(depth),
                ["SKIP", "Cases(0, {})", "(STOP |~| SKIP)"][self.rng.usize(..3)]
            ),
            13 => format!("{} |~| {}", self.process(depth), self.call()),
            14 => format!("a -> after({}) [] (b -> SKIP ; {})", self.call(), self.call()),
            _ => self.with_number(|own, name| format!("c${name}:{{0, 1}} -> {}", own.next(depth))),
        };
        format!("({text})")
    }
}

fn random_script(seed: u64) -> String {
    let (numbers, sets) = (vec!["x".to_owned()], vec!["s".to_owned(), "{0..2}".to_owned()]);
    let mut writer = Writer { rng: Rng::with_seed(seed), numbers, sets, processes: Vec::new(), names: 0 };
    let [p, more, q] = [3, 2, 3].map(|depth| writer.process(depth));
    format!("{DECLARATIONS}\nP(x, s) = {p} [] {more}\nQ(x)(s) = {q}")
}

/// The first states in words, each with its transitions or its fault, and how many of them had menus.
fn explore(script: &mut Loaded) -> (Vec<String>, usize) {
    let start = script.0.parse_process("P(1, {2})").unwrap();
    let (mut terms, mut lines, mut menus) = (IndexSet::from([start]), Vec::new(), 0);
    while let Some(&term) = terms.get_index(lines.len()).filter(|_| lines.len() < 40) {
        let semantics = &mut script.0;
        let line = match semantics.settle(term).and_then(|state| Ok((state, semantics.steps(state)?))) {
            Err(error) => error.to_string(),
            Ok((state, steps)) => {
                let mut some = Menu::default();
                some.want(Some(steps.initials().into_iter().step_by(2).collect()));
                if semantics.list_offers(state, &mut some).unwrap() {
                    menus += 1;
                    for &(event, target) in some.offers() {
                        let is_right = |target| steps.on(event).any(|step| step.target == target);
                        assert!(target.map_or(!some.wants(event), is_right));
                    }
                }
                let steps = steps.transitions.iter();
                let steps =
                    steps.map(|step| (semantics.store.event_text(step.event), terms.insert_full(step.target).0));
                format!("{}: {:?}", semantics.describe(state), steps.collect::<Vec<_>>())
            }
        };
        lines.push(line);
    }
    (lines, menus)
}

/// The numbers of states and menus, which must be the same states without routines.
fn explore_both_ways(text: &str) -> (usize, usize) {
    let (mut quick, mut plain) = (load(text), load(text));
    plain.0.is_plain = true;
    let (quick, plain) = (explore(&mut quick), explore(&mut plain));
    assert_eq!((&quick.0, 0), (&plain.0, plain.1), "{text}");
    (quick.0.len(), quick.1)
}

#[test]
fn routines_agree_with_the_evaluator() {
    let (mut states, mut menus) = (0, 0);
    for seed in 0..60 {
        let counts = explore_both_ways(&random_script(seed));
        (states, menus) = (states + counts.0, menus + counts.1);
    }
    assert!(states > 800 && menus > states / 4, "{states} states, {menus} menus");
}

/// There are two kinds of member, and more of one than a mask has bits.
#[test]
fn sets_as_masks_agree_with_the_evaluator() {
    for seed in 0..6 {
        let rng = &mut Rng::with_seed(seed);
        let steps = (0..8).map(|event| {
            let mut change = |set: &str, constructor: &str, most: u32| {
                let members = (0..rng.u32(..14)).map(|_| format!("{constructor}{}", rng.u32(..most))).join(", ");
                format!("{}({set}, {{{members}}})", ["union", "union", "diff", "inter"][rng.usize(..4)])
            };
            format!("c.{event} -> R({}, {})", change("s", "", 50 + 20 * seed as u32), change("t", "B.", 5))
        });
        let text = format!(
            "datatype T = B.{{0..4}}\nchannel c : {{0..7}}\nP(_, s) = R(s, {{}})\nR(s, t) = {}",
            steps.collect_vec().join(" [] ")
        );
        let (states, menus) = explore_both_ways(&text);
        assert!(states > 20 && menus > 20, "{states} states, {menus} menus");
    }
}

/// The memory is too large to be surveyed, and wide enough for its edges to be left pending.
#[test]
fn pending_edges_give_the_states_and_transitions_of_the_rules() {
    for seed in 0..4 {
        let rng = &mut Rng::with_seed(seed);
        let (stride, other, choices) = (rng.u32(1..5), rng.u32(..3), ["0", "0, 1", "0, 1, 2"][rng.usize(..3)]);
        let mut script = load(&format!(
            "channel rd, wr, put : {{0, 1}}.{{0..15}}
             Mem(x, y) = rd.0!x -> Mem(x, y) [] rd.1!y -> Mem(x, y) [] wr.0?v -> Mem(v, y) [] wr.1?v -> Mem(x, v)
                 [] wr.1.{other} -> Mem(y, x)
             User = rd.0?s -> put.0!((s + {stride}) % 16) -> (s < 3 & put.1$d:{{{choices}}} -> User [] put.1!s -> User)
             System = (User [| {{| rd, put |}} |] Mem(0, 0)[[wr <- put]]) \\ {{| rd |}}
             Bare = (User[[put <- wr]] [| {{| rd, wr |}} |] Mem(0, 0)) \\ {{| rd |}}"
        ));
        let name = if seed % 2 == 0 { "Bare" } else { "System" };
        let process = script.0.parse_process(name).unwrap();
        let counted = stats(&mut script.0, process, &Limits::default()).unwrap();
        let states = script.states(name);
        let transitions: usize = states.iter().map(|&state| script.0.successors(state).unwrap().0.len()).sum();
        assert_eq!((counted.states, counted.transitions), (states.len() as u64, transitions as u64), "seed {seed}");
    }
}
