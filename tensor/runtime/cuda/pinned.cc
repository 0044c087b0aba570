#include "lacuna/tensor/runtime/cuda/pinned.h"

#include <array>
#include <bit>
#include <mutex>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/host/size_class.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {
namespace {

// Free blocks, by the logarithm of their size.
constinit std::array<cpu::FreeList, 64> shelves;
constinit std::mutex shelves_mutex;

class PinnedStorage final : public Storage {
 public:
  explicit PinnedStorage(int64_t bytes) : Storage(take(shelf_for(bytes)), bytes, kCPU) {}

  ~PinnedStorage() override {
    const std::scoped_lock lock(shelves_mutex);
    shelves[shelf_for(nbytes())].push(address());
  }

 private:
  static size_t shelf_for(int64_t bytes) {
    return std::bit_width(static_cast<uint64_t>(larger(bytes, 4096) - 1));
  }

  static void* take(size_t shelf) {
    const std::scoped_lock lock(shelves_mutex);
    return shelves[shelf].empty() ? driver().allocate_pinned(int64_t{1} << shelf)
                                  : shelves[shelf].pop();
  }
};

}  // namespace

Ref<Storage> allocate_pinned(int64_t bytes) { return Ref<PinnedStorage>::make(bytes); }

}  // namespace lacuna::cuda
