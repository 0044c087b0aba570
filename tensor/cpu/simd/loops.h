#pragma once

// The inner loops, which are compiled once for each instruction set. They run on one thread, over
// raw memory, in float or double; the baseline has them for int64_t too, and every build
// has map_tile for it.
//
// Every function in their sources must be inlined, or have the instruction set in its name.
// Otherwise the linker would keep one of several copies, perhaps one that this processor cannot
// run.

#include <cstdint>

#include "lacuna/tensor/kernels/arguments.h"
#include "lacuna/tensor/runtime/isa.h"

namespace lacuna::cpu {

/// A rectangle of an elementwise operation. Along a row each input is contiguous or constant.
template <class T>
struct MapTile {
  struct Operand {
    const T* data;
    int64_t row_stride;
    bool constant;
  };

  T* out;
  int64_t out_row_stride;
  Operand inputs[MapArgs::kMaxInputs];
  int64_t rows;
  int64_t columns;
};

template <Isa, class T>
void map_tile(int functor, const MapTile<T>& tile);

/// The same in float, for operands and a result that are each Float, Half or BFloat16. They are
/// converted in registers. A constant operand is a Float. Only the wide instruction sets have this.
struct MixedTile {
  static constexpr int64_t kColumnUnit = 16;  // of which the columns are a multiple

  struct Operand {
    Input elements;
    int64_t row_stride;
    bool constant;
  };

  Output out;
  int64_t out_row_stride;
  Operand inputs[MapArgs::kMaxInputs];
  int64_t rows;
  int64_t columns;
};

template <Isa>
void map_mixed_tile(int functor, const MixedTile& tile);

/// The types to and from which floats and doubles are converted in vectors.
template <class T>
concept Narrow = HalfType<T> || std::same_as<T, bool>;

/// The type in which a floating-point element is computed with.
template <class T>
using ComputeType = std::conditional_t<HalfType<T>, float, T>;

/// The two differ; one is narrow, and the other floating-point.
template <Isa, class To, class From>
void convert_run(To* out, const From* in, int64_t count);

/// A rectangle of a matrix whose rows are contiguous.
template <class T>
struct Block {
  const T* data;
  int64_t row_stride;
  int64_t rows;
  int64_t columns;
};

/// out[c * out_row_stride + r] = element c of row r. The types are equal, or a half type and float.
template <Isa, class To, class From>
void transpose_block(const Block<From>& block, To* out, int64_t out_row_stride);

/// out[r * out_stride] = the fold of row r.
template <Isa, class T>
void fold_each_row(Fold fold, const Block<T>& in, T* out, int64_t out_stride);

inline constexpr int64_t kFoldedRows = 4;

/// out[c] = the reduction of column c, together with out[c] itself if `continues`. It reads
/// kFoldedRows rows at a time.
template <Isa, class T>
void fold_each_column(Fold fold, const Block<T>& block, T* out, bool continues);

template <Isa, class T>
void softmax_rows(const Block<T>& in, T* out, bool logarithm);

/// The derivative of that, for a range of equally long rows.
template <Isa, class T>
void softmax_backward_rows(const RowwiseArgs& args, int64_t begin, int64_t end);

/// RowFunction::kStandardize or its derivative, for a range of equally long rows.
template <Isa, class T>
void standardize_rows(const RowwiseArgs& args, int64_t begin, int64_t end);

/// out[m, n] = a[m, k] × b[k, n].
template <class T>
struct MatrixProduct {
  struct Matrix {
    const T* data;
    int64_t row_stride;
    int64_t column_stride;
  };

  T* out;
  int64_t out_row_stride;
  Matrix a;
  Matrix b;
  int64_t m;
  int64_t n;
  int64_t k;
};

/// The same for operands that may have a half type, when T is float.
template <class T>
struct PackedProduct {
  T* out;
  int64_t out_row_stride;
  GemmArgs::Matrix a;
  GemmArgs::Matrix b;
  int64_t m;
  int64_t n;
  int64_t k;
  bool adds = false;      // to what `out` holds
  bool in_pairs = false;  // whether to multiply BFloat16 operands by dot products of two terms
};

/// The workspace of multiply_packed has this much for each row of `a`.
inline constexpr int64_t kPackedRowBytes = 1024 + 64;

/// Packs both operands, which pays when all three dimensions are large, or they must be converted.
template <Isa, class T>
void multiply_packed(const PackedProduct<T>& product, T* workspace);

inline constexpr int64_t kDirectDepth = 128;

/// Reads `a` where it lies, which is faster for small and narrow products. The workspace is aligned
/// to a cache line, and has kDirectDepth rows of n elements, rounded up to 16.
template <Isa, class T>
void multiply_direct(const MatrixProduct<T>& product, T* workspace);

/// out[r] = row r · vector.
template <Isa, class T>
void multiply_by_vector(const Block<T>& matrix, const T* vector, T* out);

/// Rows of a parameter to update: row i of the gradient belongs to the listed row `first + i`. A
/// run of elements is one long row, at an offset.
struct UpdateRows {
  Input gradient;  // without data, zeros
  int64_t first;
  int64_t count;
  RowStep step = RowStep::kNone;
  int64_t offset = 0;
};

template <Isa, class T>
void update_rows(const UpdateArgs& args, const UpdateRows& rows);

template <class T>
LACUNA_PORTABLE bool are_zeros(const T* row, int64_t width) {
  int64_t j = 0;
  while (j < width && row[j] == 0) ++j;
  return j == width;
}

/// Adjacent rows of a parameter that have missed the same steps.
struct StaleRows {
  int64_t first;
  int64_t count;
  uint32_t stamp;
};

template <Isa, class T>
void settle_rows(const SettleArgs& args, const StaleRows* stale, int64_t count);

/// Fills `count` elements from the start of the stream.
template <Isa, class T>
void fill_uniform(Philox stream, T* out, int64_t count);

}  // namespace lacuna::cpu
