//! What the command line says, for the few runs that the console cannot tell from real ones.

use std::borrow::Cow;
use std::ffi::OsString;

/// A command, split roughly into the simple commands that a shell would see in it.
pub struct Invocation(Vec<Vec<String>>);

impl Invocation {
    pub fn new(command: &[OsString]) -> Self {
        let mut commands = vec![Vec::<String>::new()];
        let mut previous = Cow::from("");
        for word in command.iter().map(|word| word.to_string_lossy()) {
            let Some(words) = commands.last_mut() else { break };
            if takes_script(&previous) && (word.contains(' ') || words.iter().any(|w| is_shell(w)))
            {
                let words = |part: &str| part.split_whitespace().map(unquoted).collect();
                commands.extend(word.split([';', '\n']).flat_map(split_at_operators).map(words));
            } else {
                words.push(word.to_string());
            }
            previous = word;
        }
        Self(commands)
    }

    /// The arguments that may reach `program`: those after its name, and those that a script
    /// named like a test passes on, as in `npm test -- --dry-run`.
    pub fn arguments_of<'a>(&'a self, program: &'a str) -> impl Iterator<Item = &'a [String]> {
        self.0.iter().filter_map(move |words| {
            let names = || words.iter().map(|word| file_name(word));
            let is_test_script =
                |name: &str| name == "t" || name.starts_with("test") || name == "spec";
            let start = names()
                .position(|name| name == program)
                .or_else(|| names().position(is_test_script))?;
            Some(&words[start + 1..])
        })
    }

    /// The words of the only program that the command runs, without `npx` and the like in front.
    pub fn sole_command(&self) -> Option<Vec<&str>> {
        let is_idle = |words: &Vec<&str>| match words[..] {
            [] | ["true" | "cd" | "tee", ..] => true,
            [shell, ref flags @ ..] => {
                is_shell(shell) && flags.iter().all(|flag| flag.starts_with('-'))
            }
        };
        // These could hide a second program from the rough split.
        let is_plain = |word: &String| word == "2>&1" || !word.contains(['&', '|', '`', '(']);
        let mut commands =
            self.0.iter().map(|words| unwrapped(words)).filter(|words| !is_idle(words));
        commands
            .next()
            .filter(|_| commands.next().is_none() && self.0.iter().flatten().all(is_plain))
    }

    pub fn starts(&self, program: &str) -> bool {
        self.0.iter().flatten().any(|word| file_name(word) == program)
    }

    /// The first of `flags` that may reach `program`, with or without `=value`.
    pub fn flag(&self, program: &str, flags: &[&str]) -> Option<String> {
        let is_wanted = |word: &&String| {
            let (flag, value) = word.split_once('=').unwrap_or((word, ""));
            flags.contains(&flag) && value != "false"
        };
        self.arguments_of(program).flatten().find(is_wanted).cloned()
    }
}

fn file_name(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

fn is_shell(word: &str) -> bool {
    matches!(file_name(word), "sh" | "bash" | "dash" | "ksh" | "zsh")
}

/// `-c`, also at the end of others, as in `-euc`. To a runner it is colour or a config file.
fn takes_script(flag: &str) -> bool {
    flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c')
}

fn unwrapped(words: &[String]) -> Vec<&str> {
    let names: Vec<_> = words.iter().map(|word| file_name(word)).collect();
    let mut rest = &names[..];
    loop {
        rest = match rest {
            ["npx" | "env" | "exec", rest @ ..]
            | ["bundle" | "pnpm", "exec", rest @ ..]
            | ["uv" | "poetry", "run", rest @ ..] => rest,
            [python, "-m", rest @ ..] if python.starts_with("python") => rest,
            [assignment, rest @ ..] if assignment.contains('=') => rest,
            _ => return rest.to_vec(),
        };
    }
}

/// An operator needs a space beside it to count, so that a pattern like `'A|B'` stays whole.
fn split_at_operators(script: &str) -> impl Iterator<Item = &str> {
    script.split("&&").flat_map(|part| part.split("||")).flat_map(|part| part.split("| "))
}

fn unquoted(word: &str) -> String {
    word.replace(['\'', '"'], "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn dry_run(command: &[&str]) -> bool {
        let words: Vec<_> = command.iter().map(OsString::from).collect();
        Invocation::new(&words).flag("mocha", &["--dry-run"]).is_some()
    }

    #[test]
    fn a_command_is_sole_only_if_nothing_else_can_run() {
        let sole = |command: &[&str]| {
            let words: Vec<_> = command.iter().map(OsString::from).collect();
            Invocation::new(&words).sole_command().map(|words| words.join(" "))
        };
        assert_eq!(sole(&["uv", "run", "python3", "-m", "pytest", "-q"]).unwrap(), "pytest -q");
        assert_eq!(sole(&["sh", "-c", "cd web && CI=1 npx jest || true"]).unwrap(), "jest");
        for script in
            ["jest; pytest", "jest & pytest", "jest|mocha", "jest $(pytest)", "jest; sh more"]
        {
            assert_eq!(sole(&["sh", "-c", script]), None, "{script}");
        }
    }

    #[test]
    fn a_flag_counts_only_where_it_can_reach_the_runner() {
        assert!(dry_run(&["node_modules/.bin/mocha", "--dry-run"]));
        assert!(dry_run(&["mocha", "-c", "--dry-run"]));
        assert!(dry_run(&["bash", "-xc", "mocha --dry-run"]));
        assert!(dry_run(&["npm", "test", "--", "--dry-run"]));
        assert!(dry_run(&["sh", "-c", "cd web && npx mocha '--dry-run' | cat"]));
        assert!(!dry_run(&["sh", "-c", "mocha && npm publish --dry-run"]));
        assert!(!dry_run(&["mocha", "--grep", "honours --dry-run"]));
        assert!(!dry_run(&["mocha", "--dry-run=false"]));
    }
}
