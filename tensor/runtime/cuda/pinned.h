#pragma once

#include "lacuna/tensor/runtime/storage.h"

namespace lacuna::cuda {

/// Allocates pinned host memory, which a device reads and writes directly. Pinning is slow, so
/// freed blocks are kept for good.
Ref<Storage> allocate_pinned(int64_t bytes);

}  // namespace lacuna::cuda
