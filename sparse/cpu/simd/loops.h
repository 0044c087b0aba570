#pragma once

// The inner loops of the sparse products, under the rules of tensor/cpu/simd/loops.h.

#include <cstdint>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::cpu {

inline constexpr int64_t kMostSpanEntries = 2048;

/// Some rows of a product, cut down to the entries in [first_entry, end_entry).
struct RowSpan {
  int64_t first_row;
  int64_t end_row;
  int64_t first_entry;
  int64_t end_entry;
};

/// Writes the span's rows one after another, from `out`, and the samples if any are wanted. `start`
/// is null, or the rows to fold in.
template <Isa, class T>
void spmm_rows(const SpmmArgs& args, const Samples* samples, const RowSpan& span, const T* start,
               T* out);

template <Isa, class T>
void sddmm_entries(const SddmmArgs& args, int64_t begin, int64_t end);

}  // namespace lacuna::cpu
