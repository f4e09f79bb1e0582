codes! {
    FAILED = Red "failed" {
        meaning: "At least one item has a status that is a problem, such as `failed` or `missing`.",
        example: "`sweep` finds a workflow that was switched off.",
        help: "fix what is listed, and run again",
    }
    WEAK_EVIDENCE = Red "weak-evidence" {
        meaning: "`--strict` refuses evidence that would otherwise count: a flaky or unexpected pass, \
            a result replayed from a cache or counted only by package, a skip that no `--allow` \
            names, or a `suspect` test, input or finding.",
        example: "`truegreen run --strict -- go test ./...` when every package says `(cached)`.",
        help: "have every test really run and pass at the first try, or leave out --strict",
    }
    DOUBT = Untrusted "in-doubt" {
        meaning: "At least one item could not be judged: it is unfinished, unreadable, unknown, \
            pending or waiting.",
        example: "A report lists a test that started and has no result.",
        help: "find out why the listed items have no result, and run again",
    }
    NOTHING_SEEN = Untrusted "nothing-seen" {
        meaning: "Everything was read, and there was nothing to judge: no test, file or job. Absence is not success.",
        example: "`go test -run TestRenamed` selects no test, and exits 0.",
        help: "check the paths and filters; if it is fine to find nothing, say why with --allow-empty REASON",
    }
    NOTHING_PASSED = Untrusted "nothing-passed" {
        meaning: "There were tests or other items, but none passed or failed, so nothing was shown to work.",
        example: "`DATABASE_URL` is not set in CI, so every test skips itself.",
        help: "find out why nothing ran, such as a missing variable or service; a skip is not a pass",
    }
    UNREADABLE = Untrusted "unreadable" {
        meaning: "An input is missing, is not a regular file, or could not be read.",
        example: "The job that should have written `junit.xml` died first.",
        help: "check the path, and that the step that writes it ran",
    }
    MALFORMED = Untrusted "malformed" {
        meaning: "An input is empty, cut off, or not in a form that truegreen reads.",
        example: "The disk filled up while a report was being written, and it ends inside a tag.",
        help: "check that this is the right file, and look at the program that wrote it",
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
        example: "`run` is given both `--expect` and `--silent`.",
        help: "correct the flag, or the key of that name in truegreen.toml; the command's --help describes each",
    }
    GIT_FAILED = Untrusted "git-failed" {
        meaning: "This is not a git repository, a name is not a commit in it, or git failed in another way.",
        example: "`--against main` in a shallow clone that does not have `main`.",
        help: "check that each branch or commit is spelt right, and has been fetched (in GitHub Actions: fetch-depth: 0)",
    }
    UNDELIVERED = Untrusted "undelivered" {
        meaning: "A report could not be written where it was asked for.",
        example: "`--out junit=out/report.xml` on a full disk.",
        help: "check that the folder exists, may be written to and has room",
    }
    INTERNAL = Untrusted "internal-error" {
        meaning: "truegreen itself went wrong, so it claims nothing.",
        example: "A bug makes a parser panic.",
        help: "this is a bug in truegreen; please report it with the command and its output",
    }
}
