//! Which systems a job runs on, and which shell a step gets there.

use crate::input::yaml::Node;
use crate::lint::check::Invocation;
use crate::lint::check::names::has_word;
use crate::lint::expression::bare;
use crate::lint::flow::Options;
use crate::lint::host::strings;
use crate::lint::kind::is_shell;

#[derive(Clone, Copy, Default)]
pub struct Systems {
    pub windows: bool,
    pub unix: bool,
}

#[derive(Clone, Copy)]
pub enum Shell {
    Posix(Options),
    /// pwsh, powershell or cmd.
    Windows,
    Other,
}

const WINDOWS: &str = "windows win win32 win64 windows2019 windows2022";

impl Systems {
    /// Neither, if the labels do not tell.
    pub fn of(job: &Node) -> Self {
        let labels = job.get("runs-on").map(strings).unwrap_or_default();
        let legs = labels.iter().flat_map(|label| matrix_values(job, label));
        let labels: Vec<_> = labels.iter().copied().chain(legs).map(str::to_lowercase).collect();
        Self {
            windows: labels.iter().any(|label| has_word(label, WINDOWS)),
            unix: labels.iter().any(|label| has_word(label, "ubuntu linux macos")),
        }
    }

    /// Those that are left under an `if:`. Windows is left only where that is certain.
    pub fn under(self, condition: &str) -> Self {
        let condition = bare(condition);
        let is_about_systems =
            |part: &&str| ["matrix", "runner.os", "inputs."].iter().any(|it| part.contains(it));
        let parts: Vec<_> = condition.split("&&").filter(is_about_systems).collect();
        if parts.is_empty() {
            return self;
        }
        let is_negative = parts.iter().any(|part| part.replace("!cancelled()", "").contains('!'));
        let names_windows = has_word(&condition, WINDOWS);
        match (names_windows, is_negative) {
            (true, false) => Self { windows: true, unix: self.unix && condition.contains("||") },
            (true, true) => Self { windows: false, unix: true },
            _ => Self { windows: self.windows && !self.unix, unix: self.unix },
        }
    }
}

/// The values that `matrix.a.b` in a label can have.
fn matrix_values<'n>(job: &'n Node, label: &str) -> Vec<&'n str> {
    let Some(matrix) = job.get("strategy").and_then(|it| it.get("matrix")) else {
        return Vec::new();
    };
    let mut values = Vec::new();
    for after in label.split("matrix.").skip(1).take(8) {
        let path = after.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).next();
        let mut keys = path.unwrap_or_default().split('.');
        let axis = keys.next().unwrap_or_default();
        let listed = |key| matrix.get(key).map_or(&[][..], Node::items);
        let excluded = listed("exclude").iter().filter(|leg| leg.entries().len() == 1);
        let excluded: Vec<_> = excluded.filter_map(|leg| leg.get(axis)?.text()).take(64).collect();
        let own =
            listed(axis).iter().filter(|it| it.text().is_none_or(|it| !excluded.contains(&it)));
        let legs = own.chain(listed("include").iter().filter_map(|leg| leg.get(axis)));
        values
            .extend(legs.filter_map(|leg| keys.clone().try_fold(leg, Node::get)).flat_map(strings));
    }
    values
}

impl Shell {
    pub fn named(shell: &str) -> Self {
        let words: Vec<_> = shell.split_whitespace().collect();
        let program = |word: &str| Invocation::new(&[word]).program;
        match words[..] {
            ["bash"] => Self::Posix(Options::STRICT),
            ["sh"] => Self::Posix(Options::ERREXIT),
            ["pwsh" | "powershell" | "cmd"] => Self::Windows,
            _ => match words.iter().take(2).position(|word| is_shell(&program(word))) {
                Some(at) => Self::Posix(Options::default().with(words[at + 1..].iter().copied())),
                None => Self::Other,
            },
        }
    }
}
