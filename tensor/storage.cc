#include "lacuna/tensor/storage.h"

#include <utility>

#include "lacuna/tensor/cuda/memory.h"

namespace lacuna {
namespace {

class BorrowedStorage final : public Storage {
 public:
  BorrowedStorage(void* data, int64_t bytes, Device device, std::function<void(void*)> release)
      : Storage(data, bytes, device, /*borrowed=*/true), release_(std::move(release)) {}

  ~BorrowedStorage() override {
    if (release_) release_(data());
  }

 private:
  std::function<void(void*)> release_;
};

}  // namespace

Ref<Storage> Storage::borrow(void* data, int64_t bytes, Device device,
                             std::function<void(void*)> release) {
  if (device.is_cuda()) return cuda::borrow(data, bytes, device, std::move(release));
  return Ref<BorrowedStorage>::make(data, bytes, device, std::move(release));
}

}  // namespace lacuna
