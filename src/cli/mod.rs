//! The command line. The only module that reads the process's own surroundings, or exits.
//!
//! `arguments` turns them into a request, `host` gives it a context with the real streams,
//! environment and signals, and `deliver` prints the report. The exit code is the verdict, and
//! whatever else goes wrong is untrusted.

mod arguments;
mod deliver;
mod explain;
mod generate;
mod hook;
mod host;
mod mistakes;
mod options;
mod pipeline;

use std::process::ExitCode;

use arguments::Request;
use host::Host;
use options::Options;

use crate::gate::Gate;
use crate::process::shell_quote;
use crate::render::Format;
use crate::report::{Profile, Verdict, secrets};

/// Runs truegreen with this process's arguments.
pub fn main() -> ExitCode {
    let entered =
        crate::process::confinement::enter(std::env::args_os().skip(1), std::env::var_os("PATH"));
    let entered = entered.or_else(|| crate::pipeline::relay(std::env::args_os().skip(1)));
    if let Some(code) = entered.or_else(crate::prove::stand_in) {
        return ExitCode::from(code);
    }
    choose_temporary_folder();
    // Exit 1 means red and nothing else, so every other way to fail ends as untrusted.
    let verdict = std::panic::catch_unwind(serve).unwrap_or(Verdict::Untrusted);
    ExitCode::from(verdict.exit_code())
}

/// truegreen's own files go elsewhere if TMPDIR leads nowhere. Commands still get it as it is.
fn choose_temporary_folder() {
    let places = [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into()];
    let mut places = places.into_iter().filter_map(|place| place.canonicalize().ok());
    let is_writable = |place: &_| rustix::fs::access(place, rustix::fs::Access::WRITE_OK).is_ok();
    if let Some(place) = places.find(|place| place.is_dir() && is_writable(place)) {
        let _ = tempfile::env::override_temp_dir(&place);
    }
}

fn serve() -> Verdict {
    let host = Host::new();
    let served = match arguments::parse(std::env::args_os().collect(), || host.enable_debug()) {
        Ok(Request::Judge(kind, gate, options)) => judge(&host, kind.profile, &*gate, &options),
        Ok(Request::Explain(request)) => explain::text(&request).and_then(|text| host.print(&text)),
        Ok(Request::Generate(request)) => {
            request.text(arguments::definition(None)).and_then(|text| host.print(&text))
        }
        Ok(Request::Hook(hook)) => hook::serve(hook, &host),
        Ok(Request::Init(init)) => host
            .context(Format::Human)
            .and_then(|context| init.write(&context, |text| host.print(text))),
        Ok(Request::Pipeline(action, options)) => action.serve(options, &host),
        Err(usage) => host.print_usage(&usage),
    };
    served.unwrap_or_else(|problem| host.complain(&problem))
}

fn judge(
    host: &Host,
    profile: Profile,
    gate: &dyn Gate,
    options: &Options,
) -> Result<Verdict, String> {
    if options.outputs.sign.is_some() && options.outputs.receipt.is_none() {
        return Err("--sign has nothing to sign\n  help: add --receipt FILE".to_owned());
    }
    deliver::deliver(host, options.format, |context| {
        options.outputs.judge(profile, gate, &context, options.policy(), command_line)
    })
}

fn command_line() -> String {
    let words = std::env::args_os().skip(1);
    let words = words.map(|word| shell_quote(&secrets::mask_argument(&word.to_string_lossy())));
    format!("truegreen {}", words.collect::<Vec<_>>().join(" "))
}
