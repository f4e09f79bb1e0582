//! pytest, Django and unittest, in the environment that the project uses.

use std::time::Duration;

use super::check::Check;
use super::make::Target;
use super::project::Folder;
use crate::command::Invocation;
use crate::process::{Ending, shell_quote};
use crate::syntax::path::file_name;

const MANIFESTS: [&str; 8] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "tox.ini",
    "pytest.ini",
    "requirements.txt",
    "Pipfile",
    "manage.py",
];

pub fn detect(folder: &Folder<'_>) -> Option<Check> {
    folder.has_any(&MANIFESTS).then(|| loose_tests(folder)).flatten()
}

pub fn is_its_check(name: &str) -> bool {
    ["pytest", "unittest", "django", "make"].iter().any(|runner| name.ends_with(runner))
}

pub fn has_test_folder(folder: &Folder<'_>) -> bool {
    test_files(folder).any(|file| file.starts_with("tests/") || file.starts_with("test/"))
}

/// Tests, with or without a manifest.
pub fn loose_tests(folder: &Folder<'_>) -> Option<Check> {
    let tests: Vec<_> = test_files(folder).collect();
    let settings = MANIFESTS.map(|file| folder.text(file)).concat();
    if tests.is_empty() && !settings.contains("python_files") {
        return None;
    }
    let (python, is_managed) = interpreter(folder);
    let is_runner = |it: &Invocation<'_>| {
        it.arguments.iter().chain([&&*it.program]).any(|it| matches!(*it, "pytest" | "unittest"))
    };
    // A recipe that sets variables for the runner knows something that the files do not show.
    if let Some(target) = Target::find(folder)
        && let Some(runner) = target.recipe.invocations().find(is_runner)
        && runner.environment().next().is_some()
        && !target.recipe.starts("docker")
    {
        let found = target.check(folder);
        let names = if target.recipe.starts("pytest") { "PYTEST_ADDOPTS=-v " } else { "" };
        return Some(Check { command: format!("{names}{}", found.command), ..found });
    }
    let needs_pytest = folder.has("pytest.ini")
        || settings.contains("python_files")
        || folder.has_file("", "conftest.py")
        || tests.iter().map(|file| folder.text(file)).any(|text| is_for_pytest(&text))
        || (settings.contains("pytest") && (is_managed || folder.is_installed("pytest")));
    if folder.has("manage.py") && !needs_pytest {
        return Some(Check::new("django", format!("{python} manage.py test --verbosity 2")));
    }
    let imports = |module: &str| {
        let probe =
            format!("import importlib.util as u, sys; sys.exit(not u.find_spec('{module}'))");
        let command =
            folder.context.tool([&python, "-c", &probe]).time_limit(Duration::from_secs(20));
        is_managed || command.run(&mut (), &mut ()).ending == Ending::Exited(0)
    };
    // A package under src/ that is not installed can still be tested where it lies.
    let packages = folder.files().filter_map(|file| file.strip_prefix("src/")?.strip_suffix(".py"));
    let package = packages.filter_map(|file| file.split('/').next()).find(|name| {
        !name.starts_with('_') && name.chars().all(|c| c.is_alphanumeric() || c == '_')
    });
    let is_hidden = !settings.contains("pythonpath") && package.is_some_and(|name| !imports(name));
    let path = if is_hidden { "PYTHONPATH=src " } else { "" };

    if !needs_pytest && let Some(command) = unittest(folder, &tests) {
        return Some(Check::new("unittest", format!("{path}{python} -m unittest {command}")));
    }
    // `-m` puts the project's own folder on the path, which plain `pytest` does not.
    let pytest = match folder.is_installed("pytest") && !imports("pytest") {
        false => format!("{path}{python} -m pytest"),
        true if is_hidden => "PYTHONPATH=src:. pytest".to_owned(),
        true => "PYTHONPATH=. pytest".to_owned(),
    };
    // A -q in the project's own options would cancel a plain -v.
    let is_quiet = settings.split(|c: char| !c.is_alphanumeric() && c != '-').any(|word| {
        word == "--quiet"
            || word.strip_prefix('-').is_some_and(|flags| flags.len() < 5 && flags.contains('q'))
    });
    let command = format!("{pytest} {}", if is_quiet { "--verbosity=1" } else { "-v" });
    Some(Check::new("pytest", command).protecting(folder, &["pytest.ini"]))
}

fn test_files<'a>(folder: &'a Folder<'_>) -> impl Iterator<Item = &'a str> {
    folder.files().filter(|file| {
        file_name(file).strip_suffix(".py").is_some_and(|name| {
            name.starts_with("test_")
                || name.ends_with("_test")
                || ["test", "tests"].contains(&name)
        })
    })
}

/// unittest would silently pass over a plain function or class.
fn is_for_pytest(text: &str) -> bool {
    let starts = ["import pytest", "from pytest", "def test", "async def test"];
    let is_plain_class = |line: &str| line.starts_with("class Test") && !line.contains('(');
    text.lines()
        .any(|line| starts.iter().any(|start| line.starts_with(start)) || is_plain_class(line))
}

/// The arguments with which unittest finds every one of these files, if there are any.
fn unittest(folder: &Folder<'_>, tests: &[&str]) -> Option<String> {
    // Discovery enters only packages.
    let reaches = |start: &str, file: &str| {
        let mut folders = file.match_indices('/').map(|(at, _)| &file[..=at]);
        file.starts_with(start)
            && file_name(file).starts_with("test")
            && folders.all(|inner| {
                inner.len() <= start.len() || folder.has(&format!("{inner}__init__.py"))
            })
    };
    let first = tests.first()?;
    let starts = first.match_indices('/').map(|(at, _)| &first[..=at]);
    let start =
        [""].into_iter().chain(starts).find(|s| tests.iter().all(|file| reaches(s, file)))?;
    Some(match start.strip_suffix('/') {
        Some(start) => format!("discover -v -s {}", shell_quote(start)),
        None => "discover -v".to_owned(),
    })
}

/// The command for Python, and whether a tool installs the project into its environment.
pub fn interpreter(folder: &Folder<'_>) -> (String, bool) {
    let tools =
        [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("pdm.lock", "pdm"), ("Pipfile", "pipenv")];
    let tool = tools.iter().find(|(lock, tool)| folder.has(lock) && folder.is_installed(tool));
    if let Some((_, tool)) = tool {
        return (format!("{tool} run python"), true);
    }
    let own = [".venv/bin/python", "venv/bin/python"].into_iter().find(|path| folder.has(path));
    let is_only_python = !folder.is_installed("python3") && folder.is_installed("python");
    (own.unwrap_or(if is_only_python { "python" } else { "python3" }).to_owned(), false)
}
