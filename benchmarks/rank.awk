# Reads the CSV of time_operations for libtorch, then for Lacuna, and prints each operation's ratios, worst first.
# A case that was timed several times counts by its median. With list_slower, it prints the cases under 1× as a regex.
function median(side, name,    i, j, n, below) {
  n = runs[side, name]
  for (i = 1; i <= n; ++i) {
    below = 0
    for (j = 1; j <= n; ++j) below += times[side, name, j] < times[side, name, i] || (times[side, name, j] == times[side, name, i] && j < i)
    if (below == int(n / 2)) return times[side, name, i]
  }
}
BEGIN { FS = "," }
$1 ~ /^"/ && $3 > 0 {
  gsub(/"/, "", $1)
  side = FNR == NR ? "theirs" : "ours"
  times[side, $1, ++runs[side, $1]] = $3 + 0
  if (side == "ours" && ("theirs", $1) in runs) cases[$1]
}
END {
  for (name in cases) {
    ratio = median("theirs", name) / median("ours", name)
    op = substr(name, 1, index(name, "/") - 1)
    if (!(op in count) || ratio < worst[op]) { worst[op] = ratio; where[op] = substr(name, length(op) + 2) }
    ++count[op]; logs[op] += log(ratio); losses[op] += ratio < 0.9
    ++all; all_logs += log(ratio); all_losses += ratio < 0.9
    if (ratio < 1) slower = slower (slower == "" ? "" : "|") name
  }
  if (list_slower) { print slower; exit }
  print "| Operation | Worst | At | Geometric mean | Cases under 0.9× |\n|---|--:|---|--:|--:|"
  fflush()
  sort = "sort -t'|' -k3,3n"
  for (op in count) {
    printf "| %s | %.2f× | %s | %.1f× | %d of %d |\n", op, worst[op], where[op], exp(logs[op] / count[op]), losses[op], count[op] | sort
  }
  close(sort)
  printf "\n%d cases; geometric mean %.2f×; %d under 0.9×\n", all, exp(all_logs / all), all_losses
}
