#include "lacuna/train/nn/attention.h"

#include <vector>

#include "lacuna/autograd/internal/attention.h"
#include "lacuna/autograd/ops/bitwise.h"
#include "lacuna/autograd/ops/compare.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/engine/variable_state.h"
#include "lacuna/train/nn/init.h"

namespace lacuna::nn {

MultiheadAttention::MultiheadAttention(int64_t width, int64_t head_count,
                                       const MultiheadAttentionOptions& chosen)
    : heads(head_count), options(chosen) {
  if (width < 1 || heads < 1 || width % heads != 0)
    fail("MultiheadAttention", "a width of ", width, " cannot be split among ", heads, " heads");
  const int64_t rows = checked_numel("MultiheadAttention", {3, width});
  in_proj_weight =
      register_parameter("in_proj_weight", init::xavier_uniform_(empty({rows, width})));
  if (options.bias) in_proj_bias = register_parameter("in_proj_bias", zeros(rows));
  out_proj = register_module("out_proj",
                             std::make_shared<Linear>(width, width, LinearOptions{options.bias}));
  if (options.bias) out_proj->bias.detach().zero_();
  follow_fields(&MultiheadAttention::in_proj_weight, &MultiheadAttention::in_proj_bias);
}

Tensor MultiheadAttention::forward(const Tensor& query, const Tensor& key, const Tensor& value,
                                   const AttentionMasks& masks) const {
  constexpr const char* kOp = "MultiheadAttention";
  const int64_t width = in_proj_weight.size(1);
  for (const Tensor& x : {query, key, value}) {
    if (const int64_t dim = dense_of(kOp, x).dim();
        dim < 2 || dim > 3 || dim != query.dim() || x.size(-1) != width)
      fail(kOp, "the inputs must all have two or all have three dimensions, and end with ", width,
           ", but one has shape ", x.sizes());
  }
  std::vector<Tensor> projected;
  if (query.is_same(key) && key.is_same(value)) {
    projected = linear(query, in_proj_weight, in_proj_bias).chunk(3, -1);
  } else {
    for (const Tensor& x : {query, key, value}) {
      const auto own_rows = [&](const Tensor& all) {
        return all.defined() ? all.narrow(0, std::ssize(projected) * width, width) : all;
      };
      projected.push_back(linear(x, own_rows(in_proj_weight), own_rows(in_proj_bias)));
    }
  }
  // Each becomes [batch, heads, length, width of a head].
  const int64_t length_dim = options.batch_first && query.dim() == 3 ? 1 : 0;
  for (Tensor& x : projected) x = x.unflatten(-1, {heads, width / heads}).movedim(length_dim, -2);

  Tensor seen_keys;
  if (const Tensor& padding = masks.key_padding_mask; padding.defined()) {
    const Dims expected =
        concat(projected[1].sizes().slice(0, query.dim() - 2), key.size(length_dim));
    if (dense_of(kOp, padding).dtype() != kBool || padding.sizes() != expected)
      fail(kOp, "the key_padding_mask must be Bool of shape ", IntArrayRef(expected), ", not ",
           padding.dtype(), " of shape ", padding.sizes());
    seen_keys = (~padding).unsqueeze(-2).unsqueeze(-2);
  }
  const Tensor attended = internal::masked_attention(
      kOp, projected[0], projected[1], projected[2], masks.mask, seen_keys,
      {.dropout_p = is_training() ? options.dropout : 0, .is_causal = masks.is_causal});
  return out_proj->forward(attended.movedim(-2, length_dim).flatten(-2));
}

}  // namespace lacuna::nn
