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

// A span's entries as plain arrays, which keeps questions of index width and order out of the loops
// over them.
template <class T>
class Entries {
 public:
  [[gnu::flatten]] Entries(const SpmmArgs args, const RowSpan span)
      : args_(args),
        span_(span),
        count_(smaller(args.offsets[span.end_row], span.end_entry) - span.first_entry) {
    const int64_t first = span.first_entry;
    const int64_t count = count_;
    const int64_t known = smaller(count + kPrefetchDistance, args.entries - first);
    for (int64_t k = 0; k < known; ++k)
      rows_[k] = args.dense.as<T>() + args.columns[first + k] * args.width;
    for (int64_t k = known; k < count + kPrefetchDistance; ++k) rows_[k] = args.dense.as<T>();
    const T* weights = args.weights.as<T>();
    for (int64_t k = 0; k < count; ++k)
      weights_[k] = weights ? weights[args.weight_order[first + k]] : T{1};
  }

  // Calls `add(k, row, weight, dense row)` for each entry of a row, and `emit(row, has entries)`
  // after it.
  template <class Add, class Emit>
  void for_each(int64_t column, int64_t width, const Add& add, const Emit& emit) const {
    const IndexInput offsets = args_.offsets;
    const RowSpan span = span_;
    const bool prefetches =
        args_.dense_rows * args_.width * int64_t{sizeof(T)} > kSmallestPrefetched;
    int64_t k = 0;
    for (int64_t row = span.first_row; row < span.end_row; ++row) {
      const int64_t end = smaller(offsets[row + 1], span.end_entry) - span.first_entry;
      const bool has_entries = k < end;
      for (; k < end; ++k) {
        if (prefetches) prefetch_row(rows_[k + kPrefetchDistance] + column, width);
        add(k, row, weights_[k], rows_[k] + column);
      }
      emit(row - span.first_row, has_entries);
    }
  }

  int64_t count() const { return count_; }

 private:
  SpmmArgs args_;
  RowSpan span_;
  int64_t count_;

  const T* rows_[kMostSpanEntries + kPrefetchDistance];
  T weights_[kMostSpanEntries];
};

// The matrices of `width` columns that a span's rows meet. `samples` has a number for each of its
// entries.
template <class T>
struct Operands {
  T* out;
  int64_t width;
  const T* partner;
  T* samples;
};

template <class R, bool kSamples, class T>
[[gnu::flatten]] void fold_single_column(const Entries<T>& entries, const Operands<T> to) {
  T total = R::template kIdentity<T>;
  entries.for_each(
      0, 1,
      [&](int64_t k, int64_t row, T weight, const T* x) {
        total = fold_in<R>(total, weight, *x);
        if constexpr (kSamples) to.samples[k] = to.partner[row] * *x;
      },
      [&](int64_t row, bool has_entries) {
        to.out[row] = has_entries ? total : T{0};
        total = R::template kIdentity<T>;
      });
}

// The columns from `column` on, as many as fit in kVectors registers, of which the last has `tail`.
template <class R, bool kSamples, int kVectors, class T, class Tail>
[[gnu::flatten, gnu::noinline]] void fold_strip(const Entries<T>& entries, const Operands<T> to,
                                                int64_t column, Tail tail) {
  using V = Lanes<T>;
  const auto count = [&](int v) -> int64_t { return v < kVectors - 1 ? V::kCount : int64_t{tail}; };
  V totals[kVectors];
  for (V& total : totals) total = V(R::template kIdentity<T>);
  entries.for_each(
      column, kVectors * V::kCount,
      [&](int64_t k, int64_t row, T weight, const T* x) {
        V dot(0);  // NOLINT(misc-const-correctness): it is, without samples
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          const V element = V::load(x + v * V::kCount, count(v));
          totals[v] = fold_in<R>(totals[v], V(weight), element);
          if constexpr (kSamples)
            dot = multiply_add(
                V::load(to.partner + row * to.width + column + v * V::kCount, count(v)), element,
                dot);
        }
        if constexpr (kSamples) to.samples[k] += dot.fold(R());
      },
      [&](int64_t row, bool has_entries) {
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          (has_entries ? totals[v] : V(0))
              .store(to.out + row * to.width + column + v * V::kCount, count(v));
          totals[v] = V(R::template kIdentity<T>);
        }
      });
}

template <class R, bool kSamples, int kVectors, class T>
void fold_narrowest_strip(const Entries<T>& entries, const Operands<T>& to, int64_t column) {
  constexpr int64_t kCount = Lanes<T>::kCount;
  const int64_t tail = smaller(kCount, to.width - column - (kVectors - 1) * kCount);
  if constexpr (kVectors > 1) {
    if (tail <= 0) return fold_narrowest_strip<R, kSamples, kVectors - 1>(entries, to, column);
  }
  if (tail < kCount) return fold_strip<R, kSamples, kVectors>(entries, to, column, tail);
  fold_strip<R, kSamples, kVectors>(entries, to, column, std::integral_constant<int64_t, kCount>());
}

template <class R, bool kSamples, class T>
void fold_columns(const Entries<T>& entries, const Operands<T>& to) {
  if (to.width == 1) return fold_single_column<R, kSamples>(entries, to);
  constexpr int kVectors = std::same_as<R, fn::Sum> && std::floating_point<T> ? 8 : 2;
  for (int64_t column = 0; column < to.width; column += kVectors * Lanes<T>::kCount) {
    fold_narrowest_strip<R, kSamples, kVectors>(entries, to, column);
  }
}

}  // namespace

template <Isa, class T>
void spmm_rows(const SpmmArgs& args, const Samples* samples, const RowSpan& span, T* out) {
  if (span.first_row >= span.end_row) return;
  const Entries<T> entries(args, span);
  if (!samples) {
    visit_fold(args.fold, [&]<class R>(R) {
      fold_columns<R, false, T>(entries, {out, args.width, nullptr, nullptr});
    });
  } else if constexpr (std::floating_point<T>) {
    T found[kMostSpanEntries];
    for (int64_t k = 0; k < entries.count(); ++k) found[k] = 0;
    fold_columns<fn::Sum, true, T>(entries, {out, args.width, samples->partner.as<T>(), found});
    const IndexInput order = args.weight_order;
    for (int64_t k = 0; k < entries.count(); ++k)
      samples->out.as<T>()[order[span.first_entry + k]] = found[k];
  }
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
