//! The paths that decide how the work is judged or delivered. A change to one needs a person.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::Store;
use crate::config::{Committed, Config, FILE_NAME, Protected};
use crate::input::MIB;
use crate::report::Untrusted;
use crate::tree::joined_within;

/// The keys whose values a shell runs.
const COMMAND_KEYS: [&str; 3] = ["command", "probe", "plant"];

pub struct Protection {
    folder: PathBuf,
    patterns: Vec<Protected>,
    /// From the top of the repository.
    paths: BTreeSet<PathBuf>,
}

impl Protection {
    pub fn new(committed: &Committed, store: &Store, base: &str) -> Self {
        let Committed { config, folder, source } = committed;
        let words = commands(config).flat_map(local_paths);
        let mut paths: BTreeSet<_> =
            words.filter_map(|word| joined_within(folder, word.as_ref())).collect();
        paths.extend(config.pipeline.approvers.as_ref().and_then(|file| file.below(folder)));
        // `./.` and `./x/..` are the whole project, which is the subject and not a script.
        paths.retain(|path| !folder.starts_with(path));
        let behind_link =
            |path: &PathBuf| Some(store.git.read_text(base, path, 8 * MIB).ok()??.path);
        paths.extend(paths.iter().filter_map(behind_link).collect::<Vec<_>>());
        paths.extend([folder.join(FILE_NAME), source.clone()]);
        Self { folder: folder.clone(), patterns: config.protect.clone(), paths }
    }

    fn covers(&self, path: &Path) -> bool {
        // A folder on the way to a script may have become a link.
        self.paths.iter().any(|kept| path.starts_with(kept) || kept.starts_with(path))
            || self.patterns.iter().any(|pattern| pattern.covers(&self.folder, path))
    }

    /// Each protected path that differs between two trees.
    pub fn changes(&self, store: &Store, old: &str, new: &str) -> Result<Vec<String>, Untrusted> {
        let paths = store.git.differences(old, new)?.into_iter().map(|difference| difference.path);
        Ok(paths.filter(|path| self.covers(path)).map(|path| path.display().to_string()).collect())
    }
}

fn commands(config: &Config) -> impl Iterator<Item = &str> {
    let steps = &config.pipeline.steps;
    let checks = config.checks.iter().map(|(_, check)| check);
    let gates = steps.iter().filter_map(|step| step.duty.table()).chain(checks);
    let of_gates = gates.flat_map(|gate| COMMAND_KEYS.iter().filter_map(|key| gate.text(key)));
    of_gates.chain(steps.iter().filter_map(|step| step.fix.as_deref()))
}

/// Each word that starts with `./` or `../`. After a quote, the word may also run to the next one.
fn local_paths(command: &str) -> Vec<&str> {
    let parts_words = |c: char| c.is_whitespace() || ";&|<>()`'\"=,".contains(c);
    let mut paths = Vec::new();
    for (at, _) in command.match_indices('.') {
        let (before, rest) = (command[..at].chars().next_back(), &command[at..]);
        if before.is_none_or(parts_words) && (rest.starts_with("./") || rest.starts_with("../")) {
            paths.extend(rest.split(parts_words).next());
            let quote = before.filter(|c| "'\"".contains(*c));
            paths.extend(quote.and_then(|quote| rest.split(quote).next()));
        }
    }
    paths.dedup();
    paths
}

#[cfg(test)]
mod tests {
    use super::local_paths;

    #[test]
    fn a_path_is_found_wherever_a_shell_would_start_a_word() {
        let command = "./a&&x=$(./b) sh -c './c; ./d' <./e --config=./f \"./g h\" ../i";
        let paths = ["./a", "./b", "./c", "./c; ./d", "./d", "./e", "./f", "./g", "./g h", "../i"];
        assert_eq!(local_paths(command), paths);
        assert_eq!(local_paths("echo done./next https://a./b tests ."), [""; 0]);
    }
}
