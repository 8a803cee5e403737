#!/usr/bin/env bash
# Gives this system arm64 as a second architecture, and builds the packages for it.
# scripts/package-arm64 runs it in a Debian 12 of its own.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/packages.sh

dpkg --add-architecture arm64
apt-get update -qq
# qemu-user, unlike qemu-user-static, registers nothing with the kernel.
packages=(g++-aarch64-linux-gnu qemu-user dpkg-dev file pkgconf:arm64)
for package in "${build_packages[@]}" "${developer_packages[@]}" nodejs npm; do
  case $package in
    g++ | pkg-config) ;;
    *-dev)
      # A library of headers alone has one package for all architectures.
      if apt-cache show "$package:arm64" 2>/dev/null | grep '^Architecture: arm64' >/dev/null; then
        package+=:arm64
      fi
      packages+=("$package")
      ;;
    *) packages+=("$package") ;;
  esac
done
install_missing "${packages[@]}"

cmake --preset arm64 --log-level=WARNING \
  -DCMAKE_CXX_FLAGS_RELEASE="${JOULEPOD_OPTIMISATION:--O2} -DNDEBUG" -DJOULEPOD_DEVELOPER=OFF
cmake --build build --target product --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
rm -rf build/packages
cpack --config build/CPackConfig.cmake -B build/packages
