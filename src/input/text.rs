//! Bytes to UTF-8. A byte order mark names the encoding, or else an XML declaration. Nothing is
//! guessed: other bytes pass through as they are.

use std::io::{self, BufRead, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

const BUFFER: u64 = 64 << 10;
const LONGEST_DECLARATION: u64 = 256;

pub fn decode(
    mut raw: Box<dyn Read + Send>,
    size: Option<u64>,
) -> io::Result<Box<dyn BufRead + Send>> {
    let wanted = size.filter(|size| *size < BUFFER).unwrap_or(0) + LONGEST_DECLARATION;
    let mut start = Vec::with_capacity(wanted as usize);
    let has_ended = (raw.by_ref().take(wanted).read_to_end(&mut start)? as u64) < wanted;
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(declared(&start)).utf8_passthru(true).strip_bom(true);
    if has_ended {
        // Small files may come in thousands, so each gets no buffer but its text.
        let mut text = Vec::with_capacity(wanted as usize);
        decoder.build_with_buffer(&start[..], [0; 1024])?.read_to_end(&mut text)?;
        return Ok(Box::new(Cursor::new(text)));
    }
    let decoder = decoder.build(Cursor::new(start).chain(raw));
    Ok(Box::new(BufReader::with_capacity(BUFFER as usize, decoder)))
}

/// What a server or a program answered, as text. It may be anything, so none of it is refused.
pub fn answer_text(bytes: &[u8]) -> String {
    UTF_8.decode(bytes).0.into_owned()
}

/// The second value in `<?xml version="1.0" encoding="..."?>`. A declaration that can be read as
/// ASCII is not in UTF-16, whatever it says.
fn declared(start: &[u8]) -> Option<&'static Encoding> {
    let declaration = start.strip_prefix(b"<?xml")?.split(|byte| *byte == b'>').next()?;
    let label = declaration.split(|byte| matches!(byte, b'"' | b'\'')).nth(3)?;
    Encoding::for_label(label).filter(|encoding| encoding.output_encoding() != UTF_8)
}
