#!/usr/bin/env bash
# growth.sh OURS THREADS: how a step's time and memory grow with its input, and what a busy machine
# does to it.
set -euo pipefail
ours=$1 threads=$2

printf '\n| Step | Ten times the | Time | Memory |\n|---|---|--:|--:|\n'
for trial in {bags,factorize,logistic,spmm,gcn,attention,build}:batch tied:uses {bags,adamw,factorize,logistic}:rows; do
  name=${trial%:*} size=${trial#*:}
  echo "$name $size $("$ours" "$name" cpu "$threads" "$size=1") $("$ours" "$name" cpu "$threads" "$size=10")" |
    awk '{ printf "| %s | %s | %.1f× | %.1f× |\n", $1, $2, $6 / $3, $7 / $4 }'
done

printf '\n| Step | One thread, ms | All threads beside a busy process, ms | Ratio |\n|---|--:|--:|--:|\n'
for name in $("$ours" | grep -v _expert); do
  alone=$("$ours" "$name" cpu 1 batch=1)
  yes >/dev/null &
  trap 'kill $! 2>/dev/null' EXIT
  echo "$name $alone $("$ours" "$name" cpu "$threads" batch=1)" |
    awk '{ printf "| %s | %.3g | %.3g | %.2f |\n", $1, $2, $5, $5 / $2 }'
  kill $!
  trap - EXIT
done
