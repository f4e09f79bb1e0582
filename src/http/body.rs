//! Sends one request, and reads its body as it arrives. No error names the address.

use std::io::{self, BufRead, Cursor, ErrorKind, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use ureq::RequestBuilder;
use ureq::http::response::Parts;
use ureq::typestate::WithoutBody;

use crate::process::Context;

const CHUNK: usize = 64 << 10;
const CHUNKS_AHEAD: usize = 2;

/// How often a wait looks for a signal or the deadline.
const GLANCE: Duration = Duration::from_millis(50);

pub struct Body {
    context: Context,
    pieces: Receiver<io::Result<Piece>>,
    /// The longest wait for the next piece.
    patience: Duration,
    chunk: Cursor<Vec<u8>>,
    has_ended: bool,
}

enum Piece {
    Head(Box<Parts>),
    Chunk(Vec<u8>),
    End,
}

/// A body of more than `limit` bytes, once decompressed, ends in [`ErrorKind::FileTooLarge`].
pub fn send(
    context: &Context,
    request: RequestBuilder<WithoutBody>,
    limit: u64,
    patience: Duration,
) -> io::Result<(Parts, Body)> {
    let (sender, pieces) = mpsc::sync_channel(CHUNKS_AHEAD);
    // Nothing can interrupt a blocked socket, so it has a thread that can be left behind.
    std::thread::Builder::new()
        .spawn(move || drop(sender.send(pass_on(request, limit, &sender))))?;
    let context = context.clone();
    let body = Body { context, pieces, patience, chunk: Cursor::default(), has_ended: false };
    match body.receive()? {
        Piece::Head(head) => Ok((*head, body)),
        _ => Err(io::Error::other("it has no status")),
    }
}

fn pass_on(
    request: RequestBuilder<WithoutBody>,
    limit: u64,
    sender: &SyncSender<io::Result<Piece>>,
) -> io::Result<Piece> {
    let send = |piece| sender.send(Ok(piece)).map_err(|_| io::Error::other("nobody reads it"));
    let (head, body) = request.call().map_err(plain)?.into_parts();
    if body.content_length().is_some_and(|length| length > limit) {
        return Err(ErrorKind::FileTooLarge.into());
    }
    send(Piece::Head(head.into()))?;
    // ureq's own limit counts compressed bytes.
    let (mut reader, mut buffer, mut total) = (body.into_reader(), vec![0; CHUNK], 0);
    loop {
        let length = reader.read(&mut buffer).map_err(|error| plain(error.into()))?;
        total += length as u64;
        match length {
            0 => return Ok(Piece::End),
            _ if total > limit => return Err(ErrorKind::FileTooLarge.into()),
            _ => send(Piece::Chunk(buffer[..length].to_vec()))?,
        }
    }
}

fn plain(error: ureq::Error) -> io::Error {
    match error {
        ureq::Error::Io(error) if error.kind() == ErrorKind::UnexpectedEof => {
            io::Error::other("the connection ended before the answer did")
        }
        ureq::Error::Io(error) => error,
        ureq::Error::BadUri(_) => io::Error::other("its address is not valid"),
        ureq::Error::Timeout(_) => io::Error::new(ErrorKind::TimedOut, error.to_string()),
        error => io::Error::other(error.to_string()),
    }
}

impl Body {
    fn receive(&self) -> io::Result<Piece> {
        let start = Instant::now();
        while start.elapsed() < self.patience {
            self.context.proceed().map_err(io::Error::other)?;
            match self.pieces.recv_timeout(GLANCE) {
                Err(RecvTimeoutError::Timeout) => {}
                piece => return piece.map_err(|_| io::Error::other("it broke off"))?,
            }
        }
        let patience = humantime::format_duration(self.patience);
        Err(io::Error::new(ErrorKind::TimedOut, format!("nothing came for {patience}")))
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
