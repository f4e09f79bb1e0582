- id: truegreen-lint
  name: truegreen lint
  description: Finds the places in workflows and scripts where a failing check is lost.
  entry: truegreen lint
  language: rust
  # One file's fault can depend on another, such as a Makefile that a workflow calls.
  pass_filenames: false
  always_run: true

- id: truegreen-check
  name: truegreen check
  description: Runs the checks of truegreen.toml.
  entry: truegreen check
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]

- id: truegreen-change
  name: truegreen check --base
  description: Runs the checks, and finds the tests that were lost or weakened since the branch in `args`.
  entry: truegreen check --base
  args: [origin/HEAD]
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]

- id: truegreen-census
  name: truegreen run --census
  description: Runs the test command in `args`, and finds the written tests that it leaves out.
  entry: truegreen run --census --
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-push, manual]

- id: truegreen-prove
  name: truegreen prove
  description: Shows whether the check in `args` can fail. It runs it dozens of times.
  entry: truegreen prove --
  language: rust
  pass_filenames: false
  always_run: true
  stages: [manual]

- id: truegreen-audit
  name: truegreen audit
  description: Says what CI really checked, from the logs of GitHub Actions.
  entry: truegreen audit
  language: rust
  pass_filenames: false
  always_run: true
  stages: [manual]
