codes! {
    TASK_CONFLICT = Red "task-conflict" {
        meaning: "A task's work cannot be merged with what other tasks did in the meantime.",
        example: "Two tasks that do not need each other rewrite the same line.",
        help: "run `truegreen pipeline resume ID`; the task starts again from the others' work",
    }
    SUBMODULE_CHANGED = Red "submodule-changed" {
        meaning: "A worker changed files inside a submodule. A run keeps only a submodule's commit, \
            so that work would be lost.",
        example: "The bug is in `vendor/parser`, and the worker mends it there.",
        help: "make that change in the submodule's own repository, commit its new version here, \
            and start another run",
    }
    OTHER_TREE = Red "other-tree" {
        meaning: "A `commit` step committed files other than those that the steps before it judged.",
        example: "The shipping script runs a formatter before `git commit`.",
        help: "have the command commit the files as it finds them; edits belong in a `files` step",
    }
    DENIED = Red "denied" {
        meaning: "A person answered the run's question with no. That is final.",
        example: "`truegreen pipeline deny ID`, while the deploy waits.",
        help: "start another run with `truegreen pipeline run REQUEST`",
    }
    WAITING = Untrusted "waiting" {
        meaning: "The run cannot go on until a person decides.",
        example: "The next step has `approval = true`, or the `fix` is out of tries.",
        help: "run `truegreen pipeline approve ID` or `deny ID`, then `resume ID`",
    }
    CANNOT_START = Untrusted "cannot-start" {
        meaning: "A check does not work in a copy of the base commit, whatever an agent would do. \
            No agent was called.",
        example: "The tests are run by `.venv/bin/pytest`, and git ignores `.venv`.",
        help: "put the ignored paths that it needs in `carry`, and its caches in `writable`",
    }
    UNDECIDED = Untrusted "undecided" {
        meaning: "A pipeline's reviewer neither approved nor rejected the work, so there is \
            nothing to fix and no approval.",
        example: "Each of its `tries` answers is `There is much to like here`.",
        help: "`truegreen pipeline resume ID` asks it again",
    }
    RUN_UNFINISHED = Untrusted "run-unfinished" {
        meaning: "The run is still going, or was cut off.",
        example: "The machine restarted while a worker ran.",
        help: "run `truegreen pipeline resume ID`",
    }
    NO_RUN = Untrusted "no-run" {
        meaning: "There is no run with this ID in the state folder.",
        example: "The run was started by another user, or with another `XDG_STATE_HOME`.",
        help: "`truegreen pipeline list` shows the runs",
    }
    RUN_TAKEN = Untrusted "run-taken" {
        meaning: "A run or a branch has this ID already.",
        example: "`pipeline run --id fix-login`, a second time.",
        help: "choose another --id, or leave it out",
    }
    RUN_BUSY = Untrusted "run-busy" {
        meaning: "Another process works on this run, or a command of it is still running.",
        example: "Two jobs call `pipeline resume` for one run.",
        help: "wait for it to end; `truegreen pipeline status ID` answers at any time",
    }
    BAD_JOURNAL = Untrusted "bad-journal" {
        meaning: "The journal or a log of the run is not as truegreen wrote it, so nothing that \
            it says can be believed.",
        example: "A line was edited, or an approval's signature does not hold.",
        help: "start another run; `truegreen pipeline remove ID` deletes this one",
    }
    STATE_FAILED = Untrusted "state-failed" {
        meaning: "A file of the run could not be read or written.",
        example: "The disk that holds `$XDG_STATE_HOME` is full.",
        help: "make room, or set XDG_STATE_HOME to a folder that can be written; then resume",
    }
    NO_SANDBOX = Untrusted "no-sandbox" {
        meaning: "The sandbox cannot start. No command is run without it.",
        example: "bubblewrap is not installed, or the system allows no user namespaces.",
        help: "install bubblewrap (Linux only) and allow it user namespaces, then resume; or \
            commit `sandbox = false` under [pipeline] and start another run",
    }
    BRANCH_REFUSED = Untrusted "branch-refused" {
        meaning: "The run's commit could not be put on its branch in the user's repository.",
        example: "`truegreen/ID` is checked out there, or has commits of its own.",
        help: "switch to another branch, or rename that one; then resume",
    }
    FILTER_UNUSABLE = Untrusted "filter-unusable" {
        meaning: "A file must pass through a git filter that the run cannot use, so it would be \
            stored in the wrong form.",
        example: "A worker writes a file that git-crypt should encrypt, and the checkout is locked.",
        help: "set the filter up in your checkout, as with `git-crypt unlock` or `git lfs install`; \
            then resume",
    }
    NOTHING_WAITS = Untrusted "nothing-waits" {
        meaning: "The run has no open question. An approval cannot be given in advance, or twice.",
        example: "`pipeline approve`, a second time.",
        help: "`truegreen pipeline status ID` says what comes next",
    }
    NO_APPROVER = Untrusted "no-approver" {
        meaning: "The decision is not signed by a key that the base commit's `approvers` file lists.",
        example: "`pipeline approve` without `--key`.",
        help: "give an approver's private key with --key",
    }
}
