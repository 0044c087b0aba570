# Runs libFuzzer on one parser, under AddressSanitizer and UBSan. Sourced by ./dev.

fuzz() {
  local name=${1:-} seconds=${2:-600}
  [[ -n $name && -d $root/tests/fuzz/seeds/$name ]] ||
    die "usage: ./dev fuzz matrix_market|libsvm|safetensors|device [SECONDS]"
  cd "$root"
  need_clang
  build_quietly --config=fuzz "${toolchain[@]}" //tests/fuzz:parsers
  mkdir -p ".env/fuzz/$name"
  LACUNA_FUZZ=$name bazel-bin/tests/fuzz/parsers "-max_total_time=$seconds" -timeout=5 \
    -malloc_limit_mb=1000 -print_final_stats=1 "-artifact_prefix=.env/fuzz/$name-" \
    ".env/fuzz/$name" "tests/fuzz/seeds/$name"
}
