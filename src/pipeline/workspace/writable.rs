//! What the sandbox may write to, besides a command's copy.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::config::{Agent, Pipeline};
use crate::pipeline::run_folder::state_folder;
use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::{Git, resolved};

/// Each path is absolute, and behind its links.
pub struct Writable {
    pub for_all: Vec<PathBuf>,
    /// No test may edit the settings of the agent that reviews it.
    by_agent: HashMap<&'static str, Vec<PathBuf>>,
}

impl Writable {
    /// `folder` holds the config.
    pub fn find(
        context: &Context,
        pipeline: &Pipeline,
        user: &Git,
        folder: &Path,
    ) -> Result<Self, Untrusted> {
        let agents =
            || pipeline.steps.iter().flat_map(|it| it.agents()).filter(|_| pipeline.sandbox);
        let mut guarded = vec![
            (state_folder(context)?, "the state of every run"),
            (resolved(user.top()), "your repository"),
        ];
        if !pipeline.writable.is_empty() || agents().next().is_some() {
            let common = user.path(["rev-parse", "--git-common-dir"])?;
            guarded.push((resolved(&common), "your repository"));
        }
        let refuse = |problem: String| {
            let help = "name a tool's own folder outside the project, such as \"~/.cache/pip\"";
            Untrusted::from(pipeline.error("writable", &problem).help(help))
        };
        let find = |written: &String| {
            let path = match Path::new(written).strip_prefix("~") {
                Ok(rest) => {
                    let unset = || refuse(format!("`{written}` starts at HOME, which is not set"));
                    Path::new(context.var("HOME").ok_or_else(unset)?).join(rest)
                }
                Err(_) => user.top().join(folder).join(written),
            };
            let path = resolved(&path);
            if path.components().any(|part| part == std::path::Component::ParentDir) {
                return Err(refuse(format!(
                    "`{written}` has `..` after a folder that does not exist"
                )));
            }
            match guarded.iter().find(|(kept, _)| kept.starts_with(&path) || path.starts_with(kept))
            {
                Some((_, what)) => {
                    Err(refuse(format!("`{written}` would let agents write to {what}")))
                }
                None => Ok(path),
            }
        };
        let mut by_agent = HashMap::new();
        for agent in agents() {
            let folders = agent.folders.iter().map(|folder| match context.var(folder.variable) {
                Some(moved) => find(&format!("{moved}/{}", folder.name)),
                None => find(&folder.default.to_owned()),
            });
            by_agent.insert(agent.name, folders.collect::<Result<_, _>>()?);
        }
        let for_all = pipeline.writable.iter().map(find).collect::<Result<_, _>>()?;
        Ok(Self { for_all, by_agent })
    }

    pub fn of(&self, agent: &Agent) -> &[PathBuf] {
        self.by_agent.get(agent.name).map_or(&[], Vec::as_slice)
    }
}
