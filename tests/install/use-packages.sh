#!/usr/bin/env bash
# In a bare root: installs the packages in this folder, uses them with the fake NVML library that is
# beside them, and removes them. scripts/check-install runs it.
set -euo pipefail
trap 'echo "error: line $LINENO failed: $BASH_COMMAND" >&2' ERR
has() { grep -F -- "$1" >/dev/null; }

apt-get update -qq
apt-get install -qq --no-install-recommends ./*.deb >/dev/null
if command -v node npm g++; then exit 1; fi
if ldd /usr/lib/joulepod/spank_joulepod.so | has 'not found'; then exit 1; fi
test -s /usr/share/man/man1/joulepod.1
joulepod plan /usr/share/doc/joulepod/examples/llama3-70b.toml --json | has recommended
joulepod when --duration 6h --power 40kW --site germany --timezone Europe/Berlin | has CO2e

configure() { sed -i "/^\[$1\]/a $2" /etc/joulepod/config.toml; }
configure node 'name = "node1"'
configure node "nvml_library = \"$PWD/libnvidia-ml.so.1\""
configure server "url = \"http://127.0.0.1:$((20000 + RANDOM % 10000))\""
configure server 'munge = false'
configure server 'token_file = "agent.token"'
address=$(sed -nE 's|^url = "http://(.*)"|\1|p' /etc/joulepod/config.toml)
as_server() { setpriv --reuid=joulepod --regid=joulepod --clear-groups joulepod server "$@"; }
as_server token create node1 --role agent >/etc/joulepod/agent.token
JOULEPOD_TOKEN=$(as_server token create admin --role administrator)
as_server --listen "$address" &
joulepod agent &
agent=$!
export JOULEPOD_TOKEN
for _ in {1..100}; do
  if joulepod profile status --nodes node1 2>/dev/null | has applied; then break; fi
  sleep 0.2
done
joulepod run --profile max-q-training -- sleep 1
joulepod budget set 5kW --wait 20s | has met
kill $agent
wait $agent
joulepod profile status --json | has '"power_limit_w": 400'

cp /usr/bin/joulepod /etc/joulepod/config.toml .
apt-get purge -qq joulepod joulepod-server joulepod-slurm-plugin
test ! -e /usr/bin/joulepod
if ./joulepod profile status --config config.toml --json | has '"power_limit_w": 400'; then exit 1; fi
./joulepod jobs --local --config config.toml | has run-node1-1
test -s /var/lib/joulepod-server/ledger.sqlite
