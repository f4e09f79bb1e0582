#!/bin/sh
# Exits 0 if every job is green, 1 if one is red, and 2 if it could not look.

# The read is trusted by its status, and no job at all is not "all clear".
if ! listing=$(ci-status) || [ -z "$listing" ]; then
  echo "the jobs could not be read"
  exit 2
fi
if echo "$listing" | grep -v ' success$'; then
  exit 1
fi
echo "all clear"
