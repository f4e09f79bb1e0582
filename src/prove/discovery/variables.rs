//! `env:` and `service:` inputs.

use super::Discovery;
use crate::process::Context;
use crate::prove::corruption::Corruption;
use crate::prove::input::InputKind;
use crate::prove::lab::Lab;
use crate::prove::proxy::{Address, Mode};
use crate::prove::witness::{Rank, Site};
use crate::prove::world::Change;
use crate::syntax::name::is_in;

const MOST: usize = 20;

/// Part of the machine or the session, and not of any one check.
fn is_ambient(name: &str) -> bool {
    let names = "_ CI COLORTERM COLUMNS DISPLAY EDITOR FORCE_COLOR HOME HOSTNAME IFS LANG LANGUAGE \
        LINES LOGNAME MAKEFLAGS MAKELEVEL MFLAGS NO_COLOR OLDPWD PAGER PATH PWD SHELL SHLVL TEMP \
        TERM TMP TMPDIR TZ USER VIRTUAL_ENV VISUAL CARGO_HOME RUSTUP_HOME GOPATH GOROOT JAVA_HOME \
        PYTHONPATH NODE_PATH GITHUB_ACTIONS GITHUB_OUTPUT GITHUB_ENV GITHUB_PATH GITHUB_STEP_SUMMARY";
    let starts =
        ["XDG_", "GIT_", "LC_", "LD_", "DYLD_", "SSH_", "SSL_", "RUNNER_", "TRUEGREEN_", "BASH"];
    is_in(names, name)
        || starts.iter().any(|start| name.starts_with(start))
        || name.to_ascii_uppercase().ends_with("_PROXY")
}

pub fn find(found: &mut Discovery, context: &Context, lab: &Lab) {
    for (name, value) in context.variables() {
        match (found.text.names_or_tests(name), is_ambient(name)) {
            (true, false) => found.variables.push((name.to_owned(), value.to_owned())),
            (true, true) => {
                crate::debug!("passed over env:{name}: it belongs to the machine, not to the check")
            }
            (false, _) => {}
        }
    }
    for (name, value) in
        found.sample(found.variables.clone(), MOST, |(name, _)| format!("env:{name}"))
    {
        let set = |value: Option<String>| Change::Variable(name.clone(), value);
        let emptied = (!value.is_empty()).then(|| set(Some(String::new())));
        let faults = [set(None)].into_iter().chain(emptied).collect();
        found.add(format!("env:{name}"), InputKind::Variable, faults);
        let numbers = [Corruption::HugeNumbers, Corruption::ZeroNumbers]
            .into_iter()
            .filter_map(|corruption| corruption.of(&value));
        found.sites.push(Site::new(Rank::Variable, numbers.map(|number| set(Some(number)))));
        if Address::parse(&value).is_some() {
            add_service(found, &name, lab);
        }
    }
}

fn add_service(found: &mut Discovery, name: &str, lab: &Lab) {
    let with = |mode| Change::Service(name.to_owned(), mode);
    let mut faults = vec![with(Mode::Closed)];
    if let Some(proxy) = lab.proxies.get(name) {
        if proxy.requests().is_empty() {
            return crate::debug!("passed over service:{name}: the check sends it no request");
        }
        let answers = proxy.answers();
        faults.push(with(Mode::Failing));
        faults.extend((!answers.trim().is_empty()).then(|| with(Mode::Emptied)));
        let corrupted = Corruption::affecting(&answers).map(Mode::Corrupted).map(with);
        found.sites.push(Site::new(Rank::Service, corrupted));
    }
    found.services.push(name.to_owned());
    found.add(format!("service:{name}"), InputKind::Service, faults);
}
