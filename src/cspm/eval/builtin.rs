//! The built-in constants and functions on data.

use super::normal::is_worked_out;
use super::{Evaluator, fault};
use crate::cspm::names::{Builtin, Expr, Timing};
use crate::cspm::value::{Code, Cons, Integers, Map, Set, Shape, Value};
use crate::process::Process;
use crate::source::{Result, Span};

impl Evaluator<'_> {
    /// The value of a built-in name that is written at `expr`.
    pub(super) fn builtin(&self, builtin: Builtin, expr: &Expr) -> Result<Value> {
        Ok(match builtin {
            Builtin::Int => Value::Set(Integers::between(None, None).into()),
            Builtin::Bool => Value::Set(Set::of([false, true].map(Value::Bool))),
            Builtin::Char => Value::Set(Set::new(Shape::Characters)),
            Builtin::Proc => Value::Set(Set::new(Shape::Processes)),
            Builtin::Events => Value::Set(self.all_events()),
            Builtin::EmptyMap => Value::Map(Map::of([])),
            Builtin::Stop => Value::Process(self.stop(expr)?),
            Builtin::Skip => Value::Process(self.skip(expr)?),
            Builtin::Div => Value::Process(Process::DIVERGE),
            _ => Value::function(Code::Builtin(builtin, expr.facts.timing)),
        })
    }

    pub(super) fn apply_builtin(
        &self,
        builtin: Builtin,
        timing: Option<Timing>,
        arguments: &[Value],
        span: Span,
    ) -> Result<Value> {
        let described = |shape| Value::Set(Set::new(shape));
        Ok(match (builtin, arguments) {
            (Builtin::Union, [a, b]) => Value::Set(self.union_of_two(self.set(a)?, self.set(b)?)?),
            (Builtin::Inter, [a, b]) => Value::Set(self.intersection(self.set(a)?, self.set(b)?)?),
            (Builtin::Diff, [a, b]) => Value::Set(self.difference(self.set(a)?, self.set(b)?)?),
            (Builtin::UnionAll, [sets]) => Value::Set(self.union(self.sets_in(sets)?)?),
            (Builtin::InterAll, [sets]) => Value::Set(self.intersection_of_all(sets)?),
            (Builtin::Member, [value, set]) => Value::Bool(self.member(value, set)?),
            (Builtin::Card, [set]) => Value::Int(self.cardinality(self.set(set)?)?),
            (Builtin::Empty, [set]) => Value::Bool(self.is_empty(self.set(set)?)?),
            (Builtin::ToSet, [sequence]) => {
                Value::Set(self.set_of(self.normal(sequence)?.known_elements().cloned().collect())?)
            }
            (Builtin::ToSeq, [set]) => self.sequence_of(self.members(self.set(set)?)?.iter().cloned())?,
            (Builtin::Subsets, [set]) => described(Shape::Subsets(self.set(set)?.clone())),
            (Builtin::Sequences, [set]) => described(Shape::Sequences(self.set(set)?.clone())),
            (Builtin::Maps, [keys, values]) => {
                described(Shape::Maps(self.set(keys)?.clone(), self.set(values)?.clone()))
            }

            (Builtin::Length, [sequence]) => self.length(sequence)?,
            (Builtin::Null, [sequence]) => Value::Bool(self.first_cell(sequence)?.is_none()),
            (Builtin::Head, [sequence]) => self.not_empty(sequence, builtin)?.head.clone(),
            (Builtin::Tail, [sequence]) => self.not_empty(sequence, builtin)?.tail.clone(),
            (Builtin::Concat, [sequences]) => self.flatten(sequences)?,
            (Builtin::Elem, [value, sequence]) => {
                Value::Bool(self.find_in(sequence, |cell| Ok(self.equal(value, &cell.head)?.then_some(())))?.is_some())
            }

            (Builtin::MapFromList, [entries]) => self.updated(&Map::of([]), self.entries(entries)?)?,
            (Builtin::MapToList, [map]) => {
                self.sequence_of(self.map(map)?.pairs().map(|(key, value)| Value::pair(key, value)))?
            }
            (Builtin::MapLookup, [map, key]) => match self.map(map)?.get(&self.normal(key)?) {
                Some(value) => value.clone(),
                None => return fault(format!("{} is not a key of the map {}", self.quote(key), self.quote(map))),
            },
            (Builtin::MapMember, [map, key]) => Value::Bool(self.map(map)?.get(&self.normal(key)?).is_some()),
            (Builtin::MapUpdate, [map, key, value]) => {
                self.updated(self.map(map)?, vec![(self.normal(key)?, self.normal(value)?)])?
            }
            (Builtin::MapUpdateMultiple, [map, entries]) => {
                // Of two entries for one key, FDR keeps the first here, though the last in `mapFromList`.
                self.updated(self.map(map)?, self.entries(entries)?.into_iter().rev().collect())?
            }
            (Builtin::MapDelete, [map, key]) => {
                let key = self.normal(key)?;
                Value::Map(Map::of(self.map(map)?.pairs().filter(|entry| entry.0 != key)))
            }

            (Builtin::Extensions, [start]) => Value::Set(self.extensions(self.force(start)?.atoms())?),
            (Builtin::Productions, [start]) => Value::Set(self.productions(self.force(start)?.atoms())?),
            (Builtin::Show, [value]) => self.sequence_of(self.text(&self.normal(value)?)?.chars().map(Value::Char))?,
            (Builtin::Error, [message]) => {
                let character = |element: &Value| if let Value::Char(c) = element { Some(*c) } else { None };
                let message: String = self.normal(message)?.known_elements().filter_map(character).collect();
                return fault(format!("the script raised an error: {message}"));
            }

            (Builtin::Transpose, [relation]) => self.transpose(relation)?,
            (Builtin::RelationalImage, [relation]) => self.relational_image(relation)?,
            (Builtin::RelationalInverseImage, [relation]) => self.relational_image(&self.transpose(relation)?)?,
            (Builtin::Mtransclose, [relation, set]) => self.representatives(relation, self.set(set)?)?,

            _ => Value::Process(self.builtin_process(builtin, timing, arguments, span)?),
        })
    }

    pub(super) fn member(&self, value: &Value, set: &Value) -> Result<bool> {
        let set = self.set(set)?;
        if is_worked_out(value) { self.has(set, value) } else { self.has(set, &self.normal(value)?) }
    }

    fn sets_in(&self, sets: &Value) -> Result<Vec<Set>> {
        self.members(self.set(sets)?)?.iter().map(|member| self.set(member).cloned()).collect()
    }

    fn intersection_of_all(&self, sets: &Value) -> Result<Set> {
        let mut sets = self.sets_in(sets)?;
        let Some(last) = sets.pop() else { return fault("`Inter` needs at least one set") };
        sets.iter().try_fold(last, |common, set| self.intersection(&common, set))
    }

    fn sequence_of(&self, elements: impl DoubleEndedIterator<Item = Value>) -> Result<Value> {
        elements.rev().try_fold(Value::Nil, |tail, head| self.fuel().spend(1).map(|()| Value::cons(head, tail)))
    }

    fn not_empty<'v>(&self, sequence: &'v Value, function: Builtin) -> Result<&'v Cons> {
        self.first_cell(sequence)?.map_or_else(|| fault(format!("the empty sequence has no `{}`", function.name())), Ok)
    }

    fn entries(&self, sequence: &Value) -> Result<Vec<(Value, Value)>> {
        let entry = |pair| self.pair(pair).map(|(key, value)| (key.clone(), value.clone()));
        let sequence = self.normal(sequence)?;
        sequence.known_elements().map(entry).collect()
    }

    fn updated(&self, map: &Map, entries: Vec<(Value, Value)>) -> Result<Value> {
        self.fuel().spend(map.entries().len())?;
        Ok(Value::Map(Map::of(map.pairs().chain(entries))))
    }
}
