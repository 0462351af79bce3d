//! Each process operator, against a process that spells out what it means.

use super::script::{all_hold, load};

const CHANNELS: &str = "
    datatype T = None | Some.{0..1}
    channel a, b, e, tock
    channel c, d : {0..1}
    channel pair : {0..1}.{0..1}
    channel t : T.Bool
    channel number : Int
";

#[track_caller]
fn same(definitions: &str, pairs: &[(&str, &str)]) {
    load(&format!("{CHANNELS}\n{definitions}")).same(pairs);
}

#[test]
fn inputs_and_outputs() {
    same(
        "Any(S) = [] x : S @ x -> STOP",
        &[
            ("c?x -> d!(1 - x) -> STOP", "c.0 -> d.1 -> STOP [] c.1 -> d.0 -> STOP"),
            ("pair?x!x -> STOP", "Any({pair.0.0, pair.1.1})"),
            ("pair?x?y:{x..1} -> STOP", "Any({pair.0.0, pair.0.1, pair.1.1})"),
            ("pair?both -> pair!both -> STOP", "pair?x.y -> pair.x.y -> STOP"),
            ("pair?1._ -> STOP", "Any({| pair.1 |})"),
            ("t?Some.x!(x == 0) -> STOP", "Any({t.Some.0.true, t.Some.1.false})"),
            ("t.Some?x?true -> STOP", "Any({t.Some.0.true, t.Some.1.true})"),
            ("t?x!true -> STOP", "Any({t.x.true | x <- T})"),
            ("t?None?_ -> STOP", "Any({| t.None |})"),
            (
                "number?x:{-1, 5} -> number!(x + 1) -> STOP",
                "number.(-1) -> number.0 -> STOP [] number?5 -> number.6 -> STOP",
            ),
            ("c?x:{} -> SKIP", "STOP"),
            ("c$x -> STOP", "c.0 -> STOP |~| c.1 -> STOP"),
            ("pair$x?y -> STOP", "pair.0?y -> STOP |~| pair.1?y -> STOP"),
        ],
    );
}

#[test]
fn binary_operators() {
    same(
        "",
        &[
            ("true & a -> STOP [] false & b -> STOP", "a -> STOP"),
            ("a -> SKIP ; b -> SKIP ; e -> SKIP", "a -> b -> e -> SKIP"),
            ("a -> STOP [> b -> STOP", "(a -> STOP [] b -> STOP) |~| b -> STOP"),
            ("a -> STOP /\\ b -> STOP", "a -> b -> STOP [] b -> STOP"),
            ("a -> b -> e -> STOP [| {b} |> a -> STOP", "a -> b -> a -> STOP"),
            ("(a -> c.0 -> b -> STOP) \\ {| c |}", "a -> b -> STOP"),
            ("(a -> c.0 -> b -> SKIP) |\\ {| c |}", "c.0 -> SKIP"),
            ("a -> STOP ||| b -> STOP", "a -> b -> STOP [] b -> a -> STOP"),
            ("c?x -> STOP [| {| c |} |] a -> c.1 -> STOP", "a -> c.1 -> STOP"),
            ("number.3 -> a -> STOP [| {| number |} |] number?x:{1..4} -> STOP", "number.3 -> a -> STOP"),
            ("(a -> b -> STOP [] e -> STOP) [{a, b} || {b}] b -> STOP", "a -> b -> STOP"),
            ("c!1 -> STOP [c <-> d] d?x -> pair!x!x -> STOP", "pair.1.1 -> STOP"),
            ("a -> b -> STOP [+ {a} +] a -> e -> STOP", "a -> (b -> STOP [] e -> STOP)"),
            ("a -> b -> STOP /+ {a} +\\ a -> e -> STOP", "a -> (b -> e -> STOP [] e -> STOP)"),
        ],
    );
}

#[test]
fn renaming() {
    same(
        "",
        &[
            ("(a -> b -> STOP)[[a <- b, b <- a]]", "b -> a -> STOP"),
            ("(a -> STOP)[[a <- b, a <- e]]", "b -> STOP [] e -> STOP"),
            ("(a -> STOP [] b -> e -> STOP)[[b <- a]]", "a -> STOP |~| a -> e -> STOP"),
            ("(c?x -> STOP)[[c <- pair.1]]", "pair.1?x -> STOP"),
            ("(c.0 -> c.1 -> STOP)[[c.x <- d.(1 - x) | x <- {0}]]", "d.1 -> c.1 -> STOP"),
            ("(t.Some.1.true -> STOP)[[t.Some.x.true <- c.x | x <- {0..1}]]", "c.1 -> STOP"),
        ],
    );
}

#[test]
fn replicated_operators() {
    same(
        "channel wire : {0..2}.{0..1}\nCell(i) = wire.i?x -> wire.(i + 1)!x -> Cell(i)",
        &[
            ("[] x : {0, 1}, y : {0, 1}, x < y @ pair.x.y -> STOP", "pair.0.1 -> STOP"),
            ("|~| x : {a, b} @ x -> STOP", "a -> STOP |~| b -> STOP"),
            ("; x : <1, 0, 1> @ c.x -> SKIP", "c.1 -> c.0 -> c.1 -> SKIP"),
            ("||| x : {0, 1} @ c.x -> SKIP", "c.0 -> SKIP ||| c.1 -> SKIP"),
            ("[| {a} |] x : {0, 1} @ c.x -> a -> STOP", "(c.0 -> SKIP ||| c.1 -> SKIP) ; a -> STOP"),
            ("|| x : {0, 1} @ [{c.x, a}] c?y -> a -> STOP", "(c.0 -> SKIP ||| c.1 -> SKIP) ; a -> STOP"),
            ("|| x : {0} @ [{c.x}] c?y -> STOP", "c.0 -> STOP"),
            ("[+ {a} +] x : {0, 1} @ a -> c.x -> STOP", "a -> c?x -> STOP"),
            (
                "[wire.(i + 1) <-> wire.(i + 1)] i : <0, 1> @ Cell(i)",
                "(Cell(0) [| {| wire.1 |} |] Cell(1)) \\ {| wire.1 |}",
            ),
        ],
    );
}

#[test]
fn built_in_processes() {
    same(
        "external loop, deter
         Run = a -> Run [] b -> Run
         Chaos = STOP |~| a -> Chaos |~| b -> Chaos
         As = a -> As
         Buffer(s) = #s < 2 & c?x -> Buffer(s^<x>) [] s != <> & d!head(s) -> Buffer(tail(s))
         Signals(F, E, s) = #s < 2 & c?x -> Signals(F, E, s^<x>) [] s != <> & d!head(s) -> Signals(F, E, tail(s))
           [] #s == 2 & F -> Signals(F, E, s) [] s == <> & ([] x : E @ x -> Signals(F, E, s))",
        &[
            ("RUN({a, b})", "Run"),
            ("CHAOS({a, b})", "Chaos"),
            ("DIV", "As \\ {a}"),
            ("loop(a -> SKIP)", "As"),
            ("BUFFER(2, {(c.x, d.x) | x <- {0, 1}})", "Buffer(<>)"),
            ("WEAK_BUFFER(2, a, {(c.x, d.x) | x <- {0, 1}})", "Signals(a, {}, <>)"),
            ("SIGNAL_BUFFER(2, a, b, {(c.x, d.x) | x <- {0, 1}})", "Signals(a, {b}, <>)"),
            ("deter((a -> SKIP) [> (b -> DIV [] b -> DIV))", "b -> DIV"),
        ],
    );
}

#[test]
fn processes_and_functions_are_values() {
    same(
        "Repeat(P) = P ; Repeat(P)
         As = a -> As
         Map(f) = c?x -> d!f(x) -> Map(f)
         Flip = c?x -> d!(1 - x) -> Flip
         (Ping, Pong) = (a -> Pong, b -> Ping)
         Menu = (| 0 => a -> STOP, 1 => As |)",
        &[
            ("Repeat(a -> SKIP)", "As"),
            ("Map(\\ x @ 1 - x)", "Flip"),
            ("Ping", "let P = a -> b -> P within P"),
            ("c?x -> mapLookup(Menu, x)", "c.0 -> a -> STOP [] c.1 -> As"),
            ("[] P : {As, b -> STOP} @ P", "As [] b -> STOP"),
        ],
    );
}

#[test]
fn a_fault_that_is_never_reached_does_no_harm() {
    same(
        "Peek(s) = let x = head(s) within a -> (if null(s) then STOP else c!x -> STOP)
         Count(n) = c!n -> Count(n + 1)
         First = let all = <1..> within a -> number!head(all) -> STOP",
        &[
            ("Peek(<>)", "a -> STOP"),
            ("Count(0) [| {| c |} |] c.0 -> STOP", "c.0 -> STOP"),
            ("STOP ; c!head(<>) -> STOP", "STOP"),
            ("First", "a -> number.1 -> STOP"),
        ],
    );
}

#[test]
fn chase_and_priority() {
    same(
        "external chase, prioritise, prioritisepo
         Slide = (a -> STOP [] b -> STOP) [> e -> STOP
         All = a -> STOP [] b -> STOP [] e -> STOP",
        &[
            ("chase(Slide)", "e -> STOP"),
            ("chase(b -> Slide)", "b -> e -> STOP"),
            ("prioritise(All, <{a}, {b}>)", "a -> STOP [] e -> STOP"),
            ("prioritise(Slide, <{a}, {b}>)", "a -> STOP [> e -> STOP"),
            ("prioritise(All, <{}, {c.0}, {e}, {a, b}>)", "e -> STOP"),
            ("prioritisepo(All, {a, b, c.0}, {(a, c.0), (c.0, b)}, {a})", "a -> STOP [] e -> STOP"),
            ("prioritisepo(Slide, {a, b}, {}, {a})", "a -> STOP [> e -> STOP"),
        ],
    );
}

#[test]
fn every_compression_keeps_the_meaning_even_where_it_cannot_be_done() {
    let all =
        "normal normalise lazynorm sbisim wbisim dbisim diamond explicate lazyenumerate tau_loop_factor model_compress";
    for name in all.split(' ') {
        let definitions = format!(
            "transparent {name}
             P = ((a -> e -> P [] e -> b -> P) |~| SKIP) \\ {{e}}
             Inner = a -> {name}(Inner)
             Outer = {name}(a -> Outer)
             Count(n) = c!n -> Count(n + 1)"
        );
        let (compressed, bounded) = (format!("{name}(P)"), format!("{name}(Count(0)) [| {{| c |}} |] c.0 -> STOP"));
        same(
            &definitions,
            &[(&compressed, "P"), ("Inner", "RUN({a})"), ("Outer", "RUN({a})"), (&bounded, "c.0 -> STOP")],
        );
    }
}

#[test]
fn timed_sections_let_time_pass() {
    same(
        "cost(x) = if x == a then 2 else 0
         Timed(cost) {
           Slow = a -> b -> STOP
           Either = b -> STOP [] (WAIT(1) ; e -> STOP)
           Both = b -> STOP ||| e -> STOP
           Urgent = timed_priority(WAIT(2) ; b -> SKIP)
           Cut = STOP /\\ (false & b -> STOP [] e -> STOP)
         }
         Idle = RUN({tock})
         Offer(x, P) = x -> P [] tock -> Offer(x, P)
         Done = SKIP [] tock -> Done
         TwoOffers(P, Q) = b -> P [] e -> Q [] tock -> TwoOffers(P, Q)
         Later = (b -> Idle [] tock -> Later) [> TwoOffers(Idle, Idle)",
        &[
            ("Slow", "Offer(a, tock -> tock -> Offer(b, Idle))"),
            ("Either", "b -> Idle [] tock -> Later"),
            ("Both", "TwoOffers(Offer(e, Idle), Offer(b, Idle))"),
            ("Urgent", "tock -> tock -> Offer(b, SKIP)"),
            ("Cut", "Offer(e, Idle)"),
        ],
    );
}

#[test]
fn an_event_takes_one_unit_of_time_unless_the_section_says_otherwise() {
    same("Timed { P = a -> STOP }\nQ = a -> tock -> RUN({tock}) [] tock -> Q", &[("P", "Q")]);
    all_hold(
        "channel a, tock
         Timed { P = a -> P }
         assert P :[has trace [T]]: <a, tock, a>
         assert not P :[has trace [T]]: <a, a>",
    );
}

#[test]
fn a_finished_operand_lets_time_pass() {
    same(
        "Timed(\\ _ @ 0) {
           Pair = WAIT(1) ||| WAIT(3)
           Nested = (Pair [| {a} |] WAIT(2)) \\ {a} ||| (SKIP ||| WAIT(4))[[a <- b]]
           Alphabetised = || i : {1..3} @ [{c.0}] WAIT(i)
           Endless = WAIT(1) ||| STOP
           Rounds = (a -> SKIP [| {a} |] (a -> WAIT(2))) ; Rounds
           Spawning(n) = if n == 0 then SKIP else WAIT(1) ; (Spawning(n - 1) ||| WAIT(1))
           Projected = (Pair |\\ {tock}) ||| WAIT(4)
           Urgent(P) = timed_priority(P)
         }
         Ticks(n) = if n == 0 then SKIP else tock -> Ticks(n - 1)
         Round = tock -> Round [] a -> tock -> tock -> Round",
        &[
            ("Urgent(Pair)", "Ticks(3)"),
            ("Urgent(Nested)", "Ticks(4)"),
            ("Urgent(Alphabetised)", "Ticks(3)"),
            ("Urgent(Endless)", "RUN({tock})"),
            ("Urgent(Rounds)", "Round"),
            ("Urgent(Spawning(2))", "Ticks(3)"),
            ("Urgent(Projected)", "Ticks(4)"),
        ],
    );
}

#[test]
fn chaos_offers_its_events_even_at_low_priority() {
    same("external prioritise", &[("prioritise(CHAOS({a}), <{}, {a}>)", "CHAOS({a})")]);
}

#[test]
fn a_wide_input_depends_on_just_the_variables_that_it_uses() {
    same(
        "channel get, put : {0..19}
         Cell(x) = get!x -> Cell(x) [] put?y -> Cell(y)
         Sum(x) = get!x -> Sum(x) [] put?y -> Sum((x + y) % 20)
         Spelt(x, f) = get!x -> Spelt(x, f) [] ([] y : {0..19} @ put.y -> Spelt(f(x, y), f))",
        &[("Cell(0)", "Spelt(0, \\ x, y @ y)"), ("Sum(0)", "Spelt(0, \\ x, y @ (x + y) % 20)")],
    );
}

#[test]
fn a_large_renaming_depends_on_just_the_variables_that_it_uses() {
    let mut script = load(
        "channel c : {0..19}
         Shifted(first, by) = let to(x) = (x + by) % 20 within (c.first -> STOP)[[c.x <- c.to(x) | x <- {0..19}]]",
    );
    for (first, by) in [(1, 2), (5, 2), (1, 3), (19, 2), (19, 3)] {
        script.same(&[(&format!("Shifted({first}, {by})"), &format!("c.{} -> STOP", (first + by) % 20))]);
    }
}

#[test]
fn a_name_or_a_call_may_stand_for_a_product_of_types() {
    all_hold(
        "Bit = {0, 1}
         Two = Bit.Bit
         square(S) = (S, S)
         channel c : Two.Bool
         channel d : square(Bit)
         datatype T = Leaf | Node.(Two, Bit)
         assert card({| c |}) == 8 and card({| c.0 |}) == 4 and card({| d |}) == 4 and card(T) == 9
         assert c?x?y!true -> d!(x, y) -> STOP :[has trace [T]]: <c.0.1.true, d.(0, 1)>",
    );
}

#[test]
fn every_form_of_assertion() {
    all_hold(
        "channel a, b, tock
         As = a -> As
         Either = a -> STOP |~| b -> STOP
         Both = a -> STOP [] b -> STOP
         Late = tock -> STOP [> a -> STOP
         assert Both [T= Either
         assert not Both [F= Either
         assert Either [FD= Both
         assert STOP [F= As \\ {a}
         assert not STOP [FD= As \\ {a}
         assert As \\ {a} :[deadlock free [F]]
         assert not As \\ {a} :[deadlock free]
         assert not As \\ {a} :[livelock free]
         assert As :[divergence free [FD]]
         assert Both :[deterministic]
         assert not Either :[deterministic [F]]
         assert As :[deadlock free [F]] :[partial order reduce]
         assert not a -> STOP [T= Late
         assert a -> STOP [T= Late :[tau priority over]: {tock}
         assert 1 + 1 == 2
         assert As |= LTL: \"G F [a]\"",
    );
}
