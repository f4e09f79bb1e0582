use crate::process::LineReader;
use crate::report::words::shorten;

/// Finds the lines of output that tell of a refused write. No sandbox reports one itself.
pub struct Refusals {
    pub(super) phrases: &'static [&'static str],
    pub count: usize,
    pub last: Option<String>,
}

impl Refusals {
    /// Adds those of another stream.
    pub fn and(self, other: Self) -> Self {
        Self { count: self.count + other.count, last: other.last.or(self.last), ..self }
    }
}

impl LineReader for Refusals {
    fn line(&mut self, line: &str) {
        if self.phrases.iter().any(|phrase| line.contains(phrase)) {
            self.count += 1;
            self.last = Some(shorten(line.trim(), 300));
        }
    }
}
