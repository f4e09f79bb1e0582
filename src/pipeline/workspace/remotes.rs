//! The user's remotes. A run records them without credentials, and reads those from the user's
//! repository again for each delivering command, which gets them in its environment.

use super::settings::matching;
use crate::pipeline::record::Setting;
use crate::report::Untrusted;
use crate::tree::Git;

/// What a delivering command needs to reach the remotes.
#[derive(Default)]
pub struct Remotes {
    /// For the config file of its copy.
    pub public: Vec<Setting>,
    /// Never written to a file.
    pub secret: Vec<Setting>,
}

/// As the journal keeps them.
pub fn recorded(user: &Git) -> Result<Vec<Setting>, Untrusted> {
    let settings = current(user)?.into_iter();
    Ok(settings.map(|(key, value)| (key, with_user(&value, ""))).collect())
}

impl Remotes {
    /// The run keeps to the addresses that it began with, with the credentials that they have now.
    pub fn find(user: &Git, recorded: &[Setting]) -> Result<Self, Untrusted> {
        let (current, mut found) = (current(user)?, Self::default());
        // A copy sees the global values of these anyway, and would send a header twice.
        let logins =
            matching(user, &["--local"], r"^(credential|http|url|lfs)\.|\.lfs(push)?url$")?;
        let (headers, logins): (Vec<_>, Vec<_>) =
            logins.into_iter().partition(|(key, _)| key == "http.extraheader");
        found.secret.extend(logins.into_iter().filter(|(key, _)| key != "lfs.storage"));
        for (index, (key, value)) in recorded.iter().enumerate() {
            let bare = with_user(value, "");
            let now = current.iter().find(|it| it.0 == *key && with_user(&it.1, "") == bare);
            let address = now.map_or(value, |(_, address)| address);
            // Two addresses may differ only in their credentials.
            let placeholder = with_user(address, &format!("truegreen-{index}@"));
            if placeholder != *address {
                found.secret.push((format!("url.{address}.insteadOf"), placeholder.clone()));
            }
            found.public.push((key.clone(), placeholder));
        }
        // The environment reaches every repository that the command uses, so name the hosts.
        let addresses = recorded.iter().map(|(_, address)| with_user(address, ""));
        let origins = addresses.filter_map(|it| url::Url::parse(&it).ok()).map(|it| it.origin());
        let mut origins: Vec<_> =
            origins.filter(url::Origin::is_tuple).map(|it| it.ascii_serialization()).collect();
        origins.sort_unstable();
        origins.dedup();
        for origin in origins {
            let key = format!("http.{origin}/.extraheader");
            found.secret.extend(headers.iter().map(|(_, header)| (key.clone(), header.clone())));
        }
        Ok(found)
    }
}

/// With paths made absolute, since a copy lies elsewhere.
fn current(git: &Git) -> Result<Vec<Setting>, Untrusted> {
    let keys = r"^remote\.(pushdefault|.*\.(url|pushurl|fetch|gh-resolved))$";
    let mut settings = matching(git, &["--local"], keys)?;
    for (_, address) in settings.iter_mut().filter(|(key, _)| key.ends_with("url")) {
        let is_path = address.split('/').next().is_none_or(|first| !first.contains([':', '~']));
        if is_path && let Some(absolute) = git.top().join(&*address).to_str() {
            absolute.clone_into(address);
        }
    }
    Ok(settings)
}

/// The address with `user` in place of its credentials, if it has any. Over HTTP a user name alone
/// may be a token. The rest stays byte for byte, which a URL parser would not promise.
fn with_user(address: &str, user: &str) -> String {
    let replaced = address.split_once("://").and_then(|(scheme, rest)| {
        let (login, _) = rest.split('/').next()?.rsplit_once('@')?;
        let is_secret = login.contains(':') || scheme.to_lowercase().contains("http");
        is_secret.then(|| format!("{scheme}://{user}{}", &rest[login.len() + 1..]))
    });
    replaced.unwrap_or_else(|| address.to_owned())
}

#[cfg(test)]
mod tests {
    use super::with_user;

    #[test]
    fn only_credentials_are_taken_out() {
        for login in ["ci:pw@", "token@", "me@example.com:pw@"] {
            let address = format!("https://{login}git.example:8443/a@b.git");
            assert_eq!(with_user(&address, ""), "https://git.example:8443/a@b.git");
        }
        for address in ["ssh://git@git.example/a", "git@git.example:a", "https://git.example/a@b"] {
            assert_eq!(with_user(address, ""), address);
        }
    }
}
