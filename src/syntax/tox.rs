//! The environments of a `tox.ini`. Any text can be read. `[testenv]` is the task with no name.

use super::ini::{self, Section};
use super::place::Span;
use super::task::{Command, Task, Tasks, UNKNOWN};

/// The most names that one pattern with braces stands for.
const MOST_NAMES: usize = 256;

const TRUE: [&str; 4] = ["true", "yes", "on", "1"];

pub fn read(text: &str) -> Tasks {
    let sections = ini::sections(text);
    let section = |wanted| sections.iter().find(|(name, _)| *name == wanted).map(|(_, it)| it);
    let listed = section("tox").and_then(|it| it.get("envlist").or(it.get("env_list")));
    let defaults = listed.into_iter().flatten().flat_map(|line| names(&text[line.clone()]));
    let base = section("testenv");
    let tasks = sections.iter().filter_map(|(name, section)| {
        let name = name.strip_prefix("testenv")?.trim_start_matches(':');
        let has_folder =
            |it: &Section| it.contains_key("changedir") || it.contains_key("change_dir");
        let own =
            |key: &str| section.get(key).map(|lines| commands(text, lines)).unwrap_or_default();
        let mut commands: Vec<_> =
            ["commands_pre", "commands", "commands_post"].into_iter().flat_map(own).collect();
        let setting = section.get("ignore_outcome").and_then(|lines| lines.first());
        if let Some(setting) =
            setting.filter(|it| TRUE.contains(&&*text[(*it).clone()].to_lowercase()))
        {
            commands.iter_mut().for_each(|command| command.ignored_by = Some(setting.clone()));
        }
        let inherits = !name.is_empty() && !section.contains_key("commands");
        Some(Task {
            names: if name.is_empty() { vec![String::new()] } else { names(name) },
            needs: inherits.then(String::new).into_iter().collect(),
            moves: has_folder(section) || base.is_some_and(has_folder),
            commands,
            ..Task::default()
        })
    });
    Tasks { tasks: tasks.collect(), defaults: defaults.collect(), shell: None }
}

/// `lint, py{312,313}` has three.
pub fn names(list: &str) -> Vec<String> {
    let mut depth = 0;
    let patterns = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    let expand = |pattern: &str| {
        let mut names = vec![String::new()];
        for part in pattern.split(['{', '}']) {
            let longer = names
                .iter()
                .flat_map(|name| part.split(',').map(move |it| format!("{name}{}", it.trim())));
            names = longer.take(MOST_NAMES).collect();
        }
        names
    };
    patterns.flat_map(expand).filter(|name| !name.is_empty()).collect()
}

/// Whether a command with these factors is one of an environment's.
pub fn is_for(factors: &str, environment: &str) -> bool {
    let has = |factor: &str| environment.split('-').any(|it| it == factor);
    let holds = |factor: &str| factor.strip_prefix('!').map_or_else(|| has(factor), |it| !has(it));
    factors.is_empty() || names(factors).iter().any(|all| all.split('-').all(holds))
}

fn commands(text: &str, lines: &[Span]) -> Vec<Command> {
    let is_factors = |it: &str| it.chars().all(|c| c.is_alphanumeric() || "!,-_.{}".contains(c));
    let command = |lines: &[Span]| {
        let first = &text[lines[0].clone()];
        let (factors, rest) =
            first.split_once(": ").filter(|(it, _)| is_factors(it)).unwrap_or(("", first));
        let start = lines[0].end - rest.trim_start().len();
        let ignored_by = rest.trim_start().starts_with('-').then_some(start..start + 1);
        let prefix = start + usize::from(ignored_by.is_some()) - lines[0].start;
        let command = Command::of(text, lines, prefix, ["{", "}"], substitute);
        Command { ignored_by, factors: factors.to_owned(), ..command }
    };
    lines.chunk_by(|line, _| text[line.clone()].ends_with('\\')).map(command).collect()
}

fn substitute(name: &str) -> String {
    match name.split_once(':').unwrap_or((name, "")) {
        ("posargs", default) if !default.contains('{') => format!("${{@:-{default}}}"),
        ("toxinidir" | "tox_root", _) => "${PWD}".to_owned(),
        ("envpython" | "env_python", _) => "python".to_owned(),
        ("env", rest) if !rest.contains('{') => {
            format!("${{{}}}", rest.split(':').next().unwrap_or(rest))
        }
        ("/", _) => "/".to_owned(),
        _ => UNKNOWN.to_owned(),
    }
}
