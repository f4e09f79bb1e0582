codes! {
    COMMAND_FAILED = Red "command-failed" {
        meaning: "The command exited with a code other than 0, and no failed test explains it.",
        example: "Every test passes, and coverage is below the floor.",
        help: "read the end of the command's output for the cause",
    }
    NOT_STARTED = Untrusted "not-started" {
        meaning: "The command, or a program that it needs, could not be started. A shell says so \
            with exit code 126 or 127.",
        example: "`pytest` is not installed in this job.",
        help: "install the program, or correct its name or PATH",
    }
    KILLED = Untrusted "killed" {
        meaning: "The command crashed, or another process killed it.",
        example: "The machine runs out of memory, and the kernel sends SIGKILL.",
        help: "look for a crash in its output, or for a memory limit",
    }
    TIMED_OUT = Untrusted "timed-out" {
        meaning: "The time limit passed, so truegreen stopped the command.",
        example: "A test waits for a server that never answers.",
        help: "find what hangs, or raise --timeout",
    }
    INTERRUPTED = Untrusted "interrupted" {
        meaning: "truegreen got a signal before it had finished looking.",
        example: "Someone presses Ctrl-C, or the CI job is cancelled.",
        help: "run it again, to the end",
    }
    OUTPUT_LOST = Untrusted "output-lost" {
        meaning: "The command's output could not be passed on, so truegreen stopped the command.",
        example: "`truegreen run -- pytest | head` closes the pipe after ten lines.",
        help: "do not pipe it into a program that stops reading, such as `head`; for a file, check the free space",
    }
    UNTRUSTED_EXIT = Untrusted "untrusted-exit" {
        meaning: "The command gave the exit code that `--untrusted-exit` names as \"I could not look\".",
        example: "A scanner exits 2 when its database cannot be reached.",
        help: "read the command's output for what it could not reach, and run again",
    }
}
