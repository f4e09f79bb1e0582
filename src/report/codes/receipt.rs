codes! {
    RECEIPT_RED = Red "receipt-red" {
        meaning: "The receipt says that the check was red. A receipt is written for every verdict.",
        example: "A job uploads its receipt although a test failed.",
        help: "fix what the check found, and run it again with --receipt",
    }
    RECEIPT_OUTDATED = Red "receipt-outdated" {
        meaning: "The git tree, a file or the log is no longer what the receipt names.",
        example: "A file is edited after the tests have passed.",
        help: "run the check again with --receipt, or name what it judged with --commit REF",
    }
    BAD_SIGNATURE = Red "bad-signature" {
        meaning: "Under `--signers`, the receipt is unsigned, was changed after signing, or is \
            signed by a key that the file does not allow.",
        example: "A red receipt is edited to say green, and keeps its old signature.",
        help: "get a receipt that was written with --sign and one of the allowed keys",
    }
    RECEIPT_IN_DOUBT = Untrusted "receipt-in-doubt" {
        meaning: "The receipt says that the check was untrusted.",
        example: "Every test was skipped in the run that wrote it.",
        help: "remove the cause, and run the check again with --receipt",
    }
    CANNOT_SIGN = Untrusted "cannot-sign" {
        meaning: "The key of `--sign` could not be read or used, so nothing was signed.",
        example: "The CI secret that holds the key is empty in a pull request from a fork.",
        help: "give the path of an OpenSSH private key; to make one: ssh-keygen -t ed25519 -f KEY",
    }
}
