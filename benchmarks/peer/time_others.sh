#!/usr/bin/env bash
# time_others.sh OURS LIBTORCH STEP THREADS VARIATION: times the strongest peers known for a step, other
# than plain libtorch, installing each on first use. It prints "ms MB loss peer" for each.
set -euo pipefail
ours=$1 libtorch=$2 step=$3 threads=$4 variation=$5
root=$(cd "$(dirname "$0")/../.." && pwd -P)
source "$root/tools/environment.sh"

export {OMP,MKL,OPENBLAS}_NUM_THREADS=$threads JAX_PLATFORMS=cpu PYTHONWARNINGS=ignore PYTHONDONTWRITEBYTECODE=1
export TORCHINDUCTOR_CACHE_DIR=$root/.env/peer_torch/inductor TORCHINDUCTOR_COMPILE_THREADS=1
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE # which would keep OpenBLAS from its best kernels

need() {
  # SparseProp is compiled against the PyTorch beside it. To pip, this 0 means --no-build-isolation.
  PIP_NO_BUILD_ISOLATION=0 install_environment "peer_$1" "benchmarks/peer/environments/$1.yml" ||
    die "install micromamba (or mamba or conda), then run this again"
}

# in_python PEER ENVIRONMENT SCRIPT FUNCTION [STEP]: times a function of SCRIPT_side.py on the inputs of a step.
in_python() {
  local prefix=$root/.env/peer_$2 result
  need "$2"
  result=$("$ours" "${5:-$step}" inputs "$variation" |
    PATH=$prefix/bin:$PATH LD_PRELOAD=${preload:-} python "$root/benchmarks/peer/$3_side.py" "$4")
  echo "$result $1"
}

# compiled FUNCTION. Without SLEEF in view, Inductor's probe for vector instructions fails, and it
# writes scalar code.
compiled() {
  preload="${blas:-} $root/.env/peer_torch/lib/libsleef.so" in_python torch.compile torch inductor "$@"
}

case $step in
  chain) in_python JAX jax jax chain ;;
  mlp_small | mlp_large) in_python JAX jax jax mlp ;;
  mlp_bf16) compiled mlp_bf16 ;;
  bags*)
    in_python FBGEMM torch fbgemm "$step"
    # With one table, more threads can make it slower.
    OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 in_python 'FBGEMM, 1 thread' torch fbgemm "$step"
    ;;
  factorize* | dlrm) in_python FBGEMM torch fbgemm "$step" ;;
  spmm)
    result=$("$libtorch" spmm_expert cpu "$threads" "$variation" 2> >(grep -v Warning >&2))
    echo "$result libtorch, by hand"
    ;;
  gcn)
    need openblas # MKL is slow on AMD
    blas=$root/.env/peer_openblas/lib/libopenblas.so.0 compiled gcn
    ;;
  attention) compiled attention ;;
  sample) in_python pyg-lib pyg pyg sample spmm ;;
  pruned*)
    in_python SparseProp torch sparseprop linear
    in_python 'JAX, dense' jax jax linear
    ;;
  unpruned) in_python JAX jax jax linear ;;
  cholesky)
    in_python PARDISO torch pardiso cholesky
    in_python CHOLMOD openblas scipy cholesky
    ;;
  lu) in_python SuperLU openblas scipy lu ;;
esac
