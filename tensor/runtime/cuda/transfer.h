#pragma once

#include <cstddef>
#include <cstdint>

namespace lacuna::cuda {

/// Copies host memory to the current device on its current stream, through pinned buffers. The host
/// waits only when so much is under way that no buffer is free.
void upload(std::byte* to, const std::byte* from, int64_t bytes);

/// Copies from the current device to the host after the work on its current stream, and waits for
/// the copy.
void download(void* to, const void* from, int64_t bytes);

}  // namespace lacuna::cuda
