#pragma once

// Work on index vectors: contiguous, of one dimension, and Int or Long.

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::dense {

/// Int if it holds every number up to `largest` with room to spare, else Long.
constexpr DType index_dtype(int64_t largest) {
  return largest < INT32_MAX - (int64_t{1} << 24) ? kInt : kLong;
}

// The next three throw at once on the CPU. On CUDA they throw after the host's next wait, and go on
// with harmless values until then. Their texts must be string literals.

/// Copies a user's indices, of any shape, into an index vector of the narrowest dtype. Throws an
/// error that names `what` unless they are Int or Long and in [0, bound), or are `ignored`, which
/// is copied as -1.
DenseTensor checked_indices(std::string_view op, std::string_view what, const DenseTensor& indices,
                            int64_t bound, std::optional<int64_t> ignored = {});

/// The same for a vector of offsets, which must rise from 0 to `count` and never fall. Unless it
/// `has_end`, `count` is appended.
DenseTensor checked_offsets(std::string_view op, std::string_view what, const DenseTensor& offsets,
                            int64_t count, bool has_end = true);

/// Throws `message` if any element of a Bool tensor is true.
void check_none(std::string_view op, std::string_view message, const DenseTensor& failures);

/// start, start + step, ... in any dtype.
DenseTensor arange(int64_t count, Scalar start, Scalar step, DType dtype, Device device);

/// major * size + minor, which is below `bound`.
DenseTensor ravel(const DenseTensor& major, const DenseTensor& minor, int64_t size, int64_t bound);

/// The inverse: the quotients and remainders of keys below `bound`.
std::pair<DenseTensor, DenseTensor> unravel(const DenseTensor& keys, int64_t size, int64_t bound);

/// The offsets at which a gather along `dim` reads an array with the given strides; all are below
/// `bound`. `chosen` is the gather's index, flattened from the shape `sizes`.
DenseTensor locate(std::string_view op, const DenseTensor& chosen, IntArrayRef sizes, int64_t dim,
                   IntArrayRef strides, int64_t bound);

/// For each wanted key, how many of the sorted ones are smaller.
DenseTensor count_below(const DenseTensor& sorted, const DenseTensor& wanted);

/// For each wanted key, its position among the sorted ones, or -1.
DenseTensor find(const DenseTensor& sorted, const DenseTensor& wanted);

/// Expands CSR offsets into the segment number of each of the `count` members. With `places`,
/// member k's number is written at places[k].
DenseTensor label_segments(const DenseTensor& offsets, int64_t count,
                           const DenseTensor& places = {});

DenseTensor segment_lengths(const DenseTensor& offsets);

struct Segments {
  DenseTensor offsets;
  DenseTensor members;
};

/// Concatenates the chosen segments, where -1 chooses an empty one. Members are below `bound`.
/// Undefined offsets or members stand for 0, 1, 2, ...
Segments take_segments(const Segments& from, const DenseTensor& chosen, int64_t bound);

/// The row-major positions of the true elements of a Bool tensor.
DenseTensor true_positions(const DenseTensor& mask);

bool is_sorted(const DenseTensor& keys);

/// Whether the members of every segment ascend, without repeats.
bool ascend_strictly(const Segments& segments);

/// Where each run of equal keys starts, followed by the number of keys. Undefined if no key
/// repeats.
DenseTensor run_offsets(const DenseTensor& sorted);

struct Sorted {
  DenseTensor keys;
  DenseTensor order;  // the position that each key came from
};

/// A stable sort of keys in [0, bound). With `payloads`, the order has those in place of positions.
Sorted sort_keys(const DenseTensor& keys, int64_t bound, const DenseTensor& payloads = {});

}  // namespace lacuna::dense
