# Turns the lines "ms MB loss side" of one step, Lacuna's first, into a row of compare.sh's table.
# It fails if a loss differs from Lacuna's by more than the relative tolerance.
function figure(value) { return value == "" ? "-" : sprintf(value < 100 ? "%.3g" : "%.0f", value) }
function ratio(side) {
  if (ms["Lacuna"] == "" || ms[side] == "") return "-"
  return sprintf(ms[side] < ms["Lacuna"] ? "%.2g×" : "%.1f×", ms[side] / ms["Lacuna"])
}
function megabytes(side) { return memory[side] == "" ? "-" : sprintf("%.0f", memory[side]) }
{
  side = $4
  for (i = 5; i <= NF; ++i) side = side " " $i
  ms[side] = $1 + 0; memory[side] = $2
  if (side == "Lacuna") { loss = $3; next }
  if (fastest == "" || ms[side] < ms[fastest]) fastest = side
  if (loss != "" && (loss $3 ~ /nan|inf/ || (loss - $3) ^ 2 > (tolerance * $3) ^ 2))
    faults = faults "the losses differ: " loss " for Lacuna and " $3 " for " side "\n"
}
END {
  if (NR == 0) exit 1
  printf "| %-18s | %9s | %11s | %7s | %-17s | %7s | %7s | %9s | %11s |\n", step, figure(ms["Lacuna"]),
    figure(ms["libtorch"]), ratio("libtorch"), fastest, figure(ms[fastest]), ratio(fastest),
    megabytes("Lacuna"), megabytes("libtorch")
  printf "%s", faults
  exit faults != ""
}
