//! What a GitHub expression reads.

/// The contexts in the `${{ }}` of a text.
pub fn embedded_contexts(text: &str) -> impl Iterator<Item = String> {
    let expressions = text.contains('{').then(|| text.split("${{").skip(1)).into_iter().flatten();
    expressions.flat_map(|rest| contexts(rest.split("}}").next().unwrap_or_default()))
}

/// In lower case and with dots only, such as `needs.unit.result`. `env.NAME` is `$NAME`, as it is
/// in a script.
pub fn contexts(expression: &str) -> Vec<String> {
    let dotted = expression.replace("['", ".").replace("']", "").replace("[*]", ".*");
    let is_part = |c: char| c.is_alphanumeric() || matches!(c, '_' | '-' | '.' | '*');
    let outside_strings = dotted.split('\'').step_by(2);
    let paths = outside_strings.flat_map(|code| code.split(|c| !is_part(c)));
    let named = paths.filter_map(|path| match path.split_once('.').unwrap_or((path, "")) {
        ("env", name) => Some(format!("${name}")),
        ("needs" | "steps", _) => Some(path.to_lowercase()),
        _ => None,
    });
    named.collect()
}

/// An `if:` without its braces and spaces, in lower case.
pub fn bare(condition: &str) -> String {
    condition
        .replace("${{", "")
        .replace("}}", "")
        .split_whitespace()
        .collect::<String>()
        .to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contexts_are_found_in_every_spelling_and_not_in_strings() {
        let found =
            contexts("contains(needs.*.result, 'needs.a') || steps['Unit'].outcome == env.X");
        assert_eq!(found, ["needs.*.result", "steps.unit.outcome", "$X"]);
        assert_eq!(
            embedded_contexts("needs.a ${{ toJSON(needs) }}").collect::<Vec<_>>(),
            ["needs"]
        );
    }
}
