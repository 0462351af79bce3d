//! A transition system held in full, which compressions take and give.

use std::rc::Rc;

use itertools::Itertools;

use crate::process::{Event, Machine, Node, Process, Semantics, Store};
use crate::source::Result;
use crate::space::strong::StrongComponents;
use crate::space::{Graph, StateId};

pub type Edge = (Event, u32);

pub struct Automaton {
    pub start: u32,
    /// The transitions of each state.
    pub edges: Vec<Vec<Edge>>,
}

impl Automaton {
    /// A graph that has been expanded in full.
    pub fn of(graph: &Graph) -> Automaton {
        let edges =
            |state| graph.steps(StateId::nth(state)).iter().map(|&(event, to)| (event, to.index() as u32)).collect();
        Automaton { start: 0, edges: (0..graph.count()).map(edges).collect() }
    }

    /// Whether it is its own normal form. Its edges must be sorted.
    pub fn is_normal(&self) -> bool {
        self.edges.iter().all(|own| {
            own.iter().tuple_windows().all(|(one, next)| one.0.is_ordinary() && one.0 != next.0)
                && own.first().is_none_or(|first| first.0 != Event::TAU)
        })
    }

    /// Adds a state, and gives its number.
    pub fn add(&mut self, edges: Vec<Edge>) -> u32 {
        self.edges.push(edges);
        self.edges.len() as u32 - 1
    }

    /// Merges the states of each class. `counts` is asked of each state in turn whether its transitions are needed.
    pub fn quotient(&self, class_of: &[u32], mut counts: impl FnMut(u32) -> bool) -> Automaton {
        let mut edges = vec![Vec::new(); class_of.iter().max().map_or(0, |&last| last as usize + 1)];
        for (state, own) in (0..).zip(&self.edges).filter(|&(state, _)| counts(state)) {
            let mapped = own.iter().map(|&(event, to)| (event, class_of[to as usize]));
            edges[class_of[state as usize] as usize].extend(mapped);
        }
        for own in &mut edges {
            own.sort_unstable_by_key(|&(event, target)| event.packed_with(target));
            own.dedup();
            own.shrink_to_fit();
        }
        Automaton { start: class_of[self.start as usize], edges }
    }

    /// Each loop of internal steps becomes one state with an internal step to itself. Every other internal step then
    /// leads to a lower number.
    pub fn without_tau_loops(&self) -> Automaton {
        let states = 0..self.edges.len() as u32;
        let mut loops = StrongComponents::default();
        loops.search(states.len(), states.clone(), |state, successors| {
            successors.extend(self.edges[state as usize].iter().filter(|edge| edge.0 == Event::TAU).map(|edge| edge.1));
        });
        let mut class_of = vec![0; states.len()];
        for (class, members) in (0..).zip(loops.members()) {
            members.iter().for_each(|&member| class_of[member as usize] = class);
        }
        self.quotient(&class_of, |_| true)
    }

    /// The process that starts as the automaton does. `operand` is what it is a compression of.
    pub fn install(self, semantics: &mut Semantics, name: String, operand: Option<Process>) -> Process {
        let start = self.start;
        let machine = Compressed { name, operand, automaton: self };
        let id = semantics.store.add_machine(Rc::new(machine));
        semantics.store.add(Node::Machine(id, start))
    }
}

struct Compressed {
    name: String,
    operand: Option<Process>,
    automaton: Automaton,
}

impl Machine for Compressed {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn transitions(&self, _: &mut Store, state: u32) -> Result<Vec<Edge>> {
        Ok(self.automaton.edges[state as usize].clone())
    }

    fn describe(&self, state: u32) -> String {
        if state == self.automaton.start { self.name() } else { format!("{}#{state}", self.name) }
    }

    fn operand(&self) -> Option<Process> {
        self.operand
    }

    fn limits_itself(&self) -> bool {
        true
    }
}
