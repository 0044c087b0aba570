# Runs libFuzzer on one parser, under AddressSanitizer and UBSan. Sourced by ./dev.

fuzz() {
  local name=${1:-} seconds=${2:-600} prefix=$root/.env/lint
  [[ -n $name && -d $root/tests/fuzz/seeds/$name ]] ||
    die "usage: ./dev fuzz matrix_market|libsvm|safetensors|device [SECONDS]"
  cd "$root"
  install_environment lint tools/lint-environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
  build_quietly --config=fuzz "--repo_env=CC=$prefix/bin/clang-21" //tests/fuzz:parsers
  mkdir -p ".env/fuzz/$name"
  LACUNA_FUZZ=$name bazel-bin/tests/fuzz/parsers "-max_total_time=$seconds" -timeout=5 \
    -malloc_limit_mb=1000 -print_final_stats=1 "-artifact_prefix=.env/fuzz/$name-" \
    ".env/fuzz/$name" "tests/fuzz/seeds/$name"
}
