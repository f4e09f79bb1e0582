use super::{Example, Finding, Lapse, Premise, Rule};
use crate::lint::flow::Call;
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "find-exec",
    is_default: true,
    summary: "`find -exec check {} \\;`, which ignores the status of the check",
    explanation: "With `;`, the command is only a test on each file, and `find` exits 0 whatever \
        it says. With `+`, a failure makes `find` fail.",
    leaves_alone: "`{} +`, `xargs`, commands that are no checks, and output that is judged",
    help: "end it with `{} +`, or pipe `find -print0` into `xargs -0 -n 1`",
    example: Example {
        file: "ci/test.sh",
        faulty: "find charts -name '*.yaml' -exec yamllint {} \\;",
        fixed: "find charts -name '*.yaml' -exec yamllint {} +",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.routines.iter().flatten().filter_map(finding).collect()
}

fn finding(call: &Call) -> Option<Finding> {
    let start = call.words.iter().position(|word| word == "-exec" || word == "-execdir")?;
    let end = start + call.words[start..].iter().position(|word| word == ";" || word == "+")?;
    let is_used_as_test = matches!(&*call.words[start.checked_sub(1)?], "!" | "-not")
        || call.words[end..].iter().any(|word| matches!(&**word, "-o" | "-or" | "-quit"));
    if call.words[end] == "+" || call.is_output_judged || is_used_as_test {
        return None;
    }
    let inner = call.run_by_find()?;
    let words = inner.word_list();
    let is_syntax_check = matches!(
        words[..],
        ["sh" | "bash", "-n", ..] | ["php", "-l", ..] | ["node", "--check", ..]
    );
    let name = inner.check.as_ref().map(|check| check.name.clone());
    let name = name.or_else(|| is_syntax_check.then(|| words[..2].join(" ")))?;
    let message =
        format!("a failure of `{name}` is lost: with `;`, find ignores the status of what it runs");
    let finding = Finding::new(message, call.span.clone(), "this exits 0");
    Some(match is_syntax_check {
        // Whatever else reads the file fails on a syntax error too.
        true => finding.given(Premise::Unmet),
        false => finding.of_check(&call.span, Lapse::Accidental),
    })
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_script() {
        twins(
            &RULE,
            errexit,
            &[
                "find . -exec shellcheck {} ';'",
                "find . -execdir sh -c 'bats $1' _ {} \\;",
                "find . -exec php -l {} \\;",
            ],
            &[
                "find . -exec shellcheck {} +",
                "find . -exec chmod +x {} \\;",
                "out=$(find . -exec shellcheck {} \\;)\ntest -z \"$out\"",
            ],
        );
    }
}
