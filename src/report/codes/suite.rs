codes! {
    TESTS_FAILED = Red "tests-failed" {
        meaning: "The runner reports a failed test, whatever its exit code.",
        example: "A test fails in `pytest | tee log`, which exits 0 because `tee` does.",
        help: "fix the tests that failed",
    }
    RUNNER_FAILED = Red "runner-failed" {
        meaning: "The runner reports a failure that belongs to no single test.",
        example: "Every test passes, and vitest reports an unhandled rejection.",
        help: "read the runner's output for the error",
    }
    TOO_FEW_TESTS = Red "too-few-tests" {
        meaning: "Fewer tests passed or failed than `--min-tests` asks for. Skips do not count.",
        example: "A forgotten `it.only` makes mocha leave out all the other tests.",
        help: "look for a filter or a forgotten `.only`; if the tests went on purpose, lower --min-tests",
    }
    TOO_MANY_SKIPS = Red "too-many-skips" {
        meaning: "More tests were skipped than `--max-skipped` permits. Those that `--allow` names \
            do not count.",
        example: "A change marks six failing tests as skipped.",
        help: "remove the skips, or excuse those that are meant: --allow 'NAME=REASON'",
    }
    NEVER_RAN = Red "never-ran" {
        meaning: "A test is written, and did not run: it cannot, a `.only` left it out, or a census \
            found it in none of the results.",
        example: "A copied test keeps its name, and replaces the one that it was copied from.",
        help: "have each listed test run, or excuse those that are meant: --allow 'NAME=REASON'",
    }
    SUITE_SHRANK = Red "suite-shrank" {
        meaning: "A test that passed or failed in the baseline is now gone or skipped.",
        example: "A failing test is deleted in place of a fix.",
        help: "bring the tests back, or excuse those that are meant to go: --allow 'NAME=REASON'",
    }
    TESTS_WEAKENED = Red "tests-weakened" {
        meaning: "A test passes only because it was changed: its old form fails on the new code, and \
            its new form accepts the old code too. Or the runner's old settings fail the new code.",
        example: "A refund loses its sign, and `assert refund(5) == -5` becomes `is not None`.",
        help: "restore the test and fix the code, or excuse a change that is meant: --allow 'NAME=REASON'",
    }
    UNTESTED_CHANGE = Red "untested-change" {
        meaning: "Under `--needs-test`, source changed, and every test that passes now passes on the \
            old code too.",
        example: "A function is added with no test.",
        help: "add a test that fails without this change",
    }
    NO_RESULTS = Untrusted "no-account" {
        meaning: "The output holds no test results that truegreen can count. An exit code alone is \
            not evidence.",
        example: "A folder named `test` makes `make test` print \"up to date\" and run nothing.",
        help: "check that the tests really start, or name their result files with --report GLOB; \
            for a check that is not a test runner, add --expect REGEX or --silent REASON",
    }
    MOSTLY_SKIPPED = Untrusted "mostly-skipped" {
        meaning: "More tests were skipped for want of a module, program, variable or service than ran.",
        example: "`DATABASE_URL` is not set in CI, so 40 tests skip themselves and 3 pass.",
        help: "provide what they need, or excuse the skips: --allow 'NAME=REASON' or \
            --max-skipped N",
    }
    SKIPS_HIDDEN = Untrusted "skips-hidden" {
        meaning: "Plain `go test` printed only `ok`, and in the source of each package every selected \
            test can skip, or `TestMain` can pass them over.",
        example: "Every test calls a helper that skips when there is no database.",
        help: "add -v, so that go test says which tests ran",
    }
    NO_CENSUS = Untrusted "no-census" {
        meaning: "The results cannot be held against the written tests: they name neither their tests \
            nor their files, or no written test is found.",
        example: "`truegreen run --census --no-probe -- pytest -q` shows only dots.",
        help: "have the runner name its tests, with -v or the like, or give its result files with --report GLOB",
    }
    NO_MATCH = Untrusted "no-match" {
        meaning: "No line of the output matches `--expect`, or its `count` group captured 0.",
        example: "A checker's glob matches no file, and it prints `checked 0 pages`.",
        help: "check that the command reached its work, and that the pattern fits one line of its output",
    }
    STOPPED_EARLY = Untrusted "stopped-early" {
        meaning: "A run began and did not reach its end, so some tests have no result.",
        example: "A test calls `exit(0)`, and the tests after it never run.",
        help: "look for a crash or a call to exit in the last test that started",
    }
    COUNTS_DISAGREE = Untrusted "counts-disagree" {
        meaning: "The number of tests that a run or a report states differs from its results.",
        example: "A TAP script plans four tests and reports five.",
        help: "look for tests that ended early, or for output that was lost or mixed",
    }
    NOT_LOADED = Untrusted "not-loaded" {
        meaning: "A file or package of tests could not be built or loaded, so its tests never ran.",
        example: "A test file imports a module that was renamed.",
        help: "fix the build or import error in the runner's output",
    }
    DRY_RUN = Untrusted "dry-run" {
        meaning: "The command line tells the runner to list its tests and not to run them.",
        example: "`rspec --dry-run` prints the summary of a good run.",
        help: "remove the flag that only lists or builds the tests",
    }
    RUNNER_IDLE = Untrusted "runner-idle" {
        meaning: "One of several runners in the command had no test that passed or failed.",
        example: "`make test` runs jest, which finds no tests, and then pytest, which passes.",
        help: "check that runner's paths and filters, or take it out of the command",
    }
    UNREAD_FAILURES = Untrusted "unread-failures" {
        meaning: "A summary counts failures, and no runner that truegreen reads printed it. The \
            passes of another runner do not vouch for it.",
        example: "`make test` runs pytest, and then a script that prints `Failures: 2` and exits 0.",
        help: "fix those failures, and name that tool's result files with --report GLOB; if a test \
            only prints the line, read one runner with --runner NAME",
    }
    STALE_REPORT = Untrusted "stale-report" {
        meaning: "A `--report` file was there before the command, and the command did not write it.",
        example: "The runner crashes at start, and yesterday's `junit.xml` is still there.",
        help: "check that the runner writes to this path, and delete old reports before the run",
    }
    BAD_BASELINE = Untrusted "bad-baseline" {
        meaning: "The baseline could not be read or run to its end, so lost tests cannot be seen.",
        example: "`--against main` when the tests on `main` do not compile.",
        help: "compare with a report or commit whose tests ran to the end",
    }
    SUPERSEDED = Untrusted "superseded" {
        meaning: "The report is kept only as a baseline: a later run was to replace it, and was killed or untrusted.",
        example: "`run --baseline base.json --out json=base.json` was killed, and `reports base.json` reads what it left.",
        help: "run the tests again",
    }
    SHARDS_INCOMPLETE = Untrusted "shards-incomplete" {
        meaning: "The reports are not each shard exactly once, all of one git tree.",
        example: "One job of a matrix is cancelled before it uploads its report.",
        help: "pass the JSON report of every `run --shard I/N` job of this commit, once each",
    }
}
