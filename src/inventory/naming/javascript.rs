//! Which files the runners of a package take for tests.

use regex::Regex;

use super::glob;
use crate::inventory::layout::is_among_tests;
use crate::inventory::script_runners::{RUNNERS, Runner};
use crate::syntax::name::is_in;
use crate::syntax::path::{file_name, stem};
use crate::syntax::source::{Language, Syntax, Tree};

const EXTENSIONS: [&str; 8] = ["js", "ts", "mjs", "mts", "cjs", "cts", "json", "jsonc"];

/// The runners that one folder sets up, each with the patterns that it is given.
pub struct ScriptNaming(Vec<(&'static Runner, Vec<Regex>)>);

impl ScriptNaming {
    pub fn find(read: &dyn Fn(&str) -> Option<String>) -> Option<Self> {
        let package = read("package.json").and_then(|text| serde_json::from_str(&text).ok());
        let package: serde_json::Value = package.unwrap_or_default();
        let found = RUNNERS.iter().filter(|it| !it.settings.is_empty()).filter_map(|runner| {
            let names =
                runner.settings.iter().flat_map(|it| EXTENSIONS.map(|end| format!("{it}.{end}")));
            let own = names
                .filter_map(|name| Some((read(&name)?, name)))
                .find(|(text, name)| !name.starts_with("vite.") || text.contains("test:"));
            let table = package.get(runner.name).map(|it| (it.to_string(), ".json".to_owned()));
            let depends =
                |key| package[key].get(runner.name).or(package[key].get(runner.module)).is_some();
            match own.or(table) {
                Some((text, name)) => Some((runner, patterns(runner, &name, &text))),
                None => (depends("devDependencies") || depends("dependencies"))
                    .then(|| (runner, Vec::new())),
            }
        });
        Some(Self(found.collect())).filter(|it| !it.0.is_empty())
    }

    /// Whether the settings name this file, whatever is in it.
    pub fn names(&self, path: &str) -> bool {
        self.0.iter().flat_map(|(_, patterns)| patterns).any(|it| it.is_match(&format!("/{path}")))
    }

    pub fn takes(&self, path: &str, text: &str) -> bool {
        let imports = |module: &str| {
            ['\'', '"'].iter().any(|quote| text.contains(&format!("{quote}{module}{quote}")))
        };
        let own = RUNNERS.iter().find(|runner| imports(runner.module));
        let mut runners =
            self.0.iter().filter(|(it, _)| own.is_none_or(|own| own.name == it.name)).peekable();
        if runners.peek().is_none() || text.contains("Deno.test") {
            return is_usual(path);
        }
        runners.any(|(runner, patterns)| {
            patterns.iter().any(|it| it.is_match(&format!("/{path}")))
                || match runner.goes_by_suffix() {
                    true => patterns.is_empty() && has_suffix(path, runner),
                    false => is_usual(path),
                }
        })
    }
}

fn has_suffix(path: &str, runner: &Runner) -> bool {
    matches!(stem(path).rsplit('.').next(), Some("test" | "spec"))
        || (runner.name == "jest" && path.split('/').any(|it| it == "__tests__"))
}

/// Whether some runner takes the file with no settings at all.
pub fn is_usual(path: &str) -> bool {
    let stem = stem(path);
    matches!(stem.rsplit(['.', '-', '_']).next(), Some("test" | "spec"))
        || stem.starts_with("test-")
        || (is_among_tests(path) && !stem.ends_with("-d"))
}

/// What the settings write out under the runner's keys. They are read, and never run.
fn patterns(runner: &Runner, name: &str, text: &str) -> Vec<Regex> {
    let text = if name.contains(".json") { format!("({text}\n)") } else { text.to_owned() };
    let Ok(tree) = Tree::parse(name, &text, Language::TypeScript) else { return Vec::new() };
    let mut found = Vec::new();
    for pair in tree.root().descendants().filter(|it| is_in(runner.keys, key(*it))) {
        let holder = pair.ancestors().map(key).find(|it| !it.is_empty());
        if key(pair) == "include" && holder != Some("test") {
            continue;
        }
        let Some(value) = pair.field("value") else { continue };
        for value in value.children().filter(|_| value.kind() == "array").chain([value]) {
            found.extend(value.string().and_then(|text| match value.kind() {
                "regex" => Regex::new(text).ok(),
                _ if key(pair) == "testRegex" => Regex::new(&text.replace("\\\\", "\\")).ok(),
                _ => from_glob(text),
            }));
        }
    }
    found
}

fn key(pair: Syntax<'_>) -> &str {
    let key = Some(pair).filter(|it| it.kind() == "pair").and_then(|it| it.field("key"));
    key.map_or("", |it| it.string().unwrap_or(it.text()))
}

/// A glob's folders select tests, and its last part names them, unless any script fits that.
fn from_glob(glob: &str) -> Option<Regex> {
    let glob = Some(glob).filter(|it| !it.starts_with('!'))?;
    let whole = glob.trim_start_matches("<rootDir>").trim_start_matches(['.', '/']);
    let name = glob::compile(file_name(whole));
    let fits_any = |name: &Regex| {
        ["js", "ts", "jsx", "tsx", "mjs", "cjs"].iter().any(|it| name.is_match(&format!("a.{it}")))
    };
    name.filter(|it| !fits_any(it) && file_name(whole).contains('*'))
        .or_else(|| glob::compile(whole))
}
