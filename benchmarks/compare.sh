#!/usr/bin/env bash
# compare.sh OURS LIBTORCH DEVICE THREADS VARIATION [NAME...]: runs each workload on each side in turn, and
# prints a table. OTHER_PEERS may name peer/time_others.sh, which times the peers beyond libtorch.
# With ROUNDS the sides take that many turns, and the table has each one's median turn.
# It fails if Lacuna or one of those does, or if a peer reaches another loss than Lacuna.
set -euo pipefail
export LC_NUMERIC=C
ours=$1 libtorch=$2 setting=("$3" "$4" "$5")
shift 5
[[ $# -gt 0 ]] || set -- $("$ours")

# On the CPU this is tight enough to tell row-wise Adagrad from plain Adagrad.
[[ ${setting[0]} == cpu ]] && tolerance=1e-5 || tolerance=1e-4

# Peers get from glibc what Lacuna's allocator gives it: freed blocks are kept, on huge pages.
# Otherwise they would pay for a page fault in every 4 KB of each large temporary.
allocator=$(printf 'glibc.malloc.%s:' hugetlb=1 mmap_max=0 arena_max=1 trim_threshold=17179869184 top_pad=67108864)

# Prints "ms MB loss side" for each side that can do the step.
time_sides() {
  local result
  result=$("$ours" "$1" "${setting[@]}") || return
  echo "$result Lacuna"
  result=$(GLIBC_TUNABLES=$allocator timeout "${PEER_SECONDS:-600}" "$libtorch" "$1" "${setting[@]}" \
    2> >(grep -v Warning | head -1 >&2)) && echo "$result libtorch"
  [[ -z ${OTHER_PEERS:-} ]] || GLIBC_TUNABLES=$allocator "$OTHER_PEERS" "$ours" "$libtorch" "$1" "${setting[@]:1}"
}

printf '\n%s, threads: %s, %s\n\n' "${setting[@]}"
echo '| Step               | Lacuna ms | libtorch ms |  Ratio | Fastest peer      |  Its ms |  Ratio | Lacuna MB | libtorch MB |'
echo '|--------------------|----------:|------------:|-------:|-------------------|--------:|-------:|----------:|------------:|'
status=0
for name in "$@"; do
  for _ in $(seq "${ROUNDS:-1}"); do time_sides "$name" || exit; done | sort -g |
    awk -v step="$name" -v tolerance="$tolerance" -f "$(dirname "$0")/row.awk" || status=1
done
exit "$status"
