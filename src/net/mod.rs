//! Algebraic nets, and what is read into them: ECATNets in dialect files, PNML files and Ada programs.
//!
//! Each reader ([`ecatnet`], [`pnml`], a [`Translation`]) makes a [`model::Net`]. The reductions make a smaller one,
//! [`firing`] says what it can do, and [`states`] packs its markings for the search. A [`NetProcess`] presents it to the
//! core as a [`Machine`](crate::process::Machine), after which it is a process like any other. [`journey`], [`query`]
//! and [`maude`] serve the questions that only a net can be asked.

pub mod ecatnet;
pub mod firing;
pub mod journey;
mod literals;
mod loaded;
pub mod maude;
pub mod model;
pub mod notation;
pub mod parallel_places;
pub mod pnml;
mod process;
pub mod query;
mod reduce;
mod saturation;
mod shrink;
pub mod states;
mod symmetry;
#[cfg(test)]
mod tests;
mod translation;
mod variables;
mod vocabulary;

pub use loaded::Nets;
pub use process::NetProcess;
pub use reduce::{NetSource, Observed, Reduced, Reduction};
pub use translation::{Sight, Translation};
