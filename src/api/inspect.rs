//! What a specification says, as against what its processes do.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use serde::Serialize;

use super::{Defined, Specification, SymbolKind, Vocabulary};
use crate::process::Semantics;
use crate::source::{Location, Result};
use crate::space::{Abridgement, Graph, Limits, StateId};

/// A process that a specification defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Definition {
    /// Its name alone: `phil`.
    pub name: String,
    /// The name with its parameters: `phil(I)`.
    pub head: String,
    /// Where it is defined, unless it comes from a net or a program.
    #[serde(skip)]
    pub location: Option<Location>,
}

/// A name, and the places where it stands. Each location covers just the name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Name {
    /// As it is written.
    pub name: String,
    /// What it stands for.
    pub kind: SymbolKind,
    /// Its type, or its head with parameters.
    pub detail: String,
    /// One for each clause or declaration.
    pub definitions: Vec<Location>,
    /// Everywhere else that it stands.
    pub uses: Vec<Location>,
}

impl Specification {
    /// The defined processes, in order.
    pub fn processes(&self) -> Vec<Definition> {
        let Semantics { front_end, sources, .. } = &self.semantics;
        let listed = front_end.list().into_iter();
        listed
            .map(|it| Definition { name: it.name, head: it.head, location: it.span.map(|span| sources.locate(span)) })
            .collect()
    }

    /// Every name that the files define, local ones too, with its uses. It works on a specification with errors.
    pub fn names(&self) -> Vec<Name> {
        let Semantics { front_end, sources, .. } = &self.semantics;
        let locate = |spans: Vec<_>| spans.into_iter().map(|span| sources.locate(span)).collect();
        let symbols = front_end.symbols().into_iter();
        symbols
            .map(|symbol| Name {
                name: symbol.name,
                kind: symbol.kind,
                detail: symbol.detail,
                definitions: locate(symbol.definitions),
                uses: locate(symbol.uses),
            })
            .collect()
    }

    /// The names of processes and events, for completion. The events met so far come with their arguments.
    pub fn vocabulary(&self) -> Vocabulary {
        const MOST_EVENTS: usize = 10_000;
        let Semantics { front_end, store, .. } = &self.semantics;
        let mut vocabulary = front_end.vocabulary();
        let met = store.events().filter(|event| event.is_ordinary()).take(MOST_EVENTS);
        vocabulary.events.extend(met.map(|event| store.event_text(event).to_owned()));
        vocabulary
    }

    /// The clauses that define or declare a name.
    pub fn show(&mut self, name: &str) -> Result<Vec<String>> {
        self.ask(|this| this.semantics.front_end.show(&this.typed(name)))
    }

    /// The alphabet of a process or, in CSPM, which has none, the events that it can ever do.
    pub fn alphabet(&mut self, process: &str) -> Result<Vec<String>> {
        self.ask(|this| {
            let text = this.typed(process);
            let declared = this.semantics.front_end.alphabet(&mut this.semantics.store, &text)?;
            declared.map_or_else(
                || {
                    let (events, search) = this.events_ever_done(process, &Limits::default())?;
                    search.map(|()| events)
                },
                Ok,
            )
        })
    }

    /// Gives `each` the value of a CSPM expression, or the solutions of a goal of the dialect until it breaks. The
    /// result is whether there were any.
    pub fn eval(&mut self, text: &str, mut each: impl FnMut(&str) -> ControlFlow<()>) -> Result<bool> {
        self.ask(|this| {
            let text = this.typed(text);
            this.semantics.front_end.eval(&mut this.semantics.store, &text, &mut |answer| each(answer).is_continue())
        })
    }

    /// The events of a sequence, each as the library writes it.
    pub fn events(&mut self, sequence: &str) -> Result<Vec<String>> {
        self.ask(|this| this.sequence(sequence).map(|events| this.semantics.store.event_texts(&events)))
    }

    /// Whether text is for [`Specification::eval`], being an expression but no process.
    pub fn is_value(&self, text: &str) -> bool {
        self.semantics.front_end.is_value(&self.typed(text))
    }

    /// Adds definitions, in place of any with the same heads. If it fails, nothing has changed.
    pub fn define(&mut self, text: &str) -> Result<Vec<Defined>> {
        self.ask(|this| {
            let defined = this.semantics.define(&this.semantics.sources.add("typed", text))?;
            this.counterexample = None;
            Ok(defined)
        })
    }

    /// Those that a search meets, and whatever stopped it from meeting all.
    pub(super) fn events_ever_done(&mut self, process: &str, limits: &Limits) -> Result<(Vec<String>, Result<()>)> {
        let process = self.process(process)?;
        let semantics = &mut self.semantics;
        let mut graph = Graph::new(semantics, process, limits)?.abridged(Some(Abridgement::Merged));
        let (mut events, mut search, mut next) = (BTreeSet::new(), Ok(()), 0);
        while next < graph.count() && search.is_ok() {
            let state = StateId::nth(next);
            let expanded = graph.expand(semantics, state).map(drop);
            search = expanded.map_err(|fault| fault.after(|| semantics.store.event_texts(&graph.trace_to(state))));
            events.extend(graph.steps(state).iter().map(|step| step.0).filter(|event| event.is_ordinary()));
            next += 1;
        }
        let mut texts = semantics.store.event_texts(&Vec::from_iter(events));
        // Numbers sort by their value, so that `c.2` comes before `c.10`.
        texts.sort_by_cached_key(|text| {
            text.split('.').map(|part| part.parse::<i64>().map_err(|_| part.to_owned())).collect::<Vec<_>>()
        });
        Ok((texts, search))
    }
}
