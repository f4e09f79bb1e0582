//! Which names say "secret", and which values are too ordinary to be masked.

/// The last word of a name says what the value is: `PASSWORD_FILE` and `TOKEN_URL` hold no secret.
const ABOUT_A_SECRET: &[&str] = &[
    "ARN", "BACKEND", "DIR", "ENDPOINT", "FILE", "HEADER", "HELPER", "ID", "LENGTH", "NAME",
    "PATH", "PROVIDER", "TYPE", "URI", "URL",
];

/// Also as the end of a word, as in `PGPASSWORD` and `authToken`.
const SECRET: &[&str] = &[
    "ACCESSKEY",
    "APIKEY",
    "AUTHORIZATION",
    "CREDENTIAL",
    "CREDS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "PRIVATEKEY",
    "SECRET",
    "SECRETKEY",
    "SSHPASS",
    "TOKEN",
];

/// Keys that open nothing.
const PLAIN_KEYS: &[&str] = &[
    "CACHE",
    "CONFIG",
    "FOREIGN",
    "HASH",
    "IDEMPOTENCY",
    "ISSUE",
    "OBJECT",
    "PARTITION",
    "PRIMARY",
    "PROJECT",
    "PUB",
    "PUBLIC",
    "ROUTING",
    "SORT",
];

pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words = name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
    let words: Vec<_> = words.collect();
    let is_secret = |word: &&str| {
        let singular = word.strip_suffix('S').unwrap_or(word);
        SECRET.iter().any(|end| word.ends_with(end) || singular.ends_with(end))
    };
    let opens = |pair: &[&str]| matches!(pair[1], "KEY" | "KEYS") && !PLAIN_KEYS.contains(&pair[0]);
    match words.as_slice() {
        // Vault's `SECRET_ID` is a password.
        [.., "SECRET", "ID"] | [_, .., "PWD" | "PW"] | [.., "PASS" | "PAT" | "AUTH" | "JWT"] => {
            true
        }
        [.., last] if ABOUT_A_SECRET.contains(last) => false,
        words => words.iter().any(is_secret) || words.windows(2).any(opens),
    }
}

/// A short, plain name or a small number, as in `postgres`, `test_db` and `4096`. Masking one would
/// spoil names and paths, and hide nothing.
pub fn is_ordinary(value: &str) -> bool {
    let is_number = value.len() < 8 && value.bytes().all(|byte| byte.is_ascii_digit());
    let longest = if value.contains(['-', '.', ' ']) { 8 } else { 12 };
    value.len() < 4 || is_number || (value.len() <= longest && is_words(value))
}

pub fn is_words(value: &str) -> bool {
    value.split(['-', '_', '.', ' ']).all(|word| {
        let is_of_one_case = word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
            || word.bytes().all(|byte| byte.is_ascii_uppercase());
        let can_be_said = word.split(|c| "aeiouyAEIOUY".contains(c)).all(|run| run.len() < 6);
        word.bytes().all(|byte| byte.is_ascii_alphabetic()) && is_of_one_case && can_be_said
    })
}

/// `SSH_KEY=/home/ana/.ssh/id` says where a secret is. Base64 may start with a slash too, but has
/// no dot, and capitals throughout.
pub fn is_path(value: &str) -> bool {
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    ["/", "./", "../", "~/"].iter().any(|start| value.starts_with(start))
        && (value.contains('.') || capitals * 8 < value.len())
}

/// Enough like a token to be taken for one where only its neighbour says so: no word, file name or
/// piece of code.
pub fn looks_random(value: &str) -> bool {
    let has = |kind: fn(&u8) -> bool| value.as_bytes().iter().any(kind);
    let may_be_a_file = value.len() < 32 && value.contains(['.', '/']);
    value.len() >= 8
        && has(u8::is_ascii_digit)
        && has(u8::is_ascii_alphabetic)
        && !(may_be_a_file || is_path(value) || value.starts_with(['-', '$']))
        && !value.contains(['(', '[', '{', '`'])
        && !value.contains("::")
}
