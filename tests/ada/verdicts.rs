//! What `check` says of whole programs. Each file in `programs/` has, in its first comments, the assertion if any, the
//! exit status, and some of what is printed.

use std::path::Path;

use itertools::Itertools;

use crate::{generate, run};

#[test]
fn each_program_gets_the_answer_that_it_states() {
    let files = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ada/programs")).unwrap();
    let paths = files.map(|file| file.unwrap().path()).sorted().collect_vec();
    let wrong = paths.iter().filter_map(|path| {
        let text = std::fs::read_to_string(path).unwrap();
        let stated =
            |key: &str| text.lines().filter_map(|line| line.strip_prefix("--  ")?.strip_prefix(key)).collect_vec();
        let (status, printed) = run(&text, "", &[vec!["check"], stated("check: ")].concat());
        let is_right =
            stated("status: ") == [status.to_string()] && stated("says: ").iter().all(|part| printed.contains(part));
        (!is_right).then(|| format!("{} exits with {status}:\n{printed}", path.display()))
    });
    assert_eq!(wrong.collect_vec().join("\n"), "");
    assert!(paths.len() > 10);
}

#[test]
fn the_reduced_search_and_the_diagrams_agree_with_the_plain_search() {
    let mut statuses = Vec::new();
    for seed in 3000..3016 {
        // A deadlock and an exception may be met in either order.
        let text = generate::often_deadlocked(seed).replace("Limited_Count + 1", "1");
        let status = |more: &[&str]| run(&text, "", &[&["check", "main :[deadlock free [F]]"], more].concat()).0;
        let found = [&["--no-reduce", "--engine", "explicit"][..], &[], &["--engine", "symbolic"]].map(status);
        assert!(found.iter().all_equal() || found.iter().all(|status| [1, 2].contains(status)), "{found:?}\n{text}");
        statuses.push(found);
    }
    assert!(statuses.contains(&[0; 3]) && statuses.contains(&[1; 3]), "{statuses:?}");
}
