#!/bin/sh
# Every job in jobs.txt must be green.

# Count first, filter later.
total=$(grep -c . jobs.txt) || exit 2
green=$(grep -c ' on success$' jobs.txt)
echo "$green of $total jobs are green"
[ "$green" -eq "$total" ]
