#pragma once

#include <atomic>

#include "lacuna/tensor/runtime/device.h"

namespace lacuna {

/// `empty_cache` calls this first. The sparse layer sets it, since the runtime cannot see its
/// plans.
inline constinit std::atomic<void (*)(Device)> drop_plans = nullptr;

}  // namespace lacuna
