//! Where the compressions of a term stand, and the same term with machines in their places.

use std::collections::VecDeque;
use std::rc::Rc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{CHASE, Compression, DETER, FAILURE_WATCHDOG, TRACE_WATCHDOG, if_possible};
use crate::process::{
    EventSet, Members, Node, Operand, Priority, Process, Proxy, Semantics, Store, Synchrony, Transform,
};
use crate::source::{Result, deeper};

/// Names and closures that start only after some step are unfolded in search of compressions, but only so many.
const LOOKAHEAD: usize = 200;
/// A context keeps track of no more outranked events than this.
const MAX_OUTRANKED: usize = 256;

/// What the surroundings of a process can see of it. Nothing is compressed under `chase` or `deter`, which see the
/// very order of internal steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Context {
    /// Its traces and divergences.
    Traces,
    /// Its stable failures too.
    Failures,
    /// Whether each event comes from a stable state, and what else that offers. A priority sees that, and so do the
    /// revivals and refusal-testing models.
    ///
    /// The events of the set, which is listed, are *outranked*: the surroundings never take one while the process can
    /// take an internal step or terminate. `tock` is, in a timed model. An operand is explored without those steps.
    Priority(EventSet),
}

impl Context {
    /// That of the operands of a term.
    fn within(self, semantics: &mut Semantics, node: &Node) -> Result<Context> {
        let listed = |store: &Store, set| match store.members(set) {
            Members::Listed(events) => events.to_vec(),
            _ => Vec::new(),
        };
        let store = &mut semantics.store;
        let outranked = match (self, node) {
            (_, &Node::Prioritise(_, priorities)) => {
                let sets = store.priority_rules(priorities).iter().map(|rule| rule.lower).chain([self.outranked()]);
                let events = sets.flat_map(|set| listed(store, set)).collect_vec();
                return Ok(Context::Priority(store.listed_set(events.into_iter().take(MAX_OUTRANKED))));
            }
            (Context::Priority(set), _) => listed(store, set),
            _ => return Ok(self),
        };
        let mut kept = Vec::new();
        for &event in &outranked {
            let is_kept = match *node {
                Node::Hide(_, hidden) => !semantics.contains(hidden, event)?,
                Node::Rename(_, relation) => semantics.store.renamed(relation, event).all(|it| outranked.contains(&it)),
                Node::Parallel(Synchrony::Linked(links), _) => {
                    !semantics.is_linked(links, 0, event)? && !semantics.is_linked(links, 1, event)?
                }
                // Merely to offer an event outside the alphabet is an error.
                Node::Confine(_, alphabet, _) => semantics.contains(alphabet, event)?,
                _ => true,
            };
            kept.extend(is_kept.then_some(event));
        }
        Ok(Context::Priority(semantics.store.listed_set(kept)))
    }

    fn outranked(self) -> EventSet {
        if let Context::Priority(outranked) = self { outranked } else { EventSet::EMPTY }
    }

    /// A term without the steps that this context never takes.
    pub fn restrict(self, store: &mut Store, term: Process) -> Process {
        if self.outranked() == EventSet::EMPTY {
            return term;
        }
        let priorities = store.priorities([Priority { lower: self.outranked(), higher: EventSet::EMPTY }]);
        store.add(Node::Prioritise(term, priorities))
    }
}

/// A term in its context.
pub type Placed = (Process, Context);

/// The part of a term that lies above its outermost compressions.
#[derive(Default)]
pub struct Region {
    /// Those compressions, each with whether it starts only after some step.
    pub sites: Vec<(Placed, bool)>,
    /// The terms on the way to them.
    above: FxHashSet<Placed>,
}

impl Region {
    pub fn of(semantics: &mut Semantics, root: Placed) -> Result<Region> {
        // What is ready to run is looked at in full, so it must be known to end.
        if if_possible(semantics.settle(root.0))?.is_none() {
            return Ok(Region::default());
        }
        let mut users = IndexMap::<Placed, Vec<Placed>, FxBuildHasher>::from_iter([(root, Vec::new())]);
        let (mut pending, mut sites, mut lookahead) = (VecDeque::from([(root, false)]), Vec::new(), LOOKAHEAD);
        while let Some((placed, is_guarded)) = pending.pop_front() {
            semantics.budget.proceed()?;
            match semantics.store.node(placed.0) {
                Node::Transformed(transform, _) if transform.is_transparent => {
                    sites.push((placed, is_guarded));
                    continue;
                }
                Node::Call(_) | Node::Suspended(_) if is_guarded && lookahead == 0 => continue,
                Node::Call(_) | Node::Suspended(_) if is_guarded => lookahead -= 1,
                _ => {}
            }
            let visited = map_parts(semantics, placed, &mut |_, part, role| {
                let known = users.entry(part).or_default();
                if known.is_empty() && part != root {
                    match is_guarded || role == Operand::Guarded {
                        true => pending.push_back((part, true)),
                        false => pending.push_front((part, false)),
                    }
                }
                known.push(placed);
                Ok(part.0)
            });
            // A fault is the search's to meet, and those beside it may be as slow to find.
            lookahead = if if_possible(visited)?.is_some() { lookahead } else { 0 };
        }
        let (mut above, mut reached) = (FxHashSet::default(), Vec::from_iter(sites.iter().map(|&(site, _)| site)));
        while let Some(placed) = reached.pop() {
            reached.extend(users[&placed].iter().filter(|&&user| above.insert(user)));
        }
        Ok(Region { sites, above })
    }

    /// The root of the region, with each site replaced as `fill` says.
    pub fn rewrite(
        &self,
        semantics: &mut Semantics,
        root: Placed,
        filled: FxHashMap<Placed, Process>,
    ) -> Result<Process> {
        let mut rewriter = Rewriter { region: self, known: filled, aliased: IndexMap::default() };
        let (whole, mut defined) = (rewriter.rewrite(semantics, root)?, 0);
        while let Some((&placed, &tag)) = rewriter.aliased.get_index(defined) {
            let rewritten = rewriter.rewrite(semantics, placed)?;
            semantics.stand_ins().insert((placed.0, tag), rewritten);
            defined += 1;
        }
        Ok(whole)
    }
}

/// Lower tags of [`Semantics::stand_ins`] are for finished compressions.
const FIRST_ALIAS: u32 = 6;

/// The key among the [stand-ins](Semantics::stand_ins) of the machine that a site has become.
pub fn machine_key(store: &mut Store, (site, context): Placed, is_thorough: bool) -> (Process, u32) {
    let kind = match context {
        Context::Traces => 0,
        Context::Failures => 1,
        Context::Priority(_) => 2,
    };
    (context.restrict(store, site), 2 * kind + u32::from(is_thorough))
}

/// Stands after a step for a term that has been rewritten, which lets a rewritten term recur. Its operand is a proxy
/// for the original.
static ALIAS: Transform = Transform {
    name: "",
    is_transparent: false,
    apply: |semantics, operand| {
        let Node::Proxy(proxy) = semantics.store.node(operand).clone() else { unreachable!("see `Rewriter`") };
        Ok(semantics.stand_ins().get(&(proxy.real, proxy.tag)).copied().unwrap_or(proxy.real))
    },
};

/// The term that an alias stands for; any other as it is.
pub fn without_alias(store: &Store, term: Process) -> Process {
    match *store.node(term) {
        Node::Transformed(transform, operand) if *transform == ALIAS => match store.node(operand) {
            Node::Proxy(proxy) => proxy.real,
            _ => term,
        },
        _ => term,
    }
}

struct Rewriter<'a> {
    region: &'a Region,
    known: FxHashMap<Placed, Process>,
    /// The terms that have aliases, each with its tag.
    aliased: IndexMap<Placed, u32, FxBuildHasher>,
}

impl Rewriter<'_> {
    /// A term stands in for itself until it has been rewritten, which keeps its tag from being used again.
    fn tag(&mut self, semantics: &mut Semantics, placed: Placed) -> u32 {
        *self.aliased.entry(placed).or_insert_with(|| {
            let tag = FIRST_ALIAS + semantics.stand_ins().len() as u32;
            semantics.stand_ins().insert((placed.0, tag), placed.0);
            tag
        })
    }

    fn rewrite(&mut self, semantics: &mut Semantics, placed: Placed) -> Result<Process> {
        match self.known.get(&placed) {
            Some(&known) => return Ok(known),
            None if !self.region.above.contains(&placed) => return Ok(placed.0),
            // An unguarded recursion is left for the search to report.
            None => self.known.insert(placed, placed.0),
        };
        semantics.budget.proceed()?;
        let rewritten = map_parts(semantics, placed, &mut |semantics, part, role| match role {
            Operand::Active => deeper(|| self.rewrite(semantics, part)),
            Operand::Guarded if self.region.above.contains(&part) || self.known.contains_key(&part) => {
                let proxy = Proxy { real: part.0, tag: self.tag(semantics, part), transitions: Vec::new() };
                let proxy = semantics.store.add(Node::Proxy(Rc::new(proxy)));
                Ok(semantics.store.add(Node::Transformed(&ALIAS, proxy)))
            }
            Operand::Guarded => Ok(part.0),
        })?;
        self.known.insert(placed, rewritten);
        Ok(rewritten)
    }
}

/// A term with `map` applied to its operands or, if it is a name, to its body.
fn map_parts(
    semantics: &mut Semantics,
    (term, context): Placed,
    map: &mut dyn FnMut(&mut Semantics, Placed, Operand) -> Result<Process>,
) -> Result<Process> {
    let body = match semantics.store.node(term).clone() {
        Node::Call(_) | Node::Suspended(_) => semantics.unfold(term)?,
        Node::Chase(_) => None,
        Node::Transformed(transform, _)
            if [&CHASE, &DETER, &TRACE_WATCHDOG, &FAILURE_WATCHDOG].contains(&transform) =>
        {
            None
        }
        Node::Transformed(transform, operand) => Some((transform.apply)(semantics, operand)?),
        node => {
            let context = context.within(semantics, &node)?;
            let node = node.map_operands(|operand, role| map(semantics, (operand, context), role))?;
            return Ok(semantics.store.add(node));
        }
    };
    body.map_or(Ok(term), |body| map(semantics, (body, context), Operand::Active))
}

/// What a site asks for, and of which operand. Compressions that stand directly within each other are done as one, and
/// so are bisimulations that only hiding separates.
pub fn read_site(semantics: &mut Semantics, (site, context): Placed) -> Result<(Compression, Placed)> {
    let (mut compression, mut operand, mut term) = (Compression::Explicate, site, site);
    let (mut seen, mut hidden) = (FxHashSet::default(), Vec::new());
    while seen.insert(term) {
        if let Node::Transformed(transform, inner) = *semantics.store.node(term) {
            let Some(own) = Compression::of(transform) else { break };
            let is_absorbed = |&both: &_| hidden.is_empty() || (both == compression && own != Compression::Normal);
            let Some(both) = own.with(compression).filter(is_absorbed) else { break };
            operand = hidden.iter().rfold(inner, |inner, &set| semantics.store.add(Node::Hide(inner, set)));
            (compression, term) = (both, inner);
        } else if let Node::Hide(inner, set) = *semantics.store.node(term) {
            hidden.push(set);
            term = inner;
        } else {
            let body = if seen.len() < LOOKAHEAD { if_possible(semantics.unfold(term))? } else { None };
            term = body.flatten().unwrap_or(term);
        }
    }
    let strongest = if matches!(context, Context::Priority(_)) { Compression::Branching } else { Compression::Normal };
    Ok((compression.min(strongest), (operand, context)))
}
