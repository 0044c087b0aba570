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

# This reports clang's own warnings too.
# Sources take nearly the same flags, so there is no need for a compilation database.
tidy_file() {
  local repositories=.env/build/repositories toolkit=${CUDA_PATH:-/usr/local/cuda} needs=. flags=()
  case $1 in
    *.cu) needs=$toolkit flags=(-x cuda -std=c++20 --cuda-host-only "--cuda-path=$toolkit" -nocudalib -Wno-unknown-cuda-version -isystem "$toolkit/include/cccl") ;;
    *distributed*) needs=.env/mpi flags=(-isystem.env/mpi/include -DOMPI_SKIP_MPICXX) ;;
    */consumer/*) flags=("-iquote$(dirname "$1")") ;;
    */toolkit/*) needs=$toolkit flags=(-isystem "$toolkit/include") ;;
    */peer/*) needs=.env/peer flags=(-DLACUNA_PEER -isystem.env/peer/include{,/torch/csrc/api/include}) ;;
  esac
  case $1 in
    *.cu) ;;
    *_test.cc) flags+=(-include-pch .env/lint/tests.pch) ;;
    *) flags+=(-include-pch .env/lint/standard.pch) ;;
  esac
  [[ -d $needs ]] || { echo "dev: not checking $1, which needs $needs" >&2 && return; }
  clang-tidy --quiet "$1" -- -std=c++23 "$clang_flags" -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion \
    -fno-caret-diagnostics -I. -I.env/lint/headers -isystem"$repositories" \
    $(printf -- '-isystem%s ' "$repositories"/* "$repositories"/*/include) -DLACUNA_ISA=kBaseline -DLACUNA_WIDE_ISAS ${flags[@]+"${flags[@]}"}
}

# precompile NAME HEADER...: reading these again for each file would take half of the time.
precompile() {
  printf '#include <%s>\n' "${@:2}" >".env/lint/$1.h"
  clang-22 -std=c++23 -isystem.env/build/repositories/googletest -fpch-instantiate-templates \
    -x c++-header ".env/lint/$1.h" -o ".env/lint/$1.pch"
}

tidy() {
  local standard=(algorithm atomic cmath functional map memory mutex optional span sstream variant vector)
  precompile standard "${standard[@]}"
  precompile tests "${standard[@]}" gtest/gtest.h
  mkdir -p .env/lint/headers
  ln -sfn "$root" .env/lint/headers/lacuna
  touch .env/lint/headers/texture_fetch_functions.h # clang includes it, and CUDA 13 has none
  export clang_flags
  export -f tidy_file
  list_files "$@" | xargs -P "$(getconf _NPROCESSORS_ONLN)" -n 1 bash -c 'tidy_file "$0"'
}

lint() {
  local fix=false
  [[ ${1:-} == --fix ]] && fix=true && shift
  [[ $# -gt 0 ]] || set -- '*.cc' '*.cu'
  cd "$root"
  need_clang
  install_environment build environment.yml && write_offline_bazelrc
  need_mpi
  PATH=$root/.env/lint/bin:$PATH
  check_layout "$fix" || die "the layout is off; ./dev lint --fix mends what it can"
  tidy "$@" || die "clang-tidy found problems"
  echo "lint passed"
}
