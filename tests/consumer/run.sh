# Builds and runs a user's program outside the checkout, in each way to depend on Lacuna. Sourced by ./dev.

# new_project NAME: enters a fresh copy of the user's program.
new_project() {
  echo "== $1"
  cp -r "$root/tests/consumer/project" "$work/$1"
  cd "$work/$1"
  mkdir own_eigen
  cp -rL "$prefix/include/eigen3/Eigen" own_eigen
  echo '#define OWN_EIGEN' >>own_eigen/Eigen/Core
}

# In the user's default compilation mode, in which the kernels must still be optimised.
test_with_bazel() {
  bazel test --cxxopt=-std=c++20 --noshow_progress --test_output=errors "$@" //:program
  bazel aquery "$@" 'inputs(".*cpu/simd/products.cc", mnemonic(CppCompile, deps(//:program)))' 2>/dev/null | grep -e '-O3' >/dev/null
  bazel clean --expunge 2>/dev/null
}

with_workspace() {
  new_project "$1"
  cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
$2
load("@lacuna//tools:deps.bzl", "lacuna_deps")
lacuna_deps()
END
  test_with_bazel
}

# In place of a registry, each module that Lacuna or Bazel asks for is the environment's copy, or is empty.
with_bzlmod() {
  local module folder source flags=(--enable_bzlmod --noenable_workspace --lockfile_mode=off --check_direct_dependencies=off)
  new_project bzlmod
  cat >MODULE.bazel <<END
bazel_dep(name = "googletest", version = "1.17.0")
bazel_dep(name = "rules_cc", version = "0.1.1")
bazel_dep(name = "lacuna")
local_path_override(module_name = "lacuna", path = "$work/lacuna")
END
  for module in apple_support buildozer bzip2 fast_float googletest nlohmann_json platforms protobuf rules_{cc,java,license,proto,python} xxhash zlib; do
    folder=$work/modules/$module
    mkdir -p "$folder"
    for source in "$prefix/repositories/$module" "$root/tools/offline/$module" "$prefix"/share/bazel/install/*/"$module"; do
      [[ ! -d $source || $module == rules_java ]] || cp -r "$source/." "$folder"
    done
    {
      echo "module(name = '$module')"
      [[ $module == rules_* ]] || printf 'bazel_dep(name = "%s", version = "0")\n' rules_{cc,license}
      [[ $module != platforms ]] || echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")'
    } >"$folder/MODULE.bazel"
    flags+=("--override_module=$module=$folder")
  done
  test_with_bazel "${flags[@]}"
}

with_package() {
  local package=$work/package gtest=$prefix/repositories/googletest
  (package "$package")
  new_project plain
  g++ -std=c++20 program.cc -Iown_eigen "-I$gtest" "-I$package/include" "-L$package/lib" -llacuna "$gtest"/lib*.so.* -o program
  LD_LIBRARY_PATH=$package/lib:$gtest ./program --gtest_brief=1

  echo "== the README's program, and what the library needs"
  sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$root/README.md" >readme.cc
  g++ -std=c++20 "-I$package/include" readme.cc "-L$package/lib" -llacuna -o readme
  LD_LIBRARY_PATH=$package/lib ./readme
  strip -o stripped.so "$package/lib/liblacuna.so"
  (($(stat -c %s stripped.so) < 15000000)) || die "the library has grown past 15 MB"
  if readelf -d stripped.so | grep NEEDED | grep -Ev 'lib(stdc\+\+|gcc_s|m|c|pthread)\.so|ld-linux'; then
    die "the library needs more than the C++ runtime"
  fi

  sed -n '/^```cpp$/,/^```$/{/^```/!p}' "$root/docs/getting_started.md" >guide.cc
  g++ -std=c++20 "-I$package/include" guide.cc "-L$package/lib" -llacuna -o guide
  LD_LIBRARY_PATH=$package/lib ./guide >/dev/null
  LD_LIBRARY_PATH=$package/lib ./guide | grep 'step 350'

  new_project cmake
  cmake -B build --log-level=warning "-DCMAKE_PREFIX_PATH=$package" "-DGTEST=$gtest" >/dev/null
  cmake --build build --parallel 2 >/dev/null
  for program in build/with_{lacuna,static}; do LD_LIBRARY_PATH=$gtest "$program" --gtest_brief=1; done
}

consumers() {
  source "$root/tools/package.sh"
  prefix=$root/.env/build work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  cd "$root"
  bazel version >/dev/null

  # The checkout as it is now, as a repository and an archive.
  mkdir "$work/lacuna"
  git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -czf "$work/lacuna.tar.gz"
  tar -C "$work/lacuna" -xzf "$work/lacuna.tar.gz"
  (cd "$work/lacuna" && git init -q -b main && git add -A && git -c user.name=test -c user.email= commit -qm test)

  (($# > 0)) || set -- package git archive bzlmod
  for way in "$@"; do
    case $way in
      git) with_workspace git "git_repository(name = 'lacuna', remote = 'file://$work/lacuna', branch = 'main')" ;;
      archive) with_workspace archive "http_archive(name = 'lacuna', url = 'file://$work/lacuna.tar.gz')" ;;
      *) "with_$way" ;;
    esac
  done
}
