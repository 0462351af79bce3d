//! Every trace of the real process up to a length, shortest first.

use super::compiled::ask_in_turns;
use super::count::{Tally, count};
use super::determinised::Determinised;
use super::filter::Filter;
use super::meter::report_traces;
use super::search::Search;
use crate::process::{Call, Event, Process, Semantics, State};
use crate::source::{Limit, Result};
use crate::space::undefined_process;

pub struct BoundedTraces<'a> {
    graph: Determinised<'a>,
    filter: Filter,
    max_length: usize,
    /// The length being listed. A search for each length needs less memory than keeping all the traces of one.
    length: usize,
    search: Search,
    found: u64,
    is_counted_to_the_limit: bool,
}

impl<'a> BoundedTraces<'a> {
    pub fn new(semantics: &'a mut Semantics, process: Process, filter: Filter, max_length: usize) -> Result<Self> {
        let lengths = filter.length.clone().unwrap_or(0..=max_length);
        let (length, max_length) = (*lengths.start(), max_length.min(*lengths.end()));
        let search = search_at(length, &filter);
        Ok(BoundedTraces {
            graph: Determinised::new(semantics, process)?,
            filter,
            max_length,
            length,
            search,
            found: 0,
            is_counted_to_the_limit: false,
        })
    }

    /// Moves to the next trace. False when there is none.
    pub fn advance(&mut self) -> Result<bool> {
        while self.length <= self.max_length {
            if self.search.next(&mut self.graph)?.is_some() {
                self.found += 1;
                report_traces(self.graph.semantics, self.found)?;
                return Ok(true);
            }
            if !self.search.reached_limit {
                break;
            }
            self.length += 1;
            self.search = search_at(self.length, &self.filter);
        }
        Ok(false)
    }

    /// The trace that [`BoundedTraces::advance`] moved to.
    pub fn events(&self) -> &[Event] {
        &self.search.events
    }

    /// The states that it may lead to.
    pub fn states(&self) -> &[State] {
        self.graph.states(self.search.node())
    }

    pub fn semantics_mut(&mut self) -> &mut Semantics {
        self.graph.semantics
    }

    /// Notes that the listing may lack something, because a name without a definition is ready to run.
    pub fn meets(&mut self, undefined: Option<Call>) {
        self.graph.undefined = self.graph.undefined.or(undefined);
    }

    pub fn semantics(&self) -> &Semantics {
        self.graph.semantics
    }

    /// Counts the whole listing, wherever it has got to. It gives up with a [`Limit`] after `effort` nodes.
    pub fn count(&mut self, effort: u64) -> Result<Tally> {
        let tally = ask_in_turns(&mut self.graph, |turn| {
            count(turn, Determinised::ROOT, &self.filter, self.max_length, effort)
        })?;
        self.is_counted_to_the_limit = tally.reaches_max_length;
        Ok(tally)
    }

    /// Whether the listing or a count has come to a trace that is as long as allowed.
    pub fn reaches_max_length(&self) -> bool {
        self.length > self.max_length || self.is_counted_to_the_limit
    }

    /// Why the process may have more traces than have been found.
    pub fn gap(&self) -> Option<Limit> {
        self.graph.undefined.map(|call| undefined_process(self.graph.semantics, call))
    }
}

fn search_at(length: usize, filter: &Filter) -> Search {
    Search::new(Determinised::ROOT, &Filter { length: Some(length..=length), ..filter.clone() }, length)
}
