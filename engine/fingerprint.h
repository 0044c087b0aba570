#pragma once

#include "lacuna/engine/value.h"
#include "lacuna/tensor/dense/copy.h"
#include "lacuna/tensor/dense/fingerprint.h"
#include "lacuna/tensor/kernels/hashing.h"

namespace lacuna::engine {

/// A hash of a value's shape, pattern and bits, to tell later whether another value is identical.
class Fingerprint {
 public:
  explicit Fingerprint(const Value& value) : sizes_(value.sizes().dims()) {
    if (value.stored().device().is_meta()) return;
    numbers_ = kept(dense::fingerprint(value.stored()));
    if (value.sparse())
      pattern_ =
          kept(dense::fingerprint(dense::cast(value.sparse()->sparsity().positions(), kLong)));
  }

  /// One number for all of it. This waits for the value's device.
  uint64_t digest() const {
    uint64_t total = 0;
    for (const int64_t size : sizes_) total = fn::hash(total, size);
    for (const DenseTensor* part : {&numbers_, &pattern_}) {
      if (part->defined()) total = fn::hash(total, dense::item(*part).to<int64_t>());
    }
    return total;
  }

  bool operator==(const Fingerprint& other) const { return digest() == other.digest(); }

 private:
  Dims sizes_;
  DenseTensor numbers_;
  DenseTensor pattern_;
};

}  // namespace lacuna::engine
