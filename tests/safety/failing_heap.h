#pragma once

// Stands between the program and the C library's heap, through the linker's --wrap.

#include <cstdint>

namespace lacuna::heap {

/// From now on, the `nth` allocation of this thread fails, counting from 0; and if `for_good`, so
/// does each after it.
void fail_at(int64_t nth, bool for_good);

/// Ends that, and says whether any allocation has failed.
bool recover();

/// The blocks that this thread has allocated, less those that it has freed.
int64_t live_blocks();

}  // namespace lacuna::heap
