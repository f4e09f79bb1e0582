//! Finds the config that applies, and what has changed since the base.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::protected::Protection;
use crate::change::{Baseline, Change};
use crate::config::{Committed, Config, FILE_NAME};
use crate::process::Context;
use crate::report::codes::config::NO_CONFIG;
use crate::report::{Report, Untrusted};
use crate::tree::{Git, Untracked, abbreviated, relative};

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
}

/// The commit that a change is judged against.
pub struct Base {
    pub commit: String,
    pub has_config: bool,
    /// The protected paths that differ, as reports name them, and what happened to each.
    pub protected: Vec<(String, &'static str)>,
}

impl Setup {
    /// With no change to judge.
    pub fn of(config: Config, folder: PathBuf) -> Self {
        let (base_runs, baselines) = Default::default();
        Self {
            config,
            folder,
            has_all_checks: true,
            base: None,
            change: None,
            base_runs,
            baselines,
        }
    }

    pub fn load(context: &Context, base: Option<&str>) -> Result<Self, Untrusted> {
        let Some(base) = base else {
            let (config, folder) = working_config(context)?;
            return Ok(Self::of(config, folder));
        };
        let git = Self::repository(context)?;
        let commit = git.merge_base(base)?;
        let committed = Config::from_commit(&git, &commit, within(&git, &context.dir))?;
        let has_config = committed.is_some();
        let (config, folder, sources) = match committed {
            Some(Committed { config, folder, source }) => {
                // A nearer config is not used, but a plain `check` would use it.
                let nearest = Config::nearest(context).map(|folder| folder.join(FILE_NAME));
                let nearest = nearest.map(|path| within(&git, &path).to_owned());
                let sources = [folder.join(FILE_NAME), source].into_iter().chain(nearest);
                (config, git.top().join(folder), sources.collect())
            }
            None => {
                let (config, folder) = working_config(context)?;
                (config, folder, Vec::new())
            }
        };

        let tree = git.working_tree(Untracked::Included)?;
        let differences = tree.changes_since(&commit)?;
        let protection = Protection {
            git: &git,
            base: &commit,
            folder: &folder,
            patterns: &config.protect,
            sources: &sources,
        };
        let changes = protection.changes(&differences)?;
        let named = |(path, what): (PathBuf, _)| (relative(&folder, &git.top().join(path)), what);
        let protected = changes.into_iter().map(named).collect();
        let change = Change::of(
            &context.in_dir(&folder),
            tree,
            &differences,
            &commit,
            abbreviated(&commit),
        )?;
        let base = Some(Base { commit, has_config, protected });
        Ok(Self { base, change: change.map(Arc::new), ..Self::of(config, folder) })
    }

    /// The repository of the project. From a submodule with no config, that is the outer one.
    pub fn repository(context: &Context) -> Result<Git, Untrusted> {
        let inner = Git::open(context)?;
        let Some(outside) = Config::nearest(context).filter(|f| !f.starts_with(inner.top())) else {
            return Ok(inner);
        };
        if Self::is_committed(&inner, context, "HEAD")? {
            return Ok(inner);
        }
        Ok(Git::open(&context.in_dir(outside)).unwrap_or(inner))
    }

    /// Whether a commit has a config at or above the working directory.
    pub fn is_committed(git: &Git, context: &Context, name: &str) -> Result<bool, Untrusted> {
        let Some(commit) = git.find_commit(name)? else { return Ok(false) };
        let paths = within(git, &context.dir).ancestors().map(|folder| folder.join(FILE_NAME));
        let words = ["--literal-pathspecs", "ls-tree", &commit, "--"].map(PathBuf::from);
        Ok(!git.bytes(words.into_iter().chain(paths))?.is_empty())
    }
}

fn working_config(context: &Context) -> Result<(Config, PathBuf), Untrusted> {
    let absent = || NO_CONFIG.because(format!("there is no {FILE_NAME} here or in a folder above"));
    let folder = Config::nearest(context).ok_or_else(absent)?;
    Ok((Config::from_folder(context, folder)?, folder.to_owned()))
}

/// A path from the top of the repository. One outside it gives the top.
fn within<'a>(git: &Git, path: &'a Path) -> &'a Path {
    path.strip_prefix(git.top()).unwrap_or(Path::new(""))
}
