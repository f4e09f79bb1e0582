//! `--base`: the findings that a project had before a change.
//!
//! A finding is known by its file, its rule and the text of its line, so it may move. Each old one
//! excuses one new one, and one that was only suspect excuses none that fails.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use arcstr::ArcStr;

use super::items::Found;
use super::survey::{FileResult, Survey, Surveyor, set_aside};
use crate::process::Context;
use crate::report::{Status, Untrusted};
use crate::tree::Git;

pub struct Base {
    name: String,
    survey: Survey,
}

impl Base {
    /// Lints the commit at which HEAD left `name`, in a temporary folder.
    pub fn of(context: &Context, name: &str, surveyor: &Surveyor<'_>) -> Result<Self, Untrusted> {
        let git = Git::open(context)?;
        let commit = git.merge_base(name)?;
        let (git, index) = git.with_temporary_index()?;
        let (git, top) = (git.with_var("GIT_LFS_SKIP_SMUDGE", "1"), index.with_file_name("base"));
        let mut prefix = OsString::from("--prefix=");
        prefix.push(top.join(""));
        git.bytes(["read-tree", &commit])?;
        git.bytes([
            "checkout-index".into(),
            "--all".into(),
            "--ignore-skip-worktree-bits".into(),
            prefix,
        ])?;
        let real = context.dir.canonicalize().unwrap_or_else(|_| context.dir.clone());
        let then = context.in_dir(top.join(real.strip_prefix(git.top()).unwrap_or(Path::new(""))));
        let paths: Vec<_> = surveyor.paths.iter().map(|it| context.display(it).into()).collect();
        let surveyor = Surveyor {
            paths: &paths,
            exclude: surveyor.exclude,
            rules: surveyor.rules.clone(),
            fixes: false,
        };
        let survey = if then.dir.is_dir() { surveyor.survey(&then)? } else { Survey::default() };
        Ok(Self { name: name.to_owned(), survey })
    }

    /// Sets aside the findings that the base had too.
    pub fn tolerate(&self, now: &mut Survey) {
        let mut old = HashMap::<_, Vec<&Found>>::new();
        for (path, outcome) in &self.survey.files {
            let path = if now.files.contains_key(path) { path } else { "" };
            outcome.findings().iter().for_each(|it| old.entry(key(path, it)).or_default().push(it));
        }
        // Of two alike, the old one is that which CI comes to in the same way.
        for is_exact in [true, false] {
            for (path, outcome) in &mut now.files {
                let FileResult::Read { findings, .. } = outcome else { continue };
                let path = if self.survey.files.contains_key(path) { path } else { "" };
                for found in findings
                    .iter_mut()
                    .filter(|it| matches!(it.item.status, Status::Failed | Status::Suspect))
                {
                    let Some(alike) = old.get_mut(&key(path, found)) else { continue };
                    let excuses = |it: &&Found| {
                        (it.item.status == Status::Failed || it.item.status == found.item.status)
                            && (!is_exact || job(it) == job(found))
                    };
                    if let Some(at) = alike.iter().position(excuses) {
                        alike.swap_remove(at);
                        set_aside(&mut found.item, Status::Tolerated);
                        found.item.detail = found
                            .item
                            .detail
                            .take()
                            .map(|it| format!("as on {}: {it}", self.name).into());
                    }
                }
            }
        }
    }
}

/// A file that only one side has goes by no path, since it may have been moved. A file of tests
/// has no line to be known by, and so keeps its name.
fn key(path: &str, found: &Found) -> (String, Option<ArcStr>, String) {
    let path =
        if found.text.is_empty() { found.item.path.as_deref().unwrap_or_default() } else { path };
    (path.to_owned(), found.item.rule.clone(), found.text.clone())
}

fn job(found: &Found) -> &str {
    found.way.split(" › step ").next().unwrap_or_default()
}
