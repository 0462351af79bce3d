//! The attributes of scalars and arrays.

use super::Lowerer;
use super::objects::Value;
use super::shapes::{Discrete, Shape};
use crate::ada::graph::bounds::Values;
use crate::ada::graph::term::{self, Operator, Term};
use crate::ada::graph::{Operation, VariableKind};
use crate::ada::stop::Result;
use crate::ada::typed::{Bound, Class, Expr, Function, Range, SubtypeId, TypeId};
use crate::net::model::Binary;
use crate::source::Span;

const IMAGE: &str = "the text of an image";
const MEANING: &str = "the value of a text";

impl<'a> Lowerer<'a> {
    pub(super) fn bound(&mut self, bound: Bound, range: &'a Range, ty: TypeId) -> Result<Value> {
        if self.tables.class(ty).is_real() {
            return self.real_bound(bound, range, ty);
        }
        let (range, base) = (self.range(range)?, self.base(ty)?);
        // A bound of an empty range is not among its values.
        let (position, shape) = match bound {
            Bound::First => (range.low, base),
            Bound::Last => (range.high, base),
            Bound::Length => (self.pin(range.count()), base.narrowed((0, range.length() as i64))),
        };
        match position.as_integer() {
            Some(known) => self.literal(known, ty),
            None => Ok(Value { term: shape.value_at(position), shape: Shape::Discrete(shape) }),
        }
    }

    pub(super) fn scalar_attribute(
        &mut self,
        function: Function,
        subtype: SubtypeId,
        operands: &'a [Expr],
        span: Span,
    ) -> Result<Value> {
        let (ty, universal) = (self.tables[subtype].ty, TypeId::UNIVERSAL_INTEGER);
        let mut operands = operands.iter();
        let mut operand =
            |lowerer: &mut Self| lowerer.value(operands.next().expect("the resolver has counted them"), None);
        match function {
            Function::Min | Function::Max => {
                let (left, right) = (operand(self)?, operand(self)?);
                self.arithmetic(
                    if function == Function::Min { Binary::Min } else { Binary::Max },
                    left,
                    right,
                    ty,
                    span,
                )
            }
            Function::Whole => {
                let number = operand(self)?.term;
                Ok(Value { term: self.pin(term::apply(Operator::Whole, [number])), shape: self.whole(ty, span)? })
            }
            Function::Pos => {
                let (term, known) = operand(self).map(|value| self.position_of(value))?;
                Ok(Value { term, shape: Shape::Discrete(self.base(universal)?.narrowed(known.hull)) })
            }
            Function::Modulus => self.literal(self.base(ty)?.hull.1.saturating_add(1), universal),
            Function::Mod => operand(self).and_then(|number| Ok(self.wrapped(number.term, self.base(ty)?))),
            Function::Val => operand(self).and_then(|position| self.at_position(position, ty, span)),
            Function::Succ | Function::Pred => {
                let (term, known) = operand(self).map(|value| self.position_of(value))?;
                let position = Value { term, shape: Shape::Discrete(self.base(universal)?.narrowed(known.hull)) };
                let by = self.literal(if function == Function::Succ { 1 } else { -1 }, universal)?;
                if self.tables.class(ty).is_integer() {
                    return self.arithmetic(Binary::Add, position, by, ty, span);
                }
                self.arithmetic(Binary::Add, position, by, universal, span)
                    .and_then(|next| self.at_position(next, ty, span))
            }
            Function::Value => {
                operand(self)?;
                let is_well_formed = self.whole(TypeId::BOOLEAN, span).map(|shape| self.unknown(MEANING, &shape))?;
                self.ensure(is_well_formed.term, |_| "the text is not the image of a value".to_owned(), span);
                self.whole(ty, span).map(|shape| self.unknown(MEANING, &shape))
            }
            Function::Chosen => self.shape(subtype, span).map(|shape| self.chosen(shape.discrete(), span)),
        }
    }

    fn at_position(&mut self, position: Value, ty: TypeId, span: Span) -> Result<Value> {
        let (base, (position, known)) = (self.base(ty)?, self.position_of(position));
        self.ensure_within(&position, &known, &base, term::FALSE, "range", span);
        Ok(Value { term: base.value_at(position), shape: Shape::Discrete(base) })
    }

    /// Any value of a subtype, freely.
    fn chosen(&mut self, range: &Discrete, span: Span) -> Value {
        self.ensure(
            term::at_most(range.low.clone(), range.high.clone()),
            |_| "there is no value to choose from".to_owned(),
            span,
        );
        let choice = self.temporary_of("choice", VariableKind::Temporary, Values::integers(range.hull.0, range.hull.1));
        self.emit(Operation::Choose(choice, range.low.clone(), range.high.clone()));
        Value { term: range.value_at(Term::Var(choice)), shape: Shape::Discrete(range.clone()) }
    }

    /// The text is modelled only for a constant, and the length only for a number or a word.
    pub(super) fn image(&mut self, shown: &'a Expr, ty: TypeId, span: Span) -> Result<Value> {
        let (value, string) = (self.value(shown, None)?, self.first_subtype(ty, span)?);
        let words = match self.tables.class(shown.ty) {
            Class::Boolean => vec!["FALSE".to_owned(), "TRUE".to_owned()],
            Class::Enumeration(literals) => literals
                .iter()
                .map(|it| if it.starts_with('\'') { it.to_string() } else { it.to_uppercase() })
                .collect(),
            Class::Integer | Class::Modular => Vec::new(),
            class => {
                let length =
                    self.pin(Term::unknown(IMAGE, Values::integers(2, if class.is_scalar() { 40 } else { 1 << 20 })));
                let shape = self.with_length(string.array(), Term::int(1), length);
                return Ok(self.unknown(IMAGE, &shape));
            }
        };
        let (position, known) = self.position_of(value);
        if let Some(constant) = position.as_integer() {
            let number = format!("{}{constant}", if constant < 0 { "" } else { " " });
            let text = usize::try_from(constant).ok().and_then(|at| words.get(at)).unwrap_or(&number);
            return Ok(self.text(&text.chars().map(|character| character as i64).collect::<Vec<_>>(), string.array()));
        }
        let length = match words.is_empty() {
            true => digits_and_sign(&position, known.hull),
            false => {
                term::select(term::list(words.iter().map(|word| Term::int(word.chars().count() as i64))), position)
            }
        };
        let length = self.pin(length);
        let shape = self.with_length(string.array(), Term::int(1), length);
        Ok(self.unknown(IMAGE, &shape))
    }
}

fn digits_and_sign(number: &Term, (low, high): (i64, i64)) -> Term {
    let powers = std::iter::successors(Some(10_i64), |power| power.checked_mul(10))
        .take_while(|&power| power <= high || low <= -power);
    (3..).zip(powers).fold(Term::int(2), |shorter, (length, power)| {
        let is_long = term::any([
            term::at_most(Term::int(power), number.clone()),
            term::at_most(number.clone(), Term::int(-power)),
        ]);
        term::conditional(is_long, Term::int(length), shorter)
    })
}
