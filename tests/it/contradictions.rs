//! A request that cannot mean what it says is refused, and never judged in part.

use crate::support::Project;

#[test]
fn flags_that_exclude_each_other_are_refused() {
    let project = Project::new().file("tests", "1..1\nok 1\n").committed();
    project.truegreen("run --out json=../base.json -- cat tests").exits(0);
    let run = |flags: &str| project.judge(&format!("run {flags} -- cat tests"));
    for pair in [["--baseline ../base.json", "--against HEAD"], ["--expect ok", "--silent quiet"]] {
        pair.iter().for_each(|flag| drop(run(flag).green()));
        run(&pair.join(" ")).untrusted("bad-usage");
    }
}

#[test]
fn a_time_is_more_than_nothing() {
    let project = Project::new().committed();
    let waiting = |time| {
        project.truegreen(&format!("gate deployed --probe 'git rev-parse HEAD' --wait {time}"))
    };
    waiting("1s").exits(0);
    waiting("0s").exits(2);
}

#[test]
fn a_condition_names_one_output() {
    let needs = r#"{"changes": {"result": "success"}, "test": {"result": "success"}}"#;
    let project = Project::new().var("NEEDS", needs);
    for (output, code) in [("code", 0), ("", 2), ("code,docs", 2)] {
        project.truegreen(&format!("gate needs --when test=changes.outputs.{output}")).exits(code);
    }
}

#[test]
fn a_pipeline_whose_report_cannot_be_written_is_untrusted() {
    let config = "[pipeline]\nsandbox = false
        [[step]]\nname = 'review'\ngate = 'review'\ncommand = 'echo APPROVE'";
    let project = Project::new().file("truegreen.toml", config).committed();
    project.judge("pipeline run 'Look it over' --id r --out json=../r.json").green();
    assert!(project.path("../r.json").exists());
    project.truegreen("pipeline status r --out json=truegreen.toml/r.json").exits(2);
}
