#pragma once

// What pruning and regrowth share.

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "lacuna/autograd/tensor.h"

namespace lacuna::pruning {

/// An entry, or a place for one. The better of two has the larger score, or else the earlier place.
struct Candidate {
  double score;
  int64_t place;
};

/// The size of a number as a score. NaN counts as the largest, so that pruning does not hide it.
double score_of(double value);

/// Moves the `count` best candidates to the front, in any order, and returns them.
std::span<Candidate> best_of(std::span<Candidate> candidates, int64_t count);

/// The entries of a CSR matrix that are among the `count` largest of their group. A group is the
/// entries of a row in `group_width` aligned columns, or with a width of 0 the whole matrix.
Tensor largest_entries(const Tensor& csr, int64_t count, int64_t group_width = 0);

/// Throws unless this is a floating-point matrix that has data.
void check_weight(std::string_view op, const Tensor& weight);

/// Gives each weight the value that `next(its position)` returns, or none of them if that throws.
void replace_weights(std::string_view op, const std::vector<Tensor>& weights,
                     const std::function<Tensor(size_t)>& next);

}  // namespace lacuna::pruning
