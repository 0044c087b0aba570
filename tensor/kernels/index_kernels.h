#pragma once

// Kernels on indices, each the work of one thread `i`. Every back end runs these same bodies.

#include <cstdint>
#include <variant>

#include "lacuna/tensor/kernels/hashing.h"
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

/// Binary search for a chunk of the wanted keys: how many of the sorted keys are less than each. If
/// `exact`, it gives -1 for a key that is absent.
struct Search {
  IndexOutput out;
  IndexInput sorted;
  int64_t count;
  IndexInput wanted;
  int64_t wanted_count;
  bool exact;
  int64_t run = 64;

  LACUNA_PORTABLE void operator()(int64_t number) const {
    int64_t at = 0;
    for (int64_t i = number * run; i < smaller(wanted_count, (number + 1) * run); ++i) {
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

/// For a chunk of a gather's index, the offsets to read in a strided array. Each element keeps its
/// own coordinates, except along the dimension that the index chooses.
struct Locate {
  static constexpr int kMaxRank = 16;

  IndexOutput out;
  IndexInput chosen;
  int64_t chosen_stride;
  int64_t count;
  int rank = 0;
  int64_t sizes[kMaxRank] = {1};   // the index's, innermost first
  int64_t strides[kMaxRank] = {};  // the array's, with 0 for the chosen dimension
  int64_t run = 64;

  LACUNA_PORTABLE void operator()(int64_t number) const {
    const int64_t end = smaller(count, (number + 1) * run);
    for (int64_t i = number * run; i < end;) {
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

/// Writes the number of segment `i` at the place of each of its members.
struct LabelSegment {
  IndexOutput out;
  IndexInput offsets;
  IndexInput places;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t end = offsets[i + 1];
    for (int64_t k = offsets[i]; k < end; ++k) out.set(places[k], i);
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

/// Copies the members of segment chosen[i] to where `out_offsets` puts it.
struct CopySegment {
  IndexOutput out;
  IndexInput out_offsets;
  IndexInput members;
  IndexInput offsets;
  IndexInput chosen;

  LACUNA_PORTABLE void operator()(int64_t i) const {
    const int64_t start = out_offsets[i];
    const int64_t length = out_offsets[i + 1] - start;
    for (int64_t k = 0; k < length; ++k) out.set(start + k, members[offsets[chosen[i]] + k]);
  }
};

// Tests, for counting and listing the positions at which they hold.

struct IsTrue {
  const bool* mask;

  LACUNA_PORTABLE bool operator()(int64_t i) const { return mask[i]; }
};

struct IsOutside {
  IndexInput indices;
  int64_t bound;

  LACUNA_PORTABLE bool operator()(int64_t i) const {
    return static_cast<uint64_t>(indices[i]) >= static_cast<uint64_t>(bound);
  }
};

/// Whether the key after position `i` is smaller.
struct Descends {
  IndexInput keys;

  LACUNA_PORTABLE bool operator()(int64_t i) const { return keys[i + 1] < keys[i]; }
};

/// Whether the keys of segment `i` fail to ascend strictly.
struct SegmentIsUnsorted {
  IndexInput offsets;
  IndexInput keys;

  LACUNA_PORTABLE bool operator()(int64_t i) const {
    bool is_unsorted = false;
    for (int64_t k = offsets[i] + 1, end = offsets[i + 1]; k < end; ++k)
      is_unsorted |= keys[k] <= keys[k - 1];
    return is_unsorted;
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

using IndexKernel =
    std::variant<fn::Arange<int64_t>, fn::Arange<double>, fn::Ravel, fn::Unravel, fn::Search,
                 fn::Locate, fn::LabelSegment, fn::MeasureSegment, fn::CopySegment, fn::HashWords,
                 fn::ScanPiece<float>, fn::ScanPiece<double>, fn::ScanPiece<int64_t>,
                 fn::SortKey<float>, fn::SortKey<double>, fn::SortKey<int64_t>>;

using IndexTest =
    std::variant<fn::IsTrue, fn::IsOutside, fn::Descends, fn::SegmentIsUnsorted, fn::BoundsRun>;

}  // namespace lacuna
