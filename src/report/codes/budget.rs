codes! {
    OVER_BUDGET = Red "over-budget" {
        meaning: "A measurement is above its `max` or below its `min`.",
        example: "The 95th percentile is 410 ms, and its limit is 300 ms.",
        help: "find what moved the number, or change the limit in a commit that says why",
    }
    UNGATED = Untrusted "ungated" {
        meaning: "A limit is absent, null, empty or not a number. Any measurement would pass it, so none does.",
        example: "`--metric p95` when the limits file has only `p99`.",
        help: "give it a limit: a number, which is a ceiling, or a table with `max`, `min` or both",
    }
    NOT_MEASURED = Untrusted "not-measured" {
        meaning: "A measurement that has a limit is missing, null, NaN or not a number.",
        example: "The benchmark took no samples, and wrote `NaN` for their mean.",
        help: "check that the measuring step ran to its end, and that both files spell the key alike",
    }
    REPEATED_KEY = Untrusted "repeated-key" {
        meaning: "A key that is gated is in a file twice, and nothing says which value is meant.",
        example: "A merge keeps both sides' limit for `p95`.",
        help: "remove all but one of the values",
    }
    UNITS_DIFFER = Untrusted "units-differ" {
        meaning: "A measurement and its limit have units that do not convert, or only one has a unit.",
        example: "The tool writes `0.25`, in seconds, and the limit is `300ms`.",
        help: "write the limit as the measurement is written: with a unit of the same kind, or with none",
    }
}
