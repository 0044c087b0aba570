#pragma once

// Substitution waits for the factors to come from memory, so it takes several right sides at once.

#include <array>
#include <span>

#include "lacuna/tensor/dense/dense_tensor.h"
#include "lacuna/tensor/runtime/host/scratch.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::sparse {

/// One row of `kCount` right sides, or of their solutions.
template <size_t kCount>
struct Sides : std::array<double, kCount> {
  template <class F>
  Sides map(const F& f) const {
    Sides result;
    for (size_t i = 0; i < kCount; ++i) result[i] = f((*this)[i]);
    return result;
  }

  Sides operator*(double factor) const {
    return map([=](double x) { return x * factor; });
  }
  Sides operator/(double divisor) const {
    return map([=](double x) { return x / divisor; });
  }
  void operator+=(const Sides& other) {
    for (size_t i = 0; i < kCount; ++i) (*this)[i] += other[i];
  }
};

/// Calls `solve(x)`, with a span of Sides, to turn columns of a contiguous Double matrix into their
/// solutions, in a new matrix. The last group of columns is filled up with zeros.
template <class Solve>
DenseTensor solve_columns(const DenseTensor& right, int64_t work, const Solve& solve) {
  const int64_t rows = right.size(0);
  const int64_t columns = right.size(1);
  DenseTensor solutions = right.new_empty(right.sizes());
  const auto in_groups_of = [&, from = right.data<double>(),
                             to = solutions.data<double>()]<int64_t kCount> {
    cpu::parallel_each(ceil_div(columns, kCount), work, [&](int64_t group) {
      const int64_t first = group * kCount;
      const int64_t count = smaller(kCount, columns - first);
      const cpu::Scratch<Sides<kCount>> x(rows);
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < kCount; ++i)
          x[row][i] = i < count ? from[row * columns + first + i] : 0;
      }
      solve(std::span(x.data(), rows));
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < count; ++i) to[row * columns + first + i] = x[row][i];
      }
    });
  };
  // A few columns go singly, since their group would be largely padding.
  columns <= 4 ? in_groups_of.template operator()<1>() : in_groups_of.template operator()<8>();
  return solutions;
}

}  // namespace lacuna::sparse
