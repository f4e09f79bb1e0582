use super::{Example, Finding, Premise, Rule};
use crate::lint::host::Facts;
use crate::lint::program::{Program, Role, Syntax};

pub static RULE: Rule = Rule {
    id: "entry-guard",
    is_default: true,
    summary: "a main guard that compares `import.meta.url` with `process.argv[1]`",
    explanation: "Node resolves symbolic links in `import.meta.url`, and leaves \
        `process.argv[1]` as it was typed. Started through a link, as in `node_modules/.bin` or \
        a linked temporary folder, the script runs nothing and exits 0. Resolving one side only \
        fails under `--preserve-symlinks-main`. Where CI starts the script by its real path, \
        the finding is only `suspect`.",
    leaves_alone: "a comparison of two real paths, `import.meta.main`, `require.main === \
        module`, and scripts that only build or publish",
    help: "use `import.meta.main`, or pass both sides through `realpathSync`",
    example: Example {
        file: "scripts/check.mjs",
        faulty: "if (process.argv[1] === fileURLToPath(import.meta.url)) main();",
        fixed: "if (import.meta.main) main();",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let Some(program) = facts
        .program
        .as_ref()
        .filter(|program| !matches!(program.role, Role::Test | Role::Chore))
        .filter(|program| program.text().contains("import.meta"))
    else {
        return Vec::new();
    };
    let finding = |guard: Syntax<'_>| {
        let when = when_guard_fails(program, guard)?;
        let message =
            format!("{when} these two paths differ, so nothing runs and the exit code is 0");
        Some(
            Finding::new(
                message,
                guard.span(),
                "this can be false for the script that was started",
            )
            .given(Premise::IsLinked),
        )
    };
    program.nodes().filter_map(finding).collect()
}

#[derive(Default)]
struct Side {
    is_module: bool,
    is_argument: bool,
    is_resolved: bool,
}

fn when_guard_fails(program: &Program<'_>, node: Syntax<'_>) -> Option<&'static str> {
    let sides = match (node.binary(), node.call()) {
        (Some((left, "==" | "===" | "!=" | "!==", right)), _) => Some((left, right)),
        (_, Some(call)) if matches!(call.name, "endsWith" | "startsWith" | "includes") => {
            call.receiver.zip(call.arguments().next())
        }
        _ => None,
    };
    let (left, right) = sides.map(|(left, right)| (side(program, left), side(program, right)))?;
    let has_better_test = |outer: Syntax<'_>| {
        let first_try = outer
            .parent()
            .filter(|_| outer.kind() == "catch_clause")
            .and_then(|it| it.field("body"));
        first_try.is_some_and(|body| side(program, body).is_resolved)
            || outer.binary().is_some_and(|(left, _, right)| {
                [left, right].iter().any(|it| {
                    !it.contains(node)
                        && (it.text() == "import.meta.main" || side(program, *it).is_resolved)
                })
            })
    };
    let is_fragile = (left.is_module && right.is_argument || left.is_argument && right.is_module)
        && !(left.is_resolved && right.is_resolved)
        && !node.ancestors().take(4).any(has_better_test);
    is_fragile.then(|| match [left, right].iter().any(|it| it.is_argument && it.is_resolved) {
        true => "under `--preserve-symlinks-main`",
        false => "through a symbolic link",
    })
}

fn side(program: &Program<'_>, expression: Syntax<'_>) -> Side {
    let mut side = Side::default();
    for node in program
        .sources(expression)
        .into_iter()
        .flat_map(|node| [Some(node), argument_for(program, node)])
        .flatten()
    {
        let text = node.text();
        let is_unpacked = || {
            node.parent()
                .and_then(Syntax::assignment)
                .is_some_and(|(to, _)| to.kind() == "array_pattern")
        };
        side.is_module |= matches!(text, "import.meta.url" | "import.meta.filename");
        side.is_argument |= match text.trim_start_matches("process.") {
            "argv" => is_unpacked(),
            rest => matches!(rest, "argv[1]" | "argv?.[1]" | "argv.at(1)"),
        };
        side.is_resolved |=
            node.kind().ends_with("identifier") && text.to_lowercase().contains("realpath");
    }
    side
}

/// What the first call of a function gives to the parameter of this name.
fn argument_for<'p>(program: &'p Program<'_>, name: Syntax<'p>) -> Option<Syntax<'p>> {
    let function = name.enclosing_function().filter(|_| name.kind() == "identifier")?;
    let is_it =
        |parameter: Syntax<'_>| parameter.descendants().take(2).any(|it| it.text() == name.text());
    let position = function.field("parameters")?.children().position(is_it)?;
    program.calls_of(function.function_name()).next()?.arguments().nth(position)
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_gate_script() {
        twins(
            &RULE,
            file("scripts/check.mjs"),
            &[
                "if (import.meta.url === `file://${process.argv[1]}`) main()",
                "const [, started] = process.argv\nif (started !== import.meta.filename) process.exit(0)",
                "if (import.meta.url.endsWith(process.argv[1])) main()",
                "function isMain(url) { return fileURLToPath(url) === process.argv[1] }\nif (isMain(import.meta.url)) main()",
            ],
            &[
                "const real = (p) => fs.realpathSync(p)\nif (real(process.argv[1]) === real(import.meta.filename)) main()",
                "if (process.argv[2] === 'all') load(import.meta.url)",
                "if (import.meta.main ?? process.argv[1] === import.meta.filename) main()",
            ],
        );
    }

    #[test]
    fn a_fallback_for_a_path_that_does_not_resolve() {
        twins(
            &RULE,
            |first| {
                (
                    "scripts/check.mjs",
                    format!(
                        "function isMain() {{ const a = process.argv[1], b = import.meta.filename\ntry {{ return {first} }} catch {{ return a === b }} }}"
                    ),
                )
            },
            &["import.meta.main"],
            &["realpathSync(a) === realpathSync(b)"],
        );
    }
}
