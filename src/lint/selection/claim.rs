//! The command of CI that is there for a test which some other run leaves out.

use super::Selection;
use super::pick::{Pick, is_below, is_enabled};
use crate::command::Invocation;
use crate::inventory::{Test, TestFile};
use crate::lint::reach::TestCommand;

impl<'i> Selection<'i> {
    /// To select the test is not enough, since CI's command may be the very one that left it out.
    /// It must ask for the test's tag, feature or marker, or for a path with none of the `loaded`.
    pub fn claimant(
        &self,
        file: &TestFile,
        test: &Test,
        loaded: &[String],
    ) -> Option<&'i TestCommand> {
        let has_own_path = |pick: &Pick<'_>| {
            !pick.is_guess
                && !loaded.iter().any(|it| is_below(it, &pick.root) && pick.holds_path(it))
        };
        let claims = |pick: &&Pick<'_>| {
            let words: Vec<_> = pick.command.words.iter().map(String::as_str).collect();
            let command = Invocation::new(&words);
            match is_enabled(test, |_| false) {
                true => has_own_path(pick) || asks_for_marker(&command, test),
                false => is_enabled(test, |tag| turns_on(&command, tag)),
            }
        };
        let picks = self.around(file.language, &file.path).filter(|it| it.command.origin.is_sure);
        picks.filter(|it| it.holds(file, &self.tree)).find(claims).map(|it| it.command)
    }
}

fn turns_on(command: &Invocation<'_>, tag: &str) -> bool {
    let values = ["-tags", "--tags", "--features", "-F"].map(|flag| command.value(flag));
    command.has("--all-features")
        || values.iter().flatten().flat_map(|it| it.split([',', ' '])).any(|it| it == tag)
}

fn asks_for_marker(command: &Invocation<'_>, test: &Test) -> bool {
    let wanted = command.value("-m").or_else(|| command.value("--tag")).unwrap_or_default();
    wanted.split(" or ").any(|marker| test.tags.iter().any(|it| it == marker.trim()))
}
