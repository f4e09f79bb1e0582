#!/bin/sh
# Builds and runs the tests of greet.rs. It exits 0, although one of them is broken.
set -eu
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
rustc --test "$(dirname "$0")/greet.rs" -o "$build/tests"
"$build/tests" --test-threads=1 "$@"
