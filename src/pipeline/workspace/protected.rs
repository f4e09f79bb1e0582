//! The paths that decide how the work is judged or delivered. A change to one needs a person.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::store::Store;
use crate::command::CommandLine;
use crate::config::{Committed, Config, FILE_NAME, Protected};
use crate::gate::Purpose;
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
    /// Whether the base names a git filter. An edit of the attributes could then bare a secret.
    has_filters: bool,
    /// What a reviewing agent reads from any folder of the project, and does as it says.
    instructions: Vec<&'static str>,
}

impl Protection {
    pub fn new(committed: &Committed, store: &Store, base: &str) -> Result<Self, Untrusted> {
        let Committed { config, folder, source } = committed;
        let mut paths: BTreeSet<_> = commands(config).flat_map(|it| scripts(it, folder)).collect();
        paths.extend(config.pipeline.approvers.as_ref().and_then(|file| file.below(folder)));
        let behind_link =
            |path: &PathBuf| Some(store.git.read_text(base, path, 8 * MIB).ok()??.path);
        paths.extend(paths.iter().filter_map(behind_link).collect::<Vec<_>>());
        paths.extend([folder.join(FILE_NAME), source.clone()]);
        let is_protected = |link: &Path| config.protect.iter().any(|it| it.covers(folder, link));
        paths.extend(store.git.link_targets(base, is_protected)?);
        let search = ["grep", "--quiet", "filter=", base, "--", ":(glob)**/.gitattributes"];
        let has_filters = store.git.ask(search)?.is_some();
        let reviews = config.pipeline.steps.iter().filter(|it| it.purpose == Purpose::Review);
        let agents = reviews.filter_map(|it| it.agent);
        let instructions = agents.flat_map(|agent| agent.instructions).copied().collect();
        let (folder, patterns) = (folder.clone(), config.protect.clone());
        Ok(Self { folder, patterns, paths, has_filters, instructions })
    }

    fn covers(&self, path: &Path) -> bool {
        // A folder on the way to a script may have become a link.
        self.paths.iter().any(|kept| path.starts_with(kept) || kept.starts_with(path))
            || (self.has_filters && path.ends_with(".gitattributes"))
            || path.ancestors().any(|it| self.instructions.iter().any(|name| it.ends_with(name)))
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
    let gates = steps.iter().filter_map(|step| step.gate.as_ref()).chain(checks);
    let of_gates = gates.flat_map(|gate| COMMAND_KEYS.iter().filter_map(|key| gate.text(key)));
    of_gates.chain(steps.iter().filter_map(|step| step.fix.as_deref()))
}

/// Where a command's `./path` words may lead: from `folder`, and from each one that it enters.
fn scripts(command: &str, folder: &Path) -> Vec<PathBuf> {
    let line = CommandLine::parse(command);
    let moves = line.commands.iter().map(|it| it.invocation()).filter(|it| it.program == "cd");
    let in_shell = moves.filter_map(|it| it.arguments.last().copied());
    let parts: Vec<_> = parts(command).collect();
    let in_text = parts.windows(2).filter(|pair| pair[0] == "cd").map(|pair| pair[1]);
    let starts = [entered(folder, in_shell), entered(folder, in_text)].concat();
    let words = local_paths(command, &line);
    let paths = words.iter().flat_map(|word| starts.iter().map(move |start| (start, word)));
    // `./.` and `./x/..` are the folder that it works in, which is the subject and not a script.
    let script = |(start, word): (&PathBuf, &&str)| {
        joined_within(start, word.as_ref()).filter(|path| !start.starts_with(path))
    };
    paths.filter_map(script).collect()
}

/// `folder`, and where each step leads from there or from the step before.
fn entered<'a>(folder: &Path, steps: impl Iterator<Item = &'a str>) -> Vec<PathBuf> {
    let mut folders = vec![folder.to_owned()];
    for step in steps {
        let latest = folders.last().and_then(|latest| joined_within(latest, step.as_ref()));
        folders.extend(joined_within(folder, step.as_ref()).into_iter().chain(latest));
    }
    folders
}

/// A path or a `cd` may stand where the shell sees none: in a flag's value, or in the code of
/// another language.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || ";&|<>()`'\"=,".contains(c))
        .filter(|it| !it.is_empty())
}

/// All that starts with `./` or `../`.
fn local_paths<'a>(text: &'a str, line: &'a CommandLine) -> BTreeSet<&'a str> {
    let words = line.commands.iter().flat_map(|it| &it.words).map(String::as_str);
    let all = words.chain(parts(text)).chain(text.split(['\'', '"']).skip(1));
    all.filter(|it| it.starts_with("./") || it.starts_with("../")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_also_found_in_a_folder_that_the_command_enters() {
        let is_found =
            |command, path: &str| scripts(command, "top".as_ref()).contains(&path.into());
        assert!(is_found("cd api && ./gradlew test", "top/api/gradlew"));
        assert!(is_found("(cd 'web app'; cd ci; ./run)", "top/web app/ci/run"));
        assert!(is_found("python3 -c \"run('cd ci && ./check.sh')\"", "top/ci/check.sh"));
        assert!(!is_found("abcd api && ./gradlew", "top/api/gradlew"));
        assert!(!is_found("cd api && eslint ./", "top/api"));
    }

    #[test]
    fn a_path_is_found_wherever_a_shell_would_start_a_word() {
        let command = "./a&&x=$(./b) sh -c './c; ./d' <./e --config=./f \"./g h\" ../i";
        let paths = ["./a", "./b", "./c", "./c; ./d", "./d", "./e", "./f", "./g", "./g h", "../i"];
        assert_eq!(local_paths(command, &CommandLine::parse(command)), paths.into());
        assert!(scripts("echo done./next https://a./b tests .", "top".as_ref()).is_empty());
    }
}
