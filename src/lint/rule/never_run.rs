use super::{Example, Rule};

pub static RULE: Rule = Rule {
    id: "never-run",
    is_default: true,
    summary: "a file of tests that no CI job's command selects",
    explanation: "A test that no job runs cannot fail. The file is `failed` if it is a gap: CI \
        runs other tests of its suite, and nothing says that this one is left out on purpose. \
        Otherwise it is `suspect`. Below, `tests/api/test_orders.py` is such a gap. It also \
        finds a test script that a list leaves out, a file whose name its runner does not look \
        for, and tests that a trigger leaves out.",
    leaves_alone: "files for another platform, sample projects, whatever a command that cannot be \
        resolved may run, and a project with no CI file or with one that is not read",
    help: "have a job run it, or exclude it by name",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: pytest tests/unit",
        fixed: "\
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: pytest tests",
    },
    // No one file shows it. `selection` does, from the whole project.
    find: |_| Vec::new(),
};
