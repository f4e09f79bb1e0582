//! Moves what tools write outside a project to a writable folder, where confinement would refuse it.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::mirror::Mirror;
use super::removal::remove;
use crate::process::Context;
use crate::process::confinement::Confinement;

/// Caches that are written all through, and that a tool can do without. They start empty.
const REBUILT: [&str; 7] = [
    "CCACHE_DIR",
    "GOCACHE",
    "GOLANGCI_LINT_CACHE",
    "PIP_CACHE_DIR",
    "SCCACHE_DIR",
    "UV_CACHE_DIR",
    "npm_config_cache",
];

/// Files that a step of GitHub Actions appends to.
const STEP_FILES: [&str; 4] = ["GITHUB_ENV", "GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"];

/// Downloaded packages. An earlier commit may need a version that is not there yet.
struct Store {
    /// The files by which a project shows that it uses the tool.
    manifests: &'static [&'static str],
    variable: &'static str,
    /// Where it is in HOME without the variable.
    default: Option<&'static str>,
}

const GRADLE_FILES: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle"];

const GRADLE_LEFT_OUT: &[&str] = &[".tmp", "caches", "daemon", "native"];
const STORES: [Store; 5] = [
    Store { manifests: &["Cargo.toml"], variable: "CARGO_HOME", default: Some(".cargo") },
    Store { manifests: &["go.mod"], variable: "GOPATH", default: Some("go") },
    Store { manifests: &["go.mod"], variable: "GOMODCACHE", default: None },
    Store { manifests: &["pom.xml"], variable: "MAVEN_USER_HOME", default: Some(".m2") },
    Store { manifests: GRADLE_FILES, variable: "GRADLE_USER_HOME", default: Some(".gradle") },
];

#[derive(Default)]
pub struct Caches {
    variables: Vec<(String, OsString)>,
    mirror: Mirror,
    /// Never an overlay, since truegreen reads what a probe leaves there.
    temporary: PathBuf,
}

struct Planner<'a> {
    context: &'a Context,
    confinement: &'a Confinement,
    project: &'a Path,
    writable: &'a Path,
    caches: Caches,
}

impl Caches {
    /// `has_file` says whether the project has a file of that name.
    pub fn plan(
        context: &Context,
        confinement: &Confinement,
        project: &Path,
        writable: &Path,
        has_file: &dyn Fn(&str) -> bool,
    ) -> Self {
        let mut planner =
            Planner { context, confinement, project, writable, caches: Self::default() };
        let home = planner.refused("HOME");
        for store in STORES.iter().filter(|it| it.manifests.iter().any(|name| has_file(name))) {
            planner.move_store(store, home.as_deref());
        }
        planner.move_variables(home.is_some());
        home.iter().for_each(|home| planner.move_home(home));
        planner.move_temporary();
        planner.tell_java(home.is_some(), GRADLE_FILES.iter().any(|name| has_file(name)));
        planner.caches
    }

    /// Readies the folders for one run, and points the context at them.
    pub fn apply(&self, context: &mut Context) -> io::Result<()> {
        remove(&self.temporary)?;
        std::fs::create_dir(&self.temporary)?;
        self.variables.iter().for_each(|(name, value)| context.set_var(name, value));
        self.mirror.renew()
    }
}

impl Planner<'_> {
    /// The path that a variable holds, if no command could write there.
    fn refused(&self, name: &str) -> Option<PathBuf> {
        let path = Path::new(self.context.var(name)?);
        let is_outside = path.is_absolute() && !path.starts_with(self.project);
        (is_outside && self.confinement.refuses(path)).then(|| path.to_owned())
    }

    fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.caches.variables.push((name.to_owned(), value.into()));
    }

    /// Points a variable at a place of its own, and gives that.
    fn divert(&mut self, name: &str) -> PathBuf {
        let place = self.writable.join(name);
        self.set(name, &place);
        place
    }

    fn move_store(&mut self, store: &Store, home: Option<&Path>) {
        let (real, place) = match (self.refused(store.variable), home.zip(store.default)) {
            (Some(real), _) => (real, self.divert(store.variable)),
            (None, Some((home, default))) if self.context.var(store.variable).is_none() => {
                (home.join(default), self.writable.join("HOME").join(default))
            }
            _ => return,
        };
        let is_gradle = store.manifests == GRADLE_FILES;
        self.caches.mirror.add_store(&real, &place, if is_gradle { GRADLE_LEFT_OUT } else { &[] });
        if is_gradle && real.join("caches/modules-2").is_dir() {
            self.set("GRADLE_RO_DEP_CACHE", real.join("caches"));
        }
    }

    fn move_variables(&mut self, moves_home: bool) {
        for name in REBUILT.into_iter().chain(STEP_FILES) {
            let is_in_home = REBUILT.contains(&name) && self.context.var(name).is_none();
            if self.refused(name).is_some() || (moves_home && is_in_home) {
                self.divert(name);
            }
        }
        for name in self.context.env.keys().filter_map(|name| name.to_str()) {
            let is_shared = name.starts_with("XDG_") && name.ends_with("_HOME");
            let is_cache = name.to_uppercase().contains("CACHE") || name == "RUNNER_TEMP";
            let is_new = !self.caches.variables.iter().any(|(moved, _)| moved == name);
            let real = self.refused(name).filter(|path| !path.is_file());
            if let Some(real) = real.filter(|_| is_new && (is_shared || is_cache)) {
                let place = self.divert(name);
                self.caches.mirror.add_shared(&real, &place, |_| true);
            }
        }
    }

    fn move_home(&mut self, home: &Path) {
        let place = self.divert("HOME");
        let mirror = &mut self.caches.mirror;
        // Inner ones first, so that each tool in them has an allowance of its own.
        for shared in [".cache", ".local/state", ".local/share", ".local", "Library/Caches"] {
            if home.join(shared).is_dir() {
                mirror.add_shared(&home.join(shared), &place.join(shared), |_| true);
            }
        }
        if home.join("Library/Caches").is_dir() {
            mirror.add_shared(&home.join("Library"), &place.join("Library"), |_| false);
        }
        mirror.add_shared(home, &place, |name| {
            name.starts_with('.') || name == "tmp" || name.to_lowercase().contains("cache")
        });
    }

    fn move_temporary(&mut self) {
        let folder = self.divert("TMPDIR");
        for name in ["TMP", "TEMP"].into_iter().filter(|name| self.context.var(name).is_some()) {
            self.set(name, &folder);
        }
        self.caches.temporary = folder;
    }

    /// Java reads neither HOME nor TMPDIR.
    fn tell_java(&mut self, moves_home: bool, uses_gradle: bool) {
        let property = |key, name| format!("\"-D{key}={}\"", self.writable.join(name).display());
        let moves_temporary = self.confinement.refuses("/tmp".as_ref());
        let home = moves_home.then(|| property("user.home", "HOME"));
        let temporary = moves_temporary.then(|| property("java.io.tmpdir", "TMPDIR"));
        let options: Vec<_> = home.into_iter().chain(temporary).collect();
        if !options.is_empty() {
            self.append("JAVA_TOOL_OPTIONS", &options.join(" "));
        }
        if uses_gradle {
            // A daemon that is already running would build the project itself, unconfined.
            self.append("GRADLE_OPTS", "-Dorg.gradle.daemon=false");
        }
    }

    fn append(&mut self, name: &str, options: &str) {
        let old = self.context.var(name).unwrap_or_default();
        self.set(name, format!("{old} {options}").trim_start());
    }
}
