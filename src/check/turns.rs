//! Keeps the output of checks that run side by side from mixing. The first unfinished check
//! writes straight through, and each later one into a temporary file until its turn comes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::sync::{Arc, Mutex};

use crate::process::{Output, Sink, Tail, Watcher, lock};

/// How many of a check's last lines are kept.
const LAST_LINES: usize = 30;

pub struct Turns(Arc<Mutex<State>>);

/// One check's way to the output.
#[derive(Clone)]
pub struct Lane {
    state: Arc<Mutex<State>>,
    index: usize,
}

struct State {
    output: Output,
    current: usize,
    lanes: Vec<LaneState>,
    failure: Option<String>,
}

#[derive(Default)]
struct LaneState {
    /// Records of a stream's number, a length, and that many bytes.
    held_back: Option<File>,
    has_ended: bool,
    has_printed: bool,
    is_mid_line: [bool; 2],
    tail: Tail,
}

#[derive(Clone, Copy)]
enum Stream {
    Stdout,
    Stderr,
}

impl Turns {
    pub fn new(output: &Output, count: usize) -> Self {
        let lanes = std::iter::repeat_with(LaneState::default).take(count).collect();
        let state = State { output: output.clone(), current: 0, lanes, failure: None };
        Self(Arc::new(Mutex::new(state)))
    }

    pub fn lane(&self, index: usize) -> Lane {
        Lane { state: Arc::clone(&self.0), index }
    }

    /// Why something that was held back, a heading or a report did not get through.
    pub fn failure(&self) -> Option<String> {
        lock(&self.0).failure.clone()
    }
}

impl Lane {
    pub fn output(&self) -> Output {
        let sink = |stream| Arc::new((self.clone(), stream));
        Output { stdout: sink(Stream::Stdout), stderr: sink(Stream::Stderr) }
    }

    pub fn begin(&self, heading: &str) {
        let gap = if self.index > 0 { "\n" } else { "" };
        lock(&self.state).say(self.index, Stream::Stdout, &format!("{gap}{heading}"));
    }

    /// Prints the check's report, passes the turn on, and gives the check's last lines.
    pub fn end(&self, report: &str) -> String {
        let mut state = lock(&self.state);
        let lane = &state.lanes[self.index];
        let (gap, last_lines) = (lane.has_printed, lane.tail.lines(LAST_LINES));
        for stream in [Stream::Stderr, Stream::Stdout] {
            if state.lanes[self.index].is_mid_line[stream as usize] {
                state.say(self.index, stream, "\n");
            }
        }
        state.say(self.index, Stream::Stdout, &format!("{}{report}", if gap { "\n" } else { "" }));
        state.lanes[self.index].has_ended = true;
        while state.lanes.get(state.current).is_some_and(|lane| lane.has_ended) {
            state.current += 1;
            let released = state.release();
            state.remember(released);
        }
        last_lines
    }
}

impl Sink for (Lane, Stream) {
    fn send(&self, bytes: &[u8]) -> io::Result<()> {
        let (Lane { state, index }, stream) = self;
        let mut state = lock(state);
        if let Some(last) = bytes.last() {
            let lane = &mut state.lanes[*index];
            (lane.has_printed, lane.is_mid_line[*stream as usize]) = (true, *last != b'\n');
            lane.tail.watch(bytes);
        }
        state.write(*index, *stream, bytes)
    }
}

impl State {
    fn say(&mut self, index: usize, stream: Stream, text: &str) {
        let written = self.write(index, stream, text.as_bytes());
        self.remember(written);
    }

    fn remember(&mut self, written: io::Result<()>) {
        if let Err(error) = written {
            self.failure.get_or_insert(error.to_string());
        }
    }

    fn write(&mut self, index: usize, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if index == self.current {
            return self.sink(stream as u8).send(bytes);
        }
        let file = match &mut self.lanes[index].held_back {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        file.write_all(&[&[stream as u8][..], &bytes.len().to_le_bytes(), bytes].concat())
    }

    /// Passes on what the check whose turn has come printed while it waited.
    fn release(&mut self) -> io::Result<()> {
        let held_back = self.lanes.get_mut(self.current).and_then(|lane| lane.held_back.take());
        let Some(mut file) = held_back else { return Ok(()) };
        file.rewind()?;
        let (mut records, mut bytes) = (BufReader::new(file), Vec::new());
        while !records.fill_buf()?.is_empty() {
            let (mut stream, mut length) = ([0], [0; size_of::<usize>()]);
            records.read_exact(&mut stream)?;
            records.read_exact(&mut length)?;
            bytes.clear();
            records.by_ref().take(usize::from_le_bytes(length) as u64).read_to_end(&mut bytes)?;
            self.sink(stream[0]).send(&bytes)?;
        }
        Ok(())
    }

    fn sink(&self, stream: u8) -> &dyn Sink {
        if stream == Stream::Stdout as u8 { &*self.output.stdout } else { &*self.output.stderr }
    }
}
