#include "lacuna/tensor/cuda/scratch.h"

#include "lacuna/tensor/runtime/cuda/driver.h"

namespace lacuna::cuda {

Aligned::Aligned(Input array, int64_t count) : original_(array.data) {
  if (reinterpret_cast<uintptr_t>(original_) % 16 == 0) return;
  copy_ = allocate_storage(count * element_size(array.dtype));
  const Device device = copy_->device();
  driver().copy({copy_->address(), device}, {const_cast<std::byte*>(original_), device},
                copy_->nbytes(), current_native_stream());
}

}  // namespace lacuna::cuda
