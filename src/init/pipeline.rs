//! The starter steps, with what this machine and this checkout show that they will need.

use crate::config::AGENTS;
use crate::process::Context;
use crate::tree::Git;

const STARTER: &str = include_str!("pipeline.toml");

/// They name the first agent on PATH, and carry the project's installed packages.
pub fn starter(context: &Context) -> String {
    let agent = AGENTS.iter().find(|agent| context.which(agent.name).is_some());
    let agent = agent.unwrap_or(&AGENTS[0]).name;
    // Go cannot build without its cache.
    let go_cache = context.var("GOCACHE").unwrap_or("~/.cache/go-build");
    let writable = Vec::from_iter(context.path("go.mod").exists().then_some(go_cache));
    STARTER
        .replace("agent = \"claude\"", &format!("agent = \"{agent}\""))
        .replace("writable = []", &format!("writable = {}", toml::Value::from(writable)))
        .replace("carry = []", &format!("carry = {}", toml::Value::from(packages(context))))
}

/// Outside a repository there are none. A run says what else it needs.
fn packages(context: &Context) -> Vec<String> {
    let Ok(git) = Git::open(context) else { return Vec::new() };
    let ignored = git.ignored().unwrap_or_default().into_iter().map(|path| git.top().join(path));
    let packages = ignored.filter(|path| {
        path.starts_with(&context.dir)
            && (path.ends_with("node_modules") || path.join("pyvenv.cfg").exists())
    });
    packages.map(|path| context.display(path)).collect()
}
