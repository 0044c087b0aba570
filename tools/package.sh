# Writes Lacuna as headers and libraries, for builds other than Bazel's. Sourced by ./dev.

# copy_headers FOLDER HEADER...: copies the headers and those that they include.
copy_headers() {
  local include=$1 header
  shift
  for header in "$@"; do
    [[ ! -f $include/lacuna/$header ]] || continue
    mkdir -p "$(dirname "$include/lacuna/$header")"
    cp "$header" "$include/lacuna/$header"
    copy_headers "$include" $(sed -n 's|^#include "lacuna/\([^"]*\)".*|\1|p' "$header")
  done
}

# write_library PREFIX NAME TARGET [LINKER FLAGS]: writes libNAME.a and libNAME.so from a target of
# //tools/package, and sets $flags to the linker flags that libNAME.a needs.
write_library() {
  local library=$1/lib/lib$2 listing=$root/bazel-bin/tools/package/$3.sh objects archives file
  shift 3
  source "$listing"
  (
    cd -P "$root/bazel-out/.."
    # With the `s` flag, `ar` would replace members that have the same name.
    ar qc "$library.a" "${objects[@]}"
    for file in ${archives[@]+"${archives[@]}"}; do
      (file=$PWD/$file && cd "$(mktemp -d)" && ar x "$file" && ar q "$library.a" ./*.o && rm -r "$PWD")
    done
    ranlib "$library.a"
    # Our copies of zlib and bzip2 are hidden, so that they never stand in for the program's own.
    # The pool's threads never end, so the library may not be unloaded under them.
    "${CXX:-c++}" -shared "-Wl,-soname,${library##*/}.so,-z,nodelete,-Bsymbolic-functions,--exclude-libs,ALL" \
      -o "$library.so" "${objects[@]}" ${archives[@]+"${archives[@]}"} "$@" "${flags[@]}"
  )
}

# fill_in TEMPLATE FOLDER [NAME VALUE]...: copies a file of tools/package, with each @NAME@ replaced.
fill_in() {
  local text output=$2/$1
  text=$(<"tools/package/$1")
  shift 2
  while (($# > 0)); do
    text=${text//@$1@/"$2"}
    shift 2
  done
  echo "$text" >"$output"
}

package() {
  local cuda=false options=(--output_groups=+listing) prefix mpicc mpi_include version flags
  if [[ ${1:-} == --cuda ]]; then
    cuda=true options+=(--config=cuda)
    shift
  fi
  [[ $# -eq 1 && $1 != -* ]] || die "usage: ./dev package [--cuda] DIR"
  mkdir -p "$1"/lib/{pkgconfig,cmake/lacuna}
  prefix=$(cd "$1" && pwd -P)
  cd "$root"

  # The library must match the MPI that will start it, so the user's comes before the pinned one.
  if mpicc=$(PATH=${MPI_HOME:+$MPI_HOME/bin:}$PATH:$root/.env/mpi/bin && command -v mpicc); then
    options+=("--repo_env=MPI_HOME=$(dirname "$(dirname "$mpicc")")")
  fi
  build_quietly "${options[@]}" --skip_incompatible_explicit_targets //tools/package:{,distributed_}objects

  rm -rf "$prefix/include/lacuna" "$prefix"/lib/liblacuna{,_distributed}.{a,so} \
    "$prefix"/lib/{pkgconfig/lacuna-distributed.pc,cmake/lacuna/lacuna-distributed.cmake}
  version=$(sed -n 's/^    version = "\(.*\)",$/\1/p' MODULE.bazel)
  copy_headers "$prefix/include" lacuna.h eigen.h dlpack.h testing.h
  write_library "$prefix" lacuna objects
  fill_in lacuna.pc "$prefix/lib/pkgconfig" VERSION "$version" CUDA "$cuda" LIBS "${flags[*]}"
  fill_in lacuna-config.cmake "$prefix/lib/cmake/lacuna" CUDA "$cuda" LIBS "${flags[*]}"

  if ! mpi_include=$(realpath -qe bazel-out/../external/*lacuna_mpi/include); then
    echo "dev: no MPI was found, so the package has no liblacuna_distributed" >&2
    return
  fi
  copy_headers "$prefix/include" train/distributed/distributed.h
  write_library "$prefix" lacuna_distributed distributed_objects "-L$prefix/lib" -llacuna '-Wl,-rpath,$ORIGIN'
  local mpi=(MPI_INCLUDE "$mpi_include" LIBS "${flags[*]}")
  fill_in lacuna-distributed.pc "$prefix/lib/pkgconfig" VERSION "$version" "${mpi[@]}"
  fill_in lacuna-distributed.cmake "$prefix/lib/cmake/lacuna" "${mpi[@]}"
}
