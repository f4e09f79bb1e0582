//! What one assertion says, as far as its own syntax tells.

use crate::inventory::Assertion;
use crate::syntax::name::is_in;
use crate::syntax::source::{Language, Syntax, Tree};

const EQUALS: &str = "assertEqual assertEquals assert_eq equal Equal strictEqual deepEqual \
    deepStrictEqual toBe toEqual toStrictEqual";

/// `expect(a).not.toBe(b)` has the names `expect`, `not` and `toBe`, and the operands `a` and `b`.
#[derive(Default)]
pub struct Claim<'t> {
    names: Vec<&'t str>,
    operands: Vec<Syntax<'t>>,
}

/// Whether the claim of an assertion in this tree passes the test.
pub fn claims(tree: &Tree<'_>, assertion: &Assertion, test: impl Fn(&Claim<'_>) -> bool) -> bool {
    let Some(node) = tree.at(&assertion.span) else { return false };
    // What a macro is given is only tokens, until it is read as the arguments of a function.
    let Some(tokens) = node.child("token_tree") else { return test(&Claim::of(node)) };
    let text = format!("fn f() {{ {}{}; }}", assertion.callee, tokens.text());
    let Ok(tree) = Tree::parse("", &text, Language::Rust) else { return false };
    tree.root().descendants().find(|it| it.call().is_some()).is_some_and(|it| test(&Claim::of(it)))
}

impl<'t> Claim<'t> {
    fn of(node: Syntax<'t>) -> Self {
        if node.kind() == "assert_statement" {
            let asserted = node.children().take(1).map(Syntax::unwrapped);
            return Self { names: vec!["assert"], operands: asserted.collect() };
        }
        let mut claim = Self::default();
        for link in Vec::from_iter(node.chain()).into_iter().rev() {
            let (call, subject) = (link.call(), link.chain().nth(1));
            claim.names.push(call.map_or(link.last_name(), |it| it.name));
            let arguments = call.into_iter().flat_map(|it| it.arguments()).map(Syntax::unwrapped);
            match (node.language(), claim.name()) {
                // testify takes the test first, and rspec's matcher is a call of its own.
                (Language::Go, _) => claim.operands.extend(arguments.skip(1)),
                (Language::Ruby, "to" | "not_to" | "to_not") => {
                    // `is_expected` and `expect { ... }` have no argument.
                    claim.operands.extend(subject.filter(|_| claim.operands.is_empty()));
                    for matcher in arguments.take(1).map(Self::of) {
                        claim.names.extend(matcher.names);
                        claim.operands.extend(matcher.operands);
                    }
                }
                (_, name) if ["should", "must_", "wont_"].iter().any(|it| name.starts_with(it)) => {
                    claim.operands = subject.into_iter().chain(arguments).collect();
                }
                _ => claim.operands.extend(arguments),
            }
        }
        claim
    }

    fn name(&self) -> &'t str {
        self.names.last().unwrap_or(&"")
    }

    pub fn always_holds(&self) -> bool {
        match (self.name(), &self.operands[..]) {
            ("toBeGreaterThanOrEqual" | "assertGreaterEqual", [left, right]) => {
                is_length(*left) && right.text() == "0"
            }
            // The second argument is only a message.
            ("assertTrue", [value, message])
                if is_in("identifier attribute call", value.kind()) =>
            {
                is_in("integer unary_operator list true false", message.kind())
            }
            ("assert", [value]) if value.language() == Language::Python => {
                // A mock has every attribute, and a generator or a text is true.
                let attribute = value.inner("function").member().map_or("", |it| it.1);
                let is_text = |it: Syntax<'_>| it.string().is_some_and(|it| !it.is_empty());
                is_in("called_once called_with called_once_with not_called", attribute)
                    || value.kind() == "generator_expression"
                    || value.binary().is_some_and(|it| it.1 == "or" && is_text(it.2))
                    || is_true(*value)
            }
            _ => self.operands.iter().copied().any(is_true),
        }
    }

    pub fn compares_with_itself(&self) -> bool {
        let (left, right) = match (self.name(), &self.operands[..]) {
            ("assert", [value, ..]) if let Some((left, "==", right)) = value.binary() => {
                // Python may have more operands between the two.
                if value.children().count() > 3 {
                    return false;
                }
                (left, right)
            }
            (name, [left, right, ..]) if is_in(EQUALS, name) && !self.names.contains(&"not") => {
                (*left, *right)
            }
            _ => return false,
        };
        // A call or an operator may give something else each time.
        let is_plain = |c: char| c.is_alphanumeric() || "_.[]\"'".contains(c);
        left.text() == right.text() && left.text().chars().all(is_plain)
    }

    /// As in `assert.ok(false)` and `expect(true).toBe(false)`.
    pub fn is_of_constants(&self) -> bool {
        let is_constant = |it: &Syntax<'_>| {
            is_in("true false null nil none undefined", &it.text().to_lowercase())
                || it.text().parse::<u64>().is_ok()
                || ((it.string().is_some() || it.kind().ends_with("_literal"))
                    && it.text().starts_with(['"', '\'']))
        };
        !self.operands.is_empty() && self.operands.iter().all(is_constant)
    }

    /// Whether it says that an error which was caught is none.
    pub fn denies_an_error(&self) -> bool {
        let is_error = |name: &str| is_in("e ex exc err error exception", name);
        let ends_in_error = |it: Syntax<'_>| it.text().rsplit('.').next().is_some_and(is_error);
        let names = self.names.join(".").to_lowercase();
        let denials =
            ["none", "null", "nil", "undefined", "falsy", "not.exist", "iferror", "noerror"];
        let denies = denials.iter().any(|it| names.contains(it));
        let Some(value) = self.operands.first().copied() else { return false };
        match (&self.names[..], value.binary()) {
            (["assert"], Some((left, "is" | "is not", right))) => {
                ends_in_error(left) && right.kind() == "none"
            }
            (["assert"], _) => {
                ["not ", "!"].iter().any(|it| value.text().strip_prefix(it).is_some_and(is_error))
            }
            (["expect" | "assertThat", ..], _) => denies && ends_in_error(value),
            _ => denies && is_error(value.text()),
        }
    }
}

fn is_true(value: Syntax<'_>) -> bool {
    match value.binary() {
        Some((_, "or" | "||", right)) => {
            right.text().eq_ignore_ascii_case("true") || is_true(right)
        }
        Some((left, ">=", right)) => is_length(left) && right.text() == "0",
        _ => false,
    }
}

fn is_length(value: Syntax<'_>) -> bool {
    value.call().is_some_and(|it| is_in("len length size", it.name))
        || value.member().is_some_and(|it| it.1 == "length")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each source is one assertion, in the language of the file's name.
    fn assert_all(wanted: bool, test: fn(&Claim<'_>) -> bool, cases: &[(&str, &str)]) {
        for (path, source) in cases {
            let (before, after) = match *path {
                "a.rs" => ("fn a() { ", "; }"),
                "a.go" => ("package a\nfunc a() { ", " }"),
                "a.java" => ("class A { void a() { ", "; } }"),
                _ => ("", "\n"),
            };
            let text = [before, source, after].concat();
            let assertion = Assertion {
                span: before.len()..before.len() + source.len(),
                callee: source.split('!').next().unwrap().to_owned(),
                ..Assertion::default()
            };
            let tree = Tree::of_file(path, &text).unwrap();
            assert_eq!(claims(&tree, &assertion, test), wanted, "{source}");
        }
    }

    #[test]
    fn what_holds_whatever_the_code_does_is_told_from_a_claim() {
        let holds: fn(&Claim<'_>) -> bool = |it| it.always_holds() || it.compares_with_itself();
        assert_all(
            true,
            holds,
            &[
                ("a.py", "assert total() == 3 or True"),
                ("a.py", "assert kind() == 'a' or 'b'"),
                ("a.py", "assert len(find('a')) >= 0, 'why'"),
                ("a.py", "assert (it > 0 for it in prices())"),
                ("a.py", "assert till.called_once_with(2)"),
                ("a.py", "self.assertTrue(total(), 3)"),
                ("a.py", "assert got.total == got.total"),
                ("a.js", "expect(found.length).toBeGreaterThanOrEqual(0)"),
                ("a.js", "expect(got).to.equal(got)"),
                ("a.rs", "assert!(found.len() >= 0)"),
                ("a.rs", "assert_eq!(got, got, \"why\")"),
                ("a.go", "assert.Equal(t, got, got)"),
                ("a.java", "assertTrue(\"why\", found.size() >= 0)"),
            ],
        );
        assert_all(
            false,
            holds,
            &[
                ("a.py", "assert show() == 'a or True'"),
                ("a.py", "assert parse('x or True, y')"),
                ("a.py", "assert total() == 3 and len(found) >= 0"),
                ("a.py", "assert got == other == got"),
                ("a.py", "self.assertTrue(total(), 'why')"),
                ("a.js", "expect(next()).toBe(next())"),
                ("a.js", "expect(till.lines).not.toBe(till.lines)"),
                ("a.rs", "assert!(found.len() >= 1)"),
            ],
        );
    }

    #[test]
    fn a_failure_in_disguise_is_told_from_an_assertion() {
        let is_alarm: fn(&Claim<'_>) -> bool = |it| it.is_of_constants() || it.denies_an_error();
        assert_all(
            true,
            is_alarm,
            &[
                ("a.js", "assert.ok(false, 'it rang')"),
                ("a.js", "expect(true).toBe(false)"),
                ("a.py", "self.assertTrue(False)"),
                ("a.rb", "expect(true).to eq false"),
                ("a.js", "expect(err).toBeUndefined()"),
                ("a.js", "assert.ifError(err)"),
                ("a.py", "assert error is None"),
                ("a.js", "err.should.be.null"),
                ("a.java", "assertEquals('a', 'b')"),
                ("a.go", "require.NoError(t, err)"),
            ],
        );
        assert_all(
            false,
            is_alarm,
            &[
                ("a.java", "assertEquals(1, count)"),
                ("a.rb", "till.total(2).must_equal 4"),
                ("a.rb", "is_expected.to eq 4"),
                ("a.js", "expect(total()).toBe(false)"),
                ("a.py", "assert \"overdraft\" in str(error)"),
                ("a.js", "expect(error.message).toBe(\"no such floor\")"),
            ],
        );
    }
}
