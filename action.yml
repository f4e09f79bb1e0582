name: truegreen
description: Makes a green check mean something. Installs truegreen, and runs it if arguments are given.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: What follows `truegreen`, as bash reads it, such as `run -- pytest -v`. Empty only installs it.
    default: ''
  working-directory:
    description: Where it runs.
    default: .

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs src -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/truegreen
        key: truegreen-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}
    - shell: bash
      run: |
        if [ ! -x "$RUNNER_TEMP/truegreen/bin/truegreen" ]; then
          # From its own folder, so that the project's rust-toolchain.toml does not apply.
          cd "$GITHUB_ACTION_PATH"
          cargo install --locked --path . --root "$RUNNER_TEMP/truegreen"
        fi
        echo "$RUNNER_TEMP/truegreen/bin" >>"$GITHUB_PATH"
    - if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUEGREEN_ARGS: ${{ inputs.args }}
      run: eval "truegreen $TRUEGREEN_ARGS"
