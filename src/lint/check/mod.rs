//! Whether a command is a check: a known tool that is run to judge, or a script or target that is
//! named like one.

pub mod names;
pub mod programs;

use crate::command::programs::is_passive;
use crate::command::{Invocation, Tool, ToolKind};
use crate::syntax::name::{has_word, is_in};

#[derive(Clone, Debug, PartialEq)]
pub struct Check {
    /// Such as `cargo test` or `lint.sh`.
    pub name: String,
    /// Whether it may be asked a question, as `check-if-changed.sh` is, to which "no" is no failure.
    pub may_be_question: bool,
    pub basis: Basis,
}

/// Why a command is taken for a check.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    /// It is a known tool, a target, or a file whose name says nothing else, as `run-tests` does.
    Plain,
    /// A word in the name of a script.
    ScriptName,
    /// A word in the name of what may be a binary, and as often a load or a server as a test.
    ProgramName,
}

impl Check {
    pub fn known(name: String) -> Self {
        Self { name, may_be_question: false, basis: Basis::Plain }
    }
}

impl Invocation<'_> {
    pub(in crate::lint) fn check(&self) -> Option<Check> {
        if is_passive(&self.program) {
            return None;
        }
        let check = self.check_by_tool().map(Check::known);
        let check =
            check.or_else(|| self.check_by_name().filter(|_| !self.has("--fix --write --update")));
        let check = check.filter(|_| !self.only_informs() && !self.keeps_running());
        let records =
            || self.has("-update --bless --snapshot-update --updateSnapshot --update-golden");
        check.filter(|it| !(names::runs_tests(&it.name) && (records() || self.only_measures())))
    }

    fn check_by_tool(&self) -> Option<String> {
        if self.has("--exit-code-from") {
            return Some("compose up".to_owned());
        }
        if !Tool::is_known(&self.program) && self.program != "cmake" {
            return None;
        }
        let mut words = self.bare_words().filter(|word| !word.starts_with('$'));
        let (first, second) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
        let is_housekeeping = is_in("install update bootstrap build generate labels tool", first)
            || (is_in("fix list archive fetch init report clean show-env", second)
                && self.program != "xcodebuild");
        if self.fixes() || is_housekeeping {
            return None;
        }
        let if_check =
            |target, shown| names::is_check(target).then(|| format!("{} {shown}", self.program));
        match (self.program.as_str(), first) {
            ("rails", _) if first.starts_with("test:") => if_check(first, first),
            ("cargo", "insta" | "xtask") => if_check(second, first),
            ("cmake", _) if self.has("--build") => {
                self.value("--target").or(self.value("-t")).and_then(|it| if_check(it, it))
            }
            _ => self.judges().then(|| self.name()),
        }
    }

    fn check_by_name(&self) -> Option<Check> {
        if self.kind() == Some(ToolKind::TaskRunner) {
            let is_property = |word| self.arguments.windows(2).any(|it| it == ["-D", word]);
            let mut targets =
                self.bare_words().filter(|it| !it.starts_with('$') && !is_property(*it));
            let is_make = self.program.ends_with("make");
            let target = targets
                .find(|it| names::is_check(it) || (is_make && names::is_kind_of_test(it)))?;
            Some(Check::known(format!("{} {target}", self.program)))
        } else if self.is_script && !self.path.contains('/') {
            let is_check = (names::is_check(self.path) || self.has("--check"))
                && !Tool::is_known(&self.program);
            is_check.then(|| Check::known(self.path.to_owned()))
        } else {
            self.check_by_file_name().filter(|_| !Tool::is_known(&self.program))
        }
    }

    fn check_by_file_name(&self) -> Option<Check> {
        let file = self.path.rsplit(['/', '\\']).next()?;
        let is_file = (self.path.contains(['/', '\\']) && !self.path.ends_with("/bin/test"))
            || names::has_script_suffix(file);
        let is_not_the_projects =
            self.path.contains("RUNNER_TEMP") && !names::says_only_check(file);
        let does_chore = names::is_chore_word(self.subcommand());
        let name = match is_file && !does_chore && !is_not_the_projects {
            // A bare `test` would read as the shell's own.
            true if file == "test" => self.path,
            true if names::is_check(file) => file,
            true if names::runs_its_folder_of_checks(self.path) => self.path,
            _ => return None,
        };
        let is_among_scripts = self
            .path
            .rsplit('/')
            .nth(1)
            .is_some_and(|it| is_in("scripts script hack ci tools", it))
            || self.path.trim_start_matches("./").starts_with("bin/");
        let basis = match is_among_scripts || names::has_script_suffix(file) {
            _ if names::says_only_check(file) => Basis::Plain,
            true => Basis::ScriptName,
            false => Basis::ProgramName,
        };
        let may_be_question = !self.is_script && !has_word(name, "test tests lint e2e smoke");
        Some(Check { name: name.to_owned(), may_be_question, basis })
    }

    fn only_measures(&self) -> bool {
        let is_benchmarks =
            |it: &str| it.split('/').any(|part| is_in("benchmark benchmarks", part));
        let mut subjects = self.bare_words().filter(|it| *it != "test").peekable();
        (self.has("-bench") && self.has("-run"))
            || self.has("--benchmark-only")
            || (subjects.peek().is_some()
                && subjects.all(is_benchmarks)
                && !self.picks_by_exclusion())
    }

    /// Whether it picks the tests that are known to fail at times, as `-m flaky` does.
    pub(in crate::lint) fn picks_flaky_tests(&self) -> bool {
        let values = self.arguments.iter().filter_map(|word| match word.strip_prefix('-') {
            Some(option) => Some(option.split_once('=')?.1),
            None => Some(*word),
        });
        values.chain([self.path]).any(|it| has_word(it, "flaky quarantine quarantined"))
            && !self.picks_by_exclusion()
    }

    fn picks_by_exclusion(&self) -> bool {
        const WORDS: &str = "not no non skip exclude without ignore invert deselect";
        self.arguments.iter().any(|word| has_word(word, WORDS))
    }

    /// Whether it is a check, and no question such as `check-if-changed.sh`.
    pub fn is_check(&self) -> bool {
        self.check().is_some_and(|check| !check.may_be_question)
    }

    /// Whether it is a check that runs tests.
    pub fn is_test_check(&self) -> bool {
        let is_runner = self.kind() == Some(ToolKind::TestRunner);
        self.check().is_some_and(|check| is_runner || names::runs_tests(&check.name))
    }

    /// Whether it mends what a check would complain of.
    pub(in crate::lint) fn is_fixer(&self) -> bool {
        let mends = |word: &&str| has_word(word, "fix fmt format write update");
        self.is_lenient_formatter()
            || (!is_passive(&self.program) && self.arguments.iter().chain([&self.path]).any(mends))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn name(command: &str) -> Option<String> {
        Invocation::new(&command.split(' ').collect::<Vec<_>>()).check().map(|check| check.name)
    }

    #[test]
    fn a_check_is_seen_through_its_wrappers() {
        for (command, check) in [
            ("uv run --with x python3.12 -m pytest -q", "pytest"),
            ("timeout -k 5 10m sudo -E env A=1 go test ./...", "go test"),
            ("cross-env CI=1 npx --yes jest@29", "jest"),
            ("bundle exec rake spec", "rake spec"),
            ("cargo +nightly clippy", "cargo clippy"),
            ("${GO} vet", "go vet"),
            ("$PYTHON -m mypy src", "mypy"),
            ("${RUN} pytest", "pytest"),
            ("pnpm --filter web run test:unit", "test:unit"),
            ("yarn eslint .", "eslint"),
            ("make -C test -j4 check", "make check"),
            ("bash -x ci/run-tests.sh", "run-tests.sh"),
            ("./gradlew :app:testDebugUnitTest", "gradlew :app:testDebugUnitTest"),
            ("docker compose run --rm -e A web pytest", "pytest"),
            ("coverage run -m unittest", "unittest"),
            ("python manage.py test", "manage.py test"),
            ("black --check .", "black"),
            ("./build-and-test.sh", "build-and-test.sh"),
            ("./ci-test-linux.sh", "ci-test-linux.sh"),
            ("./security-audit.sh", "security-audit.sh"),
            ("node --test", "node --test"),
            ("xcodebuild -scheme App clean test", "xcodebuild"),
            ("yarn workspace api test", "test"),
            ("npm -w api test", "test"),
            ("bin/rails test:system", "rails test:system"),
            ("hatch run lint:check", "lint:check"),
            ("sudo -E PATH=$PATH -- make unit", "make unit"),
            ("nix develop .#ci --command cargo insta test", "cargo insta"),
            ("kubectl exec -n a web -- pytest", "pytest"),
            ("cmake --build out --target check", "cmake check"),
            ("cargo xtask lint", "cargo xtask"),
            ("bash tests/integration/run.sh", "tests/integration/run.sh"),
            ("pytest --ignore tests/benchmarks", "pytest"),
            ("ruff check src benchmarks", "ruff check"),
            ("dotnet test BenchmarkKit.Tests", "dotnet test"),
            ("go test -bench=. ./...", "go test"),
            ("pytest tests benchmarks", "pytest"),
            ("npm run server-test", "server-test"),
            ("make test-ui-e2e", "make test-ui-e2e"),
            ("go run example.org/cmd/staticcheck@v1 ./...", "staticcheck"),
        ] {
            assert_eq!(name(command).as_deref(), Some(check), "{command}");
        }
    }

    #[test]
    fn look_alikes_are_no_checks() {
        for command in [
            "test -f x",
            "/usr/bin/test -f x",
            "mv test.js x",
            "pytest --version",
            "pip install pytest",
            "npm install jest",
            "npm run build:test",
            "npm run lint:fix",
            "eslint --fix .",
            "make -C test clean",
            "make test-clean",
            "make checkout",
            "phpstan analyse --generate-baseline",
            "make test-binaries",
            "black .",
            "go test -c ./x",
            "cargo test --no-run",
            "./setup-test-db.sh",
            "./post-e2e.sh",
            "./convert_test_models.py",
            "./check-disk-space.sh",
            "./audit_workspace.sh",
            "bin/golangci-lint cache clean",
            "./tests/run-server.sh",
            "./test-env.sh down",
            "./validation.sh status",
            "./db_test $DIR create",
            "command -v pytest",
            "playwright install",
            "mvn install -DskipTests",
            "mvn install -D skipTests",
            "./gradlew build -x test",
            "jest --watch",
            "rails test:prepare",
            "go run ./cmd/check",
            "cmake --build out --target install",
            "cargo xtask dist",
            "./deploy.sh test",
            "go test ./... -update",
            "jest -u",
            "nx affected -t test --graph=stdout",
            "gotestsum tool slowest",
            "bash $RUNNER_TEMP/agent/check_cache.sh",
            "vitest --merge-reports",
            "make check-programs",
            "make e2e-bootstrap",
            "go test -run=none -bench=. ./...",
            "pytest tests/benchmarks",
            "cargo llvm-cov show-env",
            "./server/run.sh",
            "./gradlew systemTestLibs",
            "make test-spi-off",
            "make test-env-destroy",
            "just destroy integration",
            "./tests/postgres/run.sh",
            "trivy image --download-db-only",
        ] {
            assert_eq!(name(command), None, "{command}");
        }
    }
}
