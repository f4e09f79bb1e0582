//! The run's own bare repository. It holds every tree, and no command can write to it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::pipeline::record::Commit;
use crate::pipeline::run_folder::{RunFolder, failed};
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::pipeline::BRANCH_REFUSED;
use crate::tree::Git;

/// These overrule the user's global config, here and in every copy.
const SETTINGS: &str = "[core]
	hooksPath = /dev/null
	fsmonitor = false
	untrackedCache = false
	splitIndex = false
	sparseCheckout = false
	ignoreStat = false
	trustctime = true
	checkStat = default
	safecrlf = false
	fsync = committed
[gc]
	auto = 0
[maintenance]
	auto = false
";

/// For a call that moves objects between two repositories on this machine.
pub const LOCAL: [&str; 6] = [
    "-c",
    "protocol.version=2",
    "-c",
    "protocol.file.allow=always",
    "-c",
    "core.hooksPath=/dev/null",
];

/// git has accepted the user's checkout by now. If it is another user's, `safe.directory` lists its
/// top, and that does not cover the `.git` that a clone or a fetch opens.
const UPLOAD_PACK: &str = "--upload-pack=git -c 'safe.directory=*' upload-pack";

pub struct Store {
    pub git: Git,
    pub path: PathBuf,
}

/// Two sets of changes as one tree, or the paths in which they collide.
pub type Merge = Result<String, Vec<String>>;

impl Store {
    pub fn of(context: &Context, home: &RunFolder) -> Self {
        let path = home.repository();
        Self { git: Git::at(&context.in_dir(&home.path)).with_var("GIT_DIR", &path), path }
    }

    /// Objects are hard links where that can be done, so a large history costs little.
    pub fn create(context: &Context, home: &RunFolder, source: &Path) -> Result<(), Untrusted> {
        let store = Self::of(context, home);
        let git = Git::at(&context.in_dir(&home.path)).with_var("GIT_DEFAULT_REF_FORMAT", "files");
        let clone =
            ["clone", "--quiet", "--mirror", "--dissociate", "--template=", UPLOAD_PACK, "--"];
        let named = ["-c", "clone.defaultRemoteName=source", "-c", "safe.directory=*"];
        let words = LOCAL.iter().chain(&named).chain(&clone).map(Path::new);
        git.bytes(words.chain([source, &store.path]))?;
        store.git.bytes(["config", "--remove-section", "remote.source"])?;
        let config = store.path.join("config");
        let text = std::fs::read_to_string(&config).map_err(|error| failed(&config, &error))?;
        std::fs::write(&config, text + SETTINGS).map_err(|error| failed(&config, &error))
    }

    /// Writes a file of `info/`: the user's own, then `more`.
    pub fn inherit(&self, user: &Git, name: &str, more: &[u8]) -> Result<(), Untrusted> {
        let source = user.path(["rev-parse", "--git-path", &format!("info/{name}")])?;
        let own = match std::fs::read(&source) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| failed(&source, &error))?,
        };
        let info = self.path.join("info");
        std::fs::create_dir_all(&info)
            .and_then(|()| std::fs::write(info.join(name), [&own, &b"\n"[..], more].concat()))
            .map_err(|error| failed(&info, &error))
    }

    /// Adds the changes from `start` to `theirs` to `ours`. All three are trees.
    pub fn merge(&self, start: &str, ours: &str, theirs: &str) -> Result<Merge, Untrusted> {
        if start == ours {
            return Ok(Ok(theirs.to_owned()));
        }
        let git = &self.git;
        let root = git.trial_commit(start, None)?;
        let ours = git.trial_commit(ours, Some(&root))?;
        let theirs = git.trial_commit(theirs, Some(&root))?;
        let flags = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];
        let (code, output) = git.call(flags.into_iter().chain([&*ours, &*theirs]), &[0, 1])?;
        let output = String::from_utf8_lossy(&output);
        let mut fields = output.split('\0').filter(|field| !field.is_empty()).map(str::to_owned);
        let tree = fields.next().filter(|_| code == 0);
        Ok(tree.ok_or_else(|| fields.collect()))
    }

    /// A patch. With no working tree, no attribute of the work can hide a file from it.
    pub fn diff(&self, old: &str, new: &str) -> Result<Vec<u8>, Untrusted> {
        let flags = ["diff-tree", "--patch", "--find-renames", "--no-ext-diff", "--no-textconv"];
        self.git.bytes(["-c", "core.quotePath=false"].into_iter().chain(flags).chain([old, new]))
    }

    /// Takes a commit from the repository of a delivering command.
    pub fn import(&self, from: &Path, commit: &str) -> Result<Commit, Untrusted> {
        let refspec = format!("+{commit}:refs/truegreen/{commit}");
        fetch(&self.git, &["--update-shallow"], from, &refspec)?;
        Ok(Commit { id: commit.to_owned(), tree: self.git.tree_of(commit)? })
    }

    /// Moves a branch of the user's repository forward to a commit. Nothing else there changes.
    pub fn publish(&self, to: &Git, commit: &str, branch: &str) -> Result<(), Untrusted> {
        let refspec = format!("refs/truegreen/{commit}:refs/heads/{branch}");
        fetch(to, &[], &self.path, &refspec).map_err(|doubt| {
            let cause = doubt.to_string();
            let cause = cause.split_once("` exited ").map_or(&*cause, |(_, said)| said);
            let place = to.top().display();
            let message = format!("{branch} could not be moved in {place}: git exited {cause}");
            BRANCH_REFUSED.because(message).into()
        })
    }
}

/// Fetches from a repository on this machine, and touches only what the refspec names.
pub fn fetch(into: &Git, flags: &[&str], from: &Path, refspec: &str) -> Result<(), Untrusted> {
    let alone =
        ["--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--no-recurse-submodules"];
    let words = [&LOCAL[..], &["fetch", UPLOAD_PACK], &alone, flags, &["--"]].concat();
    into.bytes(words.iter().map(OsStr::new).chain([from.as_os_str(), refspec.as_ref()])).map(drop)
}
