//! A check that `init` will write.

use super::project::Folder;
use crate::process::shell_quote;

#[derive(Default)]
pub struct Check {
    pub name: String,
    pub command: String,
    /// Where it runs, from the top of the project, and empty there.
    pub folder: String,
    pub reports: Vec<String>,
    pub expect: Option<String>,
    /// The runner's own settings, which could make it run less.
    pub protect: Vec<String>,
    pub comment: Option<&'static str>,
    /// Whether packages in the folders below need checks of their own.
    pub leaves_out_inner: bool,
}

impl Check {
    pub fn new(name: &str, command: impl Into<String>) -> Self {
        Self { name: name.to_owned(), command: command.into(), ..Self::default() }
    }

    pub fn protecting(mut self, folder: &Folder<'_>, files: &[&str]) -> Self {
        self.protect.extend(files.iter().filter(|file| folder.has(file)).map(|f| (*f).to_owned()));
        self
    }

    pub fn reporting(self, glob: &str) -> Self {
        Self { reports: vec![glob.to_owned()], ..self }
    }

    pub fn inside(mut self, prefix: &str) -> Self {
        if let Some(folder) = prefix.strip_suffix('/') {
            folder.clone_into(&mut self.folder);
            self.name = format!("{}-{}", folder.replace('/', "-"), self.name);
            let dot = if folder.starts_with('-') { "./" } else { "" };
            self.command = format!("cd {dot}{} && {}", shell_quote(folder), self.command);
            self.reports.iter_mut().chain(&mut self.protect).for_each(|p| p.insert_str(0, prefix));
        }
        self
    }
}
