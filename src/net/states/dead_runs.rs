//! Looks for a marking in which nothing can fire, by random runs of a program.

use itertools::Itertools;

use super::packed_net::PackedNet;
use super::schedules::{Scheduler, wide_layout};
use crate::net::firing::Seen;
use crate::net::model::Net;
use crate::source::Result;
use crate::space::packed::Layout;
use crate::space::system::PackedStep;

const LONGEST_RUN: usize = 1 << 14;
/// Many programs deadlock in most of their runs, but only at the end. So the first look takes at least so many of the
/// budget's steps.
const FIRST_STEPS: u64 = 2_000_000;
const STEPS_FOR_WORK: u64 = 24;
/// Once it has a run, it tries so many more for a shorter.
const SECOND_TRIES: u32 = 8;

pub struct DeadRuns {
    scheduler: Scheduler,
    least_steps: u64,
    /// The shortest so far, in the wide layout.
    found: Option<Vec<(Seen, Vec<u64>)>>,
    /// Whether the last look has outgrown the search's layout, so that it is about to be asked for again.
    is_pending: bool,
}

impl DeadRuns {
    pub fn new(net: &Net) -> DeadRuns {
        DeadRuns { scheduler: Scheduler::new(net), least_steps: FIRST_STEPS, found: None, is_pending: false }
    }

    /// A run, if it finds one and the layout has room for it.
    pub fn look(&mut self, packed: &mut PackedNet, work: u64) -> Result<Option<Vec<PackedStep>>> {
        let wide = wide_layout(packed.system.initial.len());
        if !self.is_pending {
            let steps = std::mem::take(&mut self.least_steps).max(work.saturating_mul(STEPS_FOR_WORK));
            packed.laid_out(&wide, |packed| self.run(packed, &wide, steps))?;
        }
        self.is_pending = !packed.has_room();
        let system = &packed.system;
        let narrow = |(seen, state): &(Seen, Vec<u64>)| {
            (system.event(*seen), system.pack(&wide.fields().iter().map(|field| field.get(state)).collect_vec()))
        };
        Ok(self.found.as_ref().filter(|_| !self.is_pending).map(|run| run.iter().map(narrow).collect()))
    }

    fn run(&mut self, packed: &mut PackedNet, wide: &Layout, mut steps: u64) -> Result<()> {
        let (rule, system, mut start) = (&mut *packed.rule.borrow_mut(), &mut packed.system, wide.origin());
        wide.fields().iter().zip(&system.initial).for_each(|(field, &value)| field.set(&mut start, value));
        let mut tries = 0..SECOND_TRIES;
        while steps > 0 && (self.found.is_none() || tries.next().is_some()) {
            let longest = self.scheduler.restart(LONGEST_RUN);
            let (longest, mut state, mut run) =
                (self.found.as_ref().map_or(longest, Vec::len), start.clone(), Vec::new());
            system.budget.reserve(longest * size_of_val(&start[..]))?;
            while run.len() < longest && steps > 0 {
                let before = system.budget.steps();
                let step = self.scheduler.step(&mut *system.packing, rule, &mut state);
                steps = steps.saturating_sub(system.budget.steps().wrapping_sub(before).into());
                match step {
                    Ok(Some(done)) if !done.is_last => run.push((done.firing.seen, state.clone())),
                    Ok(None) => {
                        self.found = Some(run);
                        break;
                    }
                    Err(error) if error.is_from_budget() => return Err(error),
                    // What stands in its way is for the search to report.
                    _ => break,
                }
            }
        }
        Ok(())
    }
}
