//! Sets and sequences written out or drawn from generators, and the statements that replicated operators share.

use std::rc::Rc;

use smallvec::{SmallVec, smallvec};

use super::fuel::{MAX_ELEMENTS, too_deep, within_limit};
use super::sequence::count;
use super::{Evaluator, Locate, fault};
use crate::cspm::names::{Binder, Expr, ExprKind, Items, Pattern, PatternKind, Reference, Statement};
use crate::cspm::syntax::{Binary, Collection};
use crate::cspm::value::{Cursor, Integers, Scope, Set, Value, Work, quoted};
use crate::source::{Result, deeper};

/// It is shown the scope, and the member of a set that the last generator has drawn.
type Visit<'a> = &'a mut dyn FnMut(&Scope, Option<&Value>) -> Result<()>;

/// A run through some statements.
struct Bindings<'a> {
    statements: &'a [Statement],
    outer: &'a Scope,
    /// The value of each source that does not depend on an earlier generator, once it has been needed.
    fixed_sources: SmallVec<[Option<Value>; 4]>,
    visit: Visit<'a>,
}

impl Evaluator<'_> {
    /// Visits each way of satisfying the statements, in order.
    pub(super) fn for_each_binding(
        &self,
        statements: &[Statement],
        scope: &Scope,
        mut visit: impl FnMut(&Scope) -> Result<()>,
    ) -> Result<()> {
        self.for_each_draw(statements, scope, &mut |scope, _| visit(scope))
    }

    fn for_each_draw(&self, statements: &[Statement], scope: &Scope, visit: Visit) -> Result<()> {
        let fixed_sources = smallvec![None; statements.len()];
        self.bind_from(0, scope, None, &mut Bindings { statements, outer: scope, fixed_sources, visit })
    }

    /// What `make` gives for each way of satisfying the statements.
    pub(super) fn gather<T>(
        &self,
        statements: &[Statement],
        scope: &Scope,
        mut make: impl FnMut(&Scope) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut made = Vec::new();
        self.for_each_binding(statements, scope, |scope| {
            made.push(make(scope)?);
            within_limit(made.len(), "the cases of a replicated operator or a comprehension")
        })?;
        Ok(made)
    }

    fn bind_from(&self, first: usize, scope: &Scope, drawn: Option<&Value>, run: &mut Bindings) -> Result<()> {
        self.fuel().spend(1)?;
        for (position, statement) in run.statements.iter().enumerate().skip(first) {
            match statement {
                Statement::Condition(condition) if self.evaluate_truth(condition, scope)? => {}
                Statement::Condition(_) => return Ok(()),
                Statement::Generator { pattern, source } => {
                    return deeper(|| self.generate(position, (pattern, source), scope, run));
                }
            }
        }
        (run.visit)(scope, drawn)
    }

    fn generate(
        &self,
        position: usize,
        (pattern, source): (&Pattern, &Rc<Expr>),
        scope: &Scope,
        run: &mut Bindings,
    ) -> Result<()> {
        let values = match &run.fixed_sources[position] {
            Some(values) => values.clone(),
            None => {
                let values = self.evaluate(source, scope)?;
                let is_fixed = position > 0 && source.facts.free.iter().all(|&symbol| run.outer.find(symbol).is_some());
                run.fixed_sources[position] = is_fixed.then(|| values.clone());
                values
            }
        };
        let elements;
        let candidates = match &values {
            Value::Set(set) => {
                let members = self.members(set).at(source.span)?;
                self.with_key(members, pattern, run.statements.get(position + 1), scope).unwrap_or(members)
            }
            sequence => {
                elements = self.elements(sequence).at(source.span)?;
                &elements
            }
        };
        let mut inner = scope.clone();
        for candidate in candidates {
            inner.return_to(scope);
            if self.matches(pattern, candidate, &mut inner)? {
                self.bind_from(position + 1, &inner, matches!(values, Value::Set(_)).then_some(candidate), run)?;
            }
        }
        Ok(())
    }

    /// The only members that can pass, if a generator and the next statement are like `(k, v) <- members, k == key`. That
    /// is how scripts look things up in a function that is a set of pairs.
    fn with_key<'v>(
        &self,
        members: &'v [Value],
        pattern: &Pattern,
        next: Option<&Statement>,
        scope: &Scope,
    ) -> Option<&'v [Value]> {
        let (PatternKind::Tuple(parts), Statement::Condition(condition)) = (&pattern.kind, next?) else { return None };
        let ExprKind::Binary(Binary::Equal, left, right) = &condition.kind else { return None };
        let PatternKind::Name(Binder::Variable(first)) = parts[0].kind else { return None };
        let is_first = |side: &Expr| matches!(side.kind, ExprKind::Name(Reference::Local(symbol)) if symbol == first);
        let other = if is_first(left) { right } else { is_first(right).then_some(left)? };
        // It is not in the scope yet if the pattern binds it.
        let key = self.in_place(other, scope).filter(|_| parts.iter().all(Pattern::is_open))?;
        if !matches!(key, Value::Int(_) | Value::Char(_) | Value::Constructor(_) | Value::Dot(_)) {
            return None;
        }
        let order = |member: &Value| if let Value::Tuple(parts) = member { parts[0].cmp(key) } else { member.cmp(key) };
        let rest = &members[members.partition_point(|member| order(member).is_lt())..];
        Some(&rest[..rest.iter().take_while(|member| order(member).is_eq()).count()])
    }

    pub(super) fn collection(
        &self,
        expr: &Rc<Expr>,
        kind: Collection,
        items: &Items,
        statements: &[Statement],
        scope: &Scope,
    ) -> Result<Value> {
        let set = match (kind, items) {
            (Collection::Sequence, _) => return self.start_comprehension(expr, scope),
            (Collection::Set, Items::Listed(items)) => self.listed_set(items, statements, scope),
            (Collection::Productions, Items::Listed(items)) => {
                self.union_for_each(items, statements, scope, |value| self.productions(value.atoms()))
            }
            (_, Items::Range { from, to }) => {
                let ranges = self.gather(statements, scope, |scope| {
                    self.bounds(from, to.as_ref(), scope).map(|(from, to)| Integers::between(Some(from), to))
                });
                Ok(Integers::union(ranges?).into())
            }
        };
        set.map(Value::Set)
    }

    fn bounds(&self, from: &Rc<Expr>, to: Option<&Rc<Expr>>, scope: &Scope) -> Result<(i64, Option<i64>)> {
        Ok((self.evaluate_integer(from, scope)?, to.map(|to| self.evaluate_integer(to, scope)).transpose()?))
    }

    fn listed_set(&self, items: &[Rc<Expr>], statements: &[Statement], scope: &Scope) -> Result<Set> {
        let generators = statements.iter().filter(|statement| matches!(statement, Statement::Generator { .. }));
        // Whether it has only kept some members of one set, which are then in order.
        let (mut members, mut is_filter) = (Vec::new(), items.len() == 1 && generators.count() == 1);
        self.for_each_draw(statements, scope, &mut |scope, drawn| {
            for item in items {
                let member = self.normal_of(item, scope, drawn).at(item.span)?;
                is_filter = is_filter && drawn == Some(&member);
                members.push(member);
            }
            if members.len() > 2 * MAX_ELEMENTS {
                self.put_in_order(&mut members)?;
            }
            Ok(())
        })?;
        if is_filter { Ok(self.ordered_set(members)) } else { self.set_of(members) }
    }

    /// The union of the members of a set of sets that is written out.
    pub(super) fn union_of_items(&self, items: &Items, statements: &[Statement], scope: &Scope) -> Result<Set> {
        let Items::Listed(items) = items else { return fault("`Union` needs a set of sets") };
        self.union_for_each(items, statements, scope, |value| self.set(value).cloned())
    }

    fn union_for_each(
        &self,
        items: &[Rc<Expr>],
        statements: &[Statement],
        scope: &Scope,
        set_for: impl Fn(&Value) -> Result<Set>,
    ) -> Result<Set> {
        let sets = self.gather(statements, scope, |scope| {
            items.iter().map(|item| set_for(&self.evaluate(item, scope)?).at(item.span)).collect::<Result<Vec<_>>>()
        })?;
        self.union(sets.into_iter().flatten())
    }

    fn start_comprehension(&self, expr: &Rc<Expr>, scope: &Scope) -> Result<Value> {
        let mut cursors = Vec::new();
        match self.run_statements(expr, 0, scope, &mut cursors)? {
            Some(items) => Ok(items),
            None => self.resume_comprehension(expr, cursors),
        }
    }

    /// Advances the generators until the comprehension has another element, or none is left.
    pub(super) fn resume_comprehension(&self, expr: &Rc<Expr>, mut cursors: Vec<Cursor>) -> Result<Value> {
        while let Some(cursor) = cursors.last_mut() {
            let Statement::Generator { pattern, source } = &comprehension_parts(expr).1[cursor.statement] else {
                unreachable!("only generators have cursors")
            };
            let remaining = cursor.remaining.clone();
            let Some(cell) = self.first_cell(&remaining).at(source.span)? else {
                cursors.pop();
                continue;
            };
            self.fuel().spend(1)?;
            (cursor.remaining, cursor.taken) = (cell.tail.clone(), cursor.taken + 1);
            if cursor.taken > MAX_ELEMENTS {
                let generator = quoted(self.script.sources.text(source.span));
                return Err(too_deep(&format!("drawing from {generator}"), MAX_ELEMENTS, "elements"));
            }
            let (mut scope, next) = (cursor.scope.clone(), cursor.statement + 1);
            if self.matches(pattern, &cell.head, &mut scope)?
                && let Some(items @ Value::Cons(_)) = self.run_statements(expr, next, &scope, &mut cursors)?
            {
                return self.append(&items, &Value::delayed(Work::Comprehend(expr.clone(), cursors)));
            }
        }
        Ok(Value::Nil)
    }

    /// Gives the items if the statements from `first` on are all conditions that hold. A generator gets a cursor.
    fn run_statements(
        &self,
        expr: &Expr,
        first: usize,
        scope: &Scope,
        cursors: &mut Vec<Cursor>,
    ) -> Result<Option<Value>> {
        let (items, statements) = comprehension_parts(expr);
        for (statement, written) in statements.iter().enumerate().skip(first) {
            match written {
                Statement::Condition(condition) if self.evaluate_truth(condition, scope)? => {}
                Statement::Condition(_) => return Ok(None),
                Statement::Generator { source, .. } => {
                    let remaining = self.evaluate(source, scope)?;
                    cursors.push(Cursor { statement, scope: scope.clone(), remaining, taken: 0 });
                    return Ok(None);
                }
            }
        }
        Ok(Some(match items {
            Items::Listed(items) => Value::sequence(items.iter().map(|item| self.delay(item, scope)), Value::Nil),
            Items::Range { from, to } => self.bounds(from, to.as_ref(), scope).map(|(from, to)| count(from, to))?,
        }))
    }
}

fn comprehension_parts(expr: &Expr) -> (&Items, &[Statement]) {
    let ExprKind::Collection { items, statements, .. } = &expr.kind else {
        unreachable!("only collections have these")
    };
    (items, statements)
}
