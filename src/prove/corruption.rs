//! Turns a good answer into one that a check should object to.

use serde::{Deserialize, Serialize};

pub const HUGE: &str = "1000000000";

/// Values that no limit is likely to object to: a lax ceiling, and a lax floor.
pub const LAX: [&str; 2] = ["1000000000000", "-1"];

pub const OPPOSITES: [(&str, &str); 19] = [
    ("success", "failure"),
    ("successful", "failed"),
    ("succeeded", "failed"),
    ("ok", "error"),
    ("pass", "fail"),
    ("passed", "failed"),
    ("passing", "failing"),
    ("true", "false"),
    ("up", "down"),
    ("healthy", "unhealthy"),
    ("approve", "reject"),
    ("approved", "rejected"),
    ("green", "red"),
    ("active", "disabled"),
    ("enabled", "disabled"),
    ("valid", "invalid"),
    ("clean", "dirty"),
    ("running", "stopped"),
    ("ready", "broken"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Corruption {
    OppositeWords,
    HugeNumbers,
    ZeroNumbers,
}

impl Corruption {
    pub const ALL: [Self; 3] = [Self::OppositeWords, Self::HugeNumbers, Self::ZeroNumbers];

    /// Changes each word or number that stands alone: not a JSON key, or part of a name or version.
    pub fn apply(self, text: &[u8]) -> Vec<u8> {
        let is_inner =
            |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_-./".contains(byte);
        let (mut corrupted, mut done) = (Vec::with_capacity(text.len()), 0);
        for piece in text.chunk_by(|a, b| is_inner(a) == is_inner(b)) {
            done += piece.len();
            let token = str::from_utf8(piece).unwrap_or_default().trim_end_matches('.');
            match self.of(token).filter(|_| !text[done..].starts_with(b"\":")) {
                Some(new) => {
                    corrupted.extend(new.bytes().chain(piece[token.len()..].iter().copied()))
                }
                None => corrupted.extend_from_slice(piece),
            }
        }
        corrupted
    }

    /// Those that change something in this text.
    pub fn affecting(text: &str) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|it| it.apply(text.as_bytes()) != text.as_bytes())
    }

    /// What one whole value becomes, if it changes.
    pub fn of(self, value: &str) -> Option<String> {
        let new = match self {
            Self::OppositeWords => opposite(value)?,
            Self::HugeNumbers => is_number(value).then(|| HUGE.to_owned())?,
            Self::ZeroNumbers => is_number(value).then(|| "0".to_owned())?,
        };
        (new != value).then_some(new)
    }
}

pub fn is_number(text: &str) -> bool {
    text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
        && text.replace('_', "").parse::<f64>().is_ok_and(f64::is_finite)
}

fn opposite(word: &str) -> Option<String> {
    let (_, opposite) = OPPOSITES.iter().find(|(good, _)| good.eq_ignore_ascii_case(word))?;
    let capitals = match word.bytes().take_while(u8::is_ascii_uppercase).count() {
        few @ 0..=1 => few,
        _ => opposite.len(),
    };
    Some(opposite[..capitals].to_uppercase() + &opposite[capitals..])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn corrupted(corruption: Corruption, text: &str) -> String {
        String::from_utf8(corruption.apply(text.as_bytes())).unwrap()
    }

    #[test]
    fn only_what_stands_alone_is_changed() {
        let words =
            corrupted(Corruption::OppositeWords, r#"{"ok": true, "s": "SUCCESS"} Passed. ok.txt"#);
        assert_eq!(words, r#"{"ok": false, "s": "FAILURE"} Failed. ok.txt"#);
        assert_eq!(
            corrupted(Corruption::ZeroNumbers, "12 of 1.5, a1 1.2.3 é7"),
            "0 of 0, a1 1.2.3 é7"
        );
        assert!(Corruption::affecting("v1 has 3").any(|it| it == Corruption::HugeNumbers));
        assert!(Corruption::affecting("0 errors").eq([Corruption::HugeNumbers]));
    }
}
