# Writes a folder that checks and times the CUDA back end on a machine without Bazel. Sourced by ./dev.

gpu_bundle() {
  [[ $# -eq 1 ]] || die "usage: ./dev gpu-bundle DIR"
  local bundle program programs=(tests/all_tests benchmarks/time_{kernels,workload} examples/gcn)
  mkdir -p "$1"/{bin,lib}
  bundle=$(cd "$1" && pwd -P)
  cd "$root"
  build_quietly --config=cuda $(printf '//%s\n' "${programs[@]}" | sed 's|\(.*\)/|\1:|')
  for program in "${programs[@]}"; do install -s "bazel-bin/$program" "$bundle/bin"; done
  ldd bazel-bin/tests/all_tests | awk '/lib(gtest|gmock|stdc\+\+|gcc_s)/ { print $3 }' | xargs install -s -t "$bundle/lib"
  cp -r --parents benchmarks/{*.{cc,h,awk},compare.sh,peer} tests/train/*.safetensors "$bundle"
  install tools/gpu_bundle/run "$bundle"
  (($(du -sm "$bundle" | cut -f1) <= 50)) || die "the bundle has grown past 50 MB"
  echo "copy $1 ($(du -sh "$bundle" | cut -f1)) to a machine with a GPU, and start ./run in it"
}
