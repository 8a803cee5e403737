# shellcheck shell=bash
# The cluster that the docs' commands run on, all in the current folder: a server on loopback, two nodes
# with fake GPUs and their agents, jobs 4711 to 4713, and the files that the docs name. Scripts stand in
# for Slurm's commands, so that no real cluster is asked; tests/cluster has the real ones.
: "${source:?}" "${program:?}" "${work:?}"
build=$(dirname "$program")/..
seeds=$source/tests/fuzz/inputs

# The docs' system folders move into this one, their dates become ones that work in any year, and their
# own flags for a fake node go.
for_scratch_cluster() {
  sed -E "s# /(var|srv|etc)/# $work/\\1/#g; s/(--period )20[0-9]{2}/\\12024/; s/ [$]fake//
    /joulepod budget/s/20[0-9]{2}-/$(($(date +%Y) + 1))-/g" <<<"$1"
}

# As on dgx001. Only what needs the server has a config that names it.
joulepod() {
  local own=() config=dgx001/config.toml flags=()
  while (($# > 0)) && [[ $1 != -- ]]; do own+=("$1") && shift; done
  case "${own[*]} " in
    help\ * | -* | sweep\ * | catalog\ * | manual\ * | completion\ * | pod\ design\ * | pod\ topology\ *) config= ;;
    server\ init\ *) config=head.toml ;;
    server\ *) config=server.toml ;;
    budget\ * | sleep\ * | node\ * | group\ * | login\ * | profile*--group* | profile*--nodes* | *--by\ group*) config=dgx001/linked.toml ;;
    tune\ *) flags=(--probe-time 100ms --probes 3 --stop) ;;
  esac
  STEPS=$((${#flags[@]} > 0 ? 100000 : 5)) "$program" "${own[@]}" ${config:+--config "$work/$config"} "${flags[@]}" "$@"
}

stand_in() {
  printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
  chmod +x "bin/$1"
}

make_stand_ins() {
  mkdir bin
  stand_in sacct "cat '$source/tests/manual/sacct.txt'"
  stand_in sbatch 'echo 4711'
  stand_in sinfo "echo 'dgx[001-002]'"
  stand_in squeue :
  stand_in scontrol :
  stand_in ibnetdiscover "cat '$work/dump.txt'"
  stand_in python "exec '$build/bin/fake-trainer' '$work/dgx001/gpus.state' \$STEPS 5 megatron"
  stand_in sleep "exec '$(command -v sleep)' 0.1"
  PATH=$work/bin:$PATH
}

make_files() {
  local seed
  ln -s "$source/examples" examples
  cp examples/llama3-70b.toml job.toml
  cp examples/measured-runs.csv RUNS.csv
  cp "$source/tests/manual/sacct.txt" sacct.txt
  cp "$seeds/tables/trace" jobs.csv
  { echo 'timestamp, index, name, power.draw [W]' &&
    seq -f '2024/07/09 10:00:%g, 0, NVIDIA H100 80GB HBM3, 650 W' 10 10 50; } >gpus.csv
  cp "$seeds/fabric/nccl" one-node.txt
  touch train.py train.sh
  printf '[server]\nuser = "%s"\nurl = "https://127.0.0.1:9584"\n' $UID >head.toml
  seq -f ' iteration %g/ 320 | elapsed time per iteration (ms): 10200.0 |' 20 >train.log
  { echo 'time,carbon intensity (g/kWh)' &&
    seq 0 1499 | sed 's/.*/2024-06-01T00:00Z + & hours/' | date --utc --file=- +%FT%RZ,3%H; } >grid.csv
  "$program" pod design --cluster dgx-h100:32 --output design &>design.log
  cp design/fabric.net dump.txt
  cp design/fabric.net fabric.txt
  for seed in nccl osu dcgm; do cp "$seeds/fabric/$seed" "$seed.txt"; done
  mkdir -p srv/backups etc/slurm
  cp examples/power-save/*.sh etc/slurm
  printf 'ClusterName=pod\nNodeName=dgx[001-002] Gres=gpu:8\n' >"$SLURM_CONF"
}

wait_until() {
  local end=$((SECONDS + 30))
  until "$@"; do
    ((SECONDS < end)) || { echo "Never true: $*" && tail server.log dgx*.log && exit 1; } >&2
    sleep 0.1
  done
}

start_server() {
  cat >server.toml <<END
[server]
state_dir = "var/lib/joulepod-server"
listen = "127.0.0.1:0"
munge = false
report_interval = "1s"
[site]
site = "germany"
END
  mkdir -p var/lib
  JOULEPOD_TOKEN=$(joulepod server token create reader --role administrator)
  export JOULEPOD_TOKEN
  "$program" server --config server.toml 2>server.log &
  wait_until grep -qs 'running at' server.log
  url=$(grep -oE 'http://[0-9.:]+' server.log)
}

start_node() {
  mkdir "$1"
  ln -s "$build/fake-nvml/libnvidia-ml.so.1" "$1/"
  joulepod server token create "$1" --role agent >"$1/token"
  cat >"$1/config.toml" <<END
node = { name = "$1", state_dir = ".", nvml_library = "$work/$1/libnvidia-ml.so.1" }
slurm.jobs_directory = "jobs"
meter = { host = "catalogue", sysfs = "sys" }
site.site = "germany"
accounting.cluster = "dgx-h100:2"
starts.enabled = true
END
  printf '[server]\nurl = "%s"\ntoken_file = "token"\n' "$url" | cat "$1/config.toml" - >"$1/linked.toml"
  env -u JOULEPOD_TOKEN "$program" agent --config "$work/$1/linked.toml" 2>"$1.log" &
}

run_job() {
  local hook
  for hook in prolog epilog; do
    SLURM_JOB_ID=$1 SLURM_JOB_GPUS=0,1,2,3 SLURM_CLUSTER_NAME=pod SLURM_JOB_USER=$(id -un) SLURM_JOB_UID=$UID \
      SLURM_JOB_ACCOUNT=nlp SLURM_JOB_PARTITION=training "$program" slurm $hook --config "$work/$2/config.toml"
  done
}

nodes_report() { joulepod profile status --nodes 'dgx[001-002]' &>/dev/null; }

names_in() { joulepod "$@" --json | sed -nE 's/^ {6}"name": "(.*)",$/\1/p'; }

# So that no page depends on another: two groups, and no profile, limit or backup.
reset_cluster() {
  local name
  for name in $(names_in budget status); do joulepod budget remove "$name"; done
  for name in $(names_in group list); do joulepod group remove "$name"; done
  joulepod group set rack-07 --kind rack --nodes 'dgx[001-002]'
  joulepod group set training --kind partition
  joulepod profile clear
  joulepod profile clear --nodes 'dgx[001-002]' --wait 0.01s 2>&1
  rm -rf srv/backups/*
} >/dev/null

start_cluster() {
  export HOME=$work SLURM_CONF=$work/etc/slurm/slurm.conf
  unset CUDA_VISIBLE_DEVICES SLURM_JOB_ID XDG_CACHE_HOME XDG_STATE_HOME
  make_stand_ins
  make_files
  start_server
  start_node dgx001
  start_node dgx002
  wait_until nodes_report
  run_job 4711 dgx001
  run_job 4712 dgx001
  run_job 4713 dgx002
  reset_cluster
}
