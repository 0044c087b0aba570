#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "lacuna/autograd/tensor.h"
#include "lacuna/engine/variable_state.h"

namespace lacuna::internal {

/// The shapes that a reduction involves.
class ReducedShape {
 public:
  ReducedShape(std::string_view op, const Tensor& x, IntArrayRef dims, bool keepdim)
      : sizes_(value_of(op, x).sizes().dims()),
        dims_(wrap_dims(op, dims, x.dim())),
        keepdim_(keepdim) {}

  /// The reduced dimensions, ascending.
  IntArrayRef dims() const { return dims_; }
  bool reduces(int64_t dim) const { return std::ranges::binary_search(dims_, dim); }

  /// How many elements go into each result.
  int64_t count() const {
    int64_t count = 1;
    for (const int64_t dim : dims_) count *= sizes_[dim];
    return count;
  }

  /// The input's sizes, with 1 for each reduced dimension.
  Dims kept() const {
    Dims kept = sizes_;
    for (const int64_t dim : dims_) kept[dim] = 1;
    return kept;
  }

  Dims result() const {
    if (keepdim_) return kept();
    Dims result = sizes_;
    for (size_t i = dims_.size(); i-- > 0;) result.erase(dims_[i]);
    return result;
  }

  /// A tensor of the result's shape, viewed in the input's.
  Tensor expand(const Tensor& reduced) const {
    const bool broadcasts = keepdim_ || reduced.dim() == 0;
    return (broadcasts ? reduced : reduced.reshape(kept())).expand(sizes_);
  }

 private:
  Dims sizes_;
  Dims dims_;
  bool keepdim_;
};

}  // namespace lacuna::internal
