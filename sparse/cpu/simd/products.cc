#include <concepts>

#include "lacuna/sparse/cpu/simd/loops.h"
#include "lacuna/sparse/kernels/winners.h"
#include "lacuna/tensor/cpu/simd/lanes.h"
#include "lacuna/tensor/cpu/simd/prefetch.h"

namespace lacuna::cpu {
namespace {

// Each width of a strip is a loop to compile, so the build for old x86 processors has few.
#if defined(__x86_64__) && !defined(LACUNA_WIDE)
constexpr bool kIsFallback = true;
#else
constexpr bool kIsFallback = false;
#endif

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

// A span's weights and dense row pointers as plain arrays, so that the inner loops need not branch
// on the index width or the weights' order. The dense rows have elements of type Stored.
template <class T, class Stored>
class RowEntries {
 public:
  [[gnu::flatten]] RowEntries(const SpmmArgs args, const RowSpan span)
      : args_(args),
        span_(span),
        count_(smaller(args.offsets[span.end_row], span.end_entry) - span.first_entry) {
    const int64_t first = span.first_entry;
    const int64_t count = count_;
    const int64_t known = smaller(count + kPrefetchDistance, args.entries - first);
    for (int64_t k = 0; k < known; ++k)
      rows_[k] = args.dense.as<Stored>() + args.columns[first + k] * args.dense_stride;
    for (int64_t k = known; k < count + kPrefetchDistance; ++k) rows_[k] = args.dense.as<Stored>();
    const T* weights = args.weights.as<T>();
    if (!weights) {
      for (int64_t k = 0; k < count; ++k) gathered_weights_[k] = 1;
    } else if (args.weight_order.is_identity()) {
      weights_ = weights + first;
    } else {
      for (int64_t k = 0; k < count; ++k)
        gathered_weights_[k] = weights[args.weight_order[first + k]];
    }
  }

  // Reduces each row: the total starts as `empty`, each entry replaces it by
  // `add(total, k, row, weight, dense row)`, and then `finish(row, total, has entries)` gets it.
  template <class R, class Total, class Add, class Finish>
  void fold_rows(int64_t width, const Total empty, const Add& add, const Finish& finish) const {
    const IndexInput offsets = args_.offsets;
    const RowSpan span = span_;
    const T* weights = weights_;
    const bool prefetches =
        args_.dense_rows * args_.dense_stride * int64_t{sizeof(Stored)} > kSmallestPrefetched;
    int64_t k = 0;
    for (int64_t row = span.first_row; row < span.end_row; ++row) {
      const int64_t end = smaller(offsets[row + 1], span.end_entry) - span.first_entry;
      const bool has_entries = k < end;
      Total total = empty;
      for (; k < end; ++k) {
        if (prefetches) prefetch_row(rows_[k + kPrefetchDistance], width);
        if constexpr (fn::WinnerFold<R>) {
          if (R::kReadsTarget && prefetches)
            prefetch_row(target_beside(rows_[k + kPrefetchDistance]), width);
        }
        total = add(total, k, row, weights[k], rows_[k]);
      }
      finish(row - span.first_row, total, has_entries);
    }
  }

  // One term of a reduction in fn::WinnerFolds. `gathered` points into the dense row that the entry
  // selects, `at` is the offset of the same column in the output row, and `load` reads from either.
  template <fn::WinnerFold R, class Load>
  auto winner_term(int64_t k, int64_t at, const T* gathered, const Load& load) const {
    using V = decltype(load(gathered));
    return R::term(V(weights_[k]), V(fn::entry_tag<T>(args_.weight_order[span_.first_entry + k])),
                   load(gathered), R::kReadsOwn ? load(args_.winners.own.as<T>() + at) : V(0),
                   R::kReadsTarget ? load(target_beside(gathered)) : V(0));
  }

  void skip_columns(int64_t columns) {
    for (int64_t k = 0, end = count_ + kPrefetchDistance; k < end; ++k) rows_[k] += columns;
  }

  int64_t count() const { return count_; }

 private:
  const T* target_beside(const T* gathered) const {
    return args_.winners.target.as<T>() + (gathered - args_.dense.as<T>());
  }

  SpmmArgs args_;
  RowSpan span_;
  int64_t count_;

  const Stored* rows_[kMostSpanEntries + kPrefetchDistance];
  T gathered_weights_[kMostSpanEntries];
  const T* weights_ = gathered_weights_;
};

// The dense operands of a span, each `width` columns wide. `samples` has one number for each entry.
template <class T>
struct Operands {
  T* out;
  int64_t out_stride;
  const T* start;  // if there is one
  int64_t width;
  const T* partner;
  T* samples;
};

template <class R, bool kSamples, class T, class Stored>
[[gnu::flatten]] void fold_single_column(const RowEntries<T, Stored>& entries,
                                         const Operands<T> to) {
  entries.template fold_rows<R>(
      1, R::template kIdentity<T>,
      [&](T total, int64_t k, int64_t row, T weight, const Stored* x) {
        if constexpr (fn::WinnerFold<R>)
          return R::apply(
              total, entries.template winner_term<R>(k, row, x, [](const T* at) { return *at; }));
        if constexpr (kSamples) to.samples[k] = to.partner[row] * *x;
        return fold_in<R, T>(total, weight, *x);
      },
      [&](int64_t row, T total, bool has_entries) {
        to.out[row * to.out_stride] = to.start      ? R::apply(to.start[row], total)
                                      : has_entries ? total
                                                    : T{0};
      });
}

// Register blocking: reduces a strip of kVectors vectors of columns, from `column` on. The last
// vector has `tail` lanes.
template <class R, bool kSamples, int kVectors, class T, class Stored, class Tail>
[[gnu::flatten, gnu::noinline]] void fold_strip(const RowEntries<T, Stored>& entries,
                                                const Operands<T> to, int64_t column, Tail tail) {
  using V = Lanes<T>;
  const auto count = [&](int v) -> int64_t { return v < kVectors - 1 ? V::kCount : int64_t{tail}; };
  struct Totals {
    V of[kVectors];
  } empty;
#pragma GCC unroll 8
  for (V& total : empty.of) total = V(R::template kIdentity<T>);
  entries.template fold_rows<R>(
      kVectors * V::kCount, empty,
      [&](Totals totals, int64_t k, int64_t row, T weight, const Stored* x) {
        const T* partner = kSamples ? to.partner + row * to.width + column : nullptr;
        V dot(0);  // NOLINT(misc-const-correctness): it is, without samples
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          const V element = V::load(x + v * V::kCount, count(v));
          if constexpr (fn::WinnerFold<R>) {
            const auto load = [&](const T* at) { return V::load(at + v * V::kCount, count(v)); };
            totals.of[v] = R::apply(
                totals.of[v], entries.template winner_term<R>(k, row * to.width + column, x, load));
          } else {
            totals.of[v] = fold_in<R>(totals.of[v], V(weight), element);
          }
          if constexpr (kSamples)
            dot = multiply_add(V::load(partner + v * V::kCount, count(v)), element, dot);
        }
        if constexpr (kSamples) to.samples[k] += dot.fold(R());
        return totals;
      },
      [&](int64_t row, Totals totals, bool has_entries) {
        const int64_t at = row * to.width + column;
#pragma GCC unroll 8
        for (int v = 0; v < kVectors; ++v) {
          const V total =
              to.start ? V(R::apply(V::load(to.start + at + v * V::kCount, count(v)), totals.of[v]))
              : has_entries ? totals.of[v]
                            : V(0);
          total.store(to.out + row * to.out_stride + column + v * V::kCount, count(v));
        }
      });
}

template <class R, bool kSamples, int kVectors, class T, class Stored>
void fold_narrowest_strip(const RowEntries<T, Stored>& entries, const Operands<T>& to,
                          int64_t column) {
  constexpr int64_t kCount = Lanes<T>::kCount;
  const int64_t tail = smaller(kCount, to.width - column - (kVectors - 1) * kCount);
  if constexpr (kVectors > 1) {
    if (tail <= 0) return fold_narrowest_strip<R, kSamples, kVectors - 1>(entries, to, column);
  }
  if (tail < kCount) return fold_strip<R, kSamples, kVectors>(entries, to, column, tail);
  fold_strip<R, kSamples, kVectors>(entries, to, column, std::integral_constant<int64_t, kCount>());
}

template <class T>
T weight_gradient(const SddmmArgs& job, int64_t k) {
  using V = Lanes<T>;
  const int64_t row = job.rows[k] * job.width;
  const T* x = job.b.as<T>() + job.columns[k] * job.width;
  const V weight(job.weights.as<T>()[k]);
  const V tag(fn::entry_tag<T>(k));
  return fold_vectors<fn::Sum, T>(job.width, [&](int64_t j, auto count) {
    return fn::weight_gradient(job.by_tag, weight, tag, V::load(job.a.as<T>() + row + j, count),
                               V::load(x + j, count), V::load(job.target.as<T>() + row + j, count));
  });
}

template <class R, bool kSamples, class T, class Stored>
void fold_columns(RowEntries<T, Stored>& entries, const Operands<T>& to) {
  if (to.width == 1) return fold_single_column<R, kSamples>(entries, to);
  constexpr int kVectors = std::integral<T> || std::same_as<R, fn::Product> || kIsFallback ? 2
                           : std::same_as<R, fn::Sum> && !HalfType<Stored>                 ? 8
                                                                                           : 4;
  for (int64_t column = 0; column < to.width; column += kVectors * Lanes<T>::kCount) {
    if (column > 0) entries.skip_columns(kVectors * Lanes<T>::kCount);
    fold_narrowest_strip<R, kSamples, kVectors>(entries, to, column);
  }
}

// A plain product with one contiguous column needs none of RowEntries' preparation.
template <class T>
[[gnu::flatten, gnu::noinline]] void multiply_vector(const SpmmArgs args, const RowSpan span,
                                                     T* out) {
  const T* weights = args.weights.as<T>();
  const T* x = args.dense.as<T>();
  const auto term = [&](int64_t k) { return weights[k] * x[args.columns.at<int32_t>(k)]; };
  int64_t k = span.first_entry;
  for (int64_t row = span.first_row; row < span.end_row; ++row) {
    T total = 0;
    // Four terms at a time shorten the chain of sums. As a loop of their own the compiler would
    // vectorise them, which slows short rows.
    for (const int64_t end = smaller(args.offsets[row + 1], span.end_entry); k < end;) {
      const bool has_four = k + 4 <= end;
      total += has_four ? (term(k) + term(k + 1)) + (term(k + 2) + term(k + 3)) : term(k);
      k += has_four ? 4 : 1;
    }
    *out++ = total;
  }
}

template <class T>
void fold_span(const SpmmArgs& args, const Samples* samples, const RowSpan& span, const T* start,
               T* out) {
  const Operands<T> to = {out, args.out_stride, start, args.width, nullptr, nullptr};
  if constexpr (std::same_as<T, float>) {
    const auto sum_halves = [&]<class Stored>(Stored) {
      RowEntries<T, Stored> halves(args, span);
      fold_columns<fn::Sum, false>(halves, to);
    };
    if (args.dense.dtype == kHalf) return sum_halves(Half());
    if (args.dense.dtype == kBFloat16) return sum_halves(BFloat16());
  }
  const bool is_plain = args.fold == Fold::kSum && args.winners.fold < 0 && !samples && !start;
  if (is_plain && args.dense_stride == 1 && args.out_stride == 1 && args.width == 1 &&
      args.weights.data && args.weight_order.is_identity() && !args.columns.is_identity() &&
      !args.columns.is_wide() && args.dense_rows * int64_t{sizeof(T)} <= kSmallestPrefetched)
    return multiply_vector(args, span, out);
  RowEntries<T, T> entries(args, span);
  const auto fold = [&]<class R>(R) { fold_columns<R, false>(entries, to); };
  if (!samples && args.winners.fold < 0) return visit_fold(args.fold, fold);
  if constexpr (std::floating_point<T>) {
    if (!samples) return fn::WinnerFolds::visit(args.winners.fold, fold);
    T found[kMostSpanEntries];
    for (int64_t k = 0; k < entries.count(); ++k) found[k] = 0;
    fold_columns<fn::Sum, true, T>(
        entries, {out, args.out_stride, start, args.width, samples->partner.as<T>(), found});
    const IndexInput order = args.weight_order;
    for (int64_t k = 0; k < entries.count(); ++k)
      samples->out.as<T>()[order[span.first_entry + k]] = found[k];
  }
}

}  // namespace

template <Isa, class T>
void spmm_rows(const SpmmArgs& args, const Samples* samples, const RowSpan& span, const T* start,
               T* out) {
  if (span.first_row < span.end_row) fold_span(args, samples, span, start, out);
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
    if constexpr (std::floating_point<T>) {
      if (job.target.data) {
        out[k] = weight_gradient<T>(job, k);
        continue;
      }
    }
    out[k] = dot(a + job.rows[k] * job.width, b + job.columns[k] * job.width, job.width);
  }
}

#define INSTANTIATE(T)                                                                          \
  template void spmm_rows<kIsa>(const SpmmArgs&, const Samples*, const RowSpan&, const T*, T*); \
  template void sddmm_entries<kIsa, T>(const SddmmArgs&, int64_t, int64_t);
LACUNA_FOR_COMPUTE_TYPES(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lacuna::cpu
