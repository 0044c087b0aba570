#pragma once

/// \file
/// Sparse Jacobians and Hessians, by graph colouring.

#include <functional>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// Computes the Jacobian of `f` at the entries of the sparse matrix `pattern`, in that matrix's
/// layout. Its rows are the elements of `f(x)` and its columns those of `x`, both dense and
/// flattened. The pattern's values are not used.
///
/// Rows that share no column get one colour and are computed in one pass; if it promises fewer
/// passes, columns are coloured instead. The colouring is cached in the pattern. One more pass,
/// along a random direction, throws if the pattern lacks an entry that is not zero.
Tensor sparse_jacobian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                       const Tensor& pattern, bool create_graph = false);

/// Computes the Hessian of a scalar function at the entries of `pattern`, as sparse_jacobian()
/// does. The pattern must have both triangles.
Tensor sparse_hessian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                      const Tensor& pattern, bool create_graph = false);

/// Returns the number of colours that sparse_jacobian() and sparse_hessian() use for a pattern. A
/// pattern with both a full row and a full column needs one for each row.
int64_t count_colors(const Tensor& pattern);

}  // namespace lacuna::autograd
