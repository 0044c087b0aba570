// The fused sum-and-update. The gradients of a few rows at a time are summed into a tile that stays
// in the first-level cache, and applied from there.

#include "lacuna/tensor/cpu/update.h"

#include "lacuna/sparse/cpu/backend.h"
#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/dispatch.h"
#include "lacuna/tensor/kernels/index_kernels.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::cpu {
namespace {

// A row that is too long for one span is cut at the multiples of this among all entries.
constexpr int64_t kChunk = kMostSpanEntries / 2;

// The workspace has a row for each chunk, and then for each group if one does not fit in a tile.
template <class T>
class LookupUpdate {
 public:
  LookupUpdate(const LookupUpdateArgs& args, const Storage& workspace)
      : args_(args),
        offsets_(args.sums.offsets),
        width_(args.sums.width),
        chunks_(reinterpret_cast<T*>(workspace.address())) {}

  static int64_t workspace_bytes(const SpmmArgs& sums) {
    return (sums.entries / kChunk + (sums.width > kTile ? sums.rows : 0)) * sums.width *
           int64_t{sizeof(T)};
  }

  void sum_chunks() const {
    const auto group_of = [&](int64_t chunk) {
      return fn::segment_of(offsets_, args_.sums.rows, chunk * kChunk);
    };
    const auto is_needed = [&](int64_t chunk) {
      const int64_t group = group_of(chunk);
      return is_long(group) && offsets_[group + 1] >= (chunk + 1) * kChunk;
    };
    const int64_t chunks = args_.sums.entries / kChunk;
    int64_t first = 0;
    while (first < chunks && !is_needed(first)) ++first;
    parallel_each(chunks - first, kChunk * width_, [&](int64_t i) {
      const int64_t chunk = first + i;
      if (!is_needed(chunk)) return;
      sum({group_of(chunk), group_of(chunk) + 1, chunk * kChunk, (chunk + 1) * kChunk}, nullptr,
          chunks_ + chunk * width_);
    });
  }

  void apply() const {
    const int64_t listed = args_.update.listed;
    const int64_t groups = listed - (args_.update.listed_rows[listed - 1] == args_.update.rows);
    const int64_t work = (4 + args_.sums.entries / listed / 2) * width_ + 32;
    // Each piece starts with rows that nothing has prefetched, so the pieces are long.
    parallel_for(groups, 4 * grain_for(work), [&](int64_t first, int64_t end) {
      alignas(kCacheLine) T stage[kTile];
      while (first < end) {
        T* tile = width_ > kTile ? chunks_ + (args_.sums.entries / kChunk + first) * width_ : stage;
        const int64_t count =
            sum_tile(first, smaller(end - first, larger(kTile / width_, 1)), tile);
        update_listed_rows(args_.update, args_.step, first, first + count, Output::of(tile));
        first += count;
      }
    });
  }

 private:
  static constexpr int64_t kTile = (32 << 10) / sizeof(T);

  bool is_long(int64_t group) const {
    return offsets_[group + 1] - offsets_[group] > kMostSpanEntries;
  }

  void sum(const RowSpan& span, const T* start, T* out) const {
    dispatch<T>([&]<Isa I>() { spmm_rows<I>(args_.sums, nullptr, span, start, out); });
  }

  // Sums at least one group and at most `most`, and returns how many.
  int64_t sum_tile(int64_t first, int64_t most, T* tile) const {
    const int64_t begin = offsets_[first];
    if (!is_long(first)) {
      const int64_t count = first_where(
          most, [&](int64_t i) { return offsets_[first + i + 1] - begin > kMostSpanEntries; });
      sum({first, first + count, begin, offsets_[first + count]}, nullptr, tile);
      return count;
    }
    const int64_t end = offsets_[first + 1];
    const int64_t first_chunk = ceil_div(begin, kChunk);
    const int64_t end_chunk = end / kChunk;
    for (int64_t j = 0; j < width_; ++j) {
      LongSum<T> total = 0;
      for (int64_t chunk = first_chunk; chunk < end_chunk; ++chunk)
        total += chunks_[chunk * width_ + j];
      tile[j] = static_cast<T>(total);
    }
    sum({first, first + 1, begin, first_chunk * kChunk}, tile, tile);
    sum({first, first + 1, end_chunk * kChunk, end}, tile, tile);
    return 1;
  }

  const LookupUpdateArgs& args_;
  IndexInput offsets_;
  int64_t width_;
  T* chunks_;
};

}  // namespace

Ref<Storage> CpuSparseBackend::sum_long_rows(const LookupUpdateArgs& args) {
  return visit_floating_dtype(args.sums.dense.dtype, [&]<class T>(T) {
    Ref<Storage> workspace = Storage::allocate(LookupUpdate<T>::workspace_bytes(args.sums), kCPU);
    LookupUpdate<T>(args, *workspace).sum_chunks();
    return workspace;
  });
}

void CpuSparseBackend::update_rows(const LookupUpdateArgs& args, const Storage& workspace) {
  visit_floating_dtype(args.sums.dense.dtype,
                       [&]<class T>(T) { LookupUpdate<T>(args, workspace).apply(); });
}

}  // namespace lacuna::cpu
