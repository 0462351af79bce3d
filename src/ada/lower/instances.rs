//! Task and protected objects: creating them, and finding which one a name denotes.

use std::rc::Rc;

use itertools::Itertools;

use super::Lowerer;
use super::arrays::needs_constant;
use super::channels::ChannelId;
use super::environment::{Binding, Environment, Key, Lifetime, Naming};
use super::objects::{Value, element_name};
use super::protected::Lock;
use super::shapes::{Discrete, Shape};
use super::tasks::Task;
use crate::ada::graph::term::{self, Operator, Term};
use crate::ada::stop::{Result, error, refuse, unsupported};
use crate::ada::typed::{Concurrency, Expr, ObjectId, Operation, Parameter, SubprogramId, TypeId, UnitId};
use crate::net::model::{self, Binary};
use crate::source::Span;

pub const MOST_INSTANCES: usize = 1000;
const LARGEST_FAMILY: u64 = 256;

pub const MADE_LATER: &str = "using an object that is never made, or that another task makes,";

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstanceId(pub usize);

pub struct Instance {
    pub name: String,
    pub unit: UnitId,
    /// The task that has made it, unless that is the environment task.
    pub creator: Option<InstanceId>,
    /// It has the discriminants and the components.
    pub environment: Environment,
    pub members: Vec<Member>,
    /// A task's base priority, or a protected object's ceiling.
    pub priority: Term,
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub enum Kind {
    Task(Task),
    Protected(Lock),
}

/// An operation of one object. Each entry of a family has a channel of its own.
#[derive(Clone)]
pub struct Member {
    pub subprogram: SubprogramId,
    pub family: Option<Discrete>,
    pub channels: Vec<ChannelId>,
}

/// What a call names, evaluated.
pub struct Target {
    pub object: Value,
    subprogram: SubprogramId,
    index: Option<(Value, Span)>,
    pub span: Span,
}

impl<'a> Lowerer<'a> {
    pub(super) fn discriminants(
        &mut self,
        ty: TypeId,
        given: impl Iterator<Item = Option<&'a Expr>>,
        span: Span,
    ) -> Result<Rc<[Value]>> {
        let Some(unit) = self.tables.unit_of(ty) else { return error("an interface has no objects of its own", span) };
        let formals = &self.tables[unit].discriminants;
        let value = |(formal, given): (&'a Parameter, Option<&'a Expr>)| {
            let Some(value) = given.or(formal.default.as_ref()) else {
                return error("this object needs discriminants", span);
            };
            let Value { term, shape } =
                self.shape(formal.subtype, span).and_then(|shape| self.value_as(value, &shape))?;
            Ok(Value { term: self.lasting(&term, shape.values()), shape })
        };
        formals.iter().zip(given).map(value).collect()
    }

    /// Creates a task or protected object, and gives its number.
    pub(super) fn create_instance(
        &mut self,
        ty: TypeId,
        discriminants: Option<Rc<[Value]>>,
        name: &str,
        span: Span,
    ) -> Result<Term> {
        if self.instances.len() >= MOST_INSTANCES {
            return refuse(&format!("a program with more than {MOST_INSTANCES} tasks and protected objects"), span);
        }
        let discriminants = discriminants.map_or_else(|| self.discriminants(ty, std::iter::repeat(None), span), Ok)?;
        let unit = self.tables.unit_of(ty).expect("it has had its discriminants");
        let (id, declared, site) = (InstanceId(self.instances.len()), &self.tables[unit], self.site);
        if declared.body.is_none() {
            return error(format!("`{}` has no body", declared.name), declared.span);
        }
        let (kind, lifetime) = match declared.kind {
            Concurrency::Task => (Kind::Task(self.create_task(unit, name, span)?), Lifetime::Frame),
            Concurrency::Protected => (Kind::Protected(self.create_lock(declared, name)), Lifetime::ProtectedObject),
        };
        let (environment, priority) = (self.environment.extended(), self.default_priority(declared.kind));
        environment.bind(Key::Current(unit), Binding::Instance(id));
        self.instances.push(Instance {
            name: name.to_owned(),
            unit,
            creator: self.thread.task,
            environment: environment.clone(),
            members: Vec::new(),
            priority,
            kind,
        });
        let (naming, destination) =
            (Naming { prefix: format!("{name}.").into(), lifetime, packages: Vec::new() }, self.destination.take());
        let result = self.within(environment, naming, |lowerer| {
            declared
                .discriminants
                .iter()
                .zip(discriminants.iter())
                .for_each(|(formal, value)| lowerer.bind(formal.object, value.clone().into()));
            if let Some(priority) = &declared.priority {
                lowerer.instances[id.0].priority = lowerer.priority(priority)?;
            }
            if let Some(span) = declared.changing_constraint(lowerer.tables) {
                return refuse("a component's constraint that may have changed since its type was declared", span);
            }
            crate::source::deeper(|| lowerer.declarations(&declared.components))?;
            lowerer.instances[id.0].members =
                declared.operations.iter().map(|&each| lowerer.add_member(id, each)).try_collect()?;
            Result::Ok(())
        });
        (self.destination, self.site) = (destination, site);
        result?;
        match kind {
            Kind::Task(_) => self.await_activation(id),
            Kind::Protected(_) => self.pending_objects.push_back(id),
        }
        Ok(Term::int(id.0 as i64))
    }

    fn add_member(&mut self, instance: InstanceId, subprogram: SubprogramId) -> Result<Member> {
        let declared = &self.tables[subprogram];
        let name = format!("{}.{}", self.instances[instance.0].name, declared.name);
        let Some(range) = declared.entry.as_ref().and_then(|entry| entry.family.as_ref()) else {
            return Ok(Member {
                subprogram,
                family: None,
                channels: vec![self.add_channel(instance, subprogram, name)?],
            });
        };
        let family = self.range(range)?;
        let Some((low, high)) = family.bounds() else {
            return needs_constant("an entry family whose bounds are", range.span());
        };
        let family = family.narrowed((low, high));
        if family.length() > LARGEST_FAMILY {
            return refuse(&format!("a family of more than {LARGEST_FAMILY} entries"), range.span());
        }
        let channels = (low..=high)
            .map(|at| self.add_channel(instance, subprogram, element_name(&name, &self.spell(family.ty, at))));
        Ok(Member { subprogram, channels: channels.try_collect()?, family: Some(family) })
    }

    /// Lowers something as a part of an object's body.
    pub(super) fn in_instance<T>(&mut self, id: InstanceId, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.instances[id.0].environment.extended(), self.frame_naming(), lower)
    }

    pub(super) fn current_instance(&mut self, unit: UnitId, ty: TypeId, span: Span) -> Result<Value> {
        match self.environment.get(Key::Current(unit)) {
            Some(Binding::Instance(id)) => {
                Ok(Value { term: Term::int(id.0 as i64), shape: Shape::Concurrent(ty, None) })
            }
            _ => refuse("naming a task or protected type in this place", span),
        }
    }

    pub(super) fn discriminant(&mut self, object: &'a Expr, discriminant: ObjectId, span: Span) -> Result<Value> {
        let object = self.value(object, None)?;
        self.value_for_instance(&object, span, |lowerer, id| {
            let place = lowerer.in_instance(id, |lowerer| lowerer.object(discriminant, span))?;
            lowerer.copy(&place).map(Some)
        })
    }

    /// The objects that a value may be, and its number. The arm after theirs is for any other.
    fn candidates(&mut self, object: &Value) -> (Vec<InstanceId>, Term, usize) {
        let is_covered = |&id: &usize| {
            self.instances.get(id).is_some_and(|instance| self.tables.covers(object.shape.ty(), instance.unit))
        };
        let listed = numbers_within(&object.term).filter(|numbers| numbers.iter().any(is_covered));
        let numbers = listed.clone().unwrap_or_else(|| (0..self.instances.len()).collect());
        let candidates = numbers.into_iter().filter(is_covered).unique().map(InstanceId).collect_vec();
        let arms = candidates.len() + usize::from(listed.is_none());
        (candidates, self.pin(object.term.clone()), arms)
    }

    /// Lowers something for each object that a value may be, on a branch that is taken if it is.
    pub(super) fn for_instance(
        &mut self,
        object: &Value,
        span: Span,
        mut lower: impl FnMut(&mut Self, InstanceId) -> Result<()>,
    ) -> Result<()> {
        let (candidates, number, arms) = self.candidates(object);
        let test = |_: &mut Self, at: usize| Ok(term::equal(number.clone(), Term::int(candidates[at].0 as i64)));
        self.branch(arms, test, |lowerer, at| match candidates.get(at) {
            Some(&id) => lower(lowerer, id),
            None => {
                lowerer.refuse_here(&unsupported(MADE_LATER, span).into());
                Ok(())
            }
        })
    }

    /// As [`for_instance`](Self::for_instance), for a value.
    pub(super) fn value_for_instance(
        &mut self,
        object: &Value,
        span: Span,
        mut lower: impl FnMut(&mut Self, InstanceId) -> Result<Option<Value>>,
    ) -> Result<Value> {
        let (candidates, number, arms) = self.candidates(object);
        let test = |_: &mut Self, at: usize| Ok(term::equal(number.clone(), Term::int(candidates[at].0 as i64)));
        self.choose_value(arms, span, test, |lowerer, at| match candidates.get(at) {
            Some(&id) => lower(lowerer, id),
            None => {
                lowerer.refuse_here(&unsupported(MADE_LATER, span).into());
                Ok(None)
            }
        })
    }

    pub(super) fn target(
        &mut self,
        Operation { object, subprogram, index }: &'a Operation,
        span: Span,
    ) -> Result<Target> {
        let object = self.value(object, None)?;
        let index = index.as_ref().map(|index| self.subject(index).map(|value| (value, index.span))).transpose()?;
        Ok(Target { object, subprogram: *subprogram, index, span })
    }

    /// The operation of an object that a target names, or that implements the interface's subprogram.
    pub(super) fn member(&self, id: InstanceId, subprogram: SubprogramId, span: Span) -> Result<Member> {
        let wanted = &self.tables[subprogram];
        let is_meant = |member: &&Member| {
            let own = &self.tables[member.subprogram];
            let implements =
                || own.name == wanted.name && self.tables.conform(&own.parameters, &wanted.parameters[1..]);
            member.subprogram == subprogram || wanted.owner.is_none() && implements()
        };
        self.instances[id.0]
            .members
            .iter()
            .find(is_meant)
            .cloned()
            .map_or_else(|| refuse("this call of an object's operation", span), Ok)
    }

    /// The channels of a member that an index may name, each with the condition under which it does.
    pub(super) fn indexed(&mut self, member: &Member, index: Option<(Value, Span)>) -> Vec<(ChannelId, Term)> {
        let offset = member
            .family
            .as_ref()
            .zip(index)
            .map_or(Term::int(0), |(family, (index, span))| self.offset(index, family, span));
        let choices =
            member.channels.iter().zip(0..).map(|(&channel, at)| (channel, term::equal(offset.clone(), Term::int(at))));
        choices.filter(|(_, is_meant)| *is_meant != term::FALSE).collect()
    }

    /// Lowers something for each channel that a target may name.
    pub(super) fn for_channel(
        &mut self,
        target: &Target,
        mut lower: impl FnMut(&mut Self, ChannelId) -> Result<()>,
    ) -> Result<()> {
        self.for_instance(&target.object, target.span, |lowerer, id| {
            let member = lowerer.member(id, target.subprogram, target.span)?;
            let choices = lowerer.indexed(&member, target.index.clone());
            lowerer.branch(
                choices.len(),
                |_, at| Ok(choices[at].1.clone()),
                |lowerer, at| lower(lowerer, choices[at].0),
            )
        })
    }
}

/// The numbers in a constant, if the term is that constant or a part of it.
fn numbers_within(term: &Term) -> Option<Vec<usize>> {
    fn numbers(value: &model::Value) -> Vec<usize> {
        match value {
            model::Value::Int(number) => vec![*number as usize],
            _ => value.parts().iter().flat_map(numbers).collect(),
        }
    }
    match term {
        Term::Value(value) => Some(numbers(value)),
        Term::Apply(Operator::Binary(Binary::Select), operands) => numbers_within(&operands[0]),
        _ => None,
    }
}
