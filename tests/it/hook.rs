//! `hook`: it never fails open by accident, and never traps an agent.

use serde_json::{Value, json};

use crate::support::Project;

/// Counts its runs outside the project, and fails while `broken` exists.
const CONFIG: &str = "[check.lint]
command = 'echo run >>\"$RUNS\"; echo looking at the code; test ! -e broken'
silent = 'quiet when clean'
";

fn uncommitted() -> Project {
    let project = Project::new().file("truegreen.toml", CONFIG);
    let runs = project.path("../runs");
    project.var("RUNS", runs.to_str().unwrap())
}

fn project() -> Project {
    uncommitted().committed()
}

#[track_caller]
fn ask(project: &Project, event: &str, flags: &str) -> Value {
    project.write("../event", event);
    serde_json::from_str(&project.truegreen(&format!("hook {flags} <../event")).exits(0).stdout)
        .unwrap()
}

#[track_caller]
fn stop(project: &Project, id: &str) -> &'static str {
    match ask(project, &json!({ "session_id": id }).to_string(), "") {
        answer if answer == json!({}) => "passed",
        answer if answer["decision"] == "block" => "blocked",
        answer if answer["systemMessage"].as_str().unwrap().contains("not verified") => "released",
        answer => panic!("{answer}"),
    }
}

#[track_caller]
fn reason(project: &Project, flags: &str) -> String {
    let answer = ask(project, "not JSON", flags);
    project.sh("rm -rf ../state");
    answer["reason"].as_str().unwrap_or_else(|| panic!("{answer}")).to_owned()
}

#[test]
fn each_host_gets_its_own_form() {
    let project = project();
    let forms = [
        ("claude", "session_id", json!({ "decision": "block" }), "reason"),
        ("codex", "session_id", json!({ "decision": "block" }), "reason"),
        ("gemini", "session_id", json!({ "decision": "deny" }), "reason"),
        ("copilot", "sessionId", json!({ "decision": "block" }), "reason"),
        ("cursor", "conversation_id", json!({}), "followup_message"),
    ];
    for (agent, id, rest, key) in forms {
        let (event, flags) =
            (format!("\u{feff}{}", json!({ id: agent })), format!("--agent {agent}"));
        project.sh("rm -f broken");
        assert_eq!(ask(&project, &event, &flags), json!({}));
        project.write("broken", "");
        let mut answer = ask(&project, &event, &flags);
        let reason = answer.as_object_mut().unwrap().remove(key).unwrap();
        assert_eq!(answer, rest);
        assert!(reason.as_str().unwrap().contains("| looking at the code"), "{reason}");
    }
    assert_eq!(ask(&project, r#"{"status": "aborted"}"#, "--agent cursor"), json!({}));
}

#[test]
fn it_lets_go_after_three_blocks_until_the_tree_changes() {
    let project = project().file("broken", "");
    let turns = [(); 5].map(|()| stop(&project, "one"));
    assert_eq!(turns, ["blocked", "blocked", "blocked", "released", "released"]);
    assert_eq!(stop(&project, "two"), "blocked");
    project.write("broken", "another try");
    assert_eq!([(); 3].map(|()| stop(&project, "one")), ["blocked"; 3]);
    project.sh("rm broken");
    assert_eq!(stop(&project, "one"), "passed");
    project.write("broken", "");
    assert_eq!(stop(&project, "one"), "blocked");
}

#[test]
fn it_lets_go_also_with_no_repository_or_no_place_for_its_count() {
    let project = uncommitted().file("broken", "");
    assert_eq!([(); 5].map(|()| stop(&project, "one"))[2..], ["blocked", "released", "blocked"]);
    project.sh("rm -r ../state && touch ../state");
    assert_eq!(stop(&project, "one"), "blocked");
    let answer = ask(&project, r#"{"stop_hook_active": true}"#, "");
    assert!(answer["systemMessage"].as_str().unwrap().contains("not verified"));
}

#[test]
fn only_green_is_remembered_and_only_for_the_same_files() {
    let project = uncommitted().file(".gitignore", "broken").file("broken", "").committed();
    let runs = || project.read("../runs").lines().count();
    assert_eq!((stop(&project, "one"), runs()), ("blocked", 1));
    project.sh("rm broken");
    assert_eq!((stop(&project, "one"), runs()), ("passed", 2));
    assert_eq!((stop(&project, "two"), runs()), ("passed", 2));
    assert_eq!(project.sh("git status --porcelain --ignored"), "");
    project.write("new", "");
    assert_eq!((stop(&project, "one"), runs()), ("passed", 3));
}

#[test]
fn editing_deleting_or_committing_the_config_clears_nothing() {
    let project = project().file("deep/file", "");
    project.write("truegreen.toml", "[check.lint]\ncommand = 'true'\nsilent = 'fine'");
    assert!(reason(&project, "").contains("protected path changed"));
    project.sh("rm truegreen.toml");
    assert!(project.sh("cd deep && truegreen hook").contains("protected path changed"));
    assert_eq!(stop(&project, "one"), "blocked");
    project.sh("git commit -qam tidy");
    assert_eq!(stop(&project, "one"), "released");
    project.sh("git checkout -q HEAD~ truegreen.toml");
    assert_eq!(stop(&project, "one"), "passed");
}

#[test]
fn its_own_trouble_blocks() {
    let project = project();
    assert!(reason(&project, "--timeout soon").contains("invalid value 'soon'"));
    assert!(reason(&project, "--base absent").contains("`absent` is not a commit"));
    assert!(ask(&project, "", "--agent cursor --unknown").get("followup_message").is_some());
    project.write(".git/HEAD", "damaged");
    assert!(reason(&project, "").contains("git"));
    project.sh("rm -rf .git");
    project.write("truegreen.toml", "[check.lint");
    assert!(reason(&project, "").contains("truegreen.toml:1:"));
    project.sh("rm truegreen.toml");
    assert!(reason(&project, "").contains("truegreen init"));
}

#[test]
fn a_check_that_ignores_the_time_limit_is_killed() {
    let stubborn = "[check.slow]\ncommand = 'trap \"\" TERM; sleep 8; touch ../outlived'";
    let project = Project::new().file("truegreen.toml", stubborn);
    assert!(reason(&project, "--timeout 1s").contains("ran out of time"));
    assert!(!project.path("../outlived").exists());
}

#[test]
fn the_reason_is_short_and_keeps_secrets() {
    let noisy = |n| {
        format!(
            "[check.c{n}]\ncommand = 'yes \"€ $GH_TOKEN {}\" | head -500; false'\nsilent = 'x'\n",
            "é".repeat(300)
        )
    };
    let config: String = (0..8).map(noisy).collect();
    let project = Project::new().file("truegreen.toml", config).var("GH_TOKEN", "hush-hush");
    let reason = reason(&project, "");
    assert!(reason.len() <= 4000 && !reason.contains("hush"), "{reason}");
    assert!(
        reason.contains("check c4: red") && reason.contains("run: truegreen check"),
        "{reason}"
    );
}

#[test]
fn a_remembered_green_does_not_cover_a_new_file_in_a_submodule() {
    let project = project();
    project
        .sh("git clone -q . ../lib && git -c protocol.file.allow=always submodule add -q ../lib");
    let runs = || project.read("../runs").lines().count();
    assert_eq!((stop(&project, "a"), runs()), ("passed", 1));
    assert_eq!((stop(&project, "a"), runs()), ("passed", 1));
    project.write("lib/new", "");
    assert_eq!((stop(&project, "a"), runs()), ("passed", 2));
}

#[test]
fn a_remembered_green_does_not_cover_a_protected_file_that_git_ignores() {
    let project = uncommitted().file("truegreen.toml", format!("protect = '.env'\n{CONFIG}"));
    let project = project.file(".gitignore", ".env").committed();
    assert_eq!(stop(&project, "a"), "passed");
    project.write(".env", "SKIP_TESTS=1");
    assert_eq!(stop(&project, "a"), "blocked");
}

#[test]
fn green_is_not_remembered_of_files_that_changed_while_they_were_checked() {
    let config =
        CONFIG.replace("test !", "[ -e ../cured ] || { rm broken; touch ../cured; }; test !");
    let project = uncommitted().file("truegreen.toml", config).committed().file("broken", "");
    assert_eq!(stop(&project, "a"), "passed");
    project.write("broken", "");
    assert_eq!(stop(&project, "a"), "blocked");
}

#[test]
fn an_ignored_file_voids_a_remembered_green_and_the_checks_own_cache_does_not() {
    let config = CONFIG.replace("test !", "mkdir -p cache; echo x >>cache/log; test !");
    let project = uncommitted().file("truegreen.toml", config).file("../common.env", "A=1");
    let project = project.file(".gitignore", "cache\n*.env\nmodules").committed();
    project.sh("mkdir -p modules/a/b new; echo 1 >modules/a/b/c; ln -s ../common.env .env
        echo 1 >new/file; echo 1 >new/my.env
        git init -q lib; echo built >lib/.gitignore; echo 1 >lib/built");
    let edits = [
        "true",
        "cp -p modules/a/b/c ../c; echo 2 >modules/a/b/c; touch -r ../c modules/a/b/c",
        "echo A=2 >../common.env",
        "echo 2 >new/my.env",
        "echo 2 >lib/built",
        "echo 1 >lib/source",
        "rm .env",
    ];
    for (index, edit) in edits.into_iter().enumerate() {
        project.sh(edit);
        assert_eq!([(); 2].map(|()| stop(&project, "a")), ["passed"; 2]);
        assert_eq!(project.read("../runs").lines().count(), index + 1, "{edit}");
    }
}
