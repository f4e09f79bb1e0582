//! The forms of a report, and `--out`.

use serde_json::{Value, json};

use crate::support::Project;

const FORMATS: [&str; 7] = ["human", "json", "junit", "sarif", "markdown", "html", "github"];

fn project() -> Project {
    Project::new()
        .file("green", "1..2\nok 1 - boils\nok 2 - whistles # SKIP no lid\n")
        .file("red", "1..2\nok 1 - boils\nnot ok 2 - pours\n")
        .file("untrusted", "1..3\nok 1 - boils\n")
}

/// What follows the command's own output.
fn form(project: &Project, format: &str, arguments: &str) -> String {
    project.truegreen(&format!("run --out {format}=form {arguments}"));
    project.read("form")
}

#[test]
fn no_format_changes_the_verdict() {
    let project = project();
    for (code, file) in ["green", "red", "untrusted"].into_iter().enumerate() {
        for format in FORMATS {
            project.truegreen(&format!("--format {format} run -- cat {file}")).exits(code as i32);
        }
    }
}

#[test]
fn the_human_form_says_what_why_and_what_next() {
    let project = project()
        .file("skips", "1..2\nok 1 - boils # SKIP no water\nok 2 - pours # SKIP no water\n");
    assert_eq!(
        form(&project, "human", "-- cat skips"),
        "  skipped  boils (no water)
  skipped  pours (no water)
untrusted[nothing-passed]: `cat skips` exited 0, but both tests were skipped
  help: find out why nothing ran, such as a missing variable or service; a skip is not a pass
truegreen: untrusted. 0 passed, 0 failed, 2 skipped (tap)
"
    );
}

#[test]
fn the_human_form_lists_twenty_and_counts_all() {
    let project =
        Project::new().file("many", format!("1..500\n{}", "not ok - broken\n".repeat(500)));
    let shown = form(&project, "human", "-- cat many");
    assert_eq!(shown.matches("broken").count(), 20);
    assert!(
        shown.contains("and 480 more")
            && shown.ends_with("red. 0 passed, 500 failed, 0 skipped (tap)\n")
    );
}

#[test]
fn json_has_the_promised_shape_and_is_alone_on_standard_output() {
    let printed = project().truegreen("--format json run -- cat green").exits(0);
    assert!(printed.stderr.starts_with("1..2\n"));
    assert_eq!(
        printed.answer().report,
        json!({
            "schema": 1, "command": "run", "verdict": "green", "reasons": [],
            "counts": { "total": 2, "passed": 1, "skipped": 1 },
            "items": [
                { "name": "boils", "status": "passed" },
                { "name": "whistles", "status": "skipped", "detail": "no lid" },
            ],
        })
    );
}

#[test]
fn junit_never_looks_clean_unless_it_is_green() {
    let project = project().file("dots", "3 passed in 0.01s\n");
    let green = form(&project, "junit", "-- cat green");
    assert!(
        green.contains("<skipped type=\"skipped\" message=\"no lid\"/>")
            && !green.contains("<failure")
            && !green.contains("<error")
    );
    assert!(form(&project, "junit", "-- cat untrusted").contains("<error type=\"untrusted\""));
    assert!(form(&project, "junit", "--min-tests 9 -- cat green").contains("<failure"));
    assert_eq!(form(&project, "junit", "-- cat dots").matches("<testcase").count(), 3);
}

#[test]
fn sarif_has_results_for_red_and_no_success_for_untrusted() {
    let project = project();
    let run = |file: &str| {
        serde_json::from_str::<Value>(&form(&project, "sarif", &format!("-- cat {file}"))).unwrap()
            ["runs"][0]
            .take()
    };
    let summary = |run: Value| {
        (
            run["results"].as_array().unwrap().len(),
            run["invocations"][0]["executionSuccessful"] == true,
        )
    };
    assert_eq!(summary(run("green")), (0, true));
    assert_eq!(summary(run("red")), (1, true));
    assert_eq!(summary(run("untrusted")), (0, false));
}

#[test]
fn inside_actions_problems_are_annotated_and_the_summary_grows() {
    let project = project()
        .file("summary", "Built.")
        .var("GITHUB_ACTIONS", "true")
        .var("GITHUB_STEP_SUMMARY", "summary");
    let project = project.file(
        "pytest",
        "= short test summary info =\nFAILED a,b%.py::test_x - 1 < 2\n1 failed in 0.1s\n",
    );
    assert!(!project.truegreen("run -- cat green").exits(0).stdout.contains("::error"));
    project
        .truegreen("run -- cat pytest")
        .says("::error file=a%2Cb%25.py,title=truegreen failed::a,b%25.py::test_x");
    project
        .truegreen("run -- cat untrusted")
        .says("::error title=truegreen untrusted (stopped-early)::");
    let summary = project.read("summary");
    let headings: Vec<_> =
        summary.lines().filter_map(|line| line.strip_prefix("### truegreen run: ")).collect();
    assert!(summary.starts_with("Built.\n\n"));
    assert_eq!(headings, ["green", "red", "untrusted"]);
}

#[test]
fn borrowed_text_stays_text() {
    let name = "::warning::a ##[error]b <img src=x> [c](d) e|f \x07\u{9b}\u{202e}";
    let project = Project::new().file("odd", format!("1..1\nnot ok 1 - {name}\n"));
    for format in ["human", "github", "markdown"] {
        let shown = form(&project, format, "-- cat odd");
        assert!(
            !shown.contains(['\x07', '\u{9b}', '\u{202e}']) && !shown.contains("##["),
            "{shown}"
        );
        assert!(!shown.lines().any(|line| line.trim_start().starts_with("::warning")), "{shown}");
    }
    assert!(form(&project, "markdown", "-- cat odd").contains(r"\<img src=x\> \[c\](d) e\|f"));
    assert!(
        form(&project, "junit", "-- cat odd").contains("&lt;img src=x&gt; [c](d) e|f \u{fffd}")
    );
    project.judge("run -- cat odd").item(name, "failed");
}

#[test]
fn secrets_are_masked_in_every_form_but_not_in_the_commands_output() {
    let project = Project::new()
        .var("GH_TOKEN", "quince-12345")
        .file("leak", "1..1\nnot ok 1 - quince-12345 at pg://app:medlar@db\n");
    for format in FORMATS {
        let shown = form(&project, format, "-- cat leak");
        assert!(
            shown.contains("@db") && !shown.contains("quince") && !shown.contains("medlar"),
            "{shown}"
        );
    }
    project.truegreen("run -- cat leak").says("not ok 1 - quince-12345");
}

#[test]
fn a_file_that_cannot_be_written_makes_every_copy_untrusted() {
    let project = project();
    project
        .judge("run --out json=first.json --out junit=absent/r.xml -- cat green")
        .untrusted("undelivered")
        .mentions("absent/r.xml");
    assert!(project.read("first.json").contains("\"verdict\": \"untrusted\""));
    assert_eq!(project.sh("ls -A"), "first.json\ngreen\nred\nuntrusted\n");
}

#[test]
fn a_link_and_a_fifo_are_written_through() {
    let project = project();
    project.sh("ln -s real.json link.json; mkfifo pipe; cat pipe >piped &
        truegreen run --out json=link.json --out json=pipe -- cat green; wait
        test -L link.json; test -p pipe; cmp real.json piped");
}
