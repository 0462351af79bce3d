//! The components of a state, and which of them take part in a transition.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::parallel::advance;
use super::{Event, MachineId, MachineStep, Node, Process, Semantics, State, Transition};
use crate::source::{Result, Span, deeper};

/// The positions in each composition on the way down to an operand, interned.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Path(u32);

/// An operand of a parallel composition that is not itself parallel; or the whole process, if it has none.
#[derive(Clone, Debug)]
pub struct Component {
    pub path: Path,
    /// As it is written, which gives it its name.
    pub written: Process,
    pub state: State,
}

/// The components of a process, from left to right.
#[derive(Default)]
pub(super) struct Lineup {
    pub components: Vec<Component>,
    /// Which of them are at each path, or below it.
    pub ranges: FxHashMap<Path, Range<usize>>,
}

impl Lineup {
    /// The components of the composition at a path, if there is one.
    pub fn below(&self, path: Path) -> impl Iterator<Item = &Component> {
        self.components[self.ranges.get(&path).cloned().unwrap_or_default()].iter().filter(move |it| it.path != path)
    }
}

/// Something that takes steps of its own: a component or, in a machine, a named part or a transition of its source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mover {
    path: Path,
    part: Option<String>,
    span: Option<Span>,
}

/// How a transition comes about.
#[derive(Default)]
pub(super) struct Derivation {
    /// Whether to follow every way in which it does, and not only the first.
    pub every_way: bool,
    /// The paths of the components that move, each with its own name for the event.
    pub paths: Vec<(Path, Event)>,
    pub machine_steps: Vec<(Path, Event, MachineStep)>,
    /// Each machine that moves, with its state before, its event and its state after.
    machine_moves: Vec<(MachineId, u32, Event, u32)>,
    /// The paths at which any composition that was running is over.
    pub endings: Vec<(Path, Ending)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    /// One of its components brings it about.
    Own,
    Interrupt,
}

impl Semantics {
    /// The components of a process, from left to right.
    pub fn components(&mut self, process: Process) -> Result<Vec<Component>> {
        Ok(self.lineup(process)?.components)
    }

    pub(super) fn lineup(&mut self, process: Process) -> Result<Lineup> {
        let mut lineup = Lineup::default();
        self.collect_components(process, Path::default(), &mut lineup)?;
        Ok(lineup)
    }

    pub fn below(&mut self, path: Path, position: usize) -> Path {
        Path(self.known.paths.insert_full((path, position)).0 as u32 + 1)
    }

    /// A path, and those of the compositions around it.
    pub fn upwards(&self, path: Path) -> impl Iterator<Item = Path> {
        std::iter::successors(Some(path), |path| Some(self.known.paths[path.0.checked_sub(1)? as usize].0))
    }

    fn collect_components(&mut self, mut process: Process, path: Path, out: &mut Lineup) -> Result<()> {
        self.budget.proceed()?;
        let (state, first) = (self.settle(process)?, out.components.len());
        if !self.store.is_composition(state) {
            out.components.push(Component { path, written: process, state });
            out.ranges.insert(path, first..first + 1);
            return Ok(());
        }
        // Follow the term as written where possible: settling would lose the names of the operands.
        let operands = loop {
            process = match self.store.node(process) {
                Node::Parallel(_, operands) => break operands.clone(),
                node => match node.wrapped() {
                    Some(inner) => inner,
                    None => self.unfold(process)?.map_or_else(|| self.settle(process).map(State::process), Ok)?,
                },
            };
        };
        for (position, &operand) in operands.iter().enumerate() {
            let path = self.below(path, position);
            deeper(|| self.collect_components(operand, path, out))?;
        }
        out.ranges.insert(path, first..out.components.len());
        Ok(())
    }

    /// Whatever takes part in a transition of a state, in any of the ways in which it can come about.
    pub fn movers(&mut self, state: State, transition: Transition) -> Result<Vec<Mover>> {
        let mut derivation = Derivation { every_way: true, ..Derivation::default() };
        self.derive(state.process(), transition, Path::default(), &mut derivation)?;
        let mut movers: Vec<_> =
            derivation.paths.into_iter().map(|(path, _)| Mover { path, part: None, span: None }).collect();
        for (path, _, step) in derivation.machine_steps {
            if step.parts.is_empty() {
                movers.push(Mover { path, part: None, span: step.span });
            }
            movers.extend(step.parts.into_iter().map(|part| Mover { path, part: Some(part), span: None }));
        }
        Ok(movers)
    }

    /// The machines that move in a transition of a state, each with its state before, its event and its state after.
    pub fn machine_moves(
        &mut self,
        state: State,
        event: Event,
        target: Process,
    ) -> Result<Vec<(MachineId, u32, Event, u32)>> {
        let mut derivation = Derivation::default();
        self.derive(state.process(), Transition { event, target }, Path::default(), &mut derivation)?;
        Ok(derivation.machine_moves)
    }

    /// Follows a transition down to the components that make it. Returns its event as it was before any hiding.
    pub(super) fn derive(
        &mut self,
        process: Process,
        step: Transition,
        path: Path,
        out: &mut Derivation,
    ) -> Result<Event> {
        let node = self.store.node(process).clone();
        let mut causes = Vec::new();
        match &node {
            Node::Parallel(synchrony, operands) => {
                let steps: Vec<_> = operands.iter().map(|&p| self.steps(State(p))).collect::<Result<_>>()?;
                self.joint_steps(*synchrony, &steps, &mut |semantics, event, shares| {
                    if (out.every_way || causes.is_empty())
                        && event == step.event
                        && *semantics.store.node(step.target) == Node::Parallel(*synchrony, advance(operands, shares))
                    {
                        causes.extend(shares.iter().map(|&(position, own)| (Some(position), operands[position], own)));
                    }
                })?;
            }
            Node::Call(_) => causes.extend(self.folded_body(process)?.map(|body| (None, body, step))),
            &Node::Machine(id, from) => {
                let to = if let Node::Machine(_, to) = *self.store.node(step.target) { to } else { from };
                let explained = self.store.machine(id).clone().explain(&mut self.store, from, step.event, to)?;
                out.machine_moves.push((id, from, step.event, to));
                out.machine_steps.push((path, step.event, explained));
            }
            _ => {
                let found = self.operand_causes(process, step)?.into_iter().map(|(operand, own)| (None, operand, own));
                causes.extend(found.take(if out.every_way { usize::MAX } else { 1 }));
            }
        }
        if causes.is_empty() && !matches!(node, Node::Machine(..)) {
            out.paths.push((path, step.event));
        }
        let is_interrupter = |&(_, operand, own): &(_, Process, Transition)| {
            node.wrapped().is_some_and(|running| running != operand) && own.event != Event::TAU
        };
        let ending = match node {
            Node::Parallel(..) if step.event == Event::TICK => Some(Ending::Own),
            Node::Exception(_, set, _) if self.contains(set, step.event)? => Some(Ending::Own),
            _ => causes.first().is_some_and(is_interrupter).then_some(Ending::Interrupt),
        };
        out.endings.extend(ending.map(|ending| (path, ending)));
        let mut event = step.event;
        for (position, operand, own) in causes {
            let below = position.map_or(path, |position| self.below(path, position));
            let (paths, machine_steps, endings) = (out.paths.len(), out.machine_steps.len(), out.endings.len());
            let inner = deeper(|| self.derive(operand, own, below, out))?;
            if position.is_none() && node.wrapped() != Some(operand) {
                // A composition inside a choice or an interrupter has no components of its own until it takes over.
                let machine_paths = out.machine_steps[machine_steps..].iter_mut().map(|step| &mut step.0);
                let own_paths = out.paths[paths..].iter_mut().map(|step| &mut step.0);
                own_paths.chain(machine_paths).for_each(|below| *below = path);
                out.endings.truncate(endings);
            }
            event = if event == Event::TAU { inner } else { event };
        }
        Ok(event)
    }

    /// The transitions of operands that can lie behind a transition of an operator other than parallel.
    fn operand_causes(&mut self, process: Process, step: Transition) -> Result<Vec<(Process, Transition)>> {
        let mut causes = Vec::new();
        let node = self.store.node(process).clone();
        let operands = match node {
            Node::ExternalChoice(_) => self.alternatives(process)?,
            _ => node.active_operands(),
        };
        let operands_after = self.store.node(step.target).active_operands();
        for (position, operand) in operands.into_iter().enumerate() {
            for &own in &self.steps(State(operand))?.transitions {
                let same_target = operands_after.get(position) == Some(&own.target)
                    || match node {
                        Node::Sequence(_, next) if own.event == Event::TICK => next == step.target,
                        Node::Exception(_, set, next) if self.contains(set, own.event)? => next == step.target,
                        _ => own.target == step.target,
                    };
                if !same_target {
                    continue;
                }
                let same_event = match node {
                    Node::Hide(_, set) if self.contains(set, own.event)? => step.event == Event::TAU,
                    Node::Rename(_, relation) => self.store.renames(relation, own.event, step.event),
                    Node::Sequence(..) if own.event == Event::TICK => step.event == Event::TAU,
                    _ => step.event == own.event,
                };
                if same_event {
                    causes.push((operand, own));
                }
            }
        }
        Ok(causes)
    }
}
