//! Questions about a process's traces.
//!
//! [`recursion`] lists the finite summary that `trace` shows. The rest answer for the real, uncut process:
//! [`is_trace`], [`BoundedTraces`], the [`Position`] after a trace, and the minimal [`TraceAutomaton`] with its [`regex`] and [`scenarios`].

mod automaton;
mod bounded;
mod closure;
mod compiled;
mod count;
mod determinised;
mod filter;
mod follower;
mod handover;
mod membership;
mod meter;
mod position;
pub mod recursion;
pub mod regex;
mod scenarios;
mod search;
#[cfg(test)]
mod tests;
mod weak;

pub use automaton::TraceAutomaton;
pub use bounded::BoundedTraces;
pub use closure::TauClosure;
pub use filter::{End, EndSet, Filter};
pub use follower::Follower;
pub use membership::{Answer, Membership, deadlock_after, is_trace};
pub use meter::Meter;
pub use position::{Position, Stage};
pub use scenarios::scenarios;
pub use search::unless_faulty;
