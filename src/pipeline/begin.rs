//! Begins a run at HEAD. Whatever can be refused is refused before anything is written.

use std::path::Path;

use super::journal::Journal;
use super::record::{Begun, Commit, Record, SCHEMA, Setting};
use super::run::{Run, approvers};
use super::run_folder::{RunFolder, random, state_folder};
use super::workspace::{Liveness, Store, Writable, carry, filters, make_fifo, remotes, settings};
use crate::config::{Committed, Config, FILE_NAME, Pipeline};
use crate::gate::Purpose;
use crate::process::Context;
use crate::report::codes::command::NOT_STARTED;
use crate::report::codes::config::{BAD_CONFIG, NO_CONFIG};
use crate::report::codes::general::{BAD_USAGE, GIT_FAILED};
use crate::report::codes::pipeline::{RUN_TAKEN, STATE_FAILED};
use crate::report::words::listed;
use crate::report::{Untrusted, bail};
use crate::tree::{Git, abbreviated};

/// Every command gets the request as a variable, and Linux takes none above 128 KiB.
const LONGEST_REQUEST: usize = 100_000;

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

/// The run, and advice about what it leaves out.
pub fn begin(
    context: &Context,
    request: &str,
    id: Option<&str>,
    strict: bool,
) -> Result<(Run, Vec<String>), Untrusted> {
    if request.trim().is_empty() || request.len() > LONGEST_REQUEST {
        let reason =
            BAD_USAGE.because(format!("the request is blank, or over {LONGEST_REQUEST} bytes"));
        bail!(reason.help("say what should be done; put a long text in a committed file"));
    }
    let home = RunFolder::vacant(context, &id.map_or_else(new_id, |id| Ok(id.to_owned()))?)?;
    let user = Git::open(context)?;
    check_git(&user)?;
    let (base, committed) = base_and_config(context, &user)?;
    let (pipeline, folder) = (&committed.config.pipeline, &committed.folder);
    let remotes = remotes::recorded(&user)?;
    filters::refuse_annex(&user)?;
    approvers(&user, &base.id, &committed)?;
    Writable::find(context, pipeline, &user, folder)?;
    carry::named(pipeline, folder)?;
    check_targets(pipeline, &remotes)?;
    check_places(context, &user, pipeline, &home)?;
    check_agents(context, pipeline)?;

    let begun = Begun {
        schema: SCHEMA,
        nonce: random(16)?,
        request: request.to_owned(),
        repository: user.top().to_owned(),
        folder: folder.clone(),
        base,
        remotes,
        identity: settings::identity(&user)?,
        strict,
    };
    let changes = ["-c", "core.fsmonitor=false", "status", "--porcelain", "--ignore-submodules"];
    let note = format!(
        "the run starts from {}; the uncommitted changes in your checkout are not part of it",
        abbreviated(&begun.base.id)
    );
    let notes = (!user.bytes(changes)?.is_empty()).then_some(note).into_iter().collect();
    let lock = home.build(|draft| {
        Store::create(context, draft, user.top())?;
        make_fifo(context, &Liveness::of(draft).0)?;
        let mut journal = Journal::create(&draft.journal())?;
        journal.append(&journal.entry(Record::Begun(begun)))
    })?;
    Ok((Run::read(context, home, Some(lock))?, notes))
}

fn new_id() -> Result<String, Untrusted> {
    Ok(format!("{}-{}", jiff::Timestamp::now().strftime("%Y%m%d"), random(3)?))
}

/// An older one would fail only at the first merge of two tasks, when their agents have been paid.
fn check_git(git: &Git) -> Result<(), Untrusted> {
    let said = git.text(["version"])?;
    let mut numbers = said.split([' ', '.']).filter_map(|word| word.parse::<u32>().ok());
    if numbers.next().zip(numbers.next()).is_none_or(|version| version >= OLDEST_GIT) {
        return Ok(());
    }
    let (major, minor) = OLDEST_GIT;
    let reason =
        GIT_FAILED.because(format!("a pipeline needs git {major}.{minor}, and this is {said}"));
    Err(reason.help("put a newer git on PATH").into())
}

fn base_and_config(context: &Context, user: &Git) -> Result<(Commit, Committed), Untrusted> {
    let absent = || {
        let reason =
            NO_CONFIG.because(format!("HEAD has no {FILE_NAME} here or in a folder above"));
        reason.help(match Config::nearest(context) {
            Some(_) => "commit it; a run takes its config from the commit that it starts at",
            None => "run `truegreen init --pipeline`, and commit the result",
        })
    };
    let id = user.find_commit("HEAD")?.ok_or_else(absent)?;
    let here = context.dir.strip_prefix(user.top()).unwrap_or(Path::new(""));
    let committed = Config::from_commit(user, &id, here)?.ok_or_else(absent)?;
    if committed.config.pipeline.steps.is_empty() {
        let reason = BAD_CONFIG.because(format!("the {FILE_NAME} of HEAD has no [[step]]"));
        bail!(reason.help("add steps, and commit them; `truegreen init --pipeline` has some"));
    }
    Ok((Commit { tree: user.tree_of(&id)?, id }, committed))
}

/// A branch of the copy is gone with the copy, so a merge into one would prove nothing.
fn check_targets(pipeline: &Pipeline, remotes: &[Setting]) -> Result<(), Untrusted> {
    let names =
        remotes.iter().filter_map(|(key, _)| key.strip_prefix("remote.")?.strip_suffix(".url"));
    for step in &pipeline.steps {
        let Some(into) = step.gate.as_ref().and_then(|gate| gate.text("into")) else { continue };
        let short = into.trim_start_matches("refs/remotes/").trim_start_matches("remotes/");
        let branch_of = |remote| short.strip_prefix(remote)?.strip_prefix('/');
        if !names.clone().filter_map(branch_of).any(|branch| !branch.is_empty()) {
            let help = match listed(names) {
                names if names.is_empty() => "add a remote with `git remote add`".to_owned(),
                names => format!("write it as REMOTE/BRANCH; this repository has {names}"),
            };
            let problem = format!("`{into}` is not a remote's branch");
            bail!(step.error("into", &problem).help(help));
        }
    }
    Ok(())
}

/// A reviewer that is not installed would be missed only when the workers have been paid.
fn check_agents(context: &Context, pipeline: &Pipeline) -> Result<(), Untrusted> {
    for step in &pipeline.steps {
        if let Some(agent) = step.agents().find(|agent| context.which(agent.name).is_none()) {
            let message = format!("`{}` calls {}, which is not on PATH", step.name, agent.name);
            let help = format!("install it, or commit another agent in {FILE_NAME}");
            bail!(NOT_STARTED.because(message).help(help));
        }
    }
    Ok(())
}

fn check_places(
    context: &Context,
    user: &Git,
    pipeline: &Pipeline,
    home: &RunFolder,
) -> Result<(), Untrusted> {
    let state = state_folder(context)?;
    if state.starts_with(user.top())
        && user.ask(["check-ignore".as_ref(), state.join("runs").as_os_str()])?.is_none()
    {
        let reason = STATE_FAILED.because(format!("{} is inside the checkout", state.display()));
        bail!(reason.help("set XDG_STATE_HOME to a folder outside it"));
    }
    if !pipeline.steps.iter().any(|step| step.purpose == Purpose::Commit) {
        return Ok(());
    }
    for branch in [home.branch(), "truegreen".to_owned()] {
        if user.find_commit(&format!("refs/heads/{branch}"))?.is_some() {
            let message = format!("the branch `{branch}` is in the way of this run's own");
            let help = format!("choose another --id, or rename it: git branch -m {branch} NAME");
            bail!(RUN_TAKEN.because(message).help(help));
        }
    }
    Ok(())
}
