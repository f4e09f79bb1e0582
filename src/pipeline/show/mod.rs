//! A run for its readers: rows, the report, and the view while it is driven.

mod live;
mod rows;
mod summary;

use std::time::Duration;

pub use live::Live;
pub use rows::{Activity, question_text, rows};
pub use summary::summarise;

pub fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}

/// `0.4s`, `12s`, `3m 5s`
fn span(from: i64, to: i64) -> String {
    match u64::try_from(to.saturating_sub(from)).unwrap_or(0) {
        millis @ ..10_000 => format!("{}.{}s", millis / 1000, millis % 1000 / 100),
        millis => humantime::format_duration(Duration::from_secs(millis / 1000)).to_string(),
    }
}
