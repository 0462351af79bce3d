//! What is refused, and what malformed programs are told.

use crate::net::Translation;
use itertools::Itertools;

use super::explore::{Fusion, Outcome, load, space};

fn program(context: &str, declarations: &str, statements: &str) -> String {
    format!("{context}\nprocedure P is\n   {declarations}\nbegin\n   {statements}\nend P;\n")
}

fn message(text: &str) -> String {
    load(text).err().unwrap_or_else(|| {
        let fault = space(text, Fusion::On, &[]).states.into_iter().find_map(|state| state.fault);
        format!("when it is reached: {}", fault.unwrap_or_else(|| panic!("this was accepted:\n{text}")))
    })
}

fn messages(cases: &[(&str, &str)]) -> String {
    cases
        .iter()
        .map(|(declarations, statements)| message(&program("with Ada.Text_IO;", declarations, statements)))
        .join("\n\n")
}

const TASK: &str = "task T is entry E; end T;\n   task body T is begin accept E; end T;";

#[test]
fn constructs_that_are_not_modelled() {
    insta::assert_snapshot!(messages(&[
        ("task T is entry E (Integer) (N : Integer); end; task body T is begin null; end;", "null;"),
        ("task type T; task body T is begin null; end; type A is access T; X : A;", "loop X := new T; end loop;"),
        ("type A is access procedure; X : A;", "null;"),
        ("procedure Q is begin Q; end Q;", "Q;"),
        (
            "generic with package Q is new Ada.Text_IO.Integer_IO (<>); package G is end G; package H is new G (Q);",
            "null;"
        ),
        ("subtype Even is Integer with Dynamic_Predicate => Even mod 2 = 0; X : Even;", "null;"),
        (
            "task type T; task body T is begin null; end; N : Integer := 3;",
            "N := 4; declare A : array (1 .. N) of T; begin null; end;"
        ),
        ("N : Integer := Integer'Alignment;", "null;"),
        ("task type T; task body T is procedure Q is X : T; begin null; end; begin Q; end; X : T;", "null;"),
        ("task type T; task body T is begin null; end; A : array (1 .. 2000) of T;", "null;"),
    ]));
}

#[test]
fn values_and_units_that_are_not_modelled() {
    let cases = [
        program("", "X : Float := 0.0;", "while X < 1.0 loop X := X + 0.1; end loop;"),
        program(
            "with Ada.Calendar; use Ada.Calendar;",
            "Start : Time := Clock;",
            "loop exit when Clock > Start + 1.0; end loop;",
        ),
        program("with Ada.Synchronous_Barriers;", "S : Ada.Synchronous_Barriers.Synchronous_Barrier (2);", "null;"),
        program("with GNAT.Task_Lock; use GNAT.Task_Lock;", "", "Lock;"),
        program("with Elsewhere;", "", "null;"),
    ];
    insta::assert_snapshot!(cases.iter().map(|text| message(text)).join("\n\n"));
}

#[test]
fn malformed_programs() {
    let whole_files = ["", "package Q is end Q;", "procedure P is begin null; end Q;", "procedure P is begin null;"];
    let parts = messages(&[
        ("X : Integer := 1", "null;"),
        ("X : Integer;", "X := ;"),
        ("X : Integer;", "X = 1;"),
        ("", "if True null; end if;"),
        ("", "loop null; end;"),
        ("", "Ada.Text_IO.Put_Line (\"open);"),
        ("X : Boolean := True and False or True;", "null;"),
        ("X : Integer := 99999999999999999999;", "null;"),
        ("Count : Integer;", "Cuont := 1;"),
        ("X : Integer := True;", "null;"),
        ("X : constant Integer := 1;", "X := 2;"),
        ("X : Integer; X : Boolean;", "null;"),
        (TASK, "T.F;"),
        (TASK, "T.E (1);"),
        (TASK, "accept E;"),
        (TASK, "select T.E; end select;"),
        ("task T;", "null;"),
        ("", "exit;"),
        (
            &format!("{TASK} protected O is procedure Q; end; protected body O is procedure Q is begin T.E; end; end;"),
            "O.Q;",
        ),
    ]);
    insta::assert_snapshot!(whole_files.iter().map(|text| message(text)).chain([parts]).join("\n\n"));
}

#[test]
fn a_wrong_region_is_explained() {
    let program = load(&program("", TASK, "T.E;")).unwrap();
    assert_eq!(program.check_region("inside(p,t.e)"), Ok(()));
    assert_eq!(
        program.check_region("inside(p,t.f)").unwrap_err(),
        "the program has no operation `t.f`; did you mean `t.e`?"
    );
    assert_eq!(program.check_region("inside(other,t)").unwrap_err(), "the program has no task `other`; it has p, t");
}

#[test]
fn what_no_run_reaches_is_not_refused() {
    let text =
        program("", "N : Integer := 0; type A is access procedure;", "if N > 0 then N := Integer'Alignment; end if;");
    assert_eq!(space(&text, Fusion::On, &[]).outcomes(), [Outcome::Ends].into());
}

#[test]
fn a_long_list_of_alternatives_is_not_nesting() {
    let arms = (1..3000).map(|at| format!("elsif X = {at} then X := {};\n", at + 1)).join("");
    let text =
        program("", "X : Integer := 2999;", &format!("if X = 0 then null; {arms} end if; pragma Assert (X = 3000);"));
    assert_eq!(space(&text, Fusion::On, &[]).outcomes(), [Outcome::Ends].into());
}

#[test]
fn deep_nesting_is_translated_up_to_the_limit_and_refused_beyond_it() {
    let shapes = [
        ("X := ", "(", "1", ")", ";"),
        ("", "if X = 0 then ", "null;", " end if;", ""),
        ("", "declare begin ", "null;", " end;", ""),
    ];
    for (before, open, middle, close, after) in shapes {
        let nested = |depth| {
            program(
                "",
                "X : Integer := 0;",
                &format!("{before}{}{middle}{}{after}", open.repeat(depth), close.repeat(depth)),
            )
        };
        assert_eq!(space(&nested(990), Fusion::On, &[]).outcomes(), [Outcome::Ends].into());
        assert!(message(&nested(5000)).contains("nested more than 1000 deep"));
    }
}

#[test]
fn a_long_chain_of_operators_is_not_nesting() {
    let text = program("", "X : Integer := 1;", &format!("X := X{}; pragma Assert (X = 2001);", " + X".repeat(2000)));
    assert_eq!(space(&text, Fusion::On, &[]).outcomes(), [Outcome::Ends].into());
}

#[test]
fn no_part_of_a_program_panics() {
    let words = include_str!("../../../specs/ada/printer.adb").split(' ').filter(|word| !word.is_empty()).collect_vec();
    let refused =
        (0..words.len()).filter(|&gone| load(&[&words[..gone], &words[gone + 1..]].concat().join(" ")).is_err());
    assert!(refused.count() > words.len() / 2);
}

#[test]
fn a_constraint_that_has_changed_since_its_protected_type_is_refused() {
    let declarations = "N : Integer := 3; protected type T is private X : Integer range 0 .. N := 3; end T;
                        protected body T is end T;";
    assert!(messages(&[(declarations, "N := 1; declare P : T; begin null; end;")]).contains("may have changed"));
    let steady = space(&program("", declarations, "declare P : T; begin null; end;"), Fusion::On, &[]);
    assert!(steady.states.iter().all(|state| state.fault.is_none()));
}
