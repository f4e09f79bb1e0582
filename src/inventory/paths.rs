//! The inventory's paths: relative to the working directory, and parted by `/`.

/// A folder with one of these is a project.
pub const MANIFESTS: &str = "package.json pyproject.toml setup.py pytest.ini tox.ini Cargo.toml \
    go.mod Gemfile pom.xml build.gradle build.gradle.kts deno.json";

/// Empty for the working directory.
pub fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The file's name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// The folders that hold a path, innermost first, down to the working directory.
pub fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |it| (!it.is_empty()).then(|| folder(it)))
}

pub fn is_test_folder(name: &str) -> bool {
    matches!(name, "test" | "tests" | "testing" | "spec" | "specs" | "__tests__" | "Tests" | "Test")
}

pub fn is_among_tests(path: &str) -> bool {
    folder(path).split('/').any(is_test_folder)
}
