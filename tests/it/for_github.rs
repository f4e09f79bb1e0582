//! What code scanning and the Actions runner need of SARIF and annotations.

use serde_json::{Value, json};

use crate::support::Project;

fn project() -> Project {
    let config = "[check.lint]\ngate = 'lint'\n[check.tests]\ncommand = 'printf \"1..1\\nnot ok 1 - sums\\n\"'";
    let project = Project::new().file("api/ci/test.sh", "#!/bin/sh\nset -e\npytest || true\n");
    project.file("api/truegreen.toml", config).committed()
}

#[test]
fn each_sarif_result_has_a_place_from_the_top_and_a_described_rule() {
    let printed = project().try_sh("cd api/ci; truegreen check --format sarif").exits(1).stdout;
    let run = &serde_json::from_str::<Value>(&printed).unwrap()["runs"][0];
    let results = run["results"].as_array().unwrap().iter().map(|result| {
        let place = &result["locations"][0]["physicalLocation"];
        json!([result["ruleId"], place["artifactLocation"]["uri"], place["region"]["startLine"]])
    });
    let wanted = [
        json!(["forced-success", "api/ci/test.sh", 3]),
        json!(["failed", "api/truegreen.toml", 1]),
    ];
    assert_eq!(results.collect::<Vec<_>>(), wanted);
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    assert_eq!(rules.len(), 2);
    for key in ["shortDescription", "fullDescription", "help"] {
        assert!(rules.iter().all(|rule| rule[key]["text"].as_str().unwrap().len() > 10), "{key}");
    }
}

#[test]
fn an_annotation_counts_from_the_top_and_json_from_the_working_directory() {
    let project = project();
    for folder in [".", "api", "api/ci"] {
        let printed = project.try_sh(&format!("cd {folder}; truegreen lint --format github"));
        printed.exits(1).says("::error file=api/ci/test.sh,line=3,");
    }
    project.try_sh("cd api; truegreen lint --format json").says(r#""path": "ci/test.sh""#);
}

#[test]
fn the_verdicts_reason_is_among_the_ten_annotations_that_are_kept() {
    let kept = |planned: u32, failed: u32| {
        let failures: String = (1..=failed).map(|n| format!("not ok {n} - t{n}\n")).collect();
        let project = Project::new().file("t", format!("1..{planned}\n{failures}"));
        project.sh("truegreen run --format github -- cat t | grep -m 10 '^::error'")
    };
    for (kept, code) in [(kept(20, 12), "stopped-early"), (kept(12, 12), "tests-failed")] {
        assert!(kept.contains(code) && kept.contains("t1: failed"), "{kept}");
    }
    assert_eq!(kept(2, 2).lines().count(), 2);
}
