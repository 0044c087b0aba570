#include <atomic>

#include "lacuna/tensor/cpu/backend.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

// These two give some of the listed rows their new stamp, and return how many elements of `stale`
// they have filled.

// All rows are listed. Neighbours often have one stamp, and are then taken as one long row.
int64_t claim_range(const SettleArgs& args, int64_t row, int64_t end, StaleRows* stale) {
  int64_t count = 0;
  while (row < end) {
    const int64_t first = row;
    const uint32_t stamp = args.stamps[row];
    while (row < end && args.stamps[row] == stamp) args.stamps[row++] = args.new_stamp;
    if (stamp < args.now) stale[count++] = {first, row - first, stamp};
  }
  return count;
}

// A row that is listed twice belongs to the thread that changes its stamp.
int64_t claim_listed(const SettleArgs& args, int64_t begin, int64_t end, StaleRows* stale) {
  int64_t count = 0;
  for (int64_t i = begin; i < end; ++i) {
    if (i + kPrefetchDistance < args.listed)
      prefetch_row(args.stamps + args.first_row + args.listed_rows[i + kPrefetchDistance], 1);
    const int64_t row = args.first_row + args.listed_rows[i];
    if (row == args.rows) continue;
    const std::atomic_ref stamp(args.stamps[row]);
    if (stamp.load(std::memory_order_relaxed) < args.now) {
      const uint32_t old = stamp.exchange(args.new_stamp, std::memory_order_relaxed);
      if (old < args.now) stale[count++] = {row, 1, old};
    } else if (args.new_stamp > args.now) {
      stamp.store(args.new_stamp, std::memory_order_relaxed);
    }
  }
  return count;
}

}  // namespace

void CpuBackend::settle(const SettleArgs& args) {
  constexpr int64_t kBatch = 256;
  const auto claim = args.listed_rows.is_identity() ? claim_range : claim_listed;
  parallel_for(args.listed, grain_for(args.width), [&](int64_t begin, int64_t end) {
    for (StaleRows stale[kBatch]; begin < end; begin += kBatch) {
      const int64_t count = claim(args, begin, smaller(end, begin + kBatch), stale);
      visit_floating_dtype(compute_dtype(args.parameter.dtype), [&]<class T>(T) {
        dispatch<T>([&]<Isa I>() { settle_rows<I, T>(args, stale, count); });
      });
    }
  });
}

}  // namespace lacuna::cpu
