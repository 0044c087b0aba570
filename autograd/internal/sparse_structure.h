#pragma once

// Operations that move a sparse tensor's entries to other places. Arguments are known to be valid.

#include <cstdint>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/engine/window.h"
#include "lacuna/sparse/entry_list.h"

namespace lacuna::internal {

/// A sparse tensor of entries in any order, whose repeats are summed. It copies the values.
Tensor assemble(IntArrayRef sparse_sizes, const Coordinates& coordinates, const Tensor& values,
                Layout layout);

/// The same entries in another sparse layout. COO and CSR share their values; to or from CSC they
/// are copied.
Tensor to_layout(const Tensor& x, Layout layout);

/// Turns dense dimensions of `x` into sparse ones, storing every element, until it has
/// `sparse_dim`. Asking for fewer than it has is an error, since that would fill rows.
Tensor with_sparse_dim(std::string_view op, const Tensor& x, int64_t sparse_dim);

Tensor permute_sparse(const Tensor& x, IntArrayRef order);
Tensor expand_sparse(const Tensor& x, IntArrayRef sizes);

/// The slices along `dim` that an index vector names, with repeats.
Tensor take_sparse(const Tensor& x, int64_t dim, const DenseTensor& index);

/// Slices a sparse tensor. The result is a view if `x` is row-sparse and the window skips no rows.
Tensor slice_sparse(const char* op, const Tensor& x, const engine::Window& window);

/// Returns `part`, marked as read-only if it is a copy. For a dense `whole` it would be a view, so
/// a write to the copy would be lost silently.
Tensor as_part_of(const Tensor& whole, Tensor part);

/// `x` with `count` new sparse dimensions of size 1 in front.
Tensor with_leading_dims(const Tensor& x, int64_t count);

/// Samples the dense `x`, which broadcasts to the shape of `sparse`, at the entries of `sparse`.
/// The result broadcasts to the shape of its values.
Tensor at_entries_of(const Tensor& sparse, const Tensor& x);

/// The entries for which a Bool vector holds. If that is all of them, the pattern is shared.
Tensor keep_entries(const Tensor& x, const Tensor& keep);

/// The row-major positions, in ascending order, of the elements of any tensor that are not zero.
DenseTensor nonzero_positions(std::string_view op, const Tensor& x);

/// The layout of `x` if that can have so many sparse dimensions, else COO.
inline Layout layout_like(const Tensor& x, int64_t sparse_dim) {
  return sparse_dim == 2 ? x.layout() : kSparse;
}

/// Dense dimensions stay dense where the new shape ends with as many elements.
Tensor reshape_sparse(const Tensor& x, IntArrayRef sizes);

/// Unlike the others, this checks its arguments.
Tensor cat_sparse(std::string_view op, const std::vector<Tensor>& tensors, int64_t dim);

}  // namespace lacuna::internal
