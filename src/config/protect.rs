//! `protect`: the paths that decide what the checks do, so that a change may not touch them.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};
use serde::Deserialize;

/// A path or a glob, from the folder of the config. A folder stands for all that is in it.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct Protected {
    /// How many times it starts with `../`.
    levels_up: usize,
    rest: String,
    glob: GlobMatcher,
}

impl TryFrom<String> for Protected {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().is_empty() || text.starts_with('!') {
            return Err("write a path or a glob; for an exception use --allow".to_owned());
        }
        let names = text.trim().split('/').filter(|name| !["", "."].contains(name));
        let levels_up = names.clone().take_while(|name| *name == "..").count();
        let rest = names.skip(levels_up).collect::<Vec<_>>().join("/");
        if rest.split('/').any(|name| name == "..") {
            return Err("`..` may stand only at the start".to_owned());
        }
        let glob = GlobBuilder::new(&rest).literal_separator(true).build();
        let glob = glob.map_err(|error| error.kind().to_string())?.compile_matcher();
        Ok(Self { levels_up, rest, glob })
    }
}

impl Protected {
    /// `folder` holds the config. Both paths start at the same place.
    pub fn covers(&self, folder: &Path, path: &Path) -> bool {
        let start = folder.ancestors().nth(self.levels_up);
        start.and_then(|start| path.strip_prefix(start).ok()).is_some_and(|path| {
            // As typed, too: `app/[id]/page.tsx` is a path, not a character class.
            path.starts_with(&self.rest)
                || path.ancestors().any(|part| part != Path::new("") && self.glob.is_match(part))
        })
    }

    /// Whether it covers a file by that file's own name, and not as one of many.
    pub fn names(&self, folder: &Path, path: &Path) -> bool {
        Path::new(&self.rest).file_name() == path.file_name() && self.covers(folder, path)
    }

    /// Where it leads if it is taken as a plain path.
    pub fn as_path(&self, folder: &Path) -> Option<PathBuf> {
        folder.ancestors().nth(self.levels_up).map(|start| start.join(&self.rest))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(pattern: &str, path: &str) -> bool {
        Protected::try_from(pattern.to_owned()).unwrap().covers("api".as_ref(), path.as_ref())
    }

    #[test]
    fn a_pattern_starts_at_the_config_and_covers_what_is_below_it() {
        for pattern in ["ci", "ci/", "./ci", "/ci", "ci/*", "ci/**", "**/run.sh", "c?", "."] {
            assert!(covers(pattern, "api/ci/deep/run.sh"), "{pattern}");
            assert!(!covers(pattern, "web/ci/deep/run.sh"), "{pattern}");
        }
        assert!(covers("../.github/**", ".github/workflows/ci.yml"));
        assert!(covers("app/[id]/page.tsx", "api/app/[id]/page.tsx"));
        assert!(!covers("*.sh", "api/ci/run.sh"));
        assert!(!covers("ci", "api/circle.yml"));
    }
}
