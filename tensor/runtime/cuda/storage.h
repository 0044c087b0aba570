#pragma once

#include <functional>

#include "lacuna/tensor/runtime/storage.h"

namespace lacuna::cuda {

/// Allocates memory on the current device, in the order of its current stream. Any stream of that
/// device may use it: it is freed after the work of all that did, without the host waiting.
Ref<Storage> allocate_storage(int64_t bytes);

/// As Storage::borrow. The host waits for the streams that used the memory before it calls
/// `release`.
Ref<Storage> borrow(void* data, int64_t bytes, Device device, std::function<void(void*)> release);

}  // namespace lacuna::cuda
