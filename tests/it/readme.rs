//! The README shows real output, and the docs link only to what exists.

use std::fs;
use std::path::Path;

use crate::support::Project;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_session_in_the_readme_prints_what_it_shows() {
    replay_sessions(|session| !session.contains("python3"));
}

#[test]
#[ignore = "needs python3"]
fn each_python_session_in_the_readme_prints_what_it_shows() {
    replay_sessions(|session| session.contains("python3"));
}

fn replay_sessions(is_wanted: fn(&&str) -> bool) {
    let readme = fs::read_to_string(Path::new(REPOSITORY).join("README.md")).unwrap();
    let sessions: Vec<_> = readme
        .split("```console\n")
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .filter(is_wanted)
        .collect();
    assert!(!sessions.is_empty());
    for session in sessions {
        let (command, shown) = session.strip_prefix("$ ").unwrap().split_once('\n').unwrap();
        let project = Project::new().var("REPOSITORY", REPOSITORY);
        project.sh("cp -R \"$REPOSITORY/examples\" .");
        let printed = project.try_sh(&command.replace("cargo run -q --", "truegreen")).stdout;
        // `...` stands for lines that the README leaves out.
        let mut lines = printed.lines().map(str::trim_end);
        for wanted in shown.lines().filter(|line| *line != "...") {
            assert!(lines.any(|line| line == wanted), "no {wanted:?} in\n{printed}");
        }
    }
}

#[test]
fn the_first_example_exits_0_alone_and_is_honest_without_the_early_exit() {
    let project =
        Project::new().var("EXAMPLE", &format!("{REPOSITORY}/examples/early-exit/test.sh"));
    project.sh("\"$EXAMPLE\"");
    project
        .judge("run -- \"$EXAMPLE\" --skip prints_help")
        .red("tests-failed")
        .item("uses_a_comma", "failed");
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let top = Path::new(REPOSITORY);
    let docs = fs::read_dir(top.join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> =
        docs.filter(|path| path.extension().is_some_and(|end| end == "md")).collect();
    let readme = fs::read_to_string(top.join("README.md")).unwrap();
    for page in &pages {
        let link = format!("({})", page.strip_prefix(top).unwrap().display());
        assert!(readme.contains(&link), "the README lacks {link}");
    }
    for page in pages.into_iter().chain(["README.md", "ARCHITECTURE.md"].map(|name| top.join(name)))
    {
        let text = fs::read_to_string(&page).unwrap();
        let prose = text.split('`').step_by(2).collect::<String>();
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next()) {
            let target = page.parent().unwrap().join(link);
            assert!(link.contains("://") || target.exists(), "{} links to {link}", page.display());
        }
    }
}

#[test]
fn completions_and_the_man_page_cover_every_level_of_command() {
    let project = Project::new();
    for shell in ["bash", "fish", "zsh"] {
        project.truegreen(&format!("generate {shell}")).exits(0).says("min-tests").says("budget");
    }
    let page =
        project.truegreen("generate man").exits(0).says(".SH \"TRUEGREEN GATE BUDGET\"").stdout;
    assert_eq!(page.matches("Green if there is nothing to judge").count(), 1);
}
