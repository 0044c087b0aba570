#pragma once

// Kernels on indices. Every back end runs these same bodies. Most do the work of one element `i`.
// Those that gain from the element before take a range: a long one on the CPU, and a single element
// in a CUDA thread.

#include <cstdint>
#include <type_traits>
#include <variant>

#include "lacuna/tensor/kernels/hashing.h"
#include "lacuna/tensor/kernels/idle_steps.h"
#include "lacuna/tensor/kernels/label_kernels.h"
#include "lacuna/tensor/kernels/lane_kernels.h"
#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/support/integers.h"

namespace lacuna {
namespace fn {

/// out[i] = start + i * step.
template <class T>
struct Arange {
  Output out;
  T start;
  T step;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    out.store(i, start + static_cast<T>(i) * step);
  }
};

/// Appends a coordinate to row-major keys: out[i] = major[i] * size + minor[i].
struct Ravel {
  IndexOutput out;
  IndexInput major;
  IndexInput minor;
  int64_t size;

  LACUNA_PORTABLE void operator()(int64_t i) const { out.set(i, major[i] * size + minor[i]); }
};

/// The inverse of Ravel.
struct Unravel {
  IndexOutput major;
  IndexOutput minor;
  IndexInput keys;
  int64_t size;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t key = keys[i];
    major.set(i, key / size);
    minor.set(i, key % size);
  }
};

/// Binary search for the wanted keys: how many of the sorted keys are less than each. If
/// `exact`, it gives -1 for a key that is absent.
struct Search {
  IndexOutput out;
  IndexInput sorted;
  int64_t count;
  IndexInput wanted;
  bool exact;

  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    int64_t at = 0;
    for (int64_t i = begin; i < end; ++i) {
      const int64_t key = wanted[i];
      // The wanted keys often ascend too, and then the answer lies just after the previous one.
      const bool follows = at == 0 || sorted[at - 1] < key;
      const auto is_within = [&](int64_t reach) {
        return follows && at + reach <= count && sorted[at + reach - 1] >= key;
      };
      if (is_within(4)) {
        at += (sorted[at] < key) + (sorted[at + 1] < key) + (sorted[at + 2] < key);
      } else if (is_within(32)) {
        at += first_where(31, [&](int64_t k) { return sorted[at + k] >= key; });
      } else {
        at = first_where(count, [&](int64_t k) { return sorted[k] >= key; });
      }
      out.set(i, exact && (at == count || sorted[at] != key) ? -1 : at);
    }
  }
};

/// For a gather's index, the offsets to read in a strided array. Each element keeps its
/// own coordinates, except along the dimension that the index chooses.
struct Locate {
  static constexpr int kMaxRank = 16;

  IndexOutput out;
  IndexInput chosen;
  int64_t chosen_stride;
  int rank = 0;
  int64_t sizes[kMaxRank] = {1};   // the index's, innermost first
  int64_t strides[kMaxRank] = {};  // the array's, with 0 for the chosen dimension

  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    for (int64_t i = begin; i < end;) {
      int64_t place = 0;
      int64_t rest = i;
      for (int d = 0; d < rank; rest /= sizes[d++]) place += rest % sizes[d] * strides[d];
      for (const int64_t stop = smaller(end, i - i % sizes[0] + sizes[0]); i < stop;
           ++i, place += strides[0]) {
        out.set(i, place + chosen[i] * chosen_stride);
      }
    }
  }
};

/// The segment that member `k` is in.
LACUNA_PORTABLE int64_t segment_of(IndexInput offsets, int64_t segments, int64_t k) {
  return first_where(segments, [&](int64_t segment) { return offsets[segment + 1] > k; });
}

/// Calls `visit(k, segment)` for each member k in a range.
template <class Visit>
LACUNA_PORTABLE void for_each_member(IndexInput offsets, int64_t segments, int64_t begin,
                                     int64_t end, const Visit& visit) {
  for (int64_t k = begin, segment = segment_of(offsets, segments, begin); k < end; ++segment) {
    for (const int64_t stop = smaller(end, offsets[segment + 1]); k < stop; ++k) visit(k, segment);
  }
}

/// Writes the number of each member's segment at that member's place.
struct LabelMembers {
  IndexOutput out;
  IndexInput offsets;
  int64_t segments;
  IndexInput places;

  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    for_each_member(offsets, segments, begin, end,
                    [&](int64_t k, int64_t segment) { out.set(places[k], segment); });
  }
};

/// out[i] = the length of segment chosen[i], or 0 where that is -1.
struct MeasureSegment {
  IndexOutput out;
  IndexInput offsets;
  IndexInput chosen;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t segment = chosen[i];
    out.set(i, segment < 0 ? 0 : offsets[segment + 1] - offsets[segment]);
  }
};

/// Fills each segment i of `out` with the members of segment chosen[i].
struct CopyMembers {
  IndexOutput out;
  IndexInput out_offsets;
  int64_t segments;
  IndexInput members;
  IndexInput offsets;
  IndexInput chosen;

  LACUNA_PORTABLE void operator()(int64_t begin, int64_t end) const {
    for_each_member(out_offsets, segments, begin, end, [&](int64_t k, int64_t i) {
      out.set(k, members[offsets[chosen[i]] + k - out_offsets[i]]);
    });
  }
};

// Tests, for counting and listing the positions at which they hold.

struct IsTrue {
  const bool* mask;

  LACUNA_PORTABLE bool operator()(int64_t i) const { return mask[i]; }
};

/// Whether the key after position `i` is smaller.
struct Descends {
  IndexInput keys;

  LACUNA_PORTABLE bool operator()(int64_t i) const { return keys[i + 1] < keys[i]; }
};

/// Whether the key after position `i` is smaller or the same.
struct Stalls {
  IndexInput keys;

  LACUNA_PORTABLE bool operator()(int64_t i) const { return keys[i + 1] <= keys[i]; }
};

/// Whether that holds between the members before segment `i` and its first one.
struct StallsAtStart {
  IndexInput offsets;
  IndexInput keys;

  LACUNA_PORTABLE bool operator()(int64_t i) const {
    const int64_t start = offsets[i];
    return start > 0 && start < offsets[i + 1] && Stalls{keys}(start - 1);
  }
};

/// Whether a run of equal keys begins or ends at `i`, which goes up to `count` itself.
struct BoundsRun {
  IndexInput keys;
  int64_t count;

  LACUNA_PORTABLE bool operator()(int64_t i) const {
    return i == 0 || i == count || keys[i] != keys[i - 1];
  }
};

}  // namespace fn

/// Runs a kernel of either form on a range.
template <class Kernel>
LACUNA_PORTABLE void run_on_range(const Kernel& kernel, int64_t begin, int64_t end) {
  if constexpr (std::is_invocable_v<Kernel, int64_t, int64_t>) {
    kernel(begin, end);
  } else {
    for (int64_t i = begin; i < end; ++i) kernel(i);
  }
}

using IndexKernel =
    std::variant<fn::Arange<int64_t>, fn::Arange<double>, fn::Ravel, fn::Unravel, fn::Search,
                 fn::Locate, fn::LabelMembers, fn::MeasureSegment, fn::CopyMembers, fn::HashWords,
                 fn::PickLabel<float>, fn::PickLabel<double>, fn::SpreadLabels<float>,
                 fn::SpreadLabels<double>, fn::ScanPiece<float>, fn::ScanPiece<double>,
                 fn::ScanPiece<int64_t>, fn::SortKey<float>, fn::SortKey<double>,
                 fn::SortKey<int64_t>, fn::SearchRow<float>, fn::SearchRow<double>,
                 fn::SearchRow<int64_t>, fn::ExtendGap<float>, fn::ExtendGap<double>>;

using IndexTest =
    std::variant<fn::IsTrue, fn::Descends, fn::Stalls, fn::StallsAtStart, fn::BoundsRun>;

}  // namespace lacuna
