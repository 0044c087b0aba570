# The share of each package's lines that the tests run, by gcov. Sourced by ./dev.

coverage() {
  local counts=$root/.env/coverage suites suite device program data
  cd "$root"
  suites=(autograd devices engine interop operations safety:{allocations,errors,process,threads} sparse tensor train)
  build_quietly --config=coverage "${suites[@]/#///tests/}"
  rm -rf "$counts"
  for suite in "${suites[@]}"; do
    program=$root/bazel-bin/tests/${suite%:*}/${suite#*:}
    for device in "" simulated; do
      [[ -z $device || $suite != @(interop|*allocations|*process) ]] || continue
      # The objects were compiled in /proc/self/cwd. Long runs add no line, and take long unoptimised.
      (cd "$program.runfiles/lacuna" && LACUNA_TEST_DEVICE=$device GCOV_PREFIX=$counts GCOV_PREFIX_STRIP=3 \
        "$program" --gtest_brief=1 --gtest_filter='-LongRun.*:*Million*:*VeryMany*:*Junk*' >/dev/null) ||
        echo "dev: $suite has failed $device" >&2
    done
  done

  cd "$(bazel info --config=coverage execution_root 2>/dev/null)"
  find "$counts" -name '*.gcda' | while read -r data; do
    program=${data#"$counts"/}
    ln -sf "$PWD/${program%.gcda}.gcno" "${data%.gcda}.gcno"
    gcov --stdout --relative-only "$data" 2>/dev/null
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
