//! `--receipt`, `--sign` and `verify`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use crate::support::{Answer, Project};

const TESTS: &str = "#!/bin/sh
echo 'running 3 tests'
printf 'test %s ... %s\\n' a ok b ok c ignored
echo 'test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s'
echo warning >&2
";

/// The SHA-256 of `abc`, from the standard that defines it.
const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

fn project() -> Project {
    let project =
        Project::new().file("tests", TESTS).file("old", "1\n").file(".gitignore", "*.tmp");
    for (name, seed) in [("ci", 1), ("stranger", 2)] {
        let key = PrivateKey::from(Ed25519Keypair::from_seed(&[seed; 32]));
        project.write(&format!("../{name}"), key.to_openssh(LineEnding::LF).unwrap().as_str());
        let line = format!("{name}@example.com {}\n", key.public_key().to_openssh().unwrap());
        project.write(&format!("../{name}.allowed"), line);
    }
    project.committed()
}

fn run(project: &Project, flags: &str) -> Answer {
    project.judge(&format!("run --receipt ../r.json {flags} -- ./tests"))
}

fn receipt(project: &Project) -> Value {
    serde_json::from_str(&project.read("../r.json")).unwrap()
}

fn git(project: &Project, name: &str) -> String {
    project.sh(&format!("git rev-parse '{name}'")).trim().to_owned()
}

#[test]
fn a_receipt_names_the_commit_the_tests_and_the_log() {
    let project = project().var("GH_TOKEN", "hush-hush");
    let answer = project.judge("run --receipt ../r.json -- ./tests hush-hush").green();
    assert!(answer.report["receipt"].as_str().unwrap().ends_with("r.json"));
    let receipt = receipt(&project);
    let digest =
        json!({ "gitCommit": git(&project, "HEAD"), "gitTree": git(&project, "HEAD^{tree}") });
    assert_eq!(receipt["subject"][0]["digest"], digest);
    assert_eq!(receipt["predicate"]["tests_passed"], 2);
    assert!(receipt["predicate"]["command"].as_str().unwrap().ends_with("-- ./tests '***'"));
    let log = project.read("../r.json.log");
    assert!(log.contains("2 passed") && log.contains("warning"));
    project.judge("verify ../r.json").green().counts("3 passed");
}

#[test]
fn a_verdict_on_one_commit_does_not_vouch_for_the_checkout() {
    let project = project();
    project.judge("run --receipt ../first.json -- ./tests").green();
    project.sh("git switch -qc topic; echo 2 >old; git commit -qam unjudged");
    let main = git(&project, "main");
    for gate in [
        "gate deployed --commit main --probe 'git rev-parse main'",
        "gate merged --commit main --into main",
        "verify ../first.json --commit main",
    ] {
        project.judge(&format!("{gate} --receipt ../r.json")).green();
        assert_eq!(receipt(&project)["subject"][0]["digest"]["gitCommit"], main, "{gate}");
        project.judge("verify ../r.json --commit main").green();
        project.judge("verify ../r.json").red("receipt-outdated");
    }
    let absent = "c0ffee".repeat(7)[..40].to_owned();
    project
        .judge(&format!(
            "gate deployed --commit {absent} --probe 'echo c0ffeec' --receipt ../r.json"
        ))
        .untrusted("git-failed")
        .mentions("fetch the commit");
}

#[test]
#[cfg(feature = "postgres")]
fn a_password_that_only_the_gate_knows_is_masked() {
    let project = project();
    let url = format!("host={} password=hush-hush", project.dir().display());
    project
        .truegreen(&format!("gate connections --url '{url}' --receipt ../r.json -- true"))
        .exits(2);
    assert!(receipt(&project)["predicate"]["command"].as_str().unwrap().contains("password=***"));
}

#[test]
fn only_tests_count_as_tests_passed() {
    let config = "[check.a]\ncommand = './tests'\n[check.b]\ncommand = 'true'\nsilent = 'quiet'";
    let project = project().file("truegreen.toml", config);
    project.sh("git add -A && git commit -qm config");
    project.judge("check --base HEAD~ --receipt ../r.json").green();
    assert_eq!(receipt(&project)["predicate"]["tests_passed"], 2);
    assert_eq!(receipt(&project)["predicate"]["base"], git(&project, "HEAD~"));
}

#[test]
fn uncommitted_work_vouches_for_its_later_commit_and_not_for_head() {
    let project = project().file("new é", "abc").file("noise.tmp", "");
    project.sh("rm old");
    run(&project, "").green();
    let files =
        json!([{ "path": "new é", "lines": 1, "sha256": ABC }, { "path": "old", "deleted": true }]);
    assert_eq!(receipt(&project)["predicate"]["files"], files);
    assert_eq!(receipt(&project)["subject"][0]["digest"].get("gitCommit"), None);
    project.judge("verify ../r.json --commit HEAD").red("receipt-outdated").item("old", "failed");
    project.sh("git diff --cached --quiet && git add -A && git commit -qm work");
    project.judge("verify ../r.json --commit HEAD").green().item("new é", "passed");
    project.write("../r.json", project.read("../r.json").replace(ABC, &"0".repeat(64)));
    project.judge("verify ../r.json").red("receipt-outdated").item("new é", "failed");
}

#[test]
fn a_repository_with_no_commit_lists_every_file() {
    let project = Project::new().file("tests", TESTS);
    project.sh("git init -q");
    run(&project, "").green();
    assert_eq!(receipt(&project)["predicate"]["files"][0]["lines"], 5);
    project.judge("verify ../r.json").green();
}

#[test]
fn any_change_that_git_sees_outdates_it() {
    let project = project();
    run(&project, "").green();
    project.sh("touch old noise.tmp");
    project.judge("verify ../r.json").green();
    for change in ["echo 2 >old", "touch new", "chmod +x old", "rm old"] {
        project.sh(change);
        project.judge("verify ../r.json --allow '*=no'").red("receipt-outdated");
        project.judge("verify ../r.json --commit HEAD").green();
        project.sh("git checkout -q . && git clean -qf");
    }
    project.sh("echo more >>../r.json.log");
    project.judge("verify ../r.json").red("receipt-outdated").item("log", "failed");
    project.sh("rm ../r.json.log");
    project.judge("verify ../r.json").red("failed").item("log", "missing");
}

#[test]
fn an_edit_inside_a_submodule_counts_in_the_tree() {
    let project = project();
    project
        .sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule add -q ../lib");
    run(&project, "").green();
    project.judge("verify ../r.json").green().item("lib", "passed");
    project.write("lib/old", "2");
    project.judge("verify ../r.json").red("receipt-outdated");
    run(&project, "").green();
    project.judge("verify ../r.json").green();
    project.write("lib/old", "3");
    project.judge("verify ../r.json").red("receipt-outdated").item("lib", "failed");
}

#[test]
fn its_own_files_are_no_part_of_the_tree() {
    let project = project();
    project.judge("run --receipt r.json --out junit=out.xml -- ./tests").green();
    project.sh("git add -A && git commit -qm proof");
    project.judge("verify r.json --commit HEAD").green();
    project.sh("mkdir moved && mv r.json moved/new.json && mv r.json.log moved");
    project.judge("verify moved/new.json").green();
}

#[test]
fn what_a_command_changes_afterwards_was_not_judged() {
    let project = project();
    let answer = project.judge("run --receipt ../r.json -- sh -c './tests; echo 2 >old'");
    answer.green().mentions("the command changed old");
    project.judge("verify ../r.json").red("receipt-outdated");
}

#[test]
fn only_a_green_receipt_verifies() {
    let project = project();
    run(&project, "--min-tests 3").red("too-few-tests");
    project.judge("verify ../r.json").red("receipt-red").mentions("--min-tests");
    project.write("../r.json", project.read("../r.json").replacen("\"red\"", "\"green\"", 2));
    project.judge("verify ../r.json").red("receipt-red");
    run(&project, "--out json=absent/out.json").untrusted("undelivered");
    project.judge("verify ../r.json").untrusted("receipt-in-doubt");
    project.try_sh("truegreen run --receipt ../r.json -- sh -c 'kill $PPID; exec sleep 60'");
    project.judge("verify ../r.json").untrusted("receipt-in-doubt").mentions("SIGTERM");
}

#[test]
fn anything_else_is_not_a_receipt() {
    let project = project();
    run(&project, "").green();
    let whole = project.read("../r.json");
    let others = [
        String::new(),
        whole[..whole.len() / 2].to_owned(),
        whole.replace("receipt:v1", "receipt:v2"),
        whole.replace(&git(&project, "HEAD^{tree}"), "HEAD"),
        json!({ "verdict": "green" }).to_string(),
        json!({ "payload": "!", "payloadType": "application/vnd.in-toto+json" }).to_string(),
    ];
    for text in others {
        project.write("../r.json", text);
        project.judge("verify ../r.json").untrusted("malformed").mentions("r.json");
    }
}

#[test]
fn no_green_receipt_outlives_a_failure_to_write_one() {
    let project = project();
    run(&project, "").green();
    let answer = run(&project, "--sign ../absent --out json=../out.json").untrusted("cannot-sign");
    assert_eq!(answer.counts("2 passed, 1 skipped").report.get("receipt"), None);
    assert!(
        !project.path("../r.json").exists() && project.read("../out.json").contains("untrusted")
    );
    run(&project, "--sign old").untrusted("cannot-sign");
    project.judge("run --receipt old/r.json -- ./tests").untrusted("undelivered");
    project.judge("run --receipt ../ci --sign ../ci -- ./tests").untrusted("bad-usage");
    assert!(project.read("../ci").contains("PRIVATE KEY"));
    project.truegreen("run --sign ../ci -- ./tests").exits(2).says("--receipt");
    project.sh("rm -rf .git");
    run(&project, "").untrusted("git-failed");
}

#[test]
fn signers_demand_an_allowed_key_over_these_very_bytes() {
    let project = project();
    let verify = |signers| project.judge(&format!("verify ../r.json --signers ../{signers}"));
    run(&project, "").green();
    verify("ci.allowed").red("bad-signature").mentions("is not signed");
    project.write("../ci", project.read("../ci").trim().replace('\n', "\r\n"));
    run(&project, "--sign ../ci").green();
    verify("ci.allowed").green().mentions("by ci@example.com");
    verify("stranger.allowed").red("bad-signature").mentions("does not allow");
    project.judge("verify ../r.json").green().mentions("was not checked");
    verify("absent").untrusted("unreadable");
    project.sh("cut -d' ' -f2- ../ci.allowed | cat ../stranger.allowed - >../bare");
    verify("bare").untrusted("malformed").mentions("bare:2");

    run(&project, "--sign ../ci --min-tests 3").red("too-few-tests");
    let mut envelope = receipt(&project);
    let statement = STANDARD.decode(envelope["payload"].as_str().unwrap()).unwrap();
    let forged = String::from_utf8(statement).unwrap().replace("\"red\"", "\"green\"");
    envelope["payload"] = STANDARD.encode(forged).into();
    project.write("../r.json", envelope.to_string());
    verify("ci.allowed").red("bad-signature").counts("1 failed");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn openssh_agrees_for_each_kind_of_key() {
    let project = project();
    for kind in ["ed25519", "ecdsa", "rsa"] {
        project.sh(&format!("cd .. && ssh-keygen -qt {kind} -N '' -f {kind}"));
        project.sh(&format!("cd .. && echo me $(cat {kind}.pub) >>allowed"));
        run(&project, &format!("--sign ../{kind}")).green();
        project.judge("verify ../r.json --signers ../allowed").green();
        project.judge("verify ../r.json --signers ../ci.allowed").red("bad-signature");

        let envelope = receipt(&project);
        let decoded = |text: &Value| STANDARD.decode(text.as_str().unwrap()).unwrap();
        let body = decoded(&envelope["payload"]);
        let head = format!("DSSEv1 28 application/vnd.in-toto+json {} ", body.len());
        project.write("../signed", [head.as_bytes(), &body].concat());
        project.write("../sig", decoded(&envelope["signatures"][0]["sig"]));
        project.sh("cd .. && ssh-keygen -Y verify -f allowed -I me -n truegreen -s sig <signed");
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_options_of_a_signers_line_apply() {
    let project = project();
    project.sh("cd .. && for key in key ca; do ssh-keygen -qt ed25519 -N '' -f $key; done");
    let verify = |options: &str, key: &str| {
        project.write("../allowed", format!("me {options} {}", project.read(key)));
        project.judge("verify ../r.json --signers ../allowed")
    };
    run(&project, "--sign ../key").green();
    for options in
        ["namespaces=\"git,truegreen\"", "namespaces=\"true*\"", "valid-after=\"20200101\""]
    {
        verify(options, "../key.pub").green();
    }
    for options in ["namespaces=\"git\"", "valid-before=\"20200101\"", "cert-authority"] {
        verify(options, "../key.pub").red("bad-signature");
    }
    project.sh("cd .. && ssh-keygen -qs ca -I id -n me key.pub");
    run(&project, "--sign ../key-cert.pub").green();
    verify("cert-authority", "../ca.pub").green();
    verify("", "../ca.pub").red("bad-signature");
}

#[test]
fn a_gate_that_judges_what_its_command_made_names_that() {
    let project = project();
    let before = git(&project, "HEAD");
    project
        .judge("gate commit --receipt ../r.json -- sh -c 'printf abc >old; git commit -qam new'")
        .green();
    assert_eq!(receipt(&project)["subject"][0]["digest"]["gitCommit"], git(&project, "HEAD"));
    assert_eq!(receipt(&project)["predicate"]["files"][0]["sha256"], ABC);
    project.judge("gate files --receipt ../r.json --since HEAD~").green();
    assert_eq!(receipt(&project)["predicate"]["base"], before);
    project.judge("verify ../r.json").green();
}
