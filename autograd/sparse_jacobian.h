#pragma once

#include <functional>

#include "lacuna/autograd/grad.h"

namespace lacuna::autograd {

/// The Jacobian of `f` at the entries of a sparse matrix, in that one's layout. Its rows are the
/// elements of f(x) and its columns those of `x`, both dense and flattened. The pattern's values
/// are not used.
///
/// Rows that share no column are found in one pass, or else columns that share no row. That
/// colouring is kept in the pattern. One more pass, along a random direction, makes a pattern that
/// lacks an entry an error.
Tensor sparse_jacobian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                       const Tensor& pattern, bool create_graph = false);

/// The same for the Hessian of a function that gives one number. The pattern has both triangles.
Tensor sparse_hessian(const std::function<Tensor(const Tensor&)>& f, const Tensor& x,
                      const Tensor& pattern, bool create_graph = false);

/// How many colours these use for a pattern. A full row together with a full column needs one for
/// each row.
int64_t count_colors(const Tensor& pattern);

}  // namespace lacuna::autograd
