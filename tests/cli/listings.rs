//! What a listing says that it leaves out, and the questions about refusals.

use serde_json::json;

use crate::program::{Folder, Ran};

fn ask(specification: &str, command: &str) -> Ran {
    Folder::new().with("p.csp", specification).pipe(&["p.csp"], command)
}

#[test]
fn a_filter_that_the_length_limit_may_have_cut_says_so() {
    const LONG: &str = "p(N) := a --> p(N+1) :- N < 120.  p(120) := boom --> stop.";
    for filter in ["--end stop", "--containing boom", "--occurs boom=1", "--end stop --shortest"] {
        for form in ["", "--count", "--json"] {
            let ran = ask(LONG, &format!("trace p(0) {filter} {form}"));
            assert!((ran.out + &ran.err).contains("limit of 100 events"), "{filter} {form}");
            let ran = ask(LONG, &format!("trace p(0) {filter} {form} --max-length 121"));
            assert!(!(ran.out + &ran.err).contains("limit"), "{filter} {form}");
        }
    }
    assert!(ask(LONG, "trace p(0) --end stop").out.contains("The process can deadlock"));
    let ran = ask(LONG, "traces p(0) --containing boom --count");
    assert!(ran.out == "0\n" && ran.err.contains("more than 5 events"), "{ran:?}");
}

#[test]
fn a_divergence_is_shown_as_one() {
    const HIDDEN: &str = "p := a --> (loop \\ [t]).  loop := t --> loop.";
    assert_eq!(
        ask(HIDDEN, "trace p").out,
        "[p] a [loop] ⇒ divergence in loop \\ [t]\n1 recursion trace (1 divergence)\n"
    );
    assert_eq!(ask(HIDDEN, "trace p --mode global --json").object()["divergence"], true);
    assert_eq!(ask(HIDDEN, "trace loop --json").object().get("divergence"), None);
}

#[test]
fn a_listing_that_leaves_behaviour_out_says_so() {
    const CELLS: &str = "a1 := in --> mid --> a1.  a2 := mid --> out --> a2.  two := (a1 || a2) \\ [mid].
                         one := in --> out --> one.";
    let doubts = |command| {
        let ran = ask(CELLS, command);
        (ran.out + &ran.err).contains("--mode global")
    };
    assert!(doubts("trace two") && doubts("trace two --json") && doubts("trace two --containing in in"));
    assert!(!doubts("trace one") && !doubts("trace one || one") && !doubts("trace two --mode global"));
}

#[test]
fn a_misspelt_event_in_a_filter_gets_a_suggestion() {
    const MACHINE: &str = "vm := coin --> choc(1) --> vm.";
    assert!(ask(MACHINE, "trace vm --containing chco(1)").err.contains("did you mean `choc(1)`?"));
    assert!(ask(MACHINE, "traces vm --occurs cion=1").err.contains("did you mean `coin`?"));
    assert_eq!(ask(MACHINE, "trace vm --containing coin choc(1)").err, "");
}

#[test]
fn refusals_are_over_the_alphabet_in_either_language() {
    let expected = json!({
        "possible": ["b", "c"], "acceptances": [["b"], ["c"]], "refusals": [["a", "c"], ["a", "b"]], "divergence": false
    });
    for text in ["p := a --> (b --> p |-| c --> p).", "channel a, b, c\np = a -> (b -> p |~| c -> p)"] {
        assert_eq!(ask(text, "refusals p <a> --json").object(), expected);
        assert_eq!(ask(text, "refusals p a a").status, 1);
        assert_eq!(ask(text, "failures p --max-length 2 --json").objects().len(), 4);
    }
    let ran = ask("p := a --> stop <> q.", "refusals p --json");
    assert_eq!((ran.status, &ran.object()["complete"]), (3, &json!(false)));
}

#[test]
fn compare_finds_a_difference_even_between_infinite_processes() {
    const TEXT: &str = "p := a --> stop |-| b --> stop.  q := a --> stop | b --> stop.
                        n(X) := up --> n(X+1).  m(X) := up --> m(X+1) | out --> stop.";
    let relations = |command| {
        let ran = ask(TEXT, command);
        (
            ran.status,
            Vec::from_iter(ran.objects().iter().map(|it| it["relation"].as_str().unwrap().to_owned())).join(" "),
        )
    };
    assert_eq!(relations("compare p q --json"), (1, "equal refined-by refined-by".into()));
    assert_eq!(relations("compare q |-| q (q) --json"), (0, "equal equal equal".into()));
    assert_eq!(relations("compare n(0) m(0) --max-states 50 --json"), (1, "unknown incomparable incomparable".into()));
    assert_eq!(relations("compare n(0) n(1) --max-states 50 --json").0, 3);
}

#[test]
fn a_difference_between_large_processes_is_told_by_their_own_names() {
    let script = "channel a, b, x, y
C(e, n) = if n == 0 then a -> STOP else e -> C(e, n - 1)
Big = C(x, 145) [| {a} |] C(y, 145)
Other = Big[[a <- b]]";
    let ran = Folder::new().with("f.csp", script).run(&["f.csp", "compare", "Big", "Other"]);
    assert!(ran.out.contains("There `Other` allows only b") && !ran.out.contains("bisim"), "{}", ran.out);
}

#[test]
fn the_refusals_of_an_endless_process_are_drawn_from_what_it_does_early_on() {
    let script = "channel up, down\nCount(n) = up -> Count(n + 1) [] n > 0 & down -> Count(n - 1)";
    let ran = Folder::new().with("f.csp", script).run(&["f.csp", "refusals", "Count(0)", "--json"]);
    assert_eq!(ran.object()["refusals"], serde_json::json!([["down"]]));
}

#[test]
fn compare_tells_divergence_apart_beyond_its_first_look() {
    let script = "channel a\nLine(n, End) = if n == 0 then End else a -> Line(n - 1, End)";
    let ran = Folder::new().with("f.csp", script).run(&[
        "f.csp",
        "compare",
        "Line(20001, STOP)",
        "Line(20001, STOP |~| DIV)",
        "--json",
    ]);
    let relations: Vec<_> = ran.objects().iter().map(|object| object["relation"].clone()).collect();
    assert_eq!(relations, ["equal", "equal", "refines"]);
}
