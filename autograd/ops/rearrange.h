#pragma once

/// \file
/// Copies of a tensor with its elements moved or repeated. A sparse tensor gives a sparse result,
/// at the cost of the entries.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Adds elements at both ends of the last dimensions. `widths` has two numbers for each of them,
/// starting with the last: how many to add before, and how many after. A negative number removes
/// elements.
///
/// `mode` says what is added: "constant" for `value`, "replicate" for the nearest element,
/// "reflect" for the mirror image about it, and "circular" for the elements of the other end. A
/// sparse tensor takes no constant but 0.
Tensor pad(const Tensor& x, IntArrayRef widths, std::string_view mode = "constant",
           Scalar value = 0);

/// Moves the elements along each of `dims` by the matching shift. Those that pass the end come back
/// at the start. Without `dims`, it rolls the flattened tensor.
Tensor roll(const Tensor& x, IntArrayRef shifts, IntArrayRef dims = {});

/// Reverses the order of the elements along each of `dims`.
Tensor flip(const Tensor& x, IntArrayRef dims);

/// Joins `repeats[d]` copies of `x` along each dimension d. If there are more numbers than
/// dimensions, the first ones are for new dimensions.
Tensor repeat(const Tensor& x, IntArrayRef repeats);
/// Does what repeat() does, but also takes fewer numbers than there are dimensions. They are for
/// the last ones.
Tensor tile(const Tensor& x, IntArrayRef repeats);

/// Repeats each slice along `dim` in place, or each element of the flattened tensor if there is no
/// `dim`. `repeats` is one number for all, or a vector with one for each.
Tensor repeat_interleave(const Tensor& x, const Operand& repeats,
                         std::optional<int64_t> dim = std::nullopt);
/// Returns a Long vector in which each number i occurs `repeats[i]` times.
Tensor repeat_interleave(const Tensor& repeats);

/// Makes a grid from vectors of coordinates, and returns a view of each vector in the grid's shape.
/// With `indexing` "ij", dimension d follows vector d. With "xy", the first two dimensions are
/// swapped.
std::vector<Tensor> meshgrid(const std::vector<Tensor>& vectors, std::string_view indexing = "ij");

}  // namespace lacuna
