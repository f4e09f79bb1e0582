//! `explain`: what a reason code or a lint rule means.

use clap::Args;

use crate::lint::manual;
use crate::render::one_line;
use crate::report::words::did_you_mean;
use crate::report::{Code, codes};

/// Describe a reason code or a lint rule, or list them all
#[derive(Args)]
pub struct Explain {
    /// The code in a report's brackets, such as nothing-passed or pipe-status
    code: Option<String>,
}

pub fn text(request: &Explain) -> Result<String, String> {
    let Some(wanted) = &request.code else { return Ok(index()) };
    // A report prints it as `red[CODE]:`.
    let id = wanted.split(['[', ']']).nth(1).unwrap_or(wanted).to_lowercase().replace('_', "-");
    let page = codes::all().find(|code| code.id == id).map(page).or_else(|| manual::page(&id));
    page.ok_or_else(|| {
        let guess = did_you_mean(&id, codes::all().map(|code| code.id).chain(manual::ids()));
        let (code, guess) = (one_line(wanted), guess.map(|it| it + " ").unwrap_or_default());
        format!("there is no code `{code}`\n  help: {guess}`truegreen explain` lists them all")
    })
}

fn page(code: &Code) -> String {
    let Code { id, verdict, meaning, example, help } = code;
    format!("{verdict}[{id}]\n\n{meaning}\n\nFor example: {example}\n\nWhat to do: {help}.\n")
}

fn index() -> String {
    let area = |(title, codes): &(&str, &[&Code])| {
        let rows = codes.iter().map(|code| format!("  {:<22}{}\n", code.id, code.verdict));
        format!("{title}:\n{}\n", rows.collect::<String>())
    };
    codes::AREAS.iter().map(area).collect::<String>()
        + &manual::index()
        + "For more, run: truegreen explain CODE\n"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_page_of_reasons_is_current() {
        let mut page = "# Reason codes\n\nEach reason in a report has one of these codes, which stay the same in later releases.\n\
            `truegreen explain CODE` adds an example and what to do. [Lint rules](lint-rules.md) have their own page.\n"
            .to_owned();
        for (title, codes) in codes::AREAS {
            page += &format!("\n## {title}\n\n| code | verdict | meaning |\n| --- | --- | --- |\n");
            for Code { id, verdict, meaning, .. } in *codes {
                page += &format!("| `{id}` | {verdict} | {} |\n", meaning.replace('|', "\\|"));
            }
        }
        crate::assert_generated("docs/reasons.md", &page);
    }
}
