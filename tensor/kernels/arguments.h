#pragma once

// The arguments of the back ends' kernels, as plain data. Their operands are already checked,
// allocated and on one device, and the result is not empty. Unless strides are given, operands are
// contiguous.

#include <cstdint>
#include <span>

#include "lacuna/tensor/kernels/memory.h"
#include "lacuna/tensor/kernels/philox.h"
#include "lacuna/tensor/kernels/reductions.h"
#include "lacuna/tensor/kernels/update_rules.h"
#include "lacuna/tensor/runtime/internal/fault.h"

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
  bool writes_trained = false;  // whether `out` is in a Storage that is_trained()
};

/// Folds [outer, length, inner] into [outer, inner]. `out` has the compute dtype of `in`.
struct ReduceArgs {
  Fold fold;
  Output out;
  Input in;
  int64_t outer;
  int64_t length;  // not zero
  int64_t inner;
  int64_t divisor = 1;  // of each result, which must then be real
};

/// The softmax of each row, or its logarithm, in float or double.
struct SoftmaxArgs {
  Output out;
  Input in;
  int64_t rows;
  int64_t length;
  bool logarithm;
};

/// A function that looks at a whole row at a time.
enum class RowFunction : uint8_t {
  kSoftmax,
  kLogSoftmax,
  kStandardize,  // to mean 0 and variance 1
};

/// Applies a RowFunction in float or double or, if there is a gradient, its derivative. A row is a
/// column of one segment of a [members, width] matrix.
struct RowwiseArgs {
  RowFunction function;
  Output out;
  Input in;             // for a derivative, the function's result
  Input gradient = {};  // shaped like `in`, unless there are labels
  int64_t segments;
  int64_t members;
  int64_t width = 1;
  IndexInput offsets = {};  // without data, the segments are equally long, and width is 1
  IndexInput order = {};    // where each member is

  /// With labels, the gradient is zero but for one number in each row, which is at its label.
  IndexInput labels = {};

  /// kStandardize writes 1 / sqrt(variance + eps) of each row here, and its derivative reads it.
  Output scales = {};
  double eps = 0;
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

/// out[batch, m, n] = a[batch, m, k] × b[batch, k, n], in a compute dtype. The operands may also
/// have one half type, and `out` that type or Float.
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
  int64_t in_stride;        // from one row of `in` to the next
  bool may_repeat = false;  // only on the CPU: a row of `out` keeps the last row that it gets
};

/// Folds in[i] into out[index[i]] for each i below `count`. `out` is real or Long, and `in` has its
/// compute dtype; without data, it is ones. Each of `planes` equal parts of the index names only
/// that part of `out`.
struct FoldAtArgs {
  Fold fold;
  int64_t planes;
  Output out;
  int64_t size;
  IndexInput index;
  Input in;
  int64_t count;
};

/// Fills a compute dtype with Philox::uniform, block after block.
struct UniformArgs {
  Output out;
  int64_t count;
  Philox stream;
};

/// Sorts keys below 2^bits, stably. `order` gets the position that each came from, or its
/// payload if there are payloads, which have the dtype of `order`.
struct SortArgs {
  Output sorted;
  Output order;
  Input keys;
  int64_t count;
  int bits;
  Input payloads;
};

/// Puts contiguous matrices of `rows` rows side by side. All have one dtype.
struct JoinArgs {
  struct Part {
    Input elements;
    int64_t width;
  };

  Output out;
  std::span<const Part> parts;
  int64_t rows;
};

/// Checks a user's Int or Long elements, and copies them.
struct CheckArgs {
  LACUNA_PORTABLE int64_t value(int64_t i) const {
    return i < given ? in[i] : requirement.bound - 1;
  }
  LACUNA_PORTABLE bool is_inside(int64_t x) const {
    return static_cast<uint64_t>(x) < static_cast<uint64_t>(requirement.bound);
  }
  LACUNA_PORTABLE bool is_ignored(int64_t x) const { return ignores && x == ignored; }

  LACUNA_PORTABLE bool is_bad(int64_t i) const {
    const int64_t x = value(i);
    if (requirement.kind != Requirement::Kind::kOffsets) return !is_inside(x) && !is_ignored(x);
    return !is_inside(x) || (i == 0 ? x != 0 : x < value(i - 1)) ||
           (i == count - 1 && x != requirement.bound - 1);
  }
  LACUNA_PORTABLE Fault fault_at(int64_t i) const {
    return {requirement, i, value(i), value(i > 0 ? i - 1 : 0)};
  }

  /// What element `i` is copied as. It is in bounds even if the element is not.
  LACUNA_PORTABLE int64_t safe_value(int64_t i) const {
    const int64_t x = value(i);
    return is_ignored(x) ? -1 : is_inside(x) ? x : 0;
  }

  Requirement requirement;
  Output out;
  IndexInput in;
  int64_t given;
  int64_t count;         // one more than `given` for offsets that lack their end
  bool ignores = false;  // whether `ignored` is allowed too, and is copied as -1
  int64_t ignored = 0;
};

/// What an update does with a whole row of the gradient, before its rule sees the elements.
enum class RowStep : uint8_t {
  kNone,
  kSkipIfZero,  // for fn::Adam
  kScaleBySum,  // for fn::Adagrad, without decay; its state then has one number for each row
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

  /// Whether a device that has a bad index to report leaves this update out. It then adds one to
  /// `omissions`, if that is given.
  bool is_training = false;
  int64_t* omissions = nullptr;
};

/// Applies the steps that rows of a [rows, width] parameter have missed. A row whose stamp is below
/// `now` has missed those of the fn::Gap with that number. The listed rows may repeat.
struct SettleArgs {
  Output parameter;
  Output states[fn::kMaxStates];  // as fn::CatchUp orders them; those that are absent have no data
  const std::byte* gaps;
  uint32_t* stamps;
  uint32_t now;
  uint32_t new_stamp;  // of each listed row; at least `now`, unless all rows are listed once
  IndexInput listed_rows;
  int64_t listed;
  int64_t first_row;  // which is added to each listed one
  int64_t rows;       // a listed row just past these is left out
  int64_t width;
  uint32_t rounding_seed;
};

}  // namespace lacuna
