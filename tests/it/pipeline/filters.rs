//! Git's filters: a command sees the working form of a file, and a commit has the stored one.

use super::*;

fn pushing(attributes: &str, work: &str) -> Project {
    let ship = step("ship", "commit", &format!("{COMMIT} && git push -q origin HEAD"), "");
    let project = Project::new().file(".gitattributes", attributes);
    bare(project, &[&step("work", "files", work, ""), &ship])
}

fn pushed(project: &Project, path: &str) -> String {
    project.sh(&format!("git -C ../remote.git cat-file blob truegreen/r:{path}"))
}

/// Its script is tracked, and its key lies in `.git`.
fn with_cipher(project: Project) -> Project {
    let script = "#!/bin/sh\ntr a-z \"$(cat \"$(git rev-parse --git-dir)/key\")\"\n";
    let project =
        project.file("cipher", script).file(".git/key", "n-za-m").file("old.env", "old\n");
    project.sh("git config filter.cipher.clean ./cipher; git config filter.cipher.smudge ./cipher
        git add -A; git commit -qm cipher");
    project
}

#[test]
fn a_file_is_decoded_for_the_worker_and_pushed_encoded() {
    let work = "grep -qx old old.env && echo secret | tee new.env >plain; echo cat >cipher";
    let project = with_cipher(pushing("*.env filter=cipher\n", work));
    project.judge(RUN).green();
    assert_eq!(
        ["new.env", "old.env", "plain"].map(|it| pushed(&project, it)),
        ["frperg\n", "byq\n", "secret\n"]
    );
}

#[test]
fn taking_the_filter_away_needs_a_person() {
    let work = "echo '*.txt text' >.gitattributes";
    with_cipher(pushing("*.env filter=cipher\n", work)).judge(RUN).untrusted("waiting");
    pushing("*.png binary\n", work).judge(RUN).green();
}

#[test]
fn a_filter_that_is_not_set_up_stops_only_work_on_its_files() {
    pushing("*.env filter=cipher\n", WORK).judge(RUN).green();
    let project = pushing("*.env filter=cipher\n", "echo secret >new.env");
    project.judge(RUN).item("work", "unknown").mentions("cipher");
    assert_eq!(calls(&project), "work");
}

#[test]
fn git_annex_is_refused_before_any_work() {
    let project = pushing("* filter=annex\n", WORK);
    project.judge(RUN).untrusted("filter-unusable");
    assert_eq!(calls(&project), "");
}

#[test]
#[ignore = "needs git-crypt"]
fn git_crypt_files_are_pushed_encrypted() {
    let project = pushing("*.env filter=git-crypt\n", "echo secret >new.env");
    project.sh("git-crypt init");
    project.judge(RUN).green();
    assert!(pushed(&project, "new.env").starts_with("\0GITCRYPT"));
    assert_eq!(project.sh("git switch -q truegreen/r; cat new.env"), "secret\n");
}

#[test]
#[ignore = "needs git-lfs"]
fn large_files_are_pushed_with_their_content() {
    let project = pushing("*.bin filter=lfs\n", "grep -qx small a.bin && seq 5000 >a.bin");
    project.sh("git lfs install --local; git remote set-url origin \"file://${PWD%/*}/remote.git\"
        echo small >a.bin; git add -A; git commit -qm a");
    project.judge(RUN).green();
    project.truegreen("pipeline remove r").exits(0);
    assert!(pushed(&project, "a.bin").contains("git-lfs"));
    project.sh("git clone -q -b truegreen/r \"$(git remote get-url origin)\" ../clone; cd ../clone
        git lfs install --local; git lfs pull; seq 5000 | cmp - a.bin");
}
