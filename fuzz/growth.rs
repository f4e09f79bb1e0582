//! Repeats a part of an input, and sees whether the time grows faster than the length.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

/// Each is four times the last, so linear time grows by 4 and quadratic time by 16.
const LENGTHS: [usize; 3] = [16 << 10, 64 << 10, 256 << 10];
const STEEP: u32 = 8;
const NOTICEABLE: Duration = Duration::from_millis(20);

pub struct Pattern<'a> {
    before: &'a [u8],
    part: &'a [u8],
    after: &'a [u8],
    /// Where each copy gets its own number, since some costs come only with distinct names.
    number_at: Option<usize>,
}

impl<'a> Pattern<'a> {
    /// A few bytes or a few lines. The input itself decides which, so a run can be repeated.
    pub fn within(input: &'a [u8]) -> Option<Self> {
        let mut hasher = DefaultHasher::new();
        input.hash(&mut hasher);
        let mut below = |end: usize| {
            hasher.write_u8(0);
            hasher.finish() as usize % end
        };
        let pieces: Vec<&[u8]> = match below(3) {
            0 => input.split_inclusive(|byte| *byte == b'\n').collect(),
            1 => input.split_inclusive(|byte| b" ,>\n".contains(byte)).collect(),
            _ => input.chunks(1).collect(),
        };
        pieces.first()?;
        let (earlier, later) = pieces.split_at(below(pieces.len()));
        let (before, rest) = input.split_at(earlier.concat().len());
        let (part, after) = rest.split_at(later[..=below(later.len().min(4))].concat().len());
        let ends_word =
            |at: &usize| part[at - 1].is_ascii_alphanumeric() && !part[*at].is_ascii_alphanumeric();
        let word_ends: Vec<_> = (1..part.len()).filter(ends_word).collect();
        let number_at = word_ends.get(below(2 * word_ends.len() + 1)).copied();
        Some(Self { before, part, after, number_at })
    }

    /// The same for the same part, and one of few, so that one cause cannot fill the disk.
    pub fn id(&self) -> u8 {
        self.part.iter().fold(0_u8, |sum, byte| sum.wrapping_add(*byte)) % 32
    }

    fn stretched(&self, length: usize) -> Vec<u8> {
        let mut long = self.before.to_vec();
        for number in 0..length / self.part.len() {
            let (head, tail) = self.part.split_at(self.number_at.unwrap_or(0));
            let number = self.number_at.map(|_| format!("{number:05}")).unwrap_or_default();
            long.extend([head, number.as_bytes(), tail].concat());
        }
        [&long, self.after].concat()
    }

    /// The longest input, if the time of `read` grows steeply all the way to it.
    pub fn steep_input(&self, read: impl Fn(&[u8])) -> Option<Vec<u8>> {
        let time = |length| {
            let (input, start) = (self.stretched(length), Instant::now());
            read(&input);
            start.elapsed()
        };
        let [short, middle, long] = LENGTHS;
        let (short_time, middle_time) = (time(short), time(middle));
        // Other work on the machine can only add time, so a steep step is measured again.
        let exceeds = |length, limit: Duration| (0..2).all(|_| time(length) > limit);
        let limit = NOTICEABLE.max(short_time * STEEP);
        let is_steep =
            middle_time > limit && exceeds(middle, limit) && exceeds(long, middle_time * STEEP);
        is_steep.then(|| self.stretched(long))
    }
}

impl fmt::Display for Pattern<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (part, at) = (self.part.escape_ascii(), self.before.len());
        write!(f, "the time grows faster than the copies of `{part}` at byte {at}")
    }
}
