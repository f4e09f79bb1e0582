//! A file with its syntax tree. Each file is parsed here, once, for all who need it.

use super::kind::FileKind;
use super::manifest::Manifest;
use super::program::{Language, Role};
use crate::command::programs::{dialect, shebang};
use crate::report::Untrusted;
use crate::syntax::make::Makefile;
use crate::syntax::shell::{self, Dialect, Tree};
use crate::syntax::task::Tasks;
use crate::syntax::{Text, just, tox};
use crate::workflow::{Host, Workflow};

pub struct Parsed<'a> {
    pub file: Text<'a, 'a>,
    pub content: Content<'a>,
}

pub enum Content<'a> {
    Ci(Workflow),
    /// One with no dialect is for a shell that is not linted. It still tells what it runs.
    Shell(Tree<'a>, Option<Dialect>),
    Make(Makefile<'a>),
    Package(Manifest),
    Tasks(Tasks),
    /// No other file depends on what is in one, so its host parses it.
    Program(Language, Role),
}

impl<'a> Parsed<'a> {
    /// Gives nothing if the text shows that the file is not of that kind after all.
    pub fn of(kind: FileKind, file: Text<'a, 'a>) -> Result<Option<Self>, Untrusted> {
        let content = match kind {
            FileKind::Ci(host) => (host.read)(file)?.map(Content::Ci),
            FileKind::Yaml => (Host::of_content(file)?.read)(file)?.map(Content::Ci),
            FileKind::Shell => script(file)?,
            FileKind::Make => Some(Content::Make(Makefile::read(file.text))),
            FileKind::MakePart => Some(Makefile::read(file.text))
                .filter(|it| it.stray_line.is_none())
                .map(Content::Make),
            FileKind::Package => Some(Content::Package(Manifest::read(file)?)),
            FileKind::Just => Some(Content::Tasks(just::read(file.text))),
            FileKind::Tox => Some(Content::Tasks(tox::read(file.text))),
            FileKind::Program(language, role) => Some(Content::Program(language, role)),
        };
        Ok(content.map(|content| Self { file, content }))
    }

    pub fn workflow(&self) -> Option<&Workflow> {
        match &self.content {
            Content::Ci(workflow) => Some(workflow),
            _ => None,
        }
    }
}

fn script<'a>(file: Text<'a, 'a>) -> Result<Option<Content<'a>>, Untrusted> {
    let dialect = shebang(file.text).map_or(Some(Dialect::Plain), |(shell, _)| dialect(&shell));
    let tree = shell::parse(file.text, 0..file.text.len(), dialect.unwrap_or(Dialect::Korn));
    let tree = if dialect.is_some() { file.parsed(tree, true)? } else { tree.ok() };
    Ok(tree.map(|tree| Content::Shell(tree, dialect)))
}
