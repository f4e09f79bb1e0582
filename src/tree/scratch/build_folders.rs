//! Build folders outside the project. cargo goes by modification times, so what it built there
//! from the copy would later pass for a build of the user's own, older files.

use std::path::{Path, PathBuf};

use crate::process::Context;

/// Each such folder, with the variable that moves it.
pub fn shared_with_cargo(
    context: &Context,
    project: &Path,
) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let settings = [
        (&["CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"][..], "target-dir"),
        (&["CARGO_BUILD_BUILD_DIR"], "build-dir"),
    ];
    settings.into_iter().filter_map(move |(variables, key)| {
        let from_variable = variables.iter().find_map(|name| context.var(name));
        let folder =
            from_variable.map(|path| context.path(path)).or_else(|| configured(context, key))?;
        let folder = folder.canonicalize().unwrap_or(folder);
        let leaves = folder.components().any(|part| part == std::path::Component::ParentDir);
        let is_template = folder.to_string_lossy().contains('{');
        (leaves || is_template || !folder.starts_with(project)).then_some((variables[0], folder))
    })
}

pub fn cargo_home(context: &Context) -> Option<PathBuf> {
    let home = context.var("CARGO_HOME").map(PathBuf::from);
    home.or_else(|| Some(Path::new(context.var("HOME")?).join(".cargo")))
}

fn configured(context: &Context, key: &str) -> Option<PathBuf> {
    let home = cargo_home(context);
    let mut folders = context.dir.ancestors().map(|folder| folder.join(".cargo")).chain(home);
    folders.find_map(|folder| {
        let read = |name| std::fs::read_to_string(folder.join(name)).ok();
        let config: toml::Table = read("config").or_else(|| read("config.toml"))?.parse().ok()?;
        Some(folder.parent()?.join(config.get("build")?.get(key)?.as_str()?))
    })
}
