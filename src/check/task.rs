//! The standard input of an agent that may be run again: passed on as it comes, and kept.

use std::io::{self, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::input::{MIB, over_size, standard_input, unreadable};
use crate::process::{Context, Input, lock};
use crate::report::Untrusted;

const NAME: &str = "standard input";
const SIZE_LIMIT: u64 = 64 * MIB;

/// How long its end is waited for once the agent has ended. Some callers never close it.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Task {
    bytes: Arc<Mutex<Vec<u8>>>,
    ended: Option<Receiver<io::Result<()>>>,
}

impl Task {
    /// Also gives the input of the first run. A terminal stays the agent's own, and is not kept.
    pub fn listen(context: &Context) -> Result<(Self, Input), Untrusted> {
        if rustix::termios::isatty(rustix::stdio::stdin()) {
            return Ok((Self::default(), context.input.clone()));
        }
        Self::relay(context).map_err(|error| unreadable(NAME, &error).into())
    }

    fn relay(context: &Context) -> io::Result<(Self, Input)> {
        let (mut source, (reader, mut writer)) = (standard_input(context)?, io::pipe()?);
        let (bytes, (sender, ended)) = (Arc::<Mutex<Vec<u8>>>::default(), mpsc::channel());
        let kept = Arc::clone(&bytes);
        let mut copy = move || {
            let mut buffer = vec![0; 64 << 10];
            loop {
                let length = source.read(&mut buffer)?;
                let has_room = lock(&kept).len() as u64 <= SIZE_LIMIT;
                lock(&kept).extend(&buffer[..if has_room { length } else { 0 }]);
                // The first run may end without having read it all.
                let is_heard = writer.write_all(&buffer[..length]).is_ok();
                if length == 0 || !(has_room || is_heard) {
                    return Ok(());
                }
            }
        };
        std::thread::Builder::new().spawn(move || sender.send(copy()))?;
        Ok((Self { bytes, ended: Some(ended) }, Input::Pipe(Arc::new(reader))))
    }

    /// The first input, and then what was wrong.
    pub fn followed_by(&mut self, feedback: &str) -> Result<Input, Untrusted> {
        if let Some(Ok(Err(error))) = self.ended.take().map(|it| it.recv_timeout(PATIENCE)) {
            return Err(unreadable(NAME, &error).into());
        }
        let mut input = lock(&self.bytes).clone();
        if input.len() as u64 > SIZE_LIMIT {
            return Err(over_size(NAME, SIZE_LIMIT).into());
        }
        while !input.is_empty() && !input.ends_with(b"\n\n") {
            input.push(b'\n');
        }
        input.extend(feedback.bytes().chain([b'\n']));
        Ok(Input::Bytes(input.into()))
    }
}
