//! `verify`: a receipt says green, and is still true of these files.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use clap::Args;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Gate;
use crate::input::{read_text, unreadable};
use crate::process::Context;
use crate::receipt::{
    self, ChangedFile, Claim, Log, Receipt, Scope, Signed, Signers, StoredReceipt,
};
use crate::report::codes::general::BAD_USAGE;
use crate::report::codes::receipt::{
    BAD_SIGNATURE, RECEIPT_IN_DOUBT, RECEIPT_OUTDATED, RECEIPT_RED,
};
use crate::report::words::{listed, shorten};
use crate::report::{Item, Ledger, Status, Untrusted, Verdict};
use crate::tree::{Git, Untracked, WorkingTree};

/// Check that a receipt says green, and that the files have not changed since
#[derive(Args, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(after_help = "Examples:
  truegreen run --receipt receipt.json --sign ci_key -- pytest
  truegreen verify receipt.json --signers allowed_signers --commit HEAD")]
pub struct Verify {
    /// A file that --receipt wrote
    #[arg(value_name = "FILE", required = true, num_args = 1, action = clap::ArgAction::Set)]
    paths: Vec<PathBuf>,

    /// Require a signature by a key in this OpenSSH allowed-signers file
    #[arg(long, value_name = "FILE")]
    signers: Option<PathBuf>,

    /// Compare the receipt with this commit [default: the working tree]
    #[arg(long, value_name = "REF")]
    commit: Option<String>,
}

impl Gate for Verify {
    fn scope(&self) -> Scope<'_> {
        self.commit.as_deref().map_or(Scope::Found, |name| Scope::Commit(Some(name)))
    }

    fn judge(&self, context: &Context, ledger: &mut Ledger) -> Result<(), Untrusted> {
        let [path] = self.paths.as_slice() else {
            return Err(BAD_USAGE.because("`paths` must name exactly one receipt").into());
        };
        let stored = StoredReceipt::read(context, path)?;
        if !self.check_signature(&stored, context, ledger)? {
            return Ok(());
        }
        let claim = stored.claim()?;
        record_verdict(&stored.name, &claim, ledger);
        let claim = claim.receipt;

        let path = context.path(path);
        let mut own_files = vec![path.clone()];
        if let Some(log) = &claim.log {
            let place = find_log(&path, log);
            check_log(log, &place, context, ledger)?;
            own_files.push(place);
        }
        let git = Git::open(context)?.with_temporary_objects()?;
        // The receipt may have been moved into the project since, as a downloaded artifact is.
        let left_out = [claim.excluded.clone(), receipt::inside(&git, &own_files)].concat();
        ledger.subject.commit = self.commit.as_ref().map(|name| git.commit(name)).transpose()?;
        let tree = match &ledger.subject.commit {
            Some(commit) => git.without(&git.tree_of(commit)?, &left_out)?,
            None => WorkingTree::read(&git, Untracked::Included, &left_out)?.id,
        };
        if self.check_tree(&claim, &tree, &left_out, &git, ledger)? {
            check_files(&claim.files, &tree, &git, ledger)?;
        }
        ledger.subject.tree = Some(tree);
        Ok(())
    }
}

impl Verify {
    /// Says whether to read on. Bytes that fail their signature are not parsed.
    fn check_signature(
        &self,
        stored: &StoredReceipt,
        context: &Context,
        ledger: &mut Ledger,
    ) -> Result<bool, Untrusted> {
        let Some(signers) = &self.signers else {
            if stored.is_signed() {
                ledger.note("the signature was not checked; give --signers FILE");
            }
            return Ok(true);
        };
        let text = read_text(context, signers, Signers::SIZE_LIMIT)?;
        match stored.signed(context, &Signers::parse(&context.display(signers), &text)?)? {
            Signed::By(who) => {
                ledger.record(Item::new("signature", Status::Passed).detail(format!("by {who}")));
                Ok(true)
            }
            Signed::Refused(why) => {
                ledger.record(Item::new("signature", Status::Failed));
                ledger.raise(BAD_SIGNATURE.because(format!("{} {why}", stored.name)));
                Ok(!stored.is_signed())
            }
        }
    }

    /// Says whether it is the tree that was judged.
    fn check_tree(
        &self,
        claim: &Receipt,
        tree: &str,
        left_out: &[String],
        git: &Git,
        ledger: &mut Ledger,
    ) -> Result<bool, Untrusted> {
        let judged = &claim.digest.git_tree;
        if judged == tree {
            ledger.record(Item::new("tree", Status::Passed).detail(tree));
            return Ok(true);
        }
        let mut changed = changed_paths(claim, tree, git)?;
        changed.retain(|path| !left_out.contains(path));
        let subject = self.commit.as_ref().map_or("the working tree".into(), |c| format!("`{c}`"));
        let place =
            if changed.is_empty() { String::new() } else { format!(" in {}", listed(&changed)) };
        ledger.raise(
            RECEIPT_OUTDATED.because(format!("{subject} differs from what was judged{place}")),
        );
        ledger.record(Item::new("tree", Status::Failed).detail(format!("{tree}, not {judged}")));
        for path in changed {
            ledger.record(Item::new(path, Status::Failed).detail("differs from what was judged"));
        }
        Ok(false)
    }
}

/// The judged tree is stored only if it was committed. Otherwise the receipt's base and its list
/// of files stand for it, if this clone has that base.
fn changed_paths(claim: &Receipt, tree: &str, git: &Git) -> Result<BTreeSet<String>, Untrusted> {
    if let Ok(judged) = git.tree_of(&claim.digest.git_tree) {
        let differences = git.differences(&judged, tree)?;
        return Ok(differences.iter().map(|it| it.path.display().to_string()).collect());
    }
    let Ok(base) = claim.base.as_ref().map(|base| git.tree_of(base)).transpose() else {
        return Ok(BTreeSet::new());
    };
    let now = ChangedFile::between(git, base.as_deref(), tree)?;
    let mut then: HashMap<_, _> = claim.files.iter().map(|file| (&file.path, file)).collect();
    let differing = now.iter().filter(|file| then.remove(&file.path) != Some(file));
    let mut paths: BTreeSet<_> = differing.map(|file| file.path.clone()).collect();
    paths.extend(then.into_keys().cloned());
    Ok(paths)
}

fn record_verdict(name: &str, claim: &Claim, ledger: &mut Ledger) {
    let (status, code) = match claim.verdict {
        Verdict::Green => (Status::Passed, None),
        Verdict::Red => (Status::Failed, Some(&RECEIPT_RED)),
        Verdict::Untrusted => (Status::Unknown, Some(&RECEIPT_IN_DOUBT)),
    };
    let (verdict, command) = (claim.verdict, shorten(&claim.receipt.command, 300));
    ledger.record(Item::new("verdict", status).detail(format!("{verdict}, from: {command}")));
    if let Some(code) = code {
        let cause = claim.report.reasons().first().map(|reason| format!(": {}", reason.message));
        ledger.raise(code.because(format!("{name} says {verdict}{}", cause.unwrap_or_default())));
    }
}

/// Beside the receipt, under the name that fits it now or the one that it was saved with.
fn find_log(receipt: &Path, log: &Log) -> PathBuf {
    let renamed = receipt::log_path(receipt);
    let saved = Path::new(&log.path).file_name().map(|name| receipt.with_file_name(name));
    // The name is the receipt's word, and the file is left out of the tree: it must be a log.
    let is_log = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "log");
    saved.filter(|saved| is_log(saved) && !renamed.exists()).unwrap_or(renamed)
}

fn check_log(
    log: &Log,
    place: &Path,
    context: &Context,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    let name = context.display(place);
    match Log::of(place) {
        Ok(found) if found.sha256 == log.sha256 => {
            ledger.record(Item::new("log", Status::Passed).detail(name));
        }
        Ok(_) => {
            ledger.record(Item::new("log", Status::Failed));
            let reason = RECEIPT_OUTDATED.because(format!("{name} is not the log that was saved"));
            ledger.raise(reason.help("get the log of the same run as the receipt"));
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            let item = Item::new("log", Status::Missing).detail(format!("{name} does not exist"));
            ledger.record(item.help("move the log together with the receipt"));
        }
        Err(error) => return Err(unreadable(&name, &error).into()),
    }
    Ok(())
}

fn check_files(
    listed_files: &[ChangedFile],
    tree: &str,
    git: &Git,
    ledger: &mut Ledger,
) -> Result<(), Untrusted> {
    if listed_files.is_empty() {
        return Ok(());
    }
    // Several, since names that are not UTF-8 may look the same.
    let mut found: HashMap<_, _> = listed_files.iter().map(|f| (f.path.clone(), vec![])).collect();
    for file in ChangedFile::in_tree(git, tree, |path| found.contains_key(path))? {
        found.entry(file.path.clone()).or_default().push(file);
    }
    let mut untrue = Vec::new();
    for file in listed_files {
        let found = found.get(&file.path).map_or(&[][..], Vec::as_slice);
        let is_true = if file.deleted { found.is_empty() } else { found.contains(file) };
        ledger.record(Item::new(&file.path, if is_true { Status::Passed } else { Status::Failed }));
        untrue.extend((!is_true).then_some(&file.path));
    }
    if !untrue.is_empty() {
        let message = format!("what the receipt says of {} is not true", listed(untrue));
        ledger.raise(RECEIPT_OUTDATED.because(message));
    }
    Ok(())
}
