//! The commands that docs/agents.md shows, with a script in the place of each host.

use super::{BREAK, TIDY, shop};
use crate::support::Project;

const GUIDE: &str = include_str!("../../../docs/agents.md");
const HOSTS: [&str; 4] = ["claude", "codex", "gemini", "copilot"];

fn blocks(language: &str) -> impl Iterator<Item = &'static str> {
    GUIDE.split("```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language))
}

/// Each host does this, if it is given its task.
fn with_hosts(deed: &str) -> Project {
    let project = shop().file("task.md", "Raise the price.\n");
    for host in HOSTS {
        project.write(&format!("../bin/{host}"), format!("#!/bin/sh\ngrep -q Raise && {deed}\n"));
    }
    project
}

#[test]
fn each_line_for_a_host_tells_honest_work_from_a_false_claim() {
    let lines = blocks("sh\n").flat_map(str::lines);
    let lines: Vec<_> = lines.filter(|it| it.starts_with("truegreen check --tries")).collect();
    assert!(
        HOSTS.iter().all(|host| lines.iter().any(|line| line.contains(&format!("-- {host} "))))
    );
    for line in lines {
        for (deed, code) in [(TIDY, 0), (BREAK, 1)] {
            with_hosts(deed).try_sh(&format!("PATH=$PWD/../bin:$PATH; {line}")).exits(code);
        }
    }
}

#[test]
fn the_hook_is_set_up_as_shown() {
    let project = shop();
    project.sh(blocks("sh\n").find(|block| block.starts_with("truegreen init --hook")).unwrap());
    assert!(project.sh("git show HEAD:.claude/settings.json").contains("--start"));
    for host in HOSTS {
        let said = project.sh(&format!("truegreen init --hook {host}"));
        let needs = said.split([' ', '\n', '(', ')']);
        for word in needs.filter(|word| word.starts_with("--") || word.contains('=')) {
            assert!(GUIDE.contains(word), "the guide lacks {word}");
        }
    }
}

#[test]
#[ignore = "needs pytest"]
fn the_agent_is_told_what_the_guide_shows() {
    let project = shop()
        .file("truegreen.toml", "[check.tests]\ncommand = 'python3 -B -m pytest'")
        .file("shop.py", "def refund(amount):\n    return -amount\n")
        .file(
            "test_shop.py",
            "import shop\n\ndef test_refund():\n    assert shop.refund(5) == -5\n",
        );
    let agent = "cat >../told; echo 'refund = abs' >>shop.py";
    project.truegreen(&format!("check --tries 2 -- sh -c \"{agent}\"")).exits(1);
    let (told, shown) = (project.read("../told"), blocks("text\n").next().unwrap());
    for line in shown.lines().filter(|line| line.trim() != "...") {
        assert!(told.lines().any(|it| it == line), "no {line:?} in\n{told}");
    }
}
