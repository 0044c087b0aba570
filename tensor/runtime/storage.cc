#include "lacuna/tensor/runtime/storage.h"

#include <utility>

#include "lacuna/tensor/runtime/cuda/storage.h"
#include "lacuna/tensor/runtime/host/storage.h"

namespace lacuna {
namespace {

class BorrowedStorage final : public Storage {
 public:
  BorrowedStorage(void* data, int64_t bytes, Device device, std::function<void(void*)> release)
      : Storage(data, bytes, device, /*borrowed=*/true), release_(std::move(release)) {}

  ~BorrowedStorage() override {
    if (release_) release_(address());
  }

 private:
  std::function<void(void*)> release_;
};

class MetaStorage final : public Storage {
 public:
  explicit MetaStorage(int64_t bytes) : Storage(nullptr, bytes, kMeta) {}
};

}  // namespace

Ref<Storage> Storage::allocate(int64_t bytes, DeviceType type) {
  if (type == kCPU) return cpu::allocate_storage(bytes);
  if (type == kCUDA) return cuda::allocate_storage(bytes);
  return Ref<MetaStorage>::make(bytes);
}

Ref<Storage> Storage::borrow(void* data, int64_t bytes, Device device,
                             std::function<void(void*)> release) {
  if (device.is_cuda()) return cuda::borrow(data, bytes, device, std::move(release));
  return Ref<BorrowedStorage>::make(data, bytes, device, std::move(release));
}

}  // namespace lacuna
