#pragma once

/// \file
/// Functions that make tensors. Unless the options say otherwise, a new tensor is Float and on the
/// default device. One made from C++ numbers is Bool, Long or Float, according to their type.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// A number or nested braces of numbers, as the argument of tensor().
class TensorData {
 public:
  /// Makes an empty list.
  TensorData() : sizes_{0} {}
  /// Holds a single number.
  template <Number T>
  TensorData(T number) : numbers_{Scalar(number)} {}
  /// Holds a list of numbers or of lists, which must all have the same shape.
  TensorData(std::initializer_list<TensorData> rows);

 private:
  /// \cond INTERNAL
  friend Tensor tensor(const TensorData& data, const TensorOptions& options);
  /// \endcond

  Dims sizes_;
  std::vector<Scalar> numbers_;
};

/// Makes a tensor from a number or nested braces, as in `tensor({{1.0, 2.0}, {3.0, 4.0}})`.
Tensor tensor(const TensorData& data, const TensorOptions& options = {});

/// Copies a dense or sparse tensor into a new leaf. The copy has the same dtype and device unless
/// the options say otherwise.
Tensor tensor(const Tensor& other, const TensorOptions& options = {});

/// Views the start of a storage as a contiguous tensor. The options give the dtype; if they name a
/// device, it must be the storage's.
Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, const TensorOptions& options = {});
/// Views a storage as a tensor with the given strides, starting at element `offset`.
Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, IntArrayRef strides, int64_t offset,
                    const TensorOptions& options = {});

/// Views the caller's memory as a contiguous tensor, without copying it. The memory must outlive
/// the tensor and every graph that uses it. The options give its dtype and device, which default to
/// Float and the CPU.
Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {});
/// Views the caller's memory as a tensor with the given strides, which count elements and must not
/// be negative.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 const TensorOptions& options = {});
/// Views the caller's memory as a contiguous tensor, and calls `deleter` when no tensor needs the
/// memory any more.
Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 const TensorOptions& options = {});
/// Views the caller's memory as a tensor with the given strides, and calls `deleter` when no tensor
/// needs the memory any more.
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, const TensorOptions& options = {});

/// Makes a tensor whose elements are uninitialised.
Tensor empty(IntArrayRef sizes, const TensorOptions& options = {});
/// Makes a tensor of zeros.
Tensor zeros(IntArrayRef sizes, const TensorOptions& options = {});
/// Makes a tensor of ones.
Tensor ones(IntArrayRef sizes, const TensorOptions& options = {});
/// Makes a tensor filled with `value`. By default it is Bool, Long or Float, according to the
/// value's type.
Tensor full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {});

/// Makes an uninitialised tensor with the shape, dtype and device of `x`, and its pattern if it is
/// sparse.
Tensor empty_like(const Tensor& x, const TensorOptions& options = {});
/// Makes a tensor of zeros with the shape, dtype and device of `x`, and its pattern if it is
/// sparse.
Tensor zeros_like(const Tensor& x, const TensorOptions& options = {});
/// Makes a tensor of ones with the shape, dtype and device of `x`. If `x` is sparse, only the
/// entries of its pattern are ones.
Tensor ones_like(const Tensor& x, const TensorOptions& options = {});
/// Makes a tensor filled with `value`, with the shape, dtype and device of `x`. If `x` is sparse,
/// only the entries of its pattern are filled.
Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {});

/// Makes the vector 0, 1, 2 and so on, up to but not including `end`.
Tensor arange(Scalar end, const TensorOptions& options = {});
/// Makes the vector that counts from `start` up to but not including `end`.
Tensor arange(Scalar start, Scalar end, const TensorOptions& options = {});
/// Makes the vector that goes from `start` in steps of `step`, stopping before `end`. By default it
/// is Long if all three are integers, or else Float.
Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options = {});

/// Makes a vector of `steps` evenly spaced numbers, of which the first is `start` and the last
/// `end`.
Tensor linspace(Scalar start, Scalar end, int64_t steps, const TensorOptions& options = {});

/// Makes the dense n × n identity matrix.
Tensor eye(int64_t n, const TensorOptions& options = {});

namespace internal {

Tensor copy_of(const void* data, int64_t count, DType dtype, const TensorOptions& options);

}  // namespace internal

/// Copies a vector of C++ numbers into a tensor of one dimension. By default it is Bool, Long or
/// Float, so a vector of doubles needs kDouble to keep its precision.
template <Number T>
Tensor tensor(const std::vector<T>& numbers, const TensorOptions& options = {}) {
  if constexpr (std::same_as<T, bool>) {
    return tensor(std::vector<uint8_t>(numbers.begin(), numbers.end()),
                  options.dtype(options.dtype_or(kBool)));
  } else {
    return internal::copy_of(numbers.data(), std::ssize(numbers), kDTypeOf<T>, options);
  }
}

}  // namespace lacuna
