#!/usr/bin/env bash
# Whole jobs: those in which a rank dies or leaves, and the examples.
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

# scores_above EXAMPLE LABEL LEAST RANKS FLAGS...
scores_above() {
  tools/mpirun "$4" "examples/distributed/$1" --threads 1 "${@:5}" | tee /dev/stderr |
    awk -v label="$2:" -v least="$3" '{ name = $1; score = $2 } END { exit !(name == label && score >= least) }'
}
scores_above recommender recall@20 0 2 --epochs 2 --save "$TEST_TMPDIR/run"
scores_above recommender recall@20 0.3 3 --resume "$TEST_TMPDIR/run"
scores_above clicks auc 0.8 2
if [[ -n ${LACUNA_DATA:-} ]]; then
  scores_above recommender recall@20 0.125 2 --data "$LACUNA_DATA/gowalla" --epochs 10
else
  printf 'jobs.sh: Skipped\nLACUNA_DATA names no folder of real data\n[  SKIPPED ] Gowalla (0 ms)\n'
fi
