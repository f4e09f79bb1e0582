//! The test target of a Makefile.

use super::check::Check;
use super::harness::summary_pattern;
use super::project::Folder;
use crate::command::{CommandLine, Tool};
use crate::syntax::Excerpt;
use crate::syntax::make::{Expander, Makefile};

const NO_SUMMARY: &str =
    "If its tests print no summary that truegreen can count, name a line that they do
print, as in expect = '(?P<count>\\d+) tests passed', or accept exit 0: silent = \"REASON\"";

const OWN_SUMMARY: &str =
    "`expect` is the line by which these tests seem to say that none failed. Without that
line the check is not green, so correct it if they print another.";

pub struct Target {
    file: &'static str,
    name: &'static str,
    is_phony: bool,
    pub recipe: CommandLine,
}

pub fn detect(folder: &Folder<'_>) -> Option<Check> {
    let target = Target::find(folder)?;
    let expect = summary_pattern(folder, target.file);
    let comment = Some(if expect.is_some() { OWN_SUMMARY } else { NO_SUMMARY });
    Some(Check { expect, comment, ..target.check(folder) })
}

impl Target {
    pub fn find(folder: &Folder<'_>) -> Option<Self> {
        let is_there = |name: &&str| folder.files().any(|file| file == *name);
        let file = Tool::recipe_files("make").find(is_there)?;
        let text = folder.text(file);
        let makefile = Makefile::read(&text);
        let rules_for = |name| makefile.recipes.iter().filter(move |it| holds(it.targets, name));
        let name = ["test", "tests", "check"].into_iter().find(|it| rules_for(*it).count() > 0)?;
        let is_phony = rules_for(".PHONY").any(|rule| holds(rule.prerequisites, name));
        let (mut expander, mut script) = (Expander::new(&makefile, &text), Excerpt::default());
        for line in rules_for(name).flat_map(|rule| &rule.lines) {
            expander.append(line.clone(), &mut script);
        }
        Some(Self { file, name, is_phony, recipe: CommandLine::parse(&script.text) })
    }

    pub fn check(&self, folder: &Folder<'_>) -> Check {
        // A folder of that name would make the target up to date, and nothing would run.
        let always = if folder.has(self.name) && !self.is_phony { "--always-make " } else { "" };
        Check::new("make", format!("make {always}{}", self.name)).protecting(folder, &[self.file])
    }
}

fn holds(words: &str, wanted: &str) -> bool {
    words.split_whitespace().any(|word| word == wanted)
}
