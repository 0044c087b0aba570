#pragma once

// How the threads of a kernel work together.
//
// A kernel is a struct. If its threads are independent, it has `operator()(int64_t thread)`.
// Otherwise it has `run(const Thread&)`, which every thread of every block enters. Thread is
// toolkit/grid.cuh's on a GPU and the simulator's in tests, and offers:
//
//   rank(), block(), blocks()   threadIdx.x, blockIdx.x and gridDim.x
//   shuffle(value, lane)        `value` as another lane of the warp has it
//   ballot(holds)               a bit for each lane of the warp
//   barrier()                   __syncthreads
//   shared<S>()                 the block's one S, in shared memory
//   take_ticket(counter, last)  a fence, then atomicInc, then a fence
//   swap_in(word, value)        atomicExch
//
// All 32 lanes must reach each shuffle and ballot, and all threads of the block each barrier. No
// floating-point number is added atomically, so results do not depend on the order of the threads.

#include <algorithm>
#include <cstdint>

#include "lacuna/tensor/support/integers.h"

namespace lacuna::cuda {

inline constexpr int kWarpBits = 5;
inline constexpr int kBlockBits = 8;
inline constexpr int kWarpThreads = 1 << kWarpBits;
inline constexpr int kBlockThreads = 1 << kBlockBits;
inline constexpr int kBlockWarps = kBlockThreads / kWarpThreads;

template <class Body>
concept IndependentThreads = requires { &Body::operator(); };

/// How many blocks of a kernel must fit in a multiprocessor, which sets its budget of registers.
/// With 0 the compiler chooses, and may spill some to fit one block more.
template <class Body>
inline constexpr int kResidentBlocks = 0;

/// A team is the threads that share one piece of work, such as a row: part of a warp, a warp, or a
/// block. Its lanes take different columns, and its ways take different terms of the same columns.
struct TeamShape {
  /// The smallest team that has these lanes and ways, up to a warp.
  static TeamShape within_warp(int64_t lanes, int64_t ways) {
    const int across = std::min(bits_for(lanes), kWarpBits);
    return {std::min(across + bits_for(ways), kWarpBits), across};
  }

  LACUNA_PORTABLE int size() const { return 1 << size_bits; }
  LACUNA_PORTABLE int lanes() const { return 1 << lane_bits; }
  LACUNA_PORTABLE int ways() const { return 1 << (size_bits - lane_bits); }
  LACUNA_PORTABLE bool is_block() const { return size_bits == kBlockBits; }

  int size_bits;
  int lane_bits = 0;
};

template <class Thread>
class Team : public TeamShape {
 public:
  LACUNA_DEVICE Team(const Thread& thread, TeamShape shape) : TeamShape(shape), thread_(thread) {}

  LACUNA_DEVICE const Thread& thread() const { return thread_; }

  /// Among all teams of the grid.
  LACUNA_DEVICE int64_t number() const { return first_in_block() + (thread_.rank() >> size_bits); }
  LACUNA_DEVICE int64_t first_in_block() const {
    return thread_.block() << (kBlockBits - size_bits);
  }

  /// Whether this whole warp lies beyond the first `count` teams, and so may leave.
  LACUNA_DEVICE bool warp_is_beyond(int64_t count) const {
    return first_in_block() + ((thread_.rank() & -kWarpThreads) >> size_bits) >= count;
  }

  LACUNA_DEVICE int rank() const { return thread_.rank() & (size() - 1); }
  LACUNA_DEVICE int lane() const { return thread_.rank() & (lanes() - 1); }
  LACUNA_DEVICE int way() const { return rank() >> lane_bits; }

  /// Whether something holds for any thread of the warp.
  LACUNA_DEVICE bool anyone(bool holds) const { return thread_.ballot(holds) != 0; }

  /// `value` as another lane of this way has it.
  template <class V>
  LACUNA_DEVICE V from_lane(V value, int other) const {
    return thread_.shuffle(value, (thread_.rank() & -lanes()) + other);
  }

  /// Combines the values of all ways in a fixed tree. Each thread gets the result for its lane.
  template <class V, class Combine>
  LACUNA_DEVICE V fold_ways(V value, const Combine& combine) const {
    value = butterfly(value, lanes(), is_block() ? kWarpThreads : size(), combine);
    if (!is_block()) return value;
    V* of_warps = thread_.template shared<Board<V>>().values;
    of_warps[thread_.rank()] = value;
    thread_.barrier();
    value = of_warps[lane()];
    for (int warp = 1; warp < kBlockWarps; ++warp)
      value = combine(value, of_warps[warp * kWarpThreads + lane()]);
    thread_.barrier();  // before the next fold writes there
    return value;
  }

  /// Combines the values of all lanes of a way.
  template <class V, class Combine>
  LACUNA_DEVICE V fold_lanes(V value, const Combine& combine) const {
    return butterfly(value, 1, lanes(), combine);
  }

 private:
  template <class V>
  struct Board {
    V values[kBlockThreads];
  };

  template <class V, class Combine>
  LACUNA_DEVICE V butterfly(V value, int first, int end, const Combine& combine) const {
    for (int gap = first; gap < end; gap *= 2)
      value = combine(value, thread_.shuffle(value, thread_.rank() ^ gap));
    return value;
  }

  const Thread& thread_;
};

/// Whether this block is the last of `count` to get here. If so, it can read what the others wrote
/// before they did, through volatile pointers.
template <class Thread>
LACUNA_DEVICE bool arrives_last(const Thread& thread, uint32_t* counter, int64_t count) {
  struct Verdict {
    bool is_last;
  };
  const auto last = static_cast<uint32_t>(count - 1);
  thread.barrier();
  if (thread.rank() == 0)
    thread.template shared<Verdict>().is_last = thread.take_ticket(counter, last) == last;
  thread.barrier();
  return thread.template shared<Verdict>().is_last;
}

/// Combines `term(i)` for i = first, first + step, ... below `end`, in one thread. Taking the terms
/// in blocks keeps a long sum accurate. kInFlight of them are loaded before the first is used.
template <int kInFlight = 1, class V, class Term, class Combine>
LACUNA_DEVICE V fold_terms(int64_t first, int64_t end, int64_t step, V identity, const Term& term,
                           const Combine& combine) {
  constexpr int64_t kBlock = 64;
  V total = identity;
  for (int64_t i = first; i < end;) {
    V block = identity;
    const int64_t stop = smaller(end, i + kBlock * step);
    if constexpr (kInFlight > 1) {
      for (; i + (kInFlight - 1) * step < stop; i += kInFlight * step) {
        V terms[kInFlight];
        LACUNA_UNROLL
        for (int u = 0; u < kInFlight; ++u) terms[u] = term(i + u * step);
        LACUNA_UNROLL
        for (const V& each : terms) block = combine(block, each);
      }
    }
    for (; i < stop; i += step) block = combine(block, term(i));
    total = combine(total, block);
  }
  return total;
}

/// Calls `work(team, row)` for each row. A row for which `is_long(row)` holds gets its whole block
/// as a team, after the short ones. A team without a row is given -1, since the other teams of its
/// warp need it at their shuffles.
template <class Thread, class IsLong, class Work>
LACUNA_DEVICE void for_each_ragged_row(const Thread& thread, TeamShape shape, int64_t rows,
                                       const IsLong& is_long, const Work& work) {
  struct LongRows {
    uint32_t of_warp[kBlockWarps];
  };
  const Team team(thread, shape);
  const int64_t row = team.number();
  const bool waits = row < rows && is_long(row);
  if (!team.warp_is_beyond(rows)) work(team, row < rows && !waits ? row : -1);

  auto& found = thread.template shared<LongRows>();
  const uint32_t leaders = thread.ballot(waits && team.rank() == 0);
  if (thread.rank() % kWarpThreads == 0) found.of_warp[thread.rank() / kWarpThreads] = leaders;
  thread.barrier();
  for (int warp = 0; warp < kBlockWarps; ++warp) {
    int leader = warp * kWarpThreads;
    for (uint32_t rest = found.of_warp[warp]; rest != 0; rest >>= 1, ++leader) {
      if (rest & 1U)
        work(Team(thread, {kBlockBits}), team.first_in_block() + (leader >> shape.size_bits));
    }
  }
}

}  // namespace lacuna::cuda
