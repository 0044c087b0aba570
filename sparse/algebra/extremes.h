#pragma once

// The maximum or minimum over each row's terms, weight × x, and its gradients. The terms are never
// stored. Results are in the compute dtype, and an extreme of −∞ passes on no gradient.

#include <cstdint>

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// Who gets the gradient of a maximum or a minimum that several terms reach.
enum class Ties : uint8_t { kShare, kFirstWins };

/// As spmm, with a maximum or a minimum for the sum. A row without entries gives 0.
DenseTensor extreme_of_rows(Fold fold, const Matrix& matrix, const DenseTensor& weights,
                            const DenseTensor& x);

/// The gradients of extreme_of_rows, given its result and the result's gradient. `x` must not be
/// empty, and the matrix must have at least one entry and few enough for an Int index.
class ExtremeGradients {
 public:
  ExtremeGradients(Matrix matrix, DenseTensor weights, DenseTensor x, const DenseTensor& extremes,
                   const DenseTensor& gradient, Ties ties);

  DenseTensor of_weights() const;
  DenseTensor of_x() const;

  /// The gradient of `x` as a row-sparse tensor, of only the rows that the matrix uses.
  SparseTensor of_used_rows() const;

 private:
  Matrix matrix_;
  DenseTensor weights_;
  DenseTensor x_;
  Ties ties_;
  DenseTensor target_;  // the extremes, or the tag of the first entry to reach each
  DenseTensor shares_;  // each winner's part of the gradient
};

/// The gradient of `x` in `fold_groups` with a maximum or a minimum. Ties share it. Some key
/// repeats, and `x` has elements.
DenseTensor extreme_gradient(const Groups& groups, const DenseTensor& x,
                             const DenseTensor& extremes, const DenseTensor& gradient);

}  // namespace lacuna::sparse
