#include "lacuna/tensor/cuda/transfer.h"

#include "lacuna/tensor/cuda/driver.h"
#include "lacuna/tensor/cuda/staging.h"
#include "lacuna/tensor/launch.h"

namespace lacuna::cuda {
namespace {

// The source's stream copies, between two barriers, so that the destination's memory is only ever
// used in the order of a stream of its own device.
void copy_between_devices(const DenseTensor& to, const DenseTensor& from, int64_t bytes) {
  const Stream source = current_stream(from.device());
  const Stream destination = current_stream(to.device());
  const Place target = {Launch("to", to.device()).write(to).data, to.device()};
  source.wait(destination);
  const Launch launch("to", from.device());
  launch.read(from);
  driver().copy(target, {from.data(), from.device()}, bytes, source.native_handle());
  destination.wait(source);
}

}  // namespace

void transfer(const DenseTensor& to, const DenseTensor& from) {
  const int64_t bytes = to.numel() * element_size(to.dtype());
  if (to.device().is_cpu()) {
    const Launch launch("to", from.device());
    download(to.data(), launch.read(from).data, bytes);
  } else if (from.device().is_cpu()) {
    const Launch launch("to", to.device());
    upload(launch.write(to).data, from.data(), bytes);
  } else {
    copy_between_devices(to, from, bytes);
  }
}

void download(void* to, const void* from, int64_t bytes) {
  const Stream stream = current_stream(kCUDA);
  driver().copy({static_cast<std::byte*>(to), kCPU},
                {static_cast<std::byte*>(const_cast<void*>(from)), stream.device()}, bytes,
                stream.native_handle());
  stream.synchronize();
}

}  // namespace lacuna::cuda
