//! The shell options that decide what a failure does.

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
