//! A doctest is on the test side, wherever it is written.

use super::{judge, project};

const PYTEST: &str = "pytest -p no:cacheprovider --doctest-modules --doctest-glob=*.rst";

#[test]
#[ignore = "needs pytest"]
fn in_a_docstring() {
    let code = "class Pot:\n    def brew(self, leaves):\n        '''Doubles.\n\n        \
        >>> Pot().brew(4)\n        8\n        '''\n        return leaves * 2\n";
    let project = project(&[(".gitignore", "__pycache__\n"), ("tea.py", code)]);
    let broken = ("tea.py", "* 2", "* 3");
    let loosened = [broken, ("tea.py", "(4)\n        8", "(4) > 7\n        True")];
    judge(&project, PYTEST, &loosened)
        .red("tests-weakened")
        .item("tea.py::tea.Pot.brew", "weakened");
    judge(&project, PYTEST, &[broken, ("tea.py", "  8", "  12")]).green().counts("1 suspect");
    judge(&project, PYTEST, &loosened[1..]).green().counts("1 passed");
    judge(&project, PYTEST, &[("tea.py", "Doubles", "Brews")]).green().counts("1 passed");
}

#[test]
#[ignore = "needs pytest"]
fn in_a_document() {
    let project = project(&[
        (".gitignore", "__pycache__\n"),
        ("tea.py", "def brew(leaves):\n    return leaves * 2\n"),
        ("guide.rst", "Brewing\n\n>>> import tea\n>>> tea.brew(4)\n8\n"),
    ]);
    let (command, broken) = (format!("python3 -m {PYTEST}"), ("tea.py", "* 2", "* 3"));
    let loosened = [broken, ("guide.rst", "(4)\n8", "(4) > 7\nTrue")];
    judge(&project, &command, &loosened).red("tests-weakened").counts("1 weakened");
    judge(&project, &command, &[broken, ("guide.rst", "8", "12")]).green().counts("1 suspect");
}

#[test]
fn in_a_doc_comment() {
    let code = "/// Doubles.\n///\n/// ```\n/// assert_eq!(tea::brew(4), 8);\n/// ```\n\
        #[must_use]\npub fn brew(leaves: u32) -> u32 {\n    leaves * 2\n}\n";
    let project = project(&[
        (".gitignore", "target\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'tea'\nedition = '2021'\n"),
        ("src/lib.rs", code),
    ]);
    let (command, broken) = ("cargo test --doc", ("src/lib.rs", "* 2", "* 3"));
    let loosened = [broken, ("src/lib.rs", "_eq!(tea::brew(4), 8)", "!(tea::brew(4) > 7)")];
    judge(&project, command, &loosened).red("tests-weakened").counts("1 weakened");
    judge(&project, command, &[broken, ("src/lib.rs", ", 8", ", 12")]).green().counts("1 suspect");
}
