#pragma once

/// \file
/// The attention layer of a transformer.

#include <memory>

#include "lacuna/train/nn/layers.h"

namespace lacuna::nn {

/// The options of MultiheadAttention.
struct MultiheadAttentionOptions {
  /// The probability of zeroing an attention weight in training.
  double dropout = 0;
  /// Whether the projections add learned biases.
  bool bias = true;
  /// Whether inputs are [batch, length, width], rather than [length, batch, width] as in libtorch.
  bool batch_first = false;
};

/// What hides keys from the queries of a MultiheadAttention. They may be combined.
struct AttentionMasks {
  /// A dense or sparse mask that broadcasts to [batch, heads, queries, keys]. As in
  /// scaled_dot_product_attention(), true means that a key is seen, which is the opposite of the
  /// `attn_mask` of libtorch's layer.
  Tensor mask = {};
  /// A Bool tensor of shape [batch, keys] that is true at padding, as in libtorch.
  Tensor key_padding_mask = {};
  /// Whether query i sees only keys 0 to i.
  bool is_causal = false;
};

/// Projects queries, keys and values, attends with several heads, and projects the joined results.
struct MultiheadAttention : Layer {
  /// Makes a layer whose heads each take an equal part of `width`.
  MultiheadAttention(int64_t width, int64_t head_count,
                     const MultiheadAttentionOptions& chosen = {});

  /// Lets a sequence attend to itself.
  Tensor forward(const Tensor& x) const override { return forward(x, x, x); }
  /// Lets the queries attend to the keys and values. The inputs may lack their batch dimension.
  Tensor forward(const Tensor& query, const Tensor& key, const Tensor& value,
                 const AttentionMasks& masks = {}) const;
  using Layer::operator();
  /// Calls forward().
  Tensor operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                    const AttentionMasks& masks = {}) const {
    return forward(query, key, value, masks);
  }

  /// The number of heads.
  int64_t heads;
  /// The options that the layer was made with.
  MultiheadAttentionOptions options;
  /// The weights that project queries, keys and values, one above the other: [3 × width, width].
  Tensor in_proj_weight;
  /// Their biases, or undefined if there are none.
  Tensor in_proj_bias;
  /// The projection of the result.
  std::shared_ptr<Linear> out_proj;
};

}  // namespace lacuna::nn
