#include "tests/simulator/block.h"

#include <algorithm>

namespace lacuna::simulator {
namespace {

using cuda::kBlockThreads;
using cuda::kWarpThreads;

// Not a multiple of a page, so that the tops of the stacks fall in different sets of the cache.
constexpr size_t kStackBytes = (size_t{128} << 10) + 1088;

constinit Block* the_block = nullptr;

}  // namespace

Block& Block::instance() { return the_block ? *the_block : *new Block; }

Block::Block() : stacks_(kBlockThreads * kStackBytes) {
  the_block = this;
  for (running_ = 0; running_ < kBlockThreads; ++running_)
    host_.start(serve, &stacks_[running_ * kStackBytes], kStackBytes);
}

// This frame and yield's outlive the host thread that began them, so a sanitizer must not keep
// them.
__attribute__((no_sanitize("address", "thread"))) void Block::serve() {
  for (;;) {
    the_block->yield();
    (*the_block->work_)(the_block->running_);
  }
}

bool Block::run(const std::function<void(int)>& work) {
  work_ = &work;
  ++serial_;
  is_broken_ = false;
  const auto odd_step = static_cast<int>(random_() % kBlockThreads) | 1;
  const auto first = static_cast<int>(random_() % kBlockThreads);
  for (int i = 0; i < kBlockThreads; ++i) ready_.push_back((first + i * odd_step) % kBlockThreads);
  while (!ready_.empty()) {
    running_ = ready_.back();
    ready_.pop_back();
    host_.switch_to(threads_[running_]);
    // Those who still wait would wait for ever.
    wake(at_barrier_);
    for (Warp& warp : warps_) wake(warp.waiting);
    is_broken_ |= !ready_.empty();
  }
  return !is_broken_;
}

__attribute__((no_sanitize("address", "thread"))) void Block::yield() {
  Fiber& own = threads_[running_];
  if (ready_.empty()) return own.switch_to(host_);
  Fiber& next = threads_[running_ = ready_.back()];
  ready_.pop_back();
  own.switch_to(next);
}

void Block::wake(std::vector<int>& waiting) {
  if (waiting.empty()) return;
  std::ranges::rotate(waiting, waiting.begin() + static_cast<int>(random_() % waiting.size()));
  ready_.append_range(waiting);
  waiting.clear();
}

void Block::meet(std::vector<int>& waiting, size_t count) {
  if (waiting.size() + 1 == count) return wake(waiting);
  waiting.push_back(running_);
  yield();
}

const Block::Offers& Block::exchange(const void* offer, size_t bytes) {
  Warp& warp = warps_[running_ / kWarpThreads];
  if (warp.waiting.empty()) {
    warp.bytes = bytes;
    warp.turn ^= 1;
  }
  is_broken_ |= bytes != warp.bytes;
  Offers& offers = warp.offers[warp.turn];
  std::memcpy(offers[running_ % kWarpThreads].data(), offer, bytes);
  meet(warp.waiting, kWarpThreads);
  return offers;
}

void Block::barrier() { meet(at_barrier_, kBlockThreads); }

}  // namespace lacuna::simulator
