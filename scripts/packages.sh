# shellcheck shell=bash
# The Debian and Ubuntu packages that each task needs, and how to install the missing ones.

# shellcheck disable=SC2034  # the scripts that source this file use the lists
build_packages=(g++ cmake ninja-build libcli11-dev libfmt-dev libtomlplusplus-dev
  nlohmann-json3-dev libhowardhinnant-date-dev libexpected-dev libsqlite3-dev tzdata)
developer_packages=(libgtest-dev libgmock-dev librapidcheck-dev libeigen3-dev)
test_packages=()
lint_packages=(clang-format clang-tidy shellcheck)

# Ubuntu has Chromium only as a snap, so there the browser tests use whichever is installed.
if grep -qs '^ID=debian' /etc/os-release; then test_packages+=(chromium fonts-dejavu-core); fi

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
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --quiet=2 --yes \
    --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}" >&2 </dev/null
}
