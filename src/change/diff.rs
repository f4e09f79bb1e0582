//! The change: the files as they were before any test ran, held against a commit.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::doctests::is_document;
use super::file::{Age, File};
use super::manifest::Manifest;
use super::shipped::is_shipped;
use super::side::{FileRole, Sides, is_installed, is_snapshot};
use super::sources::Sources;
use crate::input::{MIB, Source};
use crate::inventory::{Detail, Inventory, Language};
use crate::process::Context;
use crate::report::Untrusted;
use crate::syntax::Span;
use crate::tree::{Difference, Git, Untracked, WorkingTree, abbreviated, relative};

const TEXT_LIMIT: u64 = 8 * MIB;

pub struct Change {
    /// The base.
    pub(super) commit: String,
    /// What messages call the base.
    pub(super) name: String,
    /// In the folder where the tests run.
    pub(super) context: Context,
    pub(super) tree: WorkingTree,
    pub(super) files: Vec<File>,
    by_name: HashMap<String, usize>,
    sources: OnceLock<Result<Sources, Untrusted>>,
}

impl Change {
    /// Since the merge base with `reference`. `None` if no file differs from that.
    pub fn find(context: &Context, reference: &str) -> Result<Option<Self>, Untrusted> {
        let git = Git::open(context)?;
        let commit = git.merge_base(reference)?;
        let short = abbreviated(&commit);
        let name = match commit.starts_with(reference) {
            true => short.to_owned(),
            false => format!("{reference} ({short})"),
        };
        let tree = git.working_tree(Untracked::Included)?;
        let differences = tree.changes_since(&commit)?;
        Self::of(context, tree, &differences, &commit, &name)
    }

    /// For a caller that has compared the tree with the commit already.
    pub fn of(
        context: &Context,
        tree: WorkingTree,
        differences: &[Difference],
        commit: &str,
        name: &str,
    ) -> Result<Option<Self>, Untrusted> {
        if differences.is_empty() {
            return Ok(None);
        }
        let (top, dir) = (tree.git.top(), context.dir.canonicalize());
        let dir = dir.unwrap_or_else(|_| context.dir.clone());
        let file = |it: &Difference| {
            let name = relative(&dir, &top.join(&it.path));
            File::new(it.path.clone(), name, it.is_new, it.object.is_none())
        };
        let mut files: Vec<_> = differences.iter().map(file).collect();
        read_texts(&tree, commit, &mut files)?;
        let mut sides = Sides::new(context.in_dir(top));
        for file in &mut files {
            context.proceed()?;
            take_sides(context, &tree.git, &mut sides, file)?;
            crate::debug!("{} changed: code {:?}, tests {:?}", file.name, file.code, file.tests);
        }
        let by_name = files.iter().enumerate().map(|(at, it)| (it.name.clone(), at)).collect();
        let (commit, name, context) = (commit.to_owned(), name.to_owned(), context.clone());
        Ok(Some(Self { commit, name, context, tree, files, by_name, sources: OnceLock::new() }))
    }

    /// It reads every file of tests, so ask only when needed.
    pub(super) fn sources(&self) -> Result<&Sources, Untrusted> {
        let read = || Sources::read(&self.context, &self.files);
        self.sources.get_or_init(read).as_ref().map_err(Clone::clone)
    }

    pub(super) fn index_of(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(super) fn file(&self, name: &str) -> Option<&File> {
        Some(&self.files[self.index_of(name)?])
    }

    /// The files with a change on the test side, each with its index.
    pub(super) fn test_side(&self) -> impl Iterator<Item = (usize, &File)> {
        self.files.iter().enumerate().filter(|(_, file)| file.tests.is_some())
    }

    pub(super) fn touches_tests(&self) -> bool {
        self.test_side().next().is_some()
    }

    pub(super) fn touches_code(&self) -> bool {
        self.files.iter().any(|file| file.code.is_some())
    }

    pub(super) fn touches(&self, kind: FileRole) -> bool {
        self.files.iter().any(|file| [file.code, file.tests].contains(&Some(kind)))
    }

    /// Where a file of the working directory lies, from the top.
    pub(super) fn path_of(&self, name: &str) -> PathBuf {
        let dir = self.context.dir.canonicalize().unwrap_or_else(|_| self.context.dir.clone());
        let below_top = dir.strip_prefix(self.tree.git.top()).unwrap_or(Path::new(""));
        self.file(name).map_or_else(|| below_top.join(name), |file| file.path.clone())
    }
}

fn read_texts(tree: &WorkingTree, commit: &str, files: &mut [File]) -> Result<(), Untrusted> {
    let is_wanted = |file: &&mut File| {
        let name = file.name.as_str();
        let is_text = Language::of(name).is_some()
            || Manifest::of(name).is_some()
            || is_snapshot(name)
            || is_document(name);
        let size = || tree.git.top().join(&file.path).metadata().map_or(0, |it| it.len());
        is_text && !is_installed(name) && !name.contains('\n') && size() <= TEXT_LIMIT
    };
    let files: Vec<_> = files.iter_mut().filter(is_wanted).collect();
    let wanted = files
        .iter()
        .flat_map(|file| [commit, tree.id.as_str()].map(|it| (it, file.path.as_path())));
    let mut blobs = tree.git.read_files(wanted)?.into_iter();
    for file in files {
        let [old, new] = [Age::Old, Age::New].map(|age| match blobs.next().flatten() {
            Some(blob) => Source::of_bytes(&file.name, blob).ok()?.into_text(TEXT_LIMIT).ok(),
            None => (!file.exists(age)).then(String::new),
        });
        file.texts = old.zip(new).map(Into::into);
    }
    Ok(())
}

fn take_sides(
    context: &Context,
    git: &Git,
    sides: &mut Sides,
    file: &mut File,
) -> Result<(), Untrusted> {
    let path = file.path.to_string_lossy().into_owned();
    let [old, new] = [Age::Old, Age::New]
        .map(|age| sides.kind(&path, file.text(age).unwrap_or_default(), file.is_new));
    let kind = match [old, new].contains(&FileRole::Tests) {
        true if is_shipped(context, git, sides, file)? => FileRole::Source,
        true => FileRole::Tests,
        false => new,
    };
    match Manifest::of(&path) {
        _ if kind.is_test_side() || kind == FileRole::Installed => file.put_on_one_side(kind),
        Some(manifest) => file.part_as_manifest(manifest),
        None => match inline_tests(context, file)? {
            Some(spans) => file.part_as_rust(kind, spans),
            None => file.put_on_one_side(kind),
        },
    }
    if matches!(kind, FileRole::Source | FileRole::Other) && !file.is_deleted {
        file.part_from_doctests();
    }
    Ok(())
}

/// `None` unless it is Rust that may have any, and both its texts parse.
fn inline_tests(context: &Context, file: &File) -> Result<Option<[Vec<Span>; 2]>, Untrusted> {
    let may_have = |texts: &&[String; 2]| texts.iter().any(|text| text.contains("test"));
    let Some(texts) = file.texts.as_ref().filter(|_| file.name.ends_with(".rs")).filter(may_have)
    else {
        return Ok(None);
    };
    // Under its own path, the whole of a file in a folder called `testing` would count.
    let names = ["old.rs", "new.rs"];
    let texts: Vec<_> = names.map(String::from).into_iter().zip(texts.iter().cloned()).collect();
    let inventory = Inventory::of_texts(context, &texts, Detail::Outline)?;
    let [old, new] = names.map(|name| Some(inventory.file(name)?.inline_tests.clone()));
    Ok(old.zip(new).map(Into::into))
}
