//! The variables that load the probes, and the folder that their records go to.
//!
//! `TRUEGREEN_PROBE` names that folder. `TRUEGREEN_PROBE_NAME` holds the text that was put in front
//! of the variable `NAME`, so that a probe can take it out again before any test runs. The text
//! ends in a separator if the variable was set.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, Permissions};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use tempfile::{Builder, TempDir};

use super::session::Session;
use super::{Probed, install, record};
use crate::command::CommandLine;
use crate::input::{MIB, read_text};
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

const LOADERS: &[Loader] = &[
    Loader { variable: "PYTHONPATH", separator: ":", around_folder: ("", "") },
    Loader {
        variable: "NODE_OPTIONS",
        separator: " ",
        around_folder: ("--require ", "/preload.cjs"),
    },
    Loader { variable: "RUBYOPT", separator: " ", around_folder: ("-r", "/preload.rb") },
];

/// The probes of one command.
pub struct Probes {
    /// The surroundings to run the command in.
    pub context: Context,
    only: Option<&'static Runner>,
    records: Records,
}

impl Probes {
    /// Prepares every probe, or that of `only`. `None` if none can be of use.
    pub fn attach(context: &Context, only: Option<&'static Runner>) -> io::Result<Option<Self>> {
        let is_wanted = |loader: &&Loader| {
            only.is_none_or(|only| {
                Probed::named(only.name).is_some_and(|p| p.variable == loader.variable)
            })
        };
        if !LOADERS.iter().any(|loader| is_wanted(&loader)) {
            return Ok(None);
        }
        let (files, records) = (install::install()?, Records::make(context)?);
        let mut context = context.clone();
        // Those of a truegreen around this one.
        LOADERS.iter().for_each(|loader| loader.remove(&mut context));
        LOADERS.iter().filter(is_wanted).for_each(|loader| loader.add(&files, &mut context));
        context.set_var(RECORDS, &records.folder);
        if !context.launcher.is_empty() && !can_reach(&context, &files) {
            return Err(io::Error::other("the sandbox hides their folders"));
        }
        Ok(Some(Self { context, only, records }))
    }

    /// What the probes wrote, oldest first. `pipes` are the inodes of the command's own output.
    pub fn collect(self, pipes: &[u64]) -> Vec<Session> {
        let entries = fs::read_dir(&self.records.folder).into_iter().flatten().flatten();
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

/// Whether the command hands the variables to a Node.js or a Ruby that cannot read the probes, and
/// so would not start: one with Node's permissions on, or one in a container.
pub fn would_break(command: &CommandLine, context: &Context) -> bool {
    const COMPOSE_FILES: [&str; 4] =
        ["compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"];
    let words = || command.commands.iter().flat_map(|it| &it.words).map(String::as_str);
    let mut flags = words().chain(context.var("NODE_OPTIONS")).flat_map(|it| it.split([' ', '=']));
    let names_variable = |text: &str| text.contains("NODE_OPTIONS") || text.contains("RUBYOPT");
    let mut compose =
        COMPOSE_FILES.iter().filter_map(|it| read_text(context, it.as_ref(), MIB).ok());
    flags.any(|it| matches!(it, "--permission" | "--experimental-permission"))
        || (["docker", "podman", "docker-compose"].iter().any(|it| command.starts(it))
            && (words().any(names_variable) || compose.any(|it| names_variable(&it))))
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

/// The folder of one run's records. It lies under a secret name in one that only its owner can
/// list, so a process that was told of it can go on writing after it has changed its user.
struct Records {
    folder: PathBuf,
    _cover: TempDir,
}

impl Records {
    fn make(context: &Context) -> io::Result<Self> {
        let passable = || Permissions::from_mode(0o711);
        let make = |place: &Path| {
            Builder::new().prefix(".truegreen-").permissions(passable()).tempdir_in(place)
        };
        // A confined command can write only in its own temporary folder.
        let own = context.var("TMPDIR").and_then(|folder| make(&context.path(folder)).ok());
        let cover = own.map_or_else(|| make(Path::new("/tmp")), Ok)?;
        // The system's randomness seeds this hasher.
        let folder = cover.path().join(format!("{:016x}", RandomState::new().hash_one(())));
        DirBuilder::new().mode(0o711).create(&folder)?;
        Ok(Self { folder, _cover: cover })
    }
}

fn can_reach(context: &Context, files: &Path) -> bool {
    let script = format!(r#"test -d "$0" && test -w "${RECORDS}""#);
    let words = ["/bin/sh", "-c", &script].map(OsStr::new);
    let command = context.command(words.into_iter().chain([files.as_os_str()]));
    command.input(Input::Empty).quiet().run(&mut (), &mut ()).ending == Ending::Exited(0)
}
