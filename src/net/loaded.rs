//! The nets of one loaded specification.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use super::model::Net;
use super::saturation::Saturation;
use super::{NetProcess, NetSource, Observed, Reduction, Sight};
use crate::check::{self, Decision, Options, Verdict};
use crate::host::Budget;
use crate::process::{Claim, Import, MachineId, Model, Node, Process, Semantics, Store};
use crate::source::{Diagnostic, Error, Result, SourceFile, Sources};
use crate::space::{Engine, Limits};

/// Clones share one list.
#[derive(Clone)]
pub struct Nets(Rc<Shared>);

struct Shared {
    reduction: Reduction,
    sources: Sources,
    budget: Budget,
    /// By the formula that is being checked, if any.
    observed: RefCell<Observed>,
    /// Whether a program runs a net other than its own.
    is_substituted: Cell<bool>,
    is_patient: Rc<Cell<bool>>,
    processes: RefCell<Vec<(MachineId, Rc<NetProcess>)>>,
}

impl Nets {
    pub fn new(reduction: Reduction, sources: &Sources, budget: &Budget) -> Nets {
        let (sources, budget) = (sources.clone(), budget.clone());
        Nets(Rc::new(Shared {
            reduction,
            sources,
            budget,
            observed: RefCell::default(),
            is_substituted: Cell::default(),
            is_patient: Rc::default(),
            processes: RefCell::default(),
        }))
    }

    pub(super) fn budget(&self) -> &Budget {
        &self.0.budget
    }

    /// Makes a whole system the process `main`.
    pub fn import(&self, store: &mut Store, source: NetSource) -> Result<Import> {
        let (process, net) = self.add(store, source)?;
        Ok(Import { name: "main".to_owned(), process, alphabet: net.alphabet(store)?, is_exchangeable: false })
    }

    /// Makes a net a process.
    pub fn add(&self, store: &mut Store, source: NetSource) -> Result<(Process, Rc<NetProcess>)> {
        let Shared { reduction, sources, budget, observed, is_patient, processes, .. } = &*self.0;
        let net =
            Rc::new(NetProcess::new(source, *reduction, &observed.borrow(), sources, budget, is_patient.clone())?);
        let (id, process) = net.install(store);
        processes.borrow_mut().push((id, net.clone()));
        Ok((process, net))
    }

    /// A limit on states that the user has set replaces the guess that a net which keeps growing is unbounded.
    pub fn explore_within(&self, limits: &Limits) {
        self.0.is_patient.set(limits.max_states.is_some());
    }

    fn look_up(&self, semantics: &mut Semantics, process: Process) -> Result<Option<(MachineId, Rc<NetProcess>)>> {
        let state = semantics.settle(process)?;
        let mut node = semantics.store.node(state);
        while let &Node::Confine(inner, ..) = node {
            node = semantics.store.node(inner);
        }
        Ok(self.0.processes.borrow().iter().find(|(id, _)| *node == Node::Machine(*id, 0)).cloned())
    }

    /// The machine that a process is, if it is a whole program.
    pub fn program(&self, semantics: &mut Semantics, process: Process) -> Result<Option<MachineId>> {
        let found = self.look_up(semantics, process)?;
        Ok(found.filter(|(_, net)| matches!(*net.source, NetSource::Program(_))).map(|(id, _)| id))
    }

    /// As [`check::decide`]. If the claim is that a net which does not unfold is free of deadlock, diagrams try too.
    pub fn decide(&self, semantics: &mut Semantics, claim: &Claim, options: &Options) -> Result<Decision> {
        if let Claim::DeadlockFree { process, model: Model::Failures } = *claim
            && !options.termination_is_deadlock
            && options.counterexamples == 1
            && let Some((machine, net)) = self.look_up(semantics, process)?
            && net.shared_rule().borrow_mut().unfolding()?.is_none()
        {
            let explicit = Options { limits: Limits { engine: Engine::Explicit, ..options.limits }, ..*options };
            let search = |semantics: &mut Semantics| check::decide(semantics, claim, &explicit);
            return match Saturation::new(net, machine, options.limits).beside(semantics, search) {
                Err(Error::Limit(limit)) => Ok(Decision::unexplored(Verdict::Unknown(*limit))),
                outcome => outcome,
            };
        }
        check::decide(semantics, claim, options)
    }

    /// Calls `look` with what the claim that is being checked can tell about a program.
    pub fn with_sight<T>(&self, look: impl FnOnce(Sight) -> T) -> T {
        self.0.observed.borrow().with_sight(self.0.reduction, look)
    }

    /// Lets the program run another of its nets, until the nets are next [reduced](Nets::reduce_for). The states settled
    /// so far must not be used again.
    pub fn substitute(&self, semantics: &mut Semantics, net: &Net) -> Result<()> {
        self.0.is_substituted.set(true);
        semantics.forget();
        let processes = self.0.processes.borrow();
        let mut programs = processes.iter().filter(|(_, process)| matches!(*process.source, NetSource::Program(_)));
        programs.try_for_each(|(_, program)| program.restart_with(net, &self.0.observed.borrow()))
    }

    /// The net that a process is. `typed` is how the user named it.
    pub fn find(&self, semantics: &mut Semantics, process: Process, typed: &SourceFile) -> Result<Rc<NetProcess>> {
        self.look_up(semantics, process)?.map(|(_, net)| net).ok_or_else(|| {
            Diagnostic::error(format!("`{}` is not a net", typed.text))
                .at(typed.whole())
                .help("name a net that is declared with `ecatnet(Name).`, or `main` in a PNML or Ada file")
                .into()
        })
    }

    /// Reduces the nets as far as a claim allows: the places that a formula mentions must be left alone, and its
    /// regions tracked. If that changes the nets, the states settled so far must not be used again, and the result is
    /// true.
    pub fn reduce_for(&self, semantics: &mut Semantics, claim: Option<&Claim>) -> Result<bool> {
        self.0.is_patient.set(false);
        let observed = match claim {
            Some(Claim::Ltl { formula, .. }) => Observed::by_formula(&self.0.sources, *formula),
            _ => Observed::default(),
        };
        if *self.0.observed.borrow() == observed && !self.0.is_substituted.get() {
            return Ok(false);
        }
        let mut changed = false;
        for (_, net) in self.0.processes.borrow().iter() {
            if net.restart_for(&observed)? {
                semantics.forget();
                changed = true;
            }
        }
        self.0.observed.replace(observed);
        self.0.is_substituted.set(false);
        Ok(changed)
    }
}
