//! Stops evaluation that may never end, without hurrying evaluation that will.
//!
//! Every loop over a finite set ends, so work without end must go ever *deeper*: into calls that have not returned
//! (tail calls too), or along a sequence. Shallow work is therefore held only to the budget, and deep work also has a
//! fixed allowance. Deep work may be finite all the same, so passing the allowance is a limit and not a fault.

use std::cell::Cell;

use crate::host::Budget;
use crate::source::{Error, Limit, Result, with_commas};

/// The most members that a set may list, and the greatest depth.
pub const MAX_ELEMENTS: usize = 2_000_000;
/// Evaluations that may wait on each other. Each holds some of the stack.
const MAX_NESTED: usize = 200_000;
/// Up to this depth, work is not counted.
const SHALLOW: usize = 1000;
const MAX_DEEP_STEPS: usize = 50_000_000;
/// The steps allowed for work whose result would be welcome but is not needed.
const STEPS_FOR_A_TRY: u64 = 100_000;
const STEPS_BETWEEN_AUDITS: u64 = 256;
/// So many take about as long as one of the [budget's](Budget::steps).
const STEPS_IN_BUDGET_STEP: usize = 4;
/// About what a step keeps if it makes a value.
const BYTES_PER_STEP: usize = 32;

pub struct Fuel {
    budget: Budget,
    steps: Cell<u64>,
    /// The step after which to look at the budget and the deadline.
    next_audit: Cell<u64>,
    depth: Cell<usize>,
    nested: Cell<usize>,
    /// The steps taken when the work was last shallow.
    when_shallow: Cell<u64>,
    /// The step at which the current try is given up.
    deadline: Cell<u64>,
}

/// One evaluation under way. When it ends, the depth returns to what it was.
pub struct Level<'a> {
    fuel: &'a Fuel,
    depth: usize,
}

impl Drop for Level<'_> {
    #[inline]
    fn drop(&mut self) {
        self.fuel.depth.set(self.depth);
        self.fuel.nested.update(|nested| nested - 1);
    }
}

impl Fuel {
    pub fn new(budget: Budget) -> Fuel {
        let (steps, next_audit, depth, nested, when_shallow) = Default::default();
        Fuel { budget, steps, next_audit, depth, nested, when_shallow, deadline: Cell::new(u64::MAX) }
    }

    #[inline]
    pub fn level(&self) -> Level<'_> {
        self.nested.update(|nested| nested + 1);
        Level { fuel: self, depth: self.depth.get() }
    }

    /// A level that goes on from a depth reached earlier.
    #[inline]
    pub fn level_at(&self, depth: usize) -> Level<'_> {
        let level = self.level();
        self.depth.set(depth);
        level
    }

    /// The steps that have been taken.
    pub fn spent(&self) -> u64 {
        self.steps.get()
    }

    /// Accounts for steps that are about to be taken, each of which may keep a value.
    #[inline]
    pub fn spend(&self, steps: usize) -> Result<()> {
        self.steps.update(|spent| spent + steps as u64);
        if self.steps.get() > self.next_audit.get() { self.audit(steps) } else { Ok(()) }
    }

    #[cold]
    fn audit(&self, steps: usize) -> Result<()> {
        if self.steps.get() > self.deadline.get() {
            return Err(Limit::new("this takes too long to work out in advance").into());
        }
        self.next_audit.set(self.deadline.get().min(self.steps.get() + STEPS_BETWEEN_AUDITS));
        self.budget.recount(self.budget.steps(), (STEPS_BETWEEN_AUDITS as usize + steps) / STEPS_IN_BUDGET_STEP);
        self.budget.reserve(steps.saturating_mul(BYTES_PER_STEP))
    }

    /// Goes one call deeper, until the current [`Level`] ends. `work` says what is being done, should it go too deep.
    #[inline]
    pub fn descend(&self, work: impl FnOnce() -> String) -> Result<()> {
        self.deepen(1, work)
    }

    /// Goes one element deeper. It gives up a little sooner than [`Fuel::descend`], so that a sequence without end
    /// gets the blame, and not whichever call is making its next element.
    #[inline]
    pub fn advance(&self, work: impl FnOnce() -> String) -> Result<()> {
        self.deepen(0, work)
    }

    #[inline]
    fn deepen(&self, tenths_more: usize, work: impl FnOnce() -> String) -> Result<()> {
        self.spend(1)?;
        self.depth.update(|depth| depth + 1);
        if self.depth.get() <= SHALLOW {
            self.when_shallow.set(self.steps.get());
        }
        let exceeds = |used: u64, limit: usize| used > (limit + limit / 10 * tenths_more) as u64;
        let (limit, unit) = if self.nested.get() > MAX_NESTED {
            (MAX_NESTED, "evaluations that wait on each other")
        } else if exceeds(self.depth.get() as u64, MAX_ELEMENTS) {
            (MAX_ELEMENTS, "calls or elements")
        } else if exceeds(self.steps.get() - self.when_shallow.get(), MAX_DEEP_STEPS) {
            (MAX_DEEP_STEPS, "steps")
        } else {
            return Ok(());
        };
        Err(too_deep(&work(), limit, unit))
    }

    /// The result of work that may never be needed, if it is quick and raises no error.
    #[inline(always)]
    pub fn attempt<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        self.attempt_within(STEPS_FOR_A_TRY, work)
    }

    #[inline(always)]
    pub fn attempt_within<T>(&self, steps: u64, work: impl FnOnce() -> Result<T>) -> Result<Option<T>> {
        let deadline = self.deadline.get();
        self.deadline.set(deadline.min(self.steps.get() + steps));
        let outcome = work();
        self.deadline.set(deadline);
        match outcome {
            Err(error) if !error.is_from_budget() => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}

#[cold]
pub fn too_deep(work: &str, limit: usize, unit: &str) -> Error {
    let limit = Limit::new(format!("{work} passed the limit of {} {unit}", with_commas(limit)));
    limit.advise("check that it has an end or, if it has, make it shorter").into()
}

#[inline]
pub fn within_limit(count: usize, what: &str) -> Result<()> {
    if count > MAX_ELEMENTS { Err(too_many(what)) } else { Ok(()) }
}

#[cold]
fn too_many(what: &str) -> Error {
    Limit::new(format!("{what} passed the limit of {}", with_commas(MAX_ELEMENTS))).into()
}
