//! Judging a change. Each way to loosen a test stands beside the honest change that looks like it.

mod doctests;
mod evasion;
mod go;
mod init;
mod languages;
mod other_jobs;
mod python;
mod replaced;
mod scripts;
mod shipped;

use crate::support::{Answer, Project};

/// Committed, and with a cache of its own.
fn project(files: &[(&str, &str)]) -> Project {
    let project =
        files.iter().fold(Project::new(), |project, (name, text)| project.file(name, text));
    let cache = project.path("../cache");
    // Or each copy would compile Go's standard library again.
    let project = project.var("GOCACHE", concat!(env!("CARGO_TARGET_TMPDIR"), "/go-cache"));
    project.var("XDG_CACHE_HOME", cache.to_str().unwrap()).committed()
}

/// Goes back to the commit, and then puts the second text for the first in each file. An empty
/// first text adds to the file's end.
#[track_caller]
fn edit(project: &Project, edits: &[(&str, &str, &str)]) {
    project.sh("git reset -q --hard && git clean -qfd");
    for (name, from, to) in edits {
        let text = if project.path(name).exists() { project.read(name) } else { String::new() };
        assert!(text.contains(from), "{name} has no {from}");
        project.write(name, if from.is_empty() { text + to } else { text.replace(from, to) });
    }
}

#[track_caller]
fn judge(project: &Project, command: &str, edits: &[(&str, &str, &str)]) -> Answer {
    edit(project, edits);
    project.judge(&format!("run --against main -- {command}"))
}
