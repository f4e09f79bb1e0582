//! The targets of make, the recipes of just, and the environments of tox.

use std::collections::{HashMap, HashSet};

use super::label::{Purpose, may_be_for_tests, mentions_tests};
use super::record::Origin;
use super::walker::{Unit, Walker};
use crate::command::{Invocation, Tool};
use crate::inventory::Language;
use crate::lint::parsed::{Content, Parsed};
use crate::lint::scope::{Scope, TOP, is_known};
use crate::syntax::make::{Expander, Makefile, Recipe};
use crate::syntax::path;
use crate::syntax::task::Tasks;
use crate::syntax::{Excerpt, tox};

/// The most Makefiles that one includes.
const MOST_PARTS: usize = 64;

type Part<'a> = (&'a Parsed<'a>, &'a Makefile<'a>);

impl<'a> Walker<'a> {
    pub(super) fn make(&mut self, command: &Invocation<'_>, mut scope: Scope, origin: Origin) {
        let (flags, operands) = command.flags_and_operands();
        let mut file = None;
        for (flag, value) in flags {
            match (flag, value) {
                ("-C" | "--directory", Some(folder)) => scope.enter(folder),
                ("-f" | "--file" | "--makefile", Some(_)) => file = value,
                ("-n" | "--dry-run" | "--version", _) => return,
                _ => flag.strip_prefix("-C").into_iter().for_each(|folder| scope.enter(folder)),
            }
        }
        let pairs = command
            .arguments
            .iter()
            .filter(|it| !it.starts_with('-'))
            .filter_map(|it| it.split_once('='));
        let variables: Vec<_> =
            pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        // `-j 4`, `-j $(nproc)`
        let counts: Vec<_> =
            command.arguments.windows(2).filter(|it| it[0] == "-j").map(|it| it[1]).collect();
        let is_count = |it: &&str| counts.contains(it) && !it.starts_with(char::is_alphabetic);
        let mut goals: Vec<_> =
            operands.into_iter().filter(|it| !it.contains('=') && !is_count(it)).collect();
        let parsed = self.recipe_file("make", file, &scope, origin);
        let Some(parsed) = parsed else {
            if goals.iter().any(|it| !is_known(it) || (may_be_for_tests(it) && *it != "all")) {
                self.reach.open_all("a Makefile is not known");
            }
            return;
        };
        goals.extend(goals.is_empty().then_some(""));
        variables.iter().for_each(|(name, value)| scope.set(name, value.clone(), true));
        for goal in goals {
            self.queue(
                Unit::Goal(goal.to_owned(), variables.clone()),
                parsed,
                scope.child(&[]),
                origin,
            );
        }
    }

    fn recipe_file(
        &mut self,
        program: &str,
        named: Option<&str>,
        scope: &Scope,
        origin: Origin,
    ) -> Option<&'a Parsed<'a>> {
        match named {
            Some(path) => self.open("", [&*scope.resolve(path)?], origin),
            None => self.open(
                scope.folder.as_ref()?,
                Tool::recipe_files(program).map(|it| -> &str { it }),
                origin,
            ),
        }
    }

    /// A Makefile and those that it includes, with the variables of them all.
    fn parts(
        &mut self,
        root: &'a Parsed<'a>,
        given: &[(String, String)],
        scope: &Scope,
        origin: Origin,
    ) -> (Vec<Part<'a>>, HashMap<&'a str, String>) {
        let (mut parts, mut pending, mut all) =
            (Vec::<Part<'a>>::new(), vec![root], Makefile::default());
        all.variables.extend(scope.folder.as_ref().map(|it| ("CURDIR", format!("{TOP}/{it}"))));
        while let Some(parsed) = pending.pop().filter(|_| parts.len() < MOST_PARTS) {
            let Content::Make(makefile) = &parsed.content else { continue };
            if parts.iter().any(|(known, _)| known.file.name == parsed.file.name) {
                continue;
            }
            parts.push((parsed, makefile));
            self.spend(makefile.variables.len() + makefile.recipes.len());
            for (name, value) in &makefile.variables {
                let given = given.iter().find(|it| it.0 == *name).map(|it| it.1.clone());
                // The environment wins only over `?=`.
                let is_sure = !makefile.changing.contains(name)
                    && !all.variables.contains_key(name)
                    && scope.get(name).is_none();
                all.variables.insert(
                    name,
                    given.unwrap_or_else(|| {
                        if is_sure { value.clone() } else { "$(shell )".to_owned() }
                    }),
                );
            }
            for list in &makefile.includes {
                for path in Expander::new(&all, "").list(list).split_whitespace() {
                    let (names, is_sure) = self.files_at(path, scope);
                    pending.extend(
                        names
                            .into_iter()
                            .filter_map(|name| self.open("", [name], origin.sure_if(is_sure))),
                    );
                }
            }
        }
        (parts, all.variables)
    }

    pub(super) fn goal(
        &mut self,
        root: &'a Parsed<'a>,
        goal: &str,
        given: &[(String, String)],
        scope: Scope,
        origin: Origin,
    ) {
        let (parts, variables) = self.parts(root, given, &scope, origin);
        let all = Makefile { variables, ..Makefile::default() };
        let mut lists = Expander::new(&all, root.file.text);
        let (mut rules, mut patterns) =
            (HashMap::<String, Vec<(Part<'a>, &Recipe<'_>)>>::new(), Vec::new());
        let mut first = all.variables.get(".DEFAULT_GOAL").cloned();
        for (part, recipe) in
            parts.iter().flat_map(|part| part.1.recipes.iter().map(move |it| (*part, it)))
        {
            for target in lists.list(recipe.targets).split_whitespace() {
                match target.split_once('%') {
                    Some((start, end)) => {
                        patterns.push((start.to_owned(), end.to_owned(), part, recipe))
                    }
                    None => rules.entry(target.to_owned()).or_default().push((part, recipe)),
                }
                first = first.or_else(|| {
                    (!target.starts_with('.') && !target.contains('%')).then(|| target.to_owned())
                });
            }
        }
        let goal = if goal.is_empty() { first.unwrap_or_default() } else { goal.to_owned() };
        let (mut pending, mut seen) = (vec![(goal.clone(), origin)], HashSet::new());
        while let Some((target, from)) = pending.pop().filter(|_| self.spend(1 + patterns.len())) {
            if !seen.insert(target.clone()) {
                continue;
            }
            let mut found = rules.get(&target).cloned().unwrap_or_default();
            if found.iter().all(|(_, recipe)| recipe.lines.is_empty()) {
                let fitting = patterns.iter().filter(|(start, end, ..)| {
                    target.starts_with(start)
                        && target.ends_with(end)
                        && start.len() + end.len() > 0
                });
                found.extend(fitting.map(|(.., part, recipe)| (*part, *recipe)));
            }
            let why = || format!("the target `{target}` is not known");
            let is_named = mentions_tests(&target) && !target.contains(['/', '.']);
            let is_asked_for = target == goal && (may_be_for_tests(&goal) || !is_known(&goal));
            if found.is_empty() && (is_named || is_asked_for) {
                self.reach.open_all(&why());
            } else if found.is_empty()
                && from.is_for_tests()
                && !is_known(&target)
                && !target.contains('/')
            {
                self.reach.suspect(None, "", from, &why());
            }
            for ((parsed, makefile), recipe) in found {
                let mut origin = self
                    .reach
                    .through(from, format!("{}: {target}", parsed.file.name))
                    .named(&target);
                // It makes a file.
                if target.contains(['/', '$']) && !origin.is_for_tests() {
                    origin.purpose = Purpose::Other;
                }
                let needs = lists.list(recipe.prerequisites);
                pending.extend(needs.split_whitespace().rev().map(|it| (it.to_owned(), origin)));
                let origin = origin.sure_if(!recipe.is_conditional);
                let mut expander = Expander::new(&all, parsed.file.text);
                expander.start_recipe(&target, |_| true);
                let is_one_shell = makefile.is_one_shell || parts[0].1.is_one_shell;
                for lines in recipe.lines.chunks(if is_one_shell { usize::MAX } else { 1 }) {
                    let mut script = Excerpt::default();
                    for line in lines {
                        self.reach.mark(parsed.file.name, line.clone(), origin);
                        expander.append(line.clone(), &mut script);
                    }
                    self.code(&script.text, scope.clone(), origin);
                }
            }
        }
    }

    pub(super) fn just(&mut self, command: &Invocation<'_>, mut scope: Scope, origin: Origin) {
        let named = command.value("-f").or(command.value("--justfile"));
        let mut parsed = self.recipe_file("just", named, &scope, origin);
        while parsed.is_none()
            && named.is_none()
            && scope.folder.as_ref().is_some_and(|it| !it.is_empty())
        {
            scope.folder = scope.folder.as_deref().map(|it| path::folder(it).to_owned());
            parsed = self.recipe_file("just", None, &scope, origin);
        }
        let Some(parsed @ Parsed { content: Content::Tasks(tasks), .. }) = parsed else {
            return self.reach.open_all("a justfile is not known");
        };
        if command.only_informs() || command.has("--fmt --summary --evaluate --dry-run") {
            return;
        }
        let mut names: Vec<_> =
            command.flags_and_operands().1.into_iter().filter(|it| !it.contains('=')).collect();
        if names.is_empty() {
            names.extend(tasks.defaults.iter().map(String::as_str));
        }
        for name in names {
            self.queue(Unit::Named(name.to_owned()), parsed, scope.elsewhere(), origin);
            if tasks
                .tasks
                .iter()
                .any(|it| it.has_parameters && it.names.iter().any(|it| it == name))
            {
                break;
            }
        }
    }

    pub(super) fn tox(&mut self, command: &Invocation<'_>, scope: Scope, origin: Origin) {
        let parsed = self.recipe_file(
            "tox",
            command.value("-c").or(command.value("--conf")),
            &scope,
            origin,
        );
        let Some(parsed @ Parsed { content: Content::Tasks(tasks), .. }) = parsed else {
            return self.reach.open(Language::Python, "the settings of tox are not known");
        };
        if command.only_informs() || command.has("-l -a list config") {
            return;
        }
        let mut parts = command.arguments.splitn(2, |it| *it == "--");
        let (own, passed_on) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let lists =
            own.iter().enumerate().filter_map(|(at, word)| match word.strip_prefix("-e")? {
                "" => own.get(at + 1).copied(),
                list => Some(list.trim_start_matches('=')),
            });
        let mut lists: Vec<_> = lists.collect();
        lists.extend(scope.get("TOXENV").filter(|_| lists.is_empty()));
        let is_sure = own.iter().chain(&lists).all(|it| is_known(it) && *it != "ALL")
            && !command.has("-f -m");
        let mut names: Vec<_> = lists.iter().flat_map(|it| tox::names(it)).collect();
        if lists.is_empty() {
            names = if tasks.defaults.is_empty() {
                vec!["py".to_owned()]
            } else {
                tasks.defaults.clone()
            };
        }
        let scope = scope.child(passed_on);
        for name in names.into_iter().filter(|_| is_sure) {
            self.queue(Unit::Named(name), parsed, scope.clone(), origin);
        }
        // A plugin or a variable may pick others.
        if !is_sure
            || (lists.is_empty()
                && (parsed.file.text.contains("[gh") || parsed.file.text.contains("[travis")))
        {
            for name in tasks.tasks.iter().flat_map(|it| &it.names) {
                self.queue(Unit::Named(name.clone()), parsed, scope.clone(), origin.unsure());
            }
        }
    }

    pub(super) fn task(
        &mut self,
        parsed: &'a Parsed<'a>,
        tasks: &'a Tasks,
        name: &str,
        mut scope: Scope,
        origin: Origin,
    ) {
        let (file, is_tox) = (parsed.file.name, tasks.shell.is_none());
        let named = |name: &str| tasks.tasks.iter().find(|it| it.names.iter().any(|it| it == name));
        self.spend(tasks.tasks.len() / 16);
        let Some(task) = named(name).or(named("")) else {
            if may_be_for_tests(name) || !is_known(name) {
                self.reach.open_all(&format!("`{name}` is not in {file}"));
            }
            return;
        };
        let origin = self.reach.through(origin, format!("{file}: {name}")).named(name);
        scope.folder = (!task.moves).then(|| path::folder(file).to_owned());
        for need in task.needs.iter().filter(|_| !is_tox) {
            self.queue(Unit::Named(need.clone()), parsed, scope.clone(), origin);
        }
        let base = named("").filter(|_| is_tox && !task.needs.is_empty());
        for command in task.commands.iter().chain(base.into_iter().flat_map(|it| &it.commands)) {
            let is_own = tox::is_for(&command.factors, name);
            if is_own || !origin.is_sure || name == "py" {
                let origin = origin.sure_if(is_own);
                self.reach.mark(file, command.span.clone(), origin);
                self.code(&command.script.text, scope.clone(), origin);
            }
        }
    }
}
