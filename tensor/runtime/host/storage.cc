#include "lacuna/tensor/runtime/host/storage.h"

#include "lacuna/tensor/runtime/host/host_memory.h"

namespace lacuna::cpu {
namespace {

class HostStorage final : public Storage {
 public:
  explicit HostStorage(int64_t bytes) : Storage(cpu::allocate(bytes), bytes, kCPU) {}
  ~HostStorage() override { deallocate(address(), nbytes()); }
};

// Holds its elements inline, since a second allocation would be much of the cost of a tiny
// operation.
class TinyStorage final : public Storage {
 public:
  explicit TinyStorage(int64_t bytes) : Storage(elements_, bytes, kCPU) {}

 private:
  alignas(kCacheLine) std::byte elements_[kCacheLine];
};

}  // namespace

Ref<Storage> allocate_storage(int64_t bytes) {
  if (kCaching && bytes <= int64_t{kCacheLine}) return Ref<TinyStorage>::make(bytes);
  return Ref<HostStorage>::make(bytes);
}

}  // namespace lacuna::cpu
