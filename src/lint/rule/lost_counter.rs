use super::{Example, Finding, Lapse, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "lost-counter",
    is_default: true,
    summary: "a failure count that is set in a piped loop or another subshell, and read after it",
    explanation: "Each stage of a pipeline runs in a subshell. What `... | while` assigns is \
        gone when the loop ends, so the count outside keeps its first value. The same holds for a loop before `| tee`, for `( ... )` and for a job in the background.",
    leaves_alone: "a loop that reads from a redirection, `shopt -s lastpipe`, and a count that \
        is used inside the same subshell",
    help: "redirect into the loop, as in `done < <(command)`, or let the subshell fail and test its status",
    example: Example {
        file: "ci/test.sh",
        faulty: r#"broken=0
git ls-files '*.sh' | while read -r file; do
  shellcheck "$file" || broken=1
done
exit "$broken""#,
        fixed: r#"broken=0
while read -r file; do
  shellcheck "$file" || broken=1
done < <(git ls-files '*.sh')
exit "$broken""#,
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter(|loss| loss.cause == Cause::SubshellVariable).map(finding).collect()
}

fn finding(loss: &Loss) -> Finding {
    let message = format!("`{}` is set in a subshell, and is read after that has ended", loss.what);
    let finding = Finding::new(message, loss.span.clone(), "this sets a copy")
        .cause(loss.by.clone(), "this sees the old value");
    if loss.is_of_check { finding } else { finding.of_check(&loss.span, Lapse::OfOtherWork) }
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
            &["ls | while read f; do grep -q x \"$f\" || ((bad++)); done\n[ \"$bad\" -eq 0 ]"],
            &[
                "shopt -s lastpipe\nls | while read f; do bad=1; done\nexit $bad",
                "ls | while read f; do found=y; break; done\n[ $found = y ]",
                "ls | { while read f; do bad=1; done; exit $bad; }",
                "ls | while read f; do n=1; done\necho $n",
                "ls | while read f; do new=1; done\nif [ $new = 0 ]; then ./tell; fi\n[ $new = 0 ] || $SAY",
                "ls | while read f; do n=1; done\nn=$(wc -l < x)\nexit $n",
            ],
        );
    }

    #[test]
    fn in_another_subshell() {
        twins(
            &RULE,
            |code| errexit(&format!("bad=0\n{code}\nexit $bad")),
            &[
                "for d in a b; do pytest $d || bad=1; done | tee log",
                "(cd web && npm test || bad=1)",
                "{ pytest || bad=1; } &\nwait",
            ],
            &["(cd web && npm test) || bad=1", "(pytest || bad=1; exit $bad)"],
        );
    }
}
