//! The packages, targets and features that `cargo test` and its like select.

use std::collections::HashSet;

use toml::{Table, Value};

use super::pick::{Pick, Tree, glob, is_below};
use crate::command::Invocation;
use crate::inventory::Language;
use crate::lint::reach::{TestCommand, mentions_tests};
use crate::syntax::name::is_in;
use crate::syntax::path::{folders, joined_path};

/// The words of a command, with an alias from `.cargo/config.toml` filled in.
pub fn without_alias(command: &TestCommand, tree: &Tree<'_>) -> Vec<String> {
    let mut words = command.words.clone();
    let at = 1 + usize::from(words.get(1).is_some_and(|it| it.starts_with('+')));
    let inside = joined_path(command.folder.as_deref().unwrap_or_default(), "_");
    let alias = |name: &String| {
        let files = folders(&inside).flat_map(|folder| {
            [".cargo/config.toml", ".cargo/config"].map(|file| tree.setting(folder, file))
        });
        let mut all = files.flatten().filter_map(|text| text.parse::<Table>().ok());
        all.find_map(|settings| settings.get("alias")?.get(name).cloned())
    };
    if let Some(alias) = words.get(at).filter(|_| words[0] == "cargo").and_then(alias) {
        let meant = strings(&alias).into_iter().flat_map(str::split_whitespace);
        words.splice(at..=at, meant.map(String::from));
    }
    words
}

/// A subcommand that is not known may be a tool that runs tests, if anything suggests so.
pub fn runs_no_test(words: &Invocation<'_>, is_for_tests: bool) -> bool {
    const OWN: &str = "build b check c clippy fmt doc install binstall publish package fetch update \
        clean tree metadata vendor generate-lockfile audit deny machete udeps semver-checks login \
        msrv outdated sort bench fuzz zigbuild rustc";
    let is_suggested = is_for_tests
        || is_in("t llvm-cov make mutants", words.subcommand())
        || words.bare_words().any(|it| mentions_tests(it) || is_in("ci all coverage", it))
        || words.bare_words().take(2).any(|it| it.starts_with('$'));
    is_in(OWN, words.subcommand())
        || !is_suggested
        || words.subcommand().is_empty() && !words.arguments.iter().any(|it| it.starts_with('$'))
        || (is_in("hack llvm-cov", words.subcommand())
            && words.has("check clippy build report clean")
            && !words.has("test"))
        || (words.subcommand() == "miri" && words.has("setup"))
        || (words.subcommand() == "run"
            && !words.arguments.iter().any(|it| it.contains("task") || it.contains("test")))
}

fn manifest(tree: &Tree<'_>, folder: &str) -> Option<Table> {
    tree.setting(folder, "Cargo.toml")?.parse().ok()
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(all) => all.iter().flat_map(strings).collect(),
        Value::Table(all) => all
            .iter()
            .filter(|(key, _)| *key != "required-features")
            .flat_map(|(_, it)| strings(it))
            .collect(),
        _ => Vec::new(),
    }
}

fn is_member(listed: &str, package: &str) -> bool {
    listed == package
        || (listed.contains('*')
            && listed.split('/').count() == package.split('/').count()
            && glob(listed).is_some_and(|it| it.is_match(package)))
}

/// The folder of the workspace that lists a package, or else its own.
pub fn workspace<'p>(tree: &Tree<'_>, package: &'p str) -> &'p str {
    let lists_it = |folder: &&str| {
        let members = tree
            .setting(folder, "Cargo.toml")
            .filter(|it| it.contains("[workspace"))
            .and_then(|_| manifest(tree, folder)?.get("workspace")?.get("members").cloned());
        members.is_some_and(|all| {
            strings(&all).iter().any(|it| is_member(&joined_path(folder, it), package))
        })
    };
    folders(package).find(lists_it).unwrap_or(package)
}

pub fn picks<'i>(
    command: &'i TestCommand,
    words: &Invocation<'_>,
    folder: &str,
    tree: &Tree<'i>,
) -> Option<Vec<Pick<'i>>> {
    let has_settings = ["tarpaulin.toml", ".tarpaulin.toml"].map(|it| tree.setting(folder, it));
    let is_read = match words.subcommand() {
        "tarpaulin" => has_settings == [None, None] && !words.has("--packages --config --root -r"),
        "miri" => words.has("test nextest"),
        other => is_in("test nextest llvm-cov", other),
    };
    if !is_read || words.has("--archive-file") {
        return None;
    }
    let own: Vec<_> = ["cargo"]
        .into_iter()
        .chain(words.arguments.iter().copied().take_while(|it| *it != "--"))
        .filter(|it| *it != "miri")
        .collect();
    let words = Invocation::new(&own);
    let flags = words.flags_and_operands().0;
    let values = |names: &str| -> Vec<String> {
        let given = flags.iter().filter(|(flag, _)| is_in(names, flag)).filter_map(|it| it.1);
        given.flat_map(|it| it.split([',', ' '])).map(String::from).collect()
    };
    if flags
        .iter()
        .any(|(flag, _)| flag.len() > 2 && (flag.starts_with("-p") || flag.starts_with("-F")))
    {
        return None;
    }
    let path = joined_path(folder, words.value("--manifest-path").unwrap_or("Cargo.toml"));
    let start = tree.nearest(&path, "Cargo.toml")?;
    let (settings, top) = (manifest(tree, start)?, workspace(tree, start));
    let mut packages: Vec<_> = tree
        .below(top)
        .filter(|it| it.language == Language::Rust)
        .filter_map(|it| tree.nearest(&it.path, "Cargo.toml"))
        .collect();
    packages.sort_unstable();
    packages.dedup();
    let manifests: Vec<_> =
        packages.iter().filter_map(|it| Some((*it, manifest(tree, it)?))).collect();
    let (named, excluded) = (values("-p --package"), values("--exclude"));
    let defaults = settings.get("workspace").and_then(|it| it.get("default-members"));
    let is_default = |package: &str| match defaults {
        Some(all) => strings(all).iter().any(|it| is_member(&joined_path(start, it), package)),
        None => package == start || !settings.contains_key("package"),
    };
    let is_for_all = words.has("--workspace --all");
    // Another feature, or another package, may turn one on.
    let mentioned = manifests.iter().map(|it| &it.1).chain([&settings]).flat_map(|it| it.iter());
    let mentioned = mentioned
        .filter(|(key, _)| *key != "package")
        .flat_map(|(_, it)| strings(it))
        .map(String::from);
    let features: HashSet<_> = values("--features -F")
        .into_iter()
        .chain(mentioned)
        .chain(["default".to_owned()])
        .filter_map(|it| Some(it.rsplit('/').next()?.to_owned()))
        .collect();
    let mut picks = Vec::new();
    for (package, settings) in &manifests {
        let name =
            settings.get("package").and_then(|it| it.get("name")?.as_str()).unwrap_or_default();
        let is_named = named
            .iter()
            .any(|it| it.contains(['*', '?', '#']) || it.split('@').next() == Some(name));
        let is_chosen = if is_for_all {
            !excluded.iter().any(|it| it == name)
        } else {
            is_named || (named.is_empty() && is_default(package))
        };
        if !is_chosen {
            continue;
        }
        let targets = Targets {
            is_narrowed: words
                .has("--lib --bins --bin --test --doc --examples --example --benches --bench")
                && !words.has("--tests --all-targets"),
            has_library: words.has("--lib"),
            has_binaries: words.has("--bins --bin"),
            tests: values("--test"),
            has_own_layout: has_own_layout(settings, words.has("--test")),
            is_for_docs: words.has("--doc"),
        };
        let (mut pick, package) =
            (Pick::new(command, Language::Rust, package), (*package).to_owned());
        pick.tags = (!words.has("--all-features")).then(|| features.iter().cloned().collect());
        pick.filter = Some(Box::new(move |file, tree| {
            tree.nearest(&file.path, "Cargo.toml") == Some(&package)
                && targets.hold(file.path[package.len()..].trim_start_matches('/'))
        }));
        picks.push(pick);
    }
    Some(picks)
}

/// Whether a target that may be chosen lies elsewhere than its kind and name say.
fn has_own_layout(manifest: &Table, names_tests: bool) -> bool {
    let mut code = ["lib", "bin"].iter().filter_map(|it| manifest.get(*it)).flat_map(strings);
    let mut tests = manifest.get("test").and_then(Value::as_array).into_iter().flatten();
    let is_moved = |test: &Value| {
        let text = |key| test.get(key).and_then(Value::as_str);
        text("path")
            .is_some_and(|it| it != format!("tests/{}.rs", text("name").unwrap_or_default()))
    };
    code.any(|it| it.ends_with(".rs") && !it.starts_with("src/"))
        || (names_tests && tests.any(is_moved))
}

struct Targets {
    is_narrowed: bool,
    has_library: bool,
    has_binaries: bool,
    tests: Vec<String>,
    has_own_layout: bool,
    is_for_docs: bool,
}

impl Targets {
    /// The path is from the package's folder. A module may belong to any target around it.
    fn hold(&self, path: &str) -> bool {
        let named = |name: &str| self.tests.iter().any(|it| it == name || it.contains(['*', '?']));
        match path.split('/').collect::<Vec<_>>()[..] {
            _ if !self.is_narrowed || (self.has_own_layout && !self.is_for_docs) => true,
            ["tests", file] => named(file.trim_end_matches(".rs")),
            ["tests", ..] => !self.tests.is_empty(),
            ["src", "lib.rs"] => self.has_library,
            ["src", "main.rs"] => self.has_binaries,
            _ if is_below(path, "src/bin") => self.has_binaries,
            _ => self.has_library || self.has_binaries,
        }
    }
}
