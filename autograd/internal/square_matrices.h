#pragma once

// What the solvers and the decompositions ask of their matrices.

#include <optional>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::internal {

/// A square matrix as CSR, in its compute dtype. Every element of a dense one gets a gradient, so
/// its zeros become stored entries too.
Tensor square_csr(const char* op, const Tensor& a);

/// Throws unless `a` is a dense, floating-point square matrix, or a batch of them.
void check_square_batch(const char* op, const Tensor& a);

/// The mean of a CSR matrix, or a dense batch, and its transpose. That removes the asymmetry from
/// rounding to the `given` dtype, and makes the gradient symmetric. Any more asymmetry is an error.
Tensor symmetrized(const char* op, const Tensor& a, DType given);

inline const Pattern& pattern_of(const Tensor& a) {
  return sparse_of("solve", a).sparsity().pattern();
}
inline const DenseTensor& values_of(const Tensor& a) { return sparse_of("solve", a).values(); }

/// The diagonal of a matrix, dense and outside the graph.
Tensor diagonal_of(const Tensor& a);

/// The first position at which a Bool vector holds.
std::optional<int64_t> first_row(const Tensor& where);

/// Whether all elements of a dense tensor are finite.
bool is_finite(const char* op, const DenseTensor& x);

}  // namespace lacuna::internal
