#pragma once

// The encoder of BERT (Devlin et al., NAACL 2019), without its dropout.

#include <cstdint>
#include <string>

#include "lacuna/lacuna.h"

namespace examples {

/// The defaults make a small model.
struct BertConfig {
  /// Reads the config.json of a Hugging Face model's folder.
  static BertConfig read(const std::string& folder);

  int64_t words = 1000;
  int64_t positions = 64;
  int64_t token_types = 2;
  int64_t width = 64;
  int64_t inner_width = 256;
  int64_t heads = 4;
  int64_t layers = 2;
  double eps = 1e-12;
};

/// Reads the model.safetensors of such a folder, under the names that Bert has.
lacuna::StateDict read_bert_weights(const std::string& folder, const BertConfig& config);

struct BertLayer : lacuna::nn::Layer {
  explicit BertLayer(const BertConfig& c)
      : attention(register_module<lacuna::nn::MultiheadAttention>(
            "attention", c.width, c.heads,
            lacuna::nn::MultiheadAttentionOptions{.batch_first = true})),
        attention_norm(register_module<lacuna::nn::LayerNorm>("attention_norm", c.width,
                                                              lacuna::nn::LayerNormOptions{c.eps})),
        widen(register_module<lacuna::nn::Linear>("widen", c.width, c.inner_width)),
        narrow(register_module<lacuna::nn::Linear>("narrow", c.inner_width, c.width)),
        norm(register_module<lacuna::nn::LayerNorm>("norm", c.width,
                                                    lacuna::nn::LayerNormOptions{c.eps})) {}

  lacuna::Tensor forward(const lacuna::Tensor& x) const override {
    const lacuna::Tensor mixed = attention_norm(x + attention(x));
    return norm(mixed + narrow(lacuna::gelu(widen(mixed))));
  }

  lacuna::nn::MultiheadAttention& attention;
  lacuna::nn::LayerNorm& attention_norm;
  lacuna::nn::Linear& widen;
  lacuna::nn::Linear& narrow;
  lacuna::nn::LayerNorm& norm;
};

/// Turns ids of shape [batch, length], all of the first token type, into [batch, length, width].
struct Bert : lacuna::nn::Layer {
  explicit Bert(const BertConfig& c)
      : words(register_module<lacuna::nn::Embedding>("words", c.words, c.width)),
        positions(register_module<lacuna::nn::Embedding>("positions", c.positions, c.width)),
        token_types(register_module<lacuna::nn::Embedding>("token_types", c.token_types, c.width)),
        norm(register_module<lacuna::nn::LayerNorm>("norm", c.width,
                                                    lacuna::nn::LayerNormOptions{c.eps})) {
    for (int64_t i = 0; i < c.layers; ++i) layers.emplace_back(c);
  }

  lacuna::Tensor forward(const lacuna::Tensor& ids) const override {
    lacuna::Tensor x =
        norm(words(ids) + token_types.weight[0] + positions.weight.narrow(0, 0, ids.size(1)));
    for (const auto& layer : layers) x = layer->forward(x);
    return x;
  }

  lacuna::nn::Embedding& words;
  lacuna::nn::Embedding& positions;
  lacuna::nn::Embedding& token_types;
  lacuna::nn::LayerNorm& norm;
  lacuna::nn::ModuleList<BertLayer>& layers =
      register_module<lacuna::nn::ModuleList<BertLayer>>("layers");
};

}  // namespace examples
