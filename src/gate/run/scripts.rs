//! What a command starts, through the package scripts, make recipes and shell scripts of the
//! working directory. One that cannot be followed for certain stays a command as it is.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;

use crate::command::programs::{is_shell, shebang};
use crate::command::{CommandLine, Invocation, Tool};
use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::syntax::Excerpt;
use crate::syntax::make::{Expander, Makefile, Recipe};
use crate::syntax::name::is_in;
use crate::syntax::path::file_name;

/// The most scripts that are followed. Those that call each other end here too.
const MOST_SCRIPTS: usize = 32;
/// The flags of make and of the package managers that change nothing in what is run.
const PLAIN_FLAGS: &str = "-s --silent -k --keep-going -B --no-print-directory --if-present";

pub fn follow(context: &Context, argv: &[OsString]) -> CommandLine {
    let mut all = CommandLine::default();
    add(context, CommandLine::new(argv), &mut all, &mut { MOST_SCRIPTS });
    all
}

fn add(context: &Context, line: CommandLine, all: &mut CommandLine, left: &mut usize) {
    let mut has_moved = false;
    for command in line.commands {
        let invocation = command.invocation();
        has_moved |= is_in("cd pushd source .", invocation.path);
        let settings = command.words.iter().take_while(|it| is_assignment(it)).count();
        let (settings, words) = command.words.split_at(settings);
        let words: Vec<_> = words.iter().map(String::as_str).collect();
        let inner = (*left > 0 && !has_moved && !command.place.is_guess)
            .then(|| inner_lines(context, &words, &invocation))
            .flatten();
        let Some(inner) = inner else {
            all.commands.push(command);
            continue;
        };
        *left -= 1;
        for mut line in inner {
            for inner in &mut line.commands {
                inner.words.splice(..0, settings.iter().cloned());
                inner.place.is_captured |= command.place.is_captured;
            }
            add(context, line, all, left);
        }
    }
}

fn is_assignment(word: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// Each runs in a shell of its own.
fn inner_lines(
    context: &Context,
    words: &[&str],
    command: &Invocation<'_>,
) -> Option<Vec<CommandLine>> {
    let read = |path: &str| read_text(context, path.as_ref(), MIB).ok();
    let (program, rest) = words.split_first()?;
    let plain = rest.iter().take_while(|it| is_in(PLAIN_FLAGS, it) || it.starts_with("-j")).count();
    match file_name(program) {
        "npm" | "yarn" | "pnpm" => package_script(&read("package.json")?, program, &rest[plain..]),
        "make" | "gmake" => {
            recipes(context, &Tool::recipe_files("make").find_map(read)?, &rest[plain..])
        }
        // A script such as `gradlew` stands for its tool.
        _ if Tool::is_known(&command.program) => None,
        name => {
            let is_given = is_shell(name) && command.path != *program;
            let text = read(
                Some(command.path).filter(|it| is_given || (it == program && it.contains('/')))?,
            )?;
            (is_given || is_shell(&shebang(&text)?.0)).then(|| vec![CommandLine::parse(&text)])
        }
    }
}

/// With the scripts that run before and after it.
fn package_script(manifest: &str, manager: &str, words: &[&str]) -> Option<Vec<CommandLine>> {
    let (name, rest) = match words {
        ["run" | "run-script", name, rest @ ..] => (*name, rest),
        ["t" | "test", rest @ ..] => ("test", rest),
        _ => return None,
    };
    // Before `--`, a flag may be the manager's own, and choose other packages.
    let passed_on = match rest {
        ["--", rest @ ..] => rest,
        [] => rest,
        _ if manager.ends_with("yarn") => rest,
        _ => return None,
    };
    let manifest: serde_json::Value = serde_json::from_str(manifest).ok()?;
    let script = |start: &str| {
        Some(CommandLine::parse(manifest["scripts"][format!("{start}{name}")].as_str()?))
    };
    let mut main = script("")?;
    main.commands.last_mut()?.words.extend(passed_on.iter().map(|it| (*it).to_owned()));
    Some(script("pre").into_iter().chain([main]).chain(script("post")).collect())
}

/// Those of the goals and of all that they need, in no particular order.
fn recipes(context: &Context, text: &str, goals: &[&str]) -> Option<Vec<CommandLine>> {
    let mut makefile = Makefile::read(text);
    let is_open = !makefile.includes.is_empty()
        || makefile.is_one_shell
        || ["$(eval", "${eval", ".EXPORT_ALL", ".DEFAULT"].iter().any(|it| text.contains(it));
    (!is_open && !goals.iter().any(|it| it.contains(['=', '$']) || it.starts_with('-')))
        .then_some(())?;
    let Makefile { variables, changing, .. } = &mut makefile;
    variables.retain(|name, _| !changing.contains(name) && context.var(name).is_none());
    let mut expander = Expander::new(&makefile, text);
    let (mut rules, mut first) = (HashMap::<_, Vec<&Recipe<'_>>>::new(), None);
    for recipe in &makefile.recipes {
        for target in expander.list(recipe.targets).split_whitespace() {
            // A pattern, or a target that is not known, may be any other.
            (!target.contains(['%', '$'])).then_some(())?;
            first = first.or_else(|| (!target.starts_with('.')).then(|| target.to_owned()));
            rules.entry(target.to_owned()).or_default().push(recipe);
        }
    }
    let exported = text
        .lines()
        .filter_map(|it| it.strip_prefix("export ")?.split([' ', ':', '?', '+', '=']).next());
    let exported: Vec<_> =
        exported.map(|name| format!("{name}={}", expander.list(&format!("$({name})")))).collect();

    let mut open: Vec<_> = goals.iter().map(|it| (*it).to_owned()).collect();
    open.extend(first.filter(|_| goals.is_empty()));
    let (mut seen, mut lines) = (HashSet::new(), Vec::new());
    while let Some(target) = open.pop() {
        if !seen.insert(target.clone()) {
            continue;
        }
        let is_source = || context.path(&target).exists().then_some(&[][..]);
        for recipe in rules.get(&target).map(Vec::as_slice).or_else(is_source)? {
            open.extend(expander.list(recipe.prerequisites).split_whitespace().map(String::from));
            for span in &recipe.lines {
                let mut script = Excerpt::default();
                expander.append(span.clone(), &mut script);
                let mut line = CommandLine::parse(&script.text);
                for command in &mut line.commands {
                    command.words.splice(..0, exported.iter().cloned());
                }
                lines.push(line);
            }
        }
    }
    Some(lines).filter(|it| !it.is_empty())
}
