//! The order in which compressions are carried out, and how much work each is given.
//!
//! One operand may be huge on its own while the operand around it is small. So the work goes in *passes*, from the
//! inside out, each of which allows a site four times the work of the last. A site is *ripe* once all those inside it
//! are settled. The others are tried too, with what is unsettled inside them left as it is, but share a smaller allowance.

use std::ops::ControlFlow;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::job::{Finished, Job};
use super::sites::{Placed, Region, machine_key, read_site};
use super::{Context, machine_name};
use crate::process::{Process, Semantics};
use crate::source::{Result, deeper};
use crate::space::Abridgement;

/// The work that each ripe site may take in the first pass.
const FIRST_ALLOWANCE: u64 = 20_000;
/// The unripe sites together get one part in this many of what a ripe one does.
const UNRIPE_SHARE: u64 = 2;
/// With less than this, a job would be over before it had compiled its operand.
const LEAST_ALLOWANCE: u64 = 5_000;
/// A search is worth starting again once the compressions have made the process this many times smaller.
const WORTHWHILE_GAIN: f64 = 1.25;
/// Compressions within each other that each start only after a step. Deeper than this, it is probably a recursion.
const MAX_GUARDED_NESTING: usize = 3;

pub struct Schedule {
    roots: Vec<Placed>,
    regions: FxHashMap<Placed, Rc<Region>>,
    sites: FxHashMap<Placed, Site>,
    /// A thorough one has none, since it must give just the machines that are asked for. So it remembers its own.
    abridgement: Option<Abridgement>,
    pass: u32,
    allowance: u64,
    /// The unripe sites of the last pass, and of this one.
    unripe: [u64; 2],
    /// The work that may be done before the next pause.
    credit: u64,
    /// The product of the gains since the roots were last asked for, if there have been any.
    gain: Option<f64>,
    is_done: bool,
}

#[derive(Default)]
struct Site {
    /// The last pass that tried it.
    pass: u32,
    is_open: bool,
    is_abandoned: bool,
    job: Option<Job>,
}

/// A pause, or whether nothing more will come of what was visited.
type Visit = Result<ControlFlow<(), bool>>;

impl Schedule {
    /// One that does the cheap compressions first.
    pub fn new(roots: Vec<Placed>) -> Schedule {
        Schedule {
            roots,
            regions: FxHashMap::default(),
            sites: FxHashMap::default(),
            abridgement: Some(Abridgement::Merged),
            pass: 1,
            allowance: FIRST_ALLOWANCE,
            unripe: [u64::MAX / UNRIPE_SHARE, 0],
            credit: 0,
            gain: None,
            is_done: false,
        }
    }

    /// One that does them all in one pass.
    pub fn thorough(root: Process) -> Schedule {
        Schedule { abridgement: None, allowance: u64::MAX, ..Schedule::new(vec![(root, Context::Failures)]) }
    }

    /// Whether some compression has been finished since the roots were last asked for.
    pub fn has_news(&self) -> bool {
        self.gain.is_some()
    }

    /// Does about so much work. It stops early, and returns true, when the roots have become worth asking for.
    pub fn advance(&mut self, semantics: &mut Semantics, work: u64) -> Result<bool> {
        self.credit = work;
        while !self.is_done {
            let mut are_settled = true;
            for root in self.roots.clone() {
                let ControlFlow::Continue(is_settled) = self.visit_region(semantics, root, 0)? else {
                    return Ok(false);
                };
                are_settled &= is_settled;
            }
            (self.pass, self.allowance) = (self.pass + 1, self.allowance.saturating_mul(4));
            (self.unripe, self.is_done) = ([self.unripe[1], 0], are_settled);
            if self.gain >= Some(WORTHWHILE_GAIN) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The roots, with the compressions that are finished.
    pub fn roots(&mut self, semantics: &mut Semantics) -> Result<Vec<Process>> {
        self.gain = None;
        self.roots.clone().into_iter().map(|root| self.rewrite(semantics, root, &mut FxHashMap::default())).collect()
    }

    fn machine(&self, semantics: &mut Semantics, site: Placed) -> Option<Process> {
        let key = machine_key(&mut semantics.store, site, self.abridgement.is_none());
        semantics.stand_ins().get(&key).copied()
    }

    /// `known` has the operands of the unfinished sites that have been met.
    fn rewrite(
        &self,
        semantics: &mut Semantics,
        root: Placed,
        known: &mut FxHashMap<Placed, Process>,
    ) -> Result<Process> {
        let Some(region) = self.regions.get(&root) else { return Ok(root.0) };
        let mut filled = FxHashMap::default();
        for &(site, _) in &region.sites {
            let filling = match self.machine(semantics, site).or(known.get(&site).copied()) {
                Some(filling) => filling,
                None => {
                    known.insert(site, site.0);
                    let (_, operand) = read_site(semantics, site)?;
                    let filling = deeper(|| self.rewrite(semantics, operand, known))?;
                    known.insert(site, filling);
                    filling
                }
            };
            filled.insert(site, filling);
        }
        region.rewrite(semantics, root, filled)
    }

    fn visit_region(&mut self, semantics: &mut Semantics, root: Placed, nesting: usize) -> Visit {
        if !self.regions.contains_key(&root) {
            let region = self.charging(semantics, |_, semantics| Region::of(semantics, root))?;
            self.regions.insert(root, Rc::new(region));
        }
        let mut are_settled = true;
        for &(site, is_guarded) in &self.regions[&root].clone().sites {
            let nesting = nesting + usize::from(is_guarded);
            if nesting <= MAX_GUARDED_NESTING {
                let ControlFlow::Continue(is_settled) = deeper(|| self.visit_site(semantics, site, nesting))? else {
                    return Ok(ControlFlow::Break(()));
                };
                are_settled &= is_settled;
            }
        }
        Ok(ControlFlow::Continue(are_settled))
    }

    fn visit_site(&mut self, semantics: &mut Semantics, placed: Placed, nesting: usize) -> Visit {
        if self.machine(semantics, placed).is_some() {
            // What an earlier question compressed is presumably worth having.
            if self.sites.insert(placed, Site::default()).is_none() {
                self.gain = Some(self.gain.unwrap_or(1.0) * WORTHWHILE_GAIN);
            }
            return Ok(ControlFlow::Continue(true));
        }
        let site = self.sites.entry(placed).or_default();
        if site.is_open || site.is_abandoned || site.pass == self.pass {
            return Ok(ControlFlow::Continue(site.is_open || site.is_abandoned));
        } else if self.credit == 0 {
            return Ok(ControlFlow::Break(()));
        }
        let mut site = std::mem::replace(site, Site { is_open: true, ..Site::default() });
        let visit = self.try_site(semantics, placed, &mut site, nesting);
        self.sites.insert(placed, site);
        visit
    }

    fn try_site(&mut self, semantics: &mut Semantics, placed: Placed, site: &mut Site, nesting: usize) -> Visit {
        let (compression, operand) = read_site(semantics, placed)?;
        let ControlFlow::Continue(is_ripe) = self.visit_region(semantics, operand, nesting)? else {
            return Ok(ControlFlow::Break(()));
        };
        let allowance = if is_ripe { self.allowance } else { self.allowance / (UNRIPE_SHARE * self.unripe[0].max(1)) };
        let outcome: Result<_> = self.charging(semantics, |schedule, semantics| {
            let mut job = match site.job.take() {
                _ if allowance < LEAST_ALLOWANCE => return Ok(None),
                Some(job) => job,
                None => {
                    let rewritten = schedule.rewrite(semantics, operand, &mut FxHashMap::default())?;
                    Job::new(semantics, compression, operand, rewritten, schedule.abridgement)?
                }
            };
            let finished = job.advance(semantics, allowance.min(job.spent.saturating_add(schedule.credit)))?;
            site.job = finished.is_none().then_some(job);
            Ok(finished)
        });
        match outcome {
            Ok(Some(Finished { machine, gain })) => {
                let key = machine_key(&mut semantics.store, placed, self.abridgement.is_none());
                semantics.stand_ins().insert(key, machine);
                self.gain = Some(self.gain.unwrap_or(1.0) * gain);
                return Ok(ControlFlow::Continue(true));
            }
            Ok(None) if site.job.as_ref().is_some_and(|job| job.spent < allowance) => {
                return Ok(ControlFlow::Break(()));
            }
            // Its operand will have changed by the next pass.
            Ok(None) => drop(site.job.take_if(|_| !is_ripe)),
            Err(error) if error.is_from_budget() => return Err(error),
            Err(error) if is_ripe => {
                let name = || machine_name(semantics, compression.name(), operand.0);
                semantics.budget.remark(|| format!("{} is left uncompressed: {error}", name()));
                site.is_abandoned = true;
            }
            Err(_) => {}
        }
        (site.pass, self.unripe[1]) = (self.pass, self.unripe[1] + u64::from(!is_ripe));
        Ok(ControlFlow::Continue(site.is_abandoned))
    }

    fn charging<T>(&mut self, semantics: &mut Semantics, work: impl FnOnce(&Schedule, &mut Semantics) -> T) -> T {
        let before = semantics.budget.steps();
        let outcome = work(self, semantics);
        self.credit = self.credit.saturating_sub(semantics.budget.steps().wrapping_sub(before).into());
        outcome
    }
}
