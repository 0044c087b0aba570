#pragma once

#include <utility>

#include "lacuna/sparse/sparsity.h"
#include "lacuna/tensor/dense/dense_tensor.h"

namespace lacuna {

/// A sparsity and one row of values for each entry. The values' further dimensions are the tensor's
/// trailing, dense ones. Copies share both.
class SparseTensor {
 public:
  SparseTensor(Sparsity sparsity, DenseTensor values)
      : sparsity_(std::move(sparsity)),
        values_(std::move(values)),
        sizes_(concat(sparsity_.sizes(), values_.sizes().slice(1))) {}

  const Sparsity& sparsity() const { return sparsity_; }
  const DenseTensor& values() const { return values_; }
  IntArrayRef sizes() const { return sizes_; }

  SparseTensor with_values(DenseTensor values) const { return {sparsity_, std::move(values)}; }

 private:
  Sparsity sparsity_;
  DenseTensor values_;
  Dims sizes_;
};

/// The sparsity of some rows, named by ascending keys, of an array that has `rows` of them.
inline Sparsity row_sparsity(const DenseTensor& keys, int64_t rows) {
  return {Pattern::from_keys(rows, keys), kSparse};
}

}  // namespace lacuna
