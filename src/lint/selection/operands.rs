//! What each runner makes of its operands.

use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use super::names::{self, of_runner};
use super::pick::{Pick, Tree, glob};
use super::settings::{Settings, may_lead_out};
use super::{cargo, is_named_as_test};
use crate::command::Invocation;
use crate::inventory::Language::{self, JavaScript, Python, Rust};
use crate::lint::reach::{TestCommand, mentions_tests};
use crate::lint::scope::Scope;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::{file_name, folders, joined_path};

pub struct Reader<'r, 'i> {
    pub command: &'i TestCommand,
    pub words: Invocation<'r>,
    pub language: Language,
    pub folder: &'i str,
    pub tree: &'r Tree<'i>,
}

impl<'i> Reader<'_, 'i> {
    /// Nothing, if it may run any test of its language.
    pub fn picks(&self) -> Option<Vec<Pick<'i>>> {
        let mut picks = match &*self.words.program {
            "pytest" | "py.test" => self.pytest()?,
            "manage.py" => self.django()?,
            "unittest" => self.unittest()?,
            "jest" | "vitest" | "playwright" | "react-scripts" | "bun" => self.by_filters()?,
            "mocha" | "_mocha" => self.mocha()?,
            "node" | "tsx" | "ava" | "tap" | "tape" | "rspec"
                if !self.words.has("--pattern -P") =>
            {
                self.by_paths(&self.operands(), &[self.folder.to_owned()])?
            }
            "deno" if self.words.subcommand() == "test" => {
                self.by_paths(&self.operands(), &[self.folder.to_owned()])?
            }
            "go" | "gotestsum" => self.go()?,
            "cargo" | "cross" => cargo::picks(self.command, &self.words, self.folder, self.tree)?,
            "ctest" => self.ctest()?,
            _ => return None,
        };
        let (flags, _) = self.words.flags_and_operands();
        let exclusions = flags.iter().filter(|(flag, _)| {
            self.language != Rust && is_in("--ignore --ignore-glob --exclude", flag)
        });
        let excluded: Vec<_> =
            exclusions.filter_map(|(_, value)| glob(&self.path((*value)?)?)).collect();
        // A file that is named is run all the same.
        picks.iter_mut().for_each(|pick| {
            pick.excluded = excluded.iter().filter(|it| !it.is_match(&pick.root)).cloned().collect()
        });
        Some(picks)
    }

    fn path(&self, operand: &str) -> Option<String> {
        let mut scope = Scope::at_top();
        scope.folder = Some(self.folder.to_owned());
        // Behind a link, the tests are known by other paths.
        let is_link = |path: &str| self.tree.context.path(path).is_symlink();
        let has_link =
            |path: &str| folders(path).chain([path]).any(|it| !it.is_empty() && is_link(it));
        scope.resolve(operand).filter(|it| !it.starts_with("..") && !has_link(it))
    }

    fn whole(&self, root: &str) -> Pick<'i> {
        Pick::new(self.command, self.language, root)
    }

    /// Without those that may be the value of a flag that is not known, as in `--cov src`. Where
    /// one of those may as well be an operand, it is kept, and so is the runner's default.
    fn operands(&self) -> Vec<&str> {
        let arguments = &self.words.arguments;
        let follows_flag = |operand: &str| {
            let before =
                arguments.windows(2).find(|it| std::ptr::eq(it[1], operand)).map(|it| it[0]);
            before.is_some_and(|it| {
                it.starts_with("--")
                    && it != "--"
                    && !it.contains('=')
                    && !is_in("--test --recursive --verbose --run", it)
            })
        };
        let (doubtful, mut sure): (Vec<_>, Vec<_>) =
            self.words.flags_and_operands().1.into_iter().partition(|it| follows_flag(it));
        sure.retain(|it| self.language != JavaScript || !is_in("run watch related", it));
        let has_tests = |it: &&str| {
            self.path(it).is_some_and(|path| {
                self.selects_any(&Pick::of_path(self.command, self.language, &path))
            })
        };
        // Few flags take a path of tests, and their names say so.
        let is_operand = |operand: &&str| {
            let takes_path = |flag: &str| {
                has_word(flag, "ignore exclude include path paths source from files roots")
                    || flag.to_lowercase().ends_with("dir")
                    || is_in("--cov --require", flag)
            };
            operand.contains('/')
                && mentions_tests(operand)
                && !arguments.windows(2).any(|it| it[1] == *operand && takes_path(it[0]))
        };
        if !sure.is_empty() || doubtful.iter().any(|it| is_operand(it) && has_tests(it)) {
            sure.extend(doubtful.into_iter().filter(has_tests));
        } else if doubtful.iter().any(has_tests) {
            sure.push(".");
        }
        sure
    }

    fn selects_any(&self, pick: &Pick<'_>) -> bool {
        self.tree.below(&pick.root).any(|it| {
            it.language == self.language && !it.tests.is_empty() && pick.holds_path(&it.path)
        })
    }

    /// An operand that holds no known test may be built from others, or may load them.
    fn by_paths(&self, operands: &[&str], defaults: &[String]) -> Option<Vec<Pick<'i>>> {
        if operands.is_empty() {
            return Some(
                defaults.iter().map(|it| Pick::of_path(self.command, self.language, it)).collect(),
            );
        }
        let pick = |operand: &&str| {
            let pick =
                Pick::of_path(self.command, self.language, &self.path(operand.split(':').next()?)?);
            // Python is not built, so an operand is what it seems.
            let folder = folders(&pick.root).next().filter(|_| pick.root.ends_with(".py"));
            let is_source = self.language == Python
                && self.tree.context.path(folder.unwrap_or(&pick.root)).is_dir();
            (is_source || self.selects_any(&pick)).then_some(pick)
        };
        operands.iter().map(pick).collect()
    }

    fn pytest(&self) -> Option<Vec<Pick<'i>>> {
        let files = ["pytest.ini", "pytest.toml", "pyproject.toml", "tox.ini", "setup.cfg"];
        let texts: Vec<_> =
            files.iter().filter_map(|name| self.tree.setting(self.folder, name)).collect();
        let values = |key| texts.iter().flat_map(|text| setting(text, key)).collect::<Vec<_>>();
        let has_own_paths = self.operands().iter().any(|it| *it != ".");
        if self.words.has("--pyargs")
            || (self.words.has("-c --rootdir testpaths") && !has_own_paths)
            || values("addopts").contains(&"--pyargs")
        {
            return None;
        }
        let exists = |it: &String| it.contains('*') || self.tree.context.path(it).exists();
        let mut defaults: Vec<_> =
            values("testpaths").iter().filter_map(|it| self.path(it)).filter(exists).collect();
        defaults.extend(defaults.is_empty().then(|| self.folder.to_owned()));
        let added = values("addopts")
            .into_iter()
            .filter(|it| !it.starts_with('-'))
            .filter_map(|it| self.path(it))
            .filter(exists);
        let mut picks = self.by_paths(&self.operands(), &defaults)?;
        for pick in &mut picks {
            pick.filter = names::of_pytest(&self.words);
        }
        picks.extend(added.map(|it| Pick::guess(self.command, Python, &it)));
        Some(picks)
    }

    fn unittest(&self) -> Option<Vec<Pick<'i>>> {
        let operands = self.words.flags_and_operands().1;
        let start = self.words.value("-s").or(self.words.value("--start-directory"));
        let discovers = operands.first().is_none_or(|it| *it == "discover");
        let pattern = self.words.value("-p").or(self.words.value("--pattern"));
        let pattern = pattern.or(operands.get(2).copied()).unwrap_or("test*.py");
        let names = match operands[..] {
            ["discover", ref rest @ ..] => start.or(rest.first().copied()).into_iter().collect(),
            _ => operands,
        };
        let paths = names.iter().map(|it| self.module(it)).collect::<Option<Vec<_>>>()?;
        let paths: Vec<_> = paths.iter().map(String::as_str).collect();
        let mut picks = self.by_paths(&paths, &[self.folder.to_owned()])?;
        for pick in picks.iter_mut().filter(|_| discovers) {
            let (start, name) = (pick.root.clone(), glob(pattern)?);
            // Below where it starts, discovery enters only packages.
            pick.filter = Some(Box::new(move |file, tree| {
                let mut inner = folders(&file.path).take_while(|it| it.len() > start.len());
                name.is_match(file_name(&file.path))
                    && inner.all(|it| tree.setting(it, "__init__.py").is_some())
            }));
        }
        Some(picks)
    }

    /// The path of a name such as `shop.tests.CartTest`.
    fn module(&self, name: &str) -> Option<String> {
        let module = name.replace('.', "/");
        let shorter = module.rmatch_indices('/').map(|(at, _)| format!("{}.py", &module[..at]));
        let mut paths =
            [name.to_owned(), module.clone(), format!("{module}.py")].into_iter().chain(shorter);
        paths.find(|it| self.path(it).is_some_and(|it| self.tree.context.path(it).exists()))
    }

    /// `manage.py test shop billing.tests`
    fn django(&self) -> Option<Vec<Pick<'i>>> {
        let after_test =
            self.words.arguments.windows(2).skip_while(|it| it[1] != "test" && it[0] != "test");
        let (mut paths, mut has_label) = (Vec::new(), false);
        for pair in after_test.filter(|it| it[1] != "test" && !it[1].starts_with('-')) {
            let is_label = !pair[0].starts_with('-') || pair[0].contains('=');
            let path = self.module(pair[1]);
            (path.is_some() || !is_label).then_some(())?;
            paths.extend(path);
            has_label |= is_label;
        }
        let pick = |it: &String| Some(self.whole(&self.path(it)?));
        has_label.then(|| paths.iter().map(pick).collect())?
    }

    /// For the runners whose operands are looked for in each path below their folder.
    fn by_filters(&self) -> Option<Vec<Pick<'i>>> {
        let leaves_folder = self.words.arguments.iter().any(|it| it.contains(".."));
        let mut filters = self.operands();
        let flags = self.words.flags_and_operands().0.into_iter();
        filters
            .extend(flags.filter(|it| it.0.starts_with("--testPathPattern")).flat_map(|it| it.1));
        let read = |path: &str| self.tree.setting("", path);
        let top = if may_lead_out(&self.words, self.folder, &read) { "" } else { self.folder };
        let filter = |text: &&str| {
            let text = text.trim_start_matches("./").split(':').next()?;
            let pattern = RegexBuilder::new(text)
                .case_insensitive(true)
                .build()
                .ok()
                .filter(|_| !text.contains(['*', '^']));
            let pick = match pattern {
                Some(_) if !text.starts_with('/') => Pick { pattern, ..self.whole(top) },
                _ => Pick::of_path(self.command, JavaScript, &self.path(text)?),
            };
            (self.selects_any(&pick) || self.is_stale(text)).then_some(pick)
        };
        let mut picks =
            filters.iter().map(filter).collect::<Option<Vec<_>>>().filter(|_| !leaves_folder)?;
        // With no settings of its own here, the runner looks for those of a folder above.
        let probe = joined_path(top, "_");
        let root = self.tree.nearest(&probe, "package.json").unwrap_or(top);
        picks.extend(picks.is_empty().then(|| self.whole(root)));
        let settings = Settings::of(&self.words, self.folder, &read);
        // Settings that leave no test are not understood.
        let settings = settings.map(Rc::new).filter(|it| {
            self.selects_any(&Pick { settings: Some(Rc::clone(it)), ..self.whole(root) })
        });
        for pick in &mut picks {
            pick.settings = settings.clone();
            pick.filter = of_runner(&self.words.program);
        }
        Some(picks)
    }

    /// Whether a filter that fits no tests is surely one, and is not for tests that are built.
    fn is_stale(&self, filter: &str) -> bool {
        let mut pairs = self.words.arguments.windows(2).filter(|it| it[1].contains(filter));
        let is_value = pairs.any(|it| {
            it[0].starts_with('-')
                && !it[0].contains('=')
                && !is_in("--run --testPathPattern", it[0])
        });
        let is_path = filter.contains('/') || is_named_as_test(filter);
        (is_path || self.words.has("--testPathPattern --testPathPatterns"))
            && !is_value
            && !has_word(filter, "dist build out lib")
            && !filter.contains(['*', '^', '\\'])
    }

    fn mocha(&self) -> Option<Vec<Pick<'i>>> {
        let settings =
            ["js", "cjs", "mjs", "json", "jsonc", "yml", "yaml"].map(|it| format!(".mocharc.{it}"));
        let names = settings.iter().map(String::as_str).chain(["test/mocha.opts"]);
        let mut texts = names.filter_map(|it| Some((it, self.tree.setting(self.folder, it)?)));
        let has_settings = texts.any(|(name, text)| {
            // Only these add to the files that a command names.
            name.ends_with(".opts")
                || has_word(&text, "spec file recursive extends")
                || text.contains("require(")
        }) || self
            .tree
            .setting(self.folder, "package.json")
            .is_some_and(|it| it.contains("\"mocha\": {"))
            || self.words.has("--config --opts --spec --file");
        if has_settings {
            return Some(vec![self.whole(self.folder)]);
        }
        let mut picks = self.by_paths(&self.operands(), &[joined_path(self.folder, "test")])?;
        for pick in
            picks.iter_mut().filter(|it| it.pattern.is_none() && !self.words.has("--recursive"))
        {
            pick.pattern = Regex::new(&format!("^{}(/?[^/]+)?$", regex::escape(&pick.root))).ok();
        }
        Some(picks)
    }

    fn go(&self) -> Option<Vec<Pick<'i>>> {
        let is_wrapped = self.words.program == "gotestsum";
        if self.words.has("--packages --raw-command -C")
            || !(is_wrapped || self.words.subcommand() == "test")
        {
            return None;
        }
        let own = self.words.arguments.iter().copied().skip_while(|it| is_wrapped && *it != "--");
        let list: Vec<_> =
            ["go"].into_iter().chain(is_wrapped.then_some("test")).chain(own).collect();
        let words = Invocation::new(&list);
        let (flags, mut patterns) = words.flags_and_operands();
        let tags = flags
            .iter()
            .filter(|(flag, _)| flag.trim_start_matches('-') == "tags")
            .filter_map(|it| it.1);
        let implied =
            ["race", "msan", "asan"].into_iter().filter(|it| words.has(&format!("-{it} --{it}")));
        let mut tags: Vec<_> =
            tags.flat_map(|it| it.split([',', ' '])).chain(implied).map(String::from).collect();
        // After `--tags`, or a flag of the tests, a word is a value.
        tags.extend(
            patterns
                .iter()
                .filter(|it| !it.contains(['.', '/']))
                .flat_map(|it| it.split([',', ' ']))
                .map(String::from),
        );
        patterns.retain(|it| it.contains(['.', '/']) || *it == "all");
        patterns.extend(patterns.is_empty().then_some(if is_wrapped { "./..." } else { "." }));
        let pick = |pattern: &&str| {
            let (path, is_deep) =
                pattern.strip_suffix("...").map_or((*pattern, false), |it| (it, true));
            let root = match path.starts_with(['.', '/']) {
                true => self.path(path),
                false => self.imported(path),
            };
            let root = root.filter(|_| !path.contains("..."))?;
            let root = if self.tree.context.path(&root).is_dir() { root } else { return None };
            let inside = joined_path(&root, "_");
            let module = self.tree.nearest(&inside, "go.mod").map(String::from);
            let mut pick = Pick { tags: Some(tags.clone()), ..self.whole(&root) };
            let by_name = names::of_go(&words);
            pick.filter = Some(Box::new(move |file, tree| {
                let is_inside = match is_deep {
                    true => {
                        module.is_none() || tree.nearest(&file.path, "go.mod") == module.as_deref()
                    }
                    false => joined_path(&root, file_name(&file.path)) == file.path,
                };
                is_inside && by_name.as_ref().is_none_or(|it| it(file, tree))
            }));
            Some(pick)
        };
        patterns.iter().map(pick).collect()
    }

    /// The folder of a package of this Go module, by its import path.
    fn imported(&self, path: &str) -> Option<String> {
        let inside = joined_path(self.folder, "_");
        let top = self.tree.nearest(&inside, "go.mod")?;
        let settings = self.tree.setting(top, "go.mod")?;
        let module = settings.lines().find_map(|it| it.strip_prefix("module "))?.trim();
        let below = path.strip_prefix(module).filter(|it| it.is_empty() || it.starts_with('/'))?;
        Some(joined_path(top, below.trim_matches('/')))
    }

    fn ctest(&self) -> Option<Vec<Pick<'i>>> {
        let pattern = |short, long| {
            self.words.value(short).or(self.words.value(long)).map(Regex::new).transpose().ok()
        };
        let (wanted, unwanted) =
            (pattern("-R", "--tests-regex")?, pattern("-E", "--exclude-regex")?);
        let mut pick = self.whole("");
        pick.filter = Some(Box::new(move |file, _| {
            file.tests.iter().map(|test| &test.name).any(|name| {
                name.is_computed
                    || (wanted.as_ref().is_none_or(|it| it.is_match(&name.text))
                        && !unwanted.as_ref().is_some_and(|it| it.is_match(&name.text)))
            })
        }));
        Some(vec![pick])
    }
}

/// The words of a key's value in an INI or TOML file, with its indented lines.
fn setting<'t>(text: &'t str, key: &str) -> Vec<&'t str> {
    let mut lines = text.lines();
    let first = lines.find_map(|line| {
        line.trim_start_matches("ini_options.")
            .strip_prefix(key)?
            .trim_start()
            .strip_prefix(['=', ':'])
    });
    let all = first
        .into_iter()
        .chain(lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t', '"'])));
    all.filter_map(|line| line.split('#').next())
        .flat_map(|line| line.split([' ', '\t', '"', '\'', '[', ']', ',']))
        .filter(|it| !it.is_empty())
        .collect()
}
