#pragma once

#include <cstdint>
#include <type_traits>

#include "lacuna/tensor/runtime/host/host_memory.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna::cpu {

/// A kernel's temporary array, from the allocator's cache. Its elements are not set.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Scratch : Scoped {
 public:
  explicit Scratch(int64_t count)
      : bytes_(count * sizeof(T)), data_(static_cast<T*>(allocate(bytes_))) {}
  ~Scratch() { deallocate(data_, bytes_); }

  T* data() const { return data_; }
  T& operator[](int64_t i) const { return data_[i]; }

 private:
  size_t bytes_;
  T* data_;
};

}  // namespace lacuna::cpu
