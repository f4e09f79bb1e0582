//! A throwaway project, and ways to say what truegreen must answer in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const TRUEGREEN: &str = env!("CARGO_BIN_EXE_truegreen");

/// A folder `project` inside a temporary one, so `..` is free for remotes and saved reports.
pub struct Project {
    top: TempDir,
    variables: Vec<(String, String)>,
}

impl Project {
    pub fn new() -> Self {
        let top = tempfile::tempdir().unwrap();
        fs::create_dir(top.path().join("project")).unwrap();
        Self { top, variables: Vec::new() }
    }

    pub fn dir(&self) -> PathBuf {
        self.top.path().canonicalize().unwrap().join("project")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir().join(name)
    }

    pub fn file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn var(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    /// Makes it a repository on `main`, with everything committed.
    pub fn committed(self) -> Self {
        self.sh("git init -q -b main && git add -A && git commit -q --allow-empty -m start");
        self
    }

    /// Content that starts with `#!` is made executable.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        if !content.as_ref().starts_with(b"#!") {
            return fs::write(path, content).unwrap();
        }
        // Written by `cp`: another test's fork could inherit a descriptor of ours, and a script
        // that is open for writing cannot be started.
        let draft = self.top.path().join("draft");
        fs::write(&draft, content).unwrap();
        assert!(Command::new("cp").args([&draft, &path]).status().unwrap().success());
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    /// A program in the project, with `truegreen` on its PATH and nothing of the CI or user around it.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let foreign = [
            "GITHUB_",
            "GH_",
            "GIT_",
            "PG",
            "DATABASE_URL",
            "TRUEGREEN_",
            "NO_COLOR",
            "FORCE_COLOR",
            "CARGO_TARGET_DIR",
            "NEXTEST",
        ];
        for (name, _) in std::env::vars_os() {
            if name == "CI"
                || foreign.iter().any(|prefix| name.to_string_lossy().starts_with(prefix))
            {
                command.env_remove(name);
            }
        }
        let own_folder = Path::new(TRUEGREEN).parent().unwrap().display();
        command
            .current_dir(self.dir())
            .stdin(Stdio::null())
            .env("PWD", self.dir())
            .env("PATH", format!("{own_folder}:{}", std::env::var("PATH").unwrap()))
            .env("XDG_CONFIG_HOME", self.path("../config"))
            .env("XDG_STATE_HOME", self.path("../state"))
            .envs([("GIT_CONFIG_GLOBAL", "/dev/null"), ("GIT_CONFIG_NOSYSTEM", "1")])
            .envs([("GIT_AUTHOR_NAME", "test"), ("GIT_AUTHOR_EMAIL", "test@example.com")])
            .envs([("GIT_COMMITTER_NAME", "test"), ("GIT_COMMITTER_EMAIL", "test@example.com")])
            .envs(self.variables.iter().cloned());
        command
    }

    /// Runs a shell script that must succeed, and returns its standard output.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        self.try_sh(script).exits(0).stdout
    }

    pub fn try_sh(&self, script: &str) -> Printed {
        self.command("sh").args(["-ec", script]).output().unwrap().into()
    }

    /// Runs `truegreen ARGUMENTS`, as a shell reads them.
    pub fn truegreen(&self, arguments: &str) -> Printed {
        self.try_sh(&format!("exec truegreen {arguments}"))
    }

    /// Runs `truegreen --format json ARGUMENTS`.
    #[track_caller]
    pub fn judge(&self, arguments: &str) -> Answer {
        self.truegreen(&format!("--format json {arguments}")).answer()
    }
}

#[derive(Debug)]
pub struct Printed {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Printed {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl Printed {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    /// Either stream holds the text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// The JSON report on standard output, which must agree with itself and with the exit code.
    #[track_caller]
    pub fn answer(self) -> Answer {
        let report: Value = serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr));
        let code =
            ["green", "red", "untrusted"].iter().position(|verdict| report["verdict"] == *verdict);
        assert_eq!(self.code, code.map(|code| code as i32), "{report:#}");
        let sum: u64 =
            report["counts"].as_object().unwrap().values().map(|n| n.as_u64().unwrap()).sum();
        assert_eq!(
            Some(sum),
            report["counts"]["total"].as_u64().map(|total| 2 * total),
            "{report:#}"
        );
        Answer { report, stderr: self.stderr }
    }
}

pub struct Answer {
    pub report: Value,
    pub stderr: String,
}

impl Answer {
    #[track_caller]
    fn holds(self, is_true: bool, claim: &str) -> Self {
        assert!(is_true, "wanted {claim} in\n{:#}\n{}", self.report, self.stderr);
        self
    }

    fn list(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.report[key].as_array().into_iter().flatten()
    }

    #[track_caller]
    pub fn green(self) -> Self {
        let is_green = self.report["verdict"] == "green";
        self.holds(is_green, "green")
    }

    #[track_caller]
    pub fn red(self, code: &str) -> Self {
        self.verdict("red", code)
    }

    #[track_caller]
    pub fn untrusted(self, code: &str) -> Self {
        self.verdict("untrusted", code)
    }

    #[track_caller]
    pub fn verdict(self, verdict: &str, code: &str) -> Self {
        let is_true = self.report["verdict"] == verdict
            && self.list("reasons").any(|reason| reason["code"] == code);
        self.holds(is_true, &format!("{verdict}[{code}]"))
    }

    /// These are all the counts, as in `2 passed, 1 skipped`.
    #[track_caller]
    pub fn counts(self, wanted: &str) -> Self {
        let counts = self.report["counts"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(status, _)| *status != "total");
        let mut found: Vec<_> = counts.map(|(status, count)| format!("{count} {status}")).collect();
        let mut parts: Vec<_> = wanted.split(", ").filter(|part| !part.is_empty()).collect();
        found.sort();
        parts.sort_unstable();
        self.holds(found == parts, wanted)
    }

    #[track_caller]
    pub fn item(self, name: &str, status: &str) -> Self {
        let is_true =
            self.list("items").any(|item| item["name"] == name && item["status"] == status);
        self.holds(is_true, &format!("{name} {status}"))
    }

    /// A reason, a note or an item holds the text.
    #[track_caller]
    pub fn mentions(self, text: &str) -> Self {
        let entries = ["reasons", "notes", "items"].into_iter().flat_map(|key| self.list(key));
        let mut values = entries
            .flat_map(|entry| entry.as_object().map_or(vec![entry], |o| o.values().collect()));
        let is_true = values.any(|value| value.as_str().is_some_and(|found| found.contains(text)));
        drop(values);
        self.holds(is_true, text)
    }
}

/// Waits for something that another process does. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut is_true: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_true() {
        assert!(start.elapsed() < Duration::from_secs(60), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
