# Installs the compilers other than the machine's own, and sets $toolchain to the flags that choose
# one. Sourced by ./dev.

# need_debian PACKAGE...: installs those that are missing.
need_debian() {
  local sudo=()
  dpkg-query --status "$@" &>/dev/null && return
  [[ $EUID == 0 ]] || sudo=(sudo)
  echo "dev: installing $* with apt-get" >&2
  ${sudo[@]+"${sudo[@]}"} sh -c 'apt-get update -qq && apt-get install -qq --no-install-recommends "$@"' _ "$@" >/dev/null ||
    die "could not install $*, which needs Debian or Ubuntu"
}

need_clang() {
  install_environment lint tools/lint-environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
  # By itself clang may choose the standard library of an older GCC.
  clang_flags=--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")
  echo "$clang_flags" >"$root/.env/lint/bin/clang.cfg"
  toolchain=("--repo_env=CC=$root/.env/lint/bin/clang-22")
}

need_aarch64() {
  local prefix=$root/.env/aarch64 cross=$root/.env/cross target=aarch64-conda-linux-gnu name
  need_debian googletest qemu-user
  install_environment build environment.yml && install_environment cross tools/cross-environment.yml &&
    CONDA_SUBDIR=linux-aarch64 CONDA_OVERRIDE_GLIBC=2.28 install_environment aarch64 tools/aarch64-environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
  expose ../aarch64/bzip2 "$root/tools/third_party/bzip2.BUILD" . "$prefix"/{include/bzlib.h,lib/libbz2.a}
  expose ../aarch64/zlib "$root/tools/third_party/zlib.BUILD" . "$prefix"/{include/z{conf,lib}.h,lib/libz.a}
  expose ../aarch64/googletest "$root/tools/offline/googletest_sources.BUILD" . /usr/src/googletest/google{mock,test}
  # Bazel takes the linker that is beside the compiler.
  mkdir -p "$prefix/tools"
  ln -sf "$cross/bin/$target-gcc" "$cross/$target"/bin/* "$prefix/tools"
  toolchain=("--repo_env=CC=$prefix/tools/$target-gcc" "--test_env=QEMU_LD_PREFIX=$cross/$target/sysroot"
    "--test_env=QEMU_SET_ENV=LD_LIBRARY_PATH=$(dirname "$("$cross/bin/$target-gcc" -print-libgcc-file-name)")")
  for name in bzip2 googletest zlib; do
    toolchain+=("--override_repository=$name=$root/.env/build/aarch64/$name")
  done
}

# need_toolchain BAZEL_ARGS: installs the one that a --config among the arguments asks for.
need_toolchain() {
  toolchain=()
  case " $* " in
    *" --config=clang "*) need_clang ;;
    *" --config=aarch64 "*) need_aarch64 ;;
  esac
}
