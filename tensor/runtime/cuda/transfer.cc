#include "lacuna/tensor/runtime/cuda/transfer.h"

#include <array>
#include <bit>
#include <cstring>
#include <list>
#include <mutex>

#include "lacuna/tensor/runtime/cuda/driver.h"
#include "lacuna/tensor/runtime/event.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {
namespace {

// Buffers come in powers of two. Pinning is slow, so they are kept for good, up to a bound for each
// size.
constexpr int kSmallestBits = 16;
constexpr int kLargestBits = 23;
constexpr int64_t kBytesOfEachSize = int64_t{64} << 20;

class PinnedRing {
 public:
  void upload(std::byte* to, const std::byte* from, int64_t bytes, int64_t buffer_bytes) {
    const Stream stream = current_stream(kCUDA);
    const std::scoped_lock lock(mutex_);
    const bool has_room = std::ssize(buffers_) * buffer_bytes < kBytesOfEachSize;
    if (buffers_.empty() || !buffers_.front().copied.query()) {
      if (has_room) buffers_.push_front({driver().allocate_pinned(buffer_bytes), {}});
      buffers_.front().copied.synchronize();
    }
    buffers_.splice(buffers_.end(), buffers_, buffers_.begin());
    Buffer& buffer = buffers_.back();
    std::memcpy(buffer.data, from, bytes);
    driver().copy({to, stream.device()}, {buffer.data, kCPU}, bytes, stream.native_handle());
    buffer.copied.record(stream);
  }

 private:
  struct Buffer {
    std::byte* data;
    Event copied;
  };

  std::mutex mutex_;
  std::list<Buffer> buffers_;  // least recently used first
};

}  // namespace

void upload(std::byte* to, const std::byte* from, int64_t bytes) {
  static auto* const rings = new std::array<PinnedRing, kLargestBits - kSmallestBits + 1>;
  for (int64_t done = 0, piece = 0; done < bytes; done += piece) {
    piece = smaller(bytes - done, int64_t{1} << kLargestBits);
    const int64_t bits = larger(kSmallestBits, std::bit_width(static_cast<uint64_t>(piece - 1)));
    rings->at(bits - kSmallestBits).upload(to + done, from + done, piece, int64_t{1} << bits);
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
