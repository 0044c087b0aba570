#!/usr/bin/env bash
# The linker keeps one copy of a weak function. If an AVX2 or AVX-512 object file has one whose name
# is not particular to it, that copy could end up running on a processor without those instructions.
set -euo pipefail

mapfile -t objects < <(printf '%s\n' "$@" | grep /simd_avx)
[[ ${#objects[@]} -gt 0 ]]
shared=$(nm --demangle --defined-only "${objects[@]}" |
  grep -E '^\S+ [WT] ' | grep -vE 'Eigen_lacuna_avx|\(lacuna::cpu::Isa\)[12]' || true)
echo "$shared"
[[ -z $shared ]]
