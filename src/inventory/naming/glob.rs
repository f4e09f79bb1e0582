//! The globs of JavaScript's runners, which also have forms such as `+(spec|test)`.

use regex::Regex;

/// Matches the end of a path, from the start of one of its names.
pub fn compile(glob: &str) -> Option<Regex> {
    let (mut pattern, mut open) = (String::from("(?:^|/)"), Vec::new());
    let mut rest = glob;
    while let Some(c) = rest.chars().next() {
        let mut length = c.len_utf8();
        match c {
            '?' | '*' | '+' | '@' | '!' if rest[1..].starts_with('(') => {
                // What a name must not be is left open.
                pattern.push_str(if c == '!' { "(?:[^/]*|" } else { "(?:" });
                open.push(Some(c).filter(|c| matches!(c, '?' | '*' | '+')));
                length = 2;
            }
            '(' | '{' => {
                pattern.push_str("(?:");
                open.push(None);
            }
            ')' | '}' => pattern.extend([Some(')'), open.pop()?].into_iter().flatten()),
            '|' | ',' if !open.is_empty() => pattern.push('|'),
            '*' if rest.starts_with("**/") => {
                pattern.push_str("(?:.*/)?");
                length = 3;
            }
            '*' if rest == "**" => pattern.push_str(".*"),
            '*' => pattern.push_str("[^/]*"),
            '?' => pattern.push_str("[^/]"),
            '[' => {
                length = rest.find(']')? + 1;
                pattern.push_str(&rest[..length].replacen("[!", "[^", 1));
            }
            _ => pattern.push_str(&regex::escape(&rest[..length])),
        }
        rest = &rest[length..];
    }
    Regex::new(&(pattern + "$")).ok()
}

#[test]
fn extended_globs_match_as_in_jest() {
    let glob = compile("?(*.)+(spec|test).[jt]s?(x)").unwrap();
    for path in ["a/cart.test.js", "spec.tsx"] {
        assert!(glob.is_match(path), "{path}");
    }
    for path in ["a/latest.js", "cart.test.json"] {
        assert!(!glob.is_match(path), "{path}");
    }
    assert!(compile("checks/**/*.{js,ts}").unwrap().is_match("web/checks/a.ts"));
}
