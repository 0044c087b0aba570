#include "lacuna/train/nn/layers.h"

#include <cmath>
#include <string_view>
#include <utility>

#include "lacuna/autograd/internal/sparse_products.h"
#include "lacuna/autograd/ops/factories.h"
#include "lacuna/autograd/ops/join.h"
#include "lacuna/autograd/ops/matmul.h"
#include "lacuna/autograd/ops/normalization.h"
#include "lacuna/autograd/ops/random.h"
#include "lacuna/autograd/ops/sparse.h"
#include "lacuna/engine/recomputation.h"
#include "lacuna/tensor/support/integers.h"
#include "lacuna/train/nn/init.h"

namespace lacuna::nn {
namespace {

Tensor random_pattern(int64_t inputs, int64_t outputs, double density) {
  if (!(density > 0 && density <= 1))
    fail("SparseLinear", "the density must be in (0, 1], not ", density);
  const int64_t each = larger(1, std::llround(density * static_cast<double>(inputs)));
  const Tensor rows = arange(outputs).unsqueeze(1).expand({outputs, each});
  const Tensor columns = 2 * each > inputs ? std::get<1>(rand({outputs, inputs}).topk(each))
                                           : randint(inputs, {outputs, each});
  return sparse_coo_tensor(stack({rows, columns}).flatten(1), ones(rows.numel()), {outputs, inputs})
      .to_sparse_csr();
}

Tensor unset_like(const Tensor& pattern) {
  internal::as_matrix("SparseLinear", pattern);
  return empty_like(pattern, pattern.is_floating_point() ? pattern.dtype() : kFloat);
}

Tensor new_table(std::string_view op, int64_t rows, int64_t width, int64_t padding_idx) {
  if (padding_idx < -1 || padding_idx >= rows)
    fail(op, "padding_idx must be -1 or one of the ", rows, " rows, not ", padding_idx);
  Tensor table = randn({rows, width});
  if (padding_idx >= 0) table[padding_idx] = 0;
  return table;
}

}  // namespace

Linear::Linear(int64_t inputs, int64_t outputs, const LinearOptions& options)
    : Linear(empty({outputs, inputs}), options) {}

Linear::Linear(const Tensor& unset_weight, const LinearOptions& options) {
  const int64_t outputs = unset_weight.size(0);
  const double bound = 1 / std::sqrt(init::fan_in(unset_weight));
  weight = register_parameter("weight", init::uniform_(unset_weight, -bound, bound));
  if (options.bias)
    bias = register_parameter("bias", init::uniform_(weight.new_empty(outputs), -bound, bound));
  follow_fields(&Linear::weight, &Linear::bias);
}

Tensor Linear::forward(const Tensor& x) const { return linear(x, weight, bias); }

SparseLinear::SparseLinear(const Tensor& pattern, const LinearOptions& options)
    : Linear(unset_like(pattern), options) {}

SparseLinear::SparseLinear(int64_t inputs, int64_t outputs, double density,
                           const LinearOptions& options)
    : SparseLinear(random_pattern(inputs, outputs, density), options) {}

Embedding::Embedding(int64_t rows, int64_t width, const EmbeddingOptions& chosen)
    : options(chosen),
      weight(
          register_parameter("weight", new_table("Embedding", rows, width, options.padding_idx))) {
  follow_fields(&Embedding::weight);
}

Tensor Embedding::forward(const Tensor& ids) const {
  return embedding(weight, ids, options.padding_idx);
}

EmbeddingBag::EmbeddingBag(int64_t rows, int64_t width, EmbeddingBagOptions chosen)
    : options(std::move(chosen)),
      weight(register_parameter("weight",
                                new_table("EmbeddingBag", rows, width, options.padding_idx))) {
  follow_fields(&EmbeddingBag::weight);
}

Tensor EmbeddingBag::forward(const Tensor& ids, const Tensor& offsets,
                             const Tensor& per_sample_weights) const {
  EmbeddingBagOptions chosen = options;
  if (per_sample_weights.defined()) chosen.per_sample_weights = per_sample_weights;
  return embedding_bag(weight, ids, offsets, chosen);
}

LayerNorm::LayerNorm(IntArrayRef shape, const LayerNormOptions& chosen)
    : normalized_shape(shape.dims()), options(chosen) {
  if (!options.elementwise_affine) return;
  weight = register_parameter("weight", ones(shape));
  bias = register_parameter("bias", zeros(shape));
  follow_fields(&LayerNorm::weight, &LayerNorm::bias);
}

Tensor LayerNorm::forward(const Tensor& x) const {
  return layer_norm(x, normalized_shape, weight, bias, options.eps);
}

RMSNorm::RMSNorm(IntArrayRef shape, const RMSNormOptions& chosen)
    : normalized_shape(shape.dims()), options(chosen) {
  if (options.elementwise_affine) weight = register_parameter("weight", ones(shape));
  follow_fields(&RMSNorm::weight);
}

Tensor RMSNorm::forward(const Tensor& x) const {
  return rms_norm(x, normalized_shape, weight, options.eps);
}

BatchNorm1d::BatchNorm1d(int64_t channels, const BatchNormOptions& chosen) : options(chosen) {
  if (options.affine) {
    weight = register_parameter("weight", ones(channels));
    bias = register_parameter("bias", zeros(channels));
  }
  if (options.track_running_stats) {
    running_mean = register_buffer("running_mean", zeros(channels));
    running_var = register_buffer("running_var", ones(channels));
    num_batches_tracked = register_buffer("num_batches_tracked", zeros({}, kLong));
  }
  follow_fields(&BatchNorm1d::weight, &BatchNorm1d::bias, &BatchNorm1d::running_mean,
                &BatchNorm1d::running_var, &BatchNorm1d::num_batches_tracked);
}

Tensor BatchNorm1d::forward(const Tensor& x) const {
  const bool tracks = running_mean.defined();
  Tensor y = batch_norm(x, weight, bias, running_mean, running_var, is_training() || !tracks,
                        options.momentum, options.eps);
  if (tracks && is_training() && !engine::is_recomputing()) num_batches_tracked.add_(1);
  return y;
}

Tensor Dropout::forward(const Tensor& x) const { return dropout(x, p, is_training()); }

Tensor Sequential::forward(const Tensor& x) const {
  Tensor y = x;
  for (const auto& layer : layers_) y = layer->forward(y);
  return y;
}

}  // namespace lacuna::nn
