//! The report as a page.

use serde_json::{Value, json};

use crate::support::Project;

const HOSTILE: &str = "</pre></script><img src=x onerror=\"document.title='taken'\"> & <!--";

fn page(project: &Project, arguments: &str) -> String {
    project.truegreen(&format!("--out html=page.html {arguments}"));
    project.read("page.html")
}

fn suite() -> Project {
    let passes: String = (1..=30).map(|number| format!("ok - case {number}\n")).collect();
    let skips = "ok - saves # SKIP no database\nok - loads # SKIP no database\n";
    let long = "long_".repeat(40);
    Project::new()
        .file("tap", format!("1..34\n{passes}{skips}not ok - {HOSTILE}\nnot ok - {long}\n"))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part} in {rest}")).1
    });
}

#[test]
fn the_verdict_comes_first_and_skips_stand_by_their_reason() {
    let page = page(&suite(), "run -- cat tap");
    let order = [
        "<title>red",
        "30 passed, 2 failed",
        "tests-failed",
        "&lt;img",
        "<b>2</b>",
        "no database",
        "case 30",
    ];
    assert_in_order(&page, &order);
    assert!(!page.contains("<img"));
}

#[test]
fn untrusted_says_that_it_is_no_pass() {
    let project =
        Project::new().file("cut", "1..2\nok - boils\n").file("whole", "1..1\nok - boils\n");
    assert!(page(&project, "run -- cat cut").contains("This is not a pass"));
    assert!(!page(&project, "run -- cat whole").contains("not a pass"));
}

#[test]
fn a_suite_in_several_folders_gets_a_map_with_the_worst_first() {
    let case = |file, inside| {
        format!("<testcase name='t' classname='{file}' file='{file}'>{inside}</testcase>")
    };
    let cases = case("api/a.py", "") + &case("api/b.py", "") + &case("web/c.py", "<failure/>");
    let project = Project::new().file("junit.xml", format!("<testsuite>{cases}</testsuite>"));
    let page = page(&project, "reports junit.xml");
    assert_in_order(&page, &["Folders", "web/<", "1 failed", "api/<", "2 passed"]);
}

#[test]
fn a_check_holds_the_reports_of_its_parts_with_their_source() {
    let project = Project::new()
        .file("truegreen.toml", "[check.scripts]\ngate = 'lint'\n")
        .file("test.sh", "#!/bin/sh\npytest || true\n");
    let order =
        ["class=\"part red\" open", "scripts", "test.sh:2:forced-success", "pytest || true", "^^^"];
    assert_in_order(&page(&project, "check"), &order);
}

#[test]
#[ignore = "needs chromium and playwright"]
fn in_a_browser_it_is_searched_and_filtered_by_keyboard_on_a_phone() {
    let project = suite().file("page.cjs", include_str!("../browser/page.cjs"));
    page(&project, "run -- cat tap");
    let seen: Value = serde_json::from_str(&project.sh("node page.cjs page.html")).unwrap();
    let shows = |step: &str, text: &str| seen[step].as_str().unwrap().contains(text);

    assert_eq!([&seen["others"], &seen["errors"]], [&json!([]); 2]);
    assert_eq!([&seen["title"], &seen["width"]], [&json!("red: truegreen run"), &json!(360)]);
    assert!(shows("withoutScripts", HOSTILE) && seen["searchWithoutScripts"] == false);
    assert!(shows("atFirst", HOSTILE) && !shows("atFirst", "case 29"));
    assert!(shows("searched", "1 found") && !shows("searched", HOSTILE));
    assert_eq!(seen["cleared"], seen["atFirst"]);
    assert!(!shows("filtered", HOSTILE) && shows("filtered", "no database"));
}
