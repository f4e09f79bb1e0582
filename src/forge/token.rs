//! Where the API is, and the token for it.

use std::time::Duration;

use crate::http::Url;
use crate::process::{Context, Ending};
use crate::report::Untrusted;
use crate::report::codes::general::BAD_USAGE;

const PUBLIC_API: &str = "https://api.github.com";

/// The address of the API, with no slash at its end.
pub fn base(context: &Context) -> Result<(String, Url), Untrusted> {
    let text = context.var("GITHUB_API_URL").unwrap_or(PUBLIC_API).trim().trim_end_matches('/');
    let url = text.parse().map_err(|why| {
        let help = format!("set it to {PUBLIC_API}, or on Enterprise Server https://HOST/api/v3");
        BAD_USAGE.because(format!("GITHUB_API_URL cannot be used: {why}")).help(help)
    })?;
    Ok((text.to_owned(), url))
}

/// Without a token, public repositories can still be read.
pub fn find(context: &Context, api: &Url) -> Result<Option<String>, Untrusted> {
    let host = host_for_gh(api);
    let is_server = host != "github.com" && !host.ends_with(".ghe.com");
    // Whoever sets both kinds means the short names for github.com.
    let for_server: &[_] =
        if is_server { &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"] } else { &[] };
    let from_variable = for_server.iter().chain(&["GH_TOKEN", "GITHUB_TOKEN"]).find_map(|name| {
        let token = context.var(name)?.trim();
        (!token.is_empty()).then(|| (*name, token.to_owned()))
    });
    let from_gh = || ask_gh(context, &host).map(|token| ("the answer of `gh auth token`", token));
    match from_variable.or_else(from_gh) {
        Some((source, token)) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
            let reason = BAD_USAGE.because(format!("{source} holds characters that no token has"));
            Err(reason.help("give the token alone, on one line").into())
        }
        found => Ok(found.map(|(_, token)| token)),
    }
}

/// Naming the host keeps the token of github.com from going to any other.
fn ask_gh(context: &Context, host: &str) -> Option<String> {
    let command = context.tool(["gh", "auth", "token", "--hostname", host]);
    let answer = command.time_limit(Duration::from_secs(15)).capture(1 << 16);
    let token = String::from_utf8_lossy(&answer.stdout).trim().to_owned();
    (answer.ending == Ending::Exited(0) && !token.is_empty()).then_some(token)
}

fn host_for_gh(api: &Url) -> String {
    let host = api.host().to_owned();
    match host.strip_prefix("api.") {
        Some(site) if site == "github.com" || site.ends_with(".ghe.com") => site.to_owned(),
        _ if matches!(api.port(), 80 | 443) => host,
        _ => format!("{host}:{}", api.port()),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn gh_is_asked_for_the_host_of_the_api() {
        let host = |url: &str| super::host_for_gh(&url.parse().unwrap());
        assert_eq!(host(super::PUBLIC_API), "github.com");
        assert_eq!(host("https://api.acme.ghe.com"), "acme.ghe.com");
        assert_eq!(host("https://api.acme.example/api/v3"), "api.acme.example");
        assert_eq!(host("https://git.example:8443/api/v3"), "git.example:8443");
    }
}
