//! `lint` as a command. Each rule has its own tests beside it.

use crate::support::Project;

const LOSSY: &str = "#!/bin/sh\npytest || true\n";
const SOUND: &str = "#!/bin/sh\npytest\n";

fn workflow(steps: &str) -> String {
    format!("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n{steps}")
}

#[test]
fn a_finding_is_an_item_with_its_rule_and_line_and_a_clean_file_passes() {
    let project = Project::new().file("ci/a.sh", LOSSY).file("ci/b.sh", SOUND);
    let answer = project.judge("lint").red("lost-failure").counts("1 passed, 1 failed");
    let item = &answer.item("ci/a.sh:2:forced-success", "failed").report["items"][0];
    assert_eq!((&item["rule"], &item["line"]), (&"forced-success".into(), &2.into()));
    project.judge("lint ci/b.sh").green().counts("1 passed");
}

#[test]
fn the_human_form_marks_the_span_in_the_host_file() {
    let steps = "      - run: |\n          echo é\n          cargo test | tee log\n";
    let project = Project::new().file(".github/workflows/ci.yml", workflow(steps));
    let printed = project.truegreen("lint").exits(1).says("failed[pipe-status]: a failure of");
    printed.says("--> .github/workflows/ci.yml:8:11").says(
        "8 |           cargo test | tee log\n  |           ^^^^^^^^^^   ------- this decides",
    );
}

#[test]
fn source_in_a_snippet_stays_text_and_keeps_its_secrets() {
    let line = "pytest --db pg://app:hunter2@db '\x1b[2J ##[error]' s3cr3t-token || true";
    let project = Project::new().file("a.sh", line).var("GH_TOKEN", "s3cr3t-token");
    let printed = project.truegreen("lint").exits(1).says("pg://app:***@db").stdout;
    for hidden in ["hunter2", "s3cr3t", "\x1b", "##["] {
        assert!(!printed.contains(hidden), "{printed}");
    }
}

#[test]
fn an_exception_needs_its_rule_its_place_and_a_reason() {
    let judge = |script: &str| Project::new().file("a.sh", script).judge("lint");
    let allow = "# truegreen: allow forced-success";
    for script in [format!("tox || true {allow} -- slow"), format!("{allow} -- slow\ntox \\\n|| :")]
    {
        judge(&script).green().counts("1 passed, 1 allowed").mentions("slow");
    }
    for (script, note) in [
        (format!("tox || true {allow}"), "needs a reason"),
        (format!("{allow} -- slow\n\ntox || true"), "excused nothing"),
        (format!("ls {allow} -- slow\ntox || true"), "excused nothing"),
        (format!("tox || true {allow}es -- slow"), "which is not a rule"),
    ] {
        let notes = judge(&script).red("lost-failure").report["notes"].to_string();
        assert!(notes.contains(note), "{script}: {notes}");
    }
}

#[test]
fn allow_excuses_a_finding_and_never_a_file_that_does_not_parse() {
    let project = Project::new().file("a.sh", LOSSY);
    project.judge("lint --allow '*:forced-success=slow'").green().counts("1 passed, 1 allowed");
    project.write("b.sh", "echo\nif true; then\n");
    let answer = project.judge("lint --allow '*=slow'").untrusted("malformed");
    answer.item("b.sh", "unreadable").mentions("at line 2: what starts here lacks its `fi`");
}

#[test]
fn each_kind_of_broken_file_is_unreadable_and_the_rest_is_linted() {
    for (name, text) in [
        (".github/workflows/a.yml", &*workflow("      - run: echo \"open\n")),
        (".gitlab-ci.yml", "a: [b"),
        ("Makefile", "test:\n    pytest\n"),
        ("package.json", "{\"scripts\": "),
        ("scripts/check.py", "def check(:\n"),
        ("cart.test.ts", "it('a', () => {"),
    ] {
        let answer = Project::new().file(name, text).file("a.sh", LOSSY).judge("lint");
        // With no CI file that parses, nothing says what CI runs.
        let status = if name.ends_with(".yml") { "suspect" } else { "failed" };
        answer
            .untrusted("malformed")
            .item(name, "unreadable")
            .item("a.sh:2:forced-success", status);
    }
}

#[test]
fn nothing_to_read_is_untrusted() {
    let project = Project::new().file("notes.txt", "pytest || true");
    project.judge("lint").untrusted("nothing-seen");
    project.judge("lint --allow-empty 'only prose'").green();
    project.judge("lint notes.txt").untrusted("unreadable").mentions("of no kind");
    project.judge("lint gone.sh").untrusted("unreadable").mentions("does not exist");
}

#[test]
fn ignored_vendored_and_excluded_files_are_read_only_when_named() {
    let mut project = Project::new().file(".gitignore", "out/\n").file("a.sh", SOUND);
    for folder in ["out", "web/node_modules/x", "vendor", "lib/zip-1.2", "docs/samples"] {
        project = project.file(&format!("{folder}/test.sh"), LOSSY);
    }
    project.judge("lint --exclude samples").green().counts("1 passed");
    let project = project.committed();
    project.judge("lint --exclude 'docs/**'").green().counts("1 passed");
    project.judge("lint").counts("1 passed, 1 failed");
    project.judge("lint out vendor/test.sh").counts("2 failed");
    project.judge("lint --exclude '['").untrusted("bad-usage");
}

#[test]
fn a_yaml_file_is_read_once_a_gitlab_pipeline_includes_it() {
    let job = "unit: {script: [pytest || true]}\n";
    let project = Project::new()
        .file("jobs/all.yml", "include: ['jobs/deep/**.yml', /jobs/all.yml]\n")
        .file("jobs/deep/er/unit.yml", job)
        .file("notes.yml", job);
    let project = project.file(".gitlab-ci.yml", "include: {template: notes.yml}\n");
    project.judge("lint").green().counts("1 passed");
    let project = project.file(".gitlab-ci.yml", "include: [local: /jobs/all.yml]\n");
    let answer = project.judge("lint").red("lost-failure").counts("2 passed, 1 failed");
    answer.item("jobs/deep/er/unit.yml:1:forced-success", "failed");
}

#[test]
fn a_folder_that_is_a_template_is_left_out() {
    let project = Project::new().file("a.sh", SOUND).file("{{project}}/a.sh", "{% if a %} (");
    project.judge("lint").green().counts("1 passed");
    project.file("project/a.sh", "{% if a %} (").judge("lint").untrusted("malformed");
}

#[test]
fn a_script_is_a_gate_script_once_something_runs_it() {
    let project = Project::new().file("web/size.mjs", "main().catch(console.error)\n");
    project.write("web/package.json", r#"{"scripts": {"start": "ls size.mjs"}}"#);
    project.judge("lint").green().counts("1 passed");
    project.write("web/package.json", r#"{"scripts": {"test:size": "node ./size.mjs"}}"#);
    project.judge("lint").item("web/size.mjs:1:swallowed-error", "failed");
}

#[test]
fn a_script_that_generates_is_a_gate_script_only_when_it_checks() {
    let guard = "if (import.meta.url === `file://${process.argv[1]}`) main()\n";
    let project = Project::new().file("generate-docs.mjs", guard);
    let project = project.file("Makefile", "docs:\n\tnode generate-docs.mjs\n");
    project.judge("lint").green();
    let project = project.file("Makefile", "docs:\n\tnode generate-docs.mjs --check\n");
    project.judge("lint").red("lost-failure").item("generate-docs.mjs:1:entry-guard", "failed");
}

#[test]
fn a_final_job_may_be_skipped_where_an_action_judges_every_job() {
    let gate = "on: pull_request\njobs:\n  unit: {steps: [run: tox]}\n  \
        ci-ok: {needs: unit, steps: [run: echo ok]}\n";
    let project = Project::new().file(".github/workflows/ci.yml", gate);
    let all = ".github/workflows/all.yml";
    let project = project.file(all, workflow("      - run: echo upsidr/merge-gatekeeper\n"));
    project.judge("lint").red("lost-failure");
    let project = project.file(all, workflow("      - uses: upsidr/merge-gatekeeper@v1\n"));
    let notes = project.judge("lint").green().report["notes"].to_string();
    assert!(notes.contains("gate-skipped is off"), "{notes}");
}

#[test]
fn a_runners_own_tests_of_focus_may_focus() {
    let test = "it.only('runs alone', () => {})";
    let project = Project::new().file("test/only/a.spec.js", test).file("read-only.spec.js", test);
    let project = project.file("e2e/each/a.test.js", test).file("e2e/each/package.json", "{}");
    project
        .judge("lint")
        .counts("3 passed, 1 failed")
        .item("read-only.spec.js:1:focused-test", "failed");
    project.write("e2e/each/package.json", r#"{"scripts": {"test": "jest"}}"#);
    project.judge("lint").item("e2e/each/a.test.js:1:focused-test", "failed");
}

#[test]
fn a_workflow_for_coverage_may_go_on_if_another_judges_the_tests() {
    let lenient = workflow("      - run: pytest --cov || true\n");
    let project = Project::new().file(".github/workflows/coverage.yml", lenient);
    project.write(".github/workflows/ci.yml", workflow("      - run: mypy .\n"));
    project.judge("lint").red("lost-failure");
    project
        .file(".github/workflows/ci.yml", workflow("      - run: pytest\n"))
        .judge("lint")
        .green();
}

#[test]
fn a_sourced_file_of_the_project_gives_its_own_options() {
    let script = ". \"$(dirname \"$0\")/lib.sh\"\npytest | tee log\n";
    let project = Project::new().file("ci/test.sh", script);
    project.judge("lint").green();
    project.write("ci/lib.sh", "set -e\n");
    project.judge("lint").item("ci/test.sh:2:pipe-status", "failed");
    project.write("ci/test.sh", format!("{script}assert_clean\n"));
    project.judge("lint").green();
    project.write("ci/test.sh", script);
    project.write("ci/lib.sh", ". ./strict.sh\n");
    project.write("strict.sh", "set -o pipefail\n. ci/lib.sh\n");
    project.judge("lint").green();
}

#[test]
fn a_script_starts_with_the_options_that_its_caller_gives() {
    let project = Project::new().file("ci/test.sh", "pytest\necho done\n");
    for (call, is_strict) in [
        ("bash ci/test.sh", false),
        ("bash -e other/test.sh", false),
        ("bash -ex ci/test.sh", true),
        ("cd ci && bash -e test.sh", true),
        ("bash -e ci/test.sh; ci/test.sh", false),
        ("source ci/test.sh", true),
        ("set +e; source ci/test.sh", false),
    ] {
        project.write(".github/workflows/ci.yml", workflow(&format!("      - run: {call}\n")));
        project.truegreen("lint --strict").exits(i32::from(!is_strict));
    }
}

#[test]
fn a_file_with_any_line_ends_or_encoding_reads_like_a_clean_one() {
    let text = "\u{feff}test:\r\n\tcd a && \\\r\n\tpytest | tee log\r\n";
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf_16, text.replace('\n', "").as_bytes()] {
        Project::new()
            .file("Makefile", bytes)
            .judge("lint")
            .item("Makefile:3:pipe-status", "failed");
    }
}

#[test]
fn nesting_is_read_up_to_its_limit() {
    let nested = |open: &str, inner: &str, close: &str, depth| {
        [open.repeat(depth), inner.to_owned(), close.repeat(depth)].concat()
    };
    for (name, open, inner, close) in [
        ("a.sh", "if a; then b && ", "pytest", "; fi"),
        ("a.sh", "x=\"$(a | ", "pytest", ")\""),
        ("a.sh", "f() { ", "pytest", "; }"),
        ("a.test.js", "[", "1", "]"),
    ] {
        // With a second file, one of the two is read on a thread with a smaller stack.
        let project =
            Project::new().file("0.sh", SOUND).file(name, nested(open, inner, close, 500));
        assert_ne!(project.judge("lint").report["verdict"], "untrusted");
        project.write(name, nested(open, inner, close, 501));
        project.judge("lint").untrusted("over-limit").item(name, "unreadable");
    }
}

#[test]
fn type_arguments_that_never_close_are_refused_within_little_memory() {
    let lint = |text: String| {
        Project::new()
            .file("a.test.ts", text)
            .try_sh("ulimit -d 200000; truegreen --format json lint")
            .answer()
    };
    for (open, times) in [("a<", 200_000), ("a<a,", 4000), ("a<() =>", 4000)] {
        lint(open.repeat(times)).untrusted("over-limit");
    }
    for closed in ["let a: A<B<C>>\n", "a<b;", "f(a<b)\n", "a<=b\n", "a<b && ", "'a < b',"] {
        lint(closed.repeat(1200) + "a\n").green();
    }
}

#[test]
fn a_rule_that_is_off_can_be_enabled_and_explained() {
    let project = Project::new().file("a.sh", "gh pr checks 7\n");
    project.judge("lint").green();
    project.judge("lint --enable checks-exit-code").red("lost-failure");
    project.judge("lint --enable check-exit-code").untrusted("bad-usage").mentions("did you mean");
    project.truegreen("explain checks-exit-code").exits(0).says("--enable checks-exit-code");
    project.truegreen("explain").exits(0).says("pipe-status");
}
