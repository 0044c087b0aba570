#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/cuda/kernels/kernel.h"
#include "lacuna/tensor/cuda/scratch.h"

// A tree reduction: a long dimension is reduced in chunks of a fixed size, and then the chunks'
// results in the same way. That keeps sums accurate and needs no atomics, whose order would vary
// between runs.

namespace lacuna::cuda {
namespace {

constexpr int64_t kShortestRankedPiece = 256;

template <class T>
void fold(const ReduceArgs& args, const T* shifts = nullptr) {
  const int64_t pieces = ceil_div(args.length, FoldPieces<T>::kPerThread);
  const int64_t threads = args.outer * pieces * args.inner;
  if (pieces == 1) return launch(threads, FoldPieces<T>{args, pieces, shifts});
  const Scratch partial(threads, args.out.dtype);
  ReduceArgs first = args;
  first.out = partial.elements();
  launch(threads, FoldPieces<T>{first, pieces, shifts});
  fold<T>({args.fold, args.out, partial.elements(), args.outer, pieces, args.inner});
}

template <class T>
void rank(const TopKArgs& args, const int64_t* origins = nullptr) {
  const int64_t pieces = args.length / larger(kShortestRankedPiece, 8 * args.k);
  if (pieces <= 1) return launch(args.rows, RankPieces<T>{args, 1, origins, nullptr});
  const Scratch positions(args.rows * pieces * args.k, kLong);
  const Scratch values(args.rows * pieces * args.k, args.in.dtype);
  TopKArgs first = args;
  first.out = positions.as<int64_t>();
  launch(args.rows * pieces, RankPieces<T>{first, pieces, origins, values.as<T>()});
  rank<T>({args.out, values.elements(), args.rows, pieces * args.k, args.k, args.largest},
          first.out);
}

}  // namespace

void CudaBackend::reduce(const ReduceArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) { fold<T>(args); });
}

void CudaBackend::softmax(const SoftmaxArgs& args) {
  const Scratch largest(args.rows, args.in.dtype);
  const Scratch totals(args.rows, args.in.dtype);
  visit_floating_dtype(args.in.dtype, [&]<class T>(T) {
    fold<T>({Fold::kMax, largest.elements(), args.in, args.rows, args.length, 1});
    fold<T>({Fold::kSum, totals.elements(), args.in, args.rows, args.length, 1}, largest.as<T>());
    launch(args.rows * args.length, Normalise<T>{args, largest.as<T>(), totals.as<T>()});
  });
}

void CudaBackend::top_k(const TopKArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) { rank<T>(args); });
}

}  // namespace lacuna::cuda
