//! Prints a report, and adds it to the step summary. One that does not arrive is untrusted.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::host::Host;
use crate::process::{Context, Sink};
use crate::render::{Colour, Format};
use crate::report::{Report, Verdict};
use crate::tree::undelivered;

pub fn deliver(
    host: &Host,
    format: Option<Format>,
    look: impl FnOnce(Context) -> Report,
) -> Result<Verdict, String> {
    let format = format.unwrap_or_else(|| host.default_format());
    host.within(format, |context| {
        let summary = context.var("GITHUB_STEP_SUMMARY").map(|path| context.path(path));
        let mut report = look(context);
        if let (Format::Github, Some(path)) = (format, summary)
            && let Err(error) = append_summary(&report, &path)
        {
            report.distrust(undelivered("the step summary", &error));
        }
        print(&report, format, host)
            .map_err(|error| format!("the report could not be written: {error}"))?;
        // The process ends next, and freeing 100,000 items one by one would only delay that.
        Ok(std::mem::ManuallyDrop::new(report).verdict())
    })
}

fn append_summary(report: &Report, path: &Path) -> io::Result<()> {
    // The blank line ends whatever paragraph the step wrote before.
    let mut summary = b"\n\n".to_vec();
    let mut file = std::fs::File::options().append(true).create(true).open(path)?;
    if file.metadata()?.len() == 0 {
        summary.clear();
    }
    Format::Markdown.write(report, Colour::Off, &mut summary)?;
    file.write_all(&summary)
}

fn print(report: &Report, format: Format, host: &Host) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, &*host.stdout);
    if !format.is_for_machines() || host.stdout.is_terminal() {
        out.write_all(host.stdout.separator().as_bytes())?;
    }
    format.write(report, host.colour(&host.stdout), &mut out)?;
    out.flush()
}
