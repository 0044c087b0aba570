#pragma once

/// \file
/// A few eigenpairs of a large symmetric matrix.

#include <optional>
#include <tuple>

#include "lacuna/autograd/ops/iterative.h"

namespace lacuna {

/// The options of lobpcg().
struct LobpcgOptions {
  /// Whether to find the largest eigenvalues, in descending order, or else the smallest, in
  /// ascending order.
  bool largest = true;
  /// The size of each pair's residual at which to stop, relative to the largest sum of magnitudes
  /// in a row of the matrix. It defaults to 1e-10 for Double and 1e-6 otherwise.
  std::optional<double> tolerance = {};
  /// The number of iterations after which to throw. The default is the matrix's side plus 1,000.
  std::optional<int64_t> max_iterations = {};
  /// For the smallest eigenvalues of a positive definite matrix, an approximation of its inverse,
  /// such as incomplete_lu() gives. Its argument is Double.
  LinearOperator preconditioner = {};
};

/// Returns `k` eigenvalues at one end of the spectrum of a symmetric matrix, and their unit
/// eigenvectors as columns, by Knyazev's locally optimal block preconditioned conjugate gradients.
/// It works on any device.
///
/// The gradient has the matrix's pattern. That of the eigenvectors takes an iterative solve, and
/// exists only if their eigenvalues differ from all others. A second derivative throws.
std::tuple<Tensor, Tensor> lobpcg(const Tensor& a, int64_t k, const LobpcgOptions& options = {});

}  // namespace lacuna
