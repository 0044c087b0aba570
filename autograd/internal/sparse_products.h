#pragma once

// The cases of matmul.h and embedding.h that involve a list of entries.

#include <string_view>

#include "lacuna/autograd/internal/extreme_rows.h"
#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

/// A COO batch of matrices as one matrix that has them along its diagonal.
Tensor block_diagonal(const Tensor& x);

/// The entries of a sparse matrix; an error for any other tensor.
sparse::Matrix as_matrix(std::string_view op, const Tensor& x);

/// The dense operand gets a row-sparse gradient if the matrix has too few entries to touch all of
/// its rows.
inline GradientLayout gradient_for(const sparse::Matrix& matrix) {
  return matrix.entries.count() < matrix.columns() ? GradientLayout::kSparse
                                                   : GradientLayout::kDense;
}

/// The weights with which a product with `x` is the mean over each row's entries.
Tensor mean_weights(std::string_view op, const sparse::Matrix& matrix, const Tensor& weights,
                    const Tensor& x);

/// As spmm, with any reduction over each row's entries.
Tensor reduce_rows(const char* op, const sparse::Matrix& matrix, const Tensor& weights,
                   const Tensor& x, Reduce reduce, GradientLayout gradient, Ties ties);

/// Throws unless `x` has a row for each column of the matrix, and its device.
void check_features(std::string_view op, const sparse::Matrix& matrix, const Tensor& x);

/// Reduces, for each row of the matrix, the rows of `x` that it has entries for.
Tensor reduce_neighbors(const char* op, const sparse::Matrix& matrix, const Tensor& x,
                        Reduce reduce);

/// A product whose inner sizes agree, and of which an operand is sparse.
Tensor sparse_matmul(const Tensor& left, const Tensor& right);

}  // namespace lacuna::internal
