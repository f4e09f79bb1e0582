codes! {
    NO_ANSWER = Untrusted "no-answer" {
        meaning: "An HTTP request got no whole answer: the host was not reached or not trusted, \
            the time ran out, or the connection ended early.",
        example: "A firewall drops the connection halfway through the body.",
        help: "check the address, the network and the proxy settings (HTTPS_PROXY, NO_PROXY)",
    }
    API_FAILED = Untrusted "api-failed" {
        meaning: "GitHub's API answered with a server error, with something other than the JSON \
            that was asked for, or with fewer rows than it counts itself.",
        example: "A proxy answers 200 with its sign-in page.",
        help: "try again; if it lasts, check GITHUB_API_URL and any proxy in between",
    }
    API_REFUSED = Untrusted "api-refused" {
        meaning: "GitHub's API refused a request, or does not know what it names. A private \
            repository that the token cannot see looks like one that does not exist.",
        example: "A workflow's token lacks `actions: read`.",
        help: "check the names, and that the token may read this repository",
    }
    RATE_LIMITED = Untrusted "rate-limited" {
        meaning: "GitHub's rate limit was reached, and waiting for up to a minute does not lift it.",
        example: "A sweep of a whole organisation spends the token's 1,000 requests an hour.",
        help: "run it again when the limit has reset, or use a token with a higher limit",
    }
    CAPPED = Untrusted "capped-listing" {
        meaning: "GitHub ended a listing at its own cap, before the part that was needed.",
        example: "The newest 1,000 runs of a workflow were all skipped, and a search reaches no more.",
        help: "start a run of the workflow on this branch, or narrow what triggers it",
    }
    NO_WORKFLOWS = Untrusted "no-workflows" {
        meaning: "GitHub lists no workflow for a repository, so a sweep or an audit says nothing about it.",
        example: "Actions was never switched on in a new repository.",
        help: "check that Actions is on; if a repository may have no workflow, say why with \
            --allow-empty REASON",
    }
    JOB_FAILED = Red "job-failed" {
        meaning: "A CI job failed, timed out or could not start, or it ended without a result.",
        example: "A job fails under `continue-on-error`, so its run is still green.",
        help: "fix what made the job fail, and run it again",
    }
    FAILURE_HIDDEN = Red "failure-hidden" {
        meaning: "A CI job is green, although a test failed in it or a known check exited non-zero.",
        example: "`pytest | tee log` exits 0 because `tee` does.",
        help: "let the failure fail its job; `truegreen lint` finds the line that loses it. Or \
            excuse the job: --allow 'WORKFLOW / JOB=REASON'",
    }
    JOB_BLIND = Red "job-blind" {
        meaning: "A CI job is green, although a test runner in it had no test that passed or failed, \
            or stopped early.",
        example: "`DATABASE_URL` is not set in CI, so every test of the job skips itself.",
        help: "have the step run its tests; `truegreen run -- CMD` there fails when it does not. Or \
            excuse the job: --allow 'WORKFLOW / JOB=REASON'",
    }
    JOB_STOPPED = Untrusted "job-stopped" {
        meaning: "A saved log shows that its job was cancelled, ran out of time or lost its machine.",
        example: "A newer push cancels the job in the middle of its tests.",
        help: "run the job again, to the end, and save that log",
    }
    LOG_UNREADABLE = Untrusted "log-unreadable" {
        meaning: "The log of a CI job has expired, is refused, or is cut off.",
        example: "A workflow last ran before the 90 days for which GitHub keeps logs.",
        help: "run the workflow again, so that it has a whole log",
    }
    NO_CHECKS = Untrusted "no-checks" {
        meaning: "No check has reported on the commit, or every one was skipped.",
        example: "A path filter leaves out the only workflow, and a merge script sees no failure.",
        help: "give checks time to appear with --wait TIME, and look at the workflows' triggers \
            and filters",
    }
    CHECKS_PENDING = Untrusted "checks-pending" {
        meaning: "A check on the commit has not finished.",
        example: "`gate ci` runs straight after the push, with no `--wait`.",
        help: "give the checks time to finish with --wait TIME",
    }
}
