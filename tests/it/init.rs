//! `init`: the checks that it writes, and the settings that it adds to.

use serde_json::Value;

use crate::support::Project;

fn laid_out(files: &[(&str, &str)]) -> Project {
    files.iter().fold(Project::new(), |project, (name, content)| project.file(name, content))
}

/// The commands that `init` writes, with no program but these on PATH.
#[track_caller]
fn commands(files: &[(&str, &str)], programs: &[&str]) -> Vec<String> {
    let project = laid_out(files);
    programs.iter().for_each(|name| project.write(&format!("../bin/{name}"), "#!/bin/sh\n"));
    project.sh("program=$(command -v truegreen); PATH=$PWD/../bin \"$program\" init");
    // An unknown name is refused only once the whole config has been read.
    project.judge("check absent").untrusted("no-check");
    let config: toml::Table = project.read("truegreen.toml").parse().unwrap();
    let checks = config["check"].as_table().unwrap().values();
    checks.map(|check| check["command"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_cargo_workspace_is_green_until_a_member_breaks() {
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2021'\n");
    let project = Project::new()
        .file("Cargo.toml", package("top") + "[workspace]\nmembers = ['inner']")
        .file("src/lib.rs", "")
        .file("inner/Cargo.toml", package("inner"))
        .file("inner/src/lib.rs", "#[test] fn works() {}");
    project.truegreen("init").exits(0).says("cargo test --workspace");
    project.judge("check").green().counts("1 passed");
    project.write("inner/src/lib.rs", "#[test] fn works() { panic!() }");
    project.judge("check").red("checks-failed");
}

#[test]
fn each_package_of_a_monorepo_gets_a_check_and_samples_get_none() {
    let files = [
        ("go.mod", ""),
        ("cart/cart_test.go", ""),
        ("tools/go.mod", ""),
        ("tools/a_test.go", ""),
        ("untested/go.mod", ""),
        ("examples/go.mod", ""),
        ("examples/a_test.go", ""),
        ("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#),
        ("web app/package.json", r#"{"scripts": {"test": "tsc && vitest"}}"#),
        ("web app/node_modules/x/package.json", r#"{"scripts": {"test": "jest"}}"#),
        ("pnpm-lock.yaml", ""),
    ];
    let wanted = [
        "go test -v ./...",
        "cd tools && go test -v ./...",
        "cd 'web app' && pnpm test --run --reporter=verbose",
    ];
    assert_eq!(commands(&files, &["pnpm"]), wanted);
}

#[test]
fn the_command_fits_the_project() {
    let case = "import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n";
    let plain = ("tests/test_b.py", "def test_b(): pass");
    let cases: [(&[(&str, &str)], &str); 14] = [
        (&[("tests/test_a.py", case)], "python3 -m unittest discover -v -s tests"),
        (
            &[("tests/test_a.py", case), ("tests/__init__.py", "")],
            "python3 -m unittest discover -v",
        ),
        (&[("tests/test_a.py", case), plain], "python3 -m pytest -v"),
        (&[("tests/a/test_a.py", case), ("tests/b/test_b.py", case)], "python3 -m pytest -v"),
        (
            &[plain, ("uv.lock", ""), ("tox.ini", "addopts = -ra -q")],
            "uv run python -m pytest --verbosity=1",
        ),
        (&[("manage.py", ""), ("shop/tests.py", case)], "python3 manage.py test --verbosity 2"),
        (&[("package.json", r#"{"scripts": {"test": "jest"}}"#)], "npm test -- --verbose"),
        (&[("package.json", r#"{"scripts": {"test": "jest && eslint ."}}"#)], "npm test"),
        (&[("Gemfile", ""), ("spec/a_spec.rb", "")], "bundle exec rspec --format documentation"),
        (
            &[("Rakefile", "Rake::TestTask.new"), ("test/a_test.rb", "")],
            "rake test TESTOPTS=--verbose",
        ),
        (&[("Makefile", "test := no\n.PHONY: tests\nall check: a\n")], "make check"),
        (&[("Makefile", "test:\n\tsh test/all"), ("test/all", "")], "make --always-make test"),
        (&[plain, ("setup.py", ""), ("Makefile", "test:\n\tpytest")], "python3 -m pytest -v"),
        (
            &[plain, ("setup.py", ""), ("Makefile", "test:\n\tMODE=ci pytest")],
            "PYTEST_ADDOPTS=-v make test",
        ),
    ];
    for (files, wanted) in cases {
        assert_eq!(commands(files, &["python3", "uv", "rake"]), [wanted]);
    }
}

#[test]
fn a_home_made_harness_is_held_to_its_own_summary() {
    let harness = r#"read good bad <counts; echo "$good passed, $bad failed""#;
    let project = laid_out(&[("Makefile", "test:\n\tsh test.sh\n"), ("test.sh", harness)]);
    let project = project.file("../bin/make", "#!/bin/sh\nexec sh test.sh");
    project.truegreen("init").exits(0).says("`expect` is the line");
    for (counts, code) in [("3 0\n", 0), ("3 10\n", 2), ("0 0\n", 2)] {
        project.write("counts", counts);
        project.try_sh("PATH=$PWD/../bin:$PATH truegreen check").exits(code);
    }
    project.sh("rm truegreen.toml; printf '\\tbats more\\n' >>Makefile; truegreen init");
    assert!(!project.read("truegreen.toml").contains("\nexpect"));
}

#[test]
fn it_neither_overwrites_a_config_nor_writes_an_empty_one() {
    let project = Project::new();
    project.truegreen("init --hook claude").exits(2).says("found no tests");
    assert_eq!(project.sh("ls -A"), "");
    project.write("Makefile", "test:\n");
    project.write("truegreen.toml", "# mine");
    project.truegreen("init").exits(2).says("exists already");
    assert_eq!(project.read("truegreen.toml"), "# mine");
}

#[test]
fn the_command_that_each_host_gets_blocks() {
    let project = Project::new().file("truegreen.toml", "[check.spelling]\ncommand = 'false'");
    let places = [
        ("claude", ".claude/settings.json", "/hooks/Stop/0/hooks/0/command"),
        ("codex", ".codex/hooks.json", "/hooks/Stop/0/hooks/0/command"),
        ("gemini", ".gemini/settings.json", "/hooks/AfterAgent/0/hooks/0/command"),
        ("copilot", ".github/hooks/truegreen.json", "/hooks/agentStop/0/bash"),
        ("cursor", ".cursor/hooks.json", "/hooks/stop/0/command"),
    ];
    for (agent, file, pointer) in places {
        project.truegreen(&format!("init --hook {agent}")).exits(0).says(file);
        let settings: Value = serde_json::from_str(&project.read(file)).unwrap();
        let command = settings.pointer(pointer).unwrap().as_str().unwrap();
        assert!(project.sh(&format!("rm -rf ../state; {command}")).contains("spelling"), "{agent}");
    }
}

#[test]
fn settings_keep_every_byte_and_get_the_hook_once() {
    let samples = [
        "",
        "{}",
        r#"{"n": 1.10, "s": "\u00fc }", "hooks": {}}"#,
        "\u{feff}{\r\n\t\"hooks\": {\r\n\t\t\"Stop\": []\r\n\t}\r\n}\r\n",
        "{\n    \"hooks\": {\n        \"Stop\": [{\"hooks\": [{\"command\": \"./notify\"}]}]\n    }\n}",
    ];
    for old in samples {
        let project = laid_out(&[("truegreen.toml", ""), (".claude/settings.json", old)]);
        project.sh("truegreen init --hook claude && truegreen init --hook claude");
        let new = project.read(".claude/settings.json");
        let kept = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
        assert!(new.ends_with(&old[kept..]), "{new}");
        assert_eq!(new.matches("truegreen hook").count(), 2, "{new}");
        assert!(!old.contains('\r') || new.matches('\n').count() == new.matches("\r\n").count());
        let settings: Value = serde_json::from_str(new.trim_start_matches('\u{feff}')).unwrap();
        let added = settings["hooks"]["Stop"].as_array().unwrap().last().unwrap();
        assert_eq!(added["hooks"][0]["timeout"], 600);
    }
}

#[test]
fn settings_that_cannot_be_read_are_left_alone() {
    let shapes =
        [r#"{"hooks": []}"#, r#"{"hooks": {"Stop": {}}}"#, r#"{"hooks": {}, "hooks": {}}"#];
    for old in ["{ // mine\n}", "[]", "{\"a\": 1"].into_iter().chain(shapes) {
        let project = laid_out(&[("truegreen.toml", ""), (".claude/settings.json", old)]);
        project.truegreen("init --hook claude").exits(2).says("truegreen hook --agent claude");
        assert_eq!(project.read(".claude/settings.json"), old);
    }
}

#[test]
fn flags_are_added_only_where_they_reach_the_runner() {
    for (script, wanted) in [
        ("jest -t 'a|b' 2>&1", "npm test -- --verbose"),
        ("(cd web && jest --ci)", "npm test"),
        ("jest | tee log", "npm test"),
    ] {
        let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
        assert_eq!(commands(&[("package.json", &manifest)], &[]), [wanted], "{script}");
    }
}

#[test]
fn a_recipe_is_used_for_pytest_only_if_it_sets_variables() {
    let written = |makefile| {
        let files = [("Makefile", makefile), ("pytest.ini", ""), ("test_a.py", "")];
        commands(&files, &[]).concat()
    };
    for makefile in ["RUN = MODE=ci\ntest:\n\t@$(RUN) pytest\n", "test: ; export A=1 && pytest\n"] {
        assert_eq!(written(makefile), "PYTEST_ADDOPTS=-v make test");
    }
    assert_eq!(written("test:\n\truff check --select=E\n\tpytest\n"), "python3 -m pytest -v");
}

#[test]
fn a_file_that_a_ci_host_starts_is_protected_under_any_of_its_names() {
    let protected = |name| {
        let project = laid_out(&[("go.mod", ""), ("a_test.go", ""), (name, "steps: []")]);
        project.truegreen("init").exits(0);
        project.read("truegreen.toml").matches(name).count()
    };
    assert_eq!(protected("azure-pipelines.yml"), 1);
    assert_eq!(protected(".azure-pipelines.yaml"), 1);
    assert_eq!(protected("ci/azure-pipelines-nightly.yml"), 1);
    assert_eq!(protected("docs/azure-pipelines.yml"), 0);
}
