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

fn between(from: i64, to: i64) -> Duration {
    Duration::from_millis(u64::try_from(to.saturating_sub(from)).unwrap_or(0))
}
