use super::{Example, Finding, Rule};
use crate::lint::flow::{Cause, Loss};
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "lost-job",
    is_default: true,
    summary: "a check in the background whose status is never collected",
    explanation: "A command that ends in `&` has status 0. A `wait` with no argument has status \
        0 too, and one with several has that of the last. A background step that is cancelled, a GitLab \
        `trigger` with no `strategy`, and `docker compose up` collect no status either.",
    leaves_alone: "servers and watchers, and jobs that are each waited for by their id",
    help: "save `$!` after each job, and run `wait \"$id\"` for each",
    example: Example {
        file: "ci/test.sh",
        faulty: "\
set -e
npm run lint &
npm test
wait",
        fixed: r#"set -e
npm run lint &
lint=$!
npm test
wait "$lint""#,
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    facts.losses.iter().filter_map(finding).collect()
}

fn finding(loss: &Loss) -> Option<Finding> {
    Some(match loss.cause {
        Cause::Background => Finding::lost(
            loss,
            "it runs in the background, and nothing collects its status",
            "its status is dropped",
        ),
        Cause::Cancelled => Finding::lost(
            loss,
            "its step is cancelled, and nothing has waited for it",
            "this stops it",
        )
        .help("put a `wait` step in place of the `cancel`"),
        Cause::ChildPipeline => Finding::lost(
            loss,
            "it runs in a child pipeline that nothing waits for",
            "this passes at once",
        )
        .help("add `strategy: depend`, or `strategy: mirror`"),
        Cause::ComposeUp => Finding::lost(
            loss,
            "`compose up` exits 0 whatever its containers exit with",
            "this passes",
        )
        .help("add `--exit-code-from SERVICE`, or use `compose run`"),
        _ => return None,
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
                "pytest &\necho started",
                "(cd a && pytest) &\nwait",
                "pytest &\nsleep 5\nwait",
                "./test_disk &\nwait",
                "./test-api.sh &\nls",
                "pytest &\necho $! >> ids\nwait",
                "mypy . & a=$!\npytest & b=$!\nwait $a $b",
                "mypy . & a=$!\npytest & b=$!\nwait $b",
                "mypy . &\npytest &\nwait $!",
            ],
            &[
                "pytest 2>&1",
                "pytest &> log",
                "npm run test:server &\npytest",
                "jest --watch &",
                "nohup npm run test:api &",
                "npm run test:api &\necho $! > api.pid",
                "./test_disk &\nls",
                "npm run test:ui &",
                "./test_memory.py &\nsleep 5\npsql -f load.sql",
                "pytest &\nwait $!",
                "pytest &\nwait -n",
                "pytest &\nmake docs\nwait $!",
                "mypy . & a=$!\npytest & b=$!\nwait $a\nwait $b",
                "mypy . &\npytest &\nfor id in $(jobs -p); do wait $id; done",
                "./e2e.sh & id=$!\nkill $id",
                "(pytest || touch bad) &\nwait\ntest ! -e bad",
            ],
        );
    }

    #[test]
    fn one_wait_for_many_ids() {
        twins(
            &RULE,
            errexit,
            &["for d in a b; do tox & ids+=($!); done\nwait \"${ids[@]}\""],
            &[
                "for d in a b; do tox & ids+=($!); done\nfor id in \"${ids[@]}\"; do wait \"$id\"; done",
            ],
        );
    }
}
