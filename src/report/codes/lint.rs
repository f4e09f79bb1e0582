codes! {
    LOST_FAILURE = Red "lost-failure" {
        meaning: "`lint` found a place where a check can fail while its step, script or job still \
            ends in success, or tests that no CI job runs.",
        example: "A workflow step runs `pytest | tee log` with no `pipefail`.",
        help: "fix each finding as `truegreen explain RULE` shows, or excuse it with this comment \
            on the line or above it: `truegreen: allow RULE -- reason`",
    }
}
