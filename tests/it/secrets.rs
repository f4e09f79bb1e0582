//! No secret is written or stored, and masking changes no verdict and no ordinary word.

use crate::support::Project;

const SECRET: &str = "quince'4Rb8 0Tz\"61";

fn project() -> Project {
    Project::new().var("DEPLOY_TOKEN", SECRET).file("README", "x").file("../out/keep", "")
}

#[track_caller]
fn assert_clean(project: &Project) {
    project.try_sh("grep -r -e 4Rb8 -e 0Tz ../out").exits(1);
}

#[test]
fn no_file_holds_a_secret_and_the_receipt_still_verifies() {
    let script = r#"echo 1..1; echo "ok 1 - signs in as $DEPLOY_TOKEN"
        printf "quince'4R"; sleep 0.1; echo between >&2; sleep 0.1; printf 'b8 0Tz"61 and on'"#;
    let project = project().file("t.sh", script).committed();
    let formats = ["human", "json", "junit", "sarif", "markdown", "github"];
    let outs = formats.map(|format| format!("--out {format}=../out/{format}")).join(" ");
    let line = format!("run {outs} --receipt ../out/r.json -- sh t.sh \"$DEPLOY_TOKEN\"");
    project.truegreen(&line).exits(0).says(&format!("signs in as {SECRET}"));
    assert_clean(&project);
    assert!(project.read("../out/r.json.log").ends_with("between\n*** and on"));
    project.judge("verify ../out/r.json").green().item("log", "passed");
}

#[test]
fn errors_debug_lines_and_the_hook_are_masked() {
    let config = "[check.t]\ncommand = 'echo 1..1; echo \"not ok 1 - as $DEPLOY_TOKEN\"'";
    let project = project().file("truegreen.toml", config).committed();
    project.try_sh(
        r#"truegreen run --timeout "$DEPLOY_TOKEN" -- true 2>../out/usage || :
        truegreen run --debug -- true "$DEPLOY_TOKEN" >../out/debug 2>&1 || :
        echo new >README; echo '{"session_id": "s"}' | truegreen hook >../out/hook"#,
    );
    assert_clean(&project);
    for (file, text) in [("usage", "'***'"), ("debug", ": true '***'"), ("hook", "as ***")] {
        assert!(project.read(&format!("../out/{file}")).contains(text), "{file}");
    }
}

#[test]
fn a_password_that_is_a_word_changes_no_name() {
    let tap = "1..1\nok 1 - postgres answers\n";
    let project = Project::new().var("PGPASSWORD", "postgres").file("t", tap).committed();
    project.judge("run --receipt ../r.json -- cat t").green().item("postgres answers", "passed");
    assert_eq!(project.read("../r.json.log"), tap);
}

#[test]
fn a_masked_name_in_a_baseline_is_found_again_and_its_loss_is_seen() {
    let case = |class: &str| format!("<testcase classname='{class}' name='t'/>");
    let suite = |cases: &[&str]| format!("<testsuite>{}</testsuite>", cases.concat());
    let (plain, secret) = (case("a"), case("x").replace("'t'", "'as k7Fw20Lq'"));
    let project =
        Project::new().file("both", suite(&[&plain, &secret])).file("one", suite(&[&plain]));
    project.sh("A_TOKEN=k7Fw20Lq truegreen reports --out json=base.json both");
    assert!(project.read("base.json").contains("as ***"));
    for variable in ["A_TOKEN=k7Fw20Lq", ""] {
        let line = format!("{variable} truegreen --format json reports --baseline base.json");
        let answer = project.try_sh(&format!("{line} both")).answer().green();
        assert!(answer.report["notes"].is_null());
        project.try_sh(&format!("{line} one")).answer().red("suite-shrank");
    }
}
