#pragma once

#include "lacuna/tensor/runtime/internal/ref.h"

namespace lacuna {

/// Changes that some storages are still owed. They are made before anyone else touches the memory.
class DeferredWork : public RefCounted {
 public:
  /// Makes them, in time for later work on the current stream. Any thread may call it.
  virtual void settle() = 0;
};

}  // namespace lacuna
