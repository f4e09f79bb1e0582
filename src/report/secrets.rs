use std::borrow::Cow;

const MASK: &str = "***";

/// Masks known tokens, and the password of any URL.
#[derive(Clone, Debug, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    /// The variables whose values no report shows.
    pub const VARIABLES: [&str; 6] = [
        "GH_TOKEN",
        "GITHUB_TOKEN",
        "GH_ENTERPRISE_TOKEN",
        "GITHUB_ENTERPRISE_TOKEN",
        "PGPASSWORD",
        "TRUEGREEN_WEBHOOK_SECRET",
    ];

    pub fn add(&mut self, secret: &str) {
        // A placeholder such as `x` is no secret, and masking it would shred every name.
        if secret.trim().len() >= 4 {
            self.0.push(secret.trim().to_owned());
            self.0.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut text = mask_passwords(text);
        for secret in &self.0 {
            if text.contains(secret) {
                text = text.replace(secret, MASK).into();
            }
        }
        text
    }

    pub(super) fn mask_in_place<T: AsRef<str> + From<String>>(&self, text: &mut T) {
        if let Cow::Owned(masked) = self.mask(text.as_ref()) {
            *text = masked.into();
        }
    }
}

fn mask_passwords(text: &str) -> Cow<'_, str> {
    if memchr::memchr2(b'@', b'?', text.as_bytes()).is_none() || !text.contains("://") {
        return text.into();
    }
    let mut pieces = text.split("://");
    let mut masked = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (url, after) = piece.split_at(piece.find(char::is_whitespace).unwrap_or(piece.len()));
        masked.extend(["://", &mask_query(&mask_user(url)), after]);
    }
    masked.into()
}

/// `user:password@host`. People leave `/` and `@` in passwords unescaped, so the last `@` counts.
fn mask_user(url: &str) -> Cow<'_, str> {
    let Some((user, rest)) = url.split_once(':').filter(|(user, _)| !user.contains(['/', '[']))
    else {
        return url.into();
    };
    let is_port = rest.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    match rest.rfind('@') {
        Some(at) if !is_port => format!("{user}:{MASK}{}", &rest[at..]).into(),
        _ => url.into(),
    }
}

/// `?password=...`, as database URLs allow.
fn mask_query(url: &str) -> String {
    let parameters =
        url.split_inclusive(['?', '&']).map(|parameter| match parameter.split_once('=') {
            Some((key, value)) if key.eq_ignore_ascii_case("password") => {
                format!("{key}={MASK}{}", if value.ends_with('&') { "&" } else { "" }).into()
            }
            _ => Cow::from(parameter),
        });
    parameters.collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_are_masked_and_the_rest_of_a_url_is_kept() {
        let mask = |text| Secrets::default().mask(text).into_owned();
        assert_eq!(mask("to pg://app:p@s/s@db/shop now"), "to pg://app:***@db/shop now");
        assert_eq!(mask("redis://:pw@db"), "redis://:***@db");
        assert_eq!(mask("pg://db/shop?password=pw&ssl=1"), "pg://db/shop?password=***&ssl=1");
        for plain in ["http://host:8080/@scope/pkg", "ssh://git@host:22/a", "http://[::1]/a@b"] {
            assert_eq!(mask(plain), plain);
        }
    }

    #[test]
    fn a_secret_that_holds_another_is_masked_whole() {
        let mut secrets = Secrets::default();
        secrets.add("abcd");
        secrets.add("abcdefgh\n");
        secrets.add("");
        assert_eq!(secrets.mask("abcdefgh abcd abc"), "*** *** abc");
    }
}
