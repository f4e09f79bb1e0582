//! The files to lint: never vendored or git-ignored ones, unless they are named.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use ignore::{DirEntry, WalkBuilder};

use super::kind::FileKind;
use super::parsed::{Content, Parsed};
use super::selection::is_named_as_test;
use crate::input::{Found, MIB, Reach, Source, find_except, read_text};
use crate::inventory::Language;
use crate::process::{Context, cores, in_parallel};
use crate::report::codes::general::{BAD_USAGE, UNREADABLE};
use crate::report::{Reason, Untrusted};
use crate::syntax::Text;
use crate::syntax::make::Expander;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::path::file_name;
use crate::tree::Git;
use crate::workflow::Host;

const SIZE_LIMIT: u64 = 8 * MIB;

/// Folders of other people's code, and of samples that are broken on purpose.
pub const FOREIGN_FOLDERS: &str = "node_modules bower_components .yarn vendor vendored _vendor \
    third_party third-party thirdparty 3rdparty site-packages .venv .tox fixtures __fixtures__ \
    testdata mocks __mocks__";

pub struct File {
    path: PathBuf,
    pub name: String,
    pub kind: FileKind,
    kept: OnceLock<String>,
}

impl File {
    fn new(path: PathBuf, name: String, kind: FileKind) -> Self {
        Self { path, name, kind, kept: OnceLock::new() }
    }

    pub fn read(&self, context: &Context) -> Result<String, Untrusted> {
        let text = read_text(context, &self.path, SIZE_LIMIT)?;
        Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
    }

    /// Keeps its text, for a tree to borrow.
    fn kept(&self, context: &Context) -> Result<Text<'_, '_>, Untrusted> {
        let text = self.read(context)?;
        Ok(Text { name: &self.name, text: self.kept.get_or_init(|| text) })
    }
}

pub struct Listing {
    pub files: Vec<File>,
    /// They are read only if a CI file includes them.
    pub other_yaml: Vec<File>,
    /// They are read only if a Makefile includes them.
    others: Vec<File>,
    /// The names of the Dockerfiles.
    pub images: Vec<String>,
    /// The name of every file, whatever its kind.
    pub names: Vec<String>,
    /// What kept any others from being found.
    pub doubts: Vec<Reason>,
    /// Whether any file is in a language that tests are written in.
    pub may_have_tests: bool,
}

pub fn find(
    context: &Context,
    paths: &[PathBuf],
    exclude: &[String],
) -> Result<Listing, Untrusted> {
    let (globs, ignored) = (globs(exclude.iter().cloned())?, ignored(context)?);
    let is_excluded = |path: &Path| globs.is_match(path.strip_prefix(&context.dir).unwrap_or(path));
    let is_left_out = |path: &Path| {
        let name = path.file_name().and_then(OsStr::to_str).unwrap_or_default();
        let is_foreign =
            || is_in(FOREIGN_FOLDERS, name) || is_template(name) || is_unpacked_release(path);
        let why = if ignored.contains(path) {
            "git ignores it, or it is a submodule"
        } else if is_excluded(path) {
            "--exclude names it"
        } else if is_foreign() && path.is_dir() {
            "it holds vendored code, samples or a template"
        } else {
            return false;
        };
        crate::debug!("passed over {}: {why}", context.display(path));
        true
    };
    let here = [PathBuf::from(".")];
    let found = find_except(context, if paths.is_empty() { &here } else { paths }, &is_left_out)?;
    let kinds = in_parallel(&found.files, cores(), |found| kind(context, found));
    let mut doubts = found.doubts.clone();
    if paths.len() > 1 {
        doubts.extend(found.unmatched("file that lint reads", |index| kinds[index].is_some()));
    }
    let names: Vec<_> = found.files.iter().map(|it| context.display(&it.path)).collect();
    let may_have_tests = names.iter().any(|it| Language::of(it).is_some() || is_named_as_test(it));
    let (mut files, mut other_yaml, mut images) = (Vec::new(), Vec::new(), Vec::new());
    let mut others = Vec::new();
    for (found, kind) in found.files.into_iter().zip(kinds) {
        let name = context.display(&found.path);
        match kind {
            _ if found.reach == Reach::Named && found.path.ancestors().any(is_excluded) => {}
            Some(kind) => files.push(File::new(found.path, name, kind)),
            None if found.reach == Reach::Named => doubts.push(
                UNREADABLE
                    .because(format!("{name} is of no kind that lint reads"))
                    .help("name a workflow, script, Makefile or package.json, or their folder"),
            ),
            None if found.has_extension(&["yml", "yaml"]) => {
                other_yaml.push(File::new(found.path, name, FileKind::Yaml));
            }
            None if has_word(file_name(&name), "dockerfile containerfile") => images.push(name),
            None => {
                crate::debug!("passed over {name}: it is of no kind that lint reads");
                others.push(File::new(found.path, name, FileKind::MakePart));
            }
        }
    }
    Ok(Listing { files, other_yaml, others, images, names, doubts, may_have_tests })
}

/// A file, and what came of parsing it.
pub type Loaded<'f> = (&'f File, Result<Option<Parsed<'f>>, Untrusted>);

/// Parses all but the programs, which no other file depends on, and are too many to keep.
pub fn load<'f>(context: &Context, listing: &'f Listing) -> Vec<Loaded<'f>> {
    let Listing { files, other_yaml, others, .. } = listing;
    let mut others = Vec::from_iter(others);
    let mut pending: Vec<_> =
        files.iter().filter(|it| !it.kind.is_program()).map(|it| (it, it.kind)).collect();
    let (mut loaded, mut candidates) = (Vec::new(), Vec::from_iter(other_yaml));
    while !pending.is_empty() {
        let parsed = in_parallel(&pending, cores(), |&(file, kind)| {
            context.proceed()?;
            match file.kept(context) {
                Err(_) if kind == FileKind::MakePart => Ok(None),
                text => Parsed::of(kind, text?),
            }
        });
        let parts: HashSet<_> = parsed.iter().flatten().flatten().flat_map(included_by).collect();
        for ((file, kind), parsed) in std::mem::take(&mut pending).into_iter().zip(parsed) {
            // A pipeline can be spread over files of any name.
            if let Ok(Some(Parsed { content: Content::Ci(workflow), .. })) = &parsed
                && kind != FileKind::Yaml
                && !workflow.includes.is_empty()
                && let Ok(included) = globs(workflow.includes.iter().map(|it| format!("/{it}")))
            {
                let found = candidates.extract_if(.., |file| included.is_match(&file.name));
                pending.extend(found.map(|file| (file, kind)));
            }
            loaded.push((file, parsed));
        }
        if !parts.is_empty()
            && let Ok(parts) = globs(parts)
        {
            for file in others.extract_if(.., |file| parts.is_match(&file.name)) {
                crate::debug!("reading {} after all: a Makefile includes it", file.name);
                pending.push((file, file.kind));
            }
        }
    }
    loaded
}

/// Globs of what a Makefile includes. Only the end of a path counts, as make may start anywhere.
fn included_by(parsed: &Parsed<'_>) -> Vec<String> {
    let Content::Make(makefile) = &parsed.content else { return Vec::new() };
    let is_plain = |part: &&str| {
        !part.trim_matches('.').is_empty() && !part.contains(['$', '(', ')', '{', '}', '[', '\\'])
    };
    let glob = |path: &str| {
        let parts: Vec<_> = path.rsplit('/').take_while(is_plain).collect();
        // A hidden file, such as `.env`, holds settings that scripts source too.
        let is_wanted = |name: &&&str| !name.starts_with('.') && !name.ends_with(".mk");
        parts.first().filter(is_wanted).filter(|_| parts != ["*"])?;
        Some(parts.iter().rfold("**".to_owned(), |glob, part| format!("{glob}/{part}")))
    };
    let lists = makefile.includes.iter().map(|it| Expander::new(makefile, "").list(it));
    lists.flat_map(|it| it.split_whitespace().filter_map(glob).collect::<Vec<_>>()).collect()
}

/// As in `lib/zstd-1.5.7`.
fn is_unpacked_release(folder: &Path) -> bool {
    let mut names = folder.iter().rev().filter_map(OsStr::to_str);
    let version = names.next().and_then(|name| name.rsplit_once('-')).map_or("", |(_, it)| it);
    let is_number = |part: &str| part.trim_start_matches('v').parse::<u32>().is_ok();
    version.contains('.')
        && version.split('.').all(is_number)
        && names.next().is_some_and(|it| is_in("lib libs deps ext extern external contrib", it))
}

/// As in `{{cookiecutter.project}}`. What it holds is code only once it is filled in.
fn is_template(folder: &str) -> bool {
    folder.contains("{{")
}

fn kind(context: &Context, found: &Found) -> Option<FileKind> {
    let (name, is_named) = (context.display(&found.path), found.reach == Reach::Named);
    if is_named && !found.is_regular() {
        // Reading it will say what is wrong, or else it is a script on a pipe.
        return FileKind::by_name(&name, true).or(Some(FileKind::Shell));
    }
    let whole =
        FileKind::by_name(&found.path.to_string_lossy(), is_named).filter(|it| !it.is_program());
    whole.or_else(|| FileKind::by_name(&name, is_named)).or_else(|| {
        let mode = found.metadata.as_ref().filter(|it| it.is_file())?.permissions().mode();
        let is_other = found.has_extension(&["in", "tmpl", "tpl", "template", "j2", "erb", "bats"]);
        if !is_named && found.path.extension().is_some() && (is_other || mode & 0o111 == 0) {
            return None;
        }
        let mut start = Vec::new();
        Source::open(context, &found.path).ok()?.content.take(128).read_to_end(&mut start).ok()?;
        FileKind::by_first_line(&String::from_utf8_lossy(&start), &name, is_named)
    })
}

pub fn globs(patterns: impl IntoIterator<Item = String>) -> Result<GlobSet, Untrusted> {
    let refuse = |error| BAD_USAGE.because(format!("--exclude: {error}"));
    let mut set = GlobSetBuilder::new();
    for pattern in patterns {
        let pattern = pattern.trim_end_matches('/');
        let glob = match pattern.contains('/') {
            true => pattern.trim_start_matches("./").trim_start_matches('/').to_owned(),
            false => format!("**/{pattern}"),
        };
        set.add(GlobBuilder::new(&glob).literal_separator(true).build().map_err(refuse)?);
    }
    Ok(set.build().map_err(refuse)?)
}

/// What git ignores below the working directory, and its submodules.
fn ignored(context: &Context) -> Result<HashSet<PathBuf>, Untrusted> {
    if context.which("git").is_none() {
        return Ok(HashSet::new());
    }
    let is_in_repository = context.dir.ancestors().any(|folder| folder.join(".git").exists());
    if let Some(git) = is_in_repository.then(|| Git::open(context).ok()).flatten() {
        return ignored_by(&git, context);
    }
    if !context.path(".gitignore").is_file() {
        return Ok(HashSet::new());
    }
    // An unpacked archive has its `.gitignore`, and git reads that only for a repository. In one,
    // only git can tell which of the files that the patterns match are tracked all the same.
    let mut walk = WalkBuilder::new(&context.dir);
    walk.standard_filters(false).git_ignore(true).git_global(true).require_git(false);
    let kept: HashSet<_> = walk.build().flatten().map(DirEntry::into_path).collect();
    let listed = kept.iter().filter(|path| !path.is_symlink()).flat_map(|path| path.read_dir());
    let paths = listed.flatten().flatten().map(|entry| entry.path());
    // Nothing generates a CI file, and without it every script would count as run.
    let is_of_ci = |path: &Path| {
        let name = context.display(path);
        is_in(".github .github/workflows .circleci", &name) || Host::is_entry(&name)
    };
    Ok(paths.filter(|path| !kept.contains(path) && !is_of_ci(path)).collect())
}

fn ignored_by(git: &Git, context: &Context) -> Result<HashSet<PathBuf>, Untrusted> {
    let ignored = git.ignored()?;
    let modules = std::fs::read(git.top().join(".gitmodules")).unwrap_or_default();
    let modules = modules.split(|byte| *byte == b'\n');
    let modules = modules.filter_map(|line| line.trim_ascii().strip_prefix(b"path = "));
    let real = context.dir.canonicalize().unwrap_or_else(|_| context.dir.clone());
    let below = |path: PathBuf| {
        let path = git.top().join(path);
        path.strip_prefix(&real).ok().map(|relative| context.path(relative))
    };
    let modules = modules.map(|path| PathBuf::from(OsStr::from_bytes(path)));
    Ok(ignored.into_iter().chain(modules).filter_map(below).collect())
}
