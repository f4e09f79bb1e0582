codes! {
    BLIND = Red "blind" {
        meaning: "With one input broken or a defect planted, the check stayed green although it \
            could not do its job.",
        example: "`if grep -r debugger src; then exit 1; fi` passes once `src` has been renamed.",
        help: "make the check fail when it cannot look, or excuse a step that is optional: --allow 'NAME=REASON'",
    }
    CONFLATED = Red "conflated" {
        meaning: "With one input broken, the check failed, but not with the `--untrusted-exit` code \
            by which it says that it could not look.",
        example: "A monitor exits 1 both when a job is red and when the API is down.",
        help: "have the check exit with its --untrusted-exit code there, so that nobody takes it for a finding",
    }
    NOT_GREEN = Untrusted "not-green" {
        meaning: "The check fails with nothing broken, so it would seem to notice every fault.",
        example: "`truegreen prove -- make lint` on a branch that has a lint error.",
        help: "get the check green first; it runs in a copy of the project, with no standard input",
    }
    FLAKY_CHECK = Untrusted "flaky-check" {
        meaning: "Two runs of the check on the same inputs ended differently, so no run shows what \
            a fault did.",
        example: "The check fails when a file that its last run left in `/var/tmp` exists.",
        help: "make the check repeatable: look for state outside the project, a clock or a race",
    }
    PLANT_FAILED = Untrusted "plant-failed" {
        meaning: "The `--plant` command failed or changed no file, so the check had no defect to find.",
        example: "The plant is a `sed` command whose pattern no longer matches.",
        help: "try the plant in a throwaway copy; it runs by `sh -c` in the working directory",
    }
    NEVER_RED = Untrusted "never-red" {
        meaning: "No broken input and no junk in a file turned the check red, so it was never seen \
            to fail.",
        example: "The check ends in `|| true`, or looks only at things that `prove` cannot see.",
        help: "give it a real defect to find with --plant CMD",
    }
}
