use super::{Example, Finding, Rule};
use crate::lint::flow::Cause;
use crate::lint::host::Facts;

pub static RULE: Rule = Rule {
    id: "windows-last-command",
    is_default: true,
    summary: "a check followed by another program in one pwsh or cmd step",
    explanation: "On Windows a step runs in pwsh, which does not stop when a program fails, \
        whatever `$ErrorActionPreference` says. As in cmd, the last program decides. A step that \
        is sound on Linux loses the failure on the Windows leg of its matrix.",
    leaves_alone: "`shell: bash`, a tested `$LASTEXITCODE`, \
        `$PSNativeCommandUseErrorActionPreference`, a check that only cmdlets follow, and a step \
        whose `if` leaves out Windows",
    help: "give the step `shell: bash`, or give each command a step of its own",
    example: Example {
        file: ".github/workflows/ci.yml",
        faulty: "\
jobs:
  test:
    runs-on: windows-latest
    steps:
      - run: |
          dotnet test
          dotnet pack",
        fixed: "\
jobs:
  test:
    runs-on: windows-latest
    steps:
      - run: dotnet test
      - run: dotnet pack",
    },
    find,
};

fn find(facts: &Facts<'_>) -> Vec<Finding> {
    let losses = facts.losses.iter().filter(|loss| loss.cause == Cause::WindowsShell);
    losses
        .map(|loss| {
            Finding::lost(
                loss,
                "pwsh and cmd go on after a program fails, and the last one decides",
                "this replaces its status",
            )
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::super::testing::*;
    use super::RULE;

    #[test]
    fn in_a_step() {
        twins(
            &RULE,
            steps,
            &[
                r#"{shell: pwsh, run: "$ErrorActionPreference = 'Stop'\npytest `\n -q\ncoverage xml"}"#,
                r#"{shell: pwsh, run: "$PSNativeCommandUseErrorActionPreference = $false\npytest\ngit status"}"#,
                r#"{shell: cmd, run: "call npm test\nnpm pack"}"#,
            ],
            &[
                r#"{shell: pwsh, run: "pytest\npopd\nWrite-Host done # git"}"#,
                r#"{shell: pwsh, run: "npm test &&\nnpm pack"}"#,
                r#"{shell: pwsh, run: "pytest\ndeactivate"}"#,
                r#"{shell: pwsh, run: "$script='\nmake check\n'\nbash -c $script"}"#,
                r#"{shell: cmd, run: "pytest\nif errorlevel 1 exit 1\ngit status"}"#,
                r#"{shell: pwsh, run: "$PSNativeCommandUseErrorActionPreference = $true\npytest\ngit status"}"#,
                r#"{shell: pwsh, run: "if ($a) {\npytest\n} else {\ntox\n}"}"#,
            ],
        );
    }

    #[test]
    fn on_one_leg_of_a_matrix() {
        twins(
            &RULE,
            |step| {
                jobs(&format!(
                    "a:\n  strategy: {{matrix: {{include: [on: {{os: windows-2022}}, on: {{os: macos-14}}]}}}}\n  runs-on: ${{{{ matrix.on.os }}}}\n  steps: [{{run: \"tox\\ngit status\", {step}}}]"
                ))
            },
            &["name: all", "if: runner.os == 'Windows'"],
            &["shell: bash", "if: runner.os != 'Windows'", "if: matrix.on.os == 'macos-14'"],
        );
    }

    #[test]
    fn on_a_system_that_an_input_picks() {
        twins(
            &RULE,
            |step| {
                jobs(&format!(
                    "a:\n  runs-on: ${{{{ inputs.win && 'windows-2022' || 'ubuntu-24.04' }}}}\n  steps: [{{run: \"tox\\ngit status\", {step}}}]"
                ))
            },
            &["name: all"],
            &["if: inputs.task == 'web'"],
        );
    }

    #[test]
    fn a_code_that_is_only_printed() {
        twins(
            &RULE,
            steps,
            &["{shell: pwsh, run: \"ctest\\nWrite-Host $LASTEXITCODE\\ngit status\"}"],
            &["{shell: pwsh, run: \"ctest\\n$code = $LASTEXITCODE\\ngit status\\nexit $code\"}"],
        );
    }
}
