//! What stays on a terminal once a progress display has been drawn and erased.
//!
//! A runner that sees a terminal prints totals so far, moves the cursor up and erases them. So the
//! last rows are held back, and a row is read only when the cursor can no longer reach it. Clearing
//! the whole screen erases nothing here, since the results of an earlier run still count.

use std::collections::VecDeque;

/// More than a terminal shows.
const MOST_ROWS: usize = 500;
const MOST_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Screen {
    /// Where a line wraps. 0 if it never does.
    pub columns: usize,
    rows: VecDeque<Row>,
    bytes: usize,
    /// The cursor. Its row may lie below the last of `rows`.
    row: usize,
    column: usize,
    /// The start of a wrapped line, whose rows have left the screen.
    leaving: String,
}

#[derive(Default)]
struct Row {
    /// What is drawn over other text without an erase comes after a carriage return.
    text: String,
    /// Text or a newline has come here since it was last erased.
    is_used: bool,
    /// The next row continues it.
    wraps: bool,
}

impl Screen {
    /// Draws a line and its newline, and hands over the lines that are now final.
    pub fn draw(&mut self, line: &str, read: &mut impl FnMut(&str)) {
        self.draw_part(line.trim_end_matches('\r'), read);
        self.current().is_used = true;
        (self.row, self.column) = (self.row + 1, 0);
        self.scroll(read);
    }

    /// Draws the start of a line, up to a carriage return.
    pub fn draw_part(&mut self, mut rest: &str, read: &mut impl FnMut(&str)) {
        let mut is_first = true;
        loop {
            let (text, control) = split_at_control(rest);
            let text = anstream::adapter::strip_str(text).to_string();
            if !text.is_empty() {
                self.write(&text, std::mem::take(&mut is_first), control.is_some());
            }
            let Some((control, count, after)) = control else { break };
            let row_before = self.row;
            self.obey(control, count, read);
            is_first |= self.row != row_before;
            self.scroll(read);
            rest = after;
        }
    }

    /// Hands over all that is left.
    pub fn flush(&mut self, read: &mut impl FnMut(&str)) {
        while !self.rows.is_empty() {
            self.release(read);
        }
        self.row = 0;
    }

    /// `is_first` says that the cursor has just come to this row. In a progress display, spaces up
    /// to the edge may stand for a newline.
    fn write(&mut self, mut text: &str, is_first: bool, is_progress: bool) {
        if self.column == 0 && is_first {
            self.erase(self.row);
        } else if self.column == 0 && !self.current().text.is_empty() {
            self.append("\r");
        }
        while let Some(room) = self.columns.checked_sub(self.column).filter(|_| self.columns > 0)
            && let Some((end, _)) = text.char_indices().nth(room)
        {
            let is_padded = is_progress && text[..end].ends_with("  ");
            self.append(if is_padded { text[..end].trim_end() } else { &text[..end] });
            self.current().wraps = !is_padded;
            (self.row, self.column, text) = (self.row + 1, 0, &text[end..]);
            let next = self.current();
            self.bytes -= std::mem::take(next).text.len();
        }
        self.append(text);
        self.column += text.chars().count();
    }

    fn append(&mut self, text: &str) {
        self.bytes += text.len();
        let row = self.current();
        row.text.push_str(text);
        row.is_used = true;
    }

    fn obey(&mut self, control: u8, count: usize, read: &mut impl FnMut(&str)) {
        let steps = count.clamp(1, MOST_ROWS);
        match (control, count) {
            (b'A' | b'F', _) => {
                // Rows from before the command began.
                (self.row..steps).for_each(|_| self.rows.push_front(Row::default()));
                self.row = self.row.saturating_sub(steps);
            }
            (b'B' | b'E', _) => self.row += steps,
            (b'D', _) => self.column = self.column.saturating_sub(count.max(1)),
            (b'G', _) => self.column = count.saturating_sub(1),
            (b'K', 1 | 2) => self.erase(self.row),
            (b'K', _) if self.column == 0 => self.erase(self.row),
            (b'J', 0) => {
                let first = self.row + usize::from(self.column > 0);
                (first..self.rows.len()).for_each(|row| self.erase(row));
            }
            (b'J' | b'H', _) => self.flush(read),
            _ => {}
        }
        if matches!(control, b'\r' | b'E' | b'F' | b'H') {
            self.column = 0;
        }
    }

    fn erase(&mut self, index: usize) {
        let Some(row) = self.rows.get_mut(index) else { return };
        self.bytes -= std::mem::take(row).text.len();
        if let Some(above) = index.checked_sub(1) {
            self.rows[above].wraps = false;
        }
    }

    fn current(&mut self) -> &mut Row {
        if self.rows.len() <= self.row {
            self.rows.resize_with(self.row + 1, Row::default);
        }
        &mut self.rows[self.row]
    }

    fn scroll(&mut self, read: &mut impl FnMut(&str)) {
        self.current();
        while self.rows.len() > MOST_ROWS || self.bytes > MOST_BYTES {
            self.release(read);
        }
    }

    fn release(&mut self, read: &mut impl FnMut(&str)) {
        let Some(row) = self.rows.pop_front() else { return };
        self.bytes -= row.text.len();
        self.row = self.row.saturating_sub(1);
        self.leaving.push_str(&row.text);
        if row.is_used && (!row.wraps || self.leaving.len() > MOST_BYTES) {
            std::mem::take(&mut self.leaving).split('\r').for_each(read);
        }
    }
}

/// The text up to the next control that moves the cursor or erases; then that control's last byte,
/// its number, and what follows it.
fn split_at_control(text: &str) -> (&str, Option<(u8, usize, &str)>) {
    for at in memchr::memchr2_iter(b'\r', 0x1b, text.as_bytes()) {
        if let Some(rest) = text[at..].strip_prefix('\r') {
            return (&text[..at], Some((b'\r', 0, rest)));
        }
        let Some(sequence) = text[at + 1..].strip_prefix('[') else { continue };
        let length = sequence.bytes().take_while(|byte| matches!(byte, b'0'..=b'9' | b';')).count();
        if let Some(&last) =
            sequence.as_bytes().get(length).filter(|last| b"ABDEFGHJK".contains(last))
        {
            let count = sequence[..length].parse().unwrap_or(0);
            return (&text[..at], Some((last, count, &sequence[length + 1..])));
        }
    }
    (text, None)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn shown(columns: usize, output: &str) -> Vec<String> {
        let (mut screen, mut lines) = (Screen { columns, ..Screen::default() }, Vec::new());
        let mut read = |line: &str| lines.push(line.to_owned());
        output.split_terminator('\n').for_each(|line| screen.draw(line, &mut read));
        screen.flush(&mut read);
        lines
    }

    #[test]
    fn what_is_erased_is_not_read() {
        let up = "\r\x1b[K\r\x1b[1A";
        assert_eq!(shown(80, &format!("a\n\n0 of 2\n{up}{up}\x1b[K2 of 2\n")), ["a", "2 of 2"]);
        assert_eq!(shown(80, "a\nb\nc\n\x1b[3A\x1b[2K\x1b[0GA\x1b[3Ed\n"), ["A", "b", "c", "d"]);
        assert_eq!(shown(80, "a\nb\nc\n\x1b[2F\x1b[Jd\n"), ["a", "d"]);
    }

    #[test]
    fn a_wrapped_line_takes_several_rows_and_is_read_as_one() {
        let up = "\x1b[1A\x1b[2K";
        assert_eq!(shown(4, &format!("1 failed\nwaiting\n{up}{up}end\n")), ["1 failed", "end"]);
    }

    #[test]
    fn a_progress_display_may_end_its_lines_with_spaces() {
        assert_eq!(shown(6, "1 ok  2 ok  wait\r\x1b[2Kend\n"), ["1 ok", "2 ok", "end"]);
    }

    #[test]
    fn clearing_the_screen_keeps_the_earlier_run() {
        assert_eq!(shown(80, "1 failed\n\x1b[2J\x1b[1;1H\x1b[0Jnext\n"), ["1 failed", "next"]);
    }

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn lines_that_nothing_erases_come_out_whole(lines in prop::collection::vec("[aé ]{0,9}", 0..600), columns in 0_usize..5) {
            let output: String = lines.iter().map(|line| format!("\x1b[1m{line}\n")).collect();
            prop_assert_eq!(shown(columns, &output), lines);
        }

        #[test]
        fn no_control_makes_it_panic(output in "(é|ab|\r|\n|\x1b\\[[0-9]{0,3}[ABDEFGHJK]){0,40}", columns in 0_usize..5) {
            shown(columns, &output);
        }
    }
}
