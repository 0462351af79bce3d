//! The real process as a deterministic graph: a node is the set of states that one trace can lead to. Nodes are
//! numbered in the order in which they are found.

use std::ops::Range;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::closure::{Kernel, Offers, Targets, TauClosure, kernel};
use super::compiled::FIRST_TURN;
use super::meter::Meter;
use super::search::{Branch, NodeId, TraceGraph};
use super::weak::WeakSteps;
use crate::process::{Call, Process, Semantics, State};
use crate::source::Result;

/// While internal steps reach no more states than this they are all followed, which lists the nearest events first.
const SMALL_CLOSURE: usize = 64;

enum Target {
    Unsettled(Targets),
    Node(NodeId),
}

pub(super) struct Determinised<'a> {
    pub semantics: &'a mut Semantics,
    pub process: Process,
    /// The work that it does before a [compiled](super::compiled) graph is tried beside it.
    pub first_turn: u32,
    /// The first undefined name that was met: there may be traces that the graph lacks.
    pub undefined: Option<Call>,
    pub meter: Meter,
    /// Each kernel is sorted. With the range of `branches` of those that have been expanded.
    nodes: IndexMap<Kernel, Option<Range<u32>>, FxBuildHasher>,
    /// Every node is the end of a trace, so its first branch says so.
    branches: Vec<Branch>,
    targets: Vec<Target>,
    /// Once a closure has been large.
    weak: Option<WeakSteps>,
}

impl<'a> Determinised<'a> {
    pub const ROOT: NodeId = NodeId(0);
    pub const END: Branch = Branch::End(None, 0);

    pub fn new(semantics: &'a mut Semantics, process: Process) -> Result<Determinised<'a>> {
        let root = Kernel::from_elem(semantics.settle(process)?, 1);
        Ok(Determinised {
            meter: Meter::new(semantics),
            semantics,
            process,
            first_turn: FIRST_TURN,
            undefined: None,
            nodes: [(root, None)].into_iter().collect(),
            branches: vec![Self::END],
            targets: Vec::new(),
            weak: None,
        })
    }

    pub fn states(&self, node: NodeId) -> &[State] {
        self.nodes.get_index(node.0 as usize).expect("the node has been found").0
    }

    fn offers(&mut self, node: NodeId) -> Result<Offers> {
        let states = &self.nodes.keys()[node.0 as usize];
        if self.weak.is_none() {
            let (mut closure, most) = (TauClosure::new(states.iter().copied()), states.len() + SMALL_CLOSURE);
            let offers = closure.offers(self.semantics, &mut self.meter, most, |_, _| {})?;
            if !offers.is_cut_short {
                return Ok(offers);
            }
        }
        self.weak.get_or_insert_default().offers(self.semantics, &mut self.meter, states)
    }

    fn expand(&mut self, node: NodeId) -> Result<Range<u32>> {
        let offers = self.offers(node)?;
        self.undefined = self.undefined.or(offers.undefined);
        let first = self.branches.len() as u32;
        self.branches.push(Self::END);
        for (event, targets) in offers.targets {
            self.branches.push(Branch::Edge(event, self.targets.len() as u32));
            self.targets.push(Target::Unsettled(targets));
        }
        Ok(first..self.branches.len() as u32)
    }
}

impl TraceGraph for Determinised<'_> {
    fn semantics(&mut self) -> &mut Semantics {
        self.semantics
    }

    fn branches(&mut self, node: NodeId, at_limit: bool) -> Result<Range<u32>> {
        if at_limit {
            return Ok(0..1);
        }
        if let Some(known) = &self.nodes[node.0 as usize] {
            return Ok(known.clone());
        }
        let branches = self.expand(node)?;
        self.nodes[node.0 as usize] = Some(branches.clone());
        Ok(branches)
    }

    fn branch(&self, index: u32) -> Branch {
        self.branches[index as usize]
    }

    fn follow(&mut self, edge: u32) -> Result<NodeId> {
        let targets = match &self.targets[edge as usize] {
            Target::Node(node) => return Ok(*node),
            Target::Unsettled(targets) => targets,
        };
        let mut kernel = kernel(self.semantics, targets)?;
        kernel.sort_unstable();
        let entry = self.nodes.entry(kernel);
        let node = NodeId(entry.index() as u32);
        entry.or_default();
        self.targets[edge as usize] = Target::Node(node);
        Ok(node)
    }
}
