//! Which languages a command may run tests of, and whether its selection can be worked out.

use super::operands::Reader;
use super::pick::{Pick, Tree, is_below};
use super::settings::may_lead_out;
use super::{cargo, ends, names};
use crate::command::{Invocation, ToolKind};
use crate::inventory::Language::{self, CMake, Go, Java, JavaScript, Python, Ruby, Rust};
use crate::inventory::Role;
use crate::lint::check::names::{is_check, says_only_check};
use crate::lint::kind::FileKind;
use crate::lint::program::Role::Test;
use crate::lint::reach::{TestCommand, is_for_tests, may_be_for_tests, mentions_tests, started_by};
use crate::lint::scope::is_known;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::{file_name, joined_path};

const ALL: &[Language] = &[Python, JavaScript, Rust, Go, Ruby, Java, CMake];

/// The programs that run tests of one language only.
const PROGRAMS: [(Language, &str); 7] = [
    (
        Python,
        "pytest py.test unittest nox tox nose2 nosetests doctest behave manage.py django-admin setup.py hatch",
    ),
    (
        JavaScript,
        "jest vitest mocha _mocha ava jasmine tap tape uvu qunit cucumber-js testcafe node tsx karma bun deno playwright react-scripts ng next vue-cli-service cypress detox gulp grunt",
    ),
    (Rust, "cargo cross wasm-pack x.py"),
    (Go, "go gotestsum ginkgo"),
    (Ruby, "rspec rails cucumber"),
    (Java, "gradle gradlew mvn mvnw sbt ant lein"),
    (CMake, "ctest cmake ninja"),
];

pub fn picks<'i>(command: &'i TestCommand, tree: &Tree<'i>) -> Vec<Pick<'i>> {
    let written = cargo::without_alias(command, tree);
    let list: Vec<_> = written.iter().map(|it| known_part(it, &written[0])).collect();
    let (program, words) = (file_name(list[0]), Invocation::new(&list));
    let Some((language, _)) = PROGRAMS.into_iter().find(|(_, programs)| is_in(programs, program))
    else {
        let languages = match program {
            // `rake db:migrate`
            "rake"
                if words.bare_words().next().is_some()
                    && words.bare_words().all(|it| {
                        it.contains(':') && is_known(it) && !is_check(it) && !has_word(it, "ci all")
                    }) =>
            {
                &[][..]
            }
            "rake"
                if !words.arguments.iter().any(|it| it.contains(':'))
                    || tree.setting("", "Gemfile").is_some() =>
            {
                &[Ruby]
            }
            _ if is_in("bazel bazelisk meson", program) => ALL,
            // Its tests are in a language that is not read.
            _ if words.kind() == Some(ToolKind::TestRunner) => &[][..],
            _ if words.bare_words().next().is_none()
                || command.origin.is_for_tests()
                || words.bare_words().any(|it| may_be_for_tests(it) || !is_known(it)) =>
            {
                ALL
            }
            _ => &[],
        };
        return languages.iter().map(|it| whole(command, *it, "")).collect();
    };
    let is_idle = match program {
        "go" => match words.subcommand() {
            "test" => false,
            "run" | "tool" if !words.has("cover") => {
                let is_runner = |it| mentions_tests(it) || has_word(it, "ginkgo");
                !command.origin.is_for_tests() && !words.bare_words().take(3).any(is_runner)
            }
            _ => true,
        },
        "cargo" | "cross" => cargo::runs_no_test(&words, command.origin.is_for_tests()),
        "deno" => !is_in("test task run", words.subcommand()),
        "cmake" | "ninja" => {
            !words.has("--workflow -P")
                && !list.iter().any(|it| has_word(it, "test tests check") && !it.starts_with("-D"))
        }
        _ => false,
    };
    if is_idle || words.has("--version --help --collect-only --co --listTests --no-run") {
        return Vec::new();
    }
    let folder = command
        .folder
        .as_deref()
        .filter(|it| !it.starts_with("..") && tree.context.path(it).is_dir());
    let is_resolved = words.program == program && !has_unknown_operand(&words);
    let reader = folder
        .or((language == CMake).then_some(""))
        .filter(|_| is_resolved)
        .map(|folder| Reader { command, words, language, folder, tree });
    let by_ends = || ends::picks(command, &Invocation::new(&list), language, tree);
    (reader.and_then(|it| it.picks()))
        .or_else(|| is_resolved.then(by_ends).flatten())
        .unwrap_or_else(|| vec![guess_of_runner(command, language, folder, tree)])
}

/// A known runner stays among the files that are for it.
fn guess_of_runner<'i>(
    command: &'i TestCommand,
    language: Language,
    folder: Option<&str>,
    tree: &Tree<'i>,
) -> Pick<'i> {
    let (program, mut pick) = (&*command.words[0], guess(command, language, tree));
    pick.filter = names::of_runner(program);
    let Some(folder) = folder.filter(|_| !may_leave(command)) else { return pick };
    let inside = joined_path(folder, "_");
    let words: Vec<_> = command.words.iter().map(String::as_str).collect();
    if may_lead_out(&Invocation::new(&words), folder, &|path| tree.setting("", path)) {
        pick.root.clear();
    } else if is_in("pytest py.test unittest rspec", program) || program.ends_with("manage.py") {
        pick.root = folder.to_owned();
    } else if let Some(module) = tree.nearest(&inside, "go.mod").map(String::from)
        && program == "go"
        && tree.nearest(&inside, "go.work").is_none()
        && !command.words.iter().any(|it| it.starts_with("-C"))
    {
        pick.filter =
            Some(Box::new(move |file, tree| tree.nearest(&file.path, "go.mod") == Some(&module)));
    }
    pick
}

fn may_leave(command: &TestCommand) -> bool {
    let leaves = |it: &String| it.starts_with('/') || (it.contains("..") && !it.ends_with("/..."));
    command.words.iter().any(leaves)
}

/// `tests/api/test_$NAME.py` may be anything in `tests/api`.
fn known_part<'w>(word: &'w str, program: &str) -> &'w str {
    let takes_folders = is_in("pytest py.test jest vitest playwright rspec", program);
    let start = word.split_once('$').filter(|_| takes_folders && !word.starts_with(['-', '.']));
    let folder = start.and_then(|it| it.0.rsplit_once('/')).filter(|it| !it.0.contains(' '));
    folder.map_or(word, |it| it.0)
}

/// All the tests of the project that a command starts in, unless it may lead out of that.
fn guess<'i>(command: &'i TestCommand, language: Language, tree: &Tree<'i>) -> Pick<'i> {
    let inside = joined_path(command.folder.as_deref().unwrap_or_default(), "_");
    let nearest = |name| tree.nearest(&inside, name).unwrap_or_default();
    let root = match language {
        _ if may_leave(command) => "",
        JavaScript => nearest("package.json"),
        Python => nearest("pyproject.toml"),
        Go => tree.nearest(&inside, "go.work").unwrap_or(nearest("go.mod")),
        Rust => cargo::workspace(tree, nearest("Cargo.toml")),
        Ruby | Java | CMake => "",
    };
    let is_elsewhere = command.words[0].contains('/') && !is_below(&command.words[0], root);
    whole(command, language, if is_elsewhere { "" } else { root })
}

fn whole<'i>(command: &'i TestCommand, language: Language, root: &str) -> Pick<'i> {
    let line = command.words.join(" ");
    crate::debug!("any {language:?} test may run in ./{root}: `{line}` is not resolved");
    Pick::guess(command, language, root)
}

/// A value that is not known may be any list of paths or flags, unless a flag takes it.
fn has_unknown_operand(words: &Invocation<'_>) -> bool {
    let selects = |flag: &str| {
        has_word(
            flag,
            "p C c s package features tags test bin config manifest root dir exclude ignore F R E",
        )
    };
    let (flags, operands) = words.flags_and_operands();
    operands.iter().any(|it| !is_known(it))
        || flags.iter().any(|(flag, value)| {
            (!is_known(flag) && flag.starts_with('-'))
                || (value.is_some_and(|it| !is_known(it))
                    && (selects(flag) || flag.len() == 2 && !is_in("-n -j -k -m", flag)))
        })
}

/// A program of the project that CI starts: a file of tests, or something that may run any.
pub fn of_program<'i>(command: &'i TestCommand, tree: &Tree<'i>) -> Vec<Pick<'i>> {
    let path = &command.words[0];
    let text = tree.setting("", path).unwrap_or_default();
    if let Some(file) =
        tree.inventory.file(path).filter(|it| it.role == Role::Tests && !it.tests.is_empty())
    {
        return vec![Pick::new(command, file.language, path)];
    }
    let name = file_name(path);
    if name == "manage.py" && text.contains("execute_from_command_line") {
        let runs_tests = command.words[1..].iter().any(|it| it == "test");
        return if runs_tests { picks(command, tree) } else { Vec::new() };
    }
    // One that is named as a test, such as `smoke.test.js`, checks for itself.
    let is_test = matches!(FileKind::by_name(name, false), Some(FileKind::Program(_, Test)));
    if is_test && text.is_empty() {
        // It is a copy, or is built from its namesake.
        let names = [name.to_owned(), name.replace(".js", ".ts"), name.replace(".js", ".tsx")];
        let sources = names.iter().flat_map(|it| tree.named(it));
        return sources
            .filter_map(|it| Some(Pick::guess(command, Language::of(it)?, it)))
            .collect();
    }
    let is_runner = (is_for_tests(name) && !is_test)
        || command.words[1..].iter().any(|it| is_in("test tests spec", it))
        || (command.origin.is_for_tests() && has_word(name, "run runner all main index ci"));
    // It is built, or is not text.
    let mut started = match text.is_empty() {
        true => Vec::from_iter(is_runner.then_some(None)),
        false => started_by(&text, Language::of(path), is_runner),
    };
    // What a runner's own script needs may lie in the files that it imports.
    if mentions_tests(name) && says_only_check(name) && !is_test && !has_word(name, "smoke") {
        started.push(Language::of(path));
    }
    let is_started = |it: &&Language| started.contains(&None) || started.contains(&Some(**it));
    ALL.iter().filter(is_started).map(|it| guess(command, *it, tree)).collect()
}
