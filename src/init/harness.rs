//! Finds the line by which a home-made test harness says that nothing failed. Its exit code is no
//! evidence: many such harnesses exit 0 whatever they count.

use regex::Regex;

use super::project::Folder;
use crate::results::reader::Runner;

const MOST_FILES: usize = 200;

/// Stands in a line for a number that is filled in.
const NUMBER: &str = "#";

/// A pattern for `expect`. `None` if the sources show no such line, several programs, or a runner
/// that is read anyway.
pub fn summary_pattern(folder: &Folder<'_>, makefile: &str) -> Option<String> {
    let is_source = |file: &&str| {
        file.to_lowercase().contains("test")
            && [".c", ".h", ".cc", ".cpp", ".sh"].iter().any(|end| file.ends_with(end))
    };
    let files = folder.files().filter(is_source).take(MOST_FILES);
    let files: Vec<_> = [makefile].into_iter().chain(files).collect();
    let texts: Vec<_> = files.iter().map(|file| folder.text(file)).collect();
    let mut words = texts[0].split(|c: char| !c.is_alphanumeric() && c != '-' && c != '_');
    let has_test_run = |text: &String| text.contains("gtest/") || text.contains("1..");
    if words.any(|word| Runner::named(word).is_some()) || texts.iter().any(has_test_run) {
        return None;
    }
    let mut patterns = texts.iter().enumerate();
    let (printer, found) =
        patterns.find_map(|(at, it)| Some((at, pattern(&printed_lines(it)?)?)))?;
    // One line is enough for `expect`, so that of one program would vouch for all the others.
    let has_main = |text: &str| text.contains("main(") || text.contains("main (");
    let is_program = |at: &usize| {
        (*at == 0 && printer == 0) || files[*at].ends_with(".sh") || has_main(&texts[*at])
    };
    Some(found).filter(|_| (0..files.len()).filter(is_program).count() <= 1)
}

/// The lines of plain words and numbers that a source prints.
fn printed_lines(source: &str) -> Option<Vec<String>> {
    let number = Regex::new(r"%[lz]*[du]|\$+\{\w+\}|\$+\w+").ok()?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || " #:,.!()/=-".contains(c);
    let prints = |line: &&str| ["print", "puts", "echo"].iter().any(|word| line.contains(word));
    let literals =
        source.lines().filter(prints).flat_map(|line| line.split('"').skip(1).step_by(2));
    let lines = literals.flat_map(|literal| literal.split(r"\n")).filter(|it| !it.contains(NUMBER));
    let lines = lines.map(|line| number.replace_all(line.trim(), NUMBER).into_owned());
    Some(lines.filter(|line| line.chars().all(is_plain)).collect())
}

/// A line that counts both outcomes says most. A count of failures alone will do where passes are
/// counted too, since it is then not printed only after a failure.
fn pattern(lines: &[String]) -> Option<String> {
    let counts = |line: &String, outcome| labels(line).iter().any(|label| label.contains(outcome));
    let all_passed = Regex::new(r"(?i)^\W*all (# )?(\w+ )?(tests|checks) (have )?passed").ok()?;
    let counts_passes = lines.iter().any(|line| counts(line, "pass"));
    let line = (lines.iter().find(|line| counts(line, "pass") && counts(line, "fail")))
        .or_else(|| lines.iter().find(|line| all_passed.is_match(line)))
        .or_else(|| lines.iter().find(|line| counts_passes && counts(line, "fail")))?;

    let mut pieces = line.split(NUMBER).map(regex::escape);
    let mut pattern = pieces.next()?;
    for (label, piece) in labels(line).iter().zip(pieces) {
        pattern += match label {
            _ if label.contains("fail") => r"\b0\b",
            _ if label.contains("pass") && !pattern.contains("<count>") => r"(?P<count>\d+)",
            _ => r"\d+",
        };
        pattern += &piece;
    }
    Some(pattern)
}

/// The words that say what each number counts: before it in `passed: 3`, and else after it.
fn labels(line: &str) -> Vec<String> {
    let pieces: Vec<_> = line.split(NUMBER).map(str::to_lowercase).collect();
    let is_label_first = ["pass", "fail"].iter().any(|outcome| pieces[0].contains(outcome));
    pieces.windows(2).map(|around| around[usize::from(!is_label_first)].clone()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pattern_matches_only_a_summary_with_no_failure() {
        let cases = [
            (
                r#"printf("%d run, %d passed, %u failed\n");"#,
                r"\d+ run, (?P<count>\d+) passed, \b0\b failed",
            ),
            (r#"echo "Passed: $good Failed: ${bad}""#, r"Passed: (?P<count>\d+) Failed: \b0\b"),
            (r#"printf("\nok, passed=%d\nfailures=%d\n");"#, r"failures=\b0\b"),
            (r#"puts("%d failed"); puts("All tests passed.");"#, r"All tests passed\."),
            (r#"printf("%d tests failed\n");"#, ""),
            (r#"printf("%d tests passed\n");"#, ""),
            (r#"puts("Not all tests passed");"#, ""),
        ];
        for (source, wanted) in cases {
            assert_eq!(pattern(&printed_lines(source).unwrap()).unwrap_or_default(), wanted);
        }
    }
}
