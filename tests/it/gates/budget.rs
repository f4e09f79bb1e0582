use crate::support::{Answer, Project};

/// Neither file has an extension, so its content must name its format.
fn budget(measured: &str, limits: &str, flags: &str) -> Answer {
    let project = Project::new().file("measured", measured).file("limits", limits);
    project.judge(&format!("gate budget --measured measured --limits limits {flags}"))
}

#[test]
fn each_format_gives_the_same_keys() {
    let measurements = [
        r#"{"boot": {"q0.5": "0.3s"}, "runs": [{"max": 7}], "idle": NaN, "rss": 5}"#,
        "rss = 5\nboot.'q0.5' = '0.3s'\n[[runs]]\nmax = 0x7",
        "rss: &n 5\nboot: {q0.5: 0.3s}\nruns:\n  - max: 7",
    ];
    let limits = [
        "{\"$schema\": \"x\", \"boot.q0.5\": \"300ms\", // tight\n\"runs.0.max\": {\"min\": 8},}",
        "'runs.0.max'.min = 8\n[boot]\n'q0.5' = '300ms'",
        "boot:\n  q0.5: 300ms\nruns:\n  - max: {min: 8}",
    ];
    for (measured, limits) in measurements.into_iter().zip(limits) {
        let answer = budget(measured, limits, "").red("over-budget").counts("1 passed, 1 failed");
        let answer = answer.mentions("runs.0.max (7 is below the min of 8)").mentions("gated: rss");
        assert_eq!(answer.report["measures"]["boot.q0.5"], 0.3);
        budget(measured, limits, "--metric boot.q0.5 --metric boot.q0.5")
            .green()
            .counts("1 passed");
    }
}

#[test]
fn a_result_in_a_list_is_found_by_its_name() {
    let results =
        r#"{"runs": [{"name": "new", "t": 1, "all": [1, 2]}, {"command": "ls a.b", "t": 9}]}"#;
    budget(results, "runs.0.t: 5", "").green().mentions("gated: runs.0.all.0, runs.1.t");
    budget(results, "runs.ls a.b.t: 5\nruns.new.t: 5\nruns.0.all.1: 2", "")
        .counts("2 passed, 1 failed")
        .item("runs.ls a.b.t", "failed");
    budget(results, "runs.nwe.t: 5", "").untrusted("not-measured").mentions("has `runs.new.t`");
    budget(r#"[{"name": "a", "t": 1}, {"name": "a", "t": 9}]"#, "a.t: 5", "")
        .untrusted("repeated-key");
}

#[test]
fn a_key_that_has_moved_is_pointed_out() {
    let report = "files: {a: {summary: {share: 1}}}\ntotals: {share: 1}";
    budget(report, "share: 5", "").untrusted("not-measured").mentions("has `totals.share`");
}

#[test]
fn a_pasted_file_reads_like_a_typed_one() {
    budget("```json\r\n{\"n\": 2}\r\n```\r\n", "m\u{a0}= 1\rn = 1", "--metric n")
        .red("over-budget");
}

#[test]
fn a_limit_that_could_not_fail_is_refused() {
    budget("n: 1", "n: {min: 1, max: 1}", "").green();
    let useless = [
        "",
        "n:",
        "n: ''",
        "n: {}",
        "n: []",
        "n = inf",
        "n: {max: 5, min: }",
        "n: {max: 5, mn: 2}",
    ];
    for limits in useless {
        budget("n: 1", limits, "--allow-empty any --allow '*=any'").untrusted("ungated");
    }
    budget("n: 1", "m: 1", "--metric n").untrusted("ungated").mentions("only for `m`");
    budget("n: 1", "n: {min: 2, max: 1}", "").untrusted("ungated");
    let project = Project::new().file("both", "n: 1");
    project.judge("gate budget --measured both --limits ./both").untrusted("bad-usage");
}

#[test]
fn what_cannot_be_compared_is_untrusted_beside_what_can() {
    let faults = [
        (r#""loads": 1"#, "not-measured", "but it has `loads`"),
        (r#""load": -Infinity"#, "not-measured", "not a finite number"),
        (r#""load": {"avg": 1}"#, "not-measured", "`avg`"),
        (r#""load": "1ms""#, "units-differ", "1ms"),
    ];
    for (entry, code, text) in faults {
        let answer = budget(&format!("{{\"size\": 9, {entry}}}"), "size: 8\nload: 2", "");
        answer.untrusted(code).mentions(text).counts("1 failed, 1 unknown");
    }
    for broken in
        ["{\"n\": 1,200}", "{\"n\": 1}\n{\"n\": 9}", "n: 1\n---\nn: 9", "n = 9\nn = 1", "oops"]
    {
        budget(broken, "n: 5", "").untrusted("malformed");
    }
    budget(&format!("{{{}", "/* ".repeat(1 << 20)), "n: 5", "").untrusted("malformed");
}

#[test]
fn a_key_that_is_there_twice_is_never_resolved() {
    let once = "a: {b: 1}";
    for twice in ["a.b: 1\na: {b: 1}", "a: {b: 1, b: 1}", "a: {b: 1}\na: {c: 1}"] {
        budget(twice, once, "").untrusted("repeated-key");
        budget(once, twice, "--metric a.b").untrusted("repeated-key");
    }
    budget("a: {b: 1}\na.c: 1\na-b: 9", "a.b: 1\na: {c: 1}", "").green().counts("2 passed");
}

#[test]
fn measurements_from_before_a_change_are_stale() {
    let project = Project::new().file("code", "1").file("limits.toml", "time = 2");
    project
        .sh("git init -q && git add . && GIT_COMMITTER_DATE='2020-01-01 00:00' git commit -qm a");
    project.sh("echo 'time = 1' >out.toml && touch -t 202101010000 out.toml");
    let judge = || project.judge("gate budget --measured out.toml --limits limits.toml");
    project.write("limits.toml", "time = 3");
    judge().green();
    project.write("code", "2");
    judge().red("failed").item("out.toml", "stale").mentions("code has changed");
    project.sh("git commit -qam b");
    judge().item("out.toml", "stale");
    project.sh("touch out.toml");
    judge().green();
}

#[test]
fn looking_for_a_change_leaves_the_index_alone() {
    let project = Project::new().file("app/code", "1").file("app/limits.toml", "time = 2");
    project
        .sh("git init -q && git add . && GIT_COMMITTER_DATE='2020-01-01 00:00' git commit -qm a");
    project.sh("echo 'time = 1' >app/out.toml && touch -t 202101010000 app/out.toml");
    project.sh("touch -t 202201010000 app/code && cp .git/index index.before");
    let judge = || project.judge("gate budget --measured app/out.toml --limits app/limits.toml");
    judge().green();
    project.write("app/code", "2");
    judge().item("app/out.toml", "stale").mentions("app/code has changed");
    project.sh("cmp .git/index index.before");
}
