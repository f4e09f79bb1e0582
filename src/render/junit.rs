//! JUnit XML. No viewer may show a report that is not green as clean.

use std::borrow::Cow;
use std::io::{self, Write};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, Event};

use crate::report::{Counts, Item, Reason, Report, Status, Verdict, Weight};

/// Past this many, items without a name are left out, and the suite's header still counts them.
const MOST_UNNAMED: u64 = 10_000_000;

type Xml<'a> = Writer<&'a mut dyn Write>;

pub fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let counts = report.counts();
    let weighing = |weight| counts.sum(|status| report.weight(status) == weight);
    // A doubt about the whole run, or a breach that no item shows, needs a case of its own.
    let is_unseen =
        |reason: &&Reason| reason.verdict == Verdict::Untrusted || weighing(Weight::Problem) == 0;
    let reasons: Vec<_> = report.reasons().iter().filter(is_unseen).collect();
    let reasons_of =
        |verdict| reasons.iter().filter(|reason| reason.verdict == verdict).count() as u64;
    let totals = [
        ("tests", counts.total() + reasons.len() as u64),
        ("failures", weighing(Weight::Problem) + reasons_of(Verdict::Red)),
        ("errors", weighing(Weight::Doubt) + reasons_of(Verdict::Untrusted)),
        ("skipped", weighing(Weight::Neutral)),
    ]
    .map(|(key, count)| (key, count.to_string()));
    let suite = format!("truegreen {}", report.command());
    let header = || {
        totals.iter().map(|(key, count)| (*key, count.as_str())).chain([("name", suite.as_str())])
    };

    let mut xml = Writer::new_with_indent(out, ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(header()).write_inner_content(|xml| {
        // The package tells `reports` to read the rest as truegreen means it.
        let attributes = header().chain([("package", "truegreen")]);
        xml.create_element("testsuite").with_attributes(attributes).write_inner_content(|xml| {
            write_properties(xml, report)?;
            report.items().iter().try_for_each(|item| write_item(xml, report, item, None))?;
            write_unnamed(xml, report)?;
            reasons.iter().try_for_each(|reason| write_reason(xml, reason))
        })?;
        Ok(())
    })?;
    writeln!(xml.get_mut())
}

fn write_properties(xml: &mut Xml<'_>, report: &Report) -> io::Result<()> {
    let subject = report.subject();
    let properties = [
        ("truegreen.waiver", report.waiver()),
        ("truegreen.commit", subject.commit.as_deref()),
        ("truegreen.tree", subject.tree.as_deref()),
        ("truegreen.shard", subject.shard.as_deref()),
    ];
    if properties.iter().all(|(_, value)| value.is_none()) {
        return Ok(());
    }
    xml.create_element("properties").write_inner_content(|xml| {
        for (name, value) in properties.into_iter().filter_map(|(name, value)| Some((name, value?)))
        {
            let property = [("name", name), ("value", value)].map(attribute);
            xml.create_element("property").with_attributes(property).write_empty()?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_unnamed(xml: &mut Xml<'_>, report: &Report) -> io::Result<()> {
    let named: Counts = report.items().iter().map(|item| (item.status, 1)).collect();
    for (status, count) in report.counts().iter() {
        for number in 1..=count.saturating_sub(named[status]).min(MOST_UNNAMED) {
            let item = Item::new(format!("(unnamed {status} {number})"), status);
            write_item(xml, report, &item, Some("truegreen.unnamed"))?;
        }
    }
    Ok(())
}

fn write_item(
    xml: &mut Xml<'_>,
    report: &Report,
    item: &Item,
    class: Option<&str>,
) -> io::Result<()> {
    let line = item.line.map(|line| line.to_string());
    // No element tells these statuses from their like.
    let is_subtle = item.status == Status::Xpassed || report.weight(item.status) == Weight::Doubt;
    let status = is_subtle.then(|| format!("truegreen.{}", item.status));
    let case = [
        ("name", Some(item.name.as_str())),
        ("classname", class.or(item.suite.as_deref())),
        ("file", item.path.as_deref()),
        ("line", line.as_deref()),
        ("status", status.as_deref()),
    ];
    let case: Vec<_> = case.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    let (element, kind) = match (report.weight(item.status), item.status) {
        (_, Status::Flaky) => ("flakyFailure", "flaky"),
        (Weight::Evidence, _) => return write_case(xml, &case, None),
        (Weight::Neutral, status) => ("skipped", status.name()),
        (Weight::Problem, status) => ("failure", status.name()),
        (Weight::Doubt, _) => ("error", "untrusted"),
    };
    let message = item.detail.as_deref().unwrap_or(item.status.name());
    write_case(xml, &case, Some((element, kind, message)))
}

fn write_reason(xml: &mut Xml<'_>, reason: &Reason) -> io::Result<()> {
    let (element, kind) =
        if reason.verdict == Verdict::Red { ("failure", "red") } else { ("error", "untrusted") };
    let message = format!("{}\nhelp: {}", reason.message, reason.help);
    let name = format!("truegreen: {}", reason.code);
    let case = [("name", &*name), ("classname", "truegreen.reason")];
    write_case(xml, &case, Some((element, kind, &message)))
}

fn write_case(
    xml: &mut Xml<'_>,
    case: &[(&str, &str)],
    outcome: Option<(&str, &str, &str)>,
) -> io::Result<()> {
    let case = xml.create_element("testcase").with_attributes(case.iter().copied().map(attribute));
    match outcome {
        None => case.write_empty(),
        Some((element, kind, message)) => case.write_inner_content(|xml| {
            let attributes = [("type", kind), ("message", message)].map(attribute);
            xml.create_element(element).with_attributes(attributes).write_empty().map(drop)
        }),
    }
    .map(drop)
}

/// XML has no way to write most control characters, even escaped.
fn attribute<'a>((key, value): (&'a str, &'a str)) -> (&'a str, Cow<'a, str>) {
    let is_forbidden =
        |c: char| (c.is_control() && !"\t\n\r".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    let replaced = value.contains(is_forbidden).then(|| value.replace(is_forbidden, "\u{fffd}"));
    (key, replaced.map_or(value.into(), Cow::Owned))
}
