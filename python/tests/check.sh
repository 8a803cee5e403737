#!/usr/bin/env bash
# Runs the Python package's tests against $JOULEPOD_PROGRAM. Status 77 means skipped.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# The distribution's packages serve only its own Python, which may not be the first on PATH.
for python in /usr/bin/python3 python3; do
  if "$python" -c 'import setuptools, wheel, pytest, pip' 2>/dev/null; then
    exec "$python" -m pytest --quiet "$@"
  fi
done
echo "This needs Python with pytest, pip, setuptools and wheel."
if [[ -n ${JOULEPOD_NO_SKIPS:-} ]]; then exit 1; fi
exit 77
