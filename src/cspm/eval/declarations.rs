//! The script's top-level names: definitions, channels, constructors and types.

use std::cell::{Cell, RefCell};
use std::ops::Index;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::apply::part_for;
use super::{Evaluator, Locate};
use crate::cspm::names::{self, Declaration, Definition, DefinitionKind, Domain, Symbol};
use crate::cspm::types::Program;
use crate::cspm::value::{Constructor, Memo, Scope, Set, Shape, Slot, Type, Value};
use crate::process::Import;
use crate::source::{Diagnostic, Error, Result, Span, deeper};

pub struct Globals {
    names: BySymbol<Global>,
    constructors: BySymbol<Signature>,
    types: FxHashMap<Type, DeclaredType>,
    /// How many constructors are having their fields worked out.
    declaring: Cell<usize>,
    /// Types may be given by dotted values, whose check needs the types. Such values wait here until those are known.
    unchecked: RefCell<Vec<(Value, Span)>>,
}

struct BySymbol<T>(Vec<Option<Box<T>>>);

impl<T> BySymbol<T> {
    fn insert(&mut self, symbol: Symbol, entry: T) {
        self.0.resize_with(self.0.len().max(symbol.index() + 1), || None);
        self.0[symbol.index()] = Some(Box::new(entry));
    }

    #[inline]
    fn get(&self, symbol: Symbol) -> Option<&T> {
        self.0.get(symbol.index())?.as_deref()
    }
}

impl<T> Index<Symbol> for BySymbol<T> {
    type Output = T;

    #[inline]
    fn index(&self, symbol: Symbol) -> &T {
        self.get(symbol).expect("it is declared")
    }
}

enum Global {
    Defined(Rc<Slot>),
    Nametype(Domain, Memo<Set>),
    Known(Value),
}

struct Signature {
    constructor: Rc<Constructor>,
    declared: names::Constructor,
    /// A set for each field. There may be more of them than were written, as a written set may hold dotted values.
    fields: Memo<Vec<Set>>,
}

struct DeclaredType {
    set: Set,
    alternatives: Vec<names::Constructor>,
    expansion: Memo<Set>,
}

impl Globals {
    pub fn new(program: &Program, imports: &[Import]) -> Globals {
        let (names, constructors) = (BySymbol(Vec::new()), BySymbol(Vec::new()));
        let (types, declaring, unchecked) = Default::default();
        let mut globals = Globals { names, constructors, types, declaring, unchecked };
        let mut channels = Vec::new();
        for declaration in program.declarations() {
            match declaration {
                Declaration::Definition(definition) => globals.add_definition(definition),
                Declaration::Channel(channel) => {
                    globals.add_constructor(program, channel, Type::Events);
                    channels.push(channel.clone());
                }
                Declaration::Datatype { name, constructors } => {
                    constructors.iter().for_each(|one| globals.add_constructor(program, one, Type::Datatype(*name)));
                    globals.add_type(Type::Datatype(*name), program.name(*name), constructors.clone());
                }
                Declaration::Subtype { name, alternatives } => {
                    globals.add_type(Type::Subtype(*name), program.name(*name), alternatives.clone());
                }
                Declaration::Nametype { name, domain } => {
                    globals.names.insert(*name, Global::Nametype(domain.clone(), Memo::default()));
                }
                Declaration::Imported(name) => {
                    if let Some(import) = imports.iter().find(|import| *import.name == *program.name(*name)) {
                        globals.names.insert(*name, Global::Known(Value::Process(import.process)));
                    }
                }
            }
        }
        globals.add_type(Type::Events, "Events".into(), channels);
        globals
    }

    pub fn add_definition(&mut self, definition: &Rc<names::Definition>) {
        let slot = Rc::new(Slot::new(definition));
        definition.symbols().iter().for_each(|&name| self.names.insert(name, Global::Defined(slot.clone())));
    }

    fn add_constructor(&mut self, program: &Program, declared: &names::Constructor, yields: Type) {
        let symbol = declared.name;
        let constructor = Rc::new(Constructor { symbol, name: program.name(symbol), yields });
        self.names.insert(symbol, Global::Known(Value::Constructor(constructor.clone())));
        self.constructors
            .insert(symbol, Signature { constructor, declared: declared.clone(), fields: Memo::default() });
    }

    fn add_type(&mut self, declared: Type, name: Rc<str>, alternatives: Vec<names::Constructor>) {
        let set = Set::new(Shape::Declared(declared, name));
        if let Type::Datatype(symbol) | Type::Subtype(symbol) = declared {
            self.names.insert(symbol, Global::Known(Value::Set(set.clone())));
        }
        self.types.insert(declared, DeclaredType { set, alternatives, expansion: Memo::default() });
    }
}

impl<'a> Evaluator<'a> {
    #[inline]
    fn globals(&self) -> &'a Globals {
        &self.script.globals
    }

    /// Whether dotted values cannot be checked yet, since types are being worked out.
    pub(super) fn is_declaring(&self) -> bool {
        self.globals().declaring.get() > 0
    }

    /// Whether every dotted value that has been made is known to fit its type.
    #[inline]
    pub(super) fn is_all_checked(&self) -> bool {
        self.globals().unchecked.borrow().is_empty()
    }

    /// Takes a dotted value to check later.
    pub(super) fn defer_check(&self, value: &Value, span: Span) {
        self.globals().unchecked.borrow_mut().push((value.clone(), span));
    }

    /// A value that fails stays, so that nothing can go on to use a type that it has spoilt.
    fn check_deferred(&self) -> Result<()> {
        let mut waiting = self.globals().unchecked.take();
        waiting.reverse();
        while let Some((value, span)) = waiting.last() {
            if let Err(error) = self.fuel().spend(1).and_then(|()| self.check_fields(value.atoms())).at(*span) {
                self.globals().unchecked.borrow_mut().extend(waiting.into_iter().rev());
                return Err(error);
            }
            waiting.pop();
        }
        Ok(())
    }

    /// The value of a constructor or a global, if it is there for the taking.
    #[inline]
    pub(super) fn known_global(&self, symbol: Symbol) -> Option<&'a Value> {
        match &self.globals().names[symbol] {
            Global::Known(value) => Some(value),
            Global::Defined(slot) if !matches!(slot.definition.kind, DefinitionKind::Pattern { .. }) => {
                slot.value.result()
            }
            _ => None,
        }
    }

    pub(super) fn global(&self, symbol: Symbol) -> Result<Value> {
        match &self.globals().names[symbol] {
            Global::Known(value) => Ok(value.clone()),
            Global::Defined(slot) => Ok(part_for(symbol, slot, self.defined(slot, &Scope::default())?)),
            Global::Nametype(domain, set) => {
                let set = set.force(|| self.domain(domain))?;
                set.cloned().map(Value::Set).ok_or_else(|| self.circular(symbol).into())
            }
        }
    }

    pub(super) fn global_definition(&self, symbol: Symbol) -> Option<Rc<Definition>> {
        if let Global::Defined(slot) = self.globals().names.get(symbol)? { Some(slot.definition.clone()) } else { None }
    }

    pub(super) fn constructor(&self, symbol: Symbol) -> Value {
        Value::Constructor(self.globals().constructors[symbol].constructor.clone())
    }

    pub(super) fn all_events(&self) -> Set {
        self.globals().types[&Type::Events].set.clone()
    }

    #[inline]
    pub(super) fn field_sets(&self, constructor: &Constructor) -> Result<&'a [Set]> {
        match self.globals().constructors[constructor.symbol].fields.result() {
            Some(sets) if self.is_all_checked() => Ok(sets),
            _ => self.declare_fields(constructor),
        }
    }

    fn declare_fields(&self, constructor: &Constructor) -> Result<&'a [Set]> {
        let Signature { declared, fields, .. } = &self.globals().constructors[constructor.symbol];
        let Globals { declaring, unchecked, .. } = self.globals();
        let sets = fields.force(|| {
            declaring.update(|count| count + 1);
            let sets = self.fields(&declared.fields).at(declared.span);
            declaring.update(|count| count - 1);
            sets
        })?;
        if declaring.get() == 0 && !unchecked.borrow().is_empty() {
            self.check_deferred()?;
        }
        sets.map(Vec::as_slice).ok_or_else(|| {
            let message = format!("the type of `{}` is defined in terms of itself", constructor.name);
            Diagnostic::error(message).at(declared.span).into()
        })
    }

    #[inline]
    pub(super) fn arity(&self, constructor: &Constructor) -> Result<usize> {
        match self.field_sets(constructor) {
            // Its type may be waiting for this very answer. A fault of any other kind is met again, and reported.
            Err(Error::Invalid(_)) if self.is_declaring() => {
                Ok(self.globals().constructors[constructor.symbol].declared.fields.len())
            }
            sets => sets.map(<[Set]>::len),
        }
    }

    /// Whether the sets of the type's own fields are what is being evaluated.
    pub(super) fn is_being_declared(&self, declared: Type) -> bool {
        let Globals { types, constructors, .. } = self.globals();
        let DeclaredType { alternatives, expansion, .. } = &types[&declared];
        let has_own_fields = !matches!(declared, Type::Subtype(_));
        expansion.is_running()
            || (has_own_fields && alternatives.iter().any(|one| constructors[one.name].fields.is_running()))
    }

    /// A declared type as the union of its alternatives.
    pub(super) fn expansion(&self, declared: Type) -> Result<&'a Set> {
        let DeclaredType { set, alternatives, expansion } = &self.globals().types[&declared];
        let alternative = |written: &names::Constructor| {
            let head = [self.constructor(written.name)];
            match declared {
                Type::Subtype(_) => {
                    let mut fields = self.fields(&written.fields).at(written.span)?;
                    // Those that it leaves out take every value.
                    let all = self.field_sets(&self.globals().constructors[written.name].constructor)?;
                    fields.extend_from_slice(all.get(fields.len()..).unwrap_or_default());
                    Ok(Set::dotted(&head, &fields))
                }
                Type::Events | Type::Datatype(_) => self.productions(&head),
            }
        };
        let union = || Ok(Set::new(Shape::Union(alternatives.iter().map(alternative).collect::<Result<_>>()?)));
        let circular = || Diagnostic::error(format!("{} is defined in terms of itself", self.quote_set(set))).into();
        expansion.force(union)?.ok_or_else(circular)
    }

    fn fields(&self, domains: &[Domain]) -> Result<Vec<Set>> {
        let mut fields = Vec::new();
        for domain in domains {
            fields.extend(self.split_into_fields(&self.domain(domain)?)?);
        }
        Ok(fields)
    }

    /// A set, or the product that a tuple or a dotted value of sets stands for.
    fn product(&self, value: &Value) -> Result<Set> {
        let each = |parts: &[Value]| deeper(|| parts.iter().map(|part| self.product(part)).collect::<Result<Vec<_>>>());
        match self.force(value)? {
            Value::Tuple(parts) => Ok(Set::new(Shape::Tuples(each(parts)?))),
            Value::Dot(parts) => {
                let fields = each(parts)?.into_iter().map(|set| self.split_into_fields(&set));
                Ok(Set::dotted(&[], &fields.collect::<Result<Vec<_>>>()?.concat()))
            }
            set => self.set(set).cloned(),
        }
    }

    fn domain(&self, domain: &Domain) -> Result<Set> {
        deeper(|| match domain {
            Domain::Set(expr) => self.product(&self.evaluate(expr, &Scope::default())?).at(expr.span),
            Domain::Dotted(parts) => Ok(Set::dotted(&[], &self.fields(parts)?)),
            Domain::Tuple(parts) => {
                parts.iter().map(|part| self.domain(part)).collect::<Result<_>>().map(Shape::Tuples).map(Set::new)
            }
        })
    }
}
