#include "lacuna/tensor/runtime/stream.h"

#include <array>
#include <atomic>
#include <ostream>
#include <utility>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/error.h"
#include "lacuna/tensor/runtime/event.h"
#include "lacuna/tensor/runtime/internal/trace.h"
#include "lacuna/tensor/support/lazy.h"

namespace lacuna {
namespace {

constinit thread_local std::array<uint8_t, cuda::kMostDevices> current_ids = {};

struct StreamPool {
  std::atomic<uint32_t> taken = 0;
  std::array<Lazy<NativeStream>, Stream::kPoolSize> handles;
};

StreamPool& pool_of(Device device) {
  // Never destroyed: memory is freed on a stream, by static tensors too.
  static auto* const pools = new std::array<StreamPool, cuda::kMostDevices>;
  return pools->at(device.index());
}

}  // namespace

Stream::Stream(Device device) : device_(resolve(device)) {
  if (device_.is_cuda()) id_ = static_cast<int>(1 + pool_of(device_).taken++ % kPoolSize);
}

Stream Stream::from_id(Device device, int id) {
  if (id < 0 || id > (device.is_cuda() ? kPoolSize : 0))
    fail("Stream", device, " has no stream ", id);
  return {resolve(device), id};
}

NativeStream Stream::native_handle() const {
  if (id_ == 0) return nullptr;
  return pool_of(device_).handles.at(id_ - 1).get([&] {
    const DeviceGuard guard(device_);
    return cuda::driver().create_stream();
  });
}

void Stream::wait(const Event& event) const { event.block(*this); }

void Stream::wait_for_tail_of(Stream other) const {
  Event tail;
  tail.record(other);
  wait(tail);
}

void Stream::synchronize() const {
  if (!device_.is_cuda()) return;
  const DeviceGuard guard(device_);
  Traced::count_wait();
  cuda::driver().synchronize(native_handle());
  cuda::raise_reported_fault();
}

std::ostream& operator<<(std::ostream& out, Stream stream) {
  return out << "stream " << stream.id() << " on " << stream.device();
}

Stream StreamGuard::current(Device device) {
  device = resolve(device);
  return Stream(device, current_ids.at(device.index()));
}

Stream StreamGuard::exchange_current(Stream stream) noexcept {
  uint8_t& id = current_ids[stream.device().index()];
  return Stream(stream.device(), std::exchange(id, static_cast<uint8_t>(stream.id())));
}

}  // namespace lacuna
