//! A net that forgets something has the traces of the program, and is free of deadlock only if the program is.

use std::collections::BTreeSet;

use super::explore::{Outcome, Space, load};
use super::generate;
use crate::ada::{Doubts, Exceptions, Variant};
use crate::net::Sight;

/// Of up to four events.
fn has_every_trace(coarse: &Space, exact: &Space) -> bool {
    let mut pairs = BTreeSet::from([(coarse.closure(vec![0]), exact.closure(vec![0]))]);
    for _ in 0..4 {
        for (wide, narrow) in std::mem::take(&mut pairs) {
            let mut offered = coarse.after(&wide);
            for (label, narrow) in exact.after(&narrow) {
                let Some(wide) = offered.remove(label) else { return false };
                pairs.insert((wide, narrow));
            }
        }
    }
    true
}

/// It deadlocks unless the count is 3 at the end.
fn counting(turns: u64) -> String {
    format!(
        "procedure Counting is
           type Small is mod 5;
           protected Tally is procedure Add; function Total return Small; private Sum : Small := 0; end;
           protected body Tally is
              procedure Add is begin Sum := Sum + 1; end;
              function Total return Small is (Sum);
           end;
           task Adder is entry Done; end;
           task body Adder is begin for I in 1 .. {turns} loop Tally.Add; end loop; accept Done; end;
           task Stuck is entry Go; end;
           task body Stuck is begin accept Go; end;
           Laps : Integer := 0;
        begin
           Adder.Done;
           while Laps /= 40 loop Laps := Laps + 1; end loop;
           if Tally.Total = 3 then Stuck.Go; end if;
        end;"
    )
}

#[test]
fn forgetting_loses_no_trace_and_no_deadlock() {
    let exact = Variant { exceptions: Exceptions::Follow, hides_variables: true, ..Variant::default() };
    let order = Variant { doubts: Doubts::Allow, forgets_order: true, ..exact };
    let (turns, counts) = (Variant { forgets_turns: true, ..order }, Variant { forgets_counts: true, ..order });
    let variants = [order, turns, counts, Variant { forgets_data: true, forgets_counts: true, ..turns }];
    let (mut compared, mut proofs, mut deadlocks) = ([0; 4], 0, 0);
    for text in (200..230).map(generate::often_deadlocked).chain([2, 3].map(counting)) {
        let program = load(&text).unwrap_or_else(|message| panic!("{message}"));
        let translate = |variant| program.variant(variant).translate(Sight { allows_fusion: true, observed: &[] });
        let own = Space::of(translate(exact).unwrap().net, &[]);
        for (variant, compared) in variants.into_iter().zip(&mut compared) {
            let net = translate(variant).unwrap();
            if net.has_forgotten && net.has_every_run {
                let coarse = Space::of(net.net, &[]);
                let [has_one, may_have_one] = [&own, &coarse].map(|it| it.outcomes().contains(&Outcome::Deadlocks));
                assert!(has_every_trace(&coarse, &own) && (may_have_one || !has_one), "it {variant}:\n{text}");
                *compared += 1;
                proofs += u32::from(!may_have_one);
                deadlocks += u32::from(has_one);
            }
        }
    }
    assert!(!compared.contains(&0) && proofs > 3 && deadlocks > 3, "{compared:?} {proofs} {deadlocks}");
}
