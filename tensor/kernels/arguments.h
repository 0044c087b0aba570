#pragma once

// The arguments of the back ends' kernels, as plain data. Their operands are already checked,
// allocated and on one device, and the result is not empty. Unless strides are given, operands are
// contiguous.

#include <cstdint>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/philox.h"
#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/kernels/update_rules.h"

namespace lacuna {

/// out = functor(inputs...), over a nest of loops whose innermost comes first.
struct MapArgs {
  static constexpr int kMaxInputs = 3;
  static constexpr int kMaxRank = 16;

  struct Operand {
    Input elements;  // without data, the operand is `number`
    Scalar number;
    int64_t strides[kMaxRank];
  };

  int functor;  // its index in fn::Elementwise
  int arity;
  DType compute;
  int rank;  // at least 2
  int64_t sizes[kMaxRank];
  Output out;
  int64_t out_strides[kMaxRank];
  Operand inputs[kMaxInputs];
};

/// Folds [outer, length, inner] into [outer, inner]. `out` has the compute dtype of `in`.
struct ReduceArgs {
  Fold fold;
  Output out;
  Input in;
  int64_t outer;
  int64_t length;  // not zero
  int64_t inner;
};

/// The softmax of each row, or its logarithm, in float or double.
struct SoftmaxArgs {
  Output out;
  Input in;
  int64_t rows;
  int64_t length;
  bool logarithm;
};

/// The positions of the k best elements of each row, best first. `in` has a compute dtype.
struct TopKArgs {
  int64_t* out;
  Input in;
  int64_t rows;
  int64_t length;
  int64_t k;
  bool largest;
};

/// out[batch, m, n] = a[batch, m, k] × b[batch, k, n], in a compute dtype.
struct GemmArgs {
  /// One of the row and column strides is 1, and the other spans at least that dimension.
  struct Matrix {
    Input elements;
    int64_t batch_stride;
    int64_t row_stride;
    int64_t column_stride;
  };

  Output out;
  Matrix a;
  Matrix b;
  int64_t batch;
  int64_t m;
  int64_t n;
  int64_t k;  // not zero
};

/// Copies row from[i] of `in` to row to[i] of `out`, for each i below `count`, in each of `planes`
/// matrices. No row is written twice.
struct MoveRowsArgs {
  Output out;
  IndexInput to;
  int64_t out_rows;
  Input in;
  IndexInput from;
  int64_t in_rows;
  int64_t planes;
  int64_t count;
  int64_t width;
  int64_t in_stride;  // from one row of `in` to the next
};

/// Fills a compute dtype with Philox::uniform, block after block.
struct UniformArgs {
  Output out;
  int64_t count;
  Philox stream;
};

/// Sorts keys below 2^bits, stably. `order` gets the position that each came from.
struct SortArgs {
  Output sorted;
  Output order;
  Input keys;
  int64_t count;
  int bits;
};

/// Applies a rule to a [rows, width] parameter, whose gradient has only the rows listed.
struct UpdateArgs {
  UpdateRule rule;
  Output parameter;
  Output states[fn::kMaxStates];  // shaped like the parameter, in its compute dtype
  Input gradient;                 // [listed, width], in the parameter's dtype
  IndexInput listed_rows;         // ascending
  int64_t listed;
  int64_t rows;
  int64_t width;
  bool all_rows;           // whether the other rows are updated too, with a gradient of zero
  uint32_t rounding_seed;  // for rounding a half type stochastically; 0 rounds to the nearest
};

}  // namespace lacuna
