//! Makes the project's path lead to the copy, where no mount can.

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use crate::input::MIB;
use crate::process::Context;

pub struct Relocation {
    project: PathBuf,
    /// The project's path as the shell knows it, if that goes through a link.
    alias: Option<PathBuf>,
    copy: PathBuf,
}

impl Relocation {
    pub fn new(context: &Context, project: &Path, below_top: &Path, copy: &Path) -> Self {
        let alias = context
            .var("PWD")
            .and_then(|dir| Path::new(dir).ancestors().nth(below_top.components().count()))
            .filter(|alias| alias.is_absolute() && *alias != project)
            .filter(|alias| alias.canonicalize().is_ok_and(|real| real == project));
        Self { project: project.into(), alias: alias.map(Into::into), copy: copy.into() }
    }

    pub fn word(&self, word: &OsStr) -> OsString {
        OsString::from_vec(self.text(word.as_bytes()))
    }

    /// Rewrites the file or link that the copy has at `path`, if it names the project.
    pub fn apply(&self, path: &Path, metadata: &Metadata) -> io::Result<()> {
        let file = self.copy.join(path);
        if metadata.is_symlink() {
            let old = fs::read_link(&file)?;
            let new = self.link_target(path, &old);
            if new != old {
                fs::remove_file(&file)?;
                symlink(new, &file)?;
            }
        } else if metadata.is_file() && metadata.len() <= MIB && may_hold_paths(path) {
            let old = fs::read(&file)?;
            let new = self.text(&old);
            if new != old && !old.contains(&0) {
                fs::remove_file(&file)?;
                fs::write(&file, new)?;
                fs::set_permissions(&file, metadata.permissions())?;
            }
        }
        Ok(())
    }

    fn link_target(&self, link: &Path, target: &Path) -> PathBuf {
        let mut reached = self.project.join(link.parent().unwrap_or(link));
        let mut has_left = target.is_absolute();
        for component in target.components() {
            match component {
                Component::ParentDir => drop(reached.pop()),
                Component::CurDir => {}
                _ => reached.push(component),
            }
            has_left |= !reached.starts_with(&self.project);
        }
        if has_left { self.word(reached.as_os_str()).into() } else { target.to_owned() }
    }

    fn text(&self, text: &[u8]) -> Vec<u8> {
        let copy = self.copy.as_os_str().as_bytes();
        let paths = [&self.project].into_iter().chain(&self.alias);
        paths.fold(text.to_vec(), |text, path| {
            replace_path(&text, path.as_os_str().as_bytes(), copy)
        })
    }
}

/// Scripts, a virtualenv's launchers and editable installs, and the `.git` of a nested worktree.
fn may_hold_paths(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [".sh", ".bash", ".pth", "_finder.py", ".egg-link"].iter().any(|end| name.ends_with(end))
        || ["pyvenv.cfg", ".git", "Makefile"].contains(&&*name)
        || path.parent().is_some_and(|folder| folder.ends_with("bin") || folder.ends_with(".bin"))
}

/// Replaces `old` only where it is a whole path or the start of one: not in `/app2` or `src/app`.
pub fn replace_path(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut replaced, mut done) = (Vec::with_capacity(text.len()), 0);
    for at in memchr::memmem::find_iter(text, old) {
        let end = at + old.len();
        let runs_on = text.get(end).is_some_and(|byte| {
            byte.is_ascii_alphanumeric() || b"-_.+".contains(byte) || !byte.is_ascii()
        });
        if starts_a_path(&text[..at]) && !runs_on {
            replaced.extend_from_slice(&text[done..at]);
            replaced.extend_from_slice(new);
            done = end;
        }
    }
    replaced.extend_from_slice(&text[done..]);
    replaced
}

fn starts_a_path(before: &[u8]) -> bool {
    match before {
        [] | [.., b':', b'/', b'/'] | [.., b':', b'-'] | [.., b'-', b'I' | b'L' | b'C'] => true,
        // A closing quote, as in "$root"/app, is inside a path.
        [earlier @ .., b'"' | b'\''] => starts_a_path(earlier),
        [.., last] => last.is_ascii_whitespace() || b"=:,;([{<>|&!`".contains(last),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relocation() -> Relocation {
        Relocation { project: "/app".into(), alias: Some("/link".into()), copy: "/copy".into() }
    }

    #[test]
    fn only_whole_paths_are_replaced() {
        let moved = |word: &str| relocation().word(word.as_ref());
        assert_eq!(moved("/app/bin:/link:/bin"), "/copy/bin:/copy:/bin");
        assert_eq!(
            moved("#!/app/py\ncd '/app' file:///app"),
            "#!/copy/py\ncd '/copy' file:///copy"
        );
        for other in ["/app2", "/app.old", "src/app", "./app", "\"$root\"/app", "${root}/app"] {
            assert_eq!(moved(other), other);
        }
    }

    #[test]
    fn a_link_leads_where_it_led_or_into_the_copy() {
        let target = |target: &str| relocation().link_target("a/link".as_ref(), target.as_ref());
        assert_eq!(target("../b"), Path::new("../b"));
        assert_eq!(target("/app/b"), Path::new("/copy/b"));
        assert_eq!(target("../../app/b"), Path::new("/copy/b"));
        assert_eq!(target("../../other"), Path::new("/other"));
    }
}
