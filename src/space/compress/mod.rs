//! Compressions: functions that replace a process by a smaller machine with the same traces, failures and divergences.
//!
//! To the transition rules a compression is only a mark on its operand, so it cannot change what anything means. Here
//! the marks are found (`sites`), with what their context can see, and their operands are explored and reduced (`job`).
//! A check does that beside its search, and only as far as it pays (`race`); the run that it finds is then turned back
//! into one of the real process (`uncompress`). An operand that is too large or has a fault stands as it is.

mod automaton;
mod bisimulation;
mod chase;
mod deter;
mod job;
mod normal;
mod race;
mod schedule;
mod sites;
#[cfg(test)]
mod tests;
mod uncompress;
mod watchdog;

pub use bisimulation::{Equivalence, classes};
pub use chase::CHASE;
pub use deter::DETER;
pub use race::race;
pub use sites::Context;
pub use uncompress::{Rest, uncompress, uncompress_lasso};
pub use watchdog::{FAILURE_WATCHDOG, TRACE_WATCHDOG, watchdog};

use self::schedule::Schedule;
use super::{Graph, Limits};
use crate::process::{Process, Semantics, Transform};
use crate::source::{Result, shorten};

/// An operand with more states than this is left as it is.
const MAX_STATES: u64 = 1_000_000;
/// A machine is named after its operand, cut to this many columns.
const LONGEST_OPERAND: usize = 60;

/// The minimal normal form: one node for each distinct future after a trace.
pub static NORMAL: Transform = mark("normal");
/// Merges states that can match each other step for step.
pub static STRONG_BISIMULATION: Transform = mark("sbisim");
/// Also removes the internal steps that change nothing, but for those that diverge.
pub static BRANCHING_BISIMULATION: Transform = mark("wbisim");
/// The same where the user has not asked for it, so it has no name to show.
pub static MINIMISED: Transform = mark("");
/// Merges the states on each loop of internal steps.
pub static TAU_LOOPS: Transform = mark("tau_loop_factor");
/// The same states and transitions, as a table.
pub static EXPLICATE: Transform = mark("explicate");

const fn mark(name: &'static str) -> Transform {
    Transform { name, is_transparent: true, apply: |_, operand| Ok(operand) }
}

/// What a mark asks for, from the weakest to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Compression {
    Explicate,
    TauLoops,
    Strong,
    Branching,
    Normal,
}

impl Compression {
    const MARKS: [(Compression, &Transform); 6] = [
        (Compression::Explicate, &EXPLICATE),
        (Compression::TauLoops, &TAU_LOOPS),
        (Compression::Strong, &STRONG_BISIMULATION),
        (Compression::Branching, &BRANCHING_BISIMULATION),
        (Compression::Normal, &NORMAL),
        (Compression::Branching, &MINIMISED),
    ];

    fn of(transform: &Transform) -> Option<Compression> {
        Compression::MARKS.iter().find(|(_, mark)| *mark == transform).map(|&(compression, _)| compression)
    }

    fn name(self) -> &'static str {
        Compression::MARKS[self as usize].1.name
    }

    /// The one that does the work of both, if there is one.
    fn with(self, other: Compression) -> Option<Compression> {
        let (weaker, stronger) = (self.min(other), self.max(other));
        ((weaker, stronger) != (Compression::TauLoops, Compression::Strong)).then_some(stronger)
    }
}

/// A process with all its compressions carried out, however long they take.
pub fn compressed(semantics: &mut Semantics, process: Process) -> Result<Process> {
    if !semantics.front_end.may_compress() {
        return Ok(process);
    }
    let mut schedule = Schedule::thorough(process);
    schedule.advance(semantics, u64::MAX)?;
    Ok(schedule.roots(semantics)?[0])
}

fn machine_name(semantics: &Semantics, function: &str, operand: Process) -> String {
    format!("{function}({})", shorten(&semantics.describe(operand), LONGEST_OPERAND))
}

fn graph_of(semantics: &mut Semantics, process: Process) -> Result<Graph> {
    Graph::new(semantics, process, &Limits { max_states: Some(MAX_STATES), ..Limits::default() })
}

/// The result of optional work, unless it meets a fault or a limit of its own.
fn if_possible<T>(outcome: Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if !error.is_from_budget() => Ok(None),
        outcome => outcome.map(Some),
    }
}
