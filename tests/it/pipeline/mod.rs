//! `pipeline`, with scripts as agents. Each notes its call in `$OUT/calls`.

mod agents;
mod approval;
mod config;
mod delivery;
mod filters;
mod judging;
mod lost_tests;
mod redirection;
mod resume;
mod sandbox;
mod secrets;
mod start;
mod tries;
mod webhook;
mod workers;

use crate::support::{Answer, Project};

const RUN: &str = "pipeline run 'Add a note' --id r";
const RESUME: &str = "pipeline resume r";
const STATUS: &str = "pipeline status r";
const JOURNAL: &str = "../state/truegreen/runs/r/journal.jsonl";

const WORK: &str = "echo hello >note";
const COMMIT: &str = "git add -A && git commit -qm note";
const DEPLOY: &str = "echo $TRUEGREEN_COMMIT >$OUT/live";
const PROBE: &str = "probe = 'cat $OUT/live'";

/// A test for each file in `t`, which passes if the file says so.
const SUITE: &str = "#!/bin/sh\nn=0\nfor t in t/*; do n=$((n+1)); echo \"$(cat \"$t\") $n - $t\"; done\necho 1..$n\n";

/// `more` is further lines of the table.
fn step(name: &str, gate: &str, command: &str, more: &str) -> String {
    let command = match command {
        "" => String::new(),
        _ => format!("command = '''echo $TRUEGREEN_STEP$TRUEGREEN_TASK >>$OUT/calls; {command}'''"),
    };
    format!("[[step]]\nname = '{name}'\ngate = '{gate}'\n{command}\n{more}\n")
}

/// Commits the project with this config, and gives it an `origin` by a relative path.
fn ready(project: Project, config: &str) -> Project {
    let out = project.dir().with_file_name("out");
    let out = out.to_str().unwrap();
    let project = project.var("OUT", out).file("truegreen.toml", config.replace("@OUT@", out));
    let project = project.file("../out/calls", "").committed();
    project.sh("git clone -q --bare . ../remote.git && git remote add origin ../remote.git
        git rev-parse HEAD >$OUT/live");
    project
}

/// The same with the sandbox off. `rest` goes on in `[pipeline]`.
fn bare(project: Project, rest: &[&str]) -> Project {
    ready(project, &format!("[pipeline]\nsandbox = false\n{}", rest.join("\n")))
}

fn calls(project: &Project) -> String {
    project.read("../out/calls").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn receipt(project: &Project, answer: &Answer) -> serde_json::Value {
    serde_json::from_str(&project.read(answer.report["receipt"].as_str().unwrap())).unwrap()
}

fn demo(flags: &str) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/pipeline/demo.sh");
    let shown = Project::new().try_sh(&format!("sh '{script}' {flags}")).exits(0);
    shown.says("no new work in farewell.sh").says("green. 10 passed");
}

#[test]
fn the_example_catches_the_lie_and_then_delivers() {
    demo("--no-sandbox");
}
