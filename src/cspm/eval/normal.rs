//! Making values normal, and finding the values that identify a function, a call or a suspended expression.

use std::rc::Rc;

use smallvec::SmallVec;

use super::apply::part_for;
use super::{Evaluator, Locate};
use crate::cspm::names::{DefinitionKind, Expr, ExprKind, Items, Symbol};
use crate::cspm::syntax::Collection;
use crate::cspm::value::{Binding, Code, Few, Function, Parts, Scope, Slot, Value};
use crate::source::{Limit, Result, deeper, with_commas};

/// The greatest [weight](Value::weight) of a normal value, which is compared and hashed in one go.
const MAX_WEIGHT: u32 = 50_000_000;

/// Whether [`Evaluator::normal`] would give it back as it is.
#[inline]
pub fn is_worked_out(value: &Value) -> bool {
    value.is_normal() && value.weight() <= MAX_WEIGHT
}

impl Evaluator<'_> {
    /// Works a value out in full.
    pub(super) fn normal(&self, value: &Value) -> Result<Value> {
        let value = self.force(value)?;
        self.weighed(if value.is_normal() { value.clone() } else { self.script.shared.share(self.make_normal(value)?) })
    }

    #[inline]
    fn weighed(&self, normal: Value) -> Result<Value> {
        if normal.weight() > MAX_WEIGHT { Err(self.too_heavy(&normal).into()) } else { Ok(normal) }
    }

    #[cold]
    fn too_heavy(&self, value: &Value) -> Limit {
        Limit::new(format!("{} passed the limit of {} parts", self.quote(value), with_commas(MAX_WEIGHT)))
    }

    #[inline]
    pub fn evaluate_normal(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        self.normal_of(expr, scope, None).at(expr.span)
    }

    /// Works an expression out in full, without first delaying the parts that it writes out. If the result turns out to
    /// be `likely`, which is normal, it may be that very allocation.
    pub(super) fn normal_of(&self, expr: &Rc<Expr>, scope: &Scope, likely: Option<&Value>) -> Result<Value> {
        let made = match &expr.kind {
            ExprKind::Tuple(parts) => {
                let parts = self.normal_parts(parts, scope)?;
                match likely {
                    Some(tuple @ Value::Tuple(own)) if own[..] == parts[..] => return Ok(tuple.clone()),
                    _ => Value::Tuple(Parts::new(parts)),
                }
            }
            ExprKind::Collection { kind: Collection::Sequence, items: Items::Listed(items), statements }
                if statements.is_empty() && (items.is_empty() || !expr.facts.free.is_empty()) =>
            {
                Value::sequence(self.normal_parts(items, scope)?, Value::Nil)
            }
            _ => return self.normal(&*self.operand(expr, scope)?),
        };
        self.weighed(self.script.shared.share(made))
    }

    fn normal_parts(&self, parts: &[Rc<Expr>], scope: &Scope) -> Result<Few> {
        self.fuel().spend(1)?;
        let mut values = Few::with_capacity(parts.len());
        for part in parts {
            values.push(match self.in_place(part, scope) {
                Some(known) if is_worked_out(known) => known.clone(),
                _ => deeper(|| self.normal_of(part, scope, None))?,
            });
        }
        Ok(values)
    }

    fn make_normal(&self, value: &Value) -> Result<Value> {
        self.fuel().spend(1)?;
        deeper(|| match value {
            Value::Tuple(parts) => {
                let mut values = Few::with_capacity(parts.len());
                parts.iter().try_for_each(|part| self.normal(part).map(|part| values.push(part)))?;
                Ok(Value::Tuple(Parts::new(values)))
            }
            Value::Cons(_) => {
                let mut front = SmallVec::<[Value; 8]>::new();
                let normal_rest = self.find_in(value, |cell| {
                    front.push(self.normal(&cell.head)?);
                    let rest = self.force(&cell.tail)?;
                    Ok(rest.is_normal().then(|| rest.clone()))
                })?;
                Ok(Value::sequence(front, normal_rest.unwrap_or(Value::Nil)))
            }
            Value::Set(set) => self.representative(set).map(Value::Set),
            Value::Function(function) => {
                let identity = self.identify(function)?;
                function.identity.get_or_init(|| identity);
                Ok(value.clone())
            }
            _ => Ok(value.clone()),
        })
    }

    fn identify(&self, function: &Function) -> Result<Parts> {
        let _level = self.fuel().level();
        self.fuel().descend(|| "a function that is built from other functions".to_owned())?;
        let number = |number: usize| Value::Int(number as i64);
        let mut identity = vec![number(function.groups)];
        match &function.code {
            Code::Defined(definition, home) => {
                identity.extend([number(0), number(definition.symbols()[0].index())]);
                self.capture(&definition.free, home, &mut identity)?;
            }
            Code::Lambda(lambda, home) => {
                identity.extend([number(1), number(lambda.facts.id.0 as usize)]);
                self.capture(&lambda.facts.free, home, &mut identity)?;
            }
            Code::Builtin(builtin, timing) => {
                identity.extend([number(2), number(*builtin as usize)]);
                identity.extend(timing.map(|timing| number(timing.tock.index())));
            }
            Code::Image(images) => identity.extend([number(3), Value::Map(images.clone())]),
        }
        for argument in &function.arguments {
            identity.push(self.normal(argument)?);
        }
        Ok(identity.into_iter().collect())
    }

    /// Appends values that settle the meaning of some code, given the locals that it uses. Nothing else in the scope
    /// counts, so code that is reached with different histories is still one state.
    ///
    /// A local function or process, or a constant that it would not be safe to work out, is stood for by the locals
    /// that it uses in its turn.
    pub(super) fn capture(&self, free: &[Symbol], scope: &Scope, values: &mut Vec<Value>) -> Result<()> {
        let mut wanted: SmallVec<[Symbol; 16]> = free.into();
        let mut next = 0;
        while let Some(&symbol) = wanted.get(next) {
            next += 1;
            let slot = match scope.find(symbol).expect("the resolver has put every name in scope") {
                Binding::Variable(value) => {
                    values.push(self.normal(value)?);
                    continue;
                }
                Binding::Defined(slot, _) if self.is_code(slot) => slot,
                Binding::Defined(slot, home) => {
                    let attempt = || self.fuel().attempt(|| self.normal(self.defined(slot, home)?));
                    if let Some(Some(whole)) = slot.normal.force(attempt)? {
                        values.push(part_for(symbol, slot, whole));
                        continue;
                    }
                    // No value of the language is an empty tuple.
                    values.push(Value::Tuple(Parts::from_iter([])));
                    slot
                }
            };
            for used in slot.definition.free.iter() {
                if !wanted.contains(used) {
                    wanted.push(*used);
                }
            }
        }
        Ok(())
    }

    pub(super) fn is_code(&self, slot: &Slot) -> bool {
        matches!(slot.definition.kind, DefinitionKind::Function { .. }) || self.names_process(&slot.definition)
    }
}
