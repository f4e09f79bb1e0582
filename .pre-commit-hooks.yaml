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
