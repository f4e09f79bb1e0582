//! The README and the guides show real output, and the docs link only to what exists.

use std::fs;
use std::path::Path;

use crate::ci_log::{Log, pytest};
use crate::stand_in::{GitHub, Repo, Run};
use crate::support::Project;

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn the_first_session_of_the_readme_prints_what_it_shows() {
    replay("README.md", 1);
}

#[test]
#[ignore = "needs python3"]
fn each_session_of_the_readme_and_the_guides_prints_what_it_shows() {
    for page in ["README.md", "docs/guide-ci.md", "docs/guide-suite.md"] {
        replay(page, usize::MAX);
    }
}

/// Both of its jobs are green.
fn shop_on_github() -> Repo {
    let run = Run::from("success").jobs([("unit", "success"), ("tax", "success")]);
    Repo::new("acme/shop")
        .workflow("CI", [run])
        .log("unit", Log::of("pytest", &pytest("test_cart.py", "..")))
        .log("tax", Log::of("pytest tax | tee log", &pytest("tax/test_tax.py", ".F")))
}

/// Runs the first commands of a page's `console` blocks in one shell. `...` stands for lines that
/// the page leaves out.
fn replay(page: &str, most: usize) {
    const END: &str = "end of the command";
    let text = fs::read_to_string(Path::new(REPOSITORY).join(page)).unwrap();
    let blocks = text.split("```console").skip(1).map(|rest| rest.split("```").next().unwrap());
    let sessions = blocks.flat_map(|block| block.split("\n$ ").skip(1)).take(most);
    let sessions: Vec<_> = sessions.map(|it| it.split_once('\n').unwrap_or((it, ""))).collect();
    assert!(!sessions.is_empty());

    let github = GitHub::with([shop_on_github()]);
    let project = github.project().var("REPOSITORY", REPOSITORY).file("../tmp/empty", "");
    let mut script = String::from("cp -R \"$REPOSITORY/examples\" .; export TMPDIR=$PWD/../tmp\n");
    // Most of the commands are shown to be red.
    script += "set +e\n";
    for (command, _) in &sessions {
        script +=
            &format!("{}\necho \"$? {END}\"\n", command.replace("cargo run -q --", "truegreen"));
    }
    let printed = project.try_sh(&script).stdout;
    let outputs: Vec<_> = printed.split_terminator(&format!(" {END}\n")).collect();
    assert_eq!(outputs.len(), sessions.len(), "{printed}");
    for ((command, shown), output) in sessions.into_iter().zip(outputs) {
        let (output, code) = output.rsplit_once('\n').unwrap_or(("", output));
        let wanted: Vec<_> = shown.lines().filter(|line| *line != "...").collect();
        assert!(code == "0" || !wanted.is_empty(), "{page}: {command}\n{output}");
        let mut lines = output.lines().map(str::trim_end);
        for wanted in wanted {
            assert!(lines.any(|line| line == wanted), "{page}: no {wanted:?} in\n{output}");
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn each_pre_commit_hook_finds_its_fault_in_the_shop() {
    let hooks = fs::read_to_string(Path::new(REPOSITORY).join(".pre-commit-hooks.yaml")).unwrap();
    let entries: Vec<_> = hooks.lines().filter_map(|it| it.strip_prefix("  entry: ")).collect();
    let uses = [
        ("", "red[lost-failure]"),
        ("", "truegreen: green"),
        ("main", "red[tests-weakened]"),
        ("python3 -m unittest", "red[never-ran]"),
        ("python3 -m unittest", "red[blind]"),
        ("acme/shop", "red[failure-hidden]"),
    ];
    assert_eq!(entries.len(), uses.len());
    let github = GitHub::with([shop_on_github()]);
    let project = github.project().var("REPOSITORY", REPOSITORY).file("../tmp/empty", "");
    let shop = project.sh("TMPDIR=$PWD/../tmp \"$REPOSITORY/examples/new-shop\"");
    for (entry, (arguments, said)) in entries.into_iter().zip(uses) {
        project.try_sh(&format!("cd '{}'; {entry} {arguments}", shop.trim())).says(said);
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
        for link in prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let is_there =
                target.exists() && (anchor.is_empty() || anchors(&target).contains(&anchor.into()));
            assert!(link.contains("://") || is_there, "{} links to {link}", page.display());
        }
    }
}

/// As GitHub makes them of a page's headings.
fn anchors(page: &Path) -> Vec<String> {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_kept = |c: &char| c.is_alphanumeric() || "-_".contains(*c);
    headings.map(|(_, it)| it.replace(' ', "-").chars().filter(is_kept).collect()).collect()
}

#[test]
fn completions_and_the_man_page_cover_every_level_of_command() {
    let project = Project::new();
    for shell in ["bash", "fish", "zsh"] {
        let script = project.truegreen(&format!("generate {shell}")).exits(0);
        script.says("audit").says("census").says("budget");
    }
    let page =
        project.truegreen("generate man").exits(0).says(".SH \"TRUEGREEN GATE BUDGET\"").stdout;
    assert_eq!(page.matches("Green if there is nothing to judge").count(), 1);
}
