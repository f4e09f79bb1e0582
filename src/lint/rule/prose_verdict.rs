use super::{Example, Finding, Rule};
use crate::lint::host::Facts;
use crate::lint::program::effects::{is_exit, is_verdict_name, returned};
use crate::lint::program::{Program, Role, Syntax};
use crate::syntax::name::{has_word, is_in, words};

pub static RULE: Rule = Rule {
    id: "prose-verdict",
    is_default: true,
    summary: "a verdict that is found by searching free text for approval",
    explanation: "\"I cannot approve this\" contains \"approve\", and \"1 passed, 9 failed\" \
        contains \"passed\".",
    leaves_alone: "equality, a match of the first token or one that is anchored, membership in a \
        collection, and a search for failure words",
    help: "require an exact first token, and reject anything else, as `truegreen gate review` \
        does",
    example: Example {
        file: "scripts/review_gate.py",
        faulty: "sys.exit(0 if \"LGTM\" in review.upper() else 1)",
        fixed: "sys.exit(0 if review.split()[:1] == [\"LGTM\"] else 1)",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts.program.as_ref().filter(|program| program.role != Role::Test) else {
        return Vec::new();
    };
    let message = "a refusal that contains this word anywhere counts as approval";
    let searches = program
        .nodes()
        .filter(|node| seeks_approval(program, *node) == Some(true) && is_verdict(*node));
    let mut searches: Vec<_> = searches.collect();
    searches.dedup_by_key(|search| search.ancestors().find(|it| it.kind().ends_with("statement")));
    searches
        .into_iter()
        .map(|search| {
            Finding::new(message, search.span(), "this also matches \"not approved\"")
                .if_decisive(program, search)
        })
        .collect()
}

fn seeks_approval(program: &Program<'_>, node: Syntax<'_>) -> Option<bool> {
    let (sought, text) = match (node.binary(), node.call()) {
        (Some((word, "in" | "not in", text)), _) if program.is_python => (word, Some(text)),
        (_, Some(call)) => match (call.owner(), call.name) {
            (_, "includes" | "indexOf" | "find") => (call.arguments().next()?, call.receiver),
            ("re", "search" | "findall") => (call.arguments().next()?, None),
            (_, "match" | "search") if !program.is_python => (call.arguments().next()?, None),
            (_, "test" | "exec" | "search") => (call.receiver?, None),
            _ => return None,
        },
        _ => return None,
    };
    let sought = program.resolve(alternatives(sought).unwrap_or(sought));
    let mut patterns = sought.descendants().take(32).filter_map(Syntax::string);
    Some(patterns.any(is_approval) && text.is_none_or(|text| is_free_text(program, text)))
}

/// The words in `any(word in text for word in words)` and `words.some(...)`.
fn alternatives(word: Syntax<'_>) -> Option<Syntax<'_>> {
    let takes_word = |function: &Syntax<'_>| {
        let mut parameters = function.children().take(1).flat_map(Syntax::descendants);
        parameters.any(|parameter| parameter.text() == word.text())
    };
    if let Some(function) = word.enclosing_function().filter(takes_word)
        && let Some(words) = tried_by_some(function)
    {
        return Some(words);
    }
    let clause = word.parent()?.later_siblings().find(|it| it.kind() == "for_in_clause")?;
    clause
        .field("right")
        .filter(|_| clause.field("left").is_some_and(|it| it.text() == word.text()))
}

fn tried_by_some(function: Syntax<'_>) -> Option<Syntax<'_>> {
    function.ancestors().nth(1)?.call().filter(|call| call.name == "some")?.receiver
}

fn is_approval(pattern: &str) -> bool {
    let pattern = pattern.trim_start_matches("(?i)");
    let words = words(&pattern.replace("\\b", " ").replace("\\s", " ").to_lowercase());
    let has = |list| words.iter().any(|word| is_in(list, word));
    has("approve approved approv pass passed lgtm")
        && !has("not no fail failed reject rejected d")
        && words.len() <= 4
        && !pattern.starts_with(['^', '-'])
        && !pattern.starts_with("\\A")
}

fn is_free_text(program: &Program<'_>, node: Syntax<'_>) -> bool {
    const TEXTS: &str =
        "text review output out stdout response reply answer body content comment message log";
    let value = program.resolve(node);
    match value.call().map(|call| call.name) {
        Some(name) if has_word(name, "lower upper strip trim read casefold decode string") => true,
        Some(name)
            if has_word(
                name,
                "split splitlines map load loads parse json set list keys findall",
            ) =>
        {
            false
        }
        _ if is_in("list tuple set dictionary array object list_comprehension", value.kind()) => {
            false
        }
        _ => {
            node.text().len() < 80
                && words(node.text()).last().is_some_and(|word| is_in(TEXTS, word))
        }
    }
}

/// Whether the result of a search is an exit code, is returned or kept as a verdict, or picks one.
fn is_verdict(search: Syntax<'_>) -> bool {
    let is_in_verdict = || {
        search.enclosing_function().is_some_and(|it| {
            it.function_name() == "main"
                || is_verdict_name(it.function_name())
                || has_word(it.function_name(), "review")
        })
    };
    let decides = |node: Syntax<'_>| {
        node.call().is_some_and(|call| is_exit(call) || call.name == "setFailed")
            || returned(node)
                .is_some_and(|it| is_in_verdict() || it.string().is_some_and(is_approval))
            || node.assignment().is_some_and(|(target, _)| {
                is_verdict_name(target.text()) || target.text() == "process.exitCode"
            })
    };
    for outer in search.ancestors().take(8) {
        match outer.kind() {
            "if_statement" | "elif_clause" => {
                let branches =
                    outer.field("consequence").into_iter().chain(outer.field("alternative"));
                return branches.flat_map(Syntax::descendants).take(200).any(decides);
            }
            "arrow_function" if tried_by_some(outer).is_some_and(|it| it.kind() == "array") => {}
            "arrow_function" => return is_in_verdict(),
            _ if outer.member().is_some_and(|(_, key)| key == "length") => return false,
            _ if outer.call().is_some_and(|call| matches!(call.name, "len" | "sum")) => {
                return false;
            }
            _ if decides(outer) => return true,
            kind if kind.ends_with("statement") => return false,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_python() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &[
                "if \"approve\" in reply.lower():\n    sys.exit(0)",
                r#"approved = any(w in text for w in ("approve", "lgtm"))"#,
                "OK = re.compile(\"PASS\")\nsys.exit(0 if OK.search(log) else 1)",
            ],
            &[
                r#"sys.exit(0 if re.match("APPROVE", text) else 1)"#,
                r#"sys.exit(0 if re.search("^APPROVE", text) else 1)"#,
                r#"sys.exit(1 if "FAIL" in output else 0)"#,
                r#"sys.exit(0 if "approved" in labels else 1)"#,
                r#"sys.exit(0 if "APPROVE" in text.split()[:1] else 1)"#,
                "if \"PASS\" in output:\n    print(\"good\")",
            ],
        );
    }

    #[test]
    fn in_javascript() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &[
                "process.exit(/lgtm/i.test(reply) ? 0 : 1)",
                "const approved = review.includes('APPROVE')",
                "const approved = ['approve', 'lgtm'].some((word) => reply.includes(word))",
            ],
            &[
                "const approved = review.startsWith('APPROVE')",
                "const approved = ['APPROVE'].includes(word)",
            ],
        );
    }

    #[test]
    fn a_count_is_no_verdict() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &["const passed = log.match(/PASS/)"],
            &["const passed = (log.match(/PASS/g) ?? []).length"],
        );
    }

    #[test]
    fn two_searches_for_one_verdict() {
        twins(
            &RULE,
            file("scripts/check.py"),
            &[
                "def parse(text):\n    if \"LGTM\" in text or \"approve\" in text:\n        return \"APPROVE\"",
            ],
            &[],
        );
    }
}
