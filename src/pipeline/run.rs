//! One run, read back from its folder. Every subcommand sees it through the same fold.

use super::approval;
use super::journal::Journal;
use super::record::{Entry, Record};
use super::run_folder::{Lock, RunFolder};
use super::state::State;
use super::workspace::Store;
use crate::config::{Committed, Config, FILE_NAME};
use crate::process::Context;
use crate::receipt::Signers;
use crate::report::codes::general::INTERNAL;
use crate::report::{Untrusted, bail};
use crate::tree::Git;

pub struct Run {
    pub home: RunFolder,
    /// The config of the base commit.
    pub committed: Committed,
    pub approvers: Option<Signers>,
    pub state: State,
    journal: Journal,
    /// Without it the run can only be read.
    lock: Option<Lock>,
}

impl Run {
    /// For this process alone.
    pub fn take(context: &Context, home: RunFolder) -> Result<Self, Untrusted> {
        let lock = home.lock()?;
        Self::read(context, home, Some(lock))
    }

    pub fn read(context: &Context, home: RunFolder, lock: Option<Lock>) -> Result<Self, Untrusted> {
        let (journal, entries) = Journal::read(&home.journal())?;
        let mut entries = entries.into_iter();
        let Some(Entry { at, record: Record::Begun(begun), .. }) = entries.next() else {
            bail!(journal.damage(1, "does not say how the run began"));
        };
        let (git, base) = (Store::of(context, &home).git, &begun.base.id);
        let absent = || journal.damage(1, &format!("names a commit that has no {FILE_NAME}"));
        let committed = Config::from_commit(&git, base, &begun.folder)?.ok_or_else(absent)?;
        let approvers = approvers(&git, base, &committed)?;
        let mut state = State::new(committed.config.pipeline.clone(), begun, at);
        for entry in entries {
            let line = entry.line;
            if let Record::Decided(decided) = &entry.record
                && let Some(problem) =
                    approval::fault(context, &state, approvers.as_ref(), decided)?
            {
                bail!(journal.damage(line, &problem));
            }
            state.apply(entry).map_err(|problem| journal.damage(line, problem))?;
        }
        Ok(Self { home, committed, approvers, state, journal, lock })
    }

    /// Once this returns, the record survives a kill.
    pub fn record(&mut self, record: Record) -> Result<(), Untrusted> {
        let bug = |problem| INTERNAL.because(format!("a new record of the journal {problem}"));
        self.lock.as_ref().ok_or_else(|| bug("has no lock"))?;
        let entry = self.journal.entry(record);
        self.journal.append(&entry)?;
        Ok(self.state.apply(entry).map_err(bug)?)
    }
}

/// The approvers as a commit has them. No later change to that file counts.
pub fn approvers(
    git: &Git,
    commit: &str,
    Committed { config, folder, .. }: &Committed,
) -> Result<Option<Signers>, Untrusted> {
    let Some(written) = &config.pipeline.approvers else { return Ok(None) };
    let file = written.below(folder).map(|path| git.read_text(commit, &path, Signers::SIZE_LIMIT));
    let Some(file) = file.transpose()?.flatten() else {
        let problem = format!("the base commit has no file `{written}`");
        let help = "commit it, with a line such as: ana@example.com ssh-ed25519 AAAA...";
        bail!(config.pipeline.error("approvers", &problem).help(help));
    };
    Signers::parse(&file.name, &file.text).map(Some)
}
