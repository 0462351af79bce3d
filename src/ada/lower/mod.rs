//! Elaborates a resolved program into a [`Graph`]. It expands every subprogram call in place, and gives every task and
//! protected object a thread of its own.

mod aborts;
mod aggregates;
mod arrays;
mod attributes;
mod calls;
mod channels;
mod checks;
mod declarations;
mod environment;
mod exceptions;
mod expressions;
mod flow;
mod growth;
mod instances;
mod loops;
mod masters;
mod objects;
mod operators;
mod pointers;
mod priorities;
mod protected;
mod reals;
mod records;
mod rendezvous;
mod requeues;
mod shapes;
mod statements;
mod subtypes;
mod tasks;
mod waits;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use self::aborts::Abortion;
use self::channels::Channel;
use self::environment::{Environment, Lifetime, Naming};
use self::exceptions::{Origin, Report};
use self::flow::Cursor;
use self::growth::Growth;
use self::instances::{Instance, InstanceId};
use self::masters::{Master, MasterId};
use self::objects::Place;
use self::priorities::Placeholder;
use self::shapes::{Contents, Shape};
use self::tasks::PendingBody;
use self::waits::Wait;
use super::graph::term::Term;
use super::graph::{Graph, NodeId, PoolId, Role, Site, ThreadId, UniqueNames};
use super::stop::{Refusal, Result, Stop};
use super::typed::{Body, Program, SubprogramId, Tables, TypeId};
use crate::host::Budget;
use crate::net::model::Var;
use crate::source::{Diagnostic, FileId, Sources, Span};

pub struct Lowered {
    pub graph: Graph,
    /// What is assumed.
    pub warnings: Vec<Diagnostic>,
    /// In full, each that a run might reach.
    pub refusals: Vec<Refusal>,
}

/// With `forgets_order`, an entry whose calls cannot be withdrawn serves them in any order. Its queue is only a tally, or if
/// nothing can look at it, is not there.
pub fn program(program: &Program, forgets_order: bool, sources: &Sources, budget: &Budget) -> Result<Lowered> {
    let main = &program.tables[program.main];
    let mut lowerer = Lowerer {
        program,
        tables: &program.tables,
        sources,
        budget,
        forgets_order: forgets_order && !program.has_policy(&priorities::QUEUE_POLICIES),
        graph: Graph::default(),
        lines: FxHashMap::default(),
        site: Site { span: main.span, line: 1 },
        environment: Environment::default(),
        naming: Naming { prefix: "".into(), lifetime: Lifetime::Program, packages: Vec::new() },
        thread: Cursor::new(ThreadId(0), NodeId(0), &main.name),
        bases: FxHashMap::default(),
        contents: FxHashMap::default(),
        instances: Vec::new(),
        channels: Vec::new(),
        masters: Vec::new(),
        pending_bodies: VecDeque::new(),
        waits: Vec::new(),
        pending_objects: VecDeque::new(),
        allocating_for: None,
        is_library_elaborated: false,
        abortions: Vec::new(),
        priorities: Vec::new(),
        placeholders: Vec::new(),
        origins: Vec::new(),
        reports: Vec::new(),
        designated: Vec::new(),
        growth: Growth::default(),
        object_names: UniqueNames::default(),
        destination: None,
        markers: FxHashMap::default(),
        kept: FxHashMap::default(),
        expanding: Vec::new(),
        target: None,
        warnings: Vec::new(),
        refusals: Vec::new(),
        work: 0,
    };
    lowerer.environment_task()?;
    lowerer.task_bodies()?;
    lowerer.protected_bodies()?;
    lowerer.link_waits()?;
    lowerer.link_masters()?;
    lowerer.link_reports()?;
    lowerer.fill_placeholders()?;
    lowerer.bound_by_growth();
    lowerer.warn_of_policies();
    Ok(Lowered { graph: lowerer.graph, warnings: lowerer.warnings, refusals: lowerer.refusals })
}

struct Lowerer<'a> {
    program: &'a Program,
    tables: &'a Tables,
    sources: &'a Sources,
    budget: &'a Budget,
    forgets_order: bool,
    graph: Graph,
    /// Where each file's lines start.
    lines: FxHashMap<FileId, Vec<u32>>,
    /// The statement or declaration being lowered.
    site: Site,
    environment: Environment,
    naming: Naming,
    thread: Cursor<'a>,
    /// The base subtype of each scalar type that is not derived.
    bases: FxHashMap<TypeId, Shape>,
    contents: FxHashMap<TypeId, Contents>,
    instances: Vec<Instance>,
    channels: Vec<Channel>,
    masters: Vec<Master>,
    pending_bodies: VecDeque<PendingBody>,
    /// The calls, whose replies are linked once it is known where each may be requeued.
    waits: Vec<Wait>,
    pending_objects: VecDeque<InstanceId>,
    /// The master of the tasks that the allocator being lowered makes.
    allocating_for: Option<MasterId>,
    is_library_elaborated: bool,
    abortions: Vec<Abortion>,
    /// The name and the base priority of each thread that may call. The first is the environment task.
    priorities: Vec<(Term, Term)>,
    placeholders: Vec<(Var, Placeholder)>,
    origins: Vec<Origin>,
    reports: Vec<Report>,
    /// What each access value designates, unless that is a task or protected object.
    designated: Vec<(TypeId, Place)>,
    growth: Growth,
    object_names: UniqueNames,
    /// What to name the next allocated object after.
    destination: Option<String>,
    /// For each subprogram's name, the pool of the tasks that are inside it.
    markers: FxHashMap<String, PoolId>,
    /// By their number, the pool for the `out` values of calls that are requeued on an entry without parameters.
    kept: FxHashMap<usize, PoolId>,
    /// The calls being expanded, each with the work that had been done before it.
    expanding: Vec<(SubprogramId, usize)>,
    /// What `@` stands for.
    target: Option<Place>,
    warnings: Vec<Diagnostic>,
    refusals: Vec<Refusal>,
    work: usize,
}

impl Lowerer<'_> {
    /// Lowers the library units, and then the main procedure.
    fn environment_task(&mut self) -> Result<()> {
        let (program, main) = (self.program, &self.tables[self.program.main]);
        let block = match &main.body {
            Body::Block(block) => block,
            Body::Unsupported(refusal) => return Err(Stop::Unsupported(refusal.clone())),
            Body::Illegal(error) => return Err(error.clone().into()),
            _ => unreachable!("the main unit is a procedure body"),
        };
        self.object_names.claim(&main.name);
        self.move_to(main.span);
        self.thread.at = self.add_thread(&main.name, true);
        self.set_priority(self.thread.priority.clone());
        self.as_task(None, None, block.end, |lowerer| {
            lowerer.declarations(&program.library)?;
            lowerer.is_library_elaborated = true;
            lowerer.move_to(main.span);
            lowerer.set_main_priority()?;
            lowerer.begin(main.span)?;
            lowerer.returning(Vec::new(), None, |lowerer| lowerer.block(block))
        })?;
        self.advance(Role::End);
        Ok(())
    }

    fn is_predefined(&self, span: Span) -> bool {
        self.program.predefined_files.contains(&span.file)
    }

    /// What happens in the predefined library is put down to the program's call of it.
    fn site_of(&mut self, span: Span) -> Site {
        if self.is_predefined(span) && !self.is_predefined(self.site.span) { self.site } else { self.locate(span) }
    }

    fn locate(&mut self, span: Span) -> Site {
        let starts = self.lines.entry(span.file).or_insert_with(|| {
            self.sources.file(span.file).text.match_indices('\n').map(|(at, _)| at as u32 + 1).collect()
        });
        Site { span, line: starts.partition_point(|&start| start <= span.start) + 1 }
    }

    fn move_to(&mut self, span: Span) {
        self.site = self.site_of(span);
    }

    fn spend(&mut self) -> Result<()> {
        self.budget.proceed()?;
        self.work += 1;
        super::within_expansion_limit(self.work.max(self.graph.edges.len() / 2), Some(self.site.span))
    }

    fn quote(&self, span: Span) -> String {
        super::quote(self.sources, span)
    }
}
