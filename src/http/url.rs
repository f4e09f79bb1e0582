use std::fmt;
use std::str::FromStr;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use ureq::http::Uri;

/// What people and servers leave unescaped, and a request line cannot hold.
const UNSAFE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');

/// An absolute `http` or `https` address. It displays without its user and its query, either of
/// which may hold a secret.
#[derive(Clone, PartialEq)]
pub struct Url(Uri);

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const HOW: &str = "it is not a URL that starts with http:// or https://";
        let escaped = utf8_percent_encode(text.trim(), UNSAFE).to_string();
        let url = Self(escaped.parse().map_err(|_| HOW)?);
        if !matches!(url.scheme(), "http" | "https") || url.host().is_empty() {
            return Err(HOW);
        }
        // `Uri` takes a port that is no number for none, which would reach the default port.
        match url.host_and_port().strip_prefix(url.host()) {
            Some("" | ":") => Ok(url),
            _ if url.0.port().is_some() => Ok(url),
            _ => Err("its port is not a number from 0 to 65535"),
        }
    }
}

impl Url {
    pub fn uri(&self) -> &Uri {
        &self.0
    }

    fn scheme(&self) -> &str {
        self.0.scheme_str().unwrap_or_default()
    }

    pub fn is_secure(&self) -> bool {
        self.scheme() == "https"
    }

    pub fn host(&self) -> &str {
        self.0.host().unwrap_or_default()
    }

    pub fn port(&self) -> u16 {
        self.0.port_u16().unwrap_or(if self.is_secure() { 443 } else { 80 })
    }

    fn authority(&self) -> &str {
        self.0.authority().map_or("", |authority| authority.as_str())
    }

    fn host_and_port(&self) -> &str {
        self.authority().rsplit('@').next().unwrap_or_default()
    }

    /// Whether what one of them may be told, the other may be told too.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        (self.scheme(), self.port()) == (other.scheme(), other.port())
            && self.host().eq_ignore_ascii_case(other.host())
    }

    /// Where a `Location` or a `Link` in the answer from this address leads.
    pub fn join(&self, reference: &str) -> Result<Self, &'static str> {
        let (scheme, authority, path) = (self.scheme(), self.authority(), self.0.path());
        let first_mark = reference.find([':', '/', '?', '#']).map(|at| &reference[at..]);
        if first_mark.is_some_and(|rest| rest.starts_with(':')) {
            return reference.parse();
        }
        if reference.starts_with("//") {
            return format!("{scheme}:{reference}").parse();
        }
        let (own_path, query) = reference.split_at(reference.find('?').unwrap_or(reference.len()));
        let path = match own_path.chars().next() {
            None => path.to_owned(),
            Some('/') => own_path.to_owned(),
            Some(_) => format!("{}/{own_path}", path.rsplit_once('/').unwrap_or_default().0),
        };
        format!("{scheme}://{authority}{}{query}", without_dots(&path)).parse()
    }
}

fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    format!("/{}", kept.join("/"))
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}{}", self.scheme(), self.host_and_port(), self.0.path())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn url(text: &str) -> Url {
        text.parse().unwrap()
    }

    #[test]
    fn only_web_addresses_are_taken() {
        for text in ["", "example.com/a", "ftp://example.com", "http://", "http://a:99999/"] {
            assert!(text.parse::<Url>().is_err(), "{text}");
        }
        assert_eq!(url(" HTTP://me:pw@[::1]:81/a b?key=1 ").to_string(), "http://[::1]:81/a%20b");
    }

    #[test]
    fn references_resolve_as_in_a_browser() {
        let join = |to| url("https://a.example/b/c?old").join(to).unwrap().0.to_string();
        assert_eq!(join("d"), "https://a.example/b/d");
        assert_eq!(join("../d/?to=http://x"), "https://a.example/d/?to=http://x");
        assert_eq!(join("/d"), "https://a.example/d");
        assert_eq!(join("?new"), "https://a.example/b/c?new");
        assert_eq!(join("//e.example/d"), "https://e.example/d");
        assert_eq!(join("http://e.example/d"), "http://e.example/d");
    }

    #[test]
    fn an_origin_is_scheme_host_and_port() {
        let own = url("https://a.example/b");
        assert!(own.has_origin_of(&url("https://A.example:443/c")));
        for other in ["http://a.example:443", "https://a.example:444", "https://a.example@b.test"] {
            assert!(!own.has_origin_of(&url(other)), "{other}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(256))]

        #[test]
        fn a_relative_path_stays_on_its_origin(reference in "[a-z.@é ][a-z./@?#é ]{0,12}") {
            let base = url("https://a.example/b");
            prop_assert!(base.join(&reference).is_ok_and(|joined| joined.has_origin_of(&base)));
        }
    }
}
