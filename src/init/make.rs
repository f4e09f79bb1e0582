//! The test target of a Makefile.

use super::detect::Found;
use super::harness::summary_pattern;
use super::project::Folder;

const NO_SUMMARY: &str =
    "If its tests print no summary that truegreen can count, name a line that they do
print, as in expect = '(?P<count>\\d+) tests passed', or accept exit 0: silent = \"REASON\"";

const OWN_SUMMARY: &str =
    "`expect` is the line by which these tests seem to say that none failed. Without that
line the check is not green, so correct it if they print another.";

pub struct Target {
    file: String,
    name: &'static str,
    is_phony: bool,
    pub recipe: String,
}

pub fn detect(folder: &Folder<'_>) -> Option<Found> {
    let target = Target::find(folder)?;
    let expect = summary_pattern(folder, &target.file);
    let comment = Some(if expect.is_some() { OWN_SUMMARY } else { NO_SUMMARY });
    Some(Found { expect, comment, ..target.check(folder) })
}

impl Target {
    pub fn find(folder: &Folder<'_>) -> Option<Self> {
        let file = folder.files().find(|f| ["GNUmakefile", "makefile", "Makefile"].contains(f))?;
        let text = folder.text(file);
        let lines: Vec<_> = text.lines().collect();
        let (name, at) = ["test", "tests", "check"].into_iter().find_map(|name| {
            let is_rule = |line: &&str| rule(line).is_some_and(|(targets, _)| holds(targets, name));
            Some((name, lines.iter().position(is_rule)?))
        })?;
        let mut rules = lines.iter().filter_map(|line| rule(line));
        let is_phony = rules.any(|(targets, needs)| holds(targets, ".PHONY") && holds(needs, name));
        let recipe = lines[at + 1..].iter().take_while(|line| line.starts_with('\t'));
        Some(Self { file: file.to_owned(), name, is_phony, recipe: recipe.copied().collect() })
    }

    pub fn check(&self, folder: &Folder<'_>) -> Found {
        // A folder of that name would make the target up to date, and nothing would run.
        let always = if folder.has(self.name) && !self.is_phony { "--always-make " } else { "" };
        Found::new("make", format!("make {always}{}", self.name)).protecting(folder, &[&self.file])
    }
}

/// The targets of a rule, and what they need.
fn rule(line: &str) -> Option<(&str, &str)> {
    let (targets, needs) = line.split_once(':').filter(|_| !line.starts_with(['\t', '#']))?;
    let is_variable = targets.contains('=') || needs.split(';').next()?.contains('=');
    (!is_variable).then_some((targets, needs))
}

fn holds(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}
