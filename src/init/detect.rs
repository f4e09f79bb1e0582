//! Finds the test runners of a project. Each command covers a whole workspace, names every test,
//! and goes on after a failure, so that a lost test can be told from one that was not reached.

use super::check::Check;
use super::make::detect as make;
use super::project::{Folder, Project};
use super::{node, python};
use crate::process::shell_quote;
use crate::syntax::path::file_name;

type Detector = fn(&Folder<'_>) -> Option<Check>;

const DETECTORS: &[Detector] =
    &[cargo, go, python::detect, node::detect, rspec, ruby, phpunit, maven, gradle, dotnet];

/// Tried in turn at the top of a project in which nothing else was found.
const LAST_RESORTS: &[Detector] = &[make, ctest, python::loose_tests, bats, prove];

pub fn checks(project: &Project<'_>) -> Vec<Check> {
    let folders: Vec<_> = project.folders().collect();
    let mut checks = Vec::new();
    for detect in DETECTORS {
        let mut covered = Vec::new();
        for folder in &folders {
            if !covered.iter().any(|outer| folder.prefix.starts_with(outer))
                && let Some(found) = detect(folder)
            {
                covered.extend((!found.leaves_out_inner).then_some(folder.prefix));
                checks.push(found.inside(folder.prefix));
            }
        }
    }
    if let Some(top) = folders.first() {
        if checks.is_empty() {
            checks.extend(LAST_RESORTS.iter().find_map(|detect| detect(top)));
        } else if top.has_file("", ".c") || top.has_file("", ".cpp") || top.has_file("", ".cc") {
            // Bindings in a subfolder do not test the library at the top.
            let is_covered = checks.iter().any(|found| !found.command.starts_with("cd "));
            checks.extend(make(top).or_else(|| ctest(top)).filter(|_| !is_covered));
        } else if !checks.iter().any(|found| python::is_its_check(&found.name)) {
            checks.extend(python::loose_tests(top).filter(|_| python::has_test_folder(top)));
        }
    }
    checks
}

fn cargo(folder: &Folder<'_>) -> Option<Check> {
    // A crate that only binds to another language is tested from there.
    let has_tests = || {
        let mut sources = folder.files().filter(|file| file.ends_with(".rs"));
        sources.any(|file| ["test]", "test(", "```"].iter().any(|m| folder.text(file).contains(m)))
    };
    let is_mixed =
        || !folder.prefix.is_empty() || folder.has_any(&["pyproject.toml", "package.json"]);
    (folder.has("Cargo.toml") && (!is_mixed() || has_tests())).then(|| Check {
        leaves_out_inner: !folder.text("Cargo.toml").contains("[workspace"),
        ..Check::new("cargo", "cargo test --workspace --no-fail-fast")
    })
}

fn go(folder: &Folder<'_>) -> Option<Check> {
    // `./...` stops at a module inside, also in a workspace, so each gets its own check.
    let inner: Vec<_> = folder.files().filter_map(|file| file.strip_suffix("/go.mod")).collect();
    let is_own =
        |file: &str| !inner.iter().any(|module| std::path::Path::new(file).starts_with(module));
    let has_tests = || folder.files().any(|file| file.ends_with("_test.go") && is_own(file));
    (folder.has("go.mod") && has_tests())
        .then(|| Check { leaves_out_inner: true, ..Check::new("go", "go test -v ./...") })
}

fn is_ruby_package(folder: &Folder<'_>) -> bool {
    folder.prefix.is_empty() || folder.has_any(&["Gemfile", "Rakefile", ".rspec"])
}

fn bundled(folder: &Folder<'_>, command: &str) -> String {
    let is_bundled =
        folder.has("Gemfile") && (folder.is_installed("bundle") || !folder.is_installed("ruby"));
    format!("{}{command}", if is_bundled { "bundle exec " } else { "" })
}

fn rspec(folder: &Folder<'_>) -> Option<Check> {
    // The helper that `rspec --init` writes has the word in a comment.
    let loads_it =
        |line: &str| line.trim_start().starts_with("require") && line.contains("minitest");
    let is_minitest = || folder.text("spec/spec_helper.rb").lines().any(loads_it);
    (is_ruby_package(folder) && folder.has_file("spec/", "_spec.rb") && !is_minitest()).then(|| {
        let command = bundled(folder, "rspec --format documentation");
        Check::new("rspec", command).protecting(folder, &[".rspec"])
    })
}

/// minitest and test-unit, which start in the same ways.
fn ruby(folder: &Folder<'_>) -> Option<Check> {
    let has_specs = folder.has_file("spec/", "_spec.rb") && rspec(folder).is_none();
    let has_tests = has_specs
        || folder.files().any(|file| {
            let name = file_name(file);
            let is_test =
                name.ends_with("_test.rb") || (name.starts_with("test_") && name.ends_with(".rb"));
            file.starts_with("test/") && is_test && name != "test_helper.rb"
        });
    if !is_ruby_package(folder) || !has_tests {
        return None;
    }
    let rakefile = folder.text("Rakefile");
    // A Rakefile often loads linters too, which only Bundler is sure to have.
    let mut libraries = rakefile.lines().filter_map(|line| line.strip_prefix("require "));
    let can_rake = folder.is_installed("rake")
        && (!bundled(folder, "").is_empty()
            || libraries.all(|name| {
                ["rake", "minitest", "bundler"]
                    .iter()
                    .any(|own| name.trim_start_matches(['"', '\'']).starts_with(own))
            }));
    let command = if folder.has("bin/rails") {
        "bin/rails test --verbose".to_owned()
    } else if rakefile.contains("Minitest::TestTask") && can_rake {
        bundled(folder, "rake test A=--verbose")
    } else if has_test_task(&rakefile) && can_rake && !has_specs {
        bundled(folder, "rake test TESTOPTS=--verbose")
    } else {
        let (place, names) =
            if has_specs { ("spec", "*_spec") } else { ("test", "{*_test,test_*}") };
        let load = format!("Dir[\"./{place}/**/{names}.rb\"].sort.each {{ |file| require file }}");
        bundled(folder, &format!("ruby -Ilib -I{place} -e '{load}' -- --verbose"))
    };
    Some(Check::new("ruby", command))
}

/// `Rake::TestTask`, under the name `test`.
fn has_test_task(rakefile: &str) -> bool {
    rakefile.split("TestTask.new").skip(1).any(|rest| {
        let name = rest.trim_start_matches([' ', '(']);
        !name.starts_with([':', '"', '\'']) || name.get(1..5) == Some("test")
    })
}

fn phpunit(folder: &Folder<'_>) -> Option<Check> {
    const SETTINGS: [&str; 3] = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"];
    folder.has_any(&SETTINGS).then(|| {
        let is_global = !folder.has("vendor/bin/phpunit") && folder.is_installed("phpunit");
        let command = if is_global { "phpunit" } else { "vendor/bin/phpunit" };
        Check::new("phpunit", command).protecting(folder, &SETTINGS)
    })
}

fn maven(folder: &Folder<'_>) -> Option<Check> {
    let program = if folder.has("mvnw") { "./mvnw" } else { "mvn" };
    folder.has("pom.xml").then(|| {
        Check::new("maven", format!("{program} --batch-mode --fail-at-end clean test"))
            .reporting("**/target/surefire-reports/TEST-*.xml")
    })
}

fn gradle(folder: &Folder<'_>) -> Option<Check> {
    let program = if folder.has("gradlew") { "./gradlew" } else { "gradle" };
    let scripts = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    let has_tests = || folder.files().any(|file| file.contains("src/test/"));
    // Without cleanTest, tests that are up to date write no report.
    (folder.has_any(&scripts) && !folder.has("pom.xml") && has_tests()).then(|| {
        Check::new("gradle", format!("{program} cleanTest test --continue"))
            .reporting("**/build/test-results/test/TEST-*.xml")
    })
}

fn dotnet(folder: &Folder<'_>) -> Option<Check> {
    let is_solution = |file: &&str| file.ends_with(".sln") || file.ends_with(".slnx");
    let solution =
        shell_quote(folder.files().filter(|file| !file.contains('/')).find(is_solution)?);
    let command = format!("dotnet test {solution} --logger 'trx;LogFileName=truegreen.trx'");
    Some(Check::new("dotnet", command).reporting("**/TestResults/truegreen.trx"))
}

fn ctest(folder: &Folder<'_>) -> Option<Check> {
    let text = folder.text("CMakeLists.txt").to_lowercase();
    (text.contains("enable_testing") || text.contains("include(ctest")).then(|| {
        let build = "cmake -S . -B build && cmake --build build";
        Check::new("ctest", format!("{build} && ctest --test-dir build --output-on-failure"))
    })
}

fn bats(folder: &Folder<'_>) -> Option<Check> {
    let place =
        ["test/", "tests/", ""].into_iter().find(|place| folder.has_file(place, ".bats"))?;
    let place = place.strip_suffix('/').unwrap_or(".");
    Some(Check::new("bats", format!("bats --tap --recursive {place}")))
}

fn prove(folder: &Folder<'_>) -> Option<Check> {
    folder.has_file("t/", ".t").then(|| Check::new("prove", "prove --lib --recurse --verbose t"))
}
