//! What the environment says about reaching a host: the proxy, and the certificates to trust.

use std::net::IpAddr;
use std::path::Path;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::tls::{Certificate, RootCerts};
use ureq::{Proxy, ProxyProtocol};

use super::Url;
use crate::input::{MIB, read_text};
use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::general::{BAD_USAGE, MALFORMED};

/// The first of these variables that is set, in either case, with its name.
fn setting<'a>(context: &'a Context, names: &[&str]) -> Option<(String, &'a str)> {
    let mut spellings = names.iter().flat_map(|name| [name.to_lowercase(), name.to_uppercase()]);
    spellings.find_map(|name| context.var(&name).map(|value| (name, value)))
}

/// ureq's own reading takes any of the variables for any scheme, and sends loopback to the proxy.
pub fn proxy(context: &Context, url: &Url) -> Result<Option<Proxy>, Untrusted> {
    let host = url.host().trim_matches(['[', ']']).to_lowercase();
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    let exceptions = setting(context, &["no_proxy"]).unwrap_or_default().1.to_lowercase();
    if is_local || exceptions.split([',', ' ']).any(|entry| covers(entry, &host, url.port())) {
        return Ok(None);
    }
    let own = if url.is_secure() { "https_proxy" } else { "http_proxy" };
    let Some((name, address)) = setting(context, &[own, "all_proxy"]) else { return Ok(None) };
    match Proxy::new(address.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some(proxy))
        }
        _ => Err(BAD_USAGE
            .because(format!("{name} is not the address of an HTTP proxy"))
            .help("write it as http://HOST:PORT, or name this host in NO_PROXY")
            .into()),
    }
}

/// Whether one entry of `NO_PROXY` names the host: `*`, a domain, an address or a network.
fn covers(entry: &str, host: &str, port: u16) -> bool {
    if let Some((network, bits)) = entry.split_once('/') {
        let (Ok(network), Ok(address), Ok(bits)) = (network.parse(), host.parse(), bits.parse())
        else {
            return false;
        };
        return match (network, address) {
            (IpAddr::V4(a), IpAddr::V4(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
            (IpAddr::V6(a), IpAddr::V6(b)) => (a.to_bits() ^ b.to_bits()).leading_zeros() >= bits,
            _ => false,
        };
    }
    let name = entry.strip_suffix(&format!(":{port}")).unwrap_or(entry);
    let domain = name.trim_start_matches(['*', '.']).trim_matches(['[', ']']);
    let below = host.strip_suffix(domain).filter(|_| !domain.is_empty());
    name == "*" || below.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// The certificates of `SSL_CERT_FILE` and `SSL_CERT_DIR`, or else the system's.
pub fn roots(context: &Context) -> Result<RootCerts, Untrusted> {
    let (file, folders) = (context.var("SSL_CERT_FILE"), context.var("SSL_CERT_DIR"));
    let Some(place) = file.or(folders) else { return Ok(RootCerts::PlatformVerifier) };
    let mut found = file.map_or(Ok(Vec::new()), |file| certificates(context, Path::new(file)))?;
    // Such a folder also holds keys, lists and dead links. Passing one over only trusts less.
    let folders = folders.into_iter().flat_map(|folders| folders.split(':'));
    let entries = folders.flat_map(|folder| context.path(folder).read_dir()).flatten().flatten();
    found.extend(entries.flat_map(|entry| certificates(context, &entry.path())).flatten());
    if found.is_empty() {
        let reason = MALFORMED.because(format!("{place} holds no certificate in PEM form"));
        return Err(reason.help("correct SSL_CERT_FILE or SSL_CERT_DIR, or unset them").into());
    }
    Ok(RootCerts::new_with_certs(&found))
}

fn certificates(context: &Context, path: &Path) -> Result<Vec<Certificate<'static>>, Untrusted> {
    let text = read_text(context, path, 8 * MIB)
        .map_err(|doubt| doubt.into_reason().within("SSL_CERT_FILE"))?;
    let found = CertificateDer::pem_slice_iter(text.as_bytes()).map_while(Result::ok);
    Ok(found.map(|der| Certificate::from_der(&der).to_owned()).collect())
}

#[cfg(test)]
mod tests {
    use super::covers;

    #[test]
    fn no_proxy_names_domains_addresses_and_networks() {
        for entry in ["*", "corp.example", ".corp.example", "*.corp.example", "corp.example:443"] {
            assert!(covers(entry, "git.corp.example", 443), "{entry}");
        }
        for entry in ["", ".", "orp.example", "corp.example:80", "git.corp", "10.0.0.0/8"] {
            assert!(!covers(entry, "git.corp.example", 443), "{entry}");
        }
        assert!(covers("192.0.2.0/24", "192.0.2.7", 80));
        assert!(!covers("192.0.2.0/30", "192.0.2.7", 80));
        assert!(covers("2001:db8::/32", "2001:db8::7", 80));
        assert!(covers("[2001:db8::7]:80", "2001:db8::7", 80));
    }
}
