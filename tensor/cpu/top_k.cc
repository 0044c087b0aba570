#include <algorithm>
#include <span>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/kernels/ranking.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

constexpr int64_t kRun = 64;
constexpr int64_t kRunsAtOnce = 64;

// Few values of a long row ever enter the heap. So a SIMD pass first finds the best of each block
// of kRun values, and a block is scanned only if its best would enter.
template <class T>
void rank_row(const TopKArgs& args, int64_t number) {
  const int64_t length = args.length;
  const T* row = args.in.as<T>() + number * length;
  fn::Ranking<T> ranking(row, args.out + number * args.k, args.k, args.largest);
  int64_t next = args.k;
  while (const int64_t runs = smaller(kRunsAtOnce, (length - next) / kRun)) {
    T extremes[kRunsAtOnce];
    dispatch<T>([&]<Isa I>() {
      fold_each_row<I, T>(args.largest ? Fold::kMax : Fold::kMin, {row + next, kRun, runs, kRun},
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

// Quickselect finds the value. Of the elements that have it, the earlier ones rank first.
template <class T>
int64_t select_in_row(const TopKArgs& args, int64_t number) {
  const std::span row(args.in.as<T>() + number * args.length, args.length);
  const auto beats = [largest = args.largest](T a, T b) { return fn::beats(a, b, largest); };
  const Scratch<T> copy(args.length);
  T* chosen = copy.data() + args.k - 1;
  std::nth_element(copy.data(), chosen, std::ranges::copy(row, copy.data()).out, beats);
  int64_t ties = std::count_if(copy.data(), chosen, [&](T x) { return !beats(x, *chosen); });
  const auto is_chosen = [&](T x) {
    return (x == *chosen || (fn::is_nan(x) && fn::is_nan(*chosen))) && ties-- == 0;
  };
  return std::ranges::find_if(row, is_chosen) - row.begin();
}

}  // namespace

bool CpuBackend::try_select(const TopKArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) {
    parallel_each(args.rows, 16 * args.length,
                  [&](int64_t row) { args.out[row] = select_in_row<T>(args, row); });
  });
  return true;
}

void CpuBackend::top_k(const TopKArgs& args) {
  visit_compute_dtype(args.in.dtype, [&]<class T>(T) {
    parallel_each(args.rows, args.length + 32 * args.k,
                  [&](int64_t row) { rank_row<T>(args, row); });
  });
}

}  // namespace lacuna::cpu
