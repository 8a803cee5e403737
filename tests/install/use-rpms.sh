#!/usr/bin/env bash
# Builds the RPMs from the build that is there, checks what they hold and require, and installs and
# removes them with rpm. scripts/check-debian-13 runs it, so rpm cannot resolve their requirements.
set -euo pipefail
trap 'echo "error: line $LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
has() { grep -F -- "$1" >/dev/null; }

rm -rf build/packages /etc/joulepod
scripts/package --rpm
cd build/packages
main=(joulepod-[0-9]*.rpm)
rpm --query --package --requires "${main[0]}" | has libmicrohttpd.so.12
rpm --query --package --requires "${main[0]}" | has libmunge.so
rpm --query --package --requires joulepod-server-*.rpm | has openssl
rpm --query --package --configfiles "${main[0]}" | has /etc/joulepod/config.toml
rpm --query --package --list joulepod-slurm-plugin-*.rpm | has /usr/lib/joulepod/spank_joulepod.so
# Two packages that own one folder with different modes cannot both be installed.
if rpm --query --package --list ./*.rpm | grep -xE '/(etc|usr|usr/(bin|lib|share)(/systemd|/doc|/man)?)'; then exit 1; fi

rpm --install --nodeps ./*.rpm
stat --format='%U %a' /var/lib/joulepod-server | has 'joulepod 700'
joulepod server init --url https://127.0.0.1:9584 | has 'BEGIN CERTIFICATE'
stat --format='%U %a' /etc/joulepod/server.key | has 'joulepod 600'
rpm --reinstall --nodeps "${main[0]}"
has tls_key </etc/joulepod/config.toml
rpm --erase --nodeps joulepod joulepod-server joulepod-slurm-plugin
test ! -e /usr/bin/joulepod
echo "The RPMs install and go away on Debian. They have not run on a RHEL-like system."
