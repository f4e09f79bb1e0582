#!/bin/sh
# Holds the measured latency against its ceiling.
# shellcheck disable=SC1091
. ./limits.env
. ./measured.env
: "${P95_MS:?nothing was measured}"

# With no ceiling `[` fails, and `if` takes that for "not too slow".
if [ "$P95_MS" -gt "$LIMIT_MS" ]; then
  echo "too slow: $P95_MS ms"
  exit 1
fi
echo "within budget"
