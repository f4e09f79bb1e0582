//! Where paths lead, going by their text alone.

use std::path::{Component, Path, PathBuf};

/// Where `relative` leads from a folder of the repository, by its text alone. `None` if that is
/// outside.
pub fn joined_within(folder: &Path, relative: &Path) -> Option<PathBuf> {
    let mut path = folder.to_owned();
    for component in relative.components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path)
}

/// An absolute path as one relative to `top`, if it lies there.
pub fn inside(top: &Path, path: &Path) -> Option<PathBuf> {
    let plain = joined_within("/".as_ref(), path.strip_prefix("/").ok()?)?;
    plain.strip_prefix(top).ok().map(Path::to_owned)
}

/// The way from a folder to a path, as reports name it. Both start at the same place.
pub fn relative(folder: &Path, path: &Path) -> String {
    let shared = folder.iter().zip(path).take_while(|(a, b)| a == b).count();
    let up = folder.iter().skip(shared).map(|_| "..".as_ref());
    let way: PathBuf = up.chain(path.iter().skip(shared)).collect();
    if way.as_os_str().is_empty() { ".".to_owned() } else { way.display().to_string() }
}
