//! The tree of the files on disk, as the hook, receipts and `--base` take it.

use crate::support::Project;

const CONFIG: &str = "protect = 'lib/rules'\n[check.tests]\ncommand = 'cat lib/tests.tap'\n";
const TWO: &str = "1..2\nok 1 - adds\nok 2 - divides\n";
const RECEIPT: &str = "check --receipt ../r.json";

fn project() -> Project {
    Project::new().file("truegreen.toml", CONFIG).file("lib/tests.tap", TWO).committed()
}

/// `lib` is a repository of its own, and no `.gitmodules` names it.
fn with_clone() -> Project {
    let project = Project::new().file("truegreen.toml", CONFIG).committed();
    let project = project.file("lib/tests.tap", TWO).file("lib/rules", "strict");
    project.sh("cd lib; git init -q; git add -A; git commit -qm lib");
    project
}

fn stores_nothing(project: &Project) {
    let listing = || project.sh("find .git -type f -exec cksum {} + | sort");
    let before = listing();
    project.write("data.bin", "private");
    project.sh(
        "truegreen hook; truegreen check --base HEAD --receipt r.json; truegreen verify r.json",
    );
    project.write("data.bin", "other");
    project.judge("verify r.json").red("receipt-outdated").item("data.bin", "failed");
    assert_eq!(listing(), before);
}

#[test]
fn nothing_is_stored_in_the_repository() {
    let project = project();
    project.sh("git config core.splitIndex true; git update-index --split-index");
    stores_nothing(&project);
}

#[test]
#[ignore = "needs git-lfs"]
fn git_lfs_keeps_no_copy_either() {
    let project = project().file(".gitattributes", "*.bin filter=lfs\n");
    project.sh("git lfs install --local");
    stores_nothing(&project);
}

#[test]
fn it_is_the_tree_of_a_later_commit() {
    let project = with_clone().file("a/b", "1").file("c", "1").file("gone", "1").file("d/e", "1");
    project.sh("git add a c d gone; git commit -qm more
        rm -r a c d gone; echo 2 >a; mkdir c; echo 2 >c/d; ln -s c d; echo 2 >'odd\nname'");
    project.judge(RECEIPT).green();
    project.sh("git add -A; git commit -qm all");
    project.judge("verify ../r.json --commit HEAD").green();
}

#[test]
fn an_edit_outside_a_sparse_checkout_counts_and_an_absent_file_does_not() {
    let project = project().file("docs/a", "1").file("docs/b", "1");
    project.sh("git add -A; git commit -qm docs; git sparse-checkout set --sparse-index lib");
    project.judge(RECEIPT).green();
    project.judge("verify ../r.json --commit HEAD").green();
    project.write("docs/a", "2");
    project.judge("verify ../r.json").red("receipt-outdated").item("docs/a", "failed");
}

#[test]
fn an_edit_in_a_nested_clone_counts() {
    for edit in ["echo loose >lib/rules", "echo 1 >lib/new", "rm lib/rules"] {
        let project = with_clone();
        project.judge("check --receipt lib/r.json").green();
        project.judge("verify lib/r.json").green();
        project.sh(edit);
        project.judge("verify lib/r.json").red("receipt-outdated").item("lib", "failed");
    }
}

#[test]
fn a_change_inside_a_submodule_is_judged() {
    let project = with_clone();
    project.sh("git add -A; git commit -qm lib; echo 1 >lib/new");
    project.judge("check --base HEAD").green();
    project.write("lib/tests.tap", "1..1\nok 1 - adds\n");
    project.judge("run --against HEAD -- cat lib/tests.tap").item("divides", "missing");
    project.sh("cd lib; git checkout -q .; echo loose >rules");
    project.judge("check --base HEAD").item("lib/rules", "failed");
}

#[test]
fn what_git_add_would_refuse_is_no_fault() {
    let causes = [
        "git config core.autocrlf input; git config core.safecrlf true; printf 'a\\r\\nb\\n' >mixed",
        "git init -q sketch; echo idea >sketch/notes",
    ];
    for cause in causes {
        let project = project();
        project.sh(cause);
        project.judge("check --base HEAD --receipt ../r.json").green();
        project.write("lib/tests.tap", "1..1\nok 1 - adds\n");
        project.truegreen("check --base HEAD").exits(1).says("divides");
    }
}
