//! `reports --shards`: the shards must make up the whole.

use serde_json::json;

use crate::support::Project;

/// One report for each `(shard, tree, passes)`, as `0.json`, `1.json` and so on.
fn shards(shards: &[(&str, &str, u64)]) -> Project {
    let project = Project::new();
    for (number, (shard, tree, passes)) in shards.iter().enumerate() {
        let unless_empty = |text: &str| (!text.is_empty()).then(|| text.to_owned());
        let report = json!({
            "schema": 1, "command": "run", "verdict": "green",
            "counts": { "total": passes, "passed": passes },
            "waiver": (*passes == 0).then_some("a shard may be empty"),
            "subject": { "shard": unless_empty(shard), "tree": unless_empty(tree) },
        });
        project.write(&format!("{number}.json"), report.to_string());
    }
    project
}

#[test]
fn floors_hold_for_the_union_and_a_shard_may_be_empty() {
    let project = shards(&[("3/3", "aaa", 1), ("1/3", "aaa", 2), ("2/3", "aaa", 0)]);
    let answer = project.judge("reports --shards 3 --min-tests 3 .").green().counts("3 passed");
    assert_eq!(answer.report["subject"], json!({ "tree": "aaa" }));
    project.judge("reports --shards 3 --min-tests 4 .").red("too-few-tests");
    shards(&[("1/2", "aaa", 0), ("2/2", "aaa", 0)])
        .judge("reports --shards 2 .")
        .untrusted("nothing-seen");
}

#[test]
fn each_index_is_there_once_and_all_are_of_one_tree() {
    for (second, cause) in [
        (("1/2", "aaa", 1), "shard 1/2 is there more than once: 0.json and 1.json"),
        (("1/2", "aaa", 1), "no report: 2/2"),
        (("2/3", "aaa", 1), "1.json is shard 2/3"),
        (("3/2", "aaa", 1), "1.json is shard 3/2"),
        (("", "aaa", 1), "no shard is named in 1.json"),
        (("2/2", "bbb", 1), "0.json is of aaa, and 1.json is of bbb"),
        (("2/2", "", 1), "no git tree is named in 1.json"),
    ] {
        let answer = shards(&[("1/2", "aaa", 1), second]).judge("reports --shards 2 .");
        answer.untrusted("shards-incomplete").mentions(cause).counts("2 passed");
    }
    shards(&[("1/4000000000", "aaa", 1)]).judge("reports .").mentions("3999999999 shards");
}

#[test]
fn a_part_never_looks_like_the_whole_without_the_flag() {
    let project =
        shards(&[("1/2", "a", 1), ("2/2", "a", 1), ("1/2", "a", 1), ("2/2", "a", 1), ("", "", 1)]);
    project.judge("reports .").green().counts("5 passed");
    project.judge("reports 0.json 4.json").untrusted("shards-incomplete").mentions("2/2");
    project.judge("reports 0.json 1.json 2.json").untrusted("shards-incomplete");
}

#[test]
fn junit_carries_the_label_too() {
    let project = Project::new().file("a.tap", "1..1\nok 1\n").committed();
    project.truegreen("run --shard 1/2 --out junit=../1.xml -- cat a.tap").exits(0);
    project.truegreen("run --shard 2/2 --out json=../2.json -- cat a.tap").exits(0);
    project.judge("reports --shards 2 ../1.xml ../2.json").green().counts("2 passed");
    project.judge("reports ../1.xml").untrusted("shards-incomplete");
}
