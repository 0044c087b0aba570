#include "lacuna/tensor/dense/transfer.h"

#include "lacuna/tensor/cuda/backend.h"
#include "lacuna/tensor/dense/launch.h"
#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/cuda/transfer.h"

namespace lacuna::dense {
namespace {

// The copy runs on the source's stream, which waits for the destination's stream before and is
// waited for after. The destination's memory thus stays ordered by a stream of its own device.
void copy_between_devices(const DenseTensor& to, const DenseTensor& from, int64_t bytes) {
  const Stream source = current_stream(from.device());
  const Stream destination = current_stream(to.device());
  const cuda::Address target = {Launch("to", to.device()).write(to).data, to.device()};
  source.wait(destination);
  const Launch launch("to", from.device());
  launch.read(from);
  cuda::driver().copy(target, {from.data(), from.device()}, bytes, source.native_handle());
  destination.wait(source);
  cuda::pass_on_error(to.device());
}

}  // namespace

void transfer(const DenseTensor& to, const DenseTensor& from) {
  const int64_t bytes = to.numel() * element_size(to.dtype());
  if (to.device().is_cpu()) {
    const Launch launch("to", from.device());
    cuda::download(to.data(), launch.read(from).data, bytes);
  } else if (from.device().is_cpu()) {
    const Launch launch("to", to.device());
    cuda::upload(launch.write(to).data, from.data(), bytes);
  } else {
    copy_between_devices(to, from, bytes);
  }
}

}  // namespace lacuna::dense
