#pragma once

// Reductions over stored entries, from which those of reductions.h are built.

#include <cstdint>

#include "lacuna/autograd/ops/reduced_shape.h"
#include "lacuna/autograd/ops/reductions.h"
#include "lacuna/autograd/tensor.h"
#include "lacuna/sparse/groups.h"

namespace lacuna::ops {

/// The entries of a sparse tensor, grouped so that those which differ only in the given sparse
/// dimensions are together. A group's key is its row-major position in the other dimensions.
Groups groups_along(const Tensor& x, IntArrayRef dims);

/// One row for each group, from a row for each member.
Tensor reduce_groups(const Groups& groups, const Tensor& x, Reduce reduce);

/// Reduces the stored entries of a sparse tensor to a dense one, which is 0 where there are none.
Tensor reduce_entries(const Tensor& x, const ReducedShape& shape, Reduce reduce);

}  // namespace lacuna::ops
