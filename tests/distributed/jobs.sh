#!/usr/bin/env bash
# Whole jobs: those in which a rank dies or leaves, and the example.
set -euo pipefail
export ASAN_OPTIONS=detect_leaks=0 # MPI keeps memory to the end
unset TEST_PREMATURE_EXIT_FILE XML_OUTPUT_FILE # which all ranks would write

# job RANKS CASE prints the exit status, which is 124 after a hang.
job() {
  timeout 120 tools/mpirun "$1" tests/distributed/cases --gtest_also_run_disabled_tests --gtest_brief=1 \
    "--gtest_filter=DISABLED_Job.$2" >&2 && echo 0 || echo $?
}

set -x
[[ $(job 2 IsKilled) != @(0|124) ]]
[[ $(job 3 Resumes) == 0 ]]
[[ $(job 2 LosesARankToAnError) != @(0|124) ]]
[[ $(job 3 LosesARankThatLeavesEarly) == 0 ]]

# recall_above LEAST RANKS FLAGS...
recall_above() {
  tools/mpirun "$2" examples/distributed/recommender --threads 1 "${@:3}" | tee /dev/stderr |
    awk -v least="$1" '{ last = $0 } END { split(last, words); exit !(words[1] == "recall@20:" && words[2] >= least) }'
}
recall_above 0 2 --epochs 2 --save "$TEST_TMPDIR/run"
recall_above 0.3 3 --resume "$TEST_TMPDIR/run"
if [[ -n ${LACUNA_DATA:-} ]]; then
  recall_above 0.125 2 --data "$LACUNA_DATA/gowalla" --epochs 10
else
  printf 'jobs.sh: Skipped\nLACUNA_DATA names no folder of real data\n[  SKIPPED ] Gowalla (0 ms)\n'
fi
