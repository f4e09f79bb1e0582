//! Finds the JSON in an answer that may have prose around it.

use std::ops::Range;

/// The plan's text, on the lines that it has in the answer, so that errors give the right place.
/// The error is the rest of a sentence about the answer.
pub fn plan_in(answer: &str) -> Result<String, String> {
    let fences = fences(answer);
    let is_object = |range: &&Range<usize>| answer[(*range).clone()].trim_start().starts_with('{');
    let has_tasks = |range: &&Range<usize>| answer[(*range).clone()].contains("\"tasks\"");
    let plans: Vec<_> = fences.iter().filter(is_object).filter(has_tasks).collect();
    // No line of JSON can start with a fence, so what comes before the first is prose or a plan.
    let outside = fences.first().map_or(answer, |first| &answer[..first.start]);
    let is_bare = outside.trim_start().starts_with('{') && outside.contains("\"tasks\"");
    let range = match plans[..] {
        [plan] if !is_bare => plan,
        [] if answer.trim_start().starts_with('{') => return Ok(answer.to_owned()),
        [] => {
            fences.iter().find(is_object).ok_or("holds no JSON object, bare or in a code fence")?
        }
        _ => return Err("holds more than one plan, and nothing says which is meant".to_owned()),
    };
    let lines_before = answer[..range.start].matches('\n').count();
    Ok("\n".repeat(lines_before) + &answer[range.clone()])
}

/// The content of each code fence. One that is never closed runs to the end.
fn fences(answer: &str) -> Vec<Range<usize>> {
    let (mut found, mut open, mut end) = (Vec::new(), None, 0);
    for line in answer.split_inclusive(['\n', '\r']) {
        let start = end;
        end += line.len();
        if open.is_none() {
            open = opening(line).map(|(mark, length)| (mark, start + length));
        }
        let Some((mark, content)) = open else { continue };
        let rest = answer[content.max(start)..end].trim_end();
        if rest.ends_with(mark) {
            found.push(content..content.max(start) + rest.trim_end_matches(['`', '~']).len());
            open = None;
        }
    }
    found.extend(open.map(|(_, content)| content..answer.len()));
    found
}

/// The mark that opens a fence on this line, and where its content starts.
fn opening(line: &str) -> Option<(&'static str, usize)> {
    let text = line.trim_start();
    let Some(mark) = ["```", "~~~"].into_iter().find(|mark| text.starts_with(mark)) else {
        return line.trim_end().ends_with("```json").then_some(("```", line.len()));
    };
    let rest = text.trim_start_matches(['`', '~']).trim_start();
    let rest = rest.trim_start_matches(char::is_alphanumeric);
    // Models also put the content, and even the closing mark, on this same line.
    let has_content = rest.trim_start().starts_with("{\"") || rest.trim() == "{";
    let skipped = if has_content || rest.trim_end().ends_with(mark) { rest.len() } else { 0 };
    Some((mark, line.len() - skipped))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const PLAN: &str = r#"{"tasks": ["use ```sql``` blocks"]}"#;

    #[test]
    fn the_plan_is_found_in_any_one_fence() {
        let forms = [
            "@",
            "```json @```",
            "{Note} first:\r\n  ~~~ JSON title=plan\r\n@\r\n  ~~~\r\n",
            "Here: ```json\n@\n```",
            "```sh\nmake\n```\n````\n@\n````\nThen:\n```json\n{\"port\": 80}\n```",
        ];
        for form in forms {
            assert_eq!(plan_in(&form.replace('@', PLAN)).unwrap().trim(), PLAN, "{form}");
        }
        for form in ["```\n@\n```\nOr:\n```\n@\n```", "@\n```\n@\n```", "So: @", "[@]"] {
            assert!(plan_in(&form.replace('@', PLAN)).is_err(), "{form}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]
        #[test]
        fn fences_lie_within_the_answer(answer in "(```|~~~|json|é|\\{|\"| |\n|`){0,12}") {
            prop_assert!(fences(&answer).into_iter().all(|range| answer.get(range).is_some()));
        }
    }
}
