# shellcheck shell=bash
# Debian systems in folders, for the scripts that must not change this machine. They need root.
# The folders are removed at the end, unless JOULEPOD_ROOTS names a place to keep and reuse them.

if ((EUID != 0)); then
  echo "error: $0 makes a Debian system in a folder, which only root may do; use sudo" >&2
  exit 2
fi
install_missing debootstrap

scratch=$(mktemp --directory --tmpdir=/var/tmp joulepod-roots-XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT
# shellcheck disable=SC2034  # the scripts that source this file use it
roots=$(realpath --canonicalize-missing "${JOULEPOD_ROOTS:-$scratch}")

# Usage: make_root FOLDER RELEASE. The root reaches packages in the way that this machine does.
make_root() {
  [[ ! -e $1/.complete ]] || return 0
  local mirror file
  # shellcheck disable=SC2016  # apt expands it
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  mkdir -p "$1"
  debootstrap --variant=minbase --include=ca-certificates "$2" "$1" ${mirror:+"$mirror"} >/dev/null
  for file in /etc/hosts /etc/resolv.conf /etc/apt/apt.conf.d/*prox* /etc/ssl/certs/ca-certificates.crt \
    /usr/local/share/ca-certificates "$HOME/.npmrc"; do
    [[ ! -e $file ]] || cp --recursive --dereference --parents "$file" "$1"
  done
  touch "$1/.complete"
}

# Usage: copy_sources FOLDER. They go to its /srv/joulepod with their dates, so a rebuild is short.
copy_sources() {
  local copy=$1/srv/joulepod
  mkdir -p "$copy"
  rm -rf "$copy"/{src,tests}
  git ls-files -z --cached --others --exclude-standard |
    tar --create --null --files-from=- --ignore-failed-read | tar --extract --directory="$copy"
}

# Usage: inside FOLDER SCRIPT [ARGUMENT...]
# The script is the first process of its own namespaces, so that nothing outlives it.
inside() {
  # shellcheck disable=SC2016  # the inner shell expands them
  unshare --mount --pid --fork --kill-child sh -ec '
    mount --rbind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount --rbind /dev "$0/dev"
    mount --rbind /sys "$0/sys"
    cd "$0" && pivot_root . mnt && umount --lazy /mnt
    script=$1 && shift
    exec env PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive LC_ALL=C.UTF-8 \
      bash -euo pipefail -c "$script" inside "$@"
  ' "$@"
}
