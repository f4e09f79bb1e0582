//! DSSE: a statement and the signatures over it.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_PAD_INDIFFERENT};
use serde::{Deserialize, Serialize};

use super::{Key, NAMESPACE};
use crate::process::Context;
use crate::report::Untrusted;

pub const PAYLOAD_TYPE: &str = "application/vnd.in-toto+json";

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Envelope {
    pub payload: String,
    pub payload_type: String,
    #[serde(default)]
    pub signatures: Vec<Signature>,
}

#[derive(Serialize, Deserialize)]
pub struct Signature {
    /// A hint that nothing signs, so it is never read.
    #[serde(skip_deserializing)]
    keyid: String,
    /// An armoured SSHSIG, in base64.
    #[serde(default)]
    pub sig: String,
}

impl Envelope {
    pub fn around(statement: &[u8], key: &Key, context: &Context) -> Result<Self, Untrusted> {
        let armoured = key.sign(context, NAMESPACE, &signed_bytes(PAYLOAD_TYPE, statement))?;
        let keyid = super::signers::fingerprint(&armoured).unwrap_or_default();
        Ok(Self {
            payload: STANDARD.encode(statement),
            payload_type: PAYLOAD_TYPE.to_owned(),
            signatures: vec![Signature { keyid, sig: STANDARD.encode(armoured) }],
        })
    }
}

/// DSSE's pre-authentication encoding.
pub fn signed_bytes(kind: &str, body: &[u8]) -> Vec<u8> {
    [format!("DSSEv1 {} {kind} {} ", kind.len(), body.len()).as_bytes(), body].concat()
}

/// Standard or URL-safe base64, padded or not, on any number of lines.
pub fn decode(text: &str) -> Option<Vec<u8>> {
    let standard = text.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    STANDARD_PAD_INDIFFERENT.decode(standard.collect::<Vec<_>>()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_encoding_is_that_of_the_specification() {
        let encoded = signed_bytes("http://example.com/HelloWorld", b"hello world");
        assert_eq!(encoded, b"DSSEv1 29 http://example.com/HelloWorld 11 hello world");
    }

    #[test]
    fn both_alphabets_are_read() {
        for text in ["+/8=", "-_8=", "-_8", "+/\n8="] {
            assert_eq!(decode(text), Some(vec![0xfb, 0xff]), "{text}");
        }
        assert_eq!(decode("not base64!"), None);
    }
}
