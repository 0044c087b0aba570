#pragma once

// Layers, whose names of parameters and starting values are libtorch's. They are made on the
// default device.

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/train/nn/module.h"

namespace lacuna::nn {

struct LinearOptions {
  bool bias = true;
};

/// x weightᵀ + bias. The weight's gradient is dense even for a sparse `x`: see `linear`.
struct Linear : Layer {
  Linear(int64_t inputs, int64_t outputs, const LinearOptions& options = {});
  Tensor forward(const Tensor& x) const override;

  Tensor weight;  // [outputs, inputs]
  Tensor bias;

 protected:
  Linear(const Tensor& unset_weight, const LinearOptions& options);
};

/// The same with a sparse weight, whose pattern training keeps.
struct SparseLinear : Linear {
  /// The pattern, dtype and device are those of a sparse [outputs, inputs] matrix.
  explicit SparseLinear(const Tensor& pattern, const LinearOptions& options = {});

  /// Each output draws that share of the inputs, and at least one, at random. Below a half, a
  /// repeat counts once.
  SparseLinear(int64_t inputs, int64_t outputs, double density, const LinearOptions& options = {});
};

struct EmbeddingOptions {
  /// A row that starts as zero and gets no gradient; -1 for none.
  int64_t padding_idx = -1;
};

/// A table whose gradient is sparse.
struct Embedding : Layer {
  Embedding(int64_t rows, int64_t width, const EmbeddingOptions& chosen = {});
  Tensor forward(const Tensor& ids) const override;

  EmbeddingOptions options;
  Tensor weight;
};

struct EmbeddingBag : Layer {
  EmbeddingBag(int64_t rows, int64_t width, EmbeddingBagOptions chosen = {});

  /// Without offsets, the bags are the rows of a matrix of ids.
  Tensor forward(const Tensor& ids) const override { return forward(ids, {}); }
  Tensor forward(const Tensor& ids, const Tensor& offsets,
                 const Tensor& per_sample_weights = {}) const;
  Tensor operator()(const Tensor& ids, const Tensor& offsets = {},
                    const Tensor& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  EmbeddingBagOptions options;
  Tensor weight;
};

struct LayerNormOptions {
  double eps = 1e-5;
  bool elementwise_affine = true;
};

struct LayerNorm : Layer {
  explicit LayerNorm(IntArrayRef shape, const LayerNormOptions& chosen = {});
  Tensor forward(const Tensor& x) const override;

  Dims normalized_shape;
  LayerNormOptions options;
  Tensor weight;
  Tensor bias;
};

struct BatchNormOptions {
  double eps = 1e-5;
  double momentum = 0.1;
  bool affine = true;
  bool track_running_stats = true;
};

/// For [batch, channels] or [batch, channels, length].
struct BatchNorm1d : Layer {
  explicit BatchNorm1d(int64_t channels, const BatchNormOptions& chosen = {});
  Tensor forward(const Tensor& x) const override;

  BatchNormOptions options;
  Tensor weight;
  Tensor bias;
  Tensor running_mean;
  Tensor running_var;
  Tensor num_batches_tracked;
};

struct Dropout : Layer {
  explicit Dropout(double probability = 0.5) : p(probability) {}
  Tensor forward(const Tensor& x) const override;

  double p;
};

/// Any function of one tensor, as a layer.
struct Functional : Layer {
  explicit Functional(std::function<Tensor(const Tensor&)> f) : function(std::move(f)) {}
  Tensor forward(const Tensor& x) const override { return function(x); }

  std::function<Tensor(const Tensor&)> function;
};

/// Layers one after another, named "0", "1", and so on: `Sequential(Linear(4, 8), relu, Linear(8,
/// 1))`.
class Sequential : public Layer {
 public:
  template <class... Steps>
  explicit Sequential(Steps... steps) {
    (push_back(std::move(steps)), ...);
  }

  /// Takes a layer, a shared pointer to one, or a function.
  template <class Step>
  void push_back(Step step) {
    if constexpr (std::derived_from<Step, Layer>) {
      push_back(std::make_shared<Step>(std::move(step)));
    } else if constexpr (std::convertible_to<Step, std::shared_ptr<Layer>>) {
      layers_.push_back(
          register_module(std::to_string(layers_.size()), std::shared_ptr<Layer>(std::move(step))));
    } else {
      push_back(Functional(std::move(step)));
    }
  }

  Tensor forward(const Tensor& x) const override;
  size_t size() const { return layers_.size(); }

 private:
  std::vector<std::shared_ptr<Layer>> layers_;
};

}  // namespace lacuna::nn
