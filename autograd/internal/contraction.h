#pragma once

// The steps of einsum(). Each takes the labels that are `needed` afterwards, and sums over the
// rest. Sparse factors give sparse ones, so that no step is denser than it must be.

#include <algorithm>

#include "lacuna/autograd/internal/einsum_equation.h"
#include "lacuna/autograd/tensor.h"

namespace lacuna::internal {

/// The labels of `a` that `b` has, or lacks, in the order of `a`.
Labels among(const Labels& a, const Labels& b);
Labels apart(const Labels& a, const Labels& b);
/// Those of `a`, and then the others of `b`.
inline Labels either(const Labels& a, const Labels& b) { return concat(a, apart(b, a)); }

/// A tensor with a different label for each dimension. One label has one size in all factors.
struct Factor {
  int64_t dim_of(int64_t label) const { return std::ranges::find(labels, label) - labels.begin(); }
  Dims sizes_of(const Labels& some) const;

  /// The tensor with its dimensions in another order.
  Tensor arranged(const Labels& order) const;

  Tensor tensor;
  Labels labels;
};

Factor sum_out(const Factor& x, const Labels& needed);

/// Every label that is not needed must be in both.
Factor contract(const Factor& a, const Factor& b, const Labels& needed);

/// SDDMM: contracts two dense factors over the labels that a sparse one lacks, only at its entries,
/// and multiplies by it.
Factor contract_at_entries(const Factor& mask, const Factor& a, const Factor& b);

}  // namespace lacuna::internal
