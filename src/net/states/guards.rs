//! The tests that a program's transitions make of one variable each.
//!
//! One that fails is an obstacle to its transition wherever the tasks are. So a stubborn set need not have the steps of a
//! task that must first take a lock which is held.

use rustc_hash::FxHashMap;

use crate::net::model::{
    Binary, Bindings, Expr, InputCondition, Net, Output, Pattern, PlaceId, Requirement, Value, Var,
};

/// Where a test is in the net, which only one thread may hold.
#[derive(Clone)]
struct Guard {
    place: PlaceId,
    /// What stands for the place's token.
    variable: Var,
    transition: usize,
    condition: usize,
    /// The way to it through conjunctions.
    sides: Vec<usize>,
}

impl Guard {
    fn test<'n>(&self, net: &'n Net) -> Option<&'n Expr> {
        let Requirement::Test(whole) = &net.transitions[self.transition].conditions[self.condition].requirement else {
            return None;
        };
        Some(self.sides.iter().fold(whole, |both, &side| &both.operands()[side]))
    }

    fn fails(&self, net: &Net, value: &Value) -> bool {
        let mut bindings = Bindings::default();
        bindings.bind(self.variable, value);
        self.test(net).is_some_and(|test| matches!(test.holds(&bindings), Ok(false)))
    }
}

#[derive(Default)]
pub struct Guards {
    all: Vec<Guard>,
    by_transition: Vec<Vec<(u32, PlaceId)>>,
    by_place: FxHashMap<PlaceId, Vec<u32>>,
    /// For each guard, and each value of its place that has been judged.
    fails: Vec<Vec<bool>>,
}

impl Guards {
    pub fn new(net: &Net) -> Guards {
        let (mut guards, mut numbers) = (Guards::default(), FxHashMap::default());
        for transition in 0..net.transitions.len() {
            let mut own = Vec::new();
            for guard in guards_of(net, transition) {
                let place = guard.place;
                let number = numbers.entry((place, guard.test(net))).or_insert_with(|| {
                    guards.by_place.entry(place).or_default().push(guards.all.len() as u32);
                    guards.all.push(guard);
                    guards.all.len() as u32 - 1
                });
                own.push((*number, place));
            }
            guards.by_transition.push(own);
        }
        guards.fails = vec![Vec::new(); guards.all.len()];
        guards
    }

    pub fn count(&self) -> usize {
        self.all.len()
    }

    /// Takes in the values that are new. `value` gives what a place holds under each number, as far as there are any.
    pub fn judge<'v>(&mut self, net: &Net, value: impl Fn(PlaceId, usize) -> Option<&'v Value>) {
        for (&place, guards) in &self.by_place {
            while let Some(value) = value(place, self.fails[guards[0] as usize].len()) {
                guards
                    .iter()
                    .for_each(|&guard| self.fails[guard as usize].push(self.all[guard as usize].fails(net, value)));
            }
        }
    }

    /// Those of a transition that are known to fail. `held` gives the number of a place's value.
    #[inline]
    pub fn failing(&self, transition: u32, held: impl Fn(PlaceId) -> u32) -> impl Iterator<Item = u32> {
        let fails = move |&&(guard, place): &&(u32, PlaceId)| {
            self.fails[guard as usize].get(held(place) as usize) == Some(&true)
        };
        self.by_transition[transition as usize].iter().filter(fails).map(|&(guard, _)| guard)
    }

    /// Those that may pass once an arc has given its place a value.
    pub fn opened_by(&self, net: &Net, arc: &Output) -> impl Iterator<Item = u32> {
        let shuts = move |guard: u32, token: &Expr| matches!(token, Expr::Value(value) if self.all[guard as usize].fails(net, value));
        let guards = self.by_place.get(&arc.place).into_iter().flatten().copied();
        guards.filter(move |&guard| !arc.created.iter().all(|copies| shuts(guard, &copies.token)))
    }
}

fn guards_of(net: &Net, transition: usize) -> Vec<Guard> {
    let (inputs, conditions) = (&net.transitions[transition].inputs, &net.transitions[transition].conditions);
    let place_of = |variable: Var| {
        let binds = |condition: &InputCondition| matches!(condition, InputCondition::Present(it) if it.len() == 1 && it[0].token == Pattern::Var(variable));
        inputs.iter().find(|arc| net.place(arc.place).is_variable && binds(&arc.condition)).map(|arc| arc.place)
    };
    let tests = conditions.iter().enumerate().filter_map(|(at, condition)| match &condition.requirement {
        Requirement::Test(test) => Some((at, Vec::new(), test)),
        _ => None,
    });
    let (mut pending, mut guards): (Vec<_>, _) = (tests.collect(), Vec::new());
    while let Some((condition, sides, test)) = pending.pop() {
        let mut variables = Vec::new();
        test.each_variable(&mut |variable| variables.push(variable));
        variables.dedup();
        match (test, &variables[..]) {
            (_, &[variable]) => {
                guards.extend(place_of(variable).map(|place| Guard { place, variable, transition, condition, sides }))
            }
            (Expr::Binary(Binary::And, both), _) => {
                pending.extend((0..2).map(|side| (condition, [&sides[..], &[side]].concat(), &both[side])));
            }
            _ => {}
        }
    }
    guards
}
