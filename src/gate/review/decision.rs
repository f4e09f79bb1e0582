//! Reads the decision off the start of a review.

use super::condition;
use crate::report::words::shorten;

/// Ends the token even with no space after it, as in `APPROVE—tidy`.
const BREAKS: &str = ",:;!—–…。，：；！、（";
/// Ends it only beside a space: `APPROVE-ish` and `APPROVE.md` are other tokens.
const SPACED_BREAKS: &str = ".-([|/·•";

#[derive(Debug, PartialEq)]
pub enum Decision {
    Approve,
    Reject,
    /// Why not, as the rest of a sentence about the review.
    None(String),
}

impl Decision {
    /// `opening` starts at the first token.
    pub fn of(opening: &str) -> Self {
        let mut lines = opening.split(['\n', '\r']);
        let first = lines.next().unwrap_or_default();
        let quoted = shorten(first.trim_end(), 80);
        let after = |token| {
            let rest = first.strip_prefix(token)?;
            (!rest.trim_start_matches('_').starts_with(char::is_alphanumeric)).then_some(rest)
        };
        if after("REJECT").is_some() {
            return Self::Reject;
        }
        let Some(rest) = after("APPROVE") else {
            return Self::None(format!("starts with \"{quoted}\", not with APPROVE or REJECT"));
        };
        let (gap, words) = rest.split_at(rest.find(char::is_alphanumeric).unwrap_or(rest.len()));
        if gap.contains(['?', '？']) || words.starts_with("REJECT") {
            return Self::None(format!("leaves the decision open: \"{quoted}\""));
        }
        if !words.is_empty() && !is_break(gap) {
            return Self::None(format!("uses APPROVE as part of a sentence: \"{quoted}\""));
        }
        if let Some(condition) = condition::find(&opening["APPROVE".len()..]) {
            let condition = condition.trim_start_matches(|c: char| !c.is_alphanumeric());
            return Self::None(format!("sets a condition: \"{}\"", shorten(condition.trim(), 200)));
        }
        let rejects = |line: &&str| {
            line.trim_start_matches(|c: char| !c.is_alphabetic()).starts_with("REJECT")
        };
        lines.find(rejects).map_or(Self::Approve, |line| {
            Self::None(format!("approves, and later says \"{}\"", shorten(line.trim(), 80)))
        })
    }
}

fn is_break(gap: &str) -> bool {
    let has_any = |marks: &str| gap.contains(|c| marks.contains(c));
    has_any(BREAKS)
        || gap.contains("--")
        || (has_any(SPACED_BREAKS) && gap.contains(char::is_whitespace))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn punctuation_parts_the_token_from_a_comment() {
        for text in ["APPROVE—tidy", "APPROVE (two nits)", "APPROVE__ ✅", "APPROVE. Why not?"] {
            assert_eq!(Decision::of(text), Decision::Approve, "{text}");
        }
        let undecided = [
            "APPROVE-ish",
            "APPROVE/REJECT",
            "APPROVE | REJECT",
            "APPROVE**?",
            "APPROVE** if it builds",
            "APPROVE_ALL: off",
            "APPROVE's meaning",
            "APPROVE=false",
            "APPROVE\r2. ❌ REJECTED",
            "REJECTION is cheap",
        ];
        for text in undecided {
            assert!(matches!(Decision::of(text), Decision::None(_)), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(300))]
        #[test]
        fn nothing_outweighs_a_rejection(before in "\\PC{0,20}", after in "\\PC{0,20}") {
            let text = format!("APPROVE{before}\nREJECT{after}");
            prop_assert_ne!(Decision::of(&text), Decision::Approve);
        }
    }
}
