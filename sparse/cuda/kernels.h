#pragma once

#include <variant>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/sparse/kernels/sparse_dot.h"
#include "lacuna/sparse/kernels/winners.h"
#include "lacuna/tensor/support/integers.h"

// The sparse kernels, under the rules of tensor/cuda/kernels/kernel.h. A thread owns one element of
// the result, so there are no atomic additions. SpMM takes two passes, so that no thread walks a
// long row alone: the first reduces each aligned chunk of kRun entries that lies within one row,
// and the second combines the chunks.

namespace lacuna::cuda {

inline constexpr int64_t kRun = 64;

/// Folds `term(i)` over [begin, end). Taking it in blocks keeps a long sum accurate.
template <class R, class T, class Term>
LACUNA_PORTABLE T fold_terms(int64_t begin, int64_t end, const Term& term) {
  constexpr int64_t kBlock = 256;
  T total = R::template kIdentity<T>;
  for (int64_t i = begin; i < end;) {
    T block = R::template kIdentity<T>;
    for (const int64_t stop = smaller(end, i + kBlock); i < stop; ++i)
      block = R::apply(block, term(i));
    total = R::apply(total, block);
  }
  return total;
}

/// Folds some entries of a row, for one column.
template <class R, class T>
LACUNA_PORTABLE T fold_entries(const SpmmArgs& args, int64_t row, int64_t begin, int64_t end,
                               int64_t column) {
  const T* weights = args.weights.as<T>();
  return fold_terms<R, T>(begin, end, [&](int64_t k) {
    const int64_t at = args.columns[k] * args.width + column;
    const T weight = weights ? weights[args.weight_order[k]] : T{1};
    if constexpr (fn::WinnerFold<R>) {
      return R::term(weight, fn::entry_tag<T>(args.weight_order[k]), args.dense.as<T>()[at],
                     R::kReadsOwn ? args.winners.own.as<T>()[row * args.width + column] : T{0},
                     R::kReadsTarget ? args.winners.target.as<T>()[at] : T{0});
    } else {
      return weight * args.dense.as<T>()[at];
    }
  });
}

/// Calls `visitor(R{})` with the fold of a product.
template <class T, class Visitor>
LACUNA_PORTABLE void branch_on_terms(const SpmmArgs& args, const Visitor& visitor) {
  if (args.winners.fold < 0) {
    branch_on_fold(args.fold, visitor);
  } else if constexpr (std::floating_point<T>) {
    fn::WinnerFolds::branch(args.winners.fold, visitor);
  }
}

/// The first pass: writes runs[chunk, column], if that chunk lies within one row.
template <class T>
struct FoldRuns {
  SpmmArgs args;
  T* runs;

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    const int64_t begin = thread / args.width * kRun;
    const int64_t row =
        first_where(args.rows, [&](int64_t r) { return args.offsets[r + 1] > begin; });
    if (args.offsets[row + 1] < begin + kRun) return;
    branch_on_terms<T>(args, [&]<class R>(R) {
      runs[thread] = fold_entries<R, T>(args, row, begin, begin + kRun, thread % args.width);
    });
  }
};

/// The second pass: writes out[row, column], from the row's whole chunks and the entries before and
/// after them.
template <class T>
struct FoldRows {
  SpmmArgs args;
  const T* runs;

  LACUNA_PORTABLE void operator()(int64_t thread) const {
    const int64_t column = thread % args.width;
    const int64_t row = thread / args.width;
    const int64_t begin = args.offsets[row];
    const int64_t end = args.offsets[row + 1];
    const int64_t first_run = ceil_div(begin, kRun);
    const int64_t end_run = end / kRun;
    const bool has_runs = first_run < end_run;
    branch_on_terms<T>(args, [&]<class R>(R) {
      T total = fold_entries<R, T>(args, row, begin, has_runs ? first_run * kRun : end, column);
      if (has_runs) {
        const auto run = [&](int64_t i) { return runs[i * args.width + column]; };
        total = R::apply(total, fold_terms<R, T>(first_run, end_run, run));
        total = R::apply(total, fold_entries<R, T>(args, row, end_run * kRun, end, column));
      }
      const T* start = args.start.as<T>();
      args.out.as<T>()[thread] = start         ? R::apply(start[thread], total)
                                 : begin < end ? total
                                               : T{0};
    });
  }
};

template <class T>
struct SampleProduct {
  SddmmArgs args;

  LACUNA_PORTABLE void operator()(int64_t k) const {
    const T* a = args.a.as<T>() + args.rows[k] * args.width;
    const T* b = args.b.as<T>() + args.columns[k] * args.width;
    args.out.as<T>()[k] = fold_terms<fn::Sum, T>(0, args.width, [&](int64_t j) {
      if constexpr (std::floating_point<T>) {
        if (args.target.data)
          return fn::weight_gradient(args.by_tag, args.weights.as<T>()[k], fn::entry_tag<T>(k),
                                     a[j], b[j],
                                     args.target.as<T>()[args.rows[k] * args.width + j]);
      }
      return a[j] * b[j];
    });
  }
};

/// One entry of a product of two sparse matrices.
template <class T>
struct MultiplyEntry {
  SpgemmArgs args;

  LACUNA_PORTABLE void operator()(int64_t k) const {
    const CsrInput& a = args.a;
    const CsrInput& b = args.b;
    const int64_t row = args.out_rows[k];
    const int64_t column = args.out_columns[k];
    args.out.as<T>()[k] =
        fold_terms<fn::Sum, T>(a.offsets[row], a.offsets[row + 1], [&](int64_t p) {
          const int64_t start = b.offsets[a.columns[p]];
          const int64_t end = b.offsets[a.columns[p] + 1];
          const int64_t q = seek_column(b, start, end - start, column);
          return q < end && b.columns[q] == column ? a.values.as<T>()[p] * b.values.as<T>()[q]
                                                   : T{0};
        });
  }
};

/// Any of the sparse kernels.
struct SparseKernel {
  template <template <class> class... Bodies>
  using InEachType = std::variant<Bodies<float>..., Bodies<double>..., Bodies<int64_t>...>;

  InEachType<FoldRuns, FoldRows, SampleProduct, SparseDot, MultiplyEntry> body;
};

}  // namespace lacuna::cuda
