//! Each file in `tests/runners` holds a small project and cases on it, and the folder beside it
//! what the real runner printed for each. The recordings are always replayed. The ignored tests
//! run the same cases live. To record a file again, put its runner on PATH and run
//! `TRUEGREEN_RECORD=1 cargo test --test it runners::replayed::NAME`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;
use serde_json::Value;

use crate::recorded::{printing, transcript};
use crate::support::{Answer, Printed, Project, TRUEGREEN};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cases {
    /// What the recordings were made with.
    #[serde(rename = "recorded-with")]
    _recorded_with: String,
    /// Another file, whose project this one adds to.
    project: Option<String>,
    /// A script that runs once, before the cases. They all share one folder, in order.
    setup: Option<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    files: BTreeMap<String, String>,
    case: Vec<Case>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Case {
    name: String,
    about: String,
    command: String,
    exit: i32,
    verdict: String,
    /// The code of a reason, unless the verdict is green.
    code: Option<String>,
    counts: String,
    /// The answer where a probe sees more than the console shows.
    probed: Option<Probed>,
    /// What must be among the items, each with at least these fields.
    #[serde(default)]
    items: Vec<BTreeMap<String, Value>>,
    /// The output alone does not give this answer.
    #[serde(default)]
    needs_command_line: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Probed {
    verdict: String,
    code: Option<String>,
    counts: String,
    /// In place of the case's own.
    items: Option<Vec<BTreeMap<String, Value>>>,
}

/// The files whose cases must come out the same with a probe.
const PROBED: &[&str] =
    &["jest", "minitest", "mocha", "node", "pytest", "rspec", "unittest", "vitest"];

const STREAMS: [&str; 2] = ["stdout", "stderr"];

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runners")
}

fn load(name: &str) -> Cases {
    let text = fs::read_to_string(folder().join(format!("{name}.toml"))).unwrap();
    let mut cases: Cases = toml::from_str(&text).unwrap();
    if let Some(mut base) = cases.project.as_deref().map(load) {
        base.files.append(&mut cases.files);
        base.env.append(&mut cases.env);
        (cases.files, cases.env, cases.setup) = (base.files, base.env, cases.setup.or(base.setup));
    }
    cases
}

impl Cases {
    fn lay_out(&self) -> Project {
        let project = Project::new().var("LANG", "C.UTF-8").var("RUST_BACKTRACE", "0");
        let project =
            self.env.iter().fold(project, |project, (name, value)| project.var(name, value));
        self.files.iter().for_each(|(name, content)| project.write(name, content));
        self.setup.iter().for_each(|script| drop(project.sh(script)));
        project
    }
}

impl Case {
    fn recording(&self, runner: &str, stream: &str) -> PathBuf {
        folder().join(runner).join(format!("{}.{stream}", self.name))
    }

    fn check(&self, project: &Project, command: &[&str]) {
        self.check_with(&["--no-probe"], project, command);
    }

    fn check_with(&self, flags: &[&str], project: &Project, command: &[&str]) {
        println!("{} {flags:?}: {}", self.name, self.about);
        let mut truegreen = project.command(TRUEGREEN);
        truegreen.args(["--format", "json", "run"]).args(flags).arg("--").args(command);
        let mut answer = Printed::from(truegreen.output().unwrap()).answer();
        let (verdict, code, counts) = match (flags, &self.probed) {
            ([], Some(probed)) => (&probed.verdict, &probed.code, Some(&probed.counts)),
            // A probe knows how far a run came.
            ([], None) if self.code.as_deref() == Some("stopped-early") => {
                (&self.verdict, &self.code, None)
            }
            _ => (&self.verdict, &self.code, Some(&self.counts)),
        };
        if let Some(counts) = counts {
            answer = answer.counts(counts);
        }
        let Answer { report, .. } = match code {
            Some(code) => answer.verdict(verdict, code),
            None => answer,
        };
        assert_eq!(report["verdict"], **verdict, "{report:#}");
        assert_eq!(code.is_none(), verdict == "green", "a reason's code is missing");
        let probed = self.probed.as_ref().filter(|_| flags.is_empty());
        for wanted in probed.and_then(|it| it.items.as_ref()).unwrap_or(&self.items) {
            let fits = |item: &Value| wanted.iter().all(|(key, value)| item[key] == *value);
            assert!(
                report["items"].as_array().unwrap().iter().any(fits),
                "no {wanted:?} in {report:#}"
            );
        }
    }
}

fn record(runner: &str, cases: &Cases) {
    let project = cases.lay_out();
    let own_paths = [
        (Ok(project.dir().display().to_string()), "/project"),
        (env::var("TRUEGREEN_TOOLS"), "/tools"),
        (env::var("HOME"), "/home/user"),
    ];
    let neutral = |text: String| {
        let known =
            own_paths.iter().filter_map(|(own, neutral)| Some((own.as_ref().ok()?, neutral)));
        known.fold(text, |text, (own, neutral)| text.replace(own, neutral))
    };
    fs::create_dir_all(folder().join(runner)).unwrap();
    for case in &cases.case {
        let printed =
            Printed::from(project.command("sh").args(["-c", &case.command]).output().unwrap())
                .exits(case.exit);
        for (stream, text) in STREAMS.into_iter().zip([printed.stdout, printed.stderr]) {
            let file = case.recording(runner, stream);
            fs::write(&file, neutral(text.clone())).unwrap();
            if text.is_empty() {
                fs::remove_file(file).unwrap();
            }
        }
    }
}

fn replay(runner: &str) {
    let cases = load(runner);
    if env::var_os("TRUEGREEN_RECORD").is_some() {
        record(runner, &cases);
    }
    // Named `sh`, so that truegreen sees the same command line as in a live run.
    let project = Project::new()
        .file("sh", "#!/bin/sh\ncat stdout\ncat stderr >&2\nread -r code <exit\nexit $code\n");
    for case in &cases.case {
        for stream in STREAMS {
            let text = fs::read_to_string(case.recording(runner, stream)).unwrap_or_default();
            project.write(stream, text.replace("/project", &project.dir().display().to_string()));
        }
        project.write("exit", format!("{}\n", case.exit));
        case.check(&project, &["./sh", "-c", &case.command]);
        if !case.needs_command_line {
            // As under make or npm, where the command line says nothing.
            case.check(&project, &["./sh"]);
        }
    }
}

fn run_live(runner: &str) {
    let cases = load(runner);
    if env::var_os("TRUEGREEN_RECORD").is_some() {
        record(runner, &cases);
    }
    let project = cases.lay_out();
    cases.case.iter().for_each(|case| case.check(&project, &["sh", "-c", &case.command]));
    if PROBED.contains(&runner) {
        let project = cases.lay_out();
        for case in &cases.case {
            case.check_with(&[], &project, &["sh", "-c", &case.command]);
        }
    }
}

/// A file without `needs` is only replayed: its runner is heavy, or is another version.
macro_rules! runners {
    ($($test:ident $file:literal $(($needs:literal))?,)+) => {
        const FILES: &[&str] = &[$($file),+];

        mod replayed {
            $(#[test]
            fn $test() {
                super::replay($file);
            })+
        }

        mod live {
            $($(#[test]
            #[ignore = $needs]
            fn $test() {
                super::run_live($file);
            })?)+
        }
    };
}

runners! {
    automake "automake" ("needs automake and make"),
    ava "ava" ("needs ava"),
    bats "bats" ("needs bats"),
    bun "bun",
    cargo "cargo" ("needs cargo"),
    ctest "ctest" ("needs cmake"),
    ctest_4 "ctest-4",
    deno "deno",
    dotnet "dotnet",
    exunit "exunit",
    exunit_1_19 "exunit-1.19",
    go "go" ("needs go"),
    googletest "googletest" ("needs g++ and libgtest-dev"),
    gradle "gradle",
    jasmine "jasmine",
    jest "jest" ("needs jest"),
    jest_27 "jest-27",
    jtreg "jtreg",
    junit "junit" ("needs a JDK and junit5"),
    junit_1_14 "junit-1.14",
    karma "karma",
    lit "lit" ("needs lit"),
    maven "maven",
    maven_3 "maven-3",
    meson "meson" ("needs meson and ninja"),
    minitest "minitest" ("needs ruby and minitest"),
    minitest_6 "minitest-6",
    mocha "mocha" ("needs mocha"),
    mocha_8 "mocha-8",
    nextest "nextest" ("needs cargo-nextest"),
    node "node" ("needs node"),
    node_24 "node-24",
    not_tests "not-tests" ("needs cmake and vite"),
    nx "nx",
    phpunit "phpunit" ("needs phpunit"),
    phpunit_11 "phpunit-11",
    phpunit_13 "phpunit-13",
    playwright "playwright" ("needs @playwright/test"),
    prefixes "prefixes",
    prove "prove" ("needs perl"),
    pytest "pytest" ("needs pytest and its plugins"),
    rspec "rspec" ("needs rspec"),
    several "several" ("needs make, npm and many runners"),
    tap "tap" ("needs perl and tape"),
    test_unit "test-unit" ("needs ruby and test-unit"),
    tox "tox",
    turbo "turbo",
    unittest "unittest" ("needs python3"),
    unittest_3_13 "unittest-3.13",
    vitest "vitest" ("needs vitest"),
    vitest_1 "vitest-1",
}

#[test]
fn every_file_has_its_tests_and_every_recording_its_case() {
    let entries =
        |folder: PathBuf| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    for path in entries(folder()) {
        let name = path.file_name().unwrap().to_str().unwrap().trim_end_matches(".toml");
        assert!(FILES.contains(&name), "{name} is not in the list of runners");
        if path.is_dir() {
            let cases = load(name).case;
            for file in entries(path.clone()) {
                let is_used =
                    |case: &Case| STREAMS.iter().any(|stream| case.recording(name, stream) == file);
                assert!(cases.iter().any(is_used), "{} belongs to no case", file.display());
            }
        }
    }
}

#[test]
fn a_runner_that_may_print_nothing_gets_its_own_advice() {
    let project = Project::new().file("mvnw", "#!/bin/sh\n").file("gradlew", "#!/bin/sh\n");
    project.judge("run -- ./mvnw -q test").untrusted("no-account").mentions("surefire-reports");
    project.judge("run -- ./gradlew -q test").untrusted("no-account").mentions("test-results");
}

#[test]
fn the_runner_flag_reads_one_runner_and_its_tap() {
    let replay = |cases: &[&str]| {
        let files: Vec<_> =
            cases.iter().map(|case| folder().join(case).display().to_string()).collect();
        format!("cat '{}'", files.join("' '"))
    };
    let both = replay(&["rspec/failure.stdout", "node/tap.stdout"]);
    let project = Project::new();
    project.judge(&format!("run -- {both}")).red("tests-failed");
    project.judge(&format!("run --runner node -- {both}")).green().counts("2 passed, 1 skipped");
    project.judge(&format!("run --runner jest -- {both}")).untrusted("no-account");
}

#[test]
fn a_result_that_a_parallel_go_test_prints_is_no_pass() {
    let real = "--- PASS: TestBoils";
    let log = transcript("go/verbose.stdout")
        .replace(real, &format!("--- PASS: TestOther (0.00s)\n{real}"));
    assert!(log.contains("TestOther"));
    Project::new().file("log", log).judge("run -- cat log").green().counts("2 passed, 1 skipped");
}

#[test]
fn a_retry_on_the_console_is_kept_beside_a_file_with_more_passes() {
    let file = format!("<testsuite>{}</testsuite>", "<testcase name='a'/>".repeat(9));
    let judge = |log: &str| {
        let project = Project::new().file("log", log).file("passes", &file);
        project.judge("run --strict --report r.xml -- sh -c 'cat log; cp passes r.xml'")
    };
    judge("2 passed in 0.01s\n").green().counts("9 passed");
    judge("2 passed, 1 rerun in 0.01s\n").red("weak-evidence").counts("8 passed, 1 flaky");
}

#[test]
fn the_list_that_node_prints_last_does_not_swallow_the_next_run() {
    let log = transcript("node/spec-todo.stdout") + &transcript("mocha/list.stdout");
    Project::new()
        .file("log", log)
        .judge("run -- cat log")
        .counts("3 passed, 1 skipped, 1 xfailed");
}

/// Unlike the rest, this is not a recording: a project on this platform needs packages from NuGet.
#[test]
fn dotnet_on_the_testing_platform_is_read() {
    let judge = |verdict: &str, [total, failed, passed]: [u8; 3]| {
        let summary = format!(
            "Test run summary: {verdict}\n  total: {total}\n  failed: {failed}\n  succeeded: {passed}\n  skipped: 0\n  duration: 80ms\n"
        );
        Project::new().file("log", summary).judge("run -- cat log")
    };
    judge("Passed!", [2, 0, 2]).green().counts("2 passed");
    judge("Failed!", [2, 1, 1]).red("tests-failed").counts("1 passed, 1 failed");
    judge("Zero tests ran", [0, 0, 0]).untrusted("nothing-seen");
    judge("Failed!\n  error: 1\n", [1, 0, 1]).untrusted("stopped-early");
}

#[test]
fn another_runners_passes_do_not_vouch_for_a_summary_with_failures() {
    let judge =
        |flags: &str, after: &str| printing(flags, &(transcript("node/tap.stdout") + after));
    judge("", "Checks: 12, Failures: 2\n").untrusted("unread-failures").mentions("Failures: 2");
    judge("", "[e2e] starting\n[e2e] 3 checks, 1 failure\n").untrusted("unread-failures");
    judge("", "Checks: 12, Failures: 0\nattempt 1 failed, trying again\n").green();
    judge("--runner node", "Checks: 12, Failures: 2\n").green();
    let check =
        |script: &str| Project::new().judge(&format!("run --expect links -- sh -c '{script}'"));
    check("echo 9 links, 1 failed; exit 1").red("command-failed");
    // A failure that is counted explains it.
    printing("", &(transcript("rspec/failure.stdout") + "1 test failed\n")).red("tests-failed");
}

#[test]
fn tasks_are_read_apart_behind_any_shape_of_label() {
    let (good, bad) = (transcript("node/tap.stdout"), transcript("rspec/failure.stdout"));
    let counts = printing("", &(good.clone() + &bad)).report["counts"].clone();
    for [first, second] in
        [["api-1  | ", "tests-1  | "], ["[api]: ", "[web]: "], ["#7 0.312 ", "#9 11.40 "]]
    {
        let mut lines: Vec<_> = [(first, &good), (second, &bad)]
            .iter()
            .flat_map(|(label, text)| {
                text.lines().map(move |line| format!("{label}{line}\n")).enumerate()
            })
            .collect();
        lines.sort_by_key(|(index, _)| *index);
        let log: String = lines.into_iter().map(|(_, line)| line).collect();
        assert_eq!(printing("", &log).red("tests-failed").report["counts"], counts, "{first}");
    }
}

#[test]
fn a_summary_that_a_log_quotes_is_no_task() {
    printing("", "expected: 2 passed in 0.01s\n").untrusted("no-account");
    printing("", "[INFO] start\n[INFO] 2 passed in 0.01s\n").untrusted("no-account");
}

#[test]
fn a_task_is_still_read_among_many_lines_that_only_look_labelled() {
    let noise = |n| format!("f{n}.c:1: unused\nf{n}.c:1: here\n");
    let log: String = (transcript("rspec/failure.stdout").lines().enumerate())
        .map(|(at, line)| {
            format!("web: {line}\n{}", (0..20).map(|n| noise(at * 20 + n)).collect::<String>())
        })
        .collect();
    printing("", &log).red("tests-failed");
}

#[test]
fn a_tool_that_is_not_read_gets_its_own_advice() {
    let project = Project::new().file("robot", "#!/bin/sh\n");
    project.judge("run -- ./robot suite").untrusted("no-account").mentions("--report output.xml");
    printing("", "> shop@1.0.0 test\n> cucumber-js\n")
        .untrusted("no-account")
        .mentions("--format json");
}

#[test]
fn what_a_serial_automake_test_prints_is_no_result() {
    let log = transcript("automake/serial.stdout")
        .replace("SKIP: ", "ERROR: as expected\nPASS: inner\nSKIP: ");
    printing("", &log).green().counts("1 passed, 1 skipped");
}

#[test]
fn a_tick_after_the_name_of_a_file_starts_no_run_of_bun() {
    printing("", &format!("src/main.ts:\n✓ built in 2s\n{}", transcript("node/tap.stdout")))
        .green();
}
