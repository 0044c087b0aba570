# Runs tests and counts their cases, where Bazel counts only programs. Sourced by ./dev.

# Prints "passed", "failed" or "skipped: REASON" for each case in the log of a test program.
list_outcomes() {
  awk -v status="$1" '
    previous ~ /: Skipped$/ { reason = $0 }
    { previous = $0 }
    /^\[       OK \]/ { ++cases; print "passed" }
    /^\[  FAILED  \].* ms\)$/ { ++failures; print "failed" }
    /^\[  SKIPPED \].* ms\)$/ { ++cases; print "skipped: " reason }
    END {
      if (status != "PASSED" && !failures) print "failed"
      if (status == "PASSED" && !cases) print "passed"
    }' "$2"
}

test_and_summarise() {
  local report outcomes status=0 label result log
  report=$(mktemp)
  bazel test --color=no "$@" | tee "$report" || status=$?
  outcomes=$(sed -n 's/(cached)//; \|^//|p' "$report" | while read -r label result time; do
    log=$root/bazel-testlogs/${label#//}/test.log
    log=${log/://}
    [[ $time == in* && -f $log ]] || log=/dev/null # one that did not run may have an old log
    [[ $result == SKIPPED ]] || list_outcomes "$result" "$log"
  done)
  rm "$report"
  count() { grep -c "^$1" <<<"$outcomes" || true; }
  sed -n '/^skipped/p' <<<"$outcomes" | sort | uniq -c
  echo "$(count passed) passed, $(count failed) failed, $(count skipped) skipped"
  return "$status"
}
