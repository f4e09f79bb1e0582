//! Remembers a green verdict, so that a turn that changed nothing runs no check.

use std::os::unix::ffi::OsStrExt;

use serde::{Deserialize, Serialize};

use super::ignored;
use super::records::{Records, key};
use crate::check::Setup;
use crate::process::Context;
use crate::tree::{Git, Untracked};

/// The project's files at one moment.
#[derive(Clone)]
pub struct Files {
    /// The id of their git tree.
    pub id: String,
    /// The project's repository, and each one nested in it.
    repositories: Vec<Git>,
}

impl Files {
    /// `None` if no tree can stand for them.
    pub fn of(git: &Git) -> Option<Self> {
        let tree = git.working_tree(Untracked::Included).ok()?;
        let (mut repositories, mut rest) = (vec![git.clone()], tree.nested);
        while let Some((_, inner)) = rest.pop() {
            repositories.extend(git.nested(inner.git.top()));
            rest.extend(inner.nested);
        }
        Some(Self { id: tree.id, repositories })
    }
}

/// The place for the verdict of some files.
pub struct Green {
    name: String,
    /// All that the verdict depends on, but for the ignored files.
    state: String,
    files: Files,
}

#[derive(Serialize, Deserialize)]
struct Record {
    state: String,
    ignored: u64,
    /// What the user was told.
    lines: Vec<String>,
}

impl Green {
    /// `None` if a protected path has changed, which the checks themselves may have done.
    pub fn of(setup: &Setup, files: Files) -> Option<Self> {
        let base = match &setup.base {
            Some(base) if !base.protected.is_empty() => return None,
            Some(base) => base.snapshot.commit.as_str(),
            None => "",
        };
        let failures = serde_json::to_string(&setup.failures).ok()?;
        let state =
            key([env!("CARGO_PKG_VERSION"), &files.id, base, &setup.config.text, &failures]);
        let name = format!("green-{}", key([setup.folder.as_os_str().as_bytes()]));
        Some(Self { name, state, files })
    }

    /// What the user was told when these very files were green.
    pub fn recall(&self, context: &Context) -> Option<Vec<String>> {
        let record: Record = Records::new(context).load(&self.name)?;
        let is_same = record.state == self.state
            && ignored::fingerprint(context, &self.files.repositories) == Some(record.ignored);
        is_same.then_some(record.lines)
    }

    pub fn remember(self, context: &Context, git: &Git, lines: Vec<String>) {
        // Files that changed while the checks ran may not be the ones that were green.
        if let Some(now) = Files::of(git).filter(|now| now.id == self.files.id)
            // Taken after the checks, so that their own caches are no change.
            && let Some(ignored) = ignored::fingerprint(context, &now.repositories)
        {
            let record = Record { state: self.state, ignored, lines };
            let _ = Records::new(context).save(&self.name, &record);
        }
    }
}
