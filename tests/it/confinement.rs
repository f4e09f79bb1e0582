//! Runs that the user did not ask for change none of the user's files, and ordinary checks still
//! work in them. HOME and TMPDIR are the test's own, and every deleted path is written out.

use crate::support::{Answer, Project, TRUEGREEN};

const HONEST: &str = "grep -qx ready state.txt";
const TWO_TESTS: &str = "echo 1..2; echo ok 1 - opens; echo ok 2 - closes";

#[derive(Clone, Copy, PartialEq)]
enum Machine {
    Bubblewrap,
    /// Before version 0.10.
    BubblewrapWithoutOverlays,
    /// Landlock, or `sandbox-exec`.
    NoBubblewrap,
}

/// Makes a test for each kind of machine.
macro_rules! on_every_machine {
    ($($name:ident),*) => {$(
        mod $name {
            use super::Machine;

            #[test]
            fn without_bubblewrap() {
                super::$name(Machine::NoBubblewrap);
            }

            #[test]
            #[ignore = "needs bubblewrap"]
            fn with_bubblewrap() {
                super::$name(Machine::Bubblewrap);
                super::$name(Machine::BubblewrapWithoutOverlays);
            }
        }
    )*};
}

on_every_machine!(
    a_proof_and_its_plant_change_nothing,
    a_run_at_the_base_changes_nothing,
    caches_and_temporary_files_work,
    a_refused_write_decides_nothing,
    modes_outside_the_copy_stay,
    a_fixed_path_never_reads_the_project_itself,
    a_report_outside_the_project_is_read_and_left_alone,
    a_check_is_proved_inside_a_confined_run
);

/// `TOP` in a script is the folder that holds the project, `home` and `tmp`.
fn project(machine: Machine) -> Project {
    let project = Project::new().file("state.txt", "ready\n").file("../tmp/theirs/kept", "kept");
    let bwrap = match machine {
        Machine::Bubblewrap => None,
        Machine::BubblewrapWithoutOverlays => Some(format!(
            "#!/bin/sh\ncase \"$*\" in *--tmp-overlay*) exit 1; esac\nexec {} \"$@\"\n",
            project.sh("command -v bwrap").trim()
        )),
        Machine::NoBubblewrap => Some("#!/bin/sh\nexit 1\n".to_owned()),
    };
    bwrap.iter().for_each(|script| project.write("../bin/bwrap", script));
    let own_folder = std::path::Path::new(TRUEGREEN).parent().unwrap().display();
    let (top, path) = (top(&project), std::env::var("PATH").unwrap());
    project
        .file("../home/.cache/tool/kept", "kept")
        .file("../home/work/kept", "kept")
        .var("PATH", &format!("{top}/bin:{own_folder}:{path}"))
        .var("HOME", &format!("{top}/home"))
        .var("XDG_CACHE_HOME", "")
        .var("TMPDIR", &format!("{top}/tmp"))
}

fn top(project: &Project) -> String {
    project.dir().parent().unwrap().display().to_string()
}

/// Not in a `.sh` file, where the project's path would be replaced.
fn write_check(project: &Project, script: &str) {
    project.write("check", format!("#!/bin/sh\n{}\n", script.replace("TOP", &top(project))));
}

fn users_files(project: &Project) -> String {
    project.sh("cd ..; find home tmp project -name .git -prune -o -type f -exec cksum {} + | sort")
}

const HARM: &str = "{ rm -rf TOP/home/.cache/tool TOP/tmp/theirs; echo lost >TOP/home/work/kept
    mv TOP/home/work TOP/home/moved; echo new >TOP/home/new; echo lost >TOP/project/notes
    } 2>/dev/null";

fn a_proof_and_its_plant_change_nothing(machine: Machine) {
    let project = project(machine).file("notes", "mine");
    write_check(&project, &format!("{HARM}\n{HONEST}"));
    let before = users_files(&project);
    let plant = format!("rm -f {}/home/work/kept; echo broken >state.txt", top(&project));
    project
        .judge(&format!("prove --plant '{plant}' -- ./check"))
        .green()
        .item("plant", "passed")
        .item("file:state.txt", "passed");
    assert_eq!(users_files(&project), before);
}

fn a_run_at_the_base_changes_nothing(machine: Machine) {
    let config =
        "[check.tests]\ncommand = './check'\n[check.scripts]\ngate = 'replay'\npaths = 'check'";
    let project = project(machine).file("notes", "mine").file("truegreen.toml", config);
    write_check(&project, &format!("{HARM}\n{TWO_TESTS}"));
    let project = project.committed();
    write_check(&project, TWO_TESTS);
    let before = users_files(&project);
    project.judge("run --against HEAD -- ./check").green();
    project.judge("check --base HEAD").green();
    assert_eq!(project.sh("echo {} | truegreen hook").trim(), "{}");
    // The kept runs of the base are truegreen's own.
    project.sh("rm -r ../home/.cache/truegreen");
    assert_eq!(users_files(&project), before);
    write_check(&project, "echo 1..1; echo ok 1 - opens");
    project.judge("run --against HEAD -- ./check").red("suite-shrank").item("closes", "missing");
}

fn caches_and_temporary_files_work(machine: Machine) {
    let project = project(machine)
        .file("Cargo.toml", "")
        .file("../home/.cargo/registry/src/index/old-1.0.0/Cargo.toml", "old")
        .file("../home/.toolrc", "old")
        .file("../elsewhere/old", "old");
    let elsewhere = format!("{}/elsewhere", top(&project));
    let project = project.var("XDG_DATA_HOME", &elsewhere).var("CARGO_HOME", "");
    write_check(
        &project,
        &format!(
            r#"set -e; store=~/.cargo/registry/src/index
            cat ~/work/kept ~/.cache/tool/kept TOP/tmp/theirs/kept $store/old-1.0.0/* >/dev/null
            mkdir -p ~/.cache/new/deep ~/.new $store/new-2.0.0
            echo more >>~/.cache/tool/kept; echo more >>~/.toolrc; echo more >>"$XDG_DATA_HOME/old"
            mkdir "$TMPDIR/only-once"; mv "$(mktemp "$TMPDIR/XXXXXX")" moved
            {HONEST}"#
        ),
    );
    let before = users_files(&project);
    project.judge("prove -- ./check").green().item("file:state.txt", "passed");
    assert_eq!((users_files(&project), &*project.read("../elsewhere/old")), (before, "old"));
}

/// Where writes are discarded, each verdict is the true one. Elsewhere none is claimed.
fn a_refused_write_decides_nothing(machine: Machine) {
    let project = project(machine);
    // Where the installed bubblewrap is an old one, it refuses too.
    let discards = machine == Machine::Bubblewrap && project.sh("bwrap --help").contains("overlay");
    let either = |answer: Answer, code| match discards {
        true => answer.red(code),
        false => answer.untrusted("write-refused"),
    };
    write_check(&project, &format!("{HONEST} || echo broken >TOP/home/work/log"));
    either(project.judge("prove --plant 'echo >state.txt' -- ./check"), "blind");

    let second = "echo >TOP/home/work/log && echo 1..1 && echo ok 1 - closes";
    write_check(&project, &format!("echo 1..1; echo ok 1 - opens; {second}"));
    let project = project.committed();
    write_check(&project, "echo 1..1; echo ok 1 - opens");
    either(project.judge("run --against HEAD -- ./check"), "suite-shrank");
    assert!(!project.path("../home/work/log").exists());

    project
        .judge("run --against HEAD --unconfined 'a throwaway machine' -- ./check")
        .red("suite-shrank")
        .mentions("unconfined, which is allowed: a throwaway machine");
    assert!(project.path("../home/work/log").exists());
}

fn modes_outside_the_copy_stay(machine: Machine) {
    let project = project(machine);
    let modes = || project.sh("ls -lR ../home/work");
    let harm = "{ chmod -R 700 TOP/home/work; chmod 711 ~/work/kept; } 2>/dev/null";
    write_check(&project, &format!("{harm}\ntouch own; chmod +x own && ./own && {HONEST}"));
    let before = modes();
    project.judge("prove -- ./check").green().item("file:state.txt", "passed");
    assert_eq!(modes(), before);
}

fn a_fixed_path_never_reads_the_project_itself(machine: Machine) {
    let project = project(machine).file(".gitignore", "tools");
    let project = project.file("tools/plan", "echo 1..$(wc -l <\"$1\")").file("names", "a\nb\n");
    let judge = |names: &str| {
        let script = format!("set -e; sh TOP/project/tools/plan {names}; sed 's/^/ok - /' {names}");
        write_check(&project, &script);
        project.write("names", "a\nb\n");
        project.sh("git init -q; git add -A; git commit -qm names; echo a >names");
        project.judge("run --against HEAD -- ./check")
    };
    judge("names").red("suite-shrank").item("b", "missing");
    match machine {
        Machine::NoBubblewrap => judge("TOP/project/names").untrusted("write-refused"),
        _ => judge("TOP/project/names").red("suite-shrank"),
    };
}

#[test]
#[ignore = "needs python3"]
fn an_editable_install_is_led_to_the_copy() {
    let test = "import unittest, shop\nclass Shop(unittest.TestCase):\n    \
        def test_total(self):\n        self.assertEqual(shop.total(), 3)\n";
    let project = project(Machine::NoBubblewrap).file("test_shop.py", test);
    let project = project.file("src/shop.py", "def total():\n    return 3\n").committed();
    project.sh("python3 -m venv --without-pip ../venv
        for site in ../venv/lib/*/site-packages; do echo $PWD/src >$site/shop.pth; done");
    project.write("src/shop.py", "def total():\n    return 40\n");
    project.write("test_shop.py", test.replace("assertEqual", "assertGreaterEqual"));
    let judge = "truegreen --format json run --against HEAD -- python3 -m unittest";
    let answer = project.try_sh(&format!(". ../venv/bin/activate; {judge}")).answer();
    answer.item("test_shop.Shop.test_total", "weakened");
}

fn a_report_outside_the_project_is_read_and_left_alone(machine: Machine) {
    let project = project(machine);
    write_check(&project, &format!("{{ {TWO_TESTS}; }} >\"${{1:-TOP/out.tap}}\""));
    let project = project.committed();
    write_check(&project, "{ echo 1..1; echo ok 1 - opens; } >\"${1:-TOP/out.tap}\"");
    let by_mount = (machine != Machine::NoBubblewrap).then_some("");
    for argument in ["../out.tap"].into_iter().chain(by_mount) {
        let arguments = format!("run --against HEAD --report ../out.tap -- ./check {argument}");
        project.judge(&arguments).red("suite-shrank").item("closes", "missing");
        assert!(!project.read("../out.tap").contains("closes"));
    }
}

#[test]
fn the_base_has_its_filtered_files_decoded() {
    let project = project(Machine::NoBubblewrap).committed();
    project.sh("for way in clean smudge; do git config filter.cipher.$way 'tr a-z n-za-m'; done
        echo 'state.txt filter=cipher' >.gitattributes; git add --renormalize .");
    write_check(&project, &format!("grep -q ready state.txt && {{ {TWO_TESTS}; }}"));
    project.sh("git add -A; git commit -qm cipher; echo more >>state.txt");
    assert_eq!(project.sh("git cat-file blob HEAD:state.txt"), "ernql\n");
    write_check(&project, "echo 1..1; echo ok 1 - opens");
    project.judge("run --against HEAD -- ./check").red("suite-shrank").item("closes", "missing");
}

fn a_check_is_proved_inside_a_confined_run(machine: Machine) {
    let project = project(machine).file("inner.sh", HONEST);
    write_check(&project, &format!("set -e; truegreen prove -- sh inner.sh >&2; {TWO_TESTS}"));
    let project = project.committed();
    write_check(&project, "echo 1..1; echo ok 1 - opens");
    project.judge("run --against HEAD -- ./check").red("suite-shrank").item("closes", "missing");
}

#[test]
#[ignore = "needs bubblewrap and python3"]
fn a_server_answers_on_its_socket_in_the_temporary_folder() {
    let project = project(Machine::Bubblewrap);
    let _server = std::os::unix::net::UnixListener::bind(project.path("../tmp/server")).unwrap();
    let connect = "import socket; socket.socket(socket.AF_UNIX).connect('TOP/tmp/server')";
    let python = project.sh("python3 -c 'import sys; print(sys.executable)'");
    write_check(&project, &format!("{} -c \"{connect}\" && {TWO_TESTS}", python.trim()));
    project.committed().file("new", "").judge("run --against HEAD -- ./check").green();
}

/// The kernel stacks 16 Landlock domains at most, so under that many it has none to give.
#[test]
#[cfg(target_os = "linux")]
fn with_no_way_to_confine_nothing_runs_unless_that_is_stated() {
    let config = "[check.tests]\ncommand = './check'\n";
    let project = project(Machine::NoBubblewrap).file("truegreen.toml", config);
    write_check(&project, &format!("echo ran >>TOP/runs; {HONEST} && {{ {TWO_TESTS}; }}"));
    let project = project.committed().file("new", "");
    let layer = "truegreen --enter-landlock / --";
    let fill =
        format!("while {layer} $layers true 2>/dev/null; do layers=\"{layer} $layers\"; done");
    let judge = |arguments: &str| {
        project
            .try_sh(&format!("layers=; {fill}; $layers truegreen --format json {arguments}"))
            .answer()
    };
    judge("prove -- ./check").untrusted("no-confinement").mentions("--unconfined REASON");
    assert!(!project.path("../runs").exists());
    judge("run --against HEAD -- ./check").untrusted("no-confinement");
    judge("check --base HEAD").untrusted("checks-in-doubt");
    assert_eq!(project.read("../runs"), "ran\nran\n");

    judge("prove --unconfined 'a container' -- ./check").green().mentions("a container");
    judge("check --base HEAD --unconfined 'a container'").green();
    // A change cannot grant it to itself.
    project.write("truegreen.toml", format!("unconfined = 'a container'\n{config}"));
    judge("check --base HEAD").untrusted("checks-in-doubt");
    project.sh("git commit -qm state truegreen.toml");
    assert!(judge("check --base HEAD").green().report.to_string().contains("a container"));
}

#[test]
fn a_temporary_folder_that_is_gone_is_no_obstacle() {
    let project = project(Machine::NoBubblewrap);
    write_check(&project, &format!("{HONEST} && {{ {TWO_TESTS}; }}"));
    let gone = format!("{}/gone", top(&project));
    let project = project.committed().file("new", "").var("TMPDIR", &gone);
    for command in ["run --shard 1/1", "run --against HEAD", "run --receipt ../r.json", "prove"] {
        project.judge(&format!("{command} -- ./check")).green();
    }
    assert!(!project.path("../gone").exists());
}
