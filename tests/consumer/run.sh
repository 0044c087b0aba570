# Builds and runs a user's programs outside the checkout, in each way to depend on Lacuna. Sourced by ./dev.
#
# Compiling the library as an external repository would take minutes for each route. So the programs
# are linked with what the checkout has built, and each route is analysed from a workspace of its own.

source "$root/tools/package.sh"
source "$root/tests/consumer/routes.sh"
source "$root/tests/consumer/packages.sh"

PRIVATE_HEADER=lacuna/autograd/internal/record.h

has_cuda() { [[ -x ${CUDA_PATH:-/usr/local/cuda}/bin/nvcc ]]; }

# expect PATTERN COMMAND...: the command succeeds, and prints a line that matches.
expect() {
  local output
  output=$("${@:2}") || die "'${*:2}' failed: $output"
  grep -Eq -e "$1" <<<"$output" || die "'${*:2}' did not print '$1', but: $output"
}

# expect_failure PATTERN COMMAND...: the command fails, with a message that matches.
expect_failure() {
  local output
  ! output=$("${@:2}" 2>&1) || die "'${*:2}' should have failed"
  grep -Eq -e "$1" <<<"$output" || die "'${*:2}' did not fail with '$1', but: $output"
}

# run_manuals_programs FOLDER [SUFFIX]: the README's learns its matrix, and the guide's resumes.
run_manuals_programs() {
  expect '2.*3.*4' "$1/readme${2:-}"
  rm -f run.safetensors
  expect 'step 150' "$1/guide${2:-}"
  expect 'step 350' "$1/guide${2:-}"
}

# copy_eigen FROM TO: a user's own Eigen, marked so that a program can tell it from Lacuna's.
copy_eigen() {
  mkdir "$2"
  cp -rL "$1/include/eigen3/Eigen" "$2"
  echo '#define OWN_EIGEN' >>"$2/Eigen/Core"
}

write_project() {
  local program='/^```cpp$/,/^```$/{/^```/!p;}'
  cp -r "$root/tests/consumer/project" "$project"
  sed -n "$program" "$root/README.md" >"$project/readme.cc"
  sed -n "$program" "$root/docs/getting_started.md" >"$project/guide.cc"
  [[ -f $root/${PRIVATE_HEADER#lacuna/} ]] || die "$PRIVATE_HEADER has moved"
  echo "#include \"$PRIVATE_HEADER\"" >"$project/trespass.cc"
  touch "$project/WORKSPACE"

  copy_eigen "$root/.env/consumer" "$work/eigen"
  echo 'module(name = "eigen")
bazel_dep(name = "rules_cc", version = "0")' >"$work/eigen/MODULE.bazel"
  echo 'load("@rules_cc//cc:defs.bzl", "cc_library")
cc_library(name = "eigen", hdrs = glob(["Eigen/**"]), includes = ["."], visibility = ["//visibility:public"])' >"$work/eigen/BUILD"
}

# The project is an external repository of the checkout, which it knows as `@`. Its Eigen is 3.4.
with_bazel() {
  local programs=$root/bazel-bin/external/project copies=$root/.env/consumer/repositories
  # Bazel's sandbox hides the rest of /tmp, so these two lie inside the checkout.
  rm -rf "$copies"
  mkdir "$copies"
  cp -r "$project" "$work/eigen" "$copies"
  sed 's|"@lacuna"|"@//:lacuna"|; s|"@lacuna//|"@//|' "$project/BUILD" >"$copies/project/BUILD"
  build_quietly "--override_repository=project=$copies/project" "--override_repository=eigen=$copies/eigen" \
    @project//:{readme,guide,program}
  run_manuals_programs "$programs"
  expect 'PASSED.* 2 tests' "$programs/program"
}

consumers() {
  local way
  need_mpi
  install_environment consumer tests/consumer/environment.yml || die "./dev consumers needs micromamba, mamba or conda"
  (cd "$root" && bazel version >/dev/null)
  environment=$root/.env/build work=$(mktemp -d) project=$work/project
  trap 'rm -rf "$work"' EXIT
  write_project
  copy_checkout

  if (($# == 0)); then
    set -- bazel workspace bzlmod bazel_9 package
    if has_cuda; then set -- "$@" cuda_package; fi
  fi
  for way in "$@"; do
    declare -F "with_$way" >/dev/null || die "there is no way named '$way'; docs/building.md lists them"
    echo "== $way"
    cd "$project"
    "with_$way"
  done
}
