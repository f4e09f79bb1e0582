//! The real `git` program. The status of every call is read.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tempfile::TempDir;

use crate::input::unreadable;
use crate::process::{Collect, Context, Input, Tail, Watcher, Words, display_command};
use crate::report::Untrusted;
use crate::report::codes::general::GIT_FAILED;

const TIME_LIMIT: Duration = Duration::from_secs(600);
const OUTPUT_LIMIT: usize = 1 << 30;

/// A temporary index takes every file as it is, and leaves no part of itself in the repository.
const TEMPORARY_INDEX: [(&str, &str); 5] = [
    ("core.safecrlf", "false"),
    ("core.sparseCheckout", "false"),
    ("core.ignoreStat", "false"),
    ("core.splitIndex", "false"),
    ("index.skipHash", "true"),
];

/// A repository's working tree. Every call runs at its top.
#[derive(Clone)]
pub struct Git {
    context: Context,
    input: Input,
    /// The words that start each call: `git`, and any `-c` settings.
    program: Vec<OsString>,
    temporary_objects: Option<Arc<TempDir>>,
    /// A folder of objects that it reads besides its own.
    pub(super) borrowed: Option<PathBuf>,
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
        let mut git = Self {
            context: context.clone(),
            input: Input::Empty,
            program: vec!["git".into()],
            temporary_objects: None,
            borrowed: None,
        };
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

    pub fn with_config(&self, key: &str, value: impl AsRef<OsStr>) -> Self {
        let (mut git, mut setting) = (self.clone(), OsString::from(format!("{key}=")));
        setting.push(value);
        git.program.extend(["-c".into(), setting]);
        git
    }

    /// The same repository and those nested in it, able to read the objects of another folder.
    pub(super) fn borrowing(&self, objects: &Path) -> Self {
        // Quoted, since a colon would split it.
        let bytes = objects.as_os_str().as_bytes().iter();
        let escaped: String = bytes.map(|byte| format!("\\{byte:03o}")).collect();
        let git = self.with_var("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{escaped}\""));
        Self { borrowed: Some(objects.to_owned()), ..git }
    }

    /// For a call that reads a list from its standard input.
    pub fn with_input(&self, list: impl Into<Vec<u8>>) -> Self {
        Self { input: Input::Bytes(list.into().into()), ..self.clone() }
    }

    /// The output of a call that must succeed.
    pub fn bytes(&self, arguments: impl Words) -> Result<Vec<u8>, Untrusted> {
        self.call(arguments, &[0]).map(|(_, output)| output)
    }

    pub fn text(&self, arguments: impl Words) -> Result<String, Untrusted> {
        self.bytes(arguments).map(|output| trimmed(&output))
    }

    /// The output of a call for which exit code 1 means "no".
    pub fn ask(&self, arguments: impl Words) -> Result<Option<String>, Untrusted> {
        let (code, output) = self.call(arguments, &[0, 1])?;
        Ok((code == 0).then(|| trimmed(&output)))
    }

    /// The output of a call that prints one path.
    pub fn path(&self, arguments: impl Words) -> Result<PathBuf, Untrusted> {
        let mut output = self.bytes(arguments)?;
        output.pop_if(|byte| *byte == b'\n');
        Ok(self.context.path(OsString::from_vec(output)))
    }

    /// The paths, from the top, that a call with `-z` prints.
    pub fn path_list(&self, arguments: impl Words) -> Result<Vec<PathBuf>, Untrusted> {
        let output = self.bytes(arguments)?;
        Ok(nul_separated(&output).map(|name| OsStr::from_bytes(name).into()).collect())
    }

    /// The files that git ignores. A folder that holds nothing else stands for what is in it.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, Untrusted> {
        let ignored = ["--others", "--ignored", "--exclude-standard", "--directory"];
        self.path_list(["ls-files", "-z"].iter().chain(&ignored))
    }

    /// The exit code and output of a call that must end with one of the `expected` codes.
    pub fn call(
        &self,
        arguments: impl Words,
        expected: &[i32],
    ) -> Result<(i32, Vec<u8>), Untrusted> {
        let mut output = Collect::up_to(OUTPUT_LIMIT);
        self.run(arguments, expected, &mut output).map(|code| (code, output.bytes))
    }

    /// Shows a watcher the output of a call that must succeed, and keeps none of it.
    pub fn stream(
        &self,
        arguments: impl Words,
        watcher: &mut dyn Watcher,
    ) -> Result<(), Untrusted> {
        self.run(arguments, &[0], watcher).map(drop)
    }

    fn run(
        &self,
        arguments: impl Words,
        expected: &[i32],
        stdout: &mut dyn Watcher,
    ) -> Result<i32, Untrusted> {
        let mut words = vec![OsString::from("git")];
        words.extend(arguments.into_iter().map(|word| word.as_ref().to_owned()));
        let (name, mut stderr) = (format!("`{}`", display_command(&words)), Tail::default());
        let words = self.program.iter().chain(&words[1..]);
        let command = self.context.tool(words).input(self.input.clone()).time_limit(TIME_LIMIT);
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
        let commit = format!("{name}^{{commit}}");
        self.ask(["rev-parse", "--quiet", "--verify", "--end-of-options", &commit])
    }

    pub fn commit(&self, name: &str) -> Result<String, Untrusted> {
        let absent = || GIT_FAILED.because(format!("`{name}` is not a commit in this repository"));
        Ok(self.find_commit(name)?.ok_or_else(absent)?)
    }

    /// Where HEAD left `name`.
    pub fn merge_base(&self, name: &str) -> Result<String, Untrusted> {
        let unrelated = || GIT_FAILED.because(format!("`{name}` and HEAD share no history here"));
        let base = self.ask(["merge-base", &self.commit(name)?, &self.commit("HEAD")?])?;
        Ok(base.ok_or_else(unrelated)?)
    }

    /// The same repository, but each object that a call writes goes to a private temporary folder,
    /// which lasts as long as the result and its clones.
    pub fn with_temporary_objects(&self) -> Result<Self, Untrusted> {
        if self.temporary_objects.is_some() {
            return Ok(self.clone());
        }
        let objects = self.path(["rev-parse", "--git-path", "objects"])?;
        let folder = private_folder()?;
        let info = folder.path().join("info");
        fs::create_dir(&info)
            .and_then(|()| fs::write(info.join("alternates"), objects.as_os_str().as_bytes()))
            .map_err(|error| unreadable("a temporary folder", &error))?;
        let git = self
            .with_var("GIT_OBJECT_DIRECTORY", folder.path())
            .with_config("core.fsync", "none")
            .with_config("core.looseCompression", "1");
        Ok(Self { temporary_objects: Some(Arc::new(folder)), ..git })
    }

    /// The same with a new, empty index too, and the path of that.
    pub fn with_temporary_index(&self) -> Result<(Self, PathBuf), Untrusted> {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let git = self.with_temporary_objects()?;
        let folder = git.temporary_objects.as_deref().map_or(Path::new(""), TempDir::path);
        let index = folder.join(format!("index-{}", COUNT.fetch_add(1, Ordering::Relaxed)));
        // Git LFS keeps a copy of each file that it filters, and installs its hooks.
        let staging = git
            .with_var("GIT_INDEX_FILE", &index)
            .with_config("lfs.storage", folder.join("lfs"))
            .with_config("core.hooksPath", folder.join("hooks"));
        let set = |git: Self, (key, value)| git.with_config(key, value);
        Ok((TEMPORARY_INDEX.into_iter().fold(staging, set), index))
    }

    /// The submodule or clone whose top is this folder, if one is checked out there.
    pub fn nested(&self, folder: &Path) -> Option<Self> {
        let mut context = self.context.in_dir(folder);
        let (top, repository) = (context.dir.clone(), context.dir.join(".git"));
        if top.is_symlink() || !(repository.is_file() || repository.join("HEAD").exists()) {
            return None;
        }
        forget_location(&mut context);
        // Named outright, as git names a submodule, so `safe.directory` need not list it.
        let git = Self::at(&context).with_var("GIT_DIR", repository).with_work_tree(&top);
        Some(git.with_config("core.fsmonitor", "false"))
    }

    /// For a repository that `GIT_DIR` names.
    pub(super) fn with_work_tree(&self, top: &Path) -> Self {
        Self { context: self.context.in_dir(top), ..self.clone() }.with_var("GIT_WORK_TREE", top)
    }
}

/// Inside a git hook, these name the user's own repository.
pub fn forget_location(context: &mut Context) {
    for name in ["DIR", "WORK_TREE", "INDEX_FILE", "COMMON_DIR", "OBJECT_DIRECTORY"] {
        context.env.remove(OsStr::new(&format!("GIT_{name}")));
    }
}

/// It holds copies of the user's files.
pub(super) fn private_folder() -> Result<TempDir, Untrusted> {
    let mut builder = tempfile::Builder::new();
    let folder = builder.prefix("truegreen-").permissions(Permissions::from_mode(0o700)).tempdir();
    folder.map_err(|error| unreadable("a temporary folder in TMPDIR", &error).into())
}

/// The fields of an output with `-z`.
pub(super) fn nul_separated(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn trimmed(output: &[u8]) -> String {
    String::from_utf8_lossy(output).trim_end().to_owned()
}
