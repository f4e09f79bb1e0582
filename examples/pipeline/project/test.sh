#!/bin/sh
# Each file in cases/ is a test: the first line is a command, and the rest is its output.
count=0
for case in cases/*; do
    count=$((count + 1))
    [ "$(sh -c "$(head -n 1 "$case")")" = "$(tail -n +2 "$case")" ] || printf 'not '
    echo "ok $count - $case"
done
echo "1..$count"
