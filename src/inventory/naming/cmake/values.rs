//! The commands that work out a value. Each is applied to every item of a list.

use std::collections::HashMap;

use regex::RegexBuilder;

use super::files::{Files, resolve};
use super::variables::Variables;
use crate::inventory::written::Name;
use crate::syntax::path::{file_name, folder, stem};

/// What a command may make of its input, so that nothing is built that is then refused.
const LONGEST: usize = 1 << 20;
const WORK_PER_PATTERN: usize = 2000;

pub const COMMANDS: &str = "string file get_filename_component cmake_path aux_source_directory \
    cmake_parse_arguments";

/// The variable that a command writes, and its value. `None` if that is not worked out.
pub fn compute<'w>(
    command: &str,
    words: &[&'w str],
    variables: &mut Variables<'_>,
    files: &mut Files<'_>,
) -> Option<(&'w str, String)> {
    let here = variables.get("CMAKE_CURRENT_SOURCE_DIR");
    let mut glob = |patterns: &[&str], is_recursive| {
        let patterns = patterns.iter().flat_map(|it| it.split(';'));
        let found = patterns.map(|it| match it.contains(Name::HOLE) {
            true => None,
            false => files.glob(&resolve(&here, it), is_recursive),
        });
        Some(found.collect::<Option<Vec<_>>>()?.concat().join(";"))
    };
    Some(match (command, words) {
        ("file", [mode @ ("GLOB" | "GLOB_RECURSE"), output, rest @ ..]) => {
            let (mut rest, mut base) = (rest, None);
            loop {
                match rest {
                    ["RELATIVE", folder, more @ ..] => (rest, base) = (more, Some(*folder)),
                    ["LIST_DIRECTORIES", _, more @ ..] => rest = more,
                    ["CONFIGURE_DEPENDS" | "FOLLOW_SYMLINKS", more @ ..] => rest = more,
                    _ => break,
                }
            }
            let found = glob(rest, *mode == "GLOB_RECURSE")?;
            variables.earn(found.len());
            (*output, base.map_or(found.clone(), |base| below(base, &found)))
        }
        ("aux_source_directory", [folder, output]) => {
            let found = glob(&[&format!("{folder}/*.c*")], false)?;
            variables.earn(found.len());
            (*output, if folder.starts_with('/') { found } else { below(&here, &found) })
        }
        ("file", ["RELATIVE_PATH", output, folder, path]) => (*output, below(folder, path)),
        ("get_filename_component", [output, path, part, ..]) => {
            (*output, each(path, |it| component(it, part, &here))?)
        }
        ("cmake_path", ["GET", input, part @ .., output]) => {
            let part = part.join(" ");
            (*output, each(&variables.get(input), |it| component(it, &part, &here))?)
        }
        ("string", ["TOLOWER", input, output]) => (*output, input.to_lowercase()),
        ("string", ["TOUPPER", input, output]) => (*output, input.to_uppercase()),
        ("string", ["MAKE_C_IDENTIFIER", input, output]) => {
            let is_odd = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != ';';
            (*output, input.replace(is_odd, "_"))
        }
        ("string", ["CONCAT", output, parts @ ..]) => (*output, parts.concat()),
        ("string", ["REPLACE", old, new, output, input @ ..]) => {
            let input = input.concat();
            let is_known = !old.is_empty() && !old.contains(Name::HOLE);
            (is_known && input.len() * (1 + new.len()) < LONGEST).then_some(())?;
            (*output, input.replace(old, new))
        }
        ("string", ["REGEX", "REPLACE", old, new, output, input @ ..]) => {
            let input = input.concat();
            (!old.contains(Name::HOLE) && input.len() * (1 + new.len()) < LONGEST).then_some(())?;
            variables.spend(WORK_PER_PATTERN)?;
            let old = old.replace("\\\\", "\\");
            let pattern = RegexBuilder::new(&old).size_limit(1 << 16).build().ok()?;
            let new = (0..10).fold(new.replace('$', "$$"), |new, group| {
                new.replace(&format!("\\\\{group}"), &format!("${{{group}}}"))
            });
            let replace = |it: &str| pattern.replace_all(it, new.as_str()).into_owned();
            (*output, each(&input, |it| Some(replace(it)))?)
        }
        _ => return None,
    })
}

/// The variables that `cmake_parse_arguments` sets, but for its switches.
pub fn parse_arguments(words: &[&str], variables: &Variables<'_>) -> Vec<(String, String)> {
    let (prefix, switches, single, several, given) = match words {
        ["PARSE_ARGV", skipped, prefix, switches, single, several] => {
            let all = variables.get("ARGV");
            let given = all.split(';').skip(skipped.parse().unwrap_or(0)).collect::<Vec<_>>();
            (prefix, switches, single, several, given.join(";"))
        }
        [prefix, switches, single, several, given @ ..] => {
            (prefix, switches, single, several, given.join(";"))
        }
        _ => return Vec::new(),
    };
    const REST: &str = "UNPARSED_ARGUMENTS";
    // How many values each keyword takes.
    let lists = [(switches, 0), (single, 1), (several, usize::MAX)].into_iter();
    let keywords: HashMap<_, _> =
        lists.flat_map(|(list, most)| list.split(';').map(move |it| (it, most))).collect();
    let mut values: HashMap<_, _> =
        keywords.keys().chain([&REST]).map(|it| (*it, Vec::new())).collect();
    let (mut keyword, mut room) = (REST, 0);
    for word in given.split(';').filter(|it| !it.is_empty()) {
        match keywords.get(word) {
            Some(most) => (keyword, room) = (word, *most),
            None => {
                values.entry(if room > 0 { keyword } else { REST }).or_default().push(word);
                room = room.saturating_sub(1);
            }
        }
    }
    values.into_iter().map(|(key, value)| (format!("{prefix}_{key}"), value.join(";"))).collect()
}

fn each(list: &str, change: impl Fn(&str) -> Option<String>) -> Option<String> {
    Some(list.split(';').map(change).collect::<Option<Vec<_>>>()?.join(";"))
}

fn below(folder: &str, list: &str) -> String {
    let folder = resolve("", folder) + "/";
    let inside = |path: &str| resolve("", path).strip_prefix(&folder).map(String::from);
    each(list, inside).unwrap_or_else(|| Name::HOLE.into())
}

fn component(path: &str, part: &str, here: &str) -> Option<String> {
    let name = file_name(path);
    Some(match part {
        "NAME" | "FILENAME" => name.to_owned(),
        "NAME_WE" | "STEM" => name.split('.').next()?.to_owned(),
        "NAME_WLE" | "STEM LAST_ONLY" => stem(name).to_owned(),
        "DIRECTORY" | "PATH" | "PARENT_PATH" if !name.contains(Name::HOLE) => {
            folder(path).to_owned()
        }
        "ABSOLUTE" | "REALPATH" if !path.contains(Name::HOLE) => resolve(here, path),
        _ => return None,
    })
}
