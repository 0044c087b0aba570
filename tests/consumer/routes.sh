# Checks the ways in which a Bazel workspace can depend on Lacuna. Sourced by run.sh.

QUIET=(--noshow_progress --show_result=0 --ui_event_filters=-info,-debug,-warning)

# Writes the checkout as it is now, as a folder, a git repository and an archive.
copy_checkout() (
  cd "$root"
  git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -czf "$work/lacuna.tar.gz"
  mkdir "$work/lacuna"
  cd "$work/lacuna"
  tar -xzf "$work/lacuna.tar.gz"
  git init -q -b main && git add -A && git -c user.name=test -c user.email= commit -qm test
)

# Enters a copy of the project, whose Bazel server and outputs end with the calling subshell.
enter_workspace() {
  cp -r "$project" "$work/$1"
  cd "$work/$1"
  trap 'bazel clean --expunge 2>/dev/null' EXIT
}

# analyse FLAGS...: every public target resolves, with and without CUDA, and none uses the user's Eigen.
analyse() {
  local users_eigen
  bazel build --nobuild "${QUIET[@]}" "$@" //:all
  users_eigen=$(bazel cquery "${QUIET[@]}" "$@" 'somepath(@lacuna, @eigen)')
  [[ -z $users_eigen ]] || die "Lacuna depends on the user's Eigen: $users_eigen"
  if has_cuda; then bazel build --nobuild "${QUIET[@]}" "$@" --@lacuna//:cuda //:all; fi
}

# Like a cluster's, this mpicc names a folder that holds another library and no libmpi.so.
write_cluster_mpi() {
  mkdir -p "$1"/{bin,hwloc}
  printf '#!/bin/sh\necho cc "-I%s" "-L%s" "-L%s" -lmpi\n' "$MPI_HOME/include" "$1/hwloc" "$MPI_HOME/lib" >"$1/bin/mpicc"
  chmod +x "$1/bin/mpicc"
}

with_workspace() (
  local rule flags=(--cxxopt=-std=c++23 "--repo_env=MPI_HOME=$work/cluster")
  enter_workspace workspace
  write_cluster_mpi "$work/cluster"
  for rule in "git_repository(name = 'lacuna', remote = 'file://$work/lacuna', branch = 'main')" \
    "http_archive(name = 'lacuna', url = 'file://$work/lacuna.tar.gz')"; do
    cat >WORKSPACE <<END
load("@bazel_tools//tools/build_defs/repo:git.bzl", "git_repository")
load("@bazel_tools//tools/build_defs/repo:http.bzl", "http_archive")
local_repository(name = "eigen", path = "$work/eigen")
$rule
load("@lacuna//tools:deps.bzl", "lacuna_deps")
lacuna_deps()
END
    analyse "${flags[@]}"
  done

  # In the user's default compilation mode, the kernels must still be optimised.
  expect ' -O3 ' bazel aquery "${QUIET[@]}" "${flags[@]}" 'outputs(".*tensor/.*simd_baseline.*", mnemonic(CppCompile, deps(//:readme)))'
  expect_failure "$PRIVATE_HEADER: No such file" bazel build "${flags[@]}" --output_groups=compilation_outputs //:trespass
  bazel build "${QUIET[@]}" "${flags[@]}" --output_groups=compilation_outputs //:readme
  bazel build "${QUIET[@]}" "${flags[@]}" --check_visibility=false @lacuna//tensor:api # has sources
  bazel run "${QUIET[@]}" "${flags[@]}" //:like_lacuna
)

# In place of a registry, each module that Lacuna or Bazel asks for is the environment's copy, or is empty.
write_modules() {
  local install=$1 module folder source
  for module in $(sed -n '/dev_dependency\|repo_name = None/!s/^bazel_dep(name = "\([^"]*\)".*/\1/p' "$root/MODULE.bazel" "$install/embedded_tools/MODULE.bazel" | sort -u); do
    folder=$PWD.modules/$module
    mkdir -p "$folder"
    for source in "$environment/repositories/$module" "$root/tools/offline/$module" "$install/$module"; do
      [[ ! -d $source || $module == rules_java ]] || cp -r "$source/." "$folder"
    done
    {
      echo "module(name = '$module')"
      [[ $module == rules_* ]] || printf 'bazel_dep(name = "%s", version = "0")\n' rules_{cc,license}
      [[ $module != platforms ]] || echo 'use_repo(use_extension("//host:extension.bzl", "host_platform"), "host_platform")'
    } >"$folder/MODULE.bazel"
    flags+=("--override_module=$module=$folder")
  done
}

# write_module_project ENVIRONMENT SEPARATOR: the guide's MODULE.bazel with the user's other modules.
# It sets $flags. The separator is the one in that Bazel's names of repositories.
write_module_project() {
  rm WORKSPACE
  sed -n '/^# MODULE.bazel$/,/^# BUILD$/p' "$root/docs/getting_started.md" >MODULE.bazel
  printf 'bazel_dep(name = "%s", version = "0")\n' eigen googletest >>MODULE.bazel
  flags=(--enable_bzlmod --noenable_workspace --lockfile_mode=off --check_direct_dependencies=off "--registry=file://$work/empty"
    "--override_module=eigen=$work/eigen"
    "--override_repository=lacuna$2$2private_repositories$2lacuna_eigen=$environment/repositories/lacuna_eigen")
  write_modules "$1"/share/bazel/install/*/
}

with_bzlmod() (
  enter_workspace bzlmod
  write_module_project "$environment" '~'
  analyse "${flags[@]}"
)

with_bazel_9() (
  local newest=$root/.env/consumer
  bazel() { JAVA_HOME=$newest/lib/jvm "$newest/bin/bazel-real" --output_user_root="$newest/share/bazel" "$@"; }
  enter_workspace bazel_9
  bazel help &>/dev/null # unpacks Bazel's own modules
  write_module_project "$newest" +
  cp "$root/tools/offline/rules_cc_for_bazel_9.bzl" "$PWD.modules/rules_cc/cc/defs.bzl"
  analyse "${flags[@]}"
)
