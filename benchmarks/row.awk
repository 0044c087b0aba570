# Turns the lines "ms MB loss side" of one step, sorted by time, into a row of compare.sh's table.
# It fails if a loss differs from Lacuna's by more than the relative tolerance.
function figure(value) { return value == "" ? "-" : sprintf(value < 100 ? "%.3g" : "%.0f", value) }
function ratio(side,    value) {
  if (ms["Lacuna"] == "" || ms[side] == "") return "-"
  value = ms[side] / ms["Lacuna"]
  return sprintf(value < 0.1 ? "%.3f×" : value < 1 ? "%.2f×" : "%.1f×", value)
}
function megabytes(side) { return memory[side] == "" ? "-" : sprintf("%.0f", memory[side]) }
function differ(a, b) { return (a b) ~ /nan|inf/ || (a - b) ^ 2 > (tolerance * b) ^ 2 }
{
  side = $4
  for (i = 5; i <= NF; ++i) side = side " " $i
  times[side, ++turns[side]] = $1 + 0
  ms[side] = times[side, int((turns[side] + 1) / 2)]
  memory[side] = $2
  loss[side] = $3
}
END {
  if (NR == 0) exit 1
  if (step == "mlp_bf16") tolerance = 5e-3 # each side rounds in other places
  for (side in turns) {
    if (side == "Lacuna") continue
    if (fastest == "" || ms[side] < ms[fastest]) fastest = side
    # Each sampler draws other neighbours.
    if (step != "sample" && "Lacuna" in loss && differ(loss["Lacuna"], loss[side]))
      faults = faults "the losses differ: " loss["Lacuna"] " for Lacuna and " loss[side] " for " side "\n"
  }
  printf "| %-18s | %9s | %11s | %7s | %-17s | %7s | %7s | %9s | %11s |\n", step, figure(ms["Lacuna"]),
    figure(ms["libtorch"]), ratio("libtorch"), fastest, figure(ms[fastest]), ratio(fastest),
    megabytes("Lacuna"), megabytes("libtorch")
  printf "%s", faults
  exit faults != ""
}
