//! Whether an assertion of a test's old form is still in its new form.

use super::assertions::Reached;
use super::heirs::overlap;
use super::sources::Written;

pub struct Forms<'c, 'a> {
    pub old: Written<'a>,
    pub new: Written<'a>,
    pub before: &'c [Reached<'a>],
    pub after: &'c [Reached<'a>],
    /// The old form ended in an exception, and not in a failed assertion.
    pub has_thrown: bool,
    /// The new form gets something that only the new code asks for.
    pub meets_a_request: bool,
}

impl<'c, 'a> Forms<'c, 'a> {
    /// The same assertion in the new form. Repeats count: of two alike, one may be gone.
    pub fn twin(&self, old: &Reached<'a>) -> Option<&'c Reached<'a>> {
        let repeats: Vec<_> = self.before.iter().filter(|it| are_alike(it, old)).collect();
        let is_same = |new: &&Reached<'_>| {
            are_alike(new, old)
                || (self.is_novel(new)
                    && old.assertion.callee == new.assertion.callee
                    && (self.renames_variables(old, new) || self.mends_the_call(old, new)))
        };
        let twins: Vec<_> = self.after.iter().filter(is_same).collect();
        let place = repeats.iter().position(|it| std::ptr::eq(*it, old))?;
        (twins.len() >= repeats.len()).then(|| twins[place])
    }

    /// What the new form has instead, to show beside it.
    pub fn stand_in(&self, old: &Reached<'_>) -> Option<&'c Reached<'a>> {
        let sorted = |it: &Reached<'_>| {
            let mut tokens = it.tokens.clone();
            tokens.sort_unstable();
            tokens
        };
        let (own, novel) = (sorted(old), self.after.iter().filter(|it| self.is_novel(it)));
        let scored = novel.rev().map(|it| (overlap(&own, &sorted(it)), it));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, it)| it)
    }

    /// Whether the test's one edit puts a condition before this assertion.
    pub fn only_guards(&self, old: &Reached<'_>, twin: &Reached<'_>) -> bool {
        let (removed, added) = edit(self.old.tokens(), self.new.tokens());
        let leaves_a_loop = added.iter().any(|it| matches!(&**it, "continue" | "break"));
        removed.is_empty()
            && (leaves_a_loop || twin.assertion.conditions.len() > old.assertion.conditions.len())
    }

    fn is_novel(&self, new: &Reached<'_>) -> bool {
        !self.before.iter().any(|old| are_alike(old, new))
    }

    fn renames_variables(&self, old: &Reached<'_>, new: &Reached<'_>) -> bool {
        let uses = |test: Written<'_>, name: &str| {
            test.tokens().iter().filter(|it| ***it == *name).count()
        };
        let is_renamed = |at: usize| {
            let (from, to) = (&old.tokens[at], &new.tokens[at]);
            let is_member = at > 0 && old.tokens[at - 1] == ".";
            let is_variable =
                !is_member && from.starts_with(|c: char| c.is_lowercase() || c == '_');
            is_variable
                && uses(self.new, from) + uses(self.old, to) == 0
                && uses(self.old, from) > 1
                && uses(self.new, to) > 1
        };
        old.tokens != new.tokens
            && old.tokens.len() == new.tokens.len()
            && (0..old.tokens.len()).all(|at| old.tokens[at] == new.tokens[at] || is_renamed(at))
    }

    /// The code refused the old call or missed something in it, and only that call differs.
    fn mends_the_call(&self, old: &Reached<'_>, new: &Reached<'_>) -> bool {
        let is_about_errors =
            ["raise", "throw", "reject"].iter().any(|it| old.text.to_lowercase().contains(it));
        // One more call could mend the answer.
        let calls = |it: &Reached<'_>| it.extent.matches('(').count();
        let is_asked = self.meets_a_request && calls(old) == calls(new);
        let (old, new) = (&old.tokens, &new.tokens);
        !is_about_errors
            && (((self.has_thrown || is_asked) && adds_input(old, new))
                || (self.has_thrown && self.drops_name(old, new)))
    }

    /// One name gives way to another, or a keyword argument goes. A word inside a string is no name.
    fn drops_name(&self, old: &[String], new: &[String]) -> bool {
        let name = match edit(old, new) {
            ([name], [_]) => name,
            ([name, sign, _], []) if sign == "=" => name,
            _ => return false,
        };
        name.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && self.old.tokens().iter().any(|it| **it == **name)
    }
}

fn are_alike(one: &Reached<'_>, other: &Reached<'_>) -> bool {
    one.tokens == other.tokens && one.strings == other.strings
}

fn adds_input(old: &[String], new: &[String]) -> bool {
    let mut wanted = old.iter().peekable();
    let mut added = new.iter().filter(|token| wanted.next_if_eq(token).is_none());
    let is_choice =
        |it: &String| matches!(it.as_str(), "or" | "if" | "not" | "|" | "?" | "!" | "<" | ">");
    !added.any(is_choice) && wanted.peek().is_none()
}

/// Each, less what the two start and end with alike.
fn edit<'t, T: PartialEq>(old: &'t [T], new: &'t [T]) -> (&'t [T], &'t [T]) {
    let start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let (old, new) = (&old[start..], &new[start..]);
    let end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
    (&old[..old.len() - end], &new[..new.len() - end])
}
