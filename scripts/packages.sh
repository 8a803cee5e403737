# shellcheck shell=bash
# The Debian and Ubuntu packages that each task needs, and how to install the missing ones.

# shellcheck disable=SC2034  # the scripts that source this file use the lists
library_packages=(g++ cmake ninja-build libcli11-dev libfmt-dev libtomlplusplus-dev
  nlohmann-json3-dev libhowardhinnant-date-dev libexpected-dev libsqlite3-dev libcurl4-openssl-dev
  libmicrohttpd-dev libmunge-dev libsodium-dev libeigen3-dev libboost-dev libcsv-dev libre2-dev
  libprotozero-dev pkg-config tzdata)
build_packages=("${library_packages[@]}" libslurm-dev)
command -v npm >/dev/null || build_packages+=(nodejs npm)
developer_packages=(libgtest-dev libgmock-dev librapidcheck-dev)
test_packages=(slurmctld slurmd slurm-client slurmdbd slurm-wlm-mysql-plugin mariadb-server munge
  iproute2 openssl prometheus ibsim-utils libumad2sim0 opensm infiniband-diags
  git python3-pytest python3-pip python3-setuptools python3-wheel)
sanitizer_packages=(clang libclang-rt-dev llvm)

clang_tidy=clang-tidy
if grep -qs '^ID=debian' /etc/os-release; then
  # Ubuntu has Chromium only as a snap, so there the browser tests use whichever is installed.
  test_packages+=(chromium fonts-dejavu-core)
  # Older releases spend half of their time in the libraries' headers.
  clang_tidy=clang-tidy-22
fi
lint_packages=(clang clang-format "$clang_tidy" shellcheck mypy)

# Sanitizers before LLVM 18 cannot start where the kernel randomises addresses widely.
with_fixed_addresses() {
  if setarch --addr-no-randomize true 2>/dev/null; then setarch --addr-no-randomize "$@"; else "$@"; fi
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_missing() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu. If the build fails, install the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null |
      grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "error: there is no sudo; ask root to run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  as_root apt-get update --quiet=2 >&2 || echo "warning: going on with the old package lists" >&2
  without_services apt_install "${missing[@]}"
}

# Debian starts a package's service when it installs it, and at each boot. Tests start their own.
without_services() {
  local policy=/usr/sbin/policy-rc.d status=0 made='' unit new_units=()
  for unit in munge slurmctld slurmd slurmdbd mariadb prometheus opensm; do
    [[ -e /lib/systemd/system/$unit.service ]] || new_units+=("$unit")
  done
  if [[ ! -e $policy ]]; then
    printf '#!/bin/sh\nexit 101\n' | as_root install --mode=755 /dev/stdin $policy
    made=yes
  fi
  "$@" || status=$?
  [[ -z $made ]] || as_root rm $policy
  for unit in "${new_units[@]}"; do
    as_root rm -f "/etc/systemd/system/multi-user.target.wants/$unit.service"
  done
  return $status
}

apt_install() {
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes \
    --no-install-recommends -o Dpkg::Use-Pty=0 "$@" >&2 </dev/null
}
