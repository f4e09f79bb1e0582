//! Web addresses that are safe to show.

use std::str::FromStr;

use derive_more::Display;
use url::{ParseError, Position};

/// An absolute `http` or `https` address. It displays without its user and its query, either of
/// which may hold a secret.
#[derive(Clone, Display, PartialEq, Eq, Hash)]
#[display("{}://{}", _0.scheme(), &_0[Position::BeforeHost..Position::AfterPath])]
pub struct Url(url::Url);

impl FromStr for Url {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::checked(text.parse())
    }
}

impl Url {
    fn checked(parsed: Result<url::Url, ParseError>) -> Result<Self, &'static str> {
        match parsed {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(url)),
            Err(ParseError::InvalidPort) => Err("its port is not a number from 0 to 65535"),
            _ => Err("it is not a URL that starts with http:// or https://"),
        }
    }

    /// All of it, for a request and never for a message.
    pub fn unredacted(&self) -> &str {
        self.0.as_str()
    }

    pub fn is_secure(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// In lower case.
    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub fn port(&self) -> u16 {
        self.0.port_or_known_default().unwrap_or_default()
    }

    /// Whether what one of them may be told, the other may be told too.
    pub fn has_origin_of(&self, other: &Self) -> bool {
        self.0.origin() == other.0.origin()
    }

    /// Where a `Location` or a `Link` in the answer from this address leads.
    pub fn join(&self, reference: &str) -> Result<Self, &'static str> {
        Self::checked(self.0.join(reference))
    }
}

#[cfg(test)]
mod tests {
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
    fn an_origin_is_scheme_host_and_port() {
        let own = url("https://a.example/b");
        assert!(own.has_origin_of(&url("https://A.example:443/c")));
        for other in ["http://a.example:443", "https://a.example:444", "https://a.example@b.test"] {
            assert!(!own.has_origin_of(&url(other)), "{other}");
        }
    }
}
