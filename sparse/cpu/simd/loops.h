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

/// A panel holds a few registers of tokens for each feature, in at most this many bytes.
inline constexpr int64_t kPanelRowBytes = 256;
inline constexpr int kMostPanelVectors = 8;

/// Rows that have the same columns, as in a matrix of blocks, are multiplied this many at a time.
inline constexpr int kBlockHeight = 4;

/// The entries that one row, or kBlockHeight rows, have in a tile.
struct Segment {
  int32_t first;       // among the matrix's values
  int32_t row_length;  // which is how far on the next row's are
  uint16_t row;        // within the tile
  uint16_t count;
};

/// A loop over segments looks this far ahead, so their array is that much longer.
inline constexpr int kSegmentLookahead = 4;

/// A tile of a weight, with the panel of its columns and the panel of its rows.
template <class T>
struct PanelTile {
  const Segment* segments;
  const Segment* end;
  const uint16_t* columns;  // of each segment in turn, within the tile
  int height;
  int vectors;
  const T* by_column;
  T* by_row;
};

/// Adds the tile times the panel of its columns to the panel of its rows.
template <Isa, class T>
void multiply_panel(const PanelTile<T>& tile, const T* values);

/// Adds the dot product of each entry's rows of the two panels to `sums`, which lists the entries
/// by segment and then by row.
template <Isa, class T>
void sample_panels(const PanelTile<T>& tile, T* sums);

/// `size` adjacent places of a matrix, with a bit for each that says whether it is stored. The rest
/// of its last byte is zero.
struct BitmapRun {
  const uint8_t* bits;
  int64_t size;
  int64_t room;  // how many values may be touched, which is at least as many as it stores
};

/// Makes a run dense, and the reverse.
template <Isa, class T>
void expand_run(const BitmapRun& run, const T* values, T* dense);
template <Isa, class T>
void compress_run(const BitmapRun& run, const T* dense, T* values);

/// The dot product of such a run, made dense, with a vector.
template <Isa, class T>
T dot_run(const BitmapRun& run, const T* values, const T* vector);

/// Runs a pass of attention over some whole rows of one plane.
template <Isa, class T>
void attend_rows(const AttentionArgs& args, Plane plane, int64_t first_row, int64_t end_row);

}  // namespace lacuna::cpu
