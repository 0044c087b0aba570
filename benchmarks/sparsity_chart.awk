# Turns the table of ./dev bench sparsity into an SVG of some of its rows, on a logarithmic axis.
function across(column) { return 60 + 64 * (column - 3) }
function down(ratio) { return 250 - 45 * log(ratio) / log(2) }
function text(x, y, anchor, colour, words) {
  printf "<text x='%.0f' y='%.0f' text-anchor='%s' fill='%s'>%s</text>\n", x, y, anchor, colour, words
}
BEGIN {
  FS = " *[|] *"
  colour["Training, 512 tokens, blocks"] = "#7ad"; colour["Training, 512 tokens"] = "#258"
  colour["Inference, 16 tokens"] = "#c61"; colour["Inference, 1 token"] = "#777"
  print "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='350' font-family='sans-serif' font-size='12'>"
  print "<rect width='100%' height='100%' fill='white'/>"
  text(10, 20, "start", "#222", "How many times as fast as the dense layer, by the share of zeros in the weight")
}
$2 == "Zeros" {
  last = NF - 1
  for (i = 3; i <= last; ++i) text(across(i), 335, "middle", "#222", $i)
  for (ratio = 0.5; ratio <= 16; ratio *= 2) {
    printf "<path d='M%d %.0fH%d' stroke='%s'/>", across(3), down(ratio), across(last), ratio == 1 ? "#222" : "#ddd"
    text(across(3) - 10, down(ratio) + 4, "end", "#222", ratio "×")
  }
}
$2 in colour {
  printf "<polyline fill='none' stroke='%s' stroke-width='2.5' points='", colour[$2]
  for (i = 3; i <= last; ++i) printf "%d,%.0f ", across(i), down($i)
  printf "'/>"
  text(across(last) + 20, 70 + 20 * shown++, "start", colour[$2], $2)
}
END { print "</svg>" }
