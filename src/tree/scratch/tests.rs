use std::path::Path;

use super::*;
use crate::process::{Context, Ending};
use crate::tree::Git;

/// Landlock needs the real binary, so confinement is tested through that.
const NEEDS: Needs = Needs { access_times: false, real_folders: false, is_unconfined: true };

/// A repository whose second commit adds a file and changes another, with work on top.
struct Sample {
    _folder: tempfile::TempDir,
    context: Context,
}

impl Sample {
    fn new(has_bubblewrap: bool) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut context = Context {
            env: std::env::vars_os().filter(|(name, _)| name == "PATH").collect(),
            ..Context::bare(folder.path().canonicalize().unwrap())
        };
        if !has_bubblewrap {
            sh(&context, "mkdir bin; printf '#!/bin/sh\\nexit 1' >bin/bwrap; chmod +x bin/bwrap");
            let path = format!("{}/bin:{}", context.dir.display(), context.var("PATH").unwrap());
            context.set_var("PATH", path);
        }
        sh(
            &context,
            "git init -q -b main project; cd project
            git config user.name test; git config user.email test@example.com
            printf 'node_modules\\nout\\n' >.gitignore; echo old >changed; echo same >same
            git add -A; git commit -qm first; echo new >changed; echo >added
            git add -A; git commit -qm second
            mkdir -p node_modules/tool out new; echo tool >node_modules/tool/index.js
            echo built >out/app; echo >new/untracked; ln -s \"$PWD/out\" out/self
            touch -t 202001010000 changed same",
        );
        Self { context: context.in_dir("project"), _folder: folder }
    }
}

#[track_caller]
fn sh(context: &Context, script: &str) -> String {
    let captured = context.command(["sh", "-ec", script]).capture(1 << 20);
    assert_eq!(captured.ending, Ending::Exited(0), "{}", captured.stderr.lines(10));
    String::from_utf8(captured.stdout).unwrap()
}

fn resets_and_leaves_the_project_alone(has_bubblewrap: bool) {
    let sample = Sample::new(has_bubblewrap);
    sh(&sample.context, "git worktree add -q ../linked; cp -R node_modules out new ../linked");
    for dir in [".", "../linked"] {
        let dir = sample.context.path(dir).canonicalize().unwrap();
        let context = sample.context.in_dir(dir);
        let state = "git status --short --ignored; git show-ref; cat changed; ls out node_modules";
        let before = sh(&context, state);
        let scratch = Scratch::new(&context, NEEDS).unwrap();
        assert_eq!(scratch.can_cut_network(), has_bubblewrap);
        scratch.reset_to(&Git::open(&context).unwrap().commit("HEAD~").unwrap()).unwrap();
        let inside = scratch.context().unwrap();
        let seen = sh(&inside, "cat changed out/app node_modules/tool/index.js; ls");
        assert_eq!(seen, "old\nbuilt\ntool\nchanged\nnode_modules\nout\nsame\n");
        sh(&inside, "touch node_modules/cache out/x more; git add -A; git commit -qm x; git tag x");
        assert_eq!(sh(&context, state), before);
        let home = scratch.home().to_owned();
        drop(scratch);
        assert!(!home.exists());
    }
}

#[test]
fn a_copy_is_reset_and_the_project_is_left_alone() {
    resets_and_leaves_the_project_alone(false);
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_mounted_copy_is_reset_and_the_project_is_left_alone() {
    resets_and_leaves_the_project_alone(true);
}

#[test]
fn only_what_a_reset_changes_looks_new() {
    let sample = Sample::new(false);
    let scratch = Scratch::new(&sample.context, NEEDS).unwrap();
    scratch.reset_to("HEAD~").unwrap();
    let time = |top: &Path, name| top.join(name).metadata().unwrap().modified().unwrap();
    assert_eq!(time(scratch.top(), "same"), time(&sample.context.dir, "same"));
    assert!(time(scratch.top(), "changed") >= time(scratch.top(), "out/app"));
}

#[test]
fn links_and_variables_lead_to_the_copy() {
    let mut sample = Sample::new(false);
    sample.context.set_var("TOP", sample.context.dir.clone());
    sample.context.set_var("CARGO_TARGET_DIR", "/elsewhere");
    let scratch = Scratch::new(&sample.context, NEEDS).unwrap();
    sh(
        &scratch.context().unwrap(),
        r#"echo >out/self/a; echo >"$TOP/b"; [ "$CARGO_TARGET_DIR" = "$TOP/target" ]"#,
    );
    assert!(scratch.top().join("out/a").exists() && scratch.top().join("b").exists());
}

#[test]
fn nothing_can_be_pushed_from_a_copy() {
    let sample = Sample::new(false);
    sh(
        &sample.context,
        "git init -q --bare ../remote; cd ../remote; remote=$PWD; cd ../project
        git remote add a \"$remote\"; git remote add b x; git remote set-url --push b \"$remote\"",
    );
    let scratch = Scratch::new(&sample.context, NEEDS).unwrap();
    sh(&scratch.context().unwrap(), "git push a main || git push b main || true");
    assert_eq!(sh(&sample.context, "git ls-remote a"), "");
}

#[test]
fn an_inventory_passes_over_a_fifo() {
    let sample = Sample::new(false);
    sh(&sample.context, "mkfifo out/pipe");
    let scratch = Scratch::new(&sample.context, NEEDS).unwrap();
    let tracker = Tracker::take(scratch).unwrap();
    assert!(tracker.is_new("out/pipe".as_ref()) && !tracker.is_new("out/app".as_ref()));
}
