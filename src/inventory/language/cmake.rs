//! CMake's `add_test`.

use std::collections::HashMap;
use std::ops::Range;

use crate::inventory::condition::{Cause, Condition};
use crate::inventory::naming::Naming;

use crate::inventory::reader::Scope;
use crate::inventory::written::{Body, Include, Name, Role, Standing, Test, TestFile};
use crate::report::Reason;
use crate::report::codes::general::MALFORMED;
use crate::report::words::shorten;
use crate::syntax::cmake::Command;
use crate::syntax::path::{folder, joined_path};
use crate::syntax::{Lines, NESTING_LIMIT, too_deep};

const MOST_TOKENS: usize = 64;

pub fn read(mut file: TestFile, text: &str, naming: &Naming) -> Result<TestFile, Reason> {
    let lines = Lines::new(text);
    let (script, computed) = naming.cmake(&file.path, text).map_err(|at| {
        MALFORMED.because(format!("{} is not valid CMake at line {}", file.path, lines.number(at)))
    })?;
    // What the variables stand for, and the tests by their names.
    let (mut causes, mut named) = (HashMap::new(), HashMap::<&str, Range<usize>>::new());
    let (mut scope, mut outer) = (Scope::default(), Vec::new());
    let mut after_return = Vec::new();
    for command in &script.commands {
        let line = lines.number(command.span.start) as u32;
        let first = command.arguments.first().map_or("", String::as_str);
        match command.name.as_str() {
            "if" | "foreach" | "while" | "function" | "macro" if outer.len() == NESTING_LIMIT => {
                return Err(too_deep(&file.path));
            }
            "if" | "elseif" | "else" => {
                let asked = outer.last().map_or(0, |it: &Scope| it.conditions.len());
                let earlier = scope.conditions.iter_mut().skip(asked).next_back();
                if let Some(earlier) = earlier.filter(|_| command.name != "if") {
                    earlier.question = format!("NOT ({})", earlier.question);
                }
                outer.extend((command.name == "if").then(|| scope.clone()));
                scope.add((command.name != "else").then(|| condition(command, line, &causes)));
            }
            "foreach" | "while" | "function" | "macro" => {
                outer.push(scope.clone());
                let is_loop = matches!(command.name.as_str(), "foreach" | "while");
                scope.lower_to(if is_loop { Standing::Indirect } else { Standing::Shared });
            }
            "endif" | "endforeach" | "endwhile" | "endfunction" | "endmacro" => {
                scope = outer.pop().unwrap_or_default();
                scope.add(after_return.iter().filter(|_| outer.is_empty()).cloned());
            }
            "return" if scope.standing < Standing::Shared => {
                after_return = scope.conditions.clone()
            }
            "option" => drop(causes.insert(first, Cause::OptIn)),
            "find_program" | "find_library" | "find_path" | "find_file" | "find_package" => {
                causes.insert(first, Cause::Need);
            }
            kind @ ("add_subdirectory" | "include") => {
                let own_file = if kind == "include" { "" } else { "/CMakeLists.txt" };
                let written = format!("{first}{own_file}");
                let inside = written.rsplit("_DIR}/").next().unwrap_or_default();
                let paths = vec![joined_path(folder(&file.path), inside)];
                let conditions = scope.conditions.clone();
                file.includes.push(Include { paths, module: String::new(), conditions });
            }
            "set_tests_properties" if command.arguments.iter().any(|it| it == "DISABLED") => {
                let cause = scope.conditions.last().map_or(Cause::Deliberate, |it| it.cause);
                let question = "DISABLED".to_owned();
                let skip =
                    Condition { cause, question, reason: String::new(), line, removes: false };
                let tests =
                    command.arguments.iter().filter_map(|it| named.get(it.as_str()).cloned());
                tests.flatten().for_each(|index| file.tests[index].conditions.push(skip.clone()));
            }
            kind => {
                let name = if kind == "add_test" { written_name(command) } else { "" };
                let (start, names) = (file.tests.len(), computed.get(&command.span.start));
                let is_plain = !name.is_empty() && !name.contains('$');
                let written = || test(command, name, &lines, &scope);
                match names.filter(|_| !is_plain || scope.standing == Standing::Shared) {
                    Some(names) => {
                        let written = written();
                        file.tests.extend(
                            names.iter().map(|(it, is_sure)| renamed(&written, it, *is_sure)),
                        )
                    }
                    None => file.tests.extend((!name.is_empty()).then(written)),
                }
                named.insert(name, start..file.tests.len());
            }
        }
    }
    if file.path.ends_with("CMakeLists.txt") && !file.tests.is_empty() {
        file.role = Role::Tests;
    }
    Ok(file)
}

fn condition(command: &Command, line: u32, causes: &HashMap<&str, Cause>) -> Condition {
    let question = shorten(&command.arguments.join(" "), 120);
    let names =
        command.arguments.iter().map(|it| it.trim_start_matches("${").trim_end_matches('}'));
    let cause = match Cause::of_source(&question, "") {
        _ if matches!(question.as_str(), "0" | "FALSE" | "OFF") => Cause::Deliberate,
        Cause::Platform => Cause::Platform,
        by_words => names.filter_map(|name| causes.get(name).copied()).max().unwrap_or(by_words),
    };
    Condition { cause, question, reason: String::new(), line, removes: true }
}

/// The name of an `add_test`, in either of its forms.
fn written_name(command: &Command) -> &str {
    let is_keyed = command.arguments.first().is_some_and(|it| it == "NAME");
    command.arguments.get(usize::from(is_keyed)).map_or("", String::as_str)
}

/// The command line may set a variable too, so a name that was worked out is no finding by itself.
fn renamed(written: &Test, name: &str, is_sure: bool) -> Test {
    let standing = if is_sure { Standing::Indirect } else { Standing::Shared };
    Test { name: name_of(name), standing: written.standing.max(standing), ..written.clone() }
}

fn name_of(name: &str) -> Name {
    let mut parts = name.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        text.push(Name::HOLE);
        text.push_str(part.rsplit_once(['}', '>']).map_or("", |(_, after)| after));
    }
    if text.contains(Name::HOLE) { Name::computed(text) } else { Name::literal(text) }
}

fn test(command: &Command, name: &str, lines: &Lines<'_>, scope: &Scope) -> Test {
    let (line, last) =
        (lines.number(command.span.start) as u32, lines.number(command.span.end - 1) as u32);
    let after_name = command.arguments.iter().position(|it| *it == name).map_or(0, |at| at + 1);
    // Each name gets a copy.
    let words = command.arguments[after_name..].iter().take(MOST_TOKENS);
    let (span, tokens) = (command.span.clone(), words.map(|it| it.as_str().into()).collect());
    Test {
        name: name_of(name),
        lines: line..last + 1,
        line,
        span: span.clone(),
        body: Body { span, tokens, ..Body::default() },
        conditions: scope.conditions.clone(),
        standing: scope.standing,
        ..Test::default()
    }
}
