// Prunes the linear layers of a BERT encoder, and then distils it: the pruned model learns to give
// the outputs of its dense self. The inputs are random tokens, so it needs no text.

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "examples/bert/bert.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using examples::Bert;
using lc::Tensor;
using lc::pruning::Structure;

constexpr int kStepsInEpoch = 10;

lc::pruning::Options pruning_options(const examples::Flags& flags) {
  const std::map<std::string, Structure> structures = {{"unstructured", Structure::kUnstructured},
                                                       {"rows", Structure::kRows},
                                                       {"blocks", Structure::kBlocks}};
  const auto structure = structures.find(flags.text("structure"));
  if (structure == structures.end())
    throw std::invalid_argument("there is no structure " + flags.text("structure"));
  if (flags.count("zeros") > 100) throw std::invalid_argument("--zeros is a percentage");
  return {1 - static_cast<double>(flags.count("zeros")) / 100, structure->second};
}

// Only the encoder's layers are trained.
lc::optim::Adam optimizer_for(const Bert& model, double rate) {
  for (const Tensor& parameter : model.parameters()) parameter.requires_grad_(false);
  for (const Tensor& parameter : model.layers.parameters()) parameter.requires_grad_();
  return lc::optim::Adam(model.layers.parameters(), {.lr = rate});
}

Tensor step(const Bert& model, lc::optim::Optimizer& optimizer, const Tensor& ids,
            const Tensor& target) {
  optimizer.zero_grad();
  const Tensor loss = lc::mse_loss(model(ids), target);
  loss.backward();
  optimizer.step();
  return loss.detach();
}

Tensor infer(const Bert& model, const Tensor& ids) {
  const lc::NoGradGuard no_grad;
  return model(ids);
}

// The two models take turns, and each gets its median time.
void compare_times(const std::string& what, int turns,
                   const std::function<Tensor(bool is_pruned)>& run) {
  using Clock = std::chrono::steady_clock;
  std::map<bool, std::vector<double>> times;
  for (int turn = 0; turn < 2 * turns; ++turn) {
    const auto start = Clock::now();
    run(turn % 2 == 1).cpu();
    times[turn % 2 == 1].push_back(
        std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  for (auto& [is_pruned, each] : times) std::ranges::sort(each);
  const double dense = times[false][turns / 2];
  const double pruned = times[true][turns / 2];
  std::cout << what << ": " << dense << " ms dense, " << pruned << " ms pruned, " << dense / pruned
            << " times as fast\n";
}

void train(const examples::Flags& flags) {
  const std::string& folder = flags.text("model");
  const examples::BertConfig config =
      folder.empty() ? examples::BertConfig() : examples::BertConfig::read(folder);
  Bert dense(config);
  if (!folder.empty()) dense.load_state_dict(examples::read_bert_weights(folder, config));
  Bert pruned(config);
  pruned.load_state_dict(dense.state_dict());
  lc::pruning::sparsify(pruned, pruning_options(flags));

  const auto draw_ids = [&] {
    return lc::randint(config.words, {8, std::min<int64_t>(64, config.positions)});
  };
  const Tensor test_ids = draw_ids();
  const Tensor expected = infer(dense, test_ids);
  const auto error = [&] {
    return ((infer(pruned, test_ids) - expected).norm() / expected.norm()).item<double>();
  };
  std::cout << "relative error after pruning: " << error() << '\n';

  lc::optim::Adam optimizer = optimizer_for(pruned, 1e-3);
  examples::run_epochs(flags, pruned, optimizer, [&] {
    Tensor total = lc::zeros({}, lc::kDouble);
    for (int i = 0; i < kStepsInEpoch; ++i) {
      const Tensor ids = draw_ids();
      total += step(pruned, optimizer, ids, infer(dense, ids));
    }
    return total.item<double>() / kStepsInEpoch;
  });

  // With a rate of zero, the steps that are timed change neither model.
  lc::optim::Adam idle = optimizer_for(dense, 0);
  optimizer.set_lr(0);
  const Tensor target = expected + 1;
  compare_times("a training step", 5, [&](bool is_pruned) {
    return is_pruned ? step(pruned, optimizer, test_ids, target)
                     : step(dense, idle, test_ids, target);
  });
  const Tensor sentence = test_ids.slice(0, 0, 1).slice(1, 0, 16);
  compare_times("one input of 16 tokens", 15,
                [&](bool is_pruned) { return infer(is_pruned ? pruned : dense, sentence); });
  std::cout << "relative error after distilling: " << error() << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "prune",
      .summary =
          "Prunes a BERT encoder and distils it from its dense self. It makes a small model unless "
          "--model is given.",
      .own_flags = {{"model", "DIR", "",
                     "with the config.json and model.safetensors of a Hugging Face BERT"},
                    {"zeros", "N", "90", "the percentage of the linear layers' weights to drop"},
                    {"structure", "S", "rows", "unstructured, rows or blocks"}},
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
}
