//! `--debug`: why something was passed over, which reader took a stream, and each program that
//! was started.
//!
//! Any module may call `crate::debug!("passed over {path}: it is ignored")`. While the flag is
//! off, the arguments are not evaluated.

use std::sync::OnceLock;

type Printer = Box<dyn Fn(&str) + Send + Sync>;

pub static PRINTER: OnceLock<Printer> = OnceLock::new();

/// Sends every later message to `print`, which must mask it.
pub fn enable(print: impl Fn(&str) + Send + Sync + 'static) {
    let _ = PRINTER.set(Box::new(print));
}

/// For a message that takes more than its arguments to prepare.
pub fn is_on() -> bool {
    PRINTER.get().is_some()
}

macro_rules! debug {
    ($($format:tt)+) => {
        if let Some(print) = $crate::debug::PRINTER.get() {
            print(&format!($($format)+));
        }
    };
}
pub(crate) use debug;
