#pragma once

// Sums of powers overflow or vanish long before their roots do. These bring a tensor near 1 first.

#include "lacuna/autograd/internal/reduced_shape.h"

namespace lacuna::internal {

/// Whether the p-th powers of these magnitudes are far from both ends of their dtype's range. On a
/// GPU the answer is no, since scaling costs less there than waiting to find out.
bool is_known_in_range(const Tensor& magnitudes, double p);

/// The largest or smallest magnitude along the reduced dimensions, which are kept, outside the
/// graph and in the compute dtype. It is 1 where that is zero or not finite.
Tensor typical_magnitude(const Tensor& x, const ReducedShape& shape, bool largest = true);

/// A power of two near each positive number. Dividing by it rounds nothing.
Tensor power_of_two_near(const Tensor& x);

/// The first element along the reduced dimensions, likewise. Subtracting it is exact for the
/// elements near it, so a large common offset costs a mean or a variance no accuracy.
Tensor pivot_of(const Tensor& x, const ReducedShape& shape);

}  // namespace lacuna::internal
