//! Watches one gate, and gives the receipt for what it judged.

use std::io;
use std::path::{Path, PathBuf};

use super::{Draft, Key, Log, LogFile, Receipt, inside, log_path};
use crate::process::{Context, Output};
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::listed;
use crate::report::{Report, Untrusted, bail};
use crate::tree::{Git, Untracked, WorkingTree, behind_links, is_descriptor, undelivered};

/// What a gate's verdict is about.
#[derive(Clone, Copy)]
pub enum Scope<'a> {
    /// The files as the gate finds them.
    Found,
    /// The files as the gate finds them, as a change since HEAD left this commit.
    ChangeSince(&'a str),
    /// The files as its command leaves them. The commit is the base, in place of HEAD.
    Made(Option<&'a str>),
    /// One commit, whatever is checked out: this one, or else the subject of the report.
    Commit(Option<&'a str>),
}

/// A tree, and the commit that may have it.
struct State {
    tree: String,
    commit: Option<String>,
}

pub struct Recording<'a> {
    /// Where the receipt goes. It is absolute.
    path: PathBuf,
    scope: Scope<'a>,
    context: Context,
    git: Git,
    key: Option<Key>,
    log: LogFile,
    excluded: Vec<String>,
    base: Option<String>,
    /// What the receipt will name, if that is known before the command.
    judged: Option<State>,
}

impl<'a> Recording<'a> {
    /// Removes the older receipt, whatever else fails. `reports` are written at the end, and so
    /// are no part of the tree.
    pub fn begin(
        path: &Path,
        key: Option<&Path>,
        reports: &[PathBuf],
        scope: Scope<'a>,
        context: &Context,
    ) -> Result<Self, Untrusted> {
        let (path, context) = (context.path(path), context.past_any_stop());
        let own_files = [path.clone(), log_path(&path)];
        spare_key(&path, key, &context)?;
        for file in &own_files {
            let failed = |error| undelivered(&context.display(file), &error);
            if !remove_earlier(file).map_err(failed)? {
                return Err(failed(io::Error::other("it is not a regular file")));
            }
        }
        let key = key.map(|key| Key::load(&context, key)).transpose()?;
        let git = Git::open(&context).map_err(|doubt| {
            no_tree(doubt, "run it in a git repository, or leave out --receipt")
        })?;
        let git = git.with_temporary_objects()?;
        let base = match scope {
            Scope::ChangeSince(name) => git.merge_base(name).ok(),
            Scope::Made(Some(name)) => git.find_commit(name)?,
            Scope::Found | Scope::Made(None) | Scope::Commit(_) => git.find_commit("HEAD")?,
        };
        let mut recording = Self {
            excluded: inside(&git, &[&own_files[..], reports].concat()),
            // It has no name yet, so that the command cannot come across it.
            log: LogFile::over(tempfile::tempfile().map_err(|it| undelivered("the log", &it))?),
            judged: None,
            path,
            scope,
            context,
            git,
            key,
            base,
        };
        recording.judged = match scope {
            Scope::Found | Scope::ChangeSince(_) => Some(recording.working_tree()?),
            Scope::Commit(Some(name)) => Some(recording.commit(name)?),
            Scope::Made(_) | Scope::Commit(None) => None,
        };
        Ok(recording)
    }

    /// The output that the gate must use, so that the log has it.
    pub fn output(&self) -> Output {
        self.log.beside(&self.context.output)
    }

    /// Saves the log, and notes in the report if the files are no longer those that were judged.
    pub fn finish(mut self, command: String, report: &mut Report) -> Result<Draft, Untrusted> {
        let State { tree, commit } =
            match (self.judged.take(), self.scope, &report.subject().commit) {
                (Some(named), Scope::Commit(_), _) => named,
                (Some(found), ..) => {
                    self.note_changes(&found.tree, report);
                    found
                }
                (None, Scope::Commit(_), Some(subject)) => self.commit(subject)?,
                // A gate that did not get as far as its commit is not green.
                (None, ..) => self.working_tree()?,
            };
        let (commit, base) = (commit.as_deref(), self.base.as_deref());
        let mut receipt = Receipt::new(&self.git, command, &tree, commit, base)?;
        receipt.files.retain(|file| !self.excluded.contains(&file.path));
        receipt.excluded = self.excluded;
        let name = self.context.display(&self.path);
        let saved = Log::save(&self.path, |out| self.log.copy_to(out));
        receipt.log = Some(saved.map_err(|error| undelivered(&format!("{name}.log"), &error))?);
        Ok(Draft { name, path: self.path, receipt, key: self.key })
    }

    fn working_tree(&self) -> Result<State, Untrusted> {
        let tree = WorkingTree::read(&self.git, Untracked::Included, &self.excluded)?.id;
        Ok(State { tree, commit: self.git.find_commit("HEAD")? })
    }

    fn commit(&self, name: &str) -> Result<State, Untrusted> {
        let help = "fetch the commit that is judged, or leave out --receipt";
        let commit = self.git.commit(name).map_err(|doubt| no_tree(doubt, help))?;
        let tree = self.git.without(&self.git.tree_of(&commit)?, &self.excluded)?;
        Ok(State { tree, commit: Some(commit) })
    }

    fn note_changes(&self, judged: &str, report: &mut Report) {
        let changed = self.working_tree().and_then(|now| self.git.differences(judged, &now.tree));
        let paths = match &changed {
            Ok(changed) if changed.is_empty() => return,
            Ok(changed) => listed(changed.iter().map(|difference| difference.path.display())),
            Err(_) => "the tree".to_owned(),
        };
        report.note(format!(
            "the command changed {paths}, and the receipt is about the files as they were before; \
            have git ignore what a check writes"
        ));
    }
}

/// Fails if the receipt or its log would take the place of the key.
pub fn spare_key(receipt: &Path, key: Option<&Path>, context: &Context) -> Result<(), Untrusted> {
    let real = |path: &Path| context.path(path).canonicalize().ok();
    let key = key.and_then(real);
    if key.is_some() && [real(receipt), real(&log_path(receipt))].contains(&key) {
        bail!(BAD_USAGE, "--receipt would overwrite the key of --sign");
    }
    Ok(())
}

fn no_tree(doubt: Untrusted, help: &'static str) -> Untrusted {
    doubt.into_reason().within("the receipt has no git tree to name").help(help).into()
}

/// Removes the regular file that the path leads to. Says whether the place is now free.
pub fn remove_earlier(path: &Path) -> io::Result<bool> {
    match path.metadata() {
        Ok(old) if old.is_file() && !is_descriptor(path) => {
            std::fs::remove_file(behind_links(path)).map(|()| true)
        }
        Ok(_) => Ok(false),
        Err(_) => Ok(true),
    }
}
