# What runs beside libtorch. Sourced by ./dev.

need_peer() {
  install_environment peer benchmarks/peer/environment.yml ||
    die "install micromamba (or mamba or conda), then run this again"
}

# build_peer NAME SOURCE...: .env/peer/NAME, compiled against libtorch.
build_peer() {
  need_peer
  benchmarks/peer/build.sh .env/peer/bin/python ".env/peer/$1" "${@:2}"
}

# Single operations whose names match a pattern. Each side's times stay in .env/peer/, as CSV.
bench_operations() {
  local data=${LACUNA_DATA:-$root/../shared/data} library=$root/.env/build/repositories/google_benchmark
  local files=() slower
  [[ ! -d $data ]] || files=("$data"/matrices/*.mtx "$data/gowalla/train.mtx")
  build_quietly //benchmarks:time_operations
  PEER_FLAGS="-I$library $library/libbenchmark.so.1 -Wl,-rpath,$library" \
    build_peer time_operations benchmarks/{time_operations,peer/libtorch_side}.cc tests/operations/*_cases.cc
  time_both_sides() {
    local flags=(--benchmark_format=csv --benchmark_min_time=0.02s "--benchmark_filter=$1" "${files[@]}")
    .env/peer/time_operations "${flags[@]}" >>.env/peer/theirs.csv 2>/dev/null
    bazel-bin/benchmarks/time_operations "${flags[@]}" >>.env/peer/ours.csv 2>/dev/null
  }
  rm -f .env/peer/{theirs,ours}.csv
  time_both_sides "${1:-.}"
  # One run is too noisy to call a case slower, so those that seem so get four more turns.
  slower=$(awk -v list_slower=1 -f benchmarks/rank.awk .env/peer/{theirs,ours}.csv)
  for _ in 1 2 3 4; do [[ -z $slower ]] || time_both_sides "^($slower)\$"; done
  awk -f benchmarks/rank.awk .env/peer/{theirs,ours}.csv
}

# What libtorch lacks: solves and text files.
bench_beside_eigen() {
  local side
  build_quietly //benchmarks:time_beside_eigen
  for side in eigen lacuna; do
    bazel-bin/benchmarks/time_beside_eigen --benchmark_format=csv --benchmark_min_time=0.2s \
      "--benchmark_filter=${1:-.}" "$side" >".env/$side.csv" 2>/dev/null
  done
  awk -f benchmarks/rank.awk .env/{eigen,lacuna}.csv
}

# Direct solves of two grids and of the real matrices, beside PARDISO, CHOLMOD and SuperLU.
bench_solves() {
  local data=${LACUNA_DATA:-$root/../shared/data}/matrices name file method side cases=(.env/{cube,square}.mtx:{cholesky,lu})
  for name in torch openblas; do PIP_NO_BUILD_ISOLATION=0 install_environment "peer_$name" "benchmarks/peer/environments/$name.yml"; done
  build_quietly //benchmarks:time_solve
  in_python() { env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE {OMP,MKL,OPENBLAS}_NUM_THREADS="$(nproc)" ".env/peer_$1/bin/python" -W ignore benchmarks/peer/solve_side.py "${@:2}"; }
  in_python openblas .env/cube.mtx 40 3
  in_python openblas .env/square.mtx 1000 2
  [[ ! -d $data ]] || cases+=("$data"/bcsstk{09,13}.mtx:cholesky "$data"/{bayer10,cryg2500,west0479}.mtx:lu)
  echo '| Matrix | Method | Solver | First ms | Again ms | 32 sides ms | MB | Backward error |'
  echo '|---|---|---|--:|--:|--:|--:|--:|'
  for name in "${cases[@]}"; do
    file=${name%:*} method=${name##*:}
    side=$([[ $method == lu ]] && echo SuperLU || echo CHOLMOD)
    name="$(basename "$file" .mtx) $method"
    echo "$name Lacuna $(bazel-bin/benchmarks/time_solve "$file" "$method")"
    echo "$name PARDISO $(in_python torch "$file" "$method" PARDISO)"
    echo "$name $side $(in_python openblas "$file" "$method" "$side")"
  done | sed 's/ / | /g; s/.*/| & |/'
}

# Over TCP on the loopback, as Gloo is.
bench_ranks() {
  local ranks form
  need_mpi
  need_peer
  build_quietly //benchmarks/distributed:time_bags
  echo '| Ranks | Table | ms | MB sent by a rank | Peak MB of a rank |'
  echo '|--:|---|--:|--:|--:|'
  for ranks in 1 2; do
    for form in sharded copied; do
      echo "$ranks $form $(LACUNA_TRANSPORT=tcp tools/mpirun "$ranks" bazel-bin/benchmarks/distributed/time_bags "$form")"
    done
    echo "$ranks PyTorch $(PYTHONWARNINGS=ignore .env/peer/bin/python benchmarks/distributed/time_bags.py "$ranks" | tail -1)"
  done | awk '{ printf "| %s | %s | %.1f | %.1f | %.0f |\n", $1, $2, $3, $4, $5 }'
}

bench() {
  local threads=(1 "$(nproc)") variation=batch=1 others=benchmarks/peer/time_others.sh count
  cd "$root"
  case ${1:-} in
    operations) bench_operations "${2:-}" ;;
    eigen) bench_beside_eigen "${2:-}" ;;
    ranks) bench_ranks ;;
    solves) bench_solves ;;
    jacobian) build_quietly //benchmarks:time_jacobian && bazel-bin/benchmarks/time_jacobian ;;
    counts) build_quietly //benchmarks:count_launches && bazel-bin/benchmarks/count_launches ;;
    sparsity) build_quietly //benchmarks:time_sparsity && bazel-bin/benchmarks/time_sparsity "${@:2}" ;;
    ids) build_quietly //benchmarks:time_hash_embedding && bazel-bin/benchmarks/time_hash_embedding "${@:2}" ;;
    growth) build_quietly //benchmarks:time_workload && benchmarks/growth.sh bazel-bin/benchmarks/time_workload "$(nproc)" ;;
  esac
  [[ ${1:-} != @(operations|eigen|ranks|solves|jacobian|counts|sparsity|ids|growth) ]] || return 0
  while [[ ${1:-} == --* ]]; do
    case $1 in
      --threads) threads=("${2:?}") ;;
      --rounds) export ROUNDS=${2:?} ;;
      --scale) variation+=,batch=${2:?} ;;
      --widths | --rows | --uses | --skew) variation+=,${1#--}=${2:?} ;;
      --isa)
        export LACUNA_MAX_ISA=${2:?} ATEN_CPU_CAPABILITY=$2 {MKL_ENABLE_INSTRUCTIONS,ONEDNN_MAX_CPU_ISA}="${2^^}"
        others='' # which this does not cap
        ;;
      *) die "usage: ./dev bench [--threads N] [--rounds N] [--isa avx2] [--scale|--widths|--rows|--uses|--skew X] [NAME...]" ;;
    esac
    shift 2
  done
  build_quietly //benchmarks:time_workload
  build_peer time_workload benchmarks/{time_workload,workloads,peer/libtorch_side}.cc
  # The _expert forms appear as peers of their steps.
  [[ $# -gt 0 ]] || set -- $(bazel-bin/benchmarks/time_workload | grep -v _expert)
  for count in $(printf '%s\n' "${threads[@]}" | uniq); do
    OTHER_PEERS=$others benchmarks/compare.sh bazel-bin/benchmarks/time_workload .env/peer/time_workload \
      cpu "$count" "$variation" "$@"
  done
}

# What each side computes stays in .env/peer/, as text.
parity() {
  cd "$root"
  build_quietly //tests/peer:all
  PEER_FLAGS=-O0 build_peer print_results tests/peer/print_results.cc tests/operations/*_cases.cc
  bazel-bin/tests/peer/print_results >.env/peer/ours.txt
  OMP_NUM_THREADS=1 .env/peer/print_results >.env/peer/theirs.txt 2> >(grep -v '^\[W' >&2)
  .env/peer/bin/python tests/peer/compare_results.py .env/peer/{ours,theirs}.txt
  .env/peer/bin/python tests/peer/safetensors_round_trip.py bazel-bin/tests/peer/copy_checkpoint
  .env/peer/bin/python tests/peer/compare_bert.py bazel-bin/tests/peer/encode_with_bert .env/all-MiniLM-L6-v2
}
