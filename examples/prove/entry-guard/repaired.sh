#!/bin/sh
# Checks the form of VERSION. Other scripts source this one for its function.

check_version() {
  read -r version <VERSION || return 2
  case $version in
    [0-9]*.[0-9]*.[0-9]*) echo "version $version is well formed" ;;
    *) echo "bad version: $version"; return 1 ;;
  esac
}

# Both sides follow links.
started=$(cd "$(dirname "$0")" && pwd -P)/$(basename "$0")
if [ "$started" = "$(pwd -P)/repaired.sh" ]; then
  check_version
fi
