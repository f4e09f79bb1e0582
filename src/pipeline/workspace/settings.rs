//! What a copy is told of the user's git config.

use crate::pipeline::record::Setting;
use crate::process::Context;
use crate::report::Untrusted;
use crate::tree::Git;

pub fn matching(git: &Git, scope: &[&str], keys: &str) -> Result<Vec<Setting>, Untrusted> {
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

/// How the user signs commits and starts SSH.
pub fn signing(git: &Git) -> Result<Vec<Setting>, Untrusted> {
    matching(git, &[], r"^(gpg\..*|(commit|tag)\.gpgsign|user\.signingkey|core\.sshcommand)$")
}

/// Gives settings to every git in these surroundings, after those that the user gave this way.
pub fn export(context: &mut Context, settings: &[Setting]) {
    let given: usize = context.var("GIT_CONFIG_COUNT").and_then(|it| it.parse().ok()).unwrap_or(0);
    for (index, (key, value)) in (given..).zip(settings) {
        context.set_var(format!("GIT_CONFIG_KEY_{index}"), key);
        context.set_var(format!("GIT_CONFIG_VALUE_{index}"), value);
        context.set_var("GIT_CONFIG_COUNT", (index + 1).to_string());
    }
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
