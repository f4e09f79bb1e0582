//! `lint` names the tests that CI leaves out.

use crate::lint_reach::{CI, statuses, workflow};
use crate::support::Project;

const PYTHON: &str = "def test_it():\n    assert 1\n";
const SCRIPT: &str = "it('works', () => {})\n";
const GAP: &str = "tests/api/test_b.py:1:never-run";

#[test]
fn a_file_of_tests_fails_only_as_a_gap_in_a_suite_that_runs() {
    let project =
        Project::new().file("tests/unit/test_a.py", PYTHON).file("tests/api/test_b.py", PYTHON);
    statuses(
        &project,
        "tests/api/test_b.py:1:never-run",
        &[
            ("pytest tests/unit", "failed"),
            ("pytest --cov src tests/unit", "failed"),
            ("cd tests/unit && pytest", "failed"),
            ("python -m unittest tests.unit.test_a", "failed"),
            ("pytest --ignore tests/api", "suspect"),
            ("mypy .", "suspect"),
            ("pytest --cov tests/unit", "none"),
            ("pytest --strict-markers tests/unit", "failed"),
            ("pytest tests/*/test_*.py", "none"),
            ("pytest tests/unit $MORE", "none"),
            ("pytest tests/unit; nox", "none"),
        ],
    );
    project.write("tests/api/test_b.py", format!("{PYTHON}# truegreen: allow never-run -- slow\n"));
    statuses(&project, "tests/api/test_b.py:1:never-run", &[("pytest tests/unit", "allowed")]);
}

#[test]
fn each_runner_selects_in_its_own_way() {
    let go = "package a\nimport \"testing\"\nfunc TestIt(t *testing.T) {}\n";
    let project = Project::new()
        .file("go.mod", "module a\n")
        .file("a_test.go", go)
        .file("b/b_test.go", go)
        .file("c/c_test.go", go);
    statuses(
        &project,
        "b/b_test.go:3:never-run",
        &[
            ("go test", "failed"),
            ("go test ./...", "none"),
            ("go test x.org/c/...", "none"),
            ("go test a/c", "failed"),
            ("go test a/c; go run ./server", "failed"),
            ("go test a/c; go run x.org/gotestsum", "none"),
            ("go test a/c\n      - {name: Run tests, run: go run mage.go}", "none"),
            ("go test a/c\n      - {name: Build, run: go run mage.go}", "failed"),
            ("go test a/...", "none"),
        ],
    );

    let test = "it('works', () => {})\n";
    let project = Project::new()
        .file("package.json", "{}")
        .file("test/a.js", test)
        .file("test/deep/b.test.js", test);
    statuses(
        &project,
        "test/deep/b.test.js:1:never-run",
        &[
            ("npx mocha", "failed"),
            ("npx mocha --recursive", "none"),
            ("npx jest deep", "none"),
            ("deno test test/a.js", "failed"),
            ("deno test", "none"),
        ],
    );

    let test = "#[test] fn works() {}\n";
    let project =
        Project::new().file("Cargo.toml", "[package]\nname = 'a'\n[workspace]\nmembers = ['b']\n");
    let project = project
        .file("src/lib.rs", test)
        .file("b/Cargo.toml", "[package]\nname = 'b'\n")
        .file("b/src/lib.rs", test);
    statuses(
        &project,
        "b/src/lib.rs:1:never-run",
        &[
            ("cargo test", "failed"),
            ("cargo test --workspace", "none"),
            ("cargo test -p b", "none"),
            ("cargo tarpaulin --out xml", "failed"),
            ("cargo tarpaulin --workspace", "none"),
        ],
    );
}

fn two_folders() -> Project {
    Project::new().file("tests/unit/test_a.py", PYTHON).file("tests/api/test_b.py", PYTHON)
}

/// For each further step of a job that runs `tests/unit`, the status of the other folder.
#[track_caller]
fn after_unit_tests(project: &Project, cases: &[(&str, &str)]) {
    for (step, wanted) in cases {
        statuses(project, GAP, &[(&format!("pytest tests/unit\n      - {step}"), wanted)]);
    }
}

#[test]
fn to_speak_of_tests_is_not_to_run_them() {
    let project = two_folders()
        .file("tools/badge.py", "print('pytest says that the tests pass')\n")
        .file("tools/sum.py", "import subprocess\nif 'pytest' in log:\n    print('pytest ran')\n")
        .file("tools/ask.py", "import subprocess\nsubprocess.run(['pytest', '--version'])\n")
        .file("tools/suite.py", "import subprocess\nsubprocess.run(['pytest', folder])\n");
    after_unit_tests(
        &project,
        &[
            ("run: python tools/badge.py", "failed"),
            ("run: python tools/suite.py", "none"),
            ("run: python -m tools.suite", "none"),
            ("run: python -c 'print(\"tests\")'", "failed"),
            ("run: python -c 'import pytest; pytest.main()'", "none"),
            ("run: find tests -name '*.pyc'", "failed"),
            ("run: find tests -exec pytest {} +", "none"),
            ("{name: Upload test results, run: sendit out.xml}", "failed"),
            ("{name: Run the tests, run: ward}", "none"),
            ("{name: Run the tests, run: waitfor db && pytest tests/unit}", "failed"),
            ("run: mise run test", "none"),
            ("run: mise run docs", "failed"),
            ("{name: Run the tests, run: mise run fast}", "none"),
            ("{name: Run the tests, run: migrator upgrade head}", "failed"),
            ("{name: Load tests, run: loader run tests/plan.json}", "failed"),
            ("{name: Run the tests, run: build/shop}", "failed"),
            ("run: new=false; if changed; then new=true; fi; if $new; then ls; fi", "failed"),
            ("run: $WORK", "none"),
            ("run: python tools/test_gone.py", "failed"),
            ("run: python /copy/test_b.py", "none"),
            ("run: notify 'ci/test.sh has failed'", "failed"),
            ("run: remote 'set -e; ci/test.sh'", "none"),
            ("run: python tools/ask.py", "failed"),
            ("run: python tools/sum.py", "failed"),
            ("run: trial tests", "none"),
            ("{uses: acme/review@v1, with: {prompt: Look at the tests}}", "failed"),
            ("{uses: acme/python@v1, with: {run-tests: true}}", "none"),
        ],
    );
}

#[test]
fn a_command_in_a_program_counts_wherever_its_output_goes() {
    let project = two_folders();
    for (code, wanted) in [
        ("log = subprocess.check_output(['pytest', folder])", "none"),
        ("print(subprocess.check_output(['pytest', folder]))", "none"),
        ("raise SystemExit(subprocess.call('pytest'))", "none"),
        ("subprocess.run('''\n  pytest tests\n''', shell=True)", "none"),
        ("log.info('pytest')", "failed"),
        ("raise SystemExit('pytest failed')", "failed"),
        ("def main():\n    '''\n    pytest tests\n    '''", "failed"),
    ] {
        project.write("tools/ci.py", format!("import subprocess\n{code}\n"));
        after_unit_tests(&project, &[("run: python tools/ci.py", wanted)]);
    }
}

#[test]
fn what_is_not_resolved_covers_only_its_own_language_and_package() {
    let project = two_folders().file("web/package.json", r#"{"scripts": {"test": "wdio"}}"#);
    after_unit_tests(
        &project,
        &[
            ("run: npm test --prefix web", "failed"),
            ("run: bats checks", "failed"),
            ("run: pytest tests/unit/test_$NAME.py", "failed"),
            ("run: pytest tests/$NAME", "none"),
        ],
    );
}

#[test]
fn an_image_runs_what_its_file_says() {
    let project = two_folders();
    for (line, wanted) in [
        ("RUN pip install pytest && test -d src", "failed"),
        ("CMD [\"gunicorn\", \"app\"]", "failed"),
        ("RUN --network=none true && \\\n  pytest", "none"),
        ("CMD [\"pytest\"]", "none"),
    ] {
        project.write("ci/Dockerfile", format!("FROM python\n{line}\n"));
        after_unit_tests(&project, &[("run: docker build -t a ci && docker run a", wanted)]);
    }
    project.write("ci/Dockerfile", "FROM python\n");
    for (command, wanted) in [("gunicorn app", "failed"), ("pytest", "none")] {
        project.write("compose.yml", format!("services: {{a: {{command: {command}}}}}"));
        after_unit_tests(&project, &[("run: docker compose up --exit-code-from a", wanted)]);
    }
}

#[test]
fn unittest_discovers_only_in_packages() {
    let test = "import unittest\nclass A(unittest.TestCase):\n    def test_it(self): pass\n";
    let project = Project::new().file("tests/__init__.py", "").file("tests/test_a.py", test);
    let (project, item) =
        (project.file("tests/api/test_b.py", test), "tests/api/test_b.py:3:never-run");
    let commands = ["python3 -m unittest", "python -m unittest discover -s tests"];
    statuses(&project, item, &commands.map(|it| (it, "failed")));
    project.write("tests/api/__init__.py", "");
    statuses(&project, item, &commands.map(|it| (it, "none")));
    statuses(&project, item, &[("python -m unittest discover -p '*_a.py'", "failed")]);
}

#[test]
fn a_runner_looks_where_its_settings_say() {
    for (file, settings, wanted) in [
        ("jest.config.js", "module.exports = {roots: ['<rootDir>/src']}", "failed"),
        ("jest.config.js", "module.exports = {testMatch: ['**/src/**/*.test.js']}", "failed"),
        ("jest.config.js", "module.exports = {testMatch: ['<rootDir>/*/*.test.js']}", "none"),
        ("jest.config.js", "module.exports = {testPathIgnorePatterns: ['/lib/']}", "suspect"),
        ("jest.config.js", "module.exports = {roots: ['src', more]}", "none"),
        ("jest.config.js", "module.exports = {roots: ['src'], projects: ['lib']}", "none"),
        ("package.json", r#"{"jest": {"rootDir": "src"}}"#, "failed"),
        ("vitest.config.ts", "export default {test: {include: ['src/**/*.test.js']}}", "failed"),
        ("vitest.config.ts", "export default {test: {include: [...all, 'src/*.test.js']}}", "none"),
        ("vitest.config.ts", "export default {test: {coverage: {include: ['src/**']}}}", "none"),
    ] {
        let project = Project::new().file("package.json", "{}").file(file, settings);
        let project = project.file("src/a.test.js", SCRIPT).file("lib/b.test.js", SCRIPT);
        let command = if file.starts_with("vitest") { "npx vitest run" } else { "npx jest" };
        statuses(&project, "lib/b.test.js:1:never-run", &[(command, wanted)]);
    }
}

#[test]
fn a_shell_takes_two_stars_for_one() {
    let project = Project::new().file("package.json", "{}").file("test/a/a.test.js", SCRIPT);
    statuses(
        &project.file("test/a/deep/b.test.js", SCRIPT),
        "test/a/deep/b.test.js:1:never-run",
        &[
            ("node --test test/**/*.test.js", "failed"),
            ("node --test 'test/**/*.test.js'", "none"),
            ("shopt -s globstar; node --test test/**/*.test.js", "none"),
        ],
    );
}

#[test]
fn a_workspace_is_one_suite() {
    let test = "#[test] fn works() {}\n";
    let project = Project::new()
        .file("Cargo.toml", "[workspace]\nmembers = ['a', 'b']\ndefault-members = ['a']\n")
        .file(".cargo/config.toml", "[alias]\nsome = 'test'\nevery = ['test', '--workspace']\n");
    for name in ["a", "b"] {
        project.write(&format!("{name}/Cargo.toml"), format!("[package]\nname = '{name}'\n"));
        project.write(&format!("{name}/src/lib.rs"), test);
    }
    statuses(
        &project,
        "b/src/lib.rs:1:never-run",
        &[("cargo some", "failed"), ("cargo every", "none"), ("cargo test; cargo sbom", "failed")],
    );

    let test = "package a\nimport \"testing\"\nfunc TestIt(t *testing.T) {}\n";
    let project = Project::new().file("go.work", "use .\nuse ./b\n").file("a_test.go", test);
    let project = project.file("go.mod", "module a\n").file("b/go.mod", "module b\n");
    statuses(
        &project.file("b/b_test.go", test),
        "b/b_test.go:3:never-run",
        &[("go test ./...", "failed"), ("go test ./... ./b/...", "none")],
    );
}

#[test]
fn a_workflow_that_cannot_be_read_may_run_its_commands() {
    let project = two_folders().file(CI, workflow(&["pytest tests/unit"]));
    for (command, is_found) in
        [("pytest", false), ("make check", false), ("pytest tests/unit", true)]
    {
        project.write(".github/workflows/old.yml", format!("on: [push\nrun: {command}\n"));
        assert_eq!(project.judge("lint").report.to_string().contains(GAP), is_found);
    }
}

#[test]
fn a_function_named_discover_loads_no_tests_outside_python() {
    let project = Project::new().file("test/a.test.js", format!("{SCRIPT}\ndiscover(80)\n"));
    statuses(
        &project.file("package.json", "{}").file("test/api/b.test.js", SCRIPT),
        "test/api/b.test.js:1:never-run",
        &[("node --test 'test/*.test.js'", "failed"), ("node --test", "none")],
    );
}

#[test]
fn a_path_is_known_by_its_end_wherever_the_command_runs() {
    after_unit_tests(
        &two_folders(),
        &[
            ("run: pytest tests/gone", "failed"),
            ("run: cd $COPY && pytest tests/unit", "failed"),
            ("run: pytest /opt/app/tests/unit/test_a.py::test_it", "failed"),
            ("run: cd $COPY && pytest api", "none"),
            ("run: cd $COPY && pytest ../tests/*/test_b.py", "none"),
            ("run: cd $COPY && pytest", "none"),
            ("run: cd $COPY && pytest --cov unit", "none"),
            ("run: pytest /mounted/unit", "none"),
            ("run: pytest /app/tests/unit", "failed"),
            ("run: pytest tests\\api", "none"),
        ],
    );
}

#[test]
fn a_script_that_only_prints_is_no_gap() {
    let project = two_folders();
    for (body, wanted) in [("print(1)", "suspect"), ("assert 1", "failed")] {
        let script =
            format!("def test_it():\n    {body}\nif __name__ == '__main__':\n    test_it()\n");
        project.write("tests/api/test_b.py", script);
        statuses(&project, GAP, &[("pytest tests/unit", wanted)]);
    }
}

#[test]
fn what_cannot_run_these_tests_hides_no_gap() {
    let program = "name: a\nruns: {using: node20, main: index.js}\n";
    let project = two_folders()
        .file("gradlew", "#!/bin/sh\ncygwin=$(uname)\nif \"$cygwin\"; then ls; fi\n")
        .file(".github/actions/label/action.yml", program)
        .file(".github/actions/tests/action.yml", program);
    after_unit_tests(
        &project,
        &[
            ("run: uv pip install pytest pytest-xdist", "failed"),
            ("run: uv run pytest", "none"),
            ("run: ./gradlew test", "failed"),
            ("uses: cypress-io/github-action@v6", "failed"),
            ("uses: a/pytest-action@v1", "none"),
            ("uses: ./.github/actions/label", "failed"),
            ("uses: ./.github/actions/tests", "none"),
        ],
    );
}

#[test]
fn a_focus_on_all_of_its_file_skips_nothing_under_jest() {
    let focused = "describe.only('a', () => { it('works', () => {}) })\n";
    let project = Project::new().file("package.json", "{}").file("test/a.test.js", focused);
    let item = "test/a.test.js:1:focused-test";
    statuses(&project, item, &[("npx jest", "suspect"), ("npx mocha", "failed")]);
    project.write("test/a.test.js", format!("{focused}{SCRIPT}"));
    statuses(&project, item, &[("npx jest", "failed")]);
}

#[test]
fn another_package_that_no_job_runs_is_only_suspect() {
    let item = "billing/tests/test_b.py:1:never-run";
    let project = Project::new().file("tests/test_a.py", PYTHON);
    statuses(
        &project.file("billing/tests/test_b.py", PYTHON).file("billing/tests/test_c.py", PYTHON),
        item,
        &[
            ("pytest tests", "suspect"),
            ("cd tests && pytest $MORE", "suspect"),
            ("pytest billing/tests/test_c.py", "failed"),
            ("pytest $MORE", "none"),
        ],
    );

    let test = "package a\nimport \"testing\"\nfunc TestIt(t *testing.T) {}\n";
    let project = Project::new().file("go.mod", "module a\n").file("a_test.go", test);
    statuses(
        &project.file("b/go.mod", "module b\n").file("b/b_test.go", test),
        "b/b_test.go:3:never-run",
        &[("go test $(go list ./...)", "suspect"), ("cd $MODULE && go test", "none")],
    );
}

#[test]
fn a_filter_picks_members_of_a_workspace() {
    let project = Project::new().file("package.json", r#"{"workspaces": ["*/*"]}"#);
    for (folder, name) in [("libs/cart", "cart"), ("apps/web", "web")] {
        let test = "node node_modules/jest/bin/jest.js";
        let manifest = format!(r#"{{"name": "{name}", "scripts": {{"test": "{test}"}}}}"#);
        project.write(&format!("{folder}/package.json"), manifest);
        project.write(&format!("{folder}/a.test.js"), SCRIPT);
    }
    statuses(
        &project,
        "apps/web/a.test.js:1:never-run",
        &[
            ("pnpm --filter './libs/*' test", "suspect"),
            ("pnpm --filter './apps/*' test", "none"),
            ("turbo run test --filter=cart", "suspect"),
            ("turbo run test --filter=cart...", "none"),
            ("npm test -w cart; npx playwright test $MORE; npx cypress run", "suspect"),
            ("npm test -w cart; npx jest tests/gone", "suspect"),
            ("npm test -w cart; npx jest dist/web", "none"),
        ],
    );
}

#[test]
fn a_filter_on_markers_or_names_leaves_out_the_files_that_lack_them() {
    let marked = |name| format!("@pytest.mark.{name}\n{PYTHON}");
    let project = two_folders().file("tests/unit/test_a.py", marked("unit"));
    statuses(
        &project,
        GAP,
        &[
            ("pytest -m unit", "failed"),
            ("pytest -m 'unit or not slow'", "none"),
            ("pytest -k test_a", "failed"),
            ("pytest -k 'test_a or api'", "none"),
        ],
    );
    for (decorator, wanted) in [("marks.unit", "none"), ("marks.other", "failed")] {
        project.write("tests/api/test_b.py", format!("{PYTHON}@{decorator}\ndef test_b(): pass\n"));
        statuses(&project, GAP, &[("pytest -m unit", wanted)]);
    }
    project.write("conftest.py", "item.add_marker('unit')\n");
    statuses(&project, GAP, &[("pytest -m unit", "none")]);

    let test =
        |name| format!("package a\nimport \"testing\"\nfunc Test{name}(t *testing.T) {{}}\n");
    let project = Project::new().file("go.mod", "module a\n").file("a_test.go", test("Cart"));
    statuses(
        &project.file("b_test.go", test("Tax")),
        "b_test.go:3:never-run",
        &[
            ("go test -run TestCart", "failed"),
            ("go test -run '^$'", "suspect"),
            ("go test -run 'Cart|Tax'", "none"),
        ],
    );
}

#[test]
fn django_runs_the_apps_that_it_is_given() {
    let project = Project::new().file("manage.py", "execute_from_command_line(sys.argv)\n");
    statuses(
        &project.file("shop/tests/test_a.py", PYTHON).file("tax/tests/test_b.py", PYTHON),
        "tax/tests/test_b.py:1:never-run",
        &[
            ("python manage.py test shop.tests -v 2", "suspect"),
            ("python manage.py test --keepdb tax shop", "none"),
            ("python manage.py test --parallel 2", "none"),
        ],
    );
}

#[test]
fn a_hook_of_pre_commit_runs_its_entry_at_its_stage() {
    for (hook, wanted) in [
        ("entry: pytest", "none"),
        ("entry: pytest, stages: [pre-push]", "failed"),
        ("entry: pytest tests/unit, pass_filenames: false", "failed"),
    ] {
        let settings = format!("repos: [{{repo: local, hooks: [{{{hook}}}]}}]");
        let project = two_folders().file(".pre-commit-config.yaml", settings);
        after_unit_tests(&project, &[("run: pre-commit run --all-files", wanted)]);
    }
}

#[test]
fn settings_may_lead_a_runner_out_of_its_package() {
    let project = Project::new().file("web/package.json", "{}").file("web/a.test.js", SCRIPT);
    let project = project.file("common/b.test.js", SCRIPT);
    for (roots, wanted) in [("'.'", "suspect"), ("'.', '../common'", "none")] {
        project.write("web/jest.config.js", format!("module.exports = {{roots: [{roots}]}}"));
        let commands = ["cd web && npx jest", "cd web && npx jest $MORE"];
        statuses(&project, "common/b.test.js:1:never-run", &commands.map(|it| (it, wanted)));
    }
}

#[test]
fn a_task_of_rake_that_only_prepares_runs_no_test() {
    let spec = "describe 'a' do\n  it 'works' do\n  end\nend\n";
    let project = Project::new().file("Gemfile", "").file("spec/models/a_spec.rb", spec);
    statuses(
        &project.file("spec/jobs/b_spec.rb", spec),
        "spec/jobs/b_spec.rb:2:never-run",
        &[
            ("rake db:test:prepare; rspec spec/models", "failed"),
            ("rake spec:jobs; rspec spec/models", "none"),
        ],
    );
}

#[test]
fn settings_that_move_no_tests_hide_no_gap() {
    let test = "#[test] fn works() {}\n";
    let project = Project::new().file("src/main.rs", test).file("tests/tax.rs", test);
    for (path, wanted) in [("src/main.rs", "failed"), ("tests/tax.rs", "none")] {
        project.write("Cargo.toml", format!("[package]\nname = 'a'\n[[bin]]\npath = '{path}'\n"));
        let commands = ["cargo test --bins", "cargo test --bins; cargo test --no-run"];
        statuses(&project, "tests/tax.rs:1:never-run", &commands.map(|it| (it, wanted)));
    }

    let project = Project::new().file("package.json", "{}").file("test/a.test.js", SCRIPT);
    let (project, item) = (project.file("test/b.test.js", SCRIPT), "test/b.test.js:1:never-run");
    for (settings, wanted) in [("timeout: 9", "failed"), ("recursive: true", "none")] {
        project.write(".mocharc.yml", settings);
        statuses(&project, item, &[("npx mocha test/a.test.js", wanted)]);
    }
    statuses(&project, item, &[("npx jest a.test.js; npx detox test", "none")]);
}

#[test]
fn what_vitest_is_told_to_leave_out_is_no_filter() {
    let project = Project::new()
        .file("package.json", "{}")
        .file("src/cart/__tests__/a.test.js", SCRIPT)
        .file("src/tax/__tests__/b.test.js", SCRIPT);
    statuses(
        &project,
        "src/tax/__tests__/b.test.js:1:never-run",
        &[
            ("npx vitest run --exclude '**/cart/__tests__/**'", "none"),
            ("npx vitest run --coverage.exclude src/cart", "none"),
            ("npx vitest run src/cart", "failed"),
        ],
    );
}

#[test]
fn a_function_may_shift_several_words_before_it_runs_the_rest() {
    let script = "timed() {\n  shift 2\n  \"$@\"\n}\ntimed api slow make \"$1\"\n";
    let project = Project::new()
        .file("tests/unit/test_a.py", PYTHON)
        .file("tests/api/test_b.py", PYTHON)
        .file("Makefile", "all:\n\tpytest\nquick:\n\tpytest tests/unit\n")
        .file("lane.sh", script);
    let cases = [("pytest tests/unit; sh lane.sh all", "none"), ("sh lane.sh quick", "failed")];
    statuses(&project, GAP, &cases);
}
