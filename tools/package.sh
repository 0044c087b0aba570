# Writes Lacuna as headers and libraries, for builds other than Bazel's. Sourced by ./dev.

# Copies a header and those that it includes.
copy_headers() {
  local include=$1 header
  [[ -f $include/lacuna/$2 ]] && return
  mkdir -p "$(dirname "$include/lacuna/$2")"
  cp "$2" "$include/lacuna/$2"
  for header in $(sed -n 's|^#include "lacuna/\(.*\)"$|\1|p' "$2"); do
    copy_headers "$include" "$header"
  done
}

package() {
  [[ $# -eq 1 ]] || die "usage: ./dev package DIR"
  local prefix files objects=() archives=() file version header
  mkdir -p "$1"/lib/{pkgconfig,cmake/lacuna}
  prefix=$(cd "$1" && pwd -P)
  cd "$root"
  build_quietly //tools/package:objects
  mapfile -t files < <(bazel cquery --output=files //tools/package:objects 2>/dev/null)
  for file in "${files[@]/#external/bazel-out/../external}"; do
    [[ $file == *.a ]] && archives+=("$file") || objects+=("$file")
  done

  rm -rf "$prefix/include/lacuna" "$prefix/lib/liblacuna.a"
  for header in *.h; do copy_headers "$prefix/include" "$header"; done
  ar qcs "$prefix/lib/liblacuna.a" "${objects[@]}"
  for file in "${archives[@]}"; do
    (file=$(realpath "$file") && cd "$(mktemp -d)" && ar x "$file" && ar qs "$prefix/lib/liblacuna.a" ./*.o && rm -r "$PWD")
  done
  # Our copies of zlib and bzip2 are hidden, so that they never stand in for the program's own.
  # The pool's threads never end, so the library may not be unloaded under them.
  "${CXX:-c++}" -shared -pthread -Wl,-soname,liblacuna.so,-z,nodelete,-Bsymbolic-functions,--exclude-libs,ALL \
    -o "$prefix/lib/liblacuna.so" "${objects[@]}" "${archives[@]}"

  version=$(sed -n 's/^    version = "\(.*\)",$/\1/p' MODULE.bazel)
  sed "s/@VERSION@/$version/" tools/package/lacuna.pc >"$prefix/lib/pkgconfig/lacuna.pc"
  cp tools/package/lacuna-config.cmake "$prefix/lib/cmake/lacuna"
}
