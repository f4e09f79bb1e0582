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
        meaning: "The project itself changed while a command ran in its scratch copy. Either the \
            command reached it by a fixed path, or something else wrote to it.",
        example: "A script appends to a log by its absolute path, on a machine without bubblewrap.",
        help: "use relative paths in the command or install bubblewrap, and edit nothing while it runs",
    }
}
