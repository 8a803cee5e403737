#!/usr/bin/env bash
# The first process of a test cluster's namespaces: when it is killed, so is every daemon and job.
# Usage: start-slurm.sh FOLDER NODES
set -euo pipefail
cd "$1"
nodes=$2
export SLURM_CONF=$PWD/slurm.conf PATH=$PATH:/usr/sbin:/sbin

until_true() { until "$@" &>/dev/null; do sleep 0.05; done; }
all_idle() { [[ $(sinfo --noheader --states=idle --format=%D) == "$nodes" ]]; }
listens() { [[ -n $(ss --no-header --listening --tcp "sport = :$1") ]]; }

start_accounting() {
  local options=(--no-defaults --user=root --datadir="$PWD/mariadb" --innodb-log-file-size=8M
    --innodb-flush-log-at-trx-commit=0)
  mariadb-install-db "${options[@]}" --skip-test-db &>mariadb.log
  # Left to make its database, slurmdbd reuses a failed connection, which MariaDB 11.8 then refuses.
  mkdir mariadb/slurm_acct_db
  mariadbd "${options[@]}" --skip-grant-tables --socket="$PWD/mariadb.socket" &>>mariadb.log &
  until_true listens 3306
  install --mode=600 /dev/stdin slurmdbd.conf <<END
AuthInfo=socket=$PWD/munge.socket
DbdHost=localhost
SlurmUser=root
PidFile=$PWD/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
END
  slurmdbd -D &>slurmdbd.log &
  until_true listens 6819
}

# Slurm's resolver wants an address besides 127.0.0.1.
ip link set lo up
ip address add 127.0.0.2/8 dev lo

head --bytes=128 /dev/urandom | install --mode=600 /dev/stdin munge.key
munged --foreground --force --socket="$PWD/munge.socket" --key-file="$PWD/munge.key" \
  --pid-file="$PWD/munge.pid" --seed-file="$PWD/munge.seed" &>munged.log &
until_true munge --no-input --socket="$PWD/munge.socket"

if grep -q slurmdbd slurm.conf; then start_accounting; fi
slurmctld -D &>/dev/null &
until_true listens 6817
for ((n = 1; n <= nodes; n++)); do slurmd -D -N "node$n" &>/dev/null & done
until_true all_idle
echo ready
wait
