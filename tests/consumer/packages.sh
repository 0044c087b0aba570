# Checks what `./dev package` writes, with g++, pkg-config and CMake. Sourced by run.sh.

# compile_manuals_programs FOLDER FLAGS...
compile_manuals_programs() {
  mkdir "$1"
  printf '%s\n' readme guide | xargs -P 2 -I NAME g++ NAME.cc -o "$1/NAME" "${@:2}"
}

# build_with_cmake PACKAGE FOLDER COMPONENTS TARGET...: builds each target, shared and static.
build_with_cmake() {
  local targets=("${@:4}")
  cmake -B "$2" "-DCMAKE_PREFIX_PATH=$1" "-DCOMPONENTS=$3" >/dev/null
  cmake --build "$2" --parallel 2 --target "${targets[@]}" "${targets[@]/%/_static}" >/dev/null
}

with_package() (
  local package=$work/package gtest=$environment/repositories/googletest program
  (package "$package")
  export PKG_CONFIG_PATH=$package/lib/pkgconfig
  local plain=(-std=c++23 "-I$package/include" "-L$package/lib" -llacuna "-Wl,-rpath,$package/lib")

  strip -o stripped.so "$package/lib/liblacuna.so"
  (($(stat -c %s stripped.so) < 15000000)) || die "the library has grown past 15 MB"
  if readelf -d stripped.so | grep NEEDED | grep -Ev 'lib(stdc\+\+|gcc_s|m|c|pthread)\.so|ld-linux'; then
    die "the library needs more than the C++ runtime"
  fi
  g++ -shared -o whole.so "-Wl,--whole-archive,$package/lib/liblacuna.a,--no-whole-archive,--no-undefined" ||
    die "the static library lacks some of its objects"
  expect_failure "$PRIVATE_HEADER: No such file" g++ -fsyntax-only trespass.cc "${plain[@]}"

  # The slowest to compile, so it runs beside the rest. Here the user's own Eigen is version 5.
  copy_eigen "$environment" eigen_5
  g++ program.cc -o program -Ieigen_5 "-I$gtest" "${plain[@]}" "$gtest"/lib*.so.* &

  compile_manuals_programs plain "${plain[@]}"
  run_manuals_programs plain

  compile_manuals_programs pkg_config $(pkg-config --cflags --libs lacuna)
  g++ distributed/ranks.cc -o pkg_config/ranks $(pkg-config --cflags --libs lacuna-distributed) "-Wl,-rpath,$package/lib"
  LD_LIBRARY_PATH=$package/lib run_manuals_programs pkg_config

  expect_failure "without 'cuda'" cmake -B cmake "-DCMAKE_PREFIX_PATH=$package" -DCOMPONENTS=cuda
  build_with_cmake "$package" cmake distributed readme guide ranks
  run_manuals_programs cmake
  run_manuals_programs cmake _static
  for program in pkg_config/ranks cmake/ranks{,_static}; do
    expect 'sum 3' "$root/tools/mpirun" 2 "$program"
  done

  wait $!
  LD_LIBRARY_PATH=$gtest expect 'PASSED.* 2 tests' ./program
)

with_cuda_package() (
  local package=$work/cuda_package program
  (package --cuda "$package")
  export PKG_CONFIG_PATH=$package/lib/pkgconfig

  expect true pkg-config --variable=cuda lacuna
  build_with_cmake "$package" cuda 'cuda;distributed' readme on_cuda
  expect '2.*3.*4' cuda/readme
  expect '2.*3.*4' cuda/readme_static

  "${CUDA_PATH:-/usr/local/cuda}/bin/nvcc" -std=c++20 --expt-relaxed-constexpr -x cu -c on_cuda.cc -o cuda/by_nvcc.o "-I$package/include"

  g++ on_cuda.cc -o cuda/with_pkg_config $(pkg-config --static --cflags --libs lacuna | sed 's/-llacuna/-l:liblacuna.a/')
  for program in cuda/{on_cuda,on_cuda_static,with_pkg_config}; do
    expect 'ran on cuda|built with CUDA' "$program"
  done
)
