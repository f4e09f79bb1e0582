//! The checks that are known by name.

use super::Invocation;
use super::names::{is_check, is_in};

/// Checks whatever their arguments are.
const ALWAYS: &str = "pytest py.test unittest nose2 nosetests tox nox doctest behave mypy pyright \
    basedpyright pytype flake8 pylint pyflakes pycodestyle pydocstyle bandit pip-audit vulture \
    jest vitest mocha _mocha ava jasmine tap tape uvu qunit cucumber cucumber-js testcafe eslint \
    tslint oxlint stylelint jshint xo standard svelte-check markdownlint markdownlint-cli2 \
    commitlint cspell knip publint audit-ci rspec rubocop standardrb brakeman bundle-audit \
    bundler-audit phpunit pest paratest behat phpstan psalm phpcs phpmd staticcheck golint revive \
    errcheck gosec govulncheck gotestsum ginkgo ctest cppcheck cpplint clang-tidy shellcheck bats \
    shellspec prove yamllint hadolint actionlint zizmor ansible-lint tflint tfsec checkov \
    kubeconform kube-linter cfn-lint codespell typos vale lychee semgrep gitleaks osv-scanner \
    swiftlint ktlint detekt luacheck busted hlint cargo-audit cargo-deny cargo-machete";

/// Checks with one of these as their first operand.
const SUBCOMMANDS: &[(&str, &str)] = &[
    (
        "cargo cross",
        "test nextest clippy check audit deny tarpaulin llvm-cov machete udeps semver-checks",
    ),
    ("go", "test vet"),
    ("npm yarn pnpm bun", "test t audit"),
    ("composer", "test audit validate"),
    ("deno", "test lint check"),
    ("dotnet", "test vstest"),
    ("swift bazel bazelisk meson stack cabal zig forge lein rails manage.py artisan", "test"),
    ("playwright setup.py django-admin react-scripts hatch wasm-pack molecule snyk", "test"),
    ("dart flutter", "test analyze"),
    ("mix", "test credo dialyzer"),
    ("ng next vue-cli-service", "test lint e2e"),
    ("cypress golangci-lint pre-commit prek", "run"),
    ("ruff ty pyre pyrefly safety twine astro", "check"),
    ("biome", "check lint ci"),
    ("helm buf sqlfluff", "lint unittest"),
    ("x.py", "test check clippy"),
    ("terraform tofu", "validate test"),
    ("trivy", "fs image config repo"),
    ("truegreen", "run check lint reports replay prove gate verify sweep"),
];

/// The command, the options that make it a check, and one of which it needs to list or rewrite.
const FORMATTERS: &[(&str, &str, &str)] = &[
    ("black", "--check", ""),
    ("isort", "--check --check-only -c", ""),
    ("ruff format", "--check --diff --exit-non-zero-on-format", ""),
    ("cargo fmt", "--check", ""),
    ("rustfmt", "--check", ""),
    ("prettier", "--check -c --list-different -l", "--write -w"),
    ("gofmt", "-d", "-l -w"),
    ("gofumpt", "-d", "-l -w"),
    ("goimports", "", "-l -w"),
    ("go fmt", "", ""),
    ("shfmt", "-d --diff", "-w --write"),
    ("clang-format", "--Werror -Werror", "-i"),
    ("dotnet format", "--verify-no-changes --check", ""),
    ("terraform fmt", "-check --check", ""),
    ("deno fmt", "--check", ""),
    ("dart format", "--set-exit-if-changed", ""),
    ("mix format", "--check-formatted", ""),
    ("stylua", "--check -c", ""),
];

pub fn is_known(program: &str) -> bool {
    is_in(ALWAYS, program)
        || runs_targets(program)
        || SUBCOMMANDS.iter().any(|(programs, _)| is_in(programs, program))
        || FORMATTERS.iter().any(|(command, ..)| *command == program)
}

/// Whether its operands are the names of targets or scripts.
pub fn runs_targets(program: &str) -> bool {
    const PROGRAMS: &str = "make gmake mingw32-make nmake ninja just task rake mage invoke inv gradle \
        gradlew mvn mvnw sbt ant turbo nx lerna gulp grunt run-s run-p npm-run-all";
    is_in(PROGRAMS, program)
}

pub fn recognize(command: &Invocation<'_>) -> Option<String> {
    let program = command.program.as_str();
    let mut operands = command.operands().filter(|operand| !operand.starts_with('$'));
    let first = operands.next().unwrap_or_default();
    let fixes = command.has(&["--fix", "--write", "--autocorrect", "--update-snapshots"])
        || (program == "rubocop" && command.has(&["-a", "-A"]))
        || (program == "go" && command.has(&["-c", "-i"]))
        || (program != "xcodebuild"
            && is_in(
                "fix list archive fetch init report clean show-env",
                operands.next().unwrap_or_default(),
            ))
        || is_in("install update bootstrap build generate labels tool", first);
    let always_checks = match program {
        _ if fixes && !command.has(&["--exit-non-zero-on-fix"]) => return None,
        "tsc" | "vue-tsc" | "tsgo" => command.has(&["--noEmit"]),
        "node" | "tsx" => return command.has(&["--test"]).then(|| format!("{program} --test")),
        "xcodebuild" => command.has(&["test", "test-without-building"]),
        "rails" if first.starts_with("test:") => {
            return Some(format!("rails {first}")).filter(|_| is_check(first));
        }
        "coverage" => command.has(&["--fail-under"]),
        "karma" => command.has(&["--single-run"]),
        "cargo" if first == "miri" || first == "hack" => command.has(&["test", "check", "clippy"]),
        "cargo" if first == "insta" || first == "xtask" => {
            return command
                .operands()
                .nth(1)
                .filter(|it| is_check(it))
                .map(|_| format!("cargo {first}"));
        }
        "cmake" if command.has(&["--build"]) => {
            let target = command.value("--target").or(command.value("-t"))?;
            return is_check(target).then(|| format!("cmake {target}"));
        }
        _ => is_in(ALWAYS, program),
    };
    if always_checks {
        return Some(program.to_owned());
    }
    if SUBCOMMANDS.iter().any(|(programs, names)| is_in(programs, program) && is_in(names, first)) {
        return Some(format!("{program} {first}"));
    }
    let (name, checking, _) = formatter(command)?;
    has_any(command, checking).then(|| (*name).to_owned())
}

pub fn lenient_formatter(command: &Invocation<'_>) -> Option<String> {
    let (name, checking, needed) = formatter(command)?;
    let is_lenient = !has_any(command, checking) && (needed.is_empty() || has_any(command, needed));
    is_lenient.then(|| (*name).to_owned())
}

fn formatter(
    command: &Invocation<'_>,
) -> Option<&'static (&'static str, &'static str, &'static str)> {
    FORMATTERS.iter().find(|(name, ..)| match name.split_once(' ') {
        Some((program, first)) => {
            program == command.program && command.operands().next() == Some(first)
        }
        None => *name == command.program,
    })
}

fn has_any(command: &Invocation<'_>, options: &str) -> bool {
    command.arguments.iter().any(|word| is_in(options, word.split('=').next().unwrap_or_default()))
}
