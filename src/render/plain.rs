//! Keeps borrowed text from acting on a terminal or a CI log.

/// The text on one line, with nothing left in it that a terminal or a CI system obeys.
pub fn one_line(text: &str) -> String {
    text.chars()
        .map(visible)
        .collect::<String>()
        .replace("##[", "## [")
        .replace("##vso[", "## vso[")
        .replace("##teamcity[", "## teamcity[")
}

/// As [`one_line`], for text that starts a line, where `::` would be a workflow command.
pub fn whole_line(text: &str) -> String {
    let line = one_line(text);
    if line.trim_start().starts_with("::") { line.replacen("::", "\\::", 1) } else { line }
}

/// What is shown in place of a character.
pub fn visible(c: char) -> char {
    match c {
        '\t' | '\n' | '\r' => ' ',
        // Line separators, and the marks that reorder text on the screen.
        '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    }
}
