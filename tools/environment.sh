# Installs the pinned tools into .env/ and runs Bazel with them. Sourced by ./dev, which sets $root.

die() {
  echo "dev: $*" >&2
  exit 1
}

find_conda() {
  command -v micromamba || command -v mamba || command -v conda
}

# install_environment NAME FILE: makes .env/NAME hold what FILE lists, unless it does already.
install_environment() {
  local prefix=$root/.env/$1 file=$root/$2 conda
  cmp -s "$file" "$prefix/installed.yml" && return
  conda=$(find_conda) || return 1
  echo "dev: installing the packages of $2 into .env/$1" >&2
  rm -rf "$prefix"
  "$conda" env create --quiet --yes --prefix "$prefix" --file "$file" >&2 ||
    die "could not install the packages of $2"
  cp "$file" "$prefix/installed.yml"
}

# expose NAME BUILD_FILE FOLDER PATH...: a Bazel repository whose folder holds only the given paths.
expose() {
  local repository=$root/.env/build/repositories/$1 build_file=$2 folder=$3
  shift 3
  [[ -e $repository/WORKSPACE ]] && return
  mkdir -p "$repository/$folder"
  ln -sf "$@" "$repository/$folder"
  ln -sf "$build_file" "$repository/BUILD"
  touch "$repository/WORKSPACE"
}

# Points every dependency at the environment's copy, so that Bazel downloads nothing.
write_offline_bazelrc() {
  local prefix=$root/.env/build repository
  expose lacuna_eigen "$root/tools/third_party/eigen.BUILD" lacuna_eigen "$prefix"/include/eigen3/{Eigen,unsupported}
  ln -sfn lacuna_eigen "$prefix/repositories/lacuna_eigen/include" # where clang-tidy looks
  expose dlpack "$root/tools/third_party/dlpack.BUILD" include "$prefix/include/dlpack"
  expose nlohmann_json "$root/tools/third_party/nlohmann_json.BUILD" include "$prefix/include/nlohmann"
  expose fast_float "$root/tools/third_party/fast_float.BUILD" include "$prefix/include/fast_float"
  expose bzip2 "$root/tools/third_party/bzip2.BUILD" . "$prefix"/{include/bzlib.h,lib/libbz2.a}
  expose xxhash "$root/tools/third_party/xxhash.BUILD" . "$prefix/include/xxhash.h"
  expose zlib "$root/tools/third_party/zlib.BUILD" . "$prefix"/{include/z{conf,lib}.h,lib/libz.a}
  expose google_benchmark "$root/tools/offline/google_benchmark.BUILD" . \
    "$prefix/include/benchmark" "$prefix"/lib/libbenchmark.so.*
  expose googletest "$root/tools/offline/googletest.BUILD" . \
    "$prefix"/include/{gtest,gmock} "$prefix"/lib/lib{gtest,gtest_main,gmock}.so.*
  {
    echo "common --noenable_bzlmod"
    echo "build '--disk_cache=${XDG_CACHE_HOME:-$HOME/.cache}/lacuna/bazel'"
    echo "build --experimental_disk_cache_gc_max_size=5G --experimental_remote_cache_eviction_retries=3"
    [[ ! -f $root/.env/mpi/installed.yml ]] || echo "common '--repo_env=MPI_HOME=$root/.env/mpi'"
    for repository in "$prefix"/repositories/*/ "$root"/tools/offline/*/; do
      echo "common '--override_repository=$(basename "$repository")=$repository'"
    done
  } >"$prefix/offline.bazelrc"
}

bazel() {
  local prefix=$root/.env/build
  if install_environment build environment.yml; then
    write_offline_bazelrc
    # The package's `bazel` is a wrapper that splits arguments at spaces.
    JAVA_HOME=$prefix/lib/jvm "$prefix/bin/bazel-real" \
      --output_user_root="$prefix/share/bazel" --bazelrc="$prefix/offline.bazelrc" "$@"
  elif type -P bazel >/dev/null; then
    command bazel "$@"
  else
    die "install micromamba (or mamba, conda or Bazel), then run this again"
  fi
}

# Sets MPI_HOME to the pinned MPI; without conda, to that on the PATH, if there is one.
need_mpi() {
  if install_environment mpi tools/mpi-environment.yml >/dev/null; then
    export MPI_HOME=$root/.env/mpi
  elif [[ -z ${MPI_HOME:-} ]] && command -v mpirun >/dev/null; then
    MPI_HOME=$(dirname "$(dirname "$(command -v mpirun)")")
    export MPI_HOME
  fi
}

# Builds targets, printing little but errors unless someone is watching.
build_quietly() {
  local flags=(--show_result=0 --ui_event_filters=-info)
  [[ -t 2 ]] || flags+=(--noshow_progress)
  (cd "$root" && bazel build "${flags[@]}" "$@")
}
