#pragma once

// A block of threads that cooperate, each on a fiber. A thread runs until it must wait for others,
// and the last one to be woken runs next. So a warp gets as far ahead as the barriers allow.

#include <array>
#include <cstdint>
#include <cstring>
#include <functional>
#include <random>
#include <utility>
#include <vector>

#include "lacuna/tensor/cuda/kernels/team.h"
#include "tests/simulator/fiber.h"

namespace lacuna::simulator {

/// There is one, since the simulator runs one kernel at a time.
class Block {
 public:
  static constexpr size_t kLargestOffer = 32;
  using Offers = std::array<std::array<std::byte, kLargestOffer>, cuda::kWarpThreads>;

  static Block& instance();

  /// Runs `work(rank)` on each thread. Returns whether all reached the same shuffles and barriers.
  bool run(const std::function<void(int)>& work);

  /// Differs from one run to the next.
  int64_t serial() const { return serial_; }

  /// Waits until each lane of the warp has offered as many bytes, and returns all their offers.
  const Offers& exchange(const void* offer, size_t bytes);
  void barrier();

 private:
  struct Warp {
    std::vector<int> waiting;
    size_t bytes = 0;
    // A lane may offer again while others still read, but cannot get further ahead than that.
    std::array<Offers, 2> offers = {};
    int turn = 0;
  };

  Block();

  [[noreturn]] static void serve();
  void meet(std::vector<int>& waiting, size_t count);
  void wake(std::vector<int>& waiting);
  void yield();

  std::vector<std::byte> stacks_;
  Fiber host_;
  std::array<Fiber, cuda::kBlockThreads> threads_;
  std::array<Warp, cuda::kBlockWarps> warps_;
  std::vector<int> at_barrier_;
  std::vector<int> ready_;
  std::minstd_rand random_;
  const std::function<void(int)>* work_ = nullptr;
  int running_ = 0;
  int64_t serial_ = 0;
  bool is_broken_ = false;
};

// NOLINTBEGIN(readability-convert-member-functions-to-static)
/// The Thread of tensor/cuda/kernels/team.h.
class Thread {
 public:
  Thread(int rank, int64_t block, int64_t blocks) : rank_(rank), block_(block), blocks_(blocks) {}

  int rank() const { return rank_; }
  int64_t block() const { return block_; }
  int64_t blocks() const { return blocks_; }

  template <class V>
  V shuffle(V value, int lane) const {
    static_assert(sizeof value <= Block::kLargestOffer);
    const Block::Offers& offers = Block::instance().exchange(&value, sizeof value);
    std::memcpy(&value, offers[lane % cuda::kWarpThreads].data(), sizeof value);
    return value;
  }

  uint32_t ballot(bool holds) const {
    const Block::Offers& offers = Block::instance().exchange(&holds, sizeof holds);
    uint32_t bits = 0;
    for (int lane = 0; lane < cuda::kWarpThreads; ++lane)
      bits |= std::to_integer<uint32_t>(offers[lane][0]) << lane;
    return bits;
  }

  void barrier() const { Block::instance().barrier(); }

  /// Each block finds it filled with what reads as NaN, or as index -1.
  template <class S>
  S& shared() const {
    static S memory;
    static int64_t owner = 0;
    const int64_t serial = Block::instance().serial();
    if (std::exchange(owner, serial) != serial) std::memset(&memory, 0xff, sizeof memory);
    return memory;
  }

  uint32_t take_ticket(uint32_t* counter, uint32_t last) const {
    return std::exchange(*counter, *counter >= last ? 0 : *counter + 1);
  }
  uint32_t swap_in(uint32_t* word, uint32_t value) const { return std::exchange(*word, value); }

 private:
  int rank_;
  int64_t block_;
  int64_t blocks_;
};
// NOLINTEND(readability-convert-member-functions-to-static)

}  // namespace lacuna::simulator
