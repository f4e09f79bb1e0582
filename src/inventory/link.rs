//! What files tell about each other: the bases of classes, and the modules that include others.

use std::collections::{HashMap, HashSet};

use super::written::{Class, Collection, Language, Role, Standing, TestFile};

const MOST_ANCESTORS: usize = 64;
const MOST_CONDITIONS: usize = 16;

pub fn link(files: &mut [TestFile]) {
    include(files);
    collect_classes(files);
    for file in files.iter_mut().filter(|it| it.role == Role::Support) {
        file.tests.iter_mut().for_each(|test| test.standing = Standing::Shared);
        file.classes.iter_mut().for_each(|class| class.inherits_tests = false);
    }
}

/// Gives each included file its module's path, and the conditions of the way to it.
fn include(files: &mut [TestFile]) {
    let by_path: HashMap<_, _> =
        files.iter().enumerate().map(|(at, it)| (it.path.as_str(), at)).collect();
    let target = |from: usize, paths: &[String]| {
        paths.iter().filter_map(|it| by_path.get(it.as_str()).copied()).find(|to| *to != from)
    };
    let targets_of =
        |from: usize| files[from].includes.iter().map(|it| target(from, &it.paths)).collect();
    let targets: Vec<Vec<_>> = (0..files.len()).map(targets_of).collect();
    let included: HashSet<_> = targets.iter().flatten().flatten().collect();
    let mut open: Vec<_> =
        (0..files.len()).filter(|it| !included.contains(it)).map(|it| (it, Vec::new())).collect();
    let mut reached = HashSet::new();
    while let Some((from, outer)) = open.pop() {
        for (index, to) in targets[from].iter().enumerate() {
            let Some(to) = to.filter(|to| reached.insert(*to)) else { continue };
            let include = &files[from].includes[index];
            let conditions: Vec<_> =
                outer.iter().chain(&include.conditions).take(MOST_CONDITIONS).cloned().collect();
            let module = [files[from].module.as_str(), &include.module].join("::");
            files[to].module = module.trim_matches(':').to_owned();
            files[to].program = files[from].program.clone();
            for test in &mut files[to].tests {
                test.conditions.extend(conditions.iter().cloned());
            }
            open.push((to, conditions));
        }
    }
}

/// The classes of some files, by name.
pub struct Classes<'f> {
    by_name: HashMap<(Language, &'f str), Vec<(usize, &'f Class)>>,
    files: &'f [TestFile],
}

impl<'f> Classes<'f> {
    pub fn of(files: &'f [TestFile]) -> Self {
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for (at, file) in files.iter().enumerate() {
            for class in &file.classes {
                by_name.entry((file.language, class.name.as_str())).or_default().push((at, class));
            }
        }
        Self { by_name, files }
    }

    /// What a class derives from, nearest first, each with its file. Imports are not followed: a
    /// name means the class of the same file, or else any that has it.
    pub fn ancestors(&self, file: usize, class: &'f Class) -> Vec<(usize, &'f Class)> {
        let (mut found, mut next) = (vec![(file, class)], 0);
        while let Some((file, class)) = found.get(next).copied().filter(|_| next < MOST_ANCESTORS) {
            next += 1;
            for base in &class.bases {
                let named = self.in_language(self.files[file].language, base);
                let near = &named[named.partition_point(|it| it.0 < file)
                    ..named.partition_point(|it| it.0 <= file)];
                let is_new =
                    |it: &&(usize, &Class)| !found.iter().any(|old| std::ptr::eq(old.1, it.1));
                let has_other = near.iter().any(|it| !std::ptr::eq(it.1, class));
                let meant = if has_other { near } else { named };
                let new: Vec<_> = meant.iter().take(8).filter(is_new).copied().collect();
                found.extend(new);
            }
        }
        found.split_off(1)
    }

    /// The classes of this name, in any language.
    pub fn named(&self, name: &str) -> Vec<(usize, &'f Class)> {
        let languages = [Language::Python, Language::Ruby, Language::Java].into_iter();
        let named = languages.flat_map(|it| self.in_language(it, name));
        named.filter(|(_, class)| !class.is_group).copied().collect()
    }

    fn in_language<'s>(&'s self, language: Language, name: &'s str) -> &'s [(usize, &'f Class)] {
        self.by_name.get(&(language, name)).map_or(&[], Vec::as_slice)
    }
}

/// What the bases of a class make of it.
struct Lineage {
    is_collected: bool,
    is_test_case: bool,
    /// A base was not read, so it may be a `TestCase`.
    has_unknown_base: bool,
    /// A subclass may run its tests.
    is_base: bool,
    inherits_tests: bool,
}

fn collect_classes(files: &mut [TestFile]) {
    let classes = Classes::of(files);
    let bases: HashSet<_> =
        files.iter().flat_map(|it| &it.classes).flat_map(|it| &it.bases).collect();
    let lineage = |at: usize, class| {
        let ancestors = classes.ancestors(at, class);
        let line = || [class].into_iter().chain(ancestors.iter().map(|it| it.1));
        let is_test_case = line().flat_map(|it| &it.bases).any(|it| it.ends_with("TestCase"));
        let declared = line().find_map(|it| {
            if let Collection::Declared(is) = it.collection { Some(is) } else { None }
        });
        let is_collected = class.collection != Collection::Never
            && declared.unwrap_or(is_test_case || class.collection == Collection::ByName);
        let has_unknown_base = line()
            .flat_map(|it| &it.bases)
            .any(|it| classes.in_language(files[at].language, it).is_empty());
        Lineage {
            is_collected,
            is_test_case,
            has_unknown_base,
            is_base: bases.contains(&class.name),
            inherits_tests: is_collected && ancestors.iter().any(|it| !it.1.tests.is_empty()),
        }
    };
    let of_file = |at: usize| files[at].classes.iter().map(|it| lineage(at, it)).collect();
    let lineages: Vec<Vec<_>> = (0..files.len()).map(of_file).collect();
    for (file, lineages) in files.iter_mut().zip(lineages) {
        let is_python = file.language == Language::Python;
        for (class, lineage) in file.classes.iter_mut().zip(lineages) {
            class.inherits_tests = lineage.inherits_tests;
            let is_open = lineage.has_unknown_base || lineage.is_base;
            for test in &mut file.tests[class.tests.clone()] {
                test.standing = match test.standing {
                    Standing::Shadowed(_) if !lineage.is_collected && !is_open => Standing::Shared,
                    Standing::Shadowed(_) => continue,
                    _ if !lineage.is_collected => Standing::Shared,
                    Standing::Refused(_) if is_python && lineage.is_test_case => Standing::Direct,
                    Standing::Refused(_) if is_python && lineage.is_base => Standing::Shared,
                    Standing::Refused(_) if is_python && is_open => Standing::Direct,
                    standing => standing,
                };
            }
        }
    }
}
