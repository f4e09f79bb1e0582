//! A receipt that was read back. It is a claim, until it has been held against the files.

use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::envelope::{Envelope, PAYLOAD_TYPE, decode, signed_bytes};
use super::{
    NAMESPACE, PREDICATE_TYPE, Predicate, Receipt, STATEMENT_TYPE, Signed, Signers, Statement,
};
use crate::input::{self, json};
use crate::process::Context;
use crate::report::codes::general::MALFORMED;
use crate::report::words::shorten;
use crate::report::{Report, StoredReport, Untrusted};
use crate::tree::is_object_id;

/// Each may cost a run of `ssh-keygen`.
const MOST_SIGNATURES: usize = 16;

pub struct StoredReceipt {
    pub name: String,
    /// The very bytes that any signatures are about.
    statement: Vec<u8>,
    signatures: Vec<String>,
}

/// Its verdict is the worse of what the receipt and its report say.
pub type Claim = Predicate<Report>;

/// Just enough to tell what kind of document it is.
#[derive(Deserialize)]
struct Header {
    payload: Option<IgnoredAny>,
    #[serde(rename = "_type")]
    statement: Option<String>,
    #[serde(rename = "predicateType")]
    predicate: Option<String>,
}

impl StoredReceipt {
    pub fn read(context: &Context, path: &Path) -> Result<Self, Untrusted> {
        let source = input::Source::open(context, path)?;
        let name = source.name.clone();
        let text = source.into_text(json::SIZE_LIMIT)?;
        if json::parse::<Header>(&name, &text)?.payload.is_none() {
            return Ok(Self { name, statement: text.into_bytes(), signatures: Vec::new() });
        }
        let envelope: Envelope = json::parse(&name, &text)?;
        if envelope.payload_type != PAYLOAD_TYPE {
            return Err(no_receipt(&name, "its payload is not an in-toto statement"));
        }
        let statement = decode(&envelope.payload);
        let statement = statement.ok_or_else(|| no_receipt(&name, "its payload is not base64"))?;
        let signatures = envelope.signatures.into_iter().take(MOST_SIGNATURES).map(|signature| {
            String::from_utf8_lossy(&decode(&signature.sig).unwrap_or_default()).into_owned()
        });
        Ok(Self { name, statement, signatures: signatures.collect() })
    }

    pub fn is_signed(&self) -> bool {
        !self.signatures.is_empty()
    }

    /// One signature by an allowed key is enough.
    pub fn signed(&self, context: &Context, signers: &Signers) -> Result<Signed, Untrusted> {
        let message = signed_bytes(PAYLOAD_TYPE, &self.statement);
        let mut answer = Ok(Signed::Refused("is not signed".to_owned()));
        for signature in &self.signatures {
            match signers.check(context, NAMESPACE, &message, signature) {
                Ok(Signed::By(who)) => return Ok(Signed::By(who)),
                refusal => answer = answer.and(refusal),
            }
        }
        answer
    }

    pub fn claim(&self) -> Result<Claim, Untrusted> {
        let (name, text) = (&self.name, String::from_utf8_lossy(&self.statement));
        let kind: Header = json::parse(name, &text)?;
        if kind.statement.as_deref() != Some(STATEMENT_TYPE) {
            return Err(no_receipt(name, "it is not an in-toto statement"));
        }
        let other = kind.predicate.unwrap_or_default();
        if other != PREDICATE_TYPE {
            return Err(no_receipt(name, &format!("its predicate is `{}`", shorten(&other, 200))));
        }
        let Statement::<Predicate<StoredReport>> { subject, predicate, .. } =
            json::parse(name, &text)?;
        let Ok([subject]) = <[_; 1]>::try_from(subject) else {
            return Err(no_receipt(name, "it must have exactly one subject"));
        };
        let digest = subject.digest;
        if !digest.git_commit.iter().chain([&digest.git_tree]).all(|id| is_object_id(id)) {
            return Err(no_receipt(name, "its digest is not a git object's"));
        }
        let Predicate { verdict, receipt, report } = predicate;
        let report = report.close().map_err(|error| error.into_reason().within(name))?;
        let verdict = verdict.max(report.verdict());
        Ok(Claim { verdict, receipt: Receipt { digest, ..receipt }, report })
    }
}

fn no_receipt(name: &str, why: &str) -> Untrusted {
    let reason = MALFORMED.because(format!("{name} is not a receipt that can be read: {why}"));
    reason.help("give a file that --receipt wrote, with this or an earlier truegreen").into()
}
