//! The form that justfiles and `tox.ini` are read into: named tasks, each with its commands.

use super::place::{Excerpt, Span};

/// Stands for a value that only the tool can work out.
pub(super) const UNKNOWN: &str = "${_}";

#[derive(Default)]
pub struct Tasks {
    pub tasks: Vec<Task>,
    /// The names of those that run when none is asked for.
    pub defaults: Vec<String>,
    /// The arguments of the shell that runs each command, or nothing if no shell does.
    pub shell: Option<Vec<String>>,
}

#[derive(Default)]
pub struct Task {
    /// An alias is one more.
    pub names: Vec<String>,
    /// The tasks that run with it.
    pub needs: Vec<String>,
    /// Whether it takes the words after its name for itself.
    pub has_parameters: bool,
    /// Whether it may run in another folder than that of its file.
    pub moves: bool,
    pub commands: Vec<Command>,
}

#[derive(Default)]
pub struct Command {
    pub script: Excerpt,
    pub span: Span,
    /// What tells the tool to ignore its status.
    pub ignored_by: Option<Span>,
    /// The factors of tox that it is for, as in `py312,!lint`.
    pub factors: String,
}

impl Command {
    /// The command on these lines of the file, which starts after a `prefix` of so many bytes.
    /// `value` gives what stands for the text between a pair of `marks`.
    pub(super) fn of(
        text: &str,
        lines: &[Span],
        prefix: usize,
        marks: [&str; 2],
        value: impl Fn(&str) -> String,
    ) -> Self {
        let mut command = Self { span: lines[0].clone(), ..Self::default() };
        let start = lines[0].start + prefix;
        lines
            .iter()
            .for_each(|line| command.push(text, line.start.max(start)..line.end, marks, &value));
        command
    }

    fn push(&mut self, text: &str, line: Span, marks: [&str; 2], value: impl Fn(&str) -> String) {
        let mut at = line.start;
        while let Some((before, rest)) = text[at..line.end].split_once(marks[0])
            && let Some(end) = closing(rest, marks)
        {
            let start = at + before.len();
            self.script.push(before, at..start);
            at = start + marks[0].len() + end + marks[1].len();
            self.script.push_expansion(&value(rest[..end].trim()), start..at);
        }
        self.script.push(&text[at..line.end], at..line.end);
        self.script.push("\n", line.end..line.end);
        self.span.end = line.end;
    }
}

fn closing(text: &str, [open, close]: [&str; 2]) -> Option<usize> {
    let mut ends = text.match_indices(close).map(|(at, _)| at).take(8).enumerate();
    ends.find(|(earlier, at)| text[..*at].matches(open).count() == *earlier).map(|(_, at)| at)
}
