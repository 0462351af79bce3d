//! Listed sets are merged, filtered, searched and looked up by key in several ways, which must agree with a plain model.

use std::collections::BTreeSet;

use fastrand::Rng;
use itertools::Itertools;

use super::script::load;

const SIDE: u32 = 12;

type Model = BTreeSet<(u32, u32)>;

/// Ways to write a pair of numbers, as a value and as a pattern. Sets list them all in the same order.
const SPELLINGS: [&str; 5] = ["(#1, #2)", "B.#1.#2", "<#1, #2>", "(K.#1, <#2>)", "({#1}, K.#2)"];

struct Writer {
    rng: Rng,
    spelling: &'static str,
}

impl Writer {
    fn pair(&self, first: impl ToString, second: impl ToString) -> String {
        self.spelling.replace("#1", &first.to_string()).replace("#2", &second.to_string())
    }

    fn listed(&mut self) -> (String, Model) {
        let count = [0, 1, 3, 9, 40, 100][self.rng.usize(..6)];
        let pairs = (0..count).map(|_| (self.rng.u32(..SIDE), self.rng.u32(..SIDE))).collect_vec();
        (format!("{{{}}}", pairs.iter().map(|&(i, j)| self.pair(i, j)).join(", ")), pairs.into_iter().collect())
    }

    fn set(&mut self, depth: u32) -> (String, Model) {
        let Some(depth) = depth.checked_sub(1) else { return self.listed() };
        let ((a, own), n, pair) = (self.set(depth), self.rng.u32(..SIDE), self.pair("i", "j"));
        let kept = |test: &dyn Fn(u32, u32) -> bool| own.iter().copied().filter(|&(i, j)| test(i, j)).collect();
        match self.rng.u32(..10) {
            0 => (format!("{{{pair} | {pair} <- {a}, i != {n}}}"), kept(&|i, _| i != n)),
            1 => (format!("{{{pair} | n <- {{{n}}}, {pair} <- {a}, i == n}}"), kept(&|i, _| i == n)),
            2 => (format!("{{{pair} | {pair} <- {a}, j == i}}"), kept(&|i, j| i == j)),
            3 => (format!("{{{} | {pair} <- {a}}}", self.pair("j", "i")), own.iter().map(|&(i, j)| (j, i)).collect()),
            4 => (format!("row({a}, {n})"), kept(&|i, _| i == n)),
            kind => {
                let (b, other) = self.set(depth);
                match kind {
                    5 => (format!("union({a}, {b})"), &own | &other),
                    6 => (format!("inter({a}, {b})"), &own & &other),
                    7 => (format!("diff({a}, {b})"), &own - &other),
                    8 => (format!("{{x | x <- {a}, member(x, {b})}}"), &own & &other),
                    _ => {
                        let (c, third) = self.listed();
                        (format!("Union({{{a}, {b}, {c}}})"), &(&own | &other) | &third)
                    }
                }
            }
        }
    }
}

#[test]
fn listed_sets_agree_with_a_plain_model() {
    let mut members = 0;
    for (seed, spelling) in SPELLINGS.into_iter().enumerate() {
        let mut writer = Writer { rng: Rng::with_seed(seed as u64), spelling };
        let (pair, last) = (writer.pair("i", "j"), SIDE - 1);
        let mut script = load(&format!(
            "N = {{0..{last}}}
             datatype T = B.N.N | K.N
             keyed(s) = {{(K.i, {pair}) | {pair} <- s}}
             at(f, key) = {{v | (k, v) <- f, key == k}}
             row(s, n) = at(keyed(s), K.n)
             listing(s) = <(i, j) | {pair} <- seq(s)>
             found(s) = <(i, j) | i <- <0..{last}>, j <- <0..{last}>, member({pair}, s)>
             facts(s, t) = (listing(s), found(s), card(s), s <= t, s == t, s == union(s, t))"
        ));
        for _ in 0..20 {
            let ((a, own), (b, other)) = (writer.set(2), writer.set(1));
            let listing = format!("<{}>", own.iter().map(|pair| format!("{pair:?}")).join(", "));
            let relations = format!("{}, {}, {}", own.is_subset(&other), own == other, other.is_subset(&own));
            let expected = format!("({listing}, {listing}, {}, {relations})", own.len());
            script.values(&[(&format!("facts({a}, {b})"), &expected)]);
            members += own.len();
        }
    }
    assert!(members > 1000, "only {members} members");
}
