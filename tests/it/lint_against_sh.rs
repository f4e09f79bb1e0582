//! `lint` against the shell itself: it reports a script just when a failing check can end in 0.

use std::collections::HashSet;

use crate::support::Project;

/// `@` is the check, or another of these around it.
const FORMS: &[&str] = &[
    "@",
    "(@)",
    "@ | cat",
    "@ || true",
    "@ || exit 1",
    "@ || { echo no; exit 1; }",
    "@ && echo ok",
    "true && @",
    "@; echo done",
    "@; exit $?",
    "if ! @; then echo no; fi",
    "if @; then echo ok; else exit 1; fi",
    "for each in a b; do @; done",
    "unit() { @; }; unit",
];

/// Prints the names of the scripts that end in 0, though the check fails the first time.
const TRY_EACH: &str = r#"
check='pytest() { [ -e "$0.ran" ] || { true > "$0.ran"; return 1; }; }'
for script in ci/*.sh; do
  if sh -c "$check; . ./$script" "$script" > /dev/null; then echo "$script"; fi
done
"#;

fn scripts() -> Vec<String> {
    let pairs = FORMS.iter().flat_map(|outer| FORMS.iter().map(move |inner| (outer, inner)));
    let bodies = pairs.filter(|(outer, inner)| outer != inner).map(|(outer, inner)| {
        outer.replace('@', &format!("{{ {}; }}", inner.replace('@', "pytest")))
    });
    let with_options = bodies.flat_map(|body| [format!("set -e\n{body}\n"), format!("{body}\n")]);
    with_options.flat_map(|script| [format!("{script}echo end\n"), script]).collect()
}

#[test]
fn a_script_is_reported_just_when_sh_loses_its_failure() {
    let (project, scripts) = (Project::new(), scripts());
    let name = |index| format!("ci/{index}.sh");
    scripts.iter().enumerate().for_each(|(index, script)| project.write(&name(index), script));
    let answer = project.judge("lint").red("lost-failure");
    let findings = answer.report["items"].as_array().unwrap().iter();
    let findings = findings.filter(|item| item["rule"].is_string());
    let reported: HashSet<_> = findings.map(|item| item["path"].as_str().unwrap()).collect();
    let printed = project.sh(TRY_EACH);
    let lossy: HashSet<_> = printed.lines().collect();
    let disagreements = scripts.iter().enumerate().filter_map(|(index, script)| {
        let is_lossy = lossy.contains(&*name(index));
        let fault = if is_lossy { "missed" } else { "false alarm" };
        (is_lossy != reported.contains(&*name(index))).then(|| format!("{fault}: {script:?}\n"))
    });
    let disagreements: String = disagreements.collect();
    assert!(disagreements.is_empty(), "{disagreements}");
}
