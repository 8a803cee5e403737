#!/usr/bin/env bash
# Installs the arm64 packages, and runs a job's hooks and the unit tests under qemu-user.
# scripts/check-arm64 runs it in the Debian that has just built them.
# Usage: on-arm64.sh SUITES [CTEST_ARGS...]    SUITES is folders of tests/, joined by ";"
set -euo pipefail
trap 'echo "error: line $LINENO failed: $BASH_COMMAND" >&2' ERR
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
has() { grep -F -- "$1" >/dev/null; }
build() { cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "$@"; }

apt-get install -qq --reinstall --no-install-recommends ./build/packages/joulepod{,-slurm-plugin}_*.deb >/dev/null
for file in /usr/bin/joulepod /usr/lib/joulepod/spank_joulepod.so; do file "$file" | has aarch64; done
# The preset would put its own optimisation back, and so build everything again.
cmake -S . -B build --log-level=WARNING -DJOULEPOD_DEVELOPER=ON -DJOULEPOD_SUITES="$1"

build --target fake-nvml
node=$(mktemp --directory)
cp build/fake-nvml/libnvidia-ml.so.1 "$node"
on_node() { qemu-aarch64 /usr/bin/joulepod "$@" --state-dir "$node" --nvml-library "$node/libnvidia-ml.so.1"; }
hook() {
  SLURM_JOB_ID=4711 SLURM_JOB_GPUS=0,1 SLURM_JOB_USER=root SLURM_JOB_UID=0 SLURM_CLUSTER_NAME=pod \
    SLURM_JOB_COMMENT='{"wpps":{"profiles":["max_q","llm_training"]}}' on_node slurm "$1"
}
capped_gpus() { on_node profile status --json | grep '"enforced_power_limit_w"' | { grep -cv ': 700' || true; }; }
hook prolog
[[ $(capped_gpus) == 2 ]]
hook epilog
[[ $(capped_gpus) == 0 ]]
on_node jobs 4711 | has max-q-training
echo "The hooks work on arm64."

build
# The kernel cannot start an arm64 program by itself, so the tests find scripts in their place.
# The mounts end with this script's namespace.
cp build/bin/fake-trainer /usr/bin
for program in joulepod fake-trainer; do
  printf '#!/bin/sh\nexec /usr/bin/qemu-aarch64 /usr/bin/%s "$@"\n' $program >"$node/$program"
  chmod 755 "$node/$program"
  mount --bind "$node/$program" build/bin/$program
done
# These start thousands of processes, which takes too long under emulation.
left_out='^Crashes\.'
# The agent answers a user's query by starting its own arm64 file.
left_out+='|^PrivateData\.(FilesThatExist|TheAgentGives|TheAgentTrusts|AQueryThatHangs|AUsersRun)'
# qemu-user tells a process another start time than others see, so each rank takes the other for dead.
left_out+='|^Measure\.TwoRanks'
ctest --test-dir build --exclude-regex "$left_out" --output-on-failure --no-tests=error "${@:2}"
