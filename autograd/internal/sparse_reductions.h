#pragma once

// Reductions over stored entries, from which those of reductions.h are built.

#include <cstdint>

#include "lacuna/autograd/internal/primitives.h"
#include "lacuna/autograd/internal/reduced_shape.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/sparse/groups.h"
#include "lacuna/tensor/kernels/reductions.h"

namespace lacuna::internal {

/// For each entry of a sparse tensor, its row-major position in the sparse dimensions other than
/// the given ones.
DenseTensor keys_without(const Tensor& x, IntArrayRef dims);

/// The entries, grouped by those keys.
Groups groups_along(const Tensor& x, IntArrayRef dims);

/// One row for each group, from a row for each member.
Tensor reduce_groups(const Groups& groups, const Tensor& x, Reduce reduce);

/// The product of the rows of each group.
Tensor multiply_groups(const Groups& groups, const Tensor& x);

/// Reduces the stored entries of a sparse tensor to a dense one, which is 0 where there are none.
Tensor reduce_entries(const Tensor& x, const ReducedShape& shape, Reduce reduce);

/// The largest or smallest elements of a sparse tensor, among which its unstored entries are zeros.
Tensor extreme_with_zeros(const char* op, const Tensor& x, const ReducedShape& shape, Fold fold);

}  // namespace lacuna::internal
