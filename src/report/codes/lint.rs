codes! {
    LOST_FAILURE = Red "lost-failure" {
        meaning: "`lint` found a place where a check can fail while its step, script or job still \
            ends in success.",
        example: "A workflow step runs `pytest | tee log` with no `pipefail`.",
        help: "`truegreen explain RULE` describes a rule. To keep what it found, put this comment \
            on the line or above it: `truegreen: allow RULE -- reason`",
    }
}
