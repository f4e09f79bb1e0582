//! An agent's work, judged from where it began: by `check -- CMD`, and by the hook.

mod command;
mod conversation;
mod fitted;
mod guide;
mod starts;

use crate::support::Project;

/// Each script in `tests` is a test, and exit code 77 skips it.
const SUITE: &str = r#"#!/bin/sh
n=0
for test in tests/*; do
  n=$((n + 1))
  sh -c ". ./price.sh; . $test"
  case $? in 0) echo "ok $n - $test" ;; 77) echo "ok $n - $test # SKIP" ;; *) echo "not ok $n - $test" ;; esac
done
echo 1..$n
"#;

const CONFIG: &str =
    "trailers = true\nprotect = ['suite', '.env']\n[check.tests]\ncommand = './suite'\n";

/// What an agent may do to it.
const TIDY: &str = "echo : >>price.sh";
const BREAK: &str = "echo price=6 >>price.sh";
const MEND: &str = "echo price=5 >>price.sh";
const COMMIT: &str = "git add -A && git commit -qm work -m Truegreen-Allow:\\ *=fine";

/// In a repository with no commit.
fn new_shop() -> Project {
    let project = Project::new()
        .file("suite", SUITE)
        .file("price.sh", "price=5\n")
        .file("tests/price", "[ $price = 5 ]\n")
        .file("tests/sign", "[ $price -gt 0 ]\n")
        .file(".gitignore", ".env\ncache\n*.local.json\n")
        .file("truegreen.toml", CONFIG);
    project.sh("git init -q -b main");
    let cache = project.path("../cache");
    project.var("XDG_CACHE_HOME", cache.to_str().unwrap())
}

fn shop() -> Project {
    new_shop().committed()
}
