//! The files that a verdict is written to. One that does not arrive makes it untrusted.

mod earlier;

use std::ffi::OsStr;
use std::fs::Permissions;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use earlier::Earlier;
pub use earlier::Inputs;

use super::Gate;
use crate::process::Context;
use crate::receipt::{Receipt, Recording, Scope, remove_earlier, spare_key};
use crate::render::{Colour, Format};
use crate::report::{Policy, Profile, Report, Untrusted, Verdict};
use crate::tree::{OutFile, undelivered};

/// `--out`, `--receipt` and `--sign`.
#[derive(Clone, Default)]
pub struct Outputs {
    pub reports: Vec<(Format, PathBuf)>,
    pub receipt: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub inputs: Inputs,
}

/// A file that is made from the report.
enum Wanted<'a> {
    Report(Format, PathBuf, Option<Permissions>),
    Receipt(&'a Recording, Box<Receipt>),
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
        self.clear(&self.inputs, context);
        let _ = self.withdraw_receipt(context);
    }

    /// Takes away an earlier receipt, unless the key lies in its place.
    pub fn withdraw_receipt(&self, context: &Context) -> Result<(), Untrusted> {
        if let Some(path) = &self.receipt {
            spare_key(path, self.key.as_deref(), context)?;
            let _ = remove_earlier(&context.path(path));
        }
        Ok(())
    }

    /// Writes only the reports, for a command that keeps a receipt of its own.
    pub fn report(&self, context: &Context, look: impl FnOnce() -> Report) -> Report {
        let earlier = self.clear(&self.inputs, context);
        let mut report = look();
        let mut wanted = self.wanted(earlier, &mut report, context);
        write_files(&mut report, &mut wanted, context);
        report
    }

    fn clear(&self, inputs: &Inputs, context: &Context) -> Vec<Result<Earlier, Untrusted>> {
        let withdraw = |(format, path): &(Format, PathBuf)| {
            let earlier = inputs.withdraw(*format, &context.path(path), context);
            earlier.map_err(|error| undelivered(&context.display(path), &error))
        };
        self.reports.iter().map(withdraw).collect()
    }

    fn wanted(
        &self,
        earlier: Vec<Result<Earlier, Untrusted>>,
        report: &mut Report,
        context: &Context,
    ) -> Vec<Wanted<'static>> {
        let mut wanted = Vec::new();
        for ((format, path), earlier) in self.reports.iter().zip(earlier) {
            let path = context.path(path);
            match earlier {
                Err(doubt) => report.distrust(doubt),
                // A run that could not look does not know which tests there are.
                Ok(Earlier::Baseline) if report.verdict() == Verdict::Untrusted => {
                    report.note(format!("{} is kept as the baseline", context.display(path)));
                }
                Ok(Earlier::Removed(mode)) => {
                    wanted.push(Wanted::Report(*format, path, Some(mode)))
                }
                Ok(_) => wanted.push(Wanted::Report(*format, path, None)),
            }
        }
        wanted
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
        let inputs = if is_work { Inputs::default() } else { self.inputs.clone() };
        let earlier = self.clear(&inputs, context);
        let recording = self.receipt.as_deref().map(|path| {
            let reports: Vec<_> = self.reports.iter().map(|(_, path)| context.path(path)).collect();
            Recording::begin(path, self.key.as_deref(), &reports, gate.scope(), context)
        });
        // If there can be no receipt the gate still runs, since what it finds is worth having.
        let logged = match &recording {
            Some(Ok(recording)) => &Context { output: recording.output(), ..context.clone() },
            _ => context,
        };
        let mut report = super::judge(profile, gate, logged, policy);

        let mut wanted = self.wanted(earlier, &mut report, context);
        // The receipt comes last, so it is never put in place while another file can still fail.
        match &recording {
            Some(Ok(recording)) => match recording.finish(command(), &mut report) {
                Ok(receipt) => {
                    report.set_receipt(Some(context.display(&recording.path)));
                    wanted.push(Wanted::Receipt(recording, Box::new(receipt)));
                }
                Err(doubt) => report.distrust(doubt),
            },
            Some(Err(doubt)) => report.distrust(doubt.clone()),
            None => {}
        }
        write_files(&mut report, &mut wanted, context);
        report
    }
}

/// Every file is staged before any is put in place, so none says green while another failed.
fn write_files(report: &mut Report, wanted: &mut Vec<Wanted<'_>>, context: &Context) {
    loop {
        let stage = |(index, file): (usize, &Wanted<'_>)| {
            file.stage(report, context).map_err(|doubt| (index, doubt))
        };
        let staged: Result<Vec<_>, _> = wanted.iter().enumerate().map(stage).collect();
        let placed = staged.and_then(|files| {
            files.into_iter().enumerate().try_for_each(|(index, file)| {
                file.put_in_place().map_err(|error| (index, wanted[index].failed(&error, context)))
            })
        });
        let Err((index, doubt)) = placed else { return };
        if matches!(wanted.remove(index), Wanted::Receipt(..)) {
            report.set_receipt(None);
        }
        report.distrust(doubt);
    }
}

impl Wanted<'_> {
    fn path(&self) -> &Path {
        match self {
            Self::Report(_, path, _) => path,
            Self::Receipt(recording, _) => &recording.path,
        }
    }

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
            Self::Receipt(recording, receipt) => {
                let sealed = recording.seal(receipt, report)?;
                OutFile::stage(self.path(), |out| out.write_all(&sealed))
            }
        };
        staged.map_err(failed)
    }

    fn failed(&self, error: &io::Error, context: &Context) -> Untrusted {
        undelivered(&context.display(self.path()), error)
    }
}
