//! npm, yarn, pnpm and bun, and the tools that run their scripts across a workspace.

use globset::{Glob, GlobSet};

use super::label::{Purpose, mentions_tests};
use super::record::Origin;
use super::walker::{Unit, Walker, may_fit};
use crate::command::{Invocation, program_name};
use crate::input::yaml::{self, Repeats};
use crate::input::{MIB, read_text};
use crate::inventory::Language;
use crate::lint::manifest::Manifest;
use crate::lint::parsed::{Content, Parsed};
use crate::lint::scope::{Scope, is_known};
use crate::syntax::name::is_in;
use crate::syntax::path::{self, file_name, joined_path};

/// A package, and whether the command is surely for it.
type Chosen<'a> = (&'a Parsed<'a>, bool);

/// A package manager's command line.
#[derive(Default)]
struct Request<'w> {
    filters: Vec<&'w str>,
    is_for_all: bool,
    /// Whether a flag leaves out members in some way that is not followed.
    is_narrowed: bool,
    /// The script or subcommand, and its arguments.
    words: Vec<&'w str>,
}

impl<'w> Request<'w> {
    fn of(manager: &str, arguments: &[&'w str], scope: &mut Scope) -> Self {
        let (mut request, mut rest) = (Self::default(), arguments.iter().copied());
        while let Some(word) = rest.next() {
            let (flag, attached) =
                word.split_once('=').map_or((word, None), |(flag, it)| (flag, Some(it)));
            let mut value = || attached.or_else(|| rest.next()).unwrap_or_default();
            match flag {
                "--" => request.words.extend(rest.by_ref()),
                // Only npm takes flags after the script's name for itself.
                _ if manager != "npm" && !request.words.is_empty() => request.words.push(word),
                "--prefix" | "-C" | "--dir" | "--cwd" => scope.enter(value()),
                "-w" if manager == "pnpm" => scope.folder = Some(String::new()),
                "-w" | "--workspace" | "workspace" | "--filter" | "-F" => {
                    request.filters.push(value())
                }
                "-r" | "--recursive" | "recursive" | "--workspaces" | "-ws" | "workspaces"
                | "foreach" => request.is_for_all = true,
                "--include" | "--exclude" | "--from" => request.is_narrowed |= !value().is_empty(),
                "--workspace-concurrency" | "--reporter" | "--loglevel" | "--jobs" | "-j" => {
                    _ = value()
                }
                "run" | "run-script" if request.words.is_empty() => {}
                _ if word.starts_with('-') => {}
                _ => request.words.push(word),
            }
        }
        request
    }
}

fn manifest<'p>(parsed: &'p Parsed<'_>) -> Option<&'p Manifest> {
    if let Content::Package(manifest) = &parsed.content { Some(manifest) } else { None }
}

impl<'a> Walker<'a> {
    pub(super) fn package_manager(&mut self, words: &[&str], mut scope: Scope, mut origin: Origin) {
        let manager = program_name(words[0]);
        if let ("bun", ["test", arguments @ ..]) = (&*manager, &words[1..]) {
            return self.runner(
                &Invocation::new(words),
                &[&["test"], arguments].concat(),
                scope,
                origin,
            );
        }
        let request = Request::of(&manager, &words[1..], &mut scope);
        let [name, ref arguments @ ..] = request.words[..] else { return };
        let is_explicit = words.iter().any(|it| matches!(*it, "run" | "run-script"));
        if !is_explicit
            && is_in("install i ci add remove config set cache audit link view info", name)
        {
            return;
        }
        let name = match name {
            "t" | "cit" | "it" | "install-test" | "install-ci-test" if !is_explicit => "test",
            "publish" if !is_explicit => "prepublishOnly",
            name => name,
        };
        let is_for_members = request.is_for_all || !request.filters.is_empty();
        let chosen = match self.package_at(&scope, origin) {
            _ if is_for_members => self.members(&request.filters, &scope, origin),
            None if scope.folder.is_none() => self.with_script(name),
            own => own.map(|it| (it, true)).into_iter().collect(),
        };
        if chosen.is_empty() && is_in("exec dlx x", name) && origin.depth < 32 {
            origin.depth += 1;
            return self.command(arguments, scope, origin);
        }
        let is_here = || scope.folder.as_ref().is_some_and(|it| self.context.path(it).is_dir());
        if !is_known(name)
            || (chosen.is_empty() && mentions_tests(name) && (is_for_members || !is_here()))
        {
            return self
                .reach
                .open(Language::JavaScript, &format!("`{manager} {name}` is not known"));
        }
        origin.depth += 1;
        for (parsed, is_sure) in chosen {
            let origin = origin.sure_if(is_sure && !request.is_narrowed);
            let mut scope = scope.child(arguments);
            if manifest(parsed).is_some_and(|it| it.script(name).is_some()) {
                self.queue(Unit::Named(name.to_owned()), parsed, scope, origin);
            } else if origin.depth < 32
                && !name.contains(':')
                && (is_in("exec dlx x", name)
                    || (manager != "npm" && !(is_for_members && name == "test")))
            {
                if is_for_members {
                    scope.folder = Some(path::folder(parsed.file.name).to_owned());
                }
                self.command(
                    if is_in("exec dlx x", name) { arguments } else { &request.words },
                    scope,
                    origin,
                );
            }
        }
    }

    /// turbo and lerna run scripts in every member, and `run-s` and its like in this package.
    pub(super) fn script_runner(&mut self, command: &Invocation<'_>, scope: Scope, origin: Origin) {
        let is_wide = is_in("turbo lerna nx", &command.program);
        let mut filters: Vec<_> = (command.arguments.iter().enumerate())
            .filter_map(|(at, word)| match *word {
                "--filter" | "-F" | "--scope" => command.arguments.get(at + 1).copied(),
                _ => word.strip_prefix("--filter=").or(word.strip_prefix("--scope=")),
            })
            .collect();
        // A task may wait for the tests of other packages.
        let settings = || read_text(self.context, "turbo.json".as_ref(), MIB);
        if !filters.is_empty()
            && (settings().is_ok_and(|it| it.contains("^test") || it.contains("#test"))
                || command.has("--include-dependencies --include-dependents"))
        {
            filters.clear();
        }
        let chosen = match self.package_at(&scope, origin) {
            _ if is_wide => self.members(&filters, &scope, origin),
            own => own.map(|it| (it, true)).into_iter().collect(),
        };
        // nx has targets of its own, and turbo runs a task's dependencies.
        let is_open = (command.program == "nx" || command.has("exec") || chosen.is_empty())
            && command.arguments.iter().any(|it| mentions_tests(it));
        if is_open
            || command
                .arguments
                .iter()
                .any(|it| !is_known(it) || (is_wide && is_in("ci check", it)))
        {
            self.reach.open(Language::JavaScript, &command.program);
        }
        let is_narrowed = command.program == "nx" || command.has("--filter -F --scope --ignore");
        let patterns: Vec<_> = command
            .bare_words()
            .filter_map(|it| it.split(' ').next())
            .filter(|it| is_known(it))
            .collect();
        for (parsed, is_sure) in chosen {
            for script in manifest(parsed).into_iter().flat_map(|it| &it.scripts) {
                // One `*` stops at a colon.
                let fits = |it: &&str| {
                    may_fit(it, &script.name)
                        && (it.contains("**")
                            || it.matches(':').count() == script.name.matches(':').count())
                };
                if patterns.iter().any(fits) {
                    self.queue(
                        Unit::Named(script.name.clone()),
                        parsed,
                        scope.child(&[]),
                        origin.sure_if(is_sure && !is_narrowed),
                    );
                }
            }
        }
    }

    pub(super) fn package_script(
        &mut self,
        parsed: &'a Parsed<'a>,
        manifest: &Manifest,
        name: &str,
        mut scope: Scope,
        origin: Origin,
    ) {
        let file = parsed.file.name;
        scope.folder = Some(path::folder(file).to_owned());
        for label in [format!("pre{name}"), name.to_owned(), format!("post{name}")] {
            let Some(script) = manifest.script(&label) else { continue };
            let outer = if origin.is_in_package { origin.purpose } else { Purpose::Unknown };
            let mut origin = self.reach.through(origin, format!("{file}: {label}"));
            origin.purpose = outer.within(&label);
            origin.is_in_package = true;
            self.reach.mark(file, script.span.clone(), origin);
            let has_more =
                label == name && scope.arguments.as_ref().is_none_or(|it| !it.is_empty());
            self.code(
                &[&*script.command, if has_more { " \"$@\"" } else { "" }].concat(),
                scope.clone(),
                origin,
            );
        }
    }

    fn package_at(&mut self, scope: &Scope, origin: Origin) -> Option<&'a Parsed<'a>> {
        let own = scope.folder.as_deref().filter(|it| self.context.path(it).is_dir())?;
        let mut folders =
            std::iter::successors(Some(own), |it| (!it.is_empty()).then(|| path::folder(it)));
        let folder = folders.find(|it| self.files.has(&joined_path(it, "package.json")))?;
        self.open(folder, ["package.json"], origin)
    }

    /// Those that a command may mean, when it is not known where it runs.
    fn with_script(&mut self, name: &str) -> Vec<Chosen<'a>> {
        let files = self.files;
        self.spend(files.named("package.json").len());
        let all = files.named("package.json").iter().filter_map(|path| files.get(path)?.1);
        let has_it = |it: &&Parsed<'_>| manifest(it).is_some_and(|it| it.script(name).is_some());
        all.filter(has_it).map(|it| (it, false)).collect()
    }

    /// Those that the filters pick. With none, or with one that is not followed, all that may be.
    fn members(&mut self, filters: &[&str], scope: &Scope, origin: Origin) -> Vec<Chosen<'a>> {
        let picked = |filter: &&str| {
            let by_path =
                || self.files.get(&joined_path(&scope.resolve(filter)?, "package.json"))?.1;
            let named = self.files.packages.get(file_name(filter)).into_iter().flatten().copied();
            let mut named = named.filter(|it| {
                manifest(it).is_some_and(|it| it.name == *filter || file_name(&it.name) == *filter)
            });
            named.next().filter(|_| named.next().is_none()).or_else(by_path).map(|it| (it, true))
        };
        if let Some(chosen) =
            filters.iter().map(picked).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
        {
            return chosen;
        }
        let top = scope.folder.clone().unwrap_or_default();
        let mut globs = self
            .package_at(scope, origin)
            .and_then(manifest)
            .map(|it| it.workspaces.clone())
            .unwrap_or_default();
        let listing =
            read_text(self.context, joined_path(&top, "pnpm-workspace.yaml").as_ref(), MIB);
        for root in
            listing.and_then(|text| yaml::parse("", &text, Repeats::Keep)).unwrap_or_default()
        {
            globs.extend(
                root.get("packages")
                    .into_iter()
                    .flat_map(|it| it.items())
                    .filter_map(|it| Some(it.text()?.to_owned())),
            );
        }
        let set =
            GlobSet::new(globs.iter().filter_map(|it| Glob::new(&joined_path(&top, it)).ok()));
        let (set, files) = (set.unwrap_or_default(), self.files);
        self.spend(files.named("package.json").len());
        let is_sure = filters.is_empty() && !globs.iter().any(|it| it.starts_with('!'));
        let all = files.named("package.json").iter().filter_map(|path| files.get(path)?.1);
        let all = all.map(|parsed| (parsed, set.is_match(path::folder(parsed.file.name))));
        // `./packages/*` and `@shop/*`
        let is_plain =
            |it: &&str| is_known(it) && !it.contains(['!', '[', '{', '^']) && !it.contains("..");
        let are_globs = filters.iter().all(is_plain) && filters.iter().any(|it| it.contains('*'));
        let wanted = filters.iter().flat_map(|it| [(*it).to_owned(), joined_path(&top, it) + "*"]);
        let wanted =
            GlobSet::new(wanted.filter_map(|it| Glob::new(&it).ok())).ok().filter(|_| are_globs);
        let fits_filter = |parsed: &Parsed<'_>| {
            let name = manifest(parsed).map_or("", |it| &it.name);
            let names = [name, file_name(name), parsed.file.name];
            wanted.as_ref().is_none_or(|set| names.iter().any(|it| set.is_match(it)))
        };
        all.filter(|(it, is_member)| (*is_member || set.is_empty() || !is_sure) && fits_filter(it))
            .map(|(it, is_member)| (it, is_member && is_sure))
            .collect()
    }
}
