// Predicts which advertisements are clicked, from 13 numbers and 26 ids each. support/click_model.h
// has the model, whose 26 tables are one EmbeddingBagCollection.

#include <iostream>
#include <vector>

#include "examples/support/click_model.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using examples::Impressions;
using lc::Tensor;
using enum examples::ClickLog::Part;

constexpr int64_t kBatch = 512;

void train(const examples::Flags& flags) {
  const examples::ClickLog log(flags.text("data"));
  examples::ClickModel<lc::nn::EmbeddingBagCollection> model;
  lc::optim::AdamW optimizer = model.optimizer();

  examples::run_epochs(flags, model, optimizer, [&] {
    double total = 0;
    double count = 0;
    log.for_each_batch(kTraining, kBatch, [&](const Impressions& batch) {
      optimizer.zero_grad();
      const Tensor loss = model.loss(batch);
      loss.backward();
      optimizer.step();
      total += loss.item<double>();
      count += static_cast<double>(batch.labels.numel());
    });
    return total / count;
  });

  const lc::NoGradGuard no_grad;
  std::vector<Tensor> logits;
  std::vector<Tensor> labels;
  log.for_each_batch(kTest, kBatch, [&](const Impressions& batch) {
    logits.push_back(model.logits(batch));
    labels.push_back(batch.labels);
  });
  const double auc = lc::metrics::auc(lc::cat(logits), lc::cat(labels));
  std::cout << "auc: " << auc << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "clicks",
      .summary = "Predicts clicks on advertisements, generated ones unless --data is given.",
      .own_flags = {{"data", "FILE", "", "in Criteo's format; every tenth line is for testing"}},
      .default_epochs = 1,
      .train = train,
  }
      .run(argc, argv);
}
