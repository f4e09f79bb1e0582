//! Makes every function of the code under test throw. A suite that stays green mocks what it
//! tests, or loads another copy of it.

use std::collections::{BTreeSet, HashSet};

use super::functions::{first_statement, outermost};
use super::rounds::Rounds;
use super::suite::{Suite, has_identifier, is_test_side, is_test_support, module_name, split_call};
use crate::inventory::{Assertion, Language, TestFile, make_fail};
use crate::process::{cores, in_parallel};
use crate::prove::planting::Texts;
use crate::report::words::{counted, listed};
use crate::report::{Item, Status, Untrusted};
use crate::syntax::path::folder;
use crate::syntax::source::{Syntax, Tree};

/// What the tests of one file call.
struct Caller<'s> {
    file: &'s TestFile,
    calls: HashSet<(&'s str, &'s str)>,
    names: HashSet<&'s str>,
}

/// Which functions throw.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    All,
    /// Those that a test calls.
    Named,
}

/// `None` if no test names a function of the subject: tests of data are rightly green.
pub fn try_subject(rounds: &mut Rounds<'_, '_>) -> Result<Option<Item>, Untrusted> {
    let (suite, mut callers) = (rounds.suite, Vec::new());
    let passed = rounds.unplanted.iter().filter(|(_, cases)| cases.passed > 0);
    let passed: Vec<_> = passed.map(|(id, _)| *id).collect();
    for (file, ids) in suite.by_file(&passed) {
        let calls = ids.iter().flat_map(|id| &suite.get(*id).1.body.calls).map(|it| split_call(it));
        let calls: HashSet<_> = calls.filter(|(_, name)| !suite.has_helper(name)).collect();
        callers.push(Caller { file, names: calls.iter().map(|it| it.1).collect(), calls });
    }
    let planter = &*rounds.planter;
    let languages: HashSet<_> = callers.iter().map(|it| it.file.language).collect();
    let is_subject = |path: &str| {
        Language::of(path).is_some_and(|it| languages.contains(&it))
            && !is_test_support(path)
            && !suite.written.file(path).is_some_and(is_test_side)
            && !path.ends_with("build.rs")
            && !planter.drives_the_check(path)
    };
    let files = planter.texts(is_subject);
    let plant_all = |scope| {
        let planted = in_parallel(&files, cores(), |(path, text)| {
            plant(suite, &callers, path, text, scope)
                .map(|(text, names)| ((path.clone(), text), names))
        });
        let (texts, names): (Texts, Vec<_>) = planted.into_iter().flatten().unzip();
        let named = BTreeSet::from_iter(names.concat());
        (texts, named)
    };
    let (mut texts, named) = plant_all(Scope::All);
    if named.is_empty() {
        return Ok(None);
    }

    let (doing, mut which) =
        ("making the code under test throw", "every function of the code under test");
    let mut run = rounds.run(doing, texts.clone())?;
    if !run.outcome.is_green() && !rounds.has_failed_test(&run) {
        // Some function runs as its file loads, as a decorator does, so no test got to say anything.
        let fewer = plant_all(Scope::Named).0;
        if fewer != texts {
            (texts, which) = (fewer, "every function that the tests call");
            run = rounds.run(doing, texts.clone())?;
        }
    }
    let files = counted(texts.len() as u64, "file");
    let has_failures = run.evidence.test_runs().any(|it| it.tally.counts().failures() > 0);
    if has_failures {
        let item = Item::new("subject", Status::Passed).detail("noticed: its functions throw");
        return Ok(run.outcome.is_objection().then_some(item));
    }
    // With no failed test, a red run may only mean that the plant did not compile.
    if !run.outcome.is_green()
        || run.outcome.refused.is_some()
        || !rounds.run(doing, texts)?.outcome.is_green()
    {
        return Ok(None);
    }
    let detail = format!(
        "green when {which} throws\nthat is {files}, of which the tests call {}",
        listed(named.iter().map(|name| format!("`{name}`")))
    );
    let help = "look for a mock that replaces the function under test, or for an installed or built copy that the tests load";
    Ok(Some(Item::new("subject", Status::Blind).detail(detail).help(help)))
}

/// The text in which functions throw, and the names of those that a test calls.
fn plant(
    suite: &Suite<'_>,
    callers: &[Caller<'_>],
    path: &str,
    text: &str,
    scope: Scope,
) -> Option<(String, Vec<String>)> {
    let (tree, language) = (Tree::of_file(path, text)?, Language::of(path)?);
    let written = suite.written.file(path);
    let tests = written
        .into_iter()
        .flat_map(|file| file.inline_tests.iter().chain(file.tests.iter().map(|test| &test.span)));
    let tests: Vec<_> = tests.collect();
    let counts = |function: Syntax<'_>| {
        // Such a function runs in the compiler, or as its file loads.
        let is_early =
            function.child("function_modifiers").is_some_and(|it| it.text().contains("const"))
                || (language == Language::Go && function.function_name() == "init");
        !is_early && !tests.iter().any(|it| it.contains(&function.span().start))
    };
    let (mut sites, mut named) = (Vec::new(), Vec::new());
    for function in outermost(&tree, counts) {
        let name = function.function_name().rsplit('.').next().unwrap_or_default();
        // A lambda of Python takes no statement, and one of Java may or may not give a value.
        let fits = |site: &Assertion| {
            !site.needs_block || !matches!(language, Language::Python | Language::Java)
        };
        let Some(site) = first_statement(function).filter(fits) else { continue };
        let mut callers = callers.iter().filter(|it| it.names.contains(name));
        let is_named = callers.any(|caller| calls(suite, caller, path, function, name));
        named.extend(is_named.then(|| name.to_owned()));
        sites.extend((is_named || scope == Scope::All).then_some(site));
    }
    if language == Language::Go {
        // The subject has no testing value to report to.
        let mut text = text.to_owned();
        for it in sites.iter().rev() {
            text.insert_str(it.site.start, "if true { panic(\"planted\") }; ");
        }
        return (!sites.is_empty()).then_some((text, named));
    }
    (!sites.is_empty()).then(|| (make_fail(text, language, &sites), named))
}

/// Whether a call of that name means this function, and not a library's.
fn calls(
    suite: &Suite<'_>,
    caller: &Caller<'_>,
    path: &str,
    function: Syntax<'_>,
    name: &str,
) -> bool {
    let (text, module, language) =
        (suite.text(caller.file), module_name(path), caller.file.language);
    // A function of a Rust module is called like any other.
    let owner = function.owner().filter(|it| it.parent().is_some_and(|it| it.kind() != "mod_item"));
    if Language::of(path) != Some(language) {
        false
    } else if let Some(owner) = owner {
        has_identifier(text, owner.text().split('<').next().unwrap_or_default())
    } else {
        // A package passes on the functions of its modules, and Node finds a folder's entry.
        let package = folder(path).rsplit('/').find(|it| !it.is_empty()).unwrap_or_default();
        let is_passed_on = match language {
            Language::Python => text.contains(&format!("from {package} import")),
            Language::JavaScript if crate::syntax::path::file_name(path).starts_with("index.") => {
                text.split(['"', '\''])
                    .any(|it| matches!(it, ".." | "../") || it.contains("./index"))
            }
            _ => false,
        };
        let is_in_sight = has_identifier(text, module)
            || is_passed_on
            || language == Language::Rust
            || (language == Language::Go && folder(path) == folder(&caller.file.path));
        is_in_sight
            && (caller.calls.contains(&("", name)) || caller.calls.contains(&(module, name)))
    }
}
