//! The nets of one graph, each for a kind of question.

use std::fmt;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bounds::Values;
use super::doubts::{self, Doubts, MOST_CHOICES, Taint};
use super::term::{self, Operator, Term};
use super::{
    Edge, Failure, FailureKind, Graph, Holder, Operation, Reach, Variable, VariableKind, emit, fuse, sharing, slice,
    steps, tighten,
};
use crate::host::Budget;
use crate::net::Sight;
use crate::net::model::{Net, Sort, Value, Var};
use crate::source::{Diagnostic, Result, Sources};

/// The default is the program as it is. Each `forgets_…` gives a net with fewer states, and with every run of the
/// program among its own, so it needs [`Doubts::Allow`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Variant {
    pub exceptions: Exceptions,
    pub doubts: Doubts,
    /// Whether no property names a variable or a pool. The net then has no variable that decides nothing, and places for
    /// each caller's messages.
    pub hides_variables: bool,
    /// Whether a state's description leaves out the tasks that are not blocked.
    pub shows_only_blocked: bool,
    /// An entry may serve its callers in any order, where no call can be withdrawn.
    pub forgets_order: bool,
    /// A `for` loop whose parameter decides nothing may make any number of turns.
    pub forgets_turns: bool,
    /// A count that nothing bounds may have any value.
    pub forgets_counts: bool,
    /// With counts, so may any variable that keeps changing, if no guard depends on it.
    pub forgets_data: bool,
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            (self.forgets_order, "order"),
            (self.forgets_turns, "turns"),
            (self.forgets_counts, "counts"),
            (self.forgets_data, "data"),
        ];
        let forgotten = parts.iter().filter(|(is_forgotten, _)| *is_forgotten).map(|(_, part)| part).join(" and ");
        write!(f, "forgets {}", if forgotten.is_empty() { "nothing" } else { &forgotten })
    }
}

/// What an exception does that nothing handles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Exceptions {
    /// The search ends with an error.
    #[default]
    Report,
    /// As `Report`, but `Tasking_Error` ends its task.
    ReportChecks,
    /// It ends its task, as the language says.
    Follow,
    /// It stops the net, which nothing else does: to ask for a deadlock is to ask for such an exception.
    Watch,
}

pub struct Translated {
    pub net: Net,
    pub variant: Variant,
    /// Whether a value that is not modelled, or is forgotten, decides anything.
    pub has_doubts: bool,
    /// Whether the variant has forgotten all that it was to, so that it differs from one that forgets less.
    pub has_forgotten: bool,
    /// False if the net may lack some runs after all.
    pub has_every_run: bool,
    pub may_fail: bool,
    /// Whether some loop may never end.
    pub may_run_on: bool,
    /// The checks that may fail or not, and the reads of no value that decide nothing.
    pub warnings: Vec<Diagnostic>,
}

impl Graph {
    pub fn net(&self, sight: Sight, variant: Variant, sources: &Sources, budget: &Budget) -> Result<Translated> {
        let copies = sight.observed.iter().filter_map(|name| self.labels.get(name)).flatten();
        let observed = sight.observed.iter().map(String::as_str).chain(copies.map(|copy| &*self.nodes[copy.0].name));
        let (mut graph, observed) = (self.clone(), observed.collect());
        graph.observe(&observed);
        let taint = graph.taint(&FxHashSet::default());
        let chosen = Taint::spread(&graph, |operation| matches!(operation, Operation::Choose(..)).then(|| "".into()));
        let is_wanted = |id: Var, taint: &Taint| {
            let Some(variable) = self.variables.get(id.0 as usize) else { return false };
            let is_shown = variable.is_nameable && !variant.hides_variables && chosen.is_modelled(id);
            taint.is_modelled(id) && (is_shown || variable.is_placed && observed.contains(&*variable.name))
        };
        slice::slice(&mut graph, |id| is_wanted(id, &taint), |id| taint.is_modelled(id));
        budget.proceed()?;
        let free = if variant.forgets_counts { graph.unguarded(&observed) } else { Vec::new() };
        let is_count = |id: &Var| graph.variable(*id).kind == VariableKind::Sum;
        let mut counts: FxHashSet<_> = free.iter().copied().filter(is_count).collect();
        let data = if variant.forgets_data { graph.changing(free) } else { FxHashSet::default() };
        let has_counts = !counts.is_empty();
        counts.extend(&data);
        let turns = if variant.forgets_turns { graph.idle_turns(&graph.taint(&counts)) } else { FxHashSet::default() };
        let has_forgotten = match (variant.forgets_turns, variant.forgets_counts) {
            _ if variant.forgets_data => !data.is_empty(),
            (false, false) => self.is_unordered,
            wanted => wanted == (!turns.is_empty(), has_counts),
        };
        let taint = graph.taint(&turns.union(&counts).copied().collect());
        slice::slice(&mut graph, |id| is_wanted(id, &taint), |id| taint.is_modelled(id));
        let settled = doubts::settle(&mut graph, &taint, variant.doubts);
        slice::slice(&mut graph, |id| is_wanted(id, &taint), |id| taint.is_modelled(id));
        let warnings = graph.warnings(&settled.doubtful, !counts.is_empty());
        let may_fail = graph.settle_failures(variant.exceptions, &settled.doubtful);
        // What only follows a failure goes now.
        tighten::tighten(&mut graph, budget)?;
        let is_kept = slice::slice(&mut graph, |id| is_wanted(id, &taint), |id| taint.is_modelled(id));
        graph.variables.iter_mut().zip(is_kept).for_each(|(variable, is_kept)| variable.is_placed &= is_kept);
        slice::shorten_messages(&mut graph);
        doubts::spell_out_choices(&mut graph);
        sharing::mark_races(&mut graph);
        let may_run_on = graph.edges.iter().any(|edge| graph.repeats.contains(&edge.from));
        fuse::fuse(&mut graph, sight.allows_fusion, budget)?;
        graph.drop_unreachable();
        let steps = if sight.allows_fusion { steps::joined(&graph, &observed) } else { steps::separate(&graph) };
        let net = emit::net(&graph, &steps, sight.observed, variant, sources, budget)?;
        Ok(Translated {
            net: Net { is_faultless: graph.is_faultless(variant.exceptions), ..net },
            variant,
            has_doubts: settled.has_doubts,
            has_forgotten,
            has_every_run: !(self.is_unordered && settled.has_doubtful_guards),
            may_fail,
            may_run_on,
            warnings,
        })
    }

    fn is_faultless(&self, exceptions: Exceptions) -> bool {
        let is_watched = |failure: &Failure| exceptions == Exceptions::Watch && failure.kind.is_exception();
        let mut terms = self.edges.iter().flat_map(|edge| &edge.operations).flat_map(Operation::terms);
        self.failures().all(is_watched) && !terms.any(|term| term.applies(Operator::Fits))
    }

    fn taint(&self, forgotten: &FxHashSet<Var>) -> Taint {
        Taint::spread(self, |operation| match operation {
            Operation::Choose(variable, ..) => {
                let (low, high) = self.variable(*variable).range.interval();
                (high - low >= MOST_CHOICES).then(|| format!("a choice among more than {MOST_CHOICES} values").into())
            }
            _ => operation.target().filter(|target| forgotten.contains(target)).map(|_| "a count".into()),
        })
    }

    /// The counters that only their own loops read for anything that is modelled: once to step on, and twice to test.
    fn idle_turns(&self, taint: &Taint) -> FxHashSet<Var> {
        let mut reads = FxHashMap::default();
        let operations = self.edges.iter().flat_map(|edge| &edge.operations);
        for operation in
            operations.filter(|operation| operation.target().is_none_or(|target| taint.is_modelled(target)))
        {
            operation.each_read(|variable| *reads.entry(variable).or_insert(0) += 1);
        }
        reads.retain(|variable, reads| *reads == 3 && self.variable(*variable).kind == VariableKind::Turns);
        reads.into_keys().collect()
    }

    /// Those that the program declares and keeps changing. One that is set once, as a task's number is, costs few states
    /// and often says whom to call.
    fn changing(&self, variables: Vec<Var>) -> FxHashSet<Var> {
        let (races, mut assigned, mut changing) = (sharing::races(self), FxHashSet::default(), FxHashSet::default());
        for operation in self.edges.iter().flat_map(|edge| &edge.operations) {
            if let Operation::Assign(target, _) = operation {
                let mut is_changing = races[target.0 as usize] || !assigned.insert(*target);
                operation.each_read(|source| is_changing |= source == *target);
                changing.extend(is_changing.then_some(*target));
            }
        }
        let is_declared =
            |id: &Var| matches!(self.variable(*id).kind, VariableKind::Unprotected | VariableKind::Protected);
        variables.into_iter().filter(|id| is_declared(id) && changing.contains(id)).collect()
    }

    /// The variables on which no guard, nothing that is observed, and no read of what may have no value depends.
    fn unguarded(&self, observed: &FxHashSet<&str>) -> Vec<Var> {
        let is_needed = |id: &Var| {
            let variable = self.variable(*id);
            variable.kind == VariableKind::Decision || observed.contains(&*variable.name)
        };
        let mut pending = self.variable_ids().filter(is_needed).map(Holder::Variable).collect_vec();
        for operation in self.edges.iter().filter(|edge| edge.reach != Reach::Local).flat_map(|edge| &edge.operations) {
            if let Operation::Require(_) = operation {
                operation.each_read(|variable| pending.push(Holder::Variable(variable)));
            }
        }
        for operation in self.edges.iter().flat_map(|edge| &edge.operations) {
            if let Operation::Defined(variable) = *operation {
                pending.push(Holder::Variable(variable));
            }
        }
        let sources =
            self.flows().into_iter().flat_map(|(from, all)| all.into_iter().map(move |to| (to, from))).into_group_map();
        let mut needed = FxHashSet::default();
        while let Some(holder) = pending.pop() {
            if needed.insert(holder) {
                pending.extend(sources.get(&holder).into_iter().flatten());
            }
        }
        let targets = self.edges.iter().flat_map(|edge| &edge.operations).filter_map(Operation::target);
        targets.filter(|&id| !needed.contains(&Holder::Variable(id))).collect()
    }

    fn warnings(&self, doubtful: &[Rc<Failure>], has_forgotten: bool) -> Vec<Diagnostic> {
        let cause = if has_forgotten { "is not modelled, or is only with `--no-reduce`" } else { "is not modelled" };
        let checked: FxHashSet<_> = self.edges.iter().map(|edge| edge.from).collect();
        let reads = self.undefined_reads.iter().filter(|(node, _)| !checked.contains(node));
        let reads = reads.map(|(_, read)| read.clone().note("nothing that the tasks do depends on it"));
        let checks = doubtful.iter().filter_map(|failure| {
            let FailureKind::Unhandled { exception, .. } = &failure.kind else { return None };
            let warning = Diagnostic::warning(format!("`{exception}` may be raised here, and nothing handles it"));
            Some(
                warning
                    .at(failure.site.span)
                    .note(format!("that depends on a value which {cause}; the verdict is the same either way")),
            )
        });
        reads.chain(checks).unique_by(|warning| warning.span).collect()
    }

    /// Stops each thread at each failure that is not to be followed, and says whether any is left.
    fn settle_failures(&mut self, exceptions: Exceptions, doubtful: &[Rc<Failure>]) -> bool {
        let (doubtful, mut is_left): (FxHashSet<_>, _) =
            (doubtful.iter().map(|failure| failure.site.span).collect(), false);
        // The callers of a task that a doubtful exception has ended get `Tasking_Error`, which is no further fault.
        let (is_after_doubt, mut sequels) = (Var(self.variables.len() as u32), Vec::new());
        let has_sequels = exceptions == Exceptions::Report
            && self.failures().any(|it| it.kind.is_tasking_error())
            && self.failures().any(|it| doubtful.contains(&it.site.span));
        if has_sequels {
            let (name, span) = ("a doubtful exception".into(), self.nodes[0].site.span);
            let (kind, initial, range, sort) = (VariableKind::Machinery, Value::Bool(false), Values::Any, Sort::Any);
            self.variables.push(Variable {
                name,
                span,
                kind,
                is_placed: true,
                is_nameable: false,
                initial,
                range,
                sort,
            });
        }
        for edge in &mut self.edges {
            let [Operation::Fail(failure)] = &edge.operations[..] else { continue };
            let FailureKind::Unhandled { exception, is_in_rendezvous } = &failure.kind else {
                edge.notes.push((failure.site, format!("fails: {}", failure.message).into()));
                (edge.reach, is_left) = (Reach::Shared, true);
                continue;
            };
            let cause = failure.message.strip_prefix(&format!("{exception} is raised: ")).unwrap_or(&failure.message);
            let how =
                if *is_in_rendezvous { " in a rendezvous, and does not handle it" } else { ", which nothing handles" };
            edge.notes.push((failure.site, format!("raises {exception}{how}: {cause}").into()));
            let is_followed = match exceptions {
                Exceptions::Report => doubtful.contains(&failure.site.span),
                Exceptions::ReportChecks => doubtful.contains(&failure.site.span) || failure.kind.is_tasking_error(),
                Exceptions::Follow => true,
                Exceptions::Watch => false,
            };
            if has_sequels && !is_followed && failure.kind.is_tasking_error() {
                let operations = vec![Operation::Require(Term::Var(is_after_doubt))];
                sequels.push(Edge { operations, reach: Reach::Shared, ..edge.clone() });
                edge.operations.insert(0, Operation::Require(term::not(Term::Var(is_after_doubt))));
            }
            match is_followed {
                true if has_sequels => {
                    (edge.operations, edge.reach) =
                        (vec![Operation::Assign(is_after_doubt, term::TRUE)], Reach::Shared);
                }
                true => edge.operations.clear(),
                false => (edge.to, edge.reach, is_left) = (edge.from, Reach::Shared, true),
            }
        }
        self.edges.extend(sequels);
        self.drop_unreachable();
        is_left
    }
}
