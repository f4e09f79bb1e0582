//! `gate files`: the file system, and not the worker, says whether there is new work.

mod earlier;
mod project;
mod since;
mod snapshot;

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use super::action::Action;
use super::flags::{Time, shell_command};
use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::receipt::Scope;
use crate::report::codes::gates::{NO_CLAIMS, NO_WORK};
use crate::report::codes::general::BAD_USAGE;
use crate::report::words::listed;
use crate::report::{Item, Ledger, Status, Untrusted, Weight, bail};
use earlier::{Change, Earlier};
use project::Project;
use since::Since;
use snapshot::Snapshot;

const CLAIMS_LIMIT: u64 = 8 * MIB;

/// Check that files were really written or changed
///
/// Each path must be a file inside the project that is not blank, and whose content changed. With
/// no path and no --claims, any such file that git does not ignore will do.
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(group = ArgGroup::new("source").args(["since", "command"]).required(true))]
#[command(
    override_usage = "truegreen gate files [OPTIONS] [PATH]... (--since <REF> | -- <CMD>...)"
)]
#[command(after_help = "Examples:
  truegreen gate files SPEC.md -- ./agent 'write the spec'
  truegreen gate files --claims written.txt -- ./worker
  truegreen gate files CHANGELOG.md --since origin/main")]
pub struct Files {
    /// The files that must hold new work
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,

    /// A file that lists more of them, one a line. It is read after the command
    #[arg(long, value_name = "FILE")]
    pub claims: Option<PathBuf>,

    /// Run no command: compare the files with this commit or tree
    #[arg(long, value_name = "REF")]
    pub since: Option<String>,

    /// Stop the command after this long, such as 90s or 10m [default: 30m]
    #[arg(long, value_name = "TIME")]
    pub timeout: Option<Time>,

    /// The command that should do the work
    #[arg(last = true, value_name = "CMD")]
    #[serde(deserialize_with = "shell_command")]
    #[schemars(with = "Option<String>")]
    pub command: Vec<OsString>,
}

impl Gate for Files {
    fn scope(&self) -> Scope<'_> {
        Scope::Made(self.since.as_deref())
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let project = Project::around(context)?;
        let is_open = self.paths.is_empty() && self.claims.is_none();
        let earlier: Box<dyn Earlier> =
            match (&self.since, Action::new(&self.command, self.timeout)) {
                (Some(since), None) => Box::new(Since::new(project.git()?, since)?),
                (None, Some(action)) => {
                    let snapshot = match &self.claims {
                        Some(_) => Snapshot::of_everything(&project, &self.paths)?,
                        None if is_open => Snapshot::of(&project, &project.unignored()?)?,
                        None => Snapshot::of(&project, &self.paths)?,
                    };
                    action.perform(context, ledger)?;
                    Box::new(snapshot)
                }
                _ => return Err(BAD_USAGE.because("give either `since` or a command").into()),
            };
        if is_open {
            return any_work(&project, &*earlier, ledger);
        }
        let mut paths = self.paths.clone();
        paths.extend(ledger.ok_or_record(self.claimed(context)).unwrap_or_default());
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(context.path(path)));
        let list = self.claims.as_ref().and_then(|list| context.path(list).canonicalize().ok());
        let is_the_list = |path: &mut PathBuf| {
            list.is_some()
                && context.path(&path).canonicalize().ok() == list
                && !self.paths.contains(path)
        };
        for path in paths.extract_if(.., is_the_list) {
            let item = Item::new(context.display(path), Status::Skipped);
            ledger.record(item.detail("the list of claims is not itself work"));
        }
        let items = examine(&project, &*earlier, &paths, ledger)?;
        let lacking = ledger.record_each(items);
        if !lacking.is_empty() {
            ledger.raise(NO_WORK.because(format!("there is no new work in {}", listed(lacking))));
        }
        Ok(())
    }
}

impl Files {
    fn claimed(&self, context: &Context) -> Result<Vec<PathBuf>, Untrusted> {
        let Some(list) = &self.claims else { return Ok(Vec::new()) };
        let text = read_text(context, list, CLAIMS_LIMIT)?;
        let lines = text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let paths: Vec<_> = lines.map(PathBuf::from).collect();
        if paths.is_empty() {
            bail!(NO_CLAIMS, "{} lists no path", context.display(list));
        }
        Ok(paths)
    }
}

/// An item per path.
fn examine(
    project: &Project,
    earlier: &dyn Earlier,
    paths: &[PathBuf],
    ledger: &mut Ledger,
) -> Result<Vec<Item>, Untrusted> {
    let found: Vec<_> = paths.iter().map(|path| project.find(path)).collect();
    let files: Vec<_> = found.iter().flatten().map(PathBuf::as_path).collect();
    let mut changes = earlier.compare(&files)?.into_iter();
    let mut items = Vec::new();
    for (path, found) in paths.iter().zip(&found) {
        project.context.proceed()?;
        let name = project.name(path);
        let item = |status, detail: &str| Item::new(&name, status).detail(detail).path(&name);
        let change = found.as_ref().map(|file| (project.is_blank(file), changes.next()));
        items.push(match change {
            Err((status, why)) => item(*status, why),
            Ok((Err(doubt), _)) => item(Status::Unreadable, &doubt.reason().message),
            Ok((Ok(true), _)) => item(Status::Failed, "it is blank").excusable(),
            Ok((_, Some(Change::Moved))) if project.context.path(path).is_symlink() => {
                item(Status::Stale, "it is a link to a file that is as it was")
            }
            Ok((_, Some(Change::New | Change::Moved))) => item(Status::Passed, "new"),
            Ok((_, Some(Change::PresumedNew))) => {
                let message = format!("git ignores {name}, so only its time shows that it is new");
                ledger.weak_evidence(message, "wrap the command that writes it: -- CMD");
                item(Status::Passed, "not in that commit")
            }
            Ok((_, Some(Change::Older))) => {
                item(Status::Stale, "git does not track it, and it is older than that commit")
            }
            Ok((_, Some(Change::Edited))) => item(Status::Passed, "changed"),
            Ok((_, Some(Change::Unknown(why)))) => item(Status::Unknown, &why),
            Ok((_, Some(Change::None) | None)) => item(Status::Stale, "its content is as it was"),
        });
    }
    Ok(items)
}

/// With no path, one good file is enough, and the others are no fault.
fn any_work(
    project: &Project,
    earlier: &dyn Earlier,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let mut candidates = earlier.candidates()?;
    // A link's content is that of another file, which git may ignore.
    candidates.retain(|path| !path.is_symlink());
    let mut items = examine(project, earlier, &candidates, ledger)?;
    let has_work = items.iter().any(|item| item.status == Status::Passed);
    let wanted = if has_work { Weight::Evidence } else { Weight::Doubt };
    items.retain(|item| item.status.weight() == wanted);
    if items.is_empty() {
        let message = "no file has new content, apart from any that are blank or that git ignores";
        let help = "have the work done; to count a file that git ignores, name its path";
        ledger.raise(NO_WORK.because(message).help(help));
    }
    items.into_iter().for_each(|item| ledger.record(item));
    Ok(())
}
