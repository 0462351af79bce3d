//! A search and the compressions of its process, run side by side.
//!
//! Nobody can tell in advance whether a compression pays. So the search starts without any, and the compressions are
//! given as much work as it has done. Whenever they have made the process smaller, the search starts again.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::Context;
use super::schedule::Schedule;
use crate::process::{Node, Process, Semantics};
use crate::source::{Error, Limit, Resource, Result, deeper};

/// The work that a search does before any compression starts.
const HEAD_START: u64 = 20_000;
/// A symmetric search gets a head start for each of up to this many renamings.
const MAX_RENAMINGS: u64 = 256;
/// A process of more terms than this, counted with their repeats, may not get through its first state uncompressed.
const VAST: u64 = 5_000;

struct Race {
    schedule: Schedule,
    /// The budget's count of steps when it was last looked at.
    steps: u32,
    /// The work of the searches, and how much of it the compressions have matched.
    searched: u64,
    matched: u64,
    wants_restart: bool,
}

impl Race {
    /// Stops the search, as if it were cancelled, when it is to start again. The work `ahead` is matched in advance,
    /// since one round of a wide search can take longer than all the compressions.
    fn keep_pace(&mut self, semantics: &mut Semantics, ahead: u64) -> Result<()> {
        self.searched += u64::from(semantics.budget.steps().wrapping_sub(self.steps));
        let owed = self.searched.saturating_add(ahead).saturating_sub(self.matched);
        if owed >= (HEAD_START * semantics.renamings.min(MAX_RENAMINGS)).max(self.matched / 8) {
            self.matched += owed;
            self.wants_restart = self.schedule.advance(semantics, owed)?;
        }
        self.steps = semantics.budget.steps();
        if self.wants_restart { Err(Error::Cancelled) } else { Ok(()) }
    }
}

/// Runs `search` on ever more compressed forms of `roots`, until it is left to finish. `limit_of` says what kept an
/// answer from being one, if anything did.
pub fn race<T>(
    semantics: &mut Semantics,
    roots: &[Process],
    context: Context,
    compresses_first: bool,
    mut search: impl FnMut(&mut Semantics, &[Process]) -> Result<T>,
    limit_of: impl Fn(&T) -> Option<&Limit>,
) -> Result<T> {
    let is_marked =
        |&root: &Process| matches!(semantics.store.node(root), Node::Transformed(it, _) if it.is_transparent);
    if !semantics.front_end.may_compress() && !roots.iter().any(is_marked) {
        return search(semantics, roots);
    }
    let mut schedule = Schedule::new(roots.iter().map(|&root| (root, context)).collect());
    let mut current = roots.to_vec();
    if compresses_first || roots.iter().any(|&root| is_vast(semantics, root)) {
        schedule.advance(semantics, 10 * HEAD_START)?;
        current = schedule.roots(semantics)?;
    }
    let race = Rc::new(RefCell::new(Race { schedule, steps: 0, searched: 0, matched: 0, wants_restart: false }));
    loop {
        race.borrow_mut().steps = semantics.budget.steps();
        semantics.renamings = 1;
        let rival = race.clone();
        semantics.rival = Some(Box::new(move |semantics, ahead| rival.borrow_mut().keep_pace(semantics, ahead)));
        let outcome = search(semantics, &current);
        semantics.rival = None;
        let Race { schedule, wants_restart, .. } = &mut *race.borrow_mut();
        if !std::mem::take(wants_restart) {
            let limit = match &outcome {
                Ok(answer) => limit_of(answer),
                Err(Error::Limit(limit)) => Some(&**limit),
                Err(_) => None,
            };
            if limit.is_none_or(|limit| !matches!(limit.resource, None | Some(Resource::Memory))) {
                return outcome;
            }
            // The search has given up, so the compressions are the only hope.
            match schedule.advance(semantics, u64::MAX) {
                Ok(_) if schedule.has_news() => {}
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                _ => return outcome,
            }
        }
        semantics.budget.remark(|| "the search starts again, with the compressions that are finished".to_owned());
        current = schedule.roots(semantics)?;
    }
}

fn is_vast(semantics: &mut Semantics, root: Process) -> bool {
    fn size(semantics: &Semantics, term: Process, known: &mut FxHashMap<Process, u64>) -> u64 {
        known.get(&term).copied().unwrap_or_else(|| {
            let operands = semantics.store.node(term).active_operands().into_iter();
            let sum = operands.map(|operand| deeper(|| size(semantics, operand, known))).fold(1, u64::saturating_add);
            *known.entry(term).or_insert(sum)
        })
    }
    // The search meets any fault again.
    semantics.settle(root).is_ok_and(|state| size(semantics, state.process(), &mut FxHashMap::default()) > VAST)
}
