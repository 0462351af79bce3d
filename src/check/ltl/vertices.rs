//! The vertices of the product that have been reached, which grow in rounds, on every core.

use std::mem::take;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use itertools::Itertools;

use super::product::{Product, Scratch};
use crate::process::{Call, Semantics};
use crate::source::Result;
use crate::space::packed::{Recent, StateSet, Width, canonical_order, with_width};
use crate::space::system::{Explorable, Fault, Reach};
use crate::space::{Crew, Gauge};

/// Successors are looked up once there are this many words of them.
pub const WORDS_IN_BATCH: usize = 2048;

pub struct Vertices {
    /// `None` if memory ran out while it was being repacked.
    pub set: Option<StateSet>,
    pub count: u64,
    pub edges: u64,
    /// Those that the next round expands, and those that have been set aside for later.
    pub frontier: Vec<u64>,
    pub waiting: Vec<u64>,
    /// An undefined name that has been met, after which the product cannot show that the formula holds.
    pub undefined: Option<Call>,
    /// Whether a state that can do nothing has been expanded.
    pub has_idled: bool,
    next: Vec<u64>,
    crew: Crew<Worker>,
}

#[derive(Default)]
#[repr(align(128))]
struct Worker {
    scratch: Scratch,
    targets: Vec<u64>,
    recent: Recent,
    fresh: Vec<u64>,
    /// The vertices that have edges which are not in the product's tables yet.
    deferred: Vec<u64>,
    edges: u64,
    undefined: Option<Call>,
    has_idled: bool,
}

impl Vertices {
    pub fn new(product: &mut Product, gauge: &Gauge) -> Result<Vertices> {
        product.fit();
        let (start, mut frontier) = (product.layout().origin(), Vec::new());
        let set = StateSet::new(start.len())?;
        set.insert(start.len(), &start, &mut frontier, gauge)?;
        let (waiting, next, crew) = (Vec::new(), Vec::new(), Crew::new(gauge.limits()));
        Ok(Vertices {
            set: Some(set),
            count: 1,
            edges: 0,
            frontier,
            waiting,
            undefined: None,
            has_idled: false,
            next,
            crew,
        })
    }

    /// Replaces the frontier with its new successors. A fault leaves its vertex alone in the frontier.
    pub fn round(&mut self, semantics: &mut Semantics, product: &mut Product, gauge: &Gauge) -> Result<()> {
        gauge.limits().admit(self.count)?;
        semantics.keep_pace(self.frontier.len() as u64)?;
        let fault = product.network.prepare(semantics, &self.frontier, Reach::OnDemand, gauge);
        let fault = fault.map(|fault| {
            fault.map(|Fault { state, error }| {
                self.frontier = state;
                error
            })
        });
        self.fit(product, gauge)?;
        fault?.map_or(Ok(()), Err)?;
        product.network.expect(self.frontier.len() / product.layout().words(), gauge)?;
        loop {
            self.expand(product, gauge)?;
            if self.frontier.is_empty() {
                self.frontier = take(&mut self.next);
                return Ok(());
            }
            let learnt = self.learn(semantics, product, gauge);
            self.fit(product, gauge)?;
            learnt?;
        }
    }

    /// In order, so that nodes get the same numbers however the threads have ordered the list.
    fn learn(&mut self, semantics: &mut Semantics, product: &mut Product, gauge: &Gauge) -> Result<()> {
        let (words, mut scratch) = (product.layout().words(), Scratch::default());
        self.frontier = in_order(&self.frontier, words);
        for vertex in self.frontier.chunks_exact(words) {
            if let Err(error) = product.learn(semantics, vertex, &mut scratch, gauge) {
                self.frontier = vertex.to_vec();
                return Err(error);
            }
        }
        Ok(())
    }

    fn fit(&mut self, product: &mut Product, gauge: &Gauge) -> Result<()> {
        let (Some(old), new) = (product.fit(), product.layout()) else { return Ok(()) };
        for list in [&mut self.frontier, &mut self.waiting, &mut self.next] {
            *list = new.repack(&old, list);
        }
        self.crew.workers.clear();
        let mut set = self.set.take().expect("no round follows a limit");
        set.repack(&old, new, gauge)?;
        self.set = Some(set);
        Ok(())
    }

    /// Leaves in the frontier those that were deferred.
    fn expand(&mut self, product: &Product, gauge: &Gauge) -> Result<()> {
        let (frontier, words) = (take(&mut self.frontier), product.layout().words());
        let (set, count) = (self.set.as_ref().expect("no round follows a limit"), AtomicU64::new(self.count));
        let (steps, edges) = (gauge.budget().steps(), self.edges);
        let store = |worker: &mut Worker| -> Result<()> {
            let before = worker.fresh.len();
            gauge.spend(worker.targets.len() + 1)?;
            with_width!(words, |width| {
                if frontier.len() > WORDS_IN_BATCH {
                    worker.recent.sift(width, &mut worker.targets);
                }
                set.insert(width, &worker.targets, &mut worker.fresh, gauge)
            })?;
            worker.targets.clear();
            let fresh = ((worker.fresh.len() - before) / words) as u64;
            gauge.show(count.fetch_add(fresh, Relaxed) + fresh);
            Ok(())
        };
        let outcome = self.crew.share(frontier.len() / words, |worker, range| {
            let vertices = &frontier[range.start * words..range.end * words];
            with_width!(words, |width| worker.expand(width, product, vertices, &store))
        });
        // Each list is given back as soon as it is done with, since together they rival the set.
        let expanded = frontier.len();
        drop(frontier);
        for worker in &mut self.crew.workers {
            match self.next.is_empty() {
                true => self.next = take(&mut worker.fresh),
                false => self.next.extend(take(&mut worker.fresh)),
            }
            self.frontier.append(&mut worker.deferred);
            self.edges += take(&mut worker.edges);
            self.has_idled |= worker.has_idled;
            self.undefined = self.undefined.into_iter().chain(worker.undefined).min();
        }
        self.count = count.into_inner();
        gauge.recount(steps, expanded + (self.edges - edges) as usize * words);
        outcome
    }
}

impl Worker {
    fn expand(
        &mut self,
        width: impl Width,
        product: &Product,
        vertices: &[u64],
        store: &dyn Fn(&mut Worker) -> Result<()>,
    ) -> Result<()> {
        let (words, field) = (width.words(), product.layout().observer());
        for vertex in vertices.chunks_exact(words) {
            let before = self.targets.len();
            let is_whole = product.edges(width, vertex, &mut self.scratch, |_, target, choice| {
                self.targets.extend_from_slice(&target[..words]);
                let last = self.targets.len() - words;
                field.set(&mut self.targets[last..], choice.node);
            })?;
            match is_whole {
                true => self.edges += ((self.targets.len() - before) / words) as u64,
                false => self.deferred.extend_from_slice(vertex),
            }
            self.has_idled |= self.scratch.moves.events.is_empty();
            if let Some(call) = self.scratch.moves.undefined {
                self.undefined = self.undefined.into_iter().chain([call]).min();
            }
            if self.targets.len() >= WORDS_IN_BATCH {
                store(self)?;
            }
        }
        store(self)
    }
}

pub fn in_order(vertices: &[u64], words: usize) -> Vec<u64> {
    vertices
        .chunks_exact(words)
        .sorted_unstable_by(|one, other| canonical_order(one, other))
        .flatten()
        .copied()
        .collect()
}
