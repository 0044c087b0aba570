// Matrix factorisation with the Bayesian personalised ranking loss (Rendle et al., UAI 2009).
// The tables' gradients are sparse, so a step touches only the rows of its batch.

#include <algorithm>
#include <cmath>
#include <iostream>

#include "examples/support/interactions.h"
#include "examples/support/program.h"
#include "examples/support/progress.h"
#include "lacuna/lacuna.h"

namespace {

namespace lc = lacuna;
using lc::Tensor;

constexpr int64_t kWidth = 64;
constexpr int64_t kBatch = 8192;
constexpr double kPenalty = 2e-3;
constexpr int64_t kRecommended = 20;
constexpr int64_t kUsersAtOnce = 256;

struct Model {
  // An item that a user chose should score above a random one.
  Tensor loss(const Tensor& user_ids, const Tensor& chosen_ids) const {
    const Tensor user = lc::embedding(users, user_ids);
    const Tensor chosen = lc::embedding(items, chosen_ids);
    const Tensor other = lc::embedding(items, lc::randint(items.size(0), chosen_ids.sizes()));
    const Tensor margin = (user * (chosen - other)).sum(1);
    const Tensor size = user.square().sum() + chosen.square().sum() + other.square().sum();
    return kPenalty * size - lc::log_sigmoid(margin).sum();
  }

  Tensor users;
  Tensor items;
};

// The share of a user's test items that are among the best new ones, averaged over those with any.
double recall(const Model& model, const examples::Interactions& data) {
  const lc::NoGradGuard no_grad;
  const int64_t users = model.users.size(0);
  const int64_t items = model.items.size(0);
  const Tensor wanted = data.test.sum(1);
  double total = 0;
  for (int64_t start = 0; start < users; start += kUsersAtOnce) {
    const auto rows_of = [&](const Tensor& x) { return x.slice(0, start, start + kUsersAtOnce); };
    const Tensor scores = lc::linear(rows_of(model.users), model.items);
    scores -= rows_of(data.train) * HUGE_VAL;
    const Tensor best = std::get<1>(scores.topk(std::min(kRecommended, items)));

    const Tensor owner = lc::arange(best.size(0)).unsqueeze(1).expand_as(best);
    const Tensor recommended = lc::sparse_coo_tensor(lc::stack({owner, best}).flatten(1),
                                                     lc::ones(best.numel()), scores.sizes());
    const Tensor hits = (recommended * rows_of(data.test)).sum(1);
    total += (hits / lc::maximum(rows_of(wanted), 1)).sum().item<double>();
  }
  return total / (wanted > 0).sum().item<double>();
}

void train(const examples::Flags& flags) {
  const auto data = examples::Interactions::load(flags.data);
  const auto table = [](int64_t rows) {
    return (0.01 * lc::randn({rows, kWidth})).requires_grad_();
  };
  const Model model = {table(data.train.size(0)), table(data.train.size(1))};
  lc::optim::Adagrad optimizer({model.users, model.items}, {.lr = 0.05});

  const Tensor pairs = data.train.indices();
  const int64_t count = pairs.size(1);
  examples::Progress progress(flags.epochs);
  for (int64_t epoch = 0; epoch < flags.epochs; ++epoch) {
    const Tensor shuffled = pairs.index_select(1, lc::randperm(count));
    double total = 0;
    for (int64_t start = 0; start < count; start += kBatch) {
      const Tensor batch = shuffled.slice(1, start, start + kBatch);
      optimizer.zero_grad();
      const Tensor loss = model.loss(batch[0], batch[1]);
      loss.backward();
      optimizer.step();
      total += loss.item<double>();
    }
    progress.finish_epoch(total / static_cast<double>(count));
  }
  std::cout << "recall@20: " << recall(model, data) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  return examples::Program{
      .name = "recommender",
      .summary = "Learns to recommend items by matrix factorisation.",
      .data_files = "train.mtx and test.mtx, of users by items",
      .default_epochs = 10,
      .train = train,
  }
      .run(argc, argv);
}
