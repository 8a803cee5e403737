#!/usr/bin/env bash
# Runs the joulepod commands in the code blocks of the README and the docs, page by page, on the
# scratch cluster of cluster.sh. A command that needs more than that, or stands in running text, is only
# parsed; those of code blocks are listed. It also compares the output that the README shows with the
# real one, follows every link between the pages, and checks that the index, docs/README.md, lists each page.
# Usage: check.sh PROGRAM [PAGE...]
set -uo pipefail
source=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
program=$(realpath "$1")
shift
pages=("$source"/README.md "$source"/docs/*.md)
(($# == 0)) || mapfile -t pages < <(realpath "$@")
work=$(mktemp --directory)
trap 'jobs -p | xargs --no-run-if-empty kill; wait; rm -rf "$work"' EXIT
cd "$work" || exit
ran=0 parsed=0 compared=0 faults=0

# shellcheck source=tests/manual/cluster.sh
source "$source/tests/manual/cluster.sh"

fault() {
  echo "${page#"$source"/}: $*" >&2
  ((++faults))
}

# The lines of code blocks that call joulepod, joined where they continue, with no prompt or comment.
commands_in_blocks() {
  sed -e ':more' -e '/\\$/{N;s/\\\n */ /;bmore}' "$page" |
    awk '/^ *```/ { fenced = !fenced } fenced || /^    /' |
    sed -E 's/ +#.*//; s/^ *(\$ )?(sudo (-u [a-z]+ )?)?//; s/^(scripts\/run|build\/bin\/joulepod) /joulepod /' |
    grep -E '(^|\| )joulepod '
}

commands_in_text() {
  # shellcheck disable=SC2016
  grep -oE '`(sudo )?joulepod [^`]+`' "$page" | tr -d '\\`'
}

# Prints what a command needs that the scratch cluster lacks, and fails if there is nothing.
lack_of() {
  local word words last='' written='--html|--output|backup|>'
  read -ra words <<<"$1"
  [[ ! $1 =~ joulepod\ (demo|agent|server)($|\ -) ]] || { echo "it does not end" && return; }
  [[ $1 != *calibrate*--jobs* ]] || { echo "it needs long jobs" && return; }
  [[ $1 != *'joulepod import'* ]] || written+='|--ledger'
  for word in "${words[@]}"; do
    if [[ $word =~ \$|://|^--run$ ]] ||
      [[ $word =~ \.[a-z]+$|^/|^[A-Z_]+$ && ! -e $word && ! $last =~ ^($written)$ ]]; then
      echo "it needs $word"
      return
    fi
    last=$word
  done
  return 1
}

# The program names the first word that it does not know, and runs nothing. So add one such word.
parse() {
  local words answer
  words=$(sed -E 's/^(.*\| |sudo )?joulepod //; s/ (--|\||>|<) .*//; s/ --$//' <<<"$1")
  ((++parsed))
  answer=$(xargs "$program" <<<"$words --last-word" 2>&1) && [[ $words =~ help|--version ]] && return
  [[ $answer == 'error: unknown flag "--last-word"'* ]] || fault "$1: $answer"
}

# What the page shows under "$ COMMAND" must be how the real output begins.
compare() {
  local shown
  shown=$(awk -v command="    \$ $1" '$0 == command { on = 1; next } !/^    / { on = 0 } on { print substr($0, 5) }' "$page")
  [[ -n $shown ]] || return
  ((++compared))
  [[ $(<output) == "$shown"* ]] || fault "$1 prints: $(head -n 6 output)"
}

try() {
  local command lack status
  command=$(for_scratch_cluster "$1")
  if lack=$(lack_of "$command"); then
    echo "Only parsed, as ${lack/"$work"/}: $1"
    parse "$command"
    return
  fi
  ((++ran))
  (eval "$command") </dev/null >output 2>errors
  status=$?
  # The docs show how a fabric with faults is checked.
  [[ $status == 1 && $1 == *'pod check'* && -s output ]] || ((status == 0)) ||
    fault "$1: exit $status: $(cat errors; head -n 5 output)"
  [[ $page != "$source/README.md" ]] || compare "$1"
}

check_links() {
  local link file
  while read -r link; do
    file=${link%%#*}
    file=${file:+$(dirname "$page")/$file}
    [[ -e ${file:=$page} ]] || fault "there is no $link"
    [[ $link != *'#'* || ! -e $file ]] ||
      sed -nE 's/^#+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -x -- "${link#*#}" >/dev/null ||
      fault "there is no heading for $link"
  done < <(grep -oE '\]\([^):]+\)' "$page" | sed -E 's/^\]\(|\)$//g')
}

check_index() {
  [[ $page == */README.md ]] || grep -qE "\]\(${page##*/}[)#]" "$source/docs/README.md" ||
    fault "docs/README.md does not list it"
}

start_cluster
for page in "${pages[@]}"; do
  while read -r line; do try "$line"; done < <(commands_in_blocks)
  while read -r line; do parse "$line"; done < <(commands_in_text)
  check_links
  check_index
  [[ ! $(commands_in_blocks) =~ (budget|group|profile)\ (set|remove|restore)|backup ]] || reset_cluster
done
echo "Ran $ran commands, only parsed $parsed, compared $compared outputs, and found $faults faults."
((faults == 0 && ($# > 0 || (ran > 80 && compared > 0))))
