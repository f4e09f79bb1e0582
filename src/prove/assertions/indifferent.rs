//! Finds the tests that call the code, and pass whatever it gives back.
//!
//! The functions that tests call return nothing, and then a text. A test that takes both for
//! right has replaced the function, awaits no answer, or asserts too little. It may also be there
//! to show that something does not happen, so it is only `suspect`.

use std::collections::{BTreeMap, HashSet};

use super::finding::item;
use super::functions::{Answer, function_starts, is_dynamic, return_at_once};
use super::rounds::{Cases, Rounds, cases};
use super::suite::{has_identifier, is_test_support, module_name, split_call};
use crate::inventory::{Language, TestId};
use crate::report::{Item, Status, Untrusted};
use crate::syntax::name::has_word;

/// A name with one of these says that the claim is that nothing happens.
const NEGATIONS: &str = "not no never nothing without doesn doesnt don dont ignore ignores \
    ignored skip skips unchanged keeps preserves noop idempotent empty safe";

pub fn try_answers(
    rounds: &mut Rounds<'_, '_>,
    passing: &[TestId],
) -> Result<Vec<Item>, Untrusted> {
    let (suite, planter) = (rounds.suite, &*rounds.planter);
    let claims = |id: &&TestId| {
        let test = suite.get(**id).1;
        !test.body.assertions.is_empty() && !has_word(&test.name.text, NEGATIONS)
    };
    let mut callers = BTreeMap::<_, Vec<_>>::new();
    for id in passing.iter().filter(claims) {
        let called = suite.get(*id).1.body.calls.iter().map(|call| split_call(call).1);
        called
            .filter(|it| !suite.has_helper(it))
            .for_each(|it| callers.entry(it).or_default().push(*id));
    }
    let languages: HashSet<_> = passing.iter().map(|id| suite.get(*id).0.language).collect();
    let (mut subjects, mut left) = (Vec::new(), BTreeMap::new());
    let is_tested = |it: Language| is_dynamic(it) && languages.contains(&it);
    for (path, text) in
        planter.texts(|it| !is_test_support(it) && Language::of(it).is_some_and(is_tested))
    {
        let sites = function_starts(&path, &text, |name| {
            let name = split_call(name).1;
            let ids = callers.get(name).into_iter().flatten();
            let ids: Vec<_> = ids
                .filter(|id| has_identifier(suite.text(suite.get(**id).0), module_name(&path)))
                .collect();
            left.extend(ids.iter().map(|id| (**id, name.to_owned())));
            !ids.is_empty()
        });
        if let Some(language) = Language::of(&path).filter(|_| !sites.is_empty()) {
            subjects.push((path, text, language, sites));
        }
    }
    for answer in [Answer::Text, Answer::Nothing] {
        if left.is_empty() {
            break;
        }
        let texts = subjects.iter().map(|(path, text, language, sites)| {
            (path.clone(), return_at_once(text, *language, sites, answer))
        });
        let run = rounds.run("making the code under test give wrong answers", texts.collect())?;
        let now = cases(suite, &run, &[]);
        left.retain(|id, _| now.get(id).is_some_and(Cases::all_passed));
    }
    let found = left.into_iter().map(|(id, name)| {
        let detail = format!("it passes when `{name}` does nothing, whatever that gives back");
        item(suite, id, Status::Suspect).detail(detail)
    });
    Ok(found.collect())
}
