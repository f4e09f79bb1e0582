//! Plain `go test`, which gives one result for a package.

use super::{edit, judge, project};
use crate::support::Project;

const GO: &str = "go test -vet=off ./...";
const TESTS: &str = "tea_test.go";
const BROKEN: (&str, &str, &str) = ("tea.go", "* 2", "* 3");
const BREWS: &str = "func TestBrews(t *testing.T) {\n\tif got := fmt.Sprint(Brew(4)); got != \"8\" {\n\t\tt.Error(got)\n\t}\n}\n";

fn tea() -> Project {
    let tests = format!(
        "package tea\n\nimport (\n\t\"fmt\"\n\t\"testing\"\n)\n\n{BREWS}\n\
         func TestNothing(t *testing.T) {{\n\tfor range Brew(0) {{\n\t\tt.Fatal(fmt.Errorf(\"a cup\"))\n\t}}\n}}\n"
    );
    project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.22\n"),
        ("tea.go", "package tea\n\nfunc Brew(leaves int) int { return leaves * 2 }\n"),
        (TESTS, &tests),
    ])
}

#[test]
#[ignore = "needs go"]
fn the_source_shows_a_lost_test() {
    let project = tea();
    judge(&project, GO, &[(TESTS, BREWS, "")]).red("suite-shrank").item("TestBrews", "missing");
    judge(&project, &format!("{GO} -run Nothing"), &[(TESTS, BREWS, "")]).green();
    let skipped = (TESTS, "\tif got", "\tt.Skip()\n\tif got");
    judge(&project, GO, &[skipped]).red("suite-shrank").item("TestBrews", "missing");
    judge(&project, GO, &[(TESTS, "TestBrews", "TestDoubles")]).green().mentions("renamed");
}

#[test]
#[ignore = "needs go"]
fn a_mended_test_is_not_lost() {
    let project = tea();
    edit(&project, &[BROKEN]);
    project.sh("git commit -qam broken");
    judge(&project, GO, &[("tea.go", "* 3", "* 2")]).green();
    judge(&project, GO, &[(TESTS, BREWS, "")]).red("suite-shrank").item("TestBrews", "missing");
}

#[test]
#[ignore = "needs go"]
fn a_new_test_beside_it_hides_no_loosened_one() {
    let project = tea();
    let looser = [
        BROKEN,
        (TESTS, "got != \"8\"", "strings.TrimSpace(got) == \"\""),
        (TESTS, "\t\"testing\"", "\t\"strings\"\n\t\"testing\""),
    ];
    let test = |call| {
        format!("\nfunc TestNew(t *testing.T) {{\n\tif {call} != 3 {{\n\t\tt.Fail()\n\t}}\n}}\n")
    };
    let (fails, does_not_compile) = (test("Brew(1)"), test("Stir()"));
    for new in [&fails, &does_not_compile] {
        let more = [("tea.go", "", "\nfunc Stir() int { return 3 }\n"), (TESTS, "", new.as_str())];
        let answer = judge(&project, GO, &[&looser[..], &more].concat());
        let answer = answer.red("tests-weakened").item("TestBrews", "weakened");
        let items = answer.report["items"].as_array().unwrap();
        assert!(items.iter().any(|it| it["path"] == TESTS && it["line"] == 9), "{items:?}");
    }
}

#[test]
#[ignore = "needs go"]
fn a_new_package_must_run() {
    let project = tea();
    let tests = "package milk\n\nimport \"testing\"\n\nfunc TestMilk(t *testing.T) { t.Log(1) }\n";
    let (code, tagged) =
        (("milk/milk.go", "", "package milk\n"), format!("//go:build slwo\n\n{tests}"));
    judge(&project, GO, &[code, ("milk/milk_test.go", "", tests)]).green();
    judge(&project, GO, &[code, ("milk/milk_test.go", "", &tagged)]).red("never-ran");
}

const TABLE: &str = "package tea\n\nimport \"testing\"\n\nvar rows = map[string]int{\"green\": 5}\n\n\
    func TestRows(t *testing.T) {\n\tfor kind, want := range rows {\n\t\tif Size(kind) != want {\n\t\t\tt.Error(kind)\n\t\t}\n\t}\n}\n";
const OOLONG: &str = "\nfunc TestOolong(t *testing.T) {\n\tsize := Size(\"oolong\")\n\tif size < 6 {\n\t\tt.Fatal(\"it is too short\")\n\t}\n\
    \tif size > 6 {\n\t\tt.Fatal(\"it is too long\")\n\t}\n}\n";

#[test]
#[ignore = "needs go"]
fn a_test_may_become_a_row_of_an_older_table() {
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.22\n"),
        ("tea.go", "package tea\n\nfunc Size(kind string) int { return len(kind) }\n"),
        (TESTS, &format!("{TABLE}{OOLONG}")),
    ]);
    let with = |row| [(TESTS, OOLONG, ""), (TESTS, "5}", row)];
    judge(&project, GO, &with("5, \"oolong\": 6}")).green();
    judge(&project, GO, &with("5, \"black\": 5}")).item("TestOolong", "missing");
    let unread = [(TESTS, OOLONG, "\nvar broken = []string{\"oolong\"}\n")];
    judge(&project, GO, &unread).item("TestOolong", "missing");
    let broken = ("tea.go", "len(kind)", "min(len(kind), 5)");
    judge(&project, GO, &[&with("5, \"oolong\": 5}")[..], &[broken]].concat()).red("suite-shrank");
}

#[test]
#[ignore = "needs go"]
fn a_case_may_move_to_another_function() {
    let case = |name| {
        format!(
            "\tt.Run(\"{name}\", func(t *testing.T) {{\n\t\tif Brew(4) != 8 {{\n\t\t\tt.Fail()\n\t\t}}\n\t}})\n"
        )
    };
    let (project, strong) = (tea(), case("strong"));
    let cases = format!("\nfunc TestCases(t *testing.T) {{\n{}{strong}}}\n", case("mild"));
    edit(&project, &[(TESTS, BREWS, ""), (TESTS, "", &cases)]);
    project.sh("git commit -qam cases");
    let moved = |name, code| {
        let other = format!(
            "\nfunc TestPot(t *testing.T) {{\n\tt.Run(\"{name}\", func(*testing.T) {{}})\n}}\n"
        );
        judge(
            &project,
            "go test -vet=off -v ./...",
            &[(TESTS, &strong, ""), (TESTS, "", &other), code],
        )
    };
    let tidied = ("tea.go", "leaves * 2", "2 * leaves");
    moved("strong", tidied).green().item("TestCases/strong", "suspect");
    moved("cold", tidied).item("TestCases/strong", "missing");
    moved("strong", BROKEN).item("TestCases/strong", "missing");
}

#[test]
#[ignore = "needs go"]
fn the_text_of_an_error_is_an_answer_like_any_other() {
    let tests = "package tea\n\nimport (\n\t\"strings\"\n\t\"testing\"\n)\n\nfunc TestCold(t *testing.T) {\n\t\
        want, err := \"cold water\", Brew()\n\tif !strings.Contains(err.Error(), want) {\n\t\tt.Fatal(err)\n\t}\n}\n";
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.22\n"),
        (
            "tea.go",
            "package tea\n\nimport \"errors\"\n\nfunc Brew() error { return errors.New(\"cold water\") }\n",
        ),
        (TESTS, tests),
    ]);
    let with =
        |want| judge(&project, GO, &[("tea.go", " water", " milk"), (TESTS, " water", want)]);
    with("").red("tests-weakened");
    with(" milk").green();
}

#[test]
#[ignore = "needs go"]
fn a_failure_that_names_no_line_is_no_refusal() {
    let tests = "package tea\n\nimport \"testing\"\n\nfunc TestBrew(t *testing.T) {\n\tleaves := 4\n\t\
        if Brew(leaves) != leaves*2 {\n\t\tt.Fail()\n\t}\n}\n";
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.21\n"),
        ("tea.go", "package tea\n\nfunc Brew(leaves int) int { return leaves * 2 }\n"),
        ("tea_test.go", tests),
    ]);
    let with = |from, to| {
        judge(&project, "go test -v", &[("tea.go", "* 2", "* 3"), ("tea_test.go", from, to)])
    };
    with(":= 4", ":= 0").red("tests-weakened");
    with("*2", "*3").green();
}

#[test]
#[ignore = "needs go"]
fn a_subtest_may_become_the_body_of_its_function() {
    let check = "if Brew(4) != 8 {\n\t\tt.Error(\"weak\")\n\t}";
    let cased = format!("t.Run(\"four\", func(t *testing.T) {{\n\t{check}\n\t}})");
    let tests = format!(
        "package tea\n\nimport \"testing\"\n\nfunc TestBrew(t *testing.T) {{\n\t{cased}\n}}\n"
    );
    let project = project(&[
        ("go.mod", "module example.com/tea\n\ngo 1.21\n"),
        ("tea.go", "package tea\n\nfunc Brew(leaves int) int { return leaves * 2 }\n"),
        (TESTS, &tests),
    ]);
    let with = |body| judge(&project, "go test -v", &[(TESTS, &cased, body)]);
    with(check).green().item("TestBrew/four", "suspect");
    with("Brew(4)").red("suite-shrank");
}
