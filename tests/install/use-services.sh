#!/usr/bin/env bash
# In a root that systemd has booted: runs both services as their units confine them, with MUNGE, TLS
# and the fake NVML library of this folder. scripts/check-install runs it.
set -euo pipefail
cd "$(dirname "$0")"
exec &>>services.log
trap 'echo "error: line $LINENO failed: $BASH_COMMAND"; journalctl --unit "joulepod-*" --no-pager' ERR
has() { tee --append /dev/stderr | grep -F -- "$1" >/dev/null; }
eventually_has() {
  for _ in {1..100}; do
    if "${@:2}" 2>/dev/null | has "$1"; then return; fi
    sleep 0.3
  done
  return 1
}

# systemd-nspawn covers the kernel's boot id, but a confined service mounts its own /proc and sees
# it. Commands would then take the agent's journal for that of another boot.
umount /proc/sys/kernel/random/boot_id

configure() { sed -i "/^\[$1\]/a $2" /etc/joulepod/config.toml; }
configure node "nvml_library = \"$PWD/libnvidia-ml.so.1\""
configure agent 'run_users = ["nobody"]'
# This host is both the server's and a node, and its network has only loopback.
echo "127.0.1.1 $(hostname --short)" >>/etc/hosts
joulepod server init >nodes.toml
systemctl enable --now munge joulepod-server joulepod-agent

eventually_has applied joulepod profile status --nodes "$(hostname --short)"
stat --format=%U "/proc/$(systemctl show --value --property MainPID joulepod-server)" | has joulepod
runuser -u nobody -- joulepod run --profile max-q-training -- sleep 1 2>&1 | has max-q-training
systemctl reload joulepod-agent
joulepod budget set 5kW --wait 30s | has met

# An upgrade restarts both, and the limit holds through it.
dpkg --install joulepod_*.deb
joulepod profile status --json | has '"power_limit_w": 400'
eventually_has nobody joulepod jobs --user nobody
eventually_has nobody joulepod report --by user --config nodes.toml

cp /usr/bin/joulepod .
dpkg --remove joulepod joulepod-server joulepod-slurm-plugin
if systemctl is-active joulepod-agent joulepod-server; then exit 1; fi
./joulepod profile status --json | has '"power_limit_w": 700'
touch services.passed
