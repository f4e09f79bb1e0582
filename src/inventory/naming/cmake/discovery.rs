//! The tests that CMake's helpers for GoogleTest, Catch2 and doctest add: one for each test macro.

use std::sync::LazyLock;

use regex::Regex;

use crate::inventory::written::Name;

pub const COMMANDS: &str = "gtest_discover_tests gtest_add_tests catch_discover_tests \
    doctest_discover_tests";

static MACRO: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let google = r"(TEST|TEST_F|TEST_P|TYPED_TEST|TYPED_TEST_P)\s*\(\s*(\w+)\s*,\s*(\w+)";
    let titled = r#"(\w*TEST_CASE\w*|SCENARIO)\s*\([^"()]*"([^"\\]+)""#;
    Regex::new(&format!(r"(?m)^\s*(?:{google}|{titled})")).ok()
});

/// The names of the tests in a C++ file. A test with parameters or types has more in its name.
pub fn names(source: &str) -> Vec<String> {
    let hole = Name::HOLE;
    let name = |found: regex::Captures<'_>| {
        let parts: Vec<_> = found.iter().skip(1).flatten().map(|it| it.as_str()).collect();
        Some(match parts[..] {
            ["TEST" | "TEST_F", suite, test] => {
                [suite, test].map(|it| it.trim_start_matches("DISABLED_")).join(".")
            }
            [_, suite, test] => format!("{hole}/{suite}.{test}/{hole}"),
            ["SCENARIO", title] => format!("Scenario: {title}"),
            [kind, title] if kind.contains("TEMPLATE") => format!("{title} {hole}"),
            [_, title] => title.to_owned(),
            _ => return None,
        })
    };
    MACRO.iter().flat_map(|it| it.captures_iter(source)).filter_map(name).collect()
}
