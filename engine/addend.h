#pragma once

#include "lacuna/engine/value.h"
#include "lacuna/tensor/dense/update.h"

namespace lacuna::engine {

/// Whether two values of one shape store the same elements in the same order.
bool are_aligned(const Value& a, const Value& b);

/// A term that is prepared for adding in place, so that the addition itself allocates nothing.
class Addend {
 public:
  /// `total` is dense, or aligned with `term`.
  Addend(const Value& total, const Value& term);

  /// The total must store its numbers contiguously. A sparse term costs only its entries.
  void add_into(const Value& total) const;

 private:
  dense::RowGradient term_;
};

}  // namespace lacuna::engine
