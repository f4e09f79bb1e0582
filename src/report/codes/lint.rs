codes! {
    LOST_FAILURE = Red "lost-failure" {
        meaning: "`lint` found a place where a check can fail while its step, script or job still \
            ends in success, or tests that no CI job runs.",
        example: "A workflow step runs `pytest | tee log` with no `pipefail`.",
        help: "`truegreen explain RULE` describes a rule; to keep a finding, put this comment \
            on the line or above it: `truegreen: allow RULE -- reason`",
    }
}
