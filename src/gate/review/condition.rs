//! Finds a condition on an approval: in English, and after the token in other languages too.
//!
//! The same small words stand in plain reasons ("it fails if the id is bad"), so a word counts only
//! where it governs the approval: straight after the token, or in a sentence about merging.

use std::sync::LazyLock;

use regex::RegexSet;

/// Words that make what stands before them depend on what follows.
const IF: &str = "(if|once|unless|until|provided|providing|assuming|(as|so) long as|as soon as\
    |subject to|contingent|conditional(ly)? (on|upon)|(on|under) (the|one) condition|on condition)";
/// These may as well start a plain statement.
const WHEN: &str = "(when|after|pending|upon)";
/// Spanish, Portuguese, French, Italian, German, Dutch, Polish and Russian.
const FOREIGN_IF: &str = "(si|siempre (que|y cuando)|una vez que|con la condición|caso|desde que\
    |contanto que|assim que|à condition|sous réserve|pourvu que|une fois que|dès que|purché|a patto\
    |a condizione|wenn|falls|sofern|sobald|vorausgesetzt|unter der (bedingung|voraussetzung)|mits\
    |zodra|indien|jeśli|o ile|pod warunkiem|если|при условии|как только)";
const FOREIGN_BUT: &str =
    "(pero|sólo|solo|mas|só|mais|seulement|ma|aber|nur|erst|maar|ale|но|только)";
/// Chinese, Japanese and Korean, where no space need stand before the word.
const UNSPACED_IF: &str = "前提是|条件是|只要|^如果|条件付き|を条件に|조건부";
const BUT: &str = "(but|though|although|however|only|just|not)";
const GO_AHEAD: &str = "(approv(e|ed|al)( this| it)?( (is|stands|holds))?|lgtm|good to (go|merge)\
    |(^|, )(it |this )?(looks |is )?(good|fine|ok|okay|ready)( to me| by me)?\
    |(^|, |to |can |may |please )(merge|ship|land)( this| it)?|can be merged)";
const TO_MERGE: &str =
    "can (be merged|merge|land|ship|go in)|(good|ready|safe|fine) to (go|merge|ship)";
const BEFORE_MERGE: &str = "(before|prior to) (we |you |this |it )?(is |can |can be |gets )?\
    (merg|ship|land|deploy|releas)(e|es|ed|ing|s|ping|ped|ment)?( this| it)?(,|$)";

/// Idioms and offers that use those words and demand nothing.
const HARMLESS: [&str; 4] = [
    // A clause with a main clause of its own, which tells what the code does.
    r"^(if|when|once|after)( \w+)+, (it|they|the \w+) now\b",
    r"^(if|when)( \w+){2,} is \w+ (it|they) \w+s\b",
    r"\b(no|not any|nothing|none|without)( \w+){0,5} (before|prior to|conditions?)\b",
    r"\b(consider|optional(ly)?|nit|feel free|could|might|non blocking|not blocking)\b.* (before|prior to) ",
];

/// For the sentence that starts with the token, and then for the next, for any, and [`HARMLESS`].
static PATTERNS: LazyLock<Option<[RegexSet; 4]>> = LazyLock::new(|| {
    let own = [
        format!(r"^({BUT},? )*({IF}|{WHEN})\b"),
        format!(r"(, | but )({BUT} )*{IF}\b[^,]*$"),
        format!(r"\bbut ({BUT} )*{WHEN}\b|, pending [^,]*$"),
        r"^(conditional(ly)?|provisional(ly)?|with( \w+){0,2} conditions?)(,|$)".to_owned(),
        format!(r"(^|, ){BUT},? .*\b(must|first$)"),
        format!(r"(^|, ){BUT},? ((it|this) )?(please|needs?|fix|wait|make sure|ensure)\b"),
        format!(r"^({FOREIGN_BUT} )*{FOREIGN_IF}\b[^,]*$|{UNSPACED_IF}"),
        r"^except\b|\b(proviso|on the (assumption|understanding))\b".to_owned(),
    ];
    // With no main clause of its own, it can only belong to the token.
    let next =
        [format!(r"^({BUT},? )*{IF}\b[^,]*$"), format!(r"^({BUT},? )+({IF}|{WHEN})\b[^,]*$")];
    let any = [
        format!(r"{GO_AHEAD}(,? ({BUT} )+| )({IF}|pending)\b"),
        format!(r"(looks good( to me)?|lgtm|approved?), ({IF}|pending)\b[^,]*$"),
        format!(r"^({BUT} )*({IF}|{WHEN})\b.*({TO_MERGE}|, (please )?(merge|ship)( this| it)?)$"),
        r"\b(hold off|wait)( on| with| to| before)? merg(e|ing)\b".to_owned(),
        format!(
            r"(^|, |to |can |may |only )(merge|ship|approve)( this| it)? ({BUT} )*({IF}|{WHEN})\b"
        ),
        r"(^|, |but |please )(do not|don t|never) (merge|ship|land|deploy)\b".to_owned(),
        r"\b(not|cannot|can t) be merged( yet| as| until| before| unless| without|$)".to_owned(),
        format!(r"(^|, |\b(but|please) )(fix|add|remove|address|resolve)\b.* {BEFORE_MERGE}"),
        format!(
            r"\b(must|needs?|needed|required|ha(s|ve) to|should|please|but)\b.* {BEFORE_MERGE}"
        ),
        format!(r"^{BEFORE_MERGE}.*\b(must|needs?|please|fix)\b"),
        r"^(one |two |my |the only )?conditions?( of approval| for approval)?(,|$)".to_owned(),
        r"^provided that\b|\b(approval (is conditional|depends)|conditional approval)\b".to_owned(),
    ];
    let set = |patterns: &[String]| RegexSet::new(patterns).ok();
    Some([set(&own)?, set(&next)?, set(&any)?, RegexSet::new(HARMLESS).ok()?])
});

/// The first sentence that sets a condition. `rest` is the review after its `APPROVE`.
pub fn find(rest: &str) -> Option<&str> {
    let Some([own, next, any, harmless]) = &*PATTERNS else { return Some(rest) };
    let mut position = 0;
    sentences(rest).find(|sentence| {
        let words = normalise(sentence);
        let is_condition = any.is_match(&words)
            || (position == 0 && own.is_match(&words))
            || (position == 1 && next.is_match(&words));
        position += usize::from(position == 0 || !words.is_empty());
        is_condition && !harmless.is_match(&words)
    })
}

/// Quotations and code are not the reviewer's own words.
fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.split("```").step_by(2).flat_map(str::lines);
    let own = lines.filter(|line| !line.trim_start().starts_with('>'));
    own.flat_map(|line| line.split(". ")).flat_map(|part| part.split(['!', '?']))
}

/// Lower-case words, with a comma for each break between clauses.
fn normalise(sentence: &str) -> String {
    const IDIOMS: &[&str] = &[
        "once per",
        "after check",
        "after looking",
        "once again",
        "once more",
        "if anything",
        "if you like",
        "if you want",
        "if you wish",
        "if you prefer",
        "after a careful",
        "after careful",
        "after a thorough",
        "after read",
        "after review",
    ];
    let prose: String = sentence.split('`').step_by(2).collect();
    // A lone mark closes the token's own, as in "`APPROVE`, if ...".
    let prose = if sentence.matches('`').count() % 2 == 1 { sentence } else { &prose };
    let prose = prose.to_lowercase().replace(" - ", ",").replace("--", ",");
    let clauses = prose.split([',', ':', ';', '(', ')', '[', ']', '—', '–', '…']).map(|clause| {
        let words = clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let words = words.collect::<Vec<_>>().join(" ");
        IDIOMS.iter().fold(words, |words, idiom| words.replace(idiom, "so"))
    });
    clauses.filter(|clause| !clause.is_empty()).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_condition_governs_the_approval() {
        for rest in [
            ", once it builds",
            "** (pending CI)",
            "`: as long as the `key` is rotated",
            " — subject to a load test",
            ", but only after the backfill",
            ", looks good to me if the lock is dropped",
            ", tidy work, assuming that CI agrees",
            ", but close the handle first.",
            " (with two conditions)",
            "; however, the key must be revoked",
            ", but needs a test",
            ", except for the migration",
            ", aber nur wenn die Tests laufen",
            " (sous réserve des tests)",
            "，前提是测试通过",
            "\n\nTidy. Once the index exists, this can be merged.",
            "\n\nOnly merge after the backup.",
            "\n\nHold off merging for a day.",
            ". Only if the index is built offline.",
            "\r\n\r\nProvided that the flag stays off, of course.",
            "\n\nTidy.\n\nThe leak must be closed before merging.",
            "\n\nTidy. Please don't merge until Monday.",
            "\n\nTidy.\n\n## Conditions\n- a test",
            "\n\nTidy. Safe to merge once the job has run.",
        ] {
            assert!(find(rest).is_some(), "{rest}");
        }
    }

    #[test]
    fn a_reason_may_use_the_same_words() {
        for rest in [
            "",
            ", once again a tidy patch",
            ", after reading every file",
            " - it retries only once, and stops if the host is down",
            ", after checking the locks",
            ": if the host is down, the client now retries",
            "\n\nIf the list is empty it returns.",
            "\n\n- Good: if the file is absent, it says so.",
            ", I looked for a race but the lock must already be held here",
            ": no conditions, and nothing needs to change before merging",
            ", but consider a shorter name",
            " - the race condition is gone",
            ": wenn die Liste leer ist, kehrt es zurück",
            "，测试都通过了",
            ". If the list is empty, it returns early.",
            "\n\nPending jobs are drained now. It works fine if the queue is full.",
            "\n\nThe two maps do not merge any more. The lock must be held before merging rows.",
            "\n\n```\nif ready\n```\n> Do not merge yet\n\nThat is dealt with.",
        ] {
            assert_eq!(find(rest), None, "{rest}");
        }
    }
}
