#pragma once

// The forms of attention that layers share with scaled_dot_product_attention.

#include "lacuna/autograd/ops/attention.h"
#include "lacuna/sparse/algebra/products.h"

namespace lacuna::internal {

/// As sparse::Attention, whose shapes and dtypes these tensors must have.
struct EntryAttention {
  sparse::Matrix matrix;
  Tensor queries;
  Tensor keys;
  Tensor values;
  Tensor bias;
  Tensor dropout;
  double scale;
};

/// Attention along the entries of a pattern, as one fused pass.
Tensor attend(const char* op, const EntryAttention& attention);

/// scaled_dot_product_attention, with a second Bool or added mask that is dense and broadcasts to
/// [..., 1, S].
Tensor masked_attention(const char* op, const Tensor& query, const Tensor& key, const Tensor& value,
                        const Tensor& mask, const Tensor& key_mask,
                        const AttentionOptions& options);

}  // namespace lacuna::internal
