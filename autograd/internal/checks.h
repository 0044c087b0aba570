#pragma once

// Errors that several operations share.

#include <string_view>

#include "lacuna/autograd/internal/precision.h"
#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::internal {

inline bool is_number(const Tensor& x) {
  return x.defined() && !x.is_sparse() && dense_of("", x).is_number();
}

/// An error if an operand is a C++ number that a result of this dtype could not hold.
template <class... Tensors>
void check_numbers_fit(std::string_view op, DType dtype, const Tensors&... operands) {
  ((is_number(operands) ? void(checked_fit(op, operands.item(), dtype)) : void()), ...);
}

[[noreturn]] inline void fail_would_fill(std::string_view op, const Tensor& sparse) {
  fail(op, "this would fill the unstored entries of a sparse tensor of shape ", sparse.sizes(),
       "; use to_dense() for that, or with_values(f(values())) for the stored entries alone");
}

inline void check_floating(std::string_view op, const Tensor& x) {
  const DType dtype = value_of(op, x).stored().dtype();
  if (!is_floating_point(dtype)) fail(op, "expected a floating-point tensor, but got ", dtype);
}

/// Checks that a tensor is floating-point, and converts it to its compute dtype.
inline Tensor widened(std::string_view op, const Tensor& x) {
  check_floating(op, x);
  return x.to(compute_dtype(x.dtype()));
}

inline void check_dim(std::string_view op, std::string_view what, const Tensor& x, int64_t dim) {
  if (std::ssize(value_of(op, x).sizes()) != dim) {
    fail(op, what, " must have ", dim, dim == 1 ? " dimension" : " dimensions",
         ", but its shape is ", x.sizes());
  }
}

/// Checks the arguments of a masked fill, and returns its value as a tensor.
inline Tensor mask_filler(std::string_view op, const Tensor& x, const Tensor& mask, Scalar value) {
  const DenseTensor& flags = dense_of(op, mask);
  if (flags.dtype() != kBool) fail(op, "expected a Bool tensor, but got ", flags.dtype());
  if (!broadcasts_to(flags.sizes(), value_of(op, x).sizes()))
    fail(op, "a mask of shape ", flags.sizes(), " does not broadcast to ", x.sizes());
  check_same_device(op, x.device(), flags.device());
  return x.new_full({}, checked_fit(op, value, x.dtype()));
}

/// Products do not promote: a mix of dtypes there is nearly always a mistake, and a costly one.
/// Autocast mixes Float and half types on purpose.
inline void check_same_dtype_and_device(std::string_view op, const Tensor& a, const Tensor& b) {
  const DenseTensor& first = value_of(op, a).stored();
  const DenseTensor& second = value_of(op, b).stored();
  check_same_device(op, first.device(), second.device());
  if (reduced_dtype(first.dtype()) != reduced_dtype(second.dtype())) {
    fail(op, "the operands have different dtypes, ", first.dtype(), " and ", second.dtype(),
         "; convert one with to()");
  }
}

}  // namespace lacuna::internal
