#pragma once

/// \file
/// Sums of products in Einstein's notation.

#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Multiplies tensors and sums over some of their dimensions, as in `einsum("ij,bkj->bik", {a,
/// x})`.
///
/// The equation gives each operand a letter for each dimension, and after "->" those of the result.
/// A letter that the result lacks is summed over, and one that an operand has twice takes a
/// diagonal. Without "->", the result has the letters that occur once, in alphabetical order with
/// capitals first. "..." stands for any further dimensions. These broadcast, and so does a size
/// of 1. Operands are multiplied a pair at a time, the cheapest first.
///
/// Any operand may be sparse, and none is made dense. The result is sparse if it keeps all the
/// letters of some sparse operand, or if it has letters and is a product of sparse operands only. A
/// product of two dense operands that a sparse one masks, as in "ij,ik,jk->ij", is computed only at
/// the entries.
Tensor einsum(std::string_view equation, const std::vector<Tensor>& operands);

}  // namespace lacuna
