//! `program:` inputs.

use std::collections::{BTreeMap, HashSet};

use super::{Discovery, Seen, Text};
use crate::command::CommandLine;
use crate::command::programs::{is_interpreter, is_searcher};
use crate::prove::input::InputKind;
use crate::prove::shim::{Call, How, Tampering, Target, Use};
use crate::prove::witness::Site;
use crate::prove::world::Change;
use crate::syntax::path::file_name;
use crate::tree::scratch::Tracker;

const MOST_USES: usize = 4;

/// One use of a program, and its calls in the first green run that has any.
pub struct Usage {
    pub target: Target,
    pub calls: Vec<Call>,
    /// The arguments that both green runs gave it. Others hold something like a temporary path.
    steady: Vec<Vec<String>>,
}

impl Usage {
    /// Only this call, if it can be known again.
    pub fn target_of(&self, call: &Call) -> Target {
        // Each job's proxy has its own port.
        let is_steady = self.steady.contains(&call.arguments) && !call.names_loopback();
        let arguments = is_steady.then(|| call.arguments.clone());
        Target { arguments, ..self.target.clone() }
    }

    fn faults(&self) -> impl Iterator<Item = Change> {
        let program = self.target.usage.program.as_str();
        let answers = self.calls.iter().filter_map(|call| call.answer.as_ref());
        let lines =
            answers.map(|answer| answer.output.trim().split_terminator(['\n', '\0']).count()).max();
        let lines = lines.filter(|_| !is_searcher(program)).unwrap_or(0);
        // When git prints nothing and succeeds, there is nothing.
        let hows = [
            (How::Fail, true),
            (How::FailAfterFirstLine, lines > 1),
            (How::DropOutput, lines > 0 && program != "git"),
        ];
        let hows = hows.into_iter().filter(|(_, applies)| *applies);
        hows.map(|(how, _)| Change::Tamper(Tampering { target: self.target.clone(), how }))
    }
}

impl Text {
    /// The use that a call is of, if it counts as one of the check's.
    pub fn usage_of(&self, call: &Call, tracker: &Tracker) -> Option<Use> {
        let counts = call.counts(tracker.scratch.project(), |path| tracker.own(path).is_some());
        (counts && self.names_program(&call.program)).then(|| call.usage(|word| self.names(word)))
    }
}

/// Also those that are started by a path, or from `node_modules/.bin`, where the text shows them.
fn known_tools(text: &Text, seen: &Seen<'_>) -> Vec<Call> {
    let scripts = text.package_scripts.iter();
    let lines =
        scripts.map(|(folder, script)| (seen.project().join(folder), CommandLine::parse(script)));
    let mut written = Vec::new();
    for (dir, line) in lines.chain([(seen.resolve(""), CommandLine::new(&seen.start.words))]) {
        // `yarn eslint` may be a package script of that name, which is read as one.
        for it in line.invocations().filter(|it| !it.is_script || text.package_scripts.is_empty()) {
            let program = file_name(it.path).to_owned();
            let arguments = it.arguments.into_iter().map(String::from).collect();
            written.push(Call { program, arguments, dir: dir.clone(), ..Call::default() });
        }
    }
    let mut tools: Vec<_> = seen.runs.iter().take(1).flat_map(|run| &run.calls).cloned().collect();
    tools.retain(|call| call.invocation().tool().is_some());
    let started: HashSet<_> = tools.iter().map(|call| call.invocation().name()).collect();
    let is_new = |call: &Call| {
        call.invocation().tool().is_some() && !started.contains(&call.invocation().name())
    };
    tools.extend(written.into_iter().filter(is_new));
    tools
}

/// Whether it failed in a green run, on a path that is not there. Its silence was then taken for
/// an answer.
fn misses_its_path(call: &Call, seen: &Seen<'_>) -> bool {
    let paths = || call.paths(seen.project());
    call.fails_in_silence()
        && call.operands().any(|operand| operand.contains(['/', '*']) && !operand.contains("://"))
        && paths().next().is_some()
        && paths().all(|path| seen.tracker.is_new(&path))
}

pub fn find(found: &mut Discovery, seen: &Seen<'_>) {
    found.tools = known_tools(&found.text, seen);
    let mut programs = BTreeMap::<String, BTreeMap<Use, [Vec<&Call>; 2]>>::new();
    for (index, run) in seen.runs.iter().take(2).enumerate() {
        for call in &run.calls {
            if let Some(usage) = found.text.usage_of(call, seen.tracker) {
                programs.entry(call.program.clone()).or_default().entry(usage).or_default()[index]
                    .push(call);
            } else if index == 0 {
                crate::debug!(
                    "passed over a call of {}: the check does not name it, or it only does a chore",
                    call.program
                );
            }
        }
    }
    for (program, uses) in programs {
        let words: Vec<_> = uses.keys().filter_map(|usage| usage.word.clone()).collect();
        let name = |(usage, _): &(Use, _)| {
            format!("program:{program} {}", usage.word.as_deref().unwrap_or("(other)"))
        };
        let uses = found.sample(uses.into_iter().collect(), MOST_USES, name);
        let may_be_absent = !is_interpreter(&program) && !is_searcher(&program);
        let mut faults = Vec::from_iter(may_be_absent.then(|| Change::Hide(program.clone())));
        for (usage, [first, second]) in uses {
            let repeated: HashSet<_> = second.iter().map(|call| &call.arguments).collect();
            let arguments = first.iter().map(|call| &call.arguments);
            let usage = Usage {
                target: Target { usage, words: words.clone(), arguments: None },
                steady: arguments.filter(|it| repeated.contains(it)).cloned().collect(),
                calls: if first.is_empty() { second } else { first }.into_iter().cloned().collect(),
            };
            faults.extend(usage.faults());
            if let Some(call) = usage.calls.last() {
                let site = Site::of_call(usage.target_of(call), call);
                let looks = misses_its_path(call, seen);
                found.sites.push(if looks { site.known_to_look() } else { site });
            }
            found.usages.push(usage);
        }
        let input = found.add(format!("program:{program}"), InputKind::Program, faults);
        input.is_pass_trivial = is_interpreter(&program);
    }
}
