#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/thread_pool.h"
#include "lacuna/tensor/kernels/ranking.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kRun = 64;
constexpr int64_t kRunsAtOnce = 64;

// Few values of a long row are ever kept, so vectors find the best of each run first, and only a
// run whose best would be kept is looked into.
template <class T>
void rank_row(const T* row, int64_t length, int64_t* best, int64_t k, bool largest) {
  fn::Ranking<T> ranking(row, best, k, largest);
  int64_t next = k;
  while (const int64_t runs = smaller(kRunsAtOnce, (length - next) / kRun)) {
    T extremes[kRunsAtOnce];
    dispatch<T>([&]<Isa I>() {
      fold_each_row<I, T>(largest ? Fold::kMax : Fold::kMin, {row + next, kRun, runs, kRun},
                          extremes, 1);
    });
    for (int64_t run = 0; run < runs; ++run, next += kRun) {
      if (!fn::is_nan(extremes[run]) && !ranking.admits(extremes[run])) continue;
      for (int64_t i = 0; i < kRun; ++i) ranking.offer(next + i);
    }
  }
  for (; next < length; ++next) ranking.offer(next);
  ranking.finish();
}

}  // namespace

void CpuBackend::top_k(const TopKArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) {
    parallel_each(args.rows, args.length + 32 * args.k, [&](int64_t row) {
      rank_row(args.in.as<T>() + row * args.length, args.length, args.out + row * args.k, args.k,
               args.largest);
    });
  });
}

}  // namespace lacuna::cpu
