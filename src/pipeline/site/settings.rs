//! What a copy is told of the user's git config.

use crate::pipeline::record::Setting;
use crate::report::Untrusted;
use crate::tree::Git;

fn matching(git: &Git, scope: &[&str], keys: &str) -> Result<Vec<Setting>, Untrusted> {
    let words = [&["config", "-z", "--includes"], scope, &["--get-regexp", keys]].concat();
    let (_, output) = git.call(words, &[0, 1])?;
    let text = String::from_utf8_lossy(&output);
    let entries = text.split_terminator('\0');
    let pairs = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
    Ok(pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).collect())
}

pub fn identity(git: &Git) -> Result<Vec<Setting>, Untrusted> {
    matching(git, &[], r"^(user|author|committer)\.(name|email)$")
}

/// With paths made absolute, since a copy lies elsewhere.
pub fn remotes(git: &Git) -> Result<Vec<Setting>, Untrusted> {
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

/// How the user signs and logs in. It may hold a token, so it is read when it is needed.
pub fn credentials(git: &Git) -> Result<Vec<Setting>, Untrusted> {
    let single = r"^(gpg\..*|(commit|tag)\.gpgsign|user\.signingkey|core\.sshcommand)$";
    // A copy sees the global values of these anyway, and would send a header twice.
    let local = matching(git, &["--local"], r"^(credential|http|url)\.")?;
    Ok([matching(git, &[], single)?, local].concat())
}

/// As a config file has them.
pub fn written(settings: &[Setting]) -> String {
    let quoted = |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n");
    let lines = settings.iter().filter_map(|(key, value)| {
        let (table, name) = key.rsplit_once('.')?;
        let header = match table.split_once('.') {
            Some((section, subsection)) => format!("{section} \"{}\"", quoted(subsection)),
            None => table.to_owned(),
        };
        Some(format!("[{header}]\n\t{name} = \"{}\"\n", quoted(value)))
    });
    lines.collect()
}
