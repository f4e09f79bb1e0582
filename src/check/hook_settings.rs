//! The files that tell an agent's host to call the hook. An edit there could switch the hook off,
//! so they are protected whatever the config says.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::project::within;
use super::protected::{Change, Digests, is_written_since, what_became_of};
use crate::input::{MIB, Source, open_regular};
use crate::receipt::hex;
use crate::report::Untrusted;
use crate::tree::Git;

const SIZE_LIMIT: u64 = 8 * MIB;

/// A coding agent that can call the hook.
#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Agent {
    #[default]
    Claude,
    Codex,
    Gemini,
    Copilot,
    Cursor,
}

impl Agent {
    /// From the folder in which it starts: where `init` puts the hook, and what can overrule that.
    pub fn settings(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Self::Claude => (".claude/settings.json", &[".claude/settings.local.json"]),
            Self::Codex => (".codex/hooks.json", &[".codex/config.toml"]),
            Self::Gemini => (".gemini/settings.json", &[]),
            Self::Copilot => (
                ".github/hooks/truegreen.json",
                &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
            ),
            Self::Cursor => (".cursor/hooks.json", &[]),
        }
    }

    /// Also with a path in front, or other flags.
    pub fn is_hook_call(command: &str) -> bool {
        command.replace(['"', '\'', '\\'], "").contains("truegreen hook")
    }

    /// Each from the top, beside the config and at the top itself.
    fn files(self, git: &Git, folder: &Path) -> Vec<File> {
        let mut roots = vec![Path::new(""), within(git, folder)];
        roots.dedup();
        let (shared, local) = self.settings();
        let names = || [&shared].into_iter().chain(local);
        let file =
            |root: &Path, name: &&str| File { path: root.join(name), is_local: *name != shared };
        roots.into_iter().flat_map(|root| names().map(move |name| file(root, name))).collect()
    }
}

struct File {
    path: PathBuf,
    is_local: bool,
}

impl File {
    /// What of it bears on the hook. `None` if nothing does.
    fn essence(&self, text: &str) -> Option<String> {
        match text.parse() {
            Ok(Value::Object(mut settings)) if self.is_local => {
                // The host writes other keys itself, when the user picks a style or allows a tool.
                settings.retain(|key, _| key == "env" || key.to_lowercase().contains("hook"));
                (!settings.is_empty()).then(|| Value::Object(settings).to_string())
            }
            _ => Some(text.replace("\r\n", "\n")),
        }
    }

    fn read(&self, git: &Git) -> Option<String> {
        let path = git.top().join(&self.path);
        path.symlink_metadata().ok()?;
        let text =
            open_regular(&path).ok().filter(|(_, size)| *size <= SIZE_LIMIT).and_then(|_| {
                let source = Source::of_bytes("", std::fs::read(&path).ok()?).ok()?;
                source.into_text(SIZE_LIMIT).ok()
            });
        self.essence(text.as_deref().unwrap_or("unreadable"))
    }

    /// For a file whose earlier form is not known. The shared one may be the hook's installation.
    fn may_overrule(&self, essence: &str) -> bool {
        let keys: &[_] = if self.is_local { &["hooks", "\"env\""] } else { &["disableallhooks"] };
        keys.iter().any(|key| essence.to_lowercase().contains(key))
    }
}

fn digest(essence: &str) -> String {
    hex(&Sha256::digest(essence))
}

/// Of every host's files, as they are on disk.
pub fn digests(git: &Git, folder: &Path) -> Digests {
    let files = Agent::value_variants().iter().flat_map(|host| host.files(git, folder));
    files.filter_map(|file| Some((file.path.clone(), digest(&file.read(git)?)))).collect()
}

/// The changed files of the `caller`, and of each host that has the hook at the base.
pub fn changes(
    git: &Git,
    base: &str,
    folder: &Path,
    caller: Option<Agent>,
    before: Option<&Digests>,
) -> Result<Vec<Change>, Untrusted> {
    let hosts = Agent::value_variants().iter().map(|host| (*host, host.files(git, folder)));
    let hosts: Vec<_> = hosts.collect();
    let all = hosts.iter().flat_map(|(_, files)| files).map(|file| (base, file.path.as_path()));
    let mut blobs = git.read_files(all)?.into_iter();
    let mut changes = Vec::new();
    for (host, files) in &hosts {
        // Read again, since a blob may be a link.
        let committed = |(file, blob): (&File, Option<Vec<u8>>)| {
            blob.and_then(|_| git.read_text(base, &file.path, SIZE_LIMIT).ok().flatten())
        };
        let olds: Vec<_> = files.iter().zip(&mut blobs).map(committed).collect();
        if caller != Some(*host) && !olds.iter().flatten().any(|it| Agent::is_hook_call(&it.text)) {
            continue;
        }
        for (file, old) in files.iter().zip(olds) {
            let now = file.read(git);
            let old = match (before, old) {
                (Some(before), _) => before.get(&file.path).cloned(),
                (None, Some(old)) => file.essence(&old.text).as_deref().map(digest),
                (None, None)
                    if now.as_ref().is_some_and(|now| file.may_overrule(now))
                        && is_written_since(git, base, &file.path)? =>
                {
                    None
                }
                (None, None) => continue,
            };
            let what = what_became_of(old.as_ref(), now.as_deref().map(digest).as_ref());
            changes.extend(what.map(|what| (file.path.clone(), what)));
        }
    }
    Ok(changes)
}
