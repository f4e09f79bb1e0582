//! What `prove` tells its stand-ins before a run, and what they tell it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::command::Invocation;
use crate::command::programs::{
    is_harmless, is_interpreter, is_risky_verb, is_searcher, is_shell, takes_pattern_first,
};
use crate::prove::corruption::Corruption;
use crate::tree::inside;

/// The folder of links that takes the place of PATH. The rules lie beside it.
pub const FOLDER: &str = "truegreen-stand-ins";
pub const RULES: &str = "stand-in-rules.json";

/// The exit code of a broken program: EX_SOFTWARE, which no program gives as an answer.
pub const BROKEN: i32 = 70;
pub const REFUSED: i32 = 126;

#[derive(Serialize, Deserialize)]
pub struct Rules {
    /// The file to which each call is added.
    pub log: PathBuf,
    /// The folders of the real PATH.
    pub path: Vec<PathBuf>,
    pub scope: Scope,
    /// Whether to log each program's status and the start of its output.
    pub keeps_answers: bool,
    /// Whether a test runner gets the flags that make it run and name every test.
    pub adds_flags: bool,
    /// Set once the green runs are over.
    pub permits: Option<Permits>,
    /// The last one that fits a call applies.
    pub tamperings: Vec<Tampering>,
}

/// Tells the check's own calls from those that only start it.
#[derive(Serialize, Deserialize)]
pub struct Scope {
    pub project: String,
    /// Other paths of the project's top in this run. Calls are logged with `project` for them.
    pub aliases: Vec<String>,
    pub command: Vec<String>,
    /// Relative to the top.
    pub starting_scripts: Vec<PathBuf>,
}

#[derive(Serialize, Deserialize)]
pub enum Logged {
    Call(u32, Call),
    Answer(u32, Answer),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Call {
    pub program: String,
    pub arguments: Vec<String>,
    pub dir: PathBuf,
    /// Whether the check made it: it is not the command itself, an interpreter that only starts
    /// something, or the inner working of a program.
    pub is_own: bool,
    pub is_refused: bool,
    pub answer: Option<Answer>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Answer {
    pub status: i32,
    pub output: String,
    pub is_whole: bool,
}

/// A program and the word that says what it is used for, as in `git ls-files`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Use {
    pub program: String,
    pub word: Option<String>,
}

/// The calls of one use, or with `arguments` just one of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    pub usage: Use,
    /// The words of all of the program's uses.
    pub words: Vec<String>,
    pub arguments: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Tampering {
    pub target: Target,
    pub how: How,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum How {
    Fail,
    FailAfterFirstLine,
    DropOutput,
    Corruption(Corruption),
    /// It runs, and this answer is given in place of its own.
    Replace(Answer),
}

/// What the green runs did, and so what a broken run may do.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Permits {
    programs: BTreeSet<String>,
    verbs: BTreeSet<(String, String)>,
}

impl Call {
    pub fn invocation(&self) -> Invocation<'_> {
        let words = [&self.program].into_iter().chain(&self.arguments);
        Invocation::new(&words.map(String::as_str).collect::<Vec<_>>())
    }

    /// The arguments that are no options.
    pub fn operands(&self) -> impl Iterator<Item = &String> {
        self.arguments.iter().filter(|argument| !argument.starts_with('-') && !argument.is_empty())
    }

    pub fn usage(&self, is_word: impl Fn(&str) -> bool) -> Use {
        // Further on, it is a list of files and says nothing about the purpose.
        let word = self.operands().take(8).find(|operand| is_word(operand)).cloned();
        Use { program: self.program.clone(), word }
    }

    /// What the operands would be as paths, relative to the top of the project.
    pub fn paths<'a>(&'a self, project: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
        let has_pattern = takes_pattern_first(&self.program) && !self.has_flag(&['f']);
        let operands = self.operands().skip(usize::from(has_pattern)).map(String::as_str);
        let searches_here = self.program.ends_with("grep")
            && self.has_flag(&['r', 'R'])
            && self.operands().count() == 1;
        let paths = operands.chain(searches_here.then_some("."));
        paths.filter_map(move |path| inside(project, &self.dir.join(path)))
    }

    /// Whether a fault can reach it. `exists` is asked about paths relative to the top.
    pub fn counts(&self, project: &Path, exists: impl Fn(&Path) -> bool) -> bool {
        self.is_own
            && self.program != "rm"
            && (!is_searcher(&self.program) || self.paths(project).any(|path| exists(&path)))
    }

    /// Whether it gave an error and no output in a green run. git says "no" in that way.
    pub fn fails_in_silence(&self) -> bool {
        let is_error = |answer: &Answer| answer.status > 1 && answer.output.trim().is_empty();
        self.program != "git" && self.answer.as_ref().is_some_and(is_error)
    }

    /// Whether it lists git's index, which takes no read of the files.
    pub fn lists_index(&self) -> bool {
        self.program == "git" && self.operands().take(3).any(|word| word == "ls-files")
    }

    /// Whether it is given an address on loopback, as that of a service's proxy is.
    pub fn names_loopback(&self) -> bool {
        self.arguments.iter().any(|argument| argument.contains("127.0.0.1:"))
    }

    fn has_flag(&self, letters: &[char]) -> bool {
        let mut flags = self.arguments.iter().filter_map(|argument| argument.strip_prefix('-'));
        flags.any(|flags| !flags.starts_with('-') && flags.contains(letters))
    }

    fn risky_verbs(&self) -> impl Iterator<Item = (String, String)> {
        let verbs = self.arguments.iter().take(3).filter(|argument| is_risky_verb(argument));
        verbs.map(|verb| (self.program.clone(), verb.clone()))
    }
}

impl Scope {
    pub fn as_in_project(&self, text: &str) -> String {
        self.aliases.iter().fold(text.to_owned(), |text, alias| text.replace(alias, &self.project))
    }

    /// Whether the call is the command itself, or an interpreter that only starts something.
    pub fn only_starts(&self, call: &Call) -> bool {
        let is_the_command = self
            .command
            .strip_suffix(call.arguments.as_slice())
            .and_then(<[_]>::last)
            .is_some_and(|name| Path::new(name).ends_with(&call.program));
        if is_the_command || !is_interpreter(&call.program) {
            return is_the_command;
        }
        let mut options = call.arguments.iter().take_while(|argument| argument.starts_with('-'));
        if is_shell(&call.program)
            && options.any(|flags| !flags.starts_with("--") && flags.contains('c'))
        {
            return true;
        }
        call.operands().next().map(|script| call.dir.join(script)).is_some_and(|script| {
            let is_starting = |path| self.starting_scripts.contains(&path);
            inside(self.project.as_ref(), &script).is_some_and(is_starting)
                || (self.is_foreign(&script) && script.is_file())
        })
    }

    /// Whether a script is outside the project, or among its dependencies.
    pub fn is_foreign(&self, script: &Path) -> bool {
        inside(self.project.as_ref(), script).is_none_or(|path| {
            path.iter().any(|name| name == "node_modules" || name == ".venv" || name == "venv")
        })
    }
}

impl Target {
    pub fn covers(&self, call: &Call) -> bool {
        self.usage == call.usage(|operand| self.words.iter().any(|word| word == operand))
            && self.arguments.as_ref().is_none_or(|arguments| *arguments == call.arguments)
    }
}

impl Permits {
    pub fn add(&mut self, call: &Call) {
        self.programs.insert(call.program.clone());
        self.verbs.extend(call.risky_verbs());
    }

    pub fn allow(&self, call: &Call) -> bool {
        is_harmless(&call.program)
            || (self.programs.contains(&call.program)
                && call.risky_verbs().all(|verb| self.verbs.contains(&verb)))
    }
}

pub fn is_program(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(line: &str) -> Call {
        let mut words = line.split(' ').map(str::to_owned);
        let program = words.next().unwrap();
        Call {
            program,
            arguments: words.collect(),
            dir: "/p".into(),
            is_own: true,
            ..Call::default()
        }
    }

    #[test]
    fn a_broken_run_may_do_only_what_a_green_one_did() {
        let mut permits = Permits::default();
        ["git add .", "npm test"].iter().for_each(|line| permits.add(&call(line)));
        let allows = |line| permits.allow(&call(line));
        for line in ["git add -A", "npm run x", "grep install a", "gcc-14 a.c", "rm -r out"] {
            assert!(allows(line), "{line}");
        }
        for line in ["curl x", "npm install", "git -C a push"] {
            assert!(!allows(line), "{line}");
        }
    }

    #[test]
    fn a_searcher_counts_only_on_a_path_of_the_project() {
        let counts =
            |line| call(line).counts("/p".as_ref(), |path| Path::new("src").starts_with(path));
        for line in ["grep x src", "grep -rn x", "find . -name x", "diff /tmp/a /p/src", "jq ."] {
            assert!(counts(line), "{line}");
        }
        for line in ["grep src", "sed s/a/b/", "diff /tmp/a /tmp/b", "rm src"] {
            assert!(!counts(line), "{line}");
        }
    }

    #[test]
    fn what_only_starts_the_check_is_not_its_own_call() {
        let scope = Scope {
            project: "/p".into(),
            aliases: Vec::new(),
            command: ["env", "A=1", "make", "lint"].map(Into::into).into(),
            starting_scripts: vec!["gate.py".into()],
        };
        for line in ["make lint", "python3 -u ./gate.py", "bash -ec true", "perl /bin/sh"] {
            assert!(scope.only_starts(&call(line)), "{line}");
        }
        for line in ["make test", "python3 other.py", "python3 -c 1", "jq gate.py"] {
            assert!(!scope.only_starts(&call(line)), "{line}");
        }
    }
}
