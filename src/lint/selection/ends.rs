//! The paths of a command whose folder is not known, or that runs in a copy of the project.
//!
//! Python and Go are not built, so such a path still ends like that of the tests which it names.

use super::pick::{Pick, Tree};
use crate::command::Invocation;
use crate::inventory::Language;
use crate::lint::reach::TestCommand;
use crate::lint::scope::is_known;
use crate::syntax::name::is_in;
use crate::syntax::path::{self, joined_path, tails};

/// The most files and folders of one name among which a path is looked for.
const MOST_NAMESAKES: usize = 256;

/// Nothing, if it may run any test of its language.
pub fn picks<'i>(
    command: &'i TestCommand,
    words: &Invocation<'_>,
    language: Language,
    tree: &Tree<'i>,
) -> Option<Vec<Pick<'i>>> {
    let takes_paths = is_in("pytest py.test ginkgo", &words.program)
        || (words.program == "unittest" && words.bare_words().all(|it| it.ends_with(".py")))
        || (words.program == "go" && words.subcommand() == "test");
    (takes_paths && !words.has("--pyargs -C")).then_some(())?;
    let operands = words.flags_and_operands().1;
    let may_be_a_value = |operand: &&str| {
        let mut pairs = words.arguments.windows(2);
        pairs.any(|it| it[1] == *operand && it[0].starts_with("--") && !it[0].contains('='))
    };
    (!operands.iter().all(may_be_a_value)).then_some(())?;
    let folder = command.folder.as_deref().filter(|it| tree.context.path(it).is_dir());
    let mut picks = Vec::new();
    for operand in &operands {
        let path = Some(fixed_part(operand)).filter(|_| is_known(operand))?;
        let roots = match (path, folder) {
            ("", Some(folder)) if !folder.starts_with("..") => vec![folder],
            ("", _) => return None,
            // A mount or an import path may give a folder any name.
            _ if path.starts_with('/') && !path.ends_with(".py") => {
                let end = tails(path).filter(|it| it.matches('/').count() == 1).last()?;
                Some(ending_in(path, tree)?).filter(|all| all.iter().any(|it| it.ends_with(end)))?
            }
            _ if language == Language::Go && !path.starts_with('.') => return None,
            _ => ending_in(path, tree)?,
        };
        // A path for Windows has lost its backslashes.
        let is_stale = language == Language::Python
            && path.contains('/')
            && (path.ends_with(".py") || folder.is_some());
        (is_stale || may_be_a_value(operand) || !roots.is_empty()).then_some(())?;
        let is_guess = roots.len() > 1 || may_be_a_value(operand);
        picks.extend(roots.iter().map(|it| Pick { is_guess, ..Pick::new(command, language, it) }));
    }
    Some(picks)
}

/// Without the name of a test, and without what a wildcard leaves open.
fn fixed_part(operand: &str) -> &str {
    let path = operand.split("::").next().unwrap_or_default().trim_end_matches("...");
    let path = path.find(['*', '?', '[', '{']).map_or(path, |at| path::folder(&path[..at]));
    let path = path.trim_end_matches('/');
    if path.split('/').all(|part| is_in(". ..", part)) && !path.contains("..") { "" } else { path }
}

/// The files and folders of tests that share the longest end with it.
fn ending_in<'i>(path: &str, tree: &Tree<'i>) -> Option<Vec<&'i str>> {
    let path = joined_path("", path);
    let shared = |other: &str| {
        path.rsplit('/').zip(other.rsplit('/')).take_while(|(own, its)| own == its).count()
    };
    let namesakes = tree.named(path::file_name(&path)).take(MOST_NAMESAKES + 1);
    let namesakes = Some(namesakes.collect::<Vec<_>>()).filter(|it| it.len() <= MOST_NAMESAKES)?;
    let longest = namesakes.iter().map(|it| shared(it)).max();
    Some(namesakes.into_iter().filter(|it| Some(shared(it)) == longest).collect())
}
