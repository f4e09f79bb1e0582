//! The labels that wrappers put before the lines of each task, told by their shape.

use crate::results::reader::scan::number;

/// One program writes its lines under several of these, so they do not tell tasks apart.
const LOG_LEVELS: &[&str] =
    &["trace", "debug", "info", "note", "notice", "warn", "warning", "error", "fatal"];

const LONGEST: usize = 200;

/// The label of a line, and the line without it:
///
/// | shape | printed by |
/// | --- | --- |
/// | `web:test: text` | turbo, nx, lerna |
/// | `[web] text`, `[web]: text` | concurrently, npm-run-all, yarn workspaces |
/// | `web-1  \| text` | docker compose, moon |
/// | `#12 0.345 text` | docker build |
#[inline]
pub fn split(line: &str) -> Option<(&str, &str)> {
    let (label, text) = match *line.as_bytes().first()? {
        b' ' | b'\t' | b':' => return None,
        b'[' => {
            let (label, rest) = line[1..].split_once(']')?;
            // A time or a counter changes from line to line.
            let is_name = label.contains(char::is_alphabetic) || number(label).is_some();
            (
                Some(label.trim()).filter(|_| is_name)?,
                after_space(rest.strip_prefix(':').unwrap_or(rest))?,
            )
        }
        b'#' => {
            let (step, rest) = line.split_once(' ')?;
            let (time, text) = rest.split_once(' ').unwrap_or((rest, ""));
            number(&step[1..])
                .and(time.split_once('.').and_then(|(seconds, _)| number(seconds)))?;
            (step, text)
        }
        _ => {
            let end = memchr::memchr(b' ', line.as_bytes()).unwrap_or(line.len());
            let (word, rest) = line.split_at(end);
            match word.strip_suffix(':') {
                Some(label) => (label, after_space(rest)?),
                None => (word, after_space(rest.trim_ascii_start().strip_prefix('|')?)?),
            }
        }
    };
    let is_level = LOG_LEVELS.iter().any(|level| level.eq_ignore_ascii_case(label));
    (!is_level && (1..=LONGEST).contains(&label.len())).then_some((label, text))
}

/// pnpm's `packages/web test: text`. Prose has that shape too, so it needs its announcement.
pub fn split_pnpm(line: &str) -> Option<(&str, &str)> {
    let (folder, rest) = line.split_once(' ')?;
    let script = rest.split(' ').next()?.strip_suffix(':')?;
    let (label, rest) = line.split_at(folder.len() + 1 + script.len());
    Some((label, after_space(&rest[1..])?))
}

/// The label that `packages/web test$ mocha` announces.
#[inline]
pub fn announced_by_pnpm(line: &str) -> Option<&str> {
    let end = memchr::memchr(b'$', line.as_bytes())?;
    let (folder, script) = line[..end].split_once(' ')?;
    let is_label = !folder.is_empty() && !script.is_empty() && !script.contains(' ');
    (is_label && end <= LONGEST && line[end..].starts_with("$ ")).then(|| &line[..end])
}

fn after_space(text: &str) -> Option<&str> {
    text.strip_prefix(' ').or(text.is_empty().then_some(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_is_split_off_and_the_indentation_stays() {
        for (line, label) in [
            ("@shop/web:   ok", "@shop/web"),
            ("[0]   ok", "0"),
            ("[test:unit  ]   ok", "test:unit"),
            ("[@shop/web]:   ok", "@shop/web"),
            ("tests-1  |   ok", "tests-1"),
            ("#12 0.345   ok", "#12"),
        ] {
            assert_eq!(split(line), Some((label, "  ok")));
        }
        for line in
            ["[12:00:01] ok", "[2/9] ok", "[INFO] ok", "error: ok", "  a: ok", "a b", "# 1 ok"]
        {
            assert_eq!(split(line), None, "{line}");
        }
    }
}
