#pragma once

#include <memory>
#include <utility>
#include <variant>

#include "lacuna/sparse/algebra/lookups.h"
#include "lacuna/sparse/sparse_tensor.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna::engine {

/// A dense or a sparse tensor.
///
/// Inside a backward pass it may also be the ingredients of a table's gradient. Those go only to an
/// InputBuffer, a Leaf, or a node that asks for them.
class Value {
 public:
  Value(const DenseTensor& dense) : tensor_(dense) {}
  Value(DenseTensor&& dense) : tensor_(std::move(dense)) {}
  Value(SparseTensor sparse) : tensor_(std::move(sparse)) {}
  Value(sparse::Lookups lookups)
      : tensor_(std::make_shared<const sparse::Lookups>(std::move(lookups))) {}

  /// Null if it is another kind.
  const DenseTensor* dense() const { return std::get_if<DenseTensor>(&tensor_); }
  const SparseTensor* sparse() const { return std::get_if<SparseTensor>(&tensor_); }
  const sparse::Lookups* lookups() const {
    const Ingredients* held = std::get_if<Ingredients>(&tensor_);
    return held ? held->get() : nullptr;
  }

  /// The numbers that are stored: the dense tensor itself, or the sparse one's values. Of lookups
  /// it is an upstream gradient, which has their dtype and device.
  const DenseTensor& stored() const {
    return dense() ? *dense() : sparse() ? sparse()->values() : lookups()->uses.front().upstream;
  }

  /// A value of the same kind and pattern that stores other numbers.
  Value with_stored(DenseTensor stored) const {
    if (sparse()) return sparse()->with_values(std::move(stored));
    return stored;
  }

  /// Whether the two are the same view of the same memory, rather than equal.
  bool is(const Value& other) const {
    const DenseTensor& a = stored();
    const DenseTensor& b = other.stored();
    const bool has_its_pattern =
        sparse() ? other.sparse() && sparse()->sparsity().is(other.sparse()->sparsity())
                 : !other.sparse();
    return has_its_pattern && a.storage() == b.storage() &&
           a.storage_offset() == b.storage_offset() && a.dtype() == b.dtype() &&
           a.sizes() == b.sizes() && a.strides() == b.strides();
  }

  IntArrayRef sizes() const {
    return dense()    ? dense()->sizes()
           : sparse() ? sparse()->sizes()
                      : IntArrayRef(lookups()->sizes);
  }

 private:
  // Behind a pointer, so that moving a value stays a few instructions.
  using Ingredients = std::shared_ptr<const sparse::Lookups>;

  std::variant<DenseTensor, SparseTensor, Ingredients> tensor_;
};

}  // namespace lacuna::engine
