//! The test commands of a project's CI, in place of those that its files suggest.
//!
//! CI knows the settings, variables and build steps that the tests need. Where one of its commands
//! cannot be run here as it is written, the suggested check stays.

mod family;
mod job;

use std::collections::BTreeMap;

use family::{Family, Purpose, SIDELINES, own_script};
use job::Command;

use super::check::Check;
use super::project::Folder;
use crate::command::{CommandLine, Invocation, Tool};
use crate::process::shell_quote;
use crate::syntax::Text;
use crate::syntax::name::has_word;
use crate::workflow::{Host, Job};

/// The usual places of what decides how CI runs, also on hosts that are not read.
const CI_PATHS: [&str; 10] = [
    ".github/workflows",
    ".github/actions",
    ".gitlab-ci.yml",
    ".gitlab/ci",
    ".circleci",
    ".travis.yml",
    ".buildkite",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
];

/// More commands than this for one suite are a matrix that is written out.
const MOST_COMMANDS: usize = 8;

pub fn paths(top: &Folder<'_>) -> Vec<String> {
    let usual = CI_PATHS.into_iter().filter(|path| top.has(path));
    let others = top.files().filter(|file| Host::is_entry(file) && !CI_PATHS.contains(file));
    usual.chain(others).map(String::from).collect()
}

pub fn prefer_its_commands(top: &Folder<'_>, checks: &mut Vec<Check>) {
    for ((folder, family), commands) in suites(top) {
        let is_rival = |check: &Check| {
            let is_a_guess = check.name == "make" || check.name == "ctest";
            check.folder == folder && (is_a_guess || Family::of_line(&check.command) == family)
        };
        let rival = checks.iter().position(is_rival);
        // A script in which no runner shows may print nothing that can be counted.
        let is_vague = family == Family::Other
            && !commands.iter().any(|it| it.text.contains("ctest") || it.text.contains("meson"));
        if commands.len() > MOST_COMMANDS
            || !commands.iter().all(|it| it.is_resolved)
            || (is_vague && rival.is_none() && !checks.is_empty())
        {
            continue;
        }
        let Some(mut check) = check_of(top, &folder, &commands, rival.map(|at| &checks[at])) else {
            continue;
        };
        match rival {
            Some(at) => {
                if is_vague {
                    (check.expect, check.comment) = (checks[at].expect.take(), checks[at].comment);
                }
                check.protect.append(&mut checks[at].protect);
                checks[at] = check;
            }
            None => checks.push(check),
        }
    }
}

/// By folder and family, the commands that test, each after the steps that build for it.
fn suites(top: &Folder<'_>) -> BTreeMap<(String, Family), Vec<Command>> {
    let mut suites = BTreeMap::<_, Vec<Command>>::new();
    for job in jobs(top) {
        let commands = job::commands(&job, top);
        for (at, test) in commands.iter().enumerate() {
            let Purpose::Tests(family) = test.purpose else { continue };
            let builds = commands[..at]
                .iter()
                .filter(|it| it.purpose == Purpose::Builds && serves(it, family));
            let all: Vec<_> = builds.chain([test]).collect();
            let is_built_there =
                family == Family::Other && all.iter().any(|it| it.folder != test.folder);
            let folder = if is_built_there { String::new() } else { test.folder.clone() };
            let suite = suites.entry((folder, family)).or_default();
            // Other jobs build the same thing with other compilers and options.
            let is_rebuild =
                family == Family::Other && suite.iter().any(|it| it.purpose == test.purpose);
            for command in all.into_iter().filter(|_| !is_rebuild) {
                if !suite
                    .iter()
                    .any(|it| (&it.folder, &it.text) == (&command.folder, &command.text))
                {
                    suite.push(command.clone());
                }
            }
        }
    }
    suites
}

/// cargo and go build what their tests need by themselves.
fn serves(build: &Command, family: Family) -> bool {
    match (Family::of_line(&build.text), family) {
        (Family::Rust, Family::Rust) => false,
        (Family::Other, _) if build.text.starts_with("mkdir") => family == Family::Other,
        (built, _) => built == family || matches!(built, Family::Other | Family::Rust),
    }
}

/// Those that judge an ordinary change.
fn jobs(top: &Folder<'_>) -> Vec<Job> {
    let listed =
        std::fs::read_dir(top.context.path(".github/workflows")).into_iter().flatten().flatten();
    let mut paths: Vec<_> = listed.map(|entry| top.context.display(entry.path())).collect();
    paths.sort_unstable();
    paths.extend(self::paths(top));
    paths.push(".circleci/config.yml".to_owned());
    let read = |path: &String| {
        let file = Text { name: path, text: &top.text(path) };
        let workflow = (Host::of_path(path)?.read)(file).ok()??;
        let is_for_changes = workflow.events.is_empty()
            || workflow
                .events
                .iter()
                .any(|it| ["push", "pull_request", "workflow_call"].contains(&it.as_str()));
        let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
        (is_for_changes && !is_sideline(&name)).then_some(workflow.jobs)
    };
    let is_ordinary = |job: &Job| {
        let title = job.title().to_lowercase();
        !(job.is_manual
            || job.deploys
            || job.may_fail.is_some()
            || job.id.starts_with('.')
            || is_sideline(&title))
    };
    paths.iter().filter_map(read).flatten().filter(is_ordinary).collect()
}

/// `lint-and-test` is not one, and `integration-test` is.
fn is_sideline(title: &str) -> bool {
    let is_joint = has_word(title, "test tests")
        && (has_word(title, "and") || title.contains(['&', '+', ',']));
    (has_word(title, SIDELINES) || has_word(title, "coverage windows macos"))
        && !is_joint
        && !title.contains("continuous")
}

/// `None` if the suggested check is the same command, and better spelt.
fn check_of(
    top: &Folder<'_>,
    folder: &str,
    commands: &[Command],
    suggested: Option<&Check>,
) -> Option<Check> {
    let here = top.at(folder);
    let line = CommandLine::parse(&commands.last()?.text);
    let test = line.commands.first()?.invocation();
    let suggested_runs =
        |program: &str| suggested.filter(|it| CommandLine::parse(&it.command).starts(program));
    let is_alone = commands.len() == 1
        && commands[0].variables.is_empty()
        && test.environment().next().is_none();
    if is_alone && suggested.is_some_and(|it| covers(it, &test)) {
        return None;
    }
    let spelt = |command: &Command| {
        let line = CommandLine::parse(&command.text);
        let pytest = line.invocations().next().filter(|it| it.program == "pytest");
        let text = match pytest.zip(suggested_runs("pytest")) {
            Some((pytest, suggested)) => with_arguments(&suggested.command, &pytest),
            None => command.text.clone(),
        };
        match command.folder == folder {
            true => format!("{}{text}", command.variables),
            false => {
                let up = "../".repeat(folder.split('/').filter(|it| !it.is_empty()).count());
                format!(
                    "(cd {} && {}{text})",
                    shell_quote(&format!("{up}{}", command.folder)),
                    command.variables
                )
            }
        }
    };
    let script = own_script(&test, &here);
    let is_named = |it: &&str| !it.is_empty() && script.is_none();
    let name = Some(test.program.as_str()).filter(is_named).unwrap_or("tests");
    let command = commands.iter().map(spelt).collect::<Vec<_>>().join(" && ");
    // A manifest changes with every dependency, and the crossed runs cover its scripts.
    let mut files: Vec<&str> =
        Tool::recipe_files(&test.program).filter(|it| *it != "package.json").collect();
    files.extend(script);
    let check = Check::new(name, command).protecting(&here, &files);
    Some(if folder.is_empty() { check } else { check.inside(&format!("{folder}/")) })
}

/// Whether the suggested command runs all that CI's does, in the same way.
fn covers(suggested: &Check, test: &Invocation<'_>) -> bool {
    const PLAIN: &str = "test t run -v -vv -q --verbose --quiet --locked --all --workspace ./... \
        --no-fail-fast --if-present --color=yes discover";
    let has_choices =
        test.arguments.iter().any(|word| !PLAIN.split_whitespace().any(|it| it == *word));
    let is_same = CommandLine::parse(&suggested.command).starts(&test.program);
    match Family::of_line(&suggested.command) {
        Family::Jvm => {
            !test.arguments.iter().any(|word| *word == "verify" || word.starts_with("-P"))
        }
        Family::Ruby => test.program == "rake" || (is_same && !has_choices),
        Family::Node => matches!(&*test.program, "npm" | "yarn" | "pnpm") && !has_choices,
        _ => is_same && !has_choices,
    }
}

/// The suggested way to start pytest, which suits this machine, with what CI tells it. Reports
/// that only CI reads are left out.
fn with_arguments(suggested: &str, pytest: &Invocation<'_>) -> String {
    let has_floor = pytest.has("--cov-fail-under");
    let start = suggested
        .strip_prefix("cd ")
        .and_then(|it| it.split_once(" && "))
        .map_or(suggested, |it| it.1);
    let variables =
        pytest.environment().map(|(name, value)| format!("{name}={} ", shell_quote(value)));
    let (mut command, mut words) =
        (variables.collect::<String>() + start, pytest.arguments.iter().peekable());
    while let Some(word) = words.next() {
        let is_report =
            ["--junit", "--color", "--cov-report"].iter().any(|it| word.starts_with(it))
                || (word.starts_with("--cov") && !has_floor);
        if is_report {
            let takes_value =
                !word.contains('=') && !matches!(*word, "--cov-branch" | "--cov-append");
            words.next_if(|value| takes_value && !value.starts_with('-'));
        } else if !matches!(*word, "-v" | "-vv" | "-q" | "--verbose" | "-x") {
            command += &format!(" {}", shell_quote(word));
        }
    }
    command
}
