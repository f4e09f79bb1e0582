//! The real `git` program. The status of every call is read.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::input::unreadable;
use crate::process::{Collect, Context, Input, Tail, Watcher, display_command};
use crate::report::Untrusted;
use crate::report::codes::general::GIT_FAILED;

const TIME_LIMIT: Duration = Duration::from_secs(600);
const OUTPUT_LIMIT: usize = 1 << 30;

/// A repository's working tree. Every call runs at its top.
#[derive(Clone)]
pub struct Git {
    context: Context,
    input: Input,
}

/// Whether files that git neither tracks nor ignores are part of a tree.
#[derive(Clone, Copy, PartialEq)]
pub enum Untracked {
    Included,
    LeftOut,
}

impl Git {
    /// The repository that holds the working directory.
    pub fn open(context: &Context) -> Result<Self, Untrusted> {
        let git = Self::at(context);
        let top = git.path(["rev-parse", "--show-toplevel"])?;
        Ok(Self { context: git.context.in_dir(top), ..git })
    }

    /// For a working directory that is known to be the top.
    pub fn at(context: &Context) -> Self {
        let mut git = Self { context: context.clone(), input: Input::Empty };
        git.context.set_var("LC_ALL", "C");
        git.context.set_var("GIT_TERMINAL_PROMPT", "0");
        git.context.set_var("GIT_OPTIONAL_LOCKS", "0");
        git
    }

    pub fn top(&self) -> &Path {
        &self.context.dir
    }

    pub fn with_var(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut git = self.clone();
        git.context.set_var(name, value);
        git
    }

    /// For a call that reads a list from its standard input.
    pub fn with_input(&self, text: String) -> Self {
        Self { input: Input::Bytes(text.into_bytes().into()), ..self.clone() }
    }

    /// The output of a call that must succeed.
    pub fn bytes<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<u8>, Untrusted> {
        self.call(arguments, &[0]).map(|(_, output)| output)
    }

    pub fn text<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<String, Untrusted> {
        self.bytes(arguments).map(|output| trimmed(&output))
    }

    /// The output of a call for which exit code 1 means "no".
    pub fn ask<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Option<String>, Untrusted> {
        let (code, output) = self.call(arguments, &[0, 1])?;
        Ok((code == 0).then(|| trimmed(&output)))
    }

    /// The output of a call that prints one path.
    pub fn path<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<PathBuf, Untrusted> {
        let mut output = self.bytes(arguments)?;
        output.pop_if(|byte| *byte == b'\n');
        Ok(self.context.path(OsString::from_vec(output)))
    }

    /// The paths, from the top, that a call with `-z` prints.
    pub fn path_list<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
    ) -> Result<Vec<PathBuf>, Untrusted> {
        let output = self.bytes(arguments)?;
        let names = output.split(|byte| *byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// The files that git ignores. A folder that holds nothing else stands for what is in it.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, Untrusted> {
        self.path_list([
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])
    }

    /// The exit code and output of a call that must end with one of the `expected` codes.
    pub fn call<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
        expected: &[i32],
    ) -> Result<(i32, Vec<u8>), Untrusted> {
        let mut output = Collect::up_to(OUTPUT_LIMIT);
        self.run(arguments, expected, &mut output).map(|code| (code, output.bytes))
    }

    /// Shows a watcher the output of a call that must succeed, and keeps none of it.
    pub fn stream<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
        watcher: &mut dyn Watcher,
    ) -> Result<(), Untrusted> {
        self.run(arguments, &[0], watcher).map(drop)
    }

    fn run<S: AsRef<OsStr>>(
        &self,
        arguments: impl IntoIterator<Item = S>,
        expected: &[i32],
        stdout: &mut dyn Watcher,
    ) -> Result<i32, Untrusted> {
        let mut words = vec![OsString::from("git")];
        words.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        let (name, mut stderr) = (format!("`{}`", display_command(&words)), Tail::default());
        let command = self.context.tool(&words).input(self.input.clone()).time_limit(TIME_LIMIT);
        let code = command.run(stdout, &mut stderr).ending.exit_code(&name)?;
        if expected.contains(&code) {
            return Ok(code);
        }
        let said = stderr.lines(4);
        if said.starts_with("fatal: not a git repository (or any") {
            let reason = GIT_FAILED.because("this folder is not in a git repository");
            return Err(reason.help("run it in the project's checkout").into());
        }
        Err(GIT_FAILED.because(format!("{name} exited {code}: {said}")).into())
    }

    /// The full id of the commit that `name` means, if it means one.
    pub fn find_commit(&self, name: &str) -> Result<Option<String>, Untrusted> {
        self.ask([
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ])
    }

    pub fn commit(&self, name: &str) -> Result<String, Untrusted> {
        let absent = || GIT_FAILED.because(format!("`{name}` is not a commit in this repository"));
        Ok(self.find_commit(name)?.ok_or_else(absent)?)
    }

    /// Where HEAD left `name`.
    pub fn merge_base(&self, name: &str) -> Result<String, Untrusted> {
        let unrelated = || GIT_FAILED.because(format!("`{name}` and HEAD share no history here"));
        Ok(self
            .ask(["merge-base", &self.commit(name)?, &self.commit("HEAD")?])?
            .ok_or_else(unrelated)?)
    }

    /// The tree that a commit of the files as they are now would have. The index is left alone.
    pub fn working_tree(&self, untracked: Untracked) -> Result<String, Untrusted> {
        let failed = |error| unreadable("git's index", &error);
        let folder = tempfile::tempdir().map_err(failed)?;
        let (index, copy) =
            (self.path(["rev-parse", "--git-path", "index"])?, folder.path().join("index"));
        if let Ok(modified) = index.metadata().and_then(|metadata| metadata.modified()) {
            // git trusts a file's cached state only if the index is newer, so keep its time.
            std::fs::copy(&index, &copy).map_err(failed)?;
            std::fs::File::open(&copy)
                .and_then(|file| file.set_modified(modified))
                .map_err(failed)?;
        }
        let git = self.with_var("GIT_INDEX_FILE", copy);
        git.distrust_index_flags()?;
        git.bytes(["add", if untracked == Untracked::Included { "--all" } else { "--update" }])?;
        git.text(["write-tree"])
    }

    /// `add` passes over a file that the index marks as assume-unchanged or skip-worktree.
    fn distrust_index_flags(&self) -> Result<(), Untrusted> {
        let listing = self.bytes(["ls-files", "-z", "-v"])?;
        let entries = listing.split(|byte| *byte == 0).filter_map(|e| e.split_at_checked(2));
        let flagged = entries.filter(|(tag, path)| {
            // What a sparse checkout leaves off the disk has not been deleted.
            let exists = || self.top().join(OsStr::from_bytes(path)).symlink_metadata().is_ok();
            *tag == b"h " || (tag.eq_ignore_ascii_case(b"s ") && exists())
        });
        let paths: Vec<_> = flagged.map(|(_, path)| OsStr::from_bytes(path)).collect();
        for paths in paths.chunks(500) {
            for flag in ["--no-assume-unchanged", "--no-skip-worktree"] {
                self.bytes(["update-index", flag, "--"].map(OsStr::new).iter().chain(paths))?;
            }
        }
        Ok(())
    }
}

fn trimmed(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().to_owned()
}
