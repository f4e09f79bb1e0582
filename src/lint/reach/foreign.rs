//! The tests that code may start, where that code is not followed: a program in Python or
//! JavaScript, a step for PowerShell, a here-document.
//!
//! To speak of tests is not to run them. The code must be able to start a program, and must name a
//! runner, or a launcher together with tests.

use super::label::mentions_tests;
use crate::inventory::Language::{self, CMake, Go, Java, JavaScript, Python, Ruby, Rust};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;

/// The runners of each language, and the programs that may launch one.
const PROGRAMS: [(Language, &str, &str); 7] = [
    (
        Python,
        "pytest py.test pytest.main unittest tox nox nose2 nosetests cibuildwheel",
        "python python3 sys.executable uv poetry hatch pdm pipenv manage.py",
    ),
    (
        JavaScript,
        "jest vitest mocha ava jasmine cypress node:test",
        "playwright npm npx yarn pnpm bun deno turbo lerna nx node tsx process.execPath",
    ),
    (Rust, "nextest tarpaulin llvm-cov", "cargo cross"),
    (Go, "gotestsum ginkgo", "go"),
    (Ruby, "rspec minitest", "ruby rake rails bundle"),
    (Java, "", "mvn mvnw gradle gradlew"),
    (CMake, "ctest", "cmake ninja"),
];

/// How many words after a launcher may say what it launches.
const LAUNCHER_WORDS: usize = 4;

/// The language of the tests that a program runs or launches, if it is only one.
pub fn language_of(program: &str) -> Option<Language> {
    let is_its = |it: &&(Language, &str, &str)| is_in(it.1, program) || is_in(it.2, program);
    PROGRAMS.iter().find(is_its).map(|it| it.0)
}

/// Whether the string that follows this code goes straight to what prints or throws it.
fn is_message(before: &str) -> bool {
    let Some(call) = before.trim_end_matches(['f', 'r']).strip_suffix('(') else { return false };
    let callee = call.rsplit(['\n', '(', '=', ':', '{', ';']).next().unwrap_or(call);
    let first = callee.trim_start().split([' ', '.']).next().unwrap_or_default();
    is_in("print console log logger raise throw", first)
}

/// The lines of the strings that span several, but for messages and docstrings.
fn long_strings<'c>(code: &'c str, quote: &str) -> Vec<&'c str> {
    let parts: Vec<_> = code.split(quote).collect();
    let is_value = |before: &str| {
        before.trim_end_matches(['f', 'r']).trim_end().ends_with(['(', '[', '=', ',', '+', '$'])
    };
    let strings = parts.windows(3).step_by(2);
    strings
        .filter(|it| it[1].contains('\n') && is_value(it[0]) && !is_message(it[0]))
        .flat_map(|it| it[1].lines())
        .collect()
}

/// The strings of a line that may be commands, or words of one. A message is none, and neither is a
/// key or a word that is looked for.
fn commands_in<'l>(line: &'l str, quotes: &[char]) -> Vec<&'l str> {
    let parts: Vec<_> = line.split(quotes).collect();
    let is_sought = |after: &str| {
        after.starts_with(':') || after.starts_with(" in ") || after.starts_with(" not in ")
    };
    let strings = parts.windows(3).step_by(2);
    strings
        .filter(|it| !is_message(it[0]) && !is_sought(it[2]) && !it[0].trim_end().ends_with("=="))
        .map(|it| it[1])
        .collect()
}

/// The words of a line, but for a runner that is only spoken of, as in "Parse pytest results".
fn without_prose(line: &str) -> impl Iterator<Item = &str> {
    let mut before = "";
    line.split_whitespace().filter(move |word| {
        let before = std::mem::replace(&mut before, word);
        let plain = before.trim_start_matches(['"', '\'', '`']);
        let is_prose = plain.len() > 1
            && plain.bytes().all(|it| it.is_ascii_alphabetic())
            && language_of(plain).is_none()
            && !is_in("run exec dlx do then sudo time", plain);
        !(is_prose
            && PROGRAMS.iter().any(|it| is_in(it.1, word.trim_end_matches(['"', '.', ',', ')']))))
    })
}

/// `None` among them stands for every language. `own` is that of the code, and `is_runner` says
/// whether it is there to run tests, so that any launcher in it counts.
pub fn started_by(code: &str, own: Option<Language>, is_runner: bool) -> Vec<Option<Language>> {
    let has = |signs: &[&str]| signs.iter().any(|it| code.contains(it));
    let (starts, loads) = match own {
        Some(Python) => (
            has(&["subprocess", "os.system", "os.exec", "os.spawn", "popen", "import sh", ".run("]),
            has(&[
                "pytest.main",
                "TestLoader",
                "TestSuite",
                "unittest.main",
                "runpy",
                "get_runner",
            ]),
        ),
        Some(JavaScript) => (
            has(&["child_process", "exec(", "execa", "execSync", "spawn", "$`", "Deno.Command"]),
            has(&["node:test", "Mocha(", "runCLI", "jest.run", "vitest/node", "runTests("]),
        ),
        _ => (true, own.is_some() && mentions_tests(code)),
    };
    let lists = has(&["readdir", "glob", "listdir", "iterdir", "os.walk"]);
    let imports = has(&["import(", "require(", "import_module", "exec_module", "__import__"]);
    let mut found = Vec::new();
    if own.is_some() && (loads || (is_runner && lists && (starts || imports))) {
        found.push(own);
    }
    let is_code = |line: &&str| {
        let line = line.trim_start();
        let only_prepares =
            [" install ", "--version", "--collect-only"].iter().any(|it| line.contains(it));
        !(line.starts_with(['#', '*']) || line.starts_with("//") || only_prepares)
    };
    let quotes: &[&str] = match own {
        Some(Python) if starts => &["\"\"\"", "'''"],
        Some(JavaScript) if starts => &["`"],
        _ => &[],
    };
    let words: Vec<_> = (code.lines().filter(|_| starts).filter(is_code))
        .flat_map(|line| match own {
            Some(Python) => commands_in(line, &['"', '\'']),
            Some(JavaScript) => commands_in(line, &['"', '\'', '`']),
            _ => vec![line],
        })
        .chain(quotes.iter().flat_map(|it| long_strings(code, it)).filter(is_code))
        .flat_map(without_prose)
        .flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && !"_-./:".contains(c)))
        .filter(|word| !word.is_empty())
        .collect();
    for (at, word) in words.iter().enumerate() {
        let name = file_name(word).trim_end_matches(".exe");
        let launches = || {
            (is_runner
                && (lists || has(&[".test.", ".spec.", "test_", "_test", "tests/", "test/"])))
                || words[at + 1..].iter().take(LAUNCHER_WORDS).any(|it| mentions_tests(it))
        };
        let is_script = name.ends_with(".sh") || name.ends_with(".ps1");
        let language = match PROGRAMS.iter().find(|it| is_in(it.1, name) || is_in(it.2, name)) {
            Some((language, runners, _)) if is_in(runners, name) || launches() => Some(*language),
            None if is_script && mentions_tests(name) => None,
            None if is_in("make just", name)
                && words.get(at + 1).is_some_and(|it| mentions_tests(it)) =>
            {
                None
            }
            _ if name.starts_with("npm:") && mentions_tests(name) => Some(JavaScript),
            _ => continue,
        };
        if !found.contains(&language) {
            found.push(language);
        }
    }
    found
}
