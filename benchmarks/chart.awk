# Turns the last table of ./dev bench into an SVG of its ratios, on a logarithmic axis.
function place(ratio) { return 470 + 100 * log(ratio) / log(10) }
function text(x, y, anchor, colour, words) {
  printf "<text x='%.0f' y='%d' text-anchor='%s' fill='%s'>%s</text>\n", x, y, anchor, colour, words
}
function bar(y, ratio, colour, peer,    x, slower) {
  if (ratio == "-") return
  x = place(ratio + 0); slower = ratio + 0 < 1
  printf "<path d='M%d %dH%.0f' stroke='%s' stroke-width='11'/>", place(1), y, x, colour
  text(slower ? x - 5 : x + 5, y + 4, slower ? "end" : "start", colour, ratio " " peer)
}
BEGIN { FS = " *[|] *" }
$6 == "Fastest peer" { count = 0 }
$8 ~ /×/ {
  gsub(/`/, "")
  name[++count] = $2; to_libtorch[count] = $5; fastest[count] = $6; to_fastest[count] = $8
}
END {
  top = 50; row = 30; bottom = top + row * count
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='%d' font-family='sans-serif' font-size='12'>\n", bottom + 26
  print "<rect width='100%' height='100%' fill='white'/>"
  text(10, 20, "start", "#222", "A peer's time divided by Lacuna's, for <tspan fill='#777'>libtorch</tspan> and for <tspan fill='#258'>the fastest peer</tspan>")
  text(place(1) - 8, top - 8, "end", "#222", "← Lacuna is slower")
  text(place(1) + 8, top - 8, "start", "#222", "Lacuna is faster →")
  for (i = 1; i <= count; i += 2) printf "<rect y='%d' width='100%%' height='%d' fill='#f4f4f4'/>\n", top + row * (i - 1), row
  for (power = -2; power <= 1; ++power) {
    printf "<path d='M%.0f %dV%d' stroke='%s'/>", place(10 ^ power), top, bottom + 4, power == 0 ? "#222" : "#ddd"
    text(place(10 ^ power), bottom + 18, "middle", "#222", 10 ^ power "×")
  }
  for (i = 1; i <= count; ++i) {
    y = top + row * (i - 0.5)
    text(10, y + 4, "start", "#222", name[i])
    bar(y - 6, to_libtorch[i], "#777", "")
    bar(y + 6, to_fastest[i], "#258", fastest[i])
  }
  print "</svg>"
}
