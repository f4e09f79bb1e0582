//! Which kind of file a path is, going by its name, its `#!` line and what runs it.

use super::check::names;
use super::program::{Language, Role};
use super::runs::Runs;
use crate::command::programs::{dialect, shebang};
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;
use crate::workflow::Host;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileKind {
    Ci(&'static Host),
    /// YAML that the user named, which only its keys can place.
    Yaml,
    Shell,
    Make,
    /// A file of any name that a Makefile includes. If it does not parse, it is passed over.
    MakePart,
    Package,
    Just,
    Tox,
    Program(Language, Role),
}

impl FileKind {
    pub fn by_name(name: &str, is_named: bool) -> Option<Self> {
        let path = name.to_lowercase();
        let file = file_name(&path);
        let suffix = file.rsplit_once('.').map_or("", |(_, suffix)| suffix);
        Some(match (file, suffix) {
            _ if let Some(host) = Host::of_path(name) => Self::Ci(host),
            (_, "yml" | "yaml") if is_named => Self::Yaml,
            ("package.json", _) => Self::Package,
            ("makefile" | "gnumakefile", _) | (_, "mk") => Self::Make,
            ("justfile", _) | (_, "justfile" | "just") => Self::Just,
            ("tox.ini", _) => Self::Tox,
            (_, "sh" | "bash") => Self::Shell,
            _ if file.ends_with(".d.ts") => return None,
            _ => {
                let has_rules = |it: &Language| it.is_script() || *it == Language::Python;
                Self::Program(Language::by_suffix(suffix).filter(has_rules)?, role(name, is_named))
            }
        })
    }

    pub fn by_first_line(line: &str, name: &str, is_named: bool) -> Option<Self> {
        let language = match shebang(line)?.0.as_str() {
            program if dialect(program).is_some() => return Some(Self::Shell),
            "make" => return Some(Self::Make),
            "python" => Language::Python,
            "node" => Language::JavaScript,
            _ => return None,
        };
        Some(Self::Program(language, role(name, is_named)))
    }

    pub fn is_program(self) -> bool {
        matches!(self, Self::Program(..))
    }

    pub fn is_application(self) -> bool {
        matches!(self, Self::Program(_, Role::Application))
    }

    /// Whether only its folder suggests that it is read.
    pub fn is_a_guess(self) -> bool {
        matches!(self, Self::Program(_, Role::MaybeTest))
    }

    /// What it is once it is known which scripts are run.
    pub fn given(self, name: &str, runs: &Runs) -> Self {
        let Self::Program(language, Role::Application | Role::MaybeTest) = self else {
            return self;
        };
        let file = file_name(name);
        match runs.is_run_as_check(name) {
            Some(is_check)
                if is_check || names::is_check(file) || has_word(file, "review verdict budget") =>
            {
                Self::Program(language, Role::Gate)
            }
            Some(_) if names::is_chore(file) => Self::Program(language, Role::Chore),
            Some(_) => Self::Program(language, Role::Script),
            None => self,
        }
    }
}

fn role(name: &str, is_named: bool) -> Role {
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
    let is_under = |folders: &str| folder.split('/').any(|part| is_in(folders, part));
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let is_test =
        [".test", ".spec", ".cy", "_test", "_spec", "-spec"].iter().any(|it| stem.ends_with(it))
            || (file.ends_with(".py") && (stem.starts_with("test_") || stem == "tests"));
    let is_tool = is_under("scripts script ci .ci tools bin .github")
        && !is_under("src lib test tests __tests__");
    let is_runner = is_in("runtests run_tests run-tests runtest run_checks run-checks", stem);
    match is_test {
        // A hook may rightly let things through when it breaks.
        false if is_tool && is_under("hooks") && !is_named && names::is_check(stem) => Role::Script,
        true => Role::Test,
        _ if is_runner || is_named || (is_tool && names::is_check(stem)) => Role::Gate,
        _ if is_tool && has_word(stem, "check gate verify validate lint test") => Role::Script,
        _ if (is_under("test tests __tests__ spec e2e cypress") || stem.ends_with("-test")) => {
            Role::MaybeTest
        }
        _ => Role::Application,
    }
}
