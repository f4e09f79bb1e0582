#!/bin/sh
# Builds and runs the tests of alarm.rs. Both pass, although the alarm is broken.
set -eu
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
rustc --test alarm.rs -o "$build/tests"
"$build/tests"
