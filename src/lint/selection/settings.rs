//! Where the settings of jest, vitest and Playwright have them look for tests.
//!
//! The settings are read and never run. What is computed, merged or split into projects narrows
//! nothing.

use std::path::Path;
use std::rc::Rc;

use regex::Regex;

use crate::command::Invocation;
use crate::inventory::compile_glob;
use crate::syntax::name::is_in;
use crate::syntax::path::{self, joined_path};
use crate::syntax::source::{self, Language, Syntax};

const SUFFIXES: [&str; 7] = ["ts", "js", "mts", "mjs", "cts", "cjs", "json"];

type Read<'r> = &'r dyn Fn(&str) -> Option<Rc<str>>;

/// An empty list asks for nothing.
#[derive(Default)]
pub struct Settings {
    roots: Vec<String>,
    included: Vec<Regex>,
    pub excluded: Vec<Regex>,
}

impl Settings {
    /// Those of a command that starts in `folder`.
    pub fn of(words: &Invocation<'_>, folder: &str, read: Read<'_>) -> Option<Self> {
        const OVERRIDES: &str = "--root -r --dir --rootDir --roots --testMatch --testRegex \
            --projects --workspace --runTestsByPath --testPathIgnorePatterns";
        let (program, path) = (&*words.program, file_of(words, folder, read)?);
        let mut text = read(&path)?.to_string();
        if words.has(OVERRIDES)
            || text.contains("mergeConfig")
            || with_stem("vitest.workspace", folder, read).is_some()
        {
            return None;
        }
        if path.ends_with("package.json") {
            text = serde_json::from_str::<serde_json::Value>(&text).ok()?.get("jest")?.to_string();
        }
        if path.ends_with(".json") {
            text = format!("({text}\n)");
        }
        let syntax = source::Tree::parse(&path, &text, Language::TypeScript).ok()?;
        let (code, home) = (syntax.root(), path::folder(&path));
        match program {
            "jest" => Self::of_jest(code, home),
            "vitest" => Self::of_vitest(code, folder),
            "playwright" => Self::of_playwright(code, home),
            _ => None,
        }
    }

    fn of_jest(code: Syntax<'_>, home: &str) -> Option<Self> {
        let is_merged = |it: Syntax<'_>| it.child("spread_element").is_some();
        let mut own = pairs(code, "rootDir roots testMatch testRegex").filter_map(Syntax::parent);
        if pairs(code, "projects").next().is_some() || own.any(is_merged) {
            return None;
        }
        let top = joined_path(home, literals(code, "rootDir")?.first().unwrap_or(&""));
        let below = |path: &str| joined_path(&top, path.trim_start_matches("<rootDir>"));
        let glob = |glob: &str| match glob.starts_with("<rootDir>") {
            true => anchored(&below(glob)),
            false => compile_glob(glob.trim_start_matches(['.', '/'])),
        };
        let regex = |it: &str| Regex::new(&it.replace("\\\\", "\\").replace("<rootDir>", "")).ok();
        let globs = literals(code, "testMatch")?.into_iter().filter(|it| !it.starts_with('!'));
        let regexes = literals(code, "testRegex")?.into_iter().map(regex);
        let roots = literals(code, "roots")?;
        let ignored = literals(code, "testPathIgnorePatterns").unwrap_or_default();
        Some(Self {
            roots: if roots.is_empty() {
                vec![top.clone()]
            } else {
                roots.into_iter().map(below).collect()
            },
            included: globs.map(glob).chain(regexes).collect::<Option<_>>()?,
            excluded: ignored.into_iter().filter_map(regex).collect(),
        })
    }

    fn of_vitest(code: Syntax<'_>, top: &str) -> Option<Self> {
        let mut tests = pairs(code, "test").filter_map(|it| it.field("value"));
        let test = tests.next().filter(|it| it.kind() == "object" && tests.next().is_none())?;
        if pairs(code, "projects workspace root dir includeSource").next().is_some()
            || test.child("spread_element").is_some()
        {
            return None;
        }
        let values =
            |name| test.children().find(|it| key(*it) == name).into_iter().flat_map(values);
        let glob = |it: &str| anchored(&joined_path(top, it));
        let included = values("include").filter(|it| it.is_none_or(|it| !it.starts_with('!')));
        let excluded = values("exclude").flatten().filter(|it| !it.contains('!'));
        Some(Self {
            roots: Vec::new(),
            included: included.map(|it| glob(it?)).collect::<Option<_>>()?,
            excluded: excluded
                .flat_map(|it| [glob(it), glob(&format!("{it}/**"))])
                .flatten()
                .collect(),
        })
    }

    fn of_playwright(code: Syntax<'_>, home: &str) -> Option<Self> {
        // A project with no folder of its own takes that of the whole.
        pairs(code, "testDir").find(|it| it.ancestors().all(|it| key(it) != "projects"))?;
        let roots = pairs(code, "testDir").flat_map(values).map(|it| Some(joined_path(home, it?)));
        Some(Self { roots: roots.collect::<Option<_>>()?, ..Self::default() })
    }

    pub fn include(&self, path: &str) -> bool {
        (self.roots.is_empty() || self.roots.iter().any(|it| Path::new(path).starts_with(it)))
            && (self.included.is_empty() || self.included.iter().any(|it| matches(it, path)))
    }
}

fn with_stem(stem: &str, folder: &str, read: Read<'_>) -> Option<String> {
    let mut names = SUFFIXES.iter().map(|suffix| joined_path(folder, &format!("{stem}.{suffix}")));
    names.find(|path| read(path).is_some())
}

fn file_of(words: &Invocation<'_>, folder: &str, read: Read<'_>) -> Option<String> {
    let has = |stem: &str| with_stem(stem, folder, read);
    let named = words.value("--config").or(words.value("-c")).map(|it| joined_path(folder, it));
    named.or_else(|| has(&format!("{}.config", words.program))).or_else(|| match &*words.program {
        "vitest" => has("vite.config"),
        "jest" => Some(joined_path(folder, "package.json")),
        _ => None,
    })
}

/// Whether they may have the runner look above its folder, as `testDir: "../e2e"` does.
pub fn may_lead_out(words: &Invocation<'_>, folder: &str, read: Read<'_>) -> bool {
    let text = file_of(words, folder, read).and_then(|it| read(&it)).unwrap_or_default();
    let keys = ["root", "rootDir", "roots", "projects", "include", "dir", "testDir", "testMatch"];
    let rests = keys.iter().flat_map(|key| text.split(key).skip(1));
    let mut values = rests.filter_map(|it| it.trim_start_matches(['"', '\'']).strip_prefix(':'));
    values.any(|rest| {
        let end = if rest.trim_start().starts_with('[') { ']' } else { '\n' };
        rest.split(end).next().is_some_and(|it| it.replace("...", "").contains(".."))
    })
}

/// The runners hold their patterns against absolute paths.
pub fn matches(pattern: &Regex, path: &str) -> bool {
    pattern.is_match(&format!("/=/{path}"))
}

fn anchored(glob: &str) -> Option<Regex> {
    compile_glob(&format!("=/{glob}"))
}

fn key(pair: Syntax<'_>) -> &str {
    match pair.kind() {
        "pair" => pair.field("key").map_or("", |it| it.string().unwrap_or(it.text())),
        "shorthand_property_identifier" => pair.text(),
        _ => "",
    }
}

fn pairs<'p>(code: Syntax<'p>, names: &'p str) -> impl Iterator<Item = Syntax<'p>> {
    code.descendants().filter(move |it| is_in(names, key(*it)))
}

/// Each string of a key's value, and `None` for each part that is computed.
fn values(pair: Syntax<'_>) -> Vec<Option<&str>> {
    let parts = match pair.field("value") {
        Some(list) if list.kind() == "array" => list.children().collect(),
        value => vec![value.unwrap_or(pair)],
    };
    parts.into_iter().map(|it| it.string().filter(|it| !it.contains("${"))).collect()
}

/// The strings of a key, unless one is computed or the key is set twice.
fn literals<'p>(code: Syntax<'p>, name: &'p str) -> Option<Vec<&'p str>> {
    let all: Vec<_> = pairs(code, name).collect();
    (all.len() < 2).then(|| all.into_iter().flat_map(values).collect())?
}
