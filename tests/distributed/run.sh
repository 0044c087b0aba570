#!/usr/bin/env bash
# run.sh RANKS [FLAGS]: the cases on so many ranks. Those after the first print only failures.
set -euo pipefail
export ASAN_OPTIONS=${ASAN_OPTIONS:-}:detect_leaks=0 # MPI keeps memory to the end
unset TEST_PREMATURE_EXIT_FILE XML_OUTPUT_FILE # which all ranks would write
ranks=$1 program=(tests/distributed/cases "${@:2}") others=()
((ranks == 1)) || others=(: -n $((ranks - 1)) "${program[@]}" --gtest_brief=1)
exec tools/mpirun 1 "${program[@]}" ${others[@]+"${others[@]}"}
