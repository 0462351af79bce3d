//! Finds the variables that several threads use, and the steps that race on them.

use super::{Field, Graph, Operation, Reach, ThreadId, Variable, VariableKind};
use crate::net::model::Var;

/// The threads that use a variable in some way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Users {
    #[default]
    None,
    One(ThreadId),
    Several,
}

impl Users {
    fn add(&mut self, thread: ThreadId) {
        *self = if [Users::None, Users::One(thread)].contains(self) { Users::One(thread) } else { Users::Several };
    }
}

#[derive(Clone, Copy, Default)]
struct Usage {
    at_all: Users,
    after_initialising: Users,
    is_assigned: bool,
}

fn usage(graph: &Graph) -> Vec<Usage> {
    let mut usage = vec![Usage::default(); graph.variables.len()];
    for edge in &graph.edges {
        let thread = graph.nodes[edge.from.0].thread;
        let mut note = |variable: Var, initialises: bool, assigns: bool| {
            let usage = &mut usage[variable.0 as usize];
            usage.at_all.add(thread);
            if !initialises {
                usage.after_initialising.add(thread);
            }
            usage.is_assigned |= assigns;
        };
        for operation in &edge.operations {
            operation.each_read(|variable| note(variable, false, false));
            match operation {
                Operation::Initialise(variable, _) | Operation::Choose(variable, ..) => note(*variable, true, false),
                Operation::Assign(variable, _) => note(*variable, false, true),
                Operation::Take(_, fields) => {
                    fields.iter().filter_map(Field::target).for_each(|it| note(it, true, false))
                }
                _ => {}
            }
        }
    }
    usage
}

/// For each variable, the thread that uses it, if only one does.
pub fn only_users(graph: &Graph) -> impl Iterator<Item = Option<ThreadId>> + use<> {
    usage(graph).into_iter().map(|usage| if let Users::One(thread) = usage.at_all { Some(thread) } else { None })
}

/// Gives a place to each variable that several threads use. A property may name those that the program declares.
pub fn place(graph: &mut Graph) {
    for (usage, variable) in usage(graph).into_iter().zip(&mut graph.variables) {
        if usage.at_all == Users::Several {
            variable.is_placed = true;
            variable.is_nameable |= variable.kind == VariableKind::Unprotected;
        }
    }
}

/// For each variable, whether it is unprotected, and one thread may use it while another changes it.
pub fn races(graph: &Graph) -> Vec<bool> {
    let races = |(Usage { is_assigned, after_initialising, .. }, variable): (Usage, &Variable)| {
        is_assigned && after_initialising == Users::Several && variable.kind == VariableKind::Unprotected
    };
    usage(graph).into_iter().zip(&graph.variables).map(races).collect()
}

/// Each read or write of an unprotected variable has an edge to itself, so that others can step between any two.
pub fn mark_races(graph: &mut Graph) {
    let (racing, variables) = (races(graph), &graph.variables);
    let races = |Var(index): Var| racing[index as usize];
    for edge in graph.edges.iter_mut().filter(|edge| !matches!(edge.reach, Reach::Visible(_))) {
        let mut access = edge.operations.iter().find_map(|operation| match operation {
            Operation::Assign(target, _) if races(*target) => Some(("writes", *target)),
            _ => None,
        });
        for operation in edge.operations.iter().filter(|operation| matches!(operation, Operation::Assign(..))) {
            operation.each_read(|source| access = access.or(races(source).then_some(("reads", source))));
        }
        if let Some((verb, variable)) = access {
            let whole = variables[variable.0 as usize].name.split('[').next().unwrap_or_default();
            edge.reach = Reach::Shared;
            edge.notes.push((edge.site, format!("{verb} {whole}").into()));
        }
    }
}
