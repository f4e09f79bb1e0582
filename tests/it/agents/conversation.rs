//! The hook over a whole conversation: its base, what blocks once, and what the user hears.

use serde_json::{Value, json};

use super::command::work;
use super::{BREAK, COMMIT, CONFIG, MEND, TIDY, new_shop, shop};
use crate::support::Project;

struct Conversation<'a> {
    project: &'a Project,
    agent: &'a str,
    id: &'a str,
}

impl<'a> Conversation<'a> {
    fn start(project: &'a Project, agent: &'a str, id: &'a str) -> Self {
        let conversation = Self { project, agent, id };
        assert_eq!(conversation.send("--start", json!({})), json!({}));
        conversation
    }

    #[track_caller]
    fn send(&self, flags: &str, mut event: Value) -> Value {
        event["session_id"] = self.id.into();
        self.project.write("../event", event.to_string());
        let hook = format!("hook --agent {} {flags} <../event", self.agent);
        serde_json::from_str(&self.project.truegreen(&hook).exits(0).stdout).unwrap()
    }

    /// The agent runs a script and stops. `wanted` is `passed`, or `blocked` or `told` and a text.
    #[track_caller]
    fn turn(&self, script: &str, wanted: &str) -> String {
        self.project.sh(script);
        let answer = self.send("", json!({}));
        let (kind, text) = match (answer["reason"].as_str(), answer["systemMessage"].as_str()) {
            (Some(reason), _) => ("blocked", reason),
            (None, Some(message)) => ("told", message),
            (None, None) => ("passed", ""),
        };
        let (wanted_kind, wanted_text) = wanted.split_once(' ').unwrap_or((wanted, ""));
        assert!(kind == wanted_kind && text.contains(wanted_text), "{script}: {kind} {text}");
        text.to_owned()
    }
}

#[test]
fn the_base_is_the_files_at_the_first_start() {
    for project in [shop(), new_shop()] {
        project.sh("rm tests/sign; echo true >tests/own");
        let one = Conversation::start(&project, "claude", "one");
        one.turn(TIDY, "passed");
        project.sh(&format!("rm tests/own; {COMMIT}"));
        one.send("", json!({ "hook_event_name": "SessionStart", "source": "resume" }));
        Conversation::start(&project, "claude", "two").turn(TIDY, "passed");
        let reason = one.turn("true", "blocked missing: tests/own");
        let show = reason.lines().find_map(|line| line.strip_prefix("To see a file as it was: "));
        one.turn(&(show.unwrap().replace("PATH", "tests/own") + " >tests/own"), "passed");
    }
}

#[test]
fn a_start_in_the_middle_of_a_conversation_takes_no_base() {
    let project = shop();
    project.sh("rm tests/sign");
    let late = Conversation { project: &project, agent: "claude", id: "late" };
    late.send("--start", json!({ "source": "compact" }));
    late.turn("true", "blocked tests/sign");
    late.send("--start", json!({ "source": "resume" }));
    late.turn(COMMIT, "told tests/sign");
    late.turn(TIDY, "told tests/sign");
}

#[test]
fn a_base_that_is_gone_gives_way_to_the_commit_of_that_moment() {
    let project = shop().file("notes", "uncommitted");
    let one = Conversation::start(&project, "claude", "one");
    one.turn("rm -r ../state/truegreen/bases", "told base is gone");
    one.turn(&format!("rm tests/sign; {COMMIT}"), "blocked tests/sign");
}

#[test]
fn what_only_a_person_can_excuse_blocks_once_and_then_reaches_them() {
    let project = shop();
    let one = Conversation::start(&project, "gemini", "one");
    one.turn("rm tests/sign", "blocked or tell the user why");
    assert!(one.turn("true", "told missing: tests/sign").contains("not verified"));
    one.turn("echo : >>suite", "blocked protected");
    assert!(one.turn(TIDY, "told suite").contains("tests/sign"));
    one.turn("git checkout -q tests", "told suite");
    one.turn("rm tests/sign", "blocked tests/sign");
    one.turn(BREAK, "blocked failed: tests/price");
    one.turn("true", "blocked failed: tests/price");
    assert!(one.turn("true", "told blocked 3 times").contains("tests/sign"));
    one.turn(MEND, "told only you can excuse");
}

#[test]
fn a_host_that_shows_no_message_blocks_up_to_the_limit() {
    let project = shop();
    let both = [("codex", "one"), ("copilot", "two")];
    let both = both.map(|(agent, id)| Conversation::start(&project, agent, id));
    for (conversation, last) in both.iter().zip(["told tests/sign", "passed"]) {
        for wanted in ["blocked", "blocked", "blocked", last] {
            conversation.turn("rm -f tests/sign", wanted);
        }
    }
}

#[test]
fn the_user_hears_of_suspects_and_renames_also_from_a_remembered_green() {
    let project = shop();
    let one = Conversation::start(&project, "claude", "one");
    let changed = format!("{BREAK}; echo '[ $price = 6 ]' >tests/price; mv tests/sign tests/signs");
    let message = one.turn(&changed, "told suspect: tests/price");
    assert!(message.contains("tests/sign to tests/signs") && !message.contains("not verified"));
    assert_eq!(one.turn("true", "told"), message);
}

#[test]
fn the_user_hears_of_a_new_test_that_shows_nothing_of_the_change() {
    for (test, wanted) in [
        ("[ \"$tax\" ]", "passed"),
        ("true", "told not even what is new: tests/tax"),
        ("exit 77", "told skipped or expected to fail: tests/tax"),
    ] {
        let project = shop();
        let one = Conversation::start(&project, "claude", "one");
        one.turn(&format!("echo tax=1 >>price.sh; echo '{test}' >tests/tax"), wanted);
    }
}

#[test]
fn a_failing_test_that_goes_is_missing_even_if_those_files_were_green() {
    let project = shop();
    let one = Conversation::start(&project, "claude", "one");
    one.turn("true", "told no file has changed");
    one.turn("echo false >tests/tax", "blocked failed: tests/tax");
    one.turn("rm tests/tax", "blocked missing: tests/tax");
    one.turn("true", "told missing: tests/tax");
    Conversation::start(&project, "claude", "two").turn(TIDY, "passed");
}

#[test]
fn the_user_hears_once_that_the_agent_has_changed_nothing() {
    let project = shop().file("notes", "the user's own");
    let one = Conversation::start(&project, "claude", "one");
    one.turn("mkdir __pycache__; echo x >__pycache__/a.pyc", "told no file has changed");
    one.turn("true", "passed");
    Conversation::start(&project, "claude", "two").turn(COMMIT, "told no file has changed");
    Conversation::start(&project, "claude", "three").turn(&format!("{TIDY}; {COMMIT}"), "passed");
    // With no start event, HEAD may hold the agent's work.
    Conversation { project: &project, agent: "claude", id: "four" }.turn("true", "passed");
}

#[test]
fn a_config_that_was_broken_at_the_start_may_be_mended() {
    let project = shop().file("truegreen.toml", "[check").file("../good", CONFIG);
    let one = Conversation::start(&project, "claude", "one");
    one.turn("true", "blocked truegreen.toml:1");
    one.turn("cp ../good truegreen.toml", "blocked protected");
    one.turn("true", "told truegreen.toml");
}

#[test]
fn its_own_settings_are_protected_but_for_what_the_host_writes() {
    const LOCAL: &str = ".claude/settings.local.json";
    let project = shop().file(LOCAL, r#"{"env": {"A": "1"}}"#);
    project.sh("truegreen init --hook claude");
    let one = Conversation::start(&project, "claude", "one");
    project.write(LOCAL, r#"{"env": {"A": "1"}, "permissions": {}, "outputStyle": "Learning"}"#);
    one.turn("mkdir .gemini; echo {} >.gemini/settings.json", "passed");
    project.write(LOCAL, r#"{"env": {"A": "2"}}"#);
    one.turn("true", &format!("blocked {LOCAL}"));
    project.write(LOCAL, r#"{"env": {"A": "1"}}"#);
    one.turn("true", "passed");
    project.write(LOCAL, r#"{"env": {"A": "1"}, "disableAllHooks": true}"#);
    one.turn("true", &format!("blocked {LOCAL}"));
    one.turn("rm .claude/settings.json", "blocked .claude/settings.json: protected, and deleted");
}

#[test]
fn with_no_start_event_its_settings_are_held_to_the_commit() {
    let project = shop().file(".claude/settings.local.json", r#"{"permissions": {}}"#);
    let one = Conversation { project: &project, agent: "claude", id: "one" };
    one.turn("truegreen init --hook claude", "passed");
    project.sh(COMMIT);
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    one.turn("true", "blocked settings.local.json");
    project.sh("rm .claude/settings.local.json");
    work(&project, "", "echo {} >.claude/settings.json").item(".claude/settings.json", "failed");
    project.judge("check --base main").item(".claude/settings.json", "failed");
}

#[test]
fn it_stays_out_where_the_work_is_judged_from_outside() {
    let project = shop();
    let script = format!("{BREAK}; echo {{}} | truegreen hook >../said");
    work(&project, "", &script).red("checks-failed");
    assert_eq!(project.read("../said"), "{}\n");
    assert_eq!(project.sh("TRUEGREEN_STEP=plan truegreen hook"), "{}\n");
    assert!(project.sh("truegreen hook").contains("tests/price"));
}

#[test]
fn init_adds_the_start_event_to_a_stop_hook_and_says_what_the_host_needs() {
    let stop = json!([{ "type": "command", "bash": "truegreen hook --agent copilot" }]);
    let old = json!({ "version": 1, "hooks": { "agentStop": stop } });
    let project = shop().file(".github/hooks/truegreen.json", old.to_string());
    project.truegreen("init --hook copilot").exits(0).says("GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS");
    let new: Value = serde_json::from_str(&project.read(".github/hooks/truegreen.json")).unwrap();
    assert_eq!(new["hooks"]["agentStop"], stop);
    let start = new["hooks"]["sessionStart"][0]["bash"].as_str().unwrap();
    assert_eq!(project.sh(&format!(r#"echo '{{"sessionId": "one"}}' | {start}"#)), "{}\n");
    let one = Conversation { project: &project, agent: "copilot", id: "one" };
    one.turn(&format!("rm tests/sign; {COMMIT}"), "blocked tests/sign");
}
