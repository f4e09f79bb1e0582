//! The variables that load the probes, and the folder that their records go to.
//!
//! `TRUEGREEN_PROBE` names that folder. `TRUEGREEN_PROBE_NAME` holds the text that was put in front
//! of the variable `NAME`, so that a probe can take it out again before any test runs. The text
//! ends in a separator if the variable was set.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use super::session::Session;
use super::{PROBED, install, record};
use crate::process::{Context, Ending, Input};
use crate::report::Tally;
use crate::results::reader::Runner;

const RECORDS: &str = "TRUEGREEN_PROBE";

struct Loader {
    variable: &'static str,
    separator: &'static str,
    /// What comes before and after the path of the probes' folder.
    around_folder: (&'static str, &'static str),
}

const LOADERS: &[Loader] =
    &[Loader { variable: "PYTHONPATH", separator: ":", around_folder: ("", "") }];

/// The probes of one command.
pub struct Probes {
    /// The surroundings to run the command in.
    pub context: Context,
    only: Option<&'static Runner>,
    records: TempDir,
}

impl Probes {
    /// Prepares every probe, or that of `only`. `None` if none can be of use.
    pub fn attach(context: &Context, only: Option<&'static Runner>) -> io::Result<Option<Self>> {
        let is_wanted = |loader: &&Loader| {
            only.is_none_or(|runner| PROBED.contains(&(runner.name, loader.variable)))
        };
        if !LOADERS.iter().any(|loader| is_wanted(&loader)) {
            return Ok(None);
        }
        let (files, records) = (install::install()?, make_records_folder(context)?);
        if !context.launcher.is_empty() && !can_reach(context, &files, records.path()) {
            return Err(io::Error::other("the sandbox hides their folders"));
        }
        let mut context = context.clone();
        // Those of a truegreen around this one.
        LOADERS.iter().for_each(|loader| loader.remove(&mut context));
        LOADERS.iter().filter(is_wanted).for_each(|loader| loader.add(&files, &mut context));
        context.set_var(RECORDS, records.path());
        Ok(Some(Self { context, only, records }))
    }

    /// What the probes wrote, oldest first. `pipes` are the inodes of the command's own output.
    pub fn collect(self, pipes: &[u64]) -> Vec<Session> {
        let entries = fs::read_dir(self.records.path()).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        // Each name starts with the time.
        files.sort_unstable();
        let (mut sessions, mut room) = (Vec::new(), Tally::default());
        for file in files {
            let session = record::read(&file, &self.context, pipes, room.continuation());
            let is_wanted = |s: &Session| self.only.is_none_or(|only| only.name == s.runner.name);
            if let Some(session) = session.filter(is_wanted) {
                room = session.test_run.tally.continuation();
                sessions.push(session);
            }
        }
        sessions
    }
}

impl Loader {
    fn add(&self, files: &Path, context: &mut Context) {
        let (before, after) = self.around_folder;
        let mut added = OsString::from(format!("{before}{}{after}", files.display()));
        let own = context.env.get(OsStr::new(self.variable)).cloned();
        added.extend(own.as_ref().map(|_| OsStr::new(self.separator)));
        context.set_var(self.marker(), &added);
        added.extend(own);
        context.set_var(self.variable, added);
    }

    fn remove(&self, context: &mut Context) {
        let added = context.env.remove(OsStr::new(&self.marker()));
        let Some(added) = added.as_deref().and_then(OsStr::to_str) else { return };
        match context.var(self.variable).map(|value| value.replacen(added, "", 1)) {
            Some(rest) if rest.is_empty() && !added.ends_with(self.separator) => {
                context.env.remove(OsStr::new(self.variable));
            }
            Some(rest) => context.set_var(self.variable, rest),
            None => {}
        }
    }

    fn marker(&self) -> String {
        format!("{RECORDS}_{}", self.variable)
    }
}

/// A confined command can write only in its own temporary folder, so that one is tried first.
fn make_records_folder(context: &Context) -> io::Result<TempDir> {
    let make = |place: &Path| {
        let private = Permissions::from_mode(0o700);
        tempfile::Builder::new().prefix(".truegreen-").permissions(private).tempdir_in(place)
    };
    let own = context.var("TMPDIR").and_then(|folder| make(&context.path(folder)).ok());
    own.map_or_else(|| make(Path::new("/tmp")), Ok)
}

fn can_reach(context: &Context, files: &Path, records: &Path) -> bool {
    let test = ["/bin/sh", "-c", r#"test -d "$0" && test -w "$1""#].map(OsStr::new);
    let command = context.command(test.into_iter().chain([files, records].map(Path::as_os_str)));
    command.input(Input::Empty).quiet().run(&mut (), &mut ()).ending == Ending::Exited(0)
}
