#pragma once

// The engine's own differentiable operations, with which it sums and conforms gradients.

#include <span>
#include <string_view>

#include "lacuna/engine/variable_state.h"
#include "lacuna/engine/window.h"
#include "lacuna/sparse/sparsity.h"

namespace lacuna::engine {

/// The sum of variables of one shape, dtype and device, in new memory. It is dense if any of them
/// is, and otherwise has the union of their patterns in the layout of the first.
Variable add(std::span<const Variable> terms);

/// The elements of `x` at the given entries.
Variable project(const Variable& x, const Sparsity& onto);

/// A sparse variable as a dense one.
Variable densify(const Variable& x);

/// `x` in another floating-point dtype.
Variable cast(const Variable& x, DType dtype);

/// A dense view of a window of the values that `x` stores. Its gradient is a Patch, so that a loop
/// over many windows does not allocate a gradient of the size of `x` for each.
Variable slice(const char* op, const Variable& x, Window window);

/// A gradient that is zero outside a window.
struct Patch {
  Variable values;
  Window window;
};

/// The adjoint of `slice`: the sum of patches for an output, in the given dtype.
Variable sum_patches(std::span<const Patch> patches, const OutputSpec& spec, DType dtype);

/// A gradient of zero.
Variable zeros_for(const OutputSpec& spec);

/// Gives a gradient the layout that its output needs. A sparse output gets exactly its own pattern;
/// a dense output gets a dense or a row-sparse gradient. Any other mismatch throws an error that
/// names `source`.
Variable conform(std::string_view source, Variable grad, const OutputSpec& spec);

}  // namespace lacuna::engine
