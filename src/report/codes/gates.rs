codes! {
    BLOCKED = Red "blocked" {
        meaning: "An answer starts with `BLOCKED:`: its author says that it cannot go on, and why.",
        example: "A planner answers `BLOCKED: which of the two databases?`.",
        help: "answer its question in the prompt, and run again",
    }
    NO_REPLY = Untrusted "no-reply" {
        meaning: "A reviewer or planner left an empty answer, or exited with a code other than 0.",
        example: "The model's API is over its quota, and the client prints nothing.",
        help: "read its error output, and ask again; there is no default answer",
    }
    JOBS_FAILED = Red "jobs-failed" {
        meaning: "A needed job failed, was cancelled, or was skipped with nothing to say that it may be.",
        example: "`build` fails, so GitHub skips `test`, and a skipped job counts as a success there.",
        help: "read the logs of those jobs; for one that may be skipped, add --when JOB=DETECTOR.outputs.KEY or --allow 'JOB=REASON'",
    }
    NOT_NEEDED = Untrusted "job-not-needed" {
        meaning: "A `--when` names a job that is not among the needs, so its result cannot be read.",
        example: "The job that detects changes is left out of the fan-in job's `needs`.",
        help: "add that job to this job's `needs`, or correct its name",
    }
    NO_WORK = Red "no-work" {
        meaning: "A file that should hold new work is missing, blank, unchanged or outside the project.",
        example: "An agent reports that it wrote `SPEC.md`, and only touched it.",
        help: "run the work again, or excuse a file that may be absent, blank or unchanged: --allow 'PATH=REASON'",
    }
    NO_CLAIMS = Untrusted "no-claims" {
        meaning: "The file that `--claims` names lists no path.",
        example: "A worker creates the list, and stops before it adds to it.",
        help: "have the command write one path a line to that file",
    }
    NOT_COMMITTED = Red "not-committed" {
        meaning: "There is no new commit, it is empty, or work was left out of it.",
        example: "A pre-commit hook refuses the commit, and the script ignores git's exit code.",
        help: "see `git status` and `git log`, and commit all of the work on top of the old HEAD",
    }
    NOT_PUSHED = Red "not-pushed" {
        meaning: "The remote itself was asked, and none of its branches or tags holds the commit.",
        example: "Branch protection turns the push down, and `|| true` hides it.",
        help: "run `git push`, and read its answer",
    }
    REMOTE_UNREADABLE = Untrusted "remote-unreadable" {
        meaning: "A git remote could not be asked, or has no such branch. What an earlier fetch left is not evidence.",
        example: "The job's token has expired.",
        help: "check `git remote -v`, the network and the credentials",
    }
    SHALLOW = Untrusted "shallow-history" {
        meaning: "The clone is shallow, and the answer lies in the history that it lacks.",
        example: "`actions/checkout` fetches one commit unless told otherwise.",
        help: "run `git fetch --unshallow` (in GitHub Actions: fetch-depth: 0)",
    }
    REJECTED = Red "rejected" {
        meaning: "The review starts with `REJECT`.",
        example: "The review is `REJECT: the migration drops a column`.",
        help: "deal with what the review says, and ask again",
    }
    NO_DECISION = Red "no-decision" {
        meaning: "The review does not start with a plain `APPROVE` or `REJECT`, sets a condition on its approval, or takes it back.",
        example: "The review is `I would approve this if it had tests`.",
        help: "put this in the reviewer's prompt: \"Start your answer with APPROVE or REJECT, in capitals and alone on the first line, and give your reasons below it\"",
    }
    NO_PLAN = Red "no-plan" {
        meaning: "The answer is not one JSON plan, bare or in a code fence, or the plan has no task.",
        example: "The planner runs out of tokens in the middle of its JSON.",
        help: "ask for one JSON object: {\"tasks\": [{\"id\": \"a\", \"prompt\": \"...\", \"needs\": [], \"files\": [\"path\"]}]}",
    }
    BROKEN_PLAN = Red "broken-plan" {
        meaning: "A task of the plan can never run: it is in a cycle, needs a task that is not there, shares its id, has no prompt, or names a path outside the project.",
        example: "`api` needs `db`, and that task's id is `database`.",
        help: "correct the failed tasks; the stalled ones only wait for them",
    }
    NOT_LANDED = Red "not-landed" {
        meaning: "The branch holds neither the commit nor a squash or rebase of it, the pull \
            request is not merged with the commit as its head, or the change was reverted.",
        example: "The merge command exits 0 because it put the change in a queue.",
        help: "merge it, or wait for the merge queue, and run again",
    }
    NOT_LIVE = Red "not-live" {
        meaning: "The live system names another commit.",
        example: "The new containers crash at start, so the old ones keep serving.",
        help: "look at the rollout; if it only needs time, add or raise --wait",
    }
    NO_COMMIT_NAMED = Untrusted "no-commit-named" {
        meaning: "The live system answered, and its answer names no commit.",
        example: "The health page says only `ok`.",
        help: "build the commit into the service, and show at least its first 7 digits in this answer",
    }
    COMMIT_UNCLEAR = Untrusted "commit-unclear" {
        meaning: "The live system names the commit beside another one, or only as requested, so its answer does not show which is running.",
        example: "The status page lists the current and the previous release.",
        help: "ask only for what is running, such as with --probe 'curl -fsS URL | jq -r .commit'",
    }
    PROBE_FAILED = Untrusted "probe-failed" {
        meaning: "The live system could not be asked. What a failed probe printed is not read.",
        example: "The version page answers 503.",
        help: "try the probe by hand; if the system only needs time, add or raise --wait",
    }
}
