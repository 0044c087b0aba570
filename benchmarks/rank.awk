# Reads the CSV of time_operations for libtorch, then for Lacuna, and prints each operation's ratios, worst first.
BEGIN { FS = "," }
$1 ~ /^"/ && $3 > 0 {
  gsub(/"/, "", $1)
  if (FNR == NR) { theirs[$1] = $3; next }
  if (!($1 in theirs)) next
  ratio = theirs[$1] / $3
  op = substr($1, 1, index($1, "/") - 1)
  if (!(op in count) || ratio < worst[op]) { worst[op] = ratio; where[op] = substr($1, length(op) + 2) }
  ++count[op]; logs[op] += log(ratio); losses[op] += ratio < 1
  ++all; all_logs += log(ratio); all_losses += ratio < 1
}
END {
  print "| Operation | Worst | At | Geometric mean | Cases under 1× |\n|---|--:|---|--:|--:|"
  fflush()
  sort = "sort -t'|' -k3,3n"
  for (op in count) {
    printf "| %s | %.2f× | %s | %.1f× | %d of %d |\n", op, worst[op], where[op], exp(logs[op] / count[op]), losses[op], count[op] | sort
  }
  close(sort)
  printf "\n%d cases; geometric mean %.2f×; %d under 1×\n", all, exp(all_logs / all), all_losses
}
