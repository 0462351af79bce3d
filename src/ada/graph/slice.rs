//! Takes out what no question can tell: each variable that decides nothing, and each compound that only works on those.
//!
//! Most of a program's data is only passed about and printed. Without it, far fewer states differ.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{CompoundId, Edge, FailureKind, Field, Graph, Holder, Operation, Reach, term};
use crate::net::model::Var;

/// Something that may matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Holder(Holder),
    /// Which way a compound goes. `None` is what lies outside them all.
    Control(Option<CompoundId>),
}

const ALWAYS: Item = Item::Control(None);

impl From<Var> for Item {
    fn from(variable: Var) -> Item {
        Item::Holder(Holder::Variable(variable))
    }
}

/// For each item, those that matter if it does.
#[derive(Default)]
struct Needs(FxHashMap<Item, Vec<Item>>);

impl Needs {
    fn add(&mut self, item: impl Into<Item>, needed: impl Into<Item>) {
        self.0.entry(item.into()).or_default().push(needed.into());
    }

    fn add_edge(&mut self, graph: &Graph, edge: &Edge) {
        let own = graph.nodes[edge.from.0].compound;
        let control = Item::Control(own);
        // Whether a jump is taken matters if anything does in the compound that it stays within.
        let stays_within = |id: &CompoundId| graph.compounds[id.0].exit == edge.to || graph.encloses(*id, edge.to);
        let outermost = std::iter::successors(own, |id| graph.compounds[id.0].parent).find(stays_within);
        self.add(if edge.reach != Reach::Local || edge.is_pinned { ALWAYS } else { Item::Control(outermost) }, control);
        for operation in &edge.operations {
            match operation {
                Operation::Defined(_) => {}
                Operation::Fail(failure) if failure.kind == FailureKind::Undefined => {}
                Operation::Require(_) => operation.each_read(|variable| self.add(control, variable)),
                Operation::Initialise(target, _) | Operation::Assign(target, _) | Operation::Choose(target, ..) => {
                    self.add(*target, control);
                    operation.each_read(|variable| self.add(*target, variable));
                }
                Operation::Put(pool, terms) => {
                    self.add(ALWAYS, control);
                    if graph.pools[pool.0].holds_mail() {
                        self.add(ALWAYS, Item::Holder(Holder::Field(*pool, 0)));
                    }
                    for (at, term) in terms.iter().enumerate() {
                        term.each_variable(&mut |variable| self.add(Item::Holder(Holder::Field(*pool, at)), variable));
                    }
                }
                Operation::Take(pool, fields) => {
                    self.add(ALWAYS, control);
                    operation.each_read(|variable| self.add(ALWAYS, variable));
                    for (at, field) in fields.iter().enumerate().filter(|(_, field)| !matches!(field, Field::Any)) {
                        self.add(field.target().map_or(ALWAYS, Item::from), Item::Holder(Holder::Field(*pool, at)));
                    }
                }
                Operation::Fail(_) => {
                    self.add(ALWAYS, control);
                    operation.each_read(|variable| self.add(ALWAYS, variable));
                }
            }
        }
    }

    fn closure(&self) -> FxHashSet<Item> {
        let (mut found, mut pending) = (FxHashSet::from_iter([ALWAYS]), vec![ALWAYS]);
        while let Some(item) = pending.pop() {
            pending.extend(self.0.get(&item).into_iter().flatten().filter(|&&needed| found.insert(needed)));
        }
        found
    }
}

/// Keeps the variables that are wanted, and all that they and the program's synchronisation depend on. Gives whether
/// each variable is kept.
pub fn slice(graph: &mut Graph, is_wanted: impl Fn(Var) -> bool, is_modelled: impl Fn(Var) -> bool) -> Vec<bool> {
    let mut needs = Needs::default();
    graph.variable_ids().filter(|&variable| is_wanted(variable)).for_each(|variable| needs.add(ALWAYS, variable));
    for (id, compound) in (0..).map(CompoundId).zip(&graph.compounds) {
        needs.add(Item::Control(Some(id)), Item::Control(compound.parent));
        if let Some(variable) = compound.guards.filter(|&variable| is_modelled(variable)) {
            needs.add(variable, Item::Control(Some(id)));
        }
    }
    graph.edges.iter().for_each(|edge| needs.add_edge(graph, edge));
    let matters = needs.closure();
    let mut skipped = FxHashSet::default();
    let Graph { edges, nodes, compounds, .. } = graph;
    edges.retain_mut(|edge| {
        if let Some(id) = nodes[edge.from.0].compound.filter(|&id| !matters.contains(&Item::Control(Some(id)))) {
            (edge.to, edge.operations, edge.notes) = (compounds[id.0].exit, Vec::new(), Vec::new());
            return compounds[id.0].entry == edge.from && skipped.insert(id);
        }
        edge.operations.retain(|operation| operation.target().is_none_or(|target| matters.contains(&target.into())));
        for operation in &mut edge.operations {
            match operation {
                Operation::Put(pool, terms) => {
                    let is_idle = |at: &usize| !matters.contains(&Item::Holder(Holder::Field(*pool, *at)));
                    (0..terms.len()).filter(is_idle).for_each(|at| terms[at] = term::BLANK);
                }
                Operation::Take(_, fields) => {
                    let is_idle = |field: &&mut Field| field.target().is_some_and(|it| !matters.contains(&it.into()));
                    fields.iter_mut().filter(is_idle).for_each(|field| *field = Field::Any);
                }
                _ => {}
            }
        }
        true
    });
    graph.drop_unreachable();
    graph.variable_ids().map(|variable| matters.contains(&variable.into())).collect()
}

/// Takes out each field of a pool's messages that nobody looks at, but for the task's name.
pub fn shorten_messages(graph: &mut Graph) {
    let mut used = FxHashSet::default();
    for operation in graph.edges.iter().flat_map(|edge| &edge.operations) {
        if let Operation::Take(pool, fields) = operation {
            used.extend(fields.iter().positions(|field| !matches!(field, Field::Any)).map(|at| (*pool, at)));
        }
    }
    for operation in graph.edges.iter_mut().flat_map(|edge| &mut edge.operations) {
        let Some(pool) = operation.pool() else { continue };
        let mut are_used = (0..).map(|at| at == 0 || used.contains(&(pool, at)));
        match operation {
            Operation::Put(_, terms) => terms.retain(|_| are_used.next() == Some(true)),
            Operation::Take(_, fields) => fields.retain(|_| are_used.next() == Some(true)),
            _ => {}
        }
    }
}
