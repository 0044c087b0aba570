#include "lacuna/tensor/runtime/event.h"

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda/faults.h"
#include "lacuna/tensor/runtime/internal/trace.h"

namespace lacuna {

void Event::record(Stream stream) {
  // An event belongs to the device on which it was made.
  if (stream.device() != device_) handle_.reset();
  device_ = stream.device();
  if (!device_.is_cuda()) return;
  const DeviceGuard guard(device_);
  if (!handle_) handle_.reset(cuda::driver().create_event());
  cuda::driver().record(handle_.get(), stream.native_handle());
}

void Event::block(Stream stream) const {
  if (!handle_) return;
  if (!stream.device().is_cuda()) return synchronize();
  const DeviceGuard guard(stream.device());
  cuda::driver().wait(stream.native_handle(), handle_.get());
}

bool Event::query() const { return !handle_ || cuda::driver().is_reached(handle_.get()); }

void Event::synchronize() const {
  if (!handle_) return;
  Traced::count_wait();
  cuda::driver().synchronize(handle_.get());
  cuda::raise_reported_fault();
}

void Event::Destroy::operator()(NativeEvent event) const noexcept { cuda::driver().destroy(event); }

}  // namespace lacuna
