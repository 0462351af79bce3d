//! A net's markings as packed states, for the one search to run on every core.
//!
//! A net that [unfolds](super::firing::unfold) is `counted`: a field for each token, and a firing is a few additions.
//! Any other is `tabled`: a field numbers what a place has held, and the firing rule is asked once about each
//! combination. Either way it is a `system`, which an [`Explorer`] hands to the search, and whose states [`Reachable`]
//! numbers for everything that steps through a process.

mod counted;
mod counters;
mod dead_ends;
mod dead_runs;
mod explorer;
mod growth;
mod guards;
mod loops;
mod orbits;
mod packed_net;
mod packing;
mod reachable;
mod real_run;
mod schedules;
mod stubborn;
mod system;
mod tabled;

pub use explorer::Explorer;
pub use packed_net::SharedRule;
pub use reachable::{MarkingId, Reachable};
pub use tabled::Excerpt;
