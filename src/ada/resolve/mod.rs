//! Resolves a program's names and types, in the order of its text, and checks as much legality as that needs.
//!
//! An expression is resolved in two passes (RM 8.6): `types` finds, from the inside out, each type that it could have,
//! and `expression` chooses among them from the outside in.

mod aggregates;
mod attributes;
mod calls;
mod concurrent;
mod declarations;
mod expressions;
mod generics;
mod names;
mod operators;
mod scope;
mod standard;
mod statements;
mod subprograms;
mod types;

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use self::scope::{Entity, Overload, Scopes, View};
use super::library::{Library, full_name};
use super::stop::{Refusal, Result, refuse, unsupported};
use super::typed::{
    Block, Declaration, Expr, LoopId, ObjectId, Package, Policy, Program, Standard, SubprogramId, SubtypeId, Tables,
    TypeId, UnitId,
};
use super::{quote, syntax};
use crate::host::Budget;
use crate::source::{Sources, Span};

pub fn program(library: &Library, sources: &Sources, budget: &Budget) -> Result<Program> {
    let mut resolver = Resolver::new(library, sources, budget);
    resolver.standard()?;
    let mut last = None;
    for unit in &library.units {
        last = resolver.library_unit(unit)?;
    }
    let name = library.units.last().and_then(|main| main.path.last()).expect("there is a main procedure");
    let main = match last {
        Some(Entity::Overloads(overloads)) if let Overload::Subprogram(main) = overloads[0] => main,
        _ => return refuse("this kind of main procedure", name.span),
    };
    resolver.mark_allocating();
    let Resolver { tables, elaboration, finished_priority, policies, standard, facts, .. } = resolver;
    let Facts { has_priorities, has_abort, has_goto, has_backward_goto, handles_others, .. } = facts;
    Ok(Program {
        tables,
        library: elaboration,
        main,
        main_priority: finished_priority,
        policies,
        standard,
        has_priorities,
        has_abort,
        has_goto,
        has_backward_goto,
        handles_others,
        predefined_files: library.predefined_files.clone(),
    })
}

struct Resolver<'a> {
    library: &'a Library,
    sources: &'a Sources,
    budget: &'a Budget,
    tables: Tables,
    standard: Standard,
    scopes: Scopes<'a>,
    /// The names that can be seen from the text being resolved.
    view: View,
    context: Context,
    /// The declarative part so far.
    elaboration: Vec<Declaration>,
    /// Each library unit by its full name, with the scope of its context clauses.
    library_units: FxHashMap<String, (View, Entity<'a>)>,
    /// The scope that declares each type.
    homes: FxHashMap<TypeId, View>,
    /// The scope of each task or protected declaration.
    unit_scopes: FxHashMap<UnitId, View>,
    /// The variable that each renaming, or parameter of a loop over an array, is a part of.
    aliases: FxHashMap<ObjectId, ObjectId>,
    /// The constants that are a literal.
    literals: FxHashMap<ObjectId, i64>,
    deferred_constants: FxHashSet<ObjectId>,
    /// Subtypes that wait for a private type's full declaration.
    postponed: Vec<(SubtypeId, Span)>,
    awaiting_bodies: FxHashSet<SubprogramId>,
    /// The types that a function defines some operator for, each with whether `=` is among them.
    defined_operators: FxHashMap<TypeId, bool>,
    /// The types that the expressions of the current statement or declaration could have.
    possible_types: FxHashMap<*const syntax::Expr, Rc<[TypeId]>>,
    /// The objects that it has named so far.
    named: Vec<ObjectId>,
    /// The type of `@`.
    target: Option<TypeId>,
    /// That of the innermost subprogram, task or protected unit so far; and of the last subprogram.
    priority: Option<Expr>,
    finished_priority: Option<Expr>,
    policies: Vec<(Policy, Span)>,
    facts: Facts,
    allocations: Allocations,
    /// The generic units being instantiated, by their names' spans.
    instantiating: Vec<Span>,
    /// A `use` of a unit that is not supported, which may be what declares an unknown name.
    unsupported_use: Option<Refusal>,
    /// How many names and statements have been resolved.
    work: usize,
}

/// What the text being resolved stands inside.
#[derive(Clone, Default)]
struct Context {
    units: Vec<UnitId>,
    /// The task whose entries it may accept.
    task: Option<UnitId>,
    /// The subprogram, entry body or `accept`.
    callable: Option<SubprogramId>,
    /// The object of an extended `return`.
    returned: Option<ObjectId>,
    loops: Vec<EnclosingLoop>,
    is_handler: bool,
}

#[derive(Clone)]
struct EnclosingLoop {
    id: LoopId,
    name: Option<String>,
    parameter: Option<ObjectId>,
}

#[derive(Default)]
struct Facts {
    has_priorities: bool,
    has_abort: bool,
    has_goto: bool,
    has_backward_goto: bool,
    /// Those that have been passed.
    labels: FxHashSet<String>,
    handles_others: bool,
}

/// What tells which loops and tasks may allocate, once every subprogram's body is known.
#[derive(Default)]
struct Allocations {
    /// Each call of a subprogram, and as `None` each allocator, in the order of the text.
    sites: Vec<Option<SubprogramId>>,
    bodies: FxHashMap<SubprogramId, Range<usize>>,
    loops: Vec<(LoopId, Range<usize>)>,
    tasks: Vec<(UnitId, Range<usize>)>,
}

impl<'a> Resolver<'a> {
    fn new(library: &'a Library, sources: &'a Sources, budget: &'a Budget) -> Resolver<'a> {
        let mut scopes = Scopes::default();
        let unknown_yet = TypeId::UNIVERSAL_INTEGER;
        Resolver {
            library,
            sources,
            budget,
            tables: Tables::default(),
            standard: Standard { integer: unknown_yet, duration: unknown_yet, string: unknown_yet },
            view: scopes.root(),
            scopes,
            context: Context::default(),
            elaboration: Vec::new(),
            library_units: FxHashMap::default(),
            homes: FxHashMap::default(),
            unit_scopes: FxHashMap::default(),
            aliases: FxHashMap::default(),
            literals: FxHashMap::default(),
            deferred_constants: FxHashSet::default(),
            postponed: Vec::new(),
            awaiting_bodies: FxHashSet::default(),
            defined_operators: FxHashMap::default(),
            possible_types: FxHashMap::default(),
            named: Vec::new(),
            target: None,
            priority: None,
            finished_priority: None,
            policies: Vec::new(),
            facts: Facts::default(),
            allocations: Allocations::default(),
            instantiating: Vec::new(),
            unsupported_use: None,
            work: 0,
        }
    }

    /// Resolves a unit in a scope that holds what its clauses make visible, and gives what its name denotes.
    fn library_unit(&mut self, unit: &'a syntax::Unit) -> Result<Option<Entity<'a>>> {
        let (full, (name, parents)) = (full_name(&unit.path), unit.path.split_last().expect("a unit has a name"));
        let parent = match self.library_units.get(&full_name(parents)) {
            Some((_, Entity::Package(parent))) => *parent,
            _ => self.view,
        };
        let declared = self.library_units.get(&full).map(|(context, _)| *context);
        let context = match declared {
            Some(declaration) => self.scopes.open_body(declaration, declaration),
            None => self.scopes.open(parent, None),
        };
        unit.withs.iter().for_each(|path| self.with_clause(context, path));
        self.within(context, |resolver| {
            unit.context.iter().chain([&unit.item]).try_for_each(|declaration| resolver.declaration(declaration))
        })?;
        let entity = self.scopes.member(context, &name.key);
        if let (None, Some(entity)) = (declared, &entity) {
            self.library_units.insert(full.clone(), (context, entity.clone()));
            if !parents.is_empty() {
                self.scopes.declare(parent, &name.key, entity.clone());
            }
            let parts =
                self.library.units.iter().filter(|other| other.path.last().is_some_and(|it| it.key == name.key));
            if let Entity::Package(package) = entity
                && parts.filter(|other| full_name(&other.path) == full).count() == 1
            {
                // Its tasks are activated by the body that it is taken to have.
                let block = Block::empty(name.span);
                let body = Package { number: package.number(), prefix: String::new(), block, is_body: true };
                self.elaboration.push(Declaration::Package(body));
            }
        }
        Ok(entity)
    }

    /// A predefined unit that is not modelled is refused only where it is used.
    fn with_clause(&mut self, context: View, path: &[syntax::Identifier]) {
        let mut parent = context;
        for (depth, name) in path.iter().enumerate() {
            let entity = self.library_units.get(&full_name(&path[..=depth])).map(|(_, entity)| entity.clone());
            let entity = entity.unwrap_or_else(|| {
                let span = path[0].span.to(name.span);
                Entity::Unsupported(unsupported(&format!("the library unit {}", self.quote(span)), span).into())
            });
            if self.scopes.member(parent, &name.key).is_none() {
                self.scopes.declare(parent, &name.key, entity.clone());
            }
            let Entity::Package(package) = entity else { break };
            parent = package;
        }
    }

    fn within<T>(&mut self, view: View, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.view, view);
        let result = resolve(self);
        self.view = outer;
        result
    }

    fn in_new_scope<T>(&mut self, name: Option<&str>, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.open(self.view, name);
        self.within(scope, resolve)
    }

    fn in_context<T>(&mut self, context: Context, resolve: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = resolve(self);
        self.context = outer;
        result
    }

    /// Starts on a statement or a declaration.
    fn start_phrase(&mut self, span: Option<Span>) -> Result<()> {
        self.possible_types = FxHashMap::default();
        self.named.clear();
        self.spend(span)
    }

    fn spend(&mut self, span: Option<Span>) -> Result<()> {
        self.budget.proceed()?;
        // Only instances of generic units can make a program longer than its text.
        self.work += usize::from(!self.instantiating.is_empty());
        super::within_expansion_limit(self.work, span.or(self.instantiating.first().copied()))
    }

    fn is_predefined(&self, span: Span) -> bool {
        self.library.predefined_files.contains(&span.file)
    }

    fn quote(&self, span: Span) -> String {
        quote(self.sources, span)
    }

    fn mark_allocating(&mut self) {
        let Allocations { sites, bodies, loops, tasks } = &self.allocations;
        let mut callers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (&caller, range) in bodies {
            sites[range.clone()].iter().for_each(|&site| callers.entry(site).or_default().push(caller));
        }
        let (mut allocating, mut pending) = (FxHashSet::from_iter([None]), vec![None]);
        while let Some(site) = pending.pop() {
            let callers = callers.get(&site).into_iter().flatten().copied().map(Some);
            pending.extend(callers.filter(|&caller| allocating.insert(caller)));
        }
        let positions: Vec<_> = (0..sites.len()).filter(|&at| allocating.contains(&sites[at])).collect();
        let allocates = |range: &Range<usize>| {
            positions.get(positions.partition_point(|&at| at < range.start)).is_some_and(|at| range.contains(at))
        };
        loops.iter().for_each(|(id, range)| self.tables[*id].allocates = allocates(range));
        tasks.iter().for_each(|(id, range)| self.tables[*id].allocates = allocates(range));
    }
}

impl Block {
    fn empty(span: Span) -> Block {
        Block { declarations: Vec::new(), statements: Vec::new(), handlers: Vec::new(), begin: span, end: span }
    }
}
