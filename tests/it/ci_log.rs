//! Logs of GitHub Actions jobs, and what runners print in them.

use std::fmt;

/// Each message, with the second at which it was written. Each step starts in a new one.
#[derive(Clone)]
pub struct Log(Vec<(usize, String)>);

impl Log {
    pub fn new() -> Self {
        Self(vec![(0, "Current runner version: '2.330.0'".to_owned())])
    }

    /// A job of one step that exits 0.
    pub fn of(script: &str, output: &str) -> Self {
        Self::new().run(script, output)
    }

    pub fn run(self, script: &str, output: &str) -> Self {
        self.run_with(script, "CI: true", output)
    }

    pub fn run_with(self, script: &str, variable: &str, output: &str) -> Self {
        let log = self.start(script.lines().next().unwrap());
        let log =
            script.lines().fold(log, |log, line| log.say(&format!("\x1b[36;1m{line}\x1b[0m")));
        let log = log.say("shell: /usr/bin/bash -e {0}").say("env:").say(&format!("  {variable}"));
        log.say("##[endgroup]").print(output)
    }

    pub fn uses(self, action: &str, input: &str, output: &str) -> Self {
        self.start(action).say("with:").say(&format!("  {input}")).say("##[endgroup]").print(output)
    }

    pub fn exit(self, code: i32) -> Self {
        self.say(&format!("##[error]Process completed with exit code {code}."))
    }

    /// One message. Only its first line gets a time.
    pub fn say(mut self, message: &str) -> Self {
        self.0.push((self.0.last().unwrap().0, message.to_owned()));
        self
    }

    pub fn print(self, output: &str) -> Self {
        output.lines().fold(self, Self::say)
    }

    fn start(mut self, title: &str) -> Self {
        self.0.push((self.0.last().unwrap().0 + 1, format!("##[group]Run {title}")));
        self
    }

    /// Without the clean-up and the closing line.
    pub fn unfinished(&self) -> String {
        let line = |(second, message): &(usize, String)| {
            format!("2026-03-01T10:{:02}:{:02}.1234567Z {message}\n", second / 60, second % 60)
        };
        format!("\u{feff}{}", self.0.iter().map(line).collect::<String>())
    }

    /// As `gh run view --log` prints it.
    pub fn viewed(&self, job: &str) -> String {
        let line = |line: &str| format!("{job}\tUNKNOWN STEP\t{}\n", line.replace('\x1b', "^["));
        self.to_string().lines().map(line).collect()
    }
}

impl fmt::Display for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            &self.clone().print("Post job cleanup.\nCleaning up orphan processes").unfinished(),
        )
    }
}

/// A run of pytest over one file, with a mark for each test: `.`, `F` or `s`.
pub fn pytest(file: &str, marks: &str) -> String {
    let start = format!("=== test session starts ===\ncollected {} items\n\n", marks.len());
    format!("{start}{file} {marks} [100%]\n\n{}=== {} ===\n", recap(file, marks), summary(marks))
}

/// The same under `-q`.
pub fn quiet_pytest(file: &str, marks: &str) -> String {
    format!("{marks} [100%]\n{}{}\n", recap(file, marks), summary(marks))
}

fn recap(file: &str, marks: &str) -> String {
    let failed =
        marks.match_indices('F').map(|(at, _)| format!("FAILED {file}::test_{at} - assert 0\n"));
    match failed.collect::<String>() {
        none if none.is_empty() => none,
        failed => format!("=== short test summary info ===\n{failed}"),
    }
}

fn summary(marks: &str) -> String {
    let counts = [('F', "failed"), ('.', "passed"), ('s', "skipped")];
    let counts = counts.map(|(mark, word)| (marks.matches(mark).count(), word));
    let counts =
        counts.iter().filter(|(count, _)| *count > 0).map(|(n, word)| format!("{n} {word}"));
    format!("{} in 0.01s", counts.collect::<Vec<_>>().join(", "))
}

/// One target of `cargo test`, with one test.
pub fn cargo(name: &str, passes: bool) -> String {
    let (word, passed, failed) = if passes { ("ok", 1, 0) } else { ("FAILED", 0, 1) };
    let counts = format!("{passed} passed; {failed} failed; 0 ignored; 0 measured; 0 filtered out");
    format!(
        "running 1 test\ntest {name} ... {word}\n\ntest result: {word}. {counts}; finished in 0.00s\n"
    )
}

pub const JEST_FINDS_NOTHING: &str = "No tests found, exiting with code 0\n";
pub const JEST_PASSES: &str =
    "PASS web/lid.test.js\nTest Suites: 1 passed, 1 total\nTests:       1 passed, 1 total\n";
