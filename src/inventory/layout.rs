//! What a path says of a project's layout.

use crate::syntax::name::is_in;
use crate::syntax::path::folder;

/// A folder with one of these is a project.
pub const MANIFESTS: &str = "package.json pyproject.toml setup.py pytest.ini tox.ini Cargo.toml \
    go.mod Gemfile pom.xml build.gradle build.gradle.kts deno.json";

pub fn is_among_tests(path: &str) -> bool {
    folder(path)
        .split('/')
        .any(|it| is_in("test tests testing spec specs __tests__ Tests Test", it))
}
