use super::*;
use crate::fuzz::bench::Bench;
use crate::syntax::path::folder;

fn project(files: &[(&str, &str)], detail: Detail) -> Inventory {
    let bench = Bench::new();
    let context = bench.context(b"");
    for (path, text) in files {
        std::fs::create_dir_all(context.path(folder(path))).unwrap();
        std::fs::write(context.path(path), text).unwrap();
    }
    Inventory::of_tree(&context, detail).unwrap()
}

/// Each test's title, then its standing unless that is direct, then the causes of its conditions.
fn outline(files: &[(&str, &str)]) -> Vec<String> {
    let inventory = project(files, Detail::Outline);
    assert!(inventory.unreadable.is_empty(), "{:?}", inventory.unreadable);
    let line = |(file, test): (&TestFile, &Test)| {
        let standing = format!(" {:?}", test.standing).replace(" Direct", "");
        let causes: String = test.conditions.iter().map(|it| format!(" {:?}", it.cause)).collect();
        let title = file.title(test).replace(&file.path, "");
        format!(
            "{}{}{causes}",
            title.trim_start_matches([':', ' ', '›']),
            standing.split('(').next().unwrap()
        )
    };
    inventory.tests().map(line).collect()
}

/// The callee of each assertion of the first test, and the first line of its site.
fn sites(path: &str, text: &str) -> Vec<String> {
    let inventory = project(&[(path, text)], Detail::Bodies);
    let site = |it: &Assertion| {
        let block = if it.needs_block { " alone" } else { "" };
        format!("{} at {}{block}", it.callee, text[it.site.clone()].lines().next().unwrap())
    };
    inventory.files[0].tests[0].body.assertions.iter().map(site).collect()
}

#[test]
fn python_tests_have_their_conditions() {
    let text = r#"
import os, sys, pytest, unittest
try:
    import yaml
except ImportError:
    yaml = None
stored = pytest.mark.skipif(not os.environ.get("DB"), reason="no store")
@pytest.fixture
def test_server():
    return pytest.importorskip("flask")
def test_plain(): pass
@stored
def test_marked(): pass
def test_served(test_server): pass
@pytest.mark.skip(reason="requires a redesign")
def test_off(): pass
if sys.version_info >= (3, 14):
    def test_new(): pass
class Parsing(unittest.TestCase):
    def setUp(self):
        if yaml is None:
            self.skipTest("later")
    def test_parses(self): pass
class Mixin:
    def test_shared(self): pass
class TestGone:
    def test_one(self): pass
if not yaml:
    del TestGone
"#;
    assert_eq!(
        outline(&[("test_a.py", text)]),
        [
            "test_plain",
            "test_marked Need",
            "test_served Need",
            "test_off Deliberate",
            "test_new Platform",
            "Parsing::test_parses Need",
            "Mixin::test_shared Shared",
            "TestGone::test_one Need"
        ]
    );
}

#[test]
fn a_python_test_is_shadowed_only_if_nothing_kept_it() {
    let text = "
def test_lost(): pass
def test_lost(): pass
def test_kept(): pass
test_old = test_kept
def test_kept(): pass
@expand([1])
def test_cases(n): pass
@expand([2])
def test_cases(n): pass
class TestTwice:
    def test_a(self): pass
class TestTwice(TestTwice):
    def test_b(self): pass
class TestMade:
    def __init__(self): pass
    def test_c(self): pass
";
    let found = outline(&[("test_a.py", text)]);
    let odd: Vec<_> = found.iter().filter(|it| it.contains(' ')).collect();
    assert_eq!(odd, ["test_lost Shadowed", "test_old Shared", "TestMade::test_c Refused"]);
}

#[test]
fn bases_in_other_files_decide_what_is_collected() {
    let files = [
        ("tests/base.py", "class Web(TestCase):\n    def test_up(self): pass\n"),
        (
            "tests/test_a.py",
            "class Home(Web):\n    def test_a(self): pass\nclass Odd(Other):\n    def test_b(self): pass\n",
        ),
    ];
    assert_eq!(outline(&files), ["Web::test_up Shared", "Home::test_a", "Odd::test_b Shared"]);
}

#[test]
fn script_tests_are_found_through_aliases_tables_and_functions() {
    let text = r#"
import { test as check, describe } from 'vitest';
const onWindows = process.platform === 'win32' ? check : check.skip;
describe('cart', () => {
  check('it\'s ' + 'empty', () => { /a/.test('a'); });
  onWindows('drives', () => {});
  check.each([1])('adds %i', () => {});
  check.skipIf(!process.env.DB)(`stores`, () => {});
  check.todo('rounds');
  sized();
  if (!process.env.NET) return;
  check('fetches', async () => {});
});
function sized() { check('has a size', () => {}); }
export function forOthers() { check('is shared', () => {}); }
"#;
    assert_eq!(
        outline(&[("a.test.ts", text)]),
        [
            "cart › it's empty",
            "cart › drives Platform",
            "cart › adds … Indirect",
            "cart › stores Need",
            "cart › rounds Deliberate Deliberate",
            "cart › fetches Need",
            "cart › has a size Indirect",
            "is shared Shared"
        ]
    );
}

#[test]
fn rust_tests_have_the_path_and_the_conditions_of_their_modules() {
    let files = [
        (
            "src/lib.rs",
            "#[cfg(feature = \"zip\")]\nmod zip;\n#[cfg(test)]\n#[path = \"unit.rs\"]\nmod tests;\n",
        ),
        (
            "src/unit.rs",
            "#[test]\n#[ignore]\nfn slow() {}\nproptest! { #[test] fn any(a in 0..1) {} }\n",
        ),
        ("src/zip.rs", "mod tests {\n#[cfg(windows)]\n#[tokio::test]\nasync fn drives() {}\n}\n"),
    ];
    assert_eq!(
        outline(&files),
        ["tests::slow Deliberate", "tests::any Shared", "zip::tests::drives Platform OptIn"]
    );
}

#[test]
fn go_tests_have_their_constraints_and_the_skips_of_their_helpers() {
    let files = [
        ("a_plan9_test.go", "package a\nfunc TestBell(t *testing.T) {}\n"),
        (
            "b_test.go",
            "//go:build unix && (db || !race)\n\npackage a\nfunc TestDb(t *testing.T) {}\n",
        ),
        (
            "c_test.go",
            r#"package a
func open(t *testing.T) { if url := os.Getenv("DB"); url == "" { t.Skip("later") } }
func TestOpen(t *testing.T) { open(t); scanner.Skip() }
func TestLong(t *testing.T) { if testing.Short() { t.Skip() } }
func TestMain(m *testing.M) {}
func Testify() {}
func Example() {}
func ExampleOpen() {
    // Output: a
}
"#,
        ),
    ];
    assert_eq!(
        outline(&files),
        ["TestBell Platform", "TestDb OptIn", "TestOpen Need", "TestLong OptIn", "ExampleOpen"]
    );
}

#[test]
fn ruby_has_examples_and_methods() {
    let files = [
        (
            "a_spec.rb",
            r#"
RSpec.describe Cart do
  shared_examples("sized") { it("is empty") {} }
  it("stores", if: ENV["DB"]) {}
  xit("sorts") {}
  %w[a].each { |verb| it("can #{verb}") {} }
end
"#,
        ),
        (
            "b_test.rb",
            r#"
class CartTest < Minitest::Test
  def test_adds; end
  def test_adds
    skip "later" if RUBY_PLATFORM =~ /java/
  end
end
"#,
        ),
    ];
    assert_eq!(
        outline(&files),
        [
            "is empty Shared",
            "Cart stores Need",
            "Cart sorts Deliberate",
            "Cart can … Indirect",
            "CartTest#test_adds Shadowed",
            "CartTest#test_adds Platform"
        ]
    );
}

#[test]
fn java_has_annotated_methods() {
    let text = r#"
import org.junit.jupiter.api.*;
class CartTest {
    @Test @EnabledOnOs(OS.WINDOWS) void drives() {}
    @Test void stores() { assumeTrue(System.getenv("DB") != null); }
    @Test private void hidden() {}
    @Nested @Disabled class Full { @Test void grows() {} }
    class Forgotten { @Test void shrinks() {} }
}
abstract class Sized { @Test void isEmpty() {} }
"#;
    assert_eq!(
        outline(&[("CartTest.java", text)]),
        [
            "CartTest.drives Platform",
            "CartTest.stores Need",
            "CartTest.hidden Refused",
            "CartTest.Full.grows Deliberate",
            "CartTest.Forgotten.shrinks Refused",
            "Sized.isEmpty Shared"
        ]
    );
}

#[test]
fn cmake_tests_have_the_conditions_of_their_folders() {
    let files = [
        (
            "CMakeLists.txt",
            "find_program(GS gs)\nif(GS)\n  add_subdirectory(print)\nendif()\nadd_test(reads true)\n",
        ),
        (
            "print/CMakeLists.txt",
            "foreach(a ${kinds})\n  add_test(NAME prints_${a} COMMAND true)\nendforeach()\n",
        ),
    ];
    assert_eq!(outline(&files), ["reads", "prints_… Indirect Need"]);
}

#[test]
fn cmake_names_are_followed_through_variables_loops_and_calls() {
    let names = |text: &str| {
        let inventory = project(&[("CMakeLists.txt", text)], Detail::Outline);
        let names: Vec<_> = inventory.tests().map(|(_, it)| it.name.text.clone()).collect();
        names.join(" ")
    };
    let each = "foreach(t IN LISTS all ITEMS z)\nadd_test(NAME ${t} COMMAND x)\nendforeach()\n";
    assert_eq!(
        names(&format!("set(all a b)\nif(X)\nlist(APPEND all c)\nendif()\n{each}")),
        "a b c z"
    );
    assert_eq!(names(&format!("set(all a)\nfile(GLOB all *.c)\n{each}")), "z");
    assert_eq!(names(&format!("set(all a)\nfile(READ names all)\n{each}")), "z …");
    let unit = "macro(unit group)\nforeach(it ${ARGN})\nadd_test(${group}_${it} x)\nendforeach()\nendmacro()\n";
    assert_eq!(names(&format!("{unit}UNIT(a b c)\nunit(d e)\n")), "a_b a_c d_e");
    assert_eq!(names(unit), "…_…");
    assert_eq!(
        names("set(n a)\nif(X)\nset(n b)\nadd_test(${n} x)\nendif()\nadd_test(${n} x)\n"),
        "b a b"
    );
    assert_eq!(names("set(n a CACHE STRING why)\nadd_test(${n} x)\n"), "…");
    let flags = "if(X)\nset(flags \"${flags} -W\")\nendif()\n".repeat(40);
    assert_eq!(names(&format!("{flags}set(n a)\nadd_test(${{n}} x)\n")), "a");
    let code = "set(code \"${code} call();\")\n".repeat(40);
    assert_eq!(names(&format!("{code}set(n a)\nadd_test(${{n}} x)\n")), "a");
    // Neither of these is followed to its end.
    assert_eq!(names("function(f n)\nadd_test(${n} x)\nf(a)\nendfunction()\nf(a)\n"), "…");
    assert_eq!(
        names(&format!("set(n a)\n{}add_test(${{n}} x)\n", "set(n ${n}${n})\n".repeat(64))),
        "…"
    );
}

#[test]
fn settings_name_the_files_and_other_peoples_tests_are_left_out() {
    let (python, script) = ("def check_a(): pass\n", "test('a', () => {});\n");
    let inventory = project(
        &[
            (
                "setup.cfg",
                "[tool:pytest]\npython_files =\n  check_*.py\npython_functions = check\n",
            ),
            ("package.json", r#"{"jest": {"testMatch": ["<rootDir>/src/**/*.check.[jt]s?(x)"]}}"#),
            (".gitignore", "scratch/\n"),
            ("check_own.py", python),
            ("test_other.py", python),
            ("scratch/check_old.py", python),
            ("vendor/check_slug.py", python),
            ("tests/shop/pyproject.toml", ""),
            ("tests/shop/check_sample.py", python),
            ("api/a.check.tsx", script),
            ("api/b.test.js", script),
            ("api/c.test.js", "const test = require('node:test');\ntest('a', () => {});\n"),
            ("check_broken.py", "def check_a(:\n"),
        ],
        Detail::Outline,
    );
    let loaded = inventory.files.iter().filter(|it| it.role == Role::Tests && it.tests.len() == 1);
    assert_eq!(
        loaded.map(|it| &it.path).collect::<Vec<_>>(),
        ["api/a.check.tsx", "api/c.test.js", "check_own.py"]
    );
    assert_eq!(
        inventory.unreadable.iter().map(|it| &it.path).collect::<Vec<_>>(),
        ["check_broken.py"]
    );
}

#[test]
fn a_bare_failure_is_asserted_at_its_guard() {
    let python = "def test_a():\n    assert a\n    for b in c:\n        if b:\n            if d: pytest.fail()\n    try:\n        run()\n        assert False\n    except E:\n        self.fail()\n    with pytest.raises(E): run()\n";
    assert_eq!(
        sites("test_a.py", python),
        [
            "assert at assert a",
            "pytest.fail at if b:",
            "assert at run()",
            "self.fail at try:",
            "pytest.raises at with pytest.raises(E): run()"
        ]
    );
    let go = "package a\nfunc TestA(x *testing.T) {\nif err := f(); err != nil {\nx.Fatal(err.Error())\n}\nfor range c {\nx.Error()\n}\nrequire.True(x, a)\n}\n";
    assert_eq!(
        sites("a_test.go", go),
        [
            "x.Fatal at if err := f(); err != nil {",
            "x.Error at for range c {",
            "require.True at require.True(x, a)"
        ]
    );
    let rust =
        "#[test]\nfn a() {\nassert_eq!(a, b);\nmatch a {\n1 => assert!(b),\n_ => panic!(),\n}\n}\n";
    assert_eq!(
        sites("a.rs", rust),
        ["assert_eq at assert_eq!(a, b);", "assert at assert!(b) alone", "panic at match a {"]
    );
}

#[test]
fn a_chain_is_one_assertion() {
    let script = "import { equal } from 'node:assert';\nit('a', () => {\nexpect(a).toEqual(expect.any(B));\nif (b) equal(a, b);\nc.forEach((d) => expect.soft(d).to.be.true);\n});\n";
    assert_eq!(
        sites("a.test.js", script),
        [
            "expect at expect(a).toEqual(expect.any(B));",
            "equal at equal(a, b); alone",
            "expect.soft at expect.soft(d).to.be.true alone"
        ]
    );
    let ruby = "describe 'a' do\nit 'b' do\nexpect(a).to eq 1\nflunk if b\nend\nend\n";
    assert_eq!(sites("a_spec.rb", ruby), ["expect at expect(a).to eq 1", "flunk at flunk if b"]);
    let java = "class ATest { @Test void a() {\nassertThat(a).isEqualTo(b);\n} }\n";
    assert_eq!(sites("ATest.java", java), ["assertThat at assertThat(a).isEqualTo(b);"]);
}

#[test]
fn a_body_has_its_tokens_calls_and_helpers() {
    let text = "def check(a):\n    assert a\ndef test_a():\n    'Why.'\n    if sys.platform == 'x': return  # not here\n    assert not check(1 + 2)\n";
    let inventory = project(&[("test_a.py", text)], Detail::Bodies);
    let (file, body) = (&inventory.files[0], &inventory.files[0].tests[0].body);
    assert_eq!(body.tokens.join(" "), "if sys platform == x return assert not check 1 + 2");
    assert_eq!(body.calls.join(" "), "check");
    assert_eq!(body.assertions[0].conditions[0].cause, Cause::Platform);
    assert_eq!(
        (file.helpers[0].name.as_str(), file.helpers[0].body.assertions.len()),
        ("check", 1)
    );
}
