//! Shows whether a check that measures coverage minds losing it.
//!
//! Each source file gets a long function that nothing calls. To report
//! coverage with no floor is common, so a check is `blind` only if it says that it failed.

use super::assertions::is_test_support;
use super::planting::Planter;
use crate::inventory::Language;
use crate::report::{Item, Status, Untrusted};
use crate::results::console::{Admission, admission};

const NAME: &str = "coverage";
const FAULT: &str = "when nine tenths of the code has no test";

/// Lines of the plant for each line of the file, and the most for one file.
const GROWTH: usize = 10;
const MOST_LINES: usize = 20_000;

pub fn try_coverage(planter: &mut Planter<'_>) -> Result<Option<Item>, Untrusted> {
    let green = &planter.proof.greens[0];
    let Some(before) = least_percentage(&green.outcome.printed) else { return Ok(None) };
    let sources = planter.texts(|path| {
        !is_test_support(path) && !planter.drives_the_check(path) && Language::of(path).is_some()
    });
    let texts = sources.into_iter().enumerate().filter_map(|(number, (path, text))| {
        let lines = MOST_LINES.min(GROWTH * text.lines().count());
        let untested = untested_function(Language::of(&path)?, number, lines)?;
        Some((path, text + &untested))
    });
    let texts: Vec<_> = texts.collect();
    if texts.is_empty() {
        return Ok(None);
    }
    let run = planter.run("adding code that no test runs", texts, planter.setup())?;
    let output = run.output.join("\n");
    // Otherwise the plant was not measured, or something stopped the check before that.
    if !least_percentage(&output).is_some_and(|now| now < before || before == 0.0)
        || run.outcome.refused.is_some()
    {
        return Ok(None);
    }
    let complaint = output.lines().map(str::trim).find(|line| {
        line.to_lowercase().contains("cover")
            && matches!(admission(line), Some(Admission::Failure | Admission::Error))
    });
    let item = |status| Item::new(NAME, status);
    Ok(match (run.outcome.is_green(), complaint) {
        (true, Some(line)) => Some(
            item(Status::Blind)
                .detail(format!("green {FAULT}\nit printed: {}", planter.masked(line)))
                .help("the floor is breached and the check exits 0; let that failure out"),
        ),
        (true, None) => Some(
            item(Status::Suspect)
                .detail(format!("green {FAULT}: it measures coverage, and enforces no floor"))
                .help("if a floor is set, see whether the tool knows that key and reads that file"),
        ),
        (false, Some(_)) => Some(item(Status::Passed).detail("noticed: code that no test runs")),
        (false, None) => None,
    })
}

/// The lowest figure of a report of coverage, if the output has one.
fn least_percentage(output: &str) -> Option<f64> {
    let figures = output.lines().flat_map(|line| {
        let is_total = line.trim_start().starts_with("All files");
        let is_of_coverage = line.starts_with("TOTAL") || line.to_lowercase().contains("coverage");
        // Istanbul's table has its percent signs in the heading.
        let words = line.split([' ', '|', '(', ')', ',']).filter_map(move |word| match is_total {
            true => Some(word),
            false => word.strip_suffix('%').filter(|_| is_of_coverage),
        });
        words.filter_map(|word| word.parse::<f64>().ok())
    });
    figures.min_by(f64::total_cmp)
}

/// Its branches are there for the floors that count those.
fn untested_function(language: Language, number: usize, lines: usize) -> Option<String> {
    let (head, step, end) = match language {
        Language::Python => {
            ("\n\ndef planted_NUMBER(n):\n", "    if n:\n        n += 1\n", "    return n\n")
        }
        Language::JavaScript => (
            "\nfunction plantedNUMBER(n = 0) {\n",
            "  if (n)\n    n += [n].map((it) => it).length;\n",
            "  return n;\n}\n",
        ),
        Language::Go => (
            "\nfunc PlantedNUMBER(n int) int {\n",
            "\tif n > 0 {\n\t\tn++\n\t}\n",
            "\treturn n\n}\n",
        ),
        Language::Ruby => ("\ndef planted_NUMBER(n)\n", "  n += 1 if n\n  n += 1\n", "  n\nend\n"),
        Language::Rust | Language::Java | Language::CMake => return None,
    };
    Some([&head.replace("NUMBER", &number.to_string()), &step.repeat(lines / 2), end].concat())
}
