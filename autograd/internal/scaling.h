#pragma once

// A sum of powers overflows or underflows long before its root does. These helpers scale a tensor
// to near 1 first.

#include "lacuna/autograd/internal/reduced_shape.h"

namespace lacuna::internal {

/// Whether the p-th powers of these magnitudes are safely inside their dtype's range. On a GPU it
/// returns false, since scaling costs less there than waiting for the answer.
bool is_known_in_range(const Tensor& magnitudes, double p);

/// The largest or smallest magnitude along the reduced dimensions, or 1 where that is zero or not
/// finite. The result keeps those dimensions, is outside the graph, and has the compute dtype.
Tensor typical_magnitude(const Tensor& x, const ReducedShape& shape, bool largest = true);

/// A power of two near each positive number. Dividing by it rounds nothing.
Tensor power_of_two_near(const Tensor& x);

/// The first element along the reduced dimensions, in the same form as typical_magnitude.
/// Subtracting it is exact for nearby elements, so a large common offset does not cost a mean or a
/// variance any accuracy.
Tensor pivot_of(const Tensor& x, const ReducedShape& shape);

}  // namespace lacuna::internal
