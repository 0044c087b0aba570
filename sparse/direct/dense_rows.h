#pragma once

// What both factorisations do with the rows of a front, beside its matrix products.

#include <array>
#include <memory>

#include "lacuna/tensor/cpu/gemm.h"
#include "lacuna/tensor/runtime/host/scratch.h"

namespace lacuna::sparse {

/// y += factor · x. Here and below, a `Y` is a double or the Sides of several right sides.
template <class Y>
void add_multiple(Y* __restrict y, const double* __restrict x, const Y factor, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] += factor * x[i];
}

template <class Y>
Y dot_product(const double* x, const Y* y, int64_t count) {
  constexpr int64_t kWays = sizeof(Y) == sizeof(double) ? 8 : 2;
  std::array<Y, kWays> sums = {};
  int64_t i = 0;
  for (; i + kWays <= count; i += kWays) {
    for (int64_t way = 0; way < kWays; ++way) sums[way] += y[i + way] * x[i + way];
  }
  Y total = {};
  for (const Y& sum : sums) total += sum;
  for (; i < count; ++i) total += y[i] * x[i];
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
  template <class Y>
  void solve_upper(int64_t count, Y* x) const {
    for (int64_t k = count - 1; k >= 0; --k) {
      x[k] += dot_product((*this)[k] + k + 1, x + k + 1, length - k - 1) * -1;
      x[k] = x[k] / (*this)[k][k];
    }
  }
  template <class Y>
  void solve_upper_transposed(int64_t count, Y* x) const {
    for (int64_t k = 0; k < count; ++k) {
      x[k] = x[k] / (*this)[k][k];
      add_multiple(x + k + 1, (*this)[k] + k + 1, x[k] * -1, length - k - 1);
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

}  // namespace lacuna::sparse
