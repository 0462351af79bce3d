//! A way from the start to something that the observer objects to, and the run of the plain rules that it is.

use itertools::Itertools;

use super::observer::{After, Interest, Observer, Stance, follow, offer, refuses};
use super::plan::{Discovered, Discovery};
use crate::process::{Event, Process, Run, Semantics};
use crate::source::{Error, Result};
use crate::space::system::{Explorable, Moves, PackedStep, Sort, TransitionSystem};

#[derive(Clone)]
pub struct Witness {
    pub path: Vec<PackedStep>,
    pub end: End,
}

/// What is wrong at the end of a path.
#[derive(Clone)]
pub enum End {
    Objection(Interest),
    /// These internal steps lead back to it.
    Loop(Vec<PackedStep>),
}

impl Witness {
    /// The visible events that it takes, and then the steps.
    pub fn length(&self) -> (usize, usize) {
        let events = self.path.iter().filter(|(event, _)| *event != Event::TAU).count();
        (events + usize::from(matches!(self.end, End::Objection(Interest::Forbidden))), self.path.len())
    }

    pub fn into_discovery(
        self,
        semantics: &mut Semantics,
        (process, explorable): (Process, &dyn Explorable),
        observer: &dyn Observer,
        is_shortest: bool,
    ) -> Result<Discovery> {
        let (Witness { mut path, end }, system, mut moves) = (self, explorable.system(), Moves::default());
        let state = path.last().map_or_else(|| start(system), |(_, state)| state.clone());
        let (node, length) = (system.layout().observer().get(&state), path.len());
        if let End::Objection(Interest::Refusal | Interest::Forbidden) = end {
            system.moves(&state, Sort::All, &mut moves)?;
        }
        let mut what = match end {
            End::Objection(Interest::Goal) => Discovered::Goal,
            End::Objection(Interest::Refusal) => {
                let mut offered = Vec::new();
                offer(&moves.events, &mut offered);
                Discovered::Refusal(offered.into_iter().sorted().dedup().collect())
            }
            End::Objection(Interest::Forbidden) => {
                let is_forbidden = |event| observer.after_step(node, event) == After::Forbidden;
                let step = moves.latest(state.len()).filter(|&(event, _)| is_forbidden(event)).min();
                path.extend(step.map(|(event, target)| (event, target.to_vec())));
                Discovered::Forbidden
            }
            End::Loop(cycle) => {
                path.extend(cycle);
                Discovered::Divergence(Vec::new())
            }
        };
        let mut unpack = |path| explorable.unpack(semantics, path).map_err(|error| after(semantics, error, path));
        let mut steps = unpack(&path)?;
        if let Discovered::Divergence(cycle) = &mut what {
            // One packed step may stand for several.
            *cycle = steps.split_off(unpack(&path[..length])?.len());
        }
        Ok(Discovery { run: Run { start: process, steps }, node, what, is_shortest })
    }
}

/// Gives an error the events that led to it.
pub fn after(semantics: &Semantics, error: Error, path: &[PackedStep]) -> Error {
    let visible = path.iter().map(|&(event, _)| event).filter(|&event| event != Event::TAU);
    error.after(|| semantics.store.event_texts(&visible.collect_vec()))
}

pub fn start(system: &dyn TransitionSystem) -> Vec<u64> {
    let mut start = system.start();
    system.choose_representatives(&mut start);
    start
}

/// Looks at one state at a time, of a system beside its observer.
#[derive(Default)]
pub struct Inspector {
    /// The moves that lead on from the latest state.
    pub moves: Moves,
    offered: Vec<Event>,
}

pub enum Inspection {
    Passed,
    Objection(Interest),
    /// The system or the observer has yet to prepare the state.
    Unprepared,
    Deferred,
}

impl Inspector {
    pub fn inspect(
        &mut self,
        system: &dyn TransitionSystem,
        observer: &dyn Observer,
        state: &[u64],
    ) -> Result<Inspection> {
        let (Inspector { moves, offered }, field) = (self, system.layout().observer());
        let node = field.get(state);
        moves.begin();
        moves.targets.clear();
        if !system.is_ready(state) || !observer.is_ready(node) {
            return Ok(Inspection::Unprepared);
        }
        match observer.stance(node) {
            Stance::Watching => system.moves(state, Sort::All, moves)?,
            Stance::Satisfied => return Ok(Inspection::Objection(Interest::Goal)),
            Stance::Indifferent | Stance::Undefined(_) => return Ok(Inspection::Passed),
        }
        let inspection = if moves.is_deferred {
            Inspection::Deferred
        } else if refuses(system, observer, (state, node), moves, offered) {
            Inspection::Objection(Interest::Refusal)
        } else if moves.events.iter().any(|&event| observer.after_step(node, event) == After::Forbidden) {
            Inspection::Objection(Interest::Forbidden)
        } else {
            Inspection::Passed
        };
        follow(observer, field, node, state.len(), moves);
        system.choose_representatives(&mut moves.targets);
        Ok(inspection)
    }
}
