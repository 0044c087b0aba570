#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "lacuna/tensor/kernels/philox.h"
#include "lacuna/tensor/support/scoped.h"

namespace lacuna {

/// Records the stream position of each random draw on this thread, so that a recomputation can
/// replay the draws without advancing any generator.
class RandomTape {
  struct Head {
    RandomTape* tape;
    Head* outer;                 // when recording: the enclosing tape, if any
    std::optional<size_t> next;  // when replaying: the next draw
  };

 public:
  class Recording {
   public:
    explicit Recording(RandomTape& tape)
        : head_{&tape, current_, std::nullopt}, scope_(current_, &head_) {}

   private:
    Head head_;
    ScopedValue<Head*> scope_;
  };

  class Replay {
   public:
    explicit Replay(RandomTape& tape) : head_{&tape, nullptr, 0}, scope_(current_, &head_) {}

   private:
    Head head_;
    ScopedValue<Head*> scope_;
  };

  /// The position that is being replayed, or else `fresh()`.
  template <class Fresh>
  static Philox draw(const Fresh& fresh, Head* head = current_) {
    if (!head) return fresh();
    std::vector<Philox>& draws = head->tape->draws_;
    if (!head->next) return draws.emplace_back(draw(fresh, head->outer));
    return *head->next < draws.size() ? draws[(*head->next)++] : fresh();
  }

 private:
  static inline constinit thread_local Head* current_ = nullptr;

  std::vector<Philox> draws_;
};

/// A stream of random numbers: a seed, and how far it has been read. Each number is a function of
/// the two, so it does not depend on the thread or the device that computes it.
class RandomStream {
 public:
  constexpr explicit RandomStream(uint64_t seed) : seed_(seed) {}

  Philox position() const { return {seed_, next_block_}; }
  void seek(Philox position) {
    seed_ = position.seed;
    next_block_ = position.first_block;
  }

  /// Takes the next `blocks` blocks. Threads that call this at once get different ones.
  Philox take(uint64_t blocks) {
    return RandomTape::draw([&] { return Philox{seed_, next_block_.fetch_add(blocks)}; });
  }

 private:
  std::atomic<uint64_t> seed_;
  std::atomic<uint64_t> next_block_ = 0;
};

}  // namespace lacuna
