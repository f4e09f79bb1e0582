//! The files that a tool could look at, by folder.

use std::collections::{BTreeMap, HashSet};

use super::defects::defect;
use crate::command::Tool;
use crate::command::programs::{is_shell, shebang};
use crate::prove::planting::Planter;
use crate::prove::shim::Call;
use crate::syntax::name::is_in;

pub struct Source {
    pub path: String,
    /// `sh` for a script that has none.
    pub ending: String,
    pub defect: &'static str,
}

/// Each folder's files, first those that the tool is likeliest to look at.
pub fn by_folder(
    planter: &Planter<'_>,
    tool: &Tool,
    calls: &[&Call],
) -> BTreeMap<String, Vec<Source>> {
    let scratch = planter.lab.scratch();
    let given: HashSet<_> = calls.iter().flat_map(|call| call.paths(scratch.project())).collect();
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for path in planter.files() {
        let (folder, name) = path.rsplit_once('/').unwrap_or((".", &path));
        let is_script = || {
            let text = planter.text(&path).unwrap_or_default();
            shebang(&text).is_some_and(|(program, _)| is_shell(&program))
        };
        let ending = match name.rsplit_once('.') {
            Some((_, ending)) => ending,
            None if is_in(tool.endings, "sh") && is_script() => "sh",
            None => continue,
        };
        // A tool reads its settings whether or not it checks them.
        let is_setting = name.starts_with('.')
            || name.contains("config.")
            || name.ends_with(".d.ts")
            || name.starts_with("package");
        if let Some(defect) =
            defect(tool.kind, ending).filter(|_| is_in(tool.endings, ending) && !is_setting)
        {
            let source = Source { ending: ending.to_owned(), path: path.clone(), defect };
            folders.entry(folder.to_owned()).or_default().push(source);
        }
    }
    for sources in folders.values_mut() {
        sources.sort_by_cached_key(|source| {
            let path = planter.in_copy(&source.path);
            let is_read = planter.proof.greens[0].traces.read.contains(&path);
            let is_plain = !source.path.ends_with("__init__.py");
            let rank = tool.endings.split(' ').position(|it| it == source.ending);
            (!given.contains(&path), !is_read, !scratch.tracks(&path), !is_plain, rank)
        });
    }
    folders
}
