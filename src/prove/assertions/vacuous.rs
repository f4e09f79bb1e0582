//! Finds, in the source alone, passing tests whose outcome does not depend on the project.
//!
//! Such a test does fail with a planted assertion. It may be meant, as a test of the set-up is, so
//! it is only `suspect`.

use std::collections::HashSet;

use super::claim::{Claim, claims};
use super::finding::{item, quoted};
use super::suite::{Suite, split_call};
use crate::inventory::{Language, Test, TestFile, TestId};

use crate::report::{Item, Status};
use crate::syntax::Span;
use crate::syntax::name::{has_word, is_in};
use crate::syntax::source::{Syntax, Tree};

/// Names that lead to nothing of the project. Any other name may.
const BUILT_IN: &str = "len str int float bool list dict set tuple sorted sum min max abs round \
    range any all isinstance enumerate zip print Mock MagicMock AsyncMock \
    expect assert console Math JSON Object Array String Number Boolean Set Map Promise undefined \
    assert_eq assert_ne vec format println matches Some None Ok Err Vec Option \
    require strings fmt append string assert_equal refute eq be \
    assertEquals assertTrue assertFalse assertNotNull assertThat List";

/// Calls that assert or make a mock, on a name that could also lead further.
const HARMLESS_MEMBERS: &str =
    "self.assert jest.fn vi.fn mock.Mock mock.MagicMock pytest.approx t.";

/// A name with one of these says that to get through is the claim.
const SMOKE: &str = "smoke not no without doesnt crash panic compiles builds imports import runs";

const MAY_ASSERT: &str = "assert check verify expect should must validate match raise throw unwrap";

pub fn find(suite: &Suite<'_>, passing: &[TestId]) -> Vec<Item> {
    let mut items = Vec::new();
    for (file, ids) in suite.by_file(passing) {
        let Some(tree) = suite.tree(file) else { continue };
        let source = Source { file, tree };
        for id in ids.iter().filter(|id| suite.takes_plant(**id)) {
            let test = suite.get(*id).1;
            let why = (source.constant_assertion(test))
                .or_else(|| source.dropped_claim(test))
                .or_else(|| source.is_closed_test(test).then(|| CLOSED.to_owned()))
                .or_else(|| source.lacks_its_claim(suite, *id).then(|| UNASSERTED.to_owned()));
            items.extend(why.map(|why| item(suite, *id, Status::Suspect).detail(why)));
        }
    }
    items
}

const CLOSED: &str =
    "it uses only values, mocks and functions of its own file, and none of the project";
const UNASSERTED: &str = "it asserts nothing, and passes whatever the code gives back";

struct Source<'s> {
    file: &'s TestFile,
    tree: &'s Tree<'s>,
}

impl<'s> Source<'s> {
    fn constant_assertion(&self, test: &Test) -> Option<String> {
        let is_about_equality = has_word(&test.name.text, "eq equal equals equality same itself");
        let holds =
            |it: &Claim<'_>| it.always_holds() || (!is_about_equality && it.compares_with_itself());
        let constant = test.body.assertions.iter().find(|it| claims(self.tree, it, holds))?;
        Some(format!(
            "`{}` holds whatever the code does",
            quoted(self.tree.at(&constant.span)?.text())
        ))
    }

    /// A comparison that is a statement or the test's value, or a mock's assertion that is none.
    fn dropped_claim(&self, test: &Test) -> Option<String> {
        let language = self.file.language;
        let is_dropped = |statement: &Syntax<'_>| {
            let Some(value) = statement.children().next().map(Syntax::unwrapped) else {
                return false;
            };
            let mut around =
                statement.ancestors().take_while(|it| it.span().start >= test.body.span.start);
            // There, it may be meant to throw, or be a callback's answer.
            let is_plain = !around.any(|it| {
                it.is_function() || matches!(it.kind(), "with_statement" | "try_statement")
            });
            let compares = value.binary().is_some_and(|it| is_in("== === != !== in is", it.1));
            let is_mock_typo = language == Language::Python
                && (value.member().is_some_and(|it| it.1.starts_with("assert_"))
                    || value.call().is_some_and(|it| it.name.starts_with("called_")));
            is_plain
                && match statement.kind() {
                    "expression_statement" => compares || is_mock_typo,
                    "return_statement" => compares || is_in("True False", value.text()),
                    _ => false,
                }
        };
        let dropped = self.tree.within(&test.body.span).find(is_dropped);
        let dropped =
            dropped.filter(|_| matches!(language, Language::Python | Language::JavaScript));
        Some(format!("nothing looks at the outcome of `{}`", quoted(dropped?.text())))
    }

    fn is_closed_test(&self, test: &Test) -> bool {
        !test.body.assertions.is_empty() && self.is_closed(&test.body.span, &mut HashSet::new())
    }

    /// Whether each name there is its own, built in, or that of a closed function of this file.
    fn is_closed(&self, span: &Span, seen: &mut HashSet<&'s str>) -> bool {
        let nodes = || self.tree.within(span);
        let is_name = |it: &Syntax<'_>| {
            it.kind().ends_with("identifier") && it.children().next().is_none()
                || is_in("constant this self super instance_variable global_variable", it.kind())
        };
        let names = || nodes().filter(is_name);
        let own: HashSet<_> = names().filter(|it| is_declared(*it)).map(|it| it.text()).collect();
        let reaches_out = |it: Syntax<'_>| it.kind().contains("import") || it.kind() == "subshell";
        !nodes().any(reaches_out)
            && names().all(|node| {
                let (name, (before, rest)) =
                    (node.text(), self.tree.text.split_at(node.span().start));
                let is_member = (before.ends_with("::") || before.trim_end().ends_with('.'))
                    && !before.ends_with("..");
                let is_label = node.role() == "key"
                    || node.parent().is_some_and(|it| it.kind() == "keyword_argument")
                        && node.role() == "name";
                is_member
                    || is_label
                    || own.contains(name)
                    || (is_in(BUILT_IN, name) && !rest.starts_with("require("))
                    || HARMLESS_MEMBERS.split(' ').any(|it| rest.starts_with(it))
                    || !seen.insert(name)
                    || self.is_closed_helper(name, seen)
            })
    }

    fn is_closed_helper(&self, name: &str, seen: &mut HashSet<&'s str>) -> bool {
        let mut helpers = self.file.helpers.iter().filter(|it| it.name == name);
        let helper = helpers.next().filter(|it| !it.is_hook && helpers.next().is_none());
        helper.is_some_and(|it| self.is_closed(&it.span, seen))
    }

    /// A test that only calls the code may be there to show that it does not throw. One that is
    /// empty, or that prints what it gets or keeps it unused, is not.
    fn lacks_its_claim(&self, suite: &Suite<'_>, id: TestId) -> bool {
        let body = &suite.get(id).1.body;
        let prints = |call: &str| is_in("print pprint log println Println Printf puts", call);
        let is_empty = body.tokens.iter().all(|it| is_in("pass ... { } ; return", it));
        let is_unused = |name: &str| {
            !name.starts_with('_') && body.tokens.iter().filter(|it| ***it == *name).count() == 1
        };
        let mut assigned = self.tree.within(&body.span).filter_map(|it| it.assignment());
        let drops_a_value =
            assigned.any(|(to, _)| to.kind() == "identifier" && is_unused(to.text()));
        body.assertions.is_empty()
            && !has_word(&suite.get(id).1.name.text, SMOKE)
            && (is_empty || drops_a_value || body.calls.iter().any(|it| prints(split_call(it).1)))
            && !body.tokens.iter().any(|it| has_word(it, MAY_ASSERT))
            && suite.possible_helpers(id).iter().all(|(_, it)| it.body.assertions.is_empty())
            && self.file.language != Language::Go
    }
}

/// Whether the name is given a value here: as a variable, a parameter or a function.
fn is_declared(name: Syntax<'_>) -> bool {
    let is_part = |it: &Syntax<'_>| it.kind().contains("pattern") || it.kind() == "expression_list";
    let whole = name.ancestors().take_while(is_part).last().unwrap_or(name);
    let Some(parent) = whole.parent() else { return false };
    match whole.role() {
        "left" => {
            parent.kind().starts_with("for")
                || is_in("short_var_declaration range_clause", parent.kind())
                || (parent.kind() == "assignment" && name.kind() == "identifier")
        }
        "name" => parent.kind() == "variable_declarator" || parent.is_function(),
        "pattern" | "parameter" => true,
        _ => parent.kind().ends_with("parameters"),
    }
}
