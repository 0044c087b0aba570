#pragma once

/// \file
/// Attention with a dense, causal or sparse mask.

#include <optional>

#include "lacuna/autograd/tensor.h"

namespace lacuna {

/// The options of scaled_dot_product_attention().
struct AttentionOptions {
  /// The probability with which dropout() zeroes each attention weight.
  double dropout_p = 0;
  /// Whether query i sees only keys 0 to i. It may be combined with a mask.
  bool is_causal = false;
  /// The factor of the dot products. By default it is 1 / sqrt(width of a query).
  std::optional<double> scale = {};
  /// Whether the keys and values may have fewer heads than the queries. Each of their heads then
  /// serves a group of adjacent query heads.
  bool enable_gqa = false;
};

/// Computes softmax(scale · query · keyᵀ + mask) · value. The shapes are [..., L, E], [..., S, E]
/// and [..., S, V], where the leading dimensions, such as batches and heads, broadcast.
///
/// The mask is optional, and broadcasts to [..., L, S]. A Bool mask says which keys each query may
/// see, and a floating-point one is added to the scores and can be trained. A sparse mask also
/// hides all that it does not store, and then time and memory follow its entries. A query that sees
/// no key gives zeros.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const Tensor& mask = {}, const AttentionOptions& options = {});

}  // namespace lacuna
