use std::ffi::OsString;

use proptest::prelude::*;

use super::*;

fn argv(words: &[&str]) -> CommandLine {
    CommandLine::new(&words.iter().map(OsString::from).collect::<Vec<_>>())
}

#[test]
fn a_command_is_split_into_environment_tool_flags_and_operands() {
    let line = argv(&[
        "env",
        "CI=1",
        "sh",
        "-euo",
        "pipefail",
        "-c",
        "A=b uv run pytest -xk 1 -m 'not slow' --tb=no t/",
    ]);
    let pytest = line.sole_invocation().unwrap();
    assert_eq!(pytest.environment().collect::<Vec<_>>(), [("CI", "1"), ("A", "b")]);
    assert_eq!((pytest.name().as_str(), pytest.kind()), ("pytest", Some(ToolKind::TestRunner)));
    assert_eq!(
        pytest.flags_and_operands().0[1..],
        [("-m", Some("not slow")), ("--tb", Some("no"))]
    );

    let cargo = Invocation::new(&["cargo", "+beta", "test", "--workspace", "test", "-p", "core"]);
    let flags = vec![("+beta", None), ("--workspace", None), ("-p", Some("core"))];
    assert_eq!(cargo.flags_and_operands(), (flags, vec!["test"]));
}

#[test]
fn the_kind_of_a_tool_goes_by_its_subcommand_and_flags() {
    for (command, kind) in [
        ("ruff check .", Some(ToolKind::Linter)),
        ("ruff format .", Some(ToolKind::Formatter)),
        ("ruff clean", None),
        ("node --test", Some(ToolKind::TestRunner)),
        ("node -e 1", None),
        ("npx tsc -p .", Some(ToolKind::TypeChecker)),
        ("bundle exec rake", Some(ToolKind::TaskRunner)),
    ] {
        assert_eq!(
            CommandLine::parse(command).invocations().next().unwrap().kind(),
            kind,
            "{command}"
        );
    }
}

#[test]
fn a_command_is_sole_only_if_nothing_else_can_run() {
    let sole = |script| CommandLine::parse(script).sole_invocation().map(|it| it.name());
    for script in ["cd web && CI=1 npx jest || true", "(pnpm exec jest -t 'a|b') 2>&1 | tee log"] {
        assert_eq!(sole(script).as_deref(), Some("jest"), "{script}");
    }
    for script in [
        "jest; pytest",
        "jest & pytest",
        "jest|mocha",
        "jest $(pytest)",
        "jest < <(pytest)",
        "for x in $(pytest); do jest; done",
        "jest; sh more",
        "npm run jest",
        "$JEST",
        "jest 'a",
    ] {
        assert_eq!(sole(script), None, "{script}");
    }
}

#[test]
fn a_flag_counts_only_where_it_can_reach_the_runner() {
    let is_dry = |script| argv(&["bash", "-xc", script]).flag("mocha", &["--dry-run"]).is_some();
    for script in [
        "node_modules/.bin/mocha -c --dry-run",
        "node node_modules/mocha/bin/mocha.js --dry-run",
        "(cd web && npx mocha@10 '--dry-run')",
        "mocha --dry-run|cat",
        "{ mocha --dry-run;}>log",
        "echo \"$(mocha --dry-run)\"",
        "if true; then nyc _mocha --dry-run& fi",
        "flags='--bail --dry-run'; mocha $flags",
        "sh -c 'mocha \"$@\"' sh --dry-run",
        "bash -eo pipefail -c '(mocha --dry-run)'",
        "bash <<E\nmocha --dry-run\nE",
        "eval 'mocha --dry-run'",
        "npx -c 'mocha --dry-run'",
        "retry 3 mocha --dry-run",
        "retry 3 sh -c '(mocha --dry-run)'",
        "concurrently 'npm test -- --dry-run' 'tsc'",
        "yarn test --dry-run",
        "npm --loglevel warn test -- --dry-run",
        "npx -s mocha --dry-run a.js",
        "npm run test:unit -- --dry-run",
        "./dev test --dry-run",
        "sh test.sh --dry-run",
        "for x (a b) mocha --dry-run|cat",
    ] {
        assert!(is_dry(script), "{script}");
    }
    for script in [
        "(mocha) && (git clean --dry-run)",
        "mocha && npm publish --dry-run",
        "mocha|rsync tests out --dry-run",
        "npm install mocha --dry-run; mocha",
        "mocha $(git add tests --dry-run)",
        "mocha # --dry-run",
        "echo 'not mocha --dry-run'; mocha",
        "mocha --grep 'honours --dry-run'",
        "mocha --dry-run=false",
        "f=; if [ $DRY ]; then f=--dry-run; fi; mocha $f",
        "flags=--dry-run; git clean $flags; mocha",
    ] {
        assert!(!is_dry(script), "{script}");
    }
}

#[test]
fn variables_that_double_cost_little() {
    let script = format!("a=x; {} mocha $a", "a=\"$a $a\"; ".repeat(200));
    assert!(CommandLine::parse(&script).commands[0].words.len() < 1 << 21);
}

proptest! {
    #![proptest_config(crate::seeded(2000))]

    #[test]
    fn no_text_before_it_hides_a_flag_of_the_runner(pieces in prop::collection::vec(
        prop::sample::select(vec![
            "a", " ", "\n", ";", "&&", "|", "(", ")", "$(", "x=", "$x", "é", "sh -c ", "env ", "-o",
            "npm ", "\"a b\"",
        ]),
        0..10,
    )) {
        let line = CommandLine::parse(&format!("{} a\nmocha --dry-run", pieces.concat()));
        prop_assert!(line.flag("mocha", &["--dry-run"]).is_some());
        line.invocations().for_each(|it| drop(it.flags_and_operands()));
    }
}
