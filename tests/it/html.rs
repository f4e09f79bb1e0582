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
fn a_credential_that_is_written_in_a_test_stays_off_the_page() {
    let source = "password = 'elm-7Qx-9zR'\nlogin(api_token=\"oak4Hq2Lm\", user='ash-5Kd')\n\
        secret: str = \"fir8Tb55\"\nhead = {'X-Api-Key': 'yew3Wc71', 'token': 'abc'}\n";
    let case = "<testcase name='pays' file='test_pay.py' line='2'><failure/></testcase>";
    let project = Project::new()
        .file("test_pay.py", source)
        .file("junit.xml", format!("<testsuite>{case}</testsuite>"));
    let page = page(&project, "reports junit.xml");
    for hidden in ["elm-7Qx", "oak4Hq2Lm", "fir8Tb55", "yew3Wc71"] {
        assert!(!page.contains(hidden), "{hidden}");
    }
    assert_in_order(&page, &["password = ", "ash-5Kd", "abc"]);
}

#[test]
fn a_failed_test_shows_its_source_if_that_is_the_projects_own() {
    let source = "def test_pays():\n    key = 'Tr0ub4dor-and-3'\n    assert pay(key) < 2\n";
    let project = Project::new().var("SHOP_TOKEN", "Tr0ub4dor-and-3");
    for (file, line, is_shown) in [
        ("test_pay.py", 3, true),
        ("test_pay.py", 4, false),
        ("../test_pay.py", 3, false),
        ("link.py", 3, false),
        ("notes.txt", 3, false),
    ] {
        match file {
            "link.py" => drop(project.sh("ln -s ../test_pay.py link.py")),
            _ => project.write(file, source),
        }
        let case =
            format!("<testcase name='pays' file='{file}' line='{line}'><failure/></testcase>");
        project.write("junit.xml", format!("<testsuite>{case}</testsuite>"));
        let page = page(&project, "reports junit.xml");
        assert_eq!(page.contains("def test_pays"), is_shown, "{file}:{line}");
        assert_eq!(page.contains("&gt; 3 |     assert pay(key) &lt; 2"), is_shown);
        assert!(!page.contains("Tr0ub4dor"));
    }
}

#[test]
fn a_lost_test_is_not_shown_as_what_now_stands_on_its_line() {
    let suite =
        |name| format!("<testsuite><testcase name='{name}' file='k.py' line='1'/></testsuite>");
    let project = Project::new().file("k.py", "import kettle\n").file("old.xml", suite("boils"));
    project.write("new.xml", suite("pours"));
    project.truegreen("reports old.xml --out json=base.json").exits(0);
    let page = page(&project, "reports new.xml --baseline base.json");
    assert!(page.contains("suite-shrank") && !page.contains("import kettle"));
}

#[test]
fn parts_stand_in_the_order_in_which_they_ran() {
    let check = |name| format!("[check.{name}]\ncommand = 'true'\nsilent = 'quiet'\n");
    let project = Project::new().file("truegreen.toml", check("wash") + &check("dry"));
    assert_in_order(&page(&project, "check"), &[" wash</h2>", " dry</h2>"]);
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
