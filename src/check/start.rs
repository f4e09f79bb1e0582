//! Where an agent's work starts: what it is judged against, and by.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::hidden::{Rules, unversioned_rules};
use super::hook_settings;
use super::project::{repository, within, working_config};
use super::protected::{Digests, Protection, digest};
use crate::config::{Config, FILE_NAME};
use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::{Snapshot, abbreviated};

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    pub snapshot: Snapshot,
    /// `None` for a commit, which does not say what lay beside it.
    pub(super) on_disk: Option<OnDisk>,
}

/// What decides the verdict, and may be in no tree.
#[derive(Clone, Serialize, Deserialize)]
pub struct OnDisk {
    /// The folder of the config, absolute.
    pub folder: PathBuf,
    /// Its text, if the snapshot lacks that.
    pub config: Option<String>,
    /// Of that config, and of the protected files that git ignores.
    pub ignored: Digests,
    pub hook_settings: Digests,
    pub ignore_rules: Rules,
}

impl Start {
    pub fn at(commit: &str) -> Self {
        Self { snapshot: Snapshot::of_commit(commit), on_disk: None }
    }

    /// The files as they are now.
    pub fn take(context: &Context) -> Result<Self, Untrusted> {
        let git = repository(context)?;
        let ignore_rules = unversioned_rules(&git)?;
        let snapshot = Snapshot::take(&git, context)?;
        let folder = Config::nearest(context).unwrap_or(git.top()).to_owned();
        let (mut ignored, mut config) = (Digests::new(), None);
        if let Ok((working, _)) = working_config(context) {
            let (git, base) = (&snapshot.reader(&git), &snapshot.commit);
            let patterns = &working.protect;
            let protection =
                Protection { git, base, folder: &folder, patterns, sources: &[], before: None };
            ignored = protection.digests().inspect_err(|_| snapshot.discard())?;
            let saved = Config::from_commit(git, base, within(git, &folder)).ok().flatten();
            if saved.is_none_or(|saved| git.top().join(saved.folder) != folder) {
                let path = folder.join(FILE_NAME);
                ignored.extend(digest(&path).map(|it| (within(git, &path).to_owned(), it)));
                config = Some(working.text);
            }
        }
        let hook_settings = hook_settings::digests(&git, &folder);
        Ok(Self {
            snapshot,
            on_disk: Some(OnDisk { folder, config, ignored, hook_settings, ignore_rules }),
        })
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        if self.snapshot.is_committed() { abbreviated(&self.snapshot.commit) } else { "the base" }
    }
}
