//! Scalar replacement: each part of an array or a record that is read by itself becomes a variable.
//!
//! A buffer's count then has its own bounds, is kept where its items are sliced away, and is modelled where they are not.
//! The parts are copies, which every assignment to the whole keeps up to date in the same step, so they may overlap.

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::bounds::Values;
use super::term::{self, Operator, Term};
use super::{Field, Graph, Holder, Operation, PoolId, Variable, VariableKind};
use crate::host::Budget;
use crate::net::model::{Binary, Sort, Value, Var};
use crate::source::{Result, deeper};

/// Only items before this position are taken by themselves, since each adds to every assignment with a computed index.
const MOST_ITEMS: i64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step {
    At(i64),
    /// The rest of the path is taken in every item, and gives a list.
    Each,
}

/// It never ends in [`Step::Each`], which would change nothing.
type Path = Vec<Step>;

fn before(step: Step, rest: &[Step]) -> Path {
    if step == Step::Each && rest.is_empty() { Vec::new() } else { [&[step], rest].concat() }
}

/// Where a holder gets its values.
enum Source {
    Term(Term),
    Message(Holder),
}

/// Says whether any variable has parts.
pub fn split(graph: &mut Graph, budget: &Budget) -> Result<bool> {
    let (mut edges, variables) = (std::mem::take(&mut graph.edges), &mut graph.variables);
    let mut splitter =
        Splitter { variables, read: FxHashMap::default(), parts: FxHashMap::default(), pending: Vec::new() };
    let mut sources: FxHashMap<Holder, Vec<Source>> = FxHashMap::default();
    for operation in edges.iter().flat_map(|edge| &edge.operations) {
        budget.proceed()?;
        splitter.survey(operation, |holder, source| sources.entry(holder).or_default().push(source));
    }
    while let Some((holder, path)) = splitter.pending.pop() {
        for source in sources.get(&holder).into_iter().flatten() {
            budget.proceed()?;
            match source {
                Source::Term(term) => _ = splitter.project(term, &path),
                Source::Message(field) => splitter.demand(*field, &path),
            }
        }
    }
    let mut extra: FxHashMap<PoolId, Vec<(usize, Path)>> = FxHashMap::default();
    for (&holder, paths) in splitter.read.iter().sorted_by_key(|(holder, _)| **holder) {
        if let Holder::Field(pool, at) = holder {
            extra.entry(pool).or_default().extend(paths.iter().filter(|it| !it.is_empty()).map(|it| (at, it.clone())));
        }
    }
    for edge in &mut edges {
        budget.proceed()?;
        for operation in std::mem::take(&mut edge.operations) {
            let extra = operation.pool().and_then(|pool| extra.get(&pool)).map_or(&[][..], Vec::as_slice);
            edge.operations.extend(splitter.rewrite(&operation, extra));
        }
    }
    graph.edges = edges;
    Ok(!splitter.parts.is_empty())
}

struct Splitter<'g> {
    variables: &'g mut Vec<Variable>,
    /// The parts of each holder that are read. The empty path is the whole.
    read: FxHashMap<Holder, IndexSet<Path, FxBuildHasher>>,
    parts: FxHashMap<(Var, Path), Var>,
    /// The parts that are read, and whose sources have yet to be followed.
    pending: Vec<(Holder, Path)>,
}

impl Splitter<'_> {
    /// Notes what an operation reads for its own sake, and tells where it passes values on.
    fn survey(&mut self, operation: &Operation, mut flows: impl FnMut(Holder, Source)) {
        match operation {
            Operation::Initialise(target, term) | Operation::Assign(target, term) => {
                flows(Holder::Variable(*target), Source::Term(term.clone()));
                if self.is_machinery(*target) || self.variables[target.0 as usize].is_nameable {
                    self.demand(Holder::Variable(*target), &[]);
                }
            }
            Operation::Put(pool, terms) => {
                self.demand(Holder::Field(*pool, 0), &[]);
                (0..).zip(terms).for_each(|(at, term)| flows(Holder::Field(*pool, at), Source::Term(term.clone())));
            }
            Operation::Take(pool, fields) => {
                for (at, field) in fields.iter().enumerate() {
                    match field {
                        Field::Into(target) => {
                            flows(Holder::Variable(*target), Source::Message(Holder::Field(*pool, at)))
                        }
                        Field::Is(wanted) => {
                            self.demand(Holder::Field(*pool, at), &[]);
                            self.project(wanted, &[]);
                        }
                        Field::Any => {}
                    }
                }
            }
            Operation::Defined(variable) => self.demand(Holder::Variable(*variable), &[]),
            _ => operation.terms().for_each(|term| _ = self.project(term, &[])),
        }
    }

    fn is_machinery(&self, variable: Var) -> bool {
        self.variables[variable.0 as usize].kind == VariableKind::Machinery
    }

    fn demand(&mut self, holder: Holder, path: &[Step]) {
        if self.read.entry(holder).or_default().insert(path.to_vec()) {
            self.pending.push((holder, path.to_vec()));
        }
    }

    fn is_read(&self, holder: Holder, path: &[Step]) -> bool {
        self.read.get(&holder).is_some_and(|paths| paths.contains(path))
    }

    /// The variable that holds a part of another.
    fn part(&mut self, whole: Var, path: &[Step]) -> Var {
        self.demand(Holder::Variable(whole), path);
        if path.is_empty() {
            return whole;
        }
        *self.parts.entry((whole, path.to_vec())).or_insert_with(|| {
            let own = &self.variables[whole.0 as usize];
            let steps = path.iter().map(|step| if let Step::At(at) = step { at.to_string() } else { "*".to_owned() });
            self.variables.push(Variable {
                name: format!("{}[{}]", own.name, steps.format(",")).into(),
                is_nameable: false,
                initial: constant_part(&own.initial, path),
                range: Values::Any,
                sort: Sort::Any,
                ..*own
            });
            Var(self.variables.len() as u32 - 1)
        })
    }

    /// A part of a term's value, in terms of parts of variables. It is blank where the value has no such part, and
    /// evaluating it never fails unless evaluating the term does.
    fn project(&mut self, term: &Term, path: &[Step]) -> Term {
        match term {
            Term::Value(value) => Term::Value(constant_part(value, path)),
            Term::Var(variable) => Term::Var(self.part(*variable, path)),
            Term::Unknown(unknown) if !path.is_empty() => Term::unknown(&unknown.what, Values::Any),
            Term::Unknown(_) | Term::Real(_) => term.clone(),
            Term::Apply(operator, operands) => deeper(|| self.project_result(term, *operator, operands, path)),
        }
    }

    fn project_result(&mut self, term: &Term, operator: Operator, operands: &[Term], path: &[Step]) -> Term {
        use Binary::{Concat, Drop, Repeat, Select, Take};
        let mut with = |paths: &[&[Step]]| {
            term::apply(
                operator,
                operands.iter().zip(paths.iter().cycle()).map(|(it, path)| self.project(it, path)).collect_vec(),
            )
        };
        match (operator, path) {
            (Operator::If, _) => with(&[&[], path, path]),
            (Operator::Binary(Select), _) => self.project_item(&operands[0], &operands[1], path),
            (_, []) => with(&[&[]]),
            (Operator::List, [Step::Each, rest @ ..]) => with(&[rest]),
            (Operator::Update, [Step::Each, rest @ ..]) => with(&[path, &[], rest]),
            (Operator::Binary(Repeat), [Step::Each, rest @ ..]) => with(&[&[], rest]),
            (Operator::Binary(Concat), [Step::Each, ..]) => with(&[path]),
            (Operator::Binary(Take | Drop), [Step::Each, ..]) => with(&[path, &[]]),
            (Operator::List, [Step::At(at), rest @ ..]) => {
                operands.get(*at as usize).map_or(term::BLANK, |item| self.project(item, rest))
            }
            (Operator::Update, [Step::At(at), rest @ ..]) => {
                match term::equal(self.project(&operands[1], &[]), Term::int(*at)) {
                    is_it if is_it == term::TRUE => self.project(&operands[2], rest),
                    is_it if is_it == term::FALSE => self.project(&operands[0], path),
                    is_it => {
                        term::conditional(is_it, self.project(&operands[2], rest), self.project(&operands[0], path))
                    }
                }
            }
            (Operator::Binary(Repeat), [Step::At(_), rest @ ..]) => self.project(&operands[1], rest),
            (Operator::Binary(Concat | Take | Drop), [Step::At(at), rest @ ..]) => {
                let items = self.project(term, &before(Step::Each, rest));
                let from_there = term::binary(Drop, items, Term::int(*at));
                term::select(term::binary(Concat, from_there, term::list([term::BLANK])), Term::int(0))
            }
            _ => term::BLANK,
        }
    }

    fn project_item(&mut self, list: &Term, position: &Term, path: &[Step]) -> Term {
        let mut is_machinery = false;
        list.each_variable(&mut |variable| is_machinery |= self.is_machinery(variable));
        match position.as_integer() {
            Some(at @ 0..MOST_ITEMS) if !is_machinery => self.project(list, &before(Step::At(at), path)),
            _ => term::select(self.project(list, &before(Step::Each, path)), self.project(position, &[])),
        }
    }

    /// `extra` are the parts of fields that its pool's messages now have too.
    fn rewrite(&mut self, operation: &Operation, extra: &[(usize, Path)]) -> Vec<Operation> {
        let paths =
            |fields: usize| (0..fields).map(|at| (at, &[][..])).chain(extra.iter().map(|(at, it)| (*at, &it[..])));
        match operation {
            Operation::Initialise(target, term) => self.assignments(*target, term, Operation::Initialise),
            Operation::Assign(target, term) => self.assignments(*target, term, Operation::Assign),
            Operation::Put(pool, terms) => {
                let field = |(at, path)| match terms.get(at) {
                    Some(term) if self.is_read(Holder::Field(*pool, at), path) => self.project(term, path),
                    _ => term::BLANK,
                };
                vec![Operation::Put(*pool, paths(terms.len()).map(field).collect())]
            }
            Operation::Take(pool, fields) => {
                let field = |(at, path)| match fields.get(at) {
                    Some(Field::Into(it)) if self.is_read(Holder::Variable(*it), path) => {
                        Field::Into(self.part(*it, path))
                    }
                    Some(Field::Is(wanted)) if path.is_empty() => Field::Is(self.project(wanted, path)),
                    _ => Field::Any,
                };
                vec![Operation::Take(*pool, paths(fields.len()).map(field).collect())]
            }
            _ => vec![operation.map_terms(|term| self.project(term, &[]))],
        }
    }

    fn assignments(&mut self, target: Var, term: &Term, assign: fn(Var, Term) -> Operation) -> Vec<Operation> {
        let paths = self.read.get(&Holder::Variable(target)).cloned().unwrap_or_default();
        let mut new = paths.iter().map(|path| (self.part(target, path), self.project(term, path))).collect_vec();
        new.retain(|(part, value)| *value != Term::Var(*part));
        // A value that needs the old one of a part before it is worked out first.
        let mut operations = Vec::new();
        for at in 1..new.len() {
            let mut is_stale = false;
            new[at].1.each_variable(&mut |read| is_stale |= new[..at].iter().any(|(part, _)| *part == read));
            if is_stale {
                let (kept, part) = (Var(self.variables.len() as u32), self.variables[new[at].0.0 as usize].clone());
                self.variables.push(Variable {
                    kind: VariableKind::Temporary,
                    is_placed: false,
                    is_nameable: false,
                    ..part
                });
                operations.push(Operation::Assign(kept, std::mem::replace(&mut new[at].1, Term::Var(kept))));
            }
        }
        operations.extend(new.into_iter().map(|(part, value)| assign(part, value)));
        operations
    }
}

fn constant_part(value: &Value, path: &[Step]) -> Value {
    match (value, path) {
        (Value::List(items), [Step::Each, rest @ ..]) => Value::list(items.iter().map(|it| constant_part(it, rest))),
        (Value::List(items), [Step::At(at), rest @ ..]) => {
            items.get(*at as usize).map_or(Value::Int(0), |item| constant_part(item, rest))
        }
        _ => value.clone(),
    }
}
