codes! {
    NO_COPY = Untrusted "no-scratch-copy" {
        meaning: "The project could not be copied to a temporary folder, or the copy could not be \
            put back as it was.",
        example: "The disk that holds the temporary folder is full.",
        help: "point TMPDIR at a folder outside the project that has room for a copy of it",
    }
    NO_ACCESS_TIMES = Untrusted "no-access-times" {
        meaning: "`prove` learns which files a check reads from their access times, and no \
            temporary folder records them.",
        example: "Every file system of the machine is mounted with `noatime`.",
        help: "point TMPDIR at a file system that is mounted with relatime or strictatime",
    }
    TREE_CHANGED = Untrusted "tree-changed" {
        meaning: "A tracked file was edited while `prove` worked on a copy of it.",
        example: "An editor saves a file in the middle of a proof.",
        help: "edit nothing while it runs",
    }
    NO_CONFINEMENT = Untrusted "no-confinement" {
        meaning: "`prove` and the run at a base must not change the user's files, and nothing on \
            this machine can hold them to that. Neither is started.",
        example: "A container allows neither user namespaces nor Landlock.",
        help: "install bubblewrap; or, where no file can be lost, give --unconfined REASON (in truegreen.toml: unconfined = \"REASON\")",
    }
    WRITE_REFUSED = Untrusted "write-refused" {
        meaning: "A confined run failed or skipped tests after it was refused a write outside its \
            scratch copy, or a read of the project itself, so it does not show what the command does.",
        example: "A test writes to a fixed path in /srv.",
        help: "use relative paths and $TMPDIR, or install bubblewrap 0.10; or, where no file can be lost, give --unconfined REASON",
    }
}
