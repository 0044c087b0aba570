#include <concepts>

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// An operand smaller than this is in the cache already.
constexpr int64_t kSmallestPrefetched = int64_t{512} << 10;

template <class R, class V>
V fold_in(V total, V weight, V element) {
  if constexpr (std::same_as<R, fn::Sum> && !std::is_arithmetic_v<V>) {
    return multiply_add(weight, element, total);
  } else {
    return R::apply(total, V(weight * element));
  }
}

// Calls `add(row, weight, its place, dense row)` for each entry of a row, and `emit(row, has
// entries)` after it.
template <class T, class Add, class Emit>
void for_each_entry(const SpmmArgs args, const RowSpan span, int64_t column, int64_t width,
                    const T* samples, const Add& add, const Emit& emit) {
  const T* weights = args.weights.as<T>();
  const T* dense = args.dense.as<T>() + column;
  const bool scatters = weights && !args.weight_order.is_identity() &&
                        args.entries * int64_t{sizeof(T)} > kSmallestPrefetched;
  const bool prefetches =
      scatters || args.dense_rows * args.width * int64_t{sizeof(T)} > kSmallestPrefetched;
  const int64_t last_prefetch = prefetches ? args.entries - kPrefetchDistance : 0;
  int64_t k = span.first_entry;
  for (int64_t row = span.first_row; row < span.end_row; ++row) {
    const int64_t end = smaller(args.offsets[row + 1], span.end_entry);
    const bool has_entries = k < end;
    for (; k < end; ++k) {
      if (k < last_prefetch) {
        prefetch_row(dense + args.columns[k + kPrefetchDistance] * args.width, width);
        if (scatters) __builtin_prefetch(weights + args.weight_order[k + kPrefetchDistance]);
        if (scatters && samples)
          __builtin_prefetch(samples + args.weight_order[k + kPrefetchDistance]);
      }
      const int64_t place = args.weight_order[k];
      add(row, weights ? weights[place] : T{1}, place, dense + args.columns[k] * args.width);
    }
    emit(row - span.first_row, has_entries);
  }
}

template <class R, bool kSamples, class T>
[[gnu::flatten]] void fold_single_column(const SpmmArgs& args, const Samples* samples,
                                         const RowSpan& span, T* out) {
  T* sampled = kSamples ? samples->out.as<T>() : nullptr;
  const T* partner = kSamples ? samples->partner.as<T>() : nullptr;
  T total = R::template kIdentity<T>;
  for_each_entry<T>(
      args, span, 0, 1, sampled,
      [&](int64_t row, T weight, int64_t place, const T* x) {
        total = fold_in<R>(total, weight, *x);
        if constexpr (kSamples) sampled[place] = partner[row] * *x;
      },
      [&](int64_t row, bool has_entries) {
        out[row] = has_entries ? total : T{0};
        total = R::template kIdentity<T>;
      });
}

// The columns from `column` on, as many as fit in kVectors registers.
template <class R, bool kSamples, int kVectors, class T>
[[gnu::flatten, gnu::noinline]] void fold_strip(const SpmmArgs& args, const Samples* samples,
                                                const RowSpan& span, int64_t column, T* out) {
  using V = Lanes<T>;
  constexpr int kLast = kVectors - 1;
  const int64_t width = args.width;
  if constexpr (kVectors > 1) {
    if (width - column <= kLast * V::kCount)
      return fold_strip<R, kSamples, kLast>(args, samples, span, column, out);
  }
  const int64_t tail = smaller(V::kCount, width - column - kLast * V::kCount);
  T* sampled = kSamples ? samples->out.as<T>() : nullptr;
  const T* partner = kSamples ? samples->partner.as<T>() + column : nullptr;
  V totals[kVectors];
  for (V& total : totals) total = V(R::template kIdentity<T>);
  for_each_entry<T>(
      args, span, column, kVectors * V::kCount, sampled,
      [&](int64_t row, T weight, int64_t place, const T* x) {
        V dots[2] = {V(0), V(0)};
        for (int v = 0; v < kVectors; ++v) {
          const int64_t count = v < kLast ? V::kCount : tail;
          const V element = V::load(x + v * V::kCount, count);
          totals[v] = fold_in<R>(totals[v], V(weight), element);
          if constexpr (kSamples)
            dots[v % 2] = multiply_add(V::load(partner + row * width + v * V::kCount, count),
                                       element, dots[v % 2]);
        }
        if constexpr (kSamples)
          sampled[place] = (dots[0] + dots[1]).fold(R()) + (column > 0 ? sampled[place] : T{0});
      },
      [&](int64_t row, bool has_entries) {
        T* to = out + row * width + column;
        for (int v = 0; v < kVectors; ++v) {
          (has_entries ? totals[v] : V(0)).store(to + v * V::kCount, v < kLast ? V::kCount : tail);
          totals[v] = V(R::template kIdentity<T>);
        }
      });
}

template <class R, bool kSamples, class T>
void fold_columns(const SpmmArgs& args, const Samples* samples, const RowSpan& span, T* out) {
  if (args.width == 1) return fold_single_column<R, kSamples>(args, samples, span, out);
  constexpr int kVectors = std::same_as<R, fn::Sum> && std::floating_point<T> ? 8 : 2;
  for (int64_t column = 0; column < args.width; column += kVectors * Lanes<T>::kCount) {
    fold_strip<R, kSamples, kVectors>(args, samples, span, column, out);
  }
}

}  // namespace

template <Isa, class T>
void spmm_rows(const SpmmArgs& args, const Samples* samples, const RowSpan& span, T* out) {
  if constexpr (std::floating_point<T>) {
    if (samples) return fold_columns<fn::Sum, true>(args, samples, span, out);
  }
  visit_fold(args.fold, [&]<class R>(R) { fold_columns<R, false>(args, nullptr, span, out); });
}

template <Isa, class T>
[[gnu::flatten]] void sddmm_entries(const SddmmArgs& args, int64_t begin, int64_t end) {
  const SddmmArgs job = args;
  const T* a = job.a.as<T>();
  const T* b = job.b.as<T>();
  T* out = job.out.as<T>();
  for (int64_t k = begin; k < end; ++k) {
    if (k + kPrefetchDistance < job.entries) {
      prefetch_row(b + job.columns[k + kPrefetchDistance] * job.width, job.width);
    }
    out[k] = dot(a + job.rows[k] * job.width, b + job.columns[k] * job.width, job.width);
  }
}

#define INSTANTIATE(T)                                                                \
  template void spmm_rows<kIsa>(const SpmmArgs&, const Samples*, const RowSpan&, T*); \
  template void sddmm_entries<kIsa, T>(const SddmmArgs&, int64_t, int64_t);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)

}  // namespace lacuna::cpu
