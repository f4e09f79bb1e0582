use super::{Example, Finding, Rule};
use crate::gate::lint::flow::{Cause, Loss};
use crate::gate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "lost-counter",
    is_default: true,
    summary: "a failure count that is set in a piped loop and read after it",
    explanation: "Each stage of a pipeline runs in a subshell. What `... | while` assigns is \
        gone when the loop ends, so the count outside keeps its first value.",
    leaves_alone: "a loop that reads from a redirection, `shopt -s lastpipe`, and a count that \
        is used inside the same subshell",
    help: "redirect into the loop: `done < <(command)`",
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
    let message = format!(
        "`{}` is set in a piped loop, which is a subshell, and is read after it",
        loss.what
    );
    Finding::new(message, loss.span.clone(), "this sets a copy")
        .cause(loss.by.clone(), "this sees the old value")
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
                "ls | { while read f; do bad=1; done; exit $bad; }",
                "ls | while read f; do n=1; done\necho $n",
                "ls | while read f; do new=1; done\nif [ $new = 0 ]; then ./tell; fi\n[ $new = 0 ] || $SAY",
                "ls | while read f; do n=1; done\nn=$(wc -l < x)\nexit $n",
            ],
        );
    }
}
