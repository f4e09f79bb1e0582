//! The table of tools: checks and task runners, and what their flags mean.

use std::collections::HashMap;
use std::sync::LazyLock;

use ToolKind::{Auditor, Formatter, Linter, OtherCheck, TaskRunner, TestRunner, TypeChecker};

use crate::syntax::name::is_in;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolKind {
    TestRunner,
    Linter,
    Formatter,
    TypeChecker,
    /// It looks at dependencies or for secrets, and not at how the code is written.
    Auditor,
    /// A check of none of these kinds, or one that runs checks of any kind.
    OtherCheck,
    /// Its operands are the names of targets or scripts.
    TaskRunner,
}

/// One use of some programs. Each text is a list with spaces between its words.
#[derive(Clone, Copy)]
pub struct Tool {
    pub kind: ToolKind,
    programs: &'static str,
    /// If there are any, the row is only for a command whose first operand is one of them.
    pub subcommands: &'static str,
    /// If there are any, the row is only for a command that has one of these words.
    pub only_with: &'static str,
    /// The flags that make it a check, where without them it builds or rewrites.
    pub checks_with: &'static str,
    /// It exits 0 on what it finds, unless it has one of these arguments.
    pub fails_with: &'static str,
    /// A formatter that needs one of these to list or rewrite files. It otherwise only prints.
    pub acts_with: &'static str,
    /// The flags with which it judges nothing, because it fixes, records, compiles or watches.
    pub no_verdict_with: &'static str,
    /// All its flags that take the next word. If there are none, [`takes_value`] guesses.
    pub valued: &'static str,
    /// The files that can tell it what to run.
    recipe_files: &'static str,
    /// The files that say which other linters it runs.
    pub hosts_in: &'static str,
    /// Words between dots, of which the name of some file must have one for it to check anything.
    pub needs: &'static str,
    /// The endings of the files that a linter, formatter or type checker looks at.
    pub endings: &'static str,
    /// The flag with which a linter prints the rules that it has on for a file.
    pub shows_rules_with: &'static str,
    /// The flags that make a runner name every test and go on after a failure, and those that
    /// undo that.
    pub full_report_with: &'static str,
    pub short_report_with: &'static str,
    /// The key of its settings that lists the folders to look in, and the files that may hold it.
    pub folders_in: (&'static str, &'static str),
}

const SCRIPTS: &str = "ts tsx mts cts js mjs cjs jsx";
const TYPED_SCRIPTS: &str = "ts tsx mts cts";

const fn tool(kind: ToolKind, programs: &'static str, subcommands: &'static str) -> Tool {
    Tool {
        kind,
        programs,
        subcommands,
        only_with: "",
        checks_with: "",
        fails_with: "",
        acts_with: "",
        no_verdict_with: "",
        valued: "",
        recipe_files: "",
        hosts_in: "",
        needs: "",
        endings: "",
        shows_rules_with: "",
        full_report_with: "",
        short_report_with: "",
        folders_in: ("", ""),
    }
}

const fn formatter(programs: &'static str, subcommand: &'static str, check: &'static str) -> Tool {
    Tool { checks_with: check, ..tool(Formatter, programs, subcommand) }
}

const JEST: Tool = Tool {
    no_verdict_with: "-u",
    valued: "-t -c --config --testNamePattern --testPathPattern --reporter --reporters \
        --project --selectProjects --shard --maxWorkers --env --outputFile --root --dir --exclude",
    ..tool(TestRunner, "jest", "")
};

const CARGO_TEST: Tool = Tool {
    valued: "-p -F -j -E --package --exclude --features --test --bin --example --target \
        --profile --manifest-path --skip --test-threads --partition --color",
    ..tool(TestRunner, "cargo cross", "test").needing("Cargo")
};

/// The first row that fits a command is its tool.
static TOOLS: &[Tool] = &[
    // Python
    Tool {
        valued: "-k -m -c -p -o -n -r -W --ignore --ignore-glob --deselect --rootdir --maxfail \
            --junitxml --junit-xml --cov-report --cov-config --tb --durations --timeout --color",
        folders_in: (
            "testpaths",
            "pytest.ini .pytest.ini pytest.toml pyproject.toml setup.cfg tox.ini",
        ),
        ..tool(TestRunner, "pytest py.test", "")
            .reporting("--maxfail=0 --tb=line --verbosity=1", "-x --exitfirst --maxfail")
    },
    Tool {
        valued: "-k -s -p -t --start-directory --pattern --top-level-directory",
        ..tool(TestRunner, "unittest", "").reporting("-v", "-f --failfast -q --quiet")
    },
    Tool {
        recipe_files: "tox.ini",
        valued: "-e -c -f -m -x --conf --root --workdir --installpkg --override --result-json",
        ..tool(TestRunner, "tox", "")
    },
    Tool { recipe_files: "noxfile.py", ..tool(TestRunner, "nox", "").needing("noxfile") },
    tool(TestRunner, "nose2 nosetests doctest behave", ""),
    tool(TestRunner, "manage.py django-admin setup.py hatch", "test"),
    tool(TypeChecker, "mypy pyright basedpyright pytype", "").on("py"),
    tool(TypeChecker, "ty pyre pyrefly", "check").on("py"),
    tool(Linter, "flake8 pylint pyflakes pycodestyle pydocstyle bandit vulture", "").on("py"),
    Tool { shows_rules_with: "--show-settings", ..tool(Linter, "ruff", "check").on("py") },
    formatter("ruff", "format", "--check --diff --exit-non-zero-on-format").on("py"),
    formatter("black", "", "--check").on("py"),
    formatter("isort", "", "--check --check-only -c").on("py"),
    tool(Auditor, "pip-audit", ""),
    tool(Auditor, "safety", "check"),
    tool(OtherCheck, "twine", "check"),
    Tool { only_with: "--fail-under", ..tool(OtherCheck, "coverage", "") },
    // JavaScript
    JEST.reporting("--bail=0", "--bail -b"),
    // No probe names the tests of Vitest 1 and 2.
    Tool { programs: "vitest", ..JEST }.reporting("--bail=0 --reporter=verbose", "--bail -b"),
    Tool {
        valued: "-g -f -r -R -O -t -u --grep --fgrep --require --reporter --reporter-option \
            --timeout --ui --config --file --ignore --exclude --extension --retries",
        folders_in: ("spec", ".mocharc.json .mocharc.jsonc .mocharc.yml .mocharc.yaml"),
        ..tool(TestRunner, "mocha _mocha", "").reporting("--no-bail", "--bail -b")
    },
    tool(TestRunner, "ava", "").reporting("--no-fail-fast", "--fail-fast"),
    tool(TestRunner, "jasmine tap tape uvu qunit cucumber cucumber-js testcafe", ""),
    Tool { only_with: "--test", ..tool(TestRunner, "node tsx", "") },
    Tool { only_with: "--single-run", ..tool(TestRunner, "karma", "") },
    Tool { recipe_files: "package.json", ..tool(TestRunner, "npm yarn pnpm bun", "test t") },
    tool(TestRunner, "deno playwright react-scripts detox", "test"),
    tool(TestRunner, "ng next vue-cli-service", "test e2e"),
    tool(TestRunner, "cypress", "run"),
    Tool {
        checks_with: "--noEmit",
        no_verdict_with: "-w",
        ..tool(TypeChecker, "tsc vue-tsc tsgo", "").on(SCRIPTS).needing("tsconfig jsconfig")
    },
    tool(TypeChecker, "svelte-check", ""),
    tool(TypeChecker, "deno", "check").on(TYPED_SCRIPTS),
    tool(TypeChecker, "astro", "check"),
    Tool {
        shows_rules_with: "--print-config",
        ..tool(Linter, "eslint", "").on(SCRIPTS).needing("eslint eslintrc")
    },
    tool(Linter, "tslint oxlint jshint xo standard", "").on(SCRIPTS),
    tool(Linter, "stylelint", "").on("css scss less"),
    tool(Linter, "knip publint depcheck bundlesize size-limit markdown-link-check", ""),
    tool(Linter, "deno ng next vue-cli-service", "lint").on(SCRIPTS),
    tool(Linter, "biome", "check lint ci").on(SCRIPTS),
    Tool {
        acts_with: "--write -w",
        ..formatter("prettier", "", "--check -c --list-different -l")
            .on("ts tsx mts cts js mjs cjs jsx css scss less md yml yaml json")
    },
    formatter("deno", "fmt", "--check").on(SCRIPTS),
    tool(Auditor, "npm yarn pnpm bun", "audit").needing("package"),
    tool(Auditor, "composer", "audit"),
    tool(Auditor, "audit-ci", ""),
    // Rust
    CARGO_TEST.reporting("--no-fail-fast", "-q --quiet"),
    Tool { subcommands: "nextest tarpaulin llvm-cov", ..CARGO_TEST },
    Tool { only_with: "test", ..tool(TestRunner, "cargo", "miri hack") },
    Tool { only_with: "check clippy", ..tool(OtherCheck, "cargo", "miri hack") },
    tool(TestRunner, "x.py wasm-pack", "test"),
    tool(TypeChecker, "cargo cross x.py", "check").on("rs"),
    tool(Linter, "cargo cross x.py", "clippy").on("rs"),
    formatter("cargo", "fmt", "--check").on("rs"),
    formatter("rustfmt", "", "--check").on("rs"),
    tool(Auditor, "cargo cross", "audit deny machete udeps semver-checks"),
    tool(Auditor, "cargo-audit cargo-deny cargo-machete", ""),
    // Go
    Tool {
        no_verdict_with: "-c -i",
        valued: "-C -p -o -run -skip -tags -count -timeout -parallel -bench -list -fuzz -exec \
            -coverprofile -covermode -coverpkg -ldflags -gcflags -mod -shuffle",
        ..tool(TestRunner, "go", "test").reporting("-v -vet=off", "-failfast --failfast")
    },
    tool(TestRunner, "gotestsum ginkgo", ""),
    Tool { no_verdict_with: "-c -i", ..tool(Linter, "go", "vet").on("go") },
    tool(Linter, "staticcheck errcheck gosec", "").on("go"),
    tool(Linter, "golint revive", "").on("go").failing("-set_exit_status --set_exit_status"),
    Tool {
        hosts_in: ".golangci.yml .golangci.yaml .golangci.toml",
        ..tool(Linter, "golangci-lint", "run").on("go")
    },
    Tool { acts_with: "-l -w", ..formatter("gofmt gofumpt", "", "-d").on("go") },
    Tool { acts_with: "-l -w", ..formatter("goimports", "", "").on("go") },
    formatter("go", "fmt", "").on("go"),
    tool(Auditor, "govulncheck", ""),
    // Ruby and PHP
    Tool {
        valued: "-e -t -f -o -r -I -P --example --tag --format --out --require --pattern \
            --exclude-pattern --seed --order",
        ..tool(TestRunner, "rspec", "").reporting("--no-fail-fast", "--fail-fast")
    },
    tool(TestRunner, "phpunit pest paratest behat", ""),
    tool(TestRunner, "rails artisan composer", "test"),
    tool(TypeChecker, "phpstan psalm", ""),
    Tool { no_verdict_with: "-a -A", ..tool(Linter, "rubocop", "").on("rb") },
    tool(Linter, "standardrb", "").on("rb"),
    tool(Linter, "brakeman phpcs phpmd", ""),
    tool(Auditor, "bundle-audit bundler-audit", ""),
    tool(OtherCheck, "composer", "validate"),
    // Other languages
    Tool {
        valued: "-R -E -L -LE -C -j --tests-regex --exclude-regex --test-dir --preset --timeout",
        ..tool(TestRunner, "ctest", "")
    },
    tool(TestRunner, "bats shellspec prove busted", ""),
    tool(TestRunner, "swift bazel bazelisk meson stack cabal zig forge lein", "test"),
    tool(TestRunner, "dart flutter mix", "test"),
    tool(TestRunner, "crystal", "spec"),
    tool(TestRunner, "dotnet", "test vstest"),
    Tool { only_with: "test test-without-building", ..tool(TestRunner, "xcodebuild", "") },
    tool(TypeChecker, "mix", "dialyzer"),
    tool(Linter, "shellcheck", "").on("sh bash"),
    tool(Linter, "cpplint swiftlint ktlint detekt luacheck hlint", ""),
    tool(Linter, "cppcheck", "").failing("--error-exitcode"),
    tool(Linter, "clang-tidy", "").failing("--warnings-as-errors -warnings-as-errors"),
    tool(Linter, "semgrep", "").failing("--error ci"),
    tool(Linter, "dart flutter", "analyze"),
    tool(Linter, "mix", "credo"),
    Tool { acts_with: "-w --write", ..formatter("shfmt", "", "-d --diff").on("sh bash") },
    Tool {
        acts_with: "-i",
        ..formatter("clang-format", "", "--Werror -Werror").on("c cc cpp h hpp")
    },
    formatter("dotnet", "format", "--verify-no-changes --check"),
    formatter("dart", "format", "--set-exit-if-changed"),
    formatter("mix", "format", "--check-formatted"),
    formatter("stylua", "", "--check -c"),
    // Prose, settings and infrastructure
    tool(Linter, "markdownlint markdownlint-cli2", "").on("md"),
    tool(Linter, "yamllint", "").on("yml yaml"),
    tool(Linter, "commitlint cspell codespell typos vale", ""),
    tool(Linter, "lychee hadolint actionlint zizmor ansible-lint cfn-lint", ""),
    tool(Linter, "tflint tfsec checkov kubeconform kube-linter", ""),
    tool(Linter, "helm buf sqlfluff", "lint"),
    tool(Linter, "terraform tofu", "validate"),
    tool(TestRunner, "terraform tofu molecule", "test"),
    tool(TestRunner, "helm", "unittest"),
    formatter("terraform", "fmt", "-check --check"),
    tool(Auditor, "gitleaks osv-scanner", ""),
    tool(Auditor, "snyk", "test"),
    tool(Auditor, "trivy", "fs image config repo").failing("--exit-code"),
    Tool {
        recipe_files: ".pre-commit-config.yaml .pre-commit-config.yml",
        ..tool(OtherCheck, "pre-commit prek", "run").needing("pre-commit-config")
    },
    Tool {
        recipe_files: "lefthook.yml lefthook.yaml .lefthook.yml",
        ..tool(OtherCheck, "lefthook", "run")
    },
    tool(OtherCheck, "truegreen", "run check lint reports replay prove gate verify sweep audit"),
    // Task runners
    Tool {
        recipe_files: "GNUmakefile makefile Makefile",
        valued: "-C -f -I -o -W --directory --file --makefile",
        ..tool(TaskRunner, "make gmake mingw32-make nmake", "")
    },
    Tool {
        recipe_files: "justfile Justfile .justfile",
        valued: "-f -d --justfile --working-directory",
        ..tool(TaskRunner, "just", "")
    },
    Tool { recipe_files: "Taskfile.yml Taskfile.yaml", ..tool(TaskRunner, "task", "") },
    Tool { recipe_files: "Rakefile", ..tool(TaskRunner, "rake", "") },
    tool(TaskRunner, "gradle gradlew", "").needing("gradle"),
    tool(TaskRunner, "mvn mvnw", "").needing("pom"),
    tool(TaskRunner, "ninja mage invoke inv sbt ant", ""),
    tool(TaskRunner, "turbo nx lerna gulp grunt run-s run-p npm-run-all", ""),
];

impl Tool {
    const fn on(self, endings: &'static str) -> Self {
        Self { endings, ..self }
    }

    const fn needing(self, needs: &'static str) -> Self {
        Self { needs, ..self }
    }

    const fn failing(self, fails_with: &'static str) -> Self {
        Self { fails_with, ..self }
    }

    const fn reporting(
        self,
        full_report_with: &'static str,
        short_report_with: &'static str,
    ) -> Self {
        Self { full_report_with, short_report_with, ..self }
    }

    /// The rows of a program, whose name is as [`super::program_name`] gives it.
    pub fn all_of(program: &str) -> impl Iterator<Item = &'static Self> {
        static BY_PROGRAM: LazyLock<HashMap<&str, Vec<&Tool>>> = LazyLock::new(|| {
            let mut rows = HashMap::<_, Vec<_>>::new();
            for tool in TOOLS {
                tool.programs.split(' ').for_each(|name| rows.entry(name).or_default().push(tool));
            }
            rows
        });
        BY_PROGRAM.get(program).into_iter().flatten().copied()
    }

    pub fn is_known(program: &str) -> bool {
        Self::all_of(program).next().is_some()
    }

    /// The names of the files that can tell a program what to run, in the order that it tries them.
    pub fn recipe_files(program: &str) -> impl Iterator<Item = &'static str> {
        Self::all_of(program).flat_map(|tool| tool.recipe_files.split_whitespace())
    }
}

/// Whether the next word belongs to this flag in most programs that have it.
pub fn takes_value(flag: &str) -> bool {
    const FLAGS: &str = "-C -F --file --directory --dir --cwd --prefix --filter \
        --workspace --project --package --with --python --group --extra --from --config \
        --manifest-path --exclude-task --env --env-file --user --workdir --volume --name \
        --network --entrypoint --platform --profile --signal --kill-after --import --require \
        --loader --spec --source --rcfile --server-args --mount --working-dir --color";
    flag.starts_with('-') && is_in(FLAGS, flag)
}
