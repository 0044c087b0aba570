#pragma once

// Products of two sparse matrices, whose shapes, dtypes and devices are known to agree.

#include "lacuna/sparse/algebra/products.h"

namespace lacuna::sparse {

/// The symbolic phase of a product.
struct ProductPatterns {
  Pattern result;

  // The three patterns for kernels. If they are nearly empty, these lack their unused rows and
  // columns.
  Pattern a;
  Pattern b;
  Pattern c;
};

/// The patterns are reused while they live. A product that is worked out a second time, as in a
/// training loop, is kept in the plan cache; one that is used only once leaves nothing behind.
ProductPatterns multiply_patterns(const Pattern& a, const Pattern& b);

/// The values of the product.
DenseTensor spgemm(const ProductPatterns& patterns, const DenseTensor& a_values,
                   const DenseTensor& b_values);

/// For each entry (i, j) of `at`, row i of `a` times row j of `b`.
DenseTensor sparse_sddmm(const Matrix& at, const Matrix& a, const DenseTensor& a_values,
                         const Matrix& b, const DenseTensor& b_values);

}  // namespace lacuna::sparse
