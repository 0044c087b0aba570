#pragma once

/// \file
/// The standard layers. Their parameters have libtorch's names and initial distributions, and are
/// made on the default device.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lacuna/autograd/ops/embedding.h"
#include "lacuna/train/nn/module.h"

namespace lacuna::nn {

/// The options of Linear, SparseLinear and GraphConv.
struct LinearOptions {
  /// Whether the layer adds a learned bias.
  bool bias = true;
};

/// A fully connected layer. Its weight's gradient is dense even for a sparse input; see linear().
struct Linear : Layer {
  /// Makes a layer whose weight and bias are uniform within ±1 / sqrt(inputs).
  Linear(int64_t inputs, int64_t outputs, const LinearOptions& options = {});
  /// Computes x·weightᵀ + bias.
  Tensor forward(const Tensor& x) const override;

  /// The weight, of shape [outputs, inputs].
  Tensor weight;
  /// The bias, of shape [outputs], or undefined if there is none.
  Tensor bias;

 protected:
  /// Initialises `unset_weight`, which may be sparse, and makes it the layer's weight.
  Linear(const Tensor& unset_weight, const LinearOptions& options);
};

/// A Linear layer with a sparse weight, whose pattern stays fixed in training.
struct SparseLinear : Linear {
  /// Makes a layer whose weight has the pattern, dtype and device of a sparse matrix of shape
  /// [outputs, inputs]. The matrix's values are not used.
  explicit SparseLinear(const Tensor& pattern, const LinearOptions& options = {});

  /// Connects each output to `density` × `inputs` random inputs, and at least one. When `density`
  /// is 0.5 or less, inputs are drawn with replacement, so the weight may be sparser.
  SparseLinear(int64_t inputs, int64_t outputs, double density, const LinearOptions& options = {});
};

/// The options of Embedding.
struct EmbeddingOptions {
  /// A row that starts as zero and gets no gradient; -1 for none.
  int64_t padding_idx = -1;
};

/// A lookup table whose gradient is row-sparse.
struct Embedding : Layer {
  /// Makes a table of standard normal numbers.
  Embedding(int64_t rows, int64_t width, const EmbeddingOptions& chosen = {});
  /// Looks up the row of each id; see embedding().
  Tensor forward(const Tensor& ids) const override;

  /// The options that each lookup uses.
  EmbeddingOptions options;
  /// The table, of shape [rows, width].
  Tensor weight;
};

/// A lookup table that reduces each bag of ids to one row, and whose gradient is row-sparse.
struct EmbeddingBag : Layer {
  /// Makes a table of standard normal numbers.
  EmbeddingBag(int64_t rows, int64_t width, EmbeddingBagOptions chosen = {});

  /// Reduces the bags that are the rows of a matrix of ids.
  Tensor forward(const Tensor& ids) const override { return forward(ids, {}); }
  /// Reduces the bags that start at `offsets`; see embedding_bag().
  Tensor forward(const Tensor& ids, const Tensor& offsets,
                 const Tensor& per_sample_weights = {}) const;
  /// Calls forward().
  Tensor operator()(const Tensor& ids, const Tensor& offsets = {},
                    const Tensor& per_sample_weights = {}) const {
    return forward(ids, offsets, per_sample_weights);
  }

  /// The options that each lookup uses.
  EmbeddingBagOptions options;
  /// The table, of shape [rows, width].
  Tensor weight;
};

/// The options of LayerNorm.
struct LayerNormOptions {
  /// The number added to the variance, to avoid dividing by zero.
  double eps = 1e-5;
  /// Whether the layer has a learned weight and bias.
  bool elementwise_affine = true;
};

/// Layer normalisation over the trailing dimensions.
struct LayerNorm : Layer {
  /// Makes a layer for inputs whose shape ends with `shape`.
  explicit LayerNorm(IntArrayRef shape, const LayerNormOptions& chosen = {});
  /// Normalises the trailing dimensions; see layer_norm().
  Tensor forward(const Tensor& x) const override;

  /// The sizes of the dimensions that are normalised.
  Dims normalized_shape;
  /// The options that the layer was made with.
  LayerNormOptions options;
  /// The scale, which starts as ones; undefined without `elementwise_affine`.
  Tensor weight;
  /// The shift, which starts as zeros; undefined without `elementwise_affine`.
  Tensor bias;
};

/// The options of RMSNorm.
struct RMSNormOptions {
  /// The number added to the mean square; see rms_norm().
  std::optional<double> eps = {};
  /// Whether the layer has a learned weight.
  bool elementwise_affine = true;
};

/// Normalisation of the trailing dimensions by their root mean square.
struct RMSNorm : Layer {
  /// Makes a layer for inputs whose shape ends with `shape`.
  explicit RMSNorm(IntArrayRef shape, const RMSNormOptions& chosen = {});
  /// Normalises the trailing dimensions; see rms_norm().
  Tensor forward(const Tensor& x) const override;

  /// The sizes of the dimensions that are normalised.
  Dims normalized_shape;
  /// The options that the layer was made with.
  RMSNormOptions options;
  /// The scale, which starts as ones; undefined without `elementwise_affine`.
  Tensor weight;
};

/// The options of BatchNorm1d.
struct BatchNormOptions {
  /// The number added to the variance, to avoid dividing by zero.
  double eps = 1e-5;
  /// The fraction by which each training batch moves the running statistics towards its own.
  double momentum = 0.1;
  /// Whether the layer has a learned weight and bias.
  bool affine = true;
  /// Whether to keep running statistics for evaluation. Without them, the batch's are always used.
  bool track_running_stats = true;
};

/// Batch normalisation of inputs of shape [batch, channels] or [batch, channels, length].
struct BatchNorm1d : Layer {
  /// Makes a layer for the given number of channels.
  explicit BatchNorm1d(int64_t channels, const BatchNormOptions& chosen = {});
  /// Normalises each channel, and in training updates the running statistics; see batch_norm().
  Tensor forward(const Tensor& x) const override;

  /// The options that the layer was made with.
  BatchNormOptions options;
  /// The scale of each channel, which starts as 1; undefined without `affine`.
  Tensor weight;
  /// The shift of each channel, which starts as 0; undefined without `affine`.
  Tensor bias;
  /// The running mean of each channel; undefined without `track_running_stats`.
  Tensor running_mean;
  /// The running unbiased variance of each channel; undefined without `track_running_stats`.
  Tensor running_var;
  /// The number of training batches so far; undefined without `track_running_stats`.
  Tensor num_batches_tracked;

 private:
  bool keeps_buffers_in_float() const override { return true; }
};

/// A layer that zeroes random elements in training.
struct Dropout : Layer {
  /// Makes a layer that zeroes each element with the given probability.
  explicit Dropout(double probability = 0.5) : p(probability) {}
  /// Applies dropout() in training, and returns `x` itself in evaluation.
  Tensor forward(const Tensor& x) const override;

  /// The probability of zeroing an element.
  double p;
};

/// A layer that applies any function of one tensor.
struct Functional : Layer {
  /// Makes a layer from a function.
  explicit Functional(std::function<Tensor(const Tensor&)> f) : function(std::move(f)) {}
  /// Calls the function.
  Tensor forward(const Tensor& x) const override { return function(x); }

  /// The function that the layer applies.
  std::function<Tensor(const Tensor&)> function;
};

/// A chain of layers, each of which gets the output of the one before. They are registered under
/// the names "0", "1", and so on.
class Sequential : public Layer {
 public:
  /// Makes a chain of layers and functions, as in `Sequential(Linear(4, 8), relu, Linear(8, 1))`.
  template <class... Steps>
  explicit Sequential(Steps... steps) {
    (push_back(std::move(steps)), ...);
  }

  /// Appends a layer, a shared pointer to one, or a function of one tensor.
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

  /// Applies the layers in order.
  Tensor forward(const Tensor& x) const override;
  /// Returns the number of layers.
  size_t size() const { return layers_.size(); }

 private:
  std::vector<std::shared_ptr<Layer>> layers_;
};

}  // namespace lacuna::nn
