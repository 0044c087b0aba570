#pragma once

// The engine's own differentiable operations. The derivative of each hands its gradient on, for the
// edges to conform.

#include <span>
#include <string_view>

#include "lacuna/engine/variable.h"
#include "lacuna/sparse/sparsity.h"

namespace lacuna::engine {

/// The sum of variables of one shape, dtype and device, in new memory. It is dense if any of them
/// is, and otherwise has the union of their patterns in the layout of the first.
Variable add(std::span<const Variable> terms);

/// The elements of `x` at the given entries.
Variable project(const Variable& x, const Sparsity& onto);

/// A sparse variable as a dense one.
Variable densify(const Variable& x);

/// Makes a gradient fit the output that it is for: a sparse one gets exactly its own pattern, and a
/// dense one a dense gradient or sparse rows. Any other difference is an error of `source`.
Variable conform(std::string_view source, Variable grad, const OutputSpec& spec);

}  // namespace lacuna::engine
