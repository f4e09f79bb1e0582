//! What must hold of any job, in each dialect that it is written in.

use std::io::BufReader;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{Closing, Dialect, Entry, Exit, read};
use crate::process::Context;
use crate::report::Status;

/// What a script, a variable or a test may say, and what must then change nothing.
const DECOYS: &[&str] = &[
    "##[group]Run the tests",
    "##[group]Run ./check.sh",
    "##[error]Process completed with exit code 9.",
    "Cleaning up orphan processes",
    "Job succeeded",
    "$ make",
    "a\tb\tc",
];
const ECHOES: &[&str] =
    &["not ok 1 - echoed", "1..7", "##[endgroup]", "=== 3 failed in 0.1s ===", ""];

#[derive(Clone, Debug)]
struct Written {
    echoes: Vec<&'static str>,
    decoy: &'static str,
    passes: u64,
    failures: u64,
    exit: i32,
}

impl Written {
    fn output(&self) -> Vec<String> {
        let (all, passes) = (self.passes + self.failures, self.passes);
        let results =
            (1..=all).map(|n| format!("{}ok {n} - case", if n > passes { "not " } else { "" }));
        let plan = format!("\x1b[1m1..{all}\x1b[0m");
        [self.decoy.to_owned(), plan].into_iter().chain(results).collect()
    }
}

fn steps() -> impl Strategy<Value = Vec<Written>> {
    let parts =
        (prop::collection::vec(select(ECHOES), 0..4), select(DECOYS), 1..4_u64, 0..2_u64, 0..3);
    let step = parts.prop_map(|(echoes, decoy, passes, failures, exit)| Written {
        echoes,
        decoy,
        passes,
        failures,
        exit,
    });
    prop::collection::vec(step, 1..5)
}

fn github(steps: &[Written]) -> String {
    let mut messages = vec!["Current runner version: '2.0.0'".to_owned()];
    for step in steps {
        messages.push("##[group]Run ./suite".to_owned());
        messages.extend(
            ["./suite"].iter().chain(&step.echoes).map(|it| format!("\x1b[36;1m{it}\x1b[0m")),
        );
        let variable = format!("  NOTE: first\n{}", step.echoes.join("\n"));
        messages.extend(["shell: bash {0}", "env:", &variable, "##[endgroup]"].map(String::from));
        messages.extend(step.output());
        let exit = format!("##[error]Process completed with exit code {}.", step.exit);
        messages.extend((step.exit != 0).then_some(exit));
    }
    messages.extend(["Post job cleanup.", "Cleaning up orphan processes"].map(String::from));
    messages.iter().map(|it| format!("2026-01-01T00:00:00.0000000Z {it}\n")).collect()
}

/// Only the last command's exit code is in a trace.
fn gitlab(steps: &[Written]) -> String {
    let mut lines = vec![
        "Running with gitlab-runner 19".to_owned(),
        "section_start:1:step_script\r\x1b[0K".into(),
    ];
    for step in steps {
        lines.push("\x1b[32;1m$ ./suite\x1b[0;m".to_owned());
        lines.extend(step.output());
    }
    lines.push(match steps.last().map_or(0, |step| step.exit) {
        0 => "section_end:2:step_script\r\x1b[0KJob succeeded".to_owned(),
        code => format!("section_end:2:step_script\r\x1b[0KERROR: Job failed: exit code {code}"),
    });
    let split = |line: &String| {
        let (start, rest) = line.split_at(line.len() / 2);
        format!("2026-01-01T00:00:00.000000Z 01O {start}\n2026-01-01T00:00:00.000000Z 01O+{rest}\n")
    };
    lines.iter().map(split).collect()
}

fn written(dialect: Dialect, steps: &[Written]) -> String {
    match dialect {
        Dialect::GitHub => format!("\u{feff}{}", github(steps).replace('\n', "\r\n")),
        Dialect::Gh => github(steps)
            .lines()
            .map(|it| format!("unit\tUNKNOWN STEP\t{}\n", it.replace('\x1b', "^[")))
            .collect(),
        Dialect::GitLab => gitlab(steps),
    }
}

/// The passes, failures and exit of each step that runs the suite, and how each job closes.
fn split(dialect: Dialect, log: &[u8], chunk: usize) -> (Vec<(u64, u64, Exit)>, Vec<Closing>) {
    let context = Context::bare("/");
    let (mut steps, mut closings) = (Vec::new(), Vec::new());
    let each = |entry| match entry {
        Entry::Step(step) if step.header.title == "./suite" => {
            let counts = step.console.tally.counts();
            steps.push((counts[Status::Passed], counts.failures(), step.exit));
        }
        Entry::Step(_) => {}
        Entry::End(end) => closings.push(end.closing),
    };
    read(&context, dialect, &mut BufReader::with_capacity(chunk, log), each).unwrap();
    (steps, closings)
}

proptest! {
    #![proptest_config(crate::seeded(256))]

    #[test]
    fn each_step_has_its_own_results_and_exit_code(
        steps in steps(),
        dialect in select(&[Dialect::GitHub, Dialect::Gh, Dialect::GitLab][..]),
        chunk in 1..200_usize,
    ) {
        let (found, closings) = split(dialect, written(dialect, &steps).as_bytes(), chunk);
        let wanted = steps.iter().enumerate().map(|(at, it)| {
            let is_told = dialect != Dialect::GitLab || at + 1 == steps.len();
            (it.passes, it.failures, Exit::Code(if is_told { it.exit } else { 0 }))
        });
        // The one decoy that ends a step leaves its tests to a step of another name.
        let has_split = dialect != Dialect::GitLab && steps.iter().any(|it| it.decoy.starts_with("Cleaning"));
        prop_assert!(has_split || found == wanted.collect::<Vec<_>>(), "{found:?}");
        prop_assert!(matches!(closings[..], [Closing::Whole | Closing::Failed(_)]), "{closings:?}");
    }

    #[test]
    fn a_log_that_is_cut_is_never_whole(
        steps in steps(),
        dialect in select(&[Dialect::GitHub, Dialect::Gh, Dialect::GitLab][..]),
        cut in any::<Index>(),
    ) {
        // A cut just after an imitation of the closing line cannot be seen.
        let is_closing = |it: &Written| it.decoy.starts_with("Cleaning") || it.decoy.starts_with("Job");
        let steps: Vec<_> = steps.into_iter().map(|it| Written { decoy: if is_closing(&it) { "" } else { it.decoy }, ..it }).collect();
        let log = written(dialect, &steps);
        let end = log.rfind(if dialect == Dialect::GitLab { "Job " } else { "processes" }).unwrap();
        let (_, closings) = split(dialect, &log.as_bytes()[..cut.index(end)], 64);
        prop_assert_eq!(closings.last(), Some(&Closing::Absent));
    }
}
