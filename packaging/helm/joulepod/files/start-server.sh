#!/bin/sh
# Makes the token that commands in this pod use, and becomes the server. Whoever may run a command
# here can write the state folder, and so is an administrator already.
set -eu
umask 077
# The first start has none to revoke.
/usr/bin/joulepod server token revoke kubectl-exec >/dev/null 2>&1 || true
/usr/bin/joulepod server token create kubectl-exec --role administrator >/tmp/kubectl-exec.token
exec /usr/bin/joulepod server
