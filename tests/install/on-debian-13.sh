#!/usr/bin/env bash
# Builds the product and runs the tests that start a real Slurm. scripts/check-install runs it in a
# Debian 13 of its own. The build is not optimised, to save time.
# Usage: on-debian-13.sh [CTEST_ARGS...]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
source scripts/packages.sh

install_missing "${build_packages[@]}" "${developer_packages[@]}" slurmctld slurmd slurm-client \
  slurmdbd slurm-wlm-mysql-plugin mariadb-server munge iproute2 openssl procps
# At -O0, a pragma in fmt has GCC 14 pick SSE intrinsics that compile only when optimised.
cmake --preset release --log-level=WARNING -DCMAKE_CXX_FLAGS_RELEASE='-O0 -DEIGEN_DONT_VECTORIZE' \
  -DJOULEPOD_DEVELOPER=ON -DJOULEPOD_SUITES=cluster
cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target cluster_tests -- -k 0
slurmd --version
JOULEPOD_NO_SKIPS=1 ctest --preset release --no-tests=error "$@"
