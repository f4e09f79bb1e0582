use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER: u64 = 64 << 10;

/// Drops a byte order mark, and turns UTF-16 (as PowerShell writes it) into UTF-8.
pub fn decode(
    mut raw: Box<dyn Read + Send>,
    size: Option<u64>,
) -> io::Result<Box<dyn BufRead + Send>> {
    // A small file arrives whole in this one read, and needs no second buffer.
    let first_read = size.map_or(4, |size| (size + 1).clamp(4, BUFFER));
    let mut start = vec![0; first_read as usize];
    let length = raw.read(&mut start).or_else(|error| match error.kind() {
        io::ErrorKind::Interrupted => Ok(0),
        _ => Err(error),
    })?;
    start.truncate(length);
    if length == 0 || size != Some(length as u64) {
        raw.by_ref().take(first_read - length as u64).read_to_end(&mut start)?;
    }
    let is_whole = (start.len() as u64) < first_read;
    let (utf_16, mark_length) = match start[..] {
        [0xef, 0xbb, 0xbf, ..] => (None, 3),
        [0xff, 0xfe, ..] => (Some(UTF_16LE), 2),
        [0xfe, 0xff, ..] => (Some(UTF_16BE), 2),
        [1..0x80, 0, 1..0x80, 0, ..] => (Some(UTF_16LE), 0),
        [0, 1..0x80, 0, 1..0x80, ..] => (Some(UTF_16BE), 0),
        _ => (None, 0),
    };
    let mut start = Cursor::new(start);
    start.set_position(mark_length);
    Ok(match utf_16 {
        None if is_whole => Box::new(start),
        None => Box::new(start.chain(BufReader::with_capacity(BUFFER as usize, raw))),
        Some(_) => {
            let decoder = DecodeReaderBytesBuilder::new().encoding(utf_16).build(start.chain(raw));
            Box::new(BufReader::with_capacity(BUFFER as usize, decoder))
        }
    })
}
