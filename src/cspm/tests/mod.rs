//! CSPM scripts from text to verdicts: values, operators, assertions, errors and the commands' view of a script.

mod commands;
mod conformance;
mod errors;
mod examples;
mod pitfalls;
mod processes;
mod routines;
mod script;
mod sets;
mod states;
mod values;
