#pragma once

// New tensors. Unless the options say otherwise they are Float and on the default device; those
// made from C++ data are Bool, Long or Float, by its kind.

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// A number, or nested braces of numbers.
class TensorData {
 public:
  TensorData() : sizes_{0} {}
  template <Number T>
  TensorData(T number) : numbers_{Scalar(number)} {}
  TensorData(std::initializer_list<TensorData> rows);

 private:
  friend Tensor tensor(const TensorData& data, const TensorOptions& options);

  Dims sizes_;
  std::vector<Scalar> numbers_;
};

/// A copy of the data: `tensor({{1.0, 2.0}, {3.0, 4.0}})`.
Tensor tensor(const TensorData& data, const TensorOptions& options = {});

/// A copy of a dense or sparse tensor, outside the graph. The options' defaults are its own.
Tensor tensor(const Tensor& other, const TensorOptions& options = {});

/// Views a storage, from element `offset`. The options give its dtype; a device must be its own.
Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, const TensorOptions& options = {});
Tensor from_storage(Ref<Storage> storage, IntArrayRef sizes, IntArrayRef strides, int64_t offset,
                    const TensorOptions& options = {});

/// Views memory that stays the caller's, and must outlive the tensor and the graphs that use it.
/// The options say what and where it is; their default device is the CPU. `deleter` is called when
/// no tensor needs the memory any more.
Tensor from_blob(void* data, IntArrayRef sizes, const TensorOptions& options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 const TensorOptions& options = {});
Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 const TensorOptions& options = {});
Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, const TensorOptions& options = {});

/// The elements of `empty` and `empty_like` are not set.
Tensor empty(IntArrayRef sizes, const TensorOptions& options = {});
Tensor zeros(IntArrayRef sizes, const TensorOptions& options = {});
Tensor ones(IntArrayRef sizes, const TensorOptions& options = {});
Tensor full(IntArrayRef sizes, Scalar value, const TensorOptions& options = {});

/// These take their shape, dtype and device from `x`, and the pattern of a sparse one.
Tensor empty_like(const Tensor& x, const TensorOptions& options = {});
Tensor zeros_like(const Tensor& x, const TensorOptions& options = {});
Tensor ones_like(const Tensor& x, const TensorOptions& options = {});
Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {});

/// From `start` up to but not including `end`.
Tensor arange(Scalar end, const TensorOptions& options = {});
Tensor arange(Scalar start, Scalar end, const TensorOptions& options = {});
Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options = {});

Tensor eye(int64_t n, const TensorOptions& options = {});

namespace internal {

Tensor copy_of(const void* data, int64_t count, DType dtype, const TensorOptions& options);

}  // namespace internal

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
