//! A body of any length, read as it arrives.

use std::io::{self, BufRead, Cursor, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use ureq::http::StatusCode;

use super::{Http, Url, cause_of, receive};
use crate::process::Context;

const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 2;
const TIME_LIMIT: Duration = Duration::from_secs(600);

struct Body {
    context: Context,
    pieces: Receiver<io::Result<Piece>>,
    /// The longest wait for the next piece.
    patience: Duration,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

enum Piece {
    Head(StatusCode),
    Chunk(Vec<u8>),
    End,
}

impl Http {
    /// The status and the body of a request with no headers of ours, which follows no redirect. No
    /// error names the address. A body of more than `limit` bytes, once decompressed, ends in one
    /// of the kind [`io::ErrorKind::FileTooLarge`].
    pub fn download(&self, url: &Url, limit: u64) -> io::Result<(u16, impl BufRead + use<>)> {
        let agent = self.agent(url).map_err(io::Error::other)?;
        let request = agent.get(url.unredacted()).config().timeout_global(Some(TIME_LIMIT)).build();
        let (sender, pieces) = mpsc::sync_channel(CHUNKS_AHEAD);
        // Nothing can interrupt a blocked socket, so it has a thread that can be left behind.
        std::thread::Builder::new().spawn(move || {
            let response = request.call().map_err(|error| match error {
                ureq::Error::BadUri(_) => io::Error::other("its address is not valid"),
                error => io::Error::other(cause_of(&error)),
            });
            drop(sender.send(response.and_then(|response| pass_on(response, limit, &sender))));
        })?;
        let (context, patience) = (self.context.clone(), self.time_limit);
        let body = Body { context, pieces, patience, chunk: Cursor::default(), has_ended: false };
        match body.receive()? {
            Piece::Head(status) => Ok((status.as_u16(), body)),
            _ => Err(io::Error::other("it has no status")),
        }
    }
}

fn pass_on(
    response: ureq::http::Response<ureq::Body>,
    limit: u64,
    sender: &SyncSender<io::Result<Piece>>,
) -> io::Result<Piece> {
    let send = |piece| sender.send(Ok(piece)).map_err(|_| io::Error::other("nobody reads it"));
    let (head, body) = response.into_parts();
    if body.content_length().is_some_and(|length| length > limit) {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    send(Piece::Head(head.status))?;
    let (mut reader, mut buffer, mut total) = (body.into_reader(), vec![0; CHUNK], 0);
    loop {
        let length =
            reader.read(&mut buffer).map_err(|error| io::Error::other(cause_of(&error.into())))?;
        total += length as u64;
        match length {
            0 => return Ok(Piece::End),
            _ if total > limit => return Err(io::ErrorKind::FileTooLarge.into()),
            _ => send(Piece::Chunk(buffer[..length].to_vec()))?,
        }
    }
}

impl Body {
    fn receive(&self) -> io::Result<Piece> {
        let received = receive(&self.context, &self.pieces, Instant::now() + self.patience);
        received.map_err(io::Error::other)?.map_err(|error| match error {
            RecvTimeoutError::Timeout => {
                let patience = humantime::format_duration(self.patience);
                io::Error::new(io::ErrorKind::TimedOut, format!("nothing came for {patience}"))
            }
            RecvTimeoutError::Disconnected => io::Error::other("it broke off"),
        })?
    }
}

impl BufRead for Body {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if !self.has_ended && self.chunk.fill_buf()?.is_empty() {
            match self.receive()? {
                Piece::Chunk(chunk) => self.chunk = Cursor::new(chunk),
                Piece::Head(_) | Piece::End => self.has_ended = true,
            }
        }
        self.chunk.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.chunk.consume(amount);
    }
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.fill_buf()?;
        self.chunk.read(buffer)
    }
}
