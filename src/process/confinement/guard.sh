#!/bin/sh
# Stands first on PATH as chmod, chown and chgrp, which Landlock cannot refuse. It lies one folder
# below the top of all that a confined command may change.
guards=${0%/*}
for word; do
  [ -e "$word" ] || continue
  case $(command -p readlink -f -- "$word") in
    "${guards%/*}"/* | /dev/shm/* | '') ;;
    *)
      printf '%s: %s: Permission denied\n' "${0##*/}" "$word" >&2
      exit 1
      ;;
  esac
done
PATH=${PATH%%"$guards:"*}${PATH#*"$guards:"}
exec "${0##*/}" "$@"
