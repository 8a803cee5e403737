#!/bin/sh
# Waits for NVIDIA's driver on the host, links its libraries' folder to where the config looks, and
# becomes the agent.
set -eu
trap 'exit 0' TERM

# The pod shares the host's processes. Unlike a mount of the host's root, this shows a driver that
# is mounted later, and does not keep an old one mounted.
host=/proc/1/root

driver_roots() {
  if [ -n "$DRIVER_ROOT" ]; then
    echo "$DRIVER_ROOT"
  elif [ -f $host/run/nvidia/validations/driver-ready ]; then
    # Older GPU Operators leave this file empty.
    sed -n 's/^NVIDIA_DRIVER_ROOT=//p' $host/run/nvidia/validations/driver-ready
    echo /run/nvidia/driver /
  else
    echo /
  fi
}

link_driver() {
  multiarch=lib/$(uname -m)-linux-gnu
  for root in $(driver_roots); do
    # Debian's own packages use the third, and link to it by a path that only the host can follow.
    for folder in usr/lib64 "usr/$multiarch" "usr/$multiarch/nvidia/current" lib64 "$multiarch" usr/lib; do
      [ -e "$host$root/$folder/libnvidia-ml.so.1" ] || continue
      echo "NVIDIA's driver is in ${root%/}/$folder" >&2
      ln -sfn "$host$root/$folder" /run/driver/lib
      # The GPU Operator makes the devices under its own root.
      for device in "$host$root"/dev/nvidia* "$host"/dev/nvidia*; do
        [ ! -e "$device" ] || [ -e "/dev/${device##*/}" ] || cp -a "$device" /dev/
      done
      return 0
    done
  done
  return 1
}

if ! link_driver; then
  echo "waiting for NVIDIA's driver: there is no libnvidia-ml.so.1 under $(driver_roots | xargs);" \
    "if it is elsewhere, set the chart's agent.driverRoot" >&2
  until link_driver; do sleep 2; done
fi
exec joulepod agent
