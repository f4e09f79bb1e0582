//! TLS as libpq's `sslmode` means it.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, CryptoProvider};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;
use x509_cert::Certificate;
use x509_cert::der::oid::db::{rfc4519, rfc5280};
use x509_cert::der::{Decode, Encode};

use super::address::{Address, unusable};
use crate::http::tls_provider;
use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::report::Reason;
use crate::report::codes::general::{BAD_USAGE, MALFORMED};

#[derive(Clone)]
pub struct Tls {
    /// What to try, in order. The second is for when the server or the handshake refuses the first.
    pub modes: &'static [SslMode],
    pub connector: MakeRustlsConnect,
}

impl Tls {
    /// A Unix socket is never encrypted, whatever the mode.
    pub fn new(address: &Address, is_socket: bool, context: &Context) -> Result<Self, Reason> {
        let uses_system = address.get("sslrootcert") == Some("system");
        let default = if uses_system { "verify-full" } else { "prefer" };
        let mode = address.get("sslmode").unwrap_or(default);
        let modes: &[_] = match mode {
            _ if is_socket => &[SslMode::Disable],
            "verify-full" => &[SslMode::Require],
            _ if uses_system => return Err(unusable("sslrootcert=system needs verify-full")),
            "disable" => &[SslMode::Disable],
            "allow" => &[SslMode::Disable, SslMode::Require],
            "prefer" => &[SslMode::Prefer, SslMode::Disable],
            // `no-verify` is what node-postgres calls it.
            "require" | "no-verify" | "verify-ca" => &[SslMode::Require],
            _ => return Err(unusable("its sslmode is none that libpq knows")),
        };
        let is_used = modes != [SslMode::Disable];
        let file = |key, default| address.file(key, default, context).filter(|_| is_used);

        let root_file = file("sslrootcert", ".postgresql/root.crt");
        let roots = match root_file {
            Some(_) if uses_system => rustls_native_certs::load_native_certs().certs,
            Some(path) if path.exists() || mode.starts_with("verify") => pem(context, &path)?,
            _ => Vec::new(),
        };
        if roots.is_empty() && mode.starts_with("verify") && is_used {
            let reason = BAD_USAGE.because(format!("sslmode={mode} has no root certificate"));
            return Err(reason.help("add sslrootcert=FILE, or sslrootcert=system"));
        }
        let revoked = file("sslcrl", ".postgresql/root.crl").map(|path| pem(context, &path));
        let revoked = revoked.transpose()?.unwrap_or_default();
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(roots.iter().cloned());
        let builder = WebPkiServerVerifier::builder_with_provider(store.into(), tls_provider());
        let chain = (!roots.is_empty()).then(|| builder.with_crls(revoked).build().map_err(unfit));
        let (chain, checks_name) = (chain.transpose()?, mode == "verify-full");
        let verifier = Verifier { roots, chain, checks_name, provider: tls_provider() };

        let config = ClientConfig::builder_with_provider(tls_provider())
            .with_safe_default_protocol_versions()
            .map_err(unfit)?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(verifier));
        let own = file("sslcert", ".postgresql/postgresql.crt");
        let mut config = match own.zip(file("sslkey", ".postgresql/postgresql.key")) {
            Some((certificate, key)) => {
                let key = pem(context, &key)?.swap_remove(0);
                config.with_client_auth_cert(pem(context, &certificate)?, key).map_err(unfit)?
            }
            None => config.with_no_client_auth(),
        };
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(Self { modes, connector: MakeRustlsConnect::new(config) })
    }
}

fn unfit(error: impl std::fmt::Display) -> Reason {
    let reason = MALFORMED.because(format!("the database's TLS files cannot be used: {error}"));
    reason.help("check the files that sslrootcert, sslcrl, sslcert and sslkey name")
}

/// At least one.
fn pem<T: PemObject>(context: &Context, path: &Path) -> Result<Vec<T>, Reason> {
    let text = read_text(context, path, 8 * MIB)?;
    let found = T::pem_slice_iter(text.as_bytes()).collect::<Result<Vec<_>, _>>().ok();
    let name = context.display(path);
    let lacking = || unfit(format!("{name} is not unencrypted PEM of the right kind"));
    found.filter(|found| !found.is_empty()).ok_or_else(lacking)
}

/// With roots it checks the chain, in any mode. Only `verify-full` checks the name.
#[derive(Debug)]
struct Verifier {
    roots: Vec<CertificateDer<'static>>,
    chain: Option<Arc<WebPkiServerVerifier>>,
    checks_name: bool,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        match chain.verify_server_cert(own, intermediates, name, ocsp, now) {
            // The name is checked last, so the chain has held.
            Err(Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) => {}
            // A self-signed certificate that is given as its own root. Its dates have held.
            Err(Error::InvalidCertificate(CertificateError::Other(cause)))
                if self.roots.contains(own)
                    && format!("{cause:?}").contains("CaUsedAsEndEntity") => {}
            outcome => return outcome,
        }
        if self.checks_name && !has_only_common_name(own, &name.to_str()) {
            verify_server_name(&ParsedCertificate::try_from(own)?, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls12_signature(message, own, signed, algorithms)
    }

    /// By the bare key, since rustls reads no certificate of X.509 version 1, which `openssl x509
    /// -req` makes.
    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let key = Certificate::from_der(own)
            .and_then(|own| own.tbs_certificate.subject_public_key_info.to_der())
            .map_err(|_| CertificateError::BadEncoding)?;
        let algorithms = &self.provider.signature_verification_algorithms;
        crypto::verify_tls13_signature_with_raw_key(message, &key.into(), signed, algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}

/// libpq takes the common name of a certificate that has no alternative names.
fn has_only_common_name(certificate: &[u8], host: &str) -> bool {
    let Ok(Certificate { tbs_certificate: own, .. }) = Certificate::from_der(certificate) else {
        return false;
    };
    let mut extensions = own.extensions.iter().flatten();
    let mut parts = own.subject.0.iter().flat_map(|part| part.0.iter());
    let common_name = parts.find(|part| part.oid == rfc4519::CN).map(|part| part.value.value());
    let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
    let mut names = [host].into_iter().chain(wildcard.as_deref());
    !extensions.any(|extension| extension.extn_id == rfc5280::ID_CE_SUBJECT_ALT_NAME)
        && common_name
            .is_some_and(|own| names.any(|name| own.eq_ignore_ascii_case(name.as_bytes())))
}
