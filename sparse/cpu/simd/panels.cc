#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// Calls `body` with a panel's number of vectors as a constant. It is 1, or even.
template <class T, int kVectors = smaller(kMostPanelVectors, kPanelRowBytes / sizeof(Lanes<T>)),
          class Body>
void with_panel_vectors(int vectors, const Body& body) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return with_panel_vectors<T, larger(kVectors - 2, 1)>(vectors, body);
  }
  body(std::integral_constant<int, kVectors>());
}

// Register tiling: the sums of kHeight rows, over kStep of their vectors. A small tile alternates
// between two sets of sums, so that a multiply-add need not wait for the one before.
template <int kHeight, int kStep, int kVectors, class T>
void multiply_segment(const Segment segment, const uint16_t* columns, const T* values,
                      const Lanes<T>* in, Lanes<T>* out) {
  using V = Lanes<T>;
  constexpr int kWays = kHeight * kStep <= 4 ? 2 : 1;
  V sums[kWays][kHeight][kStep];
#pragma GCC unroll 16
  for (int i = 0; i < kWays * kHeight * kStep; ++i)
    sums[i / kStep / kHeight][i / kStep % kHeight][i % kStep] = V(0);
  const auto add = [&](int way, int64_t k) {
    const V* x = in + int64_t{columns[k]} * kVectors;
#pragma GCC unroll 4
    for (int r = 0; r < kHeight; ++r) {
      const V weight(values[int64_t{r} * segment.row_length + k]);
#pragma GCC unroll 8
      for (int v = 0; v < kStep; ++v) sums[way][r][v] = multiply_add(weight, x[v], sums[way][r][v]);
    }
  };
  const int64_t count = segment.count;
  int64_t k = 0;
  for (; k + kWays <= count; k += kWays) {
    add(0, k);
    if constexpr (kWays > 1) add(1, k + 1);
  }
  if (k < count) add(0, k);
#pragma GCC unroll 16
  for (int i = 0; i < kHeight * kStep; ++i) {
    const int r = i / kStep;
    const int v = i % kStep;
    out[r * kVectors + v] =
        out[r * kVectors + v] + (kWays > 1 ? sums[0][r][v] + sums[kWays - 1][r][v] : sums[0][r][v]);
  }
}

template <int kHeight, int kVectors, class T>
[[gnu::flatten, gnu::noinline]] void multiply_segments(const PanelTile<T> tile, const T* values) {
  using V = Lanes<T>;
  constexpr int kStep = kHeight == 1                           ? kVectors
                        : kRegisters > 16 && kVectors % 4 == 0 ? 4
                                                               : smaller(kVectors, 2);
  const auto* in = reinterpret_cast<const V*>(tile.by_column);
  auto* out = reinterpret_cast<V*>(tile.by_row);
  const uint16_t* columns = tile.columns;
  for (const Segment* segment = tile.segments; segment < tile.end; columns += segment++->count) {
    const Segment ahead = segment[kSegmentLookahead];
    for (int64_t r = 0; r < kHeight; ++r) {
      __builtin_prefetch(values + ahead.first + r * ahead.row_length);
      __builtin_prefetch(values + ahead.first + r * ahead.row_length + ahead.count - 1);
      prefetch_row(out + (segment[1].row + r) * kVectors, kVectors);
    }
#pragma GCC unroll 1
    for (int v = 0; v < kVectors; v += kStep)
      multiply_segment<kHeight, kStep, kVectors>(*segment, columns, values + segment->first, in + v,
                                                 out + int64_t{segment->row} * kVectors + v);
  }
}

template <int kVectors, class V>
V dot_lanes(const V* a, const V* b) {
  constexpr int kWays = kVectors > 2 ? 2 : 1;
  V dots[kWays];
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v)
    dots[v % kWays] = v < kWays ? a[v] * b[v] : multiply_add(a[v], b[v], dots[v % kWays]);
  return kWays > 1 ? dots[0] + dots[kWays - 1] : dots[0];
}

// Each entry leaves a vector of partial sums, and those are folded a batch at a time.
template <int kVectors, class T>
[[gnu::flatten, gnu::noinline]] void sample_segments(const PanelTile<T> tile, T* sums) {
  using V = Lanes<T>;
  constexpr int64_t kBatch = 64;
  V partial[2 * kBatch + V::kCount];
  int64_t pending = 0;
  const auto fold = [&](int64_t i, auto count) {
    (V::load(sums + i, count) + sum_each(partial + i)).store(sums + i, count);
  };
  const auto* in = reinterpret_cast<const V*>(tile.by_column);
  const auto* rows = reinterpret_cast<const V*>(tile.by_row);
  const uint16_t* columns = tile.columns;
  for (const Segment* segment = tile.segments; segment < tile.end; columns += segment++->count) {
    for (int64_t r = 0; r < tile.height; ++r) {
      prefetch_row(rows + (segment[2].row + r) * kVectors, kVectors);
      V own[kVectors];
#pragma GCC unroll 8
      for (int v = 0; v < kVectors; ++v) own[v] = rows[(segment->row + r) * kVectors + v];
      for (int64_t first = 0, count = segment->count; first < count; first += kBatch) {
        for (int64_t k = first, end = smaller(count, first + kBatch); k < end; ++k)
          partial[pending++] = dot_lanes<kVectors>(own, in + int64_t{columns[k]} * kVectors);
        if (pending < kBatch) continue;
        for_each_vector<T>(kBatch, fold);
        sums += kBatch;
        pending -= kBatch;
        for (int64_t i = 0; i < pending; ++i) partial[i] = partial[kBatch + i];
      }
    }
  }
  for (int64_t i = 0; i < V::kCount; ++i) partial[pending + i] = V(0);
  for_each_vector<T>(pending, fold);
}

}  // namespace

template <Isa, class T>
void multiply_panel(const PanelTile<T>& tile, const T* values) {
  with_panel_vectors<T>(tile.vectors, [&](auto vectors) {
    tile.height == 1 ? multiply_segments<1, vectors>(tile, values)
                     : multiply_segments<kBlockHeight, vectors>(tile, values);
  });
}

template <Isa, class T>
void sample_panels(const PanelTile<T>& tile, T* sums) {
  with_panel_vectors<T>(tile.vectors, [&](auto vectors) { sample_segments<vectors>(tile, sums); });
}

#define INSTANTIATE(T)                                               \
  template void multiply_panel<kIsa>(const PanelTile<T>&, const T*); \
  template void sample_panels<kIsa>(const PanelTile<T>&, T*);
LACUNA_FOR_FLOATING_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
