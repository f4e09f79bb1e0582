//! Delivers the stop hook's answer, whatever happens on the way to it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::host::{self, Host};
use crate::hook::{Answer, Hook};
use crate::process::Sink;
use crate::render::Format;
use crate::report::{Verdict, secrets};

pub fn serve(hook: Hook, host: &Host) -> Result<Verdict, String> {
    let agent = hook.agent;
    let context = host.context(Format::Json);
    let answer = context.clone().and_then(|context| {
        catch_unwind(AssertUnwindSafe(|| hook.answer(context))).map_err(|_| "it crashed".into())
    });
    let mut answer = answer.unwrap_or_else(|problem| {
        Answer::Block(format!("truegreen: untrusted. The hook could not check: {problem}"))
    });
    if let Answer::Block(text) | Answer::Tell(text) = &mut answer {
        secrets::mask_in_place(text);
    }
    if let Answer::Tell(message) = &answer {
        let _ = host.stderr.send(format!("{message}\n").as_bytes());
    }
    let printed = host.print(&format!("{}\n", agent.form(&answer)));
    if let Some(signal) = context.ok().and_then(|context| context.signals.received()) {
        host::die_of(signal);
    }
    printed
}
