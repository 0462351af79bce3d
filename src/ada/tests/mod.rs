//! Ada programs: what they can do, what is refused, what fusion keeps, and agreement with GNAT.

mod behaviour;
mod coarser;
mod experiment;
mod explore;
mod fusion;
mod generate;
mod gnat;
mod messages;
