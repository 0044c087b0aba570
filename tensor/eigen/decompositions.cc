#include "lacuna/tensor/eigen/decompositions.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/LU>

#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/host/thread_pool.h"

namespace lacuna::dense {
namespace {

using Matrix = Eigen::MatrixXd;
using RowMajorView =
    Eigen::Map<Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;

class HostMatrices {
 public:
  explicit HostMatrices(const DenseTensor& x)
      : all_(contiguous(to_device(x, kCPU), kDouble)), data_(all_.data<double>()) {}

  RowMajorView operator[](int64_t i) const {
    const IntArrayRef sides = all_.sizes().slice(all_.dim() - 2);
    return {data_ + i * product(sides), sides[0], sides[1]};
  }

 private:
  DenseTensor all_;
  double* data_;
};

// Stacks `compute(matrix, its number)`, each of so many rows and columns.
DenseTensor for_each_matrix(const DenseTensor& a, int64_t rows, int64_t columns,
                            const std::function<Matrix(const Matrix&, int64_t)>& compute) {
  const IntArrayRef batch = a.sizes().slice(0, a.dim() - 2);
  if (a.device().is_meta()) return a.new_empty(concat(batch, {rows, columns}));
  const DenseTensor out = zeros(concat(batch, {rows, columns}), kDouble, kCPU);
  const HostMatrices inputs(a);
  const HostMatrices results(out);
  const int64_t side = a.sizes().back();
  if (side > 0 && out.numel() > 0)
    cpu::parallel_each(product(batch), side * side * side + 512,
                       [&](int64_t i) { results[i] = compute(inputs[i], i); });
  return to_device(cast(out, a.dtype()), a.device());
}

[[noreturn]] void fail_for_matrix(std::string_view op, const DenseTensor& a, int64_t number,
                                  std::string_view fault) {
  if (a.dim() == 2) fail(op, "the matrix is ", fault);
  fail(op, "matrix ", number, " of the batch is ", fault);
}

// Pivoting compares the elements of different rows and columns, so both are first scaled to
// about 1.
struct BalancedLu {
  explicit BalancedLu(Matrix a) : row_scales(a.rows()), column_scales(a.rows()) {
    const auto scale_for = [](double largest) {
      return largest > 0 && std::isfinite(largest)
                 ? std::ldexp(1.0, std::min(-std::ilogb(largest), 1023))
                 : 1;
    };
    for (Eigen::Index i = 0; i < a.rows(); ++i)
      a.row(i) *= row_scales[i] = scale_for(a.row(i).cwiseAbs().maxCoeff());
    for (Eigen::Index j = 0; j < a.rows(); ++j)
      a.col(j) *= column_scales[j] = scale_for(a.col(j).cwiseAbs().maxCoeff());
    lu.compute(a);
  }

  Eigen::VectorXd row_scales;
  Eigen::VectorXd column_scales;
  Eigen::PartialPivLU<Matrix> lu;
};

}  // namespace

DenseTensor cholesky_factors(std::string_view op, const DenseTensor& a) {
  return for_each_matrix(a, a.sizes().back(), a.sizes().back(),
                         [&](const Matrix& matrix, int64_t i) -> Matrix {
                           const Eigen::LLT<Matrix> factors(matrix);
                           if (factors.info() != Eigen::Success || !matrix.allFinite())
                             fail_for_matrix(op, a, i, "not positive definite");
                           return factors.matrixL();
                         });
}

DenseTensor solve_each(std::string_view op, const DenseTensor& a, const DenseTensor& b) {
  if (a.device().is_meta()) return b.new_empty(b.sizes());
  const HostMatrices rights(b);
  return for_each_matrix(
      a, a.sizes().back(), b.sizes().back(), [&](const Matrix& matrix, int64_t i) -> Matrix {
        if (!matrix.allFinite()) fail_for_matrix(op, a, i, "not finite");
        const BalancedLu factors(matrix);
        const double rounding =
            static_cast<double>(matrix.rows()) * std::numeric_limits<double>::epsilon();
        if (factors.lu.matrixLU().diagonal().cwiseAbs().minCoeff() <= rounding)
          fail_for_matrix(op, a, i, "singular, or too close to it");
        return factors.column_scales.asDiagonal() *
               Matrix(factors.lu.solve(Matrix(factors.row_scales.asDiagonal() * rights[i])));
      });
}

DenseTensor log_determinants(const DenseTensor& a) {
  return for_each_matrix(a, 1, 1, [](const Matrix& matrix, int64_t /*number*/) -> Matrix {
    const BalancedLu factors(matrix);
    double total = 0;
    bool is_negative = factors.lu.permutationP().determinant() < 0;
    for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
      const double pivot = factors.lu.matrixLU()(i, i);
      total += std::log(std::abs(pivot)) - std::log(factors.row_scales[i]) -
               std::log(factors.column_scales[i]);
      is_negative ^= pivot < 0;
    }
    return Matrix::Constant(1, 1, is_negative && total != -HUGE_VAL ? NAN : total);
  });
}

DenseTensor eigenpairs(std::string_view op, const DenseTensor& a) {
  const int64_t side = a.sizes().back();
  return for_each_matrix(a, side + 1, side, [&](const Matrix& matrix, int64_t i) {
    const Eigen::SelfAdjointEigenSolver<Matrix> solver(matrix);
    if (solver.info() != Eigen::Success || !matrix.allFinite())
      fail_for_matrix(op, a, i, "not finite");
    Matrix pairs(side + 1, side);
    pairs << solver.eigenvalues().transpose(), solver.eigenvectors();
    // An eigenvector's sign is arbitrary. Making its largest element positive keeps it continuous.
    for (Eigen::Index j = 0; j < side; ++j) {
      auto vector = pairs.col(j).tail(side);
      if (vector.maxCoeff() < -vector.minCoeff()) vector *= -1;
    }
    return pairs;
  });
}

}  // namespace lacuna::dense
