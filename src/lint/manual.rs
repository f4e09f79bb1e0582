//! What `explain` prints about the rules, and `docs/lint-rules.md`.

use super::rule::{self, GROUPS, Rule};
use crate::report::view::RuleDescription;

pub fn descriptions() -> Vec<RuleDescription> {
    let describe = |&Rule { id, summary, explanation, help, .. }| RuleDescription {
        id,
        summary,
        explanation,
        help,
    };
    rule::all().map(describe).collect()
}

pub fn ids() -> impl Iterator<Item = &'static str> {
    rule::all().map(|rule| rule.id)
}

pub fn page(id: &str) -> Option<String> {
    let rule = rule::find(id)?;
    let Rule { id, summary, example, help, .. } = rule;
    let indented =
        |code: &str| code.lines().map(|line| format!("    {line}\n")).collect::<String>();
    let (faulty, fixed) = (indented(example.faulty), indented(example.fixed));
    Some(format!(
        "lint[{id}]: {summary}\n\n{}\n\nFor example, in {}:\n\n{faulty}\nWhat to do: {help}.\n\n\
        {fixed}\nTo keep it, say why in a comment on the line or above it:\n\n    \
        # truegreen: allow {id} -- reason\n",
        description(rule),
        example.file,
    ))
}

pub fn index() -> String {
    let row = |rule: &Rule| {
        format!(
            "  {:<22}{}{}\n",
            rule.id,
            rule.summary,
            if rule.is_default { "" } else { " (off)" }
        )
    };
    let group = |(title, rules): &(&str, &[&Rule])| {
        format!("Lint rules for {title}:\n{}\n", rules.iter().copied().map(row).collect::<String>())
    };
    GROUPS.iter().map(group).collect::<String>()
}

fn description(rule: &Rule) -> String {
    let switch = match rule.is_default {
        true => String::new(),
        false => format!("\n\nIt is off unless you pass `--enable {}`.", rule.id),
    };
    format!("{}\n\nIt leaves alone {}.{switch}", rule.explanation, rule.leaves_alone)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_of_the_docs_is_current() {
        let mut page = "# The rules of `lint`\n\n[`lint`](lint.md) applies these. ".to_owned();
        page += "`truegreen explain RULE` says what each leaves alone, and shows a fix.\n";
        for (title, rules) in GROUPS {
            page += &format!("\n| for {title} | on by default | finds |\n| --- | --- | --- |\n");
            for Rule { id, summary, is_default, .. } in *rules {
                let (on, summary) =
                    (if *is_default { "yes" } else { "no" }, summary.replace('|', "\\|"));
                page += &format!("| `{id}` | {on} | {summary} |\n");
            }
        }
        crate::assert_generated("docs/lint-rules.md", &page);
    }
}
