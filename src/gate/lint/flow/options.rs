//! The shell options that decide what a failure does.

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Options {
    pub errexit: bool,
    pub pipefail: bool,
    pub lastpipe: bool,
}

impl Options {
    pub const ERREXIT: Self = Self { errexit: true, pipefail: false, lastpipe: false };

    /// Also stands for options that are not known, since it loses the fewest failures.
    pub const STRICT: Self = Self { errexit: true, pipefail: true, lastpipe: false };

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
        }
    }
}
