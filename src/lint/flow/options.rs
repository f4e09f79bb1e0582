//! The shell options that decide what a failure does.

use super::shapes::only_shows;
use crate::command::programs::shebang;
use crate::syntax::Text;
use crate::syntax::make::Makefile;
use crate::syntax::shell::{self, Dialect, Simple};

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub errexit: bool,
    pub pipefail: bool,
    pub lastpipe: bool,
    /// A trap on ERR that acts. It sees what `errexit` would stop at, also after `set +e`.
    pub traps_errors: bool,
}

impl Options {
    pub const ERREXIT: Self =
        Self { errexit: true, pipefail: false, lastpipe: false, traps_errors: false };

    /// Also stands for options that are not known, since it loses the fewest failures.
    pub const STRICT: Self = Self { pipefail: true, ..Self::ERREXIT };

    /// Those that a script starts with when it is run by its name.
    pub fn of_script(file: Text<'_, '_>) -> Self {
        let (shell, arguments) = shebang(file.text).unwrap_or_default();
        // husky starts each hook with `sh -e`.
        let errexit = file.name.split('/').any(|part| part == ".husky");
        Self { errexit, lastpipe: shell == "ksh", ..Self::default() }.with(arguments)
    }

    /// Those that a Makefile gives its shell.
    pub fn of_makefile(makefile: &Makefile<'_>) -> Self {
        let words = makefile.shell_settings.iter().flat_map(|it| it.split([' ', '\t', ':']));
        // A `$(BASH)` is the shell itself, and no option.
        let words = words.filter(|word| !word.starts_with('$'));
        Self { errexit: makefile.is_posix, ..Self::default() }.with(words)
    }

    /// After these arguments of `set`, or of the shell itself.
    pub fn with<'w>(mut self, arguments: impl IntoIterator<Item = &'w str>) -> Self {
        let mut turns_on = true;
        for argument in arguments {
            match argument {
                "--" => break,
                "errexit" => self.errexit = turns_on,
                "pipefail" => self.pipefail = turns_on,
                _ if argument.starts_with("--") => {}
                _ if argument.starts_with('$') => self = self.or(Self::STRICT),
                _ if argument.starts_with(['-', '+']) => {
                    turns_on = argument.starts_with('-');
                    self.errexit = if argument.contains('e') { turns_on } else { self.errexit };
                }
                _ => {}
            }
        }
        self
    }

    /// After a command, if that is one of the built-ins that change them.
    pub(super) fn after(self, command: &Simple<'_>) -> Self {
        let arguments =
            || command.arguments().iter().map(|word| &*word.text).filter(|it| *it != "--");
        match command.name() {
            "set" => self.with(command.arguments().iter().map(|word| &*word.text)),
            "shopt" if arguments().any(|word| word == "lastpipe") => {
                Self { lastpipe: true, ..self }
            }
            "shopt" if arguments().any(|word| word.starts_with('-') && word.contains('o')) => {
                self.or(Self::default().with(arguments()))
            }
            "trap" if arguments().skip(1).any(|event| event.eq_ignore_ascii_case("ERR")) => {
                Self { traps_errors: arguments().next().is_some_and(may_react), ..self }
            }
            // `eval "$saved_options"`
            "eval" if arguments().any(|word| word.to_lowercase().contains("opt")) => {
                self.or(Self::STRICT)
            }
            _ => self,
        }
    }

    pub fn and(self, other: Self) -> Self {
        Self {
            errexit: self.errexit && other.errexit,
            pipefail: self.pipefail && other.pipefail,
            lastpipe: self.lastpipe && other.lastpipe,
            traps_errors: self.traps_errors && other.traps_errors,
        }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            errexit: self.errexit || other.errexit,
            pipefail: self.pipefail || other.pipefail,
            lastpipe: self.lastpipe || other.lastpipe,
            traps_errors: self.traps_errors || other.traps_errors,
        }
    }

    pub fn notices_failures(self) -> bool {
        self.errexit || self.traps_errors
    }
}

/// Whether the action of a trap may end the script or note a failure.
fn may_react(action: &str) -> bool {
    let Ok(tree) = shell::parse(action, 0..action.len(), Dialect::Plain) else { return true };
    let reacts =
        |it: &Simple<'_>| matches!(it.name(), "exit" | "return") || !it.assignments.is_empty();
    action != "-" && (!only_shows(&tree.root) || tree.root.commands().any(reacts))
}
