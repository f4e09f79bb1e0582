//! `--debug` says what was started, read and passed over, and changes nothing else.

use crate::support::Project;

#[track_caller]
fn assert_says(project: &Project, arguments: &str, texts: &[&str]) {
    let (plain, loud) =
        (project.truegreen(arguments), project.truegreen(&format!("--debug {arguments}")));
    assert_eq!((&plain.stdout, plain.stderr.contains("debug:")), (&loud.stdout, false));
    for text in texts {
        assert!(loud.stderr.contains(text), "{text}: {}", loud.stderr);
    }
}

#[test]
fn it_names_programs_readers_and_lines() {
    let project = Project::new().file("r/a.tap", "hello\n1..1\nok 1\n").file("r/notes", "hello");
    let texts = [": cat r/a.tap", "no reader took the line: hello", "took a run: [1 passed]"];
    assert_says(&project, "run -- cat r/a.tap", &texts);
    assert_says(&project, "run -- sh -c 'exit 7'", &["the command exited 7"]);
    assert_says(&project, "reports r", &["read r/a.tap as a report", "passed over r/notes"]);
}

#[test]
fn it_says_why_lint_is_silent() {
    let project =
        Project::new().file("a.sh", "set -e\nfrobnicate || true\npytest\n").file("vendor/b.sh", "");
    let texts =
        ["a.sh:2: passed over `frobnicate`", "a.sh:3: following", "passed over vendor: it holds"];
    assert_says(&project, "lint", &texts);
}

#[test]
fn it_says_what_prove_leaves_untried() {
    let project =
        Project::new().file("c.sh", "test -n \"$HOME\" && grep -q 1 data").file("data", "1");
    let said = project.committed().truegreen("prove --debug -- sh c.sh").stderr;
    assert!(said.contains("passed over env:HOME"), "{said}");
}
