# Checks the layout of all code, and runs clang-tidy on it. Sourced by ./dev.

# The files of the checkout that match the given patterns, new ones included.
list_files() {
  local file
  git ls-files --cached --others --exclude-standard -- "$@" | while read -r file; do
    [[ ! -f $file ]] || echo "$file"
  done
}

check_layout() {
  local format=(--dry-run --Werror) starlark=(-mode=check -lint=warn)
  [[ $1 == true ]] && format=(-i) starlark=(-mode=fix -lint=fix)
  list_files '*.h' '*.cc' '*.cu' '*.cuh' | xargs clang-format "${format[@]}" &&
    list_files '*BUILD' '*.bzl' '*WORKSPACE' MODULE.bazel | xargs buildifier "${starlark[@]}"
}

# Every source takes the same flags, so there is no need for a compilation database.
tidy() {
  local headers=$root/.env/lint/headers repositories=$root/.env/build/repositories
  mkdir -p "$headers"
  ln -sfn "$root" "$headers/lacuna"
  list_files "$@" | xargs -P "$(getconf _NPROCESSORS_ONLN)" -I '{}' \
    clang-tidy --quiet '{}' -- -std=c++20 -fsized-deallocation -fno-caret-diagnostics \
    -I. "-I$headers" -isystem "$repositories/eigen" -isystem "$repositories/googletest" \
    -DLACUNA_ISA=kBaseline -DLACUNA_WIDE_ISAS
}

lint() {
  local fix=false
  [[ ${1:-} == --fix ]] && fix=true && shift
  [[ $# -gt 0 ]] || set -- '*.cc'
  cd "$root"
  install_environment build environment.yml && write_offline_bazelrc &&
    install_environment lint tools/lint-environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
  PATH=$root/.env/lint/bin:$PATH
  check_layout "$fix" || die "the layout is off; ./dev lint --fix mends what it can"
  tidy "$@" || die "clang-tidy found problems"
  echo "lint passed"
}
