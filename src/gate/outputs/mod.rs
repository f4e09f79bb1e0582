//! The files that a verdict is written to. One that does not arrive makes it untrusted.

mod earlier;

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueEnum};

use earlier::Earlier;
pub use earlier::Inputs;

use super::Gate;
use crate::process::Context;
use crate::receipt::{Draft, Recording, Scope, remove_earlier, spare_key};
use crate::render::{Colour, Format};
use crate::report::{Policy, Profile, Report, Untrusted, Verdict};
use crate::tree::{OutFile, undelivered};

#[derive(Args, Clone, Default)]
pub struct Outputs {
    /// Also write the report to a file, such as junit=report.xml (repeatable)
    #[arg(long, value_name = "FORMAT=FILE", value_parser = OsStringValueParser::new().try_map(|text| Outputs::report_file(&text)))]
    pub out: Vec<(Format, PathBuf)>,

    /// Record the verdict and the git tree for `truegreen verify`, and the output in FILE.log
    #[arg(long, value_name = "FILE")]
    pub receipt: Option<PathBuf>,

    /// Sign the receipt with this SSH key
    #[arg(long, value_name = "KEY")]
    pub sign: Option<PathBuf>,

    #[arg(skip)]
    pub inputs: Inputs,
}

/// A file that is made from the report.
enum Wanted {
    Report(Format, PathBuf, Option<Permissions>),
    Receipt(Box<Draft>),
}

impl Outputs {
    /// Reads `FORMAT=FILE`.
    pub fn report_file(text: &OsStr) -> Result<(Format, PathBuf), String> {
        let halves = memchr::memchr(b'=', text.as_bytes()).map(|at| text.as_bytes().split_at(at));
        let file = halves.filter(|(_, path)| path.len() > 1).and_then(|(name, path)| {
            let format = Format::from_str(str::from_utf8(name).ok()?, true).ok()?;
            Some((format, OsStr::from_bytes(&path[1..]).into()))
        });
        file.ok_or_else(|| {
            let values = Format::value_variants().iter().filter_map(Format::to_possible_value);
            let names: Vec<_> = values.map(|value| value.get_name().to_owned()).collect();
            format!("write it as FORMAT=FILE, where FORMAT is one of {}", names.join(", "))
        })
    }

    /// Takes away the files of an earlier run, ahead of a gate that has yet to wait its turn.
    pub fn withdraw(&self, context: &Context) {
        // What fails here fails again when the gate starts, and is reported then.
        self.clear(context);
        let _ = self.withdraw_receipt(context);
    }

    /// Takes away an earlier receipt, unless the key lies in its place.
    pub fn withdraw_receipt(&self, context: &Context) -> Result<(), Untrusted> {
        if let Some(path) = &self.receipt {
            spare_key(path, self.sign.as_deref(), context)?;
            let _ = remove_earlier(&context.path(path));
        }
        Ok(())
    }

    /// Runs a gate and writes the files. `command` says, for a receipt, what was run.
    pub fn judge(
        &self,
        profile: Profile,
        gate: &dyn Gate,
        context: &Context,
        policy: Policy,
        command: impl FnOnce() -> String,
    ) -> Report {
        // Under a path that a gate asks for, an earlier report would count as new work.
        let is_work = matches!(gate.scope(), Scope::Made(_));
        let own = if is_work { &Self { inputs: Inputs::default(), ..self.clone() } } else { self };
        own.write(context, || {
            let recording = self.receipt.as_deref().map(|path| {
                let reports: Vec<_> = self.out.iter().map(|(_, path)| context.path(path)).collect();
                Recording::begin(path, self.sign.as_deref(), &reports, gate.scope(), context)
            });
            // If there can be no receipt the gate still runs, since what it finds is worth having.
            let logged = match &recording {
                Some(Ok(recording)) => &Context { output: recording.output(), ..context.clone() },
                _ => context,
            };
            let mut report = super::judge(profile, gate, logged, policy);
            let draft = recording.map(|recording| recording?.finish(command(), &mut report));
            (report, draft.into_iter().collect())
        })
    }

    /// Writes the report of a `look`, and the receipts that it gives. The report names the last.
    pub fn write(
        &self,
        context: &Context,
        look: impl FnOnce() -> (Report, Result<Vec<Draft>, Untrusted>),
    ) -> Report {
        let earlier = self.clear(context);
        let (mut report, drafts) = look();
        let mut wanted = Vec::new();
        for ((format, path), earlier) in self.out.iter().zip(earlier) {
            let file = |mode| Wanted::Report(*format, context.path(path), mode);
            match earlier {
                Err(error) => report.distrust(undelivered(&context.display(path), &error)),
                // A run that could not look does not know which tests there are.
                Ok(Earlier::Baseline) if report.verdict() == Verdict::Untrusted => {
                    report.note(format!("{} is kept as the baseline", context.display(path)));
                }
                Ok(Earlier::Removed(mode)) => wanted.push(file(Some(mode))),
                Ok(_) => wanted.push(file(None)),
            }
        }
        // A receipt comes last, so it is never put in place while a report can still fail.
        for draft in drafts.map_err(|doubt| report.distrust(doubt)).unwrap_or_default() {
            report.set_receipt(Some(draft.name.clone()));
            wanted.push(Wanted::Receipt(Box::new(draft)));
        }
        write_files(&mut report, wanted, context);
        report
    }

    fn clear(&self, context: &Context) -> Vec<io::Result<Earlier>> {
        let places = self.out.iter().map(|(format, path)| (*format, context.path(path)));
        places.map(|(format, path)| self.inputs.withdraw(format, &path, context)).collect()
    }
}

/// Every file is staged before any is put in place, so none says green while another failed.
fn write_files(report: &mut Report, mut wanted: Vec<Wanted>, context: &Context) {
    loop {
        let stage = |(index, file): (usize, &Wanted)| {
            file.stage(report, context).map_err(|doubt| (index, doubt))
        };
        let staged: Result<Vec<_>, _> = wanted.iter().enumerate().map(stage).collect();
        let placed = staged.and_then(|files| {
            files.into_iter().enumerate().try_for_each(|(index, file)| {
                file.put_in_place().map_err(|error| (index, wanted[index].failed(&error, context)))
            })
        });
        let Err((index, doubt)) = placed else { return };
        if let Wanted::Receipt(_) = wanted.remove(index) {
            report.set_receipt(None);
            // The receipts of one verdict are all there, or none is.
            wanted.retain(|file| {
                let Wanted::Receipt(draft) = file else { return true };
                let _ = remove_earlier(&draft.path);
                false
            });
        }
        report.distrust(doubt);
    }
}

impl Wanted {
    fn stage(&self, report: &Report, context: &Context) -> Result<OutFile, Untrusted> {
        let failed = |error| self.failed(&error, context);
        let staged = match self {
            Self::Report(format, path, mode) => {
                let staged = OutFile::stage(path, |out| format.write(report, Colour::Off, out));
                if let (Ok(OutFile::Staged(file, _)), Some(mode)) = (&staged, mode) {
                    file.as_file().set_permissions(mode.clone()).map_err(failed)?;
                }
                staged
            }
            Self::Receipt(draft) => {
                let sealed = draft.seal(report, context)?;
                OutFile::stage(&draft.path, |out| out.write_all(&sealed))
            }
        };
        staged.map_err(failed)
    }

    fn failed(&self, error: &io::Error, context: &Context) -> Untrusted {
        match self {
            Self::Report(_, path, _) => undelivered(&context.display(path), error),
            Self::Receipt(draft) => undelivered(&draft.name, error),
        }
    }
}
