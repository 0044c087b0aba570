#!/usr/bin/env bash
# build.sh PYTHON PROGRAM SOURCE...: compiles sources against the libtorch of that Python's PyTorch,
# unless the program is newer than they and their headers are. Run it from the root.
set -euo pipefail
python=$1 program=$2
shift 2

headers=$(sed -n 's|^#include "\(.*\)"$|\1|p' "$@" | sed 's|^lacuna/lacuna.h$|tensor sparse engine autograd train|')
[[ -x $program && -z $(find "$@" $headers -newer "$program") ]] && exit

torch=$("$python" -c 'import torch; print(torch.__path__[0])')
prefix=$("$python" -c 'import sys; print(sys.prefix)')
libraries=(-ltorch -ltorch_cpu -lc10)
[[ -f $torch/lib/libtorch_cuda.so ]] && libraries+=(-ltorch_cuda)

echo "compiling $(basename "$program") against $torch" >&2
printf '#include "%s"\n' "$@" | "${CXX:-g++}" -std=c++23 -O2 -w -DLACUNA_PEER -x c++ - -x none -o "$program" \
  -I. "-isystem"{"$torch","$prefix"}/include{,/torch/csrc/api/include} \
  "-L$torch/lib" "-L$prefix/lib" "-Wl,-rpath,$prefix/lib:$torch/lib,-rpath-link,$prefix/lib" \
  -Wl,--no-as-needed,--allow-shlib-undefined "${libraries[@]}" ${PEER_FLAGS:-}
