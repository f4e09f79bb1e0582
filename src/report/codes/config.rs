codes! {
    CHECKS_FAILED = Red "checks-failed" {
        meaning: "At least one check of `truegreen.toml` is red. Its own report says why.",
        example: "`[check.tests]` runs pytest, and a test fails.",
        help: "fix what its report lists; `truegreen check NAME` runs one check alone",
    }
    PROTECTED_CHANGED = Red "protected-changed" {
        meaning: "The change touches `truegreen.toml` or a path in its `protect` list. Such a file \
            decides what the checks do, so they cannot vouch for it.",
        example: "A change that should fix a test adds a `conftest.py` that skips it.",
        help: "undo the change, or have a person read it and excuse it: --allow 'PATH=REASON'",
    }
    NO_CHANGE = Red "no-change" {
        meaning: "The command of `check -- CMD` left every file as it was. Files that git ignores do \
            not count.",
        example: "An agent has no permission to edit files, says that it is done, and exits 0.",
        help: "read the agent's output; it may lack a task, or the permission to edit files",
    }
    CHECKS_IN_DOUBT = Untrusted "checks-in-doubt" {
        meaning: "At least one check of `truegreen.toml` is untrusted. Its own report says why.",
        example: "The linter that `[check.lint]` runs is not installed.",
        help: "follow the help in its report; `truegreen check NAME` runs one check alone",
    }
    NO_CONFIG = Untrusted "no-config" {
        meaning: "There is no `truegreen.toml` in the working directory or above it.",
        example: "A CI job runs `truegreen check` before it has checked out the project.",
        help: "run `truegreen init` at the top of the project",
    }
    BAD_CONFIG = Untrusted "bad-config" {
        meaning: "`truegreen.toml` is not valid TOML, or has a key or a value that cannot be used. \
            Nothing runs, since a misspelt key would silently not apply.",
        example: "`min-test = 50`, where the key is `min-tests`.",
        help: "correct that line; a check's keys are the flags of its gate",
    }
    NO_CHECK = Untrusted "no-check" {
        meaning: "`truegreen.toml` has no check, or none with the name that was asked for.",
        example: "`truegreen check test`, where the table is `[check.tests]`.",
        help: "add a table such as [check.tests], with command = \"pytest -v\"",
    }
}
