//! Programs with several tasks of one type, checked with and without symmetry.

use fastrand::Rng;
use itertools::Itertools;

use super::reductions::load;
use super::search::{decide, decide_with};
use crate::ada::Program;
use crate::check::{Decision, Options, Verdict};
use crate::host::Budget;
use crate::net::model::Net;
use crate::net::parallel_places::drop_parallel_places;
use crate::net::symmetry::Symmetry;
use crate::net::{Sight, Translation};
use crate::source::Sources;

/// Three workers with these statements, and a lock and a server for them to use.
fn net(workers: &str, statements: &str, main: &str) -> Net {
    let text = format!(
        "procedure Crew is
           type Bit is mod 2;
           Shared : Bit := 0;
           protected Lock is entry Seize; procedure Release; private Free : Boolean := True; end;
           protected body Lock is
              entry Seize when Free is begin Free := False; end;
              procedure Release is begin Free := True; end;
           end;
           task Server is entry Ping; end;
           task body Server is begin loop select accept Ping; or terminate; end select; end loop; end;
           task type Worker (Id : Bit := 0) is entry Start; end;
           task body Worker is begin {statements} end;
           type Link is access Worker;
           {workers}
        begin {main} end;"
    );
    let sources = Sources::default();
    let program = Program::load(&sources, &sources.add("crew.adb", &text), &Budget::default()).unwrap();
    let mut net = program.net(Sight { allows_fusion: true, observed: &[] }).unwrap();
    drop_parallel_places(&mut net, |_| false);
    net
}

const ALIKE: &str = "A, B, C : Worker;";
const ALLOCATED: &str = "A : Link := new Worker; B : Link := new Worker; C : Link := new Worker;";

fn class_sizes(net: &Net) -> Vec<usize> {
    let symmetry = Symmetry::find(net, &Budget::default()).unwrap();
    symmetry.iter().flat_map(|it| &it.classes).map(|class| class.members.len()).collect()
}

#[test]
fn tasks_are_interchangeable_only_where_nothing_tells_them_apart() {
    let mixed = "A, B : Worker (0); C, D, E : Worker (1);";
    assert_eq!(class_sizes(&net(ALIKE, "Lock.Seize; Server.Ping; Lock.Release;", "null;")), [3]);
    assert_eq!(class_sizes(&net(mixed, "Server.Ping;", "null;")), [5]);
    assert_eq!(
        class_sizes(&net(mixed, "Lock.Seize; Shared := Id; Lock.Release;", "if Shared = 1 then Server.Ping; end if;")),
        [2, 3]
    );
    assert_eq!(
        class_sizes(&net(ALIKE, "accept Start; loop Server.Ping; end loop;", "A.Start; B.Start; C.Start;")),
        [3]
    );
    assert_eq!(
        class_sizes(&net(ALIKE, "loop accept Start; end loop;", "loop A.Start; B.Start; C.Start; end loop;")),
        [0; 0]
    );
}

#[test]
fn symmetry_keeps_verdicts_and_counterexamples_are_real_runs() {
    let statements = [
        "Lock.Seize;",
        "Lock.Seize; Lock.Release;",
        "Server.Ping;",
        "Shared := Id;",
        "if Shared = 0 then Shared := 1; else Lock.Release; end if;",
        "select Lock.Seize; else null; end select;",
    ];
    let claims =
        ["full :[deadlock free [F]]", "full \\ [lock, server] :[divergence free]", "full \\ [server] [F= full"];
    let (mut smaller, mut failures, mut probed) = (0, 0, 0);
    for seed in 0..16 {
        let random = &mut Rng::with_seed(seed);
        let body = (0..random.u32(1..3)).map(|_| statements[random.usize(..statements.len())]).join(" ");
        let (body, main) = match seed % 4 {
            0 => (format!("accept Start; loop {body} end loop;"), "A.Start; B.Start; C.Start;"),
            1 => (format!("loop {body} end loop;"), "null;"),
            2 => (body, "if B'Terminated then Lock.Seize; end if;"),
            _ => (body, "null;"),
        };
        let workers = if seed % 8 == 7 {
            ALLOCATED
        } else {
            [ALIKE, "A, B : Worker (0); C : Worker (1);"][random.usize(..5) / 4]
        };
        let net = net(workers, &body, main);
        let ((mut semantics, _), is_symmetric) = (load(&net), !class_sizes(&net).is_empty());
        for claim in claims {
            let [plain, fast] = [false, true].map(|reduce| decide(&mut semantics, claim, reduce).unwrap());
            let length = |it: &Decision| it.counterexample.as_ref().map(|found| found.run.trace().len());
            assert_eq!((&fast.verdict, length(&fast)), (&plain.verdict, length(&plain)), "seed {seed}: {claim}");
            smaller += u32::from(is_symmetric && 3 * fast.states < plain.states);
            failures += u32::from(is_symmetric && fast.verdict == Verdict::Fails);
            if claim == claims[0] && seed % 2 == 0 {
                let hasty =
                    decide_with(&mut semantics, claim, &Options { probes_after: Some(0), ..Options::default() });
                let hasty = hasty.unwrap();
                assert_eq!(hasty.verdict, plain.verdict, "seed {seed}");
                if let Some(end) = hasty.counterexample.as_ref().and_then(|found| found.run.steps.last()) {
                    assert!(semantics.successors(end.target).unwrap().0.is_empty(), "seed {seed}");
                    probed += u32::from(!hasty.is_shortest);
                }
            }
        }
    }
    assert!(smaller > 8 && failures > 4 && probed > 0, "{smaller} {failures} {probed}");
}
