#!/usr/bin/env bash
# usage: manual_test.sh PROGRAM PAGE. The program must print what the page's block of text shows.
set -euo pipefail
program=$PWD/$1 page=$PWD/$2
cd "$TEST_TMPDIR"
"$program" | diff <(sed -n '/^```text$/,/^```$/{/^```/!p;}' "$page") -
