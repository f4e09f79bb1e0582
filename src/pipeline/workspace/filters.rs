//! The user's git filters, such as git-crypt and Git LFS, for use in a copy.
//!
//! A filter needs the keys, scripts and storage of the user's repository, so it runs there. Nothing
//! secret is copied, and no filter script that an agent has edited is run.

use std::ffi::OsStr;
use std::path::Path;

use super::settings::matching;
use crate::pipeline::record::Setting;
use crate::process::shell_quote;
use crate::report::codes::pipeline::FILTER_UNUSABLE;
use crate::report::{Untrusted, bail};
use crate::tree::Git;

const LFS: &str = "lfs";

/// Sends the content of large files along with a push.
pub const LFS_PRE_PUSH: &str = "#!/bin/sh\nexec git lfs pre-push \"$@\"\n";

pub struct Filters {
    /// What git needs to turn stored files into working files and back, as the user's git would.
    pub settings: Vec<Setting>,
}

impl Filters {
    pub fn of(user: &Git) -> Result<Self, Untrusted> {
        let keys = r"^(filter\..*|lfs\.storage|core\.(autocrlf|eol|attributesfile))$";
        let mut settings = matching(user, &[], keys)?;
        let repository = user.path(["rev-parse", "--git-dir"])?;
        for (key, command) in &mut settings {
            let Some(name) = driver(key).filter(|_| !command.is_empty()) else { continue };
            // Git LFS compares its input with the file on disk, so it stays in the copy.
            let enter = if name == LFS { Path::new(".") } else { user.top() };
            let quoted = |path: &Path| {
                let word = shell_quote(&path.to_string_lossy());
                // git expands `%f` in all but a long-running filter.
                if key.ends_with(".process") { word } else { word.replace('%', "%%") }
            };
            *command = format!(
                "cd {} || exit; unset GIT_WORK_TREE GIT_INDEX_FILE; export GIT_DIR={}; {command}",
                quoted(enter),
                quoted(&repository),
            );
        }
        // Large files are kept with the user's own, where the run's branch needs them afterwards.
        let stated = settings.iter().rfind(|(key, _)| key == "lfs.storage");
        let common = user.path(["rev-parse", "--git-common-dir"])?;
        let storage = common.join(stated.map_or(LFS, |(_, folder)| folder));
        settings.push(("lfs.storage".into(), storage.to_string_lossy().into_owned()));
        Ok(Self { settings })
    }

    /// For a sandbox, in which the user's repository is read-only or out of sight. What git stores
    /// there is never kept, so a filter that fails must not stop it.
    pub fn optional(&self) -> impl Iterator<Item = Setting> {
        let is_lfs = |key: &str| key.starts_with("lfs.") || key.starts_with("filter.lfs.");
        self.settings.iter().filter(move |(key, _)| !is_lfs(key)).map(|(key, value)| {
            (key.clone(), if key.ends_with(".required") { "false".into() } else { value.clone() })
        })
    }

    /// Whether Git LFS stores any file of the index.
    pub fn uses_lfs(&self, git: &Git) -> Result<bool, Untrusted> {
        Ok(self.defines(LFS) && has_filtered_file(git, LFS)?)
    }

    /// Refuses work on a file whose filter is not set up: git would store it as it is, so a secret
    /// in clear text.
    pub fn check_changes(&self, git: &Git, old: &str, new: &str) -> Result<(), Untrusted> {
        let written = git.differences(old, new)?.into_iter().filter(|it| it.object.is_some());
        let paths: Vec<_> = written.map(|it| it.path.into_os_string()).collect();
        let list = paths.join(OsStr::new("\0")).into_encoded_bytes();
        let answer = git.with_input(list).text(["check-attr", "-z", "--stdin", "filter"])?;
        let fields: Vec<_> = answer.split('\0').collect();
        for entry in fields.chunks_exact(3) {
            let (path, name) = (entry[0], entry[2]);
            if !["unspecified", "unset", "set", ""].contains(&name) && !self.defines(name) {
                bail!(FILTER_UNUSABLE, "{path} needs the git filter `{name}`, which is not set up");
            }
        }
        Ok(())
    }

    fn defines(&self, name: &str) -> bool {
        self.settings.iter().any(|(key, command)| driver(key) == Some(name) && !command.is_empty())
    }
}

/// git-annex keeps content and its records beside the commits, and a run would deliver neither.
pub fn refuse_annex(user: &Git) -> Result<(), Untrusted> {
    if !has_filtered_file(user, "annex")? {
        return Ok(());
    }
    let reason = FILTER_UNUSABLE.because("a run cannot deliver files that git-annex keeps");
    Err(reason.help("run the gates in your own checkout, from a script").into())
}

fn has_filtered_file(git: &Git, name: &str) -> Result<bool, Untrusted> {
    Ok(!git.bytes(["ls-files", "--", &format!(":(attr:filter={name})")])?.is_empty())
}

/// The filter whose command this key holds.
fn driver(key: &str) -> Option<&str> {
    let (name, kind) = key.strip_prefix("filter.")?.rsplit_once('.')?;
    ["clean", "smudge", "process"].contains(&kind).then_some(name)
}
