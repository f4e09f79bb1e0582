//! `review` and `plan`.

use serde_json::json;

use crate::support::{Answer, Project};

fn answer(gate: &str, text: impl AsRef<[u8]>) -> Answer {
    Project::new().file("answer", text).judge(&format!("gate {gate} answer"))
}

#[test]
fn a_review_decides_with_its_first_token() {
    for text in
        ["> __APPROVE__\nI would reject less.", "```text\nAPPROVE\n```", "\x1b[1mAPPROVE\x1b[0m!"]
    {
        answer("review", text).green();
    }
    answer("review", "### REJECT\nIt leaks a handle.").red("rejected").mentions("leaks a handle");
    for text in ["~~APPROVE~~", "Verdict: APPROVE", "APPROVE when green", "APPROVE\n- REJECT: no"] {
        answer("review", text).red("no-decision").mentions("reviewer's prompt");
    }
}

#[test]
fn an_approval_with_a_condition_is_no_decision() {
    answer("review", "APPROVE, once it builds").red("no-decision").mentions("once it builds");
    answer("review", "APPROVE, it builds once and stops if that fails").green();
}

#[test]
fn an_answer_counts_only_if_it_is_there_and_whole() {
    let plan = r#"{"tasks": [{"id": 1, "prompt": "Do it."}]}"#;
    for (gate, good) in [("review", "APPROVE"), ("plan", plan)] {
        let wide: Vec<u8> =
            format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let project = Project::new().file("good", wide);
        let judge = |rest: &str| project.judge(&format!("gate {gate} {rest}"));
        judge("- <good").green().counts("1 passed");
        judge("-- cat good").green().counts("2 passed");
        judge("-- sh -c 'cat good; exit 1'").untrusted("no-reply");
        judge("-- sh -c 'cat good >&2; echo'").untrusted("no-reply");
        judge("absent").untrusted("unreadable");
        judge("-- echo '**BLOCKED:** which port?'").red("blocked").mentions(": which port?");
        answer(gate, format!("{good}{}", "\n".repeat(8 << 20))).untrusted("over-limit");
    }
}

#[test]
fn each_task_that_cannot_run_says_why() {
    let plan = json!({ "tasks": [
        { "id": 1, "prompt": "p", "needs": null, "depends_on": [9] },
        { "id": "fine", "prompt": "p", "needs": ["1", 1], "files": ["a/../b..c"] },
        { "id": "self", "prompt": "p", "needs": ["self"] },
        { "id": "twin", "prompt": "p" },
        { "id": "twin", "prompt": "p" },
        { "id": "behind", "prompt": "p", "needs": ["twin", "fine"] },
        { "id": "mute", "prompt": " " },
        { "id": "shape", "prompt": "p", "needs": "fine" },
        { "id": "hook", "prompt": "p", "files": [".git/hooks/pre-push"] },
        { "id": "home", "prompt": "p", "files": ["~/.profile"] },
        "just a sentence",
    ]});
    answer("plan", plan.to_string())
        .red("broken-plan")
        .counts("2 passed, 8 failed, 1 stalled")
        .item("fine", "passed")
        .item("task 11", "failed")
        .mentions("waits for `twin`")
        .mentions("`depends_on` is ignored");
}

#[test]
fn what_is_no_plan_is_red_and_what_is_too_deep_untrusted() {
    answer("plan", "First:\n```\n{\"tasks\": [\n{id: 1}]}\n```").red("no-plan").mentions("line 4");
    answer("plan", r#"{"tasks": [], "tasks": [{"id": 1, "prompt": "p"}]}"#).red("no-plan");
    answer("plan", format!("{{\"tasks\": [], \"x\": {}", "[".repeat(101))).untrusted("over-limit");
}
