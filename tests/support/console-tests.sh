#!/usr/bin/env bash
# Runs the tests of the console and of the API's document against $JOULEPOD_BINARY.
# Status 77 means skipped.
set -euo pipefail
if ! command -v chromium >/dev/null; then
  echo "This needs chromium."
  if [[ -n ${JOULEPOD_NO_SKIPS:-} ]]; then exit 1; fi
  exit 77
fi
exec npm test --silent --prefix "$(dirname "${BASH_SOURCE[0]}")/../../web"
