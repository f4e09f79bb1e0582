//! OpenSSH's allowed-signers file. A line with a plain Ed25519 key is checked here. Other keys,
//! certificates and options are left to `ssh-keygen`.

use std::ffi::OsStr;
use std::path::Path;

use ssh_key::{Algorithm, HashAlg, PublicKey, SshSig};

use super::signing::{ssh_keygen, temporary};
use crate::input::MIB;
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::general::MALFORMED;

const FORM: &str = "write each line as PRINCIPAL KEY, such as: ci@example.com ssh-ed25519 AAAA...";

pub struct Signers {
    name: String,
    entries: Vec<Entry>,
    /// The first line that allows nobody, because it cannot be read.
    bad_line: Option<usize>,
}

struct Entry {
    line: String,
    principals: String,
    options: String,
    /// `None` for a kind of key that only OpenSSH reads.
    key: Option<PublicKey>,
}

/// The answer about one signature.
#[derive(Debug, PartialEq)]
pub enum Signed {
    /// The principals of the line that allows it.
    By(String),
    /// Why not, as the end of a sentence about the signed thing.
    Refused(String),
}

impl Signers {
    pub const SIZE_LIMIT: u64 = 8 * MIB;

    pub fn parse(name: &str, text: &str) -> Result<Self, Untrusted> {
        let mut signers = Self { name: name.to_owned(), entries: Vec::new(), bad_line: None };
        let lines = text.lines().map(str::trim).zip(1..);
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            match Entry::parse(line) {
                Some(entry) => signers.entries.push(entry),
                None => signers.bad_line = signers.bad_line.or(Some(number)),
            }
        }
        if signers.entries.is_empty() {
            signers.doubt_bad_line()?;
            return Err(MALFORMED.because(format!("{name} lists no key")).help(FORM).into());
        }
        Ok(signers)
    }

    /// Checks an armoured SSHSIG.
    pub fn check(
        &self,
        context: &Context,
        namespace: &str,
        message: &[u8],
        armoured: &str,
    ) -> Result<Signed, Untrusted> {
        let signature = SshSig::from_pem(armoured).ok();
        let signer = signature.as_ref().map(|s| PublicKey::from(s.public_key().clone()));
        let mut refusal = match fingerprint(armoured) {
            Some(key) => format!("is signed by {key}, which {} does not allow", self.name),
            None => "has a signature that cannot be read".to_owned(),
        };
        let mut is_listed = false;
        for entry in &self.entries {
            let keys = entry.key.as_ref().zip(signer.as_ref());
            let is_same_key = keys.map(|(listed, signer)| listed.key_data() == signer.key_data());
            let is_authority = entry.options.to_lowercase().contains("cert-authority");
            let is_plain = entry.key.as_ref().is_some_and(|k| k.algorithm() == Algorithm::Ed25519);
            let holds = match (is_same_key, keys.zip(signature.as_ref())) {
                (Some(false), _) if !is_authority => continue,
                (None, _) if is_plain && !is_authority => continue,
                (Some(true), Some(((key, _), signature)))
                    if is_plain && entry.plainly_allows(namespace) =>
                {
                    refusal = "does not match its signature".to_owned();
                    key.verify(namespace, message, signature).is_ok()
                }
                _ => match entry.ask_openssh(context, namespace, message, armoured)? {
                    Ok(principal) => return Ok(Signed::By(principal)),
                    Err(why) if is_same_key == Some(true) => {
                        refusal = format!("has a signature that ssh-keygen refuses: {why}");
                        false
                    }
                    Err(_) => false,
                },
            };
            if holds {
                return Ok(Signed::By(entry.principals.clone()));
            }
            is_listed |= is_same_key == Some(true);
        }
        if !is_listed {
            self.doubt_bad_line()?;
        }
        Ok(Signed::Refused(refusal))
    }

    /// The line that cannot be read may be the very one that was meant to allow a key.
    fn doubt_bad_line(&self) -> Result<(), Untrusted> {
        let Some(line) = self.bad_line else { return Ok(()) };
        let message = format!("{}:{line} is not a principal followed by a public key", self.name);
        Err(MALFORMED.because(message).help(FORM).into())
    }
}

impl Entry {
    /// `PRINCIPALS [OPTIONS] TYPE BASE64 [COMMENT]`
    fn parse(line: &str) -> Option<Self> {
        let mut is_quoted = false;
        let words = line.split(|c: char| {
            is_quoted ^= c == '"';
            c.is_whitespace() && !is_quoted
        });
        let words: Vec<_> = words.filter(|word| !word.is_empty()).take(4).collect();
        // Every key starts with the length of its type's name, in four bytes.
        let (principals, options, kind, data) = match words[..] {
            [principals, kind, data, ..] if data.starts_with("AAAA") => {
                (principals, "", kind, data)
            }
            [principals, options, kind, data] if data.starts_with("AAAA") => {
                (principals, options, kind, data)
            }
            _ => return None,
        };
        let key = PublicKey::from_openssh(&format!("{kind} {data}")).ok();
        (key.is_some() || kind != Algorithm::Ed25519.as_str()).then(|| Self {
            line: line.to_owned(),
            principals: principals.trim_matches('"').to_owned(),
            options: options.to_owned(),
            key,
        })
    }

    fn plainly_allows(&self, namespace: &str) -> bool {
        let names = self.options.strip_prefix("namespaces=\"").and_then(|o| o.strip_suffix('"'));
        let names = names.filter(|names| !names.contains(['"', '!']));
        self.options.is_empty()
            || names.is_some_and(|names| names.split(',').any(|n| n == namespace))
    }

    /// The principal for which this line allows the signature, or why it does not.
    fn ask_openssh(
        &self,
        context: &Context,
        namespace: &str,
        message: &[u8],
        armoured: &str,
    ) -> Result<Result<String, String>, Untrusted> {
        let (line, signature) = (temporary(&format!("{}\n", self.line))?, temporary(armoured)?);
        let ask = |words: &[&str], input| {
            let files = ["-f".as_ref(), line.path(), "-s".as_ref(), signature.path()];
            let words = words.iter().map(OsStr::new).chain(files.map(Path::as_os_str));
            ssh_keygen(context, &words.collect::<Vec<_>>(), input)
        };
        let principals = match ask(&["find-principals"], b"")? {
            Ok(principals) => principals,
            refused => return Ok(refused),
        };
        let principal = principals.lines().find(|name| !name.starts_with('!')).unwrap_or_default();
        let verified = ask(&["verify", "-I", principal, "-n", namespace], message)?;
        Ok(verified.map(|_| principal.to_owned()))
    }
}

/// The key that made a signature, as `ssh-keygen -l` names it.
pub fn fingerprint(armoured: &str) -> Option<String> {
    Some(SshSig::from_pem(armoured).ok()?.public_key().fingerprint(HashAlg::Sha256).to_string())
}
