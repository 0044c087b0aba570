#pragma once

/// \file
/// Distinct values, counts and searches in dense tensors. They are exact for integers of 64 bits.
/// Only the weights of bincount() get a gradient.

#include <cstdint>
#include <tuple>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// Returns the distinct elements of `x` in ascending order, the position among them of each element
/// of `x`, and how often each occurs. Every NaN is distinct.
///
///     auto [values, inverse, counts] = unique(ids);
std::tuple<Tensor, Tensor, Tensor> unique(const Tensor& x);
/// Returns the same three tensors as unique(), for the runs of equal neighbours in the flattened
/// `x`.
std::tuple<Tensor, Tensor, Tensor> unique_consecutive(const Tensor& x);

/// Counts how often each number from 0 occurs in a vector of integers that are not negative. With
/// `weights`, it sums those of the occurrences instead. The result has a bin for the largest
/// number, and at least `minlength` bins.
Tensor bincount(const Tensor& x, const Tensor& weights = {}, int64_t minlength = 0);

/// Returns, for each value, where it would be inserted in an ascending sequence: before its equals,
/// or with `right` after them. The sequence is a vector, or has a row for each row of the values.
/// The result is Long unless `out_int32` is set.
Tensor searchsorted(const Tensor& sorted, const Operand& values, bool out_int32 = false,
                    bool right = false);
/// Returns the bucket of each value, given a vector of ascending boundaries; see searchsorted().
Tensor bucketize(const Operand& values, const Tensor& boundaries, bool out_int32 = false,
                 bool right = false);

/// Returns a Bool tensor that is true for the elements that occur in `test_elements`, or with
/// `invert` for the others. `assume_unique` makes no difference. Sparse elements keep their pattern
/// if the answer for zero is false.
Tensor isin(const Tensor& elements, const Tensor& test_elements, bool assume_unique = false,
            bool invert = false);

}  // namespace lacuna
