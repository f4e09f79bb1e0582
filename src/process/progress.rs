use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use super::Context;

/// A progress bar on standard error. It draws only on a terminal, and leaves no trace.
/// Nothing else may write to the terminal while it exists.
pub struct Progress(ProgressBar);

impl Progress {
    /// With 0 steps it is a spinner, for a wait of unknown length.
    pub fn new(context: &Context, label: &'static str, steps: usize) -> Self {
        if !context.shows_progress {
            return Self(ProgressBar::hidden());
        }
        let template = match steps {
            0 => "{prefix} {spinner} {elapsed}  {wide_msg}",
            _ => "{prefix} [{bar:20}] {pos}/{len}, {eta} left  {wide_msg}",
        };
        let style =
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::new(steps as u64)
            .with_style(style.progress_chars("=> "))
            .with_prefix(label);
        bar.enable_steady_tick(Duration::from_millis(200));
        Self(bar)
    }

    /// Names what is being worked on.
    pub fn show(&self, message: &str) {
        self.0.set_message(message.replace(char::is_control, " "));
    }

    /// Adds a step that was not foreseen.
    pub fn lengthen(&self) {
        self.0.inc_length(1);
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
