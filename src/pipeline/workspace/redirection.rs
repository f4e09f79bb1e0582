//! Makes whatever leads a check to the user's checkout lead it to its copy: an editable install, a
//! linked package, a folder on PATH.
//!
//! The sandbox shows the copy at the checkout's path. Without it, only variables can be changed.
//! Agents are not redirected, or the work could replace a reviewer that lies in the checkout.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::{Git, resolved};

#[derive(Default)]
pub struct Redirection {
    /// `None` if it holds HOME, without which no tool would work.
    checkout: Option<PathBuf>,
    /// The entries of each variable that names something in the checkout, and those places from its top.
    variables: BTreeMap<String, Vec<(PathBuf, Option<PathBuf>)>>,
    /// What a variable or the config names and git does not track, such as an active virtualenv.
    tools: Vec<PathBuf>,
}

impl Redirection {
    pub fn of(context: &Context, user: &Git, config: &str) -> Result<Self, Untrusted> {
        let top = user.top();
        if context.var("HOME").is_some_and(|home| resolved(home.as_ref()).starts_with(top)) {
            return Ok(Self::default());
        }
        // The first way in, since a link inside may lead out again.
        let inner = |path: &Path| {
            let way_in = path.ancestors().filter(|it| it.is_absolute() && resolved(it) == top);
            Some(path.strip_prefix(way_in.last()?).ok()?.to_owned())
        };
        let mut variables = BTreeMap::new();
        let holds_paths = |(name, value): &(&str, &str)| {
            !["PWD", "OLDPWD", "_"].contains(name) && !value.contains("://")
        };
        for (name, value) in context.variables().filter(holds_paths) {
            let entries = std::env::split_paths(value).map(|path| (path.clone(), inner(&path)));
            let entries: Vec<_> = entries.collect();
            if entries.iter().any(|(_, inner)| inner.is_some()) {
                variables.insert(name.to_owned(), entries);
            }
        }
        let is_in_config = |path: &Path| config.contains(&*path.to_string_lossy());
        let mut tools = Vec::new();
        if !variables.is_empty() || is_in_config(top) {
            let named = || variables.values().flatten().filter_map(|(_, inner)| inner.as_ref());
            let untracked = user.path_list(["ls-files", "-z", "--others", "--directory"])?;
            tools.extend(untracked.iter().map(|path| path.components().collect::<PathBuf>()));
            tools.retain(|it| {
                named().any(|path| path.starts_with(it)) || is_in_config(&top.join(it))
            });
        }
        Ok(Self { checkout: Some(top.to_owned()), variables, tools })
    }

    /// For bubblewrap. The user's `.git` stays, since git's filters have their keys there.
    pub fn mounts(&self, copy: &Path) -> Vec<OsString> {
        let Some(checkout) = &self.checkout else { return Vec::new() };
        let mut words = vec!["--bind".into(), copy.into(), checkout.into()];
        let repository = Some(Path::new(".git")).filter(|it| checkout.join(it).is_dir());
        // bubblewrap makes the place of a mount, and must follow no link of the work to it.
        let is_vacant =
            |place: PathBuf| place.symlink_metadata().is_err() && resolved(&place) == place;
        let tools = self.tools.iter().filter(|path| is_vacant(copy.join(path)));
        for path in tools.map(PathBuf::as_path).chain(repository).map(|it| checkout.join(it)) {
            words.extend(["--ro-bind-try".into(), (&path).into(), path.into()]);
        }
        words.extend(["--remount-ro".into(), checkout.into()]);
        // Not in the context, where the git that runs outside the sandbox would be looked up.
        if let Some(path) = self.moved("PATH", copy) {
            words.extend(["--setenv".into(), "PATH".into(), path]);
        }
        words
    }

    /// For a check with no sandbox.
    pub fn move_variables(&self, context: &mut Context, copy: &Path) {
        for name in self.variables.keys() {
            self.moved(name, copy).into_iter().for_each(|value| context.set_var(name, value));
        }
    }

    /// In a search path, what the copy builds comes before what the checkout has built.
    fn moved(&self, name: &str, copy: &Path) -> Option<OsString> {
        let mut entries = Vec::new();
        for (entry, inner) in self.variables.get(name)? {
            let is_tool = |inner: &PathBuf| self.tools.iter().any(|tool| inner.starts_with(tool));
            let moved = inner.as_ref().filter(|inner| name.ends_with("PATH") || !is_tool(inner));
            entries.extend(moved.map(|inner| copy.join(inner).components().collect::<PathBuf>()));
            entries.extend(inner.as_ref().is_none_or(is_tool).then(|| entry.clone()));
        }
        std::env::join_paths(entries).ok()
    }
}
