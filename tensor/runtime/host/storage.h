#pragma once

#include <cstdint>

#include "lacuna/tensor/runtime/storage.h"

namespace lacuna::cpu {

/// Allocates host memory that is aligned to a cache line.
Ref<Storage> allocate_storage(int64_t bytes);

}  // namespace lacuna::cpu
