//! The INI files of Python's tools. Any text can be read.

use std::collections::HashMap;

use super::place::{Span, lines};

/// The lines of each value, by its key in lower case. A value goes on over the indented lines
/// below its key.
pub type Section = HashMap<String, Vec<Span>>;

/// Each section with its name, in order.
pub fn sections(text: &str) -> Vec<(&str, Section)> {
    let (mut sections, mut key) = (Vec::<(&str, Section)>::new(), String::new());
    for (span, is_indented) in lines(text) {
        let line = &text[span.clone()];
        match (sections.last_mut(), line.split_once(['=', ':'])) {
            _ if line.starts_with(['#', ';']) => {}
            _ if !is_indented && line.starts_with('[') => {
                sections.push((line[1..].split(']').next().unwrap_or_default(), Section::new()));
            }
            (Some((_, section)), _) if is_indented => {
                section.entry(key.clone()).or_default().push(span)
            }
            (Some((_, section)), Some((name, value))) => {
                key = name.trim().to_lowercase();
                let value = span.end - value.trim_start().len()..span.end;
                section
                    .insert(key.clone(), Vec::from_iter(Some(value).filter(|it| !it.is_empty())));
            }
            _ => {}
        }
    }
    sections
}
