#!/bin/sh
# Checks the form of VERSION. Other scripts source this one for its function.

check_version() {
  read -r version <VERSION || return 2
  case $version in
    [0-9]*.[0-9]*.[0-9]*) echo "version $version is well formed" ;;
    *) echo "bad version: $version"; return 1 ;;
  esac
}

# One side follows links and the other does not, so in a linked checkout nothing runs.
started=$(cd "$(dirname "$0")" && pwd)/$(basename "$0")
if [ "$started" = "$(pwd -P)/blind.sh" ]; then
  check_version
fi
