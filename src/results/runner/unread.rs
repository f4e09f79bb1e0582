//! Test tools whose console output is not read, and what works for each instead.

const BY_TOOL: &[(&[&str], &str)] = &[
    (&["robot", "pabot"], "add --report output.xml, the file that Robot Framework writes"),
    (&["cucumber-js"], "add --format json:results.json to it, and --report results.json"),
    (&["cucumber"], "add --format json --out results.json to it, and --report results.json"),
    (&["behave"], "add --junit to it, and --report reports"),
    (
        &["jasmine"],
        "keep its default reporter, or add the JUnit one of jasmine-reporters, and name its file with --report",
    ),
    (
        &["cypress"],
        "add --reporter junit --reporter-options 'mochaFile=results/[hash].xml' to it, and --report results",
    ),
    (
        &["bazel", "bazelisk"],
        "add --report 'bazel-testlogs/**/test.xml', and Bazel's --nocache_test_results",
    ),
    (&["sbt"], "add --report '**/target/test-reports/*.xml'"),
    (&["ginkgo"], "add --junit-report=results.xml to it, and --report results.xml"),
    (&["gotestsum"], "add --jsonfile results.json to it, and --report results.json"),
    (&["pest", "paratest"], "add --log-junit results.xml to it, and --report results.xml"),
    (&["behat"], "add --format junit --out results to it, and --report results"),
    (&["busted"], "add --output TAP to it"),
    (&["shellspec"], "add --format tap to it"),
    (&["qunit", "testem", "ember"], "use its TAP reporter"),
    (
        &["newman"],
        "add --reporters cli,junit --reporter-junit-export results.xml to it, and --report results.xml",
    ),
    (&["rebar3"], "have EUnit or Common Test write Surefire XML, and name it with --report"),
    (&["Rscript"], "use testthat's TapReporter, or its JunitReporter with --report"),
    (&["cabal", "stack"], "have hspec or tasty write JUnit XML, and name it with --report"),
    (&["dune"], "add dune's --force, and --expect '(?P<count>\\d+) tests? run' for Alcotest"),
    (
        &["zig"],
        "add --summary all to zig build test, and --expect '(?P<count>\\d+)/\\d+ tests passed'",
    ),
    (&["pre-commit"], "it runs no tests; add --expect 'Passed$'"),
];

/// What gives results for the first of these tools that `starts` says is started.
pub fn advice(starts: impl Fn(&str) -> bool) -> Option<String> {
    BY_TOOL.iter().find_map(|(programs, advice)| {
        programs
            .iter()
            .find(|program| starts(program))
            .map(|program| format!("for {program}: {advice}"))
    })
}
