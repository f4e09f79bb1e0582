//! The files and lines that a run's output names. Every runner says there where a test failed or
//! what did not load, and few say so in their results.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use crate::process::LineReader;
use crate::report::words::shorten;
use crate::syntax::path::file_name;

const MOST: usize = 200_000;

/// `a.py:3`, `"a.py", line 3`, `(A.java:3)`, `a.ts(3,9)`, `A.java:[3,9]`, or only the path.
static PLACE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let path = r"[\w@+./-]*[\w\]]\.(?:py|[cm]?[jt]sx?|rs|go|rb|java|kt|php|cs|exs?|c|cc|cpp|h)\b";
    Regex::new(&format!(r#"({path})(?:(?:", line |:\[?|\()([0-9]{{1,9}}))?"#)).ok()
});

/// The name of an exception at the start of a line, or as TAP gives it.
static EXCEPTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"^(?:E |\s*name: ')?\s*([\w.:]+(?:Error|Exception|Warning))(?:[:']|$)").ok()
});

#[derive(Default)]
pub struct Mentions {
    /// By file name, each path with its line, or 0.
    places: BTreeMap<String, BTreeSet<(String, u32)>>,
    /// What follows a line on which Rust says where it panicked, by the file's name and its line.
    panics: BTreeMap<(String, u32), String>,
    panic: Option<(String, u32)>,
    count: usize,
    /// rustc gives a warning's place on a later line.
    is_in_warning: bool,
    pub speak_of_coverage: bool,
    /// A Go panic, which ends the tests of its package.
    pub has_crashed: bool,
    /// One that is no failed assertion. Some runners give it only below a failure's first line.
    pub name_an_exception: bool,
    /// One that the settings turn into an error.
    pub name_a_warning: bool,
}

impl LineReader for Mentions {
    fn line(&mut self, line: &str) {
        self.speak_of_coverage |= line.contains("overage");
        self.has_crashed |= line.starts_with("panic: ") || line.starts_with("fatal error: ");
        let exception = EXCEPTION.as_ref().and_then(|it| it.captures(line));
        self.name_a_warning |= exception.as_ref().is_some_and(|it| it[1].ends_with("Warning"));
        self.name_an_exception |= exception.is_some_and(|it| !speaks_of_assertion(&it[1]));
        self.panic.take_if(|_| {
            line.is_empty() || line.starts_with("note: ") || line.starts_with("stack ")
        });
        if let Some(quote) = self.panic.as_ref().and_then(|place| self.panics.get_mut(place)) {
            *quote = shorten(&format!("{quote} {}", line.trim()), 400);
        }
        if line.starts_with("warning") || line.starts_with("error") {
            self.is_in_warning = line.starts_with("warning");
        }
        let is_warning = (self.is_in_warning && line.trim_start().starts_with("--> "))
            || (line.contains("Warning: ") && !line.starts_with("E "))
            || line.contains(": warning: ");
        if is_warning || self.count > MOST {
            return;
        }
        for found in PLACE.iter().flat_map(|place| place.captures_iter(line)) {
            let path = found[1].trim_start_matches(['.', '/']);
            let is_panic = line.contains("panicked at ");
            let line = found.get(2).and_then(|line| line.as_str().parse().ok()).unwrap_or(0);
            if is_panic {
                let place = (file_name(path).to_owned(), line);
                self.panics.insert(place.clone(), String::new());
                self.panic = Some(place);
            }
            let places = self.places.entry(file_name(path).to_owned()).or_default();
            self.count += usize::from(places.insert((path.to_owned(), line)));
        }
    }
}

impl Mentions {
    pub fn add_all(&mut self, other: Self) {
        self.speak_of_coverage |= other.speak_of_coverage;
        self.has_crashed |= other.has_crashed;
        self.name_an_exception |= other.name_an_exception;
        self.name_a_warning |= other.name_a_warning;
        self.panics.extend(other.panics);
        for (name, places) in other.places {
            self.places.entry(name).or_default().extend(places);
        }
    }

    pub fn has(&self, path: &str) -> bool {
        self.of(path).next().is_some()
    }

    /// The message of a failure at this place, for a runner whose results hold none.
    pub fn quote(&self, path: &str, line: u32) -> Option<&str> {
        Some(self.panics.get(&(file_name(path).to_owned(), line))?.trim())
    }

    pub fn lines_of(&self, path: &str) -> Vec<u32> {
        self.of(path).filter(|line| *line > 0).collect()
    }

    /// A runner counts a path from where it likes.
    fn of(&self, path: &str) -> impl Iterator<Item = u32> {
        let path = path.trim_start_matches(['.', '/']);
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let places = self.places.get(file_name(path)).into_iter().flatten();
        places
            .filter(move |(it, _)| ends_with(it, path) || ends_with(path, it))
            .map(|(_, line)| *line)
    }
}

pub fn speaks_of_assertion(text: &str) -> bool {
    let text = text.to_lowercase();
    ["assert", "expect", "comparison"].iter().any(|it| text.contains(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_of_a_failure_is_found_in_each_runners_words() {
        let lines = [
            ("tests/test_a.py:7: AssertionError", "tests/test_a.py", vec![7]),
            ("  File \"/app/tests/test_a.py\", line 7, in test_b", "tests/test_a.py", vec![7]),
            ("    at Object.toBe (file:///app/a.test.mjs:7:12)", "a.test.mjs", vec![7]),
            ("    cart_test.go:7: got 5", "cart/cart_test.go", vec![7]),
            ("\tat shop.CartTest.adds(CartTest.java:7)", "src/test/java/CartTest.java", vec![7]),
            ("     # ./spec/a_spec.rb:7:in `block'", "spec/a_spec.rb", vec![7]),
            ("other/test_a.py:7: AssertionError", "tests/test_a.py", vec![]),
            ("  /app/test_a.py:7: DeprecationWarning: old", "test_a.py", vec![]),
            (
                "warning: unused\n --> src/a.rs:3:1\nerror: no\n --> src/a.rs:7:1",
                "src/a.rs",
                vec![7],
            ),
        ];
        for (output, path, wanted) in lines {
            let mut mentions = Mentions::default();
            output.lines().for_each(|line| mentions.line(line));
            assert_eq!(mentions.lines_of(path), wanted, "{output}");
        }
    }
}
