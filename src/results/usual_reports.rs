//! The report files that Maven, Gradle, meson and Automake write unasked. They are looked for only
//! if the tool ran, and read only if this run wrote them.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use walkdir::{DirEntry, WalkDir};

use super::evidence::{Evidence, Origin, Source};
use super::file;
use super::reader::Runner;
use crate::command::CommandLine;
use crate::input::find;
use crate::process::Context;
use crate::report::Untrusted;

/// A file's date comes from a clock that may lag by this much.
const CLOCK_TICK: Duration = Duration::from_millis(10);

struct Tool {
    runner: &'static str,
    /// Each is the words of a command that starts it.
    commands: &'static [&'static [&'static str]],
    /// Each shows that the working directory is a project of this tool.
    project_files: &'static [&'static str],
    /// Its folder of output, and the folders in it that hold reports. All else in there may be a
    /// sample project that a test built.
    output: Option<(&'static str, &'static [&'static str])>,
    /// Takes the names in a file's path, the last first.
    is_report: fn(&[&str]) -> bool,
}

const TOOLS: &[Tool] = &[
    Tool {
        runner: "maven",
        commands: &[&["mvn"], &["mvnw"], &["mvnd"]],
        project_files: &["pom.xml"],
        output: Some(("target", &["surefire-reports", "failsafe-reports"])),
        is_report: |path| matches!(path, [file, _, "target", ..] if is_junit(file)),
    },
    Tool {
        runner: "gradle",
        commands: &[&["gradle"], &["gradlew"]],
        project_files: &["gradlew", "build.gradle", "build.gradle.kts"],
        output: Some(("build", &["test-results"])),
        is_report: |path| matches!(path, [file, _, "test-results", "build", ..] if is_junit(file)),
    },
    Tool {
        runner: "meson",
        commands: &[&["meson", "test"], &["ninja", "test"]],
        project_files: &["meson.build"],
        output: None,
        is_report: |path| matches!(path, [file, "meson-logs", ..] if file.starts_with("testlog") && file.ends_with(".json")),
    },
    Tool {
        runner: "automake",
        commands: &[&["make", "check"], &["gmake", "check"], &["make", "recheck"]],
        project_files: &["Makefile.am"],
        output: None,
        is_report: |path| matches!(path, [file, ..] if file.ends_with(".trs")),
    },
];

fn is_junit(file: &str) -> bool {
    file.starts_with("TEST-") && file.ends_with(".xml")
}

/// What is known before the command runs.
pub struct UsualReports {
    /// Each tool, whether the command names it, and whether the project is one of its own.
    tools: Vec<(&'static Tool, bool, bool)>,
    start: SystemTime,
}

impl UsualReports {
    pub fn before(context: &Context, command: &CommandLine, only: Option<&Runner>) -> Self {
        let tools = TOOLS.iter().filter(|tool| only.is_none_or(|only| only.name == tool.runner));
        let tools: Vec<_> =
            tools.map(|tool| (tool, tool.is_named(context, command), tool.owns(context))).collect();
        let start = SystemTime::now();
        if tools.iter().any(|(_, is_named, is_own)| *is_named || *is_own) {
            thread::sleep(CLOCK_TICK);
        }
        Self { tools, start }
    }

    /// Adds a source for each tool that left reports. `may_be_silent` says that a command with no
    /// other evidence may have run the project's tool, as a script with `mvn -q` does.
    pub fn read(
        &self,
        context: &Context,
        may_be_silent: bool,
        evidence: &mut Evidence,
    ) -> Result<(), Untrusted> {
        let shown = evidence.names();
        for (tool, is_named, is_own) in &self.tools {
            let origin = Origin::FilesOf(tool.runner);
            let has_run = *is_named
                || shown.contains(&tool.runner)
                || evidence.remarks().any(|remark| origin.makes_up_for(remark))
                || (*is_own && may_be_silent && shown.is_empty());
            let paths = if has_run { self.find(tool, context)? } else { Vec::new() };
            if paths.is_empty() {
                continue;
            }
            let test_runs = file::read(context, &find(context, &paths)?, |_| None)?.test_runs;
            let counts = test_runs.tally.counts().clone();
            let mut source = Source::new(origin, test_runs);
            if counts.decided() == 0 && !shown.contains(&tool.runner) {
                source.idle.push((format!("the reports of {}", tool.runner), counts));
            }
            evidence.sources.push(source);
        }
        Ok(())
    }

    fn find(&self, tool: &Tool, context: &Context) -> Result<Vec<PathBuf>, Untrusted> {
        let walk = WalkDir::new(&context.dir).min_depth(1).sort_by_file_name().into_iter();
        let mut paths = Vec::new();
        for entry in walk.filter_entry(|entry| tool.may_report_in(entry)).flatten() {
            context.proceed()?;
            let names: Vec<_> = entry.path().iter().rev().map_while(|name| name.to_str()).collect();
            if !entry.file_type().is_file() || !(tool.is_report)(&names) {
                continue;
            }
            if entry.path().metadata().is_ok_and(|file| self.is_new(&file)) {
                paths.push(entry.into_path());
            } else {
                crate::debug!("passed over {}: this run did not write it", entry.path().display());
            }
        }
        Ok(paths)
    }

    /// A date still to come is from another machine's clock, and shows nothing.
    fn is_new(&self, file: &Metadata) -> bool {
        file.modified().is_ok_and(|date| (self.start..=SystemTime::now()).contains(&date))
    }
}

impl Tool {
    fn is_named(&self, context: &Context, command: &CommandLine) -> bool {
        let is_started = |words: &&[&str]| words.iter().all(|word| command.starts(word));
        // Most users of make have no Automake. A folder to build in has only its `config.status`.
        let is_plain_make = || {
            self.runner == "automake"
                && !self.owns(context)
                && !context.path("config.status").exists()
        };
        self.commands.iter().any(is_started) && !is_plain_make()
    }

    fn owns(&self, context: &Context) -> bool {
        self.project_files.iter().any(|file| context.dir.join(file).exists())
    }

    fn may_report_in(&self, entry: &DirEntry) -> bool {
        let is = |path: &Path, name: &str| path.file_name().is_some_and(|own| own == name);
        let path = entry.path();
        match self.output {
            _ if is(path, ".git") || is(path, "node_modules") => false,
            Some((output, folders))
                if entry.depth() > 1 && path.parent().is_some_and(|p| is(p, output)) =>
            {
                folders.iter().any(|folder| is(path, folder))
            }
            _ => true,
        }
    }
}
