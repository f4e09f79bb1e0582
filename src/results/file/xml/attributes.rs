//! Splits what follows the name in a start tag. This is the hottest loop of a large report, and
//! `quick-xml` would look at each byte of each value once more.

/// Gives each key with its value, still escaped. `None` if the text is not attributes.
#[inline]
pub fn each(mut rest: &str, mut take: impl FnMut(&str, &str)) -> Option<()> {
    loop {
        rest = rest.trim_ascii_start();
        if rest.is_empty() {
            return Some(());
        }
        let (key, after) = rest.split_at(rest.bytes().position(|b| b == b'=' || b <= b' ')?);
        let quoted = after.trim_ascii_start().strip_prefix('=')?.trim_ascii_start();
        let quote = quoted.bytes().next().filter(|quote| matches!(quote, b'"' | b'\''))?;
        let end = 1 + memchr::memchr(quote, &quoted.as_bytes()[1..])?;
        take(key, &quoted[1..end]);
        rest = &quoted[end + 1..];
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use quick_xml::events::attributes::Attributes;

    proptest! {
        #![proptest_config(crate::seeded(2048))]

        #[test]
        fn it_agrees_with_quick_xml(text in "( [aé]{1,2} ?=? ?('[a\"é= ]{0,3}'|\"[a' ]{0,3}\"|a|'a)){0,3}\n?") {
            let mut pairs = Vec::new();
            let ours = super::each(&text, |key, value| pairs.push([key, value].map(String::from)));
            let theirs: Result<Vec<_>, _> = Attributes::new(&text, 0)
                .with_checks(false)
                .map(|read| read.map(|pair| [pair.key.0, &*pair.value].map(String::from)))
                .collect();
            prop_assert_eq!(ours.map(|()| pairs), theirs.ok());
        }
    }
}
