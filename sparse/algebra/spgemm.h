#pragma once

// Products of two sparse matrices, whose shapes, dtypes and devices are known to agree.

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// The symbolic phase of a product.
struct ProductPatterns {
  Pattern result;

  // The patterns that the kernels use. For hypersparse operands they are renumbered, without the
  // empty rows and columns.
  Pattern a;
  Pattern b;
  Pattern c;
};

/// Runs the symbolic phase, or reuses patterns that are still alive. A product that is computed a
/// second time, as in a training loop, is kept in the plan cache; one that is used only once leaves
/// nothing behind.
ProductPatterns multiply_patterns(const Pattern& a, const Pattern& b);

/// The values of the product.
DenseTensor spgemm(const ProductPatterns& patterns, const DenseTensor& a_values,
                   const DenseTensor& b_values);

/// For each entry (i, j) of `at`, row i of `a` times row j of `b`.
DenseTensor sparse_sddmm(const Matrix& at, const Matrix& a, const DenseTensor& a_values,
                         const Matrix& b, const DenseTensor& b_values);

}  // namespace lacuna::sparse
