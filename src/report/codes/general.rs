codes! {
    FAILED = Red "failed" {
        meaning: "At least one item has a status that is a problem, such as `failed` or `missing`.",
        example: "A test fails, and `|| true` hides the runner's exit code.",
        help: "fix what is listed, and run again",
    }
    WEAK_EVIDENCE = Red "weak-evidence" {
        meaning: "`--strict` refuses evidence that would otherwise count: a flaky or unexpected pass, \
            a result replayed from a cache or counted only by package, a skip that no `--allow` \
            names, or a suspect input.",
        example: "`truegreen run --strict -- go test ./...` when every package says `(cached)`.",
        help: "get stronger evidence, or leave out --strict",
    }
    DOUBT = Untrusted "in-doubt" {
        meaning: "At least one item could not be judged: it is unfinished, unreadable, unknown, \
            pending or waiting.",
        example: "A report lists a test that started and has no result.",
        help: "find out what became of what is listed, and run again",
    }
    NOTHING_SEEN = Untrusted "nothing-seen" {
        meaning: "The look was complete, and found no item at all. Absence is not success.",
        example: "`go test -run TestRenamed` selects no test, and exits 0.",
        help: "check the paths and filters; if there may be nothing, say why with --allow-empty REASON",
    }
    NOTHING_PASSED = Untrusted "nothing-passed" {
        meaning: "There were items, but none passed or failed, so nothing was shown to work.",
        example: "`DATABASE_URL` is not set in CI, so every test skips itself.",
        help: "give them what they need to run; a skip is not a pass",
    }
    UNREADABLE = Untrusted "unreadable" {
        meaning: "An input is missing, is not a regular file, or could not be read.",
        example: "The job that should have written `junit.xml` died first.",
        help: "check the path, and that the step that writes it ran",
    }
    MALFORMED = Untrusted "malformed" {
        meaning: "An input is empty, cut off, or not in a form that truegreen reads.",
        example: "The disk filled up while a report was being written, and it ends inside a tag.",
        help: "look at that place in the file, and at the program that wrote it",
    }
    OVER_LIMIT = Untrusted "over-limit" {
        meaning: "An input is larger or more deeply nested than truegreen reads.",
        example: "A JSON report of 300 MiB, where the limit is 256 MiB.",
        help: "split the input, or leave out what makes it so large",
    }
    STATED = Untrusted "stated-verdict" {
        meaning: "A stored report states a worse verdict than its reasons give. The stated one stands.",
        example: "A script removed the reasons from a red JSON report.",
        help: "judge again, and store the report as truegreen writes it",
    }
    BAD_USAGE = Untrusted "bad-usage" {
        meaning: "The flags or config keys cannot be used as given.",
        example: "A check in `truegreen.toml` has no `command`.",
        help: "see --help",
    }
    GIT_FAILED = Untrusted "git-failed" {
        meaning: "A git command that truegreen depends on did not succeed.",
        example: "`--against main` in a shallow clone that does not have `main`.",
        help: "run it in a git repository with enough history (in GitHub Actions: fetch-depth: 0)",
    }
    UNDELIVERED = Untrusted "undelivered" {
        meaning: "A report could not be written where it was asked for.",
        example: "`--out junit=out/report.xml` on a full disk.",
        help: "check the folder, its permissions and the free space",
    }
    INTERNAL = Untrusted "internal-error" {
        meaning: "truegreen itself went wrong, so it claims nothing.",
        example: "A bug makes a parser panic.",
        help: "this is a bug in truegreen; please report it with the command and its output",
    }
}
