#!/bin/sh
# `joulepod` in the server's pod, with the token that start-server.sh made.
JOULEPOD_TOKEN=${JOULEPOD_TOKEN:-$(cat /tmp/kubectl-exec.token)} exec /usr/bin/joulepod "$@"
