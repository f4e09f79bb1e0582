//! The runner's part of a file that also holds versions and dependencies.

use serde_json::{Map, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Manifest {
    Pyproject,
    Package,
    Ini,
}

const PYTHON_TOOLS: [&str; 2] = ["pytest", "coverage"];
const PACKAGE_KEYS: [&str; 8] = ["jest", "mocha", "ava", "vitest", "tap", "nyc", "c8", "jasmine"];

/// Which parts of a manifest differ between two texts.
pub struct Differences {
    pub settings: bool,
    pub dependencies: bool,
    /// Anything but the settings.
    pub rest: bool,
}

impl Manifest {
    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit('/').next()? {
            "pyproject.toml" => Some(Self::Pyproject),
            "package.json" => Some(Self::Package),
            "setup.cfg" | "tox.ini" => Some(Self::Ini),
            _ => None,
        }
    }

    /// An absent file is an empty text. `None` if one does not parse.
    pub fn compare(self, old: &str, new: &str) -> Option<Differences> {
        let [old_rest, new_rest] = [self.join(old, "")?, self.join(new, "")?];
        let is_own_version =
            |line: &&str| line.trim_start_matches([' ', '"']).starts_with("version");
        let pins = |rest: &'_ str| -> Vec<String> {
            let lines = rest.lines().filter(|line| !is_own_version(line));
            lines.map(|line| line.trim_end_matches(',').to_owned()).collect()
        };
        Some(Differences {
            settings: self.join("", old)? != self.join("", new)?,
            dependencies: pins(&old_rest) != pins(&new_rest),
            rest: old_rest != new_rest,
        })
    }

    /// The first text, with the runner's part of the second.
    pub fn join(self, rest: &str, settings: &str) -> Option<String> {
        match self {
            Self::Pyproject => join_toml(rest.parse().ok()?, &settings.parse().ok()?),
            Self::Package => join_json(object(rest)?, object(settings)?),
            Self::Ini => Some(sections(rest, false) + &sections(settings, true)),
        }
    }
}

fn join_toml(mut rest: toml::Table, settings: &toml::Table) -> Option<String> {
    let tools = rest.entry("tool").or_insert_with(|| toml::Table::new().into()).as_table_mut()?;
    for name in PYTHON_TOOLS {
        tools.remove(name);
        if let Some(table) = settings.get("tool").and_then(|tools| tools.get(name)) {
            tools.insert(name.to_owned(), table.clone());
        }
    }
    toml::to_string(&rest).ok()
}

fn object(text: &str) -> Option<Map<String, Value>> {
    if text.is_empty() { Some(Map::new()) } else { serde_json::from_str(text).ok() }
}

fn join_json(mut rest: Map<String, Value>, mut settings: Map<String, Value>) -> Option<String> {
    let runs_tests =
        |name: &str| ["test", "cov", "spec", "unit"].iter().any(|it| name.contains(it));
    let take_scripts = |package: &mut Map<String, Value>| match package.shift_remove("scripts") {
        Some(Value::Object(scripts)) => scripts,
        _ => Map::new(),
    };
    let mut scripts = take_scripts(&mut rest);
    scripts.retain(|name, _| !runs_tests(name));
    scripts.extend(take_scripts(&mut settings).into_iter().filter(|(name, _)| runs_tests(name)));
    scripts.sort_keys();
    rest.insert("scripts".to_owned(), scripts.into());
    for key in PACKAGE_KEYS {
        rest.shift_remove(key);
        rest.extend(settings.shift_remove_entry(key));
    }
    serde_json::to_string_pretty(&rest).ok()
}

/// The lines of the runner's sections, or all the others.
fn sections(text: &str, of_the_runner: bool) -> String {
    let mut is_the_runners = false;
    let lines = text.lines().filter(|line| {
        if line.starts_with('[') {
            is_the_runners =
                ["[pytest]", "[tool:pytest]", "[coverage:"].iter().any(|it| line.starts_with(it));
        }
        is_the_runners == of_the_runner && !line.trim().is_empty()
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn differs(manifest: Manifest, old: &str, new: &str) -> [bool; 3] {
        let found = manifest.compare(old, new).unwrap();
        [found.settings, found.dependencies, found.rest]
    }

    #[test]
    fn only_the_runners_part_is_on_the_test_side() {
        let old = "[project]\nversion = '1'\n[tool.pytest.ini_options]\naddopts = '-x'\n";
        let toml = |from, to| differs(Manifest::Pyproject, old, &old.replace(from, to));
        assert_eq!(toml("-x", "-p quiet"), [true, false, false]);
        assert_eq!(toml("'1'", "'2'"), [false, false, true]);
        assert_eq!(toml("'1'", "'1'\ndependencies = ['a']"), [false, true, true]);
        assert_eq!(toml("\n", " # why\r\n"), [false, false, false]);

        let old = r#"{"scripts": {"test": "jest", "build": "tsc"}, "jest": {"bail": 1}}"#;
        let json = |from, to| differs(Manifest::Package, old, &old.replace(from, to));
        assert_eq!(json("bail", "verbose"), [true, false, false]);
        assert!(!json("tsc", "swc")[0]);
        assert!(Manifest::Package.compare(old, "{").is_none());
    }

    #[test]
    fn a_joined_manifest_has_the_new_dependencies_and_the_old_settings() {
        let old = "[options]\ninstall_requires = a\n[tool:pytest]\naddopts = -x\n";
        let new = "[tool:pytest]\naddopts = -q\n[options]\ninstall_requires = b\n";
        assert_eq!(Manifest::Ini.join(new, old).unwrap(), old.replace("= a", "= b"));
    }
}
