//! Ways to look at a stream while it passes.

use std::io;
use std::sync::Mutex;

use super::{Sink, lock};

/// Sees each piece of one stream, after it was passed on.
pub trait Watcher: Send {
    fn watch(&mut self, bytes: &[u8]);

    /// Learns that the command sees a terminal of this width, before the first piece and when it changes.
    fn at_terminal(&mut self, _columns: u16) {}

    /// Whether the stream has passed a limit, so that the command must be stopped.
    fn is_overrun(&self) -> bool {
        false
    }
}

impl Watcher for () {
    fn watch(&mut self, _: &[u8]) {}
}

impl<A: Watcher, B: Watcher> Watcher for (A, B) {
    fn watch(&mut self, bytes: &[u8]) {
        self.0.watch(bytes);
        self.1.watch(bytes);
    }

    fn at_terminal(&mut self, columns: u16) {
        self.0.at_terminal(columns);
        self.1.at_terminal(columns);
    }

    fn is_overrun(&self) -> bool {
        self.0.is_overrun() || self.1.is_overrun()
    }
}

/// Keeps a whole stream, and stops the command if it is longer than the limit.
pub struct Collect {
    pub bytes: Vec<u8>,
    limit: usize,
}

impl Collect {
    pub fn up_to(limit: usize) -> Self {
        Self { bytes: Vec::new(), limit }
    }
}

impl Watcher for Collect {
    fn watch(&mut self, bytes: &[u8]) {
        if !self.is_overrun() {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn is_overrun(&self) -> bool {
        self.bytes.len() > self.limit
    }
}

/// Keeps the end of a stream, to quote in a report.
#[derive(Default)]
pub struct Tail {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Tail {
    /// Small enough that a message can hold it and a sentence.
    const KEPT: usize = 3000;

    /// The last whole lines, as text without escape codes.
    pub fn lines(&self, most: usize) -> String {
        let text = String::from_utf8_lossy(&self.bytes);
        // The first word may be the second half of a secret, which masking would miss.
        let whole = match text.trim_end().split_once('\n').or(text.split_once(' ')) {
            Some((_, rest)) if self.is_cut => rest,
            _ => &text,
        };
        let plain = anstream::adapter::strip_str(whole).to_string();
        let lines: Vec<_> = plain.lines().map(str::trim_end).filter(|l| !l.is_empty()).collect();
        lines[lines.len().saturating_sub(most)..].join("\n")
    }
}

/// It can take both streams of a command, in the order in which they arrive.
impl<W: Watcher> Sink for Mutex<W> {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        lock(self).watch(bytes);
        Ok(())
    }
}

impl Watcher for Tail {
    fn watch(&mut self, bytes: &[u8]) {
        let excess = (self.bytes.len() + bytes.len()).saturating_sub(Self::KEPT);
        let from_old = excess.min(self.bytes.len());
        self.is_cut |= excess > 0;
        self.bytes.drain(..from_old);
        self.bytes.extend_from_slice(&bytes[excess - from_old..]);
    }
}
