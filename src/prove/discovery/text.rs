//! The check's text: its command line and its scripts. What the text names is an input. What a
//! walk merely finds is the subject.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use super::Seen;
use super::packages::scripts_that_run;
use crate::command::Tool;
use crate::command::programs::{is_interpreter, is_searcher};
use crate::syntax::name::is_in;
use crate::tree::inside;

#[derive(Default)]
pub struct Text {
    /// Without comment lines.
    pub content: String,
    pub scripts: BTreeSet<PathBuf>,
    /// The package scripts that run, each with the folder that it runs in.
    pub package_scripts: Vec<(PathBuf, String)>,
    /// The words in the lines that import something.
    imported: HashSet<String>,
    /// The words of the test files that were read, which may name programs and variables.
    in_tests: HashSet<String>,
}

impl Text {
    pub(super) fn gather(seen: &Seen<'_>) -> Self {
        let mut text = Self::default();
        text.add(&seen.start.words.join(" ".as_ref()).to_string_lossy());
        for (_, path) in &seen.start.scripts {
            text.add_script(seen, path);
        }
        // A script may also be started from outside the project, as a CI step's is.
        for script in seen.start.words.iter().take(3).map(|word| seen.resolve(word)) {
            if has_script_ending(&script) && inside(seen.project(), &script).is_none() {
                text.add(
                    &script.canonicalize().map(|path| seen.text_of(&path)).unwrap_or_default(),
                );
            }
        }
        let recipes: HashSet<_> =
            seen.calls().flat_map(|call| Tool::recipe_files(&call.program)).collect();
        for path in seen.read.iter().filter(|path| recipes.contains(file_name(path))) {
            if path.ends_with("package.json") {
                for script in scripts_that_run(&seen.text_of(path), seen.calls()) {
                    text.add(&script);
                    text.package_scripts.push((path.parent().unwrap_or(path).to_owned(), script));
                }
            } else {
                text.add_script(seen, path);
            }
        }

        // A source file that is only searched is the subject, in whatever language.
        let (searched, started) = (seen.given_to(is_searcher), seen.given_to(is_interpreter));
        let may_include = recipes.contains("Makefile") || recipes.contains("justfile");
        let mut waiting: Vec<_> =
            seen.read.iter().filter(|path| may_include || may_be_script(seen, path)).collect();
        loop {
            let is_script = |path: &mut &PathBuf| {
                let is_named = || {
                    text.names_file(path) && (started.contains(*path) || !searched.contains(*path))
                };
                // Node adds the ending, and finds the entry of a folder.
                let is_started = || {
                    let bare = path.with_extension("");
                    let folder = bare
                        .parent()
                        .filter(|_| bare.ends_with("index") || bare.ends_with("__main__"));
                    bare != **path
                        && (started.contains(&bare)
                            || folder.is_some_and(|it| started.contains(it)))
                };
                (may_include && text.includes(path) && !seen.is_product(path))
                    || ((text.imports(path) || is_named() || is_started())
                        && may_be_script(seen, path))
            };
            let found: Vec<_> = waiting.extract_if(.., is_script).collect();
            if found.is_empty() {
                break;
            }
            found.into_iter().for_each(|path| text.add_script(seen, path));
        }
        for path in seen.read.iter().filter(|path| is_test_file(path) && !searched.contains(*path))
        {
            text.in_tests.extend(words(&seen.text_of(path)).map(str::to_owned));
        }
        text
    }

    fn add_script(&mut self, seen: &Seen<'_>, path: &Path) {
        if self.scripts.insert(path.to_owned()) {
            self.add(&seen.text_of(path));
        }
    }

    fn add(&mut self, source: &str) {
        let is_comment = |line: &&str| {
            let line = line.trim_start();
            ["#", "//", "/*", "* "].iter().any(|mark| line.starts_with(mark))
        };
        for line in source.lines().filter(|line| !is_comment(line)) {
            if is_import(line) {
                self.imported.extend(words(line).map(str::to_owned));
            }
            let modules = line.split(" -m ").skip(1).filter_map(|it| it.split_whitespace().next());
            self.imported.extend(modules.flat_map(words).map(str::to_owned));
            self.content.extend([line, "\n"]);
        }
    }

    fn imports(&self, path: &Path) -> bool {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_entry = matches!(&*stem, "index" | "__init__" | "__main__");
        let package = path.parent().map(file_name).filter(|_| is_entry);
        self.imported.contains(package.unwrap_or(&stem))
            && path.extension().is_some_and(|end| end != "sh")
    }

    /// Whether a line such as make's `include` has the file's name.
    fn includes(&self, path: &Path) -> bool {
        self.places_of_name(path).any(|before| {
            let line = before.rsplit('\n').next().unwrap_or(before);
            let first = line.split_whitespace().next().unwrap_or_default();
            matches!(first, "include" | "-include" | "sinclude" | "import" | "import?")
        })
    }

    /// Whether it has a program's name, or a part of it beside a variable: `lint-$version`.
    pub fn names_program(&self, name: &str) -> bool {
        let is_joint = |at: &usize| {
            let (before, after) = name.split_at(*at);
            before.ends_with(['-', '_', '.'])
                || after.starts_with(['-', '_', '.'])
                || (after.starts_with(char::is_numeric) && !before.ends_with(char::is_numeric))
        };
        let is_put_together = |at: usize| {
            let (start, end) = name.split_at(at);
            let has_start = self.content.match_indices(start).any(|(at, _)| {
                let after = self.content[at + start.len()..].trim_start_matches(['"', '\'', ' ']);
                let is_joined = self.content[at + start.len()..]
                    .trim_start_matches('"')
                    .starts_with(['$', '{', '%']);
                !self.content[..at].ends_with(is_in_word) && (is_joined || after.starts_with('+'))
            });
            let has_end = self.content.match_indices(end).any(|(at, _)| {
                let before = self.content[..at].trim_end_matches('"');
                let follows_variable = before.ends_with(['}', ')'])
                    || (end.starts_with('-') && before.trim_end_matches(is_in_word).ends_with('$'));
                follows_variable && !self.content[at + end.len()..].starts_with(is_in_word)
            });
            (start.len() > 2 && has_start) || (end.len() > 2 && has_end)
        };
        self.names_or_tests(name)
            || name.char_indices().map(|(at, _)| at).filter(is_joint).any(is_put_together)
    }

    /// Whether it has the file's name other than as a word of a message.
    pub fn names_file_in_code(&self, path: &Path) -> bool {
        self.names_file(path) && self.places_of_name(path).any(|before| !is_in_message(before))
    }

    /// What stands before and after each place where the text has this as a whole word.
    pub fn places<'a>(&'a self, word: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
        let found =
            memchr::memmem::find_iter(self.content.as_bytes(), word).filter(|_| !word.is_empty());
        let around = found.map(|at| (&self.content[..at], &self.content[at + word.len()..]));
        around.filter(|(before, after)| {
            // `${NAME:-default}` holds two words.
            let joins_before = before.ends_with(is_in_word) && !before.ends_with(":-");
            let joins_after = after.starts_with(is_in_word)
                && !(after.starts_with('-') && before.ends_with(['{', '$']));
            !joins_before && !joins_after && !is_excluding(before)
        })
    }

    pub fn names(&self, word: &str) -> bool {
        self.places(word).next().is_some()
    }

    pub fn names_or_tests(&self, word: &str) -> bool {
        self.in_tests.contains(word) || self.names(word)
    }

    /// Whether it has the file's name, and not only as that of a file in another folder.
    pub fn names_file(&self, path: &Path) -> bool {
        self.places_of_name(path).any(|before| {
            let start = before.trim_end_matches(|c| is_in_word(c) || c == '.' || c == '/');
            let typed = before[start.len()..].split('/').rev().skip(1);
            let count = typed.clone().count()
                - usize::from(start.ends_with(['$', '*']) && before.ends_with('/'));
            let typed = typed.take(count).take_while(|name| !matches!(*name, "" | "." | ".."));
            typed.zip(path.iter().rev().skip(1)).all(|(typed, real)| real == typed)
        })
    }

    /// What stands before each place that has the file's name, in whatever folder.
    pub fn places_of_name<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a str> {
        let has_more = |after: &str| {
            after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphanumeric))
        };
        let places = self.places(file_name(path));
        places
            .filter(move |(before, after)| !before.ends_with(['.', '*']) && !has_more(after))
            .map(|(before, _)| before)
    }

    /// Its patterns for files, such as `rules/*.yml`. A quoted ending such as `".yml"` is one too.
    pub fn globs(&self) -> BTreeSet<String> {
        let tokens = self.content.split(|c| !is_in_word(c) && !"./*$".contains(c));
        let starred = tokens.filter(|token| token.contains('*')).map(|token| {
            let parts: Vec<_> = token.split('/').collect();
            let is_unknown = |part: &&str| matches!(*part, "" | "." | "..") || part.contains('$');
            parts[parts.iter().rposition(is_unknown).map_or(0, |at| at + 1)..].join("/")
        });
        let endings = self.content.split(['"', '\'']).filter(|quoted| {
            quoted.starts_with('.')
                && quoted.len() < 24
                && quoted.chars().all(|c| c.is_alphanumeric() || c == '.')
        });
        let globs = starred.chain(endings.map(|ending| format!("*{ending}")));
        globs.filter(|glob| glob.contains('*') && glob.contains(char::is_alphabetic)).collect()
    }
}

/// A search for imports has the same words, but not where a statement starts.
fn is_import(line: &str) -> bool {
    static FORMS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let statement =
            r#"(?:^|[;:]|-[ce] ["'])\s*(?:import\s+[\w{*]|from\s+[\w.]+\s+import|require\s)"#;
        let call = r#"\b(?:require|require_relative|import)\s*\(|\b(?:require|require_relative|import|from)\s*["']"#;
        Regex::new(&format!("{statement}|{call}")).ok()
    });
    let has_word = || {
        words(line).any(|word| matches!(word, "import" | "require" | "require_relative" | "from"))
    };
    has_word() && FORMS.as_ref().is_some_and(|forms| forms.is_match(line))
}

/// Whether what follows is plain text in the quotes of something that prints.
fn is_in_message(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or(before);
    let is_open = |quote: &char| line.matches(*quote).count() % 2 == 1;
    let Some((code, text)) =
        ['"', '\''].into_iter().find(is_open).and_then(|it| line.rsplit_once(it))
    else {
        return false;
    };
    let printers = "echo printf print puts log warn error Error die fail usage exit abort";
    let last = words(code).filter(|word| word.len() > 1 && !word.starts_with('-')).last();
    !text.contains(['$', '`', '{']) && last.is_some_and(|word| is_in(printers, word))
}

/// Whether the path that follows is one that a search leaves out.
fn is_excluding(before: &str) -> bool {
    let before = before.trim_end_matches(|c| is_in_word(c) || "./*".contains(c));
    let before = before.trim_end_matches(['"', '\'', ' ', '=']);
    let marks = [":(exclude)", ":!", ":!:", ":^", "--exclude", "--exclude-dir", "--ignore"];
    let negated = ["! -path", "! -name", "-not -path", "-not -name"];
    marks.iter().chain(&negated).any(|mark| before.ends_with(mark))
}

pub fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

pub fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '-'
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_in_word(c)).filter(|word| !word.is_empty())
}

/// `endings` are parted by spaces.
pub fn has_ending(path: &Path, endings: &str) -> bool {
    path.extension().is_some_and(|ending| endings.split(' ').any(|known| ending == known))
}

pub fn has_script_ending(path: &Path) -> bool {
    has_ending(path, "sh bash zsh py js mjs cjs ts mts cts rb pl pm php lua ps1 mk")
}

fn may_be_script(seen: &Seen<'_>, path: &Path) -> bool {
    !seen.is_product(path)
        && (has_script_ending(path)
            || (path.extension().is_none() && seen.text_of(path).starts_with("#!")))
}

fn is_test_file(path: &Path) -> bool {
    let mut parts = file_name(path).split(['.', '_', '-']);
    let is_in_tests =
        path.iter().any(|name| name == "test" || name == "tests" || name == "__tests__");
    let is_source = has_script_ending(path) || has_ending(path, "go rs tsx jsx bats");
    is_source
        && (is_in_tests
            || parts.any(|part| matches!(part, "test" | "tests" | "spec" | "conftest" | "bats")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(source: &str) -> Text {
        let mut text = Text::default();
        text.add(source);
        text
    }

    #[test]
    fn a_word_is_named_only_whole_and_outside_comments() {
        let text = text("# uses jq\ngit ls-files ${MAX-1} ${A:-lint} MIN_2");
        assert!(["git", "ls-files", "MAX", "lint"].iter().all(|word| text.names(word)));
        assert!(!["jq", "ls", "MIN", ""].iter().any(|word| text.names(word)));
    }

    #[test]
    fn a_file_is_not_named_by_its_namesake() {
        let text = text("cat docs/index.md \"$root/a.txt\" $top/b.txt ./c.txt d.txt.old *.env");
        for path in ["docs/index.md", "site/docs/index.md", "x/a.txt", "x/b.txt", "c.txt"] {
            assert!(text.names_file(path.as_ref()), "{path}");
        }
        for path in ["blog/index.md", "d.txt", "txt", ".env"] {
            assert!(!text.names_file(path.as_ref()), "{path}");
        }
    }

    #[test]
    fn what_a_search_leaves_out_is_not_named() {
        let text =
            text("git grep x src ':(exclude)src/a.c' ':!b.c'; find . ! -path './gen/*' -name c.c");
        assert!(text.names("src") && text.names_file("c.c".as_ref()));
        assert!(!text.names_file("src/a.c".as_ref()) && !text.names("b.c") && !text.names("gen"));
    }

    #[test]
    fn a_programs_name_may_be_put_together() {
        let text = text("\"tidy-$release\" a; ${cross}gcc; \"$vendor-lint\"; python$v; make $x");
        assert!(
            ["tidy-14", "arm-gcc", "acme-lint", "python3.12"]
                .iter()
                .all(|it| text.names_program(it))
        );
        assert!(!["tidy", "make-4", "ruby3"].iter().any(|it| text.names_program(it)));
    }

    #[test]
    fn an_import_is_told_from_a_search_for_one() {
        let imports =
            ["import a", "from .a import b", "} from './a'", "x = require(\"./a\")", "require 'a'"];
        assert!(imports.into_iter().all(is_import));
        assert!(
            ![r#"const p = /import .*"core/;"#, "grep 'import core' x", "copy from core"]
                .into_iter()
                .any(is_import)
        );
    }

    #[test]
    fn a_word_of_a_message_names_no_file() {
        let text =
            text("echo \"start me with a list\"; wc -c \"limit\"\necho \"size: $(wc -c app)\"");
        assert!(!text.names_file_in_code("start".as_ref()));
        assert!(
            text.names_file_in_code("limit".as_ref()) && text.names_file_in_code("app".as_ref())
        );
    }

    #[test]
    fn globs_lose_what_only_the_shell_knows() {
        let text = text("for f in \"$d\"/rules/*.yml $e/*.sum ./a/*; n.endswith('.rule'); 2 * 3");
        assert_eq!(Vec::from_iter(text.globs()), ["*.rule", "*.sum", "a/*", "rules/*.yml"]);
    }
}
