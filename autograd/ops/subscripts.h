#pragma once

/// \file
/// The subscripts of Tensor::index() and Tensor::index_put_(), which index as NumPy and PyTorch do.
///
///     x.index({1, Slice(None, None, 2)})    // x[1, ::2]
///     x.index({Ellipsis, None, ids})        // x[..., None, ids]
///     x.index_put_({x < 0}, 0)              // x[x < 0] = 0

#include <concepts>
#include <cstdint>
#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

namespace internal {
class Selection;
}  // namespace internal

namespace indexing {

/// Adds a dimension of size 1 as a subscript, and leaves out a bound in a Slice.
inline constexpr std::nullopt_t None = std::nullopt;  // NOLINT(readability-identifier-naming)

/// The type of Ellipsis.
struct EllipsisIndexType {};
/// Stands for all the dimensions that the other subscripts leave. It can also be written "...".
inline constexpr EllipsisIndexType Ellipsis;  // NOLINT(readability-identifier-naming)

/// Python's `start:stop:step`; see slice().
struct Slice {
  /// Makes a slice, which by default takes the whole dimension.
  Slice(std::optional<int64_t> from = None, std::optional<int64_t> to = None,
        std::optional<int64_t> by = None)
      : start(from), stop(to), step(by.value_or(1)) {}

  /// The first index, if not 0.
  std::optional<int64_t> start;
  /// The index before which it stops, if not the dimension's size.
  std::optional<int64_t> stop;
  /// The distance between its indices, which must be positive.
  int64_t step;
};

/// One subscript. Negative indices count from the end.
class TensorIndex {
 public:
  /// Adds a dimension of size 1.
  TensorIndex(std::nullopt_t /*none*/) : kind_(Kind::kNone) {}
  /// Takes the dimensions that the other subscripts leave.
  TensorIndex(EllipsisIndexType /*ellipsis*/) : kind_(Kind::kEllipsis) {}
  /// Does the same for "...", and throws for any other text.
  TensorIndex(const char* text);
  /// Takes one position and removes the dimension. A bool instead adds a dimension, of size 1 if it
  /// is true and 0 if not.
  template <std::integral T>
  TensorIndex(T number)
      : kind_(std::same_as<T, bool> ? Kind::kBool : Kind::kInteger),
        number_(Scalar(number).to<int64_t>()) {}
  /// Takes a range of positions.
  TensorIndex(Slice slice) : kind_(Kind::kSlice), slice_(slice) {}
  /// Takes the positions in a Long or Int tensor, or those at which a Bool mask is true. A mask,
  /// dense or sparse, covers as many dimensions as it has. A tensor without dimensions counts as
  /// its number.
  TensorIndex(Tensor tensor);

 private:
  friend class internal::Selection;

  enum class Kind : uint8_t { kNone, kEllipsis, kInteger, kBool, kSlice, kTensor };

  Kind kind_;
  int64_t number_ = 0;
  Slice slice_;
  Tensor tensor_;
};

}  // namespace indexing

/// Takes the part of `x` that the subscripts select. Without tensors or bools among them, the
/// result is a view, as of slice() and select(). A sparse `x` gives a sparse result.
///
/// The tensors broadcast to one shape, which replaces the dimensions that they index. It stands in
/// their place if they are adjacent once the integers are applied, and otherwise first.
Tensor index(const Tensor& x, const Subscripts& subscripts);

/// Returns a copy of `x` in which dense `values` replace the part that index() would take, or with
/// `accumulate` are added to it. They broadcast to that part's shape. If an element is selected
/// several times, it keeps the last value, or gets the sum.
///
/// In a sparse `x`, the number 0 clears the stored entries that are selected. Any other value makes
/// each selected element an entry.
Tensor index_put(const Tensor& x, const Subscripts& subscripts, const Operand& values,
                 bool accumulate = false);

}  // namespace lacuna
