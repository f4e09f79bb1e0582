//! The files that a project's commands name. CMake's own variables hold full paths.

use std::collections::HashMap;
use std::path::Path;

use globset::GlobBuilder;
use walkdir::WalkDir;

use crate::input::read_text;
use crate::process::Context;
use crate::syntax::cmake::{self, Command};
use crate::syntax::path::joined_path;
use crate::syntax::source::SIZE_LIMIT;

/// The most entries of folders that the globs of one walk look at.
const MOST_LISTED: usize = 100_000;

pub struct Script {
    pub path: String,
    pub text: String,
    pub commands: Vec<Command>,
    /// For each command that opens a loop or a definition, the one that closes it.
    pub ends: HashMap<usize, usize>,
}

impl Script {
    /// The error is where the text stops being CMake.
    pub fn parse(path: &str, text: &str) -> Result<Self, usize> {
        let (commands, mut ends, mut open) = (cmake::parse(text)?, HashMap::new(), Vec::new());
        for (at, command) in commands.iter().enumerate() {
            match command.name.as_str() {
                "foreach" | "function" | "macro" => open.push(at),
                "endforeach" | "endfunction" | "endmacro" => {
                    ends.extend(open.pop().map(|it| (it, at)))
                }
                _ => {}
            }
        }
        Ok(Self { path: path.to_owned(), text: text.to_owned(), commands, ends })
    }
}

/// Those below the working directory.
pub struct Files<'a> {
    context: &'a Context,
    top: String,
    listed: usize,
}

impl<'a> Files<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, top: context.dir.to_string_lossy().into_owned(), listed: 0 }
    }

    pub fn full(&self, relative: &str) -> String {
        resolve(&self.top, relative)
    }

    pub fn relative<'p>(&self, full: &'p str) -> Option<&'p str> {
        Path::new(full).strip_prefix(&self.top).ok()?.to_str()
    }

    pub fn read(&self, full: &str) -> Option<String> {
        read_text(self.context, self.relative(full)?.as_ref(), SIZE_LIMIT).ok()
    }

    /// The full paths that fit a full pattern. `None` if that cannot be told.
    pub fn glob(&mut self, pattern: &str, is_recursive: bool) -> Option<Vec<String>> {
        let wild = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
        let (base, rest) = pattern.split_at(pattern[..wild].rfind('/')? + 1);
        self.relative(base)?;
        let (folders, name) = rest.split_at(rest.rfind('/').map_or(0, |at| at + 1));
        let (glob, depth) = match is_recursive {
            true => (format!("{folders}**/{}", name.replace("**", "*")), usize::MAX),
            false => (rest.to_owned(), rest.split('/').count()),
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build().ok()?.compile_matcher();
        let walk = WalkDir::new(base).min_depth(1).max_depth(depth).sort_by_file_name();
        let mut found = Vec::new();
        for entry in walk.into_iter().filter_entry(|it| it.file_name() != ".git").flatten() {
            self.listed = Some(self.listed + 1).filter(|it| *it <= MOST_LISTED)?;
            let fits = entry.path().strip_prefix(base).is_ok_and(|it| glob.is_match(it));
            if fits && !(is_recursive && entry.file_type().is_dir()) {
                found.push(entry.path().to_string_lossy().into_owned());
            }
        }
        Some(found)
    }
}

/// A path as it is meant in this folder.
pub fn resolve(folder: &str, path: &str) -> String {
    format!("/{}", joined_path(if path.starts_with('/') { "" } else { folder }, path))
}
