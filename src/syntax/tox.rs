//! The environments of a `tox.ini`. Any text can be read. `[testenv]` is the task with no name.

use std::collections::HashMap;

use super::place::Span;
use super::task::{Command, Task, Tasks, UNKNOWN, lines};

/// The most names that one pattern with braces stands for.
const MOST_NAMES: usize = 256;

const TRUE: [&str; 4] = ["true", "yes", "on", "1"];

/// The lines of each value, by its key in lower case.
type Section = HashMap<String, Vec<Span>>;

pub fn read(text: &str) -> Tasks {
    let (mut sections, mut key) = (Vec::<(&str, Section)>::new(), String::new());
    for (span, is_indented) in
        lines(text).filter(|(it, _)| !text[it.clone()].starts_with(['#', ';']))
    {
        let line = &text[span.clone()];
        match (sections.last_mut(), line.split_once(['=', ':'])) {
            _ if !is_indented && line.starts_with('[') => {
                sections.push((line[1..].split(']').next().unwrap_or_default(), Section::new()));
            }
            (Some((_, section)), _) if is_indented => {
                section.entry(key.clone()).or_default().push(span)
            }
            (Some((_, section)), Some((name, value))) => {
                key = name.trim().to_lowercase();
                let value = span.end - value.trim_start().len()..span.end;
                section.insert(
                    key.clone(),
                    Some(value).filter(|it| !it.is_empty()).into_iter().collect(),
                );
            }
            _ => {}
        }
    }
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
    let (mut commands, mut goes_on) = (Vec::<Command>::new(), false);
    for line in lines {
        let mut line = line.clone();
        if !goes_on {
            let (span, written) = (line.clone(), &text[line.clone()]);
            let is_factors =
                |it: &str| it.chars().all(|c| c.is_alphanumeric() || "!,-_.{}".contains(c));
            let (factors, rest) =
                written.split_once(": ").filter(|(it, _)| is_factors(it)).unwrap_or(("", written));
            let start = line.end - rest.trim_start().len();
            let ignored_by = text[start..line.end].starts_with('-').then_some(start..start + 1);
            line.start = ignored_by.as_ref().map_or(start, |dash| dash.end);
            commands.push(Command {
                span,
                ignored_by,
                factors: factors.to_owned(),
                ..Command::default()
            });
        }
        goes_on = text[line.clone()].ends_with('\\');
        if let Some(command) = commands.last_mut() {
            command.push(text, line, ["{", "}"], substitute);
        }
    }
    commands
}

fn substitute(name: &str) -> String {
    match name.split_once(':').unwrap_or((name, "")) {
        ("posargs", default) if !default.contains('{') => format!("${{@:-{default}}}"),
        ("toxinidir" | "tox_root", _) => "${PWD}".to_owned(),
        ("envpython" | "env_python", _) => "python".to_owned(),
        ("/", _) => "/".to_owned(),
        _ => UNKNOWN.to_owned(),
    }
}
