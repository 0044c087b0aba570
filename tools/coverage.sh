# The share of each package's lines that the tests run, by gcov. Sourced by ./dev.

coverage() {
  local counts=$root/.env/coverage device program data
  cd "$root"
  need_mpi
  # Programs, not test targets, for which Bazel would download a report generator.
  build_quietly --config=coverage //tests:all_tests //tests/distributed:cases
  rm -rf "$counts"
  # The objects were compiled in /proc/self/cwd.
  export GCOV_PREFIX=$counts GCOV_PREFIX_STRIP=3
  for device in "" simulated; do
    export LACUNA_TEST_DEVICE=$device
    bazel-bin/tests/all_tests --gtest_filter='-*Million*' >/dev/null || echo "dev: tests have failed" >&2 &
  done
  wait
  tools/mpirun 3 bazel-bin/tests/distributed/cases >/dev/null || echo "dev: tests have failed" >&2

  cd "$(bazel info --config=coverage execution_root 2>/dev/null)"
  find "$counts" -name '*.gcda' -not -path '*/bin/tests/*' | while read -r data; do
    program=${data#"$counts"/}
    ln -sf "$PWD/${program%.gcda}.gcno" "${data%.gcda}.gcno"
    gcov --stdout --relative-only "$data" 2>/dev/null || echo "dev: gcov cannot read $program" >&2
  done | awk -F: '
    $3 == "Source" { file = $4; sub(/.*_virtual_includes\/[^\/]*\/lacuna\//, "", file) }
    file ~ /^(tensor|sparse|engine|autograd|train)\// && $1 ~ /[0-9#=]/ && $2 + 0 > 0 { ran[file ":" $2 + 0] += $1 + 0 }
    END {
      for (line in ran) {
        package = substr(line, 1, index(line, "/") - 1)
        ++lines[package]
        if (ran[line]) ++covered[package]; else print line > "'"$counts"'/missed"
      }
      for (package in lines) printf "%-9s %5.1f%% of %d lines\n", package, 100 * covered[package] / lines[package], lines[package]
    }' | sort
  echo "The lines that never ran are in $counts/missed."
}
