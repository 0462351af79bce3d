//! A program as threads of guarded steps over variables and pools of messages.
//!
//! [`Graph::finish`] bounds the variables, which removes most checks. For each question, [`Graph::net`] then takes out what
//! the question cannot tell, settles what is not modelled, fuses the steps and writes them as a net.

pub mod bounds;
mod callers;
mod doubts;
mod emit;
mod fuse;
mod liveness;
mod observe;
mod sharing;
mod slice;
mod split;
mod steps;
pub mod term;
mod tighten;
mod variant;

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use self::bounds::Values;
pub use self::doubts::Doubts;
use self::term::Term;
pub use self::variant::{Exceptions, Translated, Variant};
use crate::host::Budget;
use crate::net::model::{Name, Sort, Value, Var};
use crate::source::{Diagnostic, Result, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ThreadId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PoolId(pub usize);

/// A compound has a lower number than those inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct CompoundId(pub usize);

#[derive(Clone, Copy, Debug)]
pub struct Site {
    pub span: Span,
    pub line: usize,
}

#[derive(Clone, Default)]
pub struct Graph {
    /// The first is the environment task, which runs the main procedure.
    pub threads: Vec<Thread>,
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub variables: Vec<Variable>,
    pub pools: Vec<Pool>,
    pub compounds: Vec<Compound>,
    /// Every event that the program's text has, whether or not it can happen.
    pub events: Vec<Name>,
    /// The labels that a thread has several copies of, each with the nodes of those.
    pub labels: FxHashMap<String, Vec<NodeId>>,
    /// The nodes from which a loop, a `goto` or a `requeue` may go round for ever.
    pub repeats: FxHashSet<NodeId>,
    /// Whether some entry has been left without the order of its queue.
    pub is_unordered: bool,
    /// The reads of a variable that is sure to have no value.
    pub undefined_reads: Vec<(NodeId, Diagnostic)>,
}

#[derive(Clone)]
pub struct Thread {
    pub name: Name,
    pub start: NodeId,
    /// Whether it is a task, and not the thread of a protected object or of a call that triggers an abort.
    pub is_task: bool,
    /// The variable and the value that start it, if an activation does.
    pub activation: Option<(Var, Term)>,
}

/// A point in one thread's code.
#[derive(Clone)]
pub struct Node {
    pub thread: ThreadId,
    pub site: Site,
    pub role: Role,
    /// The innermost that it is in.
    pub compound: Option<CompoundId>,
    /// What the thread waits for, if it can be blocked here.
    pub waiting: Option<Waiting>,
    /// The name of its place, given by [`Graph::finish`].
    pub name: Name,
}

#[derive(Clone)]
pub struct Waiting {
    /// "waits to accept ping"
    pub doing: Name,
    /// Whether it is wrong to wait here for ever, as it is not for a task that is ready to terminate.
    pub is_blocked: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// Where the environment task is when the whole program has ended.
    End,
    /// Where a task is before it is activated and after it has terminated, and a protected object between actions.
    Idle,
    Label(String),
    Statement,
    /// Between two parts of one statement.
    Inner,
}

/// A branch, a loop or a call: code that is entered at one node and, but for jumps, left for one.
#[derive(Clone)]
pub struct Compound {
    pub parent: Option<CompoundId>,
    /// The last of those inside it, or else itself.
    pub last: CompoundId,
    pub entry: NodeId,
    /// It is not inside.
    pub exit: NodeId,
    /// The variable that it checks to have a value. The check matters only if the variable does.
    pub guards: Option<Var>,
}

/// One atomic step.
#[derive(Clone)]
pub struct Edge {
    pub from: NodeId,
    pub to: NodeId,
    pub operations: Vec<Operation>,
    pub reach: Reach,
    /// Whether it matters even if it does nothing: it raises an exception, or closes a loop that may never end.
    pub is_pinned: bool,
    pub site: Site,
    /// What a counterexample says of it.
    pub notes: Vec<(Site, Name)>,
    /// The protected object whose lock it takes, if that is not its own thread's. Fairness is then owed to the object,
    /// as the language has no queue for a lock.
    pub lock_of: Option<Name>,
}

impl Edge {
    pub fn new(from: NodeId, to: NodeId, site: Site) -> Edge {
        let (operations, notes) = (Vec::new(), Vec::new());
        Edge { from, to, operations, reach: Reach::Local, is_pinned: false, site, notes, lock_of: None }
    }
}

/// Who can tell when a step happens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Nobody: it can be moved before any step of another thread, which at most it enables. Where all of a node's
    /// edges are local, one of them is always enabled.
    Local,
    /// Other threads, or the property.
    Shared,
    /// The observer, as this event.
    Visible(Name),
}

#[derive(Clone)]
pub enum Operation {
    /// Blocks the step unless the term is true.
    Require(Term),
    /// Blocks the step unless the variable has a value.
    Defined(Var),
    /// Gives a variable its first value, before any other thread can name it.
    Initialise(Var, Term),
    Assign(Var, Term),
    /// Assigns any integer between two bounds. It has an edge to itself.
    Choose(Var, Term, Term),
    Put(PoolId, Vec<Term>),
    /// Blocks the step unless a message matches.
    Take(PoolId, Vec<Field>),
    /// It has an edge to itself.
    Fail(Rc<Failure>),
}

#[derive(Clone)]
pub enum Field {
    Is(Term),
    Into(Var),
    Any,
}

#[derive(Clone)]
pub struct Failure {
    pub kind: FailureKind,
    /// For a doubt, the value that is not modelled.
    pub message: String,
    pub site: Site,
    /// A value that is out of range, and the range's bounds.
    pub detail: Option<[Term; 3]>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// An exception that ends a task. Only after this kind can a run go on.
    Unhandled {
        exception: Name,
        /// It is then raised in both tasks, and the other may handle it.
        is_in_rendezvous: bool,
    },
    /// What the language calls erroneous, or a bounded error.
    Erroneous,
    /// A read of a variable that has no value.
    Undefined,
    Unsupported,
    Doubt,
}

impl FailureKind {
    pub fn is_tasking_error(&self) -> bool {
        matches!(self, FailureKind::Unhandled { exception, .. } if &**exception == "Tasking_Error")
    }

    /// Whether it is the program's fault.
    fn is_exception(&self) -> bool {
        !matches!(self, FailureKind::Doubt | FailureKind::Unsupported)
    }
}

impl Field {
    fn target(&self) -> Option<Var> {
        if let Field::Into(variable) = self { Some(*variable) } else { None }
    }
}

impl Operation {
    fn terms(&self) -> impl Iterator<Item = &Term> {
        let (pair, list, fields): ([Option<&Term>; 2], &[Term], &[Field]) = match self {
            Operation::Require(term) | Operation::Initialise(_, term) | Operation::Assign(_, term) => {
                ([Some(term), None], &[], &[])
            }
            Operation::Choose(_, low, high) => ([Some(low), Some(high)], &[], &[]),
            Operation::Put(_, terms) => ([None; 2], terms, &[]),
            Operation::Take(_, fields) => ([None; 2], &[], fields),
            Operation::Fail(failure) => ([None; 2], failure.detail.as_ref().map_or(&[], |detail| detail), &[]),
            Operation::Defined(_) => ([None; 2], &[], &[]),
        };
        let wanted = fields.iter().filter_map(|field| if let Field::Is(term) = field { Some(term) } else { None });
        pair.into_iter().flatten().chain(list).chain(wanted)
    }

    pub fn map_terms(&self, mut change: impl FnMut(&Term) -> Term) -> Operation {
        match self {
            Operation::Require(term) => Operation::Require(change(term)),
            Operation::Initialise(target, term) => Operation::Initialise(*target, change(term)),
            Operation::Assign(target, term) => Operation::Assign(*target, change(term)),
            Operation::Choose(target, low, high) => Operation::Choose(*target, change(low), change(high)),
            Operation::Put(pool, terms) => Operation::Put(*pool, terms.iter().map(change).collect()),
            Operation::Take(pool, fields) => {
                let field =
                    |field: &Field| if let Field::Is(term) = field { Field::Is(change(term)) } else { field.clone() };
                Operation::Take(*pool, fields.iter().map(field).collect())
            }
            Operation::Fail(failure) if let Some(detail) = &failure.detail => Operation::Fail(
                Failure { detail: Some(detail.each_ref().map(change)), ..Failure::clone(failure) }.into(),
            ),
            Operation::Defined(_) | Operation::Fail(_) => self.clone(),
        }
    }

    pub fn each_read(&self, mut visit: impl FnMut(Var)) {
        if let Operation::Defined(variable) = self {
            visit(*variable);
        }
        self.terms().for_each(|term| term.each_variable(&mut visit));
    }

    /// The variable that it assigns to.
    pub fn target(&self) -> Option<Var> {
        match self {
            Operation::Initialise(variable, _) | Operation::Assign(variable, _) | Operation::Choose(variable, ..) => {
                Some(*variable)
            }
            _ => None,
        }
    }

    pub fn pool(&self) -> Option<PoolId> {
        match self {
            Operation::Put(pool, _) | Operation::Take(pool, _) => Some(*pool),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub struct Variable {
    pub name: Name,
    pub span: Span,
    pub kind: VariableKind,
    /// Whether it has a place of its own. Otherwise it travels in the token of the one thread that uses it.
    pub is_placed: bool,
    /// Whether a property may name it.
    pub is_nameable: bool,
    pub initial: Value,
    /// It has no value outside these.
    pub range: Values,
    pub sort: Sort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableKind {
    /// Holds a value that does not change while another thread can see it, as do the next three.
    Temporary,
    /// Holds whether an alternative or an entry is open.
    Decision,
    /// Counts the turns of a `for` loop.
    Turns,
    /// Holds a count that goes up or down by a little, any number of times, and may overflow in the end.
    Sum,
    /// Declared by the program, outside any protected object.
    Unprotected,
    Protected,
    /// Part of the tasking machinery: whoever uses it says which steps are shared.
    Machinery,
}

/// Something that holds values.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Holder {
    Variable(Var),
    Field(PoolId, usize),
}

/// A multiset of messages, each of which starts with the name of a task.
#[derive(Clone)]
pub struct Pool {
    pub name: String,
    pub purpose: Purpose,
}

#[derive(Clone)]
pub enum Purpose {
    Calls,
    /// `held_by` is the lock that a caller also waits for, if there is one.
    Replies {
        held_by: Option<Var>,
    },
    /// It holds the tasks that are inside an operation, which a property may ask about by any of these names.
    Inside(Vec<String>),
    Other,
}

impl Pool {
    /// Whether it is for calls or replies.
    fn holds_mail(&self) -> bool {
        matches!(self.purpose, Purpose::Calls | Purpose::Replies { .. })
    }

    pub fn regions(&self) -> &[String] {
        match &self.purpose {
            Purpose::Inside(names) => names,
            _ => &[],
        }
    }
}

impl Graph {
    pub fn variable(&self, variable: Var) -> &Variable {
        &self.variables[variable.0 as usize]
    }

    fn variable_ids(&self) -> impl Iterator<Item = Var> + use<> {
        (0..self.variables.len() as u32).map(Var)
    }

    /// Completes a graph once all its threads are there.
    pub fn finish(mut self, budget: &Budget) -> Result<Graph> {
        self.settle_names(budget)?;
        tighten::tighten(&mut self, budget)?;
        // That has made some indices constants, and the parts have bounds of their own.
        if split::split(&mut self, budget)? {
            tighten::tighten(&mut self, budget)?;
        }
        for edge in &self.edges {
            if let [Operation::Fail(failure)] = &edge.operations[..]
                && failure.kind == FailureKind::Undefined
            {
                self.undefined_reads.push((edge.from, Diagnostic::warning(&failure.message).at(failure.site.span)));
            }
        }
        let is_certain = |edge: &&Edge| edge.operations.is_empty();
        let certain: FxHashSet<_> = self.edges.iter().filter(is_certain).map(|edge| edge.to).collect();
        self.undefined_reads.retain(|(node, _)| certain.contains(node));
        Ok(self)
    }

    /// Lists its events, and names its places.
    pub fn settle_names(&mut self, budget: &Budget) -> Result<()> {
        self.drop_unreachable();
        let events = self
            .edges
            .iter()
            .filter_map(|edge| if let Reach::Visible(event) = &edge.reach { Some(event) } else { None });
        self.events = events.unique().cloned().collect();
        sharing::place(self);
        self.name_places(budget)
    }

    /// The positions of the edges that leave each node.
    fn edges_by_node(&self) -> Vec<Vec<usize>> {
        let mut leaving = vec![Vec::new(); self.nodes.len()];
        self.edges.iter().enumerate().for_each(|(at, edge)| leaving[edge.from.0].push(at));
        leaving
    }

    fn encloses(&self, compound: CompoundId, node: NodeId) -> bool {
        self.nodes[node.0].compound.is_some_and(|inner| (compound..=self.compounds[compound.0].last).contains(&inner))
    }

    fn drop_unreachable(&mut self) {
        let (leaving, mut is_reached) = (self.edges_by_node(), vec![false; self.nodes.len()]);
        let mut pending: Vec<_> = self.threads.iter().map(|thread| thread.start).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node.0], true) {
                pending.extend(leaving[node.0].iter().map(|&at| self.edges[at].to));
            }
        }
        self.edges.retain(|edge| is_reached[edge.from.0]);
    }

    /// Where the values of each holder go.
    fn flows(&self) -> FxHashMap<Holder, Vec<Holder>> {
        let mut flows: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut add = |from, to| flows.entry(from).or_default().push(to);
        for operation in self.edges.iter().flat_map(|edge| &edge.operations) {
            match operation {
                Operation::Put(pool, terms) => terms.iter().enumerate().for_each(|(at, term)| {
                    term.each_variable(&mut |source| add(Holder::Variable(source), Holder::Field(*pool, at)));
                }),
                Operation::Take(pool, fields) => fields.iter().enumerate().for_each(|(at, field)| {
                    field
                        .target()
                        .into_iter()
                        .for_each(|target| add(Holder::Field(*pool, at), Holder::Variable(target)));
                }),
                _ if let Some(target) = operation.target() => {
                    operation.each_read(|source| add(Holder::Variable(source), Holder::Variable(target)));
                }
                _ => {}
            }
        }
        flows
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        let operations = self.edges.iter().flat_map(|edge| &edge.operations);
        operations
            .filter_map(|operation| if let Operation::Fail(failure) = operation { Some(&**failure) } else { None })
    }

    /// What is not supported, if the environment task meets it before it has waited or chosen.
    pub fn first_refusal(&self) -> Option<&Failure> {
        let (leaving, mut at) = (self.edges_by_node(), self.threads[0].start);
        for _ in 0..self.edges.len() {
            let &[only] = &leaving[at.0][..] else { break };
            match &self.edges[only] {
                Edge { operations, .. } if let [Operation::Fail(failure)] = &operations[..] => {
                    return Some(&**failure).filter(|failure| failure.kind == FailureKind::Unsupported);
                }
                Edge { reach: Reach::Local, to, .. } => at = *to,
                _ => break,
            }
        }
        None
    }

    /// Names come before any reduction, so that they mean the same at every level. The program's own go first.
    fn name_places(&mut self, budget: &Budget) -> Result<()> {
        let mut names = UniqueNames::default();
        for variable in self.variables.iter_mut().filter(|it| it.is_placed).sorted_by_key(|it| !it.is_nameable) {
            variable.name = names.claim(&variable.name).into();
        }
        self.pools.iter_mut().for_each(|pool| pool.name = names.claim(&pool.name));
        let mut is_used = vec![false; self.nodes.len()];
        self.edges.iter().for_each(|edge| is_used[edge.to.0] = true);
        for (id, node) in (0..).map(NodeId).zip(&self.nodes).filter(|(id, _)| is_used[id.0]) {
            if let Role::Label(label) = &node.role {
                self.labels.entry(format!("{}.{label}", self.threads[node.thread.0].name)).or_default().push(id);
            }
        }
        self.labels.retain(|_, copies| copies.len() > 1);
        self.labels.keys().for_each(|label| drop(names.claim(label)));
        let nodes = self.nodes.iter_mut().zip(is_used).filter(|(node, is_used)| *is_used || node.role <= Role::Idle);
        for node in nodes.map(|(node, _)| node).sorted_by(|a, b| a.role.cmp(&b.role)) {
            budget.proceed()?;
            let thread = &self.threads[node.thread.0].name;
            let wanted = match &node.role {
                Role::End => "end".to_owned(),
                Role::Idle => format!("{thread}.idle"),
                Role::Label(label) => format!("{thread}.{label}"),
                Role::Statement | Role::Inner => format!("{thread}.line{}", node.site.line),
            };
            node.name = names.claim(&wanted).into();
        }
        Ok(())
    }
}

/// Tells equal names apart by a suffix: `a`, `a_2`, `a_3`.
#[derive(Default)]
pub struct UniqueNames(FxHashMap<String, usize>);

impl UniqueNames {
    pub fn is_taken(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn claim(&mut self, wanted: &str) -> String {
        let mut name = wanted.to_owned();
        while self.is_taken(&name) {
            let uses = self.0.entry(wanted.to_owned()).or_default();
            *uses += 1;
            name = format!("{wanted}_{uses}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}
