#include "lacuna/tensor/dense/dense_tensor.h"

#include <utility>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/runtime/device_guard.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna {

DenseTensor::DenseTensor(Ref<Storage> storage, DType dtype, Dims sizes, Dims strides,
                         int64_t offset)
    : storage_(std::move(storage)),
      sizes_(std::move(sizes)),
      strides_(std::move(strides)),
      offset_(offset),
      numel_(1),
      dtype_(dtype),
      element_size_(static_cast<uint8_t>(element_size(dtype))) {
  for (size_t dim = sizes_.size(); dim-- > 0;) {
    contiguous_ &= sizes_[dim] == 1 || strides_[dim] == numel_;
    numel_ *= sizes_[dim];
  }
  contiguous_ |= numel_ == 0;
}

DenseTensor DenseTensor::empty(IntArrayRef sizes, DType dtype, Device device) {
  DenseTensor made;
  made.numel_ = checked_numel("empty", sizes);
  made.dtype_ = dtype;
  made.element_size_ = static_cast<uint8_t>(element_size(dtype));
  made.sizes_.append(sizes.begin(), sizes.end());
  made.strides_ = contiguous_strides(sizes);

  int64_t bytes = 0;
  if (__builtin_mul_overflow(made.numel_, made.element_size_, &bytes)) {
    fail("empty", "shape ", sizes, " has more bytes than 64 bits can count");
  }
  const DeviceGuard guard(device.is_cuda() ? resolve(device) : device);
  made.storage_ = Storage::allocate(bytes, device.type());
  return made;
}

DenseTensor DenseTensor::new_contiguous_twin() const {
  const DeviceGuard guard(device());
  return {Storage::allocate(numel_ * element_size_, device().type()), *this};
}

DenseTensor DenseTensor::number(Scalar value) {
  DenseTensor made = empty({}, value.dtype(), kCPU);
  Output{made.data(), made.dtype_}.store(0, value);
  made.number_ = true;
  return made;
}

int64_t strided_extent(IntArrayRef sizes, IntArrayRef strides) {
  int64_t extent = 1;
  for (size_t dim = 0; dim < sizes.size(); ++dim) {
    if (sizes[dim] == 0) return 0;
    extent += (sizes[dim] - 1) * strides[dim];
  }
  return extent;
}

}  // namespace lacuna
