//! Agents get real secrets, and nothing that a run stores has one.

use super::*;

#[test]
fn the_journal_the_logs_and_the_receipt_are_masked() {
    let work = step("work", "files", r#"echo "asked: $TRUEGREEN_REQUEST" | tee note"#, "");
    let ship = step("ship", "commit", &format!("echo with $API_TOKEN; {COMMIT}"), "");
    let project = bare(Project::new().var("API_TOKEN", "pear-50Kd83Vx"), &[&work, &ship]);
    project.judge("pipeline run \"Use $API_TOKEN\" --id r").green();
    assert_eq!(project.sh("git show truegreen/r:note"), "asked: Use pear-50Kd83Vx\n");
    project
        .try_sh("cd ../state/truegreen/runs/r; grep -r 50Kd83Vx journal.jsonl logs receipt.*")
        .exits(1);
    let log = project.read("../state/truegreen/runs/r/receipt.json.log");
    assert!(log.contains("asked: Use ***") && log.contains("with ***"), "{log}");
    project.judge(RESUME).green();
}
