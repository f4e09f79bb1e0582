//! The names of repositories.

use std::str::FromStr;

use derive_more::Display;

use crate::process::Context;
use crate::report::Untrusted;
use crate::report::codes::general::BAD_USAGE;
use crate::tree::Git;

/// `OWNER/REPO`, safe to put in a path.
#[derive(Clone, Debug, Display, PartialEq)]
pub struct Repo(String);

/// One repository, or `OWNER/*`.
#[derive(Clone, Debug, Display, PartialEq)]
pub enum Scope {
    One(Repo),
    #[display("{_0}/*")]
    Organisation(String),
}

fn is_name(part: &str) -> bool {
    !matches!(part, "" | "." | "..")
        && part.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

impl FromStr for Repo {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => Ok(Self(text.to_owned())),
            _ => Err("write a repository as OWNER/REPO, such as acme/app"),
        }
    }
}

impl FromStr for Scope {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_suffix("/*") {
            Some(owner) if is_name(owner) => Ok(Self::Organisation(owner.to_owned())),
            _ => text.parse().map(Self::One).map_err(
                |_| "write a repository as OWNER/REPO, or all of an organisation's as 'OWNER/*'",
            ),
        }
    }
}

impl Scope {
    /// Whether this is the `OWNER/*` that finds the repository.
    pub fn is_owner_of(&self, repo: &Repo) -> bool {
        let owner = repo.0.split('/').next().unwrap_or_default();
        matches!(self, Self::Organisation(name) if name.eq_ignore_ascii_case(owner))
    }
}

impl Repo {
    /// The repository of `GITHUB_REPOSITORY`, or else of the `origin` remote.
    pub fn here(context: &Context) -> Result<Self, Untrusted> {
        let help = "name it: OWNER/REPO after `sweep` or `audit`, or --repo OWNER/REPO for a gate";
        let unknown = |why: &str| -> Untrusted {
            BAD_USAGE.because(format!("no repository was named, and {why}")).help(help).into()
        };
        if let Some(name) = context.var("GITHUB_REPOSITORY") {
            return name.trim().parse().map_err(|_| unknown("GITHUB_REPOSITORY is not OWNER/REPO"));
        }
        let git =
            Git::open(context).map_err(|_| unknown("this folder is not in a git repository"))?;
        let Some(written) = git.ask(["config", "--get", "remote.origin.url"])? else {
            return Err(unknown("there is no remote called origin"));
        };
        // `insteadOf` may expand a short form, or point a real address at a mirror.
        let expanded = git.text(["remote", "get-url", "origin"])?;
        let Some((host, repo)) = Self::of_remote(&expanded).or_else(|| Self::of_remote(&written))
        else {
            return Err(unknown("the address of origin does not end in OWNER/REPO"));
        };
        // A stranger may own the same name on github.com. A host with no dot is an SSH alias.
        let is_elsewhere = host.contains('.') && !host.to_lowercase().contains("github.com");
        if is_elsewhere && context.var("GITHUB_API_URL").is_none() {
            let reason = BAD_USAGE.because(format!("origin is on {host}, not on github.com"));
            let help = format!("set GITHUB_API_URL=https://{host}/api/v3, or name the repository");
            return Err(reason.help(help).into());
        }
        Ok(repo)
    }

    /// Whether any remote has this name, on whatever host.
    pub fn is_remote_of(&self, git: &Git) -> Result<bool, Untrusted> {
        let written = git.ask(["config", "--get-regexp", r"^remote\..*\.url$"])?;
        let remotes = written.unwrap_or_default() + "\n" + &git.text(["remote", "--verbose"])?;
        let mut repos = remotes.split_whitespace().filter_map(Self::of_remote);
        Ok(repos.any(|(_, repo)| repo.0.eq_ignore_ascii_case(&self.0)))
    }

    fn of_remote(address: &str) -> Option<(&str, Self)> {
        let (authority, path) = match address.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => address.split_once(':').filter(|(host, _)| !host.contains('/'))?,
        };
        let host = authority.rsplit('@').next()?.split(':').next().filter(|h| !h.is_empty())?;
        let path = path.trim_matches('/');
        Some((host, path.strip_suffix(".git").unwrap_or(path).parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn each_form_of_remote_gives_its_repository() {
        for address in [
            "https://git.example/acme/app.js",
            "https://me:pw@git.example:8443/acme/app.js.git/",
            "ssh://git@git.example:22/acme/app.js.git",
            "git@git.example:acme/app.js.git",
        ] {
            assert_eq!(Repo::of_remote(address), Some(("git.example", Repo("acme/app.js".into()))));
        }
        for address in ["../acme/app", "acme/app", "file:///acme/app", "https://a.example/a/b/c"] {
            assert_eq!(Repo::of_remote(address), None, "{address}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn a_name_cannot_leave_its_place_in_a_url(text in "[a./?#% ]{0,4}/[a./?#% ]{0,4}") {
            if text.parse::<Repo>().is_ok() {
                let url: crate::http::Url = "http://a.example/".parse().unwrap();
                let joined = url.join(&format!("repos/{text}")).unwrap().to_string();
                prop_assert_eq!(joined, format!("http://a.example/repos/{text}"));
            }
        }
    }
}
