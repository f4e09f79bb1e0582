//! The names that variables give to `add_test`, as far as one file tells.
//!
//! It follows `set`, `list(APPEND)`, `foreach` and calls of the file's own functions and macros.
//! Every branch of an `if` is taken, and a value that cannot be told is a [`Name::HOLE`].

use std::collections::{BTreeSet, HashMap};

use crate::inventory::written::Name;
use crate::syntax::cmake::Command;

/// Loops and calls within each other.
const DEEPEST: usize = 16;
/// Loops multiply, so the work is limited: this much for each byte of the file, up to the most.
const WORK_PER_BYTE: usize = 256;
const MOST_WORK: usize = 8 << 20;
const WORK_PER_COMMAND: usize = 100;

/// The names of each `add_test` that is reached, by its index. Empty if that is too much work.
pub fn of_tests(commands: &[Command<'_>]) -> HashMap<usize, BTreeSet<String>> {
    let bytes = commands.last().map_or(0, |it| it.span.end);
    let mut walk = Walk {
        commands,
        ends: block_ends(commands),
        work: bytes.saturating_mul(WORK_PER_BYTE).min(MOST_WORK),
        values: HashMap::new(),
        earlier: Vec::new(),
        functions: HashMap::new(),
        names: HashMap::new(),
    };
    walk.block(0, commands.len(), 0).map(|()| walk.names).unwrap_or_default()
}

/// The name of an `add_test`, in either of its forms.
pub fn written<'a>(command: &Command<'a>) -> &'a str {
    let is_keyed = command.arguments.first() == Some(&"NAME");
    command.arguments.get(usize::from(is_keyed)).copied().unwrap_or_default()
}

/// For each command that opens a loop or a definition, the one that closes it.
fn block_ends(commands: &[Command<'_>]) -> HashMap<usize, usize> {
    let (mut ends, mut open) = (HashMap::new(), Vec::new());
    for (at, command) in commands.iter().enumerate() {
        match command.name.as_str() {
            "foreach" | "function" | "macro" => open.push(at),
            "endforeach" | "endfunction" | "endmacro" => ends.extend(open.pop().map(|it| (it, at))),
            _ => {}
        }
    }
    ends
}

/// Its methods give `None` when the work or the depth is used up.
struct Walk<'c, 'a> {
    commands: &'c [Command<'a>],
    ends: HashMap<usize, usize>,
    work: usize,
    /// A list has `;` between its items, and so has a value that depends on a branch.
    values: HashMap<String, String>,
    /// For each open branch or call, what the variables that it changed were before.
    earlier: Vec<HashMap<String, String>>,
    functions: HashMap<String, usize>,
    names: HashMap<usize, BTreeSet<String>>,
}

impl Walk<'_, '_> {
    fn block(&mut self, mut at: usize, end: usize, depth: usize) -> Option<()> {
        let (commands, outside) = (self.commands, self.earlier.len());
        (depth < DEEPEST).then_some(())?;
        while at < end {
            let command = &commands[at];
            self.spend(WORK_PER_COMMAND)?;
            let words: Vec<_> =
                command.arguments.iter().map(|it| self.expand(it)).collect::<Option<_>>()?;
            let words: Vec<_> = words.iter().map(String::as_str).collect();
            let last = self.ends.get(&at).copied().unwrap_or(at);
            match (command.name.as_str(), words.as_slice()) {
                ("if", _) => self.earlier.push(HashMap::new()),
                ("elseif" | "else" | "endif", _) if self.earlier.len() > outside => {
                    self.leave_branch()?;
                    self.earlier.extend((command.name != "endif").then(HashMap::new));
                }
                ("function" | "macro", [name, ..]) => {
                    self.functions.insert(name.to_lowercase(), at);
                }
                ("foreach", [variable, items @ ..]) => {
                    for item in self.items(items)?.split(';').filter(|it| !it.is_empty()) {
                        self.set(variable, item.to_owned())?;
                        self.block(at + 1, last, depth + 1)?;
                    }
                    self.set(variable, Name::HOLE.into())?;
                }
                ("set", [variable, values @ ..])
                    if !values.iter().any(|it| matches!(*it, "CACHE" | "PARENT_SCOPE")) =>
                {
                    self.set(variable, values.join(";"))?;
                }
                ("list", ["APPEND", variable, values @ ..]) => {
                    let list = format!("{};{}", self.value(variable), values.join(";"));
                    self.set(variable, list)?;
                }
                ("add_test", _) => {
                    let name = self.expand(written(command))?;
                    self.names.entry(at).or_default().insert(name);
                }
                (name, _) => match self.functions.get(name) {
                    Some(definition) => self.call(*definition, &words, depth)?,
                    None => self.forget(&words)?,
                },
            }
            at = last + 1;
        }
        self.earlier.truncate(outside);
        Some(())
    }

    /// After a branch, a variable may have what it had before or what the branch gave it.
    fn leave_branch(&mut self) -> Option<()> {
        for (variable, before) in self.earlier.pop().unwrap_or_default() {
            let now = self.values.insert(variable.clone(), before.clone()).unwrap_or_default();
            let either = match now.strip_prefix(&before) {
                Some(rest) if rest.is_empty() || rest.starts_with(';') => now,
                // Keeping both would double a text at each branch that adds to it.
                _ if now.contains(&before) => format!("{};{now}", Name::HOLE),
                _ => format!("{before};{now}"),
            };
            self.set(&variable, either)?;
        }
        Some(())
    }

    fn call(&mut self, definition: usize, arguments: &[&str], depth: usize) -> Option<()> {
        let commands = self.commands;
        let (head, end) = (&commands[definition], self.ends.get(&definition).copied());
        let parameters = &head.arguments[1..];
        self.earlier.push(HashMap::new());
        for (at, argument) in arguments.iter().enumerate() {
            self.set(&format!("ARGV{at}"), (*argument).to_owned())?;
            if let Some(parameter) = parameters.get(at) {
                self.set(parameter, (*argument).to_owned())?;
            }
        }
        self.set("ARGV", arguments.join(";"))?;
        self.set("ARGN", arguments.get(parameters.len()..).unwrap_or_default().join(";"))?;
        self.block(definition + 1, end.unwrap_or(definition), depth + 1)?;
        let before = self.earlier.pop().unwrap_or_default();
        // A macro changes its caller's variables, and a function may.
        for (variable, value) in before {
            let is_own = variable.starts_with("ARG") || parameters.contains(&variable.as_str());
            self.values.insert(variable.clone(), value);
            if !is_own {
                self.set(&variable, Name::HOLE.into())?;
            }
        }
        Some(())
    }

    /// Any other command may write to a variable that it is given by name.
    fn forget(&mut self, words: &[&str]) -> Option<()> {
        for word in words {
            if self.values.contains_key(*word) {
                self.set(word, Name::HOLE.into())?;
            }
        }
        Some(())
    }

    /// The list that a `foreach` goes through.
    fn items(&mut self, words: &[&str]) -> Option<String> {
        let words = match words {
            ["RANGE", ..] | ["IN", "ZIP_LISTS", ..] => return Some(Name::HOLE.into()),
            ["IN", rest @ ..] => rest,
            _ => return Some(words.join(";")),
        };
        let (mut items, mut are_lists) = (Vec::new(), false);
        for word in words {
            if matches!(*word, "LISTS" | "ITEMS") {
                are_lists = *word == "LISTS";
                continue;
            }
            let item = if are_lists { self.value(word) } else { (*word).to_owned() };
            self.spend(item.len())?;
            items.push(item);
        }
        Some(items.join(";"))
    }

    fn expand(&mut self, argument: &str) -> Option<String> {
        let (mut text, mut open) = (String::new(), Vec::new());
        self.spend(argument.len())?;
        for c in argument.chars() {
            match (c, open.last()) {
                ('{', _) if text.ends_with('$') => {
                    text.pop();
                    open.push(text.len());
                }
                ('}', Some(&start)) => {
                    let value = self.value(&text.split_off(start));
                    self.spend(value.len())?;
                    text.push_str(&value);
                    open.pop();
                }
                _ => text.push(c),
            }
        }
        Some(text)
    }

    fn value(&self, variable: &str) -> String {
        self.values.get(variable).cloned().unwrap_or_else(|| Name::HOLE.into())
    }

    fn set(&mut self, variable: &str, value: String) -> Option<()> {
        self.spend(variable.len() + value.len())?;
        let before = self.values.insert(variable.to_owned(), value);
        if let Some(earlier) = self.earlier.last_mut() {
            earlier.entry(variable.to_owned()).or_insert(before.unwrap_or(Name::HOLE.into()));
        }
        Some(())
    }

    fn spend(&mut self, work: usize) -> Option<()> {
        self.work = self.work.checked_sub(work)?;
        Some(())
    }
}
