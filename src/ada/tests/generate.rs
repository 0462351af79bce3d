//! Seeded random Ada programs.

use fastrand::Rng;
use itertools::Itertools;

fn pick<'t>(rng: &mut Rng, options: &[&'t str]) -> &'t str {
    options[rng.usize(..options.len())]
}

fn small(rng: &mut Rng) -> String {
    match rng.u8(..4) {
        0 => format!("{} + 1", pick(rng, &["X", "Shared"])),
        _ => pick(rng, &["X", "X", "Y", "Shared", "Cells (X)", "0", "1"]).to_owned(),
    }
}

fn client_statements(rng: &mut Rng, depth: u32) -> String {
    (0..rng.u32(1..=1 + depth)).map(|_| client_statement(rng, depth)).join("\n")
}

fn client_statement(rng: &mut Rng, depth: u32) -> String {
    let value = small(rng);
    let entry = pick(rng, &["Lock.Seize", "Server.Ping", "Server.Swap (X)"]);
    let inner = |rng: &mut Rng| client_statements(rng, depth - 1);
    match rng.u8(..if depth == 0 { 11 } else { 17 }) {
        0..=3 => format!("{} := {value};", pick(rng, &["X", "Y", "Shared", "Shared", "Cells (Y)"])),
        4 => format!("{entry};"),
        5 => format!("Lock.Release ({value});"),
        6 => "Y := Lock.Peek;".to_owned(),
        7 => "Flip (X);".to_owned(),
        8 => pick(rng, &["delay 0.1;", "Seen := Bit (Y);"]).to_owned(),
        9 => pick(rng, &["Limited_Count := Limited_Count + 1;", "while Shared = 1 loop null; end loop;", "null;"])
            .to_owned(),
        10 => "Server.Ping;".to_owned(),
        11 | 12 => format!("if {value} = 0 then {} else {} end if;", inner(rng), inner(rng)),
        13 => format!("for I in 1 .. 2 loop {} exit when {value} = 1; end loop;", inner(rng)),
        14 => format!("select {entry}; else {} end select;", inner(rng)),
        15 => format!("select {entry}; or delay 1.0; {} end select;", inner(rng)),
        _ => format!("Lock.Seize; {} Lock.Release (X);", inner(rng)),
    }
}

/// Two clients of a server task and a protected object, which also share some unprotected variables.
pub fn concurrent(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let barrier = pick(rng, &["Free", "Free", "Free and Shared = 0", "Free or Seize'Count > 1"]);
    let release = pick(rng, &["Value := V;", "Shared := V;", "Value := Shared; Seen := V;"]);
    let guard = pick(rng, &["True", "Own = 0", "Shared = 0", "Swap'Count = 0"]);
    let last = pick(
        rng,
        &["or terminate;", "or terminate;", "or when Own = 0 => terminate;", "or delay 1.0; exit;", "else null;"],
    );
    let swap = pick(rng, &["Own := V; V := V + 1;", "V := Shared;", "Lock.Release (V);"]);
    let (first, second) = (client_statements(rng, 2), client_statements(rng, 1));
    format!(
        "procedure Generated is
           type Bit is mod 2;
           Shared, Seen : Bit := 0;
           Cells : array (Bit) of Bit := (0, 1);
           protected Lock is
              entry Seize; procedure Release (V : Bit); function Peek return Bit;
           private
              Free : Boolean := True; Value : Bit := 0;
           end Lock;
           protected body Lock is
              entry Seize when {barrier} is begin Free := False; end;
              procedure Release (V : Bit) is begin Free := True; {release} end;
              function Peek return Bit is (Value);
           end Lock;
           procedure Flip (V : in out Bit) is begin V := V + 1; Seen := V; end;
           task Server is entry Ping; entry Swap (V : in out Bit); end;
           task body Server is
              Own : Bit := 0;
           begin
              loop
                 select when {guard} => accept Ping; or accept Swap (V : in out Bit) do {swap} end; {last} end select;
              end loop;
           end Server;
           task Client;
           task body Client is
              X, Y : Bit := 0; Limited_Count : Natural range 0 .. 1 := 0;
           begin
              {first}
           end Client;
           X, Y : Bit := 1; Limited_Count : Natural range 0 .. 1 := 0;
        begin
           {second}
        end Generated;"
    )
}

/// As [`concurrent`], but every other program starts with its lock taken.
pub fn often_deadlocked(seed: u64) -> String {
    concurrent(seed).replace("Free : Boolean := True", &format!("Free : Boolean := {}", seed.is_multiple_of(2)))
}

fn number(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        return pick(
            rng,
            &["A", "B", "C", "Table (Wheel)", "Integer (Wheel)", "Pair.Left", "Integer'(Color'Pos (Hue))"],
        )
        .to_owned();
    }
    let (left, right) = (number(rng, depth - 1), number(rng, depth - 1));
    match rng.u8(..12) {
        0..=2 => format!("({left} {} {right})", pick(rng, &["+", "-", "*"])),
        3 | 4 => format!("({left} {} ({right} * 2 + 1))", pick(rng, &["/", "mod", "rem"])),
        5 => format!("({} {left})", pick(rng, &["-", "abs"])),
        6 => format!("Integer'{} ({left}, {right})", pick(rng, &["Min", "Max"])),
        7 => format!("(if {} then {left} else {right})", truth(rng, depth - 1)),
        8 => format!("Twice ({left})"),
        9 => format!("({left} ** 2)"),
        _ => format!("({left} - {})", rng.u8(..9)),
    }
}

fn truth(rng: &mut Rng, depth: u32) -> String {
    match rng.u8(..if depth == 0 { 3 } else { 5 }) {
        0 | 1 => {
            format!("({} {} {})", number(rng, depth), pick(rng, &["<", "<=", "=", "/=", ">", ">="]), number(rng, depth))
        }
        2 => format!("({} {} -2 .. B | 7)", number(rng, depth), pick(rng, &["in", "not in"])),
        3 => format!("(for {} E of Table => E > {})", pick(rng, &["all", "some"]), number(rng, 0)),
        _ => format!(
            "({} {} {})",
            truth(rng, depth - 1),
            pick(rng, &["and", "or", "xor", "and then", "or else"]),
            truth(rng, depth - 1)
        ),
    }
}

/// Slices, arrays with computed bounds, and bitwise operators. Some of the slices are empty, and a few do not fit.
fn array_statement(rng: &mut Rng) -> String {
    let [low, high] = [(); 2].map(|()| format!("{} mod {} + 2", number(rng, 0), pick(rng, &["5", "5", "5", "6"])));
    let operator = pick(rng, &["and", "or", "xor"]);
    match rng.u8(..8) {
        0 => format!("Line (2 .. {high}) := Line (3 .. {high} + 1);"),
        1 => format!("Line ({low} .. {high}) := (others => {});", number(rng, 0)),
        2 => format!("Line := Line ({low} .. 7) & Line (2 .. {low} - 1);"),
        3 => format!("A := Weigh (Reversed (Line ({low} .. {high})) & B & Line (3 .. {low}));"),
        4 => format!("declare Part : Row := Line ({low} .. {high}); begin Store.Add (Part); B := Weigh (Part); end;"),
        5 => format!("declare Part : Row ({low} .. {high}) := ({low} .. {high} => C); begin A := Weigh (Part); end;"),
        6 => format!("Wheel := (not Wheel) {operator} Slot (A mod 5);"),
        _ => format!("Lamps := (not Lamps) {operator} (A > 0, B > 0, C > 0);"),
    }
}

fn sequential_statement(rng: &mut Rng, depth: u32) -> String {
    let inner = |rng: &mut Rng| (0..2).map(|_| sequential_statement(rng, depth - 1)).join(" ");
    if rng.u8(..4) == 0 {
        return array_statement(rng);
    }
    match rng.u8(..if depth == 0 { 7 } else { 11 }) {
        0..=3 => format!("{} := {} rem 53;", pick(rng, &["A", "B", "C", "Table (Wheel)", "Pair.Left"]), number(rng, 2)),
        4 => format!("Wheel := Wheel {} 2;", pick(rng, &["+", "-", "*"])),
        5 => "Hue := (if Hue = Color'Last then Color'First else Color'Succ (Hue));".to_owned(),
        6 => format!("Exchange ({}, Table (Wheel));", pick(rng, &["A", "B", "Pair.Left"])),
        7 => format!("if {} then {} else {} end if;", truth(rng, 1), inner(rng), inner(rng)),
        8 => format!(
            "for I in {} -1 .. C mod 4 loop A := (A + I) rem 40; {} end loop;",
            pick(rng, &["", "reverse"]),
            inner(rng)
        ),
        9 => format!("for I in Color loop exit when {}; {} end loop;", truth(rng, 0), inner(rng)),
        _ => format!("case Hue is when Red | Blue => {} when others => {} end case;", inner(rng), inner(rng)),
    }
}

/// A program without tasks that prints the variable `Digest` at its end, unless a check fails first.
pub fn sequential(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let statements = (0..8).map(|_| sequential_statement(rng, 2)).join("\n");
    format!(
        "with Ada.Text_IO;
        procedure Generated is
           type Color is (Red, Green, Blue);
           type Slot is mod 5;
           type Both is record Left : Integer := -3; Right : Boolean := False; end record;
           A : Integer := 7; B : Integer := -4; C : Integer range -50 .. 50 := 3;
           Wheel : Slot := 1; Hue : Color := Green; Pair : Both;
           Table : array (Slot) of Integer := (1 | 3 => 9, 4 => -5, others => 2);
           Digest : Integer;
           type Row is array (Positive range <>) of Integer;
           Line : Row (2 .. 7) := (3, 1, 4, 1, 5, 9);
           Lamps : array (Color) of Boolean := (True, False, True);
           function Weigh (R : Row) return Integer is
              Sum : Integer := R'First * 3 + R'Length;
           begin
              for E of R loop Sum := (Sum * 2 + E) rem 53; end loop;
              return Sum;
           end;
           function Reversed (R : Row) return Row is
              Result : Row (R'Range);
           begin
              for I in R'Range loop Result (I) := R (R'Last - I + R'First); end loop;
              return Result;
           end;
           protected Store is procedure Add (R : in out Row); end;
           protected body Store is
              procedure Add (R : in out Row) is begin for I in R'Range loop R (I) := R (I) + I; end loop; end;
           end;
           function Twice (N : Integer) return Integer is
           begin
              if N > 1000 then return N; end if;
              return 2 * N;
           end;
           procedure Exchange (X, Y : in out Integer) is Old : constant Integer := X; begin X := Y; Y := Old; end;
        begin
           {statements}
           Digest := ((A * 101 + B) * 101 + C) * 101 + Pair.Left + Color'Pos (Hue);
           for E of Table loop Digest := (Digest * 7 + E) mod 1_000_003; end loop;
           Digest := Digest * 59 + Weigh (Line);
           for Lamp of Lamps loop Digest := Digest * 2 + Boolean'Pos (Lamp); end loop;
           Ada.Text_IO.Put (Digest'Image);
        end Generated;"
    )
}
