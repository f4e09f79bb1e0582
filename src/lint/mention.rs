//! A path as one file of the project writes it, to run or source another.

use std::path::{Component, Path, PathBuf};

use crate::syntax::path::file_name;

#[derive(Clone)]
pub struct Mention {
    /// From the folder of the file that writes it.
    beside: String,
    from_top: String,
}

impl Mention {
    /// Variables in front stand for some folder. One in the file's own name gives nothing.
    pub fn new(writer: &str, path: &str) -> Option<Self> {
        let after_variables = match path.rsplit_once(['$', '`']) {
            Some((_, rest)) => rest.split_once('/')?.1,
            None => path,
        };
        let folder = Path::new(writer).parent().unwrap_or(Path::new(""));
        let beside = normalized(&folder.join(after_variables));
        Some(Self { beside, from_top: normalized(Path::new(after_variables)) })
    }

    pub fn file_name(&self) -> &str {
        file_name(&self.beside)
    }

    pub fn likeliest_paths(&self) -> [&str; 2] {
        [&self.beside, &self.from_top]
    }

    /// Whether it fits, given that the working directory and the variables are not known.
    pub fn may_be_of(&self, name: &str) -> bool {
        Path::new(name).ends_with(self.from_top.trim_start_matches("../"))
    }

    pub fn is_of(&self, name: &str) -> bool {
        let Self { beside, from_top } = self;
        name == beside
            || (Path::new(name).ends_with(from_top) && (from_top.contains('/') || name == from_top))
    }
}

fn normalized(path: &Path) -> String {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.pop() => {}
            other => result.push(other),
        }
    }
    result.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_read_from_its_writer_and_from_the_top() {
        let means =
            |path, name| Mention::new("ci/jobs/a.sh", path).is_some_and(|it| it.is_of(name));
        assert!(means("$(dirname \"$0\")/../lib.sh", "ci/lib.sh"));
        assert!(means("${ROOT}/hack/lib.sh", "hack/lib.sh"));
        assert!(means("./lib.sh", "lib.sh"));
        assert!(!means("./lib.sh", "hack/lib.sh"));
        assert!(!means("hack/$name.sh", "hack/lib.sh"));
    }
}
