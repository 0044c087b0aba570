#pragma once

// The small set of operations from which sparse and indexed ones are composed. It is closed under
// differentiation: the derivative of each is written in the others. Arguments are known to be
// valid, and index vectors are ones that no user can change.

#include <cstdint>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/sparse/algebra/spgemm.h"
#include "lacuna/sparse/groups.h"
#include "lacuna/sparse/sparsity.h"

namespace lacuna::internal {

/// A sparse tensor that shares `values`. The adjoint of Tensor::values.
Tensor make_sparse(const Sparsity& sparsity, const Tensor& values);

/// The rows of `x` that an index without repeats names. An undefined index names all, in order.
Tensor take_distinct(const Tensor& x, const DenseTensor& index);

/// The adjoint: `rows` rows, which are zero where the index names none.
Tensor put_distinct(const Tensor& x, const DenseTensor& index, int64_t rows);

/// `x` with other rows in the places that an index without repeats names.
Tensor replace_rows(const Tensor& x, const DenseTensor& index, const Tensor& rows);

/// The sum of the rows of each group.
Tensor sum_groups(const Groups& groups, const Tensor& x);

/// The adjoint: each member gets its group's row.
Tensor spread(const Groups& groups, const Tensor& x);

/// The largest or smallest row of each group, element by element. Ties share the gradient.
Tensor extreme_of_groups(Fold fold, const Groups& groups, const Tensor& x);

/// As put_distinct, for an index with repeats, whose rows are summed.
Tensor put_summed(const Tensor& x, const DenseTensor& index, int64_t rows);

/// `start` with each row of `x` folded into the row that the index names: a sum, a maximum or a
/// minimum. Ties share the gradient.
Tensor fold_into(Fold fold, const Tensor& start, const DenseTensor& index, const Tensor& x);

/// Whether the gradient of an operand holds only the rows that were used.
enum class GradientLayout : uint8_t { kDense, kSparse };

/// The slices of `x` along `dim` that an index names, with repeats. kSparse needs dim 0.
Tensor take(const Tensor& x, const DenseTensor& index, int64_t dim = 0,
            GradientLayout gradient = GradientLayout::kDense);

/// matrix × x, whose entries are `weights`, or ones if that is undefined.
Tensor spmm(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x,
            GradientLayout gradient = GradientLayout::kDense);

/// For each entry (i, j), row i of `a` times row j of `b`.
Tensor sddmm(const sparse::Matrix& matrix, const Tensor& a, const Tensor& b);

/// The values of a product of two sparse matrices.
Tensor spgemm(const sparse::ProductPatterns& patterns, const Tensor& a_values,
              const Tensor& b_values);

/// `x` with other sizes, as the result of an operation rather than a view of a tensor that the user
/// has. `x` must be such a result itself.
Tensor shaped(const Tensor& x, IntArrayRef sizes);

}  // namespace lacuna::internal
