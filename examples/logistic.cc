// Logistic regression on sparse features. When a batch has fewer entries than there are features,
// the weight's gradient is sparse, and a step costs the batch alone.

#include <algorithm>
#include <iostream>
#include <stdexcept>
#include <string>
#include <utility>

#include "examples/support/planted.h"
#include "examples/support/training.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kBatch = 256;

struct Samples {
  Tensor features;  // sparse [rows, features]
  Tensor labels;    // 0 or 1
};

// Even rows mostly have even features, and odd rows odd ones.
Samples generate(int64_t rows) {
  return {examples::PlantedLinks{rows, 10'000, 2, 30, 0.6}.draw(),
          lc::arange(2.0).expand({rows / 2, 2}).flatten()};
}

std::pair<Samples, Samples> load(const std::string& train_path, const std::string& test_path) {
  if (train_path.empty() != test_path.empty())
    throw std::invalid_argument("--train and --test go together");
  if (train_path.empty()) return {generate(20'000), generate(2000)};

  const auto files = lc::io::read_libsvm_files({train_path, test_path});
  const lc::io::LibsvmData& train = files[0];
  const lc::io::LibsvmData& test = files[1];
  const Tensor labels = lc::cat({train.labels, test.labels});
  const Tensor positive = labels.max();
  if (!((labels == positive) | (labels == labels.min())).all().item<bool>())
    throw std::runtime_error("there are more than two labels");

  const auto prepared = [&](const lc::io::LibsvmData& file) {
    const lc::TensorOptions place = lc::device(lc::default_device()).dtype(lc::kFloat);
    return Samples{file.features.to(place), (file.labels == positive).to(place)};
  };
  return {prepared(train), prepared(test)};
}

struct Model : lc::nn::Module {
  explicit Model(int64_t features)
      : weight(register_parameter("weight", lc::zeros(features))),
        bias(register_parameter("bias", lc::zeros({}))) {}

  Tensor logits(const Tensor& x) const { return x.matmul(weight) + bias; }

  Tensor weight;
  Tensor bias;
};

void train(const examples::Flags& flags) {
  const auto [known, unseen] = load(flags.text("train"), flags.text("test"));
  Model model(known.features.size(1));
  lc::optim::Adagrad optimizer(model.parameters(), {.lr = 0.3});

  examples::run_epochs(flags, model, optimizer, [&] {
    double total = 0;
    for (const Tensor& rows : lc::randperm(known.labels.numel()).split(kBatch)) {
      optimizer.zero_grad();
      const Tensor loss = lc::binary_cross_entropy_with_logits(
          model.logits(known.features.index_select(0, rows)), known.labels.index_select(0, rows),
          {lc::Reduction::kSum});
      loss.backward();
      optimizer.step();
      total += loss.item<double>();
    }
    return total / static_cast<double>(known.labels.numel());
  });

  const Tensor guesses = model.logits(unseen.features) > 0;
  std::cout << "test accuracy: " << lc::metrics::accuracy(guesses, unseen.labels) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "logistic",
      .summary =
          "Tells two classes apart by sparse features, generated ones unless files are given.",
      .own_flags = {{"train", "FILE", "", "in LIBSVM format"}, {"test", "FILE", "", "the same"}},
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
}
