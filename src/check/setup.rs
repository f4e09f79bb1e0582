//! Finds the config that applies, and what has changed since the base.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::failures::Failures;
use super::hidden::hidden_files;
use super::hook_settings::{self, Agent};
use super::project::{repository, within, working_config};
use super::protected::Protection;
use super::start::Start;
use crate::change::{Baseline, Change, is_installed};
use crate::config::{Committed, Config, FILE_NAME};
use crate::process::Context;
use crate::report::codes::config::BAD_CONFIG;
use crate::report::{Allowance, Report, Untrusted};
use crate::tree::{Difference, Git, Snapshot, Untracked, relative};

pub struct Setup {
    pub config: Config,
    /// Where the checks run. It is absolute.
    pub folder: PathBuf,
    /// Only all of a project's checks together are its whole suite.
    pub has_all_checks: bool,
    pub base: Option<Base>,
    /// What the suites are to judge. `None` if no file differs from the base.
    pub change: Option<Arc<Change>>,
    /// Each check's run at the base, where the caller has it already.
    pub base_runs: BTreeMap<String, Report>,
    /// The tests that a check may not lose, where the caller knows them already.
    pub baselines: BTreeMap<String, Result<Baseline, Untrusted>>,
    /// The tests that failed since the base, which may not go either.
    pub failures: Failures,
    /// The exceptions that the change declares for its tests. Only the command line reads any.
    pub declared: Vec<Allowance>,
}

/// The files that a change is judged against.
pub struct Base {
    pub snapshot: Snapshot,
    /// What messages call it.
    pub name: String,
    pub has_config: bool,
    pub differences: Vec<Difference>,
    /// The protected paths that differ, as reports name them, and what happened to each.
    pub protected: BTreeMap<String, &'static str>,
}

impl Base {
    /// The differences, but for packages and caches, which merely running the tests leaves behind.
    pub fn edits(&self) -> impl Iterator<Item = &Difference> {
        self.differences.iter().filter(|it| !is_installed(&it.path.to_string_lossy()))
    }
}

impl Setup {
    /// With no change to judge.
    pub fn of(config: Config, folder: PathBuf) -> Self {
        let (base, change, base_runs, baselines, failures, declared) = Default::default();
        let has_all_checks = true;
        Self {
            config,
            folder,
            has_all_checks,
            base,
            change,
            base_runs,
            baselines,
            failures,
            declared,
        }
    }

    /// With a `base`, the change is all since HEAD left that.
    pub fn load(context: &Context, base: Option<&str>) -> Result<Self, Untrusted> {
        let Some(base) = base else {
            let (config, folder) = working_config(context)?;
            return Ok(Self::of(config, folder));
        };
        let git = repository(context)?;
        Self::since(context, &git, &Start::at(&git.merge_base(base)?), None)
    }

    /// `caller` is the host that called the hook, if one did.
    pub fn since(
        context: &Context,
        git: &Git,
        start: &Start,
        caller: Option<Agent>,
    ) -> Result<Self, Untrusted> {
        let (git, commit) = (&start.snapshot.reader(git), &start.snapshot.commit);
        let (config, folder, sources) = config_at(context, git, start)?;
        let mut tree = git.working_tree(Untracked::Included)?;
        if let Some(on_disk) = &start.on_disk {
            tree.add(&hidden_files(git, commit, &on_disk.ignore_rules)?)?;
        }
        let differences = tree.changes_since(commit)?;

        let on_disk = start.on_disk.as_ref().filter(|it| it.folder == folder);
        let protection = Protection {
            git,
            base: commit,
            folder: &folder,
            patterns: &config.protect,
            sources: &sources,
            before: on_disk.map(|it| &it.ignored),
        };
        let settings = on_disk.map(|it| &it.hook_settings);
        let mut changes = hook_settings::changes(git, commit, &folder, caller, settings)?;
        changes.extend(protection.changes(&differences)?);
        let named = |(path, what): (PathBuf, _)| (relative(&folder, &git.top().join(path)), what);
        let protected = changes.into_iter().map(named).collect();

        let name = start.name().to_owned();
        let change = Change::of(&context.in_dir(&folder), tree, &differences, commit, &name)?;
        let (snapshot, has_config) = (start.snapshot.clone(), !sources.is_empty());
        let base = Some(Base { snapshot, name, has_config, differences, protected });
        Ok(Self { base, change: change.map(Arc::new), ..Self::of(config, folder) })
    }
}

/// The base's config, its folder, and the files that must stay as they are for it to hold. A base
/// with none gives the working one, and no files.
fn config_at(
    context: &Context,
    git: &Git,
    start: &Start,
) -> Result<(Config, PathBuf, Vec<PathBuf>), Untrusted> {
    // A nearer config is not used, but a plain `check` would use it.
    let nearest = Config::nearest(context).map(|it| within(git, &it.join(FILE_NAME)).to_owned());
    let on_disk = start.on_disk.as_ref().filter(|it| context.dir.starts_with(&it.folder));
    let found = match on_disk.and_then(|it| Some((it.config.clone()?, within(git, &it.folder)))) {
        Some((text, folder)) => Config::parse(FILE_NAME, text).map(|config| {
            Some(Committed { config, folder: folder.to_owned(), source: folder.join(FILE_NAME) })
        }),
        None => Config::from_commit(git, &start.snapshot.commit, within(git, &context.dir)),
    };
    let working =
        |sources| working_config(context).map(|(config, folder)| (config, folder, sources));
    match found {
        Ok(Some(Committed { config, folder, source })) => {
            let sources = [folder.join(FILE_NAME), source].into_iter().chain(nearest).collect();
            Ok((config, git.top().join(folder).components().collect(), sources))
        }
        Ok(None) => working(Vec::new()),
        // It may be the agent's task to mend it. No commit can bring a conversation a new base.
        Err(doubt) if doubt.reason().is(&BAD_CONFIG) && on_disk.is_some() => {
            working(nearest.into_iter().collect())
        }
        Err(doubt) => Err(doubt),
    }
}
