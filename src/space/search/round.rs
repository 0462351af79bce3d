//! One round: threads take slices of a list of states, show each to the observer, and store the new successors.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashSet;

use super::observer::{After, Interest, Observer, Stance, refuses};
use crate::process::{Call, Event};
use crate::source::Result;
use crate::space::Gauge;
use crate::space::crew::on_threads;
use crate::space::packed::{Field, Recent, StateSet, Width, canonical_order, with_width};
use crate::space::system::{Accepts, Moves, Sort, TransitionSystem};

const STATES_IN_SLICE: usize = 512;
/// Successors are stored once there are this many words of them.
const WORDS_IN_BATCH: usize = 2048;

#[derive(Clone)]
pub struct Finding {
    pub interest: Interest,
    pub state: Vec<u64>,
}

/// What visiting states yields.
#[derive(Default)]
pub struct Harvest {
    /// The successors that are new.
    pub next: Vec<u64>,
    /// The states whose visible steps were put off.
    pub postponed: Vec<u64>,
    /// The states whose moves the system could not give yet.
    pub deferred: Vec<u64>,
    /// What the observer must learn before it can be shown some of those.
    pub unlearnt: FxHashSet<(u32, Event)>,
    /// The successors whose representatives were not known yet.
    pub unplaced: Vec<u64>,
    /// The states with internal steps, if they are wanted.
    pub unstable: Vec<u64>,
    pub finding: Option<Finding>,
    pub undefined: Option<Call>,
    pub transitions: u64,
    /// The internal steps that were followed, if unstable states are wanted.
    pub internal_steps: usize,
    /// Under reduction, the moves that there were and those that were taken.
    pub moves_possible: u64,
    pub moves_taken: u64,
}

impl Harvest {
    /// Whether a round of this sort has found something that ends the search.
    pub fn is_decided(&self, sort: Sort) -> bool {
        // After a forbidden event, the rest of the level might still hold something that takes one event fewer.
        self.finding.as_ref().is_some_and(|finding| finding.interest != Interest::Forbidden || sort == Sort::All)
    }

    #[cold]
    fn note(&mut self, interest: Interest, state: &[u64]) {
        let is_better = |best: &Finding| interest.cmp(&best.interest).then(canonical_order(state, &best.state)).is_lt();
        if self.finding.as_ref().is_none_or(is_better) {
            self.finding = Some(Finding { interest, state: state.to_vec() });
        }
    }

    #[cold]
    fn note_undefined(&mut self, call: Call) {
        self.undefined = Some(self.undefined.map_or(call, |earlier| earlier.min(call)));
    }

    fn take_from(&mut self, other: &mut Harvest) {
        self.next.append(&mut other.next);
        self.postponed.append(&mut other.postponed);
        self.deferred.append(&mut other.deferred);
        self.unlearnt.extend(other.unlearnt.drain());
        self.unplaced.append(&mut other.unplaced);
        self.unstable.append(&mut other.unstable);
        other.finding.take().inspect(|finding| self.note(finding.interest, &finding.state));
        other.undefined.take().inspect(|&call| self.note_undefined(call));
        self.transitions += std::mem::take(&mut other.transitions);
        self.internal_steps += std::mem::take(&mut other.internal_steps);
        self.moves_possible += std::mem::take(&mut other.moves_possible);
        self.moves_taken += std::mem::take(&mut other.moves_taken);
    }
}

/// One thread's buffers, which last from round to round. Aligned so that two threads share no cache line.
#[derive(Default)]
#[repr(align(128))]
pub struct Worker {
    moves: Moves,
    offered: Vec<Event>,
    recent: Recent,
    harvest: Harvest,
}

/// Takes out of a list the successors that other processes store.
pub type Divert<'a> = &'a (dyn Fn(&mut Vec<u64>) + Sync);

pub struct Round<'a, O> {
    pub system: &'a dyn TransitionSystem,
    pub observer: &'a O,
    /// Whether to follow only stubborn sets.
    pub reduces: bool,
    pub visited: &'a StateSet,
    pub divert: Option<Divert<'a>>,
    pub gauge: &'a Gauge,
    /// The steps to follow. With [`Sort::Visible`] the states are postponed ones, which the observer has seen.
    pub sort: Sort,
    pub counts_transitions: bool,
    pub wants_unstable: bool,
    /// The states stored, and the number past which no more are.
    pub stored: &'a AtomicU64,
    pub max_states: u64,
}

/// What the threads of a round share.
struct Shared<'a> {
    states: &'a [u64],
    next_slice: AtomicUsize,
    /// Something has been found that ends the search. The round is still finished, in case it has something better.
    is_decided: AtomicBool,
    harvest: Mutex<&'a mut Harvest>,
}

impl<O: Observer> Round<'_, O> {
    /// Uses one thread for each worker.
    pub fn run(&self, states: &[u64], workers: &mut [Worker], harvest: &mut Harvest) -> Result<()> {
        let shared = &Shared { states, next_slice: 0.into(), is_decided: false.into(), harvest: Mutex::new(harvest) };
        let work = |worker: &mut Worker| {
            let result = with_width!(self.system.layout().words(), |width| self.work(width, shared, worker));
            result.inspect_err(|_| shared.next_slice.store(states.len(), Relaxed))
        };
        on_threads(workers, work)
    }

    fn work(&self, width: impl Width, shared: &Shared, worker: &mut Worker) -> Result<()> {
        let (words, node_field) = (width.words(), self.system.layout().observer());
        let are_distinct = self.system.moves_are_distinct();
        worker.moves.targets.clear();
        while let Some(slice) =
            shared.states.chunks(STATES_IN_SLICE * words).nth(shared.next_slice.fetch_add(1, Relaxed))
        {
            for state in slice.chunks_exact(words) {
                self.visit(width, node_field, are_distinct, state, worker)?;
                if worker.moves.targets.len() >= WORDS_IN_BATCH {
                    self.store(width, shared, worker)?;
                }
            }
            self.store(width, shared, worker)?;
            shared.harvest.lock().expect("no worker panics").take_from(&mut worker.harvest);
        }
        Ok(())
    }

    #[inline(never)]
    fn store(&self, width: impl Width, shared: &Shared, worker: &mut Worker) -> Result<()> {
        let Worker { moves, recent, harvest, .. } = worker;
        self.gauge.spend(moves.targets.len() + 1)?;
        if harvest.is_decided(self.sort) {
            shared.is_decided.store(true, Relaxed);
        }
        if !shared.is_decided.load(Relaxed) && self.stored.load(Relaxed) <= self.max_states {
            if shared.states.len() > WORDS_IN_BATCH {
                recent.sift(width, &mut moves.targets);
            }
            self.system.choose_known_representatives(&mut moves.targets, &mut harvest.unplaced);
            self.divert.inspect(|divert| divert(&mut moves.targets));
            let before = harvest.next.len();
            self.visited.insert(width, &moves.targets, &mut harvest.next, self.gauge)?;
            let fresh = ((harvest.next.len() - before) / width.words()) as u64;
            self.gauge.show(self.stored.fetch_add(fresh, Relaxed) + fresh);
        }
        moves.targets.clear();
        Ok(())
    }

    /// Leaves the successors to be stored at the end of the worker's targets.
    #[inline(always)]
    fn visit(
        &self,
        width: impl Width,
        node_field: Field,
        are_distinct: bool,
        state: &[u64],
        worker: &mut Worker,
    ) -> Result<()> {
        let Worker { moves, offered, harvest, .. } = worker;
        let node = node_field.get(state);
        let stance = self.observer.stance(node);
        if stance != Stance::Watching {
            match stance {
                Stance::Undefined(call) => harvest.note_undefined(call),
                Stance::Satisfied => harvest.note(Interest::Goal, state),
                Stance::Watching | Stance::Indifferent => {}
            }
            return Ok(());
        }
        let is_first_visit = self.sort != Sort::Visible;
        if self.reduces {
            let accepts =
                |offered: &mut [Event]| !self.observer.minds_refusals() || self.observer.accepts(node, offered);
            let accepts = self.observer.accepts_more().then_some(&accepts as Accepts);
            harvest.moves_possible += self.system.stubborn_moves(state, accepts, moves)? as u64;
            harvest.moves_taken += moves.events.len() as u64;
        } else {
            self.system.moves(state, if is_first_visit { Sort::All } else { Sort::Visible }, moves)?;
        }
        if moves.is_deferred || !self.observer.knows(node, &moves.events) {
            let unknown = moves.events.iter().filter(|&&event| !self.observer.knows(node, &[event]));
            harvest.unlearnt.extend(unknown.map(|&event| (node, event)));
            moves.retain(width, |_, _, _| false);
            harvest.deferred.extend_from_slice(state);
            return Ok(());
        }
        if is_first_visit {
            let may_repeat = self.counts_transitions && !are_distinct;
            harvest.transitions += if may_repeat { count_distinct(width, moves) } else { moves.events.len() } as u64;
        }
        if let Some(call) = moves.undefined {
            harvest.note_undefined(call);
        } else if is_first_visit && refuses(self.system, self.observer, (state, node), moves, offered) {
            harvest.note(Interest::Refusal, state);
        }
        if self.observer.follows_events() || self.sort != Sort::All {
            self.follow(width, node_field, state, moves, harvest);
        }
        Ok(())
    }

    /// Keeps the moves of this round's sort, with the observer's node in their targets.
    #[inline(always)]
    fn follow(&self, width: impl Width, node_field: Field, state: &[u64], moves: &mut Moves, harvest: &mut Harvest) {
        let node = node_field.get(state);
        let (mut internal_steps, mut is_postponed, mut is_forbidden) = (0, false, false);
        moves.retain(width, |_, event, target| {
            if event == Event::TAU {
                internal_steps += 1;
                return self.sort != Sort::Visible;
            }
            match self.observer.after(node, event) {
                After::Node(_) if self.sort == Sort::Internal => is_postponed = true,
                After::Node(next) => {
                    node_field.set(target, next);
                    return true;
                }
                After::Forbidden => is_forbidden = true,
                After::Ignored => {}
            }
            false
        });
        if is_forbidden {
            harvest.note(Interest::Forbidden, state);
        }
        if is_postponed {
            harvest.postponed.extend_from_slice(&state[..width.words()]);
        }
        if internal_steps > 0 && self.wants_unstable && self.sort == Sort::Internal {
            harvest.unstable.extend_from_slice(&state[..width.words()]);
            harvest.internal_steps += internal_steps;
        }
    }
}

fn count_distinct(width: impl Width, moves: &Moves) -> usize {
    const FEW: usize = 32;
    if moves.events.len() > FEW {
        return moves.latest(width).collect::<FxHashSet<_>>().len();
    }
    let is_repeat = |index, step: (Event, &[u64])| {
        moves.events[..index].contains(&step.0)
            && moves.latest(width).take(index).any(|earlier| earlier.1[0] == step.1[0] && earlier == step)
    };
    moves.latest(width).enumerate().filter(|&(index, step)| !is_repeat(index, step)).count()
}
