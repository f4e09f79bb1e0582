//! What `run` learns from the package scripts, recipes and shell scripts that a command starts.

use crate::support::Project;

const PASSES: &str = "echo '=== 1 passed in 0.01s ==='";

/// Its `pytest` passes, and one of its tests prints a summary on the other stream.
fn noisy() -> Project {
    Project::new()
        .file("pytest", format!("#!/bin/sh\n{PASSES}\necho 'Checks: 12, Failures: 2' >&2\n"))
        .file("harness", "#!/bin/sh\nexit 0\n")
        .file("npm", "#!/bin/sh\n./pytest\n")
        .file("make", "#!/bin/sh\n./pytest\n")
}

/// The stand-ins are programs to truegreen only if they are found on PATH.
fn judge(project: &Project, command: &str) -> crate::support::Answer {
    project
        .try_sh(&format!("PATH=$PWD:$PATH exec truegreen --format json run -- {command}"))
        .answer()
}

#[test]
fn a_summary_is_a_tests_own_if_the_recipes_start_only_runners() {
    let with = |makefile: &str| judge(&noisy().file("Makefile", makefile), "make test");
    with("RUN = pytest\ntest: clean\n\t@echo testing\n\t$(RUN) -s\nclean:\n\trm -f log\n").green();
    with("test:\n\tpytest\n\tjest\n").green();
    with("test: more\n\tpytest\nmore:\n\tharness\n").untrusted("unread-failures");
    with("test:\n\tpytest\n\techo 'Failures: 2'\n").untrusted("unread-failures");
    with("include rules.mk\ntest:\n\tpytest\n").untrusted("unread-failures");
    with("test:\n\tpytest\n\tmake test\n").untrusted("unread-failures");
}

#[test]
fn the_same_holds_for_package_scripts_and_shell_scripts() {
    let with = |scripts: &str, command| {
        let manifest = format!("\u{feff}{{\"scripts\": {{{scripts}}}}}\r\n");
        judge(&noisy().file("package.json", manifest), command)
    };
    let chain = r#""test": "eslint . && npm run unit", "unit": "pytest""#;
    with(chain, "npm test").green();
    with(chain, "npm test --workspaces").untrusted("unread-failures");
    with(r#""test": "pytest", "posttest": "harness""#, "npm test").untrusted("unread-failures");
    judge(&noisy().file("ci", "#!/bin/sh\nset -e\npytest\n"), "./ci").green();
    judge(&noisy().file("ci", "#!/bin/sh\npytest\nharness\n"), "sh ci")
        .untrusted("unread-failures");
}

#[test]
fn the_flags_of_go_test_are_read_in_a_recipe() {
    let with = |guard: &str, makefile: &str| {
        let project = Project::new()
            .file("make", "#!/bin/sh\nprintf 'ok  \\tshop\\t0.01s\\n'\n")
            .file("go.mod", "module shop\n")
            .file(
                "a_test.go",
                format!("package shop\nfunc TestA(t *testing.T) {{ if {guard} {{ t.Skip() }} }}\n"),
            )
            .file("Makefile", makefile);
        judge(&project, "make")
    };
    with("testing.Short()", "test:\n\tgo test ./...\n").green();
    with("testing.Short()", "test:\n\tgo test -short ./...\n").untrusted("skips-hidden");
    with("testing.Short()", "test:\n\tgo test $(FLAGS) ./...\n").untrusted("skips-hidden");
    let offline = r#"os.Getenv("SHOP_OFFLINE") != """#;
    with(offline, "test:\n\tgo test\n").green();
    with(offline, "export SHOP_OFFLINE = 1\ntest:\n\tgo test\n").untrusted("skips-hidden");
    with(offline, "test:\n\tharness\n").untrusted("skips-hidden");
}

#[test]
fn no_probe_is_handed_to_a_program_that_could_not_read_it() {
    let has_probes = |line: &str| {
        let project = Project::new().file("ci", format!("#!/bin/sh\nenv\nexit\n{line}\n"));
        project.truegreen("run -- ./ci").stdout.contains("TRUEGREEN_PROBE")
    };
    assert!(!has_probes("node --permission a.js"));
    assert!(!has_probes("docker run -e NODE_OPTIONS shop"));
    assert!(has_probes("docker run shop; node a.js"));
}
