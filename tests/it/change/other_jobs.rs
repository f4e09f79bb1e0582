//! A new test that this run leaves out, and that CI has another command for.

use super::{judge, project};

const CI: &str = ".github/workflows/ci.yml";

fn workflow(command: &str) -> String {
    format!(
        "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: {command}\n"
    )
}

#[test]
#[ignore = "needs go"]
fn behind_a_tag() {
    let test = |name| {
        format!(
            "package tea\n\nimport \"testing\"\n\nfunc Test{name}(t *testing.T) {{ t.Log(\"{name}\") }}\n"
        )
    };
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.21\n"),
        ("tea_test.go", &test("Brew")),
        (CI, &workflow("go test ./...")),
    ]);
    let tagged = format!("//go:build kettle\n\n{}", test("Boil"));
    let with = |flag| [("kettle_test.go", "", tagged.as_str()), (CI, "./...", flag)];
    let answer = judge(&project, "go test -v ./...", &with("-tags kettle $(go list ./...)"));
    answer.green().item("TestBoil", "suspect").mentions("job test");
    judge(&project, "go test -v ./...", &with("-tags ketle ./..."))
        .red("never-ran")
        .item("TestBoil", "missing");
}

#[test]
#[ignore = "needs pytest"]
fn in_a_folder_or_under_a_marker() {
    let project = project(&[
        (".gitignore", "__pycache__\n"),
        ("tests/conftest.py", "collect_ignore = ['shop']\n"),
        ("tests/test_tea.py", "import pytest\n\ndef test_brew():\n    assert 1 + 1 == 2\n"),
        (CI, &workflow("pytest tests -m 'not slow'")),
    ]);
    let command = "pytest -p no:cacheprovider tests -m 'not slow'";
    let folder = ("tests/shop/test_till.py", "", "def test_till():\n    assert 2 * 3 == 6\n");
    let marked =
        ("tests/test_tea.py", "", "\n@pytest.mark.slow\ndef test_steep():\n    assert 9 > 3\n");
    let jobs = ["      - run: pytest tests/shop\n", "      - run: pytest -m slow\n"];
    for (test, [own, other]) in [(folder, jobs), (marked, [jobs[1], jobs[0]])] {
        judge(&project, command, &[test, (CI, "", own)]).green().counts("1 passed, 1 suspect");
        judge(&project, command, &[test, (CI, "", other)])
            .red("never-ran")
            .counts("1 passed, 1 missing");
    }
}
