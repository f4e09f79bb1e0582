//! `prove`. Tests run without bubblewrap unless they say otherwise.

mod assertions;
mod examples;
mod faults;
mod harness;
mod linters;
mod safety;
mod suspects;
mod trust;

use crate::support::{Answer, Project};

/// A project with a folder of programs beside it, in which `bwrap` is one that does not work.
fn project() -> Project {
    sandboxed().file("../bin/bwrap", "#!/bin/sh\nexit 1\n")
}

fn sandboxed() -> Project {
    let project = Project::new().file("../tmp/.keep", "");
    let own_folder = std::path::Path::new(crate::support::TRUEGREEN).parent().unwrap();
    let beside = |name| project.dir().with_file_name(name).display().to_string();
    let path =
        format!("{}:{}:{}", beside("bin"), own_folder.display(), std::env::var("PATH").unwrap());
    let (temporary, outside) = (beside("tmp"), beside("outside"));
    // `prove` leaves variables with this prefix alone.
    project.var("PATH", &path).var("TMPDIR", &temporary).var("XDG_OUTSIDE", &outside)
}

/// Proves a shell script.
#[track_caller]
fn prove(project: &Project, flags: &str, script: &str) -> Answer {
    project.write("check.sh", script);
    project.judge(&format!("prove {flags} -- sh check.sh"))
}

/// Runs the commands that a finding gives, which must end as it says.
#[track_caller]
fn reproduce(project: &Project, answer: &Answer, name: &str) {
    let items = answer.report["items"].as_array().unwrap();
    let item = items.iter().find(|item| item["name"] == name).unwrap();
    let (claim, commands) = item["help"].as_str().unwrap().split_once('\n').unwrap();
    project.write("../reproduce.sh", commands);
    let printed =
        project.try_sh("rm -rf ../again; cp -R . ../again; cd ../again; sh ../reproduce.sh");
    assert!(claim.contains(&format!("exits {},", printed.code.unwrap())), "{item:#}\n{printed:?}");
    assert!(
        !printed.stderr.contains("reproduce.sh") && !printed.stderr.contains("sed:"),
        "{item:#}\n{printed:?}"
    );
}
