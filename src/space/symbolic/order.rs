//! The order of the levels. Diagrams are small when the variables of each rule are close together.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use itertools::Itertools;

use super::meter::Meter;
use super::relation::Level;
use crate::source::Result;

/// FORCE stops after this many rounds that bring no better order, or this many in all.
const IDLE_ROUNDS: usize = 4;
const MAX_ROUNDS: usize = 100;
/// Sifting moves a variable at most this far at a time, in so many rounds, and stops after so many operations.
const SIFTING_REACH: usize = 20;
const SIFTING_ROUNDS: usize = 4;
const SIFTING_WORK: usize = 1 << 22;

/// The variables, and the sets of them that rules join.
pub struct Hypergraph {
    groups: Vec<Vec<usize>>,
    /// The groups of each variable, and then the members of each group, which is numbered after the variables.
    neighbours: Vec<Vec<usize>>,
    variables: usize,
}

impl Hypergraph {
    pub fn new(variables: usize, mut groups: Vec<Vec<usize>>) -> Hypergraph {
        for group in &mut groups {
            group.sort_unstable();
            group.dedup();
        }
        let groups = groups.into_iter().filter(|group| group.len() > 1).sorted_unstable().dedup().collect_vec();
        let mut neighbours = vec![Vec::new(); variables];
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|&variable| neighbours[variable].push(variables + index));
        }
        neighbours.extend(groups.iter().cloned());
        Hypergraph { groups, neighbours, variables }
    }

    /// How many [orders](Hypergraph::levels) there are.
    pub const ORDERS: usize = 4;

    /// The level of each variable in one of the orders. No measure of an order tells well how large its diagrams will
    /// be, so they are of different kinds, and the likeliest is the first.
    pub fn levels(&self, order: usize, meter: &mut Meter) -> Result<Vec<Level>> {
        let as_given = (0..self.variables).collect();
        let mut levels = match order {
            0 => {
                let seeds = [self.sloan(1, meter)?, self.sloan(16, meter)?, as_given];
                let candidates: Vec<_> = seeds.into_iter().map(|seed| self.force(seed, meter)).try_collect()?;
                candidates.into_iter().min_by_key(|levels| self.span(levels)).unwrap_or_default()
            }
            1 => self.sloan(16, meter)?,
            2 => self.sift(self.force(as_given, meter)?, meter)?,
            _ => self.sift(as_given, meter)?,
        };
        // A rule is the cheaper the lower its top.
        let ends = self.groups.iter().map(|group| extent(group, &levels));
        if ends.map(|(top, bottom)| top + bottom + 1).sum::<usize>() < self.groups.len() * self.variables {
            levels.iter_mut().for_each(|level| *level = self.variables - 1 - *level);
        }
        Ok(levels)
    }

    fn size(&self) -> usize {
        self.neighbours.iter().map(|neighbours| 1 + neighbours.len()).sum()
    }

    fn span(&self, levels: &[Level]) -> usize {
        self.groups.iter().map(|group| extent(group, levels)).map(|(top, bottom)| bottom - top).sum()
    }

    /// Aloul, Markov and Sakallah's FORCE: each variable moves to the mean of the centres of its groups.
    fn force(&self, mut levels: Vec<Level>, meter: &mut Meter) -> Result<Vec<Level>> {
        let (mut best, mut idle) = ((self.span(&levels), levels.clone()), 0);
        for _ in 0..MAX_ROUNDS {
            meter.spend(self.size() / 4 + self.variables)?;
            let mean =
                |of: &[usize], at: &dyn Fn(usize) -> f64| of.iter().map(|&it| at(it)).sum::<f64>() / of.len() as f64;
            let centres = self.groups.iter().map(|group| mean(group, &|it| levels[it] as f64)).collect_vec();
            let pulls = (0..self.variables).map(|variable| match &self.neighbours[variable][..] {
                [] => (levels[variable] as f64, levels[variable], variable),
                groups => (mean(groups, &|it| centres[it - self.variables]), levels[variable], variable),
            });
            let order = pulls.sorted_unstable_by(|one, other| one.0.total_cmp(&other.0).then(one.1.cmp(&other.1)));
            levels = inverse(&order.map(|(_, _, variable)| variable).collect_vec());
            let span = self.span(&levels);
            idle += 1;
            if span < best.0 {
                (best, idle) = ((span, levels.clone()), 0);
            } else if idle == IDLE_ROUNDS {
                break;
            }
        }
        Ok(best.1)
    }

    /// Moves each variable in turn to where the logarithms of the spans have the least sum. That draws small clusters
    /// tight, which FORCE does not.
    fn sift(&self, mut levels: Vec<Level>, meter: &mut Meter) -> Result<Vec<Level>> {
        // In integers, and linear between powers of two, so that every machine gets the same.
        let logarithm = |span: usize| (i64::from(span.ilog2()) << 10) + ((span as i64) << 10 >> span.ilog2());
        let cost = |group: &[usize], levels: &[Level]| {
            let (top, bottom) = extent(group, levels);
            logarithm(bottom - top)
        };
        let mut costs = self.groups.iter().map(|group| cost(group, &levels)).collect_vec();
        let (mut order, mut work) = (inverse(&levels), 0);
        for variable in (0..SIFTING_ROUNDS).flat_map(|_| 0..self.variables) {
            let (home, mut total, mut looked_at) = (levels[variable], 0, 0);
            let mut best = (0, home);
            let ends = [home.saturating_sub(SIFTING_REACH), (home + SIFTING_REACH).min(self.variables - 1)];
            for end in ends.map(Some).into_iter().chain([None]) {
                let end = end.unwrap_or(best.1);
                while levels[variable] != end {
                    let from = levels[variable];
                    let to = if end < from { from - 1 } else { from + 1 };
                    order.swap(from, to);
                    levels.swap(order[from], order[to]);
                    for group in
                        [from, to].iter().flat_map(|&it| &self.neighbours[order[it]]).map(|it| it - self.variables)
                    {
                        let new = cost(&self.groups[group], &levels);
                        total += new - std::mem::replace(&mut costs[group], new);
                        looked_at += 2 + self.groups[group].len();
                    }
                    best = if total < best.0 { (total, to) } else { best };
                }
            }
            // Looking at a level takes far less than an operation on a diagram.
            meter.spend(1 + looked_at / 32)?;
            work += looked_at / 32;
            if work > SIFTING_WORK {
                break;
            }
        }
        Ok(levels)
    }

    /// Sloan's order: from one end of the graph to the other, taking next what adds least to the front. The front
    /// counts `weight` times as much as the distance that is left.
    fn sloan(&self, weight: i64, meter: &mut Meter) -> Result<Vec<Level>> {
        #[derive(Clone, Copy, PartialEq, PartialOrd)]
        enum Stage {
            Far,
            Front,
            Taken,
        }
        meter.spend(4 * self.size())?;
        let (mut stages, mut order) = (vec![Stage::Far; self.neighbours.len()], Vec::new());
        let (mut distances, mut priorities) = (vec![0; stages.len()], vec![0; stages.len()]);
        for seed in 0..self.variables {
            if stages[seed] != Stage::Far {
                continue;
            }
            let start = self.farthest(&self.measure(seed, &mut distances), &distances);
            let end = self.farthest(&self.measure(start, &mut distances), &distances);
            for vertex in self.measure(end, &mut distances) {
                priorities[vertex] = distances[vertex] as i64 - 2 * weight * (self.neighbours[vertex].len() as i64 + 1);
            }
            let mut queue = BinaryHeap::from([(priorities[start], Reverse(start))]);
            while let Some((priority, Reverse(vertex))) = queue.pop() {
                if stages[vertex] == Stage::Taken || priority != priorities[vertex] {
                    continue;
                }
                let was = std::mem::replace(&mut stages[vertex], Stage::Taken);
                order.extend((vertex < self.variables).then_some(vertex));
                let arriving = self.neighbours[vertex].iter().filter(|&&it| stages[it] == Stage::Far).collect_vec();
                for &arrival in arriving.into_iter().chain((was == Stage::Far).then_some(&vertex)) {
                    stages[arrival] = if arrival == vertex { Stage::Taken } else { Stage::Front };
                    for &near in self.neighbours[arrival].iter().chain([&arrival]) {
                        priorities[near] += 2 * weight;
                        queue.extend((stages[near] < Stage::Taken).then_some((priorities[near], Reverse(near))));
                    }
                }
            }
        }
        Ok(inverse(&order))
    }

    /// Writes the distances from a vertex, and lists those that have one, nearest first.
    fn measure(&self, from: usize, distances: &mut [usize]) -> Vec<usize> {
        let (mut seen, mut queue) = (indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::default(), VecDeque::new());
        queue.push_back((from, 0));
        seen.insert(from);
        while let Some((vertex, distance)) = queue.pop_front() {
            distances[vertex] = distance;
            queue.extend(self.neighbours[vertex].iter().filter(|&&it| seen.insert(it)).map(|&it| (it, distance + 1)));
        }
        seen.into_iter().collect()
    }

    fn farthest(&self, vertices: &[usize], distances: &[usize]) -> usize {
        let key = |&vertex: &usize| (Reverse(distances[vertex]), self.neighbours[vertex].len());
        vertices.iter().copied().min_by_key(key).expect("a vertex is at some distance from itself")
    }
}

/// The highest and the lowest level of a group.
fn extent(group: &[usize], levels: &[Level]) -> (Level, Level) {
    group.iter().fold((Level::MAX, 0), |(top, bottom), &it| (top.min(levels[it]), bottom.max(levels[it])))
}

fn inverse(permutation: &[usize]) -> Vec<usize> {
    let mut inverse = vec![0; permutation.len()];
    permutation.iter().enumerate().for_each(|(index, &image)| inverse[image] = index);
    inverse
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::Budget;

    #[test]
    fn a_shuffled_ring_is_laid_out_again() {
        let (mut names, mut meter) = ((0..100).collect_vec(), Meter::new(&Budget::default()));
        fastrand::Rng::with_seed(1).shuffle(&mut names);
        // The last two variables are in no group.
        let graph = Hypergraph::new(102, (0..100).map(|at| vec![names[at], names[(at + 1) % 100]]).collect());
        let orders = (0..Hypergraph::ORDERS).map(|order| graph.levels(order, &mut meter).unwrap()).collect_vec();
        assert!(orders.iter().all(|levels| levels.iter().copied().sorted().eq(0..102)));
        assert!(graph.span(&orders[0]) <= 2 * 101);
        assert!(graph.span(&orders[3]) < graph.span(&(0..102).collect_vec()));
    }
}
