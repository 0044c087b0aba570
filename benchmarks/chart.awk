# Turns the last table of ./dev bench into an SVG of its ratios.
BEGIN { FS = "|" }
$2 ~ /Step/ { count = 0 }
$5 ~ /×/ { name[++count] = $2; ratio[count] = $5 + 0 }
END {
  left = 110; unit = 34; row = 22
  printf "<svg xmlns='http://www.w3.org/2000/svg' width='680' height='%d' font-family='sans-serif' font-size='13'>\n", row * (count + 2)
  print "<rect width='100%' height='100%' fill='white'/>"
  for (i = 1; i <= count; ++i) {
    y = row * i
    printf "<text x='%d' y='%d' text-anchor='end'>%s</text>", left - 6, y + 4, name[i]
    printf "<rect x='%d' y='%d' width='%.0f' height='16' fill='#47a'/>", left, y - 8, unit * ratio[i]
    printf "<text x='%.0f' y='%d'>%.1f×</text>\n", left + unit * ratio[i] + 6, y + 4, ratio[i]
  }
  printf "<path d='M%d 8v%d' stroke='#c33'/>", left + unit, row * count + 4
  printf "<text x='%d' y='%d' fill='#c33'>libtorch</text>\n</svg>\n", left + unit - 20, row * (count + 1) + 8
}
