#pragma once

/// \file
/// Shapes, strides and lists of dimensions.

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string_view>
#include <vector>

#include "lacuna/tensor/support/small_vector.h"

namespace lacuna {

/// A list of sizes, strides or dimension numbers that owns its memory.
using Dims = SmallVector<int64_t, 4>;

/// A read-only view of a list of sizes, strides or dimension numbers. As an argument it accepts
/// braces, a vector, another tensor's sizes or a single number. It does not own the numbers, so do
/// not keep one.
class IntArrayRef {
 public:
  /// The type of the elements.
  using value_type = int64_t;
  /// An iterator, which cannot change the elements.
  using iterator = const int64_t*;
  /// The same type as `iterator`.
  using const_iterator = const int64_t*;

  /// Makes an empty list.
  IntArrayRef() = default;
  /// Views a single number as a list of one.
  IntArrayRef(const int64_t& one) : data_(&one), size_(1) {}
  /// Views a list in braces.
  IntArrayRef(const std::initializer_list<int64_t>& values)
      : data_(std::data(values)), size_(values.size()) {}
  /// Views the elements of a vector.
  IntArrayRef(const std::vector<int64_t>& values) : data_(values.data()), size_(values.size()) {}
  /// Views the elements of a Dims.
  IntArrayRef(const Dims& values) : data_(values.data()), size_(values.size()) {}

  /// Returns the number of elements.
  size_t size() const { return size_; }
  /// Whether there are no elements.
  bool empty() const { return size_ == 0; }
  /// Returns a pointer to the first element.
  const int64_t* begin() const { return data_; }
  /// Returns a pointer past the last element.
  const int64_t* end() const { return data_ + size_; }
  /// Returns element `i`, without checking the bounds.
  int64_t operator[](size_t i) const { return data_[i]; }
  /// Returns the first element, which must exist.
  int64_t front() const { return data_[0]; }
  /// Returns the last element, which must exist.
  int64_t back() const { return data_[size_ - 1]; }

  /// Views the elements from `start` to the end, without checking the bounds.
  IntArrayRef slice(size_t start) const { return slice(start, size_ - start); }
  /// Views `count` elements from `start`, without checking the bounds.
  IntArrayRef slice(size_t start, size_t count) const {
    IntArrayRef part;
    part.data_ = data_ + start;
    part.size_ = count;
    return part;
  }

  /// Copies the elements into a vector.
  std::vector<int64_t> vec() const { return {begin(), end()}; }
  /// Copies the elements into a Dims.
  Dims dims() const { return {begin(), end()}; }

  /// Whether two lists have the same elements.
  friend bool operator==(IntArrayRef a, IntArrayRef b) {
    if (a.size_ != b.size_) return false;
    for (size_t i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  const int64_t* data_ = nullptr;
  size_t size_ = 0;
};

/// Prints a list in square brackets.
std::ostream& operator<<(std::ostream& out, IntArrayRef values);

/// \cond INTERNAL
/// The product of sizes that are known to be valid.
inline int64_t product(IntArrayRef sizes) {
  int64_t count = 1;
  for (const int64_t size : sizes) count *= size;
  return count;
}

/// The number of elements of a shape; an error if a size is negative or the product overflows.
int64_t checked_numel(std::string_view op, IntArrayRef sizes);

/// `dim` as a number in [0, rank), counting negative ones from the end. A scalar takes 0 and -1.
int64_t wrap_dim(std::string_view op, int64_t dim, int64_t rank);

/// The same, for a dimension that must exist: a scalar has none.
int64_t existing_dim(std::string_view op, int64_t dim, IntArrayRef sizes);

/// Several dimensions wrapped and sorted; none given means all of them.
Dims wrap_dims(std::string_view op, IntArrayRef dims, int64_t rank);

Dims broadcast_sizes(std::string_view op, IntArrayRef a, IntArrayRef b);
bool broadcasts_to(IntArrayRef sizes, IntArrayRef target);

Dims concat(IntArrayRef first, IntArrayRef second);

/// The dimensions of `target` along which a shape is repeated to broadcast to it.
Dims broadcast_dims(IntArrayRef sizes, IntArrayRef target);

/// Returns the strides of a row-major array of this shape.
Dims contiguous_strides(IntArrayRef sizes);
/// \endcond

}  // namespace lacuna
