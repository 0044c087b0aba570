#pragma once

// The rules of in_place.h, which every operation that changes a tensor follows.

#include <string_view>

#include "lacuna/autograd/internal/record.h"

namespace lacuna::internal {

void check_castable(std::string_view op, DType result, const Tensor& self);
void check_not_excerpt(std::string_view op, const Tensor& self);

/// Whether a kernel may write to `self` what it computes from that and `other`.
inline bool is_direct(const Tensor& self, const Tensor& other) {
  return !self.is_sparse() && !other.is_sparse() && !is_recorded(self, other);
}

/// The memory of `self`, which from here on counts as changed.
const DenseTensor& begin_write(std::string_view op, const Tensor& self);

/// `source`, or a copy if writing `out` could change elements of it that are still to be read.
DenseTensor apart_from(const DenseTensor& out, const DenseTensor& source);

/// Gives `self` the value of a result that was computed apart.
const Tensor& assign(std::string_view op, const Tensor& self, Tensor result);

}  // namespace lacuna::internal
