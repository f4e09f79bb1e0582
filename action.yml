name: truegreen
description: Makes a green check mean something. Installs truegreen, and runs it if arguments are given.
branding:
  icon: check-circle
  color: green

inputs:
  args:
    description: What follows `truegreen`, as bash reads it, such as `run --census -- pytest`, `audit`, `prove -- pytest` or `check --base origin/main`. Empty only installs it.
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
        # A binary does not start on an older C library than it was built with.
        libc=$(getconf GNU_LIBC_VERSION 2>/dev/null || uname -r)
        echo "key=truegreen-$RUNNER_OS-$RUNNER_ARCH-${libc// /-}-$hash" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/truegreen
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      run: |
        if [ ! -x "$RUNNER_TEMP/truegreen/bin/truegreen" ]; then
          # From its own folder, so that the project's rust-toolchain.toml does not apply.
          cd "$GITHUB_ACTION_PATH"
          cargo install --locked --path . --root "$RUNNER_TEMP/truegreen"
        fi
        echo "$RUNNER_TEMP/truegreen/bin" >>"$GITHUB_PATH"
    # At once, since actions/cache would save nothing from a job that ends red.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/truegreen
        key: ${{ steps.source.outputs.key }}
    - if: inputs.args != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TRUEGREEN_ARGS: ${{ inputs.args }}
        # Only for the commands that read GitHub and run none of the project's code.
        TRUEGREEN_TOKEN: ${{ (startsWith(inputs.args, 'audit') || startsWith(inputs.args, 'sweep') || startsWith(inputs.args, 'gate ci')) && github.token || '' }}
      run: |
        if [ -n "${TRUEGREEN_TOKEN:-}" ]; then export GITHUB_TOKEN=${GITHUB_TOKEN:-$TRUEGREEN_TOKEN}; fi
        eval "truegreen $TRUEGREEN_ARGS"
