//! Asks a linter whether it has any rule on that can make it fail.

use serde_json::Value;

use crate::prove::lab::Setup;
use crate::prove::planting::Planter;
use crate::prove::shim::Call;
use crate::report::Untrusted;

/// `None` if it cannot be asked, or its answer is not understood.
pub fn has_rule_on(
    planter: &mut Planter<'_>,
    call: &Call,
    path: &str,
) -> Result<Option<bool>, Untrusted> {
    let invocation = call.invocation();
    let Some(flag) =
        invocation.tool().map(|tool| tool.shows_rules_with).filter(|it| !it.is_empty())
    else {
        return Ok(None);
    };
    let (project, tracker) = (planter.lab.scratch().project(), &planter.lab.tracker);
    // Its other words stay, since they may choose the rules. The file takes the place of its paths.
    let (mut arguments, mut previous) = (Vec::new(), "");
    for word in &call.arguments {
        let path = crate::tree::inside(project, &call.dir.join(word));
        let is_path = word.contains('*') || path.is_some_and(|it| tracker.own(&it).is_some());
        if !is_path || matches!(previous, "-c" | "--config" | "--ignore-pattern" | "--exclude") {
            arguments.push(word.clone());
        }
        previous = word;
    }
    arguments.extend([flag.to_owned(), project.join(planter.in_copy(path)).display().to_string()]);
    let mut question = Call { arguments, ..call.clone() };
    let installed = call.dir.join("node_modules/.bin").join(&call.program);
    if installed.is_file() {
        question.program = installed.display().to_string();
    }
    let setup = Setup { alone: Some(&question), ..planter.setup() };
    let run = planter.run("asking the linter for its rules", Vec::new(), setup)?;
    Ok(read(&run.output[0], invocation.has("--max-warnings")).filter(|_| run.outcome.is_green()))
}

/// Reads ESLint's settings, or Ruff's.
fn read(answer: &str, fails_on_warnings: bool) -> Option<bool> {
    if let Some((_, rules)) = answer.split_once("linter.rules.enabled = [") {
        return Some(!rules.trim_start().starts_with(']'));
    }
    let settings: Value = serde_json::from_str(answer).ok()?;
    let fails = |rule: &Value| {
        let level = rule.get(0).unwrap_or(rule);
        level == 2 || level == "error" || (fails_on_warnings && (level == 1 || level == "warn"))
    };
    Some(settings.get("rules")?.as_object()?.values().any(fails))
}

#[cfg(test)]
mod tests {
    use super::read;

    #[test]
    fn a_rule_is_on_only_if_it_can_fail_the_run() {
        let warning = r#"{"rules": {"eqeqeq": [1], "no-undef": "off"}}"#;
        assert_eq!((read(warning, false), read(warning, true)), (Some(false), Some(true)));
        assert_eq!(read(r#"{"rules": {"eqeqeq": [2, "smart"]}}"#, false), Some(true));
        assert_eq!(read("linter.rules.enabled = []\n", false), Some(false));
        assert_eq!(read("linter.rules.enabled = [\n\tprint (T201),\n]", false), Some(true));
        assert_eq!(read("undefined", false), None);
    }
}
