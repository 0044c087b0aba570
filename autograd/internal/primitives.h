#pragma once

// The small set of operations from which sparse and indexed ones are composed. It is closed under
// differentiation: the derivative of each is written in the others. Arguments are known to be
// valid, and index vectors are ones that no user can change.

#include <cstdint>
#include <functional>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/algebra/products.h"
#include "lacuna/sparse/algebra/spgemm.h"
#include "lacuna/sparse/groups.h"
#include "lacuna/sparse/sparsity.h"

namespace lacuna::internal {

/// A sparse tensor that shares `values`. The adjoint of Tensor::values.
Tensor make_sparse(const Sparsity& sparsity, const Tensor& values);

/// Gathers the rows of `x` at an index without repeats. An undefined index takes all rows, in
/// order.
Tensor take_distinct(const Tensor& x, const DenseTensor& index);

/// The adjoint: scatters the rows of `x` into a tensor of `rows` rows of zeros.
Tensor put_distinct(const Tensor& x, const DenseTensor& index, int64_t rows);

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
Tensor fold_into(Fold fold, const Tensor& start, const DenseTensor& index, const Tensor& x,
                 int64_t planes = 1);

/// Whether the gradient of an operand holds only the rows that were used.
enum class GradientLayout : uint8_t { kDense, kSparse };

/// Gathers slices of `x` along `dim`, at an index that may have repeats. kSparse needs dim 0.
Tensor take(const Tensor& x, const DenseTensor& index, int64_t dim = 0,
            GradientLayout gradient = GradientLayout::kDense);

/// SpMM: matrix × x. The matrix's values are `weights`, or ones if that is undefined.
Tensor spmm(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x,
            GradientLayout gradient = GradientLayout::kDense);

/// Records a value that is that product, with a sparse gradient for `x`.
Tensor record_lookup(DenseTensor value, const sparse::Matrix& matrix, const Tensor& weights,
                     const Tensor& x);

/// That sparse gradient, given the product's: as its ingredients, unless a graph is being recorded.
Tensor lookup_gradient(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& g);

/// SDDMM: for each entry (i, j), the dot product of row i of `a` and row j of `b`.
Tensor sddmm(const sparse::Matrix& matrix, const Tensor& a, const Tensor& b);

/// x × matrixᵀ, for a matrix `x`: the product of a layer with a sparse weight.
Tensor multiply_rows(const sparse::Matrix& matrix, const Tensor& weights, const Tensor& x);

/// While this is set, the derivative of multiply_rows for its weights shows it the ingredients of
/// the whole gradient, gᵀ × x. The weights are identified by their storage.
using WeightObserver =
    std::function<void(const Storage* weights, bool transposed, const Tensor& g, const Tensor& x)>;
inline constinit thread_local const WeightObserver* weight_observer = nullptr;

/// SpGEMM: the values of a product of two sparse matrices.
Tensor spgemm(const sparse::ProductPatterns& patterns, const Tensor& a_values,
              const Tensor& b_values);

/// Reshapes an operation's own new result. Unlike reshape(), it does not mark the result as a view,
/// so `x` must not be a tensor that the user holds.
Tensor shaped(const Tensor& x, IntArrayRef sizes);

}  // namespace lacuna::internal
