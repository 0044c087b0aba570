#pragma once

// The inner loops of the sparse products, under the rules of tensor/cpu/simd/loops.h.

#include <cstdint>

#include "lacuna/sparse/kernels/backend.h"
#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::cpu {

inline constexpr int64_t kMostSpanEntries = 2048;

/// A range of rows of a product, limited to the entries in [first_entry, end_entry).
struct RowSpan {
  int64_t first_row;
  int64_t end_row;
  int64_t first_entry;
  int64_t end_entry;
};

/// Computes the span's rows of an SpMM into consecutive rows at `out`, and the fused SDDMM if
/// `samples` is not null. `start`, if not null, has the initial value of each row.
template <Isa, class T>
void spmm_rows(const SpmmArgs& args, const Samples* samples, const RowSpan& span, const T* start,
               T* out);

template <Isa, class T>
void sddmm_entries(const SddmmArgs& args, int64_t begin, int64_t end);

}  // namespace lacuna::cpu
