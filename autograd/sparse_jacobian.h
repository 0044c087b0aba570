#pragma once

/// \file
/// Sparse Jacobians and Hessians, by graph colouring.
///
/// The rows of a Jacobian are the elements of `f(x)`, and its columns those of `x`, both dense and
/// flattened. For a Hessian, `f` gives one number.

#include <functional>
#include <utility>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// A function of one tensor.
using UnaryFunction = std::function<Tensor(const Tensor&)>;

/// Returns a CSR matrix of true values at the entries of the Jacobian that are not zero at `x`. It
/// works for any function that has a backward pass, and takes about 2·log₂(rows) passes for each
/// colour.
Tensor jacobian_pattern(const UnaryFunction& f, const Tensor& x);
/// Returns the pattern of the Hessian at `x`, as jacobian_pattern() does.
Tensor hessian_pattern(const UnaryFunction& f, const Tensor& x);

/// Computes the Jacobian of `f` at the entries of the sparse matrix `pattern`, in that matrix's
/// layout. The pattern's values are not used. Without a pattern it finds one first, and returns
/// CSR.
///
/// Rows that share no column get one colour and are computed in one pass. Long columns are coloured
/// and computed as columns, if that promises fewer passes. The colouring is cached in the pattern.
/// One more pass, along a random direction, throws if the pattern lacks an entry that is not zero.
Tensor sparse_jacobian(const UnaryFunction& f, const Tensor& x, const Tensor& pattern = {},
                       bool create_graph = false);

/// Computes the Hessian as sparse_jacobian() does. The pattern must have both triangles. Symmetry
/// saves colours, since each entry need only be found in one of its two places.
Tensor sparse_hessian(const UnaryFunction& f, const Tensor& x, const Tensor& pattern = {},
                      bool create_graph = false);

/// Returns the number of colours that sparse_jacobian() uses for a pattern or, if `is_hessian`,
/// that sparse_hessian() does.
int64_t count_colors(const Tensor& pattern, bool is_hessian = false);

/// Computes a function's Jacobian at one point after another, as Newton's method needs it.
///
/// It finds the pattern once, and checks it at each later point. If that has entries which a ReLU,
/// a branch or a zero hid before, the pattern grows. Until then all results share one pattern, and
/// so share the analysis that solve() keeps in it.
class SparseJacobian {
 public:
  /// Keeps the function, and computes nothing yet.
  explicit SparseJacobian(UnaryFunction f) : SparseJacobian(std::move(f), false) {}

  /// Returns the matrix at `x`, as CSR.
  Tensor operator()(const Tensor& x, bool create_graph = false);

  /// Returns the pattern so far, which is undefined before the first call.
  const Tensor& pattern() const { return pattern_; }

 protected:
  /// \cond INTERNAL
  SparseJacobian(UnaryFunction f, bool is_hessian) : f_(std::move(f)), is_hessian_(is_hessian) {}
  /// \endcond

 private:
  UnaryFunction f_;
  bool is_hessian_;
  Tensor pattern_;
};

/// Computes a scalar function's Hessian at one point after another, as SparseJacobian does.
class SparseHessian : public SparseJacobian {
 public:
  /// Keeps the function, and computes nothing yet.
  explicit SparseHessian(UnaryFunction f) : SparseJacobian(std::move(f), true) {}
};

}  // namespace lacuna::autograd
