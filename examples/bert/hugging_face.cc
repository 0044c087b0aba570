// Reads a BERT model as Hugging Face's libraries save it.

#include <format>
#include <fstream>
#include <stdexcept>
#include <string>

#include <nlohmann/json.hpp>

#include "examples/bert/bert.h"

namespace examples {

BertConfig BertConfig::read(const std::string& folder) {
  const std::string path = folder + "/config.json";
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot open " + path);
  try {
    const auto json = nlohmann::json::parse(file);
    const auto require = [&](const std::string& key, const std::string& wanted) {
      if (const std::string found = json.value(key, wanted); found != wanted)
        throw std::runtime_error(path + ": " + key + " is " + found + ", but only " + wanted +
                                 " is supported");
    };
    require("model_type", "bert");
    require("hidden_act", "gelu");
    require("position_embedding_type", "absolute");
    return {.words = json.at("vocab_size"),
            .positions = json.at("max_position_embeddings"),
            .token_types = json.at("type_vocab_size"),
            .width = json.at("hidden_size"),
            .inner_width = json.at("intermediate_size"),
            .heads = json.at("num_attention_heads"),
            .layers = json.at("num_hidden_layers"),
            .eps = json.value("layer_norm_eps", 1e-12)};
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

lacuna::StateDict read_bert_weights(const std::string& folder, const BertConfig& config) {
  const std::string path = folder + "/model.safetensors";
  const lacuna::StateDict saved = lacuna::io::load(path);
  // A model with a task's head has the encoder under "bert.", and older ones call a norm's weight
  // and bias gamma and beta.
  const auto find = [&](const std::string& part, const std::string& kind) {
    for (const std::string prefix : {"", "bert."}) {
      for (const std::string& ending : {kind, std::string(kind == "weight" ? "gamma" : "beta")}) {
        if (const auto found = saved.find(std::format("{}{}.{}", prefix, part, ending));
            found != saved.end())
          return found->second;
      }
    }
    throw std::runtime_error(std::format("{} has no tensor {}.{}", path, part, kind));
  };
  lacuna::StateDict state = {
      {"words.weight", find("embeddings.word_embeddings", "weight")},
      {"positions.weight", find("embeddings.position_embeddings", "weight")},
      {"token_types.weight", find("embeddings.token_type_embeddings", "weight")}};
  for (const std::string kind : {"weight", "bias"}) {
    state["norm." + kind] = find("embeddings.LayerNorm", kind);
    for (int64_t i = 0; i < config.layers; ++i) {
      const auto theirs = [&](const char* part) {
        return find(std::format("encoder.layer.{}.{}", i, part), kind);
      };
      const auto ours = [&](const char* part) -> lacuna::Tensor& {
        return state[std::format("layers.{}.{}{}", i, part, kind)];
      };
      ours("attention.in_proj_") =
          lacuna::cat({theirs("attention.self.query"), theirs("attention.self.key"),
                       theirs("attention.self.value")});
      ours("attention.out_proj.") = theirs("attention.output.dense");
      ours("attention_norm.") = theirs("attention.output.LayerNorm");
      ours("widen.") = theirs("intermediate.dense");
      ours("narrow.") = theirs("output.dense");
      ours("norm.") = theirs("output.LayerNorm");
    }
  }
  return state;
}

}  // namespace examples
