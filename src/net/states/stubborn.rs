//! Valmari's stubborn sets: in each state, only the moves of a set of rules that the others cannot interfere with.
//!
//! With an enabled rule, the set has all that conflict with it. With a disabled one, it has all that could remove one
//! obstacle. So no run outside the set enables or disables a member, and a way to a deadlock can always be reordered to
//! begin with one. These requirements form a graph, and the set is a lowest strong component that has a move.

use std::ops::Range;

use itertools::Itertools;

use super::packing::{Group, Move, Obstacle, Packing, Relations, Role};

/// What else a set must satisfy.
#[derive(Clone, Copy, Debug)]
pub struct Conditions {
    /// All its moves are internal, so that traces and failures are kept.
    pub is_internal: bool,
    pub proviso: Proviso,
    /// A program has rules that test variables, and rules with so few rivals that they are best tried first.
    pub is_program: bool,
}

/// Keeps a loop of reduced states from putting the other moves off for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proviso {
    None,
    /// Some move makes progress, so every state leads to one that is not reduced, and no error is missed.
    SomeProgress,
    /// Every move does, so every loop has a state that is not reduced, and no divergence is missed.
    AllProgress,
}

/// The vertices are the groups, then the rules.
pub struct Stubborn {
    conditions: Conditions,
    groups: u32,
    /// It starts with each group by itself.
    edges: Vec<u32>,
    /// For each vertex: a group's members, or a rule's conflicts.
    successors: Vec<Range<u32>>,
    waits_for: Vec<Range<u32>>,
    /// For each rule, about how many it conflicts with. It is empty unless the net is a program.
    rivals: Vec<u32>,
}

/// A vertex is on the stack, at some position below these, or else is:
const HARMLESS: u32 = u32::MAX - 1;
/// It leads to a set that has been judged, so any set with it is larger than that.
const SPOILT: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Vertex {
    /// The rest holds only in this search.
    visit: u64,
    status: u32,
}

/// What a rule's moves are like in this search.
#[derive(Clone, Copy, Default)]
struct Enabled {
    visit: u64,
    moves: u32,
    progressing: u32,
    is_visible: bool,
}

/// One thread's buffers.
#[derive(Default)]
pub struct Scratch {
    visit: u64,
    vertices: Vec<Vertex>,
    enabled: Vec<Enabled>,
    stack: Vec<u32>,
    /// The positions on the stack at which components may start.
    roots: Vec<u32>,
    /// The position and the remaining edges of each vertex on the path.
    path: Vec<(u32, Range<u32>)>,
    obstacles: Vec<Obstacle>,
    seeds: Vec<u32>,
    best: Vec<u32>,
}

impl Scratch {
    #[inline]
    fn status(&self, vertex: u32) -> Option<u32> {
        let Vertex { visit, status } = self.vertices[vertex as usize];
        (visit == self.visit).then_some(status)
    }

    #[inline]
    fn enabled(&self, vertex: u32) -> Option<Enabled> {
        Some(self.enabled[vertex as usize]).filter(|enabled| enabled.visit == self.visit)
    }

    fn settle(&mut self, from: usize, status: u32) {
        self.stack.drain(from..).for_each(|vertex| self.vertices[vertex as usize].status = status);
    }
}

impl Stubborn {
    pub fn new(places: usize, relations: &[Relations], conditions: Conditions) -> Stubborn {
        let groups = (places * Role::COUNT) as u32;
        let mut members = vec![Vec::new(); groups as usize];
        for (rule, relations) in (groups..).zip(relations) {
            relations.member_of.iter().for_each(|group| members[group.0 as usize].push(rule));
        }
        let mut edges = (0..groups).collect_vec();
        let mut add = |targets: &mut dyn Iterator<Item = u32>| {
            let first = edges.len() as u32;
            edges.extend(targets.sorted_unstable().dedup());
            first..edges.len() as u32
        };
        let mut successors = members.iter().map(|rules| add(&mut rules.iter().copied())).collect_vec();
        let mut add_groups =
            |groups: &[Group]| add(&mut groups.iter().map(|it| it.0).filter(|&it| !members[it as usize].is_empty()));
        successors.extend(relations.iter().map(|relations| add_groups(&relations.conflicts)));
        let waits_for = relations.iter().map(|relations| add_groups(&relations.waits_for)).collect();
        let rivals = relations.iter().filter(|_| conditions.is_program);
        let rivals = rivals.map(|it| it.conflicts.iter().map(|group| members[group.0 as usize].len() as u32).sum());
        Stubborn { conditions, groups, edges, successors, waits_for, rivals: rivals.collect() }
    }

    /// Keeps the moves of as small a set as it can find.
    pub fn reduce(
        &self,
        packing: &dyn Packing,
        state: &[u64],
        moves: &mut Vec<Move>,
        is_internal: impl Fn(&Move) -> bool,
        scratch: &mut Scratch,
    ) {
        // A last move disables every other.
        if moves.len() < 2 || moves.iter().any(|done| done.is_last) {
            return;
        }
        scratch.visit += 1;
        scratch.vertices.resize(self.successors.len(), Vertex::default());
        scratch.enabled.resize(self.successors.len(), Enabled::default());
        for done in moves.iter() {
            let vertex = self.groups + done.rule;
            let known = scratch.enabled(vertex).unwrap_or_default();
            scratch.enabled[vertex as usize] = Enabled {
                visit: scratch.visit,
                moves: known.moves + 1,
                progressing: known.progressing + u32::from(done.is_progress),
                is_visible: known.is_visible || !is_internal(done),
            };
        }
        let mut fewest = moves.len() as u32;
        scratch.seeds.clear();
        scratch.seeds.extend(moves.iter().map(|done| done.rule));
        if self.conditions.is_program {
            scratch.seeds.sort_by_key(|&rule| self.rivals[rule as usize]);
        }
        for index in 0..moves.len() {
            let seed = self.groups + scratch.seeds[index];
            if fewest > 1 && scratch.status(seed).is_none() {
                self.search(seed, packing, state, &mut fewest, scratch);
                scratch.settle(0, SPOILT);
            }
        }
        if fewest < moves.len() as u32 {
            scratch.best.sort_unstable();
            moves.retain(|done| scratch.best.binary_search(&(self.groups + done.rule)).is_ok());
        }
    }

    /// Goes depth first as far as the first component with a move. What it leaves on the stack leads there.
    fn search(&self, seed: u32, packing: &dyn Packing, state: &[u64], fewest: &mut u32, scratch: &mut Scratch) {
        scratch.path.clear();
        scratch.roots.clear();
        if !self.enter(seed, packing, state, scratch) {
            return;
        }
        while let Some((position, edges)) = scratch.path.last_mut() {
            let position = *position;
            let Some(next) = edges.next().map(|edge| self.edges[edge as usize]) else {
                scratch.path.pop();
                if scratch.roots.pop_if(|root| *root == position).is_some() {
                    if self.judge(position as usize, fewest, scratch) {
                        return;
                    }
                    scratch.settle(position as usize, HARMLESS);
                }
                continue;
            };
            match scratch.status(next) {
                None if self.enter(next, packing, state, scratch) => {}
                None | Some(SPOILT) => return,
                Some(HARMLESS) => {}
                Some(position) => while scratch.roots.pop_if(|root| *root > position).is_some() {},
            }
        }
    }

    /// Returns false if no set may have the vertex.
    #[inline]
    fn enter(&self, vertex: u32, packing: &dyn Packing, state: &[u64], scratch: &mut Scratch) -> bool {
        let (position, enabled) = (scratch.stack.len() as u32, scratch.enabled(vertex));
        scratch.vertices[vertex as usize] = Vertex { visit: scratch.visit, status: position };
        scratch.stack.push(vertex);
        scratch.roots.push(position);
        let edges = match vertex.checked_sub(self.groups).filter(|_| enabled.is_none()) {
            None => self.successors[vertex as usize].clone(),
            Some(rule) => self.scapegoat(rule, packing, state, scratch),
        };
        scratch.path.push((position, edges));
        enabled.is_none_or(|enabled| {
            !(self.conditions.is_internal && enabled.is_visible)
                && (self.conditions.proviso != Proviso::AllProgress || enabled.progressing == enabled.moves)
        })
    }

    /// The edges of a disabled rule: to the obstacle that looks as if it adds least to the set.
    #[inline(always)]
    fn scapegoat(&self, rule: u32, packing: &dyn Packing, state: &[u64], scratch: &mut Scratch) -> Range<u32> {
        let (mut least, mut edges) = (None, self.waits_for[rule as usize].clone());
        for are_tests in [false, true] {
            scratch.obstacles.clear();
            match are_tests {
                false => packing.obstacles(rule, state, &mut scratch.obstacles),
                true => packing.failing_tests(rule, state, &mut scratch.obstacles),
            }
            for &Obstacle { group: Group(group), is_coarse } in &scratch.obstacles {
                let cost = match scratch.status(group) {
                    Some(HARMLESS) => 0,
                    Some(SPOILT) => usize::MAX,
                    Some(_) => 1,
                    None if is_coarse => usize::MAX - 1,
                    None => 2 * self.successors[group as usize].len(),
                };
                if least.is_none_or(|least| cost < least) {
                    (least, edges) = (Some(cost), group..group + 1);
                }
            }
            if !self.conditions.is_program || least.is_some_and(|least| least <= 1) {
                break;
            }
        }
        edges
    }

    /// Whether the component from this position on has a move. If it is the best set so far, it is kept.
    #[inline]
    fn judge(&self, position: usize, fewest: &mut u32, scratch: &mut Scratch) -> bool {
        let members = scratch.stack[position..].iter().filter_map(|&vertex| scratch.enabled(vertex));
        let (moves, progressing) = members.fold((0, 0), |sums, rule| (sums.0 + rule.moves, sums.1 + rule.progressing));
        if (1..*fewest).contains(&moves) && (self.conditions.proviso == Proviso::None || progressing > 0) {
            let Scratch { best, stack, enabled, visit, .. } = scratch;
            *fewest = moves;
            best.clear();
            best.extend(stack[position..].iter().filter(|&&vertex| enabled[vertex as usize].visit == *visit));
        }
        moves > 0
    }
}
