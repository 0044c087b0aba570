#pragma once

// What both factorisations do with the rows of a front, beside its matrix products.

#include <array>
#include <functional>
#include <memory>
#include <numeric>
#include <span>

#include "lacuna/tensor/cpu/gemm.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/views.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::sparse {

/// y += factor · x.
inline void add_multiple(double* __restrict y, const double* __restrict x, double factor,
                         int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] += factor * x[i];
}

inline double dot_product(const double* x, const double* y, int64_t count) {
  constexpr int64_t kWays = 8;
  std::array<double, kWays> sums = {};
  int64_t i = 0;
  for (; i + kWays <= count; i += kWays) {
    for (int64_t way = 0; way < kWays; ++way) sums[way] += x[i + way] * y[i + way];
  }
  double total = std::accumulate(sums.begin(), sums.end(), 0.0);
  for (; i < count; ++i) total += x[i] * y[i];
  return total;
}

/// Rows of doubles that are `length` apart.
struct DenseRows {
  double* operator[](int64_t row) const { return data + row * length; }

  /// As an operand of a product, from one element on.
  GemmArgs::Matrix from(int64_t row, int64_t column) const {
    return {Output::of((*this)[row] + column), 0, length, 1};
  }
  GemmArgs::Matrix transposed_from(int64_t row, int64_t column) const {
    return {Output::of((*this)[row] + column), 0, 1, length};
  }

  /// The first `count` rows are those of an upper triangular matrix whose other rows are the
  /// identity's. These solve with it, and with its transpose.
  void solve_upper(int64_t count, double* x) const {
    for (int64_t k = count - 1; k >= 0; --k)
      x[k] = (x[k] - dot_product((*this)[k] + k + 1, x + k + 1, length - k - 1)) / (*this)[k][k];
  }
  void solve_upper_transposed(int64_t count, double* x) const {
    for (int64_t k = 0; k < count; ++k) {
      x[k] /= (*this)[k][k];
      add_multiple(x + k + 1, (*this)[k] + k + 1, -x[k], length - k - 1);
    }
  }

  double* data;
  int64_t length;
};

/// Memory for part of a factorisation. Its elements are not set.
using Doubles = std::unique_ptr<const cpu::Scratch<double>>;
inline Doubles new_doubles(int64_t count) {
  return std::make_unique<const cpu::Scratch<double>>(count);
}

/// Calls `solve(x)` to turn each column of a Double matrix into its solution, in a new matrix.
inline DenseTensor solve_each_column(const DenseTensor& right, int64_t work,
                                     const std::function<void(std::span<double>)>& solve) {
  const DenseTensor columns = dense::clone(dense::transpose(right, 0, 1));
  cpu::parallel_each(columns.size(0), work, [&, all = columns.data<double>()](int64_t i) {
    solve(std::span(all + i * right.size(0), right.size(0)));
  });
  return dense::contiguous(dense::transpose(columns, 0, 1));
}

}  // namespace lacuna::sparse
