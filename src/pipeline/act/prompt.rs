//! What a command reads on its standard input.

use super::answer;
use super::execution::Assignment;
use crate::config::Step;
use crate::gate::Purpose;
use crate::pipeline::log;
use crate::pipeline::record::{Job, Judged, Task};
use crate::pipeline::state::State;
use crate::pipeline::workspace::Workspace;
use crate::process::Input;
use crate::render::{self, Colour};
use crate::report::{Untrusted, Verdict, secrets};

/// Enough for a few failures with their traces, and little of an agent's context.
const OUTPUT_SHOWN: u64 = 64 << 10;

const PLAN_FORM: &str = r#"Answer with one JSON object:

{"tasks": [{"id": "short-name", "prompt": "what to do", "needs": ["another id"], "files": ["path"]}]}

Each task goes to a worker who sees only the request and that task. `needs` lists the tasks that
must be done first. `files` lists the files that the task must create or change. Tasks that do not
need each other may run at once, so they should not edit the same lines.
Changes that you make to files are not kept.
If there can be no plan, answer with BLOCKED: and the reason."#;

const REVIEW_FORM: &str =
    "The first word of your answer must be APPROVE or REJECT, in capitals, on a line of its own.
After REJECT, say what must change. Changes that you make to files are not kept.";

const WORK_FORM: &str =
    "Do the work in the files of the current folder. Only they are judged, not what you say.
Files that git ignores are not kept, and a submodule must stay as it is. There is no need to commit.";

const FIX_FORM: &str =
    "Change the files of the current folder so that the step passes. There is no need to commit.
Do not remove, skip or weaken a test: one that has run and is then gone counts as a failure.
If it cannot be done, or the request itself needs a test to go, start your answer with BLOCKED: and
the reason, and a person will be asked.";

pub fn input(
    workspace: &Workspace,
    state: &State,
    assignment: &Assignment,
) -> Result<Input, Untrusted> {
    let step = state.step(assignment.step);
    if step.purpose == Purpose::Checks && assignment.job != Job::Fix {
        return Ok(Input::Empty);
    }
    let mut text = Text::default();
    match (&step.prompt, assignment.job) {
        (Some(prompt), Job::Fix) => text.section(&format!("The prompt of `{}`", step.name), prompt),
        (Some(prompt), _) => text.paragraph(prompt.as_bytes()),
        (None, _) => {}
    }
    text.section("Request", &state.begun.request);
    if assignment.job == Job::Fix || step.purpose == Purpose::Review {
        text.excused_tests(state);
    }
    if let Some(Judged { report, .. }) = state.last_try(assignment.step, assignment.job) {
        let report = render::titled(&assignment.name, report, Colour::Off);
        text.section("Your last try, of which nothing was kept", report);
    }
    let form = match (assignment.job, step.purpose) {
        (Job::Fix, _) => {
            if let Some(finding) = state.finding(assignment.step) {
                text.failure(workspace, step, finding);
            }
            text.earlier_tries(state, assignment);
            FIX_FORM
        }
        (_, Purpose::Work) => {
            assignment.task.iter().for_each(|task| text.task(task));
            WORK_FORM
        }
        (_, Purpose::Review) => {
            let patch = workspace.store.diff(&state.begun.base.tree, &assignment.tree)?;
            text.section("The change", patch);
            REVIEW_FORM
        }
        (_, Purpose::Plan) => PLAN_FORM,
        _ => return Ok(Input::Bytes(text.0.into())),
    };
    text.section("Your answer", form);
    Ok(Input::Bytes(text.0.into()))
}

/// Bytes, since a diff need not be UTF-8.
#[derive(Default)]
struct Text(Vec<u8>);

impl Text {
    fn paragraph(&mut self, body: &[u8]) {
        self.0.extend((!self.0.is_empty()).then_some(b'\n'));
        self.0.extend(body);
        self.0.extend((!body.ends_with(b"\n")).then_some(b'\n'));
    }

    fn section(&mut self, title: &str, body: impl AsRef<[u8]>) {
        self.paragraph(format!("# {title}").as_bytes());
        self.paragraph(body.as_ref());
    }

    fn task(&mut self, task: &Task) {
        self.section(&format!("Your task: {}", task.id), &task.prompt);
        if !task.files.is_empty() {
            let files: Vec<_> = task.files.iter().map(|file| format!("- {file}")).collect();
            self.paragraph(format!("It must create or change:\n{}", files.join("\n")).as_bytes());
        }
    }

    fn failure(&mut self, workspace: &Workspace, step: &Step, finding: &Judged) {
        let Judged { attempt, report, .. } = finding;
        let parts = report.parts().iter().filter(|(_, part)| part.verdict() != Verdict::Green);
        let parts = parts.map(|(name, part)| render::part(name, part, Colour::Off));
        let whole = render::titled(&step.name, report, Colour::Off);
        self.section(&format!("The report of `{}`", step.name), parts.collect::<String>() + &whole);
        // The report is enough to go on with if the log is gone.
        if let Ok(output) = log::tail(&workspace.home.log(*attempt), OUTPUT_SHOWN) {
            let answer = output.rsplit_once(answer::HEADING).map(|(_, answer)| answer);
            self.section("The end of its output", &*secrets::mask(answer.unwrap_or(&output)));
        }
    }

    fn excused_tests(&mut self, state: &State) {
        let tests = state.decisions().flat_map(|(asked, decided)| asked.excused_by(decided.answer));
        let lines: String = tests.map(|it| format!("- {} ({})\n", it.name, it.status)).collect();
        if !lines.is_empty() {
            self.section("Tests whose loss a person has accepted", lines);
        }
    }

    /// A test that an earlier fix deleted is in no commit, and could not be brought back otherwise.
    fn earlier_tries(&mut self, state: &State, assignment: &Assignment) {
        let fixes =
            state.attempts.iter().filter(|it| it.step == assignment.step && it.job == Job::Fix);
        let trees = fixes.zip(1..).filter(|(fix, _)| fix.tree != assignment.tree);
        let lines: String =
            trees.map(|(fix, call)| format!("- before try {call}: {}\n", fix.tree)).collect();
        if !lines.is_empty() {
            let how = "The files as they were. To get one back: git restore --source TREE -- PATH";
            self.section("Earlier tries", format!("{how}\n{lines}"));
        }
    }
}
