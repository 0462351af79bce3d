//! Random runs of a tabled net, in which some tasks and some statements are much slower than others. That fills queues and
//! buffers, and holds several tasks at the same point of a race, as an even choice seldom does.

use fastrand::Rng;
use indexmap::IndexSet;

use super::packing::{Move, Packing};
use crate::net::firing::FiringRule;
use crate::net::model::{Net, Transition};
use crate::source::Result;
use crate::space::packed::{Demand, Layout};

/// No field ever outgrows it, so a run can learn as it goes.
pub fn wide_layout(fields: usize) -> Layout {
    Layout::new(&vec![Demand { values: 1 << 31, growing: false }; fields])
}

pub struct Scheduler {
    /// For each transition, the task that it is for and its statement.
    owners: Vec<(usize, usize)>,
    speeds: Vec<u32>,
    is_slow: Vec<bool>,
    /// Speeds differ by up to twice so many bits.
    spread: u32,
    /// One task changes its speed in about so many steps.
    steadiness: u32,
    random: Rng,
    moves: Vec<Move>,
    target: Vec<u64>,
}

impl Scheduler {
    pub fn new<'n>(net: &'n Net) -> Scheduler {
        let (mut tasks, mut statements) = (IndexSet::new(), IndexSet::new());
        let owner = |it: &'n Transition| (tasks.insert_full(it.actors.last()).0, statements.insert_full(it.span).0);
        let owners = net.transitions.iter().map(owner).collect();
        let (speeds, is_slow, random) = (vec![1; tasks.len()], vec![false; statements.len()], Rng::with_seed(0));
        Scheduler { owners, speeds, is_slow, spread: 0, steadiness: 1, random, moves: Vec::new(), target: Vec::new() }
    }

    /// Draws the speeds for a new run, and gives its length.
    pub fn restart(&mut self, longest: usize) -> usize {
        (self.spread, self.steadiness) = (self.random.u32(..4), 4 << self.random.u32(..10));
        (0..self.speeds.len()).for_each(|task| self.draw_speed(task));
        let eighths = self.random.u32(..4);
        self.is_slow.fill_with(|| self.random.u32(..8) < eighths);
        longest >> self.random.u32(..6)
    }

    fn draw_speed(&mut self, task: usize) {
        self.speeds[task] = 1 << (self.spread * self.random.u32(..3));
    }

    /// Makes a move, if there is one. The packing must have a [wide layout](wide_layout).
    pub fn step(
        &mut self,
        packing: &mut dyn Packing,
        rule: &mut FiringRule,
        state: &mut Vec<u64>,
    ) -> Result<Option<Move>> {
        rule.budget().count_steps(4 + state.len())?;
        self.moves.clear();
        while !packing.moves(state, &mut self.moves) {
            self.moves.clear();
            rule.budget().count_steps(state.len())?;
            packing.learn(rule, state, None)?;
        }
        let Scheduler { owners, speeds, is_slow, random, moves, target, .. } = self;
        let chosen = moves.iter().copied().max_by_key(|done| {
            let (task, statement) = owners[done.rule as usize];
            random.u32(..speeds[task] << if is_slow[statement] { 8 } else { 18 })
        });
        target.clear();
        if let Some(done) = chosen {
            packing.apply(state, &[done], target);
            std::mem::swap(state, target);
            if self.random.u32(..self.steadiness) == 0 {
                self.draw_speed(self.owners[done.rule as usize].0);
            }
        }
        Ok(chosen)
    }
}
