//! SSH signatures. A plain Ed25519 key needs no other program. Any other key, and one behind a
//! passphrase, in an agent or on a token, is left to `ssh-keygen`.

use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ssh_key::{Algorithm, HashAlg, LineEnding, PrivateKey};
use tempfile::NamedTempFile;

use crate::input::{self, MIB};
use crate::process::{Captured, Context, Input};
use crate::report::Untrusted;
use crate::report::codes::general::UNREADABLE;
use crate::report::codes::receipt::CANNOT_SIGN;

/// Long enough for a person to type a passphrase or touch a token.
const TIME_LIMIT: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub struct Key {
    name: String,
    /// `None` if it came through a pipe.
    path: Option<PathBuf>,
    text: String,
}

impl Key {
    pub fn load(context: &Context, path: &Path) -> Result<Self, Untrusted> {
        let unusable = |error: Untrusted| CANNOT_SIGN.because(error.into_reason().message);
        let source = input::Source::open(context, path).map_err(unusable)?;
        let (name, path) = (source.name.clone(), source.size.map(|_| context.path(path)));
        // A key that went through a CI secret has often lost its last newline, or gained CRLF.
        let text = source.into_text(MIB).map_err(unusable)?.trim().replace("\r\n", "\n") + "\n";
        if text.trim().is_empty() {
            return Err(CANNOT_SIGN.because(format!("{name} is empty")).into());
        }
        Ok(Self { name, path, text })
    }

    /// An armoured SSHSIG.
    pub fn sign(
        &self,
        context: &Context,
        namespace: &str,
        message: &[u8],
    ) -> Result<String, Untrusted> {
        let signed = match PrivateKey::from_openssh(&self.text) {
            Ok(key) if !key.is_encrypted() && key.algorithm() == Algorithm::Ed25519 => {
                let signature = key.sign(namespace, HashAlg::Sha512, message);
                signature.and_then(|s| s.to_pem(LineEnding::LF)).map_err(|error| error.to_string())
            }
            _ => self
                .sign_with_openssh(context, namespace, message)
                .unwrap_or_else(|error| Err(error.into_reason().message)),
        };
        signed
            .map_err(|why| CANNOT_SIGN.because(format!("{} cannot sign: {why}", self.name)).into())
    }

    fn sign_with_openssh(
        &self,
        context: &Context,
        namespace: &str,
        message: &[u8],
    ) -> Result<Result<String, String>, Untrusted> {
        let copy;
        let path = match &self.path {
            Some(path) => path,
            None => {
                copy = temporary(&self.text)?;
                copy.path()
            }
        };
        let words = ["sign", "-n", namespace, "-f"].map(OsStr::new);
        ssh_keygen(context, &[&words[..], &[path.as_os_str()]].concat(), message)
    }
}

/// What `ssh-keygen -Y` printed, or why it refused.
pub(super) fn ssh_keygen(
    context: &Context,
    arguments: &[&OsStr],
    input: &[u8],
) -> Result<Result<String, String>, Untrusted> {
    let words = ["ssh-keygen", "-Y"].map(OsStr::new);
    let command = context.tool(words.iter().chain(arguments)).input(Input::Bytes(input.into()));
    let Captured { ending, stdout, stderr } = command.time_limit(TIME_LIMIT).capture(MIB as usize);
    Ok(match ending.answer("`ssh-keygen`")? {
        0 => Ok(String::from_utf8_lossy(&stdout).into_owned()),
        _ => Err(stderr.lines(3)),
    })
}

/// A file that only this user can read, for `ssh-keygen`.
pub(super) fn temporary(text: &str) -> Result<NamedTempFile, Untrusted> {
    let file = NamedTempFile::new().and_then(|mut f| f.write_all(text.as_bytes()).map(|()| f));
    file.map_err(|error| UNREADABLE.because(format!("no temporary file: {error}")).into())
}
