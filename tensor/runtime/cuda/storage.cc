#include "lacuna/tensor/runtime/cuda/storage.h"

#include <atomic>
#include <bit>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/error.h"

namespace lacuna::cuda {
namespace {

// Memory that knows which streams of its device have used it.
class StreamedStorage : public Storage {
 public:
  void use(Access access) override {
    const Stream stream = current_stream(device());
    const uint64_t bit = uint64_t{1} << stream.id();
    if ((users_.load(std::memory_order_acquire) & bit) == 0) {
      if (orders_users_.load(std::memory_order_relaxed)) stream.wait(home_);
      users_.fetch_or(bit, std::memory_order_release);
    }
    if (address()) driver().observe(address(), access, stream.native_handle());
  }

  void order_after_users() const override {
    const Stream stream = current_stream(device());
    for_each_user([&](Stream user) { stream.wait(user); });
  }

  void order_future_users() override { orders_users_.store(true, std::memory_order_relaxed); }

 protected:
  StreamedStorage(void* data, int64_t bytes, Stream home, bool borrowed)
      : Storage(data, bytes, home.device(), borrowed),
        home_(home),
        users_(uint64_t{1} << home.id()) {}

  template <class Visitor>
  void for_each_user(const Visitor& visitor) const {
    for (uint64_t rest = users_.load(std::memory_order_acquire); rest != 0; rest &= rest - 1) {
      visitor(Stream::from_id(device(), std::countr_zero(rest)));
    }
  }

  Stream home() const { return home_; }

 private:
  static_assert(Stream::kPoolSize < 64);

  Stream home_;
  std::atomic<uint64_t> users_;  // a bit for each stream's id
  std::atomic<bool> orders_users_ = false;
};

std::byte* take_from_pool(int64_t bytes, Stream stream) {
  if (bytes == 0) return nullptr;
  std::byte* block = driver().allocate(bytes, stream.native_handle());
  if (!block)
    fail("allocate", "out of memory on ", stream.device(), ": ", bytes, " bytes were asked for");
  return block;
}

class PooledStorage final : public StreamedStorage {
 public:
  PooledStorage(int64_t bytes, Stream home)
      : StreamedStorage(take_from_pool(bytes, home), bytes, home, /*borrowed=*/false) {}

  ~PooledStorage() override {
    if (!address()) return;
    try {
      const DeviceGuard guard(device());
      for_each_user([&](Stream user) { home().wait(user); });
      driver().free(address(), home().native_handle());
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): CUDA has failed or shut down
    }
  }
};

class BorrowedDeviceStorage final : public StreamedStorage {
 public:
  BorrowedDeviceStorage(void* data, int64_t bytes, Stream home, std::function<void(void*)> release)
      : StreamedStorage(data, bytes, home, /*borrowed=*/true), release_(std::move(release)) {}

  ~BorrowedDeviceStorage() override {
    if (!release_) return;
    for_each_user(drain);
    release_(address());
  }

 private:
  std::function<void(void*)> release_;
};

}  // namespace

Ref<Storage> allocate_storage(int64_t bytes) {
  return Ref<PooledStorage>::make(bytes, current_stream(kCUDA));
}

Ref<Storage> borrow(void* data, int64_t bytes, Device device, std::function<void(void*)> release) {
  return Ref<BorrowedDeviceStorage>::make(data, bytes, current_stream(device), std::move(release));
}

}  // namespace lacuna::cuda
