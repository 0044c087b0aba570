#pragma once

// What all losses share.

#include <string_view>

#include "lacuna/autograd/internal/checks.h"
#include "lacuna/autograd/ops/losses.h"

namespace lacuna::internal {

inline void check_pair(std::string_view op, const Tensor& input, const Tensor& target) {
  check_floating(op, input);
  if (dense_of(op, input).sizes() != dense_of(op, target).sizes()) {
    fail(op, "the input has shape ", input.sizes(), ", but the target ", target.sizes());
  }
  check_same_device(op, input.device(), target.device());
}

inline DType result_dtype(const Tensor& input, const Tensor& target) {
  return reduced_dtype(promote_types(input.dtype(), target.dtype()));
}

inline Tensor reduced(const Tensor& terms, Reduction reduction) {
  if (reduction == Reduction::kNone) return terms;
  return reduction == Reduction::kSum ? terms.sum() : terms.mean();
}

}  // namespace lacuna::internal
