//! `lint` finds a lost failure behind a wrapper, a matrix or a file name that says nothing.

use crate::support::{Answer, Project};

#[track_caller]
fn lint(name: &str, content: &str) -> Answer {
    Project::new().file(name, content).judge(&format!("lint {name}"))
}

#[track_caller]
fn finds(answer: Answer, rule: &str) {
    let items = answer.report["items"].as_array().unwrap();
    assert!(items.iter().any(|item| item["rule"] == rule), "no {rule} in {:#}", answer.report);
    assert_eq!(answer.report["verdict"], "red");
}

#[test]
fn a_check_is_known_behind_command() {
    lint("ci/test.sh", "command pytest\n").green();
    finds(lint("ci/test.sh", "command pytest || true\n"), "forced-success");
}

#[test]
fn a_converter_passes_a_failure_on_only_if_asked() {
    lint("ci/test.sh", "go test -v ./... | go-junit-report -set-exit-code\n").green();
    finds(lint("ci/test.sh", "go test -v ./... | go-junit-report\n"), "pipe-status");
}

/// A workflow whose one step runs on Linux and Windows, but for the legs that are excluded.
#[track_caller]
fn on_both_systems(excluded: &str, script: &str) -> Answer {
    let workflow = format!(
        "on: push
jobs:
  test:
    runs-on: ${{{{ matrix.os }}}}
    strategy:
      matrix: {{os: [ubuntu-latest, windows-latest], exclude: [{excluded}]}}
    steps:
      - run: {script:?}
"
    );
    lint(".github/workflows/ci.yml", &workflow)
}

#[test]
fn a_step_is_read_by_the_shell_of_each_system_that_runs_it() {
    let two_commands = "cargo test\ncargo build";
    on_both_systems("{os: windows-latest}", two_commands).green();
    finds(on_both_systems("{os: ubuntu-latest}", two_commands), "windows-last-command");
    let piped = "cargo test | tee log";
    on_both_systems("{os: ubuntu-latest}", piped).green();
    finds(on_both_systems("", piped), "pipe-status");
}

#[test]
fn a_script_that_does_not_parse_is_untrusted_unless_it_may_be_powershell() {
    let job = |script: &str| lint(".gitlab-ci.yml", &format!("test:\n  script:\n    - {script}\n"));
    job("if ($env:CI) { pytest }").green();
    let answer = job("if true; then pytest").counts("1 unreadable");
    assert_eq!(answer.report["verdict"], "untrusted");
}

#[test]
fn a_program_that_is_named_is_held_to_be_a_gate() {
    let handling = |handler: &str| {
        let program = format!(
            "import json, sys\ntry:\n    problems = json.load(open('audit.json'))\nexcept Exception:\n    {handler}\nsys.exit(1 if problems else 0)\n"
        );
        lint("kettle.py", &program)
    };
    handling("sys.exit(2)").green();
    finds(handling("sys.exit(0)"), "swallowed-error");
}
