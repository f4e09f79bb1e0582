//! Receipts: in-toto statements of what was judged, bare or in a signed DSSE envelope.
//!
//! A [`Recording`] takes the git tree before a gate runs, saves the command's log, and gives a
//! [`Draft`]. The log's hash is that of the masked file. A [`StoredReceipt`] is only a [`Claim`],
//! which `verify` holds against the signature, the log and the files.

mod envelope;
mod files;
mod log;
mod recording;
mod signers;
mod signing;
mod stored;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use files::ChangedFile;
pub use log::{Log, LogDigest, LogFile};
pub use recording::{Recording, Scope, remove_earlier, spare_key};
pub use signers::{Signed, Signers};
pub use signing::Key;
pub use stored::{Claim, StoredReceipt};

use crate::process::Context;
use crate::report::codes::general::INTERNAL;
use crate::report::{Report, Untrusted, Verdict, Weight, secrets};
use crate::tree::{Git, behind_links, resolved};

/// The SSH signature namespace of a receipt.
pub const NAMESPACE: &str = "truegreen";

const STATEMENT_TYPE: &str = "https://in-toto.io/Statement/v1";
const PREDICATE_TYPE: &str = "urn:truegreen:receipt:v1";

/// All that a receipt says besides the report.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    /// Stored as the statement's subject.
    #[serde(skip)]
    pub digest: Digest,
    /// The command line that judged.
    pub command: String,
    pub base: Option<String>,
    /// For a report that was read back, which no longer knows which of its parts are tests.
    #[serde(skip_deserializing)]
    pub tests_passed: Option<u64>,
    pub files: Vec<ChangedFile>,
    pub log: Option<Log>,
    /// Paths that are left out of the tree, from the top of the repository.
    #[serde(default)]
    pub excluded: Vec<String>,
    #[serde(skip_deserializing)]
    pub approvals: Vec<Approval>,
}

/// What was judged.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Digest {
    /// Only a commit that has this very tree, since readers match by any one digest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_commit: Option<String>,
    pub git_tree: String,
}

/// A person's decision in a pipeline.
#[derive(Clone, Serialize)]
pub struct Approval {
    pub step: String,
    /// `approve` or `deny`.
    pub decision: String,
    /// A principal of the approvers file, a GitHub login, or `unsigned`.
    pub by: String,
    /// The missing or weakened tests that it accepted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub excused: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Statement<P> {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Subject>,
    predicate_type: String,
    predicate: P,
}

#[derive(Serialize, Deserialize)]
struct Subject {
    #[serde(default)]
    name: String,
    digest: Digest,
}

/// A receipt with its report.
#[derive(Serialize, Deserialize)]
pub struct Predicate<R> {
    pub verdict: Verdict,
    #[serde(flatten)]
    pub receipt: Receipt,
    pub report: R,
}

impl Receipt {
    /// A receipt for `tree`, with the files that differ from `base`. It names `commit` only if
    /// that has this tree.
    pub fn new(
        git: &Git,
        command: String,
        tree: &str,
        commit: Option<&str>,
        base: Option<&str>,
    ) -> Result<Self, Untrusted> {
        let git_commit = match commit {
            Some(commit) if git.tree_of(commit)? == tree => Some(commit.to_owned()),
            _ => None,
        };
        Ok(Self {
            command,
            digest: Digest { git_commit, git_tree: tree.to_owned() },
            base: base.map(str::to_owned),
            files: ChangedFile::between(git, base, tree)?,
            log: None,
            excluded: Vec::new(),
            approvals: Vec::new(),
            tests_passed: None,
        })
    }
}

/// A receipt that lacks only its report, and where it goes.
pub struct Draft {
    /// What messages call the file.
    pub name: String,
    pub path: PathBuf,
    pub receipt: Receipt,
    pub key: Option<Key>,
}

impl Draft {
    /// The content of the file: the bare statement, or with a key the envelope around it.
    pub fn seal(&self, report: &Report, context: &Context) -> Result<Vec<u8>, Untrusted> {
        let mut receipt = self.receipt.clone();
        secrets::mask_in_place(&mut receipt.command);
        receipt.tests_passed.get_or_insert_with(|| tests_passed(report));
        let statement = json(&Statement {
            kind: STATEMENT_TYPE.to_owned(),
            subject: vec![Subject { name: "source".to_owned(), digest: receipt.digest.clone() }],
            predicate_type: PREDICATE_TYPE.to_owned(),
            predicate: Predicate { verdict: report.verdict(), receipt, report },
        })?;
        match &self.key {
            Some(key) => {
                json(&envelope::Envelope::around(&statement, key, &context.past_any_stop())?)
            }
            None => Ok(statement),
        }
    }
}

/// Only tests count: a check or a file that passed is no test.
pub fn tests_passed(report: &Report) -> u64 {
    let passed = report.counts().sum(|status| status.weight() == Weight::Evidence);
    let of_parts: u64 = report.parts().values().map(tests_passed).sum();
    if report.view().tests { passed } else { of_parts }
}

fn json(value: &impl Serialize) -> Result<Vec<u8>, Untrusted> {
    let mut bytes = serde_json::to_vec_pretty(value)
        .map_err(|error| INTERNAL.because(format!("a receipt has no JSON form: {error}")))?;
    bytes.push(b'\n');
    Ok(bytes)
}

/// Where the log of a receipt is saved.
pub fn log_path(receipt: &Path) -> PathBuf {
    let mut path = receipt.as_os_str().to_owned();
    path.push(".log");
    path.into()
}

/// Those of the paths that lead into the repository, from its top.
pub fn inside(git: &Git, paths: &[PathBuf]) -> Vec<String> {
    let real = |path: &PathBuf| {
        // The command may yet make the folder.
        let real = resolved(&behind_links(path));
        let inner = real.strip_prefix(git.top()).ok().filter(|inner| !inner.starts_with(".git"))?;
        Some(inner.to_string_lossy().into_owned())
    };
    paths.iter().filter_map(real).collect()
}

pub fn hex(digest: &[u8]) -> String {
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}
