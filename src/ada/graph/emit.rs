//! Writes the graph as a net: a place for each node, placed variable and pool, and a transition for each step.

use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::callers::Callers;
use super::liveness::{self, Live};
use super::steps::{self, Step};
use super::term::{self, Term};
use super::{
    Edge, Exceptions, Failure, FailureKind, Field, Graph, NodeId, Operation, PoolId, Reach, Role, Site, ThreadId,
    Variant, observe,
};
use crate::host::Budget;
use crate::net::model::{
    Activity, Condition, Copies, Expr, Fault, Input, Label, Name, Net, Output, Pattern, Place, PlaceId, Region,
    Transition, Value, Var,
};
use crate::source::{Result, Sources};

pub fn net(
    graph: &Graph,
    steps: &[Step],
    observed: &[String],
    variant: Variant,
    sources: &Sources,
    budget: &Budget,
) -> Result<Net> {
    let live = liveness::at_nodes(graph, &|variable| !graph.variable(variable).is_placed, budget)?;
    let net = Net::new(&*graph.threads[0].name);
    let callers = variant.hides_variables.then(|| Callers::of(graph)).flatten();
    let mut emitter = Emitter { graph, variant, callers, sources, live, net, places: FxHashMap::default() };
    for variable in graph.variable_ids().filter(|&id| graph.variable(id).is_placed && graph.variable(id).is_nameable) {
        emitter.place(Holder::Variable(variable));
    }
    for thread in &graph.threads {
        emitter.place(Holder::Node(thread.start));
    }
    for step in steps.iter().sorted_by_key(|step| (graph.nodes[step.edge.from.0].thread.0, step.edge.from)) {
        let mut pending = vec![Vec::from_iter(emitter.callers.as_ref().and_then(|callers| callers.answered(step)))];
        while let Some(chosen) = pending.pop() {
            budget.proceed()?;
            match emitter.transition(step, &chosen) {
                Ok(transition) => emitter.net.transitions.push(transition),
                Err(Halt::Never) => {}
                Err(Halt::Choose(callers)) => {
                    pending.extend(callers.into_iter().rev().map(|it| [&chosen[..], &[it]].concat()))
                }
            }
        }
    }
    emitter.terminate();
    emitter.regions(observed);
    if variant.exceptions == Exceptions::Watch {
        emitter.watch();
    }
    Ok(emitter.net)
}

/// What a place stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Node(NodeId),
    Variable(Var),
    Pool(PoolId),
    /// A task's message in a pool, or that it has none.
    Mail(ThreadId, Option<PoolId>),
    /// It is marked until an exception that is watched for.
    Alive,
}

struct Emitter<'g> {
    graph: &'g Graph,
    variant: Variant,
    /// Known if each caller's messages have their own places.
    callers: Option<Callers>,
    sources: &'g Sources,
    live: Vec<Live>,
    net: Net,
    places: FxHashMap<Holder, PlaceId>,
}

/// Why a step is not one transition.
enum Halt {
    Never,
    /// It is one for each task that the next message may be from or for.
    Choose(Vec<ThreadId>),
}

/// A transition under construction, and the symbolic values that its operations have left in the variables.
struct Draft {
    transition: Transition,
    /// Their variables are the transition's.
    values: FxHashMap<Var, Term>,
    /// The placed variables that it uses, and the pattern for each one's token.
    borrowed: IndexMap<Var, Pattern>,
    written: FxHashSet<Var>,
    /// The pool of a reply that is yet to be handed straight to its receiver.
    handed_over: Option<PoolId>,
    reply: Option<(PoolId, Vec<Term>)>,
    /// The tasks that its further messages are about, the next last.
    chosen: Vec<ThreadId>,
    /// What each task that it has dealt with now has in a pool.
    mail: IndexMap<ThreadId, Option<(PoolId, Vec<Term>)>>,
}

impl Draft {
    fn fresh(&mut self, graph: &Graph, variable: Var) -> Var {
        self.transition.add_variable(graph.variable(variable).name.rsplit('.').next().unwrap_or_default())
    }

    fn evaluate(&mut self, graph: &Graph, term: &Term) -> Term {
        term.substitute(&mut |variable| {
            if !self.values.contains_key(&variable) {
                let token = self.fresh(graph, variable);
                self.borrowed.insert(variable, Pattern::Var(token));
                self.values.insert(variable, Term::Var(token));
            }
            self.values[&variable].clone()
        })
    }

    fn require(&mut self, condition: Term) -> Result<(), Halt> {
        match condition {
            Term::Value(Value::Bool(truth)) => return truth.then_some(()).ok_or(Halt::Never),
            condition => self.transition.conditions.push(Condition::test(condition.to_expr(), None)),
        }
        Ok(())
    }

    fn assign(&mut self, graph: &Graph, variable: Var, value: Term) {
        if graph.variable(variable).is_placed {
            self.borrowed.entry(variable).or_insert(Pattern::Any);
            self.written.insert(variable);
        }
        self.values.insert(variable, value);
    }
}

impl Emitter<'_> {
    fn place(&mut self, holder: Holder) -> PlaceId {
        if let Some(&known) = self.places.get(&holder) {
            return known;
        }
        let place = match holder {
            Holder::Node(node) => self.control_place(node),
            Holder::Pool(pool) => Place::new(&self.graph.pools[pool.0].name),
            Holder::Mail(caller, pool) => {
                let name = &self.graph.threads[caller.0].name;
                let place =
                    Place::new(format!("{name}.in[{}]", pool.map_or("", |pool| &self.graph.pools[pool.0].name)));
                let initial = Vec::from_iter(pool.is_none().then(|| Copies::one(Value::Dot)));
                Place { initial, thread: Some((self.graph.threads.len() + caller.0) as u32), ..place }
            }
            Holder::Variable(variable) => {
                let variable = self.graph.variable(variable);
                let (initial, sort) = (vec![Copies::one(variable.initial.clone())], variable.sort.clone());
                Place { initial, span: Some(variable.span), is_variable: true, sort, ..Place::new(&*variable.name) }
            }
            Holder::Alive => Place { initial: vec![Copies::one(Value::Dot)], ..Place::new("no exception") },
        };
        let id = self.net.add_place(place);
        self.places.insert(holder, id);
        id
    }

    fn control_place(&self, id: NodeId) -> Place {
        let node = &self.graph.nodes[id.0];
        let thread = &self.graph.threads[node.thread.0];
        let token = || match self.live[id.0].len() {
            0 => Copies::one(Value::Dot),
            fields => Copies::one(Value::list(vec![term::undefined(); fields])),
        };
        let doing = node.waiting.as_ref().map_or("is running", |waiting| &waiting.doing).to_owned();
        let is_shown = match self.variant.shows_only_blocked {
            true => thread.is_task && node.waiting.as_ref().is_some_and(|waiting| waiting.is_blocked),
            false => node.role > Role::Idle,
        };
        Place {
            initial: (thread.start == id).then(token).into_iter().collect(),
            span: Some(node.site.span),
            activity: is_shown.then(|| Activity { actor: thread.name.clone(), doing }),
            thread: Some(node.thread.0 as u32),
            ..Place::new(&*node.name)
        }
    }

    fn actor(&self, edge: &Edge) -> Name {
        self.graph.threads[self.graph.nodes[edge.from.0].thread.0].name.clone()
    }

    fn describe(&self, step: &Step) -> Transition {
        let edge = step.edge;
        let (name, label) = match &edge.reach {
            Reach::Visible(event) => (&**event, Label::Event(Expr::Value(Value::atom(event)))),
            Reach::Local | Reach::Shared => (&*self.graph.nodes[edge.from.0].name, Label::Silent),
        };
        let noted = step.edges().filter(|edge| !edge.notes.is_empty()).collect_vec();
        let site = noted.first().map_or(edge.site, |edge| edge.notes[0].0);
        let cite = |(at, note): &(Site, Name)| match at.line == site.line {
            true => note.to_string(),
            false => format!("{note} (line {})", at.line),
        };
        let mover = edge.lock_of.clone().unwrap_or_else(|| self.actor(edge));
        let mut clauses =
            noted.iter().map(|edge| format!("{} {}", self.actor(edge), edge.notes.iter().map(cite).join(", then ")));
        Transition {
            span: Some(site.span),
            note: Some(if noted.is_empty() { self.plain_note(edge) } else { clauses.join("; ") }),
            actors: [mover].into_iter().chain(step.receiver.map(|(_, receiver)| self.actor(receiver))).collect(),
            ..Transition::new(name, label)
        }
    }

    /// What to say of a step that neither calls nor accepts, nor touches a shared variable.
    fn plain_note(&self, edge: &Edge) -> String {
        let [from, to] = [edge.from, edge.to].map(|node| &self.graph.nodes[node.0]);
        let answered = steps::replies_sent(self.graph, edge).next().map(|pool| &self.graph.pools[pool.0].name);
        let doing = match (answered.and_then(|name| name.rsplit('.').nth(1)), &from.role, &to.role) {
            (Some(operation), ..) => format!("finishes {operation}"),
            (_, _, Role::End) => "ends".to_owned(),
            (_, _, Role::Idle) => "is free again".to_owned(),
            (_, Role::Idle, _) => format!("starts, and runs to line {}", to.site.line),
            _ => format!("runs on to line {}", to.site.line),
        };
        format!("{} {doing}", self.actor(edge))
    }

    /// The step's transition, with the callers that have been chosen for it.
    fn transition(&mut self, step: &Step, chosen: &[ThreadId]) -> Result<Transition, Halt> {
        let mut draft = Draft {
            transition: Transition::new("", Label::Silent),
            values: FxHashMap::default(),
            borrowed: IndexMap::new(),
            written: FxHashSet::default(),
            handed_over: step.receiver.map(|(pool, _)| pool),
            reply: None,
            chosen: chosen.iter().rev().copied().collect(),
            mail: IndexMap::new(),
        };
        step.edges().try_for_each(|edge| self.follow(&mut draft, edge))?;
        for (variable, token) in draft.borrowed {
            let place = self.place(Holder::Variable(variable));
            if draft.written.contains(&variable) {
                draft.transition.inputs.push(Input::take(place, token));
                draft.transition.outputs.push(Output::put(place, draft.values[&variable].to_expr()));
            } else {
                draft.transition.inputs.push(Input::read(place, token));
            }
        }
        for (caller, message) in draft.mail {
            let place = self.place(Holder::Mail(caller, message.as_ref().map(|(pool, _)| *pool)));
            let token = message.map_or(Expr::Value(Value::Dot), |(_, terms)| term::list(terms).to_expr());
            draft.transition.outputs.push(Output::put(place, token));
        }
        let Transition { variables, inputs, conditions, outputs, .. } = draft.transition;
        Ok(Transition { variables, inputs, conditions, outputs, ..self.describe(step) })
    }

    /// Moves a thread's token along an edge.
    fn follow(&mut self, draft: &mut Draft, edge: &Edge) -> Result<(), Halt> {
        let (graph, mut token) = (self.graph, Vec::new());
        for &variable in &self.live[edge.from.0] {
            let field = draft.fresh(graph, variable);
            draft.values.insert(variable, Term::Var(field));
            token.push(Pattern::Var(field));
        }
        let token = if token.is_empty() { Pattern::Value(Value::Dot) } else { Pattern::List(token) };
        draft.transition.inputs.push(Input::take(self.place(Holder::Node(edge.from)), token));
        for operation in
            liveness::needed(edge, &|variable| !graph.variable(variable).is_placed, &self.live[edge.to.0]).0
        {
            self.perform(draft, operation)?;
        }
        let fields = self.live[edge.to.0].iter().map(|variable| draft.values[variable].clone()).collect_vec();
        let token = if fields.is_empty() { Expr::Value(Value::Dot) } else { term::list(fields).to_expr() };
        draft.transition.outputs.push(Output::put(self.place(Holder::Node(edge.to)), token));
        Ok(())
    }

    /// Adds an operation to a transition.
    fn perform(&mut self, draft: &mut Draft, operation: &Operation) -> Result<(), Halt> {
        let graph = self.graph;
        match operation {
            Operation::Require(condition) => {
                let condition = draft.evaluate(graph, condition);
                draft.require(condition)?;
            }
            Operation::Defined(variable) => {
                let value = draft.evaluate(graph, &Term::Var(*variable));
                draft.require(term::unequal(value, Term::Value(term::undefined())))?;
            }
            Operation::Initialise(variable, value) | Operation::Assign(variable, value) => {
                let mut value = draft.evaluate(graph, value);
                // Naming the value, and substituting the name, keeps a long run of assignments from doubling in size.
                if !value.is_simple() {
                    let (name, span) = (draft.fresh(graph, *variable), graph.variable(*variable).span);
                    draft.transition.conditions.push(Condition::matching(
                        Pattern::Var(name),
                        value.to_expr(),
                        Some(span),
                    ));
                    value = Term::Var(name);
                }
                draft.assign(graph, *variable, value);
            }
            Operation::Choose(..) => unreachable!("each choice has been spelled out"),
            Operation::Put(pool, terms) if draft.handed_over.take_if(|direct| direct == pool).is_some() => {
                draft.reply = Some((*pool, terms.iter().map(|term| draft.evaluate(graph, term)).collect()));
            }
            Operation::Take(pool, fields)
                if let Some((_, reply)) = draft.reply.take_if(|(direct, _)| direct == pool) =>
            {
                for (field, value) in fields.iter().zip(reply) {
                    match field {
                        Field::Into(variable) => draft.assign(graph, *variable, value),
                        Field::Is(wanted) => {
                            let wanted = draft.evaluate(graph, wanted);
                            draft.require(term::equal(wanted, value))?;
                        }
                        Field::Any => {}
                    }
                }
            }
            Operation::Put(pool, terms) if self.is_mail(*pool) => {
                let caller = self.addressee(draft, *pool, &Field::Is(terms[0].clone()))?;
                let message = terms[1..].iter().map(|term| draft.evaluate(graph, term)).collect();
                match draft.mail.insert(caller, Some((*pool, message))) {
                    None => draft
                        .transition
                        .inputs
                        .push(Input::take(self.place(Holder::Mail(caller, None)), Pattern::Value(Value::Dot))),
                    Some(None) => {}
                    Some(Some(_)) => return Err(Halt::Never),
                }
            }
            Operation::Take(pool, fields) if self.is_mail(*pool) => {
                let caller = self.addressee(draft, *pool, &fields[0])?;
                if draft.mail.insert(caller, None).is_some() {
                    return Err(Halt::Never);
                }
                let message = Pattern::List(fields[1..].iter().map(|field| self.field(draft, field)).collect());
                draft.transition.inputs.push(Input::take(self.place(Holder::Mail(caller, Some(*pool))), message));
            }
            Operation::Put(pool, terms) => {
                let message = term::list(terms.iter().map(|term| draft.evaluate(graph, term)));
                draft.transition.outputs.push(Output::put(self.place(Holder::Pool(*pool)), message.to_expr()));
            }
            Operation::Take(pool, fields) => {
                let message = Pattern::List(fields.iter().map(|field| self.field(draft, field)).collect());
                draft.transition.inputs.push(Input::take(self.place(Holder::Pool(*pool)), message));
            }
            Operation::Fail(failure) => self.fail(draft, failure),
        }
        Ok(())
    }

    fn is_mail(&self, pool: PoolId) -> bool {
        self.callers.is_some() && self.graph.pools[pool.0].holds_mail()
    }

    /// Settles which task the first field of a message names.
    fn addressee(&self, draft: &mut Draft, pool: PoolId, field: &Field) -> Result<ThreadId, Halt> {
        let (graph, callers) = (self.graph, self.callers.as_ref().expect("the pool holds mail"));
        let wanted = if let Field::Is(wanted) = field { Some(draft.evaluate(graph, wanted)) } else { None };
        let known = wanted.as_ref().and_then(|wanted| callers.named(wanted));
        let caller =
            known.or_else(|| draft.chosen.pop()).ok_or_else(|| Halt::Choose(callers.in_pool(pool).collect()))?;
        let name = Term::atom(&graph.threads[caller.0].name);
        field.target().into_iter().for_each(|variable| draft.assign(graph, variable, name.clone()));
        draft.require(wanted.map_or(term::TRUE, |wanted| term::equal(wanted, name))).map(|()| caller)
    }

    fn fail(&mut self, draft: &mut Draft, Failure { kind, message, site, detail }: &Failure) {
        if self.variant.exceptions == Exceptions::Watch && kind.is_exception() {
            return draft.transition.inputs.push(Input::take(self.place(Holder::Alive), Pattern::Value(Value::Dot)));
        }
        let is_doubt = *kind == FailureKind::Doubt;
        let message = match is_doubt {
            true => {
                format!("what happens at {} depends on {message}, which is not modelled", self.sources.place(site.span))
            }
            false => message.clone(),
        };
        let fault = Fault { message, span: Some(site.span), is_doubt };
        let raise = match detail
            .as_ref()
            .map(|detail| detail.each_ref().map(|term| draft.evaluate(self.graph, term).to_expr()))
        {
            Some([value, low, high]) => Expr::in_range(value, low, high, fault),
            None => Expr::Raise(Rc::new(fault)),
        };
        draft.transition.conditions.push(Condition::matching(Pattern::Any, raise, None));
    }

    fn field(&self, draft: &mut Draft, field: &Field) -> Pattern {
        match field {
            Field::Any => Pattern::Any,
            Field::Into(variable) => {
                let name = draft.fresh(self.graph, *variable);
                draft.assign(self.graph, *variable, Term::Var(name));
                Pattern::Var(name)
            }
            Field::Is(wanted) => match draft.evaluate(self.graph, wanted) {
                Term::Value(value) => Pattern::Value(value),
                wanted => {
                    let name = draft.transition.add_variable("caller");
                    draft
                        .transition
                        .conditions
                        .push(Condition::test(term::equal(Term::Var(name), wanted).to_expr(), None));
                    Pattern::Var(name)
                }
            },
        }
    }

    fn terminate(&mut self) {
        let Some((end, node)) = self.graph.nodes.iter().find_position(|node| node.role == Role::End) else { return };
        let mut transition = Transition::new("terminate", Label::Terminate);
        transition.span = Some(node.site.span);
        transition.actors.push(self.graph.threads[0].name.clone());
        transition.inputs.push(Input::take(self.place(Holder::Node(NodeId(end))), Pattern::Value(Value::Dot)));
        self.net.transitions.push(transition);
    }

    /// Lets the net step for as long as no exception has been left unhandled, and no longer.
    fn watch(&mut self) {
        let alive = self.place(Holder::Alive);
        self.net.transitions.push(Transition::new("idle", Label::Silent));
        for transition in self.net.transitions.iter_mut().filter(|it| it.inputs.iter().all(|arc| arc.place != alive)) {
            transition.inputs.push(Input::read(alive, Pattern::Value(Value::Dot)));
        }
    }

    fn regions(&mut self, observed: &[String]) {
        let graph = self.graph;
        for (name, copies) in observed.iter().filter_map(|name| graph.labels.get_key_value(name)) {
            let marks = copies.iter().map(|&copy| (self.place(Holder::Node(copy)), Pattern::Any)).collect();
            self.net.regions.push(Region { name: name.clone(), marks });
        }
        for name in observed.iter().unique().filter(|atom| graph.check_region(atom).is_ok()) {
            let Some((task, operation)) = observe::region(name) else { continue };
            let message = Pattern::List(vec![Pattern::Value(Value::atom(task))]);
            let marks =
                graph.markers(operation).map(|pool| (self.place(Holder::Pool(pool)), message.clone())).collect();
            self.net.regions.push(Region { name: name.clone(), marks });
        }
    }
}
