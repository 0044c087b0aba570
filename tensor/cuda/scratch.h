#pragma once

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/runtime/cuda/storage.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

/// A kernel's temporary array on the current stream. Its elements are not set.
class Scratch {
 public:
  Scratch(int64_t count, DType dtype)
      : storage_(allocate_storage(count * element_size(dtype))), dtype_(dtype) {}

  Output elements() const { return {storage_->address(), dtype_}; }
  template <class T>
  T* as() const {
    return elements().as<T>();
  }

 private:
  Ref<Storage> storage_;
  DType dtype_;
};

/// Allocates the workspace that a library has asked for. It is never null, which the library would
/// take as another query for the size.
inline Scratch workspace_of(size_t bytes) {
  return {larger(static_cast<int64_t>(bytes), 1), kByte};
}

/// An array for NVIDIA's libraries: the array itself, or a copy if it is not aligned to 16 bytes.
/// cuBLAS chooses its kernel, and so its rounding, by alignment, and cuSPARSE 12.6 has bugs with
/// unaligned arrays.
class Aligned {
 public:
  Aligned(Input array, int64_t count);

  const std::byte* data() const { return copy_ ? copy_->address() : original_; }

 private:
  const std::byte* original_;
  Ref<Storage> copy_;
};

}  // namespace lacuna::cuda
