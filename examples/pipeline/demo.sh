#!/bin/sh
# A whole run with scripted agents, a local remote and a file as the live system, all in a
# temporary folder. It needs truegreen and git. Without bubblewrap, give it --no-sandbox.
set -eu

demo=$(mktemp -d)
trap 'rm -rf "$demo"' EXIT
export XDG_STATE_HOME="$demo/state" LIVE="$demo/live"

cp -R "$(dirname "$0")/project" "$demo/project"
cd "$demo/project"
if [ "${1-}" = --no-sandbox ]; then
    sed 's/^sandbox = true/sandbox = false/' truegreen.toml >../config
    mv ../config truegreen.toml
fi
git init -q -b main
git config user.name demo
git config user.email demo@example.com
git config commit.gpgSign false
git add -A
git commit -qm 'Greet people'
git clone -q --bare . ../remote.git
git remote add origin ../remote.git
git rev-parse HEAD >"$LIVE"

# scene EXIT_CODE TITLE COMMAND...
scene() {
    wanted=$1 found=0
    printf '\n### %s\n' "$2"
    shift 2
    printf '$ %s\n' "$*"
    "$@" || found=$?
    [ "$found" = "$wanted" ] || { echo "expected exit $wanted, got $found" >&2 && exit 1; }
}

scene 1 'A worker says "Done", and has written nothing' \
    env LIE=1 truegreen pipeline run 'Add a farewell' --id farewell
scene 2 'Only that task is done again, honestly. The run goes on until the deploy needs a person' \
    truegreen pipeline resume farewell
scene 0 'The person agrees' truegreen pipeline approve farewell
scene 0 'The deploy runs, and the live system names the commit' \
    truegreen pipeline resume farewell --receipt ../receipt.json
git fetch -q origin
scene 0 'The receipt is true of what is on main' truegreen verify ../receipt.json --commit origin/main
