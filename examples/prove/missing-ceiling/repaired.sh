#!/bin/sh
# Holds the measured latency against its ceiling.
# shellcheck disable=SC1091
. ./limits.env
. ./measured.env
: "${P95_MS:?nothing was measured}" "${LIMIT_MS:?there is no ceiling}"

# The comparison must hold, so an error in it is a failure too.
if ! [ "$P95_MS" -le "$LIMIT_MS" ]; then
  echo "too slow: $P95_MS ms"
  exit 1
fi
echo "within budget"
