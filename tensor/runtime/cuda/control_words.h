#pragma once

// A few words in each device's memory through which kernels signal. They last as long as the
// program, and are zero whenever there is nothing to signal.

#include <cstdint>
#include <functional>

namespace lacuna::cuda {

/// The current device's error word. See faults.h.
uint32_t* error_word();

/// Counters by which the blocks of a kernel learn which of them is the last. Each stream has its
/// own, and a kernel leaves them at zero.
inline constexpr int64_t kTicketCounters = 512;
uint32_t* ticket_counters();

/// Calls `work` with each device current on which these words have been used.
void for_each_controlled_device(const std::function<void()>& work);

}  // namespace lacuna::cuda
