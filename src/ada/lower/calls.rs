//! Calls: passes parameters by their modes, and expands subprograms in place (RM 6.4).

use itertools::Itertools;

use super::Lowerer;
use super::environment::Key;
use super::objects::{Place, Value};
use super::shapes::Shape;
use crate::ada::graph::term::Term;
use crate::ada::stop::{Result, Stop, error, refuse};
use crate::ada::typed::{
    Block, Body, Call, Callee, ExceptionId, Expr, ExprKind, Mode, Parameter, Statement, StatementKind, Subprogram,
    SubprogramId,
};
use crate::source::{Diagnostic, MAX_NESTING, Span};

/// A subprogram is expanded inside itself at most so deep, and until that has taken so much work.
const DEEPEST_RECURSION: usize = 32;
const LONGEST_RECURSION: usize = 4000;

/// An actual parameter, evaluated.
#[derive(Clone)]
pub struct Argument {
    pub mode: Mode,
    /// The formal's subtype.
    pub subtype: Shape,
    /// For an `in` scalar, its value; otherwise the object that was named.
    pub place: Place,
    pub span: Span,
}

impl<'a> Lowerer<'a> {
    pub(super) fn call(&mut self, Call { callee, arguments, span }: &'a Call) -> Result<Option<Value>> {
        match callee {
            Callee::Subprogram(id) => {
                let arguments = self.arguments(&self.tables[*id].parameters, arguments.iter().map(Option::as_ref))?;
                self.inline(*id, &arguments, *span)
            }
            Callee::Operation(operation) => self.external_call(operation, arguments, *span),
        }
    }

    pub(super) fn call_operator(
        &mut self,
        function: SubprogramId,
        left: Value,
        right: &'a Expr,
        span: Span,
    ) -> Result<Value> {
        let parameters = &self.tables[function].parameters;
        let subtype = self.shape(parameters[0].subtype, span)?;
        let place = self.convert(left, &subtype, span).map(|left| self.constant(left))?;
        let mut arguments = vec![Argument { mode: Mode::In, subtype, place, span }];
        arguments.extend(self.arguments(&parameters[1..], [Some(right)])?);
        Ok(self.inline(function, &arguments, span)?.expect("an operator has a result"))
    }

    pub(super) fn arguments(
        &mut self,
        formals: &'a [Parameter],
        actuals: impl IntoIterator<Item = Option<&'a Expr>>,
    ) -> Result<Vec<Argument>> {
        let mut arguments = Vec::new();
        for (Parameter { mode, subtype, default, .. }, actual) in formals.iter().zip(actuals) {
            let mut actual = actual.or(default.as_ref()).expect("only a parameter with a default can be left out");
            let subtype = self.shape(*subtype, actual.span)?;
            // A variable is converted on the way in and on the way back in any case.
            while let (ExprKind::Conversion(_, variable), Mode::Out | Mode::InOut) = (&actual.kind, mode) {
                actual = variable;
            }
            let place = match *mode == Mode::In && subtype.is_passed_by_copy() {
                true => self.value_as(actual, &subtype).map(|value| self.constant(value))?,
                false => self.place(actual, Some(&subtype))?,
            };
            arguments.push(Argument { mode: *mode, subtype, place, span: actual.span });
        }
        Ok(arguments)
    }

    /// The value that a parameter passed by copy starts with.
    pub(super) fn copy_in(&mut self, Argument { mode, subtype, place, span }: &Argument) -> Result<Value> {
        match (mode, subtype) {
            (Mode::Out, Shape::Discrete(_) | Shape::Real(_)) => self.default_value(subtype, "", *span),
            _ => self.copy(place).and_then(|value| self.convert_unread(value, subtype, *span)),
        }
    }

    pub(super) fn copy_out(&mut self, argument: &Argument, value: Value) -> Result<()> {
        let value = self.convert_unread(value, &argument.place.shape, argument.span)?;
        self.write(&argument.place.storage, value.term, argument.span)
    }

    /// Scalars are passed by copy, and arrays and records by reference, as GNAT does for all but the smallest.
    fn formal(&mut self, formal: &Parameter, argument: &Argument) -> Result<Place> {
        let Argument { mode, subtype, place, span } = argument;
        Ok(match subtype {
            _ if subtype.is_passed_by_copy() && *mode != Mode::In => {
                let (initial, object) = (self.copy_in(argument)?, &self.tables[formal.object]);
                self.variable(&object.name, object.span, subtype, initial, true)
            }
            Shape::Array(array) if array.is_constrained => {
                self.ensure_lengths(&place.shape, subtype, *span);
                Place { shape: subtype.clone(), ..place.clone() }
            }
            Shape::Record(record) if record.constraint.is_some() => {
                Place { shape: self.copy_in(argument)?.shape, ..place.clone() }
            }
            _ => place.clone(),
        })
    }

    pub(super) fn inline(&mut self, id: SubprogramId, arguments: &[Argument], span: Span) -> Result<Option<Value>> {
        let subprogram = &self.tables[id];
        if subprogram.is_predefined && matches!(subprogram.body, Body::Missing) {
            return self.inert_call(subprogram, arguments, span);
        }
        match self.expect_expandable(id, span) {
            // The rest of the expression may still be reached.
            Err(Stop::Unsupported(refusal)) => {
                self.refuse_here(&refusal);
                return self.inert_call(subprogram, &[], span).map_err(|_| Stop::Unsupported(refusal));
            }
            other => other?,
        }
        let site = self.site;
        self.expanding.push((id, self.work));
        let result =
            self.compound(None, |lowerer| lowerer.in_new_frame(|lowerer| lowerer.expand(subprogram, arguments)));
        self.expanding.pop();
        self.site = site;
        result
    }

    fn expect_expandable(&self, id: SubprogramId, span: Span) -> Result<()> {
        let subprogram = &self.tables[id];
        match &subprogram.body {
            Body::Missing => {
                let diagnostic = Diagnostic::error(format!("`{}` has no body", self.sources.text(subprogram.span)));
                return Err(diagnostic.at(span).related(subprogram.span, "it is declared here").into());
            }
            Body::Unsupported(refusal) => return Err(Stop::Unsupported(refusal.clone())),
            Body::Illegal(error) => return Err(error.clone().into()),
            Body::Abstract => return refuse("this dispatching call", span),
            _ if self.environment.get(Key::Body(id)).is_none() => {
                return refuse("calling a subprogram before its body is elaborated", span);
            }
            _ => {}
        }
        if self.expanding.len() >= MAX_NESTING {
            return error(format!("calls are nested more than {MAX_NESTING} deep here"), span);
        }
        let outer = self.expanding.iter().filter(|(own, _)| *own == id).collect_vec();
        match outer
            .first()
            .is_some_and(|(_, before)| outer.len() >= DEEPEST_RECURSION || self.work - before > LONGEST_RECURSION)
        {
            true => refuse("recursion as deep as this", span),
            false => Ok(()),
        }
    }

    fn expand(&mut self, subprogram: &'a Subprogram, arguments: &[Argument]) -> Result<Option<Value>> {
        let (site, formals) = (self.site, subprogram.parameters.iter().zip(arguments));
        let formals: Vec<_> = formals.map(|(formal, argument)| self.formal(formal, argument)).try_collect()?;
        subprogram.parameters.iter().zip(&formals).for_each(|(formal, place)| self.bind(formal.object, place.clone()));
        let shape = subprogram.result.map(|subtype| self.shape(subtype, subprogram.span)).transpose()?;
        let result = match (&subprogram.body, &shape) {
            (Body::Renaming(call), _) => self.call(call)?,
            // The result of a function that is one expression is a constant if its arguments are.
            (body, Some(shape)) if let Some(value) = lone_result(body) => Some(self.returned(value, shape)?),
            (Body::Block(block), _) => self.subprogram_body(subprogram, block, shape)?,
            _ => unreachable!("it has a body"),
        };
        self.site = site;
        for (argument, formal) in
            arguments.iter().zip(&formals).filter(|(it, _)| it.mode != Mode::In && it.subtype.is_passed_by_copy())
        {
            let value = self.copy(formal)?;
            self.copy_out(argument, value)?;
        }
        Ok(result.map(|Value { term, shape }| Value { term: self.shorten(term), shape }))
    }

    fn subprogram_body(
        &mut self,
        subprogram: &Subprogram,
        block: &'a Block,
        shape: Option<Shape>,
    ) -> Result<Option<Value>> {
        let result = (0..shape.as_ref().map_or(0, Shape::width)).map(|_| self.temporary("result")).collect_vec();
        self.inside(subprogram, |lowerer| {
            lowerer.returning(result.clone(), shape.clone(), |lowerer| {
                lowerer.block(block)?;
                if shape.is_some() {
                    let message = format!("`{}` ends without `return`", lowerer.sources.text(subprogram.span));
                    lowerer.raise(ExceptionId::PROGRAM_ERROR, message, block.end, None);
                }
                Ok(())
            })
        })?;
        Ok(shape.map(|shape| Value::assembled(&mut result.into_iter().map(Term::Var), &shape)))
    }

    /// A call of a library subprogram that has no effect, and whose results are not modelled.
    fn inert_call(&mut self, subprogram: &Subprogram, arguments: &[Argument], span: Span) -> Result<Option<Value>> {
        let what = match self.is_predefined(span) {
            true => "a result of the library".to_owned(),
            false => format!("the result of {}", self.quote(span)),
        };
        for argument in arguments.iter().filter(|argument| argument.mode != Mode::In) {
            let shape = if argument.subtype.is_passed_by_copy() { &argument.subtype } else { &argument.place.shape };
            let value = self.unknown(&what, shape);
            self.copy_out(argument, value)?;
        }
        subprogram.result.map(|subtype| self.shape(subtype, span).map(|shape| self.unknown(&what, &shape))).transpose()
    }
}

fn lone_result(body: &Body) -> Option<&Expr> {
    match body {
        Body::Expression(value) => Some(value),
        Body::Block(Block { declarations, statements, handlers, .. })
            if declarations.is_empty() && handlers.is_empty() =>
        {
            match &statements[..] {
                [Statement { kind: StatementKind::Return(value), .. }] => value.as_ref(),
                _ => None,
            }
        }
        _ => None,
    }
}
