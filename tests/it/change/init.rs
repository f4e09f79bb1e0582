//! `init` writes what CI runs.

use crate::support::Project;

/// The config for a job with these steps, with no program but these on PATH.
#[track_caller]
fn config(files: &[(&str, &str)], steps: &str, programs: &str, flags: &str) -> toml::Table {
    let workflow =
        format!("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps: [{steps}]\n");
    let project = Project::new().file(".github/workflows/ci.yml", workflow);
    files.iter().for_each(|(name, text)| project.write(name, text));
    programs.split(' ').for_each(|name| project.write(&format!("../bin/{name}"), "#!/bin/sh\n"));
    project.sh(&format!(
        "program=$(command -v truegreen); PATH=$PWD/../bin \"$program\" init {flags}"
    ));
    project.read("truegreen.toml").parse().unwrap()
}

#[track_caller]
fn commands(files: &[(&str, &str)], steps: &str, programs: &str) -> Vec<String> {
    let config = config(files, steps, programs, "");
    let checks = config["check"].as_table().unwrap().values();
    checks.map(|check| check["command"].as_str().unwrap().to_owned()).collect()
}

const PYTHON: [(&str, &str); 3] =
    [("pyproject.toml", ""), ("tests/test_a.py", "def test_a(): pass\n"), ("runtests.py", "")];

#[test]
fn the_command_is_that_of_ci_where_it_can_run_here() {
    let python = |steps| commands(&PYTHON, steps, "python3 pytest");
    assert_eq!(python("run: pip install ., run: python runtests.py"), ["python3 runtests.py"]);
    assert_eq!(
        python("{run: pytest --cov tea -k 'not slow' tests, env: {MODE: fast, TOKEN: x}}"),
        ["MODE=fast python3 -m pytest -v -k 'not slow' tests"]
    );
    for steps in
        ["run: pytest", "run: tox -e unit", "run: 'pytest ${{ matrix.part }}'", "run: ruff check"]
    {
        assert_eq!(python(steps), ["python3 -m pytest -v"], "{steps}");
    }
}

#[test]
fn it_comes_with_its_build_steps_and_names_each_test() {
    let steps = "run: sudo apt-get install x, run: mkdir out && cd out && cmake .. && make -j 2, \
        {run: ctest, working-directory: out}";
    assert_eq!(
        commands(&[("Makefile", "test:\n\t./demo\n")], steps, "cmake ctest make mkdir"),
        ["mkdir -p out && (cd out && cmake ..) && (cd out && make -j 2) && (cd out && ctest)"]
    );
    let module = [("api/go.mod", ""), ("api/a_test.go", "")];
    assert_eq!(
        commands(&module, "{run: go test -tags db ./..., working-directory: ./api}", "go"),
        ["cd api && go test -v -tags db ./..."]
    );
}

#[test]
fn ci_is_protected_and_trailers_are_for_people() {
    let plain = config(&PYTHON, "run: pytest", "python3 pytest", "");
    assert_eq!(plain["protect"], toml::Value::from(vec![".github/workflows"]));
    assert_eq!(plain["trailers"].as_bool(), Some(true));
    for flags in ["--hook claude", "--pipeline"] {
        assert!(!config(&PYTHON, "run: pytest", "python3", flags).contains_key("trailers"));
    }
}

#[test]
fn expressions_and_variables_are_filled_in() {
    let step = "{run: 'pytest ${{ env.PART }} $PART ${{ github.workspace }}', env: {PART: tests}}";
    let found = commands(&PYTHON, step, "python3 pytest");
    assert_eq!(found, ["PART=tests python3 -m pytest -v tests tests ."]);
}

#[test]
fn one_programs_summary_vouches_for_no_other() {
    let makefile = ("Makefile", "test:\n\tfor it in test_*.sh; do sh $$it; done\n");
    let first = ("test_a.sh", r#"echo "All tests passed""#);
    let has_expect = |files: &[_]| {
        config(files, "run: echo", "make", "")["check"]["make"].get("expect").is_some()
    };
    assert!(has_expect(&[makefile, first]));
    assert!(!has_expect(&[makefile, first, ("test_b.sh", "echo the sum is wrong")]));
}

#[test]
fn specs_are_minitests_only_if_their_helper_loads_it() {
    let command = |helper| {
        let files = [("spec/tea_spec.rb", ""), ("spec/spec_helper.rb", helper)];
        commands(&files, "run: echo", "ruby rspec").concat()
    };
    assert!(command("# Or use minitest.\nRSpec.configure {}\n").starts_with("rspec"));
    assert!(command("require 'minitest/autorun'\n").starts_with("ruby"));
}
