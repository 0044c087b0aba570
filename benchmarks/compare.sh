#!/usr/bin/env bash
# compare.sh OURS PEER DEVICE THREADS VARIATION [NAME...]: runs each workload on both sides in turn, and
# prints a table. It fails if Lacuna does, or if the two reach different losses.
set -euo pipefail
ours=$1 peer=$2 setting=("$3" "$4" "$5")
shift 5
[[ $# -gt 0 ]] || set -- $("$ours")

printf '\n%s, threads: %s, %s\n\n' "${setting[@]}"
echo '| Step        | Lacuna ms | libtorch ms |  Ratio | Lacuna MB | libtorch MB |'
echo '|-------------|----------:|------------:|-------:|----------:|------------:|'
status=0
for name in "$@"; do
  mine=$("$ours" "$name" "${setting[@]}")
  theirs=$(timeout "${PEER_SECONDS:-600}" "$peer" "$name" "${setting[@]}" 2> >(grep -v Warning | head -1 >&2)) ||
    theirs=
  awk '
    NF == 4 { printf "| %-11s | %9.3g | %11s | %6s | %9.0f | %11s |\n", $1, $2, "no result", "", $3, "" }
    NF == 7 {
      printf "| %-11s | %9.3g | %11.3g | %5.1f× | %9.0f | %11.0f |\n", $1, $2, $5, $5 / $2, $3, $6
      if (!(($4 - $7) ^ 2 <= (1e-4 * $7) ^ 2)) { print "the losses differ: " $4 " and " $7; exit 1 }
    }' <<<"$name $mine $theirs" || status=1
done
exit "$status"
