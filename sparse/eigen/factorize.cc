#include "lacuna/sparse/eigen/factorize.h"

#include <memory>

// clang-format off
#include "lacuna/sparse/eigen/safe_resize.h"
// clang-format on
#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/indices.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::sparse {
namespace {

// Runs Eigen's code, whose failures to allocate become ours.
template <class Work>
auto within_memory(const Work& work) try {
  return work();
} catch (const Eigen::internal::VectorDoesNotFit&) {
  fail("solve", "out of memory for the factors; conjugate_gradient needs less");
}

using ByColumn = Eigen::SparseMatrix<double>;
using Rows = Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

ByColumn to_eigen(const Pattern& pattern, const DenseTensor& values) {
  if (dense::index_dtype(pattern.count()) != kInt) {
    fail("solve", "a direct solve cannot take ", pattern.count(),
         " entries; use conjugate_gradient");
  }
  const DenseTensor offsets = dense::cast(pattern.offsets(), kInt);
  const DenseTensor columns = dense::cast(pattern.coordinate(1), kInt);
  return Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>>(
      pattern.sizes()[0], pattern.sizes()[1], pattern.count(), offsets.data<int>(),
      columns.data<int>(), values.data<double>());
}

template <class Factors>
DenseTensor solve_with(const Factors& factors, const DenseTensor& right) {
  const auto as_eigen = [](const DenseTensor& x) {
    return Rows(x.data<double>(), x.size(0), x.size(1));
  };
  const Eigen::MatrixXd columns = within_memory(
      [&]() -> Eigen::MatrixXd { return factors.solve(Eigen::MatrixXd(as_eigen(right))); });
  DenseTensor solution = right.new_empty(right.sizes());
  as_eigen(solution) = columns;
  return solution;
}

}  // namespace

Solver factorize_lu(const Pattern& pattern, const DenseTensor& values) {
  const auto factors = within_memory(
      [&] { return std::make_shared<Eigen::SparseLU<ByColumn>>(to_eigen(pattern, values)); });
  if (!factors->lastErrorMessage().empty()) {
    if (factors->lastErrorMessage().starts_with("UNABLE"))
      fail("solve", "out of memory for the factors");
    fail("solve", "the matrix is singular: its factorisation met a zero pivot");
  }
  return [factors](const DenseTensor& right, bool transposed) {
    return transposed ? solve_with(factors->transpose(), right) : solve_with(*factors, right);
  };
}

Solver factorize_cholesky(const Pattern& pattern, const DenseTensor& values) {
  const auto factors = within_memory(
      [&] { return std::make_shared<Eigen::SimplicialLLT<ByColumn>>(to_eigen(pattern, values)); });
  if (factors->info() != Eigen::Success) {
    fail("solve",
         "the matrix is not positive definite: its factorisation met a pivot that is not positive");
  }
  return [factors](const DenseTensor& right, bool /*transposed*/) {
    return solve_with(*factors, right);
  };
}

}  // namespace lacuna::sparse
